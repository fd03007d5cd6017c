//! Whether a value fits its rule.
//!
//! **Keys are checked once for each shape.** Maps with the same keys in the same order share a shape, so all that a rule
//! asks of the keys is settled the first time. What remains is a *plan*: the rule for the value at each position.
//!
//! **Alternatives are tried in turn, and the work is kept.** Where a rule has two forms of map, each may walk the whole of
//! what is inside, which would double the time at each level of a recursive schema. So inside a choice, the verdict on a
//! container is remembered if it took more than [`CHEAP_WORK`]. No value is then walked more than a fixed number of times
//! for each rule, however deep it lies.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tollgate_vm::heap::{Heap, ShapeId};
use tollgate_vm::value::{Tag, Value as Raw};

use super::rules::{Limit, Lists, Maps, RuleId, Rules};
use crate::convert::Depth;

/// So many values are quicker to check again than to remember.
const CHEAP_WORK: usize = 64;

/// The most plans and steps that a VM keeps.
const MOST_KEPT: usize = 1 << 16;

/// Why a list or map does not fit one form. A `usize` is the index of an item or an entry.
#[derive(Clone, Copy)]
pub(super) enum Flaw {
    /// It has too many items or keys.
    Long(Limit),
    /// It has too many keys that are not fields.
    Crowded(Limit),
    /// It lacks a required field.
    Incomplete,
    /// A key is no string, or no field of a map that allows no other.
    Stray(usize),
    /// A key does not fit this rule.
    Key(usize, RuleId),
    /// A value does not fit this rule.
    Inside(usize, RuleId),
}

/// One VM's plans, which stay warm from run to run as its shapes do.
#[derive(Default)]
pub(crate) struct Plans {
    shape_era: u64,
    /// By the address of a form, which the VM's program keeps alive, and a shape: its part of `steps`.
    known: FxHashMap<(usize, ShapeId), Result<Range<usize>, Flaw>>,
    /// The position of a value in its map, and its rule.
    steps: Vec<(u32, RuleId)>,
}

impl Plans {
    fn is_full(&self) -> bool {
        self.known.len() + self.steps.len() >= MOST_KEPT
    }
}

/// The check of one value that the host gave, during which the heap stands still.
pub(super) struct Check<'a> {
    pub rules: &'a Rules,
    pub heap: &'a Heap,
    plans: &'a mut Plans,
    /// Whether what is being checked may come to be checked again.
    pub may_repeat: bool,
    /// About how many values have been looked at while that was so.
    work: usize,
    /// By the offset of a container.
    verdicts: FxHashMap<(usize, RuleId), bool>,
}

