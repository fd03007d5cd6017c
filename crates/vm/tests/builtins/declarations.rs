//! Every builtin, on every mix of some awkward values, costs no more than its formula and gives what it declares.

use tollgate_cost::formula::{Measure, Measures, Operand, Outcome, RegexMeasure, Size, Term, Traversal};
use tollgate_cost::{Builtin, Receiver};
use tollgate_primitives::regex::{self, Mode, parse_steps};
use tollgate_vm::heap::KeyOrigin;
use tollgate_vm::runtime::Runtime;
use tollgate_vm::value::{Tag, Value};
use tollgate_vm::{builtins, data};

use crate::support::*;

const MEASURES: [Measure; 12] = {
    use Measure::*;
    [Items, InnerItems, Nodes, Containers, Keys, Bytes, Wide, Depth, Amount, Shown, ShownItems, Json]
};

fn samples(rt: &mut Runtime) -> Vec<Value> {
    let texts = [
        "null",
        "true",
        "0",
        "2",
        "17",
        "-3",
        "2.5",
        "18446744073709551615",
        r#""""#,
        r#""a""#,
        r#""é""#,
        r#""aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa""#,
        r#""a b\n\n\"ΐß\" \u0001 a a a a""#,
        r#""$0$0$1${name}""#,
        r#""0.10000000000000000000000001""#,
        r#""[0,0,{\"\":[]},0,0]""#,
        r#""%Y%Q""#,
        r#""YWFhYWFh""#,
        "[]",
        "{}",
        "[3, 1, 2, 1, 5]",
        "[true, false]",
        "[1.5, 18446744073709551615, 1, 18446744073709551614]",
        r#"["a long shared prefix, then b", "a long shared prefix, then a", "a long shared prefix, then b"]"#,
        r#"[["nine byte", 1], ["nine bits", 2], ["and seventeen too", [3]]]"#,
        r#"[{"nine byte": [1, {}], "b": "\t"}, {"b": "\t", "nine byte": [1, {}]}]"#,
        r#"{"a": 1, "nine byte": [[2]], "and seventeen too": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}"#,
    ];
    let mut values: Vec<_> = texts.into_iter().map(|text| json(rt, text)).collect();
    let hour = made(rt, Builtin::Duration, "1h");
    let (long, odd_keys) = (range(rt, -1_000_000, 999, 9), rt.heap.new_map(0).unwrap());
    for key in [Value::int(i64::MIN), Value::NULL, Value::int(1)] {
        rt.heap.insert(odd_keys, key, long, KeyOrigin::Computed).unwrap();
    }
    values.extend([hour, long, odd_keys, list(rt, &[hour, hour]), list(rt, &[long, long]), range(rt, 0, 1, 0)]);
    values.extend([coordinates(rt, [odd_keys, hour]), function(Builtin::Str), Value::float(f64::NAN)]);
    values.push(made(rt, Builtin::Time, "2024-03-09T23:30:15.5+05:30"));
    values.extend(["", "(?<name>a)(b)?", r"((\w+))|\s"].map(|pattern| made(rt, Builtin::Regex, pattern)));
    values
}

fn children(rt: &Runtime, value: Value) -> Vec<Value> {
    match value.tag {
        Tag::Map => rt.heap.entries(value).flat_map(|(key, value)| [key, value]).collect(),
        Tag::Struct => rt.fields(value).to_vec(),
        _ => items(rt, value),
    }
}

fn nodes(rt: &Runtime, value: Value) -> Vec<Value> {
    children(rt, value).into_iter().flat_map(|child| nodes(rt, child)).chain([value]).collect()
}

