//! The child process in which a driver or clang builds one program.

use std::ffi::OsString;

use anyhow::Result;
use clbake::{Context, Device, Program};
use clbake_frontend::Flat;
use serde::{Deserialize, Serialize};

use super::outcome::{Kernel, Outcome, Status};
use crate::{pool, targets::Clang};

pub(crate) const SUBCOMMAND: &str = "__check";

#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    /// The device's `PLATFORM:DEVICE` indices; `None` for clang.
    pub device: Option<String>,
    pub name: String,
    pub text: String,
    pub options: String,
}

pub(crate) fn main(args: Vec<OsString>) -> Result<()> {
    pool::serve(args, |order| {
        let mut order: Order = serde_json::from_slice(order)?;
        let outcome = match order.device.take() {
            Some(device) => on_device(&device, order)?,
            None => with_clang(&order)?,
        };
        Ok(serde_json::to_vec(&outcome)?)
    })
}

fn with_clang(order: &Order) -> Result<Outcome> {
    let checked = Clang::find()?.check(&order.text, &order.options)?;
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

fn on_device(device: &str, order: Order) -> Result<Outcome> {
    let context = Context::from_device(&Device::select(&device.parse()?)?)?;
    let flat = Flat {
        text: order.text,
        ..Flat::default()
    };
    let built = clbake::__private::build(&context, &order.name, &flat, &order.options);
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
