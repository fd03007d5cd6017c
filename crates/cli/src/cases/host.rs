//! What a case gives in place of a host: the values of globals, and the replies of functions, written out or in a journal.

use std::collections::{BTreeSet, VecDeque};

use serde_json::value::RawValue;
use tollgate::{Declaration, EngineBuilder, HostError, Journal, Json, Price, Progress, Request, Schema, Value, Vm};
use tollgate_syntax::{closest, one_line};

use super::layout::{self, Members};
use super::{Case, compare};

const KEYS: [&str; 5] = ["function", "arguments", "value", "error", "data"];

/// The answer to one call, as it is written. Values are JSON.
#[derive(Clone, PartialEq)]
pub struct Reply {
    function: String,
    /// With none, any will do.
    arguments: Option<Vec<Value>>,
    /// The reply, or with an error, its data.
    json: String,
    error: Option<String>,
}

/// Reads the `replies` of a case.
pub fn replies(json: &str) -> Result<Vec<Reply>, String> {
    let items =
        serde_json::from_str::<Vec<&RawValue>>(json).map_err(|_| "`replies` is a list, with a map for each call")?;
    let reply =
        |(at, item): (usize, &RawValue)| Reply::parse(item).map_err(|wrong| format!("`replies[{at}]`: {wrong}"));
    items.into_iter().enumerate().map(reply).collect()
}

/// Reads the `globals` of a case, each with its value as JSON.
pub fn globals(json: &str) -> Result<Vec<(String, String)>, String> {
    let members = serde_json::from_str::<Members<'_>>(json).map_err(|_| "`globals` is a map from names to values")?;
    Ok(members.0.into_iter().map(|(name, value)| (layout::key_text(name), value.get().to_owned())).collect())
}

impl Reply {
    fn parse(item: &RawValue) -> Result<Self, String> {
        let members = serde_json::from_str::<Members<'_>>(item.get());
        let mut found = [None; KEYS.len()];
        for (key, value) in members.map_err(|_| format!("a reply is a map, with keys from `{}`", KEYS.join("`, `")))?.0
        {
            let key = layout::key_text(key);
            let at = KEYS.iter().position(|&known| known == key).ok_or_else(|| {
                let advice = closest(&key, KEYS).map(|close| format!("did you mean `{close}`?"));
                let advice = advice.unwrap_or_else(|| format!("its keys are `{}`", KEYS.join("`, `")));
                format!("a reply has no key `{}`; {advice}", one_line(&key, 60))
            })?;
            if found[at].replace(value.get()).is_some() {
                return Err(format!("`{key}` comes twice"));
            }
        }
        let [function, arguments, value, error, data] = found;
        if if error.is_some() { value.is_some() } else { data.is_some() } {
            return Err("a reply has a `value`, or else an `error` and perhaps `data`".to_owned());
        }
        let read = |json: &str| Value::new(&Json(json).with_decimals()).ok();
        let text =
            |key: &str, json: &str| read(json).and_then(|it| it.convert().ok()).ok_or(format!("`{key}` is a string"));
        let list = |json| read(json).and_then(|it| Some(it.as_list()?.to_vec())).ok_or("`arguments` is a list");
        Ok(Self {
            function: text("function", function.ok_or("it needs the name of its `function`")?)?,
            arguments: arguments.map(list).transpose()?,
            json: value.or(data).unwrap_or("null").to_owned(),
            error: error.map(|json| text("error", json)).transpose()?,
        })
    }
}

/// Declares every name that some cases use, for a rule whose host has declared nothing. The functions are free.
pub fn declare_names<'a>(
    builder: EngineBuilder,
    cases: &[Case],
    journals: impl Iterator<Item = &'a Journal>,
) -> EngineBuilder {
    let functions: BTreeSet<_> = cases.iter().flat_map(|case| &case.replies).map(|reply| &*reply.function).collect();
    let globals: BTreeSet<_> = cases.iter().flat_map(|case| &case.globals).map(|(name, _)| &**name).collect();
    let function = |name| Declaration::new(name, Price::flat(0)).rest("arguments", Schema::any());
    let builder = journals.fold(builder, |builder, journal| builder.declare_all(&journal.declarations()));
    globals
        .into_iter()
        .fold(functions.into_iter().map(function).fold(builder, EngineBuilder::declare), EngineBuilder::global)
}

