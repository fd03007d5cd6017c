//! The instructions for each operation of a block, other than binary operators.

use std::num::NonZeroU32;

use tollgate_cost::{Builtin, Walk};
use tollgate_ir::{self as ir, Constant, FunctionKind, KeysId, Missing, OpKind, Operand, TextId};

use super::Emitter;
use crate::registers::Passing;
use crate::{ConstantId, Declaration, Op, Packed, Reg, SiteId, SiteKind, WalkSlot, WideSiteId, Window};

impl Emitter<'_> {
    pub(super) fn op(&mut self, op: &ir::Op) {
        // The window comes first, since operands may have been built at its place.
        let window =
            Passing::of(op.kind).map_or(Window { base: self.free, count: 0 }, |passing| self.window(op, passing));
        let operands = &op.operands[..];
        let plain = match op.kind {
            OpKind::Charge => return,
            OpKind::Copy => {
                let dst = self.write(op.dst);
                return self.load(dst, operands[0]);
            }
            OpKind::Binary(operator) => return self.binary(operator, op.dst, operands[0], operands[1]),
            OpKind::Unary(operator) => Op::Unary { src: self.read(operands[0]), operator, dst: self.write(op.dst) },

            OpKind::GetGlobal(id) => Op::GetGlobal { dst: self.write(op.dst), global: Packed(id.0) },
            OpKind::SetGlobal(id) => Op::SetGlobal { global: Packed(id.0), src: self.read(operands[0]) },
            OpKind::DefineGlobal(id) => Op::DefineGlobal { global: Packed(id.0), src: self.read(operands[0]) },
            OpKind::IsDefined(id) => Op::IsDefined { dst: self.write(op.dst), global: Packed(id.0) },
            OpKind::NewCell => Op::NewCell { src: self.content(operands.first().copied()), dst: self.write(op.dst) },
            OpKind::GetCell => Op::GetCell { cell: self.read(operands[0]), dst: self.write(op.dst) },
            OpKind::SetCell => Op::SetCell { cell: self.read(operands[0]), src: self.read(operands[1]) },
            OpKind::DefineCell => Op::DefineCell { cell: self.read(operands[0]), src: self.read(operands[1]) },
            OpKind::GetCapture(index) => {
                Op::GetSlot { object: self.read(operands[0]), index: self.capture(index), dst: self.write(op.dst) }
            }
            OpKind::GetCapturedCell(index) => Op::GetCapturedCell {
                closure: self.read(operands[0]),
                index: self.capture(index),
                dst: self.write(op.dst),
            },
            OpKind::SetCapturedCell(index) => Op::SetCapturedCell {
                closure: self.read(operands[0]),
                index: self.capture(index),
                src: self.read(operands[1]),
            },

            OpKind::NewClosure(id) => {
                Op::NewClosure { dst: self.write(op.dst), function: Declaration::new(id.index()), captures: window }
            }
            OpKind::NewThunk(id) => {
                Op::NewThunk { dst: self.write(op.dst), function: Declaration::new(id.index()), captures: window }
            }
            OpKind::NewStruct(id) => {
                Op::NewStruct { dst: self.write(op.dst), declaration: Declaration::new(id.index()), fields: window }
            }
            OpKind::NewList if window.count == Window::LISTED => Op::Move { dst: self.write(op.dst), src: window.base },
            OpKind::NewList => Op::NewList { dst: self.write(op.dst), items: window },
            OpKind::Append => Op::Append { list: self.read(operands[0]), items: window },
            OpKind::Extend => Op::Extend { list: self.read(operands[0]), source: self.read(operands[1]) },
            OpKind::NewRecord(keys) => {
                let (dst, kind) = (self.write(op.dst), self.record(keys));
                return self.emit_with_site(kind, |site| Op::NewRecord { dst, values: window, site });
            }
            OpKind::Merge => Op::Merge { map: self.read(operands[0]), source: self.read(operands[1]) },
            OpKind::Show(format) => {
                let format = Packed(format.map_or(0, |id| id.0 + 1));
                Op::Show { src: self.read(operands[0]), format, dst: self.write(op.dst) }
            }
            OpKind::Concat => Op::Concat { dst: self.write(op.dst), strings: window },

            OpKind::GetField(name, missing) => {
                let (owner, dst, key) = (self.read(operands[0]), self.write(op.dst), self.key(name));
                return self.emit_with_site(SiteKind::GetField { name, key, missing }, |site| Op::GetField {
                    dst,
                    owner,
                    site: WideSiteId::new(site.index()),
                });
            }
            OpKind::SetField(name) => {
                let (owner, src, key) = (self.read(operands[0]), self.read(operands[1]), self.key(name));
                let op = |site: SiteId| Op::SetField { owner, src, site: WideSiteId::new(site.index()) };
                return self.emit_with_site(SiteKind::SetField { name, key }, op);
            }
            OpKind::GetIndex(missing) => match (self.read(operands[0]), self.immediate(operands[1])) {
                (container, Some(index)) => {
                    Op::GetIndexInt { container, index: Packed(index), missing, dst: self.write(op.dst) }
                }
                (container, None) => {
                    Op::GetIndex { container, key: self.read(operands[1]), missing, dst: self.write(op.dst) }
                }
            },
            OpKind::SetIndex => Op::SetIndex {
                container: self.read(operands[0]),
                key: self.read(operands[1]),
                src: self.read(operands[2]),
            },

            OpKind::Call => return self.call(op, operands[0], window),
            OpKind::CallFunction(id) if window.count == Window::LISTED => {
                return self.call(op, Constant::Function(id).into(), window);
            }
            // The id becomes an address once every function has one.
            OpKind::CallFunction(id) => {
                Op::CallFunction { dst: self.write(op.dst), base: window.base, entry: Packed(id.0) }
            }
            OpKind::CallBuiltin(Builtin::Div) => match (self.read(operands[0]), self.divisor(operands[1])) {
                (lhs, Some(rhs)) => Op::FloorDivideInt { lhs, rhs, dst: self.write(op.dst) },
                (lhs, _) => Op::FloorDivide { lhs, rhs: self.read(operands[1]), dst: self.write(op.dst) },
            },
            OpKind::CallBuiltin(Builtin::Sqrt) => {
                Op::SquareRoot { src: self.read(operands[0]), dst: self.write(op.dst) }
            }
            OpKind::CallBuiltin(builtin) => Op::CallBuiltin { dst: self.write(op.dst), builtin, arguments: window },
            OpKind::AssertComparison => Op::AssertComparison { dst: self.write(op.dst), operands: window },
            OpKind::FindMethod(name, missing) => {
                let (receiver, dst) = (self.read(operands[0]), self.write(op.dst));
                return self.find_method(dst, receiver, name, missing);
            }
            OpKind::CallFound(name) => return self.call_method(op, name, Some(operands[0]), operands[1], window),
            OpKind::CallMethod(name) => return self.call_method(op, name, None, operands[0], window),
            OpKind::Force => Op::Force { src: self.read(operands[0]), dst: self.write(op.dst), base: self.free },

            OpKind::IsKeyed => Op::IsKeyed { src: self.read(operands[0]), dst: self.write(op.dst) },
            OpKind::IsBetween { inclusive } => {
                let [src, low, high] = [0, 1, 2].map(|index| self.read(operands[index]));
                Op::IsBetween { dst: self.write(op.dst), src, low, high, inclusive }
            }
            OpKind::FieldAt(index) => {
                Op::GetSlot { object: self.read(operands[0]), index: Packed(index), dst: self.write(op.dst) }
            }
            OpKind::Rest { before, after } => {
                let (before, after) = (Packed(before as u16), Packed(after as u16));
                Op::Rest { list: self.read(operands[0]), before, after, dst: self.write(op.dst) }
            }

            OpKind::StartLoop => Op::StartLoop {},
            OpKind::StartCount { inclusive } => Op::StartCount {
                item: self.update(operands[0]),
                to: self.read(operands[1]),
                inclusive,
                end: self.write(op.dst),
            },
            OpKind::StartItems => Op::StartItems { source: self.read(operands[0]), cursor: self.write(op.dst) },
            OpKind::EndLoops(count @ ..=3) => return (0..count).for_each(|_| self.emit(Op::EndLoop {})),
            OpKind::EndLoops(count) => Op::EndLoops { count: Packed(count) },
            OpKind::Catch { loops } => Op::Catch { dst: self.write(op.dst), loops: Packed(loops) },
            OpKind::Probe(probe) => Op::Probe { probe, values: window },
        };
        self.emit(plain);
    }

    /// An int constant that fits an instruction, if the optimiser is on.
    pub(super) fn immediate<T: TryFrom<i64>>(&self, operand: Operand) -> Option<T> {
        match operand {
            Operand::Constant(Constant::Int(value)) if self.program.options.optimize => value.try_into().ok(),
            _ => None,
        }
    }

    /// A positive constant that fits an instruction, if the optimiser is on.
    pub(super) fn divisor(&self, operand: Operand) -> Option<Packed<NonZeroU32>> {
        NonZeroU32::new(self.immediate(operand)?).map(Packed)
    }

    /// Loads operands into consecutive registers, two at a time where they can be.
    pub(super) fn load_run(&mut self, mut dst: Reg, mut operands: &[Operand]) {
        while let Some(&operand) = operands.first() {
            let source =
                |offset: u8| self.register(*operands.get(usize::from(offset))?).filter(|&src| src != dst.plus(offset));
            let loaded = match (source(0), source(1)) {
                (Some(first), Some(second)) if self.program.options.optimize => {
                    self.emit(Op::MoveTwo { dst, first, second });
                    2
                }
                _ => {
                    self.load(dst, operand);
                    1
                }
            };
            (dst, operands) = (dst.plus(loaded), &operands[loaded.into()..]);
        }
    }

    /// Puts an operation's operands in consecutive registers, or in a list if they are too many.
    fn window(&mut self, op: &ir::Op, Passing { skip, gap }: Passing) -> Window {
        let passed = &op.operands[skip..];
        // Only a call needs them at the top of the frame.
        let calls = gap > 0 || matches!(op.kind, OpKind::Call | OpKind::CallFunction(_));
        if let Some(base) =
            passed.first().and_then(|&first| self.register(first)).filter(|_| !calls && passed.len() <= Window::MOST)
            && (base.0..=u8::MAX).zip(passed).all(|(wanted, &operand)| self.register(operand) == Some(Reg(wanted)))
        {
            self.free = Reg(self.free.0.max(base.0 + passed.len() as u8));
            return Window { base, count: passed.len() as u8 };
        }
        self.take(gap);
        let list = (passed.len() > Window::MOST).then(|| self.take(1));
        let base = self.take(passed.len().min(Window::MOST) as u8);
        let mut inherited = self.inherited.of(op.kind).chunks(Window::MOST);
        for (index, run) in passed.chunks(Window::MOST).enumerate() {
            match inherited.next() {
                Some(sources) => self.load_inheriting(base, run, sources),
                None => self.load_run(base, run),
            }
            let items = Window { base, count: run.len() as u8 };
            match list {
                Some(dst) if index == 0 => self.emit(Op::NewList { dst, items }),
                Some(list) => self.emit(Op::Append { list, items }),
                None => {}
            }
        }
        list.map_or(Window { base, count: passed.len() as u8 }, |base| Window { base, count: Window::LISTED })
    }

    /// The slot of a capture. A thunk's first holds its state.
    pub(super) fn capture(&self, index: u32) -> Packed<u32> {
        Packed(index + u32::from(self.function.kind == FunctionKind::Thunk))
    }

    /// A register with the content of a new cell.
    fn content(&mut self, value: Option<Operand>) -> Reg {
        value.map(|value| self.read(value)).unwrap_or_else(|| {
            let (dst, constant) = (self.take(1), self.constant(None));
            self.emit(Op::LoadConstant { dst, constant });
            dst
        })
    }

    fn key(&mut self, name: TextId) -> ConstantId {
        self.constant(Some(Constant::String(name)))
    }

    fn record(&mut self, keys: KeysId) -> SiteKind {
        let first = ConstantId::new(self.program.constants.len());
        self.program.constants.extend(self.program.ir[keys].iter().map(|&key| Some(Constant::String(key))));
        SiteKind::Record { keys, first }
    }

    fn call(&mut self, op: &ir::Op, callee: Operand, Window { base, count }: Window) {
        let (callee, dst) = (self.read(callee), self.write(op.dst));
        self.emit_with_site(SiteKind::Call { count }, |site| Op::Call { dst, callee, base, site });
    }

    fn find_method(&mut self, dst: Reg, receiver: Reg, name: TextId, missing: Missing) {
        let kind = SiteKind::Method { name, key: self.key(name), missing, count: None };
        self.emit_with_site(kind, |site| Op::FindMethod { dst, receiver, site: WideSiteId::new(site.index()) });
    }

    fn call_method(&mut self, op: &ir::Op, name: TextId, found: Option<Operand>, receiver: Operand, arguments: Window) {
        let (base, walk) = (Reg(arguments.base.0 - 1), Walk::named(&self.program.ir[name]));
        if walk.is_some() {
            self.free = Reg(self.free.0.max(base.0 + WalkSlot::Frame as u8));
        }
        let (found, receiver, dst) = (found.map(|method| self.read(method)), self.read(receiver), self.write(op.dst));
        match (walk, found) {
            (None, Some(method)) => self.emit(Op::CallFound { dst, method, receiver, arguments }),
            (None, None) => {
                let kind = SiteKind::Method {
                    name,
                    key: self.key(name),
                    missing: Missing::Error,
                    count: Some(arguments.count),
                };
                self.emit_with_site(kind, |site| Op::CallMethod { dst, receiver, base, site });
            }
            (Some(walk), _) => {
                let method = found.unwrap_or_else(|| {
                    let method = self.take(1);
                    self.find_method(method, receiver, name, Missing::Error);
                    method
                });
                self.emit(Op::StartWalk { dst, method, receiver, arguments });
                self.charge(op.span, ir::step_price(self.program.ir.prices, walk) as u32);
                self.emit(Op::Walk { dst, base, walk });
            }
        }
    }
}
