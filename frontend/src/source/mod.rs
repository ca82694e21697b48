//! The files of a program: finding and loading them, and giving every byte a position.

mod link;
pub mod literal;
mod location;
mod outline;
pub mod path;
mod text;

use std::{
    io::{self, Read},
    sync::Arc,
};

pub use link::Link;
pub use location::Positions;
pub use outline::{Directive, Outline, Verb};
pub use text::Text;

use crate::{
    Input, Open, Request,
    limit::{self, Limit},
    symbol::Symbols,
    token::Pos,
};

pub struct File {
    pub id: usize,
    /// The `id` of the first file that is this one, perhaps under another path.
    pub identity: usize,
    /// Its index in [`Sources::inputs`], unless we made it.
    input: Option<usize>,
    pub path: String,
    /// What the flat source calls it: unique, and never absolute.
    pub name: Arc<str>,
    pub text: Text,
    pub outline: Outline,
}

/// One pass of the preprocessor through a file.
pub struct Inclusion {
    pub file: Arc<File>,
    pub base: Pos,
    /// The `#include` that led here.
    pub parent: Option<Pos>,
    pub renumberings: Vec<Renumbering>,
}

/// The effect of a `#line`.
pub struct Renumbering {
    /// The offset of the first line that it applies to.
    pub offset: usize,
    pub line: u32,
    pub name: Option<Arc<str>>,
}

/// The operand of an `#include`.
#[derive(Clone)]
pub struct Header {
    pub name: String,
    pub angled: bool,
    /// Whether this is `#include_next`.
    pub next: bool,
}

impl Header {
    /// Reads `"name"` or `<name>` from the start of `text`, and says how many bytes that took.
    pub fn parse(text: &str, next: bool) -> Option<(Self, usize)> {
        let angled = text.starts_with('<');
        let rest = text.strip_prefix(['<', '"'])?;
        let length = rest.find([if angled { '>' } else { '"' }, '\n'])?;
        let name = rest[..length].to_owned();
        let closed = !rest[length..].starts_with('\n');
        (closed && length > 0).then_some((Self { name, angled, next }, length + 2))
    }

    /// The key of [`Input::lookups`]. It holds no folder of an absolute name.
    fn lookup_key(&self) -> String {
        let name = path::portable(&self.name, &mut [].into_iter());
        let next = if self.next { "next " } else { "" };
        match self.angled {
            true => format!("{next}<{name}>"),
            false => format!("{next}\"{name}\""),
        }
    }
}

#[derive(Clone)]
pub enum Failure {
    Missing,
    /// The path, and why it cannot be read.
    Unreadable(String, String),
    Exceeds(Limit),
}

pub struct Sources<'a> {
    open: &'a mut Open<'a>,
    request: &'a Request,
    /// Every path that was tried, and by its number what came of it.
    paths: Symbols,
    loaded: Vec<Result<Arc<File>, Failure>>,
    /// The files with `#pragma once`, by the last part of their path.
    once_names: Symbols,
    once_files: Vec<Vec<Arc<File>>>,
    names: Symbols,
    files: usize,
    pub inputs: Vec<Input>,
    pub positions: Positions,
    loaded_bytes: usize,
    entered_bytes: usize,
    directives: usize,
}

impl<'a> Sources<'a> {
    pub fn new(request: &'a Request, open: &'a mut Open<'_>) -> Self {
        Self {
            open,
            request,
            paths: Symbols::default(),
            loaded: Vec::new(),
            once_names: Symbols::default(),
            once_files: Vec::new(),
            names: Symbols::default(),
            files: 0,
            inputs: Vec::new(),
            positions: Positions::default(),
            loaded_bytes: 0,
            entered_bytes: 0,
            directives: 0,
        }
    }

    /// Loads one of the request's own files, which may be wrapped in C string literals.
    pub fn load_root(&mut self, path: &str) -> Result<Arc<File>, Failure> {
        let key = link::join("", path, self.open);
        self.load(path, &key, literal::unwrap)
    }

    /// Searches for a header, and records the outcome.
    pub fn find(&mut self, header: &Header, from: &File) -> Result<Arc<File>, Failure> {
        let found = self.search(header, from);
        if let Some(asker) = from.input {
            let input = found.as_ref().ok().and_then(|file| file.input);
            let path = input.map(|index| self.inputs[index].path.clone());
            let (lookups, mut key) = (&mut self.inputs[asker].lookups, header.lookup_key());
            loop {
                let index = lookups.partition_point(|lookup| lookup.0 < key);
                match lookups.get(index).filter(|lookup| lookup.0 == key) {
                    None => break lookups.insert(index, (key, path)),
                    Some((_, earlier)) if *earlier == path => break,
                    // Absolute names may differ only in their folders.
                    Some(_) => key.push('+'),
                }
            }
        }
        found
    }

    fn search(&mut self, header: &Header, from: &File) -> Result<Arc<File>, Failure> {
        for path in self.candidates(header, from) {
            match self.load(&path, &path, |_| None) {
                Err(Failure::Missing) => {}
                found => return found,
            }
        }
        Err(Failure::Missing)
    }

