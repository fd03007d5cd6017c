//! A test in the script limits its subject, however it is written, and only where it holds.

use serde_json::json;
use tollgate::{Engine, Schema};

use crate::{assert_within, schema};

#[test]
fn any_guard_narrows_its_subject() {
    let input = json!({"name": "ΐΐΐΐΐ", "n": 50, "rows": [{"id": "ΐΐΐΐΐ"}, {"id": "ΐΐΐΐΐ"}], "kind": "bb"});
    for script in [
        "if input.name.len() > 5 { throw 1 }; input.name.upper()",
        "if input['name'].len() > 5 { throw 1 }; let {name} = input; name.upper()",
        "if input.rows[0].id.len() <= 5 { input.rows[0].id.upper() }",
        "assert(input.n > 0 && input.n <= 50); (0..input.n).map(x => x).len()",
        "let fits = input.n >= 0 && input.n + 1 < 52; if !fits { throw 1 }; for i in 0..input.n { print(i) }",
        "fn is_small(n) { n >= 0 && n <= 50 }; if is_small(input.n) { for i in 0..input.n { print(i) } }",
        "fn check(order) { assert(order.n <= 50) }; check(input); for i in 0..input.n { print(i) }",
        "if input.n in 1..=50 { for i in 0..input.n { print(i) } }",
        "if input.kind !in ['a', 'bb'] { throw 1 }; input.kind.upper()",
        "match input { {n} if n > 50 => null, {n} => { for i in 0..n { print(i) } } }",
        "match input.n { 0..=50 => { for i in 0..input.n { print(i) } }, _ => throw 1 }",
        "var n = input.n; if n > 50 { n = 50 }; for i in 0..n { print(i) }",
        "let rows = input.rows ?? []; assert(rows.len() <= 2 && rows.all(r => r.id.len() <= 5)); rows.map(r => r.id.upper())",
        "input.rows.slice(0, 2).filter(r => r.id.len() <= 5).map(r => r.id.upper())",
    ] {
        assert_within(6, script, &Schema::any(), &input);
    }
}

#[test]
fn a_guard_says_nothing_of_another_value_or_of_a_later_one() {
    for script in [
        "if input.a.len() > 5 { throw 1 }; input.b.upper()",
        "if input.a.len() > 5 { throw 1 }; input.a = input.b; input.a.upper()",
        "let m = {a: input.a}; if m.a.len() > 5 { throw 1 }; let same = m; same.a = input.b; m.a.upper()",
        "if input.a.len() > 5 && input.b.len() > 5 { throw 1 }; input.a.upper()",
        "let xs = []; let is_short = xs.len() < 5; xs.extend(input.a); if is_short { xs.map(x => 1) }",
        "var s = input.a; for _ in 0..100 { if s.len() > 5 { throw 1 }; s = input.b }; s.upper()",
        "if input.any(s => s.len() <= 5) { input[0].upper() }",
    ] {
        assert!(Engine::new().compile("test", script).unwrap().estimate(&Schema::any()).bound().is_err(), "{script}");
    }
}

#[test]
fn what_one_path_knew_of_a_member_is_not_taken_to_another() {
    let n = schema(&json!({"type": "object", "properties": {"n": {"type": "integer", "minimum": 0, "maximum": 6}}}));
    for guard in ["try { assert(j < 3); input.n } catch {}", "try { if j > 2 { throw 1 }; input['n'] } catch {}"] {
        let script = format!("let j = input.n\n{guard}\nif j > 4 {{ for _ in 0..input.n * 1000 {{}} }}");
        assert_within(2, &script, &n, &json!({"n": 6}));
    }
    let script = "let m = {a: 1, b: 2, c: 9000, d: 9000}
        if input in ['a', 'b'] { m[input] } else if input in ['c', 'd'] { for _ in 0..m[input] {} }";
    assert_within(2, script, &schema(&json!({"enum": ["a", "b", "c", "d"]})), &json!("d"));
}

#[test]
fn constants_are_worked_out() {
    let (text, input) = (schema(&json!({"type": "string", "maxLength": 200})), json!("😀".repeat(200)));
    for script in [
        "regex(['spam', 'scam', 'fraud'].join('|')).test(input)",
        r"regex('^' + ['a.b', 'c'].map(host => host.replace('.', r'\.')).join('|') + '|x').test(input)",
        "let all = []; for word in ['spam', 'scam'] { all.push(word) }; regex(all.join('|')).test(input)",
        "for i in 0..int(duration('336h').days()) { print(i) }",
        "for i in 0..parse_json('{\"n\": 40}').n { print(i) }",
    ] {
        assert_within(2, script, &text, &input);
    }
}
