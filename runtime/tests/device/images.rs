use std::sync::OnceLock;

use clbake::*;

use crate::{assert_contains, build, context, refusal};

const FLOAT: ImageFormat = ImageFormat::RGBA_FLOAT;
const BYTES: ImageFormat = ImageFormat::RGBA_UNORM8;

fn kernel(name: &str) -> Kernel {
    static PROGRAM: OnceLock<Program> = OnceLock::new();
    let program = PROGRAM.get_or_init(|| build(context(), include_str!("images.cl")));
    program.kernel(name).unwrap()
}

/// Pixels that hold their own index.
fn ramp(len: usize) -> Vec<Float4> {
    (0..len).map(|index| Float4::splat(index as f32)).collect()
}

/// The index of the pixel that kernel `name` reads.
fn pick<'a>(name: &str, image: impl Into<Arg<'a>>) -> Result<f32> {
    let mut out = context().zeros::<Float4>(1)?;
    // SAFETY: the images are large enough, and one work-item writes one element.
    unsafe { kernel(name).launch(1, args![image.into(), &mut out])? };
    Ok(out.to_vec()?[0][0])
}

#[test]
fn a_kernel_reads_one_image_and_writes_another() -> Result<()> {
    let pixels: Vec<u8> = (0..3 * 2 * 4).map(|index| index * 10).collect();
    let input = Image2d::upload(context(), [3, 2], BYTES, &pixels)?;
    let mut out = Image2d::zeros(context(), [3, 2], BYTES)?;
    let mut invert = kernel("invert").on(&Queue::new(context())?)?;
    // SAFETY: the range is the images' size.
    unsafe { invert.launch(out.size(), args![&input, &mut out])? };
    let expected: Vec<_> = pixels.iter().map(|channel| 255 - channel).collect();
    assert_eq!(out.on(&context().queue())?.to_vec::<u8>()?, expected);
    Ok(())
}

macro_rules! kinds {
    ($($test:ident: $name:ident, $size:expr, $len:expr, $kernel:literal, $picked:literal;)*) => {$(
        #[test]
        fn $test() -> Result<()> {
            let image = $name::upload(context(), $size, FLOAT, &ramp($len))?;
            assert_eq!((image.size(), image.format()), ($size, FLOAT));
            assert_eq!(image.to_vec::<Float4>()?, ramp($len));
            drop(image);
            let mut image = $name::zeros(context(), $size, FLOAT)?;
            assert_eq!(image.to_vec::<f32>()?, [0.0; 4 * $len]);
            image.copy_from(&$name::upload(context(), $size, FLOAT, &ramp($len))?)?;
            assert_eq!(image.to_vec::<Float4>()?, ramp($len));
            assert_eq!(pick($kernel, &image)?, $picked);

            let buffer = context().zeros::<Float4>($len + 2)?;
            image.copy_to_buffer(&mut buffer.slice(1..=$len)?)?;
            image.fill([0.5f32; 4])?;
            assert_eq!(image.to_vec::<f32>()?, [0.5; 4 * $len]);
            image.copy_from_buffer(&buffer.slice(2..)?)?;
            assert_eq!(image.to_vec::<Float4>()?[..$len - 1], ramp($len)[1..]);
            Ok(())
        }
    )*};
}

kinds! {
    image_1d: Image1d, 5, 5, "pick_1d", 3.0;
    image_1d_array: Image1dArray, [5, 4], 20, "pick_1d_array", 13.0;
    image_2d_array: Image2dArray, [5, 4, 3], 60, "pick_2d_array", 33.0;
    image_3d: Image3d, [5, 4, 3], 60, "pick_3d", 33.0;
}

#[test]
fn an_image_over_a_buffer_shares_its_memory() -> Result<()> {
    let mut buffer = context().upload(&ramp(5))?;
    let image = Image1dBuffer::new(&buffer, FLOAT)?;
    assert_eq!((image.size(), pick("pick_1d_buffer", &image)?), (5, 3.0));
    buffer.fill(Float4::splat(9.0))?;
    refusal(buffer.map(..));
    drop(buffer);
    assert_eq!(pick("pick_1d_buffer", &image)?, 9.0);

    let slice = context().upload(&ramp(5))?.slice(..4)?;
    assert_contains(&refusal(Image1dBuffer::new(&slice, FLOAT)), "over a slice");
    refusal(Image1dBuffer::new(&context().zeros::<f32>(5)?, FLOAT));
    Ok(())
}

