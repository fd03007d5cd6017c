//! The flags that describe an input: its schema, and the caps for what that leaves open. `estimate` assumes what they
//! say, and a run checks it.

use std::path::{Path, PathBuf};

use clap::Args;
use tollgate::Schema;

use crate::files::{self, Source};
use crate::options::{parse_count, parse_size};
use crate::problem::Problem;
use crate::terminal;
use crate::yaml::Use;

/// The most bytes of a schema or a sample.
const MOST_BYTES: usize = 64 << 20;

/// What the host knows of its input.
#[derive(Args)]
pub struct SchemaOptions {
    /// A JSON Schema or a CRD, in JSON or YAML, that the input must fit; FILE#/pointer is a part of one, and - standard input
    #[arg(long, short, value_name = "FILE")]
    schema: Option<PathBuf>,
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

impl SchemaOptions {
    /// Whether any of the flags was given.
    pub fn are_given(&self) -> bool {
        self.schema.is_some() || self.max_input.is_some() || self.max_items.is_some() || self.max_length.is_some()
    }

    /// The file of the schema.
    pub fn file(&self) -> Option<&Path> {
        self.schema.as_deref().map(|named| split_pointer(named).0)
    }

    /// The schema, or else that of a sample, or else any, with the caps. Its warnings are told on standard error.
    pub fn read(&self, sample: Option<&Path>, decimals: bool) -> Result<Schema, Problem> {
        let schema = match (self.schema.as_deref().map(split_pointer), sample) {
            (Some((path, pointer)), _) => read(path, Source::values_up_to, |json| Schema::parse_at(json, pointer))?,
            (None, Some(path)) => read(path, Source::value_up_to, Schema::from_sample)?,
            (None, None) => Schema::any(),
        };
        let schema = if decimals { schema.with_decimals() } else { schema };
        let schema = self.max_input.into_iter().fold(schema, |schema, bytes| schema.max_input(bytes as u64));
        let schema = self.max_items.into_iter().fold(schema, Schema::max_items);
        Ok(self.max_length.into_iter().fold(schema, Schema::max_length))
    }
}

/// The file of the schema that stands beside a rule: `NAME.schema.json`, `.yaml` or `.yml` for `NAME.toll`.
pub fn beside(rule: &Path) -> Option<PathBuf> {
    let candidates = ["schema.json", "schema.yaml", "schema.yml"].map(|ending| rule.with_extension(ending));
    candidates.into_iter().find(|path| path.is_file())
}

/// The schema in a file of JSON or YAML. Its warnings are told on standard error.
pub fn read_file(path: &Path) -> Result<Schema, Problem> {
    read(path, Source::values_up_to, Schema::parse)
}

/// The same, for `FILE#/pointer` too.
pub fn read_part(named: &Path) -> Result<Schema, Problem> {
    let (path, pointer) = split_pointer(named);
    read(path, Source::values_up_to, |json| Schema::parse_at(json, pointer))
}

/// The file and the pointer in `FILE#/pointer`. A `#` may be part of a file's name too.
fn split_pointer(named: &Path) -> (&Path, &str) {
    let text = named.to_str().unwrap_or_default();
    let splits = text.match_indices('#').map(|(at, _)| (Path::new(&text[..at]), &text[at + 1..]));
    let found = [(named, "")].into_iter().chain(splits.clone()).find(|(path, _)| path.exists() && !path.is_dir());
    found.or_else(|| splits.clone().find(|(_, pointer)| pointer.starts_with('/'))).unwrap_or((named, ""))
}

fn read(
    path: &Path,
    json: impl FnOnce(Source, usize, Use) -> Result<Option<Vec<u8>>, Problem>,
    describe: impl FnOnce(Vec<u8>) -> tollgate::Result<Schema>,
) -> Result<Schema, Problem> {
    let name = files::name(path);
    let json = json(files::open(path)?, MOST_BYTES, Use::Description)?.ok_or_else(|| {
        Problem::unusable(&format!("a schema or a sample may hold {} MiB", MOST_BYTES >> 20), &name, None, None)
    })?;
    let schema = describe(json).map_err(|error| {
        let (line, column) = error.location().map(|place| (place.line, place.column)).unzip();
        Problem::unusable(error.message(), &name, line, column)
    })?;
    for warning in schema.warnings() {
        terminal::warn(&format!("{name}: {warning}"));
    }
    Ok(schema)
}
