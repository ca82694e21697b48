//! The pieces of memory that a kernel can reach: their sizes, spaces and names.

use clbake_frontend::AddressSpace;
use clbake_interface::proof::Input;

use super::{
    Analysis, atoms::Params, guards::Object, interval::Interval, state::LARGEST_ALIGNMENT, sum::Sum,
};
use crate::{
    typed::{Scope, Variable, VariableId},
    types::{Ty, TypeKind},
};

/// OpenCL's least `CL_DEVICE_MEM_BASE_ADDR_ALIGN`, which is that of the embedded profile.
const BUFFER_ALIGNMENT: u64 = 64;

/// The set that holds the parameter `index`; `None` if that has no place in a set.
pub(super) fn param_set(index: u32) -> Option<Params> {
    Params::checked_shl(1, index)
}

impl<'a> Analysis<'a> {
    /// The object of a variable that the current function names.
    pub(super) fn object_of(&self, id: VariableId) -> Object {
        let is_shared = self.program.variables[id].scope == Scope::File;
        Object::Variable(if is_shared { 0 } else { self.call }, id)
    }

    /// The variable, or the parameter that points to the argument.
    pub(super) fn declaration(&self, object: Object) -> Option<&'a Variable> {
        let id = match object {
            Object::Argument(index) => self.kernel.parameters[index as usize],
            Object::Variable(_, id) => id,
            Object::Null => return None,
        };
        Some(&self.program.variables[id])
    }

    /// The type of a variable, or of an argument's elements.
    pub(super) fn type_of(&self, object: Object) -> Ty {
        let ty = self.declaration(object).map_or(Ty::VOID, |own| own.ty);
        match (object, self.program.types.kind(ty)) {
            (Object::Argument(_), TypeKind::Pointer(pointee)) => pointee,
            _ => ty,
        }
    }

    pub(super) fn space_of(&self, object: Object) -> AddressSpace {
        let ty = self.type_of(object);
        let lasts = |own: &Variable| {
            own.scope == Scope::File || own.storage.is_static || own.storage.is_extern
        };
        match (ty.qualifiers.space, self.program.types.kind(ty)) {
            (Some(space), _) => space,
            _ if self.declaration(object).is_some_and(|own| !lasts(own)) => AddressSpace::Private,
            (_, TypeKind::Sampler) => AddressSpace::Constant,
            _ => AddressSpace::Global,
        }
    }

    pub(super) fn is_private(&self, object: Object) -> bool {
        self.space_of(object) == AddressSpace::Private
    }

    pub(super) fn is_buffer(&self, object: Object) -> bool {
        matches!(object, Object::Argument(_)) && self.space_of(object) != AddressSpace::Local
    }

    /// The size of a value. Images, samplers and events count as pointers.
    pub(super) fn bytes_of(&self, ty: Ty) -> Option<u64> {
        match self.program.types.kind(ty) {
            TypeKind::Image(_) | TypeKind::Sampler | TypeKind::Event => Some(8),
            _ if ty.qualifiers.is_uncertain => None,
            _ => Some(self.program.types.layout(ty)?.size),
        }
    }

    /// In bytes.
    pub(super) fn size_of(&mut self, object: Object) -> Sum {
        match object {
            Object::Argument(index) => {
                let sizes = Interval::new(0, i64::MAX.into());
                self.atoms.input(Input::Bytes(index), sizes)
            }
            _ => Sum::constant(self.bytes_of(self.type_of(object)).unwrap_or(0).into()),
        }
    }

    pub(super) fn alignment_of(&self, object: Object) -> u64 {
        let layout = self.program.types.layout(self.type_of(object));
        let by_type = layout.map_or(1, |layout| layout.align);
        let alignment = match object {
            _ if self.is_buffer(object) => by_type.max(BUFFER_ALIGNMENT),
            Object::Variable(_, id) => self.program.variables[id].aligned.unwrap_or(by_type),
            Object::Argument(_) => by_type,
            Object::Null => u64::MAX,
        };
        alignment.min(LARGEST_ALIGNMENT as u64)
    }

    pub(super) fn name_of(&self, object: Object) -> &'a str {
        let name = self.declaration(object).and_then(|own| own.name);
        name.map_or("NULL", |name| self.cx.text(name.sym))
    }

    /// The set that holds `object`, if it is a buffer that the kernel never writes.
    pub(super) fn unchanging(&self, object: Object) -> Option<Params> {
        match object {
            Object::Argument(index) if self.is_buffer(object) => {
                param_set(index).filter(|_| !self.lessons.written.contains(&index))
            }
            _ => None,
        }
    }
}
