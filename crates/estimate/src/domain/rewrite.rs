//! Changing every bound, identity or address in a description that was made since some moment.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Atom, Bound, Container, Contents, Context, Text, Tick, Tree, Value};

pub(crate) struct Rewrite<'a> {
    /// What is older than this is left as it is. Any later identity is forgotten, as is every view.
    pub from: Tick,
    /// What becomes of a bound that has a symbol of such a scope.
    pub bound: Box<dyn Fn(&Bound) -> Bound + 'a>,
    pub addresses: BTreeMap<Tick, Tick>,
    /// What has been rewritten, with the original, since one container may be reached in very many ways.
    done: RefCell<FxHashMap<*const Container, [Rc<Container>; 2]>>,
}

impl<'a> Rewrite<'a> {
    pub fn new(from: Tick, bound: impl Fn(&Bound) -> Bound + 'a) -> Self {
        Self { from, bound: Box::new(bound), addresses: BTreeMap::new(), done: RefCell::default() }
    }

    /// For what outlives a pass or a call that began at `from`.
    pub fn leaving(from: Tick) -> Self {
        Self::new(from, move |bound| bound.eliminated(from))
    }

    pub fn of(&self, bound: &Bound) -> Bound {
        if bound.linear.is_some() && bound.newest() >= self.from { (self.bound)(bound) } else { bound.clone() }
    }
}

impl Value {
    pub fn rewritten(&self, how: &Rewrite<'_>, context: &Context) -> Self {
        if self.newest() < how.from || !context.step(3) {
            return self.clone();
        }
        let text = |text: &Rc<Text>| {
            Rc::new(Text { chars: text.chars.map(|end| how.of(end)), bytes: how.of(&text.bytes), ..Text::clone(text) })
        };
        let atom = |atom: &Atom| match atom {
            Atom::Frozen(container) => Atom::Frozen(Container::rewritten(container, how, context)),
            Atom::Tree(tree) => Atom::Tree(Rc::new(Tree { size: how.of(&tree.size), ..Tree::clone(tree) })),
            Atom::Object(address) => Atom::Object(*how.addresses.get(address).unwrap_or(address)),
            Atom::Callable(_) | Atom::Unknown(_) => atom.clone(),
        };
        let mut value = Self {
            kinds: self.kinds,
            identity: if self.identity < how.from { self.identity } else { 0 },
            number: self.number.as_ref().map(|number| Rc::new(number.map(|end| how.of(end)))),
            text: self.text.as_ref().map(text),
            atoms: self.atoms.iter().map(atom).collect(),
            view: None,
            constant: self.constant,
        };
        value.atoms.sort_by_key(Atom::key);
        value.atoms.dedup_by_key(|atom| atom.key());
        value
    }
}

impl Container {
    pub fn rewritten(this: &Rc<Self>, how: &Rewrite<'_>, context: &Context) -> Rc<Self> {
        if this.newest < how.from {
            return Rc::clone(this);
        } else if let Some([_, done]) = how.done.borrow().get(&Rc::as_ptr(this)) {
            return Rc::clone(done);
        }
        let contents = Contents {
            len: this.len.map(|end| how.of(end)),
            parts: this.parts.iter().map(|(key, part)| (*key, part.rewritten(how, context))).collect(),
            keys: this.keys.rewritten(how, context),
            items: this.items.rewritten(how, context),
            totals: this.totals.iter().map(|(path, total)| (path.clone(), how.of(total))).collect(),
            ..***this
        };
        let done = contents.seal(context);
        how.done.borrow_mut().insert(Rc::as_ptr(this), [this, &done].map(Rc::clone));
        done
    }
}
