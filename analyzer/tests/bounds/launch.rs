//! Evaluates a proof for a launch in one dimension, without a device.

use std::io;

use clbake_analyzer::{Proved, Proving, prove};
use clbake_frontend::Request;
use clbake_interface::proof::{Input, Verdict};

pub fn prove_source(source: &str, mut request: Request) -> Proved {
    // Messages must leave out the folder.
    request.files = vec!["/build/out/k.cl".to_owned()];
    let mut open = |path: &str| match path {
        "/build/out/k.cl" => Ok(Box::new(io::Cursor::new(source.to_owned())) as Box<dyn io::Read>),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    let proved = prove(&request, &Proving::default(), &mut open);
    let errors = Vec::from_iter(proved.reading.errors().map(ToString::to_string));
    assert!(errors.is_empty(), "{source}\n{}", errors.join("\n"));
    proved
}

/// The kernel `k(global int *a, global const int *b, int n, uint u)`, which starts with the global id
/// in `int i` and the local id in `int l`.
pub struct Kernel {
    source: String,
    verdict: Verdict,
}

pub fn kernel(body: &str) -> Kernel {
    kernel_after("", body)
}

pub fn kernel_after(helpers: &str, body: &str) -> Kernel {
    let source = format!(
        "{helpers}\nkernel void k(global int *a, global const int *b, int n, uint u) {{\n\
         int i = get_global_id(0), l = get_local_id(0);\n{body}\n}}"
    );
    let mut interface = prove_source(&source, Request::default()).reading.interface;
    let verdict = interface.proofs.remove(0).verdict;
    Kernel { source, verdict }
}

impl Kernel {
    /// Launches 64 work-items in groups of 16. Both buffers have `length` elements, and `u` is `n`.
    pub fn launch(&self, length: i128, n: i128) -> Result<(), String> {
        let Verdict::Runs(plans) = &self.verdict else {
            panic!("{}\n{:?}", self.source, self.verdict);
        };
        let mut slots = plans[0].slots();
        for (slot, input) in slots.iter_mut().zip(&plans[0].inputs) {
            *slot = match *input {
                Input::Argument { param: 2, .. } => n,
                Input::Argument { .. } => (n as u32).into(),
                Input::Bytes(_) => 4 * length,
                Input::GlobalSize(0) => 64,
                Input::LocalSize(0) => 16,
                Input::GlobalOffset(_) => 0,
                _ => 1,
            };
        }
        plans[0]
            .check(&mut slots)
            .map_err(|failure| failure.to_string())
    }

    /// Asserts that with this `n`, the launch needs buffers of exactly `length` elements.
    #[track_caller]
    pub fn needs(&self, n: i128, length: i128) -> &Self {
        assert_eq!(self.launch(length, n), Ok(()), "{}", self.source);
        assert!(
            length == 0 || self.launch(length - 1, n).is_err(),
            "{}",
            self.source
        );
        self
    }

    /// Asserts that with this `n`, no length will do.
    #[track_caller]
    pub fn refuses(&self, n: i128, words: &str) -> &Self {
        let outcome = self.launch(1 << 28, n);
        let is_as_said = outcome.as_ref().is_err_and(|text| text.contains(words));
        assert!(is_as_said, "{}\n{outcome:?}", self.source);
        self
    }

    #[track_caller]
    pub fn needs_guards(&self, words: &str) {
        let is_as_said =
            matches!(&self.verdict, Verdict::NeedsGuards(reason) if reason.text.contains(words));
        assert!(is_as_said, "{}\n{:?}", self.source, self.verdict);
    }

    #[track_caller]
    pub fn is_refused(&self, words: &str) {
        let is_as_said =
            matches!(&self.verdict, Verdict::Refused(reason) if reason.text.contains(words));
        assert!(is_as_said, "{}\n{:?}", self.source, self.verdict);
    }
}
