//! Results are those of the regex crate, and steps and bytes are within what the weight foretells.

use std::convert::Infallible;
use std::ops::Range;

use proptest::prelude::*;
use tollgate_primitives::Regex;
use tollgate_primitives::regex::{Mode, Scratch};

use crate::seeded;

pub type Pay<'a> = &'a mut dyn FnMut(u64) -> Result<(), Infallible>;

/// The result of `work` and the steps that it paid.
pub fn metered<T>(work: impl FnOnce(Pay<'_>) -> Result<T, Infallible>) -> (T, u64) {
    let mut spent = 0;
    let Ok(result) = work(&mut |steps| {
        spent += steps;
        Ok(())
    });
    (result, spent)
}

pub fn find_all(regex: &Regex, text: &str, scratch: &mut Scratch) -> (Vec<Range<usize>>, u64) {
    let mut matches = regex.matches(text, Mode::Whole, scratch);
    metered(|mut pay| std::iter::from_fn(|| matches.next(&mut pay).transpose()).collect())
}

/// The template by which the regex crate, which drops what names no group, does as we do.
fn in_their_terms(template: &str, regex: &regex::Regex) -> String {
    let is_group = |name: &str| match name.parse::<usize>() {
        Ok(number) => number < regex.captures_len(),
        Err(_) => regex.capture_names().any(|own| own == Some(name)),
    };
    let references = regex::Regex::new(r"\$(?:\$|\{([^}]*)\}|([0-9]+|[0-9A-Za-z_]+))?").unwrap();
    let spelled = references.replace_all(template, |found: &regex::Captures<'_>| {
        match found.get(1).or(found.get(2)).map(|name| name.as_str()) {
            Some(name) if is_group(name) => format!("${{{name}}}"),
            Some(_) => found[0].replace('$', "$$"),
            None => "$$".to_owned(),
        }
    });
    spelled.into_owned()
}

fn check(pattern: &str, text: &str, template: &str) {
    let context = format!("{pattern:?} on {text:?}");
    let Ok(theirs) = regex::Regex::new(pattern) else {
        return assert!(Regex::new(pattern).is_err(), "{context}");
    };
    let ours = Regex::new(pattern).unwrap();
    let (weight, bytes, scratch) = (ours.weight(), text.len() as u64, &mut Scratch::default());

    let (found, steps) = metered(|mut pay| ours.test(text, scratch, &mut pay));
    assert_eq!(found, theirs.is_match(text), "{context}");
    assert!(steps <= weight.first_match_steps(Mode::Whole, bytes), "{context}");

    let (found, steps) = find_all(&ours, text, scratch);
    assert_eq!(found, theirs.find_iter(text).map(|found| found.range()).collect::<Vec<_>>(), "{context}");
    assert!(found.len() as u64 <= weight.most_matches(bytes), "{context}");
    assert!(steps <= weight.all_matches_steps(Mode::Whole, bytes), "{context}");
    assert_eq!(metered(|mut pay| ours.find(text, scratch, &mut pay)).0, found.first().cloned(), "{context}");

    let mut matches = ours.matches(text, Mode::Groups, scratch);
    for expected in theirs.captures_iter(text) {
        let captures = metered(|mut pay| matches.next_captures(&mut pay)).0.unwrap();
        for group in 0..=ours.group_count() {
            assert_eq!(captures.get(group), expected.get(group).map(|found| found.range()), "{context}, group {group}");
        }
    }

    let mut split = ours.split(text, scratch);
    let pieces = std::iter::from_fn(|| metered(|mut pay| split.next(&mut pay)).0).map(|piece| &text[piece]);
    assert_eq!(pieces.collect::<Vec<_>>(), theirs.split(text).collect::<Vec<_>>(), "{context}");

    let (replaced, steps) = metered(|mut pay| ours.replace(text, template, scratch, &mut pay, |_| Ok(())));
    assert_eq!(replaced, theirs.replace_all(text, in_their_terms(template, &theirs)), "{context} with {template:?}");
    assert!(replaced.len() as u64 <= weight.replaced_bytes(bytes, template.len() as u64), "{context}");
    assert!(steps <= weight.replace_steps(bytes, template.len() as u64), "{context}");

    let searching = Scratch::default().growth_for(&ours);
    assert!(scratch.bytes() <= searching && (searching + ours.bytes()) as u64 <= weight.bytes, "{context}");
    assert!(ours.bytes() as u64 <= weight.build_bytes, "{context}");
}

#[test]
fn everyday_patterns() {
    let patterns = [
        r#"^(?<ip>\S+) \[(?<at>[^\]]+)\] "(?<method>[A-Z]+) (?<path>\S+)" (?<status>\d{3}) (?<ms>\d{1,6})ms$"#,
        r"(?<key>\w+)=(\d+)?",
        r"^[^@\s]+@[^@\s]+\.[a-z]{2,}$",
        r"\d+(\.\d+)?",
        r"\s*,\s*",
        r"(?i)é|\p{Lu}",
        r"(?x) \b [[:alpha:]&&[^a]]+ \b  # a word",
        r"(?mR)^.*$",
        r"(?-u:\w+)",
        r"(?U)<.+>",
        "[A-Z]*[a-z]|[A-Z]",
        "a*",
        "(a)|(b)",
        "(a){0}(b)",
        "",
    ];
    let texts =
        ["", "baac", "a=1, bé=22.5, c=", "<a><b>\r\nÉ😀\n", "me@x.org", "AAAA", r#"::1 [now] "GET /a" 200 42ms"#];
    for pattern in patterns {
        for text in texts {
            check(pattern, text, "<$2|${key}x|$key $0 $1x $$ $ ${ ${}$9${a>");
        }
    }
}

#[test]
fn groups_have_numbers_and_names() {
    let regex = Regex::new(r"(?<year>\d{4})-(\d\d)-(?P<day>\d\d)").unwrap();
    assert_eq!(regex.group_count(), 4);
    assert_eq!(regex.named_groups().collect::<Vec<_>>(), [("day", 3), ("year", 1)]);
    let mut scratch = Scratch::default();
    let captures = metered(|mut pay| regex.captures("on 2024-03-09", &mut scratch, &mut pay)).0.unwrap();
    assert_eq!([0, 2].map(|group| captures.get(group)), [Some(3..13), Some(8..10)]);
}

fn patterns() -> impl Strategy<Value = String> {
    let leaves = r"a a b ab é . \d \s [ab] [^a] [a&&b] [é-ü] ^ $ \b \B \b{start} (?m:^) (?m:$) (?i:É) (?:) (?m) (?i)";
    let leaves: Vec<_> = leaves.split(' ').map(String::from).collect();
    prop::sample::select(leaves).prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 2..4).prop_map(|items| items.concat()),
            prop::collection::vec(inner.clone(), 2..4).prop_map(|items| items.join("|")),
            inner.clone().prop_map(|body| format!("({body})")),
            (inner, r"([*+?]|\{[0-2]\}|\{[0-2],[23]?\})\??").prop_map(|(body, repeat)| format!("(?:{body}){repeat}")),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn generated_patterns(pattern in patterns(), text in "[aaabbé1 \n😀]{0,12}|a{40}|(ab){20}|(a1 ){15}", template in "[$${}012aé]{0,6}") {
        check(&pattern, &text, &template);
    }
}
