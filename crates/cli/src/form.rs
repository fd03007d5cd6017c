//! How `run` writes a result when it is not asked for a report.

use clap::Args;
use tollgate::Json;

/// The flags that jq has for the same.
#[derive(Args, Clone, Copy)]
pub struct Form {
    /// Write only the result on standard output, as JSON on one line; what is printed goes to standard error
    #[arg(long, short, conflicts_with = "json")]
    compact_output: bool,
    /// The same, but write a string without its quotes and escapes
    #[arg(long, short, conflicts_with = "json")]
    raw_output: bool,
}

impl Form {
    /// Whether standard output is for the result alone. If not, the result is in literal form, after what was printed.
    pub fn is_alone(self) -> bool {
        self.compact_output || self.raw_output
    }

    /// The text of a result that stands alone.
    pub fn spell(self, Json(json): Json) -> String {
        let string = self.raw_output.then(|| serde_json::from_str(&json).ok()).flatten();
        string.unwrap_or(json)
    }
}
