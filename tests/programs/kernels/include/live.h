#pragma once

typedef int number;
typedef struct __attribute__((aligned(8))) { number first; int second; } Pair;

constant int BIAS = 0;

int combine(int a, int b) { return a + b + BIAS; }
