//! What the outcome of a test shows.
//!
//! There is one mechanism. To *narrow* a value is to note a closer description under its identity, and then to narrow in
//! turn whatever it was worked out from. `if input.name.len() > 50 { throw … }` narrows the bool, then the two sides of
//! the comparison, then the string whose length was taken, and then the map that it is a field of.

use std::rc::Rc;

use tollgate_ir::{BinaryOperator, Test};

use super::Analysis;
use super::comparisons::{Outcome, equal_to, outcome};
use super::identities::Term;
use crate::domain::{
    Atom, Bound, Contents, Interval, Kind, Kinds, Object, Rewrite, Role, Slot, State, Text, Tick, Tree, Value,
};

/// The most terms that one narrowing goes back through, and the most containers among them.
const MOST_TERMS: u32 = 12;
const TERMS_PER_CONTAINER: u32 = 3;

/// The most facts that a path keeps.
const MOST_FACTS: usize = 32;

/// A missing member is read as null in some places and as absent in others, under one identity.
fn null_or_absent(value: &Value) -> Value {
    if value.may_be(Kinds::NULL | Kinds::ABSENT) {
        Value { constant: None, ..value.or(Kinds::NULL | Kinds::ABSENT) }
    } else {
        value.clone()
    }
}

/// A bound on one operand of a sum, from bounds on the sum and on the negative of the other operand. Unless the sum is
/// exact, it is given only where rounding is far below a thousandth.
fn undone(sum: &Bound, other: &Bound, is_exact: bool) -> Bound {
    let is_small = |end: &Bound| end.most.abs() < f64::from(u32::MAX);
    match sum.plain().plus(&other.plain()) {
        end if is_exact => end,
        end if is_small(sum) && is_small(other) => end.offset(0.001),
        _ => Bound::at(f64::INFINITY),
    }
}

