//! The forms of the values that fit some schemas all at once, when no choice is left among them.

use crate::outline::HANDLE_KEYWORD;
use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value as Json;

use super::draft::{Draft, Part};
use super::{BYTES_PER_STEP, Cases, Demands, Object, Reader, Reading};
use crate::outline::{Field, Form, Length, Openness, USUAL_SIZE, field_path, pattern, step};

/// The steps of looking for every keyword in one schema.
const KEYWORD_STEPS: usize = 4;

/// The steps of one value of an `enum`. A list of them that is cut to the number of steps left thus spends them all, and
/// is then not relied on.
const CONSTANT_STEPS: usize = 2;

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// Below this, every integer is a float, and so is the next.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

impl<'a> Demands<'a> {
    fn each<T>(&self, name: &str, wanted: &str, read: impl Fn(&'a Json) -> Option<T> + Copy) -> Reading<Vec<T>> {
        self.parts.iter().filter_map(|part| part.read(name, wanted, read).transpose()).collect()
    }

    fn length(&self, name: &str) -> Reading<Length> {
        let whole =
            |json: &Json| json.as_f64().filter(|&count| count >= 0.0 && count.fract() == 0.0).map(|count| count as u64);
        let most = self.each(name, "a whole number that is not negative", whole)?.into_iter().min();
        Ok(Length { most, usual: most.map_or(USUAL_SIZE, |most| most.div_ceil(2)) })
    }

    /// The greatest number that two keywords allow, or with a `sign` of -1 the least.
    ///
    /// A number just within an exclusive limit may have the limit as its nearest float, so only integers are kept off it.
    fn end(&self, [inclusive, exclusive]: [&str; 2], sign: f64, whole: bool) -> Reading<f64> {
        let mut end = f64::INFINITY;
        for part in &self.parts {
            let stated = part.read(inclusive, "a number", Json::as_f64)?;
            let excluded = match part.get(exclusive) {
                Some(Json::Bool(true)) if !(Draft::Six..=Draft::Of2020).contains(&part.draft) => stated,
                Some(Json::Number(number)) if part.draft >= Draft::Six => number.as_f64(),
                _ => None,
            };
            let within = |limit: f64| if whole && limit.abs() < EXACT_INTEGERS { limit.ceil() - 1.0 } else { limit };
            let ends = stated.map(|limit| sign * limit).into_iter().chain(excluded.map(|limit| within(sign * limit)));
            end = ends.fold(end, f64::min);
        }
        // Adding zero turns -0 into 0.
        Ok(sign * end + 0.0)
    }

    /// For each `type`, the names that it lists.
    fn types(&self) -> Reading<Vec<Vec<&'a str>>> {
        let listed = |json: &'a Json| json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
        // In YAML it is easy to leave `null` without its quotes.
        let name =
            |json: &'a Json| json.as_str().or(json.is_null().then_some("null")).filter(|name| TYPES.contains(name));
        let mut all = Vec::new();
        for part in &self.parts {
            // Draft 3 has `any` and schemas among its types, and Swagger has `file`.
            let is_open = |json: &Json| match part.draft {
                Draft::Three => json == "any" || json.is_object(),
                draft => draft == Draft::Unnamed && (json == "any" || json == "file"),
            };
            if part.get("type").is_some_and(|json| !listed(json).iter().any(is_open)) {
                let wanted = "null, boolean, integer, number, string, array, object or a list of those";
                let names =
                    part.read("type", wanted, |json| listed(json).iter().map(name).collect::<Option<Vec<_>>>())?;
                let more = part.is_int_or_string().then_some(["integer", "string"]);
                all.push(names.into_iter().flatten().chain(more.into_iter().flatten()).collect());
            }
        }
        Ok(all)
    }
}

