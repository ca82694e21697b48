//! Reloading, on copies of the files. `cli/tests/reload` edits those of a real application.

use std::fs;

use clbake::{
    __private::{DefineValue, Reloadable, reload},
    Context, Error, ErrorKind, KernelHandle, Program, Result, cl_program,
};
use tempfile::TempDir;

cl_program! {
    mod live = "tests/programs/kernels/live.cl",
    runtime_define(SCALE: i32),
    reload = true,
}

const KERNEL: &str = "tests/programs/kernels/live.cl";
const HEADER: &str = "tests/programs/kernels/include/live.h";

struct Running {
    folder: TempDir,
    program: Program,
}

impl Running {
    fn start() -> Self {
        let program = live::load(&Context::new().unwrap(), live::Defines { SCALE: 10 });
        let running = Self {
            folder: TempDir::new().unwrap(),
            program: Program::clone(&program.unwrap()),
        };
        running.restore();
        running
    }

    fn restore(&self) {
        for (path, text) in live::__RELOADABLE.inputs {
            self.write(path, text);
        }
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    #[track_caller]
    fn edit(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.folder.path().join(path)).unwrap();
        assert!(text.contains(old), "{old}");
        self.write(path, &text.replace(old, new));
    }

    fn reload(&self) -> Result<Option<Program>> {
        let copies = Reloadable {
            root: self.folder.path().to_str().unwrap().to_owned().leak(),
            ..live::__RELOADABLE
        };
        let embedded = live::AnswerKernel::__declaration().0;
        let defines = [("SCALE", DefineValue::from(10))];
        reload(&self.program, embedded, &copies, &defines)
    }

    #[track_caller]
    fn picks_up(&mut self) -> i32 {
        self.program = self.reload().unwrap().expect("the edit was missed");
        assert!(self.reload().unwrap().is_none());
        answer(&self.program)
    }

    #[track_caller]
    fn refuses(&self, kind: ErrorKind, parts: &[&str]) -> Error {
        let error = self.reload().unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        for part in parts {
            assert!(error.to_string().contains(part), "no {part} in {error}");
        }
        assert!(self.reload().unwrap().is_none(), "{error} came twice");
        error
    }
}

fn answer(program: &Program) -> i32 {
    let mut kernel: live::AnswerKernel = program.kernel_as("answer").unwrap();
    let out = &mut program.context().zeros(1).unwrap();
    // SAFETY: every version of the kernel writes one element.
    unsafe { kernel.launch(1, live::AnswerArgs { out, a: 3, b: 4 }) }.unwrap();
    out.to_vec().unwrap()[0].first
}

#[test]
fn a_proof_does_not_carry_over_to_an_edited_file() -> Result<()> {
    let mut running = Running::start();
    let run = |program: &Program| {
        let mut kernel: live::AnswerKernel = program.kernel_as("answer")?;
        let out = &mut program.context().zeros(1)?;
        kernel.run(1, live::AnswerArgs { out, a: 3, b: 4 })
    };
    run(&running.program)?;
    running.edit(KERNEL, "* SCALE", "+ SCALE");
    running.picks_up();
    let error = run(&running.program).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("was reloaded"), "{error}");
    Ok(())
}

#[test]
fn edits_of_kernels_and_headers_are_picked_up() {
    let mut running = Running::start();
    let first = running.program.clone();
    assert!(running.reload().unwrap().is_none());

    running.edit(KERNEL, "* SCALE", "* -SCALE");
    assert!(running.reload().unwrap().is_some(), "for another clone");
    assert_eq!(running.picks_up(), -70);
    assert_eq!(running.program.origin().to_string(), "source (reloaded)");
    running.edit(HEADER, "BIAS = 0", "BIAS = 1");
    assert_eq!(running.picks_up(), -80);
    running.restore();
    assert_eq!((running.picks_up(), answer(&first)), (70, 70));
}

