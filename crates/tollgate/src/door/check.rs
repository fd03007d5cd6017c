//! Whether a value fits its rule.
//!
//! **Keys are checked once for each shape.** Maps with the same keys in the same order share a shape, so all that a rule
//! asks of the keys is settled the first time. What remains is a *plan*: the rule for the value at each position.
//!
//! **Alternatives are tried in turn, and the work is kept.** Where a rule has two forms of map, each may walk the whole of
//! what is inside, which would double the time at each level of a recursive schema. So inside a choice, the verdict on a
//! container is remembered if it took more than [`CHEAP_WORK`]. No value is then walked more than a fixed number of times
//! for each rule, however deep it lies.
//!
//! **The size is reckoned on the way, from above.** Most inputs are so far within their cap that this settles it, and no
//! string need be read for its escapes. A value that is looked at twice counts twice, so the same figure measures work.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tollgate_syntax::Arrange;
use tollgate_vm::heap::{Heap, ShapeId};
use tollgate_vm::value::{Tag, Value as Raw};

use super::rules::{Limit, Lists, Maps, RuleId, Rules, Sure};
use super::size::{MOST_ESCAPE_BYTES, MOST_MEMBER_BYTES};
use crate::convert::Depth;

/// So much is quicker to check again than to remember.
const CHEAP_WORK: u64 = 64 * MOST_MEMBER_BYTES;

/// The most plans and steps that a VM keeps.
const MOST_KEPT: usize = 1 << 15;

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
    /// By the address of a form, which the VM's program keeps alive, and a shape.
    known: FxHashMap<(usize, ShapeId), Result<Plan, Flaw>>,
    steps: Vec<Step>,
}

#[derive(Clone)]
struct Plan {
    /// Its part of [`Plans::steps`].
    steps: Range<usize>,
    /// What such a map adds to [`Check::ceiling`], apart from what its values add.
    ceiling: u64,
}

/// What one value of a map must fit.
struct Step {
    position: u32,
    rule: RuleId,
    /// The rule's own, copied here to be near at hand.
    sure: Sure,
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
    /// No less than the size as compact JSON of all that has been found to fit.
    pub ceiling: u64,
    /// By the offset of a container.
    verdicts: FxHashMap<(usize, RuleId), bool>,
}