impl<'a> Reader<'a> {
    /// The forms that fit demands with no choice left.
    pub(super) fn settled(&mut self, path: &Arc<str>, demands: &Demands<'a>) -> Reading<Vec<Form>> {
        if let Some(name) = demands.each(HANDLE_KEYWORD, "the name of a type", Json::as_str)?.pop() {
            return Ok(vec![Form::Handle(name.into())]);
        }
        let types = demands.types()?;
        let listed = demands.parts.iter().filter_map(|part| Some(part.get("type")?.as_array()?.len()));
        self.spend(KEYWORD_STEPS * demands.parts.len() + listed.sum::<usize>());
        let allows = |wanted: &[&str]| types.iter().all(|names| names.iter().any(|name| wanted.contains(name)));
        let (chars, items, entries) =
            (demands.length("maxLength")?, demands.length("maxItems")?, demands.length("maxProperties")?);
        let whole = !allows(&["number"]);
        let low = demands.end(["minimum", "exclusiveMinimum"], -1.0, whole)?;
        let high = demands.end(["maximum", "exclusiveMaximum"], 1.0, whole)?;
        let constants = demands.each("const", "a value", |json| Some(std::slice::from_ref(json)))?;
        let listed = demands.each("enum", "a list", |json| json.as_array().map(Vec::as_slice))?;
        if let Some(values) = constants.into_iter().chain(listed).min_by_key(|values| values.len()) {
            return Ok(values.iter().take(self.steps).map(|value| self.constant(path, value)).collect());
        }
        if !demands.parts.iter().any(|part| part.limits()) {
            return Ok(vec![Form::Any(Openness::Undescribed)]);
        }
        let mut forms = Vec::new();
        if allows(&["null"]) {
            forms.push(Form::Null);
        }
        if allows(&["boolean"]) {
            forms.push(Form::Bool { usual: None });
        }
        if allows(&["integer", "number"]) && low <= high {
            let middle =
                if (high - low).is_finite() { low.midpoint(high) } else { high.min(low.max(USUAL_SIZE as f64)) };
            let usual = (low.max(-middle.abs()), middle, whole);
            forms.push(Form::Number { low, high, whole, decimals: false, usual });
        }
        if allows(&["string"]) {
            let patterns = demands.parts.iter().filter_map(|part| part.get("pattern")?.as_str());
            forms.push(self.text(chars, patterns));
        }
        if allows(&["array"]) {
            forms.push(self.list(path, demands, items));
        }
        if allows(&["object"]) {
            forms.push(self.map(path, demands, entries)?);
        }
        Ok(forms)
    }

    /// The strings of so many characters that fit all these patterns.
    fn text(&mut self, mut chars: Length, patterns: impl Iterator<Item = &'a str>) -> Form {
        let mut ascii = false;
        for pattern in patterns {
            self.spend(pattern.len() / 8);
            let Some(longest) = (self.steps > 0).then(|| pattern::longest(pattern)).flatten() else { continue };
            chars = chars.within(Some(longest.chars).filter(|&chars| chars < u64::MAX));
            ascii |= !longest.is_wide;
        }
        let bytes = Length { most: chars.most.map(|most| most.saturating_mul(if ascii { 1 } else { 4 })), ..chars };
        Form::Text { chars, bytes, ascii, usual: Vec::new() }
    }

    fn constant(&mut self, path: &Arc<str>, value: &Json) -> Form {
        self.spend(CONSTANT_STEPS);
        let exactly = |len: usize| Length { most: Some(len as u64), usual: len as u64 };
        crate::with_stack(|| match value {
            _ if self.steps == 0 => Form::Any(Openness::Undescribed),
            Json::Null => Form::Null,
            &Json::Bool(truth) => Form::Bool { usual: Some(truth) },
            Json::Number(number) => {
                let at = number.as_f64().unwrap_or(f64::NAN);
                Form::Number {
                    low: at,
                    high: at,
                    whole: at.fract() == 0.0,
                    decimals: false,
                    usual: (at, at, !number.is_f64()),
                }
            }
            Json::String(string) => {
                self.spend(string.len() / BYTES_PER_STEP);
                Form::Literal(string.as_str().into())
            }
            Json::Array(items) => {
                let forms = items.iter().take(self.steps).map(|item| self.constant(path, item)).collect();
                Form::List { len: exactly(items.len()), items: self.add(Arc::clone(path), forms) }
            }
            Json::Object(entries) => {
                let field = |(name, value): (&String, _)| {
                    self.spend(name.len() / BYTES_PER_STEP);
                    let forms = vec![self.constant(path, value)];
                    Field {
                        name: name.as_str().into(),
                        node: self.add(Arc::clone(path), forms),
                        required: true,
                        usual: true,
                    }
                };
                Form::Map { len: exactly(entries.len()), fields: entries.iter().map(field).collect(), others: None }
            }
        })
    }

