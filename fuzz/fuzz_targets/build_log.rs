//! Any text that a driver gives as its log is read without a panic.

#![no_main]

libfuzzer_sys::fuzz_target!(|log: &str| {
    let (text, diagnostics) = clbake::__private::read_log(log, None);
    assert!(diagnostics.len() <= log.lines().count());
    assert!(text.lines().count() >= diagnostics.len());
});