#[test]
fn what_the_host_does_not_see_may_change() {
    let mut running = Running::start();
    running.edit(KERNEL, "int unused;", "float other[3];");
    running.edit(KERNEL, "Pair *out,", "Pair *restrict out, /* note */\n");
    running.edit(KERNEL, "combine(a, b)", "combine(a, b, NEW)");
    running.edit(HEADER, "int b) { return a +", "int b, int c) { return c *");
    running.edit(
        KERNEL,
        "#define",
        "#define NEW 2\nkernel void added(global int *x) {}\n#define",
    );
    assert_eq!(running.picks_up(), 80);
    running.program.kernel("added").unwrap();
}

#[test]
fn saving_with_other_line_ends_is_no_edit() {
    let running = Running::start();
    running.edit(HEADER, "\n", "\r\n");
    running.edit(HEADER, "#pragma", "\u{feff}#pragma");
    assert!(running.reload().unwrap().is_none());
}

#[test]
fn a_mistake_is_reported_once_and_can_be_mended() {
    let mut running = Running::start();
    running.edit(HEADER, "a + b", "a + nowhere");
    running.refuses(
        ErrorKind::Build,
        &["cannot reload `live`", "live.h:8:", "nowhere"],
    );
    // This hides the kernels from anything but a parser.
    running.edit(HEADER, "nowhere + BIAS; }", "b;");
    running.refuses(ErrorKind::Build, &["live.cl:"]);
    assert_eq!(answer(&running.program), 70);
    running.restore();
    assert!(running.reload().unwrap().is_none());

    running.edit(HEADER, "constant int BIAS = 0;", "#include \"bias.h\"");
    running.refuses(ErrorKind::Build, &["live.h:6:", "bias.h"]);
    running.write(&HEADER.replace("live", "bias"), "constant int BIAS = 2;");
    assert_eq!(running.picks_up(), 90);

    fs::remove_file(running.folder.path().join(KERNEL)).unwrap();
    running.refuses(ErrorKind::Build, &[KERNEL]);
}

#[test]
fn a_change_to_the_interface_is_refused() {
    let running = Running::start();
    for (path, old, new, message) in [
        (
            KERNEL,
            "int a, int b",
            "int b, int a",
            "live.cl:13:13: `answer` has changed",
        ),
        (KERNEL, "int b)", "uint b)", "`answer` has changed"),
        (KERNEL, "size(1,", "size(2,", "`answer` has changed"),
        (KERNEL, "void answer", "void reply", "`answer` is gone"),
        (KERNEL, "COUNT 4", "COUNT 5", "`COUNT` has changed"),
        (KERNEL, "SPARE = 7", "SPARE = 8", "`SPARE` has changed"),
        (
            HEADER,
            "int second;",
            "float second;",
            "live.h:4:76: `Pair` has changed",
        ),
        (HEADER, "aligned(8)", "aligned(16)", "`Pair` has changed"),
        (HEADER, "int number", "float number", "`number` has changed"),
        (HEADER, "once\n", "once\n#pragma pack(1)\n", "has changed"),
    ] {
        running.edit(path, old, new);
        running.refuses(ErrorKind::InterfaceChanged, &[message, "rebuild"]);
        running.restore();
    }
    assert_eq!(answer(&running.program), 70);
}

/// The tested drivers define `__clang_major__`, and the macro does not.
#[test]
fn a_change_that_only_this_device_sees_is_refused() {
    let running = Running::start();
    let for_drivers = |theirs: &str, ours: &str| {
        format!("\n#if __clang_major__ > 1\n{theirs}\n#else\n{ours}\n#endif\n")
    };
    let number = "typedef int number;";
    running.edit(HEADER, number, &for_drivers("typedef long number;", number));
    running.refuses(ErrorKind::Build, &["this device sees another `Pair`"]);

    running.restore();
    let attribute = "__attribute__((reqd";
    running.edit(
        KERNEL,
        attribute,
        &format!("#if !(__clang_major__ > 1)\n{attribute}"),
    );
    running.edit(KERNEL, "SCALE;\n}", "SCALE;\n}\n#endif");
    running.refuses(
        ErrorKind::InterfaceChanged,
        &["no longer has the kernel `answer`"],
    );
}
