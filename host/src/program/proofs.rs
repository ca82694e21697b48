//! Which of the macro's proofs hold for a loaded program.

use std::slice;

use clbake_bundle::defines_label;
use clbake_interface::{
    DefineValue,
    proof::{Plan, Proof, Verdict},
};
use clbake_lean::Collect;

use super::Program;
use crate::error::{Error, ErrorKind, Result};

/// What a program's code was compiled from. A proof is about one text.
pub(super) enum Provenance {
    /// The text that the macro analysed, with these run-time defines.
    Analysed(Defines),
    /// A binary that another compiler has made, from a text that nobody has checked.
    Imported,
    /// The files as they were at run time.
    Reloaded,
    /// Anything but `cl_program!`.
    Other,
}

type Defines = Vec<(String, DefineValue)>;

impl Provenance {
    pub(super) fn analysed(defines: &[(&str, DefineValue)]) -> Self {
        let owned = |(name, value): &(&str, DefineValue)| ((*name).to_owned(), value.clone());
        Self::Analysed(defines.iter().map_vec(owned))
    }
}

impl Program {
    /// The ways to run `kernel` from safe code, and the values of the run-time defines.
    pub(crate) fn plans(&self, kernel: &str) -> Result<(&'static [Plan], &Defines)> {
        let unsupported = |why: &str| Error::new(ErrorKind::Unsupported, why);
        let (defines, interface) = match (&self.0.provenance, self.interface()) {
            (Provenance::Analysed(defines), Some(interface)) => (defines, interface),
            (Provenance::Imported, _) => {
                return Err(unsupported(
                    "the program is an imported binary, and no proof covers what another compiler \
                     was given. Use `launch`, or bake for this device.",
                ));
            }
            (Provenance::Reloaded, _) => {
                return Err(unsupported(
                    "the program was reloaded, and the proof is about the text that it had when the \
                     application was compiled. Use `launch`, or compile again.",
                ));
            }
            _ => {
                return Err(unsupported(
                    "the program is not from `cl_program!`. Use `launch`.",
                ));
            }
        };
        let labels = defines
            .iter()
            .map(|(name, value)| defines_label(slice::from_ref(&(name.as_str(), value.clone()))));
        let labels = labels.collect_vec();
        let applies = |proof: &&Proof| {
            proof.kernel == kernel && proof.defines.iter().all(|label| labels.contains(label))
        };
        match interface
            .proofs
            .iter()
            .find(applies)
            .map(|proof| &proof.verdict)
        {
            Some(Verdict::Runs(plans)) => Ok((plans, defines)),
            Some(Verdict::NeedsGuards(reason) | Verdict::Refused(reason)) => {
                Err(unsupported(&format!("{reason}. Use `launch`.")))
            }
            None if labels.is_empty() => Err(unsupported("it has no proof. Use `launch`.")),
            None => Err(unsupported(&format!(
                "it has no proof for {}. List these values in `runtime_define` or `configs`, or use \
                 `launch`.",
                labels.join(", ")
            ))),
        }
    }
}
