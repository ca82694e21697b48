//! Problems in OpenCL C, drawn as rustc draws its own.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use clbake_frontend::{Diagnostic, Location, Severity};

/// Writes `diagnostic` to stderr. A location with an empty snippet shows as `file:line:column`.
pub(crate) fn diagnostic(diagnostic: &Diagnostic) {
    super::chatter(format_args!("{}\n", drawn(diagnostic, Renderer::styled())));
}

/// The text of `diagnostic`, without colours.
pub(crate) fn plain_diagnostic(diagnostic: &Diagnostic) -> String {
    drawn(diagnostic, Renderer::plain())
}

fn drawn(diagnostic: &Diagnostic, renderer: Renderer) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message));
    if let Some(at) = &diagnostic.location {
        group = with_place(group, at);
    }
    let notes = diagnostic.notes.iter();
    let group = group
        .elements(notes.map(|note| Level::NOTE.message(note)))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    let related = diagnostic.related.iter().map(|related| {
        with_place(
            Group::with_title(Level::NOTE.secondary_title(&related.message)),
            &related.location,
        )
    });
    let groups: Vec<_> = [group].into_iter().chain(related).collect();
    renderer.render(&groups)
}

fn with_place<'a>(group: Group<'a>, at: &'a Location) -> Group<'a> {
    if at.snippet.is_empty() || at.snippet.get(at.highlight.clone()).is_none() {
        let origin = Origin::path(&at.file).line(at.line as usize);
        return group.element(origin.char_column(at.column as usize));
    }
    let snippet = Snippet::source(&at.snippet)
        .path(&at.file)
        .line_start(at.line as usize);
    group.element(snippet.annotation(AnnotationKind::Primary.span(at.highlight.clone())))
}

/// The place that a compiler means by `line` and `column`, which counts bytes from 1. `source` is
/// the file's text, if it is at hand. The word or character there is underlined.
pub(crate) fn locate(file: &str, line: u32, column: u32, source: Option<&str>) -> Location {
    let snippet = source
        .and_then(|source| source.lines().nth((line as usize).checked_sub(1)?))
        .unwrap_or_default();
    let offset = column.saturating_sub(1) as usize;
    let starts = snippet.char_indices().map(|(start, _)| start);
    let start = starts
        .chain([snippet.len()])
        .rfind(|start| *start <= offset);
    let (before, rest) = snippet.split_at(start.unwrap_or(0));
    let word = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let first = rest.chars().next().map_or(0, char::len_utf8);
    Location {
        file: file.to_owned(),
        line,
        column: match snippet {
            "" => column.max(1),
            _ => before.chars().count() as u32 + 1,
        },
        snippet: snippet.to_owned(),
        highlight: before.len()..before.len() + (rest.len() - word.len()).max(first),
    }
}
