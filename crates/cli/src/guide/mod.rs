//! The language on one page: `text.md`, with the signatures of the builtins filled in from their table.
//!
//! The session's `:help` quotes the same page for a keyword, so there is one text to keep true.

use tollgate::PriceList;
use tollgate::prices::Builtin;

const TEXT: &str = include_str!("text.md");

/// The line of the text that the signatures take the place of.
const SIGNATURES: &str = "<!-- signatures -->";

/// The words that the session has help on, by the heading of the section that explains them.
const TOPICS: [(&str, &[&str]); 6] = [
    ("Values", &["null", "true", "false", "bool", "int", "float", "decimal", "in"]),
    ("Variables and functions", &["let", "var", "fn", "function", "return", "struct", "import", "lazy", "thunk"]),
    ("Missing data", &["?.", "??"]),
    ("Control", &["if", "else", "for", "while", "break", "continue"]),
    ("Patterns", &["match"]),
    ("Errors", &["throw", "try", "catch"]),
];

/// The whole page, in Markdown.
pub fn page() -> String {
    TEXT.replace("\r\n", "\n").replace(SIGNATURES, &signatures(&PriceList::default().listing().builtins))
}

/// A line for the functions, and one for the methods of each type or set of types.
fn signatures(builtins: &[Builtin]) -> String {
    let mut groups: Vec<(&[&str], Vec<&str>)> = Vec::new();
    for builtin in builtins {
        match groups.iter_mut().find(|(receivers, _)| *receivers == builtin.receivers) {
            Some((_, signatures)) => signatures.push(builtin.signature),
            None => groups.push((&builtin.receivers, vec![builtin.signature])),
        }
    }
    let line = |(receivers, signatures): (&[&str], Vec<&str>)| {
        let title =
            if receivers.is_empty() { "Functions".into() } else { format!("Methods of {}", receivers.join(", ")) };
        format!("- {title}: `{}`", signatures.join(" "))
    };
    groups.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The section that explains a keyword, an operator or a type that has no methods.
pub fn section(word: &str) -> Option<String> {
    let (heading, _) = TOPICS.iter().find(|(_, words)| words.contains(&word))?;
    let mut lines = TEXT.lines().skip_while(|line| line.strip_prefix("## ") != Some(heading)).skip(1);
    let body = lines.by_ref().take_while(|line| !line.starts_with("## "));
    let shown = body.filter(|line| !line.is_empty() && !line.starts_with("```")).map(|line| format!("  {line}\n"));
    Some(format!("{heading}\n{}", shown.collect::<String>()))
}

/// The methods of a type, each with what it does.
pub fn methods(type_name: &str) -> Option<String> {
    let mut builtins = PriceList::default().listing().builtins;
    builtins.retain(|builtin| builtin.receivers.contains(&type_name));
    let widest = builtins.iter().map(|builtin| builtin.signature.len()).max()?;
    let rows: String = builtins.iter().map(|one| format!("  {:widest$}  {}\n", one.signature, one.help)).collect();
    Some(format!("Methods of a {type_name}; `:help {type_name}.{}` adds the price\n{rows}", builtins[0].name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_keyword_leads_to_a_section_that_shows_it() {
        for keyword in tollgate_syntax::KEYWORDS {
            assert!(section(keyword).is_some_and(|text| text.contains(keyword)), "{keyword}");
        }
    }
}
