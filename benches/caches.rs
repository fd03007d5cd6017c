//! One field site and one method site in each cache state, and with caches off.

use criterion::{Criterion, Throughput};
use tollgate::{Engine, Limits, Vm};

/// How many values a site sees in a call.
const VISITS: usize = 8_000;

/// Each case's name, how many shapes or structs its site sees, and whether caches are on.
const CASES: [(&str, usize, bool); 4] =
    [("monomorphic", 1, true), ("polymorphic", 4, true), ("megamorphic", 8, true), ("no caches", 1, false)];

/// A script whose function `visit` evaluates `site` for each of its values, which are of `kinds` kinds.
fn script(site: &str, kinds: usize, declare: fn(usize) -> String, make: fn(usize) -> String) -> String {
    let declarations: String = (0..kinds).map(declare).collect();
    let values = (0..kinds).map(make).collect::<Vec<_>>().join(", ");
    let repeats = VISITS / kinds;
    format!("{declarations}let values = [{values}].repeat({repeats})\nfn visit() {{ for x in values {{ {site} }} }}")
}

fn sites(criterion: &mut Criterion, name: &str, script: impl Fn(usize) -> String) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(VISITS as u64));
    for (case, kinds, caches) in CASES {
        let program = Engine::builder().caches(caches).build().compile(case, &script(kinds));
        let mut vm = Vm::new(&program.expect("the script compiles"), Limits::default());
        vm.load(&()).expect("the script runs");
        group.bench_function(case, |bench| bench.iter(|| vm.call::<()>("visit", ()).expect("the function runs")));
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    sites(&mut criterion, "field", |kinds| script("x.n", kinds, |_| String::new(), |i| format!("{{k{i}: 0, n: 1}}")));
    sites(&mut criterion, "method", |kinds| {
        script("x.get()", kinds, |i| format!("struct S{i}() {{ fn get(self) {{ 1 }} }}\n"), |i| format!("S{i}()"))
    });
    criterion.final_summary();
}
