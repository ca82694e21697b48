//! Rust names for OpenCL C names. Programs are written against these, so the rules never change.

use std::collections::HashSet;

use clbake_interface::{Interface, ParamKind, Type};
use clbake_lean::Collect;
use proc_macro2::{Ident, Span};

/// The keywords of every edition that may be written raw.
const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn",
    "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let",
    "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "static", "struct", "trait", "true", "try", "type", "typeof", "unsafe", "unsized", "use",
    "virtual", "where", "while", "yield",
];

/// The types and modules that every generated module has.
const FIXED_TYPES: &[&str] = &["Program", "Defines", "consts"];

/// An enum's newtype is also a function, so it may not take the name of ours, or of a variable.
const FIXED_VALUES: &[&str] = &[
    "load", "ctx", "defines", "range", "args", "wait", "queue", "f", "other", "state", "__BUNDLE",
];

/// The functions that `tune(..)` adds.
pub const TUNING_FUNCTIONS: [&str; 4] = ["tune", "tune_with", "load_tuned", "load_tuned_for"];

/// The module that the short form declares: the file's name up to its last dot.
pub fn module_for(path: &str, span: Span) -> Ident {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    ident(&legal(stem), span)
}

/// `foo_bar` as `FooBar`.
pub fn camel_case(name: &str) -> String {
    let mut camel = String::new();
    for word in name.split('_') {
        let mut letters = word.chars();
        camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        camel.extend(letters);
    }
    camel
}

/// The nearest spelling that Rust allows, raw or not.
fn legal(name: &str) -> String {
    let keep = |letter| {
        if unicode_ident::is_xid_continue(letter) {
            letter
        } else {
            '_'
        }
    };
    let mut name: String = name.chars().map(keep).collect();
    if !name.starts_with(|first| first == '_' || unicode_ident::is_xid_start(first)) {
        name.insert(0, '_');
    }
    if matches!(&*name, "_" | "self" | "Self" | "super" | "crate") {
        name.push('_');
    }
    name
}

fn ident(legal: &str, span: Span) -> Ident {
    match KEYWORDS.binary_search(&legal) {
        Ok(_) => Ident::new_raw(legal, span),
        Err(_) => Ident::new(legal, span),
    }
}

/// One Rust namespace. A name that is taken gets `_` appended until it is free.
#[derive(Default)]
pub struct Scope {
    taken: HashSet<String>,
}

impl Scope {
    pub fn with_taken<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut scope = Self::default();
        scope.take(names);
        scope
    }

    fn take<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        for name in names {
            self.taken.insert(name.to_owned());
        }
    }

    pub fn claim(&mut self, name: &str) -> Ident {
        let mut name = legal(name);
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        ident(&name, Span::call_site())
    }

    /// Claims the names that were written in the source, those that Rust takes as they are first.
    /// `fallback` then names the rest, given their index.
    pub fn claim_all<'a>(
        &mut self,
        names: impl IntoIterator<Item = Option<&'a str>>,
        mut fallback: impl FnMut(usize) -> String,
    ) -> Vec<Ident> {
        let mut exact = Vec::new();
        for name in names {
            exact.push(match name {
                Some(name) if legal(name) == name && !self.taken.contains(name) => {
                    Ok(self.claim(name))
                }
                other => Err(other),
            });
        }
        let mut idents = Vec::new();
        for claimed in exact {
            idents.push(match claimed {
                Ok(ident) => ident,
                Err(Some(name)) => self.claim(name),
                Err(None) => self.claim(&fallback(idents.len())),
            });
        }
        idents
    }

    /// [`Scope::claim_all`] for names that were all written in the source.
    pub fn claim_distinct<'a>(
        &mut self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Vec<Ident> {
        self.claim_all(names.into_iter().map(|name| Some(&**name)), |_| {
            String::new()
        })
    }

    /// [`Scope::claim_distinct`] in a namespace that holds nothing else.
    pub fn distinct<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<Ident> {
        Self::default().claim_distinct(names)
    }
}

