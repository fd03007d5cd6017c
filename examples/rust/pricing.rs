//! A service runs a tenant's pricing rule on its own types: `cargo run --example pricing`.

use serde::{Deserialize, Serialize};
use tollgate::{Decimal, Engine, ErrorKind, HostError, Limits, Outcome, Price, Vm};

const RULE: &str = r#"
let net = input.items.sum(item => item.quantity * item.price)
let rebate = if net >= 100 { round(net * 0.05d, 2) } else { 0 }
{rebate, gross: round((net - rebate) * (1 + vat(input.country)), 2)}
"#;

#[derive(Serialize)]
struct Order {
    country: &'static str,
    items: Vec<Item>,
}

#[derive(Clone, Serialize)]
struct Item {
    quantity: u32,
    price: Decimal,
}

#[derive(Debug, Deserialize)]
struct Quote {
    rebate: Decimal,
    gross: Decimal,
}

fn vat_rate(country: &str) -> Result<Decimal, HostError> {
    match country {
        "DE" => Ok(Decimal::new(19, 2)),
        "DK" => Ok(Decimal::new(25, 2)),
        _ => Err(HostError::new(format!("we do not ship to {country}"))),
    }
}

fn main() -> tollgate::Result<()> {
    let engine = Engine::builder().function("vat", Price::flat(20), vat_rate).build();
    let program = engine.compile("pricing.toll", RULE)?;
    let mut vm = Vm::new(&program, Limits::default().cost(50_000));

    let item = Item { quantity: 3, price: Decimal::new(3990, 2) };
    let Outcome::<Quote> { value: quote, cost, .. } = vm.run(&Order { country: "DK", items: vec![item.clone()] })?;
    println!("{} after a rebate of {}, for {cost} units\n", quote.gross, quote.rebate);
    assert_eq!(quote.gross, Decimal::new(14214, 2));

    // A failure says where it happened, and the VM is as good as before.
    for (country, lines, expected) in [("AQ", 1, ErrorKind::Host), ("DE", 100_000, ErrorKind::Cost)] {
        let error = vm.run::<Quote>(&Order { country, items: vec![item.clone(); lines] }).unwrap_err();
        println!("{}", error.render(false));
        assert_eq!(error.kind(), expected);
    }
    Ok(())
}
