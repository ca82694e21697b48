//! Who builds the programs: the devices' drivers, or clang where there is no device.

use std::{env, fmt};

use anyhow::{Context, Result, anyhow};
use clbake::{Device, Selector};

use super::{
    outcome::{Outcome, Status},
    subject::Subject,
    worker::CheckWork,
};
use crate::{
    info, requirements,
    targets::Clang,
    ui,
    worker::{Cause, DeviceAddress, Failure, Pool, Request},
};

pub(super) enum Compilers {
    Devices(Vec<Device>),
    Clang(Clang),
}

/// One column of the grid.
pub(super) struct Column {
    /// A device's indices, or `clang`.
    pub id: String,
    pub name: String,
    pub device: Option<Device>,
}

impl Compilers {
    pub(super) fn find(selectors: &[Selector]) -> Result<Self> {
        let mut selectors = selectors.to_vec();
        let from_variable = env::var("CLBAKE_DEVICE").unwrap_or_default();
        if selectors.is_empty() && !from_variable.trim().is_empty() {
            // Its error names the variable.
            Device::best()?;
            selectors.push(from_variable.parse()?);
        }
        if selectors.is_empty() {
            return Device::all().map(Self::Devices).or_else(|no_device| {
                let clang = Clang::find()
                    .map_err(|no_clang| anyhow!("{no_device}\n\nWithout a device: {no_clang:#}"))
                    .context("there is nothing to build with")?;
                ui::warning(format_args!(
                    "there is no OpenCL device, so {clang} stands in; a driver may still disagree"
                ));
                Ok(Self::Clang(clang))
            });
        }
        let mut wanted = Vec::new();
        for selector in selectors {
            wanted.extend(selector.devices()?);
        }
        let mut devices = Device::all()?;
        devices.retain(|device| wanted.contains(device));
        Ok(Self::Devices(devices))
    }

    pub(super) fn columns(&self) -> Vec<Column> {
        match self {
            Self::Devices(devices) => (devices.iter())
                .map(|device| Column {
                    id: info::indices(device),
                    name: device.to_string(),
                    device: Some(device.clone()),
                })
                .collect(),
            Self::Clang(clang) => vec![Column {
                id: "clang".to_owned(),
                name: clang.to_string(),
                device: None,
            }],
        }
    }

    /// For each subject, an outcome for each column.
    pub(super) fn build(&self, subjects: &[Subject], pool: &Pool) -> Vec<Vec<Outcome>> {
        let columns = self.columns();
        let mut requests = Vec::new();
        for subject in subjects {
            let Some(flat) = &subject.flat else { continue };
            let columns = columns
                .iter()
                .filter(|column| column.lacks(subject).is_empty());
            requests.extend(columns.map(|column| {
                let work = CheckWork {
                    device: column.device.as_ref().map(DeviceAddress::of),
                    name: subject.name.clone(),
                    text: match column.device {
                        Some(_) => flat.text.clone(),
                        None => requirements::with_tests(&flat.text, &subject.requires),
                    },
                    options: subject.options.clone(),
                };
                let label = subject.to_string();
                Request { label, work }
            }));
        }
        let replies = pool.run("Building", &requests).into_iter();
        let mut built = replies.map(|reply| reply.unwrap_or_else(failed));
        let mut outcome = |subject: &Subject, column: &Column| {
            let lacked = column.lacks(subject);
            if !lacked.is_empty() {
                return skipped(&lacked);
            }
            match subject.flat.as_ref().and_then(|_| built.next()) {
                Some(built) => {
                    match requirements::lacked_by_compiler(&built.log, &subject.requires)[..] {
                        [] => built,
                        ref lacked => skipped(lacked),
                    }
                }
                None => Outcome::new(Status::NotBuilt, None),
            }
        };
        let row = |subject| Vec::from_iter(columns.iter().map(|column| outcome(subject, column)));
        subjects.iter().map(row).collect()
    }
}

impl Column {
    /// What the subject requires and the column's device lacks.
    fn lacks(&self, subject: &Subject) -> Vec<String> {
        let lacked = |device| requirements::lacked_by_device(device, &subject.requires);
        self.device.as_ref().map(lacked).unwrap_or_default()
    }
}

fn skipped(lacked: &[String]) -> Outcome {
    Outcome::new(Status::Skipped, Some(requirements::reason(lacked)))
}

fn failed(failure: Failure) -> Outcome {
    let status = match failure.cause {
        Cause::Crashed(_) => Status::Crashed,
        Cause::TimedOut(_) => Status::TimedOut,
        Cause::Refused(_) | Cause::Io(_) => Status::Failed,
    };
    Outcome::new(status, Some(failure.to_string()))
}

impl fmt::Display for Compilers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Devices(devices) => f.write_str(&ui::count(devices.len(), "device")),
            Self::Clang(clang) => clang.fmt(f),
        }
    }
}
