//! Times every rate and builtin of the newest price list, and prints nanoseconds for each unit. Arguments choose
//! subjects by name.

mod cases;

use std::time::{Duration, Instant};

use tollgate::{PriceList, Result};

use self::cases::{BASELINE, Case, Loaded};

const SMALL: u64 = 4;
const MEDIUM: u64 = 1_000;
/// Enough that most data leaves the processor's caches.
const LARGE: u64 = 500_000;

const CROWDED_LIMIT: usize = 64 << 20;
/// With the results that are kept, this makes nearly three quarters of that limit: the most live data with which a run
/// cannot be stopped for the collections that it needs.
const BALLAST_BYTES: usize = 42 << 20;
/// Results are kept while so many units are spent, which is too long for them to die young.
const AGEING_UNITS: u64 = 300_000;

const COLUMNS: [&str; 4] = ["small", "medium", "large", "crowded"];

/// Repeats a case more and more often until that takes `long_enough`, and gives its nanoseconds for each unit.
fn pace(loaded: &mut Loaded, long_enough: Duration) -> Result<f64> {
    let mut times = 1;
    loop {
        let start = Instant::now();
        let (cost, time) = (loaded.repeat(times)?, start.elapsed());
        if time >= long_enough {
            return Ok(time.as_nanos() as f64 / cost as f64);
        }
        times = (times as f64 * (1.2 * long_enough.div_duration_f64(time)).clamp(2.0, 100.0)) as u64;
    }
}

fn at_size(case: Case, size: u64) -> Result<f64> {
    let mut loaded = case.load(PriceList::default(), size, "", "")?;
    loaded.vm.set_limits(loaded.vm.limits().memory(1 << 30));
    let long_enough = Duration::from_millis(if size == LARGE { 60 } else { 10 });
    Ok(pace(&mut loaded, long_enough)?.min(pace(&mut loaded, long_enough)?))
}

/// The pace in a heap of linked data, over several full collections.
fn crowded(case: Case) -> Result<f64> {
    let kept = 1 + AGEING_UNITS / case.load(PriceList::default(), MEDIUM, "", "")?.repeat(1)?;
    let before = format!("{}\nlet aged = [0].repeat({kept})", cases::ballast(BALLAST_BYTES));
    let mut loaded = case.load(PriceList::default(), MEDIUM, &before, &format!("; aged[i % {kept}] = kept"))?;
    loaded.vm.set_limits(loaded.vm.limits().memory(CROWDED_LIMIT));
    pace(&mut loaded, Duration::from_millis(300))
}

fn row(case: Case) -> Result<[Option<f64>; COLUMNS.len()]> {
    let sized = |size| case.has_size().then(|| at_size(case, size)).transpose();
    Ok([Some(at_size(case, SMALL)?), sized(MEDIUM)?, sized(LARGE)?, Some(crowded(case)?)])
}

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let mut subjects = cases::subjects(PriceList::default());
    subjects.retain(|subject| wanted.is_empty() || wanted.iter().any(|word| subject.contains(word)));

    let baseline = (0..10).try_fold(f64::INFINITY, |best, _| at_size(BASELINE, SMALL).map(|pace| best.min(pace)))?;
    println!("A plain integer loop takes {baseline:.2} ns a unit. Sizes: {SMALL}, {MEDIUM} and {LARGE}.\n");
    println!("{:20}{}", "ns a unit", COLUMNS.map(|name| format!("{name:>8}")).concat());
    let mut paces = COLUMNS.map(|_| Vec::new());
    for case in subjects.iter().flat_map(|subject| cases::all().filter(move |case| case.subject == subject)) {
        let row = row(case).inspect_err(|_| eprintln!("cannot run `{}`", case.code))?;
        let cells = row.map(|pace| pace.map_or_else(|| format!("{:8}", ""), |pace| format!("{pace:8.2}")));
        println!("{:20}{}  {:.70}", case.subject, cells.concat(), case.code);
        paces.iter_mut().zip(row).for_each(|(column, pace)| column.extend(pace));
    }

    println!("\nAs multiples of the plain loop");
    paces.iter_mut().for_each(|column| column.sort_by(f64::total_cmp));
    for (name, percent) in [("least", 0), ("median", 50), ("95th percentile", 95), ("most", 100)] {
        let pick = |column: &Vec<f64>| column.get(column.len().saturating_sub(1) * percent / 100).copied();
        let cell = |column| pick(column).map_or_else(|| format!("{:8}", ""), |pace| format!("{:8.2}", pace / baseline));
        println!("{name:20}{}", paces.each_ref().map(cell).concat());
    }
    Ok(())
}
