//! Turns the parsed program into the host's view of it, and says where that view falls short.

use crate::{
    Access, AddressSpace, Alias, Constant, Enum, Field, Interface, Kernel, Param, ParamKind,
    Record, Scalar, Type, comment,
    limit::{self, Limit},
    parse::{KernelDef, ParamDef, Program},
    spell::Speller,
    symbol::sym,
    table::Table,
    token::{Dep, Pos},
    types::{Length, Shape, Twin, Ty, Types},
    unit::{Problem, Unit},
};

pub(crate) const RUNTIME_HELP: &str = "handles and their types are fixed at compile time: give the macro a value with `define`, or several with `variants`";

pub(crate) fn export(unit: &mut Unit<'_>, program: &Program) -> Interface {
    let mut exporter = Exporter {
        had_errors: unit.errors > 0,
        unit,
        types: &program.types,
        interface: Interface::default(),
        records: Table::default(),
        enums: Table::default(),
        dep: Dep::NONE,
        reported: Vec::new(),
        members: 0,
        bytes: 0,
    };
    for kernel in &program.kernels {
        if !exporter.unit.stopped {
            exporter.kernel(kernel);
        }
    }
    let constant = |&(name, value): &(_, crate::value::Value)| Constant {
        name: exporter.unit.symbols.text(name).to_owned(),
        value: value.number(),
    };
    exporter.interface.constants = program.constants.iter().map(constant).collect();
    for &(name, ty) in &program.aliases {
        if let Some(ty) = exporter.known_type(ty) {
            let name = exporter.unit.symbols.text(name).to_owned();
            exporter.interface.aliases.push(Alias { name, ty });
        }
    }
    exporter.interface
}

struct Exporter<'e, 'a> {
    unit: &'e mut Unit<'a>,
    types: &'e Types,
    interface: Interface,
    /// For each record so far, its index in the interface and what it depends on.
    records: Table<Option<(usize, Dep)>>,
    enums: Table<Option<usize>>,
    /// What the types of the current kernel or record depend on.
    dep: Dep,
    reported: Vec<Dep>,
    /// Whether the parser reported errors, which may be why a type cannot be used.
    had_errors: bool,
    members: usize,
    bytes: usize,
}

