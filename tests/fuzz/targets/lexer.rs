//! Any text splits into tokens that are in order and made of whole characters.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(tollgate_syntax::count_tokens(text) <= 2 * text.len() + 1);
    let mut end = 0;
    for (range, _) in tollgate_syntax::highlight(text) {
        assert!(range.start >= end && text.get(range.clone()).is_some(), "{range:?} after {end}");
        end = range.end;
    }
});
