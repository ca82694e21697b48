//! The pieces that messages are made of.

use std::{env, fmt::Display, path::Path};

/// A size such as `48 KiB`.
pub fn size(bytes: u64) -> String {
    clbake::PropertyValue::Bytes(bytes).to_string()
}

/// `1 kernel`, `2 kernels`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// Text from a file or a driver, on one line and with nothing in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

/// `path` from the current folder, if it is inside.
pub(crate) fn show(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    let inside = path.strip_prefix(&here).ok();
    let inside = inside.filter(|rest| here.parent().is_some() && *rest != Path::new(""));
    inside.unwrap_or(path).display().to_string()
}

/// A line for each item, to follow a colon; `None` if there are no items.
pub(crate) fn bullets(items: impl IntoIterator<Item = impl Display>) -> Option<String> {
    let lines = items.into_iter();
    let text: String = lines
        .map(|item| format!("\n  {}", printable(&item.to_string())))
        .collect();
    (!text.is_empty()).then_some(text)
}
