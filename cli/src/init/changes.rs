//! Additions to a user's files that happen together or not at all.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use toml_edit::{Array, DocumentMut, Table, TableLike, Value};

use crate::{file::Draft, ui};

const BOM: char = '\u{feff}';

/// Files as they are and as they will be.
pub(super) struct Changes {
    root: PathBuf,
    files: Vec<Change>,
}

struct Change {
    path: PathBuf,
    old: Option<Vec<u8>>,
    new: Vec<u8>,
}

impl Changes {
    /// No changes yet. Messages name files from `root`.
    pub(super) fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            files: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Whether a file of this name will change.
    pub(super) fn changes_file(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.path.ends_with(name))
    }

    /// Plans a new file.
    pub(super) fn create(&mut self, path: &Path, text: &str) -> Result<()> {
        let is_free = path.symlink_metadata().is_err();
        ensure!(is_free, "`{}` is in the way", path.display());
        self.edit(path, |_| Ok(text.into()))
    }

    /// Plans an edit that keeps the file's formatting, byte order mark and line ends.
    pub(super) fn edit_toml(
        &mut self,
        path: &Path,
        edit: impl FnOnce(&mut DocumentMut) -> Result<()>,
    ) -> Result<()> {
        self.edit(path, |old| {
            let mut document = parse_toml(old)?;
            let before = document.to_string();
            edit(&mut document)?;
            let after = document.to_string();
            if after == before {
                return Ok(old.to_vec());
            }
            Ok(saved_like(str::from_utf8(old)?, &after).into_bytes())
        })
    }

    /// Plans a last line, unless the file has one that `is_enough`.
    pub(super) fn append_line(
        &mut self,
        path: &Path,
        line: &str,
        is_enough: impl Fn(&str) -> bool,
    ) -> Result<()> {
        self.edit(path, |old| {
            let text = String::from_utf8_lossy(old);
            let text = text.trim_start_matches(BOM);
            if text.lines().any(is_enough) {
                return Ok(old.to_vec());
            }
            let end = line_end(old);
            let start = if text.is_empty() || text.ends_with('\n') {
                ""
            } else {
                end
            };
            Ok([old, format!("{start}{line}{end}").as_bytes()].concat())
        })
    }

    fn edit(&mut self, path: &Path, edit: impl FnOnce(&[u8]) -> Result<Vec<u8>>) -> Result<()> {
        let failed = || format!("cannot edit `{}`", path.display());
        if let Some(planned) = self.files.iter_mut().find(|file| file.path == path) {
            planned.new = edit(&planned.new).with_context(failed)?;
            return Ok(());
        }
        let old = read(path)?;
        let new = edit(old.as_deref().unwrap_or_default()).with_context(failed)?;
        if old.as_ref() != Some(&new) {
            let path = path.to_owned();
            self.files.push(Change { path, old, new });
        }
        Ok(())
    }

    /// Writes the files and runs `verify`, which may change `lock_file`. If either fails, all is
    /// put back.
    ///
    /// The new contents and copies of the old ones are on disk before any file is replaced.
    /// Undoing then takes only renames, which work on a full disk.
    pub(super) fn apply(
        &self,
        lock_file: &Path,
        verify: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut new_folders: Vec<_> = (self.files.iter())
            .flat_map(|file| file.path.ancestors().skip(1))
            .filter(|folder| !folder.exists())
            .collect();
        new_folders.sort();

        let mut backups = Vec::new();
        if let Err(error) = self.write(lock_file, &mut backups).and_then(|()| verify()) {
            let undone = backups.into_iter().map(Backup::restore);
            let stuck: Vec<_> = undone.filter_map(Result::err).collect();
            for folder in new_folders.iter().rev() {
                // One that was never made, or that is no longer empty, stays as it is.
                let _ = fs::remove_dir(folder);
            }
            if stuck.is_empty() {
                return Err(error.context("nothing was changed"));
            }
            for error in stuck {
                ui::error(format_args!("cannot undo a change: {error:#}"));
            }
            return Err(error);
        }

        for file in &self.files {
            let verb = match file.old {
                Some(_) => "Updated",
                None => "Created",
            };
            let path = file.path.strip_prefix(&self.root).unwrap_or(&file.path);
            ui::status(verb, path.display());
        }
        Ok(())
    }

    /// Replaces the files. `backups` gets one for each that is replaced, and one for `lock_file`.
    fn write(&self, lock_file: &Path, backups: &mut Vec<Backup>) -> Result<()> {
        let mut staged = Vec::new();
        for Change { path, old, new } in &self.files {
            if fs::metadata(path).is_ok_and(|old| old.permissions().readonly()) {
                bail!("`{}` is read-only", path.display());
            }
            staged.push((Draft::new(path, new)?, Backup::new(path, old.as_deref())?));
        }
        let lock_backup = Backup::new(lock_file, read(lock_file)?.as_deref())?;
        for (draft, backup) in staged {
            draft.commit()?;
            backups.push(backup);
        }
        backups.push(lock_backup);
        Ok(())
    }
}

