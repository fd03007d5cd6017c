//! The names that a module or a session entry leaves for other units to use.

use std::collections::BTreeMap;
use std::sync::Arc;

use tollgate_syntax::{FileId, Span};

use crate::{Constant, FunctionId, GlobalId};

/// What a top-level name stands for outside its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the variant's description names its fields")]
pub enum Export {
    /// A variable in global `id`: a `var` if it is `mutable`, and a thunk to force if it is `lazy`.
    Global { id: GlobalId, mutable: bool, lazy: bool },
    /// A function or a struct.
    Constant(Constant),
    /// An imported module.
    Module(ModuleId),
}

crate::index! {
    /// A module of a [`Program`].
    ModuleId;
}

/// Top-level names.
pub type Namespace = BTreeMap<Arc<str>, Export>;

#[derive(Clone, Debug)]
pub(crate) struct Module {
    pub(crate) name: Arc<str>,
    pub(crate) file: FileId,
    pub(crate) entry: FunctionId,
    /// Defined once the module has run.
    pub(crate) ran: GlobalId,
    pub(crate) exports: Namespace,
    /// Where each export is declared.
    pub(crate) places: BTreeMap<Arc<str>, Span>,
    /// Whether all of it parsed, so that no export can be missing.
    pub(crate) is_whole: bool,
}

impl crate::Program {
    /// The name, the file and the top-level names of each module, each after those that it imports.
    pub fn module_namespaces(&self) -> impl Iterator<Item = (&str, FileId, &Namespace)> {
        self.modules.iter().map(|module| (&*module.name, module.file, &module.exports))
    }
}
