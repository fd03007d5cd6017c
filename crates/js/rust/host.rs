//! The questions that this module puts to JavaScript: a host function's call, a line, a part of a journal, a module.
//!
//! An exception of the host's never comes through here. JavaScript keeps it and refuses to answer, which ends the run.

use std::io;

use tollgate::{Call, Dynamic, HostError, Resolver, Variadic};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::running::loans::Lent;
use crate::wire::{Bytes, Data, Put, Reader, Writer, mail};

#[wasm_bindgen(raw_module = "host")]
extern "C" {
    /// Reads the question at an address, and says whether it has put an answer in the inbox.
    fn answer(question: usize) -> u32;
}

/// The first field of a question.
mod question {
    pub const CALL: u32 = 0;
    pub const PRINT: u32 = 1;
    pub const JOURNAL: u32 = 2;
    pub const MODULE: u32 = 3;
    pub const PANIC: u32 = 4;
    pub const STACK: u32 = 5;
    pub const LOCATE: u32 = 6;
}

/// The first field of the answer to a call.
mod outcome {
    pub const REPLY: u8 = 0;
    pub const FAILURE: u8 = 1;
}

fn ask<T>(kind: u32, write: impl FnOnce(&mut Writer), read: impl FnOnce(&mut Reader<'_>) -> T) -> Option<T> {
    let mut question = Writer::new();
    write(question.put(kind));
    (answer(mail::post(question.into_bytes())) != 0).then(|| {
        let answer = mail::take_inbox();
        let result = read(&mut Reader::new(&answer));
        mail::recycle(answer);
        result
    })
}

fn tell(kind: u32, news: &dyn Put, listener: &str) -> io::Result<()> {
    ask(kind, |out| news.put(out), |_| ()).ok_or_else(|| io::Error::other(format!("`{listener}` threw")))
}

pub fn print(line: &str) -> io::Result<()> {
    tell(question::PRINT, &line, "onPrint")
}

pub fn store(journal: &[u8]) -> io::Result<()> {
    tell(question::JOURNAL, &Bytes(journal), "onJournal")
}

pub fn report_panic(message: &str) {
    ask(question::PANIC, |out| message.put(out), |_| ());
}

/// Whether JavaScript's stack has room for a few more levels of a recursion, and so many bytes besides.
pub fn has_stack(besides: usize) -> bool {
    ask(question::STACK, |out| besides.put(out), |_| ()).is_some()
}

/// The `modules` of the script that is being compiled.
pub struct Modules;

impl Resolver for Modules {
    fn locate(&self, path: &str, importer: &str) -> io::Result<String> {
        ask_of_modules(question::LOCATE, &[path, importer])
    }

    fn load(&self, name: &str) -> io::Result<String> {
        ask_of_modules(question::MODULE, &[name])
    }
}

fn ask_of_modules(kind: u32, texts: &[&str]) -> io::Result<String> {
    let read = |answer: &mut Reader<'_>| match (answer.flag(), answer.text().to_owned()) {
        (true, text) => Ok(text),
        (false, reason) => Err(io::Error::other(reason)),
    };
    ask(kind, |out| texts.put(out), read).unwrap_or_else(|| Err(io::Error::other("`modules` threw")))
}

/// What a body gives. It gives nothing if it has left its call open.
type Reply = Result<Option<Data<Vec<u8>>>, HostError>;

/// The body of the function that JavaScript knows by an index.
pub fn body(index: u32, name: &str) -> Variadic<impl Fn(&mut Call<'_>, &[Dynamic<Lent>]) -> Reply + use<>, Lent> {
    let name = name.to_owned();
    Variadic::new(move |call: &mut Call<'_>, arguments: &[Dynamic<Lent>]| {
        let (id, cost, remaining) = (call.id(), call.cost(), call.remaining());
        let write = |out: &mut Writer| _ = out.put(index).put(id).put(cost).put(remaining).put(arguments);
        ask(question::CALL, write, |answer| reply(answer, call)).unwrap_or_else(|| Err(threw(&name)))
    })
}

fn reply(answer: &mut Reader<'_>, call: &mut Call<'_>) -> Reply {
    call.charge(answer.count())?;
    let reply = answer_of(answer)?;
    if reply.is_none() {
        call.leave_open();
    }
    Ok(reply)
}

/// A reply, or an error that a script can catch.
pub fn answer_of(fields: &mut Reader<'_>) -> Reply {
    match fields.byte() {
        outcome::REPLY => Ok(Some(fields.data().to_owned())),
        outcome::FAILURE => Err(HostError::new(fields.text()).with_data(&fields.data())),
        _ => Ok(None),
    }
}

/// The end of a run, which says nothing of the exception: a script's author may get to read it.
pub fn threw(function: &str) -> HostError {
    HostError::abort(format!("the host function `{function}` threw"))
}
