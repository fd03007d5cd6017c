//! Arbitrary text never panics, and what comes back is well formed.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use tollgate_syntax::{Diagnostic, KEYWORDS, MOST_ERRORS, Span, highlight, is_incomplete, parse_with_tokens, render};

use crate::parsed;

const WORDS: &str = "a b _ as é 名 1 1.5 2d 0x 1e 'a' f'{a}' , ; : . ?. ... => = += - -- + * ** ! ~ | || & .. ..= ?? \
                     == < ? === ++ -> @ \\ const function not and print \n \n \n \t \r \u{1b} \u{a0} \u{2028} \u{301}";
const STRAYS: &str = "( ) [ ] { } ' \" f' f\" r' ` “ # // /* */ \\u{ \\u {{ }}";

fn words(list: &'static str) -> impl Strategy<Value = String> {
    select(list.split(' ').collect::<Vec<_>>()).prop_map(str::to_owned)
}

/// Mostly balanced, since only then are the parser's own errors reported.
fn soup() -> impl Strategy<Value = String> {
    let word = prop_oneof![40 => words(WORDS), 20 => select(KEYWORDS).prop_map(str::to_owned), 1 => words(STRAYS)];
    let brackets =
        [("", ""), ("(", ")"), ("[", "]"), ("{", "}"), ("f\"{ ", " }\""), ("match a {", "}"), ("if a {", "}")];
    word.prop_recursive(4, 40, 6, move |inner| {
        (select(brackets.to_vec()), vec(inner, 0..6), select(vec![" ", " ", ""]))
            .prop_map(|((open, close), items, gap)| format!("{open}{}{close}", items.join(gap)))
    })
}

fn scraps() -> impl Strategy<Value = String> {
    vec(prop_oneof![words(WORDS), words(STRAYS)], 0..12).prop_map(|words| words.concat())
}

fn is_harmless(text: &str) -> bool {
    text.chars().all(|character| character == '\n' || !character.is_control())
}

fn config() -> Config {
    Config { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_text_parses_or_is_refused(text in prop_oneof![4 => soup(), 1 => scraps()]) {
        let (tree, errors, sources) = parsed(&text);
        prop_assert!(errors.len() <= MOST_ERRORS);
        prop_assert!(errors.is_sorted_by_key(|error| error.span.start));
        prop_assert!(!is_incomplete(&text) || !errors.is_empty());
        prop_assert!(tree.is_whole() || !errors.is_empty());
        for (_, span) in &tree.exprs {
            prop_assert!(span.start <= span.end && !(errors.is_empty() && sources.text(*span).is_empty()));
        }
        let file = sources.file(sources.file_of(tree.top.span));
        let mut end = file.start();
        for token in parse_with_tokens(file).1 {
            prop_assert!(end <= token.span.start && !sources.text(token.span).is_empty());
            prop_assert!(sources.text(Span { start: end, end: token.span.start }).trim().is_empty(), "text is lost");
            end = token.span.end;
        }
        prop_assert!(sources.text(Span { start: end, end: tree.top.span.end }).trim().is_empty(), "the end is lost");
        for error in &errors {
            let shown = render(error, &sources, false);
            prop_assert!(shown.contains("rule.toll:") && is_harmless(&shown), "{shown}");
        }
        let mut end = 0;
        for (range, _) in highlight(&text) {
            prop_assert!(text[end..range.start].trim().is_empty() && text.get(range.clone()).is_some());
            end = range.end;
        }
    }

    #[test]
    fn any_spans_are_drawn(text in soup(), repeats in 1..20_usize, ends in vec((0..400_u32, 0..400_u32), 1..4)) {
        let (_, _, sources) = parsed(&text.repeat(repeats));
        let mut spans = ends.into_iter().map(|(start, end)| Span { start, end });
        let error = Diagnostic::error(spans.next().unwrap(), "message");
        let shown = render(&spans.fold(error, |error, span| error.with_label(span, "label")), &sources, false);
        prop_assert!(shown.contains("here") || shown.contains("label"), "{shown}");
        prop_assert!(is_harmless(&shown) && shown.len() < 10_000, "{shown}");
    }
}
