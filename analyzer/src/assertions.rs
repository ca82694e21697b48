//! The lines at the end of the flat source with which a driver checks our reading.
//!
//! Each kernel is declared again, which fails if the device defined it with other parameters, and
//! each struct's layout and member types become the length of an array, which is negative if one
//! differs.
//!
//! A device may compile a kernel out, and its types with it. So the flat source defines a marker
//! where the kernel is defined, and another in each branch that we skipped and that seems to define
//! it too. Without a marker the kernel is still declared, but only with types that the device is
//! sure to have; failing that, with a type that nothing else has. Either is harmless if the kernel
//! is absent, and an error if it is there and differs.

use clbake_frontend::{
    Access, ImageKind, Number, Scalar,
    flatten::{CheckLine, InterfaceChecks, KernelPlace, Presence, likely_marker, sure_marker},
    limit,
    symbol::Symbols,
    table::Table,
    token::{Pos, Token},
};
use clbake_lean::{Collect, PushAll};

use crate::{
    typed::{FunctionId, Program},
    types::{Length, Record, RecordId, Speller, Ty, TypeKind},
};

const ADVICE: &str = "its declaration depends on the device, as through `#ifdef cl_khr_fp64` or `size_t`; choose with a macro of your own, and list its values in `variants`";

/// PoCL 3.1 on 64-bit Arm aligns no vector further than this, against the specification.
const LARGEST_PORTABLE_ALIGNMENT: u64 = 16;

/// Few enough for a driver's stack, and enough that most structs give one error.
const FACTS_IN_A_LINE: usize = 128;

/// What a type needs of a device: how to test for it, and the extension to enable.
const FEATURES: [(&str, &str); 6] = [
    (
        "(defined(cl_khr_fp64) || defined(cl_amd_fp64) || defined(__opencl_c_fp64))",
        "cl_khr_fp64",
    ),
    ("defined(cl_khr_fp16)", "cl_khr_fp16"),
    ("defined(__IMAGE_SUPPORT__)", ""),
    (
        "(defined(cl_khr_3d_image_writes) || defined(__opencl_c_3d_image_writes) || __OPENCL_C_VERSION__ == 200)",
        "cl_khr_3d_image_writes",
    ),
    (
        "(defined(__opencl_c_read_write_images) || __OPENCL_C_VERSION__ == 200)",
        "",
    ),
    (
        "defined(cl_khr_int64_extended_atomics)",
        "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics",
    ),
];
const DOUBLES: u8 = 1;
const HALVES: u8 = 2;
const IMAGES: u8 = 4;
const VOLUME_WRITES: u8 = 8;
const READ_WRITE_IMAGES: u8 = 16;
const WIDE_ATOMICS: u8 = 32;

/// The checks of the kernels that get a handle.
pub(crate) struct Assertions<'a> {
    pub program: &'a Program,
    pub tokens: &'a [Token],
    pub kernels: &'a [FunctionId],
}

impl Assertions<'_> {
    fn parameter_types(&self, kernel: FunctionId) -> Vec<Ty> {
        let parameters = &self.program.functions[kernel].parameters;
        parameters
            .iter()
            .map_vec(|&id| self.program.variables[id].ty)
    }
}

impl InterfaceChecks for Assertions<'_> {
    fn kernels(&self) -> Vec<KernelPlace> {
        let place = |&id: &FunctionId| {
            let kernel = &self.program.functions[id];
            KernelPlace {
                name: self.tokens[kernel.name.at as usize],
                first: self.tokens[kernel.head.start as usize].pos,
            }
        };
        self.kernels.iter().map_vec(place)
    }

    /// Declares the tags that a kernel is the first to name, or they would be new types in each
    /// parameter list.
    fn prelude(&self, symbols: &Symbols) -> Vec<String> {
        let types = &self.program.types;
        let (mut lines, mut declared) = (Vec::new(), Symbols::default());
        for ty in self
            .kernels
            .iter()
            .flat_map(|&kernel| self.parameter_types(kernel))
        {
            if let TypeKind::Pointer(pointee) = types.kind(ty)
                && types
                    .origin(pointee)
                    .is_some_and(|origin| origin.in_prototype)
                && let Some(tag) = (Speller { types, symbols }).base(pointee)
                && declared.insert(&tag)
            {
                lines.push(tag + ";");
            }
        }
        lines
    }

    fn lines(&self, symbols: &Symbols, presence: &[Presence]) -> Option<Vec<CheckLine>> {
        let mut checks = Checks {
            speller: Speller {
                types: &self.program.types,
                symbols,
            },
            lines: Vec::new(),
            bytes: 0,
            order: Vec::new(),
            reached: Table::default(),
            always: Table::default(),
            unnamed: Table::default(),
            features: 0,
        };
        for (index, kernel) in self.kernels().into_iter().enumerate() {
            checks.kernel(
                index,
                kernel.name,
                &self.parameter_types(self.kernels[index]),
                presence[index],
            )?;
        }
        // Whatever holds a type comes before it, and so has said by then whether it is needed.
        while let Some(ty) = checks.order.pop() {
            checks.named_type(ty)?;
        }
        // The program may have switched an extension off again.
        let mut lines = Vec::new();
        for (_, extensions) in needed(checks.features) {
            for extension in extensions.split_whitespace() {
                let texts = [
                    format!("#ifdef {extension}"),
                    format!("#pragma OPENCL EXTENSION {extension} : enable"),
                    "#endif".to_owned(),
                ];
                lines.push_all(texts.map(|text| CheckLine {
                    text,
                    failure: None,
                }));
            }
        }
        lines.append(&mut checks.lines);
        Some(lines)
    }
}