fn measure(rt: &mut Runtime, measure: Measure, value: Value) -> u64 {
    let total = |rt: &mut Runtime, of, values: Vec<Value>| -> u64 {
        values.into_iter().map(|value| self::measure(rt, of, value)).sum()
    };
    let over_nodes = |count: &dyn Fn(Value) -> usize| nodes(rt, value).into_iter().map(count).sum::<usize>() as u64;
    let is_nesting = matches!(value.tag, Tag::List | Tag::Map | Tag::Struct | Tag::Range);
    match measure {
        Measure::Items if value.is_string() => rt.heap.char_len(value) as u64,
        Measure::Items => items(rt, value).len() as u64,
        Measure::InnerItems => total(rt, Measure::Items, items(rt, value)),
        Measure::ShownItems => total(rt, Measure::Shown, items(rt, value)),
        Measure::Nodes => over_nodes(&|_| 1),
        Measure::Containers => over_nodes(&|node| matches!(node.tag, Tag::List | Tag::Map | Tag::Struct).into()),
        Measure::Keys => over_nodes(&|node| if node.tag == Tag::Map { rt.heap.map_len(node) } else { 0 }),
        Measure::Bytes => over_nodes(&|node| match node.tag {
            Tag::Regex => rt.heap.regex(node).pattern().len(),
            Tag::Struct => "Coordinates".len() + "x".len() + "elevation".len(),
            _ if node.is_string() => node.byte_len(),
            _ => 0,
        }),
        Measure::Wide => (value.is_string() && !rt.heap.is_ascii(value)).into(),
        Measure::Depth => {
            let inner = children(rt, value).into_iter().map(|child| self::measure(rt, measure, child)).max();
            u64::from(is_nesting) + inner.unwrap_or(0)
        }
        Measure::Amount => value.as_int().map_or(0, |int| int.max(0) as u64),
        Measure::Shown => data::show(rt, value, None).unwrap().byte_len() as u64,
        Measure::Json => {
            let mut out = String::new();
            let written = data::write_json(rt, value, None, &mut out);
            if written.is_ok() { out.len() as u64 } else { literal(rt, value).len() as u64 }
        }
    }
}

/// A value with all its measures.
#[derive(Clone, Copy)]
struct Measured {
    value: Value,
    measures: [u64; MEASURES.len()],
    has_decimal: bool,
    has_boxed: bool,
}

impl Measured {
    fn new(rt: &mut Runtime, value: Value) -> Self {
        let has_decimal = nodes(rt, value).iter().any(|node| matches!(node.tag, Tag::Decimal | Tag::Duration));
        let has_boxed =
            has_decimal || nodes(rt, value).iter().any(|node| matches!(node.tag, Tag::Time | Tag::Symbol | Tag::Text));
        Self { value, measures: MEASURES.map(|which| measure(rt, which, value)), has_decimal, has_boxed }
    }
}

struct Call {
    args: Vec<Measured>,
    /// Measured only for a builtin whose declaration speaks of all its arguments at once.
    all: Option<Measured>,
    returned: Option<Measured>,
    weight: Option<regex::Weight>,
}

impl Call {
    fn operand(&self, operand: Operand) -> Option<Measured> {
        match operand {
            Operand::Argument(index) => self.args.get(usize::from(index)).copied(),
            Operand::Arguments => self.all,
            Operand::Returned => self.returned.or(self.args.first().copied()),
        }
    }
}

impl Measures for Call {
    fn most(&self, measure: Measure, operand: Operand) -> u64 {
        self.operand(operand).map_or(0, |operand| operand.measures[measure as usize])
    }

    fn least(&self, measure: Measure, operand: Operand) -> u64 {
        self.most(measure, operand)
    }

    fn of_regex(&self, measure: RegexMeasure) -> u64 {
        let [pattern, text, template] = [0, 1, 2].map(|index| self.most(Measure::Bytes, Operand::Argument(index)));
        let Some(weight) = self.weight else { return parse_steps(pattern as usize) };
        match measure {
            RegexMeasure::Compiling | RegexMeasure::CompilingGlob => weight.compile_steps(),
            RegexMeasure::FirstMatch => weight.first_match_steps(Mode::Whole, text),
            RegexMeasure::FirstCaptures => weight.first_match_steps(Mode::Groups, text),
            RegexMeasure::AllMatches => weight.all_matches_steps(Mode::Whole, text),
            RegexMeasure::AllCaptures => weight.all_matches_steps(Mode::Groups, text),
            RegexMeasure::Replacing => weight.replace_steps(text, template),
            RegexMeasure::ReplacedBytes => weight.replaced_bytes(text, template),
            RegexMeasure::Matches => weight.most_matches(text),
            RegexMeasure::Groups => weight.groups as u64 + 1,
        }
    }

