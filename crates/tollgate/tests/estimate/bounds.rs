//! One construct at a time: the bound is exact where it can be, and where there is none the reason says why.

use serde_json::{Value, json};
use tollgate::{Decimal, Engine, Estimate, Estimator, Limits, Price, Schema, Vm};

use crate::{one_error, run};

pub fn estimate(script: &str, schema: &Value) -> Estimate {
    Engine::new().compile("test", script).unwrap().estimate(&Schema::parse(schema.to_string()).unwrap())
}

pub fn cost(script: &str, input: &Value) -> u64 {
    run(&Engine::new().compile("test", script).unwrap(), &input.to_string(), u64::MAX).0
}

fn ints(most_items: usize) -> Value {
    json!({"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 9}, "maxItems": most_items})
}

#[test]
fn a_script_with_one_path_is_bounded_by_its_cost_and_one_error() {
    for script in [
        "var n = 0; for i in 0..1000 { for j in 0..1000 { n = j } }; n",
        "var i = 0; while i < 100 { i += 3 }; i",
        "var i = 50; fn step() { i -= 1 }; while i > 0 { step() }; i",
        "let at = {i: 0}; while at.i <= 20 { at.i += 1 }; 0",
        "var n = 123456; while n > 0 { n = div(n, 10) }; n",
        "let xs = []; for i in 0..40 { for j in 0..5 { xs.push(j) } }; for x in xs { x + 1 }; 0",
        "var n = 0; for i in 0..30 { n += 2 }; for i in 0..n { i + 1 }; 0",
        "for i in 0..(0..30).fold(0, (n, _) => n + 2) { i + 1 }; 0",
        "fn twice(f) { f(); f() }; twice(() => twice(() => 1)); 0",
        "struct P(x) { fn get(self) { self.x } }; for i in 0..P(25).get() { i + 1 }; 0",
        "lazy let n = (0..100).count(i => true); for i in 0..100 { n + 1 }; 0",
        "var n = 1; for i in 0..300 { n = n * 100 % 7 }; for i in 0..n {}; 0",
        "for i in 0..500 { for j in i..i + 3 { j + 1 } }; 0",
    ] {
        let (bound, cost) =
            (estimate(script, &json!({})).bound().map_err(ToString::to_string), cost(script, &Value::Null));
        assert!(
            bound.clone().is_ok_and(|bound| cost < bound && bound <= cost + cost / 10 + one_error()),
            "{script}: {bound:?}, {cost}"
        );
    }
}

#[test]
fn growth_in_nested_loops_is_linear_in_their_passes() {
    for script in [
        "var all = []; for x in input { for y in input { all = all + [y] } }; all.len()",
        "var s = ''; for x in input { for y in input { s = if x < y { s + 'a' } else { s + 'bc' } } }; s.len()",
        "let stack = input.to_list(); while !stack.is_empty() { stack.pop() }",
        "var s = 'ab'; for i in 0..6 { s = s + s }; s",
        "input.group_by(x => x).values().map(group => group.map(x => x + 1))",
    ] {
        let (bound, cost) = (
            estimate(script, &ints(30)).bound().unwrap(),
            cost(script, &json!((0..30).map(|n| n % 10).collect::<Vec<_>>())),
        );
        assert!(cost <= bound && bound <= 3 * cost + one_error(), "{script}: {bound}, {cost}");
    }
}

/// Holds a script's bound for 200 digits between the dearer of two runs and four times that.
fn assert_close(script: &str) {
    let bound = estimate(script, &ints(200)).bound().unwrap_or_else(|why| panic!("{script}: {why}"));
    let worst = [1, 10].map(|kinds| cost(script, &(0..200).map(|n| n % kinds).collect())).into_iter().max().unwrap();
    assert!((worst..4 * worst).contains(&bound), "{script}: {bound}, {worst}");
}

#[test]
fn a_while_may_count_in_several_variables_a_flag_or_a_length() {
    assert_close(
        "var i = 0; var j = 0; while i < input.len() && j < input.len() { if input[i] < input[j] { i += 1 } else { j += 1 } }",
    );
    assert_close("var done = false; var i = 0; while !done { i += 1; if i >= input.len() { done = true } }");
    assert_close("let out = []; while out.len() < input.len() { out.push(1) }");
}

#[test]
fn groups_keep_their_total_in_records_and_rebuilt_entries() {
    let walk = "for k in m { for x in m[k] { print(x) } }";
    assert_close(&format!("let m = {{}}; for x in input {{ m[x] = (m[x] ?? []) + [x] }}; {walk}"));
    assert_close(&format!("let m = {{}}; for x in input {{ let old = m.get(x, []); m[x] = old + [x] }}; {walk}"));
    assert_close(
        "for g in input.group_by(x => x).entries().map(([key, rows]) => {key, rows}) { for x in g.rows { print(x) } }",
    );
}

#[test]
fn a_short_table_is_walked_row_by_row() {
    assert_close(
        "for tier in [{size: 1}, {size: 2}, {size: 1}, {size: 1}, {size: 1}, {size: 900}] { for i in 0..tier.size { print(i) } }",
    );
}

#[test]
fn a_test_or_a_budget_limits_what_the_schema_does_not() {
    let open = json!({"type": "array", "items": {"type": "integer"}});
    for script in [
        "if input.len() > 50 { throw 'too many' }; input.sum()",
        "assert(input.len() <= 50, 'too many'); input.sum()",
        "let n = input[0]; assert(n < 20); for i in 0..n { print(i) }",
        "input.slice(0, 10).sum()",
        "for i in 0..min(input[0], 20) { print(i) }",
        "fn f(n) { f(n + 1) }; try { budget(1000, () => f(0)) } catch { 0 }; 0",
        "let sign = '-'; regex(f'^{sign}' + 'a').test('-a')",
        "input == null || type(input) == 'list'",
    ] {
        assert!(estimate(script, &open).bound().is_ok_and(|bound| bound < 1000 * one_error()), "{script}");
    }
}

#[test]
fn no_bound_names_the_line_and_the_reason() {
    let object = |items: Value| json!({"type": "object", "properties": {"items": items}});
    let closed = |items: Value| object(json!({"type": "array", "items": items, "maxItems": 5}));
    let tree = json!({"type": "array", "items": {"$ref": "#"}, "maxItems": 2});
    let dictionary = json!({"type": "object", "additionalProperties": {"type": "null"}, "maxProperties": 3});
    for (script, schema, reason) in [
        ("for x in input.items {}", object(json!({"type": "array"})), "`input.items` has no maxItems"),
        ("input.items.join('')", closed(json!({"type": "string"})), "`input.items[]` has no maxLength"),
        ("'a'.repeat(input.items[0])", closed(json!({"type": "integer"})), "`input.items[]` has no maximum"),
        ("var i = 0; while i < input { i += 1 }", json!({"type": "integer"}), "`input` has no maximum"),
        ("input", closed(json!({"type": "null"})), "`input` may have properties that its schema does not describe"),
        ("input", dictionary, "`input` has no propertyNames with a maxLength"),
        ("print(input.a)", json!(true), "`input` may be of any type and size"),
        ("input", tree, "`input` may nest to any depth"),
        (
            "var n = 1; assert(n < 9, { n = input }); for i in 0..n {}",
            json!({"type": "integer"}),
            "`input` has no maximum",
        ),
        (
            "try { assert(input < 9) } catch {}; for i in 0..input {}",
            json!({"type": "integer"}),
            "`input` has no maximum",
        ),
        ("while input { print() }", json!({}), "this `while` does not count toward a limit"),
        ("var i = 0; while true { i += 1 }", json!({}), "this `while` does not count toward a limit"),
        ("fn f(n) { f(n + 1) }; f(0)", json!({}), "`f` is recursive"),
        (
            "var s = 'a'; for x in input { s += s }; s",
            ints(90),
            "a value may grow by more than a fixed amount in each pass of this loop",
        ),
        (
            "for i in 0..time(input).unix() {}",
            json!({"const": 1}),
            "the cost depends on a computed number with no known limit",
        ),
        ("for i in 0..1 << 40 { for j in 0..1 << 40 {} }", json!({}), "the cost can be too large to count"),
    ] {
        let found = estimate(&format!("let unused = 1\n{script}"), &schema);
        assert_eq!(found.bound().map_err(|why| (why.location.line, &*why.reason)), Err((2, reason)), "{script}");
        assert!(found.expected() > 0 && !found.lines().is_empty(), "{script}");
    }
}

#[test]
fn a_total_is_not_relied_on_once_it_may_be_wrong() {
    let grouped = "let m = {}; for [i, x] in input.enumerate() { let k = str(x); m[k] = m.get(k, []) + [i] }\n";
    let lopsided = json!((0..40).map(|n| if n < 9 { n } else { 9 }).collect::<Vec<_>>());
    for script in [
        "let keys = m.keys(); var at = 0; for k in keys { at += 1; keys[min(at, 9)] = '9'; for x in m[k] { print(x) } }",
        "for k in m { for x in m['9'] { print(x) } }",
        "for k in m { m[k] = m.get('9', []) + [1] }; m",
        "for k in m { m[k] = m['9'] }; for x in input { m['9'].push(x) }; m",
        "for group in m.values() { for x in input { group.push(x) }; print(group) }",
        "let rows = []; for x in input { rows.push({text: ''}) }; for row in rows { row.text = 'x'.repeat(900) }; rows",
        "for x in input { m['9'] = [...m.get('9', []), ...0..50] }; m",
        "for g in m.entries().map(([key, rows]) => {key, rows}) { g.rows = m['9']; for x in g.rows { print(x) } }",
        "let data = parse_json('[[]]'); data[0].push('x'.repeat(9000)); data",
    ] {
        let script = [grouped, script].concat();
        assert!(
            estimate(&script, &ints(40)).bound().ok().is_none_or(|bound| bound >= cost(&script, &lopsided)),
            "{script}"
        );
    }
}

#[test]
fn a_run_that_cannot_succeed_is_pointed_out() {
    let schema = json!({"type": "object", "properties": {"staff": ints(5)}, "additionalProperties": false});
    for (script, line) in [
        ("input.staf", Some(1)),
        ("fn first(data) {\n data.staf[0] }\nfirst(input)", Some(2)),
        ("try { throw 1 } catch {}\nthrow 2", Some(2)),
        ("input.staff.sum()", None),
        ("if input.staff.is_empty() { throw 'none' }", None),
        ("try { input.staf } catch { 0 }", None),
    ] {
        assert_eq!(estimate(script, &schema).certain_failure().map(|place| place.line), line, "{script}");
    }
}

#[test]
fn a_hosts_decimals_are_covered_once_they_are_declared() {
    let program = Engine::new().compile("test", "input.sum(price => price * 3 / 7)").unwrap();
    let cost = Vm::new(&program, Limits::default()).run::<Decimal>(&[Decimal::ONE; 30]).unwrap().cost;
    let schema = Schema::parse(ints(30).to_string()).unwrap().with_decimals();
    assert!(program.estimate(&schema).bound().is_ok_and(|bound| (cost..2 * cost).contains(&bound)));
}

#[test]
fn the_lines_add_up_to_the_bound() {
    let found = estimate("let xs = input\nlet n = xs.len()\nxs.map(x => x * n).sum()", &ints(100));
    assert_eq!(found.lines().iter().map(|line| line.line).collect::<Vec<_>>(), [3, 2, 1]);
    assert_eq!(found.bound(), Ok(found.lines().iter().map(|line| line.cost).sum()));
}

#[test]
fn the_host_counts_by_what_it_declares() {
    let engine = Engine::builder()
        .function("rows", Price::flat(5000), || vec![1; 20])
        .describe("rows", Schema::parse(ints(20).to_string()).unwrap())
        .function("scan", Price::by_size(10, 1000, 4), |_: Vec<i64>| 1)
        .constant("RATES", [1.5, 2.5, 3.5])
        .global("user")
        .build();
    let both = |script| {
        let program = engine.compile("test", script).unwrap();
        (program.estimate(&Schema::any()).bound().map_err(|why| why.reason.clone()), run(&program, "null", u64::MAX).0)
    };
    let (bound, cost) = both("for rate in RATES { scan(rows()) }");
    assert_eq!(bound, Ok(cost + one_error()));
    assert_eq!(both("scan([])").0.unwrap_err(), "the result of the host's `scan` may be of any size");
    assert_eq!(both("print(user)").0.unwrap_err(), "`user` may be of any type and size");
}

#[test]
fn no_script_or_schema_outlasts_the_allowance() {
    // Each call finds another heap, so none can stand for another.
    let doubling: String = (0..60).map(|n| format!("fn f{n}() {{ f{0}(); f{0}() }}\n", n + 1)).collect();
    let script = format!("var calls = 0\n{doubling}fn f60() {{ calls += 1 }}\n");
    let limited = |last: &str| {
        let program = Engine::new().compile("test", &[&script, last].concat()).unwrap();
        Estimator::new().allowance(100_000).estimate(&program, &Schema::any())
    };
    let found = limited("f0()");
    assert_eq!(found.bound().unwrap_err().reason, "the script is too intricate to analyse");
    assert!(found.expected() > 1_000_000);
    assert!(limited("budget(1000, f0); null").bound().is_ok());

    let branch =
        |n: usize| (format!("d{n}"), json!({"anyOf": vec![json!({"$ref": format!("#/$defs/d{}", n + 1)}); 3]}));
    let definitions: serde_json::Map<_, _> =
        (0..40).map(branch).chain([("d40".into(), json!({"type": "null"}))]).collect();
    assert!(estimate("input == null", &json!({"$ref": "#/$defs/d0", "$defs": definitions})).bound().is_ok());
}

#[test]
fn a_long_chain_of_calls_fits_a_small_stack() {
    let chain: String = (0..3000).map(|n| format!("fn f{n}(x) {{ f{}([x]) }}\n", n + 1)).collect();
    let script = format!("{chain}fn f3000(x) {{ x }}\nf0(1)");
    assert!(estimate(&script, &json!({})).bound().is_ok_and(|bound| bound >= cost(&script, &Value::Null)));
}

#[test]
fn calls_that_are_alike_are_analysed_once() {
    let doubling: String = (0..40).map(|n| format!("fn f{n}(x) {{ f{0}(x); f{0}(x) }}\n", n + 1)).collect();
    let program = Engine::new().compile("test", &format!("{doubling}fn f40(x) {{ [x] }}\nf0(input); 0")).unwrap();
    let bound = Estimator::new().allowance(200_000).estimate(&program, &Schema::any()).bound().unwrap();
    assert!((1 << 40..1 << 46).contains(&bound), "{bound}");
}

#[test]
fn a_cancelled_estimate_has_no_bound() {
    let (mut estimator, program) = (Estimator::new(), Engine::new().compile("test", "1").unwrap());
    let handle = estimator.cancel_handle();
    assert!(estimator.estimate(&program, &Schema::any()).bound().is_ok());
    handle.cancel();
    assert_eq!(estimator.estimate(&program, &Schema::any()).bound().unwrap_err().reason, "the estimate was cancelled");
}

#[test]
fn a_loop_is_bounded_whatever_its_passes_call_share_or_fail_in() {
    let text = |most: usize| crate::schema(&json!({"type": "string", "maxLength": most}));
    let chosen = "fn skip(rows, x) { rows }; fn keep(rows, x) { rows + [x] }; var rows = []; var total = 0
                  for x in input { total += x; rows = (if total > 1000000 { skip } else { keep })(rows, x) }; rows";
    crate::assert_within(3, chosen, &crate::schema(&ints(400)), &json!(vec![1; 400]));
    let buckets = "let counts = {}
                   for w in input.words() { let key = if w.len() < 12 { 'other' } else { w }; counts[key] = (counts[key] ?? 0) + 1 }
                   (0..counts.other).map(i => {id: i})";
    crate::assert_within(3, buckets, &text(1000), &json!("a ".repeat(500)));
    let failing = "let digest = regex('[0-9a-f]{64}'); for line in input.lines() { for _ in 0..100000 {}; digest.find(line).upper() }";
    crate::assert_within(3, failing, &text(66), &json!("a".repeat(64) + "\nx"));
    let stuck = "var x = 1152921504606846976; while true { x = floor(x - 1.0); if x < 1152921504606846876 { break } }";
    assert!(estimate(stuck, &json!({})).bound().is_err());
}

#[test]
fn a_long_table_gets_its_bound() {
    let rows: String = (0..20_000).map(|zip| format!("{{zip: {zip}, rate: 0.07}},\n")).collect();
    let script = format!("let rates = [{rows}]\nrates.find(row => row.zip == input)?.rate");
    crate::assert_within(2, &script, &crate::schema(&json!({"type": "integer", "maximum": 99_999})), &json!(19_999));
}
