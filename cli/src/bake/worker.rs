//! One build of `bake`, as a child process does it.

use anyhow::{Context, Result, anyhow};
use clbake_bundle::{Build, Job, Task};
use serde::{Deserialize, Serialize};

use crate::{
    targets::{Baked, Baker, Options},
    worker::{DeviceAddress, Work},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct BakeWork {
    baker: BakerAddress,
    options: Options,
    /// A task with one build.
    task: EncodedTask,
}

#[derive(Serialize, Deserialize)]
enum BakerAddress {
    Offline(String),
    Device(DeviceAddress),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct BakeReply {
    notes: Vec<String>,
    /// The task with the new entries.
    task: EncodedTask,
}

/// A job file of one task, so that tasks and entries have a single encoding.
#[derive(Serialize, Deserialize)]
struct EncodedTask(#[serde(with = "serde_bytes")] Vec<u8>);

impl BakeWork {
    /// Asks for `build`. `task` has no builds and no entries.
    pub(crate) fn new(
        baker: &Baker,
        options: &Options,
        task: &Task,
        build: &Build,
    ) -> Result<Self> {
        Ok(Self {
            baker: match baker {
                Baker::Offline(offline) => BakerAddress::Offline(offline.to_string()),
                Baker::Device(device) => BakerAddress::Device(DeviceAddress::of(device)),
            },
            options: options.clone(),
            task: EncodedTask::new(Task {
                builds: vec![build.clone()],
                ..task.clone()
            })?,
        })
    }
}

impl Work for BakeWork {
    const NAME: &str = "bake";
    type Reply = BakeReply;

    fn perform(self) -> Result<BakeReply> {
        let baker = match self.baker {
            BakerAddress::Offline(name) => {
                Baker::Offline(name.parse().map_err(anyhow::Error::msg)?)
            }
            BakerAddress::Device(address) => Baker::Device(address.find()?),
        };
        let task = self.task.decode()?;
        let build = task.builds.first().context("there is nothing to build")?;
        let baked = baker.toolchain(&self.options)?.bake(&task, build)?;
        BakeReply::new(task, baked)
    }
}

impl BakeReply {
    fn new(mut task: Task, baked: Baked) -> Result<Self> {
        task.builds.clear();
        task.program.entries = baked.entries;
        Ok(Self {
            notes: baked.notes,
            task: EncodedTask::new(task)?,
        })
    }

    pub(crate) fn into_baked(self) -> Result<Baked> {
        Ok(Baked {
            entries: self.task.decode()?.program.entries,
            notes: self.notes,
        })
    }
}

impl EncodedTask {
    fn new(task: Task) -> Result<Self> {
        let file = Job { tasks: vec![task] }.to_bytes();
        Ok(Self(file.map_err(|error| anyhow!("the program {error}"))?))
    }

    fn decode(&self) -> Result<Task> {
        let task = Job::parse(&self.0)?.tasks.pop();
        task.context("the message holds no program")
    }
}
