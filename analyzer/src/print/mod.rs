//! Writes the typed tree as OpenCL C.
//!
//! The text has no macros, typedefs or enums, and every struct is defined at its top. It shows what
//! the tree says, so running it tests the tree; and it is the text in which a pass can change what a
//! kernel does.

mod expression;
pub(crate) mod guarded;
mod statement;

use std::{cell::RefCell, fmt::Write};

use clbake_frontend::{AddressSpace, RecordKind, unit::Problem};
use clbake_lean::Collect;

use self::guarded::{Guarding, Named};
use crate::{
    context::Context,
    syntax::Storage,
    tokens::Span,
    typed::{
        Definition, Function, Initializer, InitializerItem, Item, Program, Scope, VariableId,
        WorkGroupSize,
    },
    types::{Length, Record, RecordId, Speller, Ty, TypeKind, keywords},
};

/// The code at this place is not wholly in the tree.
struct Unprintable(Span);

type Printed<T = ()> = Result<T, Unprintable>;

/// The text of `program`; `None` after reporting a part that is left to the driver.
pub(crate) fn print(cx: Context<'_, '_>, program: &Program) -> Option<String> {
    let mut printer = Printer::new(&cx, program);
    let Err(Unprintable(span)) = printer.program() else {
        return Some(printer.text);
    };
    let [first, last] = cx.bounds(span);
    cx.unit.report(
        Problem::error(
            first,
            "this cannot be printed, because only a driver understands it",
        )
        .up_to(last),
    );
    None
}

struct Printer<'a, 'u> {
    cx: &'a Context<'a, 'u>,
    program: &'a Program,
    text: String,
    /// How many blocks are open.
    depth: usize,
    /// How many of the program's pragmas have been written.
    pragmas: usize,
    /// If it is not empty, every variable gets a new name, and names at file scope start with it.
    prefix: String,
    named: RefCell<Named>,
    guarding: Option<Guarding<'a>>,
}

impl<'a, 'u> Printer<'a, 'u> {
    fn new(cx: &'a Context<'a, 'u>, program: &'a Program) -> Self {
        Self {
            cx,
            program,
            text: String::new(),
            depth: 0,
            pragmas: 0,
            prefix: String::new(),
            named: RefCell::default(),
            guarding: None,
        }
    }
}

impl Printer<'_, '_> {
    fn program(&mut self) -> Printed {
        if let Some(span) = self.program.unread {
            return Err(Unprintable(span));
        }
        // The structs come before the pragmas that allowed their members.
        for extension in ["cl_khr_fp16", "cl_khr_fp64"] {
            _ = writeln!(
                self.text,
                "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif"
            );
        }
        for index in 0..self.program.types.records.len() {
            _ = writeln!(self.text, "{};", self.record_name(RecordId(index as u32)));
        }
        for &id in &self.program.types.completed {
            self.record(id)?;
        }
        for &item in &self.program.items {
            self.item(item)?;
        }
        self.text.push('\n');
        Ok(())
    }

    /// Starts a line for the code at the token `at`, after the pragmas before that.
    fn start_line(&mut self, at: u32) {
        while let Some((_, pragma)) = self
            .cx
            .output
            .pragmas
            .get(self.pragmas)
            .filter(|pragma| pragma.0 <= at as usize)
        {
            _ = write!(self.text, "\n#pragma {pragma}");
            self.pragmas += 1;
        }
        self.new_line();
    }

    fn new_line(&mut self) {
        self.text.push('\n');
        self.text.push_str(&"    ".repeat(self.depth));
    }

    /// A name that no other struct has, in whichever scope they were declared.
    fn record_name(&self, id: RecordId) -> String {
        let record = &self.program.types.records[id];
        let name = record
            .origin
            .tag
            .or(record.origin.typedef.map(|(name, _)| name));
        self.named.borrow_mut().records.insert(id.0);
        format!(
            "{} {}{}_{}",
            keyword(record),
            self.prefix,
            name.map_or("unnamed", |name| self.cx.text(name.sym)),
            id.0
        )
    }

    fn variable_name(&self, id: VariableId) -> String {
        let variable = &self.program.variables[id];
        let name = variable.name.map_or("", |name| self.cx.text(name.sym));
        match variable.scope {
            _ if self.prefix.is_empty() => name.to_owned(),
            Scope::File => {
                self.named.borrow_mut().variables.insert(id.0);
                format!("{}v{}_{name}", self.prefix, id.0)
            }
            _ => format!("clbake_{}_{name}", id.0),
        }
    }

