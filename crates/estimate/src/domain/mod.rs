//! Descriptions of values and of the state of a run.
//!
//! A description stands for a set of real values: "an int from 0 to 9, or null". Everything here keeps one promise: if
//! the operands of an operation are within their descriptions, its result is within the description that is given for
//! it. To be too wide loses closeness, and only to be too narrow is a bug. `docs/bounds.md` has the whole model.

mod bound;
mod container;
mod covers;
mod interval;
mod linear;
mod merge;
mod passes;
#[cfg(test)]
mod properties;
mod rewrite;
mod state;
mod table;
mod text;
mod totals;
mod tree;
mod value;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use self::bound::Bound;
pub(crate) use self::container::{Container, Contents, Kind, MOST_PARTS, Slot};
pub(crate) use self::interval::{EXACT, Interval};
pub(crate) use self::linear::{Linear, Role, Symbol};
pub(crate) use self::merge::{Join, Merge};
pub(crate) use self::passes::Passes;
pub(crate) use self::rewrite::Rewrite;
pub(crate) use self::state::{Object, State};
pub(crate) use self::table::Table;
pub(crate) use self::text::{Alphabet, CHARACTER_BYTES, Text};
pub(crate) use self::totals::{Path, Step};
pub(crate) use self::tree::{Origin, Tree};
pub(crate) use self::value::{Atom, Callable, Kinds, Value, View};
use tollgate_syntax::hashing::HashMap;

use crate::allowance::Allowance;
use crate::outline::USUAL_SIZE;
use crate::reason::{Causes, Reason, Reasons};

/// A moment of the analysis. Symbols, identities, addresses and versions are all numbered by one clock, so "made since
/// this loop began" is one comparison. Zero is no moment.
pub(crate) type Tick = u32;

/// The longest chain of symbols, each bounded by the next.
pub(crate) const MOST_SYMBOL_DEPTH: u32 = 32;

/// A string that is known letter for letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name(pub u32);

pub(crate) struct Spelling {
    pub text: Arc<str>,
    pub chars: usize,
    /// The characters that a literal form may write as an escape.
    pub escapes: usize,
}

/// A place in the script that makes containers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Site(pub u32);

/// What all descriptions share.
pub(crate) struct Context {
    pub allowance: Allowance,
    pub reasons: RefCell<Reasons>,
    clock: Cell<Tick>,
    spellings: RefCell<Vec<Rc<Spelling>>>,
    names: RefCell<HashMap<Arc<str>, Name>>,
    /// Leads from a site toward the first of those whose containers have shared a description with its own.
    leaders: RefCell<HashMap<Site, Site>>,
}

impl Context {
    /// The clock starts after `reserved`.
    pub fn new(allowance: Allowance, reserved: Tick) -> Self {
        let (reasons, spellings, names, leaders) = Default::default();
        Self { allowance, reasons, clock: Cell::new(reserved), spellings, names, leaders }
    }

    /// Spends some steps, and says whether to go on.
    pub fn step(&self, steps: usize) -> bool {
        self.allowance.spend(steps);
        !self.allowance.is_spent()
    }

    pub fn tick(&self) -> Tick {
        let next = self.clock.get().checked_add(1).unwrap_or_else(|| {
            self.allowance.spend(usize::MAX);
            Tick::MAX
        });
        self.clock.set(next);
        next
    }

    pub fn cause(&self, reason: Reason) -> Causes {
        self.allowance.spend(2);
        self.reasons.borrow_mut().cause(reason)
    }

    pub fn name(&self, text: &str) -> Name {
        self.allowance.spend(1 + text.len() / 32);
        let (mut names, mut spellings) = (self.names.borrow_mut(), self.spellings.borrow_mut());
        names.get(text).copied().unwrap_or_else(|| {
            let escapes = text.chars().filter(|&next| matches!(next, '"' | '\\') || !matches!(next, ' '..='~')).count();
            let (name, text) = (Name(spellings.len() as u32), Arc::<str>::from(text));
            spellings.push(Rc::new(Spelling { chars: text.chars().count(), escapes, text: Arc::clone(&text) }));
            *names.entry(text).or_insert(name)
        })
    }

    pub fn spelling(&self, name: Name) -> Rc<Spelling> {
        Rc::clone(&self.spellings.borrow()[name.0 as usize])
    }

    /// A new symbol for a size, which means nothing outside `scope`, or with none, outside what is now being analysed.
    pub fn size(&self, scope: Option<Tick>, upper: &Bound, mean: f64, role: Role) -> Rc<Symbol> {
        Rc::new(self.symbol(scope, upper.natural().floor(), mean, role))
    }

    /// A symbol that is whole and not negative, to be made something else by the caller if need be.
    pub fn symbol(&self, scope: Option<Tick>, upper: Bound, mean: f64, role: Role) -> Symbol {
        self.allowance.spend(6);
        let upper = if upper.symbols().any(|symbol| symbol.depth >= MOST_SYMBOL_DEPTH) { upper.plain() } else { upper };
        let total = if let Role::Member { total, .. } = &role { Some(&**total) } else { None };
        let depth = upper.symbols().chain(total.into_iter().flat_map(Bound::symbols)).map(|it| it.depth + 1).max();
        let (id, mean, depth) = (self.tick(), mean.min(upper.most), depth.unwrap_or(0));
        Symbol { id, scope: scope.unwrap_or(id), least: 0.0, upper, mean, is_whole: true, depth, role }
    }

    /// The site that stands for all those whose containers have shared a description with this one's.
    pub fn leader(&self, mut site: Site) -> Site {
        let mut leaders = self.leaders.borrow_mut();
        while let Some(&next) = leaders.get(&site) {
            let after = leaders.get(&next).copied().unwrap_or(next);
            leaders.insert(std::mem::replace(&mut site, after), after);
        }
        site
    }

    /// Notes that one description stands for the containers of two sites, and gives the site that it is to name.
    pub fn unite(&self, one: Site, other: Site) -> Site {
        if one == other || one == Site::default() || other == Site::default() {
            return one.max(other);
        }
        let (one, other) = (self.leader(one), self.leader(other));
        if one != other {
            self.leaders.borrow_mut().insert(one.max(other), one.min(other));
        }
        one.min(other)
    }
}
