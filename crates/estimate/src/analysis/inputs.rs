//! Data that comes from outside the script, and values of which nothing is known.

use std::sync::Arc;

use tollgate_ir::{GlobalId, HostName};

use super::Analysis;
use crate::domain::{Address, Atom, Bound, Interval, Kind, Kinds, Object, Range, Share, State, Text, Value};
use crate::ledger::Aim;
use crate::outline::{Form, Length, NodeId, Outline};
use crate::reason::{Cause, Reason};

/// The least integer that JSON is read as a decimal for.
const FIRST_DECIMAL: f64 = i64::MAX as f64;

/// Whether each node stands for just one value, being reached only once and only through fields.
fn single_nodes(outline: &Outline) -> Vec<bool> {
    let (mut single, mut reached) = (vec![true; outline.nodes.len()], vec![false; outline.nodes.len()]);
    let mut pending = vec![(NodeId(0), true)];
    while let Some((NodeId(id), alone)) = pending.pop() {
        let again = std::mem::replace(&mut reached[id], true);
        if again && !single[id] {
            continue;
        }
        single[id] = alone && !again;
        for form in &outline.nodes[id].forms {
            match form {
                &Form::List { items, .. } => pending.push((items, false)),
                Form::Map { fields, others, .. } => {
                    pending.extend(fields.iter().map(|field| (field.node, single[id])));
                    pending.extend(others.map(|(_, values)| (values, false)));
                }
                _ => {}
            }
        }
    }
    single
}

