// The types that the n-body kernel shares with its host. Rust gets a twin of each.
#ifndef BODY_H
#define BODY_H

// A point mass.
typedef struct {
    float3 position;
    float3 velocity;
    float mass;
} Body;

// What a step of the simulation needs to know.
typedef struct {
    // The length of the step.
    float dt;
    // Keeps the force between close bodies finite. It must be above zero.
    float softening;
    // The number of bodies.
    uint count;
} Step;

#endif
