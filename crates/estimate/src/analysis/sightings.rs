//! Turns what the analysis knows of a value into a plain [`Description`].

use super::Analysis;
use crate::domain::{Container, Interval, Kind, Kinds, Name, State, Value};
use crate::{Description, Holding};

/// How many levels of containers are described.
const LEVELS: u32 = 3;

fn ends(range: &Interval) -> (f64, f64) {
    (range.low(), range.high())
}

impl Analysis<'_> {
    pub(super) fn describe(&self, state: &State, value: &Value) -> Description {
        self.describe_levels(state, value, LEVELS)
    }

    fn describe_levels(&self, state: &State, value: &Value, levels: u32) -> Description {
        let (context, extent) = (self.context, self.extent(state, value));
        let types = self.type_names(state, &value.without(Kinds::BOOL)).unwrap_or(vec!["anything"]);
        let truths = [(Kinds::TRUE, "true"), (Kinds::FALSE, "false")].into_iter().filter(|truth| value.may_be(truth.0));
        let spelled = |name: &Name| context.spelling(*name).text.to_string();
        let inner = |value: &Value| self.describe_levels(state, value, levels - 1);
        let holding = |container: &Container| {
            let parts = |kind| container.parts.iter().filter(move |_| container.kind == kind);
            Box::new(Holding {
                len: ends(&container.len),
                positions: parts(Kind::List).map(|part| inner(&part.1)).collect(),
                fields: parts(Kind::Map)
                    .map(|(name, part)| (spelled(&Name(*name)), inner(part), !part.may_be(Kinds::ABSENT)))
                    .collect(),
                keys: inner(&container.keys),
                items: inner(&container.items),
            })
        };
        let is_followed = levels > 0 && value.unknown_causes().is_none() && context.step(8);
        Description {
            types: types.into_iter().chain(truths.map(|truth| truth.1)).map(String::from).collect(),
            numbers: value.number.as_deref().map_or((0.0, 0.0), ends),
            fraction: value.may_be(Kinds::FRACTION),
            nan: value.may_be(Kinds::NAN),
            characters: value.text.as_ref().map_or((0.0, 0.0), |text| ends(&text.chars)),
            bytes: value.text.as_ref().map_or(0.0, |text| text.bytes.most),
            strings: value.text.as_ref().and_then(|text| Some(text.known.as_ref()?.iter().map(spelled).collect())),
            list: is_followed.then(|| self.sequence(state, value)).flatten().as_deref().map(holding),
            map: is_followed.then(|| self.contents(state, value, Kind::Map)).flatten().as_deref().map(holding),
            all_nodes: extent.nodes.eliminated(0).most,
            all_bytes: extent.bytes.eliminated(0).most,
        }
    }
}
