// The source of tests/ui/baked/format1.clbake. Neither file ever changes.
#define NEGATIVE (-3)
#define WIDE 0xFFFFFFFFFFul
#define SMALL ((uchar)7)
#define THIRD (1.0f / 3)

typedef enum { LOW = -4, HIGH } Level;
typedef struct { bool live; float3 at; union { Level level; short grid[2][3]; }; } Cell;

__attribute__((reqd_work_group_size(2, 1, 1)))
kernel void step_cells(global const Cell *cells, constant uchar *table, global void *raw,
                       local int *scratch, global REAL *out, long add) {
    out[get_global_id(0)] = cells->level + table[0] + add + WIDTH;
}

kernel void paint(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    write_imagef(to, (int2)(0), read_imagef(from, sampler, (int2)(0)));
}
