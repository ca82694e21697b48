// Gravity between all pairs of bodies, with a gravitational constant of 1.

#include "include/body.h"

// The size of a work-group, and how many bodies it stages in local memory at a time.
#define GROUP 64

// The acceleration at `here` towards a mass `other.w` at `other.xyz`.
static float3 pull(float3 here, float4 other, float softening) {
    const float3 offset = other.xyz - here;
    const float nearness = rsqrt(dot(offset, offset) + softening * softening);
    return offset * (other.w * nearness * nearness * nearness);
}

// Moves the bodies in `before` on by one semi-implicit Euler step, into `after`.
//
// Launch `step.count` work-items, rounded up to a multiple of `GROUP`.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void advance(global const Body *before, global Body *after, Step step) {
    local float4 others[GROUP];

    const uint i = get_global_id(0), lane = get_local_id(0);
    // Spare work-items still stage bodies and meet the barriers.
    const float3 here = i < step.count ? before[i].position : (float3)(0);

    float3 acceleration = 0;
    for (uint start = 0; start < step.count; start += GROUP) {
        // Past the end the mass is zero, and a body's pull on itself is zero too.
        const uint j = start + lane;
        others[lane] = j < step.count ? (float4)(before[j].position, before[j].mass) : (float4)(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < GROUP; k++) acceleration += pull(here, others[k], step.softening);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (i < step.count) {
        const float3 velocity = before[i].velocity + acceleration * step.dt;
        after[i].position = here + velocity * step.dt;
        after[i].velocity = velocity;
        after[i].mass = before[i].mass;
    }
}
