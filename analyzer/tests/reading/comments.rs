//! The comments that become documentation.

use crate::program::program;

#[test]
fn a_kernel_takes_the_comment_directly_above_it() {
    for (above, doc) in [
        (
            "// Far away.\n\n// Adds.\n//   Indented.",
            "Adds.\n  Indented.",
        ),
        ("/**\n * Adds.\n *\n * Twice.\n */", "Adds.\n\nTwice."),
        ("// ======\n/// Adds.\n// ======", "Adds."),
        ("// Adds.\n#ifndef SKIP", "Adds."),
        ("// Adds.\nkernel void k();", "Adds."),
        ("// Far away.\n", ""),
        ("constant int n = 1; /* About n. */", ""),
        ("// Copyright 2020 Somebody.", ""),
        ("// kernel void old(int n) {}", ""),
    ] {
        let end = if above.contains("#if") { "#endif" } else { "" };
        let reading = program(format!("{above}\nkernel void k() {{}}\n{end}")).clean();
        assert_eq!(reading.interface.kernels[0].doc, doc, "{above}");
    }
}

#[test]
fn a_member_takes_the_comment_beside_or_above_it() {
    let source = "// A body.
typedef struct {
    float mass; // In kilograms.
    float bare;
    /* In metres. */
    float x;
    float y; /**< Upwards. */
} Body;
kernel void k(Body body) {}";
    let body = &program(source).clean().interface.records[0];
    let docs: Vec<_> = body.fields.iter().map(|field| &field.doc).collect();
    assert_eq!(body.doc, "A body.");
    assert_eq!(docs, ["In kilograms.", "", "In metres.", "Upwards."]);
}
