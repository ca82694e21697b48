//! Signatures, layouts and constants. Clang confirms each reading through the flat source's checks.

use clbake_frontend::{Access, ImageKind, Interface, ParamKind, Scalar};

use crate::{
    driver,
    program::{kernels, layouts, program},
};

#[track_caller]
fn confirmed(source: &str, options: &str) -> Interface {
    let reading = program(source).options(options).clean();
    driver::builds(&reading.flat, options);
    reading.interface
}

#[test]
fn qualifiers_and_attributes_come_in_any_order() {
    let source = "
        void __kernel a(float const __global *restrict const x, unsigned y, long unsigned int z) {}
        __attribute__((reqd_work_group_size(8, 2 * 4, 1))) kernel void b(int volatile local *x) {}
        kernel void __attribute__((vec_type_hint(float4), reqd_work_group_size(1, 2, 3))) c(signed char x) {}
        extern kernel void (d)(constant short int *x, const private uchar16 y) __attribute__((reqd_work_group_size(4, 1, 1))) {}
        __kernel_exec(4, float) void e(global int *const x, int) {}";
    assert_eq!(
        kernels(&confirmed(source, "")),
        [
            "a(global const float* x, uint y, ulong z)",
            "b(local int* x) [8, 8, 1]",
            "c(char x) [1, 2, 3]",
            "d(constant const short* x, uchar16 y) [4, 1, 1]",
            "e(global int* x, int)",
        ]
    );
}

#[test]
fn typedefs_hide_pointers_spaces_and_arrays() {
    let source = "
        typedef float Real; typedef const Real Input; typedef global Input *Inputs; typedef Inputs Again;
        typedef local int Shared; typedef Real Row[4]; typedef Real Quad __attribute__((ext_vector_type(4)));
        typedef unsigned int uint;
        kernel void k(Again a, Shared *b, global Row c, global const Row *d, Quad e, __typeof__(1u) f, uint g) {}";
    assert_eq!(
        kernels(&confirmed(source, "")),
        [
            "k(global const float* a, local int* b, global float* c, global const float(*)[4] d, float4 e, uint f, uint g)"
        ]
    );
}

#[test]
fn array_parameters_are_pointers() {
    let source = "kernel void k(global int a[], global int b[static const 4], constant int c[][3], global int (*d)[2]) {}";
    assert_eq!(
        kernels(&confirmed(source, "")),
        ["k(global int* a, global int* b, constant const int(*)[3] c, global int(*)[2] d)"]
    );
}

#[test]
fn a_definition_inherits_from_its_prototype() {
    let source = "
        kernel __attribute__((reqd_work_group_size(2, 1, 1))) void k(int old);
        kernel void never_defined(int n);
        void helper(int n) {}
        void k(int renamed) {}";
    assert_eq!(
        kernels(&confirmed(source, "")),
        ["k(int renamed) [2, 1, 1]"]
    );
}

#[test]
fn images_have_a_shape_and_an_access() {
    let source = "typedef write_only image2d_t Target;
        kernel void k(image1d_t a, __read_only image1d_array_t b, write_only image1d_buffer_t c, Target d,
                      read_write image2d_array_t e, image3d_t f, const sampler_t g) {}";
    let interface = confirmed(source, "-cl-std=CL2.0");
    let kinds: Vec<_> = interface.kernels[0]
        .params
        .iter()
        .map(|param| param.kind.clone())
        .collect();
    assert_eq!(
        kinds,
        [
            ParamKind::Image(ImageKind::Image1d, Access::ReadOnly),
            ParamKind::Image(ImageKind::Image1dArray, Access::ReadOnly),
            ParamKind::Image(ImageKind::Image1dBuffer, Access::WriteOnly),
            ParamKind::Image(ImageKind::Image2d, Access::WriteOnly),
            ParamKind::Image(ImageKind::Image2dArray, Access::ReadWrite),
            ParamKind::Image(ImageKind::Image3d, Access::ReadOnly),
            ParamKind::Sampler,
        ]
    );
}

#[test]
fn atomics_addresses_and_opaque_structs_behind_pointers() {
    let source = "struct Hidden;
        kernel void k(global atomic_uint *a, global size_t *b, global bool *c, global half *d,
                      global struct Hidden *e, global struct Unheard *f) {}";
    assert_eq!(
        kernels(&confirmed(source, "-cl-std=CL2.0")),
        [
            "k(global uint* a, global ulong* b, global bool* c, global half* d, global void* e, global void* f)"
        ]
    );
}

#[test]
fn a_record_goes_by_its_typedef_else_by_its_tag() {
    let source = "
        struct tag { int a; }; typedef struct tag Alias, Second;
        union Bare { int a; char b[5]; };
        typedef struct { int a; } *Pointer, Plain;
        struct Unused { int a; };
        kernel void k(Second a, global union Bare *b, Plain c) {}";
    assert_eq!(
        layouts(&confirmed(source, "")),
        ["Alias 4/4: a@0", "Bare 8/4: a@0 b@0", "Plain 4/4: a@0"]
    );
}

