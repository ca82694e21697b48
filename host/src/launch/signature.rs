//! What a typed handle knows of its kernel without asking the driver.

use clbake_interface::{Interface, Kernel, Param, ParamKind};
use clbake_lean::Collect;

/// A kernel as the source declares it.
#[derive(Clone)]
pub(super) struct Declaration {
    pub params: Vec<DeclaredParam>,
    pub required_size: Option<[usize; 3]>,
}

#[derive(Clone)]
pub(super) struct DeclaredParam {
    pub name: &'static str,
    /// For a struct with padding at its end, its size without that.
    pub unpadded: Option<usize>,
}

impl Declaration {
    pub(super) fn new(interface: &Interface, kernel: &'static Kernel) -> Self {
        let param = |param: &'static Param| DeclaredParam {
            name: &param.name,
            unpadded: match &param.kind {
                ParamKind::Value(ty) => interface.unpadded_size(ty).map(|size| size as usize),
                _ => None,
            },
        };
        let required_size = kernel.reqd_work_group_size;
        Self {
            params: kernel.params.iter().map_vec(param),
            required_size: required_size.map(|size| size.map(|items| items as usize)),
        }
    }
}

/// A declaration written by hand, for tests and benchmarks whose program is not from `cl_program!`.
#[doc(hidden)]
#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub params: &'static [&'static str],
    pub reqd_work_group_size: Option<[usize; 3]>,
    /// The index of each parameter that is a struct with padding at its end, and its size without.
    pub unpadded: &'static [(u32, usize)],
}

impl From<&Signature> for Declaration {
    fn from(signature: &Signature) -> Self {
        let param = |(index, &name)| {
            let mut unpadded = signature.unpadded.iter();
            DeclaredParam {
                name,
                unpadded: unpadded.find(|(at, _)| *at == index).map(|&(_, size)| size),
            }
        };
        Self {
            params: (0..).zip(signature.params).map_vec(param),
            required_size: signature.reqd_work_group_size,
        }
    }
}
