//! The lengths that kernels need, exactly.

use crate::launch::{kernel, kernel_after};

#[test]
fn ids_and_sizes() {
    kernel("a[i] = 0;").needs(0, 64);
    kernel("a[l] = 0;").needs(0, 16);
    kernel("a[get_group_id(0)] = 0;").needs(0, 4);
    kernel("a[get_group_id(0) * get_local_size(0) + l] = 0;").needs(0, 64);
    kernel("a[get_global_size(0) - 1 - i] = 0;").needs(0, 64);
    kernel("a[i * n + l] = 0;")
        .needs(2, 142)
        .refuses(-1, "before the first element");
}

#[test]
fn branches() {
    kernel("if (i < n) a[i] = 0;")
        .needs(10, 10)
        .needs(100, 64)
        .needs(0, 0)
        .needs(-5, 0);
    kernel("if (i >= n) return; a[i + 1] = 0;").needs(10, 11);
    kernel("if (i < 1 || i > n) return; a[i - 1] = 0;").needs(10, 10);
    kernel("if (i != 0) a[i - 1] = 0;").needs(0, 63);
    kernel("if (i == n) a[i] = 0;").needs(5, 6).needs(64, 0);
    kernel("bool ok = i + l < n; if (ok) a[i + l] = 0;").needs(10, 10);
    kernel("if ((i < n) & (i > 3)) a[i - 4] = 0;").needs(10, 6);
    kernel("a[i < n ? i : 0] = 0;").needs(10, 10).needs(0, 1);
    kernel("int j = i + 1; if (j > n) j = n; a[j] = 0;").needs(10, 11);
    kernel("if (b) a[0] = b[0];").needs(0, 0);
    kernel("switch (n) { case 1: a[9] = 0; break; case 2: a += 2; default: a[1] = 0; }")
        .needs(1, 10)
        .needs(2, 4)
        .needs(3, 2);
}

#[test]
fn loops() {
    kernel("for (int j = 0; j < n; j++) a[j] = 0;")
        .needs(10, 10)
        .needs(0, 0);
    kernel("for (int j = 0; j <= n; j += 4) a[j + 1] = 0;").needs(10, 10);
    kernel("for (int j = n - 1; j >= 0; --j) a[j] = 0;").needs(10, 10);
    kernel("for (uint j = u; j-- > 0;) a[j] = 0;").needs(10, 10);
    kernel("for (int j = i; j < n; j += get_global_size(0)) a[j] = 0;").needs(1000, 1000);
    kernel("for (int j = 0; j < n; j++) for (int k = 0; k < n - j; k++) a[j + k] = 0;")
        .needs(10, 10);
    kernel("for (int j = 0; j < n; j++) { *a = 0; a += 2; }").needs(10, 19);
    kernel("int j = 0; while (1) { if (j >= n) break; a[j++] = 0; }").needs(10, 10);
    kernel("int j; for (j = 0; j < n; j++) {} a[j] = 0;").needs(10, 11);
    kernel("for (int s = n; s > 0; s >>= 1) if (l < s) a[l + s] = 0;").needs(8, 16);
    kernel("for (int j = 0; j < min(n - i, 4); j++) a[i + j] = 0;").needs(10, 10);
    kernel("int j = 0; for (int k = 0; k < n; k++) { a[j] = 0; j = 5 - j; }").needs(10, 6);
}

#[test]
fn arithmetic() {
    kernel("a[clamp(i - 3, 0, n - 1)] = 0;")
        .needs(10, 10)
        .refuses(0, "`clamp`");
    kernel("a[min(i, n)] = 0;")
        .needs(10, 11)
        .refuses(-1, "`a[-1]`");
    kernel("a[i / n] = 0;").needs(10, 7).refuses(0, "divide");
    kernel("a[i % n] = 0;").needs(10, 10);
    kernel("a[(i - 32) % 8 + 7] = 0;").needs(0, 15);
    kernel("a[i - i / n * n] = 0;").needs(10, 10);
    kernel("a[(i >> 2) + (i & 3)] = 0;").needs(0, 19);
    kernel("a[i & (n - 1)] = 0;").needs(8, 8);
    kernel("a[1 << n] = 0;").needs(3, 9).needs(35, 9);
    kernel("a[mad24(i, n, 1)] = 0;")
        .needs(2, 128)
        .refuses(1 << 23, "24 bits");
    kernel("a[(uchar)b[0]] = 0;").needs(0, 256);
    kernel("a[(uint)b[0] % u] = 0;").needs(10, 10);
    kernel("if (b[0] >= 0 && b[0] < n) a[b[0]] = 0;").needs(10, 10);
}

