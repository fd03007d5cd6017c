//! Checks every object that the roots reach against the [`Layout`] of its tag, and panics at the first that is wrong.
//!
//! It only reads, and runs before and after each collection in the modes that tests use. So a store that was not
//! remembered, or an object that was copied short, is found where it happens and not by a wrong result later.

use super::collect::{object_slots, run_slots};
use super::room::Collecting;
use super::{Heap, Roots, ShapeId, Sizes};
use crate::tag::Layout;
use crate::value::{Tag, Value, machinery};

struct Verifier<'a, S> {
    heap: &'a Heap,
    sizes: &'a S,
    /// By slot, the object that it is part of.
    owners: Vec<Option<Value>>,
    /// The pointers that are yet to be followed.
    pending: Vec<Value>,
}

impl Heap {
    pub(super) fn verify<S: Sizes>(&self, roots: &Roots<'_, '_, S>) {
        if self.room.collecting == Collecting::WhenDue {
            return;
        }
        let held = roots.values.iter().flat_map(|values| values.iter()).chain(&*roots.constants);
        let pending = held.copied().filter(|value| value.tag.is_pointer()).collect();
        let owners = vec![None; self.space.slots.len()];
        let mut verifier = Verifier { heap: self, sizes: roots.sizes, owners, pending };
        while let Some(object) = verifier.pending.pop() {
            verifier.object(object);
        }
    }
}

