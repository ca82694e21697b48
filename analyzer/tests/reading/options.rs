//! Options and defines as people paste them.

use clbake_frontend::{Define, Request, Std};

use crate::program::program;

#[test]
fn defines_folders_and_the_version_go_to_their_fields() {
    let mut request = Request::default();
    assert_eq!(request.driver_options(), "-cl-std=CL1.2");
    let options =
        r#"-DA -D B=2 -D "C=a + b" -DD=\"text\" -DE -U E -Ia\b -I 'c d' -cl-std=cl2.0 -w -x clc"#;
    request.add_options(options).unwrap();
    let defines: Vec<_> = request
        .defines
        .iter()
        .map(|define| (define.name(), define.value()))
        .collect();
    assert_eq!(
        defines,
        [("A", "1"), ("B", "2"), ("C", "a + b"), ("D", "\"text\"")]
    );
    assert_eq!(request.include, [r"a\b", "c d"]);
    assert_eq!(request.std, Std::Cl20);
    assert_eq!(request.driver_options(), "-cl-std=CL2.0 -w -x clc");
}

#[test]
fn of_two_defines_the_later_counts() {
    assert_eq!(
        program("F(2)").options("-DF=1 -D'F(x)=x+x'").tokens(),
        "2 + 2"
    );
}

#[test]
fn a_malformed_option_changes_nothing() {
    for (options, message) in [
        ("-w -D", "`-D` needs an operand, as in `-D TILE=16`"),
        (
            "-w -D1X",
            "`1X` is not the name of a macro; write it like `TILE` or `MAX(a, b)`",
        ),
        (
            "-w -D 'A",
            "the options open a ' quote that they do not close",
        ),
        (
            "-w -cl-std=2.0",
            "`2.0` is not a version of OpenCL C; use CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 or CL3.1",
        ),
        (
            "-DA=1 + 2",
            "`+` is not an option; options start with `-`, and a value with spaces needs quotes, as in `-D \"SUM=a + b\"`",
        ),
    ] {
        let mut request = Request::default();
        assert_eq!(request.add_options(options).unwrap_err(), message);
        assert_eq!(request, Request::default());
    }
}

#[test]
fn a_value_stays_on_its_line() {
    let value = |text| Define::new("A", text).map(|define| define.value().to_owned());
    assert_eq!(
        value("1 // one\r\n#include \"//x\"").unwrap(),
        "1   #include \"//x\""
    );
    assert_eq!(
        value("1 /*").unwrap_err(),
        "the value of `A` opens a comment that it does not close"
    );
    assert_eq!(
        value("1 \\").unwrap_err(),
        "the value of `A` ends with a backslash"
    );
    assert!(Define::new("A\n#error", "").is_err());
}

#[test]
fn the_newest_version_has_its_macros() {
    let versions =
        program("__OPENCL_C_VERSION__ __OPENCL_VERSION__ CL_VERSION_3_1").options("-cl-std=CL3.1");
    assert_eq!(versions.tokens(), "310 310 310");
    assert_eq!(versions.request.driver_options(), "-cl-std=CL3.1");
}
