//! Reads a schema or a sample as a tree, by the rules by which an input is read.

use std::collections::BTreeMap;

use serde_json::Value as Tree;
use tollgate_primitives::Number;
use tollgate_primitives::json::{self, Flaw, Numbers, Reader, Token};

use super::malformed::explain;
use super::refusal::Misfit;
use crate::{ErrorKind, Result};

/// Reads JSON as a tree. An error is placed in a file of this name.
pub(crate) fn read_tree(name: &str, bytes: &[u8]) -> Result<Tree> {
    let read = json::decode(bytes).and_then(|text| {
        let mut reader = Reader::new(text, Numbers::Floats);
        let tree = tree(&mut reader)?;
        reader.end().map(|()| tree)
    });
    read.map_err(|flaw| Misfit::from(explain(flaw, bytes)).into_error(ErrorKind::Input, name))
}

fn tree(reader: &mut Reader<'_>) -> Result<Tree, Flaw> {
    let string = |reader: &mut Reader<'_>| reader.string(&mut String::new(), |_| Ok::<_, Flaw>(())).map(str::to_owned);
    Ok(match reader.value()? {
        Token::Null => Tree::Null,
        Token::Bool(truth) => truth.into(),
        Token::Number(Number::Int(int), _) => int.into(),
        Token::Number(Number::Float(float), _) => float.into(),
        Token::Number(Number::Decimal(id), _) => (id.mantissa() as u64).into(),
        Token::String => string(reader)?.into(),
        Token::List => {
            let mut items = Vec::new();
            while reader.has_item()? {
                items.push(tree(reader)?);
            }
            items.shrink_to_fit();
            items.into()
        }
        Token::Map => {
            // Sorted here, since the order of the tree's own maps depends on a Cargo feature.
            let mut entries = BTreeMap::new();
            while reader.has_key()? {
                let key = string(reader)?;
                reader.colon()?;
                entries.insert(key, tree(reader)?);
            }
            entries.into_iter().collect()
        }
    })
}
