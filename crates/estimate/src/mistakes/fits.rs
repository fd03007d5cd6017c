//! Whether a value can fit a schema of the host's. A value is taken as JSON would hold it.

use std::sync::Arc;

use super::visits::Visit;
use super::words::{listed, strings};
use crate::domain::{Atom, Container, Kind, Kinds, Name, Value};
use crate::outline::{Field, Form, NodeId, Outline, field_path, step};

/// How many levels of a value are looked at.
const MOST_LEVELS: u32 = 8;

/// Why no value within a description fits.
pub(super) struct Misfit {
    /// From the top of the value, such as `.lines[].sku`.
    path: Arc<str>,
    /// What is said of the part at that path.
    complaint: String,
    pub help: Option<String>,
    /// Whether it is that a map lacks a field.
    pub is_missing: bool,
}

impl Misfit {
    fn at(path: &str, complaint: String) -> Self {
        Self { path: path.into(), complaint, help: None, is_missing: false }
    }

    pub fn message(&self, whole: &str) -> String {
        match self.path.trim_start_matches('.') {
            "" => format!("{whole} {}", self.complaint),
            path => format!("`{path}` in {whole} {}", self.complaint),
        }
    }
}

/// What some forms allow, in words.
fn wanted(forms: &[Form]) -> String {
    let literals: Vec<_> =
        forms.iter().filter_map(|it| if let Form::Literal(text) = it { Some(&**text) } else { None }).collect();
    let word = |form: &Form| match *form {
        Form::Any(_) | Form::Literal(_) => None,
        Form::Null => Some("null".to_owned()),
        Form::Bool { .. } => Some("a bool".to_owned()),
        Form::Number { low, high, .. } if low == high => Some(low.to_string()),
        Form::Number { low, high, whole, .. } => {
            let noun = if whole { "an int" } else { "a number" };
            Some(match (low.is_finite(), high.is_finite()) {
                (true, true) => format!("{noun} from {low} to {high}"),
                (true, false) => format!("{noun} of at least {low}"),
                (false, true) => format!("{noun} of at most {high}"),
                (false, false) => noun.to_owned(),
            })
        }
        Form::Text { chars, .. } => {
            Some(chars.most.map_or("a string".to_owned(), |most| format!("a string of at most {most} characters")))
        }
        Form::List { len, .. } => {
            Some(len.most.map_or("a list".to_owned(), |most| format!("a list of at most {most} items")))
        }
        Form::Map { .. } => Some("a map".to_owned()),
        Form::Handle(ref name) => Some(format!("a handle <{name}>")),
    };
    let mut words: Vec<_> = forms.iter().filter_map(word).take(8).collect();
    words.dedup();
    words.extend((!literals.is_empty()).then(|| format!("one of {}", strings(literals))));
    if words.is_empty() { "left out".to_owned() } else { words.join(" or ") }
}

impl Visit<'_, '_> {
    pub fn misfit(&self, value: &Value, outline: &Outline) -> Option<Misfit> {
        self.misfit_at(value, (outline, NodeId(0)), "", MOST_LEVELS)
    }

