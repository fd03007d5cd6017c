//! Both sides of each limit, on a stack of 2 MiB.

use tollgate_syntax::{MOST_ERRORS, MOST_NESTING, SourceMap};

use crate::messages;

fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

/// An opening and a closing that together add one level, or two for a computed key.
const LEVELS: &[(&str, &str)] = &[
    ("(", ")"),
    ("[", "]"),
    ("{a: ", "}"),
    ("{[", "]: 0}"),
    ("{ 0; ", "}"),
    ("f(", ")"),
    ("a[", "]"),
    ("f\"{ ", " }\""),
    ("if true { ", " }"),
    ("if ", " {}"),
    ("match ", " {}"),
    ("match 0 { _ => ", " }"),
    ("try {} catch { ", " }"),
    ("while true { ", " }"),
    ("fn f() { ", " }"),
    ("x => ", ""),
    ("lazy ", ""),
    ("- ", ""),
    ("!", ""),
    ("1 ** ", ""),
    ("throw ", ""),
    ("return ", ""),
    ("a || b && c == d ?? e .. f | g ^ h & i << j + k * l.m(", ")"),
];

#[test]
fn source_nests_exactly_as_deep_as_the_limit() {
    on_small_stack(|| {
        for &(opening, closing) in LEVELS {
            let deepest = if opening == "{[" { MOST_NESTING / 2 } else { MOST_NESTING };
            let nest = |depth: usize| messages(&format!("{}1{}", opening.repeat(depth), closing.repeat(depth)));
            assert_eq!(nest(deepest), [""; 0], "{opening}");
            for depth in [deepest + 1, 20_000] {
                assert_eq!(nest(depth), ["the source nests more than 256 deep"], "{opening}");
            }
        }
    });
}

#[test]
fn patterns_count_towards_the_same_limit() {
    on_small_stack(|| {
        let nest = |depth: usize| messages(&format!("let {}a{} = 1", "[".repeat(depth), "]".repeat(depth)));
        assert_eq!(nest(MOST_NESTING), [""; 0]);
        assert_eq!(nest(MOST_NESTING + 1), ["the source nests more than 256 deep"]);
    });
}

#[test]
fn chains_may_be_any_length() {
    on_small_stack(|| {
        for (link, end) in [
            ("-a ** 2 + ", "1"),
            ("a == 1 || ", "b"),
            ("a ?? ", "b"),
            ("a().", "b"),
            ("if a {} else ", "{}"),
            ("let a = x => lazy x\n", ""),
        ] {
            assert_eq!(messages(&(link.repeat(10_000) + end)), [""; 0], "{link}");
        }
        assert_eq!(messages(&format!("'{}'", r"\u00e9".repeat(100_000))), [""; 0]);
        assert_eq!(messages(&format!("match a {{ {}0 => 0 }}", "1 | ".repeat(10_000))), [""; 0]);
    });
}

#[test]
fn an_error_deep_inside_is_found_without_backtracking() {
    on_small_stack(|| {
        for &(opening, closing) in LEVELS {
            let text = format!("{}@{}", opening.repeat(100), closing.repeat(100));
            assert_eq!(messages(&text), ["`@` (U+0040) has no meaning here"], "{opening}");
        }
    });
}

#[test]
fn errors_are_capped() {
    for line in ["let = 1\n", "'\\q'\n", "# comment\n"] {
        for (lines, errors) in [(MOST_ERRORS - 1, MOST_ERRORS - 1), (MOST_ERRORS, MOST_ERRORS), (1000, MOST_ERRORS)] {
            assert_eq!(messages(&line.repeat(lines)).len(), errors, "{line}");
        }
    }
}

#[test]
fn source_size_is_capped() {
    assert!(SourceMap::default().add("", &" ".repeat(SourceMap::MOST_BYTES)).is_ok());
    assert!(SourceMap::default().add("", &" ".repeat(SourceMap::MOST_BYTES + 1)).is_err());
}