    fn any_decimal(&self) -> bool {
        self.args.iter().chain(&self.returned).any(|operand| operand.has_decimal)
    }

    fn any_boxed(&self) -> bool {
        self.args.iter().chain(&self.returned).any(|operand| operand.has_boxed)
    }

    fn any_float(&self) -> bool {
        self.args.iter().any(|argument| argument.value.tag == Tag::Float)
    }
}

/// The values that an outcome names, if it refers to those of the call.
fn named(rt: &Runtime, outcome: Outcome, call: &Call) -> Vec<Value> {
    let inside = |outer: &Outcome, pick: fn(&Runtime, Value) -> Vec<Value>| {
        named(rt, *outer, call).into_iter().flat_map(|value| pick(rt, value)).collect()
    };
    match outcome {
        Outcome::Same(operand) => vec![call.operand(operand).map_or(Value::NULL, |operand| operand.value)],
        Outcome::Item(outer) => inside(outer, items),
        Outcome::Key(outer) => inside(outer, |rt, map| rt.heap.entries(map).map(|(key, _)| key).collect()),
        _ => panic!("{outcome:?} names no value"),
    }
}

fn fits(rt: &mut Runtime, value: Value, outcome: Outcome, call: &Call) -> bool {
    let within = |rt: &mut Runtime, which, size: Size| measure(rt, which, value) <= size.most(call);
    let all_fit = |rt: &mut Runtime, values: Vec<Value>, outcome: &Outcome| {
        values.into_iter().all(|value| fits(rt, value, *outcome, call))
    };
    match outcome {
        Outcome::Null | Outcome::Adds(..) => value.tag == Tag::Null,
        Outcome::Bool => value.tag == Tag::Bool,
        Outcome::Int => value.tag == Tag::Int,
        Outcome::Sign => matches!(value.as_int(), Some(-1..=1)),
        Outcome::Record(fields) => {
            let entries: Vec<_> = rt.heap.entries(value).collect();
            entries.len() == fields.len()
                && entries
                    .into_iter()
                    .zip(fields)
                    .all(|((key, part), &(name, outcome))| &*rt.heap.text(key) == name && fits(rt, part, outcome, call))
        }
        Outcome::Merged(one, other) => {
            let most = |which| call.most(which, one) + call.most(which, other);
            value.tag == Tag::Map
                && [Measure::Nodes, Measure::Bytes].into_iter().all(|which| measure(rt, which, value) <= most(which))
        }
        Outcome::Float => value.tag == Tag::Float,
        Outcome::Decimal => value.tag == Tag::Decimal,
        Outcome::Time => value.tag == Tag::Time,
        Outcome::Duration => value.tag == Tag::Duration,
        Outcome::Regex => value.tag == Tag::Regex,
        Outcome::Range => value.tag == Tag::Range,
        Outcome::Arithmetic(_) => value.tag == Tag::Duration || rt.heap.number(value).is_some(),
        Outcome::Count(size) => value.as_int() >= Some(0) && within(rt, Measure::Amount, size),
        Outcome::Text(size) => value.is_string() && within(rt, Measure::Bytes, size),
        Outcome::Parsed(size) => within(rt, Measure::Bytes, size) && within(rt, Measure::Nodes, size),
        Outcome::List(size, item) => {
            value.tag == Tag::List && within(rt, Measure::Items, size) && all_fit(rt, items(rt, value), item)
        }
        Outcome::Pair(first, second) => {
            matches!(items(rt, value)[..], [a, b] if fits(rt, a, *first, call) && fits(rt, b, *second, call))
        }
        Outcome::Map(size, key, item) => {
            value.tag == Tag::Map
                && within(rt, Measure::Items, size)
                && all_fit(rt, rt.heap.entries(value).map(|(key, _)| key).collect(), key)
                && all_fit(rt, items(rt, value), item)
        }
        Outcome::Same(_) | Outcome::Item(_) | Outcome::Key(_) => {
            let is_same = |named: Value| {
                named.is(value) || named.is_string() && value.is_string() && rt.heap.same_text(named, value)
            };
            named(rt, outcome, call).into_iter().any(is_same)
        }
        Outcome::Spawned => value.tag == Tag::Thunk,
        Outcome::Copy(operand) | Outcome::Forced(operand) => {
            literal(rt, value) == literal(rt, call.operand(operand).unwrap().value)
        }
        Outcome::Either(outcomes) => outcomes.iter().any(|&outcome| fits(rt, value, outcome, call)),
        Outcome::Within(which, size, outcome) => fits(rt, value, *outcome, call) && within(rt, which, size),
        Outcome::Removes(outcome) => fits(rt, value, *outcome, call),
    }
}

