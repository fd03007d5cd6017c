//! What is known of a value, in the words of a message, and which name a slip was for.

use tollgate_primitives::clip;
use tollgate_syntax::{closest, edits};

use super::visits::Visit;
use crate::domain::{Kinds, Value};

/// The most names that a message lists.
const MOST_LISTED: usize = 48;

/// The most types that a message names for one value.
const MOST_TYPES: usize = 4;

/// The steps of comparing one name with a wrong one.
const STEPS_PER_NAME: usize = 6;

/// Names in backticks, with commas between.
pub(super) fn listed<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    joined(names.into_iter().map(|name| format!("`{}`", clip(name).escape_debug())))
}

/// Strings as a script would write them, with commas between.
pub(super) fn strings<'n>(texts: impl IntoIterator<Item = &'n str>) -> String {
    joined(texts.into_iter().map(|text| format!("{:?}", clip(text))))
}

fn joined(mut all: impl Iterator<Item = String>) -> String {
    let first: Vec<_> = all.by_ref().take(MOST_LISTED).collect();
    first.join(", ") + if all.next().is_some() { ", …" } else { "" }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A type's name as it stands in a sentence.
pub(super) fn with_article(name: &str) -> String {
    match name {
        "null" => name.to_owned(),
        _ if name.starts_with(['a', 'e', 'i', 'o', 'A', 'E', 'I', 'O']) => format!("an {}", clip(name)),
        _ => format!("a {}", clip(name)),
    }
}

/// The name that a wrong one was probably meant to be.
#[derive(Clone, Copy)]
pub(super) struct Meant<'n> {
    pub name: &'n str,
    /// Whether the two are so near that the first is unlikely to be a name in its own right. `updated_at` is no slip for
    /// `created_at`, nor `line2` for `line1`, nor `mode` for `code`.
    pub is_slip: bool,
    /// Whether it is a slip, and for nothing else.
    pub is_certain: bool,
}

/// The words of a name in small letters, whether marks or capitals set them apart.
fn words_of(name: &str) -> Vec<String> {
    let (mut words, mut last) = (vec![String::new()], ' ');
    for next in name.chars() {
        if !next.is_alphanumeric() || last.is_lowercase() && next.is_uppercase() {
            words.push(String::new());
        }
        words.last_mut().filter(|_| next.is_alphanumeric()).into_iter().for_each(|it| it.extend(next.to_lowercase()));
        last = next;
    }
    words
}

/// Whether the words in which two near names differ are themselves a slip of the hand, and not other words, as they are
/// in `us-west-1` and `us-east-1`, `timeout_s` and `timeout_ms`, or `blocked` and `locked`.
fn is_mistyped(wrong: &str, right: &str) -> bool {
    let (wrong, right) = (words_of(wrong), words_of(right));
    let own = |one: &[String], other: &[String]| one.iter().filter(|it| !other.contains(it)).cloned().collect();
    let (wrong, right): (String, String) = (own(&wrong, &right), own(&right, &wrong));
    let is_swap = edits(&wrong, &right) == 1 && {
        let [mut one, mut other] = [&wrong, &right].map(|word| word.chars().collect::<Vec<_>>());
        one.sort_unstable();
        other.sort_unstable();
        one == other
    };
    is_swap || wrong.chars().next() == right.chars().next() && is_slip(&wrong, &right)
}

fn is_slip(wrong: &str, right: &str) -> bool {
    let length = wrong.chars().count().max(right.chars().count());
    let letters = |name: &str| name.chars().filter(|next| !next.is_numeric()).collect::<String>();
    let begin_alike = |count| wrong.chars().take(count).eq(right.chars().take(count));
    match edits(wrong, right) {
        0 => true,
        _ if letters(wrong) == letters(right) => false,
        1 => length >= 6 || length >= 4 && begin_alike(1),
        2 => length >= 9 && begin_alike(3),
        _ => false,
    }
}

impl Visit<'_, '_> {
    pub fn meant<'n>(&self, wrong: &str, names: &[&'n str]) -> Option<Meant<'n>> {
        let nearest = |but: Option<&str>| {
            self.spend(names.len() * STEPS_PER_NAME);
            closest(wrong, names.iter().copied().filter(|&name| Some(name) != but))
        };
        let name = nearest(None)?;
        let (is_slip, apart) = (is_slip(wrong, name), edits(wrong, name));
        let is_certain = is_slip
            && (apart == 0 || is_mistyped(wrong, name))
            && nearest(Some(name)).is_none_or(|rival| edits(wrong, rival) > apart);
        Some(Meant { name, is_slip, is_certain })
    }

    /// The types that a value may have, such as "a string or null".
    pub fn types(&self, value: &Value) -> String {
        let rest = value.without(Kinds::NUMBER | Kinds::NULL);
        let Some(mut names) = self.analysis.type_names(self.state, &rest) else { return "any value".into() };
        names.extend(match value.kinds.only(Kinds::INT | Kinds::INEXACT) {
            Kinds::NONE => None,
            Kinds::FLOAT => Some("float"),
            Kinds::DECIMAL => Some("decimal"),
            // A schema's `integer` may be written `1.0`.
            _ if !value.may_be(Kinds::FRACTION) && value.may_be(Kinds::INT) => Some("int"),
            _ => Some("number"),
        });
        names.sort_unstable();
        names.dedup();
        names.extend(value.may_be(Kinds::NULL).then_some("null"));
        if names.len() > MOST_TYPES {
            return "data of any type".into();
        }
        names.into_iter().map(with_article).collect::<Vec<_>>().join(" or ")
    }

    /// How the script reached a value that came from outside, in backticks.
    pub fn path(&self, value: &Value) -> Option<String> {
        Some(format!("`{}`", self.inspector.sources.borrow().get(&value.identity)?.path(self.analysis.context)))
    }

    /// The types of a value, after its path if it has one.
    pub fn described(&self, value: &Value) -> String {
        self.path(value).map_or_else(|| self.types(value), |path| format!("{path} ({})", self.types(value)))
    }
}
