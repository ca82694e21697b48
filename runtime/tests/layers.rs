//! Holds the source of `clbake-host` to its shape: layers without a cycle, raw calls only in `ffi`, few files
//! with `unsafe`, and drivers told apart only in the table of quirks. The CLI is held to having no
//! cycle.

use std::{fs, path::Path};

/// Each top-level module may import only those before it.
const LAYERS: [&str; 14] = [
    "error", "settings", "trace", "types", "ffi", "device", "queue", "memory", "cache", "program",
    "launch", "tuning", "private", "lib",
];

const MOST_FILES_WITH_UNSAFE: usize = 16;

struct Source {
    /// Below `src`, with `/` between its parts.
    path: String,
    /// Without comments.
    code: String,
}

impl Source {
    fn layer(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.code.split(|c| !is_in_word(c))
    }

    /// The first segment of each path that starts with `crate::`, also inside braces.
    fn imports(&self) -> Vec<&str> {
        let mut imports = Vec::new();
        for (at, start) in self.code.match_indices("crate::") {
            if self.code[..at].ends_with('$') {
                continue;
            }
            let rest = &self.code[at + start.len()..];
            if !rest.starts_with('{') {
                imports.push(first_word(rest));
                continue;
            }
            let mut depth = 0;
            for (index, c) in rest.char_indices() {
                depth += i32::from(c == '{') - i32::from(c == '}');
                match (depth, c) {
                    (0, _) => break,
                    (1, '{' | ',') => imports.push(first_word(rest[index + 1..].trim_start())),
                    _ => {}
                }
            }
        }
        imports.retain(|name| !name.is_empty());
        imports
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn first_word(text: &str) -> &str {
    text.split(|c| !is_in_word(c)).next().unwrap()
}

/// Of the crate in this folder of the checkout.
fn sources(folder: &str) -> Vec<Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name(folder)
        .join("src");
    let (mut sources, mut pending) = (Vec::new(), vec![root.clone()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(
                fs::read_dir(path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.lines().map(|line| line.split("//").next().unwrap());
        let path = path.strip_prefix(&root).unwrap().to_str().unwrap();
        sources.push(Source {
            path: path.replace('\\', "/"),
            code: lines.collect::<Vec<_>>().join("\n"),
        });
    }
    sources
}

/// The paths of the files outside `ffi` that are `chosen`.
fn outside_ffi(chosen: impl Fn(&Source) -> bool) -> Vec<String> {
    let sources = sources("host")
        .into_iter()
        .filter(|source| source.layer() != "ffi");
    sources.filter(chosen).map(|source| source.path).collect()
}

#[test]
fn each_layer_imports_only_those_below_it() {
    let rank = |name: &str| LAYERS.iter().position(|layer| *layer == name);
    for source in sources("host") {
        let own = rank(source.layer()).unwrap_or_else(|| panic!("{} is in no layer", source.path));
        for import in source.imports() {
            assert!(
                rank(import).is_some_and(|rank| rank <= own),
                "{} uses `crate::{import}`, which is not the module of a lower layer",
                source.path
            );
        }
    }
}

#[test]
fn the_modules_of_the_cli_have_no_cycle() {
    let sources = sources("cli");
    let mut imports = Vec::new();
    for source in sources.iter().filter(|source| source.layer() != "lib") {
        let others = source
            .imports()
            .into_iter()
            .filter(|name| *name != source.layer());
        imports.extend(others.map(|name| (source.layer(), name)));
    }
    assert!(imports.contains(&("bake", "targets")));
    // Imports of modules that import nothing are dropped, until only cycles are left.
    for _ in 0..sources.len() {
        let importers = Vec::from_iter(imports.iter().map(|(importer, _)| *importer));
        imports.retain(|(_, imported)| importers.contains(imported));
    }
    assert_eq!(imports, []);
}

#[test]
fn imports_are_found_inside_braces() {
    let source = Source {
        path: String::new(),
        code: "use crate::{\n a::{X, Y},\n b::Z,\n};\ncrate::c::f($crate::D);".into(),
    };
    assert_eq!(source.imports(), ["a", "b", "c"]);
}

#[test]
fn only_ffi_makes_raw_calls() {
    let is_opencl_function = |word: &str| {
        let rest = word.strip_prefix("cl");
        rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
    };
    let callers = outside_ffi(|source| source.words().any(is_opencl_function));
    assert_eq!(callers, [""; 0]);
}

#[test]
fn few_other_files_have_unsafe() {
    let files = outside_ffi(|source| source.words().any(|word| word == "unsafe"));
    assert!(files.len() <= MOST_FILES_WITH_UNSAFE, "{files:#?}");
}

#[test]
fn only_the_table_of_quirks_names_a_platform() {
    let names = [
        "Portable Computing Language",
        "NVIDIA CUDA",
        "Oclgrind",
        "rusticl",
    ];
    let quoted = names.map(|name| format!("\"{name}\""));
    let files = outside_ffi(|source| quoted.iter().any(|name| source.code.contains(name)));
    assert_eq!(files, ["device/quirks.rs"]);
}
