//! `..` after a symbolic link to a folder.

#![cfg(unix)]

use std::{fs, os::unix::fs::symlink, path::Path};

use clbake_frontend::{Link, Request};

/// The tokens of `file`, in a tree where `linked` and `far` lead to `deep/inner`.
fn tokens(file: &str, source: &str, options: &str) -> String {
    let root = tempfile::tempdir().unwrap();
    let root: &Path = root.path();
    fs::create_dir_all(root.join("deep/inner")).unwrap();
    symlink("deep/inner", root.join("linked")).unwrap();
    symlink(root.join("linked"), root.join("far")).unwrap();
    symlink("circle", root.join("circle")).unwrap();
    fs::write(root.join("x.h"), "beside_the_link").unwrap();
    fs::write(root.join("deep/x.h"), "#pragma once\nbeside_the_target").unwrap();
    fs::write(root.join("deep/inner/up.h"), "#include \"../x.h\"").unwrap();
    fs::write(root.join(file), source).unwrap();

    let mut request = Request::default();
    request.files.push(file.into());
    request.add_options(options).unwrap();
    let (tokens, diagnostics) = clbake_frontend::preprocess(&request, &mut |path| {
        Link::answer_for_folder(root, path)?;
        Ok(Box::new(fs::File::open(root.join(path))?))
    });
    let messages = diagnostics.into_iter().map(|problem| problem.message);
    Vec::from_iter(tokens.into_iter().chain(messages)).join(" ")
}

#[test]
fn dot_dot_leaves_the_folder_that_a_link_leads_to() {
    for (file, source, options) in [
        ("linked/k.cl", "#include \"../x.h\"", ""),
        ("far/k.cl", "#include \"../x.h\"", ""),
        ("k.cl", "#include \"linked/up.h\"", ""),
        ("k.cl", "#include <x.h>", "-I linked/.."),
        ("k.cl", "#include \"deep/../linked/./../x.h\"", ""),
        ("linked/../k.cl", "#include \"x.h\"", ""),
        (
            "k.cl",
            "#include \"deep/x.h\"\n#include \"linked/../x.h\"",
            "",
        ),
    ] {
        assert_eq!(
            tokens(file, source, options),
            "beside_the_target",
            "{file}: {source}"
        );
    }
    assert_eq!(
        tokens("linked/k.cl", "#include \"../../x.h\"", ""),
        "beside_the_link"
    );
}

#[test]
fn a_link_to_itself_ends() {
    assert_eq!(
        tokens("k.cl", "#include \"circle/../x.h\"", ""),
        "beside_the_link"
    );
}
