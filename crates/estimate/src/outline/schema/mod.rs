//! Reads a JSON Schema.
//!
//! A value must fit several schemas at once: its own, and those that `$ref`, `allOf` and a chosen branch of `anyOf` or
//! `oneOf` bring in. This module gathers them, once for each way of choosing, and `forms` says what fits them all. Leaving
//! any constraint out only allows more, so a keyword that is not read does no harm, unless it changes what another means,
//! as `$schema` and `$id` do.
//!
//! | module | job |
//! |---|---|
//! | `locate` | finds the schema in an OpenAPI document or the definition of a custom resource |
//! | `references` | follows a `$ref`, and knows the draft at each place |
//! | `draft` | says which keywords a draft has |
//! | `forms` | reads the keywords of each type |

mod draft;
mod forms;
mod locate;
mod references;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value as Json;
use tollgate_primitives::clip;

use self::draft::{Draft, Part};
use self::references::{Document, Target};
use super::{Form, Node, NodeId, Openness, Outline};

/// The steps of reading any schema, and those that each of its objects and keys adds. Once they are spent, all that is
/// left may be anything.
const STEPS: usize = 500_000;
const STEPS_PER_PART: usize = 12;

/// The bytes of a name, a reference or a constant that are compared or copied in one step.
const BYTES_PER_STEP: usize = 16;

/// The steps of resolving a reference against a URI.
const REFERENCE_STEPS: usize = 2;

/// The most ways in which several choices on one value are combined. Beyond that, some of the choices are left out.
const MOST_COMBINATIONS: usize = 256;

/// The keywords, none of them read, by which one property can make another required.
const CONDITIONS: [&str; 5] =
    ["if", "dependencies", "dependentRequired", "dependentSchemas", "x-kubernetes-validations"];

const MOST_WARNINGS: usize = 20;

/// The most characters of a reference that a message shows.
const REFERENCE_CHARACTERS: usize = 200;

/// A schema that is not well formed, or a file in which none can be found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(String);

type Object = serde_json::Map<String, Json>;

/// Something read, or else what is wrong with the schema.
type Reading<T> = Result<T, String>;

/// A value fits all the schemas of one of these.
type Cases<'a> = Vec<Vec<&'a Json>>;

/// Schemas that must all be fitted.
#[derive(Clone, Default)]
struct Demands<'a> {
    parts: Vec<Part<'a>>,
    choices: Vec<Choice<'a>>,
    /// The schemas that have been taken in, so that a cycle of references ends.
    seen: BTreeSet<*const Object>,
    impossible: bool,
    /// Whether one of the schemas says `nullable: true`, which in its widest reading admits null whatever the others say.
    nullable: bool,
    /// Whether one says `readOnly` or `writeOnly`. OpenAPI then requires the property only of a reply, or of a request.
    is_one_way: bool,
}

#[derive(Clone, Copy)]
enum Choice<'a> {
    /// One of these must be fitted.
    Among(&'a [Json]),
    /// What stands beside a `$ref` where no draft is named: it holds in some drafts and not in others.
    Perhaps(Part<'a>),
}

impl Choice<'_> {
    fn ways(&self) -> usize {
        if let Self::Among(schemas) = self { schemas.len() } else { 2 }
    }
}

struct Reader<'a> {
    document: Document<'a>,
    /// The schema in it that is being read.
    chosen: &'a Json,
    nodes: Vec<Node>,
    /// By the addresses of the schemas that a node was read from.
    known: BTreeMap<Vec<Vec<*const Json>>, NodeId>,
    /// Nodes that are yet to be read, with their schemas.
    pending: Vec<(NodeId, Cases<'a>)>,
    steps: usize,
    /// The path of the schema that is being read, for an error.
    place: Arc<str>,
    /// Each with a path at which it holds.
    warnings: BTreeMap<String, Arc<str>>,
    /// Whether a schema of the node that is being read has one of [`CONDITIONS`].
    is_conditional: bool,
}

