kernel __attribute__((reqd_work_group_size(2, 1, 1)))
void square(global int *x) {
    size_t i = get_global_id(0);
    x[i] = x[i] * x[i];
}
