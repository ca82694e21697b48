//! Comments as rustdoc. They stay text: no link, tag or doctest ever comes of one.

use clbake_lean::Collect;
use proc_macro2::TokenStream;
use quote::quote;

/// A `doc` attribute with `comment`, or with the Markdown `fallback` if that is empty.
pub fn attribute(comment: &str, fallback: &str) -> TokenStream {
    let text = if comment.trim().is_empty() {
        fallback
    } else {
        &markdown(comment)
    };
    quote!(#[doc = #text])
}

fn markdown(comment: &str) -> String {
    let lines = comment.split(['\n', '\r']).map_vec(str::trim_end);
    let paragraphs = lines
        .split(|line| line.is_empty())
        .filter(|lines| !lines.is_empty());
    paragraphs.map_vec(paragraph).join("\n\n")
}

/// Keeps the shape of a paragraph that has one, such as a formula or a table.
fn paragraph(lines: &[&str]) -> String {
    if lines
        .iter()
        .any(|line| line.starts_with("    ") || line.starts_with(['\t', '~', '|']))
        || lines.iter().any(|line| line.contains("```"))
    {
        let text = lines.join("\n");
        let longest_run = text
            .split(|letter| letter != '`')
            .map(str::len)
            .max()
            .unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        return format!("{fence}text\n{text}\n{fence}");
    }
    lines.iter().map_vec(|line| prose(line)).join("\n")
}

/// Escapes all of Markdown but code spans and lists.
fn prose(line: &str) -> String {
    // Wide spaces after a list's marker would start a code block, and so a doctest.
    let line = line.split_whitespace().collect_vec().join(" ");
    let has_spans = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut text = String::new();
    let mut in_span = false;
    for letter in line.chars() {
        if letter == '`' && has_spans {
            in_span = !in_span;
        } else if !in_span && "\\`*_[]<>#&~|".contains(letter) {
            text.push('\\');
        }
        text.push(letter);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::markdown;

    #[test]
    fn prose_keeps_code_spans_and_loses_all_other_markup() {
        assert_eq!(
            markdown("Sets `a[i]` to b[i]*c <if> odd"),
            r"Sets `a[i]` to b\[i\]\*c \<if\> odd"
        );
        assert_eq!(markdown("it`s [x]"), r"it\`s \[x\]");
    }

    #[test]
    fn nothing_becomes_a_doctest() {
        assert_eq!(
            markdown("Does:\n\n    y = a * x;"),
            "Does:\n\n```text\n    y = a * x;\n```"
        );
        assert_eq!(
            markdown("```\npanic!()\n```"),
            "````text\n```\npanic!()\n```\n````"
        );
        assert_eq!(markdown("~~~\npanic!()"), "```text\n~~~\npanic!()\n```");
        assert_eq!(markdown("-      panic!()"), "- panic!()");
    }
}