    fn misfit_at(&self, value: &Value, (outline, node): (&Outline, NodeId), path: &str, levels: u32) -> Option<Misfit> {
        let (analysis, context, forms) = (self.analysis, self.analysis.context, &outline.nodes[node.0].forms);
        let value = &self.state.resolve(value).without(Kinds::ABSENT);
        let is_open = forms.iter().any(|form| matches!(form, Form::Any(_)));
        if is_open
            || value.is_never()
            || value.unknown_causes().is_some()
            || levels == 0
            || !context.step(4 + forms.len())
        {
            return None;
        }
        let known: Vec<_> = value.text.iter().flat_map(|text| text.known.iter().flat_map(|all| all.iter())).collect();
        let known: Vec<_> = known.into_iter().map(|&name| context.spelling(name).text.clone()).collect();
        let allowed: Vec<_> =
            forms.iter().filter_map(|it| if let Form::Literal(text) = it { Some(&**text) } else { None }).collect();
        // Even if other branches give a string that fits, one that is nearly allowed is a slip.
        let is_enum = !forms.iter().any(|form| matches!(form, Form::Text { .. }));
        let strays = known.iter().filter(|text| is_enum && !allowed.contains(&&***text));
        let slip =
            strays.filter_map(|text| Some((text, self.meant(text, &allowed).filter(|near| near.is_slip)?))).next();
        if let Some((text, near)) = slip {
            let misfit = Misfit::at(path, format!("must be {}, not {}", wanted(forms), strings([&**text])));
            return Some(Misfit { help: Some(format!("did you mean {}?", strings([near.name]))), ..misfit });
        }
        let mut inner = None;
        for form in forms {
            let fits = match form {
                Form::Any(_) => true,
                Form::Handle(name) => {
                    // Data from outside that nothing describes may be a handle too.
                    let is_open = |atom: &Atom| matches!(atom, Atom::Tree(tree) if !matches!(analysis.outline_of(tree), Some((_, Form::List { .. } | Form::Map { .. }))));
                    value.atoms.iter().any(|atom| {
                        is_open(atom)
                            || analysis.handle_kinds_of(self.state, atom).iter().any(|kind| kind.name == *name)
                    })
                }
                Form::Null => value.may_be(Kinds::NULL),
                Form::Bool { .. } => value.may_be(Kinds::BOOL),
                &Form::Number { low, high, whole, .. } => value.number.as_ref().is_some_and(|own| {
                    let (low, high) = (own.low().max(low), own.high().min(high));
                    if whole { low.ceil() <= high.floor() } else { low <= high }
                }),
                Form::Literal(text) => {
                    value.text.as_ref().is_some_and(|own| own.known.is_none() || known.contains(text))
                }
                // A Rust string takes a decimal too.
                Form::Text { chars, .. } => {
                    let is_short = |least: f64| chars.most.is_none_or(|most| least <= most as f64);
                    value.may_be(Kinds::TEMPORAL)
                        || value.may_be(Kinds::DECIMAL) && !value.may_be(Kinds::FLOAT)
                        || value.text.as_ref().is_some_and(|own| is_short(own.chars.low()))
                }
                Form::List { len, items } => analysis.sequence(self.state, value).is_some_and(|list| {
                    let (path, parts) = (step(path, "[]"), list.parts.iter().map(|part| &part.1));
                    let any = list.any_item(context);
                    let mut all = parts.chain(list.parts.is_empty().then_some(&any));
                    let misfit = all.find_map(|item| self.misfit_at(item, (outline, *items), &path, levels - 1));
                    let fits = misfit.is_none() && len.most.is_none_or(|most| list.len.low() <= most as f64);
                    inner = inner.take().or(misfit);
                    fits
                }),
                Form::Map { fields, others, .. } => value.atoms.iter().any(|atom| {
                    let Some(map) = analysis.container(self.state, value, atom) else {
                        return !matches!(atom, Atom::Callable(_));
                    };
                    if !matches!(map.kind, Kind::Map | Kind::Struct(_)) {
                        return false;
                    }
                    let misfit = self.map_misfit(&map, (outline, fields, others.map(|it| it.1)), path, levels - 1);
                    let fits = misfit.is_none();
                    inner = inner.take().or(misfit);
                    fits
                }),
            };
            if fits {
                return None;
            }
        }
        inner.or_else(|| {
            let found = match value.number.as_ref().and_then(|own| own.single()) {
                Some(number) if value.is_only(Kinds::NUMBER) => format!("{} ({number})", self.types(value)),
                _ if value.is_only_text() && !known.is_empty() && !allowed.is_empty() => {
                    strings(known.iter().map(|it| &**it))
                }
                _ => self.described(value),
            };
            Some(Misfit::at(path, format!("must be {}, not {found}", wanted(forms))))
        })
    }

    fn map_misfit(
        &self,
        map: &Container,
        (outline, fields, others): (&Outline, &[Field], Option<NodeId>),
        path: &str,
        levels: u32,
    ) -> Option<Misfit> {
        let (program, context) = (self.analysis.program, self.analysis.context);
        let name = |key: u32| match map.kind {
            Kind::Struct(id) => program[program[id].fields[key as usize]].clone(),
            _ => context.spelling(Name(key)).text.clone(),
        };
        self.analysis.context.allowance.spend_many((1 + map.parts.len() as u64) * (1 + fields.len() as u64) / 8);
        let parts: Vec<_> =
            map.parts.iter().filter(|part| !part.1.is_only(Kinds::ABSENT)).map(|it| (name(it.0), &it.1)).collect();
        let names: Vec<_> = fields.iter().map(|field| &*field.name).collect();
        for (name, part) in parts.iter().filter(|part| !part.1.may_be(Kinds::ABSENT)) {
            let field = fields.iter().find(|field| field.name == *name);
            let Some(node) = field.map(|field| field.node).or(others) else {
                let near = self.meant(name, &names).map(|near| format!("did you mean {}?", listed([near.name])));
                let help = near.or_else(|| Some(format!("its fields are {}", listed(names.iter().copied()))));
                return Some(Misfit {
                    help,
                    ..Misfit::at(path, format!("may not have a field {}", listed([&**name])))
                });
            };
            if let Some(misfit) = self.misfit_at(part, (outline, node), &field_path(path, name), levels) {
                return Some(misfit);
            }
        }
        let is_lacking = |field: &&Field| field.required && parts.iter().all(|part| part.0 != field.name);
        let lacking = fields.iter().find(is_lacking).filter(|_| map.keys.is_never())?;
        let own: Vec<_> = parts.iter().map(|part| &*part.0).filter(|name| !names.contains(name)).collect();
        let help = self.meant(&lacking.name, &own).map(|near| format!("is {} a slip for it?", listed([near.name])));
        let misfit = Misfit::at(path, format!("must have a field {}", listed([&*lacking.name])));
        Some(Misfit { help, is_missing: true, ..misfit })
    }
}
