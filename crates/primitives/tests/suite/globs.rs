//! A glob's regex weighs no more than its length foretells, which is all that the estimator may know of it.

use proptest::prelude::*;
use tollgate_primitives::regex::{self, MAX_PATTERN_BYTES, Weight, glob_pattern, glob_pattern_bytes};

use crate::seeded;

/// Says whether the glob gives a regex.
fn check(glob: &str, separator: Option<char>) -> bool {
    let Ok(pattern) = glob_pattern(glob, separator) else { return false };
    let characters = glob.chars().count() as u64;
    assert!(pattern.len() as u64 <= glob_pattern_bytes(characters), "{glob}");
    let Ok(weight) = regex::weigh(&pattern) else { return false };
    let measures = |weight: &Weight| {
        [
            weight.parse_steps,
            weight.build_steps,
            weight.search,
            weight.captures,
            weight.groups as u64,
            weight.most_matches(99),
        ]
    };
    let (own, most) = (measures(&weight), measures(&Weight::of_any_glob(characters)));
    assert!(own.iter().zip(most).all(|(&own, most)| own <= most), "{glob}: {own:?} is over {most:?}");
    true
}

#[test]
fn the_heaviest_globs() {
    for separator in [None, Some('/'), Some('😀')] {
        for count in [0, 1, 2, 40, 900] {
            let around = |open: &str, each: &str, close: &str| [open, &each.repeat(count), close].concat();
            let nested =
                |inner: &str| ["{,*".repeat(count.min(40)), inner.repeat(count), "}".repeat(count.min(40))].concat();
            let globs = ["*", "?", "*?", "**/", "{}", "[!a]"].map(|each| around("", each, ""));
            let lists = [around("{", "?,", "}"), around("{", ",", "}"), around("[a", "[:punct:]", "]"), nested("*?")];
            assert!(globs.iter().chain(&lists).all(|glob| check(glob, separator)), "{count} {separator:?}");
        }
    }
}

#[test]
fn a_glob_may_be_as_long_as_a_pattern() {
    assert!(glob_pattern(&"*".repeat(MAX_PATTERN_BYTES), None).is_ok());
    assert!(glob_pattern(&"*".repeat(MAX_PATTERN_BYTES + 1), None).is_err());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn generated_globs(glob in r"[*?\[\]{},!^\\/&~:|aé -]{0,12}", separator in prop::option::of(prop::sample::select(&['/', '^', '-', ']'][..]))) {
        // Whatever is a glob is also a regex.
        prop_assert_eq!(check(&glob, separator), glob_pattern(&glob, separator).is_ok());
    }
}
