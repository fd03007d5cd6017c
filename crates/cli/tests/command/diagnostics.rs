//! The look of run-time errors, stops, the resolver's errors and warnings. Figures that follow from prices are hidden.

use insta::assert_snapshot;

use crate::{Folder, tollgate};

/// What a command says of each script on standard error.
fn told(words: &[&str], scripts: &[&str]) -> String {
    let tell = |script: &&str| {
        let folder = Folder::new().with("rule.toll", script).with("tax.toll", "let rate = 25\nfn per(n) { rate / n }");
        folder.tollgate(&[words, &["rule.toll"]].concat()).err
    };
    let all = scripts.iter().map(tell).collect::<Vec<_>>().join("\n");
    let hide =
        |line: &str| line.split_once(", spent ").map_or(line.to_owned(), |(place, _)| format!("{place}, spent N"));
    all.lines().map(|line| hide(line) + "\n").collect()
}

/// Each script with the message and the help that it gets. One session for all saves a process for each.
fn hints(scripts: &[&str]) -> String {
    let ran = Folder::new().piping(&["repl"], scripts.join("\n"));
    let errors: Vec<_> = ran.err.split("error: ").skip(1).collect();
    assert_eq!(errors.len(), scripts.len(), "{}", ran.err);
    let hint = |(script, error): (&&str, &str)| {
        let help = error.lines().find_map(|line| line.strip_prefix("help: ")).unwrap_or("(no help)");
        format!("{script}\n    {}\n    {help}\n", error.lines().next().unwrap())
    };
    scripts.iter().zip(errors).map(hint).collect()
}

#[test]
fn run_time_errors() {
    assert_snapshot!(told(
        &["run"],
        &[
            "let total = 'sum: ' + 42",
            "import 'tax.toll' as tax\nfn each(ns) {\n  ns.map(n => tax.per(n))\n}\neach([5, 1, 0])",
            "fn check(order) {\n  if order.total < 0 { throw {code: 7, order} }\n}\ncheck({total: -1})",
            "assert(1 > 2, 'the total must be positive')",
        ],
    ));
}

#[test]
fn other_scripts_and_long_lines() {
    let long = format!("let all = [{0}] + {{größe: 1}}.grösse + [{0}]", "1234, ".repeat(2000));
    assert_snapshot!(told(
        &["run"],
        &[
            "\u{feff}let 価格 = {税: '十パーセント'}\r\n\t価格.税 * 1.5\r\n",
            &long,
            "'é'.repeat(100_000) - (0..100_000).to_list()",
            "throw '\\u001b[2J\\u202e'",
        ],
    ));
}

#[test]
fn stops() {
    let endless = "fn weigh(n) {\n  'x'.repeat(n).len()\n}\nfor size in [1, 2, 50_000_000] {\n  weigh(size)\n}";
    let deep = "fn even(n) { n == 0 || odd(n - 1) }\nfn odd(n) { n != 0 && even(n - 1) }\neven(-1)";
    let stops = [
        told(&["run", "--limit", "50k"], &[endless, "0..1_000_000"]),
        told(&["run", "--memory", "1MiB"], &[endless]),
        told(&["run", "--depth", "5000"], &[deep]),
    ];
    assert_snapshot!(stops.join("\n"));
}

#[test]
fn resolver_errors() {
    assert_snapshot!(told(
        &["check"],
        &[
            "let größe = 1\ngröße = grösse + 1",
            "if true {\n  let sum = 1\n}\nsum",
            "import 'tax.toll' as tax\ntax.rat",
            "fn f() { break }\nfn f() { 2 }",
        ],
    ));
}

#[test]
fn warnings() {
    assert_snapshot!(told(
        &["check"],
        &[
            "let 未使用 = 1\nvar items = [2, 1]\nitems.sorted()\nitems == []\nitems",
            "let GOLD = 1\nmatch GOLD + 1 { GOLD => 5 }"
        ]
    ));
}

#[test]
fn hints_for_arguments() {
    assert_snapshot!(hints(&[
        "time(1700000000000)",
        "time('1700000000000000', '%s')",
        "time('1700000000')",
        "time('09:00 CET', '%R %Z')",
        "time(0).in_zone('UTC+1')",
        "[1.5d].group_by(x => x)",
        "[time(0)].group_by(x => x)",
        "[[1, 2]].group_by(x => x)",
        "[1, null].sorted()",
        "({x: 1}).spec?.name",
        "[][0]?.name",
        "({x: 1}).spec.name",
        "round(1.25, digits = 1)",
        "quantity('64MB')",
        "compare_versions('22.04', '1')",
        "parse_url('a.example')",
        "in_network('192.0.2.1:80', '::/0')",
        "glob('[a')",
        "'v1'.removeprefix('v')",
        "({}).merge({})",
        "encodeURIComponent('a')",
    ]));
}

#[test]
fn hints_for_names() {
    assert_snapshot!(hints(&[
        "nil",
        "None",
        "not(true)",
        "end",
        "-- note",
        "len([1])",
        "let sizes = [1]; size",
        "pi",
        "self.total",
        "throw Error('no')",
        "Object.keys({})",
        "Date.now()",
        "struct P(x); P { x: 1 }",
        "struct P(x) { fn twice(self) { x * 2 } }",
        "[1].map(_ => _)",
    ]));
}

#[test]
fn hints_for_members() {
    assert_snapshot!(hints(&[
        "[1].length",
        "{a: 1}.length",
        "{name: 1}.nmae",
        "{name: 1}['nmae']",
        "{name: 1}.other",
        "{name: null}.name.first",
        "{f: 1}.f()",
        "input.total",
        "input[0]",
        "let counts = {}; counts['a'] += 1",
        "struct P(name, age); P(1, 2).zzz",
        "struct P(x) { fn norm(self) { 1 } }; P(1).nrom()",
        "'a'.startsWith('a')",
        "', '.join(['a'])",
        "[1].iter()",
        "[1].toUpperCase()",
        "{a: 1}.map(str)",
        "5.abs()",
        "struct P(x) { fn norm(self) { 1 } }; P.norm()",
    ]));
}

#[test]
fn hints_for_operands_and_patterns() {
    assert_snapshot!(hints(&[
        "'a' + 1",
        "'a1'.replace(regex('1'), '')",
        "'a' .. 'b'",
        "str + 1",
        "if 1 { 2 }",
        "null || 5",
        "let s = 'ab'; s[0] = 'c'",
        "range(3)",
        "[1].map((x, i) => x)",
        "for [k, v] in {a: 1} {}",
        "let [a, b] = [1]",
        "match 3 { 1 => 2 }",
        "9223372036854775807 + 1",
        "let zero = 0; 7.5 % zero",
        "0 ** -1",
        "max([1, 2])",
        "f'{1.5:.2f}'",
    ]));
}

#[test]
fn advice_follows_the_construct_and_not_the_text_around_it() {
    for (code, help) in [
        ("let m = {}; m.k /* count */ += 1", "a new key needs a first value"),
        ("input // the order\n  .total", "`input` is null unless"),
        ("let input = null; input.total", "if it may be missing"),
        ("for /* pair */ [k, v] in {a: 1} {}", "`for` walks a map's keys"),
        ("min ([1, 2])", "write `items.min()`"),
    ] {
        tollgate(&["run", "-e", code]).fails(1, &[help]);
    }
}