impl Analysis<'_> {
    /// A value of an outline. Its paths start with `root`.
    pub(super) fn instantiate(&mut self, state: &mut State, outline: &Outline, root: &str) -> Value {
        self.caps = outline.caps;
        let (mut values, mut containers) = (Vec::with_capacity(outline.nodes.len()), Vec::new());
        for (node, single) in outline.nodes.iter().zip(single_nodes(outline)) {
            let (path, mut value) = (Arc::from([root, &node.path].concat()), Value::never());
            for form in node.forms.iter() {
                self.allowance.spend(2 * value.weight());
                if self.allowance.is_spent() {
                    return Value::never();
                }
                if let Form::List { .. } | Form::Map { .. } = form {
                    // It keeps the heap in order while the objects that refer to each other are made.
                    let address = self.reserve();
                    state.heap.set(address, Object::cell(Value::never()));
                    containers.push((address, form, Arc::clone(&path), single));
                    value.include(&address.into());
                } else {
                    value.include(&self.scalar(state, form, &path));
                }
            }
            values.push(value);
        }
        for (address, form, path, single) in containers {
            let object = self.container(form, &path, &values);
            self.place_at(state, address, Object { many: !single, ..object });
        }
        values.swap_remove(0)
    }

    fn lacking(&mut self, path: &Arc<str>, keyword: &'static str) -> Bound {
        Bound::open(self.reasons.cause(Reason::Lacks(Arc::clone(path), keyword)))
    }

    fn length(&mut self, length: Length, path: &Arc<str>, keyword: &'static str) -> Bound {
        match self.aim {
            Aim::Typical => Bound::count(length.usual),
            Aim::Worst => {
                let cap = match keyword {
                    "maxItems" => self.caps.items,
                    "maxLength" => self.caps.length.map(|chars| chars.saturating_mul(4)),
                    _ => None,
                };
                let most = length.most.or(cap).into_iter().chain(self.caps.input).min();
                most.map_or_else(|| self.lacking(path, keyword), Bound::count)
            }
        }
    }

    fn scalar(&mut self, state: &mut State, form: &Form, path: &Arc<str>) -> Value {
        let typical = self.aim == Aim::Typical;
        match *form {
            Form::Any(openness) => {
                let cause = self.reasons.cause(openness.reason(Arc::clone(path)));
                self.any_data(state, &Bound::open(cause), Value::never())
            }
            Form::Bool { usual: Some(truth) } if typical => Value::truth(truth, !truth),
            Form::Bool { .. } => Kinds::BOOL.into(),
            Form::Number { usual: (low, high, ints), .. } if typical => Value::number(
                if ints { Kinds::INT } else { Kinds::FLOAT },
                Interval::around(low).join(&Interval::around(high)),
            ),
            Form::Number { low, high, whole, decimals, .. } => {
                let mut end = |end: f64, keyword| {
                    if end.is_finite() { Bound::at(end.ceil() as i64) } else { self.lacking(path, keyword) }
                };
                // Even an `integer` may be written `1.0`, and is then read as a float.
                let floats = if whole { Kinds::WHOLE_FLOAT } else { Kinds::FLOAT };
                let kinds = Kinds::INT | floats | Kinds::DECIMAL.when(decimals || high >= FIRST_DECIMAL);
                Value::number(kinds, Interval { up: end(high, "maximum"), down: end(-low, "minimum") })
            }
            Form::Literal(ref text) => {
                let name = self.name(text);
                self.known_text([name])
            }
            Form::Text { chars, bytes, ascii, ref usual } => {
                let (chars, bytes) = (self.length(chars, path, "maxLength"), self.length(bytes, path, "maxLength"));
                let mut text = Text::new(&chars, &bytes, if typical { bytes.exceeds(&chars) } else { !ascii });
                if typical && !usual.is_empty() {
                    let mut names: Vec<_> = usual.iter().map(|usual| self.name(usual)).collect();
                    names.sort();
                    text.known = Some(names.into());
                }
                text.into()
            }
            Form::Null | Form::List { .. } | Form::Map { .. } => Kinds::NULL.into(),
        }
    }

    fn container(&mut self, form: &Form, path: &Arc<str>, values: &[Value]) -> Object {
        let (len, fields, others) = match form {
            &Form::List { len, items } => {
                return Object::list(self.length(len, path, "maxItems"), values[items.0].clone());
            }
            Form::Map { len, fields, others } => (*len, fields, *others),
            _ => return Object::cell(Value::never()),
        };
        let typical = self.aim == Aim::Typical;
        let mut map = Object::record(fields.iter().map(|field| {
            let missing = Kinds::ABSENT.when(!(field.required || typical && field.usual));
            (self.name(&field.name), values[field.node.0].join(&missing.into()))
        }));
        map.share = Share::default();
        let Some((keys, items)) = others.filter(|_| !typical || fields.is_empty()) else {
            return Object { len: len.most.map_or(map.len.clone(), |most| map.len.min(&Bound::count(most))), ..map };
        };
        let items = values[items.0].clone();
        // If nothing says what the other properties are, that explains more than their number or their names do.
        let undescribed = items.text.as_ref().filter(|_| items.addresses().count() == 2).map(|text| text.bytes.clone());
        let undescribed = undescribed.filter(|bytes| bytes.is_open() && !typical);
        let mut keys = values[keys.0].text.clone().map_or(Value::never(), Value::from);
        if let Some(text) = keys.text.as_mut().filter(|text| text.bytes.is_open()) {
            *text = Text::of_bytes(
                &undescribed.clone().unwrap_or_else(|| self.lacking(path, "propertyNames with a maxLength")),
            );
        }
        let len = undescribed.filter(|_| len.most.is_none()).unwrap_or_else(|| self.length(len, path, "maxProperties"));
        Object { len, keys, items, ..map }
    }

    /// Any JSON value in which no length is over `size`, or else `more`, at every depth.
    pub(super) fn any_data(&mut self, state: &mut State, size: &Bound, more: Value) -> Value {
        let (list, map, size) = (self.reserve(), self.reserve(), size.unlinked());
        let text = Value::from(Text::of_bytes(&self.usual(size.clone())));
        let numbers = Interval::open(if size.is_open() { size.cause } else { Cause::COMPUTED });
        let scalars = Value::number(Kinds::NULL | Kinds::BOOL | Kinds::NUMBER, numbers);
        let value = Value::any_of([&scalars, &text, &list.into(), &map.into(), &more]);
        let (parsed, len) = (size.limit().map(|_| size.size()), self.usual(size));
        let keys = if more.is_never() { text } else { text.join(&scalars.without(Kinds::INEXACT)) };
        self.place_at(state, list, Object { many: true, parsed, ..Object::list(len.clone(), value.clone()) });
        self.place_at(state, map, Object { many: true, parsed, ..Object::dictionary(len, keys, value.clone()) });
        value
    }

    /// A value of the host's, or the result of one of its functions.
    pub(super) fn host_data(&mut self, state: &mut State, item: HostName) -> Value {
        let (hosts, is_result) = (self.setting.hosts, matches!(item, HostName::Function(_)));
        let name = hosts.name(item);
        let Some(outline) = hosts.outline(item) else {
            let reason = if is_result { Reason::HostResult(name.into()) } else { Reason::Undescribed(name.into()) };
            let size = Bound::open(self.reasons.cause(reason));
            return self.any_data(state, &size, Kinds::TEMPORAL.into());
        };
        self.instantiate(state, outline, &[name, if is_result { "(…)" } else { "" }].concat())
    }

    /// Any value at all.
    pub(super) fn unknown(&mut self, state: &mut State, cause: Cause) -> Value {
        let range = Range { len: Bound::open(cause), items: Interval::open(cause) };
        let more = [Kinds::TEMPORAL.into(), range.into(), Atom::Regex(None).into(), Atom::Unknown(cause).into()];
        self.any_data(state, &Bound::open(cause), Value::any_of(&more))
    }

    /// Allows for code that may have changed anything, and gives what it may have returned.
    pub(super) fn havoc(&mut self, state: &mut State, cause: Cause) -> Value {
        let (earlier, unknown) = (state.heap.clone(), self.unknown(state, cause));
        if self.aim == Aim::Typical {
            return unknown;
        }
        let any_key = Value { atoms: Default::default(), range: None, ..unknown.clone() };
        for (address, object) in earlier.iter() {
            let mut object =
                Object { fewest: 0, share: Share::default(), parsed: None, keys_of: None, ..Object::clone(object) };
            let unset = object.items.may_be(Kinds::ABSENT);
            match object.kind {
                Kind::Closure(_) => continue,
                Kind::Thunk(_) if !unset => continue,
                Kind::Cell if self.is_constant(address) && !unset => continue,
                Kind::Cell | Kind::Thunk(_) => object.items.include(&unknown),
                Kind::Struct(_) => object.parts.iter_mut().for_each(|(_, field)| field.include(&unknown)),
                Kind::List | Kind::Map => {
                    let keys =
                        if object.kind == Kind::Map { any_key.join(&self.keys_of(&object)) } else { Value::never() };
                    let items = object.contents().join(&unknown);
                    object = Object { len: Bound::open(cause), parts: Vec::new(), keys, items, many: true, ..object };
                }
            }
            self.write(state, address, object);
        }
        unknown
    }

    fn is_constant(&self, address: Address) -> bool {
        (address.0 as usize) < self.program.globals.len() && !self.assigned.contains(&GlobalId(address.0))
    }
}
