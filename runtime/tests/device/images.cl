kernel void sample(read_only image2d_t in, sampler_t sampler, float2 at, global float4 *out) {
    out[0] = read_imagef(in, sampler, at);
}

kernel void invert(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, 1.0f - read_imagef(in, at));
}

kernel void pick_1d(image1d_t in, global float4 *out) { out[0] = read_imagef(in, 3); }
kernel void pick_1d_buffer(image1d_buffer_t in, global float4 *out) { out[0] = read_imagef(in, 3); }
kernel void pick_1d_array(image1d_array_t in, global float4 *out) { out[0] = read_imagef(in, (int2)(3, 2)); }
kernel void pick_2d_array(image2d_array_t in, global float4 *out) { out[0] = read_imagef(in, (int4)(3, 2, 1, 0)); }
kernel void pick_3d(image3d_t in, global float4 *out) { out[0] = read_imagef(in, (int4)(3, 2, 1, 0)); }

typedef image2d_t Picture;
typedef sampler_t Picker;
typedef struct { int x, y; } Place;
typedef float Real;
typedef global Real *Output;

#define TYPEDEFS(name, Image, Sampler)                                              \
    kernel void name(Image in, Sampler picker, Place at, Real factor, Output out) { \
        out[0] = factor * read_imagef(in, picker, (int2)(at.x, at.y)).x;            \
    }
TYPEDEFS(typedefs, image2d_t, sampler_t)
TYPEDEFS(image_typedef, Picture, sampler_t)
TYPEDEFS(sampler_typedef, image2d_t, Picker)
