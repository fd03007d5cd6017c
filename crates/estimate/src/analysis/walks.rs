//! The builtins that call a function for each item, as loops whose locals are the walk's own state.

use tollgate_cost::Walk;
use tollgate_ir::{Local, step_price};

use super::Analysis;
use super::formulas::Call;
use super::loops::{Course, Exits, Target};
use crate::domain::{Bound, Locals, State, Value};

/// The total of a `fold`.
const TOTAL: Local = Local(0);

impl Analysis<'_> {
    /// The receiver is the first argument.
    pub(super) fn walk(&mut self, state: &mut State, walk: Walk, arguments: Vec<Value>) -> Value {
        let (source, function) = (arguments[0].clone(), arguments[if walk == Walk::Fold { 2 } else { 1 }].clone());
        let step = Bound::count(step_price(self.program.prices, walk));
        let tests = matches!(walk, Walk::Filter | Walk::Any | Walk::All | Walk::Count | Walk::Find);
        let returned = (!tests && !matches!(walk, Walk::Each | Walk::Fold)).then(|| self.new_list(state, Vec::new()));

        let (mut entry, earlier, place) =
            (State { locals: Locals::default(), ..state.clone() }, self.thrown.take(), self.place);
        if walk == Walk::Fold {
            entry.locals.set(TOTAL, arguments[1].clone());
        }
        let course = Course::over(self, &state.heap, &source, false, place.span);
        let mut exits = self.repeat(entry, &course, &mut |this, mut state, focus| {
            this.place = place;
            this.charge(&mut state, &step);
            let item = this.items_of(&state.heap, &source);
            let item = this.cut_down(&mut state, &course, item, focus);
            let mut exits = Exits::new();
            if item.is_never() {
                return exits;
            }
            let given = state.locals.get(TOTAL).map(|total| Value::clone(total)).into_iter().chain([item]);
            this.may_fail(&state);
            let result = this.call_value(&mut state, &function, &given.collect::<Vec<_>>());
            if result.is_never() {
                this.fail(&state, 1.0);
            } else {
                match &returned {
                    Some(list) => this.push(&mut state, list, &result),
                    None if walk == Walk::Fold => state.locals.set(TOTAL, result),
                    None => {}
                }
                this.may_fail(&state);
                exits.insert(Target::Again, state);
            }
            exits.extend(this.thrown.take().map(|thrown| (Target::Escape, thrown)));
            exits
        });
        (self.thrown, self.place) = (earlier, super::Place { made: place.made + MADE_IN_A_PASS, ..place });

        let Some(done) = exits.remove(&Target::Done) else { return Value::never() };
        let total = done.locals.get(TOTAL).map(|total| Value::clone(total));
        *state = State { locals: std::mem::take(&mut state.locals), ..done };
        let call = Call { returned, ..Call::new(arguments) };
        let price = self.reading(&state.heap, &call).price(walk.builtin().formula()).plus(&step);
        self.charge(state, &price);
        self.may_fail(state);
        // Part of the formula is paid item by item, so a walk that fails may have paid it too.
        if let Some(mut failed) = exits.remove(&Target::Escape) {
            self.charge(&mut failed, &price);
            self.throw(State { locals: state.locals.clone(), ..failed });
        }
        match (walk, total, &call.returned) {
            (_, Some(total), _) => total,
            (Walk::Map, _, Some(list)) => list.clone(),
            _ => self.result(state, walk.builtin(), &call),
        }
    }
}

/// Keeps the sites of what a walk makes at its end apart from those of its passes.
const MADE_IN_A_PASS: u32 = 1 << 10;