fn is_receiver(builtin: Builtin, value: Value) -> bool {
    let receiver = match value.tag {
        Tag::List => Receiver::List,
        Tag::Range => Receiver::Range,
        Tag::Map => Receiver::Map,
        Tag::Regex => Receiver::Regex,
        Tag::Time => Receiver::Time,
        Tag::Duration => Receiver::Duration,
        _ if value.is_string() => Receiver::String,
        _ => return false,
    };
    builtin.receivers().contains(&receiver)
}

/// Makes one call and checks it. Says whether it succeeded.
fn check(rt: &mut Runtime, builtin: Builtin, args: &[Measured], returned: Option<Measured>) -> bool {
    let mut values: Vec<_> = args.iter().map(|argument| argument.value).collect();
    let first = values.first().copied().unwrap_or_default();
    let weight = match first.tag {
        Tag::Regex => Some(*rt.heap.regex(first).weight()),
        _ if builtin == Builtin::Regex && first.is_string() => regex::weigh(&rt.heap.text(first)).ok(),
        _ if builtin == Builtin::Glob && first.is_string() => {
            let separator = values.get(1).filter(|it| it.is_string()).and_then(|&it| rt.heap.text(it).chars().next());
            regex::glob_pattern(&rt.heap.text(first), separator).and_then(|pattern| regex::weigh(&pattern)).ok()
        }
        _ => None,
    };
    let all =
        (builtin.takes(9) || builtin == Builtin::Clamp).then(|| list(rt, &values)).map(|all| Measured::new(rt, all));
    let call = Call { args: args.to_vec(), all, returned, weight };
    if let Outcome::Adds(..) | Outcome::Removes(_) = builtin.outcome() {
        values[0] = if first.tag == Tag::Map { rt.heap.copy_map(first).unwrap() } else { list(rt, &items(rt, first)) };
    }
    let results = returned.map(|returned| items(rt, returned.value));
    let (result, cost) = priced(rt, |rt| match builtin.walk().zip(results) {
        Some((walk, results)) => walked(rt, walk, &values, &results),
        None => builtins::call(rt, builtin, &values),
    });
    let shown = |rt: &Runtime| args.iter().chain(&returned).map(|it| data::clipped(rt, it.value)).collect::<Vec<_>>();
    let most = rt.till.prices.most(builtin.formula(), &call);
    assert!(cost <= most, "{builtin:?} {:?} costs {cost}, over {most}", shown(rt));
    let Ok(value) = result else { return false };
    assert!(fits(rt, value, builtin.outcome(), &call), "{builtin:?} {:?} gives {}", shown(rt), literal(rt, value));
    true
}

fn measured_samples(rt: &mut Runtime) -> Vec<Measured> {
    samples(rt).into_iter().map(|value| Measured::new(rt, value)).collect()
}

