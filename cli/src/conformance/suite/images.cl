// Every kind of image, read and written. Each has 8 pixels along each of its axes.

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define AT ((int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0))
#define INDEX (AT.x + get_global_size(0) * (AT.y + get_global_size(1) * AT.z))
// Between the pixels, and a little beyond the image on both sides.
#define AROUND (convert_float4(AT) * 1.5f - 1.25f)

constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

#define READ(kind, axes, suffix, T) \
    kernel void read##suffix##_##kind(global T##4 *out, read_only image##kind##_t image, sampler_t sampler) { \
        out += INDEX * 3; \
        out[0] = read_image##suffix(image, AT.axes); \
        out[1] = read_image##suffix(image, EDGE, (AT * 2 - 3).axes); \
        out[2] = read_image##suffix(image, sampler, AROUND.axes); \
    }
#define WRITE(kind, axes, suffix, T) \
    kernel void write##suffix##_##kind(write_only image##kind##_t image, global const T##4 *colors) { \
        write_image##suffix(image, (get_image_width(image) - 1 - AT).axes, colors[INDEX]); \
    }
#define ALL(kind, axes) \
    READ(kind, axes, f, float) READ(kind, axes, i, int) READ(kind, axes, ui, uint) \
    WRITE(kind, axes, f, float) WRITE(kind, axes, i, int) WRITE(kind, axes, ui, uint)
ALL(1d, x)
ALL(1d_array, xy)
ALL(2d, xy)
ALL(2d_array, xyzw)
ALL(3d, xyzw)

kernel void read_buffer(global float4 *out, read_only image1d_buffer_t image) {
    out[INDEX] = read_imagef(image, get_image_width(image) - 1 - AT.x);
}

kernel void write_buffer(write_only image1d_buffer_t image, global const uchar4 *colors) {
    write_imagef(image, get_image_width(image) - 1 - AT.x, convert_float4(colors[INDEX]) / 255);
}

__attribute__((noinline)) float4 sample(read_only image2d_t image, sampler_t sampler) {
    return read_imagef(image, sampler, AROUND.xy / 8);
}

kernel void constant_samplers(global float4 *out, read_only image2d_t image) {
    const sampler_t border = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    const sampler_t repeat = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;
    const sampler_t mirror = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;
    out += INDEX * 3;
    out[0] = read_imagef(image, border, AROUND.xy / 8);
    out[1] = read_imagef(image, repeat, AROUND.xy / 8);
    out[2] = sample(image, mirror);
}

kernel void queries(global int *out, read_only image2d_t unused, read_only image3d_t cube,
                    read_only image2d_array_t layers) {
    vstore4(get_image_dim(cube), 0, out);
    vstore2(get_image_dim(layers), 2, out);
    out[6] = get_image_array_size(layers);
    out[7] = get_image_channel_order(cube);
    out[8] = get_image_channel_data_type(cube);
}
