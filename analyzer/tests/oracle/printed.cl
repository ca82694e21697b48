// Every kind of declaration and statement that the printer writes, with results that depend on each.

#define SQUARE(x) ((x) * (x))

typedef enum { LOW = -1, MIDDLE, HIGH = 5 } Level;
typedef struct __attribute__((packed)) { char tag; int value; } Tight;
typedef struct { Tight first; union { float real; uint bits; }; short row[2][3]; } Record;

constant int PRIMES[] = { 2, 3, [4] = 11, 13 };
constant char NAME[] = "a\tb";

__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float4 x) { return 2; }

static Level level(int x) {
    return x < 3 ? LOW : x > 9 ? HIGH : MIDDLE;
}

void fill(Record *record, int seed) {
    record->first.value = seed - -seed;
    record->real = seed / 2 + 0.5f;
    for (int i = 0, j = 2; i < 3; i++, j--) record->row[1][i] = j - (i - seed);
}

kernel void run(global long *out) {
    int id = get_global_id(0);
    global long *next = out + id * 16;
    Record record = { .first = { 'x' }, .row = { 1, 2, 3 } };
    fill(&record, id);
    *next++ = record.bits + record.row[0][2] * record.row[1][0] + record.first.tag;
    *next++ = sizeof(Record) * 100 + sizeof(Tight) + level(id);
    *next++ = PRIMES[id % 6] * NAME[id & 3] + SQUARE(id + 1);

    float4 v = (float4)((float2)(id, 1), 2.5f, -id);
    v.wx = v.lo * 3;
    int4 mask = v > 2;
    int3 three = (mask ? (int4)(7) : convert_int4(v)).xzw;
    *next++ = three.x + three.hi.x * 16 + kind(v) + kind((char)id);

    uchar small = 250;
    small += id;
    *next++ = small >> 1 | (uint)-id / 3 << 8;

    long total = 0;
    switch (id % 5) {
    case LOW + 1: total += 1;
    case 1: total += 2; break;
    default: total -= 4;
    case HIGH - 1: total *= 3;
    }
    if (id & 1) { if (id & 2) total += 10; } else total += 20;
    do {
        if (++total % 4 == 0) continue;
        if (total > 25) goto done;
    } while (total < 30);
    while (total % 7) total--;
done:
    *next++ = (total, total * 2);
}
