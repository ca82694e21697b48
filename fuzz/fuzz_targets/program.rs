//! Any files are read without a panic, and what comes back is consistent. A program that can be
//! printed from its typed tree is read again without an error, and its proofs can be evaluated.
//!
//! Form feeds split the input into files. The first is the program, and a first line that starts
//! with `-` holds its options. An include finds one of the others by the length of its path.

#![no_main]

use std::{collections::BTreeSet, io};

use clbake_analyzer::{Proved, Proving, print, prove, read};
use clbake_frontend::{
    Check, Diagnostic, Interface, LineMap, Number, Open, Reading, Request, RuntimeDefine, flatten,
};
use clbake_interface::proof::{Plan, Verdict};

const MAIN: &str = "main.cl";
/// Only so many paths exist. Otherwise a header that includes `inc/a.h` would find new headers in
/// ever deeper folders, and each such input would run to the limit on source size.
const MAX_PATHS: usize = 6;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (request, rest) = request(bytes);
    let files: Vec<_> = rest.split(|&byte| byte == b'\x0c').collect();
    for entry in [read, flatten] {
        let reading = run(entry, &request, &files);
        reading.diagnostics.iter().for_each(check_diagnostic);
        if reading.errors().next().is_none() {
            check_layouts(&reading.interface);
            check_line_map(&reading);
        }
    }
    // A warning may be a mistake that some other device compiles out, and printing loses that doubt.
    if run(read, &request, &files).diagnostics.is_empty()
        && let Ok(printed) = run(print, &request, &files)
    {
        check_printed(&request, &printed);
    }
    let proved = run(prove_with_guards, &request, &files);
    for proof in &proved.reading.interface.proofs {
        if let Verdict::Runs(plans) = &proof.verdict {
            assert!(plans.iter().all(Plan::is_well_formed), "{}", proof.kernel);
        }
    }
});

fn prove_with_guards(request: &Request, open: &mut Open<'_>) -> Proved {
    prove(
        request,
        &Proving {
            only: None,
            guard: true,
        },
        open,
    )
}

fn request(bytes: &[u8]) -> (Request, &[u8]) {
    let mut request = Request {
        files: vec![MAIN.to_owned()],
        ..Request::default()
    };
    let first_line = bytes.split(|&byte| byte == b'\n').next();
    let options = first_line
        .filter(|line| line.starts_with(b"-"))
        .unwrap_or_default();
    // The options before a malformed one are still worth reading with.
    let _ = request.add_options(&String::from_utf8_lossy(options));
    if options.len() % 2 == 1 {
        request.runtime_defines.push(RuntimeDefine {
            name: "N".to_owned(),
            sample: Number::U32(4).into(),
        });
    }
    if options.len() % 3 == 1 {
        request.check = Check::Interface;
    }
    (request, &bytes[options.len()..])
}

fn run<T>(entry: fn(&Request, &mut Open<'_>) -> T, request: &Request, files: &[&[u8]]) -> T {
    let mut paths = BTreeSet::new();
    entry(request, &mut |path| {
        if paths.len() < MAX_PATHS {
            paths.insert(path.to_owned());
        }
        let file = match path {
            MAIN => files.first(),
            _ if !paths.contains(path) => None,
            _ => files.get(1 + path.len() % files.len()),
        };
        let file = file.ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(io::Cursor::new(file.to_vec())))
    })
}

fn check_printed(original: &Request, printed: &str) {
    let request = Request {
        files: original.files.clone(),
        std: original.std,
        check: original.check,
        ..Request::default()
    };
    let reading = run(read, &request, &[printed.as_bytes()]);
    assert_eq!(reading.errors().next(), None, "{printed}");
}

fn check_diagnostic(diagnostic: &Diagnostic) {
    assert!(!diagnostic.to_string().is_empty());
    if let Some(location) = &diagnostic.location {
        assert!(location.column > 0);
        assert!(location.snippet.get(location.highlight.clone()).is_some());
    }
}

fn check_layouts(interface: &Interface) {
    for record in &interface.records {
        assert!(record.align.is_power_of_two());
        assert_eq!(record.size % record.align, 0);
        assert!(record.fields.is_sorted_by_key(|field| field.offset));
        assert!(
            record
                .fields
                .iter()
                .all(|field| field.offset <= record.size)
        );
    }
}

fn check_line_map(reading: &Reading) {
    let lines = &reading.flat.lines;
    assert_eq!(LineMap::decode(&lines.encode()).as_ref(), Some(lines));
    let defined = reading.flat.define(&[("N", Number::U32(8))]);
    for line in (0..=defined.text.lines().count() as u32).chain([u32::MAX]) {
        for file in [MAIN, "<source>"] {
            std::hint::black_box(defined.lines.resolve(file, line));
        }
    }
}
