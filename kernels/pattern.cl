// A picture to edit while `cargo run --example reload` shows it.

// Try another number, or another formula in `brightness`.
constant float RINGS = 2.0f;

// The brightness, from 0 to 1, at a point whose coordinates are from -1 to 1.
float brightness(float2 point) {
    return 0.5f + 0.5f * cospi(2 * RINGS * length(point));
}

// Fills `pixels`, row by row. Launch one work-item for each pixel.
kernel void paint(global float *pixels, uint width, uint height) {
    const uint x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float2 point = ((float2)(x, y) + 0.5f) / (float2)(width, height) * 2 - 1;
    pixels[y * width + x] = brightness(point);
}
