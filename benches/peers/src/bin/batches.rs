//! Runs each script in `benches/batches` over JSON Lines on one thread, beside its twin under jq and jaq. It prints
//! our time over each of theirs. Arguments choose scripts by name.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use serde_json::{Value, json};
use tollgate_peers::race::{Result, benches, command, is_chosen, output, print_means, print_row, race};

const ROUNDS: usize = 3;
const LINES: usize = 50_000;

/// Makes the record of a line.
type Record = fn(&mut Rng, usize) -> Value;

const BATCHES: [(&str, Record); 4] =
    [("alerts", reading), ("mail_log", delivery), ("redact", shipment), ("shipping", shipment)];

fn pick<'a>(random: &mut Rng, words: &[&'a str]) -> &'a str {
    words[random.usize(..words.len())]
}

fn reading(random: &mut Rng, line: usize) -> Value {
    let samples: Vec<_> = (0..random.usize(4..12)).map(|_| random.i32(-200..900)).collect();
    let site = pick(random, &["Århus", "Kraków", "Leeds", "Porto"]);
    json!({"device": format!("probe-{line:05}"), "site": site, "battery": random.u8(..=100), "samples": samples})
}

fn delivery(random: &mut Rng, line: usize) -> Value {
    let domain = pick(random, &["example.com", "example.org", "mail.example.net"]);
    let (user, delay) = (random.u32(..100_000), random.u32(..9000));
    let status = pick(random, &["sent", "sent", "deferred", "bounced"]);
    json!({"queue": format!("{line:08X}"), "text": format!("to=<user{user}@{domain}> delay={delay} status={status}")})
}

fn shipment(random: &mut Rng, line: usize) -> Value {
    let parcel = |random: &mut Rng| {
        let size = json!({"length": random.u8(5..120), "width": random.u8(5..80), "height": random.u8(1..60)});
        json!({"barcode": format!("PX{:012}", random.u32(..)), "grams": random.u32(50..30_000), "size": size})
    };
    let parcels: Vec<_> = (0..random.usize(1..6)).map(|_| parcel(random)).collect();
    let recipient = json!({
        "country": pick(random, &["DE", "DK", "NO", "CH"]),
        "email": format!("customer{}@example.com", random.u32(..100_000)),
        "street": format!("{} Harbour Road", random.u8(1..)),
    });
    json!({"id": line, "express": random.bool(), "recipient": recipient, "parcels": parcels})
}

/// Our megabytes a second, and our time over jq's and jaq's.
fn measure(command: &Path, stem: &Path, record: Record) -> Result<(f64, [f64; 2])> {
    let (data, mut random) = (tempfile::NamedTempFile::with_suffix(".jsonl")?, Rng::with_seed(1));
    let mut out = BufWriter::new(data.as_file());
    (0..LINES).try_for_each(|line| writeln!(out, "{}", record(&mut random, line)))?;
    out.flush()?;
    let (script, twin) = (stem.with_extension("toll"), stem.with_extension("jq"));
    let peer = |name| output(Command::new(name).args(["-c", "-f"]).args([&twin, data.path()]));
    let ([ours, theirs @ ..], outputs) = race(
        ROUNDS,
        [
            &|| {
                output(
                    Command::new(command)
                        .args(["run", "--lines", "--jobs", "1", "--input"])
                        .args([data.path(), &script]),
                )
            },
            &|| peer("jq"),
            &|| peer("jaq"),
        ],
    )?;
    let values = |text: &str| text.lines().map(serde_json::from_str).collect::<serde_json::Result<Vec<Value>>>();
    let results = values(&outputs[0])?;
    if results.len() != LINES || values(&outputs[1])? != results || values(&outputs[2])? != results {
        return Err(format!("the engines disagree on {}", stem.display()).into());
    }
    Ok((data.as_file().metadata()?.len() as f64 / ours / 1e6, theirs.map(|time| ours / time)))
}

fn main() -> Result<()> {
    let (command, mut rows) = (command()?, Vec::new());
    println!("| batch | MB/s | ÷ jq | ÷ jaq |\n|---|--:|--:|--:|");
    for (name, record) in BATCHES.into_iter().filter(|(name, _)| is_chosen(name)) {
        let (speed, ratios) = measure(&command, &benches().join("batches").join(name), record)?;
        print_row(name, &format!("{speed:.0}"), &ratios);
        rows.push(ratios);
    }
    print_means(&rows);
    Ok(())
}