#[test]
fn regions_are_read_and_written() -> Result<()> {
    let mut image = Image2d::zeros(context(), [4, 3], BYTES)?;
    image.write_region([1, 1], [2, 2], &[[1u8; 4], [2; 4], [3; 4], [4; 4]])?;
    image.write_region::<u8>([4, 3], [0, 0], &[])?;
    let mut column = [[9u8; 4]; 3];
    image.read_region([2, 0], [1, 3], &mut column)?;
    assert_eq!(column, [[0; 4], [2; 4], [4; 4]]);
    assert_eq!(
        refusal(image.read_region([2, 1], [1, 3], &mut column)),
        "[1, 3] pixels at [2, 1] do not lie within an Image2d of [4, 3] in Rgba/Unorm8"
    );
    refusal(image.read_region([usize::MAX, 0], [1, 3], &mut column));
    Ok(())
}

#[test]
fn a_fill_takes_the_colour_as_a_kernel_sees_it() -> Result<()> {
    let mut image = Image2d::zeros(context(), [3, 2], BYTES)?;
    image.fill([1.0f32, 0.0, 0.2, 1.0])?;
    assert_eq!(image.to_vec::<[u8; 4]>()?, [[255, 0, 51, 255]; 6]);
    assert_contains(&refusal(image.fill([255u8; 4])), "is four `f32`, not `u8`");
    refusal(image.fill([[1.0f32; 2]; 4]));

    let signed = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Int16);
    let mut image = Image2d::zeros(context(), [3, 2], signed)?;
    image.fill([-1, 2, 3, 4])?;
    assert_eq!(image.to_vec::<Short4>()?, [[-1, 2, 3, 4]; 6]);
    Ok(())
}

#[test]
fn samplers_address_and_filter() -> Result<()> {
    let image = Image2d::upload(context(), [4, 1], FLOAT, &ramp(5)[1..])?;
    let sample = |sampler: Result<Sampler>, x: f32| -> Result<f32> {
        let mut out = context().zeros::<Float4>(1)?;
        // SAFETY: each sampler defines reads outside the image.
        unsafe {
            kernel("sample").launch(1, args![&image, &sampler?, Float2::new([x, 0.5]), &mut out])?
        };
        Ok(out.to_vec()?[0][0])
    };
    let pixels = |addressing, filter| Sampler::new(context(), addressing, filter);
    assert_eq!(
        sample(pixels(Addressing::ClampToEdge, Filter::Nearest), 9.0)?,
        4.0
    );
    assert_eq!(
        sample(pixels(Addressing::Clamp, Filter::Nearest), 9.0)?,
        0.0
    );
    assert_eq!(
        sample(pixels(Addressing::ClampToEdge, Filter::Linear), 1.0)?,
        1.5
    );
    let repeating = Sampler::normalized(context(), Addressing::Repeat, Filter::Nearest);
    assert_eq!(sample(repeating, 1.375)?, 2.0);
    assert_contains(
        &refusal(pixels(Addressing::Repeat, Filter::Nearest)),
        "`Sampler::normalized`",
    );

    let foreign = Sampler::new(&Context::new()?, Addressing::Clamp, Filter::Nearest);
    assert_contains(
        &refusal(sample(foreign, 0.0)),
        "`sampler`: the sampler belongs to another context",
    );
    Ok(())
}

