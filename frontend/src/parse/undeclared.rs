//! Names without a declaration: which are mistakes, and what was probably meant.

use super::{Parser, Place, scope::Meaning};
use crate::{Check, builtin, preprocess::is_typical, token::Token, unit::Problem};

/// Each search reads every name in scope, so their number is bounded.
const MOST_SEARCHES: usize = 100;
const LONGEST_NAME: usize = 64;
const MOST_CANDIDATES: usize = 20_000;

/// What a name stands in the place of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Type,
    Function,
    Value,
}

/// Whether a driver may know a name that we do not.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Doubt {
    None,
    /// It is in the style of the built-ins, or in code for devices with some extension.
    Possible,
    /// It is of a kind that only drivers declare.
    Reserved,
}

impl Parser<'_, '_> {
    /// Reports `name`, unless some driver may know it.
    pub(super) fn undeclared(&mut self, name: Token, role: Role) {
        let text = self.unit.symbols.text(name.sym).to_owned();
        self.scopes.fall_back(name.sym, Meaning::Unknown);
        let in_signature = self.place == Place::KernelParameters && role == Role::Type;
        let is_unchecked = self.check == Check::Interface && !in_signature;
        if is_unchecked
            || self
                .output
                .untaken
                .may_declare(name.sym, &mut self.unit.symbols)
        {
            self.unsure = true;
            return;
        }
        let region = self.region(self.at);
        let is_for_some_devices = self.output.foreign_extension
            || (region.is_some() && !is_typical(self.unit.cause_name(region)));
        let twin = builtin::device_twin(&text).filter(|_| !is_for_some_devices || in_signature);
        let doubt = if twin.is_some() {
            Doubt::None
        } else if builtin::is_vendors(&text) {
            Doubt::Reserved
        } else if (role == Role::Function && builtin::is_in_open_family(&text))
            || (is_for_some_devices && !in_signature)
            || (self.output.foreign_extension && text.ends_with("_t"))
        {
            Doubt::Possible
        } else {
            Doubt::None
        };
        // Extensions add widths, such as `float32`.
        let stem = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let similar = twin.or_else(|| {
            self.similar(&text, role, doubt)
                .filter(|similar| !is_for_some_devices || stem(similar) != stem(&text))
        });
        if doubt != Doubt::None && similar.is_none() {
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

    /// The declared or standard name nearest to `text`. Where there is doubt, a match turns a name
    /// that may be valid into an error, so only a slip in a long name counts.
    fn similar(&mut self, text: &str, role: Role, doubt: Doubt) -> Option<String> {
        const KEYWORDS: [&str; 9] = [
            "return", "continue", "break", "while", "switch", "sizeof", "else", "true", "false",
        ];
        let (most_from_declared, most_from_standard) = match (doubt, text.len()) {
            (_, LONGEST_NAME..) => return None,
            (Doubt::None, length) => (Some((length / 3).min(3)), (length / 3).min(3)),
            (_, ..6) => return None,
            (_, length) => (
                (doubt == Doubt::Possible).then_some(1),
                if length < 12 { 1 } else { 2 },
            ),
        };
        if self.searches >= MOST_SEARCHES
            || (doubt == Doubt::Reserved && !may_be_misspelt(text, role))
        {
            return None;
        }
        self.searches += 1;
        let mut best: Option<(usize, String)> = None;
        let mut consider = |candidate: &str, most: usize| {
            if candidate.len().abs_diff(text.len()) <= most && candidate != text {
                let found = distance(text.as_bytes(), candidate.as_bytes());
                if found <= most && best.as_ref().is_none_or(|best| found < best.0) {
                    best = Some((found, candidate.to_owned()));
                }
            }
        };
        if let Some(most) = most_from_declared {
            let fitting =
                self.scopes
                    .bindings
                    .iter()
                    .rev()
                    .filter(|binding| match binding.meaning {
                        Meaning::Type(_) => role == Role::Type,
                        Meaning::Value(_) => role != Role::Type,
                        _ => false,
                    });
            for name in fitting
                .map(|binding| binding.name)
                .chain(self.output.macros.iter().copied())
                .take(MOST_CANDIDATES)
            {
                consider(self.unit.symbols.text(name), most);
            }
        }
        let standard = if role == Role::Type {
            builtin::types()
        } else {
            builtin::values_like(text)
        };
        for name in standard.iter().map(String::as_str) {
            // Standard functions are short and many, and a poor guess for anything but a call.
            if role != Role::Value || name.starts_with("CLK_") {
                consider(name, most_from_standard);
            }
        }
        for keyword in KEYWORDS {
            consider(keyword, most_from_standard);
        }
        best.map(|(_, name)| name)
    }
}

/// Whether a name of the kind that drivers declare could also be a slip for a standard one.
fn may_be_misspelt(name: &str, role: Role) -> bool {
    name.starts_with("CLK_")
        || (role == Role::Type && name.starts_with("__") && !name.starts_with("__builtin"))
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
