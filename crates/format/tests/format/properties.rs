//! What holds of every script: those of the repository and generated ones, as they are and with comments and line ends
//! strewn between their tokens. `FORMAT_ROUNDS` asks for more cases.

use std::fs;

use fastrand::Rng;
use tollgate_syntax::{SourceMap, Token, TokenKind, parse_with_tokens};
use tollgate_tests::{Limits, Mode, Script, generate};
use walkdir::WalkDir;

use crate::formatted;

/// What is put between two tokens. `#` stands for a number that tells one comment from another.
const STREWN: [&str; 12] = [
    " ",
    "\n",
    "\n\n\n\t",
    " // #\n",
    "\n// #\n",
    "\n\n// #\n\n",
    "/* # */",
    " /* # */\n",
    "\n/* # */ ",
    " /* #\n */ ",
    "/* # */ // #\n/* # */",
    "/* a comment that is long enough to push what follows it past the end of its line: # */",
];

struct Parsed {
    /// The tree, without its spans.
    tree: String,
    comments: Vec<String>,
    tokens: Vec<Token>,
    text: String,
}

fn parsed(text: &str) -> Option<Parsed> {
    let mut sources = SourceMap::default();
    let id = sources.add("", text).unwrap();
    let (tree, tokens, errors) = parse_with_tokens(sources.file(id));
    errors.is_empty().then(|| {
        let tree = format!("{tree:?}");
        let comments = tokens.iter().filter(|token| token.kind.is_comment());
        Parsed {
            tree: tree.split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect(),
            comments: comments.map(|comment| sources.text(comment.span).lines().map(str::trim).collect()).collect(),
            text: sources.file(id).text().to_owned(),
            tokens,
        }
    })
}

/// Checks a script, and says whether it parses.
fn check(text: &str) -> bool {
    let Some(before) = parsed(text) else { return false };
    let once = formatted(text);
    let after = parsed(&once).unwrap();
    assert!(before.tree == after.tree && before.comments == after.comments, "{text}\nchanges to\n{once}");
    let twice = formatted(&once);
    let same = once.lines().zip(twice.lines()).take_while(|(one, other)| one == other).count();
    let around = |text: &str| text.lines().skip(same.saturating_sub(3)).take(12).collect::<Vec<_>>().join("\n");
    assert!(once == twice, "a second pass changes\n{}\nto\n{}", around(&once), around(&twice));
    true
}

/// The script with something strewn after so many of its tokens.
fn strewn(script: &Parsed, count: usize, rng: &mut Rng) -> String {
    let mut places: Vec<_> =
        (0..count).filter_map(|_| rng.choice(&script.tokens)).map(|token| token.span.end).collect();
    places.sort_unstable();
    let mut text = script.text.clone();
    for (number, &place) in places.iter().enumerate().rev() {
        text.insert_str(place as usize, &rng.choice(STREWN).unwrap().replace('#', &number.to_string()));
    }
    text
}

fn rounds() -> u64 {
    std::env::var("FORMAT_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

/// The repository's scripts that parse.
fn scripts() -> Vec<Parsed> {
    let folders = ["benches", "crates", "examples", "tests/scripts"];
    let walk = |folder| WalkDir::new(format!("{}/../../{folder}", env!("CARGO_MANIFEST_DIR"))).sort_by_file_name();
    let paths = folders.into_iter().flat_map(walk).map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == "toll"));
    paths.filter_map(|path| parsed(&fs::read_to_string(path).unwrap())).collect()
}

fn generated(rng: &mut Rng, choices: usize) -> String {
    generate(&std::iter::repeat_with(|| rng.u8(..)).take(choices).collect::<Vec<_>>())
}

#[test]
fn the_repository_s_scripts_are_kept_and_settle() {
    let scripts = scripts();
    assert!(scripts.len() > 100 && scripts.iter().all(|script| check(&script.text)));
}

#[test]
fn spaces_tabs_a_bom_and_crlf_make_no_difference() {
    for script in scripts() {
        let mut text = script.text.clone();
        let mut formats = 0;
        for token in script.tokens.iter().rev() {
            // An f-string is kept as it is written.
            formats += i32::from(token.kind == TokenKind::FormatClose) - i32::from(token.kind == TokenKind::FormatOpen);
            if formats == 0 && text[..token.span.start as usize].ends_with([' ', '\n']) {
                text.insert_str(token.span.start as usize, " \t ");
            }
        }
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let [messy, clean] = [&saved, &script.text].map(|text| formatted(text));
        assert_eq!(messy.lines().zip(clean.lines()).find(|(messy, clean)| messy != clean), None);
    }
}

