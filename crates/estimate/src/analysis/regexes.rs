//! The steps and the results of searches, from a pattern's weight and the lengths of the text and the template.

use tollgate_cost::formula::RegexMeasure;
use tollgate_primitives::regex::{self, Mode, Weight};

use super::Analysis;
use super::formulas::{Call, USUAL_SPACING};
use crate::domain::{Atom, Bound, Name, Text, Value};
use crate::ledger::Aim;

const MOST_CHARACTER_BYTES: u64 = 4;

/// The most characters of a match that are set off against what replaces it.
const MOST_SET_OFF: u64 = 64;

/// The greatest sizes in a search.
#[derive(Clone, Copy)]
struct Search {
    chars: u64,
    bytes: u64,
    template_chars: u64,
    template_bytes: u64,
    /// The most references to groups in the template.
    references: u64,
}

impl Search {
    /// A weight counts every byte as a character at which a match may start and end. Fewer characters have fewer
    /// matches, and each search reads the text at most once.
    fn all_matches(self, weight: &Weight, mode: Mode) -> u64 {
        let by_characters = weight.all_matches_steps(mode, self.chars).saturating_mul(MOST_CHARACTER_BYTES);
        weight.all_matches_steps(mode, self.bytes).min(by_characters)
    }

    /// The characters or bytes of the result of a replacement, from those of the text and of the template.
    fn replaced(self, weight: &Weight, text: u64, template: u64) -> u64 {
        let shortest = weight.shortest.min(MOST_SET_OFF);
        let added = if self.references == 0 { template.saturating_sub(shortest) } else { template };
        // Over all the matches, a reference gives at most the whole text.
        text.saturating_mul(self.references.max(1))
            .saturating_add(weight.most_matches(self.chars).saturating_mul(added))
    }

    fn replacing(self, weight: &Weight) -> u64 {
        let declared = weight.replace_steps(self.bytes, self.template_bytes);
        if self.references > 0 || declared == u64::MAX {
            return declared;
        }
        // A plain template needs no groups, and is one piece whatever its length. Copying takes under a step a byte.
        let pieces =
            weight.replace_steps(self.bytes, 1).saturating_sub(weight.all_matches_steps(Mode::Groups, self.bytes));
        let inserted = weight.most_matches(self.chars).saturating_mul(self.template_bytes);
        let parts =
            [self.all_matches(weight, Mode::Whole), weight.replace_steps(0, self.template_bytes), pieces, inserted];
        parts.into_iter().fold(0, u64::saturating_add).min(declared)
    }

    fn most(self, weight: &Weight, measure: RegexMeasure) -> u64 {
        match measure {
            RegexMeasure::Compiling => weight.compile_steps(),
            RegexMeasure::FirstMatch => weight.first_match_steps(Mode::Whole, self.bytes),
            RegexMeasure::FirstCaptures => weight.first_match_steps(Mode::Groups, self.bytes),
            RegexMeasure::AllMatches => self.all_matches(weight, Mode::Whole),
            RegexMeasure::AllCaptures => self.all_matches(weight, Mode::Groups),
            RegexMeasure::Replacing => self.replacing(weight),
            RegexMeasure::ReplacedBytes => self.replaced(weight, self.bytes, self.template_bytes),
            RegexMeasure::Matches => weight.most_matches(self.chars),
            RegexMeasure::Groups => weight.groups as u64 + 1,
        }
    }

    fn usual(self, weight: &Weight, measure: RegexMeasure) -> u64 {
        let twice = self.bytes.saturating_mul(2);
        match measure {
            RegexMeasure::AllMatches | RegexMeasure::Replacing => weight.first_match_steps(Mode::Whole, twice),
            RegexMeasure::AllCaptures => weight.first_match_steps(Mode::Groups, twice),
            RegexMeasure::ReplacedBytes => self.bytes.saturating_add(self.template_bytes),
            RegexMeasure::Matches => weight.most_matches(self.chars).div_ceil(USUAL_SPACING),
            _ => self.most(weight, measure),
        }
    }
}

impl Analysis<'_> {
    /// The weights of the patterns that a regex may have, or that a string may be. One that is no pattern has none.
    pub(super) fn weights_of(&mut self, value: &Value) -> Vec<Weight> {
        let mut patterns: Vec<_> = value
            .atoms
            .iter()
            .filter_map(|atom| if let Atom::Regex(name) = *atom { Some(name) } else { None })
            .collect();
        match value.text.as_ref().map(|text| &text.known) {
            Some(Some(known)) => patterns.extend(known.iter().copied().map(Some)),
            Some(None) => patterns.push(None),
            None => {}
        }
        let weigh = |pattern: Option<Name>| {
            let Some(name) = pattern else {
                return if self.aim == Aim::Worst { Some(Weight::MAX) } else { regex::weigh(r"\w+").ok() };
            };
            let text = &self.spellings[name.0 as usize].text;
            *self.weights.entry(name).or_insert_with(|| {
                self.allowance.spend(text.len());
                if self.allowance.is_spent() { None } else { regex::weigh(text).ok() }
            })
        };
        patterns.into_iter().filter_map(weigh).collect()
    }

    /// The sizes in a call of a regex's method, or else the one that has no limit.
    fn search(&self, call: &Call) -> Result<Search, Bound> {
        let none = Text::ascii(&Bound::ZERO);
        let [text, template] =
            [1, 2].map(|at| call.arguments.get(at).and_then(|value| value.text.as_ref()).unwrap_or(&none));
        let size = |size: &Bound| {
            Some(self.usual(size.unlinked()))
                .filter(|size| !size.is_open())
                .map(|size| size.size())
                .ok_or(size.unlinked())
        };
        let (bytes, template_bytes) = (size(&text.bytes)?, size(&template.bytes)?);
        let references = self.spelled(template).and_then(|all| all.map(|one| one.matches('$').count() as u64).max());
        Ok(Search {
            chars: text.chars.size().min(bytes),
            bytes,
            template_chars: template.chars.size().min(template_bytes),
            template_bytes,
            references: references.unwrap_or(template_bytes / 2),
        })
    }

    pub(super) fn of_regex(&self, call: &Call, measure: RegexMeasure) -> Bound {
        let search = match self.search(call) {
            Ok(search) => search,
            Err(open) => return open,
        };
        let of = if self.aim == Aim::Worst { Search::most } else { Search::usual };
        // A text that is no pattern has no weight, but is read before it is refused.
        let refusal = (measure == RegexMeasure::Compiling).then(|| {
            let pattern = call.arguments[0].text.as_ref().map_or(Bound::ZERO, |text| self.usual(text.bytes.unlinked()));
            regex::parse_steps(pattern.size().min(regex::MAX_PATTERN_BYTES as u64) as usize)
        });
        Bound::count(call.weights.iter().map(|weight| of(search, weight, measure)).chain(refusal).max().unwrap_or(0))
    }

    /// Whether the text is sure to be shorter than any match.
    pub(super) fn is_too_short(&self, call: &Call) -> bool {
        self.aim == Aim::Worst && self.of_regex(call, RegexMeasure::Matches).is_zero()
    }

    /// Narrows the result of a regex's `replace`.
    pub(super) fn regex_replaced(&self, result: &Text, call: &Call) -> Text {
        let Ok(search) = self.search(call) else { return result.clone() };
        let chars =
            call.weights.iter().map(|weight| search.replaced(weight, search.chars, search.template_chars)).max();
        let wide = call.arguments[1..].iter().any(|value| value.text.as_ref().is_some_and(|text| text.wide));
        Text::new(&result.chars.min(&Bound::count(chars.unwrap_or(0))), &result.bytes, wide)
    }
}
