typedef struct { uint first; float scale; uint count; } Span;

kernel void scale_span(global float *x, Span span) {
    uint i = get_global_id(0);
    if (i < span.count) x[span.first + i] *= span.scale;
}

kernel void reverse_groups(global int *x, local int *scratch) {
    size_t lane = get_local_id(0), i = get_global_id(0);
    scratch[lane] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = scratch[get_local_size(0) - 1 - lane];
}

kernel void add_optional(global int *x, global const int *extra) {
    size_t i = get_global_id(0);
    x[i] += extra ? extra[i] : 1;
}

kernel void scatter(global int *x, global const int *places) {
    uint place = places[get_global_id(0)];
    if (place < 4) x[place] = 1;
}

kernel void scatter_anywhere(global int *x, global const int *places) {
    x[places[get_global_id(0)]] = 1;
}

kernel void large_frame(global int *x) {
    int own[1024] = {0};
    own[get_global_id(0) % 1024] = 1;
    x[get_global_id(0)] = own[0];
}

kernel void copy_pixels(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, how, at + 1));
}
