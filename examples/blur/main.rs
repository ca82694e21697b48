//! Blurs a PNG file through OpenCL images.
//!
//! `cargo run --release --example blur -- INPUT.png OUTPUT.png [SIGMA]`

#![forbid(unsafe_code)]

mod picture;

use std::{env, ffi::OsString, path::Path, process::ExitCode};

use anyhow::{Context as _, Result, bail};
use clbake::{ChannelOrder, ChannelType, Context, Image2d, ImageFormat, cl_program};
use picture::Picture;

cl_program!("kernels/blur.cl");

fn main() -> ExitCode {
    match run(&Vec::from_iter(env::args_os().skip(1))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

pub(crate) fn run(arguments: &[OsString]) -> Result<()> {
    let (input, output, sigma) = match arguments {
        [input, output] => (Path::new(input), Path::new(output), 2.0),
        [input, output, sigma] => (Path::new(input), Path::new(output), parse_sigma(sigma)?),
        _ => bail!("usage: blur INPUT.png OUTPUT.png [SIGMA]"),
    };
    let picture = Picture::read(input);
    let mut picture = picture.with_context(|| format!("cannot read {} as PNG", input.display()))?;
    apply(&Context::new()?, &mut picture, sigma)?;
    picture
        .write(output)
        .with_context(|| format!("cannot write {}", output.display()))
}

/// The work grows with the square of sigma, and a desktop's driver ends a kernel that takes long.
fn parse_sigma(text: &OsString) -> Result<f32> {
    let sigma = text.to_str().and_then(|text| text.parse().ok());
    sigma
        .filter(|sigma| (0.1..=20.0).contains(sigma))
        .with_context(|| format!("SIGMA is a number of pixels from 0.1 to 20, not {text:?}"))
}

fn apply(ctx: &Context, picture: &mut Picture, sigma: f32) -> clbake::Result<()> {
    let mut kernel = blur::load(ctx)?.blur()?;
    // Every device with images has this format, and it holds all that a PNG can.
    let format = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Unorm16);
    let source = &Image2d::upload(ctx, picture.size(), format, &picture.pixels)?;
    let target = &mut Image2d::zeros(ctx, picture.size(), format)?;

    let args = blur::BlurArgs {
        source,
        target,
        sigma,
    };
    kernel.run(picture.size(), args)?;
    target.read(&mut picture.pixels)
}
