//! What the estimator, the checker and the declarations make of handles and callbacks.

use tollgate::{Declarations, Engine, Estimator, Literal, Program, Schema};

use crate::{World, game, schema, vm_of};

fn compile(source: &str) -> Program {
    game().build().compile("test.toll", source).unwrap()
}

#[test]
fn a_bound_covers_methods_and_fields() {
    let entities = schema(r#"{"type": "array", "maxItems": 4, "items": {"x-tollgate-handle": "Entity"}}"#);
    for source in [
        "input.sum(e => e.hp + e.hit(1))",
        "input.count(e => match e { {hp: 0} => false, _ => e?.hit(0, e) > 0 })",
        "[make(1), {hp: 2}].sum(it => it.hp)",
        "let e = make(9)\nif e.hp == 9 && e.hit(-80) > 0 { (0..int(e.hp)).each(_ => e.hp) }",
        "(0..20).each(_ => try { door().hit(1) } catch { 0 })",
        "var all = []\nfor e in input { all = [all, e] }\nstr(all[1]) + type(all[1])",
    ] {
        let world = World::default();
        let cost = vm_of(game(), source).run::<Literal>(&[5; 4].map(|hp| world.entity(hp))).unwrap().cost;
        let bound = compile(source).estimate(&entities).bound().map_err(|why| why.reason.clone()).expect(source);
        assert!(cost <= bound && bound < 20 * cost, "{source}: {cost} against {bound}");
    }
}

#[test]
fn the_bound_of_a_call_allows_for_what_a_callback_may_have_done() {
    let bound = |top: &str| {
        let program = compile(&format!("let all = [1]\nfn total() {{ all.sum(n => n) }}\n{top}"));
        Estimator::new().estimate_call(&program, &Schema::any(), "total", &[]).unwrap().bound().is_ok()
    };
    assert!(bound("make(1).hit(1)"));
    assert!(
        ["on(n => all.push(n))", "[() => all.push(1)]", "fn adder() { n => all.push(n) }"]
            .iter()
            .all(|top| !bound(top))
    );
    assert_eq!(compile("on(() => input.secret)").uses().input[0].to_string(), "input");
    assert_eq!(compile("make(1).hp").uses().functions, ["Entity.hp", "make"]);
}

#[test]
fn a_check_knows_a_type_from_the_engine_and_from_its_file() {
    let file = include_str!("../stored/declarations/1/game.json");
    let read = Engine::builder().declare_all(&Declarations::parse(file).unwrap()).build();
    assert_eq!(read.declarations().to_json(), game().build().declarations().to_json());
    for engine in [game().build(), read] {
        let check = |source: &str| {
            let report = engine.compile("test.toll", source).unwrap().check(&Schema::any());
            let words = report
                .diagnostics()
                .iter()
                .map(|found| format!("{}; {}", found.message(), found.help().unwrap_or_default()));
            words.collect::<String>()
        };
        for (source, wanted) in [
            ("make(1).hitt(1)", "did you mean"),
            ("make(1).hpp", "did you mean `hp`?"),
            ("make(1).hit('a')", "`points` of `Entity.hit` must be an int"),
            ("make(1).hit(1, 2)", "`by` of `Entity.hit` must be a handle <Entity>"),
            ("make(1).hit()", "`Entity.hit` takes 1 to 2 arguments, not 0"),
            ("make(1).hp.len()", "has no method `len`"),
            ("let e = make(1)\ne.hp = 1", "the fields of an Entity cannot be assigned"),
            ("make(1).nope", "Entity has no field `nope`"),
        ] {
            assert!(check(source).contains(wanted), "{source}: {}", check(source));
        }
        for source in [
            "let e = make(1)\nif e.hp > 0 { e.hit(1, e) + e.hp }",
            "door().hit(1)",
            "on(event => event.target.hit(1, event.by) + event.target.hp)",
            "input.hit(1, input.by)",
            "var n = null\non(() => { n = 1 })\non(() => n + 1)",
        ] {
            assert_eq!(check(source), "", "{source}");
        }
    }
    let text = game().build().declarations().to_string();
    assert!(
        text.contains(
            "## The host's type `Entity`\n\n- `.hp: int`\n  Price: 70.\n- `.hit(points: int, by?: Entity) -> int`"
        ),
        "{text}"
    );
}
