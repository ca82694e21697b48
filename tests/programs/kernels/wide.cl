// A vector of more than 16 bytes, which not every device aligns to its size.
typedef struct { float mass; float8 moments ALIGNMENT; } Body;

kernel void weigh(global Body *bodies) {
    size_t i = get_global_id(0);
    bodies[i].mass = bodies[i].moments.s2;
}
