#pragma once

#define MAX_AGE 100

typedef enum { ASLEEP = -1, AWAKE = 1 << 3 } State;

// A point mass.
typedef struct {
    float3 position;
    uchar age; // in steps
    bool is_old;
    State state;
} Body;

typedef struct {
    uchar years;
    float3 distance;
} Step;