impl<S: Sizes> Verifier<'_, S> {
    fn object(&mut self, object: Value) {
        let (space, start) = (&self.heap.space, object.low());
        assert!(start < space.slots.len(), "{object:?} points past the heap");
        if start == 0 {
            return assert!(
                object.tag == Tag::Closure && self.sizes.captures(object.high()) == 0,
                "{object:?} is at 0"
            );
        }
        if self.owners[start].is_some_and(|owner| owner.is(object)) {
            return;
        }
        let first = space.slots[start];
        let offsets = start..start + object_slots(object, first, self.sizes);
        self.claim(object, offsets.clone());
        let raw = |from: usize| {
            assert!(space.slots[from..offsets.end].iter().all(|slot| slot.tag == Tag::Raw), "{object:?} lacks a word");
        };
        match object.tag.layout() {
            Layout::Bits => unreachable!("only pointers are followed"),
            Layout::Words(_) => raw(start),
            Layout::Text => {
                raw(start);
                let text = space.text.get(first.low()..first.low() + object.byte_len());
                let is_whole = text.is_some_and(|text| text.chars().count() == first.high() as usize);
                assert!(is_whole && object.byte_len() > Value::SHORT_BYTES, "{object:?} has the wrong text");
            }
            Layout::Foreign => {
                raw(start);
                assert!(first.low() < space.foreign.len(), "{object:?} has lost what it stands for");
            }
            Layout::List => {
                assert_eq!(first.tag, Tag::ListHeader, "{object:?} has no header");
                // The captures of a wide closure travel in a list.
                self.run(object).for_each(|offset| self.value(offset, &[Tag::Cell]));
            }
            Layout::Map => {
                assert!(matches!(first.tag, Tag::MapHeader | Tag::ErrorHeader), "{object:?} has no header");
                raw(start + 1);
                self.map(object);
            }
            Layout::Fields => offsets.for_each(|offset| self.value(offset, &[])),
            Layout::Variable => self.value(start, &[Tag::Absent]),
            Layout::Captures => offsets.for_each(|offset| self.value(offset, &[Tag::Cell])),
            Layout::Thunk => {
                self.value(start, &[Tag::Absent, Tag::Running, Tag::Spawned]);
                offsets.skip(1).for_each(|offset| self.value(offset, &[Tag::Cell]));
            }
        }
    }

    fn claim(&mut self, object: Value, offsets: std::ops::Range<usize>) {
        let owners = self.owners.get_mut(offsets).unwrap_or_else(|| panic!("{object:?} runs past the heap"));
        let other = owners.iter_mut().find_map(|owner| owner.replace(object));
        assert!(other.is_none(), "{object:?} overlaps {other:?}");
    }

    /// Claims the items, values or entries of a list or map.
    fn run(&mut self, owner: Value) -> std::ops::Range<usize> {
        let (slots, old) = (&self.heap.space.slots, self.heap.old.slots);
        let start = slots[owner.low()].low();
        let offsets = start..start + run_slots(slots, owner.low());
        assert!(start > old || offsets.end <= old, "{owner:?} has storage of both ages");
        self.remembered(owner.low(), start > old);
        self.claim(owner, offsets.clone());
        offsets
    }

    fn map(&mut self, map: Value) {
        let (heap, offsets) = (self.heap, self.run(map));
        let (shape, start) = heap.layout(map);
        if shape != ShapeId::DICTIONARY {
            assert_eq!(heap.shapes.keys(shape).len(), offsets.len(), "{map:?} does not fit its shape");
            return offsets.for_each(|offset| self.value(offset, &[]));
        }
        let table = heap.table(start);
        self.remembered(map.low(), table.index().start >= heap.old.buckets);
        let mut len = 0;
        for (position, offset) in (0..table.positions()).map(|position| (position, table.key_offset(position))) {
            self.value(offset, &[Tag::Absent]);
            self.value(offset + 1, &[]);
            let key = heap.slot(offset);
            if key.tag != Tag::Absent {
                len += 1;
                assert!(key.is_key() && heap.find_entry(start, key) == Some(position), "{map:?} has lost {key:?}");
                assert!(table.holds_functions() || !heap.slot(offset + 1).is_function(), "{map:?} hides a function");
            }
        }
        let indexed = heap.space.buckets[table.index()].iter().filter(|&&bucket| bucket != 0).count();
        assert_eq!([len, indexed], [heap.map_len(map); 2], "{map:?} has the wrong length");
    }

    /// A slot must hold a script's value, or have one of the tags that are `also` allowed there.
    fn value(&mut self, offset: usize, also: &[Tag]) {
        let value = self.heap.slot(offset);
        assert!(!matches!(value.tag, machinery!()) || also.contains(&value.tag), "{value:?} is no value");
        if value.tag.is_pointer() {
            self.remembered(offset, value.low() >= self.heap.old.slots);
            self.pending.push(value);
        }
    }

    fn remembered(&self, offset: usize, leads_to_young: bool) {
        let is_needed = leads_to_young && offset < self.heap.old.slots;
        assert!(!is_needed || self.heap.remembered.contains(offset), "the store at {offset} is not remembered");
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;
    use crate::heap::{Generation, KeyOrigin};

    struct NoSizes;

    impl Sizes for NoSizes {
        fn fields(&self, _: u32) -> usize {
            2
        }

        fn captures(&self, _: u32) -> usize {
            0
        }
    }

    fn collect(heap: &mut Heap, held: &mut [Value], generation: Generation) {
        let values = &mut [held];
        let roots = Roots {
            sizes: &NoSizes,
            constants: &mut [],
            values,
            outside: 4096,
            released: 0,
            refusal: Default::default(),
        };
        heap.collect(generation, roots);
    }

    /// What the verifier says of an old list and an old dictionary once they have been spoiled.
    fn complaint(spoil: impl FnOnce(&mut Heap, [Value; 2])) -> Option<String> {
        let mut heap = Heap::new(1 << 20);
        heap.set_collecting(Collecting::Often);
        let mut held = [heap.new_list([Value::NULL; 3].into_iter()).unwrap(), heap.new_map(0).unwrap()];
        heap.add_key(held[1], Value::int(7), held[0], KeyOrigin::Data).unwrap();
        collect(&mut heap, &mut held, Generation::All);
        spoil(&mut heap, held);
        let panic = catch_unwind(AssertUnwindSafe(|| collect(&mut heap, &mut held, Generation::Young))).err()?;
        Some(*panic.downcast().unwrap())
    }

    #[test]
    fn each_kind_of_fault_is_found() {
        fn young(heap: &mut Heap) -> Value {
            heap.new_text("a young string").unwrap()
        }
        type Item = fn(&mut Heap, Value) -> Value;
        let items: [(Item, &str); 6] = [
            (|heap, _| young(heap), "is not remembered"),
            (|_, _| Value::pair(Tag::Moved, 0, 1), "is no value"),
            (|_, list| Value { tag: Tag::Struct, ..list }, "overlaps"),
            (|_, list| Value::pair(Tag::Decimal, 0, list.low() as u32 + 2), "overlaps"),
            (|_, _| Value::pair(Tag::List, 0, 0), "is at 0"),
            (|_, _| Value::ABSENT, "is no value"),
        ];
        for (item, wanted) in items {
            let found = complaint(|heap, [list, _]| heap.space.slots[list.low() + 1] = item(heap, list));
            assert!(found.as_ref().is_some_and(|found| found.contains(wanted)), "{found:?} lacks {wanted}");
        }
        assert!(complaint(|heap, _| heap.space.buckets.fill(0)).unwrap().contains("has lost"));
        let sound = complaint(|heap, [list, _]| {
            let item = young(heap);
            heap.set_item(list, 0, item);
        });
        assert_eq!(sound, None);
    }
}
