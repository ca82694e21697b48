kernel void count(global const uint *values, global uint *bins) {
    atomic_inc(&bins[values[get_global_id(0)]]);
}

kernel void talk(int n) {
    printf("%d\n", n);
}
