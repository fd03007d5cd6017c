//! Each operation on descriptions holds what the same operation gives on real values.

use std::collections::BTreeMap;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(500) }
}

fn context() -> Context {
    Context::new(Allowance::new(u64::MAX, None), 0)
}

/// Three symbols from 0 to 8, with a value for each.
struct World {
    symbols: [Rc<Symbol>; 3],
    values: [u8; 3],
}

impl World {
    fn new(context: &Context, values: [u8; 3]) -> Self {
        Self { symbols: [(); 3].map(|()| context.size(None, &Bound::at(8.0), 4.0, Role::Plain)), values }
    }

    /// The most that a bound allows here.
    fn allowed(&self, bound: &Bound) -> f64 {
        let terms = self
            .symbols
            .iter()
            .zip(self.values)
            .map(|(symbol, value)| bound.form().coefficient(symbol) * f64::from(value));
        bound.most.min(bound.form().constant + terms.sum::<f64>())
    }

    /// A bound in quarters, which floats hold exactly.
    fn bound(&self, (most, constant, coefficients): (i8, i8, [i8; 3])) -> Bound {
        let mut linear = Linear::constant(f64::from(constant) / 4.0);
        self.symbols
            .iter()
            .zip(coefficients)
            .for_each(|(symbol, it)| linear.add_term(symbol, f64::from(it) / 4.0, 1.0));
        Bound::new(most.into(), Some(linear), Causes::NONE)
    }
}

fn bounds() -> impl Strategy<Value = (i8, i8, [i8; 3])> {
    (-5..60i8, -40..40i8, [-4..9i8, -4..9i8, 0..2i8])
}

#[derive(Clone, Debug)]
enum Data {
    Null,
    Int(i8),
    Text(String),
    List(Vec<Data>),
    Map(BTreeMap<String, Data>),
}

fn data() -> impl Strategy<Value = Data> {
    let leaf = prop_oneof![Just(Data::Null), any::<i8>().prop_map(Data::Int), "[aé]{0,4}".prop_map(Data::Text)];
    leaf.prop_recursive(3, 16, 3, |inner| {
        let maps = prop::collection::btree_map("[abc]", inner.clone(), 0..3);
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Data::List), maps.prop_map(Data::Map)]
    })
}

impl Data {
    fn described(&self, context: &Context) -> Value {
        match self {
            Self::Null => Value::null(),
            Self::Int(int) => Value::int(Interval::point((*int).into())),
            Self::Text(text) => Value::literal(context, context.name(text)),
            Self::List(items) => {
                Contents::tuple(items.iter().map(|it| it.described(context)).collect(), context).seal(context).into()
            }
            Self::Map(map) => Contents::record(map.iter().map(|(key, it)| (context.name(key), it.described(context))))
                .seal(context)
                .into(),
        }
    }

