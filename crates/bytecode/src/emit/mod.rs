//! From a graph with its registers to instructions.
//!
//! Prices wait until the next instruction is emitted, and are paid before it. They never wait across a merge, and all
//! that they can be moved past is a move between registers, so every run pays the same as the graph says.

mod captures;
mod exits;
mod layout;
mod operations;
mod operators;
mod pairs;

use std::any::Any;

use tollgate_ir::{self as ir, BlockId, Constant, Function, FunctionId, Local, Operand, Point, Span};

use self::captures::Inherited;
use self::layout::Layout;
use crate::info::{Region, Row};
use crate::operands::RegionId;
use crate::registers::{Allocation, Place};
use crate::{Address, Code, ConstantId, Instruction, Op, Packed, Program, Reg, RegisterAlloc, Site, SiteId, SiteKind};

struct Emitter<'a> {
    program: &'a mut Program,
    id: FunctionId,
    function: &'a Function,
    allocation: &'a Allocation,
    layout: &'a Layout,
    inherited: &'a Inherited,
    /// By block, the index of its first operation.
    first_operations: Vec<u32>,
    /// The block that will be emitted next.
    next: Option<BlockId>,
    /// The sum of the parts that no instruction has taken yet.
    unpaid: u32,
    /// What the present stretch pays so far. Until the end, an instruction's `due` is only its own price.
    stretch: u8,
    /// What the instructions of the present operation share. Until the end, addresses of blocks are their ids.
    row: Row,
    /// The first register that the present operation has not taken.
    free: Reg,
    /// Spill slots to be stored after the present operation's instruction.
    stores: Vec<(u32, Reg)>,
    registers: u32,
    /// Addresses within an operation, numbered after the blocks.
    labels: Vec<u32>,
}

/// Adds a function's instructions to the program.
pub(crate) fn function(program: &mut Program, id: FunctionId) {
    // The emitter adds to the program's tables while it reads the graph.
    let options = program.options;
    let mut function = program.graph(id);
    let inherited = &Inherited::take_from(&mut function);
    let function = &function;
    // With a home for each value, nearly every operand of a long function would take an instruction more.
    let is_too_long = options.regalloc == RegisterAlloc::Heuristic && program.ir[id].blocks.is_packed();
    let allocation = &Allocation::new(function, if is_too_long { RegisterAlloc::default() } else { options.regalloc });
    let layout = &Layout::new(function, allocation, options.optimize);
    let (entry, first_region) = (program.instructions.len(), program.regions.len());
    program.regions.push(Region { function: Some(id), handler: None });
    let count = |first: &mut u32, block: ir::Outline| Some(std::mem::replace(first, *first + block.ops + 1));
    let mut emitter = Emitter {
        program,
        id,
        function,
        allocation,
        layout,
        inherited,
        first_operations: function.blocks.outlines().scan(0, count).collect(),
        next: None,
        unpaid: 0,
        stretch: 0,
        row: Row::new(function.span, RegionId::new(first_region)),
        free: Reg(0),
        stores: Vec::new(),
        registers: 1,
        labels: vec![0; function.blocks.len()],
    };
    emitter.prologue();
    for (position, &block) in layout.order.iter().enumerate() {
        emitter.next = layout.order.get(position + 1).copied();
        emitter.block(block);
    }
    let Emitter { labels, registers, .. } = emitter;

    let resolve = |label: &mut Address| *label = Address::new(labels[label.index()] as usize);
    for instruction in &mut program.instructions[entry..] {
        instruction.op.visit_fields(|field| (field as &mut dyn Any).downcast_mut().into_iter().for_each(resolve));
    }
    program.regions[first_region..].iter_mut().flat_map(|region| &mut region.handler).for_each(resolve);
    let mut later = 0;
    for Instruction { op, due } in program.instructions[entry..].iter_mut().rev() {
        *due += if op.ends_stretch() { 0 } else { later };
        later = *due;
    }
    if options.optimize {
        pairs::join(&mut program.instructions[entry..]);
    }
    let (parameters, captures, spills) = (function.parameters, function.captures, allocation.spills);
    let end = program.instructions.len() as u32;
    program.lives.extend(allocation.lives.iter().flatten());
    let lives_end = program.lives.len() as u32;
    program.functions.push(Code { entry: entry as u32, end, parameters, captures, registers, spills, lives_end });
    program.most_registers = program.most_registers.max(registers);
}

