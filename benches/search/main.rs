//! Searches for the script that does the most work for each unit. Arguments are the minutes to search for, and a seed.
//!
//! It starts from the calibration cases and mutates their code, their data, the heap around them and its limit. The worst
//! that it has found for each price is kept, and is what it mutates next. Work is counted and not timed, so a search is
//! repeatable on a busy machine, and a difference of a few percent is enough to climb by.

mod candidate;
#[expect(dead_code, reason = "the calibration uses the rest")]
#[path = "../calibration/cases.rs"]
mod cases;
mod counter;
mod mutate;

use std::collections::BTreeMap;
use std::error::Error;
use std::time::{Duration, Instant};

use fastrand::Rng;

use self::candidate::Candidate;
use self::counter::Counter;
use self::mutate::Mutator;

/// How many of the worst are shown at the end.
const SHOWN: usize = 40;

/// The worst candidate so far, with its multiple of the plain loop, for each price in a roomy and in a crowded heap.
type Worst = BTreeMap<(&'static str, bool), (f64, Candidate)>;

/// The worst of a few that are picked at random, so that most of the effort goes where most has been found.
fn parent<'a>(worst: &'a Worst, random: &mut Rng) -> Option<&'a Candidate> {
    let picks = (0..1 << random.u32(0..5)).filter_map(|_| worst.values().nth(random.usize(..worst.len())));
    picks.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

fn main() -> Result<(), Box<dyn Error>> {
    let Some(mut counter) = Counter::start()? else { return Ok(()) };
    let mut numbers = std::env::args().skip(1).filter(|word| !word.starts_with('-')).map(|word| word.parse::<u64>());
    let (minutes, seed) = (numbers.next().unwrap_or(Ok(30))?, numbers.next().unwrap_or(Ok(1))?);
    let end = Instant::now() + Duration::from_secs(60 * minutes);

    let baseline = Candidate::new(cases::BASELINE).work_per_unit(&mut counter)?.ok_or("the plain loop does not run")?;
    println!("A plain integer loop does {baseline:.1} instructions a unit. The figures are multiples of that.\n");
    let (mutator, mut random) = (Mutator::new(), Rng::with_seed(seed));
    let (mut seeds, mut worst) = (cases::all().map(Candidate::new), Worst::new());
    let (mut record, mut tried, mut ran) = (0.0, 0, 0);
    while Instant::now() < end {
        let mutant = || parent(&worst, &mut random).cloned().map(|parent| mutator.mutate(parent, &mut random));
        let candidate = seeds.next().or_else(mutant).ok_or("no case runs")?;
        tried += 1;
        let Some(multiple) = candidate.work_per_unit(&mut counter)?.map(|work| work / baseline) else { continue };
        ran += 1;
        if multiple > 1.1 * record {
            record = multiple;
            println!("{multiple:8.1}  {candidate}");
        }
        // A longer script must earn its length, or they would all fill up with code that does nothing.
        let fitness = |multiple: f64, candidate: &Candidate| multiple / (1.0 + candidate.code.len() as f64 / 10_000.0);
        let niche = (candidate.subject, candidate.is_crowded());
        if worst.get(&niche).is_none_or(|(most, known)| fitness(multiple, &candidate) > fitness(*most, known)) {
            worst.insert(niche, (multiple, candidate));
        }
    }

    println!("\nOf {tried} scripts, {ran} ran. The worst:");
    let mut worst = Vec::from_iter(worst.into_values());
    worst.sort_by(|a, b| b.0.total_cmp(&a.0));
    worst.iter().take(SHOWN).for_each(|(multiple, candidate)| println!("{multiple:8.1}  {candidate}"));
    Ok(())
}
