//! Where variables live, and the closures and thunks that capture them.

use tollgate_cost::Rate;
use tollgate_syntax::Span;
use tollgate_syntax::tree::{ExprId, PatternId};

use super::{Destination, Lowerer};
use crate::resolve::{Declared, Meaning, VariableId};
use crate::{Export, FunctionKind, Local, LocalKind, OpKind, Operand, Operands};

/// How a variable's own function reaches it. With neither, it is an assigned global, or not yet defined.
#[derive(Clone, Copy, Default)]
pub(super) struct Storage {
    /// Its slot if it is assigned, or else its value.
    direct: Option<Operand>,
    cell: Option<Operand>,
}

impl Lowerer<'_> {
    /// Gives a variable its first value.
    pub(super) fn define(&mut self, id: VariableId, value: Operand) {
        let variable = &self.resolution.variables[id.index()];
        if variable.global.is_none() && variable.assigned && variable.needs_cell() {
            self.charge(Rate::Capture, variable.name.span);
        }
        let (graph, storage, span) = (&mut self.frame.graph, &mut self.storage[id.index()], variable.name.span);
        self.frame.variables += 1;
        if let Some(global) = variable.global {
            graph.effect(OpKind::DefineGlobal(global), [value], span);
        } else if let Some(cell) = storage.cell {
            graph.effect(OpKind::DefineCell, [cell, value], span);
        } else if variable.needs_cell() {
            let cell = graph.value(OpKind::NewCell, [value], span);
            graph.name(cell);
            storage.cell = Some(cell);
        } else if variable.assigned {
            let slot = graph.local(LocalKind::Slot);
            graph.copy(slot, value, span);
            storage.direct = Some(slot.into());
        }
        if !variable.assigned {
            graph.name(value);
            storage.direct = Some(value);
        }
    }

    pub(super) fn read(&mut self, meaning: Meaning, span: Span) -> Operand {
        let (value, lazy) = match meaning {
            Meaning::Variable(id, capture) => (
                self.read_variable(id, capture, span),
                self.resolution.variables[id.index()].declared == Declared::Lazy,
            ),
            Meaning::Export(export) | Meaning::Member(export) => match export {
                Export::Global { id, lazy, .. } => (self.frame.graph.value(OpKind::GetGlobal(id), [], span), lazy),
                Export::Constant(constant) => (constant.into(), false),
                Export::Module(_) => (Operand::NULL, false),
            },
            Meaning::Unknown => (Operand::NULL, false),
        };
        if !lazy {
            return value;
        }
        self.charge(Rate::Force, span);
        self.frame.graph.value(OpKind::Force, [value], span)
    }

    fn read_variable(&mut self, id: VariableId, capture: Option<u32>, span: Span) -> Operand {
        let (variable, storage) = (&self.resolution.variables[id.index()], self.storage[id.index()]);
        let closure = self.frame.closure.map(Operand::Local);
        let graph = &mut self.frame.graph;
        match (capture, variable.global, storage.direct) {
            (Some(index), ..) if variable.needs_cell() => graph.value(OpKind::GetCapturedCell(index), closure, span),
            (Some(index), ..) => graph.value(OpKind::GetCapture(index), closure, span),
            (None, Some(global), direct) if direct.is_none() || !self.frame.is_script => {
                graph.value(OpKind::GetGlobal(global), [], span)
            }
            // A copy, since the slot may be assigned before the value is used.
            (None, _, Some(slot)) if variable.assigned => graph.value(OpKind::Copy, [slot], span),
            (None, _, Some(value)) => value,
            (None, _, None) => graph.value(OpKind::GetCell, storage.cell, span),
        }
    }

    /// The slot of an assigned variable that lives in one.
    pub(super) fn slot(&self, meaning: Meaning) -> Option<Local> {
        let Meaning::Variable(id, None) = meaning else { return None };
        self.storage[id.index()].direct?.local()
    }

    pub(super) fn write(&mut self, meaning: Meaning, value: Operand, span: Span) {
        if let Some(slot) = self.slot(meaning) {
            return self.frame.graph.copy(slot, value, span);
        }
        let (kind, holder) = match meaning {
            Meaning::Variable(_, Some(index)) => {
                (OpKind::SetCapturedCell(index), self.frame.closure.map(Operand::Local))
            }
            Meaning::Variable(id, None) => match self.resolution.variables[id.index()].global {
                Some(global) => (OpKind::SetGlobal(global), None),
                None => (OpKind::SetCell, self.storage[id.index()].cell),
            },
            Meaning::Export(Export::Global { id, .. }) => (OpKind::SetGlobal(id), None),
            Meaning::Export(_) | Meaning::Member(_) | Meaning::Unknown => return,
        };
        self.frame.graph.effect(kind, holder.into_iter().chain([value]), span);
    }

    /// Gives their globals to the variables that an entry has kept in slots, as far as they are declared by now.
    pub(super) fn leave_variables(&mut self, span: Span) {
        for &(id, global) in &self.resolution.left_on_return {
            if let Some(slot) = self.storage[id.index()].direct {
                self.frame.graph.effect(OpKind::DefineGlobal(global), [slot], span);
            }
        }
    }

    /// Lowers the function that has this body.
    pub(super) fn body(&mut self, body: ExprId, parameters: &[PatternId]) {
        let resolved = self.resolution.body(body);
        self.function(resolved.id, parameters, |this| {
            if let (Some(own), Some(closure)) = (resolved.own, this.frame.closure) {
                this.define(own, closure.into());
            }
            let variable = resolved.variable.map(|id| &this.resolution.variables[id.index()]);
            this.frame.lazy_name = variable.filter(|own| own.declared == Declared::Lazy).map(|own| own.name.span);
            this.probe_start(body);
            this.expr_to(body, Destination::Return);
        });
    }

    /// Makes the closure or thunk that has this body.
    pub(super) fn closure(&mut self, body: ExprId, parameters: &[PatternId], span: Span) -> Operand {
        self.body(body, parameters);
        let resolved = self.resolution.body(body);
        let price = self.price(Rate::Closure, 1) + self.price(Rate::Capture, resolved.captures.len());
        self.frame.graph.charge(price, span);
        let captures: Operands = self.holding(resolved.captures.len(), |this| {
            resolved.captures.iter().map(|&(id, outer)| this.captured(id, outer, span)).collect()
        });
        let is_thunk = self.program[resolved.id].kind == FunctionKind::Thunk;
        let kind = if is_thunk { OpKind::NewThunk(resolved.id) } else { OpKind::NewClosure(resolved.id) };
        self.frame.graph.value(kind, captures, span)
    }

    /// What a new closure keeps of a variable: its cell or its value.
    fn captured(&mut self, id: VariableId, outer: Option<u32>, span: Span) -> Operand {
        let (graph, storage) = (&mut self.frame.graph, &mut self.storage[id.index()]);
        if let Some(index) = outer {
            return graph.value(OpKind::GetCapture(index), self.frame.closure.map(Operand::Local), span);
        }
        storage.cell.or(storage.direct).unwrap_or_else(|| {
            // A hoisted function is made before the variable's `let` runs.
            let cell = graph.value(OpKind::NewCell, [], span);
            graph.name(cell);
            *storage.cell.insert(cell)
        })
    }
}
