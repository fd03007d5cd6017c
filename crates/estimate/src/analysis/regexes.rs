//! The steps and the results of searches, from a pattern's weight and the lengths of the text and the template.

use rustc_hash::FxHashMap;
use tollgate_cost::formula::RegexMeasure;
use tollgate_cost::{Amount, Builtin};
use tollgate_primitives::regex::{self, COPIED_BYTES_PER_STEP, Mode, PIECE_STEPS, TEMPLATE_STEPS_PER_BYTE, Weight};

use super::Analysis;
use super::identities::Term;
use crate::domain::{Bound, Contents, Interval, Kind, Kinds, Name, Passes, State, Text, Value};

/// By pattern. One that is no regex has none.
pub(super) type Weights = FxHashMap<Name, Option<Weight>>;

/// The sizes in a search.
struct Search {
    text: Text,
    template: Text,
    /// The most references to groups in the template.
    references: Bound,
}

impl Search {
    fn matches(&self, weight: &Weight) -> Bound {
        let chars = self.text.chars.up.natural();
        let apart = if weight.shortest == 0 {
            chars.offset(1.0)
        } else {
            chars.divided(weight.shortest.min(1 << 32) as f64).floor()
        };
        if weight.most_matches(u64::MAX) <= 1 { apart.min(&Bound::ONE) } else { apart }
    }

    /// The steps of so many searches that read each byte so often between them.
    fn steps(&self, weight: &Weight, mode: Mode, searches: &Bound, reads: &Bound) -> Bound {
        let reading = self.text.bytes.times(reads).times(&Bound::exactly(weight.per_byte(mode)));
        reading.plus(&searches.times(&Bound::exactly(weight.first_match_steps(mode, 0))))
    }

    fn all_matches(&self, weight: &Weight, mode: Mode) -> Bound {
        let searches = self.matches(weight).offset(1.0);
        let steps = self.steps(weight, mode, &searches, &searches.min(&Bound::exactly(weight.most_reads())));
        let declared = Some(weight.all_matches_steps(mode, self.text.bytes.count())).filter(|&steps| steps < u64::MAX);
        declared.map_or(steps.clone(), |declared| steps.capped(Bound::exactly(declared).most))
    }

    /// The characters or bytes of the result of a replacement, from those of the text and of the template.
    fn replaced(&self, weight: &Weight, text: &Bound, template: &Bound) -> Bound {
        let added =
            if self.references.is_zero() { template.excess(weight.shortest.min(1 << 32)) } else { template.clone() };
        // Over all the matches, a reference gives at most the whole text.
        text.times(&self.references.max(&Bound::ONE)).plus(&self.matches(weight).times(&added))
    }

    fn replacing(&self, weight: &Weight) -> Bound {
        let mode = if self.references.is_zero() { Mode::Whole } else { Mode::Groups };
        // The text before a match, each reference with the text after it, and the start of the template.
        let pieces = self.matches(weight).times(&self.references.scaled(2.0).offset(2.0)).offset(1.0);
        let copied = self.replaced(weight, &self.text.bytes, &self.template.bytes).divide(COPIED_BYTES_PER_STEP);
        let parts =
            [self.template.bytes.scaled(TEMPLATE_STEPS_PER_BYTE as f64), pieces.scaled(PIECE_STEPS as f64), copied];
        parts.iter().fold(self.all_matches(weight, mode), |sum, part| sum.plus(part))
    }

    fn most(&self, weight: &Weight, measure: RegexMeasure) -> Bound {
        match measure {
            RegexMeasure::Compiling | RegexMeasure::CompilingGlob => Bound::exactly(weight.compile_steps()),
            RegexMeasure::FirstMatch => self.steps(weight, Mode::Whole, &Bound::ONE, &Bound::ONE),
            RegexMeasure::FirstCaptures => self.steps(weight, Mode::Groups, &Bound::ONE, &Bound::ONE),
            RegexMeasure::AllMatches => self.all_matches(weight, Mode::Whole),
            RegexMeasure::AllCaptures => self.all_matches(weight, Mode::Groups),
            RegexMeasure::Replacing => self.replacing(weight),
            RegexMeasure::ReplacedBytes => self.replaced(weight, &self.text.bytes, &self.template.bytes),
            RegexMeasure::Matches => self.matches(weight),
            RegexMeasure::Groups => (weight.groups + 1).into(),
        }
    }
}

