//! The half of the npm package that runs as WebAssembly. The TypeScript in `src` is its only caller.
//!
//! Nothing crosses but numbers and bytes. JavaScript writes a *request* where [`inbox`] says, calls [`serve`], and reads the
//! *response*. A request begins with the name of an operation. Meanwhile an operation may put a *question* to JavaScript, such
//! as a host function's call, which may make requests of its own. `wire` has the format of all these.
//!
//! The crate is built twice. Both modules compile scripts; one then runs them, and the one with the feature `tools`
//! analyses them.

mod compiling;
mod host;
mod objects;
mod reports;
mod running;
#[cfg(feature = "tools")]
mod tools;
mod wire;

use tollgate::Result;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::wire::{Reader, Writer, mail};

/// Makes room for so many bytes of a request or an answer, and gives its address.
#[wasm_bindgen]
pub fn inbox(length: usize) -> usize {
    mail::open_inbox(length)
}

/// Carries out the request in the inbox. It gives the address of the response: `true` and the results, or `false` and an error.
#[wasm_bindgen]
pub fn serve() -> usize {
    let (request, mut out) = (mail::take_inbox(), Writer::new());
    out.put(true);
    if let Err(error) = carry_out(&mut Reader::new(&request), &mut out) {
        out = Writer::new();
        out.put(false).put(&error);
    }
    mail::recycle(request);
    mail::post(out.into_bytes())
}

fn carry_out(request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
    match request.text() {
        "begin" => begin(request),
        "drop" => objects::remove(request.id()),
        "engine" => compiling::engine(request, out)?,
        "compile" => compiling::compile(request, out)?,
        #[cfg(feature = "tools")]
        operation if cfg!(feature = "tools") => tools::carry_out(operation, request, out)?,
        operation => running::carry_out(operation, request, out)?,
    }
    Ok(())
}

/// Leaves some gaps low in the memory, for good. The allocator puts small blocks in the smallest gap that fits, which keeps
/// them from coming between the large buffers of a heap and the room that those grow into.
fn leave_gaps() {
    let gap = || (Vec::<u8>::with_capacity(2 << 20), Vec::<u8>::with_capacity(64 << 10));
    for (gap, wall) in std::hint::black_box([gap(), gap(), gap(), gap()]) {
        drop(gap);
        std::mem::forget(wall);
    }
}

/// Takes the random bits that a module cannot get for itself.
fn begin(request: &mut Reader<'_>) {
    tollgate_syntax::hashing::set_key([request.word(), request.word()]);
    tollgate_syntax::stack::GUARD.get_or_init(|| host::has_stack);
    leave_gaps();
    std::panic::set_hook(Box::new(|panic| host::report_panic(&panic.to_string())));
}
