use clbake::*;

use crate::{build, context, kernel};

#[test]
fn vectors_have_the_size_and_alignment_that_the_device_gives_them() -> Result<()> {
    macro_rules! layouts {
        ($($name:ident)*) => { [$((stringify!($name), [size_of::<$name>(), align_of::<$name>()])),*] };
    }
    let layouts = layouts!(
        Char2 Char3 Char4 Char8 Char16 Uchar2 Uchar3 Uchar4 Uchar8 Uchar16
        Short2 Short3 Short4 Short8 Short16 Ushort2 Ushort3 Ushort4 Ushort8 Ushort16
        Int2 Int3 Int4 Int8 Int16 Uint2 Uint3 Uint4 Uint8 Uint16
        Long2 Long3 Long4 Long8 Long16 Ulong2 Ulong3 Ulong4 Ulong8 Ulong16
        Half2 Half3 Half4 Half8 Half16 Float2 Float3 Float4 Float8 Float16
        Double2 Double3 Double4 Double8 Double16
    );
    let mut source = String::from("kernel void layouts(global uint2 *out) {\n");
    for (name, _) in layouts {
        // Not every device has these two, and OpenCL C lays them out as integers of their size.
        let name = name
            .to_lowercase()
            .replace("half", "short")
            .replace("double", "long");
        source += &format!("*out++ = (uint2)((uint)sizeof({name}), (uint)__alignof__({name}));\n");
    }
    let mut out = context().zeros::<Uint2>(layouts.len())?;
    let mut kernel = build(context(), &(source + "}")).kernel("layouts")?;
    // SAFETY: one work-item writes one element for each type.
    unsafe { kernel.launch(1, args![&mut out])? };
    // Against the specification, PoCL 3.1 on Arm aligns nothing to more than 16 bytes.
    let aligns_less =
        cfg!(target_arch = "aarch64") && context().device().driver_version() == "3.1+debian";
    for ((name, [size, align]), theirs) in layouts.into_iter().zip(out.to_vec()?) {
        let ours = [size, if aligns_less { align.min(16) } else { align }];
        assert_eq!(ours, theirs.map(|bytes| bytes as usize), "{name}");
    }
    Ok(())
}

#[test]
fn a_vector_of_three_ignores_its_padding() {
    let padded: Int3 = bytemuck::cast([1, 2, 3, 99]);
    assert_eq!(padded, Int3::new([1, 2, 3]));
    assert_eq!(format!("{padded:?}"), "[1, 2, 3]");
    assert_eq!(padded.into_iter().sum::<i32>(), 6);
    assert!(padded < Int3::from([1, 3, 0]));
    assert_eq!(bytemuck::cast::<_, [i32; 4]>(Int3::splat(5)), [5, 5, 5, 0]);
    assert_eq!(<[i32; 3]>::from(Int3::default()), [0; 3]);
}

#[test]
fn vectors_pass_by_value_and_in_buffers() -> Result<()> {
    let mut data = context().upload(&[Float3::new([1.0, 2.0, 3.0]); 2])?;
    // SAFETY: one element for each work-item.
    unsafe { kernel("scale").launch(2, args![&mut data, Float3::new([2.0, 3.0, 4.0])])? };
    assert_eq!(data.to_vec()?, [[2.0, 6.0, 12.0]; 2]);
    Ok(())
}

#[test]
fn every_half_survives_a_round_trip() {
    for bits in 0..=u16::MAX {
        let half = Half::from_bits(bits);
        let back = Half::from_f32(half.to_f32());
        if bits & 0x7fff > 0x7c00 {
            assert!(half.to_f64().is_nan() && back.to_f32().is_nan() && half != back);
        } else {
            assert_eq!(back.to_bits(), bits);
        }
    }
    let values = [0x0001, 0x3c00, 0x7bff, 0xfc00].map(|bits| Half::from_bits(bits).to_f64());
    assert_eq!(
        values,
        [1.0 / 16_777_216.0, 1.0, 65504.0, f64::NEG_INFINITY]
    );
}

