//! The path to a misfit, and the words for it. Of several alternatives, the one that was probably meant is followed.

use tollgate_primitives::{Number, clip, grouped};
use tollgate_vm::heap::Heap;
use tollgate_vm::value::{Tag, Value as Raw};

use super::check::{Check, Flaw};
use super::rules::{Field, Limit, Maps, Numbers, Rule, RuleId, Rules};
use crate::convert::{Depth, Refusal, spell_key};

/// The most constants that a message lists.
const MOST_LISTED: usize = 8;

impl Check<'_> {
    /// Why a value does not fit the first rule.
    #[cold]
    pub(super) fn explain(&mut self, value: Raw) -> Refusal {
        // Each level is checked again on the way down.
        self.may_repeat = true;
        self.refusal(value, Rules::ROOT, Depth::TOP)
    }

    fn refusal(&mut self, value: Raw, id: RuleId, depth: Depth) -> Refusal {
        let rule = &self.rules[id];
        let found = depth.with_stack(|| match value.tag {
            Tag::List => self.in_list(value, rule, depth),
            Tag::Map => self.in_map(value, rule, depth),
            _ => None,
        });
        found.unwrap_or_else(|| Refusal::misfit(mismatch(&[rule], value, self.heap)))
    }

    fn in_list(&mut self, list: Raw, rule: &Rule, depth: Depth) -> Option<Refusal> {
        let flaws = rule.lists.iter().filter_map(|form| self.list(list, form, depth).err());
        // The form that took most items.
        let flaw = flaws.max_by_key(|flaw| if let Flaw::Inside(index, _) = flaw { Some(*index) } else { None })?;
        let items = self.heap.items(list);
        match flaw {
            Flaw::Inside(index, id) => Some(self.refusal(items[index], id, depth.next()).at_index(index)),
            Flaw::Long(limit) => Some(Refusal::misfit(too_many(limit, "item", items.len()))),
            _ => None,
        }
    }

    fn in_map(&mut self, map: Raw, rule: &Rule, depth: Depth) -> Option<Refusal> {
        let (rules, heap) = (self.rules, self.heap);
        let wrong_tags: Vec<_> = rule.maps.iter().map(|form| self.wrong_tag(map, form)).collect();
        if let [Some((first, key, value)), _, ..] = wrong_tags[..]
            && let Some(tags) = (wrong_tags.iter())
                .map(|wrong| wrong.filter(|(field, ..)| field.name == first.name).map(|(field, ..)| &rules[field.rule]))
                .collect::<Option<Vec<_>>>()
        {
            return Some(Refusal::misfit(mismatch(&tags, value, heap)).at_key(key, heap));
        }
        let flaws = rule.maps.iter().zip(&wrong_tags).filter_map(|(form, wrong_tag)| {
            let flaw = self.map(map, form, depth).err()?;
            Some(((wrong_tag.is_some(), !matches!(flaw, Flaw::Inside(..))), form, flaw))
        });
        let (_, form, flaw) = flaws.min_by_key(|&(remoteness, ..)| remoteness)?;
        let entry = |index| heap.entries(map).nth(index);
        Some(match flaw {
            Flaw::Long(limit) => Refusal::misfit(too_many(limit, "key", heap.map_len(map))),
            Flaw::Crowded(limit) => {
                let declared = form.fields.iter().filter(|field| heap.has_text_key(map, &field.name)).count();
                Refusal::misfit(too_many(limit, "undeclared key", heap.map_len(map) - declared))
            }
            Flaw::Incomplete => {
                let missing =
                    form.fields.iter().find(|field| field.required && !heap.has_text_key(map, &field.name))?;
                Refusal::misfit("this required key is missing").at_field(&missing.name)
            }
            Flaw::Stray(index) => stray(entry(index)?.0, form, heap),
            Flaw::Key(index, id) => {
                let (key, _) = entry(index)?;
                Refusal::misfit(format_args!("as a key, {}", mismatch(&[&rules[id]], key, heap))).at_key(key, heap)
            }
            Flaw::Inside(index, id) => {
                let (key, value) = entry(index)?;
                self.refusal(value, id, depth.next()).at_key(key, heap)
            }
        })
    }

    /// A tag of a form that a map has another value for, with its key and that value.
    fn wrong_tag<'form>(&self, map: Raw, form: &'form Maps) -> Option<(&'form Field, Raw, Raw)> {
        self.heap.entries(map).filter(|(key, _)| key.is_string()).find_map(|(key, value)| {
            let field = form.field(&self.heap.bytes(key))?;
            let rule = &self.rules[field.rule];
            (rule.is_tag() && !rule.admits(value, self.heap)).then_some((field, key, value))
        })
    }
}

