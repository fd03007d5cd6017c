//! "Did you mean".

use crate::Arrange;

/// Longer names are ignored, which bounds the work for each candidate.
const MOST_BYTES: usize = 64;

/// The most candidates whose edits are counted, which takes time in proportion to the product of two lengths.
const MOST_COMPARED: usize = 32;

/// The candidate that `wanted` is most likely a slip for, if any is near enough. Of equally near ones, the first.
///
/// Case and underscores count for nothing, so `startsWith` finds `starts_with`. Beyond that, one edit is allowed for
/// every three characters. Only the candidates whose letters, in any order, are most like those wanted are compared
/// with it, so the time is in proportion to the length of all the candidates.
pub fn closest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if wanted.len() > MOST_BYTES {
        return None;
    }
    let (letters, folded) = (Letters::of(wanted), fold(wanted).collect::<String>());
    let usable = candidates.into_iter().filter(|&candidate| candidate.len() <= MOST_BYTES && candidate != wanted);
    let in_reach = |(place, candidate): (usize, &'a str)| {
        let other = Letters::of(candidate);
        let (least_edits, most_edits) = (letters.least_edits(&other), letters.length.max(other.length) / 3);
        (least_edits <= most_edits).then_some((least_edits, place, most_edits, candidate))
    };
    let mut likely: Vec<_> = usable.enumerate().filter_map(in_reach).collect();
    likely.arrange();
    let near = likely.into_iter().take(MOST_COMPARED).filter_map(|(_, place, most_edits, candidate)| {
        let edits = strsim::osa_distance(&folded, &fold(candidate).collect::<String>());
        (edits <= most_edits).then_some((edits, place, candidate))
    });
    near.min().map(|(.., candidate)| candidate)
}

/// How many characters must be added, dropped, changed or swapped to make one name the other, as [`closest`] counts.
pub fn edits(one: &str, other: &str) -> usize {
    strsim::osa_distance(&fold(one).collect::<String>(), &fold(other).collect::<String>())
}

/// Whether a text can be written after a dot, as the name of a field.
pub fn is_name(text: &str) -> bool {
    let mut tokens = <crate::token::Kind as logos::Logos>::lexer(text);
    crate::KEYWORDS.contains(&text) || tokens.next() == Some(Ok(crate::token::Kind::Name)) && tokens.slice() == text
}

fn fold(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|&character| character != '_').flat_map(char::to_lowercase)
}

/// How often each character comes in a name. Characters that agree in their low seven bits count as one.
struct Letters {
    counts: [u8; 128],
    length: usize,
}

impl Letters {
    fn of(name: &str) -> Self {
        let mut letters = Self { counts: [0; _], length: 0 };
        fold(name).for_each(|character| {
            letters.counts[character as usize % 128] += 1;
            letters.length += 1;
        });
        letters
    }

    /// It takes an edit to bring in each character of the longer name that the shorter lacks.
    fn least_edits(&self, other: &Self) -> usize {
        let shared: u8 = self.counts.iter().zip(&other.counts).map(|(&ours, &theirs)| ours.min(theirs)).sum();
        self.length.max(other.length) - usize::from(shared)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_is_found_among_many_that_are_near() {
        let names: Vec<_> = (0..2_000).map(|number| format!("rate_of_zone_{number:04}")).collect();
        assert_eq!(closest("rate_of_zome_1984", names.iter().map(String::as_str)), Some("rate_of_zone_1984"));
    }

    #[test]
    fn only_so_many_are_compared() {
        // These all have the very letters that are wanted, so they are compared first, and are all too far.
        let scrambled = |count| std::iter::repeat_n("fedcba", count).chain(["abcdex"]);
        assert_eq!(closest("abcdef", scrambled(MOST_COMPARED - 1)), Some("abcdex"));
        assert_eq!(closest("abcdef", scrambled(MOST_COMPARED)), None);
    }
}