    fn record(&mut self, id: RecordId) -> Printed {
        self.text += &self.record_name(id);
        self.record_body(&self.program.types.records[id])?;
        self.text += ";\n";
        Ok(())
    }

    /// The braces of a struct, with attributes that give it the layout that was read.
    fn record_body(&mut self, record: &Record) -> Printed {
        let types = &self.program.types;
        let layout = record.layout.ok_or(Unprintable(record.span))?;
        self.text += " {";
        for member in &record.members {
            let natural = types.layout(without_alignment(types.leaf(member.ty)));
            let is_natural = natural.is_some_and(|natural| natural.align == member.align);
            match (member.name, types.kind(member.ty)) {
                (None, TypeKind::Record(inner)) if is_natural => {
                    _ = write!(self.text, " {}", keyword(&types.records[inner]));
                    self.record_body(&types.records[inner])?;
                }
                (Some(name), _) => {
                    let declaration = self
                        .spell(member.ty, self.cx.text(name.sym))
                        .ok_or(Unprintable(name.span()))?;
                    _ = write!(self.text, " {declaration}");
                    if !is_natural {
                        _ = write!(
                            self.text,
                            " __attribute__((packed, aligned({})))",
                            member.align
                        );
                    }
                }
                (None, _) => return Err(Unprintable(record.span)),
            }
            self.text.push(';');
        }
        self.text += " }";
        if record.packing.aligned.is_some() {
            _ = write!(self.text, " __attribute__((aligned({})))", layout.align);
        }
        Ok(())
    }

    /// A declaration of `name`, which may be empty; `None` if the tree does not have all of `ty`.
    fn spell(&self, ty: Ty, name: &str) -> Option<String> {
        let types = &self.program.types;
        let speller = Speller {
            types,
            symbols: &self.cx.unit.symbols,
        };
        let mut level = ty;
        while let TypeKind::Pointer(inner) | TypeKind::Array(inner, _) = types.kind(level) {
            // Only a typedef can say that a pointee is less aligned than its type.
            let is_loose = inner.aligned.is_some()
                && types.layout(inner)?.align < types.layout(without_alignment(inner))?.align;
            if is_loose || matches!(types.kind(level), TypeKind::Array(_, Length::Unknown)) {
                return None;
            }
            level = inner;
        }
        let base = |base: Ty| match types.kind(base) {
            _ if base.qualifiers.is_uncertain => None,
            TypeKind::Record(id) => Some(self.record_name(id)),
            TypeKind::Enum(id) => Some(types.enums[id].repr?.name().to_owned()),
            // These are spelt without their sign, or without the type that they hold.
            TypeKind::Opaque(name)
                if matches!(
                    self.cx.text(name),
                    "pipe" | "_Atomic" | "_Complex" | "long long" | "__int128"
                ) =>
            {
                None
            }
            _ => speller.base(base),
        };
        speller.declaration(ty, name, &|qualifiers| keywords(qualifiers, "__"), &base)
    }

    fn write_type(&mut self, ty: Ty, name: &str, span: Span) -> Printed {
        self.text += &self.spell(ty, name).ok_or(Unprintable(span))?;
        Ok(())
    }

    fn write_tokens(&mut self, span: Span) {
        for index in span.indices() {
            let gap = if index > span.start as usize { " " } else { "" };
            _ = write!(
                self.text,
                "{gap}{}",
                self.cx.text(self.cx.tokens[index].sym)
            );
        }
    }

    fn item(&mut self, item: Item) -> Printed {
        match item {
            // A guarded copy has functions of its own for its calls.
            Item::Function(_) if self.guarding.is_some() => {
                self.text.push(';');
                Ok(())
            }
            Item::Function(id) => self.function(&self.program.functions[id]),
            Item::Variable(id) => {
                self.start_line(self.program.variables[id].span.start);
                self.variable(id)?;
                self.text.push(';');
                self.text += &self.after_declaration(id);
                Ok(())
            }
        }
    }

