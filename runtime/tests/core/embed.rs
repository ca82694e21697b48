//! Embeds programs as the macro does, with bundles that are made on the spot.

use clbake::{
    __private::{self, Baked, Embedded, Number, Source},
    Context,
};
use clbake_bundle::{BakedProgram, Bundle, Entry, Limits, Packed, PackedInterface, Target};

pub fn entry(target: Target, binary: &[u8]) -> Entry<'static> {
    Entry {
        defines: String::new(),
        target,
        made_by: String::new(),
        limits: Limits::default(),
        binary: Packed::new(binary).unwrap(),
    }
}

pub fn bundle(entries: Vec<Entry<'static>>) -> Baked {
    let id = [7; 32];
    let programs = vec![BakedProgram {
        name: "demo".into(),
        id,
        source: [0; 32],
        interface: PackedInterface::new(&Default::default()).unwrap(),
        entries,
    }];
    let bytes = Bundle { programs }.to_bytes().unwrap().leak();
    Baked::Bundle { bytes, id }
}

pub fn embed(source: Option<&'static str>, baked: Baked) -> &'static Embedded {
    Box::leak(Box::new(Embedded {
        name: "demo",
        source: source.map(|text| Source { text, lines: "" }),
        options: "-cl-std=CL1.2",
        requires: &[],
        interface: __private::EmbeddedInterface::new(&[]),
        baked,
    }))
}

pub fn load(
    context: &Context,
    program: &'static Embedded,
    defines: &[(&str, Number)],
) -> clbake::Result<clbake::Program> {
    let defines = Vec::from_iter(defines.iter().map(|&(name, value)| (name, value.into())));
    // SAFETY: the tests give a real driver only its own binaries, or ones that it refuses.
    unsafe { __private::load(context, program, &defines) }
}