#[test]
fn layouts_are_exact() {
    let cases = [
        ("struct @ { char a; float3 b; bool c; };", "48/16: a@0 b@16 c@32"),
        ("struct @ { char a; double16 b; };", "256/128: a@0 b@128"),
        ("struct @ { char a; short b[2][3]; int rest[]; };", "16/4: a@0 b@2 rest@16"),
        ("struct @ { char a; struct { char b; long c; }; };", "24/8: a@0 _@8"),
        ("struct @ { char a; float4 b; } __attribute__((packed));", "17/1: a@0 b@1"),
        ("struct @ { char a; int b __attribute__((packed)); short c; };", "8/2: a@0 b@1 c@6"),
        ("struct __attribute__((packed, aligned(4))) @ { char a; int b; };", "8/4: a@0 b@1"),
        ("struct @ { char a; } __attribute__((aligned));", "16/16: a@0"),
        ("struct @ { char a; _Alignas(long) char b; };", "16/8: a@0 b@8"),
        ("typedef int Loose __attribute__((aligned(2))); struct @ { char a; Loose b; };", "6/2: a@0 b@2"),
        ("struct @ { char a; global int *b; size_t c; };", "24/8: a@0 b@8 c@16"),
        ("enum __attribute__((packed)) Small { A }; struct @ { char a; enum Small b; };", "2/1: a@0 b@1"),
        ("#pragma pack(1)\nstruct @ { char a; int b; };\n#pragma pack()", "5/1: a@0 b@1"),
        ("_Pragma(\"pack(push, x, 4)\") _Pragma(\"pack(push, 1)\") _Pragma(\"pack(pop)\")
          struct @ { char a; long b; }; _Pragma(\"pack(pop, x)\")", "12/4: a@0 b@4"),
        ("enum { N = sizeof(float3) / 4 }; constant int C = 3;
          struct @ { char a[N], b[N > 1 ? C : 1], c[sizeof \"abc\"], d[(int)2.5f], e[vec_step(int3)], f; };",
         "18/1: a@0 b@4 c@7 d@11 e@13 f@17"),
    ];
    let mut source = String::new();
    for (index, (declaration, _)) in cases.iter().enumerate() {
        source += &declaration.replace('@', &format!("S{index}"));
        source += &format!("\nkernel void k{index}(global struct S{index} *s) {{}}\n");
    }
    let found = layouts(&confirmed(&source, ""));
    for (index, (declaration, layout)) in cases.iter().enumerate() {
        assert!(
            found.contains(&format!("S{index} {layout}")),
            "{declaration}: {found:#?}"
        );
    }
}

#[test]
fn an_enum_has_the_type_that_clang_gives_it() {
    let source = "
        typedef enum { A, B = A + 4, C, } Plain;
        enum Signed { D = -1 }; enum Wide { E = 1l << 40 }; enum Fixed : uchar { F = 255 };
        kernel void k(Plain a, enum Signed b, enum Wide c, enum Fixed d) {}";
    let enums = confirmed(source, "").enums;
    let reprs: Vec<_> = enums
        .iter()
        .map(|found| (found.name.as_str(), found.repr))
        .collect();
    assert_eq!(
        reprs,
        [
            ("Plain", Scalar::Uint),
            ("Signed", Scalar::Int),
            ("Wide", Scalar::Ulong),
            ("Fixed", Scalar::Uchar)
        ]
    );
    assert_eq!(
        enums[0].constants,
        [("A".into(), 0), ("B".into(), 4), ("C".into(), 5)]
    );
}

#[test]
fn constants_have_the_type_of_their_expression() {
    let source = "
        #define TILE 16
        #define AREA (TILE * TILE)
        #define MASK 0xffffffff
        #define BIG 5000000000
        #define BYTE ((uchar)300)
        #define SHIFTED (1 << 33)
        #define HALF_WAY 0.5f
        #define PRECISE 0x1.8p1
        #define SIZE sizeof(float3)
        #define LATE (LAST + 1)
        #define GONE 1
        #undef GONE
        #define TYPE float
        #define CALL get_global_id(0)
        #define HERE __LINE__
        #define BROKEN (1 / 0)
        #define FUNCTION(x) 1
        enum { LAST = 'a' };";
    assert_eq!(
        program(source).options("-D GIVEN=-2").constants(),
        "GIVEN=I32(-2) TILE=I32(16) AREA=I32(256) MASK=U32(4294967295) BIG=I64(5000000000) BYTE=U8(44) \
         SHIFTED=I32(2) HALF_WAY=F32(0.5) PRECISE=F64(3.0) SIZE=U64(16) LATE=I32(98) LAST=I32(97)"
    );
    let single = program("#define X 0.5").options("-cl-single-precision-constant");
    assert_eq!(single.constants(), "X=F32(0.5)");
}

#[test]
fn a_kernel_that_the_host_cannot_call_costs_only_its_handle() {
    let source = "typedef struct { int low : 4; } Bits;
kernel void bits(global Bits *b) {}
kernel void drain(read_only pipe int numbers) {}
kernel void depth(image2d_depth_t image) {}
kernel void fine(int n) {}";
    let mixed = program(source).options("-cl-std=CL2.0");
    assert_eq!(
        mixed.problems(),
        [
            "Warning: k.cl:2:31: the kernel `bits` gets no handle, because the parameter `b` has the type `Bits*`",
            "Warning: k.cl:3:38: the kernel `drain` gets no handle, because the parameter `numbers` has the type `pipe`",
            "Warning: k.cl:4:35: the kernel `depth` gets no handle, because the parameter `image` has the type `image2d_depth_t`",
        ]
    );
    let callable: Vec<_> = mixed
        .read()
        .interface
        .kernels
        .iter()
        .map(|kernel| kernel.is_callable())
        .collect();
    assert_eq!(callable, [false, false, false, true]);
}

#[test]
fn an_extensions_type_is_no_error() {
    let source = "#pragma OPENCL EXTENSION cl_ext_atomic_counters_32 : enable\nkernel void k(counter32_t c) {}";
    assert_eq!(
        program(source).problems(),
        [
            "Warning: k.cl:2:27: the kernel `k` gets no handle, because the parameter `c` has the type `counter32_t`"
        ]
    );
}
