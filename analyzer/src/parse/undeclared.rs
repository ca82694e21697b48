//! Names without a declaration: which are mistakes, and what was probably meant.

use clbake_frontend::{Check, preprocess::is_typical, symbol::sym, unit::Problem};

use super::{Parser, Place, scope::Meaning};
use crate::{builtins, similar::Nearest, tokens::Name};

/// Each search reads every name in scope, so their number is bounded.
const MOST_SEARCHES: usize = 100;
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
enum KnownToDriver {
    No,
    /// It is in the style of the built-ins, or in code for devices with some extension.
    Possibly,
    /// It is of a kind that only drivers declare.
    Likely,
}

impl Parser<'_, '_> {
    /// Reports `name`, unless some driver may know it.
    pub(super) fn undeclared(&mut self, name: Name, role: Role) {
        self.scopes.fall_back(name.sym, Meaning::Unknown);
        self.trust.saw_unknown_name = true;
        let in_signature = self.place == Place::KernelParameters && role == Role::Type;
        let is_unchecked = self.cx.check() == Check::Interface && !in_signature;
        if is_unchecked || self.trust.is_lost || self.cx.may_be_declared_elsewhere(name.sym) {
            return;
        }
        let text = self.cx.text(name.sym).to_owned();
        let (region, has_foreign_extension) =
            (self.cx.region(name.at), self.cx.output.foreign_extension);
        let is_for_some_devices = (has_foreign_extension && !self.is_variable(name, role))
            || (region.is_some() && !is_typical(self.cx.unit.cause_name(region)));
        let device_name = builtins::device_name_of_host_type(&text)
            .filter(|_| !is_for_some_devices || in_signature);
        let known = if device_name.is_some() {
            KnownToDriver::No
        } else if builtins::is_vendors(&text) {
            KnownToDriver::Likely
        } else if (role == Role::Function && builtins::is_in_open_family(&text))
            || (is_for_some_devices && !in_signature)
            || (has_foreign_extension && text.ends_with("_t"))
        {
            KnownToDriver::Possibly
        } else {
            KnownToDriver::No
        };
        // Extensions add widths, so `float32` is no slip for `float3`.
        let stem = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        let is_slip = |meant: &String| !is_for_some_devices || stem(meant) != stem(&text);
        let meant = device_name.or_else(|| self.similar(&text, role, known).filter(is_slip));
        let help = match meant {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if known != KnownToDriver::No => return,
            None if role == Role::Function => "declare it first, or join or include the file that does; if a driver supplies it, use `check = \"interface\"`".to_owned(),
            None => "declare it first; if the host is meant to supply it, give it a value with `define` or `-D`".to_owned(),
        };
        let noun = match role {
            Role::Type => "the type ",
            Role::Function => "the function ",
            Role::Value => "",
        };
        let message = format!("{noun}{} is not declared", self.cx.unit.quote(name.sym));
        self.error(
            name.at,
            Problem::error(self.cx.token(name.at).pos, message).help(help),
        );
    }

    /// Whether `name` can only be meant as a variable. Extensions declare functions, types and
    /// constants in capitals, but no variables.
    fn is_variable(&self, name: Name, role: Role) -> bool {
        let is_in_parentheses = self.cx.token(name.at.saturating_sub(1)).is(sym::L_PAREN)
            && self.cx.token(name.at + 1).is(sym::R_PAREN);
        role == Role::Value
            && self.place == Place::Body
            && !is_in_parentheses
            && !self.cx.text(name.sym).contains(char::is_uppercase)
    }

    /// The declared or standard name nearest to `text`. If a driver may know `text`, a match turns
    /// a name that may be valid into an error, so only a small slip in a long name counts.
    fn similar(&mut self, text: &str, role: Role, known: KnownToDriver) -> Option<String> {
        const KEYWORDS: [&str; 9] = [
            "return", "continue", "break", "while", "switch", "sizeof", "else", "true", "false",
        ];
        let mut nearest = Nearest::to(text);
        let (edits_from_declared, edits_from_standard) = match (known, text.len()) {
            (KnownToDriver::No, _) => (Some(nearest.usual_edits()), nearest.usual_edits()),
            (_, ..6) => return None,
            (KnownToDriver::Likely, _) if !may_be_misspelt(text, role) => return None,
            (_, length) => (
                (known == KnownToDriver::Possibly).then_some(1),
                if length < 12 { 1 } else { 2 },
            ),
        };
        if self.trust.searches >= MOST_SEARCHES {
            return None;
        }
        self.trust.searches += 1;
        if let Some(edits) = edits_from_declared {
            let declared =
                self.scopes
                    .entries
                    .iter()
                    .rev()
                    .filter_map(|entry| match entry.meaning {
                        Meaning::Typedef { .. } if role == Role::Type => Some(entry.name),
                        Meaning::Value(_) if role != Role::Type => Some(entry.name),
                        _ => None,
                    });
            for name in declared
                .chain(self.cx.output.macros.iter().copied())
                .take(MOST_CANDIDATES)
            {
                nearest.consider(self.cx.text(name), edits);
            }
        }
        let standard = match role {
            Role::Type => builtins::type_words(),
            Role::Function => builtins::functions_like(text),
            // Standard functions are short and many, and a poor guess for anything but a call.
            Role::Value => Vec::new(),
        };
        let constants = builtins::CONSTANTS
            .iter()
            .filter(|name| role != Role::Type && name.starts_with("CLK_"));
        for name in standard
            .iter()
            .map(String::as_str)
            .chain(constants.copied())
            .chain(KEYWORDS)
        {
            nearest.consider(name, edits_from_standard);
        }
        nearest.name()
    }
}

/// Whether a name of the kind that drivers declare could also be a slip for a standard one.
fn may_be_misspelt(name: &str, role: Role) -> bool {
    name.starts_with("CLK_")
        || (role == Role::Type && name.starts_with("__") && !name.starts_with("__builtin"))
}
