//! PNG files of every colour type and depth, as 16-bit RGBA.

use std::{fs, io::BufReader, path::Path};

use anyhow::{Context as _, Result, ensure};
use png::{BitDepth, ColorType, Decoder, Encoder, Info, Transformations};

/// 16,384 by 16,384, which takes 2 GiB. A damaged header may claim far more.
const MAX_PIXELS: u64 = 1 << 28;

pub struct Picture {
    pub pixels: Vec<[u16; 4]>,
    /// How to write the picture: as it was read, but with no palette and in 8 bits or more.
    info: Info<'static>,
}

impl Picture {
    pub fn read(path: &Path) -> Result<Self> {
        let mut decoder = Decoder::new(BufReader::new(fs::File::open(path)?));
        decoder.set_transformations(Transformations::EXPAND);
        let mut reader = decoder.read_info()?;
        let (width, height) = reader.info().size();
        ensure!(
            u64::from(width) * u64::from(height) <= MAX_PIXELS,
            "it has {width} by {height} pixels, and the limit is {MAX_PIXELS} in all"
        );
        let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
        let frame = reader.next_frame(&mut bytes)?;

        let mut info = Info::with_size(width, height);
        (info.color_type, info.bit_depth) = (frame.color_type, frame.bit_depth);
        // These say which colours the numbers stand for.
        let read = reader.info();
        (info.srgb, info.icc_profile) = (read.srgb, read.icc_profile.clone());
        (info.source_gamma, info.source_chromaticities) = (read.gamma(), read.chromaticities());

        let pixels = bytes[..frame.buffer_size()].chunks_exact(info.bytes_per_pixel());
        let pixels = pixels.map(|pixel| widen(pixel, &info)).collect();
        Ok(Self { pixels, info })
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut bytes = Vec::new();
        for pixel in &self.pixels {
            for &channel in stored_channels(self.info.color_type) {
                match self.info.bit_depth {
                    BitDepth::Sixteen => bytes.extend(pixel[channel].to_be_bytes()),
                    _ => bytes.push((pixel[channel].saturating_add(128) / 257) as u8),
                }
            }
        }
        let mut file = Vec::new();
        let mut writer = Encoder::with_info(&mut file, self.info.clone())?.write_header()?;
        writer.write_image_data(&bytes)?;
        writer.finish()?;
        Ok(fs::write(path, file)?)
    }

    pub fn size(&self) -> [usize; 2] {
        [self.info.width as usize, self.info.height as usize]
    }
}

fn widen(bytes: &[u8], info: &Info<'_>) -> [u16; 4] {
    let mut pixel = [u16::MAX; 4];
    for (index, &channel) in stored_channels(info.color_type).iter().enumerate() {
        pixel[channel] = match info.bit_depth {
            BitDepth::Sixteen => u16::from_be_bytes([bytes[2 * index], bytes[2 * index + 1]]),
            _ => u16::from(bytes[index]) * 257,
        };
    }
    if matches!(
        info.color_type,
        ColorType::Grayscale | ColorType::GrayscaleAlpha
    ) {
        (pixel[1], pixel[2]) = (pixel[0], pixel[0]);
    }
    pixel
}

/// Which of red, green, blue and alpha a file holds. Grey stands in red's place.
fn stored_channels(color_type: ColorType) -> &'static [usize] {
    match color_type {
        ColorType::Grayscale => &[0],
        ColorType::GrayscaleAlpha => &[0, 3],
        ColorType::Rgb | ColorType::Indexed => &[0, 1, 2],
        ColorType::Rgba => &[0, 1, 2, 3],
    }
}
