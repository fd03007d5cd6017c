//! Keeps a loop over the parts of a whole from being quadratic. A pass is analysed for items of several lengths, and the
//! loop costs what the dearest mix of those does that fits the whole.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Analysis;
use super::loops::{Course, Focus};
use super::shares::is_data;
use crate::domain::{Bound, Heap, Kind, Object, State, Text, Value};

/// Classes of items by length, when all their lengths together are known to be less than each alone suggests.
pub(super) struct Classes {
    /// What the lengths are those of.
    focus: fn(u64) -> Focus,
    /// The greatest length in each class but the last, which has all the longer items.
    lengths: Vec<u64>,
    items: u64,
    total: u64,
}

impl Classes {
    /// Each class but the last.
    pub fn shorter(&self) -> impl Iterator<Item = Focus> + '_ {
        self.lengths.iter().copied().map(self.focus)
    }

    /// The items of the mean length.
    pub fn mean(&self) -> Focus {
        (self.focus)(self.total.div_ceil(self.items))
    }

    /// The most that the items can come to, given the most for an item of each class. It is highest for a mix of at most
    /// two classes whose shortest items use up the total.
    pub fn most(&self, each: &[f64]) -> f64 {
        let shortest = std::iter::once(0).chain(self.lengths.iter().map(|length| length + 1));
        let classes: Vec<_> = shortest.map(|length| length as f64).zip(each.iter().copied()).collect();
        let mean = self.total as f64 / self.items as f64;
        let mut most: f64 = 0.0;
        for &(short, cheap) in classes.iter().filter(|class| class.0 <= mean) {
            let mixes = classes.iter().filter(|class| class.0 > mean && class.1 > cheap);
            most = mixes
                .map(|(long, dear)| cheap + (dear - cheap) * (mean - short) / (long - short))
                .fold(most.max(cheap), f64::max);
        }
        // The margin is far more than the rounding of these few operations.
        (most * self.items as f64 * (1.0 + 1e-12)).ceil()
    }
}

