//! Rules such as a platform would be given. `--nocapture` shows how close each figure is.

use std::fs;
use std::path::Path;

use tollgate::{Engine, Schema};

use crate::inputs::{Dice, Maker};
use crate::run;

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

#[test]
fn every_rule_has_a_close_bound_and_a_fair_expected_cost() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/estimate/rules")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toll"));
    paths.sort();
    let (mut slacks, mut errors) = (Vec::new(), Vec::new());
    let mut bounds = String::new();
    for path in paths {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let program = Engine::new().compile(name, &fs::read_to_string(&path).unwrap()).unwrap();
        let text = fs::read_to_string(path.with_extension("schema.json")).unwrap();
        let (estimate, root) = (program.estimate(&Schema::parse(&text).unwrap()), serde_json::from_str(&text).unwrap());
        let bound = estimate.bound().unwrap_or_else(|unbounded| panic!("{unbounded}"));
        let input = |full, style| Maker { root: &root, dice: &mut Dice::new(2), full, style }.make(&root).to_string();
        let runs = [Some(0), Some(1), Some(2), None].map(|style| run(&program, &input(true, style), u64::MAX));
        assert!(runs.iter().all(|&(cost, succeeded)| succeeded && cost <= bound), "{name}: {runs:?}, bound {bound}");
        let slack = bound as f64 / runs.into_iter().max().unwrap().0 as f64;

        let sample = input(true, None);
        let (by_sample, (cost, _)) =
            (program.estimate(&Schema::from_sample(&sample).unwrap()), run(&program, &sample, u64::MAX));
        assert!(by_sample.bound().is_ok_and(|bound| cost <= bound), "{name} costs {cost} on its sample:\n{by_sample}");
        let ratio = by_sample.expected() as f64 / cost as f64;
        println!("{name:16} bound / worst {slack:5.2}   expected / real {ratio:5.2}");
        bounds += &format!("{name} {bound}\n");
        slacks.push(slack);
        errors.push(ratio.max(1.0 / ratio));
    }
    assert!(slacks.iter().all(|&slack| slack <= 20.0), "{slacks:?}");
    assert!(median(slacks) <= 3.0 && median(errors) <= 2.0);

    // A host that refuses saved rules by their bounds breaks when one rises, so no bound may move unnoticed.
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/estimate/rules/bounds.txt");
    if std::env::var_os("TOLLGATE_BLESS").is_some() {
        fs::write(&golden, &bounds).unwrap();
    }
    assert_eq!(
        fs::read_to_string(golden).unwrap().replace("\r\n", "\n"),
        bounds,
        "TOLLGATE_BLESS=1 rewrites bounds.txt"
    );
}
