//! Host functions whose answers come later: stepping, `spawn`, journals and declarations.

mod analyses;
mod declarations;
mod format;
mod frames;
mod futures;
mod journals;
mod messages;
mod stepping;

use tollgate::{
    Decimal, Declaration, Engine, EngineBuilder, HostError, Limits, Literal, Price, Progress, Request, Schema, Value,
    Vm,
};

fn schema(json: &str) -> Schema {
    Schema::parse(json).unwrap()
}

/// `get(n)` replies with a list of `n` rows, and fails for a negative `n`. `echo` replies with its arguments.
fn tools() -> EngineBuilder {
    let rows = r#"{"type": "array", "maxItems": 9, "items": {"type": "object", "additionalProperties": false,
        "required": ["id", "price"], "properties": {"id": {"type": "integer"}, "price": {"type": "number"}}}}"#;
    let get = Declaration::new("get", Price::flat(100)).parameter("n", schema(r#"{"type": "integer"}"#));
    let get = get.returns(schema(rows).with_decimals()).reply_price(Price::by_size(5, 3, 2));
    let echo = Declaration::new("echo", Price::by_size(10, 1, 1)).rest("values", Schema::any());
    Engine::builder().declare(get).declare(echo)
}

fn vm_of(engine: &Engine, source: &str) -> Vm {
    Vm::new(&engine.compile("test.toll", source).unwrap(), Limits::default())
}

fn vm(source: &str) -> Vm {
    vm_of(&tools().build(), source)
}

fn answer(vm: &mut Vm, request: &Request) {
    let row = |id: i64| Value::Map(vec![("id".into(), id.into()), ("price".into(), Decimal::new(id * 150, 2).into())]);
    match (request.function(), request.arguments().first().and_then(Value::as_int)) {
        ("get", Some(n @ ..0)) => vm.fail(request.id(), HostError::new("no such rows").with_data(&[404, n])),
        ("get", Some(n)) => vm.reply(request.id(), &(0..n).map(row).collect::<Vec<_>>()),
        _ => vm.reply(request.id(), request.arguments()),
    }
    .unwrap();
}

#[track_caller]
fn waiting(vm: &mut Vm) -> Vec<Request> {
    match vm.step::<Literal>(u64::MAX).unwrap() {
        Progress::Waiting(requests) => requests,
        other => panic!("{other:?}"),
    }
}

/// How a run ended, as far as that must always be the same: the result or the error, the output and the cost.
type End = (String, String, u64);

/// Takes one step, and gives the end if that was the last.
fn step(vm: &mut Vm, slice: u64) -> Result<Option<Vec<Request>>, End> {
    match vm.step::<Literal>(slice) {
        Ok(Progress::Finished(outcome)) => Err((outcome.value.0, outcome.output, outcome.cost)),
        Ok(Progress::Waiting(requests)) => Ok(Some(requests)),
        Ok(_) => Ok(None),
        Err(error) => Err((format!("{}: {}", error.kind(), error.message()), error.output().to_owned(), error.cost())),
    }
}

/// Takes a run to its end, answering the oldest request whenever it waits.
fn finish(vm: &mut Vm) -> End {
    loop {
        match step(vm, u64::MAX) {
            Ok(requests) => requests.iter().for_each(|requests| answer(vm, &requests[0])),
            Err(end) => return end,
        }
    }
}

fn end_of(source: &str) -> End {
    let mut vm = vm(source);
    vm.start(&()).unwrap();
    finish(&mut vm)
}

/// Scripts that call the tools in every way, and end in every way that needs no limit.
const SCRIPTS: [&str; 13] = [
    "[1, 2, 3].map(n => spawn(get, n)).map(force).map(rows => rows.sum(row => row.price))",
    "let [a, b] = [spawn(get, 2), spawn(get, 5)]\nprint(cost())\nlet c = get(1)\nprint(force(b), cost())\n[force(a), force(a), c, cost()]",
    "(0..6).each(n => spawn(get, n))\nprint('spawned')",
    "let t = spawn(get, -1)\nprint(get(1))\n(0..2).map(_ => try { force(t) } catch e { [e, cost()] })",
    "spawn(get, -1)\nlet t = spawn(get, -2)\nspawn(get, 3)\nprint('before')\nforce(t)",
    "let t = spawn(get, 9)\nprint(try { budget(30, () => force(t)) } catch e { e.kind })\nforce(t).len()",
    "let t = budget(200, () => spawn(get, 9))\n[try { budget(50, () => spawn(get, 1)) } catch e { e.kind }, cost()]",
    "struct P(x, at)\necho(P(1.50d, time(0)), 1..4, {1: float('nan'), null: -0.0, true: [INF]}, 'é'.repeat(20), 79228162514264337593543950335d)",
    "[try { get('a') } catch e { e }, try { spawn(get) } catch e { e }, try { echo(x => x) } catch e { e.kind }]",
    "lazy let rows = get(2)\nlet f = force\nfn go(n) { if n == 0 { rows } else { print(f(spawn(echo, n))); go(n - 1) } }\ngo(3)",
    "var text = ''\nfor i in 0..12 { text += str(echo(i, text.len())); print(text.len()) }\nspawn(get, 1)\nthrow text",
    "[1, -1, 2].map(n => try { [n].map(get) } catch e { e.data })",
    "[try { budget(200, () => get(9)) } catch e { e.kind }, cost()]",
];
