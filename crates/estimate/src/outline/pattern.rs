//! How long a string can be that fits a schema's `pattern`.
//!
//! Validators differ in their dialects, so only what they all read alike is read here, and where they differ the wider
//! reading is taken: `\d` and `\w` may be of any script, and `$` may stand before a last newline.

use std::iter::Peekable;
use std::str::Chars;

/// The deepest groups that are read.
const MOST_NESTING: usize = 32;

/// Limits on a match. `u64::MAX` is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Longest {
    pub chars: u64,
    pub is_wide: bool,
}

impl Longest {
    const ASCII: Self = Self { chars: 1, is_wide: false };
    const ANY: Self = Self { chars: 1, is_wide: true };
}

/// Limits on the strings that fit a pattern, if it is anchored at both ends and plain enough to read.
pub(super) fn longest(pattern: &str) -> Option<Longest> {
    let mut rest = pattern.strip_prefix('^')?.strip_suffix('$')?.chars().peekable();
    let longest = sequence(&mut rest, 0)?;
    rest.next().is_none().then_some(Longest { chars: longest.chars.saturating_add(1), ..longest })
}

type Rest<'a> = Peekable<Chars<'a>>;

fn sequence(rest: &mut Rest<'_>, depth: usize) -> Option<Longest> {
    let mut all = Longest::default();
    while let Some(first) = rest.next_if(|next| !matches!(next, '|' | ')')) {
        let one = match first {
            '(' if depth < MOST_NESTING => group(rest, depth + 1)?,
            '[' => class(rest)?,
            '\\' => escape(rest)?,
            '.' => Longest::ANY,
            '(' | ']' | '{' | '}' | '^' | '$' | '*' | '+' | '?' => return None,
            _ => Longest { chars: 1, is_wide: !first.is_ascii() },
        };
        let chars = all.chars.saturating_add(one.chars.saturating_mul(repeats(rest)?));
        all = Longest { chars, is_wide: all.is_wide || one.is_wide };
    }
    Some(all)
}

fn group(rest: &mut Rest<'_>, depth: usize) -> Option<Longest> {
    if rest.next_if_eq(&'?').is_some() {
        rest.next_if_eq(&':')?;
    }
    let mut all = Longest::default();
    loop {
        let one = sequence(rest, depth)?;
        all = Longest { chars: all.chars.max(one.chars), is_wide: all.is_wide || one.is_wide };
        if rest.next()? == ')' {
            return Some(all);
        }
    }
}

fn class(rest: &mut Rest<'_>) -> Option<Longest> {
    let (mut is_wide, mut is_empty) = (rest.next_if_eq(&'^').is_some(), true);
    loop {
        is_wide |= match rest.next()? {
            ']' => return (!is_empty).then_some(Longest { chars: 1, is_wide }),
            '[' => return None,
            '\\' => escape(rest)?.is_wide,
            member => !member.is_ascii(),
        };
        is_empty = false;
    }
}

fn escape(rest: &mut Rest<'_>) -> Option<Longest> {
    match rest.next()? {
        'd' | 'D' | 'w' | 'W' | 's' | 'S' => Some(Longest::ANY),
        'n' | 'r' | 't' => Some(Longest::ASCII),
        other => other.is_ascii_punctuation().then_some(Longest::ASCII),
    }
}

/// How often what has just been read can be there.
fn repeats(rest: &mut Rest<'_>) -> Option<u64> {
    let most = match rest.next_if(|next| matches!(next, '?' | '*' | '+' | '{')) {
        None => return Some(1),
        Some('?') => 1,
        Some('{') => {
            let counts: String =
                std::iter::from_fn(|| rest.next_if(|&next| next.is_ascii_digit() || next == ',')).collect();
            rest.next_if_eq(&'}')?;
            let (least, most) = counts.split_once(',').unwrap_or((&counts, &counts));
            let least: u64 = least.parse().ok()?;
            if most.is_empty() { u64::MAX } else { least.max(most.parse().ok()?) }
        }
        Some(_) => u64::MAX,
    };
    rest.next_if_eq(&'?');
    Some(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_anchored_pattern_limits_a_string_but_for_a_last_newline() {
        for (pattern, chars, is_wide) in [
            (r"^[A-Z]{3}-[0-9]{4}$", 9, false),
            (r"^[0-9]{1,5}\.[0-9]{2}$", 9, false),
            (r"^(?:EUR|USD|(a|bb){2,3}?)$", 7, false),
            (r"^\d{5}(-\d{4})?$", 11, true),
            (r"^[^\]]é$", 3, true),
            (r"^[a-z]+$", u64::MAX, false),
            (r"^(a{2,})*$", u64::MAX, false),
        ] {
            assert_eq!(longest(pattern), Some(Longest { chars, is_wide }), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_that_may_leave_an_end_open_or_differs_by_dialect_is_not_read() {
        let deep = format!("^{}a{}$", "(".repeat(MOST_NESTING + 1), ")".repeat(MOST_NESTING + 1));
        for pattern in [
            "a",
            "^a",
            "^a|b$",
            r"^a\$",
            "^(?m)a$",
            "^(?=a)b$",
            r"^(a)\1$",
            "^[[:a:]]$",
            "^[]a]$",
            "^a{,3}$",
            "^a{2}+$",
            "^a)$",
            &deep,
        ] {
            assert_eq!(longest(pattern), None, "{pattern}");
        }
    }
}
