//! The front end, through its public interface.

mod diagnostics;
mod dump;
mod editing;
mod grammar;
mod limits;
mod recovery;
mod soup;

use tollgate_syntax::tree::Tree;
use tollgate_syntax::{Diagnostic, SourceMap, parse};

/// Parses a text as the second file of its map, so that a span which lacks its file's offset shows.
fn parsed(text: &str) -> (Tree, Vec<Diagnostic>, SourceMap) {
    let mut sources = SourceMap::default();
    sources.add("first.toll", "// é\n").unwrap();
    let id = sources.add("rule.toll", text).unwrap();
    let (tree, errors) = parse(sources.file(id));
    (tree, errors, sources)
}

fn messages(text: &str) -> Vec<String> {
    parsed(text).1.into_iter().map(|error| error.message).collect()
}