impl Analysis<'_> {
    /// The state on one way out of a branch, unless no run takes it.
    pub(super) fn supposing(&self, state: &State, test: Test, value: &Value, holds: bool) -> Option<State> {
        let mut state = state.clone();
        let only = |kinds: Kinds| if holds { value.only(kinds) } else { value.without(kinds) };
        let other_than = |is_sure: &dyn Fn(&Atom) -> bool| Value {
            atoms: value.atoms.iter().filter(|atom| !is_sure(atom)).cloned().collect(),
            ..value.clone()
        };
        let narrower = match test {
            Test::True | Test::Compare(_) => value.only(if holds { Kinds::TRUE } else { Kinds::FALSE }),
            Test::Null => only(Kinds::NULL),
            Test::Absent => only(Kinds::ABSENT),
            Test::Struct(id) if holds => self.of_kind(&state, value, |kind| kind == Kind::Struct(id)),
            Test::Struct(id) => other_than(&|atom| self.kind_of(&state, atom) == Some(Kind::Struct(id))),
            Test::List { len, or_more } => {
                let wanted = Interval::between(len.into(), if or_more { f64::INFINITY } else { len.into() });
                let lists = self.of_kind(&state, value, |kind| kind == Kind::List);
                let own = self.length(&state, &lists);
                match own {
                    _ if holds => self.with_length(&mut state, &lists, &wanted),
                    Some(own) if own.is_within(&wanted) => {
                        other_than(&|atom| self.kind_of(&state, atom) == Some(Kind::List))
                    }
                    // A list that does not fit is longer or shorter, and sometimes it is plain which.
                    Some(own)
                        if value.sole().is_some() && value.unknown_causes().is_none() && own.low() >= wanted.low() =>
                    {
                        self.with_length(&mut state, value, &Interval::between(wanted.high() + 1.0, f64::INFINITY))
                    }
                    _ => value.clone(),
                }
            }
        };
        self.narrow(&mut state, value, &narrower, MOST_TERMS).then_some(state)
    }

    /// Narrows a bool, and says whether it can be that.
    pub(super) fn assume(&self, state: &mut State, value: &Value, truth: bool) -> bool {
        self.narrow(state, value, &value.only(if truth { Kinds::TRUE } else { Kinds::FALSE }), MOST_TERMS)
    }

    /// Notes that a value is within `narrower`, and says whether it can be. `fuel` is how many more terms to go through.
    fn narrow(&self, state: &mut State, value: &Value, narrower: &Value, fuel: u32) -> bool {
        if narrower.is_never() || value.identity == 0 || !self.context.step(3) {
            return !narrower.is_never();
        }
        let known = null_or_absent(narrower).with_identity(value.identity);
        let known = state.known.get(value.identity).map_or(known.clone(), |earlier| known.meet(earlier));
        state.known.set(value.identity, known);
        let (Some(term), Some(fuel)) = (self.term(value), fuel.checked_sub(1)) else { return true };
        let truth = [Kinds::FALSE, Kinds::TRUE].into_iter().position(|truth| narrower.is_only(truth)).map(|at| at == 1);
        let to = |state: &mut State, value: &Value, narrower: &dyn Fn(&Value) -> Value| {
            let value = state.resolve(value);
            self.narrow(state, &value, &narrower(&value), fuel)
        };
        let is = |truth: bool| move |value: &Value| value.only(if truth { Kinds::TRUE } else { Kinds::FALSE });
        match (&*term, truth) {
            (Term::Not(operand), Some(truth)) => to(state, operand, &is(!truth)),
            (Term::Compare(operator, lhs, rhs), Some(truth)) => {
                self.compared(state, *operator, [lhs, rhs], truth, fuel)
            }
            (Term::Between([number, low, high], operator), Some(true)) => {
                to(state, number, &|number| number.only(Kinds::NUMBER))
                    && self.compared(state, BinaryOperator::GreaterEqual, [number, low], true, fuel)
                    && self.compared(state, *operator, [number, high], true, fuel)
            }
            (Term::Among { wanted, items, when }, _) if truth == Some(*when) => {
                to(state, wanted, &|it| equal_to(it, items))
            }
            (Term::Has { entry, when }, _) if truth == Some(*when) => to(state, entry, &|it| it.without(Kinds::ABSENT)),
            (Term::Has { entry, .. }, Some(_)) if self.inspector.is_some() => {
                to(state, entry, &|it| it.only(Kinds::ABSENT))
            }
            (Term::Type(subject), _) => {
                let subject = state.resolve(subject);
                let typed = self.of_types(state, &subject, narrower);
                self.narrow(state, &subject, &typed, fuel)
            }
            (Term::Len(owner, version), _)
                if let Some(len) = narrower.ints()
                    && version.is_some()
                    && *version == self.version(state, owner) =>
            {
                let owner = state.resolve(owner);
                let narrower = self.with_length(state, &owner, &len);
                self.narrow(state, &owner, &narrower, fuel)
            }
            (&Term::Search(ref text, shortest), _) if !narrower.may_be(Kinds::NULL | Kinds::FALSE) => {
                let text = state.resolve(text).only_text();
                let narrower = self.with_length(state, &text, &Interval::between(shortest, f64::INFINITY));
                self.narrow(state, &text, &narrower, fuel)
            }
            (Term::Plus(lhs, rhs) | Term::Minus(lhs, rhs), _)
                if let Some(whole) =
                    narrower.number.as_deref().filter(|_| narrower.is_only(Kinds::NUMBER.without(Kinds::NAN))) =>
            {
                let [Some(left), Some(right)] = [lhs, rhs].map(|side| state.resolve(side).number) else { return false };
                let ranges = match *term {
                    Term::Plus(..) => [(whole.clone(), right.negated()), (whole.clone(), left.negated())],
                    _ => [(whole.clone(), Interval::clone(&right)), (whole.negated(), Interval::clone(&left))],
                };
                [lhs, rhs].into_iter().zip(ranges).all(|(side, (whole, other))| {
                    let range = whole.zip(&other, |whole, other| undone(whole, other, narrower.is_only(Kinds::INT)));
                    to(state, side, &|side| side.meet(&Value::number(Kinds::NUMBER, range.clone())))
                })
            }
            (&Term::Member(ref owner, Some((kind, part))), _)
                if let Some(fuel) = fuel.checked_sub(TERMS_PER_CONTAINER) =>
            {
                // Only a smaller size is worth carrying in the container too.
                let is_sized = narrower.number.is_some() || !narrower.is_only(Kinds::ALL | Kinds::ABSENT);
                let is_news = is_sized && !narrower.or(value.kinds.without(Kinds::NUMBER)).covers(value, self.context);
                let owner = state.resolve(owner);
                !is_news
                    || self.version(state, &owner) != Some(0)
                    || self.narrow(
                        state,
                        &owner,
                        &self.holding(&owner, kind, Slot::Part(part), &null_or_absent(narrower)),
                        fuel,
                    )
            }
            (Term::Every { source, item, when }, _)
                if truth == Some(*when) && self.version(state, source) == Some(0) =>
            {
                to(state, source, &|it| self.holding(it, Kind::List, Slot::Items, item))
            }
            (Term::Either(ways), Some(truth)) if let Some((known, there)) = &ways[usize::from(truth)] => {
                for identity in known.differences(&state.known).into_iter().filter(|_| self.context.step(1)) {
                    let Some(shown) = known.get(identity) else { continue };
                    state.known.set(identity, state.known.get(identity).map_or(shown.clone(), |own| own.meet(shown)));
                }
                to(state, there, &is(truth))
            }
            _ => true,
        }
    }

    fn compared(
        &self,
        state: &mut State,
        operator: BinaryOperator,
        sides: [&Value; 2],
        truth: bool,
        fuel: u32,
    ) -> bool {
        let [lhs, rhs] = sides.map(|side| state.resolve(side));
        let Some(Outcome { sides: [left, right], room }) = outcome(operator, truth, &lhs, &rhs) else { return false };
        let is_anchored = |bound: &Bound| bound.symbols().any(|symbol| matches!(symbol.role, Role::Anchor));
        if let Some([one, other]) = room.filter(|room| room.iter().any(is_anchored) && state.facts.len() < MOST_FACTS) {
            // A limit may be closer by its form or by its number.
            let plain = |end: &Bound| if is_anchored(end) { end.clone() } else { end.plain() };
            let facts = [one.plus(&other), plain(&one).plus(&plain(&other))];
            state.facts.extend(facts.into_iter().filter(|fact| fact.linear.is_some()));
            state.facts.extend([one, other].into_iter().filter(|limit| limit.is_open() && limit.linear.is_none()));
        }
        self.narrow(state, &lhs, &left, fuel) && self.narrow(state, &rhs, &right, fuel)
    }

    /// Notes that a size is at least `least` on this path.
    pub(super) fn witness(&self, state: &mut State, size: &Bound, least: f64) {
        // In a recursion, to turn a fixed cost into a rate would leave no rate that the inner calls could keep to.
        if size.linear.is_some() && least > 0.0 && self.calls.borrow().assumptions.is_empty() {
            let witness = size.natural().divided(least);
            if witness.form().mean() < state.witness.as_ref().map_or(1.0, |known| known.form().mean()) {
                state.witness = Some(witness);
            }
        }
    }

    /// The part of a value whose length, if it has one, is within some limits. An object of the heap is narrowed there.
    fn with_length(&self, state: &mut State, value: &Value, len: &Interval) -> Value {
        let (context, mut narrower, is_followed) = (self.context, value.clone(), state.chaos.is_none());
        if let Some(own) = self.length(state, value) {
            self.witness(state, &own.up, len.low());
        }
        let text = |text: &Text| text.meet(&Text { chars: len.clone(), known: None, ..text.clone() });
        narrower.text = value.text.as_deref().and_then(text).map(Rc::new);
        let contents = |own: &Contents| {
            Some(Contents { len: own.len.meet(len), ..own.clone() })
                .filter(|it| !it.len.is_empty())
                .map(|it| it.seal(context))
        };
        let is_patched = !self.patches(state).is_empty();
        let mut object = |address: Tick| {
            let own = state.heap.get(address).filter(|object| value.atoms.len() == 1 && object.is_single());
            if let Some((own, body)) = own.and_then(|own| Some((own, own.body()?))) {
                let all = Contents { items: contents(body)?.into(), ..Contents::clone(&own.all) }.seal(context);
                state.heap.set(address, Object { all, version: own.version });
            }
            Some(Atom::Object(address))
        };
        let atom = |atom: &Atom| match atom {
            Atom::Frozen(own) => contents(own).map(Atom::Frozen),
            // What is known of a tree is of the data as it came, which a write may have changed.
            Atom::Tree(_) if is_patched => Some(atom.clone()),
            Atom::Tree(own) => {
                let tree = Tree { len: own.len.meet(&len.map(Bound::plain)), ..Tree::clone(own) };
                (!tree.len.is_empty()).then(|| Atom::Tree(Rc::new(tree)))
            }
            Atom::Object(address) => object(*address),
            Atom::Callable(_) | Atom::Unknown(_) => Some(atom.clone()),
        };
        if is_followed {
            narrower.atoms = value.atoms.iter().filter_map(atom).collect();
        }
        narrower
    }

    /// The part of a value that has nothing outside `held` in a slot, if it is a container of this kind.
    fn holding(&self, value: &Value, kind: Kind, slot: Slot, held: &Value) -> Value {
        if held.has_objects() {
            return value.clone();
        }
        let (context, mut narrower) = (self.context, value.clone());
        let plain = Value { constant: None, ..held.rewritten(&Rewrite::leaving(1), context) };
        for atom in &mut narrower.atoms {
            match &*atom {
                Atom::Tree(tree) if tree.kind == kind => {
                    let limit = tree.limit(slot).map_or(plain.clone(), |earlier| earlier.meet(&plain));
                    *atom = Atom::Tree(Rc::new(tree.meet(&Tree { limits: vec![(slot, limit)], ..Tree::clone(tree) })));
                }
                Atom::Frozen(own) if own.kind == kind => {
                    let mut contents = Contents::clone(own);
                    let parts =
                        contents.parts.iter_mut().filter(|part| slot == Slot::Items || slot == Slot::Part(part.0));
                    let all = parts.map(|part| &mut part.1).chain((slot == Slot::Items).then_some(&mut contents.items));
                    all.for_each(|own| {
                        *own = Some(own.meet(&plain)).filter(|it| !it.is_never()).unwrap_or(own.clone())
                    });
                    *atom = Atom::Frozen(contents.seal(context));
                }
                _ => {}
            }
        }
        narrower
    }
}
