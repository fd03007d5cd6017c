//! `tollgate guide`

use std::io::{self, Write};

use clap::Args;

use crate::Ended;
use crate::problem::Status;

/// Print the whole language on one page, for a newcomer or a model's prompt
#[derive(Args)]
pub struct Guide {}

impl Guide {
    pub fn execute(self) -> Ended {
        io::stdout().lock().write_all(crate::guide::page().as_bytes())?;
        Ok(Status::Success)
    }
}
