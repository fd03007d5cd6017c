//! Putting objects in the place of others, wherever those are held.

use super::Heap;
use super::collect::{Sizes, run_slots};
use crate::value::{Tag, Value};

impl Heap {
    /// Puts its successor in place of each value that has one, except within the lists, maps and structs that are `spared`.
    pub(crate) fn redirect(
        &mut self,
        successor: impl Fn(Value) -> Option<Value>,
        spared: impl Iterator<Item = Value>,
        sizes: &impl Sizes,
    ) {
        let slots = &self.space.slots;
        let mut is_spared = vec![false; slots.len()];
        for object in spared {
            let (start, count) = match object.tag {
                Tag::List | Tag::Map => (slots[object.low()].low(), run_slots(slots, object.low())),
                Tag::Struct => (object.low(), sizes.fields(object.high())),
                _ => continue,
            };
            is_spared[start..][..count].fill(true);
        }
        for offset in (0..is_spared.len()).filter(|&offset| !is_spared[offset]) {
            if let Some(value) = successor(self.slot(offset)) {
                self.set_slot(offset, value);
            }
        }
    }
}