impl<'a> Check<'a> {
    pub fn new(rules: &'a Rules, heap: &'a Heap, plans: &'a mut Plans) -> Self {
        if plans.shape_era != heap.shape_era() || plans.is_full() {
            *plans = Plans { shape_era: heap.shape_era(), ..Plans::default() };
        }
        Self { rules, heap, plans, may_repeat: false, work: 0, verdicts: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn fits(&mut self, value: Raw, id: RuleId, depth: Depth) -> bool {
        match value.tag {
            Tag::List | Tag::Map => self.container_fits(value, id, depth),
            _ => self.rules[id].admits(value, self.heap),
        }
    }

    #[inline(never)]
    fn container_fits(&mut self, value: Raw, id: RuleId, depth: Depth) -> bool {
        let rule = &self.rules[id];
        match (value.tag, &rule.lists[..], &rule.maps[..]) {
            _ if self.may_repeat || !depth.is_shallow() => depth.with_stack(|| self.any_form_fits(value, id, depth)),
            (Tag::Map, _, [only]) => self.map(value, only, depth).is_ok(),
            (Tag::List, [only], _) => self.list(value, only, depth).is_ok(),
            _ => self.any_form_fits(value, id, depth),
        }
    }

    #[inline(never)]
    fn any_form_fits(&mut self, value: Raw, id: RuleId, depth: Depth) -> bool {
        if let Some(&verdict) = self.verdicts.get(&(value.low(), id)) {
            return verdict;
        }
        let (rule, before) = (&self.rules[id], self.work);
        let (lists, maps, len) = match value.tag {
            Tag::List => (&rule.lists[..], &[][..], self.heap.list_len(value)),
            _ => (&[][..], &rule.maps[..], self.heap.map_len(value)),
        };
        let forms = lists.len() + maps.len();
        let may_repeat = self.may_repeat;
        self.may_repeat |= forms > 1;
        let verdict = lists.iter().any(|form| self.list(value, form, depth).is_ok())
            || maps.iter().any(|form| self.map(value, form, depth).is_ok());
        self.may_repeat = may_repeat;
        self.work = self.work.wrapping_add(len + forms);
        if may_repeat && self.work.wrapping_sub(before) > CHEAP_WORK {
            self.verdicts.insert((value.low(), id), verdict);
        }
        verdict
    }

    #[inline(always)]
    pub fn list(&mut self, list: Raw, form: &Lists, depth: Depth) -> Result<(), Flaw> {
        let items = self.heap.items(list);
        if items.len() > form.len.most {
            return Err(Flaw::Long(form.len));
        }
        let misfit = items.iter().position(|&item| !self.fits(item, form.items, depth.next()));
        misfit.map_or(Ok(()), |index| Err(Flaw::Inside(index, form.items)))
    }

    #[inline(always)]
    pub fn map(&mut self, map: Raw, form: &Maps, depth: Depth) -> Result<(), Flaw> {
        let (shape, first) = self.heap.layout(map);
        let key = (std::ptr::from_ref(form).addr(), shape);
        let plan = match self.plans.known.get(&key) {
            Some(plan) => plan.clone()?,
            None if shape == ShapeId::DICTIONARY || self.plans.is_full() => return self.unplanned(map, form, depth),
            None => self.plan(map, form, key)?,
        };
        for step in plan {
            let (position, id) = self.plans.steps[step];
            if !self.fits(self.heap.slot(first + position as usize), id, depth.next()) {
                return Err(Flaw::Inside(position as usize, id));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn unplanned(&mut self, map: Raw, form: &Maps, depth: Depth) -> Result<(), Flaw> {
        each_entry(self.rules, self.heap, map, form, |_, value, id| self.fits(value, id, depth.next()))
    }

    #[cold]
    fn plan(&mut self, map: Raw, form: &Maps, key: (usize, ShapeId)) -> Result<Range<usize>, Flaw> {
        let Plans { known, steps, .. } = self.plans;
        let first = steps.len();
        let planned = each_entry(self.rules, self.heap, map, form, |position, _, id| {
            steps.push((position as u32, id));
            true
        });
        // Tags go first, so that a wrong alternative is left at once.
        steps[first..].sort_by_key(|&(_, id)| !self.rules[id].is_tag());
        let plan = planned.map(|()| first..steps.len());
        known.insert(key, plan.clone());
        plan
    }
}

/// Checks all that a form asks of a map's keys, and asks `fits` about each value, with its index and its rule.
fn each_entry(
    rules: &Rules,
    heap: &Heap,
    map: Raw,
    form: &Maps,
    mut fits: impl FnMut(usize, Raw, RuleId) -> bool,
) -> Result<(), Flaw> {
    if heap.map_len(map) > form.len.most {
        return Err(Flaw::Long(form.len));
    }
    let (mut required, mut undeclared) = (0, 0);
    for (index, (key, value)) in heap.entries(map).enumerate() {
        if !key.is_string() {
            return Err(Flaw::Stray(index));
        }
        let id = if let Some(field) = form.field(&heap.bytes(key)) {
            required += usize::from(field.required);
            field.rule
        } else {
            let others = form.others.as_ref().ok_or(Flaw::Stray(index))?;
            undeclared += 1;
            if undeclared > others.count.most {
                return Err(Flaw::Crowded(others.count));
            }
            if !rules[others.keys].admits(key, heap) {
                return Err(Flaw::Key(index, others.keys));
            }
            others.values
        };
        if !fits(index, value, id) {
            return Err(Flaw::Inside(index, id));
        }
    }
    if required < form.required { Err(Flaw::Incomplete) } else { Ok(()) }
}
