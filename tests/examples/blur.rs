#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/blur/main.rs"]
mod example;

use std::{fs, io::Cursor, path::Path};

use png::{BitDepth, ColorType, Decoder, Encoder, ScaledFloat};

use crate::{assert_close, noise};

const WIDTH: usize = 9;
const HEIGHT: usize = 5;
const SIGMA: f64 = 0.6;

#[test]
fn every_colour_type_and_depth_is_blurred_and_kept() {
    use BitDepth::{Eight, Four, One, Sixteen, Two};
    let kinds = [
        (ColorType::Grayscale, &[One, Two, Four, Eight, Sixteen][..]),
        (ColorType::GrayscaleAlpha, &[Eight, Sixteen]),
        (ColorType::Rgb, &[Eight, Sixteen]),
        (ColorType::Rgba, &[Eight, Sixteen]),
        (ColorType::Indexed, &[One, Two, Four, Eight]),
    ];
    for (color, depths) in kinds {
        for &depth in depths {
            let (file, pixels) = random_png(color, depth);
            let blurred = blur(&file, &SIGMA.to_string()).unwrap();

            let mut reader = Decoder::new(Cursor::new(blurred)).read_info().unwrap();
            let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
            let frame = reader.next_frame(&mut bytes).unwrap();
            let kept = if color == ColorType::Indexed {
                ColorType::Rgba
            } else {
                color
            };
            let kept_depth = if depth == Sixteen { Sixteen } else { Eight };
            assert_eq!((frame.color_type, frame.bit_depth), (kept, kept_depth));
            assert_eq!(reader.info().gamma(), Some(ScaledFloat::new(0.5)));

            let actual = decode(&bytes, kept, kept_depth, &[]);
            let tolerance = if depth == Sixteen {
                2.0 / 65535.0
            } else {
                0.51 / 255.0
            };
            let case = format!("{color:?} in {depth:?} bits");
            assert_close(
                actual.as_flattened(),
                on_cpu(&pixels).as_flattened(),
                tolerance,
                &case,
            );
        }
    }
}

#[test]
fn a_bad_file_is_named_and_nothing_is_written() {
    let (good, _) = random_png(ColorType::Rgb, BitDepth::Eight);
    let mut damaged = good.clone();
    damaged[good.len() / 2] ^= 1;
    for file in [
        &b""[..],
        b"GIF89a, and more of it",
        &good[..good.len() / 2],
        &damaged,
    ] {
        let error = blur(file, "1").unwrap_err();
        assert!(
            error.starts_with("cannot read ") && error.contains("in put.png as PNG: "),
            "{error}"
        );
    }
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let mut file = Vec::new();
    let mut writer = Encoder::new(&mut file, 100_000, 100_000)
        .write_header()
        .unwrap();
    writer.write_chunk(png::chunk::IDAT, &[0]).unwrap();
    drop(writer);
    let error = blur(&file, "1").unwrap_err();
    assert!(error.contains("it has 100000 by 100000 pixels"), "{error}");
}

#[test]
fn bad_arguments_are_explained() {
    let (file, _) = random_png(ColorType::Rgb, BitDepth::Eight);
    for sigma in ["0", "-1", "NaN", "1e9", "wide"] {
        let expected = format!("SIGMA is a number of pixels from 0.1 to 20, not \"{sigma}\"");
        assert_eq!(blur(&file, sigma).unwrap_err(), expected);
    }
    assert!(
        example::run(&[])
            .unwrap_err()
            .to_string()
            .starts_with("usage: ")
    );
}

/// Runs the example on `file`, and gives the file that it wrote or its message.
fn blur(file: &[u8], sigma: &str) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["in put.png", "out.png"].map(|name| folder.path().join(name));
    fs::write(&input, file).unwrap();
    let outcome = example::run(&[&input, &output, Path::new(sigma)].map(Into::into));
    assert_eq!(output.exists(), outcome.is_ok());
    outcome
        .map(|()| fs::read(output).unwrap())
        .map_err(|error| format!("{error:#}"))
}

/// A file, and its pixels as RGBA from 0 to 1.
fn random_png(color: ColorType, depth: BitDepth) -> (Vec<u8>, Vec<[f64; 4]>) {
    let random = |seed, len| Vec::from_iter(noise(seed).take(len).map(|bits| bits as u8));
    let bytes = random(1, row_len(color, depth) * HEIGHT);
    let mut palette = Vec::new();

    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_source_gamma(ScaledFloat::new(0.5));
    if color == ColorType::Indexed {
        palette = random(2, 4 << depth as usize);
        encoder.set_palette(Vec::from_iter(
            palette.chunks(4).flat_map(|c| &c[..3]).copied(),
        ));
        encoder.set_trns(Vec::from_iter(palette.chunks(4).map(|colour| colour[3])));
    }
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&bytes)
        .unwrap();
    (file, decode(&bytes, color, depth, &palette))
}

fn row_len(color: ColorType, depth: BitDepth) -> usize {
    (WIDTH * color.samples() * depth as usize).div_ceil(8)
}

fn decode(bytes: &[u8], color: ColorType, depth: BitDepth, palette: &[u8]) -> Vec<[f64; 4]> {
    let bits = depth as usize;
    let pixel = |at: usize| {
        let row = &bytes[at / WIDTH * row_len(color, depth)..];
        let sample = |channel: usize| {
            let start = (at % WIDTH * color.samples() + channel) * bits;
            let bit = |i: usize| usize::from(row[i / 8] >> (7 - i % 8) & 1);
            (start..start + bits).fold(0, |value, i| 2 * value + bit(i))
        };
        let level = |channel| sample(channel) as f64 / f64::from((1 << bits) - 1);
        match color {
            ColorType::Grayscale => [level(0), level(0), level(0), 1.0],
            ColorType::GrayscaleAlpha => [level(0), level(0), level(0), level(1)],
            ColorType::Rgb => [level(0), level(1), level(2), 1.0],
            ColorType::Rgba => [0, 1, 2, 3].map(level),
            ColorType::Indexed => {
                [0, 1, 2, 3].map(|i| f64::from(palette[4 * sample(0) + i]) / 255.0)
            }
        }
    };
    (0..WIDTH * HEIGHT).map(pixel).collect()
}

fn on_cpu(pixels: &[[f64; 4]]) -> Vec<[f64; 4]> {
    let radius = (3.0 * SIGMA).ceil() as isize;
    let taps = || (-radius..=radius).flat_map(|y| (-radius..=radius).map(move |x| (x, y)));
    let weight = |(x, y): (isize, isize)| (-((x * x + y * y) as f64) / (2.0 * SIGMA * SIGMA)).exp();
    let blurred = |at: usize| {
        let (mut colour, mut alpha) = ([0.0; 3], 0.0);
        for tap in taps() {
            let x = (at % WIDTH).saturating_add_signed(tap.0).min(WIDTH - 1);
            let y = (at / WIDTH).saturating_add_signed(tap.1).min(HEIGHT - 1);
            let [red, green, blue, opacity] = pixels[y * WIDTH + x];
            for (sum, level) in colour.iter_mut().zip([red, green, blue]) {
                *sum += level * opacity * weight(tap);
            }
            alpha += opacity * weight(tap);
        }
        let [red, green, blue] = colour.map(|sum| sum / alpha);
        [red, green, blue, alpha / taps().map(weight).sum::<f64>()]
    };
    (0..pixels.len()).map(blurred).collect()
}
