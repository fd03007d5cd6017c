//! The public API, as a host uses it. No test here depends on the numbers in the price list.

mod cancelling;
mod data;
mod errors;
mod explanations;
mod features;
mod futures;
mod host_functions;
mod json;
mod modules;
mod plugins;
mod profiles;
mod reports;
mod results;
mod runs;
mod sessions;
mod stretches;

use tollgate::{Engine, Error, FromScript, Limits, Value, Vm};

fn vm_of(engine: &Engine, source: &str) -> Vm {
    Vm::new(&engine.compile("test.toll", source).unwrap(), Limits::default())
}

fn vm(source: &str) -> Vm {
    vm_of(&Engine::new(), source)
}

fn value_of<T: FromScript>(source: &str) -> T {
    vm(source).run(&()).unwrap().value
}

fn error_of(vm: &mut Vm) -> Error {
    vm.run::<Value>(&()).unwrap_err()
}
