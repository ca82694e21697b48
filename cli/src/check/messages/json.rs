//! Diagnostics in the JSON of Cargo and rustc.

use std::{
    fs,
    path::{Component, Path, PathBuf},
};

use clbake_frontend::{Diagnostic, Location, Severity};
use serde_json::{Value, json};

use crate::{check::subject::Subject, discover::Workspace, source, ui};

/// The `compiler-message` for a diagnostic of `subject`. A file that is named on the command line
/// has no package, and stands in for the target.
pub(super) fn message(
    found: &Diagnostic,
    subject: &Subject,
    workspace: Option<&Workspace>,
) -> Value {
    let members = workspace.iter().flat_map(|workspace| &workspace.members);
    let package = members
        .map(|member| &member.package)
        .find(|package| subject.package.as_deref() == Some(&package.name));
    let target = match package.and_then(|package| package.targets.first()) {
        Some(target) => json!(target),
        None => json!({
            "kind": ["lib"],
            "crate_types": ["lib"],
            "name": subject.name,
            "src_path": subject.name,
            "edition": "2024",
        }),
    };
    json!({
        "reason": "compiler-message",
        "package_id": package.map_or("", |package| &package.id.repr),
        "manifest_path": package.map_or("", |package| package.manifest_path.as_str()),
        "target": target,
        "message": diagnostic(found, workspace.map(|workspace| &*workspace.root)),
    })
}

/// rustc's form of `found`. Paths start at `root`, the workspace's folder, if one is given.
pub(super) fn diagnostic(found: &Diagnostic, root: Option<&Path>) -> Value {
    let mut shown = found.clone();
    let related = shown.related.iter_mut();
    let locations = (shown.location.iter_mut()).chain(related.map(|related| &mut related.location));
    let mut spans = Vec::new();
    for location in locations {
        let path = absolute(&location.file);
        if let Some(from_root) = root.and_then(|root| pathdiff::diff_paths(&path, root)) {
            location.file = from_root.display().to_string();
        }
        spans.push(span(location, &path));
    }
    let mut spans = spans.into_iter();
    let level = match found.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    let primary = found.location.as_ref().and_then(|_| spans.next());
    let mut whole = entry(level, &found.message, primary);
    let related = (found.related.iter()).map(|at| entry("note", &at.message, spans.next()));
    let notes = found.notes.iter().map(|note| entry("note", note, None));
    let help = found.help.iter().map(|help| entry("help", help, None));
    whole["children"] = related.chain(notes).chain(help).collect();
    whole["rendered"] = format!("{}\n\n", ui::plain_diagnostic(&shown)).into();
    whole
}

/// The full path of `file`, without `..`, under which an editor knows it.
fn absolute(file: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in std::path::absolute(file).unwrap_or_default().components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            part => path.push(part),
        }
    }
    path
}

fn entry(level: &str, message: &str, span: Option<Value>) -> Value {
    json!({
        "$message_type": "diagnostic",
        "message": message,
        "code": null,
        "level": level,
        "spans": Value::from_iter(span),
        "children": [],
        "rendered": null,
    })
}

/// The span of `at`, which is in the file at `path`.
fn span(at: &Location, path: &Path) -> Value {
    let marked = at.snippet.get(at.highlight.clone()).unwrap_or_default();
    let (start, end) = (
        at.column as usize,
        at.column as usize + marked.chars().count(),
    );
    // The snippet may be a part of its line.
    let text = source::text(&path.display().to_string()).unwrap_or_default();
    let row = (at.line as usize).saturating_sub(1);
    let line = text.lines().nth(row).unwrap_or_default();
    let before = line.chars().take(start.saturating_sub(1));
    let byte_start = line_start(path, row) + before.map(char::len_utf8).sum::<usize>();
    json!({
        "file_name": at.file,
        "byte_start": byte_start,
        "byte_end": byte_start + marked.len(),
        "line_start": at.line,
        "line_end": at.line,
        "column_start": start,
        "column_end": end,
        "is_primary": true,
        "text": [{"text": line, "highlight_start": start, "highlight_end": end}],
        "label": null,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}

/// Where the line after `row` others starts in the file as it is saved, which is how rustc counts.
fn line_start(path: &Path, row: usize) -> usize {
    const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
    let bytes = fs::read(path).unwrap_or_default();
    if row == 0 && bytes.starts_with(BYTE_ORDER_MARK) {
        return BYTE_ORDER_MARK.len();
    }
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    lines.take(row).map(<[u8]>::len).sum()
}
