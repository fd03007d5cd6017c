//! Shapes: the key lists that maps share. The table holds no heap offsets, so it outlives collections and runs.
//!
//! A key here is a [`Tag::Short`] or a [`Tag::Symbol`], and equal keys have equal bits. The table has a fixed cap; a map
//! that finds it full becomes a dictionary, which changes neither results nor costs.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{HashMap, HashTable};
use tollgate_primitives::json::{self, Reader};
use tollgate_syntax::hashing::RandomState;

use crate::value::{Tag, Value};

const MOST_SHAPES: usize = 4096;
const MOST_KEYS: usize = 32 << 10;
const MOST_KEY_BYTES: usize = 64;

/// A list of keys. Its top bit is set, which tells it from the id of a struct wherever either may be a cache's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(pub(crate) u32);

impl ShapeId {
    /// No keys.
    pub const EMPTY: Self = Self(1 << 31);
    /// Not a list at all: the map is a hash table.
    pub const DICTIONARY: Self = Self(Self::EMPTY.0 + MOST_SHAPES as u32);

    #[inline(always)]
    fn index(self) -> usize {
        (self.0 - Self::EMPTY.0) as usize
    }
}

/// Where a new key comes from, which tells how likely its map is to be a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyOrigin {
    /// A literal or a field assignment. Half of the table is kept for these.
    Source,
    /// JSON, the host, or another map.
    Data,
    /// An index. More than a few of these make a dictionary.
    Computed,
}

#[derive(Clone, Copy)]
struct Shape {
    start: u32,
    len: u32,
    /// The last transition taken, which is nearly always the next one too.
    next: Option<(Value, ShapeId)>,
    /// The shape of the last map that was read under its last key.
    inner: ShapeId,
    /// Whether JSON can spell all its keys with no escape.
    is_plain: bool,
}

/// The places in the table of the keys that a map which is being read is likely to go on with.
pub(crate) struct Expected(Range<usize>);

const ROOT: Shape = Shape { start: 0, len: 0, next: None, inner: ShapeId::EMPTY, is_plain: true };

pub(crate) struct Shapes {
    shapes: Vec<Shape>,
    keys: Vec<Value>,
    /// For each of those, the shape that ends with it.
    prefixes: Vec<ShapeId>,
    transitions: HashMap<(ShapeId, u64), ShapeId, RandomState>,
    symbols: Vec<Box<str>>,
    symbol_ids: HashTable<u32>,
    /// Keyed at random for each VM, since scripts and inputs choose what it hashes.
    pub(super) hasher: RandomState,
    /// How often it has been flushed.
    pub(super) era: u64,
}

fn symbol(id: u32, len: usize) -> Value {
    Value::pair(Tag::Symbol, len as u32, id << 8 | 0xfe)
}

impl Shapes {
    pub(super) fn new() -> Self {
        Self {
            shapes: vec![ROOT],
            keys: Vec::new(),
            prefixes: Vec::new(),
            transitions: HashMap::default(),
            symbols: Vec::new(),
            symbol_ids: HashTable::new(),
            hasher: RandomState::default(),
            era: 0,
        }
    }

    /// Whether keys from data can make no more shapes.
    pub(crate) fn is_crowded(&self) -> bool {
        self.is_over(2)
    }

    fn is_over(&self, fraction: usize) -> bool {
        self.shapes.len().max(self.symbols.len()) >= MOST_SHAPES / fraction || self.keys.len() >= MOST_KEYS / fraction
    }

    /// Forgets every shape and symbol. No map, symbol or cache entry may be left.
    pub(crate) fn flush(&mut self) {
        *self = Self { era: self.era + 1, ..Self::new() };
    }

    #[inline(always)]
    pub(crate) fn keys(&self, shape: ShapeId) -> &[Value] {
        let shape = &self.shapes[shape.index()];
        &self.keys[shape.start as usize..][..shape.len as usize]
    }

    #[inline]
    pub(super) fn symbol_text(&self, symbol: Value) -> &str {
        &self.symbols[symbol.low() >> 8]
    }

    /// The key that a text would have, if any shape can hold it.
    #[inline]
    pub(crate) fn find_key(&self, text: &str) -> Option<Value> {
        if text.len() > MOST_KEY_BYTES {
            return None;
        }
        Value::short(text).or_else(|| {
            let found = self.symbol_ids.find(self.hasher.hash_one(text), |&id| *self.symbols[id as usize] == *text);
            found.map(|&id| symbol(id, text.len()))
        })
    }

    /// The key of a text, which is interned if there is room.
    #[inline]
    pub(crate) fn key(&mut self, text: &str, origin: KeyOrigin) -> Option<Value> {
        self.find_key(text).or_else(|| self.intern(text, origin))
    }

