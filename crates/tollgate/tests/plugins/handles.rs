//! Values of the host's own types.

use serde::{Deserialize, Serialize};
use tollgate::{Engine, ErrorKind, Handle, HandleType, Json, Limits, Literal, Price, Schema, Value, Vm};

use crate::{COLLECTING, Entity, World, call, end_of, game, loaded, loaded_by, vm_of, world};

const USES: &str = "let [a, b] = [make(10), make(20)]
    let {hp} = b
    [a.hit(3), a.hp, hp, a?.hit(1, b), a?.mana, a.mana ?? 0, [a, door()].map(it => it.hit(1)), b.hit({ a.hp }), type(a), a]";

#[test]
fn a_script_uses_methods_and_fields_at_one_cost_under_any_engine_options() {
    let engines = COLLECTING.map(|collecting| game().collecting(collecting)).into_iter();
    let mut costs = engines.chain([game().caches(false), game().optimize(false)]).map(|engine| {
        let mut vm = vm_of(engine, USES);
        let [first, second] = [(); 2].map(|()| vm.run::<Literal>(&()).unwrap());
        assert_eq!(first.value.0, r#"[7, 7, 20, 6, null, 0, [5, "thud"], 15, "Entity", <Entity>]"#);
        assert_eq!((&first.value, first.cost), (&second.value, second.cost));
        first.cost
    });
    let cost = costs.next().unwrap();
    assert!(cost > 4 * 300 + 3 * 70 && costs.all(|other| other == cost));
}

#[test]
fn members_go_through_the_inline_caches() {
    let mut vm = vm_of(game(), "let [a, d] = [make(1), door()]\nfor i in 0..10 { a.hp\n[a, d][i % 2].hit(0) }");
    vm.count_sites();
    vm.run::<()>(&()).unwrap();
    let sites = vm.sites().unwrap();
    let busy = sites
        .all()
        .iter()
        .filter(|site| site.misses > 0 && site.hits > 0)
        .map(|site| (site.state.to_string(), site.hits, site.misses));
    assert_eq!(busy.collect::<Vec<_>>(), [("monomorphic".to_owned(), 9, 1), ("polymorphic".to_owned(), 8, 2)]);
}

#[test]
fn a_handle_equals_only_itself_however_often_it_is_given() {
    let (world, mut vm) = (
        World::default(),
        vm_of(game(), "let [a, b, c] = input\n[a == b, a == c, input.unique().len(), c in [a], copy([a]) == [b]]"),
    );
    let (one, other) = (world.entity(1), world.entity(1));
    assert_eq!(vm.run::<Literal>(&[&one, &one, &other]).unwrap().value.0, "[true, false, 2, false, true]");
}

#[test]
fn it_may_lie_within_serde_data_both_ways() {
    #[derive(Serialize, Deserialize)]
    struct Hit {
        target: Handle<Entity>,
        others: Vec<Option<Handle<Entity>>>,
    }
    let world = World::default();
    let hit = Hit { target: world.entity(1), others: vec![Some(world.entity(2)), None] };
    let back: Hit = vm_of(game(), "{target: input.others[0], others: [input.target]}").run(&hit).unwrap().value;
    assert!(Some(back.target) == hit.others[0] && back.others[0] == Some(hit.target));
}

#[test]
fn a_script_cannot_look_inside_or_change_one() {
    for (source, wanted) in [
        ("make(1).secret", "key: the handle <Entity> has no field `secret`"),
        ("make(1).hit", "key: the handle <Entity> has no field `hit`"),
        ("make(1).hp()", "type: the handle <Entity> has no method `hp`"),
        ("make(1).keys()", "type: the handle <Entity> has no method `keys`"),
        ("make(1)['hp']", "type: cannot index the handle <Entity>"),
        ("let e = make(1); e.hp = 5", "type: cannot change the handle <Entity>"),
        ("make(1).hit()", "type: `Entity.hit` takes 1 to 2 arguments, not 0"),
        ("make(1).hit(1, door())", "type: `Entity.hit`, by: expected a handle <Entity>, found the handle <Door>"),
        ("keep({hp: 1})", r#"type: `keep`, argument 1: expected a handle <Entity>, found the map {"hp": 1}"#),
        ("to_json([make(1)])", "value: the handle <Entity> has no JSON form"),
    ] {
        assert_eq!(end_of(source), wanted);
    }
    assert_eq!(vm_of(game(), "make(1).hitt(1)").run::<()>(&()).unwrap_err().help(), Some("did you mean `.hit()`?"));
}

#[test]
fn no_data_becomes_one_and_it_becomes_no_data() {
    #[derive(Serialize)]
    #[serde(rename = "$tollgate::Handle")]
    struct Forged(());
    let mut vm = vm_of(game(), "type(input)");
    assert_eq!(vm.run::<String>(&Forged(())).unwrap().value, "null");
    assert_eq!(vm.run::<String>(&Json(r#"{"$tollgate::Handle": 0}"#)).unwrap().value, "map");
    let entity = World::default().entity(1);
    assert!(serde_json::to_string(&entity).is_err() && Value::new(&entity).is_err());
    assert!(serde_json::from_str::<Handle<Entity>>("null").is_err());
    assert_eq!(vm.run::<String>(&Handle::new("undeclared")).unwrap_err().kind(), ErrorKind::Input);
    assert_eq!(vm_of(game(), "make(1)").run::<Value>(&()).unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(vm_of(game(), "door()").run::<Handle<Entity>>(&()).map(drop).unwrap_err().kind(), ErrorKind::Mismatch);
}

#[test]
fn the_value_is_dropped_once_the_script_has_let_go() {
    let mut vm =
        loaded("var all = (0..3).map(make)\nfn pop() { all.pop().hp }\nfn churn() { for i in 0..100_000 { make(i) } }");
    for alive in [2, 1] {
        call(&mut vm, "pop");
        vm.collect();
        assert_eq!(world(&mut vm).alive(), alive);
    }
    call(&mut vm, "churn");
    assert!(world(&mut vm).alive() < 50_000);
    let world = vm.take_state::<World>().unwrap();
    drop(vm);
    assert_eq!(world.alive(), 0);
}

#[test]
fn its_weight_counts_as_memory_and_a_panic_in_its_drop_harms_nothing() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            std::panic::resume_unwind(Box::new(()));
        }
    }
    let engine = Engine::builder().handle_type(HandleType::new::<Bomb>("Bomb").weight(100_000));
    let source = "fn hold(n) { (0..n).map(_ => bomb()).len() }";
    let mut vm = loaded_by(engine.function("bomb", Price::flat(1), || Handle::new(Bomb)), source);
    vm.set_limits(Limits::default().memory(1 << 20));
    assert!((0..20).all(|_| vm.call::<u32>("hold", (5,)).unwrap().value == 5));
    assert!(vm.call::<u32>("hold", (50,)).is_err());
}

#[test]
fn a_stale_handle_is_an_error_that_a_script_can_catch() {
    let uses = "[() => e.hp, () => e.hit(1), () => keep(e), () => e == e].map(f => try { f() } catch error { error })";
    let mut vm = loaded(&format!("let e = make(5)\nkeep(e)\nfn use_it() {{ {uses} }}"));
    world(&mut vm).made.lock().unwrap()[0].revoke();
    let stale = r#"{"kind": "value", "message": "the handle <Entity> is stale"}"#;
    assert_eq!(call(&mut vm, "use_it"), format!("[{stale}, {stale}, {stale}, true]"));
}

#[test]
fn only_its_own_schema_admits_one() {
    let (entity, program) = (World::default().entity(1), game().build().compile("test.toll", "input.hp").unwrap());
    let run = |schema: Schema| Vm::new(&program.clone().with_schema(&schema), Limits::default()).run::<i64>(&entity);
    assert_eq!(run(Schema::handle("Entity")).unwrap().value, 1);
    assert_eq!(
        run(Schema::handle("Door")).unwrap_err().message(),
        "input: expected a handle <Door>, found the handle <Entity>"
    );
    assert_eq!(run(Schema::any()).unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn a_journal_that_would_need_one_is_refused() {
    let mut vm = vm_of(game(), "try { make(1) } catch { 0 }");
    vm.set_recording(true);
    for error in [vm.run::<Literal>(&()).unwrap_err(), vm.run::<Literal>(&World::default().entity(1)).unwrap_err()] {
        assert_eq!(
            (error.kind(), error.message()),
            (ErrorKind::Journal, "a journal cannot hold a handle, so this run cannot be recorded")
        );
    }
}