/// A call that a case expects.
struct Expected {
    /// Where it is written.
    path: String,
    function: String,
    arguments: Option<Vec<Value>>,
    /// With none, it is left open.
    answer: Option<Result<Value, HostError>>,
}

/// Answers the calls of one run. Each takes the first reply that fits it and has not been used.
pub struct Host {
    unused: VecDeque<Expected>,
    /// The requests below this have been looked at.
    seen: u64,
}

impl Host {
    pub fn new(
        case: &Case,
        journal: Option<&Journal>,
        read: impl Fn(&str) -> tollgate::Result<Value>,
    ) -> tollgate::Result<Self> {
        let mut unused = VecDeque::new();
        for (at, Reply { function, arguments, json, error }) in case.replies.iter().cloned().enumerate() {
            let value = read(&json)?;
            let answer = error.map_or(Ok(value.clone()), |message| Err(HostError::new(message).with_data(&value)));
            unused.push_back(Expected { path: format!("replies[{at}]"), function, arguments, answer: Some(answer) });
        }
        for (function, arguments, answer) in journal.map(Journal::exchanges).transpose()?.into_iter().flatten() {
            unused.push_back(Expected { path: "journal".to_owned(), function, arguments: Some(arguments), answer });
        }
        Ok(Self { unused, seen: 0 })
    }

    /// Takes a run that has been started to its end.
    pub fn drive(&mut self, vm: &mut Vm) -> tollgate::Result<tollgate::Outcome<Value>> {
        let ended = self.answer_all(vm);
        for request in ended.as_ref().err().into_iter().flat_map(|error| error.open_requests()) {
            self.take(request);
        }
        ended
    }

    fn answer_all(&mut self, vm: &mut Vm) -> tollgate::Result<tollgate::Outcome<Value>> {
        loop {
            let requests = match vm.step(u64::MAX)? {
                Progress::Finished(outcome) => return Ok(outcome),
                Progress::Waiting(requests) => requests,
                _ => continue,
            };
            for request in &requests {
                match self.take(request).and_then(|expected| expected.answer) {
                    Some(Ok(value)) => vm.reply(request.id(), &value)?,
                    Some(Err(error)) => vm.fail(request.id(), error)?,
                    None => {}
                }
            }
            if let Some(first) = requests.first().filter(|_| vm.requests().len() == requests.len()) {
                vm.fail(first.id(), HostError::abort(format!("the case has no reply for `{first}`")))?;
            }
        }
    }

    fn take(&mut self, request: &Request) -> Option<Expected> {
        self.seen = Some(request.id() + 1).filter(|&next| next > self.seen)?;
        let given = request.arguments();
        let are_equal = |wanted: &Vec<Value>| {
            wanted.len() == given.len()
                && wanted.iter().zip(given).all(|(wanted, given)| compare::is_equal(wanted, given))
        };
        // A journal may hold a `nan`, which equals nothing.
        let are_same = |wanted: &Vec<Value>| are_equal(wanted) || format!("{wanted:?}") == format!("{given:?}");
        let fits = |it: &Expected| it.function == request.function() && it.arguments.as_ref().is_none_or(are_same);
        self.unused.remove(self.unused.iter().position(fits)?)
    }

    /// The first call that was expected and not made: where it is written, and the call in words.
    pub fn missed(&self) -> Option<(String, String)> {
        let Expected { path, function, arguments, .. } = self.unused.front()?;
        let shown = |all: &Vec<Value>| all.iter().map(compare::show).collect::<Vec<_>>().join(", ");
        let arguments = arguments.as_ref().map_or("…".to_owned(), shown);
        Some((path.clone(), format!("a call of {}({})", one_line(function, 60), one_line(&arguments, 200))))
    }
}
