//! The time of each phase, from text to result, for a short rule and for a longer numeric program.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use serde_json::json;
use tollgate::{Engine, Limits, Value, Vm};
use tollgate_syntax::SourceMap;

fn phases(criterion: &mut Criterion, name: &str, source: &str, input: &serde_json::Value) {
    let mut sources = SourceMap::default();
    let file = sources.add(name, source).expect("the script is small");
    let engine = Engine::new();
    let mut vm = Vm::new(&engine.compile(name, source).expect("the script compiles"), Limits::default());

    let mut group = criterion.benchmark_group(name);
    group.bench_function("run", |bench| bench.iter(|| vm.run::<Value>(input).expect("the script runs")));
    group.throughput(Throughput::Bytes(source.len() as u64));
    group.bench_function("lex", |bench| bench.iter(|| tollgate_syntax::count_tokens(black_box(source))));
    group.bench_function("parse", |bench| bench.iter(|| tollgate_syntax::parse(black_box(sources.file(file)))));
    group.bench_function("compile", |bench| bench.iter(|| engine.compile(name, black_box(source))));
    group.bench_function("format", |bench| bench.iter(|| tollgate_format::format(black_box(source))));
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let order = serde_json::from_str(include_str!("../examples/order.json")).expect("the order is JSON");
    phases(&mut criterion, "discount", include_str!("../examples/discount.toll"), &order);
    phases(&mut criterion, "nbody", include_str!("programs/nbody.toll"), &json!(1000));
    criterion.final_summary();
}
