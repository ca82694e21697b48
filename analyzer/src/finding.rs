//! Mistakes that types reveal, and the policy that makes each an error or a warning.
//!
//! Refusing valid code is worse than passing a mistake on to the driver. So a finding is an error
//! only if every build of the program has it: clang refuses it, no other compiler is known to take
//! it, and nothing about it depends on a device macro or a run-time define. Otherwise it is a
//! warning that says why.

use clbake_frontend::{symbol::Sym, token::Dep, unit::Problem};
use clbake_lean::PushAll;

use crate::{
    context::Context,
    tokens::{Name, Span},
};

/// Findings beyond this many of one severity would not be shown, so they are not worked out.
const MOST_FINDINGS: usize = 40;

/// Why some device builds what clang refuses on the typical one.
#[derive(Clone, Copy)]
pub(crate) enum Doubt {
    OlderCompilers,
    NoDoubles,
    ShortAddresses,
    NoGenericSpace,
    Extension,
}

impl Doubt {
    fn explain(self) -> &'static str {
        match self {
            Self::OlderCompilers => "current compilers refuse this, but some older ones accept it",
            Self::NoDoubles => "only devices without `double` accept this",
            Self::ShortAddresses => "only devices with 32-bit addresses accept this",
            Self::NoGenericSpace => "only devices without the generic address space accept this",
            Self::Extension => "an extension may allow this",
        }
    }
}

pub(crate) struct Finding {
    span: Span,
    message: String,
    related: Vec<(Span, String)>,
    declarations: Vec<Name>,
    note: Option<String>,
    help: Option<String>,
    doubt: Option<Doubt>,
}

impl Finding {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
            related: Vec::new(),
            declarations: Vec::new(),
            note: None,
            help: None,
            doubt: None,
        }
    }

    /// Shows another place, with what it has to do with this one.
    pub fn related(mut self, span: Span, message: &str) -> Self {
        self.related.push((span, message.to_owned()));
        self
    }

    /// Shows where `name` is declared.
    pub fn declared(mut self, name: Option<Name>) -> Self {
        self.declarations.push_all(name);
        self
    }

    pub fn note(mut self, note: String) -> Self {
        self.note = Some(note);
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    pub fn maybe_help(mut self, help: Option<String>) -> Self {
        self.help = help;
        self
    }

    /// Adds a reason, if there is one, why this is only a warning.
    pub fn doubt(mut self, doubt: Option<Doubt>) -> Self {
        self.doubt = self.doubt.or(doubt);
        self
    }
}

/// Applies the policy to the findings of one stage.
pub(crate) struct Findings {
    /// While set, findings are dropped.
    pub muted: bool,
    /// The token of the first syntax error. Findings from there on may be its echoes.
    syntax_error: Option<u32>,
    errors: usize,
    warnings: usize,
    /// A mistake in a macro is reported at its first use only.
    in_macros: Vec<(Sym, String)>,
    /// The code that was last asked about, and what it depends on.
    last_subject: (Span, Dep),
}

impl Findings {
    pub fn new(muted: bool, syntax_error: Option<u32>) -> Self {
        Self {
            muted,
            syntax_error,
            errors: 0,
            warnings: 0,
            in_macros: Vec::new(),
            last_subject: Default::default(),
        }
    }

    /// What the types in `subject` depend on. One long statement may have many findings.
    pub fn dep_of(&mut self, cx: &Context<'_, '_>, subject: Span) -> Dep {
        if self.last_subject.0 != subject {
            self.last_subject = (subject, cx.type_dep(subject));
        }
        self.last_subject.1
    }

    /// Whether it is worth working out another finding.
    pub fn is_listening(&self) -> bool {
        !self.muted && self.errors < MOST_FINDINGS
    }

    /// Reports `finding`, whose code depends on `dep`.
    pub fn report(&mut self, cx: &mut Context<'_, '_>, finding: Finding, dep: Dep) {
        let Finding { span, message, .. } = finding;
        let dep = dep.or(cx.region(span.start));
        let doubt = if dep.is_runtime() {
            Some(format!(
                "it may be valid for other values of the run-time define `{}`",
                cx.unit.cause_name(dep)
            ))
        } else if dep.is_some() {
            Some(format!(
                "this code depends on the device macro `{}`, so some devices may build it",
                cx.unit.cause_name(dep)
            ))
        } else {
            finding.doubt.map(|doubt| doubt.explain().to_owned())
        };
        if !self.is_listening() || (doubt.is_some() && self.warnings >= MOST_FINDINGS) {
            return;
        }
        if self.syntax_error.is_some_and(|index| index <= span.start) {
            self.errors += 1;
            return;
        }
        if let Some(name) = cx.macro_of(span.start) {
            let key = (name, format!("{message}{}", doubt.is_some()));
            if self.in_macros.contains(&key) {
                return;
            }
            self.in_macros.push(key);
        }
        let [first, last] = cx.bounds(span);
        let problem = if doubt.is_some() {
            self.warnings += 1;
            Problem::warning(first, message)
        } else {
            self.errors += 1;
            Problem::error(first, message)
        };
        let mut problem = cx.with_expansion(problem.up_to(last), span.start);
        for name in finding.declarations {
            let note = format!("{} is declared here", cx.unit.quote(name.sym));
            problem = problem.related(cx.bounds(name.span()), note);
        }
        for (span, note) in finding.related {
            problem = problem.related(cx.bounds(span), note);
        }
        for note in finding.note.into_iter().chain(doubt) {
            problem = problem.note(note);
        }
        if let Some(help) = finding.help {
            problem = problem.help(help);
        }
        cx.unit.report(problem);
    }
}