#[test]
fn half_rounds_once_to_nearest_and_ties_to_even() {
    for low in 0..0x7c00 {
        let above = if low == 0x7bff {
            65536.0
        } else {
            Half::from_bits(low + 1).to_f64()
        };
        let tie = (Half::from_bits(low).to_f64() + above) / 2.0;
        let rounded = [tie.next_down(), tie, tie.next_up()].map(|x| Half::from_f64(x).to_bits());
        assert_eq!(rounded, [low, low + low % 2, low + 1]);
        assert_eq!(Half::from_f64(-tie).to_bits(), rounded[1] | 0x8000);
    }
    let extremes = [f64::MAX, 1e-300, f64::MIN_POSITIVE / 2.0];
    assert_eq!(
        extremes.map(|x| Half::from_f64(x).to_bits()),
        [0x7c00, 0, 0]
    );
}

#[test]
fn half_agrees_with_the_device() -> Result<()> {
    let values: Vec<f32> = (-200..200).map(|i| i as f32 * 1.37 + 0.01).collect();
    let mut out = context().zeros::<Half>(values.len())?;
    // SAFETY: one element of each buffer for each work-item.
    unsafe {
        kernel("to_half").launch(values.len(), args![&context().upload(&values)?, &mut out])?
    };
    assert_eq!(
        out.to_vec()?,
        values.into_iter().map(Half::from_f32).collect::<Vec<_>>()
    );
    Ok(())
}

#[test]
fn half_and_bool_compare_and_print_as_their_values() {
    assert_eq!(Half::from_f32(0.0), Half::from_f32(-0.0));
    assert!(Half::from_f32(-2.0) < Half::from_f32(1.0));
    assert_eq!(
        format!("{:?}", Half2::splat(Half::from_f32(1.5))),
        "[1.5, 1.5]"
    );
    assert_eq!((Bool(2), Bool::default()), (Bool::TRUE, false.into()));
    assert_eq!(format!("{:?}", Bool(2)), "true");
}

#[test]
fn unaligned_members_pack() {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[repr(C, packed)]
    struct Packed(u8, Unaligned<Float4>);

    let mut packed = Packed::default();
    packed.1.set(Float4::splat(1.0));
    assert_eq!(size_of::<Packed>(), 17);
    assert_eq!(packed, Packed(0, Float4::splat(1.0).into()));
    assert_eq!(format!("{:?}", packed.1), "[1.0, 1.0, 1.0, 1.0]");
}

#[cfg(feature = "half")]
#[test]
fn buffers_of_f16_go_where_half_does() -> Result<()> {
    use half::f16;

    struct Fields<'a> {
        input: &'a Buffer<Half>,
        output: &'a mut Buffer<Half>,
    }
    let input = context().upload(&[f16::PI; 3])?;
    let mut output = context().zeros::<f16>(3)?;
    let fields = Fields {
        input: &input,
        output: &mut output,
    };
    fields.output.copy_from(fields.input)?;
    assert_eq!(output.to_vec()?, [f16::PI; 3]);
    for bits in (0..=u16::MAX).filter(|&bits| !f16::from_bits(bits).is_nan()) {
        let ours = Half::from(f16::from_bits(bits));
        assert_eq!(ours.to_f32().to_bits(), f16::from(ours).to_f32().to_bits());
    }
    Ok(())
}

#[cfg(feature = "mint")]
#[test]
fn vectors_convert_to_and_from_mint() {
    let point = mint::Point3 {
        x: 1.0,
        y: 2.0,
        z: 3.0,
    };
    assert_eq!(Float3::from(point), [1.0, 2.0, 3.0]);
    assert_eq!(
        mint::Vector2::from(Int2::new([4, 5])),
        mint::Vector2 { x: 4, y: 5 }
    );
    assert_eq!(
        mint::Quaternion::from(Float4::new([0.0, 0.0, 0.0, 1.0])).s,
        1.0
    );
}
