//! The operations of the module that runs scripts.

pub mod loans;
mod machine;

use tollgate::{Engine, Journal, PriceList, Result, Session};

use crate::wire::{Reader, Writer, object};
use crate::{compiling, objects};

pub fn carry_out(operation: &str, request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
    match operation {
        "machine" => _ = out.put(objects::insert(machine::Machine::new(request))),
        "priceLists" => _ = out.put(PriceList::ALL.iter().map(|list| list.name()).collect::<Vec<_>>()),
        "schemaWarnings" => _ = out.put(compiling::schema(request)?.warnings()),
        "declarations" => _ = out.put(objects::get::<Engine>(request.id()).declarations()),
        "isIncomplete" => _ = out.put(Session::is_incomplete(request.text())),
        "readJournal" => {
            let journal = Journal::parse(request.bytes())?;
            object!(out, "prices": journal.prices().name(), "isTorn": journal.is_torn(), "length": journal.as_bytes().len());
        }
        "journalDeclarations" => _ = out.put(Journal::parse(request.bytes())?.declarations()),
        _ => objects::get::<machine::Machine>(request.id()).carry_out(operation, request, out)?,
    }
    Ok(())
}
