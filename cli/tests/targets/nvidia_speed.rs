//! The shapes of PTX that make `--for nvidia` as fast as the driver.

use crate::nvidia::ptx;

/// Sums `rows` rows of a matrix in each iteration, as the inner loop of a matrix product does.
fn column_sum(qualifiers: &str, rows: u32) -> String {
    ptx(
        &format!(
            "float at(global const float *matrix, int row, int width, int column) {{
                 const int index = row * width + 8 * column + 3;
                 return matrix[index];
             }}
             kernel void k(global float *out, global {qualifiers} matrix, int width, int height) {{
                 float sum = 0;
                 #pragma unroll 1
                 for (int row = 0; row < height; row += {rows})
                     for (int next = 0; next < {rows}; next++)
                         sum += at(matrix, row + next, width, get_global_id(0));
                 out[get_global_id(0)] = sum;
             }}"
        ),
        "",
    )
}

#[test]
fn a_loop_steps_pointers_and_computes_no_index() {
    let ptx = column_sum("const float *", 4);
    let first_load = ptx.find("ld.global").unwrap();
    let start = ptx[..first_load].rfind("$L__BB").unwrap();
    let (body, _) = ptx[start..].split_once(" bra ").unwrap();
    assert_eq!(body.matches("ld.global").count(), 4, "{ptx}");
    assert!(!body.contains("mul.") && !body.contains("cvt."), "{body}");
}

#[test]
fn only_restrict_buffers_are_read_through_the_read_only_cache() {
    let cached = |qualifiers| column_sum(qualifiers, 16).matches("ld.global.nc.").count();
    assert_eq!(cached("const float *restrict"), 16);
    assert_eq!(cached("const float *"), 0);

    let either = ptx(
        "kernel void k(global int *changed, global const int *restrict fixed, int n) {
             global const int *p = fixed;
             #pragma unroll 1
             for (int i = 0; i < n; i++) { changed[i] = p[1]; p = changed + i; }
         }",
        "",
    );
    assert!(!either.contains(".nc."), "{either}");
}
