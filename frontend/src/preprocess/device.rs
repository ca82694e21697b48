//! What other builds may see differently: another device, or another value of a run-time define.
//!
//! A condition on such a macro makes its branches uncertain. A macro that an uncertain branch
//! defines or undefines, taken or not, gets a [`Fork`], and passes the dependence on to the
//! conditions and tokens that use it.

use std::sync::Arc;

use clbake_lean::{Collect, PushAll};

use super::{
    Preprocessor, branch::BranchId, fingerprint, macros::Origin, predefined::is_known_extension,
};
use crate::{
    Request,
    source::{Directive, File, Header, Verb},
    symbol::Sym,
    token::{Dep, Token},
};

/// A macro that builds disagree about.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    dep: Dep,
    /// The first of its definitions.
    fingerprint: Option<u32>,
    /// Whether it has more than one. If not, a build that compiles a use of it has the same one.
    differs: bool,
    /// Whether some build defines it as a `reqd_work_group_size`.
    sizes_groups: bool,
    /// The branch that changed it last, inside which there is no doubt.
    settled: Option<BranchId>,
}

/// Whether a driver may define this macro, or give it its value, depending on the device.
fn is_device_macro(name: &str) -> bool {
    const PREFIXES: &[&str] = &[
        "cl_",
        "cles_",
        "FP_FAST_FMA",
        "CL_VERSION_2",
        "CL_VERSION_3",
        "CL_DEVICE_",
        "POCL_",
        "__opencl_c_",
        "__NV",
        "__AMD",
        "__INTEL",
        "__has_",
        "__SPIR",
    ];
    /// How the macros start by which other languages, and editors, recognise themselves in a
    /// shared header. No OpenCL compiler defines them.
    const OTHER_LANGUAGES: &[&str] = &[
        "__CUDA",
        "__NVCC",
        "__NVRTC",
        "__HIP",
        "__METAL",
        "__SYCL",
        "__OBJC",
        "__ISPC",
        "__HLSL",
        "__SLANG",
        "__INTELLISENSE",
        "__CLION",
        "__JETBRAINS",
        "__CDT_PARSER",
        "__DOXYGEN",
    ];
    /// Macros that are defined, or not, on every device alike.
    const CERTAIN: &[&str] = &[
        "__OPENCL_VERSION__",
        "__OPENCL_C_VERSION__",
        "__OPENCL_CPP_VERSION__",
        "__OPENCL__",
        "__FAST_RELAXED_MATH__",
        "__STDC__",
        "__STDC_VERSION__",
        "__FILE__",
        "__LINE__",
        "__has_include",
        "__has_include_next",
    ];
    if !matches!(name.as_bytes(), [b'_' | b'c' | b'C' | b'F' | b'P', ..]) {
        return false;
    }
    let reserved = name.starts_with("__") && name.ends_with("__") && !name.ends_with("_H__");
    let starts_with = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    (reserved || starts_with(PREFIXES)) && !starts_with(OTHER_LANGUAGES) && !CERTAIN.contains(&name)
}

/// Operators of `#if` that ask about the compiler.
pub(super) const QUERIES: &[&str] = &[
    "__has_attribute",
    "__has_builtin",
    "__has_c_attribute",
    "__has_declspec_attribute",
    "__has_extension",
    "__has_feature",
    "__has_warning",
    "__is_identifier",
];

pub(super) fn is_query(name: &str) -> bool {
    name.starts_with("__") && QUERIES.contains(&name)
}

/// What a typical compiler answers to one of [`QUERIES`].
pub(super) fn answer(query: &str, operand: &str) -> bool {
    const ATTRIBUTES: &[&str] = &[
        "aligned",
        "always_inline",
        "const",
        "ext_vector_type",
        "noinline",
        "opencl_unroll_hint",
        "overloadable",
        "packed",
        "pure",
        "reqd_work_group_size",
        "unused",
        "vec_type_hint",
        "work_group_size_hint",
    ];
    match query {
        "__has_attribute" => ATTRIBUTES.contains(&operand.trim_matches('_')),
        "__has_builtin" => matches!(operand, "__builtin_offsetof" | "__builtin_expect"),
        "__is_identifier" => true,
        _ => false,
    }
}

