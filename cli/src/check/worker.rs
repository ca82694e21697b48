//! One build of `check`, as a child process does it with a driver or with clang.

use anyhow::Result;
use clbake::{Context, Device, Program};
use clbake_frontend::Flat;
use serde::{Deserialize, Serialize};

use super::outcome::{Kernel, Outcome, Status};
use crate::{
    targets::Clang,
    worker::{DeviceAddress, Work},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct CheckWork {
    /// `None` for clang.
    pub(super) device: Option<DeviceAddress>,
    pub(super) name: String,
    pub(super) text: String,
    pub(super) options: String,
}

impl Work for CheckWork {
    const NAME: &str = "check";
    type Reply = Outcome;

    fn perform(self) -> Result<Outcome> {
        match &self.device {
            Some(address) => on_device(&address.find()?, self),
            None => with_clang(&self),
        }
    }
}

fn with_clang(work: &CheckWork) -> Result<Outcome> {
    let checked = Clang::find()?.check(&work.text, &work.options)?;
    let status = if checked.passed {
        Status::Ok
    } else {
        Status::Failed
    };
    Ok(Outcome {
        log: checked.log,
        ..Outcome::new(status, None)
    })
}

fn on_device(device: &Device, work: CheckWork) -> Result<Outcome> {
    let context = Context::from_device(device)?;
    let flat = Flat {
        text: work.text,
        ..Flat::default()
    };
    let built = clbake::__private::build(&context, &work.name, &flat, &work.options);
    let (logs, kernels) = match &built {
        Ok(program) => (program.build_logs(), kernels(program)),
        Err(error) => (error.build_logs(), Err(error.clone())),
    };
    let log = logs.iter().map(|log| log.raw()).collect();
    let outcome = match kernels {
        Ok(kernels) => Outcome {
            kernels,
            ..Outcome::new(Status::Ok, None)
        },
        // The rest of a build error is the log.
        Err(error) => Outcome::new(
            Status::Failed,
            error.to_string().lines().next().map(Into::into),
        ),
    };
    Ok(Outcome { log, ..outcome })
}

/// Making a kernel is a check too: Oclgrind builds a call of a function that is never defined.
fn kernels(program: &Program) -> clbake::Result<Vec<Kernel>> {
    let mut names = program.kernel_names().to_vec();
    names.sort();
    let kernels = names.into_iter().map(|name| {
        let kernel = program.kernel(&name)?;
        Ok(Kernel {
            name,
            max_work_group_size: kernel.max_work_group_size(),
            reqd_work_group_size: kernel.required_work_group_size(),
            local_mem_size: kernel.local_mem_size(),
            private_mem_size: kernel.private_mem_size(),
        })
    });
    kernels.collect()
}
