//! Compiling regexes and searching with them. A pattern that comes from the cache is charged as if it were compiled.

use std::sync::Arc;

use tollgate_cost::Rate;
use tollgate_primitives::Regex;
use tollgate_primitives::regex::{Mode, Pattern, Scratch, glob_pattern, parse_steps};

use super::Call;
use super::pieces::Pieces;
use super::reshape::list_of;
use crate::data::saturate;
use crate::fault::Result;
use crate::heap::{Heap, KeyOrigin};
use crate::runtime::{Runtime, Till};
use crate::value::Value;

const MOST_CACHED: usize = 32;
const MOST_CACHED_BYTES: usize = 64 << 10;

/// The regexes that were compiled last, and space for searches.
#[derive(Default)]
pub(crate) struct RegexCache {
    /// Oldest first.
    compiled: Vec<Arc<Regex>>,
    pub(crate) scratch: Scratch,
}

/// Pays for steps as they mount up, so that how they are batched does not change their price.
struct Steps<'a> {
    till: &'a mut Till,
    count: u64,
    paid: u64,
}

impl<'a> Steps<'a> {
    fn new(till: &'a mut Till) -> Self {
        Self { till, count: 0, paid: 0 }
    }

    #[inline]
    fn pay(&mut self, steps: u64) -> Result<()> {
        self.count = self.count.saturating_add(steps);
        self.till.pay_up_to(Rate::RegexStep, self.count, &mut self.paid)
    }
}

pub(super) fn compile(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let pattern = call.string(rt, 0)?;
    let regex = compiled(&rt.heap, &mut rt.till, rt.regexes.get_or_insert_default(), &rt.heap.text(pattern))?;
    rt.heap.new_regex(regex)
}

pub(super) fn glob(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let glob = call.paid_string(rt, 0, Rate::TextRead)?;
    let separator = call.has(1).then(|| call.string(rt, 1)).transpose()?;
    if separator.is_some_and(|separator| rt.heap.char_len(separator) != 1) {
        return Err(call.wrong_value(rt, 1, "one character"));
    }
    let separator = separator.and_then(|separator| rt.heap.text(separator).chars().next());
    let pattern = glob_pattern(&rt.heap.text(glob), separator)?;
    let regex = compiled(&rt.heap, &mut rt.till, rt.regexes.get_or_insert_default(), &pattern)?;
    rt.heap.new_regex(regex)
}

fn compiled(heap: &Heap, till: &mut Till, cache: &mut RegexCache, text: &str) -> Result<Arc<Regex>> {
    let (cache, mut steps) = (&mut cache.compiled, Steps::new(till));
    steps.pay(parse_steps(text.len()))?;
    Ok(if let Some(regex) = cache.iter().find(|regex| regex.pattern() == text) {
        steps.pay(regex.weight().build_steps)?;
        Arc::clone(regex)
    } else {
        let pattern = Pattern::parse(text)?;
        steps.pay(pattern.weight().build_steps)?;
        heap.check_room(saturate(pattern.weight().build_bytes))?;
        let regex = Arc::new(pattern.build()?);
        if regex.bytes() <= MOST_CACHED_BYTES {
            if cache.len() == MOST_CACHED {
                cache.remove(0);
            }
            cache.push(Arc::clone(&regex));
        }
        regex
    })
}

/// What a method of a regex works with.
struct Search<'a> {
    heap: &'a Heap,
    regex: &'a Regex,
    text: &'a str,
    scratch: &'a mut Scratch,
    steps: Steps<'a>,
}

/// Runs `work` on the receiver and the text after it.
fn search<T>(rt: &mut Runtime, call: Call<'_>, work: impl FnOnce(Search<'_>) -> Result<T>) -> Result<T> {
    let text = call.string(rt, 1)?;
    let Runtime { heap, till, regexes, .. } = rt;
    let scratch = &mut regexes.get_or_insert_default().scratch;
    heap.take_room(scratch.growth_for(heap.regex(call.get(0))))?;
    scratch.reserve_for(heap.regex(call.get(0)));
    work(Search { heap, regex: heap.regex(call.get(0)), text: &heap.text(text), scratch, steps: Steps::new(till) })
}