    fn storage(&mut self, storage: Storage) {
        let words = [
            (storage.is_static, "static "),
            (storage.is_extern, "extern "),
            (storage.is_inline, "inline "),
            (storage.is_kernel, "__kernel "),
        ];
        for (is_set, word) in words {
            if is_set {
                self.text += word;
            }
        }
    }

    fn function(&mut self, function: &Function) -> Printed {
        self.start_line(function.head.start);
        self.storage(function.storage);
        self.attributes(function)?;
        let parameters = self.parameters(function)?;
        let list = if parameters.is_empty() {
            "void".to_owned()
        } else {
            parameters.join(", ")
        };
        let head = format!("{}({list})", self.cx.text(function.name.sym));
        self.write_type(function.result, &head, function.head)?;
        match function.definition {
            Definition::Absent if function.is_exact => self.text.push(';'),
            Definition::Body(body) if function.is_exact => self.body(&self.program.bodies[body])?,
            _ => return Err(Unprintable(function.head)),
        }
        Ok(())
    }

    fn attributes(&mut self, function: &Function) -> Printed {
        match function.work_group_size {
            WorkGroupSize::Any => {}
            WorkGroupSize::Fixed([x, y, z]) => {
                _ = write!(
                    self.text,
                    "__attribute__((reqd_work_group_size({x}, {y}, {z}))) "
                )
            }
            _ => return Err(Unprintable(function.head)),
        }
        if function.is_overloadable {
            self.text += "__attribute__((overloadable)) ";
        }
        for &attribute in &function.other_attributes {
            let name = self.cx.text(self.cx.token(attribute.start).sym);
            // Their operands may name a typedef or an enum constant, and they change no result.
            if !name.trim_matches('_').ends_with("_hint") {
                self.text += "__attribute__((";
                self.write_tokens(attribute);
                self.text += ")) ";
            }
        }
        Ok(())
    }

    fn parameters(&self, function: &Function) -> Printed<Vec<String>> {
        let declaration = |&id: &VariableId| {
            let parameter = &self.program.variables[id];
            let declaration = self.spell(parameter.ty, &self.variable_name(id));
            declaration.ok_or(Unprintable(parameter.span))
        };
        function.parameters.iter().map(declaration).collect_ok()
    }

    fn variable(&mut self, id: VariableId) -> Printed {
        let (variable, name) = (&self.program.variables[id], self.variable_name(id));
        if self.guarding.is_some() {
            self.check_is_copyable(id)?;
        }
        self.storage(variable.storage);
        self.write_type(variable.ty, &name, variable.span)?;
        let by_typedef = variable
            .ty
            .aligned
            .or(self.program.types.leaf(variable.ty).aligned)
            .map(|log| 1 << log);
        if let Some(alignment) = variable.aligned.max(by_typedef) {
            _ = write!(self.text, " __attribute__((aligned({alignment})))");
        }
        self.text += self.clearing(id)?;
        let Some(initializer) = &variable.initializer else {
            return Ok(());
        };
        self.text += " = ";
        // What the compiler works out needs no guards, and must stay a constant.
        let is_constant = variable.storage.is_static
            || variable.ty.qualifiers.space == Some(AddressSpace::Constant);
        let guarding = self.guarding.take_if(|_| is_constant);
        let printed = self.initializer(initializer, variable.span);
        self.guarding = self.guarding.take().or(guarding);
        printed
    }

    fn initializer(&mut self, initializer: &Initializer, span: Span) -> Printed {
        use InitializerItem::{Close, Index, Member, Open, Unknown, Value};
        let mut previous = Open;
        for &item in initializer {
            self.text += match (previous, item) {
                (Member(_) | Index(_), Open | Value(_)) => " = ",
                (Open | Member(_) | Index(_), _) | (_, Close) => "",
                _ => ", ",
            };
            match item {
                Open => self.text.push('{'),
                Close => self.text.push('}'),
                Member(name) => _ = write!(self.text, ".{}", self.cx.text(name)),
                Index(index) => _ = write!(self.text, "[{index}]"),
                Value(value) => self.argument(value)?,
                Unknown => return Err(Unprintable(span)),
            }
            previous = item;
        }
        Ok(())
    }
}

fn keyword(record: &Record) -> &'static str {
    match record.kind {
        RecordKind::Struct => "struct",
        RecordKind::Union => "union",
    }
}

fn without_alignment(mut ty: Ty) -> Ty {
    ty.aligned = None;
    ty
}
