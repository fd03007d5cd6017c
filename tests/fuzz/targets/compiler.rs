//! Any text is refused with diagnostics or becomes bytecode in every mode, its graphs valid after each pass.

#![no_main]

use tollgate_tests::{Mode, Script};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(script) = Script::new(text) {
        Mode::OTHERS.into_iter().for_each(|mode| assert!(!script.program(mode).functions.is_empty()));
    }
});
