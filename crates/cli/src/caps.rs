//! The flags that limit an input where its schema does not.

use clap::Args;
use tollgate::Schema;

use crate::options::{parse_count, parse_size};

/// Sizes that the host knows.
#[derive(Args)]
pub struct CapOptions {
    /// The most that the whole input takes as compact JSON: 65536, 512KiB or 1MiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_input: Option<usize>,
    /// The most items of a list, and undeclared keys of an object, where the schema sets no limit
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_items: Option<u64>,
    /// The most characters of a string, where the schema sets no limit
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_length: Option<u64>,
}

impl CapOptions {
    /// A schema with the caps that were given.
    pub fn apply(&self, schema: Schema) -> Schema {
        let schema = self.max_input.into_iter().fold(schema, |schema, bytes| schema.max_input(bytes as u64));
        let schema = self.max_items.into_iter().fold(schema, Schema::max_items);
        self.max_length.into_iter().fold(schema, Schema::max_length)
    }
}
