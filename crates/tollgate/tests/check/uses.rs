//! Which parts of the input, and which host functions, a program can use.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tollgate::{Checker, Engine, Json, Limits, Literal, PathStep, Price, Schema, Vm};

use crate::{compile, inputs, scripts};

#[test]
fn a_path_is_followed_through_variables_calls_and_containers() {
    for (script, wanted) in [
        ("1 + 1", ""),
        ("input", "input"),
        ("input.a.b + input['c d']", r#"input.a.b input["c d"]"#),
        ("let {user, items} = input\n[user?.name, items.len()]", "input.items input.user.name"),
        (
            "fn net(i) { i.qty * i.price }\ninput.items.filter(i => i.ok).sum(net)",
            "input.items[].ok input.items[].price input.items[].qty",
        ),
        ("let out = []\nfor i in input.items { out.push({of: i}) }\nout.map(it => it.of.sku)", "input.items[].sku"),
        ("(if input.a { input.b } else { input.c }).d", "input.a input.b.d input.c.d"),
        ("if 'coupon' in input && input.user != null { input.user.get('tier', 0) }", "input.coupon input.user.tier"),
        ("'vip' in input.tags", "input.tags"),
        ("input.rates[input.code].value", "input.code input.rates[].value"),
        ("print(input.user.name, [input.user])", "input.user"),
        ("input.items.sorted_by(i => i.key).first().id", "input.items[].id input.items[].key"),
        ("input.items.unique().map(i => i.id)", "input.items"),
        ("if input.a.b { throw input.a }", "input.a"),
        ("fn called_by_host() { input.secret.len() }\ninput.a", "input.a input.secret"),
        ("input.a.run = () => input.b\ninput.a.run()", "input"),
    ] {
        let paths: Vec<_> = compile(script).uses().input.iter().map(ToString::to_string).collect();
        assert_eq!(paths.join(" "), wanted, "{script}");
    }
}

/// Only what some paths lead to.
fn pruned(value: &Value, paths: &[&[PathStep]]) -> Value {
    let under = |key: Option<&str>| {
        let leads = |path: &&&[PathStep]| {
            path[0] == PathStep::Each || key.is_some_and(|key| path[0] == PathStep::Field(key.into()))
        };
        paths.iter().filter(leads).map(|path| &path[1..]).collect::<Vec<_>>()
    };
    match value {
        _ if paths.iter().any(|path| path.is_empty()) => value.clone(),
        Value::Array(items) if under(None).len() == paths.len() => {
            items.iter().map(|item| pruned(item, &under(None))).collect()
        }
        Value::Object(entries) => {
            let kept = entries.iter().filter(|(key, _)| !under(Some(key)).is_empty());
            kept.map(|(key, item)| (key.clone(), pruned(item, &under(Some(key))))).collect()
        }
        _ => value.clone(),
    }
}

#[test]
fn a_rule_gives_the_same_on_only_what_it_uses() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/estimate/rules")).unwrap();
    for path in folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() == "toll") {
        let program = compile(&fs::read_to_string(&path).unwrap());
        let root = serde_json::from_str(&fs::read_to_string(path.with_extension("schema.json")).unwrap()).unwrap();
        let whole = inputs::Maker { root: &root, dice: &mut inputs::Dice::new(2), full: true, style: None }.make(&root);
        let uses = program.uses();
        let paths: Vec<_> = uses.input.iter().map(|path| &path.steps[..]).collect();
        assert!(paths.iter().all(|steps| !steps.is_empty()), "{path:?} uses everything");
        let [before, after] = [&whole, &pruned(&whole, &paths)].map(|input| {
            let outcome = Vm::new(&program, Limits::default()).run::<Json>(&Json(input.to_string())).unwrap();
            (outcome.value.0, outcome.cost)
        });
        assert_eq!(before, after, "{path:?}");
    }
}

