//! The extension's grammar cannot be made from the lexer, so this holds its one list of words to the lexer's.

use std::collections::BTreeSet;

#[test]
fn the_grammar_has_the_keywords_of_the_language() {
    let text = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/vscode/syntaxes/tollgate.json")).unwrap();
    let grammar: serde_json::Value = serde_json::from_str(&text).unwrap();
    let rules = grammar["repository"]["keyword"]["patterns"].as_array().unwrap();
    let lists =
        rules.iter().map(|rule| rule["match"].as_str().unwrap().trim_start_matches(r"\b(?:").trim_end_matches(r")\b"));
    let words: BTreeSet<_> = lists.flat_map(|list| list.split('|')).collect();
    assert_eq!(words, tollgate_syntax::KEYWORDS.iter().copied().collect());
}
