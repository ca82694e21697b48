//! Names without a declaration: which are mistakes, and what was probably meant.

use super::{Parser, Place, scope::Meaning};
use crate::{Check, builtin, token::Token, unit::Problem};

/// Each search reads every name in scope, so their number is bounded.
const MOST_SEARCHES: usize = 100;
const LONGEST_NAME: usize = 64;

/// What a name stands in the place of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Type,
    Function,
    Value,
}

impl Parser<'_, '_> {
    /// Reports `name`, unless some driver may know it.
    pub(super) fn undeclared(&mut self, name: Token, role: Role) {
        let text = self.unit.symbols.text(name.sym).to_owned();
        let in_signature = self.place == Place::KernelParameters && role == Role::Type;
        if !in_signature && (self.check == Check::Interface || self.may_exist(name, &text)) {
            self.unsure = true;
            return self.scopes.fall_back(name.sym, Meaning::Unknown);
        }
        let is_open = match role {
            Role::Function => builtin::is_in_open_family(&text),
            Role::Type => in_signature && builtin::is_vendors(&text),
            Role::Value => false,
        };
        let for_some_devices =
            !in_signature && (self.output.foreign_extension || self.region(self.at).is_some());
        let is_doubtful = is_open || for_some_devices;
        let similar = self.similar(&text, role, is_doubtful);
        self.scopes.fall_back(name.sym, Meaning::Unknown);
        if is_doubtful && similar.is_none() {
            self.unsure = true;
            return;
        }
        let noun = match role {
            Role::Type => "the type ",
            Role::Function => "the function ",
            Role::Value => "",
        };
        let problem = Problem::error(
            name.pos,
            format!("{noun}{} is not declared", self.unit.quote(name.sym)),
        );
        let help = match similar {
            Some(similar) => format!("did you mean `{similar}`?"),
            None if role == Role::Function => "declare it first, or join or include the file that does; if a driver supplies it, use `check = \"interface\"`".to_owned(),
            None => "declare it first; if the host is meant to supply it, give it a value with `define` or `-D`".to_owned(),
        };
        if !self.lost {
            let problem = self.with_expansion(problem, name).help(help);
            self.unit.report(problem);
        }
    }

    fn may_exist(&mut self, name: Token, text: &str) -> bool {
        builtin::is_vendors(text)
            || self
                .output
                .untaken
                .may_declare(name.sym, &mut self.unit.symbols)
    }

    /// The declared or standard name nearest to `text`. If `strict`, only a slip of one key in a
    /// long name counts, because a match then turns a name that may be valid into an error.
    fn similar(&mut self, text: &str, role: Role, strict: bool) -> Option<String> {
        if self.searches >= MOST_SEARCHES || text.len() > LONGEST_NAME || (strict && text.len() < 6)
        {
            return None;
        }
        self.searches += 1;
        let standard = if role == Role::Type {
            builtin::types()
        } else {
            builtin::values_like(text)
        };
        let declared = self
            .scopes
            .bindings
            .iter()
            .rev()
            .filter(|binding| match binding.meaning {
                Meaning::Type(_) => role == Role::Type,
                Meaning::Value(_) => role != Role::Type,
                _ => false,
            });
        let declared = declared
            .map(|binding| binding.name)
            .chain(self.output.macros.iter().copied());
        // Standard functions are short and many, and a poor guess for anything but a call.
        let standard = standard
            .iter()
            .map(String::as_str)
            .filter(|name| role != Role::Value || name.starts_with("CLK_"));
        let keywords = [
            "return", "continue", "break", "while", "switch", "sizeof", "else", "true", "false",
        ];
        let mut most = if strict { 1 } else { (text.len() / 3).min(3) };
        let mut best = None;
        for candidate in declared
            .map(|name| self.unit.symbols.text(name))
            .chain(standard)
            .chain(keywords)
        {
            if candidate.len().abs_diff(text.len()) > most || candidate == text {
                continue;
            }
            match distance(text.as_bytes(), candidate.as_bytes()) {
                0 => return Some(candidate.to_owned()),
                found if found <= most => (best, most) = (Some(candidate), found - 1),
                _ => {}
            }
        }
        best.map(str::to_owned)
    }
}

/// How many insertions, deletions, replacements and swaps turn `a` into `b`, whatever the case.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let same = |i: usize, j: usize| a[i].eq_ignore_ascii_case(&b[j]);
    let mut rows = [
        vec![0; b.len() + 1],
        (0..=b.len()).collect(),
        vec![0; b.len() + 1],
    ];
    for i in 0..a.len() {
        let [earlier, previous, row] = &mut rows;
        row[0] = i + 1;
        for j in 0..b.len() {
            row[j + 1] = (previous[j] + usize::from(!same(i, j)))
                .min(previous[j + 1] + 1)
                .min(row[j] + 1);
            if i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j) {
                row[j + 1] = row[j + 1].min(earlier[j - 1] + 1);
            }
        }
        rows.rotate_left(1);
    }
    rows[1][b.len()]
}