pub(super) fn read(file: &Json, pointer: &str) -> Result<(Outline, Vec<String>), SchemaError> {
    let (roots, document) = (locate::schemas(file, pointer).map_err(SchemaError)?, Document::new(file));
    let (chosen, steps) = (roots[0], STEPS + STEPS_PER_PART * document.size);
    let mut warnings = Vec::new();
    if chosen.as_object().is_some_and(|root| !root.contains_key("$ref") && !document.part(root).limits()) {
        let choice = locate::choice(file).map(|choice| format!("; {choice}")).unwrap_or_default();
        warnings.push(format!("this has no keyword such as \"type\" or \"properties\", so it allows anything{choice}"));
    }
    let pending = vec![(NodeId(0), roots.into_iter().map(|root| vec![root]).collect())];
    let (nodes, known, place) = (vec![Node::default()], BTreeMap::new(), Arc::default());
    let mut reader = Reader {
        document,
        chosen,
        nodes,
        known,
        pending,
        steps,
        place,
        warnings: BTreeMap::new(),
        is_conditional: false,
    };
    let mut conditional = BTreeSet::new();
    let placed = |path: &str, problem: &str| format!("in the schema of `${path}`, {problem}");
    while let Some((id, cases)) = reader.pending.pop() {
        let path = Arc::clone(&reader.nodes[id.0].path);
        reader.place = Arc::clone(&path);
        let mut forms = reader.forms(&path, cases).map_err(|problem| SchemaError(placed(&reader.place, &problem)))?;
        forms.shrink_to_fit();
        reader.nodes[id.0].forms = forms;
        conditional.extend(std::mem::take(&mut reader.is_conditional).then_some(id.0));
    }
    warnings.extend(reader.warnings.iter().map(|(warning, path)| placed(path, warning)));
    if reader.steps == 0 {
        warnings.push("the schema is too intricate to read whole, so some of its parts allow anything".to_owned());
    }
    Ok((Outline { conditional, ..Outline::of(reader.nodes) }, warnings))
}

impl<'a> Reader<'a> {
    fn spend(&mut self, steps: usize) {
        self.steps = self.steps.saturating_sub(steps);
    }

