// Names that generated code has too.
typedef enum { ONE = 1 } load_shared;
typedef struct { int value; } Variant;
typedef struct { int value; } V;

kernel void defines(global Variant *a, global V *b, load_shared c) { a->value = b->value + c + N; }
kernel void variant(global T *x) {}
