//! `tollgate prices`

use std::io::{self, Write};

use clap::Args;
use serde_json::{Value, json};
use tollgate::prices::{Builtin, Listing, Rate};

use crate::Ended;
use crate::options::PriceOption;
use crate::problem::Status;

const EXAMPLES: &str = "\
Examples:
  tollgate prices | grep sorted
  tollgate prices --prices v1 --json";

/// Print the price list
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Prices {
    #[command(flatten)]
    prices: PriceOption,
    /// Print it as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Prices {
    pub fn execute(self) -> Ended {
        let listing = self.prices.version().listing();
        let text = if self.json { format!("{}\n", to_json(&listing)) } else { listing.to_string() };
        io::stdout().write_all(text.as_bytes())?;
        Ok(Status::Success)
    }
}

fn to_json(listing: &Listing) -> Value {
    let rate = |Rate { name, units, chunk, counted, help, .. }: &Rate| json!({"name": name, "units": units, "chunk": chunk, "counted": counted, "help": help});
    let builtin = |Builtin { name, receivers, signature, help, base, per_callback, formula, .. }: &Builtin| {
        json!({
            "name": name, "receivers": receivers, "signature": signature, "help": help,
            "base": base, "per_callback": per_callback, "formula": formula,
        })
    };
    json!({
        "version": listing.version.name(),
        "rates": Value::from_iter(listing.rates.iter().map(rate)),
        "builtins": Value::from_iter(listing.builtins.iter().map(builtin)),
    })
}
