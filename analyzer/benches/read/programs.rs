//! Generated programs: a realistic one, and some that stretch one thing each.

use std::collections::HashMap;

/// Texts by path.
pub type Files = HashMap<String, String>;

pub const MAIN: &str = "main.cl";

/// A name, how many parts the small program has, and what makes a program of so many parts.
type Shape = (&'static str, usize, fn(usize) -> Files);

pub const SHAPES: [Shape; 10] = [
    ("kernels", 100, kernels),
    ("included files", 300, included_files),
    ("macros", 2000, macros),
    ("device conditions", 300, device_conditions),
    ("else-if chain", 2000, else_if_chain),
    ("initialiser", 20_000, initialiser),
    ("local variables", 2000, local_variables),
    ("struct members", 1000, struct_members),
    ("enum constants", 2000, enum_constants),
    ("macro argument", 5000, macro_argument),
];

const PRELUDE: &str = "
#define REAL float
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define REAL4 JOIN(REAL, 4)
#define TILE 16
#define SIZES const int width, const int height,
#define AT(x, y) ((y) * width + (x))
#define MAD(sum, a, b) sum = mad((REAL4)(a), b, sum)
#define LEAVE_IF_OUTSIDE(x, y) if ((x) >= width || (y) >= height) { return; }
";

/// In the manner of a neural network library's kernels; `@` stands for the copy's number.
const KERNEL: &str = "
typedef struct {
    REAL4 bias;  // added before the activation
    int2 stride;
    REAL slope, ceiling;
} Layer@;

inline REAL4 activate@(REAL4 value, const Layer@ layer) {
#ifdef LEAKY
    return select(value * layer.slope, value, value >= (REAL4)0);
#else
    return clamp(value, (REAL4)(0.0f), (REAL4)(layer.ceiling));
#endif
}

/* Convolves four channels at once, with the weights staged in local memory. */
__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1)))
void convolve@(SIZES __global const REAL4 *restrict input, __constant REAL4 *weights,
               __global REAL *output, const Layer@ layer, const int channels) {
    __local REAL4 staged[TILE][TILE + 1];
    const int x = get_global_id(0), y = get_global_id(1);
    const int column = get_local_id(0), row = get_local_id(1);
    staged[row][column] = weights[row * TILE + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    LEAVE_IF_OUTSIDE(x, y);

    REAL4 sum = layer.bias;
    #pragma unroll 4
    for (int channel = 0; channel < channels; ++channel) {
        const int source = AT(x * layer.stride.x, y * layer.stride.y) + channel * width * height;
        const REAL4 pixel = source < 0 ? (REAL4)(0.0f) : input[source];
        MAD(sum, pixel.x, staged[channel & (TILE - 1)][0]);
        MAD(sum, pixel.y, staged[channel & (TILE - 1)][1]);
        MAD(sum, pixel.z, staged[channel & (TILE - 1)][2]);
        MAD(sum, pixel.w, staged[channel & (TILE - 1)][3]);
    }
    sum = activate@(sum, layer);

    // The last block of a row may be partial.
    const int remaining = width - x * 4;
    if (remaining >= 4) {
        vstore4(sum, 0, output + AT(x * 4, y));
    } else if (remaining == 3) {
        vstore3(sum.xyz, 0, output + AT(x * 4, y));
    } else {
        output[AT(x * 4, y)] = sum.s0 + 0.5f * native_exp(-sum.s1);
    }
}
";

pub fn kernels_of_size(bytes: usize) -> Files {
    kernels(bytes.div_ceil(KERNEL.len()))
}

fn kernels(count: usize) -> Files {
    one_file(PRELUDE.to_owned() + &copies(KERNEL, count))
}

fn included_files(count: usize) -> Files {
    let mut files = with_kernel(&copies("#include \"part@.h\"\n", count), "");
    files.insert("common.h".to_owned(), format!("#pragma once{PRELUDE}"));
    for number in 0..count {
        let text = format!("#include \"common.h\"\nREAL part{number}(REAL x) {{ return x; }}\n");
        files.insert(format!("part{number}.h"), text);
    }
    files
}

fn macros(count: usize) -> Files {
    let defines = "#define SIZE@ (@ * 2)\n#define SCALE@(x) ((x) * SIZE@)\n";
    with_kernel(
        &copies(defines, count),
        &copies("out[@] = SCALE@(n);\n", count),
    )
}

fn device_conditions(count: usize) -> Files {
    let guarded = "#ifdef cl_khr_fp64\nkernel void wide@(global double *out) {}\n#endif\n";
    with_kernel(&copies(guarded, count), "")
}

fn else_if_chain(count: usize) -> Files {
    let chain = copies("if (n == @) out[0] = @; else\n", count);
    with_kernel("", &format!("{chain} return;"))
}

fn initialiser(count: usize) -> Files {
    let items = copies("@.5f, ", count);
    with_kernel(&format!("constant float table[] = {{ {items} }};"), "")
}

fn local_variables(count: usize) -> Files {
    with_kernel("", &copies("int v@ = n + @; out[v@] = v0;\n", count))
}

fn struct_members(count: usize) -> Files {
    let members = copies("int m@; // a member\n", count);
    one_file(format!(
        "struct Wide {{ {members} }};\nkernel void run(global struct Wide *wide) {{}}\n"
    ))
}

fn enum_constants(count: usize) -> Files {
    let constants = copies("STATE@,\n", count);
    one_file(format!(
        "enum State {{ {constants} }};\nkernel void run(enum State state) {{}}\n"
    ))
}

fn macro_argument(count: usize) -> Files {
    let defines = "#define ONCE(x) do { x } while (0)\n#define BLOCK(x) ONCE(x)\n";
    let statements = copies("out[@] = n;\n", count);
    with_kernel(defines, &format!("BLOCK({statements});"))
}

fn copies(template: &str, count: usize) -> String {
    (0..count)
        .map(|number| template.replace('@', &number.to_string()))
        .collect()
}

fn with_kernel(declarations: &str, body: &str) -> Files {
    one_file(format!(
        "{declarations}\nkernel void run(global int *out, int n) {{\n{body}\n}}\n"
    ))
}

fn one_file(text: String) -> Files {
    Files::from([(MAIN.to_owned(), text)])
}
