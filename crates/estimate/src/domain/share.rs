//! Limits on all that a container holds, taken together. Without them, the parts of a `split` or the groups of a
//! `group_by` would each count as long as the whole.

use super::Bound;

fn both<T>(ours: &Option<T>, theirs: &Option<T>, each: impl FnOnce(&T, &T) -> T) -> Option<T> {
    Some(each(ours.as_ref()?, theirs.as_ref()?))
}

/// A limit on some lengths, added up.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Total {
    pub most: Bound,
    /// Whether no list is counted twice, so that a push adds to the sum only once.
    pub distinct: bool,
}

impl Total {
    pub const ZERO: Self = Self::of(Bound::ZERO);

    pub const fn of(most: Bound) -> Self {
        Self { most, distinct: true }
    }

    pub fn plus(&self, other: &Self) -> Self {
        Self { most: self.most.plus(&other.most), distinct: self.distinct && other.distinct }
    }

    /// What it is once one of the lists has grown.
    pub fn grown(&self, by: &Bound) -> Option<Self> {
        self.distinct.then(|| Self::of(self.most.plus(by)))
    }

    fn join(&self, other: &Self) -> Self {
        Self { most: self.most.max(&other.most), distinct: self.distinct && other.distinct }
    }
}

/// The nodes and the bytes of some values, with all that they hold at any depth.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Bulk {
    pub nodes: Bound,
    pub bytes: Bound,
}

impl Bulk {
    pub fn plus(&self, other: &Self) -> Self {
        Self { nodes: self.nodes.plus(&other.nodes), bytes: self.bytes.plus(&other.bytes) }
    }

    fn join(&self, other: &Self) -> Self {
        Self { nodes: self.nodes.max(&other.nodes), bytes: self.bytes.max(&other.bytes) }
    }
}

/// What is known of the items of a list, or the values of a map, together.
///
/// None of it falls when something is removed or replaced. So for a map, `lengths` is at least the sum over its keys of
/// the longest that was ever under each.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Share {
    /// Of those that are strings or lists.
    pub lengths: Option<Total>,
    /// If they are pairs, which of their halves `lengths` is about instead.
    pub halves: Option<[bool; 2]>,
    /// Of the longest list that each of them holds.
    pub nested: Option<Total>,
    /// Of the longest string that each of them holds.
    pub texts: Option<Bound>,
    /// Known only while nothing in them has been changed.
    pub bulk: Option<Bulk>,
    /// The characters of a map's keys.
    pub keys: Option<Bound>,
}

impl Share {
    pub const EMPTY: Self = Self {
        lengths: Some(Total::ZERO),
        halves: None,
        nested: Some(Total::ZERO),
        texts: Some(Bound::ZERO),
        bulk: Some(Bulk { nodes: Bound::ZERO, bytes: Bound::ZERO }),
        keys: Some(Bound::ZERO),
    };

    /// The `lengths`, if they are those of the items themselves.
    pub fn own_lengths(&self) -> Option<&Total> {
        self.lengths.as_ref().filter(|_| self.halves.is_none())
    }

    /// For the items of both.
    pub fn plus(&self, more: &Self) -> Self {
        Self {
            lengths: self.own_lengths().zip(more.own_lengths()).map(|(ours, theirs)| ours.plus(theirs)),
            halves: None,
            nested: both(&self.nested, &more.nested, Total::plus),
            texts: both(&self.texts, &more.texts, Bound::plus),
            bulk: both(&self.bulk, &more.bulk, Bulk::plus),
            keys: both(&self.keys, &more.keys, Bound::plus),
        }
    }

    pub fn join(&self, other: &Self) -> Self {
        let alike = self.halves == other.halves;
        Self {
            lengths: both(&self.lengths, &other.lengths, Total::join).filter(|_| alike),
            halves: self.halves.filter(|_| alike),
            nested: both(&self.nested, &other.nested, Total::join),
            texts: both(&self.texts, &other.texts, Bound::max),
            bulk: both(&self.bulk, &other.bulk, Bulk::join),
            keys: both(&self.keys, &other.keys, Bound::max),
        }
    }

    /// Its bounds, each always in the same place.
    pub fn bounds_mut(&mut self) -> [Option<&mut Bound>; 6] {
        let [lengths, nested] = [&mut self.lengths, &mut self.nested].map(|total| Some(&mut total.as_mut()?.most));
        let (nodes, bytes) = self.bulk.as_mut().map(|bulk| (&mut bulk.nodes, &mut bulk.bytes)).unzip();
        [lengths, nested, self.texts.as_mut(), nodes, bytes, self.keys.as_mut()]
    }
}
