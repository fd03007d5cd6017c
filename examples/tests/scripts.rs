//! The example scripts give what they should on their inputs, within the limits that their headers name.

use serde_json::{Value, json};
use tollgate::{Engine, Json, Limits, Outcome, Vm};

fn run(script: &str, input: &str, limits: Limits) -> Outcome<Value> {
    let program = Engine::new().compile("example.toll", script).unwrap();
    assert!(program.warnings().is_empty(), "{:?}", program.warnings());
    Vm::new(&program, limits).run(&Json(input)).unwrap()
}

#[test]
fn discount() {
    let outcome = run(include_str!("../discount.toll"), include_str!("../order.json"), Limits::default().cost(50_000));
    assert_eq!(
        outcome.value,
        json!({"subtotal": "145.40", "discount": "19.54", "shipping": "0.00", "total": "125.86"})
    );
}

#[test]
fn triage() {
    let route = |ticket| run(include_str!("../triage.toll"), ticket, Limits::default().cost(50_000)).value;
    let routed: Vec<_> = include_str!("../tickets.jsonl").lines().map(route).collect();
    let expected = [
        json!({"id": 1041, "team": "operations", "due": "2025-03-06T09:42:00Z"}),
        json!({"id": 1042, "team": "billing", "due": "2025-03-10T10:40:00+01:00"}),
        json!({"id": 1043, "team": "support", "due": "2025-03-10T02:05:00Z"}),
    ];
    assert_eq!(routed, expected);
}

#[test]
fn latency() {
    let outcome = run(include_str!("../latency.toll"), include_str!("../requests.json"), Limits::default());
    assert_eq!(outcome.value, json!({"read": 8, "skipped": 1}));
    let table = [
        "route              count errors  median",
        "GET /orders/:id        4      0    21ms",
        "POST /orders           3      1   151ms",
        "GET /health            1      0     1ms",
    ];
    assert_eq!(outcome.output.lines().collect::<Vec<_>>(), table);
}

#[test]
fn sheet() {
    let cells =
        run(include_str!("../sheet.toll"), include_str!("../sheet.json"), Limits::default().cost(200_000)).value;
    let expected = [
        ("A1", "Tea"),
        ("D1", "13.5"),
        ("D3", "49.49"),
        ("D4", "4.00"),
        ("B5", "#ERROR: arithmetic"),
        ("C5", "#ERROR: value"),
        ("D5", "#ERROR: the formula ends too soon"),
    ];
    for (name, shown) in expected {
        assert_eq!(cells[name], shown, "{name}");
    }
}
