//! A plain run pays for a stretch of instructions at once, and a profiled one for each by itself. Nothing may tell them apart.

use tollgate::{Engine, Limits, Literal, Program, Vm};

/// Stretches that are too dear for one payment, or are left halfway: by an error, a dearer case or a missing variable.
fn program() -> Program {
    let source = format!(
        "let record = {{a: 1, bb: 2, 'a long key': 3}}
var total = try {{ early() }} catch {{ 0 }}
let late = 5
fn early() {{ 1 + late + input.n }}
for key in ['a', 'bb', 'a long key', 'none'] {{
  print(cost(), key in record)
  total += try {{ record.a + record[key] * input.n + record.bb }} catch {{ -1 }}
  record[key] = total + 0.5d + record.a
  total = int(total)
}}
total += {}
print(try {{ budget(70, () => record.a + record.a + record.bb + record.bb + record.a + record.a) }} catch {{ cost() }})
total + record.a + 9223372036854775807 * input.n + record.bb",
        ["input.n"; 60].join(" +\n")
    );
    Engine::new().compile("stretches.toll", &source).unwrap()
}

fn input() -> serde_json::Value {
    serde_json::json!({"n": 3})
}

#[test]
fn every_limit_stops_both_at_the_same_place() {
    let program = program();
    let end = |limit, is_profiled| {
        let mut vm = Vm::new(&program, Limits::default().cost(limit));
        vm.set_profiling(is_profiled);
        if limit % 2 == 1 {
            vm.count_sites();
        }
        let error = vm.run::<Literal>(&input()).unwrap_err();
        (error.cost(), error.output().to_owned(), error.render(false), vm.sites().map(|sites| sites.to_string()))
    };
    let (whole, _, report, _) = end(u64::MAX, true);
    assert!(whole > 1000 && report.contains("stretches.toll:72"), "{whole}: {report}");
    for limit in (0..=whole + 1).chain([u64::MAX]) {
        assert_eq!(end(limit, false), end(limit, true), "under a limit of {limit}");
    }
}

#[test]
fn every_slice_pauses_both_at_the_same_costs() {
    let program = program();
    let pauses = |slice, is_profiled| {
        let mut vm = Vm::new(&program, Limits::default());
        vm.set_profiling(is_profiled);
        vm.start(&input()).unwrap();
        std::iter::from_fn(|| vm.resume::<Literal>(slice).ok().map(|_| vm.cost())).collect::<Vec<_>>()
    };
    for slice in 1..300 {
        let plain = pauses(slice, false);
        assert!(!plain.is_empty() && plain == pauses(slice, true), "in slices of {slice}");
    }
}

#[test]
fn a_site_counts_each_of_its_runs_once_however_the_run_is_cut() {
    let source = "fn deep(f, n) { if n > 0 { f(f, n - 1) } }\ndeep(deep, 500)";
    let program = Engine::new().compile("deep.toll", source).unwrap();
    for slice in [1, 7, u64::MAX] {
        let mut vm = Vm::new(&program, Limits::default());
        vm.count_sites();
        vm.start(&()).unwrap();
        while let tollgate::Step::Paused = vm.resume::<Literal>(slice).unwrap() {}
        let sites = vm.sites().unwrap();
        let call = sites.all().iter().find(|site| site.hits + site.misses > 0).unwrap();
        assert_eq!((call.hits, call.misses), (499, 1), "in slices of {slice}");
    }
}