impl Analysis<'_> {
    /// The classes of what a loop walks, if they are worth telling apart and are the same `now` as at its `entry`.
    pub(super) fn classes(&self, course: &Course, entry: &Heap, now: &Heap, passes: &Bound) -> Option<Classes> {
        let (source, items) = (&course.source, passes.limit().filter(|&passes| passes > 1)? as u64);
        let mut containers = entry.objects(source).map(|(_, container)| Object::clone(container));
        let first = containers.next().filter(|_| source.text.is_none() && source.range.is_none())?;
        let container = containers.try_fold(first, |all, next| (all.kind == next.kind).then(|| all.join(&next)))?;
        let contents = container.contents();
        let classes = |(members, total): (Value, Bound), focus: fn(u64) -> Focus, through_records: bool| {
            let involved = Value::any_of([source, &contents, &members].into_iter().chain(&course.keys));
            let unchanged = entry.objects(&involved).all(|(address, object)| {
                let matters =
                    through_records || object.kind == Kind::List || source.addresses().any(|own| own == address);
                !matters || now.get(address).is_some_and(|now| Rc::ptr_eq(now, object))
            });
            let (longest, total) = (self.longest(entry, &members).min(&total).size(), total.limit()?.max(0) as u64);
            let lengths = std::iter::successors(Some(0), |length: &u64| length.checked_add(1 + length / 2));
            let lengths = lengths.take_while(|&length| length < longest).collect();
            (unchanged && items.saturating_mul(longest) / 2 > total).then_some(Classes { focus, lengths, items, total })
        };
        if let Some(keys) = self.shared_keys(&container).filter(|_| course.keys.is_some()) {
            let (values, total) = self.shared(entry, &container)?;
            return classes((values.join(&self.keys_of(&container)), total.plus(&keys)), Focus::ShorterEntry, false);
        }
        let held = Some(&container.share).filter(|_| course.keys.is_none());
        let by_lists = || {
            let total = held?.nested.as_ref()?.most.clone();
            classes((self.nested_lists(entry, &contents), total), Focus::HoldingShorter, true)
        };
        let by_texts = || {
            let total = held?.texts.clone()?;
            classes((self.nested_texts(entry, &contents), total), Focus::HoldingShorterText, true)
        };
        let by_lengths = self.shared(entry, &container).and_then(|shared| classes(shared, Focus::Shorter, false));
        by_lengths.or_else(by_lists).or_else(by_texts)
    }

    /// The items that are in focus. A list is replaced by a shorter stand-in.
    pub(super) fn cut_down(&mut self, state: &mut State, course: &Course, items: Value, focus: Focus) -> Value {
        let heap = state.heap.clone();
        let mut sources = heap.objects(&course.source).map(|(_, source)| source);
        match focus {
            Focus::At(at) => sources.find_map(|table| table.part(at).cloned()).unwrap_or(items),
            Focus::Shorter(longest) | Focus::ShorterEntry(longest) if course.keys.is_some() => {
                let entry = course.source.addresses().next().map(|map| (map, longest));
                let most = if focus == Focus::ShorterEntry(longest) { longest } else { u64::MAX };
                Value {
                    text: items.text.as_ref().map(|text| Text { entry, ..text.clipped(&Bound::count(most)) }),
                    ..items
                }
            }
            Focus::Shorter(longest) => {
                let Some(halves) = sources.find_map(|source| source.share.halves) else {
                    return self.shortened(state, &items, longest);
                };
                self.with_stand_ins(state, &items, is_list, |this, state, pair| {
                    let half = |((_, half), counted): (&(u32, Value), bool)| {
                        if counted { this.shortened(state, half, longest) } else { half.clone() }
                    };
                    Object::tuple(pair.parts.iter().zip(halves).map(half).collect())
                })
            }
            Focus::HoldingShorter(longest) => self.with_stand_ins(state, &items, is_data, |this, state, owner| {
                let mut owner = owner.clone();
                owner.held_mut().for_each(|held| *held = this.with_shorter_lists(state, held, longest));
                owner
            }),
            Focus::HoldingShorterText(longest) => self.with_stand_ins(state, &items, is_data, |_, _, owner| {
                let mut owner = owner.clone();
                let texts = owner.held_mut().filter_map(|held| held.text.as_mut());
                texts.for_each(|text| *text = text.clipped(&Bound::count(longest)));
                owner
            }),
            Focus::Any | Focus::Ways | Focus::ShorterEntry(_) => items,
        }
    }

    /// What was found in a map, cut down if the key is known to have nothing longer.
    pub(super) fn under_key(&mut self, state: &mut State, map: &Value, key: &Value, found: Value) -> Value {
        let only_text = Value { text: None, ..key.clone() }.is_never();
        match key.text.as_ref().and_then(|text| text.entry) {
            Some((address, longest)) if only_text && *map == address.into() => self.shortened(state, &found, longest),
            _ => found,
        }
    }

    fn shortened(&mut self, state: &mut State, value: &Value, longest: u64) -> Value {
        let text = value.text.as_ref().map(|text| text.clipped(&Bound::count(longest)));
        Value { text, ..self.with_shorter_lists(state, value, longest) }
    }

    fn with_shorter_lists(&mut self, state: &mut State, value: &Value, longest: u64) -> Value {
        self.with_stand_ins(state, value, is_list, |_, _, list| Object {
            len: list.len.min(&Bound::count(longest)),
            fewest: 0,
            parts: Vec::new(),
            ..list.clone()
        })
    }

    fn with_stand_ins(
        &mut self,
        state: &mut State,
        value: &Value,
        replaced: fn(Kind) -> bool,
        make: impl Fn(&mut Self, &mut State, &Object) -> Object,
    ) -> Value {
        let (heap, mut stand_ins, place) = (state.heap.clone(), BTreeMap::new(), self.place);
        for (address, original) in heap.objects(value).filter(|(_, object)| replaced(object.kind)) {
            let object = Object { many: true, ..make(self, state, original) };
            stand_ins.extend(self.allocate(state, object).addresses().map(|stand_in| (address, stand_in)));
        }
        // What the pass makes next must have the same site as in a pass without stand-ins.
        self.place = place;
        let mut value = value.clone();
        value.rename(|address| stand_ins.get(&address).copied().unwrap_or(address));
        value
    }
}

fn is_list(kind: Kind) -> bool {
    kind == Kind::List
}