    /// The paths at which a header is looked for, in order.
    pub fn candidates(&mut self, header: &Header, from: &File) -> Vec<String> {
        let beside = (!header.angled && !header.next).then(|| path::parent(&from.path));
        let folders = self.request.include.iter().map(String::as_str);
        let mut paths = Vec::new();
        for folder in beside.into_iter().chain(folders) {
            let path = link::join(folder, &header.name, self.open);
            if header.next && path == from.path {
                paths.clear();
            } else if !paths.contains(&path) {
                paths.push(path);
            }
        }
        if paths.is_empty() && path::is_absolute(&header.name) {
            paths.push(link::join("", &header.name, self.open));
        }
        paths
    }

    /// Opens `path`, unless the file is known already under `key`, which is its plainest path.
    fn load(
        &mut self,
        path: &str,
        key: &str,
        unwrap: fn(&str) -> Option<String>,
    ) -> Result<Arc<File>, Failure> {
        if let Some(known) = self.loaded.get(self.paths.intern(key).0 as usize) {
            return known.clone();
        }
        let result = self.read(path).and_then(|text| {
            let code = unwrap(&text).unwrap_or_else(|| text.clone());
            let path = path.to_owned();
            self.inputs.push(Input {
                path,
                text,
                lookups: Vec::new(),
            });
            self.add_file(key, code, Some(self.inputs.len() - 1))
        });
        self.loaded.push(result.clone());
        result
    }

    fn read(&mut self, path: &str) -> Result<String, Failure> {
        self.loaded_bytes += path.len();
        let room = limit::SOURCE_BYTES.checked_sub(self.loaded_bytes);
        let room = room.ok_or(Failure::Exceeds(Limit::Source))? + path.len();
        let mut bytes = Vec::new();
        let read =
            (self.open)(path).and_then(|file| file.take(room as u64 + 1).read_to_end(&mut bytes));
        match read {
            Ok(length) if length > room => Err(Failure::Exceeds(Limit::Source)),
            Ok(length) => {
                self.loaded_bytes += length;
                text::decode(&bytes)
                    .map_err(|why| Failure::Unreadable(path.to_owned(), why.to_owned()))
            }
            Err(error) => Err(match error.kind() {
                io::ErrorKind::NotFound
                | io::ErrorKind::IsADirectory
                | io::ErrorKind::NotADirectory => Failure::Missing,
                _ => Failure::Unreadable(path.to_owned(), error.to_string()),
            }),
        }
    }

    /// Makes a file of `code`, which does not come from the caller.
    pub fn add(&mut self, path: &str, code: String) -> Result<Arc<File>, Failure> {
        self.add_file(path, code, None)
    }

    fn add_file(
        &mut self,
        path: &str,
        code: String,
        input: Option<usize>,
    ) -> Result<Arc<File>, Failure> {
        let text = Text::new(code);
        let outline = Outline::new(text.code(), limit::DIRECTIVES - self.directives)
            .ok_or(Failure::Exceeds(Limit::Directives))?;
        self.directives += outline.directives.len();
        let id = self.files;
        self.files += 1;
        let mut file = File {
            id,
            identity: id,
            input,
            path: path.to_owned(),
            name: self.unique_name(path, id),
            text,
            outline,
        };
        if !file.outline.has_once {
            return Ok(Arc::new(file));
        }
        // Without the file system, equal text is the only sign that an absolute and a relative
        // path lead to one file.
        let index = self.once_names.intern(path::file_name(path)).0 as usize;
        if index == self.once_files.len() {
            self.once_files.push(Vec::new());
        }
        let namesakes = &mut self.once_files[index];
        let twin = namesakes.iter().find(|other| {
            path::may_be_same(&other.path, path) && other.text.code() == file.text.code()
        });
        file.identity = twin.map_or(id, |twin| twin.identity);
        let file = Arc::new(file);
        namesakes.push(file.clone());
        Ok(file)
    }

    fn unique_name(&mut self, path: &str, mut number: usize) -> Arc<str> {
        let roots = self.request.files.iter().map(|file| path::parent(file));
        let folders = self.request.include.iter().map(String::as_str);
        let plain = path::portable(path, &mut roots.chain(folders));
        let mut name: Arc<str> = plain.as_str().into();
        while !self.names.insert(&name) {
            name = format!("{number}/{plain}").into();
            number += 1;
        }
        name
    }

    /// Starts an inclusion, and gives its index.
    pub fn enter(&mut self, file: &Arc<File>, parent: Option<Pos>) -> Result<usize, Limit> {
        let base = self.entered_bytes;
        self.entered_bytes += file.text.code().len() + limit::INCLUSION_BYTES;
        // The built-in macros and the first few files' overhead are not the user's to pay for.
        if self.entered_bytes > limit::SOURCE_BYTES + (64 << 10) {
            return Err(Limit::Source);
        }
        self.positions.inclusions.push(Inclusion {
            file: file.clone(),
            base: base as Pos,
            parent,
            renumberings: Vec::new(),
        });
        Ok(self.positions.inclusions.len() - 1)
    }
}