    /// An outline does not tell a list's positions apart, so each item of a tuple may fit the schema of any.
    fn list(&mut self, path: &str, demands: &Demands<'a>, mut len: Length) -> Form {
        // The schemas of the first items and of the rest, by the present keywords or by those of the old drafts.
        let halves = |part: Part<'a>| match (part.get("prefixItems"), part.get("items")) {
            (_, Some(Json::Array(first))) => (&first[..], part.get("additionalItems")),
            (Some(Json::Array(first)), rest) => (&first[..], rest),
            (Some(_), _) => (&[][..], None),
            (None, all) => (&[][..], all),
        };
        let (uniform, tuples): (Vec<_>, Vec<_>) =
            demands.parts.iter().map(|&part| (part, halves(part))).partition(|(_, (first, _))| first.is_empty());
        let mut cases = vec![Vec::from_iter(uniform.into_iter().filter_map(|(_, (_, all))| all))];
        if let Some(&(part, (first, rest))) =
            tuples.first().filter(|(_, (first, _))| first.len() * (1 + cases[0].len()) < self.steps)
        {
            len = len.within(rest.is_some_and(|rest| rest == false).then_some(first.len() as u64));
            // To a draft that lacks `prefixItems`, `items` is the schema of the first items too.
            let may_be_old = part.draft == Draft::Unnamed && part.get("items").is_some_and(|all| !all.is_array());
            let has_rest = may_be_old || len.most.is_none_or(|most| most > first.len() as u64);
            let shared = cases.pop().unwrap_or_default();
            let own = first.iter().map(Some).chain(has_rest.then_some(rest));
            cases.extend(own.map(|own| shared.iter().copied().chain(own).collect()));
        }
        Form::List { len, items: self.node(step(path, "[]"), cases) }
    }

    fn map(&mut self, path: &Arc<str>, demands: &Demands<'a>, len: Length) -> Reading<Form> {
        // In draft 3, and in the habits that it left, a property says of itself whether it is required.
        let names = |json: &'a Json| match json {
            Json::Bool(_) => Some(Vec::new()),
            _ => json.as_array()?.iter().map(Json::as_str).collect(),
        };
        let required: Vec<_> = demands.each("required", "a list of names", names)?.into_iter().flatten().collect();
        let properties = demands.each("properties", "an object", Json::as_object)?;
        let named: Vec<_> = properties.into_iter().flat_map(Object::keys).map(String::as_str).collect();
        let steps = required.iter().chain(&named).map(|name| 1 + name.len() / BYTES_PER_STEP).sum::<usize>();
        let (required, named) = (BTreeSet::from_iter(required), BTreeSet::from_iter(named));
        self.spend(steps.saturating_add(named.len().saturating_mul(demands.parts.len())));

        let others = self.other_values(demands);
        let mut fields = Vec::new();
        for &name in named.union(&required) {
            let own = |&part: &Part<'a>| part.get("properties").and_then(|all| all.get(name)).or(additional(part));
            let (path, mut is_required) = (field_path(path, name), required.contains(name));
            let cases = match &others {
                _ if self.steps == 0 => vec![Vec::new()],
                Some(cases) if !named.contains(name) => cases.clone(),
                _ => vec![demands.parts.iter().filter_map(own).collect()],
            };
            if let (true, [schemas]) = (is_required, &cases[..]) {
                let own = self.demand(&path, Demands::default(), schemas.clone());
                is_required = !own.inspect_err(|_| self.place = Arc::clone(&path))?.is_one_way;
            }
            let node = self.node(path, cases);
            fields.push(Field { name: name.into(), node, required: is_required, usual: required.contains(name) });
        }
        let Some(others) = others else { return Ok(Form::Map { len, fields, others: None }) };

        let names: Vec<_> = demands.parts.iter().filter_map(|part| part.get("propertyNames")).collect();
        let keys = match demands.parts.iter().find_map(|&part| by_patterns(part)) {
            Some((patterns, Some(Json::Bool(false)))) if names.is_empty() => {
                let any = Length { most: None, usual: USUAL_SIZE };
                let forms = patterns.keys().map(|pattern| self.text(any, std::iter::once(&**pattern))).collect();
                self.add(step(path, ".keys()[]"), forms)
            }
            _ => self.node(step(path, ".keys()[]"), vec![names]),
        };
        let values = if others.iter().flatten().all(|schema| **schema == true) {
            self.add(Arc::clone(path), vec![Form::Any(Openness::Extensible)])
        } else {
            self.node(step(path, "[]"), others)
        };
        Ok(Form::Map { len, fields, others: Some((keys, values)) })
    }

    /// What the properties that no schema names must fit, unless there may be none.
    fn other_values(&mut self, demands: &Demands<'a>) -> Option<Cases<'a>> {
        let shared: Vec<_> = demands.parts.iter().filter_map(|&part| additional(part)).collect();
        if shared.contains(&&Json::Bool(false)) {
            return None;
        }
        let found = demands.parts.iter().find_map(|&part| by_patterns(part));
        let Some((patterns, rest)) = found.filter(|(patterns, _)| patterns.len() * (1 + shared.len()) < self.steps)
        else {
            return Some(vec![shared]);
        };
        self.spend(patterns.len().saturating_mul(1 + shared.len()));
        let own = patterns.values().map(Some).chain([rest]);
        Some(own.map(|own| shared.iter().copied().chain(own).collect()).collect())
    }
}

/// The schema of every property that a schema does not name, if it has one for them all.
fn additional(part: Part<'_>) -> Option<&Json> {
    part.get("additionalProperties").filter(|_| part.get("patternProperties").is_none())
}

/// The schemas of the properties whose names fit patterns, and that of the rest.
fn by_patterns(part: Part<'_>) -> Option<(&Object, Option<&Json>)> {
    Some((part.get("patternProperties")?.as_object()?, part.get("additionalProperties")))
}