#[test]
fn transfers_check_the_pixel_type_and_the_length() -> Result<()> {
    let mut image = Image2d::zeros(context(), [2, 2], FLOAT)?;
    assert_eq!(
        refusal(image.to_vec::<u32>()),
        "the pixels of an Image2d of [2, 2] in Rgba/Float are not `u32`. Use `[f32; 4]` or `f32`."
    );
    refusal(image.to_vec::<[f32; 3]>());
    refusal(image.to_vec::<[f32; 0]>());
    assert_eq!(
        refusal(image.write(&[0.0f32; 4])),
        "[2, 2] pixels of Rgba/Float are 16 elements of `f32`, and the slice has 4"
    );
    refusal(image.read(&mut [[0.0f32; 4]; 5]));
    refusal(image.copy_to_buffer(&mut context().zeros::<f32>(15)?));
    refusal(image.copy_from_buffer(&Context::new()?.zeros::<f32>(16)?));
    refusal(image.copy_from(&Image2d::zeros(context(), [2, 2], BYTES)?));
    refusal(Image2d::upload(context(), [2, 2], BYTES, &[0u8; 15]));
    Ok(())
}

#[test]
fn sizes_and_formats_that_the_device_lacks_are_refused() {
    assert_eq!(
        refusal(Image2d::zeros(context(), [4, 0], BYTES)),
        "cannot create an Image2d of [4, 0] in Rgba/Unorm8: OpenCL has no empty images"
    );
    assert_contains(
        &refusal(Image3d::zeros(context(), [usize::MAX; 3], BYTES)),
        "allows at most [",
    );
    let impossible = ImageFormat::new(ChannelOrder::Rgba, ChannelType::Unorm565);
    let error = Image2d::zeros(context(), [2, 2], impossible).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert_contains(&error.to_string(), "`Image2d::formats`");
}

#[test]
fn every_listed_format_starts_as_zeros_and_keeps_its_pixels() -> Result<()> {
    fn check<P: Pixel + PartialEq>(format: ImageFormat) -> Result<()> {
        let len = 6 * format.pixel_size() / size_of::<P>();
        let mut pixels = vec![P::zeroed(); len];
        bytemuck::cast_slice_mut::<P, u8>(&mut pixels).fill(0x35);
        assert!(
            Image2d::upload(context(), [3, 2], format, &pixels)?.to_vec::<P>()? == pixels,
            "{format}"
        );
        let zeros = Image2d::zeros(context(), [3, 2], format)?.to_vec::<P>()?;
        assert!(zeros == vec![P::zeroed(); len], "{format}");
        Ok(())
    }
    let formats = Image2d::formats(context())?;
    assert!(formats.contains(&BYTES) && formats.contains(&FLOAT));
    for format in formats {
        use ChannelType as Type;
        match format.channel_type {
            Type::Unorm8 | Type::Uint8 => check::<u8>(format),
            Type::Snorm8 | Type::Int8 => check::<i8>(format),
            Type::Snorm16 | Type::Int16 => check::<i16>(format),
            Type::Uint32 | Type::Unorm101010 => check::<u32>(format),
            Type::Int32 => check::<i32>(format),
            Type::Half => check::<Half>(format),
            Type::Float => check::<f32>(format),
            _ => check::<u16>(format),
        }?;
    }
    Ok(())
}

#[test]
fn parameters_behind_typedefs_take_their_arguments() -> Result<()> {
    let image = Image2d::upload(context(), [4, 1], FLOAT, &ramp(4))?;
    let sampler = Sampler::new(context(), Addressing::ClampToEdge, Filter::Nearest)?;
    let mut out = context().zeros::<f32>(1)?;
    for name in ["typedefs", "image_typedef", "sampler_typedef"] {
        out.fill(0.0)?;
        // SAFETY: the arguments have the parameters' types, and the sampler clamps.
        let launched =
            unsafe { kernel(name).launch(1, args![&image, &sampler, [2, 0], 10.0f32, &mut out]) };
        if name != "typedefs" && context().device().platform().version().contains("PoCL") {
            assert_contains(&launched.unwrap_err().to_string(), "behind a typedef");
        } else {
            assert_eq!(launched.and_then(|()| out.to_vec())?, [20.0]);
        }
    }
    Ok(())
}

