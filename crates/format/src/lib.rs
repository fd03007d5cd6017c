//! Lays a script out in Tollgate's one style.
//!
//! Only white space, commas and semicolons change. There are four steps, each in linear time:
//!
//! 1. `words` takes the commas and semicolons out of the tokens, and hangs each comment on the token after it.
//! 2. `writer` walks the tree and those tokens side by side, and makes a `layout`: text, and places where a line may end.
//! 3. `printer` chooses at which of those places lines do end.
//! 4. `outline` parses the result, which is refused unless it is the same script.
//!
//! What the author spread over several lines stays spread. So a second pass finds spread whatever the first had to
//! break, and it changes nothing because no choice of the printer depends on *why* an inner group is broken.

#![forbid(unsafe_code)]

mod layout;
mod outline;
mod printer;
mod words;
mod writer;

use tollgate_syntax::{Diagnostic, SourceMap, Span, parse_with_tokens};

use crate::outline::Outline;

/// Formats a script. The result has no BOM, LF for every line end, and one line end after its last line.
///
/// ```
/// assert_eq!(tollgate_format::format("let x={ k:[ 1,2 ] }").unwrap(), "let x = {k: [1, 2]}\n");
/// ```
///
/// # Errors
///
/// The script's syntax errors, or one that says that it is or would become too large to compile. Their spans are those
/// of a [`SourceMap`] whose first file is `text`.
pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let refusal = |message: String| vec![Diagnostic::error(Span::default(), message)];
    let mut sources = SourceMap::default();
    let id = sources.add("", text).map_err(|error| refusal(error.to_string()))?;
    let file = sources.file(id);
    let (tree, tokens, errors) = parse_with_tokens(file);
    if !errors.is_empty() {
        return Err(errors);
    }
    let layout = writer::write(file.text(), &tree, &tokens);
    let outline = Outline::of(file.text(), &tree, &tokens);
    drop((tree, tokens));
    let formatted = printer::print(file.text(), &layout, SourceMap::MOST_BYTES).ok_or_else(|| {
        refusal(format!("once formatted, the script would be over the limit of {} MiB", SourceMap::MOST_BYTES >> 20))
    })?;
    drop(layout);
    if !outline.is_that_of(&formatted) {
        return Err(refusal("formatting would change this script's meaning, which is a bug in Tollgate".to_owned()));
    }
    Ok(formatted)
}
