//! From a resolved tree to graphs. This is where every fixed price is decided.
//!
//! Reading a variable is free, so each construct pays before it evaluates what stands to its right. Otherwise a throw at
//! the end of a long list of variables would leave the reads unpaid.

mod builder;
mod chains;
mod control;
mod expressions;
mod patterns;
mod probes;
mod statements;
mod variables;

use tollgate_cost::Rate;
use tollgate_syntax::Span;
use tollgate_syntax::tree::{ExprId, Literal, PatternId, Symbol, Tree};

pub(crate) use self::builder::Packing;
use self::builder::{Builder, Label};
use self::variables::Storage;
use crate::reports::Reports;
use crate::resolve::{Imports, Meaning, Resolution};
use crate::{
    Constant, Construct, DecimalId, Exit, Export, Function, FunctionId, FunctionKind, Local, OpKind, Operand, Probe,
    Program, TextId,
};

/// A body may hold this many variables and pending operands before entering it has a price.
const FREE_FRAME: usize = 32;

/// Where the value of an expression goes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Nowhere,
    /// Into a slot, as the last thing that the expression does.
    Slot(Local),
    /// To the caller.
    Return,
}

#[derive(Clone, Copy)]
struct OpenLoop {
    /// How `continue` leaves its block.
    again: Exit,
    done: Label,
}

/// The state of the function being lowered.
struct Frame {
    graph: Builder,
    is_script: bool,
    closure: Option<Local>,
    /// In the thunk of a `lazy let`, the name that gets its value.
    lazy_name: Option<Span>,
    loops: Vec<OpenLoop>,
    variables: usize,
    pending: usize,
    most_pending: usize,
}

struct Lowerer<'a> {
    program: &'a mut Program,
    reports: &'a mut Reports,
    imports: &'a Imports,
    tree: &'a Tree,
    resolution: &'a Resolution,
    frame: Frame,
    /// By variable.
    storage: Vec<Storage>,
    /// By symbol.
    texts: Vec<Option<TextId>>,
}

/// Fills in the entry and every function that the resolver found, but for the blocks of those that are packed.
pub(crate) fn lower(
    program: &mut Program,
    reports: &mut Reports,
    entry: FunctionId,
    tree: &Tree,
    resolution: &Resolution,
    imports: &Imports,
) -> Packing {
    let mut lowerer = Lowerer {
        frame: Frame::new(&program[entry], Packing::new(program)),
        program,
        reports,
        imports,
        tree,
        resolution,
        storage: vec![Storage::default(); resolution.variables.len()],
        texts: vec![None; tree.symbols.len()],
    };
    lowerer.function(entry, &[], |this| this.block(&tree.top, Destination::Return));
    lowerer.frame.graph.packing
}

impl Frame {
    fn new(function: &Function, packing: Packing) -> Self {
        let (is_script, closure) = (function.kind == FunctionKind::Script, function.own_closure());
        Self {
            graph: Builder::new(function.inputs(), packing),
            is_script,
            closure,
            lazy_name: None,
            loops: Vec::new(),
            variables: 0,
            pending: 0,
            most_pending: 0,
        }
    }
}

impl Lowerer<'_> {
    fn function(&mut self, id: FunctionId, parameters: &[PatternId], body: impl FnOnce(&mut Self)) {
        let function = &self.program[id];
        let inner = Frame::new(function, std::mem::take(&mut self.frame.graph.packing));
        let outer = std::mem::replace(&mut self.frame, inner);
        for (index, &parameter) in parameters.iter().enumerate() {
            self.destructure(parameter, Local(index as u32).into());
        }
        body(self);
        let frame = std::mem::replace(&mut self.frame, outer);
        let size = frame.variables + frame.most_pending;
        let price = if size > FREE_FRAME { self.price(Rate::Frame, size) } else { 0 };
        let function = &mut self.program.functions[id.index()];
        self.frame.graph.packing = frame.graph.finish(id, function, price);
    }

    fn note(&mut self, span: Span, construct: Construct) {
        self.program.constructs.push((span, construct));
    }

    /// Notes that the operation at a span is applied to `input`, if that is what its operand is.
    fn note_operand(&mut self, span: Span, operand: ExprId) {
        if let Meaning::Export(Export::Global { id: Program::INPUT, .. }) = self.resolution.name(operand) {
            self.note(span, Construct::OnInput);
        }
    }

    fn price(&self, rate: Rate, count: usize) -> u64 {
        self.program.prices.rate(rate).of(count as u64)
    }

    fn charge(&mut self, rate: Rate, span: Span) {
        self.frame.graph.charge(self.price(rate, 1), span);
    }

    /// Charges for something that looks a name up, which for a long name may mean hashing it.
    fn charge_named(&mut self, rate: Rate, name: Symbol, span: Span) {
        self.frame.graph.charge(self.price(rate, 1) + self.program.prices.key(self.tree[name].len()), span);
    }

    /// Evaluates something while `count` operands wait for it.
    fn holding<T>(&mut self, count: usize, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.pending += count;
        self.frame.most_pending = self.frame.most_pending.max(self.frame.pending);
        let result = lower(self);
        self.frame.pending -= count;
        result
    }

    fn deliver(&mut self, value: Operand, destination: Destination, span: Span) {
        match destination {
            Destination::Nowhere => {}
            Destination::Slot(slot) => self.frame.graph.copy(slot, value, span),
            Destination::Return => {
                self.frame.lazy_name.into_iter().for_each(|name| self.probe(Probe::Binding, &[value], name));
                self.end_loops(self.frame.loops.len(), span);
                if self.frame.is_script {
                    self.leave_variables(span);
                }
                self.frame.graph.exit(Exit::Return, None, [value], span);
            }
        }
    }

    fn end_loops(&mut self, count: usize, span: Span) {
        if count > 0 {
            self.frame.graph.effect(OpKind::EndLoops(count as u32), [], span);
        }
    }

    fn text(&mut self, symbol: Symbol) -> TextId {
        *self.texts[symbol.0 as usize].get_or_insert_with(|| self.program.intern(&self.tree[symbol]))
    }

    fn literal(&mut self, literal: Literal) -> Operand {
        Operand::Constant(match literal {
            Literal::Null => Constant::Null,
            Literal::Bool(truth) => Constant::Bool(truth),
            Literal::Int(number) => Constant::Int(number),
            Literal::Float(number) => Constant::Float(number),
            Literal::String(symbol) => Constant::String(self.text(symbol)),
            Literal::Decimal(number) => {
                let decimals = &mut self.program.decimals;
                decimals.push(number);
                Constant::Decimal(DecimalId(decimals.len() as u32 - 1))
            }
        })
    }
}
