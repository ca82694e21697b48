//! Files as people save them, and where they are looked for.

use std::io;

use clbake_frontend::Request;

use crate::program::{kernels, program, program_at, report};

const CLEAN: &str = "// Größe\n#define ADD(a, b) \\\n  ((a) + (b))\nkernel void k(global int *x) { x[0] = ADD(1, 2); }\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn marks_line_ends_and_utf16_change_nothing() {
    let clean = program(CLEAN).clean();
    let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    for bytes in [
        windows.clone().into_bytes(),
        windows.replace("#define", "\u{feff}#define").into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        format!("{CLEAN}\x1a").into_bytes(),
        format!("{CLEAN}\0").into_bytes(),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
    ] {
        let reading = program(&bytes).clean();
        assert_eq!(reading.interface, clean.interface);
        assert_eq!(reading.flat, clean.flat);
        assert_eq!(reading.inputs, clean.inputs);
    }
    assert_eq!(program(CLEAN.trim_end()).clean().flat, clean.flat);
}

#[test]
fn blanks_after_a_backslash_and_wide_spaces_are_white_space() {
    let source = "#define\u{a0}A \\ \t\n  1\nA\u{3000}B\x0c";
    assert_eq!(program(source).tokens(), "1 B");
}

#[test]
fn the_end_of_a_file_does_not_run_into_the_next() {
    for end in [
        "// comment",
        "// comment \\",
        "#define A",
        "#define A \\",
        "#define A \\\n",
    ] {
        let joined = program(end).join("b.cl", "kernel void k() {}");
        assert_eq!(joined.kernels(), ["k()"], "{end}");
        crate::driver::builds(&joined.read().flat, "");
    }
}

#[test]
fn utf16_without_a_mark_is_named() {
    program(utf16(CLEAN, u16::to_le_bytes)).reports("
Error: cannot read `k.cl`: it holds NUL bytes, so it is binary, UTF-32, or UTF-16 without a byte order mark; save it as UTF-8");
}

#[test]
fn bytes_that_are_not_utf8_matter_only_in_literals() {
    assert_eq!(
        program(b"/* \xe9\xff */ constant char name[] = \"caf\xe9\";").problems(),
        [
            "Warning: k.cl:1:33: this literal holds bytes that are not UTF-8, and the device gets U+FFFD for them"
        ]
    );
}

#[test]
fn kernels_wrapped_in_c_strings_keep_their_lines_and_columns() {
    for source in [
        "R\"(\nkernel void k(global int *x) {\n  x[0] = y;\n}\n)\"\n",
        "// licence\nR\"cl(kernel void k(global int *x) {\n)cl\" R\"( y; })\";",
        "\"// \\\"a\\\"\\n\"\n\"kernel void k(global int *x) {\\n\"\n\" x[0] = y;\\n\"\n\"}\\n\"",
        "static const char *source = \\\n\"kernel void k(global int *x) {\\n\" \\\n\" x[0] = y; }\"; // end\n",
        "const char source[] = \"\\\nkernel void k(global int *x) { \\\n  x[0] = y; }\";",
        "const std::string source = R\"(\nkernel void k(global int *x) {\n  x[0] = y; })\";",
        "\"kernel vo\"\n\"id k(global int *x) {\\n\"\n\" x[0] = y; }\"",
    ] {
        let wrapped = program(source);
        assert_eq!(
            wrapped.problems(),
            ["Error: k.cl:3:10: `y` is not declared"],
            "{source}"
        );
        let mended = wrapped.options("-D y=1");
        assert_eq!(mended.kernels(), ["k(global int* x)"]);
        crate::driver::builds(&mended.read().flat, "");
    }
}

#[test]
fn a_string_that_is_opencl_c_stays_a_string() {
    assert_eq!(
        program("const char a[] = \"b\";").tokens(),
        "const char a [ ] = \"b\" ;"
    );
    let including = program("#include \"text.h\"").file("text.h", "\"{}\"");
    assert_eq!(including.tokens(), "\"{}\"");
}

#[test]
fn quotes_search_beside_the_file_and_then_the_folders_in_order() {
    let source = "#include \"a.h\"\n#include <a.h>\n#include \"b.h\"\n#include <c.h>";
    let searched = program_at("src/k.cl", source)
        .options("-I one -I two/")
        .file("src/a.h", "beside")
        .file("one/a.h", "first\n#include_next <a.h>")
        .file("two/a.h", "next")
        .file("one/b.h", "earlier")
        .file("two/b.h", "later")
        .file("two/c.h", "last");
    assert_eq!(searched.tokens(), "beside first next earlier last");
}

#[test]
fn paths_may_have_spaces_backslashes_and_detours() {
    let source =
        "#include \"sub dir\\new.h\"\n#include \"./x/../sub dir//new.h\"\n#include <lib.h>";
    let windows = program_at("my kernels\\k.cl", source)
        .options(r#"-I "C:\Program Files\SDK""#)
        .file("my kernels/sub dir/new.h", "#pragma once\nonce")
        .file("C:/Program Files/SDK/lib.h", "lib");
    assert_eq!(windows.tokens(), "once lib");
}

#[test]
fn joined_files_are_one_text() {
    let joined =
        program("#define T int\n#ifndef SKIP").join("b.cl", "kernel void k(T n) {}\n#endif");
    assert_eq!(joined.kernels(), ["k(int n)"]);
    assert!(joined.options("-DSKIP").kernels().is_empty());
}

#[test]
fn a_missing_header_is_the_only_error() {
    program_at("src/k.cl", "#include \"types.h\"\nkernel void k(Real x) {}").options("-I lib").reports("
Error: src/k.cl:1:10: cannot find the header `types.h`
  |
1 | #include \"types.h\"
  |          ^^^^^^^^^
  = note: looked for src/types.h, lib/types.h
  = help: name its folder in `include` or with `-I`; if only the host needs it, put it inside `#ifndef __OPENCL_VERSION__`");
}

#[test]
fn files_that_cannot_be_opened_are_named() {
    let request = Request {
        files: ["gone.cl", "locked.cl", "k.cl"].map(String::from).into(),
        ..Request::default()
    };
    let reading = clbake_analyzer::read(&request, &mut |path| match path {
        "gone.cl" => Err(io::ErrorKind::NotFound.into()),
        "locked.cl" => Err(io::ErrorKind::PermissionDenied.into()),
        _ => Ok(Box::new(CLEAN.as_bytes())),
    });
    assert_eq!(
        report(&reading),
        "
Error: cannot find `gone.cl`
Error: cannot read `locked.cl`: permission denied"
    );
    assert_eq!(kernels(&reading.interface), ["k(global int* x)"]);
}
