// A Gaussian blur of RGBA images.

// Reads past an edge repeat the edge.
constant sampler_t NEAREST =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// Blurs `source` into `target`, with a standard deviation of `sigma` pixels, which is above zero.
//
// Colours count by their opacity, so that what is transparent does not tint its neighbours. Launch
// one work-item for each pixel.
kernel void blur(read_only image2d_t source, write_only image2d_t target, float sigma) {
    const int2 centre = (int2)(get_global_id(0), get_global_id(1));
    if (centre.x >= get_image_width(target) || centre.y >= get_image_height(target)) return;

    // All but 0.3% of the bell lies within three standard deviations.
    const int radius = (int)ceil(3 * sigma);
    float4 sum = 0;
    float total = 0;
    for (int y = -radius; y <= radius; y++) {
        for (int x = -radius; x <= radius; x++) {
            const float weight = exp(-(x * x + y * y) / (2 * sigma * sigma));
            const float4 pixel = read_imagef(source, NEAREST, centre + (int2)(x, y));
            sum += (float4)(pixel.xyz, 1) * (pixel.w * weight);
            total += weight;
        }
    }
    const float3 colour = sum.w > 0 ? sum.xyz / sum.w : (float3)(0);
    write_imagef(target, centre, (float4)(colour, sum.w / total));
}