impl Emitter<'_> {
    /// In a function that spills, fetches the inputs that have registers.
    fn prologue(&mut self) {
        if self.allocation.spills == 0 {
            return;
        }
        let inputs = self.function.inputs() as u32;
        self.emit(Op::Widen { slots: Packed(self.allocation.spills) });
        self.row.extent = self.allocation.first_free(0).0;
        for input in 0..inputs {
            if let Some(Place::Register(dst)) = self.allocation.place(Local(input)) {
                self.emit(Op::Reload { dst, below: self.below(input) });
            }
        }
    }

    fn block(&mut self, id: BlockId) {
        self.labels[id.index()] = self.program.instructions.len() as u32;
        let block = &*self.function.blocks.read(id);
        for (index, op) in block.ops.iter().enumerate() {
            self.operation(id, block, index, op.span, op.price, |this| this.op(op));
        }
        self.exit(id, block);
    }

    /// Emits the instructions of one operation of a block.
    fn operation(
        &mut self,
        id: BlockId,
        block: &ir::Block,
        index: usize,
        span: Span,
        price: u32,
        emit: impl FnOnce(&mut Self),
    ) {
        let (operation, first) = (self.first_operations[id.index()] as usize + index, self.program.rows.len());
        let handler = block.handler.map(|handler| Address::new(handler.index()));
        let point = if self.allocation.lives.is_some() { Point::reading(operation) } else { Point::default() };
        self.free = self.allocation.first_free(operation);
        let first_scratch = self.free.0;
        let region = Region { function: Some(self.id), handler };
        if self.program.regions.last() != Some(&region) {
            self.program.regions.push(region);
        }
        self.row = Row { point, first_scratch, ..Row::new(span, RegionId::new(self.program.regions.len() - 1)) };
        self.charge(span, price);
        emit(self);
        self.store_spills();
        self.registers = self.registers.max(self.free.0.into());
        self.program.rows[first..].iter_mut().for_each(|row| row.extent = self.free.0);
    }

    fn charge(&mut self, span: Span, price: u32) {
        if price > 0 {
            self.program.parts.push((span, price));
            self.unpaid = self.unpaid.saturating_add(price);
        }
    }

    fn emit(&mut self, op: Op) {
        if self.unpaid > (u8::MAX - self.stretch).into() {
            self.settle();
        }
        let price = std::mem::take(&mut self.unpaid) as u8;
        self.stretch = if op.ends_stretch() { 0 } else { self.stretch + price };
        self.program.instructions.push(Instruction { op, due: price });
        self.program.rows.push(Row { parts_end: self.program.parts.len() as u32, ..self.row });
    }

    /// Pays what is waiting, with an instruction that does nothing else.
    fn settle(&mut self) {
        if self.unpaid > 0 {
            let units = Packed(std::mem::take(&mut self.unpaid));
            self.emit(Op::Charge { units });
        }
    }

    /// Emits an instruction that has a site. Its operands must be in their registers by now.
    fn emit_with_site(&mut self, kind: SiteKind, op: impl FnOnce(SiteId) -> Op) {
        let site = SiteId::new(self.program.sites.len());
        self.emit(op(site));
        let address = self.program.instructions.len() - 1;
        self.program.rows[address].site = site;
        self.program.sites.push(Site { kind, address: Address::new(address) });
    }

    /// Takes registers from the outgoing area, until the end of the operation.
    fn take(&mut self, count: u8) -> Reg {
        let first = self.free;
        self.free = Reg(first.0 + count);
        first
    }

    fn below(&self, slot: u32) -> Packed<u32> {
        Packed(self.allocation.spills - slot)
    }

    fn register(&self, operand: Operand) -> Option<Reg> {
        match self.allocation.place(operand.local()?)? {
            Place::Register(register) => Some(register),
            Place::Spill(_) => None,
        }
    }

    /// A register that holds an operand.
    fn read(&mut self, operand: Operand) -> Reg {
        self.register(operand).unwrap_or_else(|| {
            let scratch = self.take(1);
            self.load(scratch, operand);
            scratch
        })
    }

    fn load(&mut self, dst: Reg, operand: Operand) {
        match operand {
            Operand::Constant(Constant::Int(value)) if let Ok(value) = value.try_into() => {
                self.emit(Op::LoadInt { dst, value: Packed(value) });
            }
            Operand::Constant(constant) => {
                let constant = self.constant(Some(constant));
                self.emit(Op::LoadConstant { dst, constant });
            }
            Operand::Local(local) => match self.allocation.place(local) {
                Some(Place::Register(src)) if src != dst => self.emit(Op::Move { dst, src }),
                Some(Place::Spill(slot)) => self.emit(Op::Reload { dst, below: self.below(slot) }),
                _ => {}
            },
        }
    }

    /// The register that the operation's instruction should write for a local.
    fn write(&mut self, local: Option<Local>) -> Reg {
        local.and_then(|local| self.register(local.into())).unwrap_or_else(|| {
            let scratch = self.take(1);
            self.store_later(local, scratch);
            scratch
        })
    }

    /// A register that holds an operand which the instruction also writes.
    fn update(&mut self, operand: Operand) -> Reg {
        let register = self.read(operand);
        self.store_later(operand.local(), register);
        register
    }

    fn store_later(&mut self, local: Option<Local>, register: Reg) {
        if let Some(Place::Spill(slot)) = local.and_then(|local| self.allocation.place(local)) {
            self.stores.push((slot, register));
        }
    }

    fn store_spills(&mut self) {
        while let Some((slot, src)) = self.stores.pop() {
            // The instruction before has written a register that was dead when the operation started.
            self.row.point = Point::default();
            self.emit(Op::Spill { below: self.below(slot), src });
        }
    }

    fn constant(&mut self, constant: Option<Constant>) -> ConstantId {
        let key = constant.map(Constant::identity);
        let constants = &mut self.program.constants;
        *self.program.constant_ids.entry(key).or_insert_with(|| {
            constants.push(constant);
            ConstantId::new(constants.len() - 1)
        })
    }
}
