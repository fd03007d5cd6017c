//! Maps. The first header slot holds the shape and the offset of the values, or [`ShapeId::DICTIONARY`] and that of
//! a hash table. The second holds a version, which changes whenever a key is added or removed, and the length. A map
//! that stands for a built-in error has a third, with the error's origin.
//!
//! Every key given to these functions must pass [`Value::is_key`].

use super::dictionary::value_offset;
use super::list::SPARE;
use super::space::BUCKET;
use super::{Heap, KeyOrigin, ShapeId};
use crate::fault::Result;
use crate::value::{Tag, Value};

/// A place in a map's order. It holds until a key is added or removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position(pub(crate) u32);

impl Position {
    /// Where to look for the entry after this one.
    #[inline(always)]
    pub fn after(self) -> Self {
        Self(self.0 + 1)
    }
}

/// A key of a map with its value.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// Where it is.
    pub position: Position,
    /// The key.
    pub key: Value,
    /// The value.
    pub value: Value,
}

/// The keys and values of a map, in order.
#[derive(Clone)]
pub struct Entries<'heap> {
    heap: &'heap Heap,
    map: Value,
    from: Position,
}

impl Iterator for Entries<'_> {
    type Item = (Value, Value);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let entry = self.heap.next_entry(self.map, self.from)?;
        self.from = entry.position.after();
        Some((entry.key, entry.value))
    }
}

/// The slots of a map's header, given the first.
#[inline(always)]
pub(super) fn map_header_slots(first: Value) -> usize {
    if first.tag == Tag::ErrorHeader { 3 } else { 2 }
}

/// The header of a new map at `offset`, whose values or entries follow it.
#[inline(always)]
fn map_header(shape: ShapeId, offset: u32, len: usize) -> [Value; 2] {
    [Value::pair(Tag::MapHeader, shape.0, offset + 2), Value::raw(len as u64)]
}

impl Heap {
    /// An empty map, with room for `capacity` keys as long as it keeps a shape.
    #[inline]
    pub fn new_map(&mut self, capacity: usize) -> Result<Value> {
        let map = self.new_record(ShapeId::EMPTY, std::iter::repeat_n(SPARE, capacity.min(64)))?;
        self.set_slot(map.low() + 1, Value::raw(0));
        Ok(map)
    }

    /// An empty map that is a hash table from the start, with room for `capacity` keys.
    pub fn new_dictionary(&mut self, capacity: usize) -> Result<Value> {
        let map = self.new_map(0)?;
        self.make_dictionary(map, capacity)?;
        Ok(map)
    }

    /// A map with a value for each key of a shape.
    #[inline(always)]
    pub fn new_record(&mut self, shape: ShapeId, values: impl ExactSizeIterator<Item = Value>) -> Result<Value> {
        let offset = self.take_slots(2 + values.len())?;
        self.space.slots.extend(map_header(shape, offset, values.len()));
        self.space.slots.extend(values);
        Ok(Value::pair(Tag::Map, 0, offset))
    }

    /// An empty map that remembers where an error came from.
    pub fn new_error_map(&mut self, origin: u64) -> Result<Value> {
        let offset = self.take_slots(5)?;
        let header = Value::pair(Tag::ErrorHeader, ShapeId::EMPTY.0, offset + 3);
        self.space.slots.extend([header, Value::raw(0), Value::raw(origin), SPARE, SPARE]);
        Ok(Value::pair(Tag::Map, 0, offset))
    }

    /// What [`new_error_map`](Self::new_error_map) was given, if it made this value.
    pub fn error_origin(&self, value: Value) -> Option<u64> {
        let is_error = value.tag == Tag::Map && self.slot(value.low()).tag == Tag::ErrorHeader;
        is_error.then(|| self.slot(value.low() + 2).bits)
    }

    /// A new map with the same keys and values, made without hashing any.
    pub fn copy_map(&mut self, map: Value) -> Result<Value> {
        let ((shape, data), len) = (self.layout(map), self.map_len(map));
        let table = (shape == ShapeId::DICTIONARY).then(|| self.table(data));
        let (slots, buckets) = table.map_or((len, 0), |table| (table.slots(), table.index().len()));
        self.take_room(buckets * BUCKET)?;
        let offset = self.take_slots(2 + slots)?;
        self.space.slots.extend(map_header(shape, offset, len));
        match table {
            Some(table) => self.copy_dictionary(table),
            None => self.space.slots.extend_from_within(data..data + len),
        }
        Ok(Value::pair(Tag::Map, 0, offset))
    }

