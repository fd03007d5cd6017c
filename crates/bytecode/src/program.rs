//! A compiled program: one run of instructions for all its functions, and the tables beside it.
//!
//! Everything is append-only, so a VM's caches and values stay good when a unit is added.

use std::collections::HashMap;
use std::ops::{Index, IndexMut, Range};

use rustc_hash::FxHashMap;
use tollgate_cost::PriceList;
use tollgate_ir::{self as ir, BinaryOperator, Constant, FunctionId, KeysId, Missing, Point, Span, StructId, TextId};
use tollgate_syntax::Diagnostic;
use tollgate_syntax::hashing::RandomState;

use crate::info::{Region, Row};
use crate::operands::RegionId;
use crate::registers::{Life, dead_cells};
use crate::{Address, ConstantId, Instruction, Op, RegisterAlloc, SiteId, emit};

/// How to compile. No option changes a result or a cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether to run the optimiser and choose specialised instructions.
    pub optimize: bool,
    /// How to allocate registers.
    pub regalloc: RegisterAlloc,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, regalloc: RegisterAlloc::default() }
    }
}

/// Where a function's instructions are, and what its frame needs.
#[derive(Clone, Copy, Debug)]
pub struct Code {
    /// Its first instruction.
    pub entry: u32,
    /// One past its last.
    pub end: u32,
    /// How many arguments it takes. A closure itself is passed in the register after them.
    pub parameters: u32,
    /// How many variables it captures.
    pub captures: u32,
    /// How many registers it uses.
    pub registers: u32,
    /// How many spill slots lie below them, once its first instruction has run.
    pub spills: u32,
    /// One past its last row in the program's table of lives.
    pub(crate) lives_end: u32,
}

/// An operator as the source has it, whatever instruction stands for it.
#[derive(Clone, Copy, Debug)]
pub struct Operator {
    /// The operator.
    pub operator: BinaryOperator,
    /// The operand that the instruction has in place of its second register, as it was written.
    pub constant: Option<ConstantId>,
    /// Whether the instruction has the right operand first.
    pub swapped: bool,
    /// For a jump, the result that takes it.
    pub jumps_when: bool,
}

/// What is decided at a site.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "`name` is the member, `key` the same as a string, and `count` that of the arguments")]
pub enum SiteKind {
    /// Reading a field.
    GetField { name: TextId, key: ConstantId, missing: Missing },
    /// Assigning a field.
    SetField { name: TextId, key: ConstantId },
    /// Finding a method, and with a count, calling it too.
    Method { name: TextId, key: ConstantId, missing: Missing, count: Option<u8> },
    /// Calling a value.
    Call { count: u8 },
    /// An operator.
    Operator(Operator),
    /// Making a map with these keys, which are the constants from `first`.
    Record { keys: KeysId, first: ConstantId },
}

/// A place in the code that has an inline cache.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// What it does.
    pub kind: SiteKind,
    /// Its instruction.
    pub address: Address,
}

/// The registers of an [`Op::Walk`], from its base.
#[derive(Clone, Copy)]
pub enum WalkSlot {
    /// What is walked.
    Receiver,
    /// The first argument.
    First,
    /// The second argument, or null.
    Second,
    /// Where the walk has got to.
    Cursor,
    /// What has been gathered.
    State,
    /// What else the builtin needs to remember.
    Extra,
    /// The item that the function was last given.
    Item,
    /// What it gave, until that is taken in.
    Result,
    /// Its first instruction, if it is a closure that takes the right arguments.
    Entry,
    /// Where its frame starts.
    Frame,
}

impl<T, const N: usize> Index<WalkSlot> for [T; N] {
    type Output = T;

    #[inline(always)]
    fn index(&self, slot: WalkSlot) -> &T {
        &self[slot as usize]
    }
}

impl<T, const N: usize> IndexMut<WalkSlot> for [T; N] {
    #[inline(always)]
    fn index_mut(&mut self, slot: WalkSlot) -> &mut T {
        &mut self[slot as usize]
    }
}

/// A program that a VM can run.
#[derive(Clone, Debug)]
pub struct Program {
    /// The graphs and tables. After adding a unit to it, call [`emit`](Self::emit).
    pub ir: ir::Program,
    /// How it is compiled.
    pub options: Options,
    /// Every instruction, the stubs first.
    pub instructions: Vec<Instruction>,
    /// Beside each instruction.
    pub(crate) rows: Vec<Row>,
    /// By [`RegionId`]. The first is that of the stubs.
    pub(crate) regions: Vec<Region>,
    /// By [`FunctionId`].
    pub functions: Vec<Code>,
    /// By [`SiteId`].
    pub sites: Vec<Site>,
    /// By [`ConstantId`]. `None` is the content of a cell that is not yet defined.
    pub constants: Vec<Option<Constant>>,
    /// The most registers that any frame uses.
    pub most_registers: u32,
    pub(crate) parts: Vec<(Span, u32)>,
    pub(crate) lives: Vec<Life>,
    pub(crate) constant_ids: HashMap<Option<(u8, u64)>, ConstantId, RandomState>,
    fields: FxHashMap<(StructId, TextId), u32>,
    methods: FxHashMap<(StructId, TextId), FunctionId>,
    indexed_structs: usize,
}

impl Program {
    /// The stub that a run starts at.
    pub const RUN: u32 = 0;
    /// The stub that it returns to.
    pub const FINISH: u32 = 1;
    /// The stub that is the body of `budget`.
    pub const BUDGET: u32 = 2;

