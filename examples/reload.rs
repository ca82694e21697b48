//! Shows a picture in the terminal, and again whenever you save `kernels/pattern.cl`.
//!
//! `cargo run --example reload`

use std::{thread, time::Duration};

use clbake::{Context, cl_program};

cl_program! {
    pub(crate) mod pattern = "kernels/pattern.cl",
    reload = cfg(debug_assertions),
}

const SIZE: [usize; 2] = [64, 24];
const SHADES: &[u8] = b" .:-=+*#%@";

fn main() -> clbake::Result<()> {
    let mut program = pattern::load(&Context::new()?)?;
    println!("{}", picture(&program)?);
    if !cfg!(debug_assertions) {
        println!("A release build does not reload.");
        return Ok(());
    }
    println!("Edit kernels/pattern.cl, or stop with Ctrl-C.");
    loop {
        thread::sleep(Duration::from_millis(100));
        match program.reload() {
            Ok(None) => {}
            Ok(Some(edited)) => {
                program = edited;
                println!("{}", picture(&program)?);
            }
            // `program` is still the last one that was right.
            Err(error) => eprintln!("{error}"),
        }
    }
}

pub(crate) fn picture(program: &pattern::Program) -> clbake::Result<String> {
    let pixels = &mut program.context().zeros(SIZE[0] * SIZE[1])?;
    let [width, height] = SIZE.map(|side| side as u32);
    let args = pattern::PaintArgs {
        pixels,
        width,
        height,
    };
    // `run` would refuse an edited kernel, for which it has no proof.
    // SAFETY: there is an element for each pixel, and your edits write no others.
    unsafe { program.paint()?.launch(SIZE, args)? };

    let shade = |brightness: &f32| {
        let index = (brightness * SHADES.len() as f32) as usize;
        char::from(SHADES[index.min(SHADES.len() - 1)])
    };
    let line = |row: &[f32]| row.iter().map(shade).chain(['\n']).collect::<String>();
    Ok(pixels.to_vec()?.chunks(SIZE[0]).map(line).collect())
}