    #[cold]
    fn intern(&mut self, text: &str, origin: KeyOrigin) -> Option<Value> {
        if text.len() > MOST_KEY_BYTES || !self.has_room(origin) {
            return None;
        }
        let id = self.symbols.len() as u32;
        self.symbols.push(text.into());
        let hash = |&id: &u32| self.hasher.hash_one(&*self.symbols[id as usize]);
        self.symbol_ids.insert_unique(hash(&id), id, hash);
        Some(symbol(id, text.len()))
    }

    fn has_room(&self, origin: KeyOrigin) -> bool {
        !self.is_over(if origin == KeyOrigin::Source { 1 } else { 2 })
    }

    /// Where a shape has a key.
    #[inline]
    pub(crate) fn position(&self, shape: ShapeId, key: Value) -> Option<usize> {
        self.keys(shape).iter().position(|known| known.bits == key.bits)
    }

    /// The shape that last followed this one, if it did so by this text.
    #[inline(always)]
    pub(super) fn predicted(&self, shape: ShapeId, text: &str) -> Option<ShapeId> {
        let (key, next) = self.shapes.get(shape.index())?.next?;
        let same = match Value::short(text) {
            Some(short) => short.bits == key.bits,
            None => key.tag == Tag::Symbol && self.symbol_text(key) == text,
        };
        same.then_some(next)
    }

    /// A map nearly always has the keys of the last one at its place, which is under the last key of `holder`.
    #[inline(always)]
    pub(crate) fn expected_in(&self, holder: ShapeId) -> Expected {
        let Shape { start, len, is_plain, .. } = self.shapes[self.shapes[holder.index()].inner.index()];
        Expected(start as usize..(start + len * u32::from(is_plain)) as usize)
    }

    /// Notes the shape that a map has turned out to have.
    #[inline(always)]
    pub(crate) fn expect_in(&mut self, holder: ShapeId, shape: ShapeId) {
        self.shapes[holder.index()].inner = shape;
    }

    /// Reads the key that has been announced, if that and all before it were expected, and gives the shape that ends with it.
    #[inline(always)]
    pub(crate) fn read_expected(&self, Expected(places): &mut Expected, reader: &mut Reader<'_>) -> Option<ShapeId> {
        let at = places.next().filter(|&at| match self.keys[at] {
            key if key.tag == Tag::Short => reader.passes_short(key.bits, key.byte_len()),
            key => reader.passes(self.symbol_text(key)),
        });
        if at.is_none() {
            *places = 0..0;
        }
        at.map(|at| self.prefixes[at])
    }

    /// The shape with one more key from data, unless it has that key already or there should be none.
    #[inline(never)]
    pub(crate) fn with_text(&mut self, from: ShapeId, text: &str) -> Option<ShapeId> {
        self.predicted(from, text).or_else(|| {
            let key = self.key(text, KeyOrigin::Data).filter(|&key| self.position(from, key).is_none())?;
            self.with_key(from, key, KeyOrigin::Data)
        })
    }

    /// The shape with one more key, which must be new, unless the map should become a dictionary.
    pub(crate) fn with_key(&mut self, from: ShapeId, key: Value, origin: KeyOrigin) -> Option<ShapeId> {
        let shape = self.shapes[from.index()];
        if shape.len >= if origin == KeyOrigin::Computed { 8 } else { 64 } {
            return None;
        }
        let to = match shape.next {
            Some((known, to)) if known.bits == key.bits => return Some(to),
            _ => match self.transitions.get(&(from, key.bits)) {
                Some(&to) => to,
                None => self.add(from, key, origin)?,
            },
        };
        self.shapes[from.index()].next = Some((key, to));
        Some(to)
    }

    #[cold]
    fn add(&mut self, from: ShapeId, key: Value, origin: KeyOrigin) -> Option<ShapeId> {
        if !self.has_room(origin) {
            return None;
        }
        let Shape { mut start, len, is_plain, .. } = self.shapes[from.index()];
        let short = key.bits.to_le_bytes();
        let bytes = if key.tag == Tag::Symbol { self.symbol_text(key).as_bytes() } else { &short };
        let is_plain = is_plain && !bytes.iter().any(|&byte| json::needs_escape(byte));
        // A shape's first child shares its keys.
        if (start + len) as usize != self.keys.len() {
            self.keys.extend_from_within(start as usize..(start + len) as usize);
            self.prefixes.extend_from_within(start as usize..(start + len) as usize);
            start = self.keys.len() as u32 - len;
        }
        self.keys.push(key);
        let to = ShapeId(ShapeId::EMPTY.0 + self.shapes.len() as u32);
        self.prefixes.push(to);
        self.shapes.push(Shape { start, len: len + 1, next: None, inner: ShapeId::EMPTY, is_plain });
        self.transitions.insert((from, key.bits), to);
        Some(to)
    }
}
