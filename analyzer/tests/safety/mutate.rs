//! Changes to a real kernel that leave it valid OpenCL C, and that are apt to break its bounds.

use fastrand::Rng;

use crate::pick;

/// What may become what. The first three cannot keep a loop from ending.
const CHANGES: &[(&str, &str)] = &[
    (" < ", " <= "),
    ("]", " + 1]"),
    ("]", " - 1]"),
    ("]", " * 2]"),
    (" >= ", " > "),
    (" > ", " >= "),
    (" + ", " - "),
    (" - ", " + "),
    (" * ", " + "),
    (" && ", " || "),
    (" || ", " && "),
    ("_id(0)", "_id(1)"),
    ("_id(1)", "_id(0)"),
    ("get_local_id", "get_global_id"),
    ("min(", "max("),
    ("uint ", "int "),
    ("return;", ";"),
];

/// `source` with up to three changes.
pub fn mutated(source: &str, rng: &mut Rng) -> String {
    let mut lines = Vec::from_iter(source.lines().map(str::to_owned));
    let mut left = rng.usize(..4);
    for _ in 0..1000 {
        let row = rng.usize(..lines.len());
        let line = &mut lines[row];
        let is_loop = line.contains("for") || line.contains("while");
        let (old, new) = pick(rng, if is_loop { &CHANGES[..3] } else { CHANGES });
        let code = line.split("//").next().unwrap();
        let places = Vec::from_iter(code.match_indices(old).map(|(start, _)| start));
        if left > 0 && !places.is_empty() && !line.starts_with('#') && !line.contains("kernel") {
            let start = pick(rng, &places);
            line.replace_range(start..start + old.len(), new);
            left -= 1;
        }
    }
    lines.join("\n")
}
