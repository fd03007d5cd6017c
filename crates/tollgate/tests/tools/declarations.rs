//! Functions that describe themselves.

use std::collections::BTreeMap;

use tollgate::{Decimal, Declaration, Declarations, Engine, ErrorKind, Literal, Price, Schema, Value};

use crate::{schema, vm_of};

pub fn shop() -> Engine {
    let api = r##"{"$defs": {"Order": {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"},
        "state": {"enum": ["open", "paid"]}, "gift for": {"type": ["string", "null"]}, "parts": {"type": "array", "items": {"$ref": "#/$defs/Order"}}}}}}"##;
    let text = || schema(r#"{"type": "string"}"#);
    let find = Declaration::new("find", Price::by_size(1_000, 2, 8))
        .help("Finds orders.\nThe newest come first.")
        .rest("tags", text())
        .optional("most", schema(r#"{"type": "integer", "minimum": 1}"#))
        .parameter("customer", text().max_length(40))
        .returns(Schema::parse_at(api, "/$defs/Order").unwrap().with_decimals().max_input(4096))
        .reply_price(Price::by_size(0, 1, 4));
    Engine::builder()
        .define(find, |customer: &str, most: Option<u32>, tags: Vec<String>| format!("{customer} {most:?} {tags:?}"))
        .function("vat", Price::flat(20), |_: &str, _: Value| 0.25)
        .declare(Declaration::new("ping", Price::flat(u64::MAX)))
        .global("plan")
        .global("user")
        .describe("user", Schema::from_sample(r#"{"name": "Ada"}"#).unwrap())
        .constant("FREE", ["trial", "school"])
        .constant("RATE", Decimal::new(250, 3))
        .constant("BY_SIZE", BTreeMap::from([(1, f64::INFINITY)]))
        .build()
}

#[test]
fn a_body_gets_null_for_what_is_left_out_and_a_list_of_the_rest() {
    for (call, wanted) in [
        ("find('a')", "a None []"),
        ("find('a', 2)", "a Some(2) []"),
        ("force(spawn(find, 'a', null, 'x', 'y'))", r#"a None ["x", "y"]"#),
        ("find()", "`find` takes at least 1 argument, not 0"),
        ("find('a', 0)", "`find`, most: expected at least 1, found 0"),
        ("find('a', 1, 'x', 5)", "`find`, tags: expected a string, found 5"),
    ] {
        let source = format!("try {{ {call} }} catch e {{ assert(e.kind == 'type'); e.message }}");
        assert_eq!(vm_of(&shop(), &source).run::<String>(&()).unwrap().value, wanted);
    }
}

#[test]
fn an_argument_is_held_to_its_schema_as_the_host_sees_it() {
    let mail = r#"{"type": "object", "required": ["at", "cost", "ids"], "properties": {"at": {"type": "string"},
        "cost": {"type": "number"}, "ids": {"type": "array", "maxItems": 3}}}"#;
    let send = Declaration::new("send", Price::flat(1)).parameter("mail", schema(mail));
    let engine = Engine::builder().define(send, |_: Value| true).build();
    let run = |ids| vm_of(&engine, &format!("struct M(at, cost, ids)\nsend(M(time(0), 1.5d, {ids}))")).run::<bool>(&());
    assert!(run("0..3").unwrap().value);
    assert!(run("0..4").unwrap_err().message().starts_with("`send`, mail.ids: expected at most 3"));
}

#[test]
fn a_body_must_have_the_declared_parameters() {
    let one = Declaration::new("one", Price::flat(1)).parameter("a", Schema::any());
    let error = vm_of(&Engine::builder().define(one, || ()).build(), "one(1)").run::<()>(&()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
}

#[test]
fn a_file_of_format_1_gives_the_engine_that_wrote_it() {
    let file = include_str!("../stored/declarations/1/shop.json");
    let read = Engine::builder().declare_all(&Declarations::parse(file).unwrap()).build();
    assert_eq!(read.declarations().to_json(), shop().declarations().to_json());
    let [own, other] = [shop(), read].map(|engine| {
        let constants = vm_of(&engine, "[FREE, RATE, type(RATE), BY_SIZE]").run::<Literal>(&()).unwrap().value.0;
        let program = engine.compile("test.toll", "[find(user.name).id, vat('a', 1)].len()").unwrap();
        (constants, program.estimate(&Schema::any()).bound().unwrap())
    });
    assert_eq!(own, other);
    assert_eq!(own.0, r#"[["trial", "school"], 0.250, "decimal", {1: inf}]"#);
}

#[test]
fn declarations_show_as_text_for_a_prompt() {
    insta::assert_snapshot!(shop().declarations().to_string());
}

#[test]
fn a_mistake_in_a_file_is_named() {
    for (json, wanted) in [
        ("[]", "the declarations: expected an object"),
        (
            r#"{"version": 2, "more": 1}"#,
            "the declarations: they are in format 2, and this release reads formats up to 1",
        ),
        (r#"{"functions": {"f": {}}}"#, "functions.f: it needs a `price`"),
        (
            r#"{"functions": {"f": {"price": {"bas": 1}}}}"#,
            "functions.f.price: there is no key `bas`; did you mean `base`?",
        ),
        (r#"{"functions": {"f": {"price": -1}}}"#, "functions.f.price: expected a whole number, zero or more"),
        (
            r#"{"functions": {"f": {"price": 1, "parameters": [{"optional": true}, "b"]}}}"#,
            "functions.f.parameters[1]: a parameter that follows an optional one must be optional",
        ),
        (r#"{"globals": {"a": true}, "constants": {"a": {"value": 1}}}"#, "the declarations: `a` is declared twice"),
        (r#"{"functions": {"find-it": {"price": 1}}}"#, r#"the declarations: no script can write the name "find-it""#),
        (r#"{"constants": {"a": {"cbor": "/w=="}}}"#, "constants.a.cbor: expected a value in CBOR"),
    ] {
        assert_eq!(Declarations::parse(json).unwrap_err().message(), wanted);
    }
    assert!(Declarations::parse(r#"{"globals": {"a": 5}}"#).unwrap_err().message().starts_with("globals.a: "));
}