impl Exporter<'_, '_> {
    fn speller(&self) -> Speller<'_> {
        Speller {
            types: self.types,
            symbols: &self.unit.symbols,
        }
    }

    /// Counts a kernel, parameter or member with its texts, and says whether to go on.
    fn spend(&mut self, texts: [&str; 2], pos: Pos) -> bool {
        self.members += 1;
        self.bytes += texts[0].len() + texts[1].len();
        if self.members > limit::MEMBERS {
            self.unit.exceed(Limit::Members, Some(pos));
        } else if self.bytes > limit::SOURCE_BYTES {
            self.unit.exceed(Limit::Source, Some(pos));
        }
        !self.unit.stopped
    }

    fn kernel(&mut self, kernel: &KernelDef) {
        self.dep = kernel.dep;
        let name = self.unit.symbols.text(kernel.name.sym).to_owned();
        let mut doc = comment::above(&self.unit.sources, kernel.first);
        if let Some(prototype) = kernel.prototype.filter(|_| doc.is_empty()) {
            doc = comment::above(&self.unit.sources, prototype);
        }
        self.spend([&name, &doc], kernel.first);
        let mut params = Vec::new();
        let mut is_callable = true;
        for param in &kernel.params {
            let name = param
                .name
                .map_or("", |name| self.unit.symbols.text(name))
                .to_owned();
            let kind = self.kind(param.ty).unwrap_or_else(|| {
                let spelling = self.speller().plain(param.ty);
                if std::mem::take(&mut is_callable) && !self.had_errors {
                    self.report_uncallable(kernel, param, &spelling);
                }
                self.bytes += spelling.len();
                ParamKind::Unsupported {
                    spelling,
                    space: self.space(param.ty).unwrap_or(AddressSpace::Private),
                }
            });
            if !self.spend([&name, ""], param.pos) {
                return;
            }
            let written_type = self.unit.sources.token_at(param.type_pos).to_owned();
            params.push(Param {
                name,
                kind,
                written_type,
            });
        }
        if self.dep.is_some() && !self.reported.contains(&self.dep) {
            self.reported.push(self.dep);
            self.report_dependence(kernel);
        }
        self.interface.kernels.push(Kernel {
            name,
            doc,
            params,
            reqd_work_group_size: kernel.work_group,
        });
    }

    /// `ty`, if it is a number, a vector, or a record or enum that the interface has.
    fn known_type(&self, ty: Ty) -> Option<Type> {
        match self.types.shape(ty) {
            Shape::Scalar(scalar) => Some(Type::Scalar(scalar)),
            Shape::Vector(scalar, width) => Some(Type::Vector(scalar, width)),
            Shape::Record(index) => Some(Type::Record(self.records.get(index as usize)?.0)),
            Shape::Enum(index) => self.enums.get(index as usize).map(Type::Enum),
            _ => None,
        }
    }

    /// Where `ty` points, if it is a pointer that says so.
    fn space(&self, ty: Ty) -> Option<AddressSpace> {
        match self.types.shape(ty) {
            Shape::Pointer(pointee) => self
                .types
                .leaf(pointee)
                .space
                .filter(|&space| space != AddressSpace::Private),
            _ => None,
        }
    }

    fn kind(&mut self, ty: Ty) -> Option<ParamKind> {
        match self.types.shape(ty) {
            Shape::Image(kind, _) => Some(ParamKind::Image(
                kind,
                ty.access.unwrap_or(Access::ReadOnly),
            )),
            Shape::Sampler => Some(ParamKind::Sampler),
            Shape::Bool | Shape::Twin(Twin::Address | Twin::Atomic, ..) => None,
            Shape::Pointer(pointee) => {
                let space = self.space(ty)?;
                self.speller().exact(ty)?;
                let is_opaque = match self.types.shape(pointee) {
                    Shape::Record(index) => !self.types.records[index as usize].is_defined,
                    shape => matches!(shape, Shape::Void),
                };
                let is_const = self.types.leaf(pointee).is_const || space == AddressSpace::Constant;
                let pointee = if is_opaque {
                    None
                } else {
                    Some(self.whole(pointee)?)
                };
                Some(ParamKind::Pointer {
                    space,
                    pointee,
                    is_const,
                })
            }
            _ => {
                self.speller().exact(ty)?;
                self.whole(ty).map(ParamKind::Value)
            }
        }
    }

    /// The type of a value or of a buffer's elements.
    fn whole(&mut self, ty: Ty) -> Option<Type> {
        self.types.layout(ty)?;
        let in_prototype = self
            .types
            .names(self.types.leaf(ty))
            .is_some_and(|names| names.in_prototype);
        if in_prototype { None } else { self.value(ty) }
    }

    /// The host's type for one that has a layout.
    fn value(&mut self, ty: Ty) -> Option<Type> {
        Some(match self.types.shape(ty) {
            Shape::Array(element, length) => {
                self.members += 1;
                Type::Array(
                    Box::new(self.value(element)?),
                    if let Length::Known(length) = length {
                        length
                    } else {
                        0
                    },
                )
            }
            Shape::Record(index) => Type::Record(self.record(ty, index)?),
            Shape::Enum(index) => self.enumeration(ty, index)?,
            Shape::Bool => Type::Bool,
            Shape::Scalar(scalar) | Shape::Twin(_, scalar, _) => Type::Scalar(scalar),
            Shape::Vector(scalar, width) => Type::Vector(scalar, width),
            Shape::Pointer(_) => Type::Scalar(Scalar::Ulong),
            _ => return None,
        })
    }

    fn record(&mut self, ty: Ty, index: u32) -> Option<usize> {
        if let Some((known, dep)) = self.records.get(index as usize) {
            self.dep = self.dep.or(dep);
            return Some(known);
        }
        let record = &self.types.records[index as usize];
        let layout = record.layout?;
        let outer = std::mem::replace(&mut self.dep, record.names.dep);
        let mut fields = Vec::new();
        for member in &record.members {
            let name = member
                .name
                .map(|name| self.unit.symbols.text(name).to_owned());
            let mut doc = String::new();
            if let Some([first, last]) = member.span {
                doc = comment::beside(&self.unit.sources, last);
                if doc.is_empty() {
                    doc = comment::above(&self.unit.sources, first);
                }
            }
            if !self.spend(
                [name.as_deref().unwrap_or_default(), &doc],
                record.names.pos,
            ) {
                return None;
            }
            fields.push(Field {
                name,
                doc,
                ty: self.value(member.ty)?,
                offset: member.offset,
            });
        }
        // The mirror has the typedef's name, so it takes its alignment, if a Rust type can have it.
        let aligned = record
            .names
            .typedef
            .and_then(|(_, alias)| self.types.names(alias).and(alias.aligned));
        let aligned = aligned
            .map(|log| 1_u64 << log)
            .filter(|&aligned| layout.size % aligned == 0);
        self.interface.records.push(Record {
            name: self.speller().name(ty),
            doc: comment::above(&self.unit.sources, record.names.pos),
            kind: record.kind,
            size: layout.size,
            align: aligned.unwrap_or(layout.align),
            fields,
        });
        let known = self.interface.records.len() - 1;
        self.records.set(index as usize, Some((known, self.dep)));
        self.dep = outer.or(self.dep);
        Some(known)
    }

    fn enumeration(&mut self, ty: Ty, index: u32) -> Option<Type> {
        let definition = &self.types.enums[index as usize];
        self.dep = self.dep.or(definition.names.dep);
        if let Some(known) = self.enums.get(index as usize) {
            return Some(Type::Enum(known));
        }
        let repr = definition.repr?;
        let Some(name) = self.speller().name(ty) else {
            return Some(Type::Scalar(repr));
        };
        let constant = |&(name, value)| (self.unit.symbols.text(name).to_owned(), value);
        let constants = definition.constants.iter().map(constant).collect();
        self.enums
            .set(index as usize, Some(self.interface.enums.len()));
        self.interface.enums.push(Enum {
            name,
            repr,
            constants,
        });
        Some(Type::Enum(self.interface.enums.len() - 1))
    }

    fn report_uncallable(&mut self, kernel: &KernelDef, param: &ParamDef, spelling: &str) {
        let kernel = self.unit.quote(kernel.name.sym);
        let subject = param.name.map_or("a parameter".to_owned(), |name| {
            format!("the parameter {}", self.unit.quote(name))
        });
        let mut ty = param.ty;
        if let Shape::Pointer(pointee) = self.types.shape(ty) {
            if self.space(ty).is_none() {
                let problem = Problem::error(
                    param.pos,
                    format!("{subject} of the kernel {kernel} points to private memory"),
                );
                return self
                    .unit
                    .report(problem.help("write `global`, `constant` or `local` before its type"));
            }
            ty = self.types.leaf(pointee);
        }
        let why = match self.types.shape(ty) {
            Shape::Bool | Shape::Twin(..) => {
                "OpenCL C does not let a kernel take this type by value"
            }
            Shape::Record(_) => {
                "a struct needs a name at file scope and a layout that is known without a device: no bit-fields, opaque members or lengths that only a driver can compute"
            }
            _ => "the host has no type for it",
        };
        let spelling: String = spelling.chars().take(80).collect();
        let message = format!(
            "the kernel {kernel} gets no handle, because {subject} has the type `{spelling}`"
        );
        self.unit
            .report(Problem::warning(param.pos, message).note(why.to_owned()));
    }

    fn report_dependence(&mut self, kernel: &KernelDef) {
        let (name, cause) = (
            self.unit.quote(kernel.name.sym),
            self.unit.cause_name(self.dep),
        );
        let start = format!("the interface of the kernel {name} depends on");
        let problem = if self.dep.is_runtime() {
            Problem::error(
                kernel.name.pos,
                format!("{start} the run-time define `{cause}`"),
            )
            .help(RUNTIME_HELP)
            .about_runtime_define(cause)
        } else {
            let cause = if cause == self.unit.symbols.text(sym::SIZE_T) {
                "the size of an address".to_owned()
            } else {
                format!("the device macro `{cause}`")
            };
            Problem::warning(kernel.name.pos, format!("{start} {cause}"))
                .note("it was read as a typical device sees it; a device that sees other types refuses to build it".to_owned())
                .help("choose with a macro of your own, and list its values in `variants`")
        };
        self.unit.report(problem);
    }
}