    /// The shape of a map, and the offset of its values or of its hash table.
    #[inline(always)]
    pub fn layout(&self, map: Value) -> (ShapeId, usize) {
        let header = self.slot(map.low());
        (ShapeId(header.high()), header.low())
    }

    #[inline(always)]
    pub(super) fn set_layout(&mut self, map: Value, shape: ShapeId, data: u32) {
        self.space.slots[map.low()].bits = u64::from(shape.0) << 32 | u64::from(data);
        self.remember_header(map);
    }

    /// How many keys a map has.
    #[inline(always)]
    pub fn map_len(&self, map: Value) -> usize {
        self.slot(map.low() + 1).low()
    }

    /// A number that changes whenever a key is added or removed.
    #[inline(always)]
    pub fn map_version(&self, map: Value) -> u32 {
        self.slot(map.low() + 1).high()
    }

    #[inline(always)]
    fn keys_changed(&mut self, map: Value, len: usize) {
        self.set_slot(map.low() + 1, Value::pair(Tag::Raw, self.map_version(map).wrapping_add(1), len as u32));
    }

    /// Whether a value of this map might be a function.
    #[inline(always)]
    pub fn may_hold_functions(&self, map: Value) -> bool {
        let (shape, data) = self.layout(map);
        shape != ShapeId::DICTIONARY || self.table(data).holds_functions()
    }

    /// The VM's randomly keyed hasher, for any other table whose keys a script chooses.
    pub fn hasher(&self) -> &tollgate_syntax::hashing::RandomState {
        &self.shapes.hasher
    }

    /// A number that changes whenever the ids of shapes lose their meaning.
    pub fn shape_era(&self) -> u64 {
        self.shapes.era
    }

    /// The form that a key has in shapes, if any shape can hold it.
    #[inline(always)]
    fn shape_key(&self, key: Value) -> Option<Value> {
        match key.tag {
            Tag::Short | Tag::Symbol => Some(key),
            Tag::Text => self.symbol_of(key),
            _ => None,
        }
    }

    #[inline(never)]
    fn symbol_of(&self, key: Value) -> Option<Value> {
        self.shapes.find_key(&self.text(key))
    }

    /// Where a map has a key.
    #[inline(always)]
    pub fn find(&self, map: Value, key: Value) -> Option<Position> {
        let (shape, data) = self.layout(map);
        let at = if shape != ShapeId::DICTIONARY {
            self.shapes.position(shape, self.shape_key(key)?)
        } else {
            self.find_entry(data, key)
        };
        at.map(|at| Position(at as u32))
    }

    /// The offset of a short key's value, among the `values` of a map with a shape. It is for the dispatch loop.
    #[cold]
    #[inline(never)]
    pub(crate) fn record_slot(&self, shape: ShapeId, values: usize, key: Value) -> Option<usize> {
        self.shapes.position(shape, key).map(|position| values + position)
    }

    /// Whether a map has a string key, which need not be a value.
    pub fn has_text_key(&self, map: Value, key: &str) -> bool {
        match self.layout(map) {
            (ShapeId::DICTIONARY, data) if key.len() > Value::SHORT_BYTES => {
                self.find_long_entry(data, key.as_bytes()).is_some()
            }
            _ => {
                Value::short(key).or_else(|| self.shapes.find_key(key)).is_some_and(|key| self.find(map, key).is_some())
            }
        }
    }

    /// The value of a key.
    #[inline(always)]
    pub fn get(&self, map: Value, key: Value) -> Option<Value> {
        self.find(map, key).map(|position| self.value_at(map, position))
    }

    /// The value of the entry at a position.
    #[inline(always)]
    pub fn value_at(&self, map: Value, position: Position) -> Value {
        match self.layout(map) {
            (ShapeId::DICTIONARY, data) => self.slot(value_offset(data, position.0 as usize)),
            (_, data) => self.slot(data + position.0 as usize),
        }
    }

    /// Changes the value of the entry at a position.
    #[inline(always)]
    pub fn set_value_at(&mut self, map: Value, position: Position, value: Value) {
        match self.layout(map) {
            (ShapeId::DICTIONARY, data) => self.set_entry_value(data, position.0 as usize, value),
            (_, data) => self.set_slot(data + position.0 as usize, value),
        }
    }

