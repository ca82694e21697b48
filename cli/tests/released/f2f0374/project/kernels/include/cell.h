#pragma once

#define OFFSET 100

typedef struct {
    uchar count;
    float weight;
} Cell;
