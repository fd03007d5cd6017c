//! The file that stands in for a host: its functions, which have no bodies here, and its globals and constants.

use std::path::Path;

use tollgate::Declarations;

use crate::problem::Problem;
use crate::yaml::Use;
use crate::{files, terminal};

const MOST_BYTES: usize = 64 << 20;

/// What the file holds, as JSON.
pub fn json(path: &Path) -> Result<Vec<u8>, Problem> {
    if files::is_standard_input(path) {
        return Err(Problem::usage("declarations cannot come from standard input; name a file"));
    }
    files::open(path)?.value_up_to(MOST_BYTES, Use::Description)?.ok_or_else(|| {
        Problem::unusable(&format!("declarations may hold {} MiB", MOST_BYTES >> 20), &files::name(path), None, None)
    })
}

pub fn read(path: &Path) -> Result<Declarations, Problem> {
    let declarations = Declarations::parse(json(path)?).map_err(|error| {
        let (line, column) = error.location().map(|place| (place.line, place.column)).unzip();
        Problem::unusable(error.message(), &files::name(path), line, column)
    })?;
    declarations.warnings().iter().for_each(|warning| terminal::warn(&format!("{}: {warning}", files::name(path))));
    Ok(declarations)
}