impl Preprocessor<'_> {
    pub(super) fn note_requirements(&mut self, request: &Request) {
        for name in &request.requires {
            self.required.push(self.unit.symbols.intern(name));
            self.output.foreign_extension |= !is_known_extension(name);
        }
    }

    /// What the value of a macro that is not the user's depends on.
    pub(super) fn predefined_dep(&mut self, name: Sym) -> Dep {
        let text = self.unit.symbols.text(name);
        if self.origin == Origin::Runtime {
            Dep(self.unit.cause(name).0 | Dep::RUNTIME)
        } else if self.required.contains(&name) {
            Dep::NONE
        } else if text == "__OPENCL_VERSION__" || is_device_macro(text) {
            self.unit.cause(name)
        } else {
            Dep::NONE
        }
    }

    /// What it depends on whether `name` is a macro.
    pub(super) fn existence_dep(&mut self, name: Sym) -> Dep {
        if let Some(fork) = self.open_fork(name) {
            return fork.dep;
        }
        if let Some(dep) = self.flag_dep(name) {
            return dep;
        }
        if self.macros.definition(name).is_none() && !is_device_macro(self.unit.symbols.text(name))
        {
            self.output.undefined_names.push(name);
        }
        let is_users = |origin| matches!(origin, Origin::Source | Origin::Runtime);
        if self
            .macros
            .definition(name)
            .is_some_and(|definition| is_users(definition.origin))
            || self.required.contains(&name)
            || !is_device_macro(self.unit.symbols.text(name))
        {
            return Dep::NONE;
        }
        self.unit.cause(name)
    }

    /// What it depends on what `name` expands to.
    pub(super) fn meaning_dep(&mut self, name: Sym) -> Dep {
        let Some(fork) = self.open_fork(name) else {
            return Dep::NONE;
        };
        self.expansion.seam_binds |= fork.sizes_groups
            && self
                .macros
                .definition(name)
                .is_some_and(|definition| definition.body.is_empty());
        let defined_elsewhere =
            fork.fingerprint.is_some() && self.macros.definition(name).is_none();
        let differs = fork.differs && !self.is_hint_macro(name);
        // Without its macro, a keyword still compiles.
        let matters = differs || defined_elsewhere || name.is_keyword();
        if matters || self.expansion.in_condition {
            return fork.dep;
        }
        if !self.is_hint_macro(name) {
            let before = self.output.tokens.len();
            self.output.doubtful_macros.push((before, fork.dep));
        }
        Dep::NONE
    }

    fn open_fork(&self, name: Sym) -> Option<Fork> {
        let fork = self.macros.get(name)?.fork?;
        let is_open = |branch: BranchId| {
            self.groups
                .get(branch.depth)
                .is_some_and(|group| group.uncertain == Some(branch))
        };
        (!fork.settled.is_some_and(is_open)).then_some(fork)
    }

    /// Records a `#define` or, without a fingerprint, an `#undef`, before it takes effect.
    pub(super) fn note_change(&mut self, name: Sym, fingerprint: Option<u32>) {
        match self.groups.last().and_then(|group| group.uncertain) {
            Some(branch) => self.fork(name, fingerprint, self.branch_dep()).settled = Some(branch),
            None => self.macros.slot(name).fork = None,
        }
    }

    fn fork(&mut self, name: Sym, fingerprint: Option<u32>, dep: Dep) -> &mut Fork {
        let slot = self.macros.slot(name);
        let fork = slot.fork.get_or_insert(Fork {
            dep,
            fingerprint: slot
                .definition
                .as_ref()
                .map(|definition| definition.fingerprint),
            differs: false,
            sizes_groups: false,
            settled: None,
        });
        fork.dep = fork.dep.or(dep);
        fork.settled = None;
        fork.differs |= fork
            .fingerprint
            .zip(fingerprint)
            .is_some_and(|(first, new)| first != new);
        fork.fingerprint = fork.fingerprint.or(fingerprint);
        fork
    }

    /// Records a directive that only other builds run, and those of the headers that it leads to.
    pub(super) fn note_untaken(&mut self, file: &Arc<File>, directive: Directive, dep: Dep) {
        let mut headers = self
            .note_one_untaken(file, directive, dep)
            .into_iter()
            .collect_vec();
        while let Some(header) = headers.pop() {
            if self.seen(&header).is_none() && self.output.untaken.add_file(&header, dep) {
                for &directive in &header.outline.directives {
                    headers.push_all(self.note_one_untaken(&header, directive, dep));
                }
            }
        }
    }

    fn note_one_untaken(
        &mut self,
        file: &File,
        directive: Directive,
        dep: Dep,
    ) -> Option<Arc<File>> {
        let code = file.text.code();
        let fingerprint = match directive.verb {
            Verb::Define => Some(fingerprint(file, directive, &mut self.unit.symbols)),
            Verb::Undef => None,
            Verb::Include | Verb::IncludeNext => {
                let (header, _) =
                    Header::parse(directive.rest(code), directive.verb == Verb::IncludeNext)?;
                return self.unit.sources.find(&header, file).ok();
            }
            Verb::Pragma if directive.name(code) == "pack" => {
                let operands = directive.rest(code);
                self.note_uncertain_pack(
                    !operands.contains("pop") && !operands.contains("()"),
                    dep,
                );
                return None;
            }
            _ => return None,
        };
        let name = directive.cursor().next(code, &mut self.unit.symbols);
        if name.is_identifier() {
            self.fork(name.sym, fingerprint, dep).sizes_groups |=
                is_work_group_attribute(directive.rest(code));
            self.output.untaken.add_macro(name.sym);
            if directive.verb == Verb::Define {
                self.note_content(name.sym, file, directive);
            }
        }
        None
    }

    pub(super) fn mark_seam(&mut self, token: &mut Token) {
        let seam = std::mem::take(&mut self.expansion.seam);
        if std::mem::take(&mut self.expansion.seam_binds) {
            token.dep = token.dep.or(seam);
        } else if !token.dep.is_some() {
            token.dep = seam;
            token.flags |= Token::SEAM;
        }
    }
}

/// Whether `code` gives a work-group size to whatever comes after it.
pub(super) fn is_work_group_attribute(code: &str) -> bool {
    !code.contains(['{', ';']) && code.contains("reqd_work_group_size")
}