    /// The first entry from the default position, or from [`Position::after`] another, in constant time.
    #[inline]
    pub fn next_entry(&self, map: Value, from: Position) -> Option<Entry> {
        let (shape, data) = self.layout(map);
        if shape == ShapeId::DICTIONARY {
            let table = self.table(data);
            let at = self.next_position(table, from.0 as usize)?;
            let offset = table.key_offset(at);
            return Some(Entry { position: Position(at as u32), key: self.slot(offset), value: self.slot(offset + 1) });
        }
        let key = *self.shapes.keys(shape).get(from.0 as usize)?;
        Some(Entry { position: from, key, value: self.slot(data + from.0 as usize) })
    }

    /// The keys of a map and their values, if it has a shape.
    #[inline(always)]
    pub fn record(&self, map: Value) -> Option<(&[Value], &[Value])> {
        let (shape, data) = self.layout(map);
        let keys = (shape != ShapeId::DICTIONARY).then(|| self.shapes.keys(shape))?;
        Some((keys, &self.space.slots[data..][..keys.len()]))
    }

    /// The keys and values of a map, in order.
    pub fn entries(&self, map: Value) -> Entries<'_> {
        Entries { heap: self, map, from: Position::default() }
    }

    /// Sets the value of a key, which is added if it is new.
    #[inline]
    pub fn insert(&mut self, map: Value, key: Value, value: Value, origin: KeyOrigin) -> Result<()> {
        match self.find(map, key) {
            Some(position) => self.set_value_at(map, position, value),
            None => self.add_key(map, key, value, origin)?,
        }
        Ok(())
    }

    /// As [`insert`](Self::insert), with a key from JSON or the host, which needs no string if a shape holds it.
    #[inline]
    pub fn insert_text(&mut self, map: Value, key: &str, value: Value) -> Result<()> {
        if let Some(shape) = self.shapes.predicted(self.layout(map).0, key) {
            return self.extend_shape(map, shape, value);
        }
        let shaped = self.layout(map).0 != ShapeId::DICTIONARY;
        let interned = if shaped { self.shapes.key(key, KeyOrigin::Data) } else { None };
        let key = interned.map_or_else(|| self.new_text(key), Ok)?;
        self.insert(map, key, value, KeyOrigin::Data)
    }

    /// Adds a key that the map does not have.
    pub fn add_key(&mut self, map: Value, key: Value, value: Value, origin: KeyOrigin) -> Result<()> {
        let (shape, _) = self.layout(map);
        if shape != ShapeId::DICTIONARY {
            if let Some(shape) = self.shape_with(shape, key, origin) {
                return self.extend_shape(map, shape, value);
            }
            self.make_dictionary(map, (2 * self.map_len(map)).max(4))?;
        }
        self.add_entry(map, key, value)?;
        self.keys_changed(map, self.map_len(map) + 1);
        Ok(())
    }

    /// The shape with one more key, which must be new, unless there should be none.
    pub fn shape_with(&mut self, shape: ShapeId, key: Value, origin: KeyOrigin) -> Option<ShapeId> {
        let key = match key.tag {
            Tag::Text => {
                let start = self.slot(key.low()).low();
                self.shapes.key(&self.space.text[start..start + key.byte_len()], origin)
            }
            _ => self.shape_key(key),
        };
        self.shapes.with_key(shape, key?, origin)
    }

    #[inline(always)]
    fn extend_shape(&mut self, map: Value, shape: ShapeId, value: Value) -> Result<()> {
        let ((_, mut data), len) = (self.layout(map), self.map_len(map));
        if self.space.slots.get(data + len).is_none_or(|slot| slot.tag != Tag::Spare) {
            data = self.grow(data, len, 1)? as usize;
        }
        self.set_slot(data + len, value);
        self.set_layout(map, shape, data as u32);
        self.keys_changed(map, len + 1);
        Ok(())
    }

    /// Removes the entry at a position, in amortised constant time.
    pub fn remove_at(&mut self, map: Value, position: Position) -> Result<()> {
        if self.layout(map).0 != ShapeId::DICTIONARY {
            self.make_dictionary(map, self.map_len(map))?;
        }
        let len = self.map_len(map) - 1;
        self.remove_entry(self.layout(map).1, position.0 as usize, len)?;
        self.keys_changed(map, len);
        Ok(())
    }

    /// Removes every key, in constant time.
    pub fn clear_map(&mut self, map: Value) {
        if self.map_len(map) > 0 {
            // The header is no spare slot, so the next key finds its values a new place.
            self.set_layout(map, ShapeId::EMPTY, map.low() as u32);
            self.keys_changed(map, 0);
        }
    }
}
