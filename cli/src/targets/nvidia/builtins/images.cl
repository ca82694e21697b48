// Images: read-only ones are textures, and write-only ones are surfaces. `images.rs` declares the
// parameters and variables that the handles here are the addresses of.

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define HANDLE(object) "l"(__builtin_astype(object, ulong))

// clang calls this with the value of each constant sampler.
constant void *__translate_sampler_initializer(int value) {
    constant void *handle;
    __asm("mov.u64 %0, __clbake_sampler_%1;" : "=l"(handle) : "n"(value));
    return handle;
}

// What a read without a sampler uses.
constant sampler_t plain = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

// PTX takes the layer of an array first, as an unsigned number, and clamps it only from above.
static BUILTIN uint layer(int index) { return index < 0 ? 0 : index; }
static BUILTIN uint layer(float index) { return convert_uint_sat_rte(index); }

// `T` is the type of a channel, with its constraint and its name in PTX; `C` that of a coordinate.
#define TEX(Image, Place, geometry, coordinates, name, T, t, type, c_type, ...) \
    BUILTIN T##4 name(read_only Image image, sampler_t sampler, Place at) { \
        T x, y, z, w; \
        __asm("tex." geometry ".v4" type c_type " {%0, %1, %2, %3}, [%4, %5, " coordinates "];" \
              : "=" t(x), "=" t(y), "=" t(z), "=" t(w) \
              : HANDLE(image), HANDLE(sampler), __VA_ARGS__); \
        return (T##4)(x, y, z, w); \
    }
#define SAMPLED(C, c, ...) \
    TEX(image2d_t, C##2, "2d", "{%6, %7}", __VA_ARGS__, c(at.x), c(at.y)) \
    TEX(image3d_t, C##4, "3d", "{%6, %7, %8, %8}", __VA_ARGS__, c(at.x), c(at.y), c(at.z)) \
    TEX(image1d_array_t, C##2, "a1d", "{%6, %7}", __VA_ARGS__, "r"(layer(at.y)), c(at.x)) \
    TEX(image2d_array_t, C##4, "a2d", "{%6, %7, %8, %8}", __VA_ARGS__, \
        "r"(layer(at.z)), c(at.x), c(at.y))
#define UNSAMPLED(Image, Place, name, T) \
    BUILTIN T##4 name(read_only Image image, Place at) { return name(image, plain, at); }

// A one-dimensional texture takes an integer coordinate only if it is a buffer.
#define READ(name, T, t, type) \
    SAMPLED(int, "r", name, T, t, type, ".s32") \
    SAMPLED(float, "f", name, T, t, type, ".f32") \
    TEX(image1d_t, int, "1d", "{%6}", name, T, t, type, ".f32", "f"((float)at)) \
    TEX(image1d_t, float, "1d", "{%6}", name, T, t, type, ".f32", "f"(at)) \
    TEX(image1d_buffer_t, int, "1d", "{%6}", name, T, t, type, ".s32", "r"(at)) \
    UNSAMPLED(image1d_t, int, name, T) \
    UNSAMPLED(image1d_buffer_t, int, name, T) \
    UNSAMPLED(image1d_array_t, int2, name, T) \
    UNSAMPLED(image2d_t, int2, name, T) \
    UNSAMPLED(image2d_array_t, int4, name, T) \
    UNSAMPLED(image3d_t, int4, name, T)
READ(read_imagef, float, "f", ".f32")
READ(read_imagei, int, "r", ".s32")
READ(read_imageui, uint, "r", ".s32")

#define QUERY(access, instruction, Image, T, name) \
    BUILTIN T get_image_##name(access Image image) { \
        int value; \
        __asm(instruction "." #name ".b32 %0, [%1];" : "=r"(value) : HANDLE(image)); \
        return value; \
    }
#define QUERY_1D(...) \
    QUERY(__VA_ARGS__, int, width) \
    QUERY(__VA_ARGS__, int, channel_data_type) \
    QUERY(__VA_ARGS__, int, channel_order)
#define QUERY_2D(...) QUERY_1D(__VA_ARGS__) QUERY(__VA_ARGS__, int, height)
#define EXTENT get_image_width(image), get_image_height(image)
#define QUERIES(access, instruction) \
    QUERY_1D(access, instruction, image1d_t) \
    QUERY_1D(access, instruction, image1d_array_t) \
    QUERY_2D(access, instruction, image2d_t) \
    QUERY_2D(access, instruction, image2d_array_t) \
    QUERY_2D(access, instruction, image3d_t) \
    QUERY(access, instruction, image3d_t, int, depth) \
    QUERY(access, instruction, image1d_array_t, size_t, array_size) \
    QUERY(access, instruction, image2d_array_t, size_t, array_size) \
    BUILTIN int2 get_image_dim(access image2d_t image) { return (int2)(EXTENT); } \
    BUILTIN int2 get_image_dim(access image2d_array_t image) { return (int2)(EXTENT); } \
    BUILTIN int4 get_image_dim(access image3d_t image) { \
        return (int4)(EXTENT, get_image_depth(image), 0); \
    }
QUERIES(read_only, "txq")
QUERIES(write_only, "suq")
QUERY_1D(read_only, "txq", image1d_buffer_t)
QUERY_1D(write_only, "suq", image1d_buffer_t)

// A surface converts each channel to its format, but stores them in the order that it gets them.
static uint4 in_stored_order(uint4 color, int order) {
    // Comparing vectors keeps this from becoming a jump table, which is slow.
    uint4 which = order;
    color = which == CLK_A ? (uint4)(color.w, 0, 0, 0) : color;
    color = which == CLK_RA ? (uint4)(color.xw, 0, 0) : color;
    color = which == CLK_BGRA ? color.zyxw : color;
    return which == CLK_ARGB ? color.wxyz : color;
}

#define SUST(name, T, Image, Place, geometry, coordinates, ...) \
    BUILTIN void name(write_only Image image, Place at, T##4 color) { \
        uint4 bits = in_stored_order(as_uint4(color), get_image_channel_order(image)); \
        __asm volatile("sust.p." geometry ".v4.b32.trap [%4, " coordinates "], {%0, %1, %2, %3};" \
                       : \
                       : "r"(bits.x), "r"(bits.y), "r"(bits.z), "r"(bits.w), HANDLE(image), \
                         __VA_ARGS__); \
    }
// PTX does not document `1d_buffer`, which is what the driver writes.
#define WRITE(...) \
    SUST(__VA_ARGS__, image1d_buffer_t, int, "1d_buffer", "{%5}", "r"(at)) \
    SUST(__VA_ARGS__, image1d_t, int, "1d", "{%5}", "r"(at)) \
    SUST(__VA_ARGS__, image1d_array_t, int2, "a1d", "{%5, %6}", "r"(at.y), "r"(at.x)) \
    SUST(__VA_ARGS__, image2d_t, int2, "2d", "{%5, %6}", "r"(at.x), "r"(at.y)) \
    SUST(__VA_ARGS__, image2d_array_t, int4, "a2d", "{%5, %6, %7, %7}", \
         "r"(at.z), "r"(at.x), "r"(at.y)) \
    SUST(__VA_ARGS__, image3d_t, int4, "3d", "{%5, %6, %7, %7}", "r"(at.x), "r"(at.y), "r"(at.z))
WRITE(write_imagef, float)
WRITE(write_imagei, int)
WRITE(write_imageui, uint)