#[test]
fn so_does_a_generated_script_and_each_can_be_checked() {
    let engine = Engine::builder().function("see", Price::flat(1), |_: i64, _: tollgate::Value| ()).build();
    let (checker, mut narrowed) = (Checker::new().allowance(300_000), 0);
    for seed in 0..std::env::var("CHECK_SEEDS").map_or(20, |seeds| seeds.parse().unwrap()) {
        let dice = &mut inputs::Dice::new(seed);
        let (script, root) = (scripts::script(dice), scripts::schema(dice));
        // A script that writes to its input is taken to use all of it, and these write to their variables.
        let script = script.replace("l0 = input.numbers", "l0 = [1]").replace("w0 = input.words", "w0 = ['a']");
        let script = script.replace("m0 = input.table", "m0 = {a: 1}");
        // So is one whose host may call a recursive function on any data, which naming them rules out.
        let script = format!("let _named = [twice, spin, keep, skip, down, leaves, gather, pruned, visit]{script}");
        let program = engine.compile("generated", &script).unwrap();
        let report = checker.check(&program, &Schema::parse(root.to_string()).unwrap());
        assert!(report.diagnostics().iter().all(|found| found.fix().is_none()), "nothing is misspelt: {script}");
        let (uses, whole) =
            (checker.uses(&program), inputs::Maker { root: &root, dice, full: true, style: None }.make(&root));
        let less = pruned(&whole, &uses.input.iter().map(|path| &path.steps[..]).collect::<Vec<_>>());
        let [before, after] = [&whole, &less].map(|input| {
            let ran = Vm::new(&program, Limits::default().cost(200_000)).run::<Literal>(&Json(input.to_string()));
            ran.map(|outcome| (outcome.value.0, outcome.cost)).map_err(|error| (error.kind(), error.cost()))
        });
        assert_eq!(before, after, "seed {seed}\n{script}\n{uses:?}");
        narrowed += usize::from(less != whole);
    }
    println!("{narrowed} inputs were cut down");
    assert!(narrowed >= 5, "{narrowed}");
}

