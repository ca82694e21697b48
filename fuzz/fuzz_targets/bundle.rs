//! Any bytes are refused, or are a bundle that can be used and written again.

#![no_main]

use clbake_bundle::{Bundle, PackedInterface, seal};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    seal(&mut file);
    let Ok(bundle) = Bundle::parse(&file) else {
        return;
    };
    for program in &bundle.programs {
        if let Ok(interface) = program.interface.unpack() {
            let again = PackedInterface::new(&interface).unwrap().unpack().unwrap();
            assert_eq!(again.kernels, interface.kernels);
        }
        for packed in program.entries.iter().map(|entry| &entry.binary) {
            if let Ok(bytes) = packed.unpack() {
                assert_eq!(bytes.len(), packed.unpacked_len());
            }
        }
    }
    // Writing sorts, so only the second copy has to equal the first.
    let written = bundle.to_bytes().unwrap();
    let again = Bundle::parse(&written).unwrap();
    assert_eq!(again.programs.len(), bundle.programs.len());
    assert_eq!(again.to_bytes().unwrap(), written);
});