/// A line end in the wrong place is an error, so this takes a few lines at a time, where most attempts parse.
#[test]
fn comments_and_line_ends_may_stand_anywhere() {
    let mut rng = Rng::with_seed(1);
    let mut texts: Vec<_> = scripts().into_iter().map(|script| script.text).collect();
    texts.extend((0..10 * rounds()).map(|_| generated(&mut rng, 200)));
    texts.push(crate::style::AWKWARD.join("\n").repeat(20));
    let mut checked = 0;
    for text in texts {
        let mut piece = String::new();
        for line in text.lines() {
            piece += &format!("{line}\n");
            let Some(script) = parsed(&piece) else { continue };
            for _ in 0..rounds() {
                checked += usize::from(check(&strewn(&script, rng.usize(1..5), &mut rng)));
            }
            piece.clear();
        }
    }
    assert!(checked > 1_500, "{checked}");
}

/// Longer names make the same scripts break in other places.
#[test]
fn lines_of_every_length_settle() {
    let mut rng = Rng::with_seed(2);
    for script in std::iter::repeat_n(&scripts(), rounds() as usize).flatten() {
        let (mut text, most) = (script.text.clone(), rng.usize(2..50));
        let is_name = |token: &&Token| token.kind == TokenKind::Name;
        for name in script.tokens.iter().filter(is_name).rev() {
            if !matches!(&text[name.span.start as usize..name.span.end as usize], "as" | "_") {
                text.insert_str(name.span.end as usize, &"x".repeat(rng.usize(..most)));
            }
        }
        assert!(check(&text), "{text}");
    }
}

#[test]
fn generated_scripts_keep_their_results_and_costs() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..30 * rounds() {
        let source = generated(&mut rng, 400);
        assert!(check(&source));
        let [before, after] = [&source, &formatted(&source)].map(|text| {
            let outcome = Script::new(text).unwrap().run(Mode::DEFAULT, Limits::SMALL);
            (outcome.result.map_err(|stop| (stop.kind, stop.message)), outcome.output, outcome.cost)
        });
        assert_eq!(before, after, "{source}");
    }
}

/// Tokens at random find what nobody would write, such as `{;}` or `a;- /* */ b`.
#[test]
fn whatever_parses_by_chance_is_kept_and_settles() {
    const WORDS: [&str; 34] = [
        "a",
        "a",
        "a",
        "1",
        "1",
        "'s'",
        ";",
        ",",
        "\n",
        "\n",
        "-",
        "!",
        "..",
        "..=",
        "|",
        "&&",
        "in",
        ".",
        "?.",
        ":",
        "...",
        "=",
        "=>",
        "a =>",
        "lazy",
        "return",
        "break",
        "let a =",
        "if",
        "else",
        "catch",
        "struct P()",
        "// c\n",
        "/* c */",
    ];
    const PAIRS: [[&str; 2]; 9] = [
        ["(", ")"],
        ["[", "]"],
        ["{", "}"],
        ["{", "}"],
        ["if a {", "}"],
        ["try {", "} catch {}"],
        ["match a {", "=> a }"],
        ["match a { _ =>", "=> a }"],
        ["fn f() {", "}"],
    ];
    fn soup(rng: &mut Rng, depth: u32) -> String {
        let part = |rng: &mut Rng| match rng.choice(PAIRS) {
            Some([open, close]) if depth > 0 && rng.u8(..3) == 0 => format!("{open}{}{close}", soup(rng, depth - 1)),
            _ => rng.choice(WORDS).unwrap().to_owned(),
        };
        (0..rng.usize(..6)).map(|_| part(rng) + ["", " ", " "][rng.usize(..3)]).collect()
    }
    let mut rng = Rng::with_seed(4);
    let checked = (0..10_000 * rounds()).filter(|_| check(&soup(&mut rng, 2))).count();
    assert!(checked > 1_000, "{checked}");
}
