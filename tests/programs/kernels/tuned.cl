// Adds STEP to each number, after some work that takes time. FAULT chooses what goes wrong.

#if FAULT == 1
#error this candidate does not build
#endif

kernel void add(global float *numbers, global uint *noise, uint rounds) {
    const size_t i = get_global_id(0);
    uint state = i;
    for (uint round = 0; round < rounds; round++) state = (state ^ state >> 7) * 2654435761u + 1;
    noise[i] = state;
#if FAULT == 2
    numbers[i] += STEP * 1.01f;
#elif FAULT != 3
    numbers[i] += STEP;
#endif
}