fn stray(key: Raw, form: &Maps, heap: &Heap) -> Refusal {
    let message = if key.is_string() {
        let near = tollgate_syntax::closest(&heap.text(key), form.fields.iter().map(|field| &*field.name));
        let hint = near.map(|name| format!("; did you mean {name:?}?")).unwrap_or_default();
        format!("the schema allows no such key{hint}")
    } else {
        format!("expected a string as a key, as in JSON, found {}", spell_key(key))
    };
    Refusal::misfit(message).at_key(key, heap)
}

fn too_many(limit: Limit, thing: &str, found: usize) -> String {
    let (plural, source) =
        (if limit.most == 1 { "" } else { "s" }, if limit.is_cap { ", which is the cap" } else { "" });
    format!("expected at most {} {thing}{plural}{source}, found {}", grouped(limit.most as u64), grouped(found as u64))
}

/// Why none of some rules admits a value, which is a container only if they have no form for its type.
fn mismatch(rules: &[&Rule], value: Raw, heap: &Heap) -> String {
    let (found, number) = (shown(value, heap), heap.number(value));
    let texts = rules.iter().flat_map(|rule| &rule.texts).max_by_key(|texts| texts.characters.most);
    if let Some(texts) = texts.filter(|_| value.is_string()) {
        return match (heap.char_len(value), value.byte_len()) {
            (characters, _) if characters > texts.characters.most => {
                too_many(texts.characters, "character", characters)
            }
            (characters, bytes) if texts.ascii && characters < bytes => {
                format!("expected only ASCII, as the schema's pattern does, found {found}")
            }
            (_, bytes) => too_many(texts.bytes, "byte", bytes),
        };
    }
    if let Some(number) = number {
        let nearest = number.to_float();
        let mut around = rules.iter().flat_map(|rule| rule.around(nearest));
        match (number, &rules.iter().flat_map(|rule| &rule.ranges).collect::<Vec<_>>()[..]) {
            _ if !nearest.is_finite() => return format!("found {found}, which is no number of JSON's"),
            (Number::Decimal(decimal), _) if around.any(|own| !own.whole || decimal.is_integer()) => {
                return format!("found the decimal {found}, which fits only a schema `with_decimals`");
            }
            (_, [only]) if nearest > only.high => return format!("expected at most {}, found {found}", end(only.high)),
            (_, [only]) if nearest < only.low => return format!("expected at least {}, found {found}", end(only.low)),
            _ => {}
        }
    }
    match expected(rules, number.is_some()) {
        Some(expected) => format!("expected {expected}, found {found}"),
        None => format!("the schema allows no value here, found {found}"),
    }
}

/// All that some rules admit, unless that is nothing.
fn expected(rules: &[&Rule], with_ends: bool) -> Option<String> {
    let numbers = |range: &Numbers| {
        let from = if with_ends && range.low > f64::MIN { format!(" from {}", end(range.low)) } else { String::new() };
        let to = if with_ends && range.high < f64::MAX { format!(" up to {}", end(range.high)) } else { String::new() };
        format!("{}{from}{to}", if range.whole { "an integer" } else { "a number" })
    };
    let mut all: Vec<String> = Vec::new();
    for rule in rules {
        let types = [
            (!rule.texts.is_empty(), "a string"),
            (!rule.lists.is_empty(), "a list"),
            (!rule.maps.is_empty(), "a map"),
            (rule.bool, "a bool"),
            (rule.null, "null"),
        ];
        let own = (rule.literals.iter().map(|text| format!("{:?}", clip(text))))
            .chain(rule.points.iter().map(|point| end(point.low)))
            .chain(rule.ranges.iter().map(numbers))
            .chain(rule.handles.iter().map(|name| format!("a handle <{name}>")))
            .chain(types.iter().filter(|(admitted, _)| *admitted).map(|(_, name)| name.to_string()));
        for one in own {
            if !all.contains(&one) {
                if all.len() == MOST_LISTED {
                    return Some(all.join(", ") + " or another that the schema lists");
                }
                all.push(one);
            }
        }
    }
    let last = all.pop()?;
    Some(if all.is_empty() { last } else { format!("{} or {last}", all.join(", ")) })
}

/// A number of the schema's.
fn end(number: f64) -> String {
    let text = format!("{number:?}");
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

fn shown(value: Raw, heap: &Heap) -> String {
    match heap.number(value) {
        Some(Number::Int(int)) => int.to_string(),
        Some(Number::Float(float)) => format!("{float:?}").to_lowercase(),
        Some(Number::Decimal(decimal)) => decimal.to_string(),
        None if value.is_string() => format!("{:?}", clip(&heap.text(value))),
        None if value.is_key() => spell_key(value),
        None if value.tag == Tag::Handle => format!("the handle <{}>", heap.handle_kind(value).name),
        None => format!("a {}", value.tag.type_name()),
    }
}