/// What it takes to put a file back as it was.
enum Backup {
    Contents(Draft),
    Absent(PathBuf),
}

impl Backup {
    fn new(path: &Path, contents: Option<&[u8]>) -> Result<Self> {
        Ok(match contents {
            Some(contents) => Self::Contents(Draft::new(path, contents)?),
            None => Self::Absent(path.to_owned()),
        })
    }

    fn restore(self) -> Result<()> {
        match self {
            Self::Contents(draft) => draft.commit(),
            Self::Absent(path) if !path.exists() => Ok(()),
            Self::Absent(path) => fs::remove_file(&path)
                .with_context(|| format!("cannot remove `{}`", path.display())),
        }
    }
}

/// The document at `path`; an empty one if there is no such file.
pub(super) fn read_toml(path: &Path) -> Result<DocumentMut> {
    parse_toml(&read(path)?.unwrap_or_default())
        .with_context(|| format!("cannot read `{}`", path.display()))
}

/// The table `name`, which is added at the end if it is missing.
pub(super) fn table<'a>(
    document: &'a mut DocumentMut,
    name: &str,
) -> Result<&'a mut dyn TableLike> {
    if !document.contains_key(name) {
        // Comments at the end of the file belong to what stands above them.
        let comments = document.trailing().as_str().unwrap_or_default().trim_end();
        let prefix = match (comments, document.is_empty()) {
            ("", true) => String::new(),
            ("", false) => "\n".to_owned(),
            _ => format!("{comments}\n\n"),
        };
        let mut table = Table::new();
        table.decor_mut().set_prefix(prefix);
        table.set_position(Some(isize::MAX));
        document.set_trailing("");
        document.insert(name, table.into());
    }
    (document[name].as_table_like_mut()).with_context(|| format!("`{name}` is not a table"))
}

/// Adds `text` to a list that lacks it: on a line of its own, if the last item has one.
pub(super) fn push(list: &mut Array, text: &str) {
    if list.iter().any(|item| item.as_str() == Some(text)) {
        return;
    }
    let has_comma = list.trailing_comma();
    let mut tail = list.trailing().as_str().unwrap_or_default().to_owned();
    let Some(last) = list.iter_mut().last() else {
        return list.push(text);
    };
    let decor = last.decor_mut();
    // What stands between the last item and the bracket, such as a comment on that item.
    if !has_comma {
        tail.insert_str(
            0,
            decor
                .suffix()
                .and_then(|text| text.as_str())
                .unwrap_or_default(),
        );
        decor.set_suffix("");
    }
    let before = decor.prefix().and_then(|text| text.as_str());
    let indent = before.and_then(|text| text.rsplit_once('\n'));
    let (comments, closing) = tail.split_at(tail.rfind('\n').unwrap_or(0));
    let prefix = match (indent, comments.trim()) {
        (Some((_, indent)), _) => format!("{comments}\n{indent}"),
        (None, "") => " ".to_owned(),
        (None, _) => format!("{comments}\n    "),
    };
    list.push_formatted(Value::from(text).decorated(prefix, ""));
    list.set_trailing(closing);
}

fn parse_toml(bytes: &[u8]) -> Result<DocumentMut> {
    let text = str::from_utf8(bytes)?.trim_start_matches(BOM);
    Ok(text.replace("\r\n", "\n").parse()?)
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read `{}`", path.display())),
    }
}

/// `new`, saved as `old` was: it gets the same byte order mark, and the lines before and after the
/// change keep their bytes.
fn saved_like(old: &str, new: &str) -> String {
    let body = old.trim_start_matches(BOM);
    let old_lines: Vec<_> = body.split_inclusive('\n').collect();
    let new_lines: Vec<_> = new.lines().collect();
    let is_same =
        |(old, new): &(&&str, &&str)| old.lines().next() == Some(new) && old.ends_with('\n');
    let head = old_lines.iter().zip(&new_lines).take_while(is_same).count();
    let (old_rest, new_rest) = (&old_lines[head..], &new_lines[head..]);
    let pairs = old_rest.iter().rev().zip(new_rest.iter().rev());
    let tail = pairs.take_while(is_same).count();

    let end = line_end(old.as_bytes());
    let mut text = old[..old.len() - body.len()].to_owned() + &old_lines[..head].concat();
    text.extend(
        new_rest[..new_rest.len() - tail]
            .iter()
            .flat_map(|line| [line, end]),
    );
    text + &old_rest[old_rest.len() - tail..].concat()
}

/// The line end that most lines of `text` have.
fn line_end(text: &[u8]) -> &'static str {
    let count = |end: &[u8]| memchr::memmem::find_iter(text, end).count();
    if count(b"\r\n") * 2 > count(b"\n") {
        "\r\n"
    } else {
        "\n"
    }
}