#[test]
fn every_builtin_keeps_to_its_declaration() {
    for &builtin in
        Builtin::ALL.iter().filter(|builtin| !matches!(builtin, Builtin::Force | Builtin::Spawn | Builtin::Budget))
    {
        let rt = &mut runtime();
        let mut pool = measured_samples(rt);
        let wanted: &[_] = match builtin {
            Builtin::Time => &["2024-01-02"],
            Builtin::Duration => &["90m"],
            Builtin::ParseUrl => &["ws:1", "a:é", "ws://é:é@㌖.㎯.¼:1/é?é#é", "file:"],
            Builtin::InNetwork => &["::1"],
            Builtin::CompareVersions => &["1.2.3-a", "v1"],
            Builtin::StringNormalized => &["\u{1d160}", "\u{fb2c}"],
            _ => &["Asia/Tokyo"],
        };
        for wanted in wanted {
            let wanted = text(rt, wanted);
            pool.push(Measured::new(rt, wanted));
        }
        // A third argument is drawn from fewer values, to keep the test quick.
        let few: Vec<_> = [1, 3, 5, 10, 13].map(|index| pool[index]).into();
        let receivers = usize::from(!builtin.receivers().is_empty());
        let (mut calls, mut successes) = (vec![vec![]], 0);
        for count in 0..=3 {
            for args in calls.iter().filter(|_| count >= receivers && builtin.takes(count - receivers)) {
                if builtin.walk().is_none() || count == 1 {
                    successes += usize::from(check(rt, builtin, args, None));
                    continue;
                }
                // The callback gives the items of each sample in turn, over and over.
                let has_function = args.iter().any(|argument: &Measured| argument.value.is_function());
                for sample in pool.iter().filter(|_| has_function) {
                    let results = items(rt, sample.value).into_iter().chain([sample.value]).cycle();
                    let results: Vec<_> = results.take(items(rt, args[0].value).len()).collect();
                    let results = list(rt, &results);
                    let returned = Measured::new(rt, results);
                    successes += usize::from(check(rt, builtin, args, Some(returned)));
                }
            }
            if !(count + 1..=3).any(|more| builtin.takes(more - receivers)) {
                break;
            }
            let next = match count {
                0 if receivers == 1 => pool.iter().filter(|it| is_receiver(builtin, it.value)).copied().collect(),
                2 if builtin == Builtin::ListFold => vec![Measured::new(rt, function(Builtin::Max))],
                2 => few.clone(),
                _ => pool.clone(),
            };
            calls = calls.iter().flat_map(|args| next.iter().map(move |&it| [&args[..], &[it]].concat())).collect();
        }
        assert!(successes > 0, "{builtin:?} never succeeded");
    }
}

#[test]
fn every_traversal_keeps_to_its_formula() {
    let rt = &mut runtime();
    let pool = measured_samples(rt);
    for (&left, &right) in pool.iter().flat_map(|left| pool.iter().map(move |right| (left, right))) {
        let call = Call { args: vec![left, right], all: None, returned: None, weight: None };
        let (a, b) = (left.value, right.value);
        let costs = [
            (Traversal::Compare, priced(rt, |rt| data::equal(rt, a, b)).1),
            (Traversal::Compare, priced(rt, |rt| data::order(rt, a, b)).1),
            (Traversal::Show, priced(rt, |rt| data::show(rt, a, None)).1),
            (Traversal::Handover, priced(rt, |rt| data::pay_for_handover(rt, a)).1),
        ];
        for (traversal, cost) in costs {
            let most = rt.till.prices.most(&[Term::Traverse(traversal, Operand::Argument(0))], &call);
            assert!(cost <= most, "{traversal:?} of {} costs {cost}, over {most}", literal(rt, a));
        }
    }
}

/// Every short text of the pieces on which a URL's parser branches, since that must not panic or outgrow its declaration.
#[test]
fn awkward_urls_keep_to_the_declaration() {
    let pieces = ["/", "\\", "..", "%2e", "C|", "C:", "@", ":", "\t", "?", "[", "1", "é", "xn--"];
    let mut tails = vec![String::new()];
    for _ in 0..4 {
        tails = tails.iter().flat_map(|tail| pieces.map(|piece| [tail, piece].concat())).collect();
    }
    let mut successes = 0;
    for start in ["file:", "file://h/", "ws:", "a:", "a:/"] {
        let rt = &mut runtime();
        for tail in &tails {
            let url = text(rt, &[start, tail].concat());
            let url = Measured::new(rt, url);
            successes += usize::from(check(rt, Builtin::ParseUrl, &[url], None));
        }
    }
    assert!(successes > tails.len());
}