    fn held(&self, slot: Slot, context: &Context) -> Vec<Self> {
        match (self, slot) {
            (Self::List(items), Slot::Items) => items.clone(),
            (Self::List(items), Slot::Part(at)) => items.get(at as usize).cloned().into_iter().collect(),
            (Self::Map(map), Slot::Items) => map.values().cloned().collect(),
            (Self::Map(map), Slot::Keys) => map.keys().cloned().map(Self::Text).collect(),
            (Self::Map(map), Slot::Part(name)) => {
                map.get(&*context.spelling(Name(name)).text).cloned().into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    fn measure(&self, steps: &[Step], context: &Context) -> usize {
        match (self, steps) {
            (Self::Text(text), [Step::Chars]) => text.chars().count(),
            (Self::Text(text), [Step::Bytes]) => text.len(),
            (Self::List(_), [Step::Len(Kind::List)]) | (Self::Map(_), [Step::Len(Kind::Map)]) => {
                self.held(Slot::Items, context).len()
            }
            (Self::List(_), [Step::Into(Kind::List, slot), rest @ ..])
            | (Self::Map(_), [Step::Into(Kind::Map, slot), rest @ ..]) => {
                self.held(*slot, context).iter().map(|it| it.measure(rest, context)).sum()
            }
            _ => 0,
        }
    }

    /// What a description means, said once more and without any of its own operations.
    fn is_within(&self, value: &Value, context: &Context) -> bool {
        let has = |range: &Interval, number: f64| range.low() <= number && number <= range.high();
        let container = |kind: Kind, entries: Vec<(u32, Option<Self>, &Self)>| {
            let Some(own) = value.frozen(kind) else { return false };
            let is_held = |(part, key, item): &(u32, Option<Self>, &Self)| match own.part(*part) {
                Some(part) => item.is_within(part, context),
                None => {
                    key.as_ref().is_none_or(|key| key.is_within(&own.keys, context))
                        && item.is_within(&own.items, context)
                }
            };
            let sum =
                |path: &Path| self.held(path.0, context).iter().map(|it| it.measure(&path.1, context)).sum::<usize>();
            has(&own.len, entries.len() as f64)
                && entries.iter().all(is_held)
                && own
                    .parts
                    .iter()
                    .all(|(key, part)| part.may_be(Kinds::ABSENT) || entries.iter().any(|entry| entry.0 == *key))
                && own.totals.iter().all(|(path, total)| sum(path) as f64 <= total.most)
        };
        match self {
            Self::Null => value.may_be(Kinds::NULL),
            Self::Int(int) => value.ints().is_some_and(|ints| has(&ints, (*int).into())),
            Self::Text(text) => value.text.as_ref().is_some_and(|own| {
                has(&own.chars, text.chars().count() as f64)
                    && text.len() as f64 <= own.bytes.most
                    && (own.wide || text.is_ascii())
                    && own.may_be(context.name(text))
            }),
            Self::List(items) => container(Kind::List, (0..).zip(items).map(|(at, item)| (at, None, item)).collect()),
            Self::Map(map) => container(
                Kind::Map,
                map.iter().map(|(key, it)| (context.name(key).0, Some(Self::Text(key.clone())), it)).collect(),
            ),
        }
    }
}

fn any_of(all: &[Data], context: &Context) -> Value {
    all.iter().fold(Value::never(), |joined, one| joined.join(&one.described(context), context))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn arithmetic_on_bounds_bounds_the_arithmetic(values in [0..=8u8, 0..=8u8, 0..=8u8], one in bounds(), other in bounds()) {
        let world = World::new(&context(), values);
        let (one, other) = (world.bound(one), world.bound(other));
        let (a, b) = (world.allowed(&one), world.allowed(&other));
        prop_assert!(world.allowed(&one.plus(&other)) >= a + b);
        prop_assert!(world.allowed(&one.max(&other)) >= a.max(b));
        prop_assert!(world.allowed(&one.min(&other)) >= a.min(b));
        prop_assert!(world.allowed(&one.natural()) >= a.max(0.0));
        prop_assert!(world.allowed(&one.times(&other)) >= a.max(0.0) * b.max(0.0));
        prop_assert!(world.allowed(&one.divided(4.0)) >= a / 4.0);
        prop_assert!(world.allowed(&one.eliminated(world.symbols[1].scope)) >= a);
        prop_assert!(!one.is_within(&other) || a <= b);
    }

    #[test]
    fn a_sum_over_passes_holds_however_a_total_is_shared(
        sizes in prop::collection::vec(0..9u8, 0..6), spare in 0..3usize, constant in -20..40i8, per_size in 0..5u8, per_index in -4..5i8,
    ) {
        let context = &context();
        let passes = Passes::new(context, &(sizes.len() + spare).into());
        let total = Bound::at(sizes.iter().copied().map(f64::from).sum());
        let share = context.size(Some(passes.start), &Bound::at(8.0), 1.0, Role::Share(total));
        let mut each = Linear::constant(constant.into());
        each.add_term(&share, per_size.into(), 1.0);
        each.add_term(&passes.index, per_index.into(), 1.0);
        let real = (0..).zip(&sizes).map(|(at, &size)| (i32::from(constant) + i32::from(per_size * size) + i32::from(per_index) * at).max(0));
        prop_assert!(passes.sum(&Bound::new(f64::INFINITY, Some(each), Causes::NONE)).most >= real.sum::<i32>().into());
    }

    #[test]
    fn arithmetic_on_intervals_holds_its_results(one in [-40..40i32, 0..9, 0..9], other in [-40..40i32, 0..9, 0..9]) {
        let around = |[at, below, above]: [i32; 3]| {
            let [at, below, above] = [at, below, above].map(|tenths| f64::from(tenths) / 10.0);
            (at, Interval::between(at - below, at + above))
        };
        let ((a, one), (b, other)) = (around(one), around(other));
        let has = |range: Interval, number: f64| range.low() <= number && number <= range.high();
        prop_assert!(has(one.plus(&other).rounded(), a + b) && has(one.times(&other).rounded(), a * b));
        prop_assert!(one.over(&other, false).is_none_or(|range| has(range.rounded(), a / b)));
        prop_assert!(has(one.floor(), a.floor()) && has(one.ceil(), a.ceil()) && has(one.natural(), a.max(0.0)));
    }

    #[test]
    fn a_join_holds_and_covers_all_that_went_into_it(all in prop::collection::vec(data(), 1..5)) {
        let context = &context();
        let joined = any_of(&all, context);
        for one in &all {
            prop_assert!(one.is_within(&joined, context) && joined.covers(&one.described(context), context));
            prop_assert!(one.is_within(&joined.meet(&one.described(context)), context));
        }
    }

    #[test]
    fn what_is_covered_is_held(wide in prop::collection::vec(data(), 1..12), narrow in prop::collection::vec(data(), 1..3)) {
        let context = &context();
        let joined = any_of(&wide, context);
        prop_assert!(!joined.covers(&any_of(&narrow, context), context) || narrow.iter().all(|one| one.is_within(&joined, context)));
    }

    #[test]
    fn lists_that_are_joined_hold_their_totals(lists in prop::collection::vec(prop::collection::vec(data(), 0..4), 3)) {
        let context = &context();
        let described = |lists: &[Vec<Data>]| any_of(&lists.iter().cloned().map(Data::List).collect::<Vec<_>>(), context);
        let [first, rest] = [&lists[..1], &lists[1..]].map(|lists| Rc::clone(described(lists).frozen(Kind::List).unwrap()));
        let both = first.then(&rest, context).seal(context).into();
        prop_assert!(lists[1..].iter().all(|last| Data::List([&lists[0][..], last].concat()).is_within(&both, context)));
    }

    #[test]
    fn a_table_is_a_map(writes in prop::collection::vec((0..40u32, any::<Option<u8>>(), any::<bool>()), 0..60)) {
        let (mut tables, mut maps) = ([Table::default(), Table::default()], [BTreeMap::new(), BTreeMap::new()]);
        for (key, value, side) in writes.into_iter().map(|(key, value, side)| (key.pow(6), value, usize::from(side))) {
            match value {
                Some(value) => _ = (tables[side].set(key, value), maps[side].insert(key, value)),
                None => _ = (tables[side].remove(key), maps[side].remove(&key)),
            }
            if value == Some(0) {
                (tables[1 - side], maps[1 - side]) = (tables[side].clone(), maps[side].clone());
            }
        }
        let (common, differences) = (tables[0].common(&tables[1], |one, other| *one.max(other)), tables[0].differences(&tables[1]));
        prop_assert_eq!(tables[0].keys(), maps[0].keys().copied().collect::<Vec<_>>());
        for key in (0..40u32).map(|key| key.pow(6)) {
            let [one, other] = [maps[0].get(&key), maps[1].get(&key)];
            prop_assert_eq!(tables[0].get(key), one);
            prop_assert_eq!(common.get(key), one.zip(other).map(|(one, other)| one.max(other)));
            prop_assert!(one == other || differences.contains(&key));
        }
    }
}