#[test]
fn so_does_a_script_that_comes_to_its_data_in_a_roundabout_way() {
    let whole = serde_json::json!({
        "a": {"x": 1, "y": {"p": 2, "q": 3}, "len": 9}, "b": {"x": 1, "y": {"p": 2, "q": 4}}, "key": "y", "at": 1,
        "rows": [{"id": 2, "v": [1, 2], "m": {"p": 5, "q": 6}}, {"id": 1, "v": [3], "m": {"p": 7, "r": 8}}],
        "pairs": [["k", {"p": 1, "q": 2}]], "deep": [[[[{"p": 1, "q": 2}]]]], "mixed": ["x", {"x": 1, "z": 2}],
    });
    let mut wrong = Vec::new();
    for script in [
        "[input.a.x, input.b.x, input.a == input.b, [input.a] == [input.b]]",
        "[input.a.x, input.a.len(), input.b.x, input.b.is_empty(), input.b.keys()]",
        "[input.a.x, f'{input.a}', input.b.x, f'{input.b:>40}']",
        "[input.a.x, {...input.a}.y.p, {...input.b, x: 2}.len()]",
        "[input.a.x, input.a.merged(input.b).y.q, copy(input.rows)[0].id]",
        "[input.a.x, input.a[input.key].p, input.b.x, input.key in input.b]",
        "[input.a.x, input.a.get(input.key).q, input.a.get('no', input.b).y.p]",
        "['x', 'y'].map(key => input.a[key])",
        "['a', 'y', 'q'].fold(input, (at, key) => at[key])",
        "var at = input\nfor key in 'b.y.q'.split('.') { at = at[key] }\n[at, input.b.x]",
        "var count = input.a.x\nfor _ in input.a { count += 1 }\ncount",
        "let [first, ...rest] = input.rows\n[first.id, rest[0].m.p, input.rows[input.at].v]",
        "match input.a { {x: 2} => 0, {y: {q}} => q, _ => 1 }",
        "[input.a.x, match input.a { {len: _} => 1, _ => 0 }]",
        "[input.rows[0].id, input.rows.index_of(input.rows[1]), input.a.y.p, input.a.y in [input.b.y]]",
        "[input.a.y.p, input.b.y.p, [input.a.y].contains(input.b.y), {p: 2} in [input.a.y]]",
        "[input.mixed[1].x, {x: 1} in input.mixed, 'x' in input.mixed]",
        "input.mixed.map(it => [it?.x, 'z' in it])",
        "input.rows.group_by(row => row.id).map_values(rows => rows[0].m.p)",
        "input.rows.zip(input.pairs).map(([row, [_, it]]) => row.id + it.q)",
        "[input.pairs.to_map().k.p, input.rows.chunks(1).flatten()[0].id]",
        "input.rows.flat_map(row => row.m.entries()).map(([key, _]) => key)",
        "[input.rows.max_by(row => row.v).id, input.rows.find(row => 'r' in row.m).id]",
        "[input.rows[0].id, input.rows.map(str), input.deep[0][0][0][0].q]",
        "[input.rows[0].id, input.rows.join(',')]",
        "[(input.rows + [input.a]).last().x, input.rows.repeat(2)[3].id]",
        "lazy let it = input.a\nlet later = lazy input.b\n[it.y.p, force(later).y.q]",
        "struct Box(it) { fn q(self) { self.it.y.q } }\n[Box(input.a).q(), [input.b].map(Box)[0].q()]",
        "struct Box(it)\n[input.a.x, Box(input.a)]",
        "try { throw input.a } catch e { e.y.q }",
        "fn fail() { throw input.a }\n[input.a.x, try { fail() } catch e { e.y.q }]",
        "[input.a.x, try { assert(false, input.a) } catch e { e.message }]",
        "[input.a.x, try { let [_] = input.a; 0 } catch e { e.message }]",
        "[input.a.x, budget(1000, () => input.a).y.p]",
        "var kept = null\nlet keep = it => { kept = it }\ninput.rows.each(keep)\nkept.m.r",
        "let own = {}\nown.it = input.a\nown[input.key] = input.b\n[own.it.x, own.y.y.q]",
        "let own = [1]\nown.insert(0, input.a)\nown.extend(input.rows)\n[own.remove(0).y.p, own.pop().id]",
        "let own = {get: key => input.b[key]}\n[input.b.x, own.get('y').q]",
        "let show = to_json\n[input.a.x, show(input.a)]",
        "fn size(it) { if type(it) == 'map' { it.values().sum(size) } else { 1 } }\n[input.a.x, size(input.a)]",
        "[input.a.x, input.a.remove('len'), input.a.len()]",
        "[input.a.x, input.b.x, (input?.none ?? input.a).y.p, same(input.a, input.b)]",
        "if cost() > 3 { input.a.x } else { input.b.y.q }",
        "[input.a.x, input.a?.keys(), input.b?.get('y')?.q, input.b?.['x']]",
    ] {
        let program = compile(script);
        let uses = program.uses();
        let less = pruned(&whole, &uses.input.iter().map(|path| &path.steps[..]).collect::<Vec<_>>());
        let [before, after] = [&whole, &less].map(|input| {
            let ran = Vm::new(&program, Limits::default()).run::<Literal>(&Json(input.to_string()));
            ran.map(|outcome| (outcome.value.0, outcome.cost)).map_err(|error| error.to_string())
        });
        wrong.extend((before.is_err() || before != after).then(|| format!("{script}\n{less}\n{before:?}\n{after:?}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn a_host_function_is_used_wherever_it_is_named() {
    let with = |builder: tollgate::EngineBuilder, name| builder.function(name, Price::flat(1), |_: tollgate::Value| 0);
    let engine = ["send", "unused", "fetch"].into_iter().fold(Engine::builder(), with).build();
    let uses = engine.compile("test", "fn never() { [1].map(fetch) }\nsend(input.user)").unwrap().uses();
    assert_eq!((uses.functions, uses.input[0].to_string()), (vec!["fetch".into(), "send".into()], "input.user".into()));
}
