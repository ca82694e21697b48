//! A bundle that the first release baked stays fresh, and stays enough without its source.

macro_rules! programs {
    ($module:ident, $file:literal) => {
        mod $module {
            clbake::cl_program! {
                pub mod format1 = [$file],
                include = ["ui"],
                define(UNUSED = 1.5f32, "TWICE(x)" = "2 * (x)"),
                variants(single(REAL = "float"), whole(REAL = "long")),
                runtime_define(WIDTH: u32 in [640, 1280]),
                options = "-cl-mad-enable",
                binary_only = true,
            }
        }
    };
}
programs!(with_source, "ui/format1.cl");
programs!(without_source, "gone/format1.cl");

use clbake::{Bool, Context, ErrorKind, Image2d, Local, Sampler};
use without_source::format1::whole::*;

fn main() -> clbake::Result<()> {
    let constants: (i32, u64, u8, f32) = (consts::NEGATIVE, consts::WIDE, consts::SMALL, consts::THIRD);
    assert_eq!(constants, (-3, 0xff_ffff_ffff, 7, 1.0 / 3.0));
    assert_eq!((size_of::<Cell>(), std::mem::offset_of!(Cell, anon0)), (48, 32));
    let _ = |from: &Image2d, to: &mut Image2d, sampler: &Sampler| {
        let _ = PaintArgs { from, to, sampler };
    };

    let ctx = Context::new()?;
    let cell = Cell { live: Bool::TRUE, anon0: CellAnon0 { level: Level::HIGH }, ..Default::default() };
    let mut out = ctx.zeros::<i64>(2)?;
    let args = StepCellsArgs {
        cells: &ctx.upload(&[cell])?,
        table: &ctx.upload(&[10])?,
        raw: &mut ctx.zeros::<u8>(1)?,
        scratch: Local::new(1),
        out: &mut out,
        add: 100,
    };
    match load(&ctx, Defines { WIDTH: 1280 }) {
        Ok(program) => {
            // SAFETY: each work-item reads the first inputs and writes its own element.
            unsafe { program.step_cells()?.launch(2, args)? };
            assert_eq!(out.to_vec()?, [1387; 2]);
        }
        // The device takes neither NVIDIA's code nor SPIR-V.
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::NotBaked);
            for target in ["nvidia:sm_90 cubin", "nvidia:sm_90 PTX", "SPIR-V"] {
                assert!(error.to_string().contains(target), "{error}");
            }
        }
    }
    Ok(())
}
