// Names that Rust, or the generated code, has a use of its own for.
typedef struct { int self, self_, type, _pad0; char c; } Program;
typedef struct { int x; } Result;
typedef struct { int x; } u32;
typedef struct { int x; } MatchArgs;
typedef enum { Self, None } range;

// Sets out[0] to <the sum> of *all* [arguments]:
//
//     this is not Rust, and no doctest
kernel void match(global uint *out, Program crate, Result fn, u32 super, MatchArgs args, range list) {
    out[0] = crate.self + crate.self_ + crate.type + crate._pad0 + fn.x + super.x + args.x + list;
}

kernel void origin(global int *out) { out[0] = 1; }
kernel void a_b(global int *out) { out[0] = 2; }
kernel void aB(global int *out) { out[0] = 3; }
