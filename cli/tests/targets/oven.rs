//! A job in a scratch folder, and the results of baking it.

use std::{fs, process::Command};

use clbake_bundle::{Entry, Job, Target, Task};

use crate::{
    conformance::suite::{self, Case},
    support::{Run, Scratch},
};

pub const ADD: &str = include_str!("../../../kernels/vec_add.cl");

pub const GUARDED_HALF: &str = "
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void twice_half(global half *x) { *x *= 2; }
#endif
kernel void twice(global float *x) { *x *= 2; }";

pub struct Oven(pub Scratch);

impl Oven {
    /// For one program, whose file is `program.cl`.
    pub fn new(text: &str) -> Self {
        Self::with_options(text, "")
    }

    pub fn with_options(text: &str, options: &str) -> Self {
        let options = format!("-cl-std=CL1.2 {options}");
        Self::of_tasks(vec![suite::task("program", text, options.trim_end())])
    }

    pub fn of_cases(cases: &[Case]) -> Self {
        Self::of_tasks(cases.iter().map(Case::task).collect())
    }

    fn of_tasks(tasks: Vec<Task>) -> Self {
        let scratch = Scratch::new();
        scratch.write("app.cljob", Job { tasks }.to_bytes().unwrap());
        Self(scratch)
    }

    /// `bake` with these flags, on a machine with no driver.
    pub fn bake(&self, flags: &str) -> Command {
        let mut command = self.0.clbake(&["bake", "--from-job", "app.cljob"]);
        command.args(flags.split(' ')).with_drivers(&self.0, &[]);
        command
    }

    /// The file of results, if there is one.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        fs::read(self.0.path("app.results.cljob")).ok()
    }

    pub fn results(&self) -> Vec<Task> {
        Job::parse(&self.bytes().unwrap()).unwrap().tasks
    }

    /// Of the first program.
    pub fn entries(&self) -> Vec<Entry<'static>> {
        self.results().swap_remove(0).program.entries
    }

    pub fn targets(&self) -> Vec<Target> {
        let entries = self.entries().into_iter();
        entries.map(|entry| entry.target).collect()
    }

    #[track_caller]
    pub fn binary(&self, target: &Target) -> Vec<u8> {
        let entries = self.entries();
        let entry = entries.iter().find(|entry| entry.target == *target);
        entry.expect("no such entry").unpack().unwrap()
    }

    pub fn ptx(&self, capability: u32) -> String {
        String::from_utf8(self.binary(&Target::Ptx(capability))).unwrap()
    }
}

pub fn holds(binary: &[u8], text: &str) -> bool {
    memchr::memmem::find(binary, text.as_bytes()).is_some()
}
