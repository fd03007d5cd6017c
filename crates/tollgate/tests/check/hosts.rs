//! Arguments and results that the host would refuse.

use tollgate::{Checker, Declaration, Engine, Price, Schema, Value};

use crate::{all_words, compile, shop};

fn schema(json: &str) -> Schema {
    Schema::parse(json).unwrap()
}

fn engine() -> Engine {
    let mail = r#"{"type": "object", "additionalProperties": false, "required": ["to"],
        "properties": {"to": {"type": "string"}, "copies": {"type": "array", "items": {"type": "string"}}}}"#;
    let stock = r#"{"type": "object", "additionalProperties": false, "required": ["count"],
        "properties": {"count": {"type": "integer"}}}"#;
    let send = Declaration::new("send", Price::flat(1)).parameter("mail", schema(mail));
    let send = send.parameter("speed", schema(r#"{"enum": ["urgent", "normal"]}"#));
    Engine::builder()
        .function("stock", Price::flat(1), |_sku: &str, _depot: u32| 0)
        .describe("stock", schema(stock))
        .define(send, |_mail: Value, _speed: &str| true)
        .function("log", Price::flat(1), |_text: String| ())
        .build()
}

#[test]
fn an_argument_must_fit_its_rust_type_and_its_schema() {
    let check = |script| all_words(&engine().compile("test", script).unwrap().check(&shop()));
    for (script, wanted) in [
        ("stock(5, 1)", "argument 1 of `stock` must be a string, not an int (5)"),
        ("stock('a', -1)", "argument 2 of `stock` must be an int of at least 0, not an int (-1)"),
        ("stock('a', 1.5)", "argument 2 of `stock` must be an int of at least 0, not a float (1.5)"),
        ("stock('a', 1).cuont", "`stock(…)` has no field `cuont`; did you mean `count`?"),
        ("input.items.each(log)", "argument 1 of `log` must be a string, not a map"),
        ("try { log(input.total) } catch { 0 }", "argument 1 of `log` must be a string, not `input.total` (a number)"),
        ("log(input.note)", "`input.note` may be null here; give a default with `??`, or first test it with `!= null`"),
        ("send({}, 'normal')", "`mail` of `send` must have a field `to`"),
        (
            "send({to: 'a', copys: []}, 'normal')",
            "`mail` of `send` may not have a field `copys`; did you mean `copies`?",
        ),
        (
            "send({to: 'a', copies: ['b', 2]}, 'normal')",
            "`copies[]` in `mail` of `send` must be a string, not an int (2)",
        ),
        ("send({to: 'a'}, 'soon')", r#"`speed` of `send` must be one of "urgent", "normal", not "soon""#),
        ("let f = log\nf()", "`log` takes 1 argument, not 0"),
    ] {
        assert_eq!(check(script), [wanted], "{script}");
    }
    for script in [
        "input.items.map(item => stock(item.sku, item.qty).count)",
        "let mail = {}\nmail.to = input.placed\nsend(mail, if input.total > 5 { 'urgent' } else { 'normal' })",
        "struct Mail(to)\nsend(Mail('a'), input.placed)",
        "[log(time(input.placed)), log(1.5d), log(input.note ?? ''), stock('a', 2.0)]",
    ] {
        assert_eq!(check(script), [""; 0], "{script}");
    }
}

#[test]
fn each_result_must_fit() {
    let verdict = r#"{"type": "object", "required": ["action"],
        "properties": {"action": {"enum": ["accept", "block"]}, "score": {"type": "integer", "maximum": 100}}}"#;
    let checker = Checker::new().result(schema(verdict));
    let lines = |script| {
        let report = checker.check(&compile(script), &shop());
        report.diagnostics().iter().map(|it| it.location().line).collect::<Vec<_>>()
    };
    let script = "if input.total < 1 { return {action: 'accept'} }
        if input.total < 2 { return {action: 'accept', score: 200} }
        if input.total < 3 { return {acton: 'block'} }
        if input.total < 4 { return true }
        if input.total < 5 { return {action: if input.priority == 1 { 'blokc' } else { 'accept' }} }
        {action: 'block', score: input.items.len(), more: 1}";
    assert_eq!(lines(script), [2, 3, 4, 5]);
    assert_eq!(lines("fn decide() {\n{action: 1}\n}\ndecide()"), [4]);
    assert_eq!(lines("let out = {}\nout[input.placed] = 1\nout"), [0; 0]);
}
