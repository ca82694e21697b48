//! Turns the typed tree into the host's view of it, and says where that view falls short.

mod problems;

use clbake_frontend::{
    Access, AddressSpace, Alias, Constant, Enum, Field, Interface, Kernel, Param, ParamKind,
    Record, Scalar, Type,
    limit::{self, Limit},
    symbol::SymbolTable,
    table::Table,
    token::{Dep, Pos},
};
use clbake_lean::{Collect, PushAll};

use crate::{
    comment,
    context::Context,
    tokens::Tokens,
    typed::{Definition, Function, FunctionId, Item, Program, WorkGroupSize},
    types::{EnumId, Length, RecordId, RecordState, Speller, Ty, TypeKind, Types},
};

#[derive(Default)]
pub(crate) struct HostView {
    pub interface: Interface,
    /// The kernels that get a handle.
    pub callable: Vec<FunctionId>,
    pub work_group_sizes_vary: bool,
}

pub(crate) fn host_view(cx: Context<'_, '_>, tokens: &Tokens, program: &Program) -> HostView {
    let mut exporter = Exporter {
        had_errors: cx.unit.errors > 0,
        cx,
        program,
        types: &program.types,
        view: HostView::default(),
        kernels: SymbolTable::default(),
        records: Table::default(),
        enums: Table::default(),
        dep: Dep::NONE,
        reported: Vec::new(),
        members: 0,
        bytes: 0,
    };
    for &item in &program.items {
        if let Item::Function(id) = item
            && let function = &program.functions[id]
            && function.storage.is_kernel
            && function.definition != Definition::Absent
            && !exporter.cx.unit.stopped
            && exporter.is_first_definition(id)
        {
            exporter.kernel(id, function);
        }
    }
    exporter.report_skipped_kernels(tokens);
    for &(name, value) in &program.constants {
        let name = exporter.cx.text(name).to_owned();
        exporter.view.interface.constants.push(Constant {
            name,
            value: value.number(),
        });
    }
    for &(name, ty) in &program.aliases {
        if let Some(ty) = exporter.known_type(ty) {
            let name = exporter.cx.text(name).to_owned();
            exporter.view.interface.aliases.push(Alias { name, ty });
        }
    }
    exporter.view
}

struct Exporter<'c, 'a> {
    cx: Context<'c, 'a>,
    program: &'c Program,
    types: &'c Types,
    view: HostView,
    /// For the name of each kernel so far, its function's index plus one.
    kernels: SymbolTable,
    /// For each record so far, its index in the interface and what it depends on.
    records: Table<Option<(usize, Dep)>>,
    enums: Table<Option<usize>>,
    /// What the types of the current kernel or record depend on.
    dep: Dep,
    /// What some kernel has been reported to depend on.
    reported: Vec<Dep>,
    /// Whether earlier stages reported errors, which may be why a type cannot be used.
    had_errors: bool,
    members: usize,
    bytes: usize,
}