impl<'a> Check<'a> {
    pub fn new(rules: &'a Rules, heap: &'a Heap, plans: &'a mut Plans) -> Self {
        if plans.shape_era != heap.shape_era() || plans.is_full() {
            *plans = Plans { shape_era: heap.shape_era(), ..Plans::default() };
        }
        Self { rules, heap, plans, may_repeat: false, ceiling: MOST_MEMBER_BYTES, verdicts: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn fits(&mut self, value: Raw, id: RuleId, depth: Depth) -> bool {
        is_sure(&self.rules[id].sure, value, self.heap, &mut self.ceiling) || self.fits_otherwise(value, id, depth)
    }

    #[inline(always)]
    fn fits_otherwise(&mut self, value: Raw, id: RuleId, depth: Depth) -> bool {
        let rule = &self.rules[id];
        let is_plain = !self.may_repeat && depth.is_shallow();
        match (value.tag, &rule.lists[..], &rule.maps[..]) {
            (Tag::Map, _, [only]) if is_plain => self.map(value, only, depth).is_ok(),
            (Tag::List, [only], _) if is_plain => self.list(value, only, depth).is_ok(),
            (Tag::Map | Tag::List, ..) => self.any_form_fits(value, id, depth),
            _ => rule.admits(value, self.heap),
        }
    }

    #[inline(never)]
    fn any_form_fits(&mut self, value: Raw, id: RuleId, depth: Depth) -> bool {
        if let Some(&verdict) = self.verdicts.get(&(value.low(), id)) {
            return verdict;
        }
        let (rule, before, may_repeat) = (&self.rules[id], self.ceiling, self.may_repeat);
        let (lists, maps) = if value.tag == Tag::List { (&rule.lists[..], &[][..]) } else { (&[][..], &rule.maps[..]) };
        let forms = lists.len() + maps.len();
        self.may_repeat |= forms > 1;
        let verdict = depth.with_stack(|| {
            lists.iter().any(|form| self.list(value, form, depth).is_ok())
                || maps.iter().any(|form| self.map(value, form, depth).is_ok())
        });
        self.may_repeat = may_repeat;
        self.ceiling += forms as u64;
        if may_repeat && self.ceiling - before > CHEAP_WORK {
            self.verdicts.insert((value.low(), id), verdict);
        }
        verdict
    }

    #[inline(never)]
    pub fn list(&mut self, list: Raw, form: &Lists, depth: Depth) -> Result<(), Flaw> {
        let (items, sure) = (self.heap.items(list), &self.rules[form.items].sure);
        if items.len() > form.len.most {
            return Err(Flaw::Long(form.len));
        }
        self.ceiling += items.len() as u64 * MOST_MEMBER_BYTES;
        for (index, &item) in items.iter().enumerate() {
            if !is_sure(sure, item, self.heap, &mut self.ceiling)
                && !self.fits_otherwise(item, form.items, depth.next())
            {
                return Err(Flaw::Inside(index, form.items));
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub fn map(&mut self, map: Raw, form: &Maps, depth: Depth) -> Result<(), Flaw> {
        let (heap, (shape, first)) = (self.heap, self.heap.layout(map));
        let key = (std::ptr::from_ref(form).addr(), shape);
        let Plan { steps, ceiling } = match self.plans.known.get(&key) {
            Some(Ok(plan)) => plan.clone(),
            Some(&Err(flaw)) => return Err(flaw),
            None => return self.unplanned(map, form, key, depth),
        };
        self.ceiling += ceiling;
        for step in steps {
            let Step { position, rule, ref sure } = self.plans.steps[step];
            let value = heap.slot(first + position as usize);
            if !is_sure(sure, value, heap, &mut self.ceiling) && !self.fits_otherwise(value, rule, depth.next()) {
                return Err(Flaw::Inside(position as usize, rule));
            }
        }
        Ok(())
    }

    /// Checks a map for which there is no plan yet, or can be none.
    #[cold]
    #[inline(never)]
    fn unplanned(&mut self, map: Raw, form: &Maps, key: (usize, ShapeId), depth: Depth) -> Result<(), Flaw> {
        let (rules, heap) = (self.rules, self.heap);
        let entry_ceiling = |key: Raw| MOST_MEMBER_BYTES + MOST_ESCAPE_BYTES * key.byte_len() as u64;
        if key.1 == ShapeId::DICTIONARY || self.plans.is_full() {
            return each_entry(rules, heap, map, form, |_, (key, value), id| {
                self.ceiling += entry_ceiling(key);
                self.fits(value, id, depth.next())
            });
        }
        let Plans { known, steps, .. } = self.plans;
        let (first, mut ceiling) = (steps.len(), 0);
        let planned = each_entry(rules, heap, map, form, |position, (key, _), rule| {
            ceiling += entry_ceiling(key);
            steps.push(Step { position: position as u32, rule, sure: rules[rule].sure });
            true
        });
        // Tags go first, so that a wrong alternative is left at once.
        steps[first..].arrange_by_key(|step| !rules[step.rule].is_tag());
        known.insert(key, planned.map(|()| Plan { steps: first..steps.len(), ceiling }));
        self.map(map, form, depth)
    }
}

/// Whether a value is among those that are sure to fit. Every value comes here first, so a long string is reckoned here.
#[inline(always)]
fn is_sure(sure: &Sure, value: Raw, heap: &Heap, ceiling: &mut u64) -> bool {
    match value.tag {
        Tag::Int => sure.has_int(value),
        Tag::Short => sure.has_text(value, heap),
        Tag::Text | Tag::Symbol => {
            *ceiling += MOST_ESCAPE_BYTES * value.byte_len() as u64;
            sure.has_text(value, heap)
        }
        _ => false,
    }
}

/// Checks all that a form asks of a map's keys, and asks `fits` about each entry, with its index and its value's rule.
fn each_entry(
    rules: &Rules,
    heap: &Heap,
    map: Raw,
    form: &Maps,
    mut fits: impl FnMut(usize, (Raw, Raw), RuleId) -> bool,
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
        if !fits(index, (key, value), id) {
            return Err(Flaw::Inside(index, id));
        }
    }
    if required < form.required { Err(Flaw::Incomplete) } else { Ok(()) }
}
