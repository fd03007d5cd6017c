//! The functions, structs and globals that a unit adds to its program.
//!
//! Resolving only lists them, under the ids that they will have once they are added.

use tollgate_syntax::Span;
use tollgate_syntax::tree::{Symbol, Tree};

use crate::{Function, FunctionId, FunctionKind, GlobalId, GlobalSource, HostId, Program, StructId, StructType};

/// What traces call a function.
#[derive(Clone, Copy)]
pub(super) enum FunctionName {
    Own(Symbol),
    Method { owner: Symbol, name: Symbol },
    None,
}

pub(super) struct NewFunction {
    pub name: FunctionName,
    pub kind: FunctionKind,
    pub span: Span,
    pub parameters: u32,
    pub captures: u32,
}

pub(super) struct NewStruct {
    pub name: Symbol,
    pub fields: Vec<Symbol>,
    pub methods: Vec<(Symbol, FunctionId)>,
}

pub(crate) struct Additions {
    first_function: usize,
    first_struct: usize,
    first_global: usize,
    functions: Vec<NewFunction>,
    pub(super) structs: Vec<NewStruct>,
    globals: Vec<(Symbol, GlobalSource)>,
    host_globals: Vec<(HostId, GlobalId)>,
}

impl Additions {
    pub(super) fn after(program: &Program) -> Self {
        Self {
            first_function: program.functions.len(),
            first_struct: program.structs.len(),
            first_global: program.globals.len(),
            functions: Vec::new(),
            structs: Vec::new(),
            globals: Vec::new(),
            host_globals: Vec::new(),
        }
    }

    pub(super) fn add_function(&mut self, name: FunctionName, kind: FunctionKind, span: Span) -> FunctionId {
        self.functions.push(NewFunction { name, kind, span, parameters: 0, captures: 0 });
        FunctionId((self.first_function + self.functions.len() - 1) as u32)
    }

    pub(super) fn function(&mut self, id: FunctionId) -> &mut NewFunction {
        &mut self.functions[id.index() - self.first_function]
    }

    pub(super) fn add_struct(&mut self, declaration: NewStruct) -> StructId {
        self.structs.push(declaration);
        StructId((self.first_struct + self.structs.len() - 1) as u32)
    }

    pub(super) fn add_global(&mut self, name: Symbol, source: GlobalSource) -> GlobalId {
        self.globals.push((name, source));
        GlobalId((self.first_global + self.globals.len() - 1) as u32)
    }

    /// The one global that holds a value of the host's.
    pub(super) fn host_global(&mut self, program: &Program, name: Symbol, host: HostId) -> GlobalId {
        let known = program.host_globals.iter().chain(&self.host_globals).find(|(known, _)| *known == host);
        known.map(|&(_, id)| id).unwrap_or_else(|| {
            let id = self.add_global(name, GlobalSource::Host(host));
            self.host_globals.push((host, id));
            id
        })
    }

    /// How many parameters a function has, whether it is new or the program's.
    pub(super) fn parameters(&self, program: &Program, id: FunctionId) -> usize {
        let new = id.index().checked_sub(self.first_function);
        new.map_or_else(|| program[id].parameters, |new| self.functions[new].parameters) as usize
    }

    /// How many fields a struct has, whether it is new or the program's.
    pub(super) fn fields(&self, program: &Program, id: StructId) -> usize {
        let new = id.index().checked_sub(self.first_struct);
        new.map_or_else(|| program[id].fields.len(), |new| self.structs[new].fields.len())
    }

    /// Adds them to the program that they were numbered for. The functions have no blocks yet.
    pub(crate) fn add_to(self, program: &mut Program, tree: &Tree) {
        program.functions.reserve(self.functions.len());
        for NewFunction { name, kind, span, parameters, captures } in self.functions {
            let name = match name {
                FunctionName::Own(name) => program.intern(&tree[name]),
                FunctionName::Method { owner, name } => {
                    program.intern(&format!("{}.{}", tollgate_primitives::clip(&tree[owner]), &tree[name]))
                }
                FunctionName::None => program.intern(if kind == FunctionKind::Thunk { "<lazy>" } else { "<lambda>" }),
            };
            program.functions.push(Function { parameters, captures, ..Function::empty(name, kind, span) });
        }
        for NewStruct { name, fields, methods } in self.structs {
            let mut text = |symbol: Symbol| program.intern(&tree[symbol]);
            let methods = methods.into_iter().map(|(name, function)| (text(name), function)).collect();
            let declaration =
                StructType { fields: fields.into_iter().map(&mut text).collect(), name: text(name), methods };
            program.structs.push(declaration);
        }
        for (name, source) in self.globals {
            program.add_global(&tree[name], source);
        }
    }
}
