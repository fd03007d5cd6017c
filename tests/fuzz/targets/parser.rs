//! Any text gives a tree or diagnostics that can be drawn, and one that parses is not taken for incomplete.

#![no_main]

use tollgate_syntax::{Severity, SourceMap, is_incomplete, parse, render};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut sources = SourceMap::default();
    let Ok(file) = sources.add("script.toll", text) else { return };
    let (_, diagnostics) = parse(sources.file(file));
    for diagnostic in &diagnostics {
        assert!(!render(diagnostic, &sources, false).is_empty());
    }
    let parses = diagnostics.iter().all(|diagnostic| diagnostic.severity == Severity::Warning);
    assert!(!(is_incomplete(text) && parses));
});
