//! What a host with no static types needs: values of any form, bodies of any arity, and types made at run time.

use tollgate::{
    Call, Declaration, Dynamic, Engine, ErrorKind, Handle, HandleType, Limits, Price, Schema, Value, Variadic, Vm,
};

type Any = Dynamic<u8>;

fn shown(value: &Any) -> String {
    let joined = |parts: Vec<String>| parts.join(" ");
    match value {
        Dynamic::Data(value) => value.to_string(),
        Dynamic::List(items) => format!("({})", joined(items.iter().map(shown).collect())),
        Dynamic::Map(entries) => joined(entries.iter().map(|(key, item)| format!("{key}={}", shown(item))).collect()),
        Dynamic::Handle(handle) => format!("#{}", **handle),
        Dynamic::Function(_) => "fn".to_owned(),
    }
}

fn engine(types: &[&'static str]) -> Engine {
    let show = Declaration::new("show", Price::flat(5)).optional("first", Schema::any()).rest("more", Schema::any());
    let body = |owner: &'static str| {
        Variadic::new(move |_: &mut Call, all: &[Any]| {
            format!("{owner}:{}", Vec::from_iter(all.iter().map(shown)).join(","))
        })
    };
    let kinds = types.iter().map(|name| HandleType::named::<u8>(name).method(show.clone(), body(name)));
    kinds.fold(Engine::builder().define(show.clone(), body("")), |builder, kind| builder.handle_type(kind)).build()
}

fn vm(types: &[&'static str], source: &str) -> Vm {
    Vm::new(&engine(types).compile("a.toll", source).unwrap(), Limits::default())
}

#[test]
fn any_value_comes_out_with_its_handles_and_functions() {
    let mut vm = vm(&["Cat"], "struct P(x)\n[1.50d, P([input]), {1: () => 0}, 1..3]");
    let value: Any = vm.run(&Handle::named("Cat", 7_u8)).unwrap().value;
    assert_eq!(shown(&value), r#"(1.50 "x"=(#7) 1=fn [1, 2])"#);
}

#[test]
fn what_cannot_come_out_is_refused_with_its_path() {
    let error = vm(&[], "{a: [regex('a')]}").run::<Any>(&()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    assert!(error.message().starts_with("result.a[0]: "), "{error}");
}

#[test]
fn a_value_may_nest_as_deep_as_any_other() {
    let mut vm = vm(&[], "var x = []\nfor _ in 1..input { x = [x] }\nx");
    for depth in [1000, 1001] {
        assert_eq!(vm.run::<Any>(&depth).is_ok(), vm.run::<Value>(&depth).is_ok(), "{depth}");
    }
}

#[test]
fn a_variadic_body_gets_the_arguments_that_were_given() {
    let shown: Vec<String> = vm(&[], "[show(), show(1), show(1, 2, 3, 4, 5, 6, 7, 8, 9)]").run(&()).unwrap().value;
    assert_eq!(shown, [":", ":1", ":1,2,3,4,5,6,7,8,9"]);
}

#[test]
fn named_types_share_a_rust_type() {
    let mut vm = vm(&["Cat", "Dog"], "input.map(pet => type(pet) + ' ' + pet.show(0))");
    let pets = [Handle::named("Dog", 1_u8), Handle::named("Cat", 2)];
    assert_eq!(vm.run::<Vec<String>>(&pets).unwrap().value, ["Dog Dog:#1,0", "Cat Cat:#2,0"]);
    assert_eq!(pets[0].holders(), 2);
    pets[1].revoke();
    assert_eq!(vm.run::<Any>(&pets).unwrap_err().kind(), ErrorKind::Value);
    for stranger in [Handle::named("Eel", 3_u8), Handle::new(3)] {
        assert_eq!(vm.run::<Any>(&[stranger]).unwrap_err().kind(), ErrorKind::Input);
    }
    assert_eq!(pets[0].holders(), 1);
}

#[test]
fn a_reload_keeps_a_named_handle_only_if_its_type_is_still_there() {
    let source = "var cat = input[0]\nvar dog = input[1]\nfn both() { [type(cat), type(dog)] }";
    let mut vm = vm(&["Cat", "Dog"], source);
    vm.load(&[Handle::named("Cat", 1_u8), Handle::named("Dog", 2)]).unwrap();
    let losses = vm.reload(&engine(&["Eel", "Dog"]).compile("a.toll", source).unwrap(), &[0, 0]).unwrap().value;
    assert_eq!(Vec::from_iter(losses.iter().map(|loss| &*loss.name)), ["cat"]);
    assert_eq!(vm.call::<Vec<String>>("both", ()).unwrap().value, ["int", "Dog"]);
}
