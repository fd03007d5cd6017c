//! The pieces of one text share its length, wherever they are put.

use serde_json::json;
use tollgate::{Engine, Schema};

use crate::run;

const CHARACTERS: usize = 1200;

/// The bound over the cost of the dearest of some texts, each of the greatest length.
fn slack(script: &str) -> f64 {
    let program = Engine::new().compile("test", script).unwrap();
    let schema = Schema::parse(json!({"type": "string", "maxLength": CHARACTERS}).to_string()).unwrap();
    let bound = program.estimate(&schema).bound().unwrap_or_else(|why| panic!("{script}: {why}"));
    let repeated =
        ["𐐨", "\n", "a\n", "𐐨 ", "a=1\n", "&", "<"].map(|piece| piece.repeat(CHARACTERS / piece.chars().count()));
    let distinct = ('𐀀'..).take(CHARACTERS / 2).flat_map(|letter| [letter, '\n']).collect();
    let lopsided = "𐐨".repeat(CHARACTERS / 2) + &"\na".repeat(CHARACTERS / 4);
    let texts = repeated.into_iter().chain([distinct, lopsided]);
    bound as f64 / texts.map(|text| run(&program, &json!(text).to_string(), u64::MAX).0).max().unwrap() as f64
}

#[test]
fn work_on_each_piece_is_not_quadratic() {
    for script in [
        "input.words().group_by(word => word).keys().sorted()",
        "input.words().group_by(word => word).map_values(group => group.len())",
        "input.lines().map(line => {name: line.trim(), size: 1}).map(row => row.name.upper())",
        r"let word = regex(r'(?<k>\w+)'); input.lines().map(l => word.captures(l)).filter(m => m != null).map(m => m.k.upper())",
        r"regex(r'(?<k>\w+)=(?<v>\d+)').captures_all(input).map(m => [m.k, m.v]).to_map()",
        "input.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;').replace('\\n', '<br>')",
    ] {
        let slack = slack(script);
        assert!((1.0..20.0).contains(&slack), "{script}: {slack}");
    }
}

#[test]
fn a_line_too_short_to_match_is_not_charged_as_a_match() {
    let script =
        r"let row = regex(r'(?s)^.{40}'); for line in input.lines() { if row.test(line) { for i in 0..9000 {} } }";
    let program = Engine::new().compile("test", script).unwrap();
    let text = json!(format!("{}\n", "a".repeat(40)).repeat(30)).to_string();
    let (bound, (cost, _)) =
        (program.estimate(&Schema::from_sample(&text).unwrap()).bound().unwrap(), run(&program, &text, u64::MAX));
    assert!((cost..3 * cost).contains(&bound), "{bound}, {cost}");
}

#[test]
fn the_expected_cost_counts_the_parts_of_a_sample() {
    let sample = json!("a_long_first_word,and_another_one here\n".repeat(20)).to_string();
    for parts in ["lines()", "words()", "split(',')"] {
        let script = format!("for part in input.{parts} {{ for i in 0..900 {{}} }}");
        let program = Engine::new().compile("test", &script).unwrap();
        let (expected, (cost, _)) =
            (program.estimate(&Schema::from_sample(&sample).unwrap()).expected(), run(&program, &sample, u64::MAX));
        assert!((cost / 2..2 * cost).contains(&expected), "{parts}: {expected}, {cost}");
    }
}

#[test]
fn a_total_is_dropped_when_a_piece_may_be_there_twice() {
    for change in [
        "for row in rows { row.name = input }",
        "for row in rows { row['name'] = rows[0].name }",
        "rows = rows.map(row => rows[0])",
        "rows = rows.map(row => {...row, name: rows[0].name})",
        "for i in 0..rows.len() { rows[i] = rows[0] }",
        "rows = [rows[0]].repeat(rows.len())",
        "rows = rows.flat_map(row => [rows[0]])",
    ] {
        let script = format!(
            "var rows = input.lines().map(name => {{name,}}); {change}; for row in rows {{ row.name.upper().len() }}"
        );
        assert!(slack(&script) >= 1.0, "{script}");
    }
}

#[test]
fn a_search_is_not_quadratic_where_its_matches_are_not() {
    let text = crate::schema(&json!({"type": "string", "maxLength": CHARACTERS}));
    crate::assert_within(5, r"regex(r'[\w.]+@[\w.]+\.\w+').find_all(input)", &text, &json!("𐐨@𐐨.𐐨.".repeat(200)));
    crate::assert_within(8, r#"regex('"[^"]*"').find_all(input)"#, &text, &json!("\"𐐨𐐨\"".repeat(300)));
    // Here each search does read to the end.
    crate::assert_within(20, "regex('a+b|a').find_all(input)", &text, &json!("a".repeat(CHARACTERS)));
}
