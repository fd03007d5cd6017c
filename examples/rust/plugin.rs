//! A rate limiter as a plugin, which is loaded once and keeps its state between calls: `cargo run --example plugin`.

use std::collections::BTreeMap;

use tollgate::{Call, Engine, HostError, Limits, Price, Vm};

const PLUGIN: &str = r#"
let recent = {}

fn admit(user, second) {
  let times = (recent[user] ?? []).filter(then => second - then < input.window)
  recent[user] = times
  if times.len() >= input.most {
    alert(f"{user} sent over {input.most} requests in {input.window} s")
    return false
  }
  times.push(second)
  true
}

fn usage() { recent.map_values(times => times.len()) }
"#;

/// The host's own state, which the script can reach only through `alert`.
struct Alerts(Vec<String>);

fn alert(call: &mut Call, message: String) -> Result<(), HostError> {
    call.state::<Alerts>()?.0.push(message);
    Ok(())
}

fn main() -> tollgate::Result<()> {
    let engine = Engine::builder().function("alert", Price::by_size(100, 1, 8), alert).build();
    let program = engine.compile("limiter.toll", PLUGIN)?;
    // The cost limit is for each call; the memory limit covers all that the plugin keeps.
    let mut plugin = Vm::new(&program, Limits::default().cost(10_000).memory(1 << 20));
    plugin.set_state(Alerts(Vec::new()));
    plugin.load(&BTreeMap::from([("most", 2), ("window", 10)]))?;

    for (user, second, expected) in
        [("ana", 0, true), ("ana", 1, true), ("bo", 2, true), ("ana", 3, false), ("ana", 10, true)]
    {
        let admitted = plugin.call::<bool>("admit", (user, second))?;
        println!("{second:2} s  {user:3}  admitted: {:5}  cost: {}", admitted.value, admitted.cost);
        assert_eq!(admitted.value, expected);
    }
    println!("usage: {:?}", plugin.call::<BTreeMap<String, u32>>("usage", ())?.value);
    if let Some(Alerts(alerts)) = plugin.state() {
        println!("alerts: {alerts:?}");
    }
    Ok(())
}
