//! The comments that document a declaration.

use clbake_frontend::{source::Sources, token::Pos};
use clbake_lean::Collect;

/// Longer comments are not read, which keeps the work for each declaration bounded.
const LONGEST: usize = 16 << 10;

/// The comment directly above the line that starts with the token at `pos`.
pub(crate) fn above(sources: &Sources<'_>, pos: Pos) -> String {
    let (inclusion, offset) = sources.positions.split(pos);
    let code = inclusion.file.text.code();
    let start = (offset.saturating_sub(LONGEST)..=offset).find(|&at| code.is_char_boundary(at));
    let before = start
        .and_then(|start| code.get(start..offset))
        .unwrap_or_default();
    let Some(mut before) = before.trim_end_matches([' ', '\t']).strip_suffix('\n') else {
        return String::new();
    };
    before = outside_conditional(before);
    let mut lines = Vec::new();
    if let Some(inside) = before
        .trim_end_matches([' ', '\t'])
        .strip_suffix("*/")
        .filter(|_| !last_line(before).1.starts_with("//"))
    {
        if let Some((outside, comment)) = inside.rsplit_once("/*")
            && last_line(outside).1.is_empty()
        {
            lines = block(comment);
        }
    } else {
        while let (rest, line) = last_line(before)
            && let Some(comment) = line.strip_prefix("//")
        {
            lines.push(comment.trim_start_matches(['/', '!']));
            before = rest;
        }
        lines.reverse();
    }
    prose(&lines)
}

/// The comment on the rest of the line after the one-byte token at `pos`.
pub(crate) fn beside(sources: &Sources<'_>, pos: Pos) -> String {
    let (inclusion, offset) = sources.positions.split(pos);
    let code = inclusion.file.text.code();
    let end = (0..=code.len().min(offset + 2 * LONGEST)).rfind(|&at| code.is_char_boundary(at));
    let after = end
        .and_then(|end| code.get(offset + 1..end))
        .unwrap_or_default()
        .trim_start_matches([' ', '\t']);
    let lines = if let Some(comment) = after.strip_prefix("//") {
        comment
            .lines()
            .next()
            .map(|line| line.trim_start_matches(['/', '!', '<']))
            .into_iter()
            .collect_vec()
    } else {
        let comment = after
            .strip_prefix("/*")
            .and_then(|comment| comment.split_once("*/"));
        comment.map_or_else(Vec::new, |(comment, _)| {
            block(comment.trim_start_matches(['*', '!', '<']))
        })
    };
    if lines.iter().map(|line| line.len()).sum::<usize>() > LONGEST {
        String::new()
    } else {
        prose(&lines)
    }
}

/// `text` without the start of a conditional at its end. A comment often stands above the `#if`
/// that guards a kernel, or that chooses between a few lines of its attributes.
fn outside_conditional(text: &str) -> &str {
    let (mut outside, mut rest) = (text, text);
    let mut in_earlier_branch = false;
    for _ in 0..8 {
        let line;
        (rest, line) = last_line(rest);
        match line.strip_prefix('#').map(str::trim_start) {
            Some(directive) if directive.starts_with("if") => {
                (outside, in_earlier_branch) = (rest, false)
            }
            Some(directive) if directive.starts_with("el") => in_earlier_branch = true,
            None if in_earlier_branch && !line.contains(['{', '}', ';']) => {}
            _ => break,
        }
    }
    outside
}

/// The text before the last line, and that line without its indentation.
fn last_line(text: &str) -> (&str, &str) {
    let (rest, line) = text.rsplit_once('\n').unwrap_or(("", text));
    (rest, line.trim_start())
}

/// The lines of a block comment without the stars down its side.
fn block(comment: &str) -> Vec<&str> {
    let comment = comment.trim_start_matches(['*', '!']).trim_end_matches('*');
    let starred = comment
        .lines()
        .skip(1)
        .all(|line| matches!(line.trim_start().chars().next(), None | Some('*')));
    comment.lines().map_vec(|line| {
        if starred && line.trim_start().starts_with('*') {
            line.trim_start().trim_start_matches('*')
        } else {
            line
        }
    })
}

/// Joins lines without rulers and shared indentation; empty if they are a licence or code.
fn prose(lines: &[&str]) -> String {
    let is_ruler =
        |line: &str| line.trim().len() >= 3 && line.chars().all(|c| "=-*/#~_+ \t".contains(c));
    let lines = lines
        .iter()
        .map_vec(|line| if is_ruler(line) { "" } else { line.trim_end() });
    let written = || lines.iter().filter(|line| !line.is_empty());
    if 2 * written().filter(|line| is_code(line.trim_start())).count() > written().count() {
        return String::new();
    }
    let indentation = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = written().map(indentation).min().unwrap_or(0);
    let lines = lines
        .iter()
        .map_vec(|line| line.get(shared..).unwrap_or_default());
    let text = lines.join("\n").trim().to_owned();
    let lower = text.to_lowercase();
    let marks = [
        "copyright",
        "spdx-license",
        "all rights reserved",
        "licensed under",
        "permission is hereby granted",
        "general public license",
        "public domain",
    ];
    if marks.iter().any(|mark| lower.contains(mark)) {
        String::new()
    } else {
        text
    }
}

fn is_code(line: &str) -> bool {
    let starts = [
        "#if",
        "#else",
        "#endif",
        "#define",
        "#include",
        "#pragma",
        "__attribute__",
        "__kernel ",
        "kernel void",
        "__global ",
    ];
    line.ends_with([';', '{', '}']) || starts.iter().any(|start| line.starts_with(start))
}