pub(super) fn test(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    search(rt, call, |Search { regex, text, scratch, mut steps, .. }| {
        regex.test(text, scratch, &mut |count| steps.pay(count)).map(Value::bool)
    })
}

pub(super) fn find(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let found = search(rt, call, |Search { regex, text, scratch, mut steps, .. }| {
        regex.find(text, scratch, &mut |count| steps.pay(count))
    })?;
    found.map_or(Ok(Value::NULL), |part| rt.heap.substring(call.get(1), part))
}

pub(super) fn find_all(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    Pieces::cut(rt, call.get(1), |rt, pieces| {
        search(rt, call, |Search { heap, regex, text, scratch, mut steps }| {
            let mut matches = regex.matches(text, Mode::Whole, scratch);
            while let Some(part) = matches.next(&mut |count| steps.pay(count))? {
                pieces.push(heap, steps.till, text.as_bytes(), part)?;
            }
            Ok(())
        })
    })
}

pub(super) fn split(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    Pieces::cut(rt, call.get(1), |rt, pieces| {
        search(rt, call, |Search { heap, regex, text, scratch, mut steps }| {
            let mut parts = regex.split(text, scratch);
            while let Some(part) = parts.next(&mut |count| steps.pay(count))? {
                pieces.push(heap, steps.till, text.as_bytes(), part)?;
            }
            Ok(())
        })
    })
}

pub(super) fn replace(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let template = call.string(rt, 2)?;
    let replaced = search(rt, call, |Search { heap, regex, text, scratch, mut steps }| {
        regex
            .replace(text, &heap.text(template), scratch, &mut |count| steps.pay(count), |bytes| heap.check_room(bytes))
    })?;
    rt.heap.new_text(&replaced)
}

pub(super) fn captures(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    let maps = group_maps(rt, call, 1)?;
    Ok(rt.heap.item(maps, 0).unwrap_or_default())
}

pub(super) fn captures_all(rt: &mut Runtime, call: Call<'_>) -> Result<Value> {
    group_maps(rt, call, usize::MAX)
}

/// A list of the groups of each match, one match after another.
fn groups(rt: &mut Runtime, call: Call<'_>, most_matches: usize) -> Result<Value> {
    Pieces::cut(rt, call.get(1), |rt, pieces| {
        search(rt, call, |Search { heap, regex, text, scratch, mut steps }| {
            let mut matches = regex.matches(text, Mode::Groups, scratch);
            for _ in 0..most_matches {
                let Some(captures) = matches.next_captures(&mut |count| steps.pay(count))? else { break };
                for group in 0..regex.group_count() {
                    if let Some(part) = captures.get(group) {
                        steps.till.pay_whole_chunks(Rate::TextMade, part.len())?;
                        pieces.push(heap, steps.till, text.as_bytes(), part)?;
                    } else {
                        pieces.push_value(heap, steps.till, Value::NULL)?;
                    }
                }
            }
            Ok(())
        })
    })
}

/// A list of a map for each match, from the numbers and then the names of the groups to their text.
fn group_maps(rt: &mut Runtime, call: Call<'_>, most_matches: usize) -> Result<Value> {
    let groups = groups(rt, call, most_matches)?;
    let regex = Arc::clone(rt.heap.regex(call.get(0)));
    let (width, heap) = (regex.group_count(), &mut rt.heap);
    let matches = (heap.list_len(groups) / width) as u64;
    if matches == 0 {
        return Ok(groups);
    }
    let name_bytes: usize = regex.named_groups().map(|(name, _)| name.len()).sum();
    rt.till.pay_many(Rate::NewKey, matches * (width + regex.named_groups().len()) as u64)?;
    rt.till.pay_many(Rate::TextMade, matches * name_bytes as u64)?;
    let mut keys: Vec<_> = (0..width).map(|group| (Value::int(group as i64), group)).collect();
    for (name, group) in regex.named_groups() {
        keys.push((heap.new_text(name)?, group));
    }
    keys[width..].sort_unstable_by_key(|&(_, group)| group);
    list_of(heap, matches, |heap, index| {
        let map = heap.new_dictionary(keys.len())?;
        for &(key, group) in &keys {
            let text = heap.items(groups)[index as usize * width + group];
            heap.add_key(map, key, text, KeyOrigin::Data)?;
        }
        Ok(map)
    })
}
