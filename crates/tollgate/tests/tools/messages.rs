//! A script can read the message of an error that it catches, and a journal repeats what it did with that. So these words
//! are frozen with the price list: a line may be added to a snapshot here, and none may change or go.

use std::collections::BTreeMap;

use tollgate::{Engine, Limits, PriceList, Vm};
use tollgate_cost::{Builtin, Receiver};

use crate::{finish, tools, vm_of};

const VALUES: [&str; 18] = [
    "null",
    "true",
    "0",
    "-1",
    "9223372036854775807",
    "0.5",
    "float('nan')",
    "1e300",
    "1.5d",
    "''",
    "'a(b'",
    "[]",
    "[1, 'a']",
    "{a: 1}",
    "0..3",
    "time(0)",
    "x => x",
    "regex('a')",
];

/// Each message that some calls give, with the first call that gives it.
fn messages(calls: impl Iterator<Item = String>) -> BTreeMap<String, String> {
    let (engine, mut found) = (Engine::builder().prices(PriceList::V1).build(), BTreeMap::new());
    let calls: Vec<_> = calls.collect();
    for some in calls.chunks(200) {
        let each = some.iter().map(|call| format!("() => {{ {call} }},\n")).collect::<String>();
        let source = format!(
            "struct P(x)\n[{each}].map(f => try {{ budget(9999, f); null }} catch e {{ e.kind + ': ' + e.message }})"
        );
        let caught = Vm::new(&engine.compile("a", &source).unwrap(), Limits::default()).run::<Vec<Option<String>>>(&());
        for (call, message) in
            some.iter().zip(caught.unwrap().value).filter_map(|(call, message)| Some((call, message?)))
        {
            found.entry(message).or_insert_with(|| call.clone());
        }
    }
    found
}

/// One of each message in full, apart from the value or type that it ends by naming.
fn pinned(found: &BTreeMap<String, String>) -> String {
    let mut kinds = BTreeMap::new();
    for (message, call) in found {
        let stem = message.rsplit_once(", not ").map_or(&**message, |(stem, _)| stem);
        let stem = if message.contains("cannot apply") { stem.split(" to ").next().unwrap() } else { stem };
        kinds.entry(stem).or_insert_with(|| format!("{call}  ⇒  {message}\n"));
    }
    kinds.into_values().collect()
}

#[test]
fn the_messages_of_the_builtins_are_those_of_v1() {
    let receiver = |kind| match kind {
        Receiver::String => "'a(b'",
        Receiver::List => "[1, 'a']",
        Receiver::Range => "(0..3)",
        Receiver::Map => "({a: 1})",
        Receiver::Regex => "regex('a')",
        Receiver::Time => "time(0)",
        Receiver::Duration => "duration('PT1S')",
    };
    let calls = Builtin::ALL.iter().filter(|&&builtin| builtin != Builtin::Print).flat_map(|builtin| {
        let name =
            builtin.receivers().first().map_or(String::new(), |&kind| format!("{}.", receiver(kind))) + builtin.name();
        let pairs =
            VALUES.iter().flat_map(|a| ["0", "'a'", a].map(|b| [format!("{a}, {b}"), format!("{b}, {a}")])).flatten();
        let all =
            VALUES.map(String::from).into_iter().filter(|_| builtin.takes(1)).chain(pairs.filter(|_| builtin.takes(2)));
        let all = all.chain(VALUES.iter().map(|a| format!("{a}, {a}, {a}")).filter(|_| builtin.takes(3)));
        all.chain([String::new(), "1, 2, 3, 4".to_owned()]).map(move |arguments| format!("{name}({arguments})"))
    });
    insta::assert_snapshot!(pinned(&messages(calls)));
}

#[test]
fn the_messages_of_the_language_are_those_of_v1() {
    let operators =
        ["+", "-", "*", "/", "%", "**", "&", "|", "^", "<<", ">>", "<", "<=", "in", "..", "..=", "&&", "||"];
    let pairs = operators
        .iter()
        .flat_map(|op| VALUES.iter().flat_map(move |a| ["0", "64", a].map(|b| format!("({a}) {op} ({b})"))));
    let forms = [
        "-(V)",
        "!(V)",
        "(V).x",
        "(V).m()",
        "(V)[9]",
        "(V)['k']",
        "[1][V]",
        "({})[V] = 1",
        "(V)()",
        "for _ in (V) {}",
        "if (V) {}",
    ];
    let more = [
        "let [_, _, _] = V",
        "let v = V; v.x = 1",
        "let v = V; v[9] = 1",
        "f'{(V):x}'",
        "f'{(V):.2}'",
        "[...(V)]",
        "({...(V)})",
    ];
    let values = || VALUES.iter().chain(&["P(1)", "P", "lazy 1", "duration('PT1S')", "'x'.repeat(500)"]);
    let applied = forms.iter().chain(&more).flat_map(|form| values().map(|value| form.replace('V', value)));
    insta::assert_snapshot!(pinned(&messages(pairs.chain(applied))));
}

#[test]
fn the_rarer_messages_are_those_of_v1() {
    let found = messages(include_str!("messages.txt").lines().map(String::from));
    insta::assert_snapshot!(found.iter().map(|(message, call)| format!("{call}  ⇒  {message}\n")).collect::<String>());
}

#[test]
fn the_messages_of_wrong_arguments_to_a_host_are_those_of_v1() {
    let mail = r#"{"type": "object", "additionalProperties": false, "required": ["to"], "properties": {"to": {"enum": ["a", "b"]},
        "n": {"type": "integer", "minimum": 0, "maximum": 9}, "tags": {"type": "array", "maxItems": 1, "items": {"type": "string", "maxLength": 2}}}}"#;
    let send = tollgate::Declaration::new("send", tollgate::Price::flat(1)).parameter("mail", crate::schema(mail));
    let engine = tools().declare(send.optional("at", tollgate::Schema::any())).prices(PriceList::V1).build();
    let arguments =
        ["", "1", "{}", "{to: 'c'}", "{to: 'a', x: 1}", "{to: 'a', n: 0.5}", "{to: 'a', n: 10}", "{to: 'a', n: -1}"];
    let more = ["{to: 'a', tags: ['abc']}", "{to: 'a', tags: ['a', 'b']}", "{to: 'a', 1: 1}", "{to: 'a'}, x => x"];
    let message = |arguments: &&str| {
        let mut vm = vm_of(&engine, &format!("send({arguments})"));
        vm.start(&()).unwrap();
        format!("send({arguments})  ⇒  {}\n", finish(&mut vm).0)
    };
    insta::assert_snapshot!(arguments.iter().chain(&more).map(message).collect::<String>());
}
