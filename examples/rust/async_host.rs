//! Scripts call a slow service as if it were a plain function, and hold no thread while they wait:
//! `cargo run --example async_host`.

use std::time::Duration;

use tollgate::{Engine, HostError, Limits, Price, Vm};

const RULE: &str = r#"
let missing = input.filter(sku => try { stock(sku) == 0 } catch { true })
if missing.is_empty() { "ship" } else { "wait for " + missing.join(" and ") }
"#;

/// Stands in for a database.
async fn stock(sku: String) -> Result<u32, HostError> {
    tokio::time::sleep(Duration::from_millis(10)).await;
    match &*sku {
        "kettle" | "mug" => Ok(12),
        "teapot" => Ok(0),
        _ => Err(HostError::new("no such item")),
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Waiting is free, so the price is what bounds the number of queries: here, to nine.
    let engine = Engine::builder().async_function("stock", Price::flat(10_000), stock).build();
    let program = engine.compile("fulfil.toll", RULE)?;

    let tasks = [vec!["kettle", "mug"], vec!["mug", "teapot", "samovar"]].map(|order| {
        let mut vm = Vm::new(&program, Limits::default().cost(100_000));
        tokio::spawn(async move { vm.run_async::<String>(&order).await })
    });
    for (task, expected) in tasks.into_iter().zip(["ship", "wait for teapot and samovar"]) {
        let outcome = task.await??;
        println!("{} ({} units)", outcome.value, outcome.cost);
        assert_eq!(outcome.value, expected);
    }
    Ok(())
}
