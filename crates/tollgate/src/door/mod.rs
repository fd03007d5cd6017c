//! The door lets in only the data that a bound assumes.
//!
//! A bound knows nothing of a schema but its [outline](tollgate_estimate::outline), so the outline is what data is checked
//! against. The check looks at the value in the heap, once it is built and before the script can see it. So it is the same
//! for JSON text, serde types and `Value`s, and it sees just what the script will: the last of two equal keys, an int key,
//! a decimal.
//!
//! | module | job |
//! |---|---|
//! | `rules` | sorts an outline's forms by the type of value, and settles where the caps hold |
//! | `check` | says whether a value fits, in linear time |
//! | `size` | counts a value's bytes as compact JSON |
//! | `explain` | finds the path and the words, once a value is known not to fit |

mod check;
mod explain;
mod rules;
mod size;

use std::collections::BTreeMap;
use std::sync::Arc;

use tollgate_ir::HostName;
use tollgate_primitives::grouped;
use tollgate_vm::heap::Heap;
use tollgate_vm::value::Value as Raw;

use self::check::Check;
pub(crate) use self::check::Plans;
pub(crate) use self::rules::Rules;
use crate::convert::{Depth, Refusal};
use crate::{EngineBuilder, Program, Schema};

/// All that the data given to one program must fit.
#[derive(Clone)]
pub(crate) struct Door {
    pub(crate) input: Option<Arc<Rules>>,
    /// By the name of the script's function.
    pub(crate) arguments: BTreeMap<String, Vec<Arc<Rules>>>,
    /// By the id of the host's function.
    pub(crate) replies: Vec<Option<Arc<Rules>>>,
    /// By the id of the host's constant or global.
    pub(crate) globals: Vec<Option<Arc<Rules>>>,
}

impl Door {
    /// A door for what the engine describes.
    fn of(engine: &EngineBuilder) -> Self {
        let rules = |name: &str| engine.schemas.get(name).map(Schema::rules);
        let replies = engine.functions.iter().map(|function| rules(function.name())).collect();
        let mut globals = vec![None; engine.values.len()];
        for (name, item) in &engine.names {
            if let HostName::Value(id) = item {
                globals[id.index()] = rules(name);
            }
        }
        Self { input: None, arguments: BTreeMap::new(), replies, globals }
    }
}

impl Program {
    /// The same program, which refuses all data that its [estimate](Self::estimate) for `input` does not cover. So no run
    /// of it can cost more than that bound.
    ///
    /// The input of each run must fit `input`, and each global or reply that the engine
    /// [describes](EngineBuilder::describe) must fit its schema. A misfit is an error of kind
    /// [`Input`](crate::ErrorKind::Input) that gives its path, and no script can catch it. The check costs no units. It is
    /// no validator: what no bound relies on, such as `minLength` or `format`, is not checked.
    ///
    /// ```
    /// use tollgate::{Engine, Limits, Schema, Vm};
    ///
    /// let digits = Schema::parse(r#"{"type": "array", "items": {"type": "integer", "maximum": 9}}"#)?.max_items(50);
    /// let program = Engine::new().compile("total.toll", "input.sum()")?.with_schema(&digits);
    /// let mut vm = Vm::new(&program, Limits::default());
    /// assert!(vm.run::<i64>(&[1, 2, 3])?.cost <= program.estimate(&digits).bound().unwrap());
    /// assert_eq!(vm.run::<i64>(&[1, 20]).unwrap_err().message(), "input[1]: expected at most 9, found 20");
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    #[must_use]
    pub fn with_schema(mut self, input: &Schema) -> Self {
        self.door().input = Some(input.rules());
        self
    }

    /// As [`with_schema`](Self::with_schema), for the arguments of each [`Vm::call`](crate::Vm::call) of the script's
    /// function of this name: one schema for each.
    #[must_use]
    pub fn with_call_schemas(mut self, function: &str, arguments: &[Schema]) -> Self {
        self.door().arguments.insert(function.to_owned(), arguments.iter().map(Schema::rules).collect());
        self
    }

    fn door(&mut self) -> &mut Door {
        let compiled = Arc::make_mut(&mut self.0);
        compiled.door.get_or_insert_with(|| Door::of(&compiled.engine.0))
    }
}

impl Rules {
    /// Checks a value that the host has just given. If it was read from JSON, `text_bytes` may say how long that was.
    #[inline(never)]
    pub(crate) fn admit(
        &self,
        value: Raw,
        text_bytes: Option<usize>,
        heap: &Heap,
        plans: &mut Plans,
    ) -> Result<(), Refusal> {
        let mut check = Check::new(self, heap, plans);
        if !check.fits(value, Self::ROOT, Depth::TOP) {
            return Err(check.explain(value));
        }
        // Compact JSON is never longer than the text that it was read from.
        let ceiling = text_bytes.map_or(check.ceiling, |bytes| check.ceiling.min(bytes as u64));
        let in_doubt = self.most_bytes.filter(|&most| ceiling > most);
        match in_doubt.map(|most| (most, size::of(value, heap, Depth::TOP))).filter(|&(most, bytes)| bytes > most) {
            Some((most, bytes)) => Err(Refusal::misfit(format_args!(
                "expected at most {} bytes as compact JSON, which is the cap, found {}",
                grouped(most),
                grouped(bytes)
            ))),
            None => Ok(()),
        }
    }
}
