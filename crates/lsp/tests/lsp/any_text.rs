//! No text and no offset makes a service panic, or answer with a range that is not in the text.
//!
//! `LSP_SEEDS=5000` tries more mutations.

use std::ops::Range;

use tollgate_lsp::service::{Analysis, Edit};

use crate::analysis;

const SCRIPTS: [&str; 3] = [
    "import 'tax' as tax\nstruct Line(sku, n) { fn é(self) { self.n } }\nlet {items} = input\nitems.map(i => Line(i.sku, tax.rate).é())",
    "var n = 0 // 😀\nfor [k, v] in shop.entries() { if k in 'ab' { continue }; n += vat(f\"{v:>3}\") }\nwhile n > 9 { n -= 1; break }",
    "fn f(x) { lazy let y = x?.a ?? 1; try { y } catch e { throw e } }\nmatch f({a: 2}) { 1 | 2..3 => -1, [a, ...b] if a => {b,}, _ => f }",
];

const PIECES: [&str; 36] = [
    "(", ")", "[", "]", "{", "}", "\"", "f'{", ".", "?.", "...", ",", ":", "=", "=>", "\n", "\r", "/*", "//", "😀",
    "\u{feff}", "_", " fn ", " let ", " struct ", " import ", " if ", " match ", " return ", " break ", " lazy ",
    " tax", " input", " n", " Line", "1",
];

fn ask_of_all(analysis: &Analysis) {
    let text = analysis.text();
    let holds = |range: &Range<usize>| assert!(text.get(range.clone()).is_some(), "{range:?} of {text:?}");
    for problem in analysis.problems() {
        holds(&problem.range);
        problem
            .related
            .iter()
            .map(|(range, _)| range)
            .chain(problem.fix.iter().map(|fix| &fix.edit.range))
            .for_each(holds);
    }
    analysis.hints().iter().for_each(|hint| holds(&hint.line));
    analysis.format().iter().flatten().for_each(|edit| holds(&edit.range));
    for (at, symbol) in analysis.symbols().iter().enumerate() {
        holds(&symbol.whole);
        let is_within = symbol.whole.start <= symbol.range.start && symbol.range.end <= symbol.whole.end;
        assert!(is_within && !symbol.name.is_empty() && symbol.parent < Some(at), "{symbol:?} of {text:?}");
    }
}

fn ask_at(analysis: &Analysis, offset: usize) {
    let text = analysis.text();
    let holds = |range: &Range<usize>| assert!(text.get(range.clone()).is_some(), "{range:?} at {offset} of {text:?}");
    analysis.completions(offset).iter().for_each(|completion| holds(&completion.edit.range));
    analysis.hover(offset).iter().for_each(|(range, _)| holds(range));
    analysis.uses(offset).iter().for_each(|one| holds(&one.range));
    analysis.definitions(offset).iter().filter(|place| place.module.is_none()).for_each(|place| holds(&place.range));
    if let Ok(edits) = analysis.rename(offset, "fresh") {
        assert_eq!(Edit::apply(&edits, text).matches("fresh").count(), edits.len());
    }
}

/// Names the text if anything panics.
fn survives(text: &str, offsets: impl Iterator<Item = usize>) {
    let asked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let analysis = analysis(text);
        ask_of_all(&analysis);
        offsets.for_each(|offset| ask_at(&analysis, offset));
    }));
    assert!(asked.is_ok(), "{:?}", &text[..text.floor_char_boundary(500)]);
}

#[test]
fn a_script_at_every_stage_of_being_typed() {
    for script in SCRIPTS {
        assert!(analysis(script).problems().iter().all(|problem| !problem.is_error), "{script}");
        survives(script, (0..script.len() + 2).chain([usize::MAX]));
        for (at, character) in script.char_indices() {
            survives(&script[..at], [at.saturating_sub(1), at].into_iter());
            survives(&script[at..], [0].into_iter());
            survives(&[&script[..at], &script[at + character.len_utf8()..]].concat(), [at].into_iter());
        }
    }
}

#[test]
fn mutated_scripts_at_every_position() {
    for seed in 0..std::env::var("LSP_SEEDS").map_or(30, |seeds| seeds.parse().unwrap()) {
        let mut dice = fastrand::Rng::with_seed(seed);
        let mut text = dice.choice(SCRIPTS).unwrap().to_owned();
        for _ in 0..dice.usize(1..6) {
            let start = text.floor_char_boundary(dice.usize(..=text.len()));
            let end = text.floor_char_boundary(start + dice.usize(..8));
            text.replace_range(start..end, dice.choice(PIECES).unwrap());
        }
        survives(&text, 0..=text.len());
    }
}

#[test]
fn scripts_that_parse_and_do_not_compile() {
    for text in [
        "match input { Nope(a, [b]) => a.x + (() => b)(), tax.Nope(c) => c }",
        "struct A(x, x) { fn f() {} fn x(self) {} }\nmatch A(1, 2) { A(a, b, c) => c.d, A(e) => e.f }",
        "import 'tax' as t\nimport 'none' as u\nt.rate = 1; t.gross += 1; t = 2; u.a.b = t.no.x; [t, t.rate.y]",
        "import 'broken' as b\nfn f() { import 'tax' as t; struct S(a) { fn m(self) { t.rate } }; S(b.b).m().x }\nf().y",
        "let a = 1; a = 2; a += 1; fn f(p) { p = 1; a = p; () => { p += 1; p.q } }; f = 1; print = 2; input = 3; f(a)().z",
        "break; continue; for x in [1] { lazy { break }; () => { continue }; x = 1; force(lazy return x).y }",
        "fn f() { 1 }\nfn f() { 2 }\nlet f = 3\n{ fn g() { g() }; fn g(a, a) { a.b }; let [g, g] = g(1, 2); g.h }",
        "match 1 { x => x.a, y => y.b, 1 | z => z.c, 'a'..2 => 0 }\nf'{input:zz}'.d",
    ] {
        assert!(analysis(text).problems()[0].is_error, "{text}");
        survives(text, 0..=text.len());
    }
}

#[test]
fn deep_and_long_texts() {
    for piece in ["(", "[x => ", "fn f() {", "f'{", "-", "input.a + ", "if a {} else ", "input\n.a", "let a = a\n"] {
        let text = piece.repeat(3000) + "input.";
        survives(&text, [4, text.len() / 2, text.len()].into_iter());
    }
}