#[test]
fn image_arguments_are_checked() -> Result<()> {
    let image = Image2d::zeros(context(), [4, 4], FLOAT)?;
    assert_contains(
        &refusal(pick("pick_3d", &image)),
        "takes `image3d_t`, and was given an Image2d",
    );
    refusal(pick("pick_3d", Arg::buffer(&context().zeros::<f32>(4)?)));
    let foreign = Image1d::zeros(&Context::new()?, 4, FLOAT)?;
    assert_contains(
        &refusal(pick("pick_1d", &foreign)),
        "`in`: the image belongs to another context",
    );
    Ok(())
}

#[test]
fn images_and_samplers_may_be_dropped_once_they_are_enqueued() -> Result<()> {
    let keep_busy =
        || crate::queues::start_slow_write(&mut context().zeros(1)?, &context().queue());
    let first = |out: &Buffer<Float4>| {
        // Overwrites whatever the driver has freed too early.
        let _others: Vec<_> = (1..1024).map(|len| vec![0xffu8; len]).collect();
        out.to_vec().map(|out| out[0][0])
    };
    let mut out = context().zeros(1)?;

    let image = Image2d::upload(context(), [4, 1], FLOAT, &ramp(4))?;
    let sampler = Sampler::new(context(), Addressing::Clamp, Filter::Linear)?;
    keep_busy()?;
    // SAFETY: the read is inside the image, and one work-item writes one element.
    unsafe {
        kernel("sample").launch(
            1,
            args![&image, &sampler, Float2::new([2.0, 0.5]), &mut out],
        )?
    };
    drop((image, sampler));
    assert_eq!(first(&out)?, 1.5);

    let view = Image1dBuffer::new(&context().upload(&ramp(5))?, FLOAT)?;
    keep_busy()?;
    // SAFETY: as above.
    unsafe { kernel("pick_1d_buffer").launch(1, args![&view, &mut out])? };
    drop(view);
    assert_eq!(first(&out)?, 3.0);
    Ok(())
}

#[test]
fn a_region_is_copied_between_images_and_within_one() -> Result<()> {
    let indices = |pixels: Vec<Float4>| Vec::from_iter(pixels.iter().map(|pixel| pixel[0] as u8));
    let mut source = Image2d::upload(context(), [3, 3], FLOAT, &ramp(9))?;
    let mut target = Image2d::zeros(context(), [4, 2], FLOAT)?.on(&Queue::new(context())?)?;
    target.copy_region_from([2, 0], [2, 2], &source, [1, 1])?;
    target.copy_region_from([4, 0], [0, 2], &source, [0, 0])?;
    assert_eq!(indices(target.to_vec()?), [0, 0, 4, 5, 0, 0, 7, 8]);
    source.copy_region_within([1, 1], [2, 2], [0, 0])?;
    source.copy_region_within([0, 0], [1, 1], [2, 2])?;
    assert_eq!(indices(source.to_vec()?), [4, 1, 2, 3, 0, 1, 6, 3, 4]);

    macro_rules! last_to_first {
        ($($name:ident, $size:expr, $one:expr, $first:expr;)*) => {$(
            let source = $name::upload(context(), $size, FLOAT, &ramp(8))?;
            let mut target = $name::zeros(context(), $size, FLOAT)?;
            target.copy_region_from($first, $one, &source, $size.map(|size| size - 1))?;
            assert_eq!(indices(target.to_vec()?), [7, 0, 0, 0, 0, 0, 0, 0], "{target:?}");
        )*};
    }
    last_to_first! {
        Image1dArray, [4, 2], [1; 2], [0; 2];
        Image2dArray, [2, 2, 2], [1; 3], [0; 3];
        Image3d, [2, 2, 2], [1; 3], [0; 3];
    }

    refusal(target.copy_region_from([3, 0], [2, 2], &source, [0, 0]));
    refusal(target.copy_region_from([0, 0], [2, 2], &source, [usize::MAX, 0]));
    let bytes = Image2d::zeros(context(), [4, 2], BYTES)?;
    let message = refusal(target.copy_region_from([0, 0], [1, 1], &bytes, [0, 0]));
    assert_contains(&message, "their formats differ");
    Ok(())
}