fn needed(features: u8) -> impl Iterator<Item = (&'static str, &'static str)> {
    (0..FEATURES.len())
        .filter(move |bit| features >> bit & 1 != 0)
        .map(|bit| FEATURES[bit])
}

/// Identifies a record by an even number, or an enum by an odd one.
type Key = usize;

struct Checks<'a> {
    speller: Speller<'a>,
    lines: Vec<CheckLine>,
    bytes: usize,
    /// The named types to check, each after those that it holds.
    order: Vec<Ty>,
    /// The records and enums so far, with the features that they need.
    reached: Table<Option<u8>>,
    /// Those that every device must have as we read them.
    always: Table<bool>,
    /// Lent to the [`Facts`] of each record in turn.
    unnamed: Table<Option<usize>>,
    features: u8,
}

impl Checks<'_> {
    fn add(&mut self, text: String, failure: Option<(String, Pos)>) -> Option<()> {
        self.bytes += text.len() + failure.as_ref().map_or(0, |(message, _)| message.len());
        self.lines.push(CheckLine { text, failure });
        (self.bytes <= limit::SOURCE_BYTES).then_some(())
    }

    fn directive(&mut self, text: impl Into<String>) -> Option<()> {
        self.add(text.into(), None)
    }

    fn key(&self, ty: Ty) -> Option<Key> {
        match self.speller.types.kind(ty) {
            TypeKind::Record(index) => Some(index.0 as usize * 2),
            TypeKind::Enum(index) => Some(index.0 as usize * 2 + 1),
            _ => None,
        }
    }

    /// Notes the named types in `ty`, and gives the features that it needs.
    fn reach(&mut self, ty: Ty) -> u8 {
        let types = self.speller.types;
        let ty = types.leaf(ty);
        let of_scalar = |scalar| match scalar {
            Scalar::Double => DOUBLES,
            Scalar::Half => HALVES,
            _ => 0,
        };
        match (types.kind(ty), self.key(ty)) {
            (TypeKind::Atomic(scalar, _), _) if scalar.size() == 8 => {
                WIDE_ATOMICS | of_scalar(scalar)
            }
            (
                TypeKind::Scalar(scalar)
                | TypeKind::Vector(scalar, _)
                | TypeKind::Named(scalar, _)
                | TypeKind::Atomic(scalar, _),
                _,
            ) => of_scalar(scalar),
            (TypeKind::Image(kind), _) => match ty.qualifiers.access {
                Some(Access::ReadWrite) => IMAGES | READ_WRITE_IMAGES,
                Some(Access::WriteOnly) if kind == ImageKind::Image3d => IMAGES | VOLUME_WRITES,
                _ => IMAGES,
            },
            (TypeKind::Sampler, _) => IMAGES,
            (kind, Some(key)) => {
                if let Some(features) = self.reached.get(key) {
                    return features;
                }
                let mut features = 0;
                if let TypeKind::Record(index) = kind {
                    for member in &types.records[index].members {
                        features |= self.reach(member.ty);
                    }
                }
                self.reached.set(key, Some(features));
                if types.layout(ty).is_some() && self.speller.base(ty).is_some() {
                    self.order.push(ty);
                }
                features
            }
            _ => 0,
        }
    }

    /// Makes the check of `ty` count wherever the current line does.
    fn need(&mut self, ty: Ty, always: bool) -> Option<()> {
        match self.key(ty) {
            Some(key) if always => self.always.set(key, true),
            Some(key) => self.directive(format!("#define {}", need_marker(key)))?,
            None => {}
        }
        Some(())
    }

    fn kernel(
        &mut self,
        index: usize,
        kernel: Token,
        parameters: &[Ty],
        presence: Presence,
    ) -> Option<()> {
        let types = self.speller.types;
        let name = self.speller.symbols.text(kernel.sym);
        let (mut features, mut has_names) = (0, false);
        let (mut spellings, mut named, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
        let mut require = |fact| {
            if !sizes.contains(&fact) {
                sizes.push(fact);
            }
        };
        for &parameter in parameters {
            let (held, is_pointer) = match types.kind(parameter) {
                TypeKind::Pointer(pointee) => (types.leaf(pointee), true),
                _ => (parameter, false),
            };
            let spelling = self.speller.exact(parameter)?;
            self.bytes += spelling.len();
            if self.bytes > limit::SOURCE_BYTES {
                return None;
            }
            spellings.push(spelling);
            match types.kind(held) {
                // A pointer to `half` needs no extension.
                TypeKind::Scalar(Scalar::Half) if is_pointer => {}
                TypeKind::Record(_) | TypeKind::Enum(_) => {
                    has_names = true;
                    features |= self.reach(held);
                    named.push_all(types.layout(held).map(|_| held));
                }
                TypeKind::Pointer(_) => {
                    has_names = true;
                    require("sizeof(size_t) == 8".to_owned());
                }
                TypeKind::Named(scalar, _) | TypeKind::Atomic(scalar, _) => {
                    features |= self.reach(held);
                    require(format!(
                        "sizeof({}) == {}",
                        self.speller.base(held)?,
                        scalar.size()
                    ));
                }
                _ => features |= self.reach(held),
            }
        }
        self.features |= features;
        let message = format!(
            "this device sees other parameters for the kernel `{name}` than the host was compiled for: {ADVICE}"
        );
        let failure = Some((message, kernel.pos));
        if presence == Presence::Marked {
            let mut tests = needed(features).map_vec(|(test, _)| test.to_owned());
            tests.extend(
                (has_names || !sizes.is_empty())
                    .then(|| format!("defined({})", likely_marker(index))),
            );
            let spellable = if tests.is_empty() {
                "1".to_owned()
            } else {
                tests.join(" && ")
            };
            self.directive(format!(
                "#if defined({}) || ({spellable})",
                sure_marker(index)
            ))?;
        }
        let mut text = format!(
            "__kernel void {name}({});",
            if spellings.is_empty() {
                "void".to_owned()
            } else {
                spellings.join(", ")
            }
        );
        if !sizes.is_empty() {
            text += &assertion(&format!("__clbake_sizes_{index}"), &sizes);
        }
        self.add(text, failure.clone())?;
        for ty in named {
            self.need(ty, presence == Presence::Always)?;
        }
        if presence == Presence::Marked {
            self.directive("#else")?;
            self.add(format!("struct __clbake_absent; __kernel void {name}(__global struct __clbake_absent *);"), failure)?;
            self.directive("#endif")?;
        }
        Some(())
    }

    fn named_type(&mut self, ty: Ty) -> Option<()> {
        let types = self.speller.types;
        let (key, origin, spelling) = (self.key(ty)?, types.origin(ty)?, self.speller.base(ty)?);
        let always = self.always.get(key);
        if !always {
            self.directive(format!("#ifdef {}", need_marker(key)))?;
        }
        let mut facts = Facts {
            speller: self.speller,
            root: &spelling,
            all: Vec::new(),
            bytes: 0,
            held: Vec::new(),
            expressions: Vec::new(),
            wide_vector: None,
            unnamed: &mut self.unnamed,
        };
        let mut plain = ty;
        plain.aligned = origin
            .typedef
            .filter(|_| origin.tag.is_none())
            .and_then(|(_, alias)| types.origin(alias).and(alias.aligned));
        let layout = types.layout(plain)?;
        facts.add(format!("sizeof({spelling}) == {}", layout.size))?;
        facts.add(format!("__alignof__({spelling}) == {}", layout.align))?;
        match types.kind(ty) {
            TypeKind::Record(index) => facts.members(&types.records[index], "", 0)?,
            TypeKind::Enum(index) => {
                for &(name, value) in &types.enums[index].constants {
                    let value = i64::try_from(value).map_or(Number::U64(value as u64), Number::I64);
                    facts.add(format!("{} == {value}", self.speller.symbols.text(name)))?;
                }
            }
            _ => {}
        }
        let alignment_advice = facts.wide_vector.map_or(String::new(), |(member, align)| {
            format!(
                "if it aligns vectors to at most {LARGEST_PORTABLE_ALIGNMENT} bytes, as PoCL does on \
                 Arm, declare `{member}` with `__attribute__((aligned({align})))`. Otherwise "
            )
        });
        let (all, held) = (facts.all, facts.held);
        let message = format!(
            "this device sees another `{}` than the host was compiled for: {alignment_advice}{ADVICE}",
            self.speller.name(ty)?
        );
        for (index, facts) in all.chunks(FACTS_IN_A_LINE).enumerate() {
            self.add(
                assertion(&format!("{}_{index}", need_marker(key)), facts),
                Some((message.clone(), origin.pos)),
            )?;
        }
        for ty in held {
            self.need(ty, always)?;
        }
        if always {
            Some(())
        } else {
            self.directive("#endif")
        }
    }
}

