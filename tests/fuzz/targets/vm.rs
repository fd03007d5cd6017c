//! Any text that compiles keeps the promises under small limits.

#![no_main]

use libfuzzer_sys::Corpus;
use tollgate_tests::{Limits, Script, check_memory, check_modes};

libfuzzer_sys::fuzz_target!(|text: &str| -> Corpus {
    let Ok(script) = Script::new(text) else { return Corpus::Reject };
    let limits = Limits { cost: 20_000, ..Limits::SMALL };
    let whole = check_modes(&script, limits);
    [6_000, 7_000, 9_000].into_iter().for_each(|memory| check_memory(&script, limits, &whole, memory));
    Corpus::Keep
});