impl Analysis<'_> {
    /// What a regex holds, or would if a string were its pattern.
    fn regex(&self, state: &State, value: &Value) -> Option<Contents> {
        let regex = self.contents(state, value, Kind::Regex).filter(|regex| regex.items.text.is_some());
        let of_text = || value.text.as_ref().map(|_| Contents::holder(Kind::Regex, value.only_text()));
        regex.map(|regex| Contents::clone(&regex)).or_else(of_text)
    }

    /// The regex that `glob` gives for some arguments, unless it must fail before it compiles one.
    pub(super) fn glob(&self, arguments: &[Value]) -> Option<Contents> {
        let (context, glob) = (self.context, arguments[0].text.as_ref()?);
        let separator = match arguments.get(1) {
            Some(separator) => separator.text.as_ref()?.single().map(|name| context.spelling(name).text.chars().next()),
            None => Some(None),
        };
        let pattern = match glob.known.as_ref().zip(separator) {
            Some((known, separator)) => known.iter().fold(Value::never(), |all, &name| {
                let glob = &context.spelling(name).text;
                let pattern = context.step(1 + glob.len() / 4).then(|| regex::glob_pattern(glob, separator).ok());
                pattern
                    .flatten()
                    .map_or(all.clone(), |it| all.join(&Value::literal(context, context.name(&it)), context))
            }),
            None => {
                let bytes = regex::glob_pattern_bytes(glob.chars.up.count()).min(regex::MAX_PATTERN_BYTES as u64);
                Text::of_bytes(&Bound::exactly(bytes), true).into()
            }
        };
        let len = Interval::up_to(glob.chars.up.plain().capped(regex::MAX_PATTERN_BYTES as f64));
        (!pattern.is_never()).then(|| Contents { is_glob: true, len, ..Contents::holder(Kind::Regex, pattern) })
    }

    fn weights_of(&self, regex: Option<&Contents>) -> Vec<Weight> {
        let Some((regex, pattern)) = regex.and_then(|regex| Some((regex, regex.items.text.as_ref()?))) else {
            return Vec::new();
        };
        let known = pattern.known.as_ref();
        let any = if regex.is_glob { Weight::of_any_glob(regex.len.up.count()) } else { Weight::MAX };
        let weigh = |&name: &Name| {
            let text = &self.context.spelling(name).text;
            let known = self.weights.borrow().get(&name).copied();
            let weight = known.or_else(|| self.context.step(2 * text.len()).then(|| regex::weigh(text).ok()))?;
            *self.weights.borrow_mut().entry(name).or_insert(weight)
        };
        self.context.allowance.spend(8 * known.map_or(1, |known| known.len()));
        known.map_or(vec![any], |known| known.iter().filter_map(weigh).collect())
    }

    fn search(&self, arguments: &[Value]) -> Search {
        let [text, template] =
            [1, 2].map(|at| arguments.get(at).and_then(|value| value.text.as_deref().cloned()).unwrap_or_default());
        let references = template.known.as_ref().map_or(template.chars.up.natural(), |known| {
            self.context.allowance.spend_many(known.len() as u64 * template.bytes.count().min(1 << 24) / 256);
            known.iter().map(|&name| self.context.spelling(name).text.matches('$').count()).max().unwrap_or(0).into()
        });
        Search { text, template, references }
    }

    pub(super) fn of_regex(&self, state: &State, arguments: &[Value], measure: RegexMeasure) -> Bound {
        let is_glob = measure == RegexMeasure::CompilingGlob;
        let regex = if is_glob { self.glob(arguments) } else { self.regex(state, &arguments[0]) };
        let (pattern, search) = (regex.as_ref().and_then(|regex| regex.items.text.as_ref()), self.search(arguments));
        // A text that is no pattern has no weight, but is read before it is refused.
        let bytes = pattern.map_or(0, |pattern| pattern.bytes.count().min(regex::MAX_PATTERN_BYTES as u64));
        let refusal = Bound::exactly(if is_glob || measure == RegexMeasure::Compiling {
            regex::parse_steps(bytes as usize)
        } else {
            0
        });
        self.weights_of(regex.as_ref()).iter().fold(refusal, |most, weight| most.max(&search.most(weight, measure)))
    }

    /// What a method of a regex gives, unless its declaration says all.
    pub(super) fn of_search(&self, state: &mut State, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        use Builtin::{RegexCaptures, RegexCapturesAll, RegexFind, RegexReplace, RegexTest};
        if !matches!(builtin, RegexTest | RegexFind | RegexCaptures | RegexCapturesAll | RegexReplace) {
            return None;
        }
        let (context, regex) = (self.context, self.regex(state, &arguments[0]));
        let (Some(pattern), Some(text)) = (regex.as_ref().and_then(|it| it.items.text.as_ref()), &arguments[1].text)
        else {
            return Some(Value::never());
        };
        let (weights, search) = (self.weights_of(regex.as_ref()), self.search(arguments));
        let most =
            |each: &dyn Fn(&Weight) -> Bound| weights.iter().fold(Bound::ZERO, |most, weight| most.max(&each(weight)));
        let shortest = weights.iter().map(|weight| weight.shortest.min(1 << 32)).min().unwrap_or(0) as f64;
        // Each group is there by its number and perhaps by a name, and none is longer than its match.
        let groups = |matched: &Text| {
            let count = most(&|weight| (weight.groups + 1).into());
            let keys = Value::int(Interval::up_to(count.clone())).join(&pattern.any_part().into(), context);
            Contents::dictionary(
                Interval::up_to(count.scaled(2.0)),
                &keys,
                Value::from(matched.any_part()).or(Kinds::NULL),
            )
        };
        let found = match builtin {
            RegexReplace => {
                let chars = most(&|weight| search.replaced(weight, &text.chars.up, &search.template.chars.up));
                let bytes = most(&|weight| search.replaced(weight, &text.bytes, &search.template.bytes));
                return Some(Text::new(Interval::up_to(chars), &bytes, text.wide || search.template.wide).into());
            }
            RegexCapturesAll => {
                let mut matches =
                    Contents::list(Interval::up_to(most(&|weight| search.matches(weight))), text.any_part().into());
                matches.totals = matches.totals_by(context, |path| arguments[1].measure(&path.1, context));
                let passes = Passes::new(context, &matches.len.up);
                let matched = passes.open(&matches, context).1.text.as_deref().cloned().unwrap_or_default();
                let maps = passes
                    .gather(&Contents::list(Interval::point(1.0), groups(&matched).seal(context).into()), context);
                let maps = self.make_items(state, maps, Kind::Map);
                return Some(self.make(state, maps));
            }
            _ if text.chars.high() < shortest => Value::never(),
            RegexTest => Kinds::TRUE.into(),
            RegexFind => text.part(Interval { up: text.chars.up.clone(), down: Bound::at(-shortest) }).into(),
            _ => self.make(state, groups(text)),
        };
        let nothing = if builtin == RegexTest { Kinds::FALSE } else { Kinds::NULL };
        Some(self.defined_as(found.or(nothing), Term::Search(arguments[1].clone(), shortest)))
    }
}