/// A declaration of `name` that is an error unless all of `facts` hold.
fn assertion(name: &str, facts: &[String]) -> String {
    // Clang warns of `&&` between constants, and `-Werror` may be among the options.
    format!("typedef char {name}[(({})) ? 1 : -1];", facts.join(") & ("))
}

fn need_marker(key: Key) -> String {
    format!("__clbake_type_{key}")
}

/// The conditions that hold for the members of one named record.
struct Facts<'f> {
    speller: Speller<'f>,
    root: &'f str,
    all: Vec<String>,
    bytes: usize,
    /// The named types among the members, which have checks of their own.
    held: Vec<Ty>,
    /// The unnamed records so far, each with an expression of its type.
    expressions: Vec<(RecordId, String)>,
    /// For each of them, its index in `expressions`. Entries may be left from another record.
    unnamed: &'f mut Table<Option<usize>>,
    /// The first member that some devices align less than the host does, and the host's alignment.
    wide_vector: Option<(String, u64)>,
}

impl Facts<'_> {
    fn add(&mut self, fact: String) -> Option<()> {
        self.bytes += fact.len();
        self.all.push(fact);
        (self.bytes <= limit::SOURCE_BYTES).then_some(())
    }

    /// Adds the members of `record`, which lies at `base` and is reached through `prefix`.
    fn members(&mut self, record: &Record, prefix: &str, base: u64) -> Option<()> {
        let (types, root) = (self.speller.types, self.root);
        for member in &record.members {
            let offset = base + member.offset;
            let Some(name) = member.name else {
                if let TypeKind::Record(index) = types.kind(member.ty) {
                    self.members(&types.records[index], prefix, offset)?;
                }
                continue;
            };
            let mut path = format!("{prefix}{}", self.speller.symbols.text(name.sym));
            self.add(format!("__builtin_offsetof({root}, {path}) == {offset}"))?;
            if matches!(types.kind(types.leaf(member.ty)), TypeKind::Vector(..))
                && member.align > LARGEST_PORTABLE_ALIGNMENT
                && member.packing.aligned != Some(member.align)
            {
                self.wide_vector
                    .get_or_insert_with(|| (path.clone(), member.align));
            }
            let mut ty = member.ty;
            loop {
                let kind = types.kind(ty);
                if !matches!(kind, TypeKind::Array(_, Length::Open)) {
                    self.add(format!(
                        "sizeof((({root}*)0)->{path}) == {}",
                        types.layout(ty)?.size
                    ))?;
                }
                let TypeKind::Array(element, _) = kind else {
                    break;
                };
                path.push_str("[0]");
                ty = element;
            }
            self.leaf(ty, &path, offset)?;
        }
        Some(())
    }

    fn leaf(&mut self, ty: Ty, path: &str, offset: u64) -> Option<()> {
        let types = self.speller.types;
        let own = format!("__typeof__((({}*)0)->{path})", self.root);
        let expected = match (self.speller.base(ty), types.kind(ty)) {
            (Some(spelling), _) => {
                self.held.push_all(types.origin(ty).map(|_| ty));
                spelling
            }
            (None, TypeKind::Record(index)) => match self
                .unnamed
                .get(index.0 as usize)
                .and_then(|at| self.expressions.get(at))
            {
                Some((record, expression)) if *record == index => expression.clone(),
                _ => {
                    self.unnamed
                        .set(index.0 as usize, Some(self.expressions.len()));
                    self.expressions.push((index, own));
                    return self.members(&types.records[index], &format!("{path}."), offset);
                }
            },
            // The size is all that the host knows of a pointer or an unnamed enum.
            (None, _) => return Some(()),
        };
        self.add(format!("__builtin_types_compatible_p({own}, {expected})"))
    }
}
