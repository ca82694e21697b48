kernel void spread(global T *x) {
    x[get_global_id(0) * STRIDE] = 1;
}

kernel void stage(global T *x) {
    local T tile[TILE];
    tile[get_local_id(0)] = 2;
    x[get_global_id(0)] = tile[get_local_id(0)];
}
