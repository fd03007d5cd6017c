//! The script that any bytes make compiles, and keeps the promises. With `SHOW` set, it is printed first.

#![no_main]

use tollgate_tests::{Limits, Script, check_limit, check_modes, generate};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&share, choices)) = bytes.split_first() else { return };
    let (source, limits) = (generate(choices), Limits { cost: 20_000, ..Limits::SMALL });
    if std::env::var_os("SHOW").is_some() {
        println!("{source}");
    }
    let script = Script::new(&source).unwrap_or_else(|error| panic!("{}", error.message));
    let whole = check_modes(&script, limits);
    if whole.kind() != Some("memory") {
        check_limit(&script, limits, &whole, whole.cost * u64::from(share) / 256);
    }
});
