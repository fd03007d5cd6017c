//! Doing something once for each item of a container, and adding up what that takes.
//!
//! *Opening* a container gives one description that stands for the item of any pass. Each size in it that the container
//! has a total for becomes a new symbol, a *share*. If a pass then costs `5 + 2s`, all of them cost five times their
//! number and twice the total.

use std::rc::Rc;

use super::linear::multiply_up;
use super::{Bound, Contents, Context, Interval, Linear, Rewrite, Role, Slot, Symbol, Tick, Value};

#[derive(Clone)]
pub(crate) struct Passes {
    /// The scope of the symbols that belong to these passes. Any later one belongs to a single pass.
    pub start: Tick,
    /// How many there are.
    pub count: Bound,
    /// How many came before this one.
    pub index: Rc<Symbol>,
}

impl Passes {
    pub fn new(context: &Context, count: &Bound) -> Self {
        let (start, count) = (context.tick(), count.natural().floor());
        let index =
            context.size(Some(start), &count.offset(-1.0), (count.mean() - 1.0).max(0.0) / 2.0, Role::Sum(None));
        Self { start, count, index }
    }

    /// The key and the item of any pass, where each pass has another of a container's entries.
    pub fn open(&self, container: &Contents, context: &Context) -> (Value, Value) {
        let (mut key, mut item) = (container.any_key(context), container.any_item(context));
        let of_parts =
            (container.totals.is_empty() && container.parts.len() > 1).then(|| container.all_totals(context));
        for (path, total) in of_parts.as_ref().unwrap_or(&container.totals) {
            let held = if path.slot() == Slot::Keys { &mut key } else { &mut item };
            let [each, total] = [&held.measure(&path.1, context), total].map(|it| it.eliminated(self.start).natural());
            let says_more = total.linear.is_some() || total.most < multiply_up(each.most, self.count.most);
            if says_more && total.symbols().chain(each.symbols()).all(|symbol| symbol.depth < super::MOST_SYMBOL_DEPTH)
            {
                let (upper, mean) = (each.min(&total), total.mean() / self.count.mean().max(1.0));
                let share = context.size(Some(self.start), &upper, mean, Role::Share(total));
                *held = held.limited(&path.1, &Bound::of(&share), context);
            }
        }
        (key, item)
    }

    /// A list of the items of all the lists that the passes make, each of which is within `made`.
    pub fn gather(&self, made: &Contents, context: &Context) -> Contents {
        let items = made.any_item(context).rewritten(&Rewrite::leaving(self.start), context);
        let mut list = Contents::list(Interval::up_to(self.sum(&made.len.up)), items);
        list.totals = list.totals_by(context, |path| self.sum(&made.total(path, context)));
        list
    }

    /// A bound on the sum, over the passes, of a quantity that is not negative and is within `each` in every one.
    pub fn sum(&self, each: &Bound) -> Bound {
        let is_summed = |symbol: &Symbol| matches!(symbol.role, Role::Share(_) | Role::Sum(None));
        let each = each.without(|symbol| symbol.scope > self.start || symbol.scope == self.start && !is_summed(symbol));
        let crude = self.count.times(&each.plain());
        let Some(linear) = each.natural().linear else { return crude };
        let (mut same, mut summed) = (Linear::constant(linear.constant), Bound::ZERO);
        for (symbol, coefficient) in &linear.terms {
            let count = self.count.most;
            match &symbol.role {
                _ if symbol.scope != self.start => same.add_term(symbol, *coefficient, 1.0),
                Role::Share(total) => summed = summed.plus(&total.scaled(coefficient.max(0.0))),
                // The mean of the index. With a falling coefficient this counts on every pass being made, which does no
                // harm: the form is nowhere negative.
                _ if *coefficient > 0.0 || self.count.linear.is_none() && count.is_finite() => {
                    same.add(&Linear::constant((count - 1.0).max(0.0) / 2.0), *coefficient);
                }
                _ => {}
            }
        }
        let same = Bound::new(f64::INFINITY, Some(same), each.causes.and(&self.count.causes));
        self.count.times(&same).plus(&summed).min(&crude).floor()
    }
}
