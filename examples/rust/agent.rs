//! A script calls tools in parallel, waits for an approval while the process is gone, and calls no tool twice:
//! `cargo run --example agent`.
//!
//! The program starts itself twice as a worker. The first worker exits when only the approval is missing. The second
//! knows nothing but the journal.

use std::error::Error;
use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::{env, thread};

use serde_json::json;
use tollgate::{
    Decimal, Declaration, Engine, HostError, Journal, Json, Limits, Price, Progress, Request, Schema, Value, Vm,
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const FOLDER: &str = "AGENT_FOLDER";

fn engine() -> Outcome<Engine> {
    let text = || Schema::parse(r#"{"type": "string", "maxLength": 200}"#);
    let order = json!({"type": "object", "additionalProperties": false, "required": ["id", "email", "total", "days_late"],
        "properties": {"id": {"type": "integer"}, "email": {"type": "string", "maxLength": 200},
            "total": {"type": "number"}, "days_late": {"type": "integer"}}});
    let fetch_order = Declaration::new("fetch_order", Price::flat(10_000))
        .help("Gives an order. If there is none, it fails with the data `{status: 404}`.")
        .parameter("id", Schema::parse(r#"{"type": "integer"}"#)?)
        .returns(Schema::parse(order.to_string())?.with_decimals())
        .reply_price(Price::by_size(0, 1, 1));
    let approve = Declaration::new("approve", Price::flat(100_000))
        .help("Asks a person, who may take days.")
        .parameter("question", text()?)
        .returns(Schema::parse(r#"{"type": "boolean"}"#)?);
    let send_mail =
        Declaration::new("send_mail", Price::flat(50_000)).parameter("to", text()?).parameter("subject", text()?);
    Ok(Engine::builder().declare(fetch_order).declare(approve).declare(send_mail).build())
}

/// Stands in for the services behind the tools, which note each call that reaches them.
fn call_tool(request: &Request, mut log: &File) -> Result<Value, HostError> {
    log.write_all(format!("{request}\n").as_bytes())?;
    Ok(match (request.function(), request.arguments()) {
        ("fetch_order", &[Value::Int(id @ 1..=3)]) => Value::Map(vec![
            ("id".into(), id.into()),
            ("email".into(), format!("customer{id}@example.com").into()),
            ("total".into(), Decimal::new(id * 2_550, 2).into()),
            ("days_late".into(), (id * 2).into()),
        ]),
        ("fetch_order", _) => return Err(HostError::new("no such order").with_data(&json!({"status": 404}))),
        _ => Value::Null,
    })
}

/// Takes the run in a folder as far as it can go.
fn work(folder: &Path) -> Outcome {
    let program = engine()?.compile("agent.toll", include_str!("agent.toll"))?.with_schema(&Schema::any());
    let mut vm = Vm::new(&program, Limits::default().cost(1_000_000).in_flight(8));
    vm.on_print(|line| std::io::stdout().write_all(format!("  the script says: {line}").as_bytes()));

    let append = |name| OpenOptions::new().create(true).append(true).open(folder.join(name));
    let (mut file, log) = (append("journal")?, append("calls")?);
    let stored = fs::read(folder.join("journal"))?;
    let journal = (!stored.is_empty()).then(|| Journal::parse(stored)).transpose()?;
    file.set_len(journal.as_ref().map_or(0, |journal| journal.as_bytes().len() as u64))?;
    vm.on_journal(move |bytes| file.write_all(bytes).and_then(|()| file.sync_data()));
    match &journal {
        Some(journal) => vm.restore(journal)?,
        None => vm.start(&json!({"orders": [1, 2, 3, 4]}))?,
    }

    loop {
        let requests = match vm.step::<Json>(u64::MAX)? {
            Progress::Finished(outcome) => return Ok(fs::write(folder.join("result"), outcome.value.0)?),
            Progress::Waiting(requests) => requests,
            _ => continue,
        };
        let (approvals, tools): (Vec<_>, Vec<_>) = requests.iter().partition(|request| request.function() == "approve");
        if let ([approval], []) = (&approvals[..], &tools[..]) {
            let Ok(decision) = fs::read_to_string(folder.join("decision")) else {
                println!("  waiting for {approval}, so the process exits");
                return Ok(());
            };
            vm.reply(approval.id(), &(decision == "yes"))?;
        }
        // An earlier worker may have made such a call, and died before it stored the reply.
        let (doubtful, fresh): (Vec<_>, Vec<_>) = tools.into_iter().partition(|request| request.is_restored());
        for request in doubtful {
            vm.fail(request.id(), "the call was interrupted, and may or may not have happened")?;
        }
        let answers = thread::scope(|scope| {
            let calls: Vec<_> = fresh.iter().map(|request| scope.spawn(|| call_tool(request, &log))).collect();
            calls
                .into_iter()
                .map(|call| call.join().unwrap_or_else(|_| Err("the tool panicked".into())))
                .collect::<Vec<_>>()
        });
        for (request, answer) in fresh.iter().zip(answers) {
            println!("  called {request}");
            match answer {
                Ok(value) => vm.reply(request.id(), &value)?,
                Err(error) => vm.fail(request.id(), error)?,
            }
        }
    }
}

fn main() -> Outcome {
    if let Some(folder) = env::var_os(FOLDER) {
        return work(folder.as_ref());
    }
    println!("The model's prompt is `tollgate guide`, and then this:\n\n{}", engine()?.declarations());
    let folder = tempfile::tempdir()?;
    let start_worker = |title: &str| -> Outcome {
        println!("{title}");
        let status = Command::new(env::current_exe()?).env(FOLDER, folder.path()).status()?;
        status.success().then_some(()).ok_or_else(|| "the worker failed".into())
    };
    start_worker("The first process:")?;
    assert!(!folder.path().join("result").exists());
    fs::write(folder.path().join("decision"), "yes")?;
    start_worker("The second, after the approval:")?;

    let [result, calls] = ["result", "calls"].map(|name| fs::read_to_string(folder.path().join(name)));
    let (result, calls) = (result?, calls?);
    println!(
        "The result is {result}, and the journal holds {} bytes.",
        fs::metadata(folder.path().join("journal"))?.len()
    );
    assert_eq!(result, r#"{"refund":12.75,"mailed":2}"#);
    assert_eq!((calls.lines().count(), std::collections::BTreeSet::from_iter(calls.lines()).len()), (6, 6));
    Ok(())
}