/// The names of a module's types, parallel to the lists of its [`Interface`].
pub struct TypeNames {
    pub records: Vec<Ident>,
    pub enums: Vec<Ident>,
    pub args: Vec<Ident>,
    pub handles: Vec<Ident>,
    /// The function of that name. It is newer than the rules for types, so it yields to them.
    pub load_shared: Ident,
    /// The functions of [`TUNING_FUNCTIONS`], likewise.
    pub tuning: [Ident; 4],
}

impl TypeNames {
    /// Our fixed names come first, then names from the source, then the ones that we derive.
    pub fn new(interface: &Interface) -> Self {
        let mut scope = Scope::with_taken(FIXED_TYPES.iter().copied());

        let mut records = interface
            .records
            .iter()
            .map_vec(|record| record.name.as_deref().map(|name| scope.claim(name)));
        scope.take(FIXED_VALUES.iter().copied());
        let enums = interface
            .enums
            .iter()
            .map_vec(|item| scope.claim(&item.name));

        let mut per_kernel = |suffix| -> Vec<_> {
            let kernels = interface.kernels.iter();
            kernels.map_vec(|kernel| scope.claim(&(camel_case(&kernel.name) + suffix)))
        };
        let (args, handles) = (per_kernel("Args"), per_kernel("Kernel"));

        name_nested_records(interface, &mut records, &mut scope);
        let records = records
            .into_iter()
            .map(|name| name.unwrap_or_else(|| scope.claim("Anon")));
        Self {
            records: records.collect_vec(),
            enums,
            args,
            handles,
            load_shared: scope.claim("load_shared"),
            tuning: TUNING_FUNCTIONS.map(|name| scope.claim(name)),
        }
    }
}

/// Names each nameless record after the first place that uses it: `ShapeSpan`, `ShapeAnon0`.
fn name_nested_records(interface: &Interface, names: &mut [Option<Ident>], scope: &mut Scope) {
    let mut name = |names: &mut [Option<Ident>], mut ty: &Type, owner: &str, member: &str| {
        while let Type::Array(element, _) = ty {
            ty = element;
        }
        if let Type::Record(index) = *ty {
            let owner = owner.trim_start_matches("r#");
            names[index]
                .get_or_insert_with(|| scope.claim(&(camel_case(owner) + &camel_case(member))));
        }
    };
    for kernel in &interface.kernels {
        for param in &kernel.params {
            if let ParamKind::Value(ty)
            | ParamKind::Pointer {
                pointee: Some(ty), ..
            } = &param.kind
            {
                name(names, ty, &kernel.name, &param.name);
            }
        }
    }
    // A record follows those that it contains, so backwards each owner has its name already.
    for (index, record) in interface.records.iter().enumerate().rev() {
        let owner = names[index]
            .as_ref()
            .map(Ident::to_string)
            .unwrap_or_default();
        let mut anonymous = anonymous_members();
        for field in &record.fields {
            let member = field.name.clone().unwrap_or_else(&mut anonymous);
            name(names, &field.ty, &owner, &member);
        }
    }
}

/// Gives `anon0`, `anon1` and so on.
pub fn anonymous_members() -> impl FnMut() -> String {
    let mut count = 0;
    move || {
        count += 1;
        format!("anon{}", count - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_keyword_is_found() {
        for keyword in KEYWORDS {
            assert_eq!(
                Scope::default().claim(keyword).to_string(),
                format!("r#{keyword}")
            );
        }
    }

    #[test]
    fn modules_are_named_after_their_files() {
        for (path, module) in [
            ("kernels/vec_add.cl", "vec_add"),
            ("my kernels\\box-blur.v2.cl", "box_blur_v2"),
            ("3d.cl", "_3d"),
            ("box.cl", "r#box"),
            ("self.cl", "self_"),
            (".cl", "__"),
            ("größe", "größe"),
        ] {
            assert_eq!(module_for(path, Span::call_site()).to_string(), module);
        }
    }

    #[test]
    fn a_name_that_needs_no_change_keeps_it() {
        let names = ["self", "self_", "a$b", "a_b"].map(String::from);
        let claimed: Vec<_> = Scope::distinct(&names)
            .iter()
            .map(Ident::to_string)
            .collect();
        assert_eq!(claimed, ["self__", "self_", "a_b_", "a_b"]);
    }
}
