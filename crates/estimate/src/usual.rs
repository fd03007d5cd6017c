//! The expected cost, which is a guess.
//!
//! The analysis knows nothing of it. It is simply given outlines whose limits are the usual sizes, and its ledger is then
//! read by the odds of each branch. Usual sizes are a sample's means, half of a schema's limits, or else [`USUAL_SIZE`].

use std::cell::OnceCell;
use std::sync::Arc;

use tollgate_ir::{HostId, HostName};

use crate::outline::{Caps, Field, Form, Length, Node, Outline, USUAL_SIZE};
use crate::{HostPrice, Hosts};

/// The outline of the usual data of another.
pub(crate) fn outline(outline: &Outline) -> Outline {
    let cap = |cap: Option<u64>| Some(cap.map_or(USUAL_SIZE, |cap| cap.div_ceil(2).min(USUAL_SIZE)));
    let Caps { input, items, length } = outline.caps;
    // Data that nothing describes would otherwise be taken to nest without end.
    let is_undescribed = matches!(outline.nodes[0].forms[..], [Form::Any(_)]);
    let input =
        input.map(|bytes| bytes.div_ceil(2)).into_iter().chain(is_undescribed.then_some(USUAL_SIZE.pow(2))).min();
    let node = |node: &Node| Node { path: Arc::clone(&node.path), forms: node.forms.iter().flat_map(forms).collect() };
    let mut usual = outline.clone();
    (usual.nodes, usual.caps) =
        (outline.nodes.iter().map(node).collect(), Caps { input, items: cap(items), length: cap(length) });
    usual
}

fn forms(form: &Form) -> Vec<Form> {
    let length = |length: &Length| Length { most: length.most.map(|_| length.usual), ..*length };
    vec![match form {
        &Form::Number { usual: usual @ (low, high, whole), .. } => {
            Form::Number { low, high, whole, decimals: false, usual }
        }
        Form::Text { usual, .. } if !usual.is_empty() => return usual.iter().cloned().map(Form::Literal).collect(),
        Form::Text { chars, bytes, .. } => Form::Text {
            chars: length(chars),
            bytes: length(bytes),
            ascii: bytes.usual <= chars.usual,
            usual: Vec::new(),
        },
        Form::List { len, items } => Form::List { len: length(len), items: *items },
        Form::Map { len, fields, others } if fields.is_empty() => {
            Form::Map { len: length(len), fields: Vec::new(), others: *others }
        }
        Form::Map { len, fields, .. } => {
            let fields = fields.iter().map(|field| Field { required: field.usual, ..field.clone() }).collect();
            Form::Map { len: *len, fields, others: None }
        }
        other => other.clone(),
    }]
}

/// A host whose data is the usual data of another's.
pub(crate) struct UsualHosts<'a> {
    hosts: &'a dyn Hosts,
    /// By id, of its functions and of its values.
    outlines: [Vec<OnceCell<Outline>>; 2],
}

impl<'a> UsualHosts<'a> {
    pub fn new(hosts: &'a dyn Hosts) -> Self {
        Self { hosts, outlines: hosts.counts().map(|count| vec![OnceCell::new(); count]) }
    }
}

impl Hosts for UsualHosts<'_> {
    fn counts(&self) -> [usize; 2] {
        self.hosts.counts()
    }

    fn name(&self, item: HostName) -> &str {
        self.hosts.name(item)
    }

    fn price(&self, function: HostId) -> HostPrice {
        self.hosts.price(function)
    }

    fn reply_price(&self, function: HostId) -> HostPrice {
        self.hosts.reply_price(function)
    }

    fn handle_kinds(&self) -> &[tollgate_vm::heap::HandleKind] {
        self.hosts.handle_kinds()
    }

    fn outline(&self, item: HostName) -> Option<&Outline> {
        let known = match item {
            HostName::Function(id) => &self.outlines[0][id.index()],
            HostName::Value(id) => &self.outlines[1][id.index()],
        };
        Some(known.get_or_init(|| outline(self.hosts.outline(item).unwrap_or(&Outline::any()))))
    }
}
