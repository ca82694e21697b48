#include <cell.h>

// Writes a value that shows the variant, the run-time define and the struct's layout.
kernel void fill(global REAL *out, Cell cell) {
    size_t i = get_global_id(0);
    out[i] = (REAL)(i * STEP + OFFSET + cell.count) + (REAL)cell.weight;
}
