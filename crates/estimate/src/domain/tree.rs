//! Descriptions of lists and maps by their size, with what they hold left to be worked out when it is read.
//!
//! The *weight* of data is its length as compact JSON, with one byte for each number, bool or null and nothing for
//! escapes. The *size* of a list or map is its weight less one. So an item takes at least two of its list's size, and
//! an entry at least five of its map's, and all that is nested in a container shares the container's size.

use std::rc::Rc;
use std::sync::Arc;

use super::{Atom, Bound, CHARACTER_BYTES, Container, Context, Interval, Kind, Kinds, Passes, Slot, Value};
use crate::reason::Reason;

/// The most parts of a tree whose tests it remembers.
const MOST_LIMITS: usize = 8;

/// A form of an outline, in the data that came from one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Origin {
    pub source: u32,
    pub node: u32,
    pub form: u32,
}

#[derive(Clone)]
pub(crate) struct Tree {
    /// A list or a map.
    pub kind: Kind,
    /// With none it is *loose*: data that the script nested too deeply to be described level by level.
    pub origin: Option<Origin>,
    /// How the script reached it, such as `input.lines[]`.
    pub path: Arc<str>,
    pub size: Bound,
    /// Whether the size counts the characters of strings, and not their bytes.
    pub counts_characters: bool,
    /// What the script's own tests have shown of its length, and of what it holds. These name no symbol.
    pub len: Interval,
    pub limits: Vec<(Slot, Value)>,
}

impl Tree {
    pub fn new(kind: Kind, origin: Option<Origin>, path: Arc<str>, size: Bound) -> Self {
        let len = Interval::between(0.0, f64::INFINITY);
        Self { kind, origin, path, size, counts_characters: false, len, limits: Vec::new() }
    }

    pub fn limit(&self, slot: Slot) -> Option<&Value> {
        self.limits.iter().find(|limit| limit.0 == slot).map(|limit| &limit.1)
    }

    /// The same, with what tests have shown of another description of the same value.
    pub fn meet(&self, other: &Self) -> Self {
        let own = self.limits.iter().filter(|limit| other.limit(limit.0).is_none());
        Self {
            len: self.len.meet(&other.len),
            limits: other.limits.iter().chain(own).take(MOST_LIMITS).cloned().collect(),
            ..self.clone()
        }
    }

    /// Its size with strings counted in bytes.
    pub fn size_in_bytes(&self) -> Bound {
        self.size.natural().scaled(if self.counts_characters { CHARACTER_BYTES } else { 1.0 })
    }
}

impl Container {
    /// Its size, unless it may hold something other than data that never changes.
    pub(super) fn size(&self, context: &Context) -> Option<Bound> {
        if !matches!(self.kind, Kind::List | Kind::Map) || !context.step(1) {
            return None;
        }
        let passes = Passes::new(context, &self.len.up);
        let (key, item) = passes.open(self, context);
        // A comma, and for an entry a colon and the quotes that a key which is no string lacks.
        let punctuation = if self.kind == Kind::Map { 4.0 } else { 1.0 };
        Some(passes.sum(&key.weight(context)?.plus(&item.weight(context)?).offset(punctuation)).offset(1.0))
    }
}

impl Value {
    fn weight(&self, context: &Context) -> Option<Bound> {
        let mut most = Bound::from(usize::from(self.kinds != Kinds::NONE));
        if let Some(text) = &self.text {
            most = most.max(&text.bytes.offset(2.0));
        }
        self.atoms.iter().try_fold(most, |most, atom| match atom {
            Atom::Frozen(container) => Some(most.max(&container.size(context)?.offset(1.0))),
            Atom::Tree(tree) => Some(most.max(&tree.size_in_bytes().offset(1.0))),
            Atom::Object(_) | Atom::Callable(_) | Atom::Unknown(_) => None,
        })
    }

    pub(super) fn is_loose(&self) -> bool {
        self.atoms.iter().any(|atom| matches!(atom, Atom::Tree(tree) if tree.origin.is_none()))
    }

    /// The same values, with a loose tree for each frozen container that nests over `depth` levels.
    pub fn loosened(&self, depth: u32, context: &Context) -> Self {
        let is_deep = |atom: &Atom| matches!(atom, Atom::Frozen(container) if container.depth > depth);
        if !self.atoms.iter().any(is_deep) {
            return self.clone();
        }
        let atoms = self.atoms.iter().filter(|atom| !is_deep(atom)).cloned().collect();
        let mut value = Self { atoms, constant: None, ..self.clone() };
        for atom in self.atoms.iter().filter(|atom| is_deep(atom)) {
            let Atom::Frozen(container) = atom else { continue };
            let loose = match container.size(context) {
                Some(size) => Atom::Tree(Rc::new(Tree::new(container.kind, None, "".into(), size))).into(),
                None => Self::unknown(&context.cause(Reason::Nesting)),
            };
            value = value.merge_alike(&loose, context, &mut super::Join);
        }
        value.with_identity(self.identity)
    }
}
