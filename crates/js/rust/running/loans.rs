//! What a machine and JavaScript have lent each other, by id: handles to the host's objects, and callbacks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use tollgate::{Callback, Handle};

/// What a handle holds: the id under which JavaScript keeps the object.
pub struct Lent(pub u32);

/// A new version of a plugin shares those of the old.
#[derive(Default)]
pub struct Loans {
    /// One for each object, so that a script finds two mentions of it equal.
    pub handles: RefCell<BTreeMap<u32, Handle<Lent>>>,
    pub callbacks: RefCell<BTreeMap<u32, Callback>>,
    next_callback: Cell<u32>,
}

thread_local! {
    /// Those of the machine that is being served. Serde has no way to pass them along.
    static CURRENT: RefCell<Rc<Loans>> = RefCell::default();
}

/// Does some work in which data is converted for the machine that has these loans.
pub fn with<T>(loans: &Rc<Loans>, work: impl FnOnce() -> T) -> T {
    let outer = CURRENT.replace(Rc::clone(loans));
    let result = work();
    CURRENT.set(outer);
    result
}

pub fn handle(id: u32, kind: &str) -> Handle<Lent> {
    let new = || Handle::named(kind, Lent(id));
    CURRENT.with_borrow(|loans| loans.handles.borrow_mut().entry(id).or_insert_with(new).clone())
}

/// Keeps a callback for JavaScript, and gives its id.
pub fn keep(callback: &Callback) -> u32 {
    CURRENT.with_borrow(|loans| {
        let id = loans.next_callback.replace(loans.next_callback.get().wrapping_add(1));
        loans.callbacks.borrow_mut().insert(id, callback.clone());
        id
    })
}

impl Loans {
    /// Forgets the handles that no script holds, and gives the ids of the others.
    pub fn sweep(&self) -> Vec<u32> {
        let mut handles = self.handles.borrow_mut();
        handles.retain(|_, handle| handle.holders() > 1);
        handles.keys().copied().collect()
    }

    pub fn forget_stale_callbacks(&self) {
        self.callbacks.borrow_mut().retain(|_, callback| !callback.is_stale());
    }
}
