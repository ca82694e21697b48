//! Programs in memory, and their readings as text that a test can pin.

use std::{collections::BTreeMap, io};

use clbake_frontend::{Interface, Open, Reading, Request, RuntimeDefine};

pub struct Program {
    pub request: Request,
    files: BTreeMap<String, Vec<u8>>,
}

/// A program of one file, `k.cl`.
pub fn program(source: impl AsRef<[u8]>) -> Program {
    program_at("k.cl", source)
}

pub fn program_at(path: &str, source: impl AsRef<[u8]>) -> Program {
    let empty = Program {
        request: Request::default(),
        files: BTreeMap::new(),
    };
    empty.join(path, source)
}

impl Program {
    /// Adds a file that may be included.
    pub fn file(mut self, path: &str, text: impl AsRef<[u8]>) -> Self {
        self.files.insert(path.to_owned(), text.as_ref().to_vec());
        self
    }

    /// Adds a file to the end of the program.
    pub fn join(mut self, path: &str, text: impl AsRef<[u8]>) -> Self {
        self.request.files.push(path.to_owned());
        self.file(path, text)
    }

    pub fn options(mut self, options: &str) -> Self {
        self.request.add_options(options).unwrap();
        self
    }

    pub fn runtime_define(mut self, name: &str, sample: u32) -> Self {
        let (name, sample) = (name.to_owned(), sample.into());
        self.request
            .runtime_defines
            .push(RuntimeDefine { name, sample });
        self
    }

    fn run<T>(&self, stage: fn(&Request, &mut Open<'_>) -> T) -> T {
        stage(&self.request, &mut |path| {
            let bytes = self.files.get(path).ok_or(io::ErrorKind::NotFound)?;
            Ok(Box::new(io::Cursor::new(bytes.clone())))
        })
    }

    pub fn read(&self) -> Reading {
        self.run(clbake_analyzer::read)
    }

    pub fn flatten(&self) -> Reading {
        self.run(clbake_frontend::flatten)
    }

    /// The reading, which must have neither errors nor warnings.
    #[track_caller]
    pub fn clean(&self) -> Reading {
        let reading = self.read();
        assert_eq!(report(&reading), "");
        reading
    }

    /// The tokens after preprocessing, a space apart.
    #[track_caller]
    pub fn tokens(&self) -> String {
        let (tokens, diagnostics) = self.run(clbake_frontend::preprocess);
        assert_eq!(diagnostics, []);
        tokens.join(" ")
    }

    #[track_caller]
    pub fn kernels(&self) -> Vec<String> {
        kernels(&self.clean().interface)
    }

    /// The constants, like `N=I32(4) HALF=F32(0.5)`.
    #[track_caller]
    pub fn constants(&self) -> String {
        let constants = self.clean().interface.constants;
        let texts: Vec<_> = constants
            .iter()
            .map(|constant| format!("{}={:?}", constant.name, constant.value))
            .collect();
        texts.join(" ")
    }

    /// The first line of each diagnostic.
    pub fn problems(&self) -> Vec<String> {
        let report = report(&self.read());
        let is_heading = |line: &&str| line.starts_with("Error: ") || line.starts_with("Warning: ");
        report
            .lines()
            .filter(is_heading)
            .map(str::to_owned)
            .collect()
    }

    /// Asserts the whole text of the diagnostics. `expected` starts with a newline.
    #[track_caller]
    pub fn reports(&self, expected: &str) {
        let found = report(&self.read());
        assert!(
            found == expected,
            "the report is:{found}\n\nand should be:{expected}"
        );
    }
}

/// Each diagnostic, after a newline.
pub fn report(reading: &Reading) -> String {
    reading
        .diagnostics
        .iter()
        .map(|diagnostic| format!("\n{:?}: {diagnostic}", diagnostic.severity))
        .collect()
}

/// Each kernel, like `add(global const float* a, uint n)`.
pub fn kernels(interface: &Interface) -> Vec<String> {
    let mut texts = Vec::new();
    for kernel in &interface.kernels {
        let mut params = Vec::new();
        for param in &kernel.params {
            let space = param.kind.address_space().name();
            let constness = if param.kind.is_const() { "const " } else { "" };
            let ty = interface.param_type_name(&param.kind);
            let text = format!("{space} {constness}{ty} {}", param.name);
            params.push(text.trim_start_matches("private ").trim_end().to_owned());
        }
        let sizes = kernel
            .reqd_work_group_size
            .map(|sizes| format!(" {sizes:?}"));
        texts.push(format!(
            "{}({}){}",
            kernel.name,
            params.join(", "),
            sizes.unwrap_or_default()
        ));
    }
    texts
}

/// Each record's size, alignment and offsets, like `Pair 8/4: a@0 b@4`; `_` stands for no name.
pub fn layouts(interface: &Interface) -> Vec<String> {
    let mut texts = Vec::new();
    for record in &interface.records {
        let name = record.name.as_deref().unwrap_or("_");
        let mut text = format!("{name} {}/{}:", record.size, record.align);
        for field in &record.fields {
            text += &format!(" {}@{}", field.name.as_deref().unwrap_or("_"), field.offset);
        }
        texts.push(text);
    }
    texts
}
