kernel void count(global const uint *values, global uint *bins) {
    atomic_inc(&bins[values[get_global_id(0)]]);
}

kernel void fill_even(global int *x) {
    size_t i = get_global_id(0);
    if (i % 2 == 0) x[i + 1] = 7;
}

kernel void look_up(global const int *places, global int *out) {
    int table[SIZE];
    for (int i = 0; i < SIZE; i++) table[i] = i * FACTOR;
    out[get_global_id(0)] = table[places[get_global_id(0)]];
}
