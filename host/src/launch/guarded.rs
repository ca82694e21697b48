//! What the guarded copy of a kernel takes beyond the kernel's own arguments.

use std::sync::Arc;

use clbake_interface::proof::GuardedCopy;
use clbake_lean::PushAll;

use super::{
    Arg,
    arg::Value,
    signature::{Declaration, DeclaredParam},
};
use crate::{
    error::Result,
    memory::Buffer,
    queue::{Context, Report},
};

pub(super) struct GuardArgs {
    copy: &'static GuardedCopy,
    sizes: Vec<u64>,
    word: Buffer<u32>,
    pub(super) report: Arc<Report>,
}

impl GuardArgs {
    pub(super) fn new(
        context: &Context,
        kernel: Arc<str>,
        copy: &'static GuardedCopy,
    ) -> Result<Self> {
        let word = context.zeros::<u32>(copy.report_bytes.div_ceil(4) as usize)?;
        let report = Report::new(context, word.memory(), kernel, &copy.checks)?;
        Ok(Self {
            copy,
            sizes: Vec::new(),
            word,
            report: report.into(),
        })
    }

    /// The arguments of the copy, for a launch of the kernel with `args`.
    pub(super) fn after<'a>(&'a mut self, args: &[Arg<'a>]) -> Vec<Arg<'a>> {
        let size = |&param: &u32| match args.get(param as usize).map(|arg| arg.value) {
            Some(Value::Buffer(_, region)) => region.bytes().len() as u64,
            Some(Value::Local { len, element }) => len.saturating_mul(element) as u64,
            _ => 0,
        };
        self.sizes.clear();
        self.sizes.push_all(self.copy.sizes.iter().map(size));
        let mut all = Vec::with_capacity(args.len() + self.sizes.len() + 1);
        all.extend_from_slice(args);
        all.push_all(self.sizes.iter().map(Arg::value));
        all.push(Arg::buffer(&self.word));
        all
    }
}

impl Declaration {
    /// That of the kernel's `copy`.
    pub(super) fn guarded(&self, copy: &GuardedCopy) -> Self {
        let added = DeclaredParam {
            name: "(of the guards)",
            unpadded: None,
        };
        let mut declaration = self.clone();
        declaration
            .params
            .resize(self.params.len() + copy.sizes.len() + 1, added);
        declaration
    }
}
