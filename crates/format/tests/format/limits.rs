//! Deep, long and oversized scripts, on a stack of 2 MiB.

use tollgate_format::format;
use tollgate_syntax::MOST_NESTING;

use crate::formatted;

fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn the_deepest_scripts_settle() {
    on_small_stack(|| {
        for (opening, closing) in [
            ("[", "]"),
            ("f(x, ", ")"),
            ("x => ", ""),
            ("if a { ", " }"),
            ("match a { _ => ", " }"),
            ("a || b == c + d.e(", ")"),
        ] {
            let once = formatted(&format!("{}1{}", opening.repeat(MOST_NESTING), closing.repeat(MOST_NESTING)));
            assert!(formatted(&once) == once, "{opening}");
        }
    });
}

#[test]
fn chains_may_be_any_length() {
    on_small_stack(|| {
        for (link, end) in [("a + ", "a"), ("a || ", "a"), ("a().", "b()"), ("if a { b } else ", "{}"), ("a;", "")] {
            let lines = formatted(&(link.repeat(5_000) + end)).lines().count();
            assert!((5_000..=10_001).contains(&lines), "{link}: {lines}");
        }
    });
}

#[test]
fn a_script_that_would_be_too_large_to_compile_is_refused() {
    let text = format!("{}{}{}", "[".repeat(200), "a,".repeat(11_000), "]".repeat(200));
    assert_eq!(format(&text).unwrap_err()[0].message, "once formatted, the script would be over the limit of 4 MiB");
}

#[test]
fn only_syntax_errors_stop_it() {
    assert_eq!(format("a +* b\n[1 2]").unwrap_err().len(), 2);
    assert_eq!(formatted("unknown ;break"), "unknown\nbreak\n");
}
