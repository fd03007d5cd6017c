//! No generated script costs more than its bound, on any generated input that fits. `ESTIMATE_SEEDS=5000` tries more.

use tollgate::{Engine, Schema};

use crate::inputs::{Dice, Maker};
use crate::{run, scripts};

/// Runs are cut short here, which still shows that any lower bound is too low.
const MOST_COST: u64 = 300_000;

#[test]
fn no_run_costs_more_than_the_bound() {
    let seeds = std::env::var("ESTIMATE_SEEDS").map_or(100, |seeds| seeds.parse().unwrap());
    let (mut bounded, mut outcomes) = (0, [0, 0]);
    for seed in 0..seeds {
        let dice = &mut Dice::new(seed);
        let (script, root) = (scripts::script(dice), scripts::schema(dice));
        let program = Engine::new().compile("generated", &script).unwrap_or_else(|error| panic!("{error}\n{script}"));
        let bound = program.estimate(&Schema::parse(root.to_string()).unwrap()).bound().ok();
        bounded += u64::from(bound.is_some());
        for round in 0..8 {
            let input = Maker { root: &root, dice, full: round < 4, style: (round < 3).then_some(round) }
                .make(&root)
                .to_string();
            let (cost, succeeded) = run(&program, &input, MOST_COST);
            outcomes[usize::from(succeeded)] += 1;
            assert!(cost <= bound.unwrap_or(u64::MAX), "seed {seed}: {cost} is over {bound:?}\n{script}\n{input}");
            if round == 4 {
                let bound = program.estimate(&Schema::from_sample(&input).unwrap()).bound().ok();
                assert!(
                    cost <= bound.unwrap_or(u64::MAX),
                    "seed {seed}, sample: {cost} is over {bound:?}\n{script}\n{input}"
                );
            }
        }
    }
    println!("{bounded} of {seeds} scripts have a bound; {outcomes:?} runs failed and succeeded");
    assert!(bounded > seeds * 2 / 3 && outcomes.iter().all(|&count| count > seeds), "{bounded}, {outcomes:?}");
}
