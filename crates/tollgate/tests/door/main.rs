//! A program that is tied to a schema takes all that fits it, and nothing that its bound does not cover.

mod documents;
mod drafts;
mod generated;
mod hosts;
mod misfits;

use serde::de::IgnoredAny;
use serde_json::Value as Tree;
use tollgate::{Engine, ErrorKind, Limits, Schema, ToScript, Vm};

fn schema(tree: &Tree) -> Schema {
    Schema::parse(tree.to_string()).unwrap()
}

fn door(schema: &Schema) -> Vm {
    Vm::new(&Engine::new().compile("test.toll", "print(1)").unwrap().with_schema(schema), Limits::default())
}

/// Why an input is refused, if it is. Nothing may have run by then.
fn refusal(vm: &mut Vm, input: &(impl ToScript + ?Sized)) -> Option<String> {
    let error = vm.run::<IgnoredAny>(input).err()?;
    assert_eq!((error.kind(), error.cost(), error.output()), (ErrorKind::Input, 0, ""), "{error}");
    Some(error.message().to_owned())
}

#[track_caller]
fn divides(schema: &Schema, fitting: &[Tree], others: &[Tree]) {
    let mut vm = door(schema);
    for input in fitting {
        assert_eq!(refusal(&mut vm, input), None, "{input}");
    }
    for input in others {
        assert!(refusal(&mut vm, input).is_some(), "{input} was let in");
    }
}