impl Exporter<'_, '_> {
    fn speller(&self) -> Speller<'_> {
        Speller {
            types: self.types,
            symbols: &self.cx.unit.symbols,
        }
    }

    /// Counts a kernel, parameter or member with its texts, and says whether to go on.
    fn spend(&mut self, texts: [&str; 2], pos: Pos) -> bool {
        self.members += 1;
        self.bytes += texts[0].len() + texts[1].len();
        if self.members > limit::MEMBERS {
            self.cx.unit.exceed(Limit::Members, Some(pos));
        } else if self.bytes > limit::SOURCE_BYTES {
            self.cx.unit.exceed(Limit::Source, Some(pos));
        }
        !self.cx.unit.stopped
    }

    fn kernel(&mut self, id: FunctionId, kernel: &Function) {
        self.dep = kernel.dep;
        let (name, first) = (
            self.cx.text(kernel.name.sym).to_owned(),
            self.cx.token(kernel.head.start).pos,
        );
        let mut doc = comment::above(&self.cx.unit.sources, first);
        if let Some(prototype) = kernel.earlier.filter(|_| doc.is_empty()) {
            doc = comment::above(&self.cx.unit.sources, prototype);
        }
        self.spend([&name, &doc], first);
        let mut params = Vec::new();
        let mut is_callable = true;
        for &parameter in &kernel.parameters {
            let parameter = &self.program.variables[parameter];
            let name = parameter
                .name
                .map_or("", |name| self.cx.text(name.sym))
                .to_owned();
            let pos = self
                .cx
                .token(parameter.name.map_or(parameter.span.start, |name| name.at))
                .pos;
            let kind = self.kind(parameter.ty).unwrap_or_else(|| {
                let spelling = self.speller().plain(parameter.ty);
                if std::mem::take(&mut is_callable) && !self.had_errors {
                    self.report_uncallable(kernel, parameter, pos, &spelling);
                }
                self.bytes += spelling.len();
                ParamKind::Unsupported {
                    spelling,
                    space: self.space(parameter.ty).unwrap_or(AddressSpace::Private),
                }
            });
            if !self.spend([&name, ""], pos) {
                return;
            }
            let written_type = self
                .cx
                .unit
                .sources
                .positions
                .token_at(self.cx.token(parameter.type_at).pos)
                .to_owned();
            params.push(Param {
                name,
                kind,
                written_type,
            });
        }
        let mut reqd_work_group_size = None;
        match kernel.work_group_size {
            WorkGroupSize::Fixed(sizes) => reqd_work_group_size = Some(sizes.map(u64::from)),
            WorkGroupSize::ChosenAtLoad => self.view.work_group_sizes_vary = true,
            WorkGroupSize::Invalid if !self.had_errors => {
                self.report_invalid_work_group_size(kernel)
            }
            _ => {}
        }
        if self.dep.is_some() && !self.reported.contains(&self.dep) {
            self.reported.push(self.dep);
            self.report_dependence(kernel);
        }
        self.view.callable.push_all(is_callable.then_some(id));
        self.view.interface.kernels.push(Kernel {
            name,
            doc,
            params,
            reqd_work_group_size,
        });
    }

    /// `ty`, if it is a number, a vector, or a record or enum that the interface has.
    fn known_type(&self, ty: Ty) -> Option<Type> {
        match self.types.kind(ty) {
            TypeKind::Scalar(scalar) => Some(Type::Scalar(scalar)),
            TypeKind::Vector(scalar, width) => Some(Type::Vector(scalar, width)),
            TypeKind::Record(id) => Some(Type::Record(self.records.get(id.0 as usize)?.0)),
            TypeKind::Enum(id) => self.enums.get(id.0 as usize).map(Type::Enum),
            _ => None,
        }
    }

    /// Where `ty` points, if it is a pointer that says so.
    fn space(&self, ty: Ty) -> Option<AddressSpace> {
        match self.types.kind(ty) {
            TypeKind::Pointer(pointee) => self
                .types
                .leaf(pointee)
                .qualifiers
                .space
                .filter(|&space| space != AddressSpace::Private),
            _ => None,
        }
    }

    fn kind(&mut self, ty: Ty) -> Option<ParamKind> {
        match self.types.kind(ty) {
            TypeKind::Image(kind) => Some(ParamKind::Image(
                kind,
                ty.qualifiers.access.unwrap_or(Access::ReadOnly),
            )),
            TypeKind::Sampler => Some(ParamKind::Sampler),
            TypeKind::Bool | TypeKind::Atomic(..) => None,
            TypeKind::Named(_, name) if name.is_address_sized() => None,
            TypeKind::Pointer(pointee) => {
                let space = self.space(ty)?;
                self.speller().exact(ty)?;
                let is_opaque = match self.types.kind(pointee) {
                    TypeKind::Record(id) => self.types.records[id].state == RecordState::Incomplete,
                    kind => matches!(kind, TypeKind::Void),
                };
                let is_const =
                    self.types.leaf(pointee).qualifiers.is_const || space == AddressSpace::Constant;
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
            .origin(self.types.leaf(ty))
            .is_some_and(|origin| origin.in_prototype);
        if in_prototype { None } else { self.value(ty) }
    }

    /// The host's type for one that has a layout.
    fn value(&mut self, ty: Ty) -> Option<Type> {
        Some(match self.types.kind(ty) {
            TypeKind::Array(element, length) => {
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
            TypeKind::Record(id) => Type::Record(self.record(ty, id)?),
            TypeKind::Enum(id) => self.enumeration(ty, id)?,
            TypeKind::Bool => Type::Bool,
            TypeKind::Scalar(scalar) | TypeKind::Named(scalar, _) | TypeKind::Atomic(scalar, _) => {
                Type::Scalar(scalar)
            }
            TypeKind::Vector(scalar, width) => Type::Vector(scalar, width),
            TypeKind::Pointer(_) => Type::Scalar(Scalar::Ulong),
            _ => return None,
        })
    }

    fn record(&mut self, ty: Ty, id: RecordId) -> Option<usize> {
        if let Some((known, dep)) = self.records.get(id.0 as usize) {
            self.dep = self.dep.or(dep);
            return Some(known);
        }
        let record = &self.types.records[id];
        let layout = record.layout?;
        let outer = std::mem::replace(&mut self.dep, record.origin.dep);
        let mut fields = Vec::new();
        for member in &record.members {
            let name = member.name.map(|name| self.cx.text(name.sym).to_owned());
            let mut doc = String::new();
            if let Some([first, last]) = member.bounds {
                doc = comment::beside(&self.cx.unit.sources, last);
                if doc.is_empty() {
                    doc = comment::above(&self.cx.unit.sources, first);
                }
            }
            if !self.spend(
                [name.as_deref().unwrap_or_default(), &doc],
                record.origin.pos,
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
            .origin
            .typedef
            .and_then(|(_, alias)| self.types.origin(alias).and(alias.aligned));
        let aligned = aligned
            .map(|log| 1_u64 << log)
            .filter(|&aligned| layout.size % aligned == 0);
        self.view.interface.records.push(Record {
            name: self.speller().name(ty),
            doc: comment::above(&self.cx.unit.sources, record.origin.pos),
            kind: record.kind,
            size: layout.size,
            align: aligned.unwrap_or(layout.align),
            fields,
        });
        let known = self.view.interface.records.len() - 1;
        self.records.set(id.0 as usize, Some((known, self.dep)));
        self.dep = outer.or(self.dep);
        Some(known)
    }

    fn enumeration(&mut self, ty: Ty, id: EnumId) -> Option<Type> {
        let definition = &self.types.enums[id];
        self.dep = self.dep.or(definition.origin.dep);
        if let Some(known) = self.enums.get(id.0 as usize) {
            return Some(Type::Enum(known));
        }
        let repr = definition.repr?;
        let Some(name) = self.speller().name(ty) else {
            return Some(Type::Scalar(repr));
        };
        let constant = |&(name, value)| (self.cx.unit.symbols.text(name).to_owned(), value);
        let constants = definition.constants.iter().map_vec(constant);
        self.enums
            .set(id.0 as usize, Some(self.view.interface.enums.len()));
        self.view.interface.enums.push(Enum {
            name,
            repr,
            constants,
        });
        Some(Type::Enum(self.view.interface.enums.len() - 1))
    }
}
