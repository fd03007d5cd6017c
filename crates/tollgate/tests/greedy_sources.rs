//! The memory that reading a script takes, as the allocator sees it. The count is the whole process's, so this file has
//! one test.

use std::alloc::System;
use std::fmt::{self, Write};

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tollgate::{Engine, Program};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// The start, the piece that is repeated and the end of sources that ask the most of each byte.
const GREEDY: [[&str; 3]; 5] = [
    ["match input {", "1|", "2 => 0 }"],
    ["input", ".a", " ?? 0"],
    ["lazy let a = 1; () => ", "a+", "a"],
    ["(", "1,", ") => 0"],
    ["[", "a=>a,", "]"],
];

fn held() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

/// What a piece of work gives, and all that it allocates, whether or not it frees that again.
fn allocated<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = ALLOCATOR.stats().bytes_allocated;
    (work(), ALLOCATOR.stats().bytes_allocated - before)
}

/// A program, and the memory that it holds.
fn compiled(source: &str) -> (Program, usize) {
    let (engine, before) = (Engine::new(), held());
    let program = engine.compile("a.toll", source).unwrap();
    (program, held() - before)
}

/// Throws text away, and notes the most memory that was held while any was written.
struct Sink(usize);

impl Write for Sink {
    fn write_str(&mut self, _: &str) -> fmt::Result {
        self.0 = self.0.max(held());
        Ok(())
    }
}

#[test]
fn memory_is_in_proportion_to_the_source() {
    programs_are_small_and_know_their_size();
    a_listing_is_never_held_whole();
    a_warning_takes_nothing_for_the_lines_above_it();
    a_source_over_the_limit_is_not_read();
}

fn programs_are_small_and_know_their_size() {
    for [start, piece, end] in GREEDY {
        let sizes = [1_000, 80_000, 120_000].map(|bytes| {
            let (program, held) = compiled(&[start, &piece.repeat(bytes / piece.len()), end].concat());
            assert!(
                program.memory_bytes().abs_diff(held) < held / 10,
                "{piece}: {}, not {held}",
                program.memory_bytes()
            );
            held
        });
        let per_byte = (sizes[2] - sizes[1]) / 40_000;
        assert!(per_byte <= 150, "{piece}: {per_byte} bytes for each of the source");
    }
}

fn a_listing_is_never_held_whole() {
    let source = format!("let a = input; {}a", "-a+".repeat(60_000));
    let inspection = compiled(&source).0.inspect();
    let listings: [&dyn fmt::Display; 3] =
        [&inspection.display_ir(), &inspection.display_dot(), &inspection.display_bytecode()];
    for listing in listings {
        let (before, mut sink) = (held(), Sink(0));
        write!(sink, "{listing}").unwrap();
        assert!(sink.0 - before < 20 * source.len(), "{} bytes", sink.0 - before);
    }
}

fn a_warning_takes_nothing_for_the_lines_above_it() {
    let (program, _) = compiled(&("\n".repeat(1_000_000) + "1\n2"));
    let (drawn, bytes) = allocated(|| program.warnings()[0].render(false));
    assert!(drawn.contains(" 1000001 │ 1") && bytes < 20_000, "{bytes} bytes for {drawn}");
}

fn a_source_over_the_limit_is_not_read() {
    let (engine, source) = (Engine::new(), "1\n".repeat(500_000));
    let (refused, bytes) = allocated(|| engine.compiler().source_limit(source.len() - 1).compile("a.toll", &source));
    assert!(refused.is_err() && bytes < 20_000, "{bytes} bytes");
}
