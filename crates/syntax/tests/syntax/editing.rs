//! What a console asks of unfinished text, and suggestions for misspelt names.

use tollgate_syntax::{Continuation, KEYWORDS, TokenClass, closest, count_tokens, highlight, is_incomplete};

#[test]
fn a_text_is_incomplete_only_if_a_further_line_could_finish_it() {
    let unfinished = [
        "f(1,",
        "fn f() {\n",
        "'a",
        "f'{a",
        "f'a",
        "/* a",
        "1 +",
        "1 + // more\r\n",
        "a.",
        "let a =",
        "x =>",
        "if a",
        "fn f()\n",
        "try {}",
        "try {} catch",
        "if a {} else",
    ];
    for text in unfinished {
        assert!(is_incomplete(text), "{text}");
    }
    for text in
        ["", "1", "if a {}", "struct P(x)", "return", "1 +* 2", "(]", ")(", "let a", "if a:", "i--", "-- it's", "1 2 +"]
    {
        assert!(!is_incomplete(text), "{text}");
    }
}

#[test]
fn broken_text_is_highlighted() {
    use TokenClass::*;
    let text = "let é = a.if @ /* c */ 1.5 + f'x{n}y";
    let pieces: Vec<_> = highlight(text).into_iter().map(|(range, class)| (&text[range], class)).collect();
    let expected = [
        ("let", Keyword),
        ("é", Name),
        ("=", Punctuation),
        ("a", Name),
        (".", Punctuation),
        ("if", Name),
        ("@", Invalid),
        ("/* c */", Comment),
        ("1.5", Number),
        ("+", Punctuation),
        ("f'", String),
        ("x", String),
        ("{", Punctuation),
        ("n", Name),
        ("}", Punctuation),
        ("y", String),
    ];
    assert_eq!(pieces, expected);
}

#[test]
fn every_listed_keyword_lexes_as_one() {
    assert_eq!(KEYWORDS.len(), 21);
    for keyword in KEYWORDS {
        assert_eq!(highlight(keyword), [(0..keyword.len(), TokenClass::Keyword)]);
        assert_eq!(highlight(&format!("{keyword}s"))[0].1, TokenClass::Name);
    }
    assert_eq!(count_tokens("let a = 1 // one"), 4);
}

#[test]
fn the_closest_name_is_suggested_if_it_is_near() {
    let names = ["total", "starts_with", "len", "x", "größe", "totals"];
    for (wanted, expected) in [
        ("totl", Some("total")),
        ("ttoal", Some("total")),
        ("startsWith", Some("starts_with")),
        ("X", Some("x")),
        ("große", Some("größe")),
        ("y", None),
        ("price", None),
    ] {
        assert_eq!(closest(wanted, names), expected, "{wanted}");
    }
    let name = |length: usize| "a".repeat(length);
    assert_eq!(closest(&name(63), [&*name(64)]), Some(&*name(64)));
    assert_eq!(closest(&name(64), [&*name(65)]), None);
    assert_eq!(closest(&name(65), [&*name(64)]), None);
}

/// How many of these lines make up the first entry, and how often all of it was asked about.
fn first_entry(lines: &[&str]) -> (usize, usize) {
    let (mut continuation, mut asked) = (Continuation::default(), 0);
    let ends = |&count: &usize| {
        !continuation.goes_on(&format!("{}\n", lines[count - 1]), || {
            asked += 1;
            is_incomplete(&lines[..count].join("\n"))
        })
    };
    ((1..=lines.len()).find(ends).unwrap(), asked)
}

#[test]
fn a_long_entry_ends_where_it_should_without_a_parse_for_each_line() {
    for [first, middle, last] in [
        ["fn f() {", "g('}') // }", "}"],
        ["[[", "], [", "]]"],
        ["1 +", "2 +", "3"],
        ["if a", "// not yet", "{ b }"],
        ["'", "]\" \\'", "'"],
        ["r'", "\\ }", "\\'"],
        ["/*", "' ]", "*/ 1"],
        ["f'{", "{a: 1}.a +", "1}'"],
        ["f'", "{1} }} ]", "'"],
        ["[", "1,", ")"],
    ] {
        let lines = [&[first][..], &[middle; 500], &[last, "next"]].concat();
        assert_eq!(first_entry(&lines), (502, 17), "{first}");
    }
}
