//! What an editor is told of the value at a place.

use tollgate::{Checker, Known};

use crate::{compile, shop};

/// What is known at the `|` of a script of one line.
fn known(script: &str) -> Known {
    let column = script.chars().position(|next| next == '|').unwrap() + 1;
    Checker::new().known_at(&compile(&script.replacen('|', "", 1)), &shop(), 1, column)
}

#[test]
fn the_fields_before_a_dot_are_those_of_the_schema() {
    for script in [
        "input.items.map(item => item.|x)",
        "fn worth(item) { item.|x }; 'é'.uper(); input.items.sum(worth)",
        "if false { input.items[0].|x }",
        "fn never_called() { for item in input.items { item.|x() } }",
    ] {
        let owner = known(script).owner.unwrap();
        let fields: Vec<_> = owner.fields.iter().map(|it| (&*it.name, it.types.join(" "), it.optional)).collect();
        assert_eq!(
            fields[..3],
            [
                ("discount", "decimal float int".into(), true),
                ("price", "string".into(), false),
                ("qty", "int".into(), false)
            ]
        );
        assert_eq!((owner.to_string(), owner.path.unwrap()), ("map".into(), "input.items[]".into()), "{script}");
    }
}

#[test]
fn a_value_is_joined_over_calls() {
    assert_eq!(known("input.customer.|tier").value.unwrap().strings, ["basic", "gold", "silver"]);
    assert_eq!(known("input.|note").value.unwrap().to_string(), "string or null");
    assert_eq!(known("fn twice(x) { x |+ x }; [twice(1), twice('a')]").value.unwrap().to_string(), "int or string");
    assert_eq!(known("fn never_called(x) { x.|y }").owner.unwrap().to_string(), "anything");
    let owner = known("struct Box(size) { fn grown(self) { self.|size } }").owner.unwrap();
    assert_eq!(
        (owner.types, owner.methods, &*owner.fields[0].name),
        (vec!["Box".into()], vec!["grown".into()], "size")
    );
}