    fn warn(&mut self, path: &Arc<str>, warning: impl Into<String>) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.entry(warning.into()).or_insert_with(|| Arc::clone(path));
        }
    }

    fn add(&mut self, path: Arc<str>, forms: Vec<Form>) -> NodeId {
        self.spend(16);
        self.nodes.push(Node { path, forms });
        NodeId(self.nodes.len() - 1)
    }

    fn node(&mut self, path: Arc<str>, cases: Cases<'a>) -> NodeId {
        self.spend(cases.iter().map(Vec::len).sum());
        let key: Vec<Vec<_>> =
            cases.iter().map(|case| case.iter().copied().map(std::ptr::from_ref).collect()).collect();
        // A node that nothing describes is not shared, so that a message can give its own path.
        if let Some(&id) = self.known.get(&key).filter(|_| !key.iter().all(Vec::is_empty)) {
            return id;
        }
        let id = self.add(path, Vec::new());
        self.known.insert(key, id);
        self.pending.push((id, cases));
        id
    }

    /// Adds schemas to some demands, with all that they refer to.
    fn demand(
        &mut self,
        path: &Arc<str>,
        mut demands: Demands<'a>,
        mut schemas: Vec<&'a Json>,
    ) -> Reading<Demands<'a>> {
        self.spend(1 + demands.seen.len() + demands.choices.len());
        while let Some(json) = schemas.pop().filter(|_| self.steps > 0) {
            self.spend(1);
            let part = match json {
                Json::Object(schema) if demands.seen.insert(schema) => self.document.part(schema),
                Json::Object(_) => continue,
                &Json::Bool(possible) => {
                    demands.impossible |= !possible;
                    continue;
                }
                _ => return Err(format!("a schema must be an object or a bool, not {}", clip(&json.to_string()))),
            };
            demands.nullable |= part.extension(&["nullable", "x-nullable"]);
            demands.is_one_way |= part.extension(&["readOnly", "writeOnly"]);
            self.warn_of_surprises(path, part);
            let reference = part.read("$ref", "a string", Json::as_str)?;
            if let Some(reference) = reference {
                schemas.extend(self.follow(path, part, reference)?);
            }
            match part.draft {
                Draft::Three | Draft::Four | Draft::Six if reference.is_some() => {}
                Draft::Unnamed if reference.is_some() => {
                    if part.limits() {
                        self.warn(path, "only some drafts heed what stands beside \"$ref\"; name one in \"$schema\"");
                        demands.choices.push(Choice::Perhaps(part));
                    }
                }
                _ => schemas.extend(demands.take(part)?),
            }
        }
        Ok(demands)
    }

    /// Warns of the keywords that are read otherwise than their author may expect, or not at all.
    fn warn_of_surprises(&mut self, path: &Arc<str>, part: Part<'a>) {
        if part.draft != Draft::Unnamed && part.get("nullable").is_some_and(|nullable| nullable == true) {
            self.warn(path, "the draft that \"$schema\" names has no \"nullable\"; add \"null\" to \"type\"");
        }
        if part.get("type").is_some_and(Json::is_null) {
            self.warn(path, "\"type\" is empty or a bare null, and is read as \"null\"");
        }
        for keyword in ["$dynamicRef", "$recursiveRef"] {
            if let Some(reference) = part.get(keyword).and_then(Json::as_str) {
                self.warn_of_reference(path, keyword, reference);
            }
        }
    }

    fn warn_of_reference(&mut self, path: &Arc<str>, keyword: &str, reference: &str) {
        let shown: String = reference.chars().take(REFERENCE_CHARACTERS).collect();
        self.spend(shown.len() / BYTES_PER_STEP);
        self.warn(path, format!("\"{keyword}\" cannot be followed, and so allows anything: {shown:?}"));
    }

    /// What a `$ref` points to, if that is in the file.
    fn follow(&mut self, path: &Arc<str>, part: Part<'a>, reference: &str) -> Reading<Option<&'a Json>> {
        self.spend(REFERENCE_STEPS + reference.len() / BYTES_PER_STEP);
        match self.document.follow(part.object, reference, self.chosen) {
            Target::Found(schema) => return Ok(Some(schema)),
            Target::Unknown => self.warn_of_reference(path, "$ref", reference),
            Target::Nothing => {
                let shown: String = reference.chars().take(REFERENCE_CHARACTERS).collect();
                return Err(format!("\"$ref\" points to nothing: {shown:?}"));
            }
        }
        Ok(None)
    }

    fn forms(&mut self, path: &Arc<str>, cases: Cases<'a>) -> Reading<Vec<Form>> {
        let (mut forms, mut branches) = (Vec::new(), Vec::new());
        for schemas in cases {
            if self.steps > 0 {
                branches.push(self.demand(path, Demands::default(), schemas)?);
            }
        }
        // A branch that was cut short by the last step may lack a `nullable`, so none is then relied on.
        while self.steps > 0 {
            let Some(mut demands) = branches.pop() else { return Ok(forms) };
            forms.extend(std::mem::take(&mut demands.nullable).then_some(Form::Null));
            match demands.choices.pop() {
                _ if demands.impossible => {}
                None => {
                    let has_condition = |part: &Part<'_>| CONDITIONS.iter().any(|&name| part.object.contains_key(name));
                    self.is_conditional |= demands.parts.iter().any(has_condition);
                    forms.extend(self.settled(path, &demands)?);
                }
                Some(choice) => self.choose(path, demands, choice, &mut branches)?,
            }
        }
        Ok(vec![Form::Any(Openness::Undescribed)])
    }

    /// Adds a branch for each way of making a choice.
    fn choose(
        &mut self,
        path: &Arc<str>,
        mut demands: Demands<'a>,
        choice: Choice<'a>,
        branches: &mut Vec<Demands<'a>>,
    ) -> Reading<()> {
        self.spend(demands.choices.len());
        let combinations = demands.choices.iter().map(Choice::ways).fold(choice.ways(), usize::saturating_mul);
        match choice {
            _ if combinations > MOST_COMBINATIONS.max(choice.ways()) => {
                self.warn(path, "the alternatives are too many to combine, so some of them limit nothing");
                branches.push(demands);
            }
            Choice::Among(schemas) => {
                for schema in schemas {
                    if self.steps > 0 {
                        branches.push(self.demand(path, demands.clone(), vec![schema])?);
                    }
                }
            }
            Choice::Perhaps(part) => {
                branches.push(demands.clone());
                let more = demands.take(part)?.iter().collect();
                branches.push(self.demand(path, demands, more)?);
            }
        }
        Ok(())
    }
}

impl<'a> Demands<'a> {
    /// Takes in a schema's own keywords, and gives the schemas of its `allOf`, which must be taken in too.
    fn take(&mut self, part: Part<'a>) -> Reading<&'a [Json]> {
        let list = |name| part.read(name, "a list of schemas", |json| json.as_array().map(Vec::as_slice));
        self.choices.extend(list("anyOf")?.into_iter().chain(list("oneOf")?).map(Choice::Among));
        self.parts.push(part);
        Ok(list("allOf")?.unwrap_or_default())
    }
}