#[test]
fn wrapping() {
    kernel("uint j = i - 1u; if (j < u) a[j] = 0;").needs(10, 10);
    kernel("a[u - 1] = 0;")
        .needs(10, 10)
        .refuses(0, "`a[4294967295]`");
    kernel("if (i + 1 < u) a[i] = 0;")
        .needs(10, 9)
        .needs(-1, 64);
    kernel("if (i + u < 4) a[i] = 0;")
        .launch(4, -60)
        .unwrap_err();
    kernel("a[(char)(i + n)] = 0;")
        .needs(0, 64)
        .refuses(100, "before the first");
    kernel("a[i * 2654435761u >> 28] = 0;").needs(0, 16);
    kernel("if (i * n < 10) a[i] = 0;").refuses(1 << 30, "overflow");
    kernel("for (uint j = 0; j < u; j += 16) a[0] = 0;").refuses(-1, "wrap round");
    kernel("for (uint j = u - 1; j < u; j--) a[j] = 0;").needs(10, 10);
}

#[test]
fn pointers_and_built_ins() {
    kernel("((global int4 *)a)[i] = 0;").needs(0, 256);
    kernel("*(global int4 *)(a + n) = 0;")
        .needs(4, 8)
        .refuses(2, "aligned to 16");
    kernel("vstore3(vload4(i, b).xyz, i, a + n);").needs(100, 292);
    kernel("vstore_half(0.0f, i, (global half *)a);").needs(0, 32);
    kernel("atomic_add(&a[i + 2], 1);").needs(0, 66);
    kernel("global const int *p = n ? a + 3 : b; a[0] = p[i];").needs(1, 67);
    kernel("int2 p = (int2)(i, l) + 1; a[p.x * 2 + p.y] = 0;").needs(0, 145);
}

#[test]
fn helpers_and_structs() {
    let helpers = "typedef struct { int at; global int *to; } Cursor;
        bool inside(int i, int n) { return i >= 0 && i < n; }
        void put(Cursor *c) { c->to[c->at++] = 0; }
        constant int STEPS[] = {-1, 0, 2};";
    kernel_after(helpers, "if (inside(i - 1, n)) a[i - 1] = 0;").needs(10, 10);
    kernel_after(helpers, "Cursor c = {i, a}; put(&c); put(&c);").needs(0, 65);
    kernel_after(
        helpers,
        "Cursor c = {0, a}; for (int j = 0; j < 3; j++) a[1 + STEPS[j]] = 0;",
    )
    .needs(0, 4);
}

#[test]
fn a_refusal_names_the_access() {
    let error = |body, length| kernel(body).launch(length, 0).unwrap_err();
    assert_eq!(
        error("a[i] = 0;", 1),
        "k.cl:4:1 writes `a[63]`, and `a` has 1 element"
    );
    assert_eq!(
        error("a[0] = b[i - 2];", 64),
        "k.cl:4:8 reads `b[-2]`, which is before the first element of `b`"
    );
    assert_eq!(
        error("local int t[2][8]; t[1][l] = 0;", 0),
        "k.cl:4:20 writes `t[..][15]`, and `t[..]` has 8 elements"
    );
}

#[test]
fn a_hash_of_data_is_bounded_by_a_test_or_a_mask() {
    let hash = "uint x = b[0], y = b[1], h = (x * 31 + y) ^ (y << 5);";
    kernel(&format!("{hash} if (h < 40) a[h] = 0;")).needs(0, 40);
    kernel(&format!("{hash} if (x + y < 40) a[x + y] = 0;")).needs(0, 40);
    kernel(&format!("{hash} a[(x + y) % 40] = 0;")).needs(0, 40);
    kernel(&format!("{hash} a[(x + y) >> 27] = 0;")).needs(0, 32);
    // The sum may have wrapped round, so it says nothing of its parts.
    kernel(&format!("{hash} if (x + y < 40) a[x] = 0;")).needs_guards("writes `a`");
}
