//! Any text that compiles keeps the promises under small limits.

#![no_main]

use libfuzzer_sys::Corpus;
use tollgate_tests::{Limits, Script, check_modes};

libfuzzer_sys::fuzz_target!(|text: &str| -> Corpus {
    let Ok(script) = Script::new(text) else { return Corpus::Reject };
    check_modes(&script, Limits { cost: 20_000, ..Limits::SMALL });
    Corpus::Keep
});
