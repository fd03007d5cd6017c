//! `tollgate guide`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;

use crate::problem::Status;
use crate::{Ended, declarations};

/// Print the whole language on one page, for a newcomer or a model's prompt
#[derive(Args)]
pub struct Guide {
    /// Add what a host gives its scripts, from a JSON or YAML file that its engine has written
    #[arg(long, value_name = "FILE")]
    declarations: Option<PathBuf>,
}

impl Guide {
    pub fn execute(self) -> Ended {
        let host = self.declarations.as_deref().map(declarations::read).transpose()?;
        let host = host.map(|declarations| format!("\n{declarations}")).unwrap_or_default();
        io::stdout().lock().write_all((crate::guide::page() + &host).as_bytes())?;
        Ok(Status::Success)
    }
}
