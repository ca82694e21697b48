//! The child process that one build runs in, and what passes between it and its parent.

use std::ffi::OsString;

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use clbake::Device;
use clbake_bundle::{
    BakedProgram, Build, Entry, Job, Task,
    wire::{Reader, Writer},
};

use crate::{
    pool,
    targets::{Baked, Baker, Options},
};

/// Serves one [`request`].
pub(crate) fn main(args: Vec<OsString>) -> Result<()> {
    pool::serve(args, |request| {
        let mut reader = Reader::new(request);
        let baker = match reader.flag()? {
            true => Baker::Device(find_device(&reader.text()?)?),
            false => Baker::Offline(reader.text()?.parse().map_err(|error| anyhow!("{error}"))?),
        };
        let Repeated { options } = Repeated::try_parse_from(reader.list(Reader::text)?)?;
        let mut task = read_task(&mut reader)?;
        let build = task.builds.first().context("there is nothing to build")?;
        let baked = baker.bake(&task, build, &options)?;

        let mut writer = Writer::default();
        writer.list(&baked.notes, |writer, note| writer.text(note));
        task.builds.clear();
        task.program.entries = baked.entries;
        write_task(&mut writer, task)?;
        Ok(writer.finish())
    })
}

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Repeated {
    #[command(flatten)]
    options: Options,
}

/// Asks for one build of `task`.
pub(super) fn request(
    baker: &Baker,
    task: &Task,
    build: &Build,
    options: &Options,
) -> Result<Vec<u8>> {
    let mut writer = Writer::default();
    writer.number(matches!(baker, Baker::Device(_)));
    writer.text(&match baker {
        Baker::Device(device) => address(device),
        Baker::Offline(offline) => offline.to_string(),
    });
    writer.list(&options.to_args(), |writer, arg| writer.text(arg));
    let task = Task {
        builds: vec![build.clone()],
        ..with_only(task, Vec::new())
    };
    write_task(&mut writer, task)?;
    Ok(writer.finish())
}

/// Reads the answer to a [`request`].
pub(super) fn reply(reply: &[u8]) -> Result<Baked> {
    let mut reader = Reader::new(reply);
    Ok(Baked {
        notes: reader.list(Reader::text)?,
        entries: read_task(&mut reader)?.program.entries,
    })
}

/// `task` with these entries and no source text.
pub(super) fn with_only(task: &Task, entries: Vec<Entry<'static>>) -> Task {
    let program = &task.program;
    Task {
        package: task.package.clone(),
        module: task.module.clone(),
        program: BakedProgram {
            name: program.name.clone(),
            interface: program.interface.clone(),
            entries,
            ..*program
        },
        options: task.options.clone(),
        builds: Vec::new(),
        text_hash: task.text_hash,
        unlisted: task.unlisted.clone(),
    }
}

fn write_task(writer: &mut Writer, task: Task) -> Result<()> {
    let job = Job { tasks: vec![task] }.to_bytes();
    writer.bytes(&job.map_err(|error| anyhow!("the program {error}"))?);
    Ok(())
}

fn read_task(reader: &mut Reader<'_>) -> Result<Task> {
    let mut job = Job::parse(reader.bytes()?)?;
    job.tasks.pop().context("the message holds no program")
}

/// Names a device by its place and by what it is, in case the child sees another list.
fn address(device: &Device) -> String {
    let (platform, index) = (device.platform().index(), device.index().unwrap_or(0));
    format!("{platform}:{index} {}", device.name())
}

fn find_device(wanted: &str) -> Result<Device> {
    let mut devices = Device::all()?.into_iter();
    let device = devices.find(|device| address(device) == *wanted);
    device.with_context(|| format!("a second process does not see the device `{wanted}`"))
}
