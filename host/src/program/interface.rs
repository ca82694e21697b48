//! The interface that `cl_program!` embeds, from which typed handles get their parameters.

use std::sync::OnceLock;

use clbake_bundle::decode_interface;
use clbake_interface::Interface;

/// An encoded interface, which is decoded when its first handle is made.
#[derive(Debug)]
pub struct EmbeddedInterface {
    encoded: &'static [u8],
    decoded: OnceLock<Interface>,
}

impl EmbeddedInterface {
    /// Takes what `encode_interface` wrote. Other bytes are an interface with no kernels.
    pub const fn new(encoded: &'static [u8]) -> Self {
        Self {
            encoded,
            decoded: OnceLock::new(),
        }
    }

    pub(crate) fn get(&self) -> &Interface {
        let decode = || decode_interface(self.encoded).unwrap_or_default();
        self.decoded.get_or_init(decode)
    }
}
