//! Recursion has a bound if something shrinks, and anything has one under `budget`.

use serde_json::json;
use tollgate::{Engine, Schema};

use crate::{assert_within, schema};

#[test]
fn recursion_on_a_shrinking_int_is_bounded() {
    for (most, script) in [
        (20, "fn f(n) { if n <= 1 { 1 } else { n * f(n - 1) } }; f(input)"),
        (15, "fn f(n) { if n < 2 { n } else { f(n - 1) + f(n - 2) } }; f(input)"),
        (5000, "fn f(n) { if n == 0 { 0 } else { n + f(n - 1) } }; f(input)"),
        (5000, "fn f(i, sum) { if i >= input { sum } else { f(i + 2, sum + i) } }; f(0, 0)"),
        (500, "fn even(n) { n <= 0 || odd(n - 1) }; fn odd(n) { n > 0 && even(n - 1) }; even(input)"),
        (500, "let out = []; fn f(n) { if n > 0 { out.push(n); f(n - 1) } }; f(input); out"),
        (1 << 20, "fn f(e) { if e == 0 { 1 } else { f(div(e, 2)) * 3 % 1000 } }; f(input)"),
    ] {
        assert_within(3, script, &schema(&json!({"type": "integer", "minimum": 0, "maximum": most})), &json!(most));
    }
}

#[test]
fn recursion_that_need_not_end_has_no_bound() {
    for script in [
        "fn f(n) { if n == 0 { 0 } else { f(n - 2) } }; f(input)",
        "fn f(n) { if n <= 0 { 0 } else { f(n) } }; f(input)",
        "fn f(n) { if n <= 0 { 0 } else { try { throw 1 } catch { f(n + 1) } } }; f(input)",
        "fn f(x) { if type(x) == 'list' { x.each(_ => f(x)) } }; f([input])",
    ] {
        let small = schema(&json!({"type": "integer", "minimum": 0, "maximum": 9}));
        let estimate = Engine::new().compile("test", script).unwrap().estimate(&small);
        assert_eq!(estimate.bound().map_err(|why| &*why.reason), Err("`f` is recursive"), "{script}");
    }
}

#[test]
fn what_a_recursion_under_a_budget_returns_is_known() {
    let steps = "fn f(n) { if n == 1 { 0 } else { 1 + f(if n % 2 == 0 { div(n, 2) } else { 3 * n + 1 }) } }";
    assert_within(
        2,
        &format!("{steps}; try {{ budget(1000, () => f(input)) }} catch {{ -1 }}"),
        &Schema::any(),
        &json!(27),
    );
}
