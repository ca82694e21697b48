//! Paths as text, with the same results on every system.

pub(crate) fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/' | b'\\', ..])
}

/// The folder of `path` with its final separator; empty if there is none.
pub(crate) fn parent(path: &str) -> &str {
    &path[..path.len() - file_name(path).len()]
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `name` as seen from `folder`, with `/` between the parts.
pub(crate) fn concatenate(folder: &str, name: &str) -> String {
    if is_absolute(name) || folder.is_empty() {
        name.replace('\\', "/")
    } else {
        format!("{}/{name}", folder.trim_end_matches(['/', '\\'])).replace('\\', "/")
    }
}

/// [`concatenate`], without any needless `.` or `..`.
pub(crate) fn join(folder: &str, name: &str) -> String {
    let whole = concatenate(folder, name);
    // Two leading slashes name a Windows network share.
    let slashes = whole.len() - whole.trim_start_matches('/').len();
    let mut parts = Vec::new();
    for part in whole.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    whole[..slashes.min(2)].to_owned() + &parts.join("/")
}

/// Whether one path is absolute, and the other a relative one that could lead to the same file.
pub(crate) fn may_be_same(a: &str, b: &str) -> bool {
    let (absolute, relative) = if is_absolute(a) { (a, b) } else { (b, a) };
    is_absolute(absolute)
        && !is_absolute(relative)
        && absolute.ends_with(relative.trim_start_matches("../"))
}

/// A name for `path` that says nothing of this machine and fits on one line. An absolute path
/// loses the first of `folders` that holds it, or else all of its folders.
pub fn portable(path: &str, folders: &mut dyn Iterator<Item = &str>) -> String {
    let mut name = path;
    if is_absolute(path) {
        name = file_name(path);
        for folder in folders {
            let rest = path
                .strip_prefix(&join("", folder))
                .and_then(|rest| rest.strip_prefix('/'));
            if let Some(rest) = rest.filter(|_| is_absolute(folder)) {
                name = rest;
                break;
            }
        }
    }
    name.replace(char::is_control, "_")
}
