//! A session's next entry. The session itself is in the other module, so its entries are compiled again here, and not run.

use std::cell::RefCell;

use tollgate::{Limits, Result, Schema, Session};

use crate::compiling::optional_schema;
use crate::objects;
use crate::wire::{Reader, Writer};

pub fn carry_out(operation: &str, request: &mut Reader<'_>, out: &mut Writer) -> Result<()> {
    if operation == "session" {
        out.put(objects::insert(RefCell::new(Session::new(&objects::get(request.id()), Limits::default()))));
        return Ok(());
    }
    let (session, source) = (objects::get::<RefCell<Session>>(request.id()), request.text());
    let mut session = session.borrow_mut();
    match operation {
        "entry" => {
            // One that had failed leaves its modules, and no names.
            let started = session.start_entry(source);
            if request.flag() {
                session.end(started)?;
            }
        }
        "estimateEntry" => {
            out.put(session.estimate(source, &optional_schema(request)?.unwrap_or_else(Schema::any))?);
        }
        _ => _ = out.put(session.inspect(source)?),
    }
    Ok(())
}