    /// A program with no unit yet.
    pub fn new(prices: &'static PriceList, options: Options) -> Self {
        let stubs = [Op::Enter {}, Op::Finish {}, Op::Enter {}, Op::EndBudget {}];
        Self {
            ir: ir::Program::new(prices),
            options,
            instructions: stubs.map(|op| Instruction { op, due: 0 }).into(),
            rows: stubs.map(|_| Row { extent: 2, ..Row::new(Span::default(), RegionId::new(0)) }).into(),
            regions: vec![Region::default()],
            functions: Vec::new(),
            sites: Vec::new(),
            constants: Vec::new(),
            most_registers: 2,
            parts: Vec::new(),
            lives: Vec::new(),
            constant_ids: HashMap::default(),
            fields: FxHashMap::default(),
            methods: FxHashMap::default(),
            indexed_structs: 0,
        }
    }

    /// Compiles the functions that have been added to [`ir`](Self::ir). After an error the program must not be run.
    pub fn emit(&mut self) -> Result<(), Diagnostic> {
        for (id, declaration) in (0..).map(StructId).zip(&self.ir.structs).skip(self.indexed_structs) {
            self.fields.extend(declaration.fields.iter().zip(0..).map(|(&name, index)| ((id, name), index)));
            self.methods.extend(declaration.methods.iter().map(|&(name, function)| ((id, name), function)));
        }
        self.indexed_structs = self.ir.structs.len();

        let first = self.instructions.len();
        while let Some(function) = self.ir.functions.get(self.functions.len()) {
            let span = function.span;
            emit::function(self, FunctionId(self.functions.len() as u32));
            // No instruction has more than one site, nor any operand more than one constant.
            if self.instructions.len().max(self.constants.len()) as u64 > Address::MOST
                || self.regions.len() as u64 > RegionId::MOST
            {
                return Err(Diagnostic::error(span, format!("a program may have {} instructions", Address::MOST)));
            }
        }
        for instruction in &mut self.instructions[first..] {
            if let Op::CallFunction { entry, .. } = &mut instruction.op {
                entry.0 = self.functions[entry.get() as usize].entry;
            }
        }
        Ok(())
    }

    /// The graph that a function's instructions are made from.
    pub fn graph(&self, id: FunctionId) -> ir::Function {
        if self.options.optimize { ir::optimize(&self.ir[id]) } else { self.ir[id].working_copy() }
    }

    /// Gives back the room that its longest tables had for growing.
    pub fn shrink_to_fit(&mut self) {
        self.instructions.shrink_to_fit();
        self.rows.shrink_to_fit();
        self.parts.shrink_to_fit();
        self.sites.shrink_to_fit();
        self.lives.shrink_to_fit();
    }

    /// The memory that it holds, its graphs and sources included.
    pub fn memory_bytes(&self) -> usize {
        use ir::{table_bytes, vec_bytes};
        let Self {
            ir,
            instructions,
            rows,
            regions,
            functions,
            sites,
            constants,
            parts,
            lives,
            constant_ids,
            fields,
            methods,
            options: _,
            most_registers: _,
            indexed_structs: _,
        } = self;
        let by_instruction =
            vec_bytes(instructions) + vec_bytes(rows) + vec_bytes(regions) + vec_bytes(parts) + vec_bytes(sites);
        let tables = table_bytes(constant_ids) + table_bytes(fields) + table_bytes(methods);
        ir.memory_bytes() + by_instruction + vec_bytes(functions) + vec_bytes(lives) + vec_bytes(constants) + tables
    }

    /// The sum of an instruction's [`parts`](Self::parts).
    #[inline]
    pub fn fixed_price(&self, address: usize) -> u64 {
        match self.instructions[address] {
            Instruction { op: Op::Charge { units }, .. } => units.get().into(),
            _ => self.price(address).into(),
        }
    }

    /// What the instructions after this one in its stretch pay.
    #[inline(always)]
    pub fn due_after(&self, address: usize) -> u8 {
        if self.instructions[address].op.ends_stretch() { 0 } else { self.instructions[address + 1].due }
    }

    /// What an instruction pays before it runs.
    #[inline]
    pub fn price(&self, address: usize) -> u8 {
        self.instructions[address].due - self.due_after(address)
    }

    /// The prices that an instruction pays before its work, in order, each with its construct.
    pub fn parts(&self, address: usize) -> &[(Span, u32)] {
        let start = address.checked_sub(1).map_or(0, |before| self.rows[before].parts_end);
        &self.parts[start as usize..self.rows[address].parts_end as usize]
    }

    /// The registers and spill slots that hold nothing needed when an instruction starts, as offsets from the frame's
    /// first register.
    pub fn dead_slots(&self, address: usize) -> impl Iterator<Item = isize> {
        let (Row { point, first_scratch, .. }, function) = (self.rows[address], self.info(address).function);
        function.filter(|_| point > Point::ENTRY).into_iter().flat_map(move |id| {
            let Code { spills, lives_end, .. } = self.functions[id.index()];
            let start = id.index().checked_sub(1).map_or(0, |before| self.functions[before].lives_end);
            let lives = &self.lives[start as usize..lives_end as usize];
            dead_cells(lives, spills + u32::from(first_scratch), point).map(move |cell| cell as isize - spills as isize)
        })
    }

    /// The site of an instruction that has one.
    #[inline(always)]
    pub fn site(&self, address: usize) -> (SiteId, &SiteKind) {
        let site = self.rows[address].site;
        (site, &self.sites[site.index()].kind)
    }

    /// The position of a struct's field.
    pub fn field(&self, declaration: StructId, name: TextId) -> Option<u32> {
        self.fields.get(&(declaration, name)).copied()
    }

    /// A struct's method.
    pub fn method(&self, declaration: StructId, name: TextId) -> Option<FunctionId> {
        self.methods.get(&(declaration, name)).copied()
    }
}

impl Code {
    /// Its instructions.
    pub fn addresses(self) -> Range<usize> {
        self.entry as usize..self.end as usize
    }
}
