//! A map from numbers whose copies share all that they have in common.
//!
//! The analysis copies its state at every branch and compares states at every merge. With this, a copy is free and a
//! comparison takes time only for what differs. It is a Patricia trie, and so at most 33 nodes deep.

use std::rc::Rc;

#[derive(Clone)]
enum Node<T> {
    Leaf(u32, T),
    /// Keys that agree with `prefix` above `bit`, split by that bit.
    Fork {
        prefix: u32,
        bit: u32,
        sides: [Rc<Node<T>>; 2],
    },
}

#[derive(Clone)]
pub(crate) struct Table<T>(Option<Rc<Node<T>>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Clone> Node<T> {
    /// Its prefix and its bit, which for a leaf are its key and zero.
    fn span(&self) -> (u32, u32) {
        match *self {
            Self::Leaf(key, _) => (key, 0),
            Self::Fork { prefix, bit, .. } => (prefix, bit),
        }
    }

    /// If it is a fork that covers all of a narrower span: the side that does, and the other.
    fn toward(&self, (key, narrower): (u32, u32)) -> Option<[&Rc<Self>; 2]> {
        let Self::Fork { prefix, bit, sides } = self else { return None };
        let side = usize::from(key & bit != 0);
        (narrower < *bit && (key ^ prefix) & !(bit | (bit - 1)) == 0).then(|| [&sides[side], &sides[1 - side]])
    }

    /// Two nodes whose spans are apart, as one.
    fn link(one: Rc<Self>, other: Rc<Self>) -> Rc<Self> {
        let (key, other_key) = (one.span().0, other.span().0);
        let bit = 1 << (key ^ other_key).ilog2();
        let sides = if key & bit == 0 { [one, other] } else { [other, one] };
        Rc::new(Self::Fork { prefix: key & !(bit | (bit - 1)), bit, sides })
    }

    fn link_any(one: Option<Rc<Self>>, other: Option<Rc<Self>>) -> Option<Rc<Self>> {
        one.into_iter().chain(other).reduce(Self::link)
    }

    fn set(this: &mut Rc<Self>, key: u32, value: T) {
        if this.span() == (key, 0) {
            *this = Rc::new(Self::Leaf(key, value));
        } else if this.toward((key, 0)).is_none() {
            *this = Self::link(Rc::clone(this), Rc::new(Self::Leaf(key, value)));
        } else if let Self::Fork { bit, sides, .. } = Rc::make_mut(this) {
            Self::set(&mut sides[usize::from(key & *bit != 0)], key, value);
        }
    }

    fn without(this: &Rc<Self>, key: u32) -> Option<Rc<Self>> {
        match this.toward((key, 0)) {
            Some([near, far]) => Self::link_any(Self::without(near, key), Some(Rc::clone(far))),
            None => (this.span() != (key, 0)).then(|| Rc::clone(this)),
        }
    }

    fn keys(&self, out: &mut Vec<u32>) {
        match self {
            Self::Leaf(key, _) => out.push(*key),
            Self::Fork { sides, .. } => sides.iter().for_each(|side| side.keys(out)),
        }
    }

    fn differences(one: &Rc<Self>, other: &Rc<Self>, out: &mut Vec<u32>) {
        match (&**one, &**other) {
            _ if Rc::ptr_eq(one, other) => {}
            (Self::Fork { sides: own, .. }, Self::Fork { sides, .. }) if one.span() == other.span() => {
                own.iter().zip(sides).for_each(|(one, other)| Self::differences(one, other, out));
            }
            _ if one.span() == other.span() => one.keys(out),
            _ if let Some([near, far]) = one.toward(other.span()) => {
                far.keys(out);
                Self::differences(near, other, out);
            }
            _ if other.toward(one.span()).is_some() => Self::differences(other, one, out),
            _ => [one, other].into_iter().for_each(|node| node.keys(out)),
        }
    }

    fn common(one: &Rc<Self>, other: &Rc<Self>, merge: &mut dyn FnMut(&T, &T) -> T) -> Option<Rc<Self>> {
        match (&**one, &**other) {
            _ if Rc::ptr_eq(one, other) => Some(Rc::clone(one)),
            (Self::Fork { sides: own, .. }, Self::Fork { sides, .. }) if one.span() == other.span() => {
                Self::link_any(Self::common(&own[0], &sides[0], merge), Self::common(&own[1], &sides[1], merge))
            }
            (Self::Leaf(key, own), Self::Leaf(other_key, value)) => {
                (key == other_key).then(|| Rc::new(Self::Leaf(*key, merge(own, value))))
            }
            _ if let Some([near, _]) = one.toward(other.span()) => Self::common(near, other, merge),
            _ => Self::common(one, other.toward(one.span())?[0], merge),
        }
    }
}

impl<T: Clone> Table<T> {
    pub fn get(&self, key: u32) -> Option<&T> {
        let mut node = self.0.as_ref()?;
        loop {
            match &**node {
                Node::Leaf(own, value) => return (*own == key).then_some(value),
                Node::Fork { bit, sides, .. } => node = &sides[usize::from(key & bit != 0)],
            }
        }
    }

    pub fn set(&mut self, key: u32, value: T) {
        match &mut self.0 {
            Some(root) => Node::set(root, key, value),
            None => self.0 = Some(Rc::new(Node::Leaf(key, value))),
        }
    }

    pub fn remove(&mut self, key: u32) {
        self.0 = self.0.as_ref().and_then(|root| Node::without(root, key));
    }

    pub fn keys(&self) -> Vec<u32> {
        self.differences(&Self::default())
    }

    /// The keys that either has set or removed since they were one table, in order.
    pub fn differences(&self, other: &Self) -> Vec<u32> {
        let mut keys = Vec::new();
        match (&self.0, &other.0) {
            (Some(one), Some(other)) => Node::differences(one, other, &mut keys),
            (one, other) => one.iter().chain(other).for_each(|root| root.keys(&mut keys)),
        }
        keys.sort_unstable();
        keys
    }

    /// Whether one is an unchanged copy of the other.
    pub fn is(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    /// The keys that both have. `merge` gives the value where they may differ.
    pub fn common(&self, other: &Self, mut merge: impl FnMut(&T, &T) -> T) -> Self {
        Self(self.0.as_ref().zip(other.0.as_ref()).and_then(|(one, other)| Node::common(one, other, &mut merge)))
    }
}
