//! A pattern's Thompson NFA, in the form that a search steps through: one character at a time.
//!
//! regex-automata would expand every copy of a class into an automaton over UTF-8, which makes `\w{20}` over a hundred
//! times as slow to compile. So each character and class goes to its compiler as a stand-in, a group numbered past the
//! pattern's own, and becomes a single instruction here. All the copies of a class share its ranges.

use regex_automata::nfa::thompson::{BuildError, NFA, State};
use regex_automata::util::look::Look;
use regex_automata::util::primitives::StateID;
use regex_syntax::hir::{self, Hir, HirKind};

use super::class_weight::ascii_span;

/// A place in [`Program::instructions`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Address(u32);

impl Address {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A place among a thread's positions: group `g` starts at `2g - 2` and ends at `2g - 1`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot(u32);

impl Slot {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A run of items in one of a program's shared tables.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    start: u32,
    end: u32,
}

impl Run {
    fn append<T>(table: &mut Vec<T>, items: impl Iterator<Item = T>) -> Self {
        let start = table.len() as u32;
        table.extend(items);
        Self { start, end: table.len() as u32 }
    }

    pub fn of<T>(self, table: &[T]) -> &[T] {
        &table[self.start as usize..self.end as usize]
    }
}

/// A set of characters: a bit for each of ASCII, and sorted ranges in [`Program::ranges`] for the rest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Class {
    ascii: [u64; 2],
    beyond: Run,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    /// Reads one character of the class.
    Read { class: Class, next: Address },
    /// Goes both ways, preferring the first.
    Branch { first: Address, second: Address },
    /// Goes each of the ways in a run of [`Program::targets`], preferring the earlier.
    Fork { targets: Run },
    /// Goes on if the assertion holds here.
    Look { look: Look, next: Address },
    /// Notes the position as the start or the end of a group.
    Save { slot: Slot, next: Address },
    /// Ends a match.
    Match,
}

#[derive(Debug)]
pub(super) struct Program {
    pub instructions: Box<[Instruction]>,
    pub targets: Box<[Address]>,
    ranges: Box<[(char, char)]>,
    pub entry: Address,
    /// The instructions at which a thread can wait.
    pub threads: usize,
    /// The positions that a thread keeps for its groups.
    pub slots: usize,
}

impl Program {
    /// Compiles `hir`, whose pattern has `groups` groups.
    pub fn build(hir: &Hir, groups: usize) -> Result<Self, Box<BuildError>> {
        let mut stand_ins = StandIns { first: groups + 1, classes: Vec::new(), ranges: Vec::new() };
        let skeleton = stand_ins.replace(hir);
        let nfa = NFA::compiler().configure(NFA::config().utf8(false)).build_from_hir(&skeleton)?;
        let mut lowering =
            Lowering { nfa: &nfa, addresses: vec![None; nfa.states().len()], found: Vec::new(), targets: Vec::new() };
        let entry = lowering.address(nfa.start_anchored());
        let mut instructions = Vec::new();
        while let Some(&state) = lowering.found.get(instructions.len()) {
            instructions.push(lowering.instruction(state, &stand_ins));
        }
        let waits = |instruction: &&Instruction| matches!(instruction, Instruction::Read { .. } | Instruction::Match);
        Ok(Self {
            threads: instructions.iter().filter(waits).count(),
            instructions: instructions.into(),
            targets: lowering.targets.into(),
            ranges: stand_ins.ranges.into(),
            entry,
            slots: 2 * groups,
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.instructions) + size_of_val(&*self.targets) + size_of_val(&*self.ranges)
    }

    #[inline]
    pub fn contains(&self, class: &Class, character: char) -> bool {
        if character.is_ascii() {
            return class.ascii[character as usize / 64] >> (character as u32 % 64) & 1 == 1;
        }
        let ranges = class.beyond.of(&self.ranges);
        ranges.get(ranges.partition_point(|&(_, last)| last < character)).is_some_and(|&(first, _)| first <= character)
    }
}

/// The class that each stand-in stands for.
struct StandIns {
    /// The group number of the first stand-in.
    first: usize,
    classes: Vec<Class>,
    ranges: Vec<(char, char)>,
}

impl StandIns {
    /// Copies `hir` with stand-ins for its characters. The parser's cap on nesting bounds the recursion.
    fn replace(&mut self, hir: &Hir) -> Hir {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => hir.clone(),
            // The translator refuses whatever could match invalid UTF-8, so literals are text and byte classes ASCII.
            HirKind::Literal(literal) => {
                let text = String::from_utf8_lossy(&literal.0);
                Hir::concat(text.chars().map(|character| self.add([(character, character)].into_iter())).collect())
            }
            HirKind::Class(hir::Class::Bytes(class)) => {
                self.add(class.ranges().iter().map(|range| (range.start().into(), range.end().into())))
            }
            HirKind::Class(hir::Class::Unicode(class)) => {
                self.add(class.ranges().iter().map(|range| (range.start(), range.end())))
            }
            HirKind::Repetition(repetition) => Hir::repetition(repetition.with(self.replace(&repetition.sub))),
            HirKind::Capture(capture) => group(capture.index, self.replace(&capture.sub)),
            HirKind::Concat(items) => Hir::concat(items.iter().map(|item| self.replace(item)).collect()),
            HirKind::Alternation(items) => Hir::alternation(items.iter().map(|item| self.replace(item)).collect()),
        }
    }

    fn add(&mut self, ranges: impl Iterator<Item = (char, char)> + Clone) -> Hir {
        let mut ascii = 0_u128;
        for (first, last) in ranges.clone().take_while(|(first, _)| first.is_ascii()) {
            ascii |= ascii_span(first, last);
        }
        let beyond = Run::append(&mut self.ranges, ranges.skip_while(|(_, last)| last.is_ascii()));
        let index = self.first + self.classes.len();
        self.classes.push(Class { ascii: [ascii as u64, (ascii >> 64) as u64], beyond });
        // The byte inside tells the compiler that the group is never empty.
        group(index as u32, Hir::literal([0]))
    }
}

fn group(index: u32, body: Hir) -> Hir {
    Hir::capture(hir::Capture { index, name: None, sub: Box::new(body) })
}

/// Gives the NFA's states addresses in the order that they are reached.
struct Lowering<'a> {
    nfa: &'a NFA,
    addresses: Vec<Option<Address>>,
    found: Vec<StateID>,
    targets: Vec<Address>,
}

impl Lowering<'_> {
    fn address(&mut self, mut state: StateID) -> Address {
        // A search tracks the whole match by itself.
        while let State::Capture { group_index, next, .. } = self.nfa.state(state)
            && group_index.as_usize() == 0
        {
            state = *next;
        }
        *self.addresses[state.as_usize()].get_or_insert_with(|| {
            self.found.push(state);
            Address(self.found.len() as u32 - 1)
        })
    }

    /// The state that follows a stand-in's byte or the end of its group.
    fn successor(&self, state: StateID) -> StateID {
        match self.nfa.state(state) {
            State::ByteRange { trans } => trans.next,
            State::Capture { next, .. } => *next,
            _ => state,
        }
    }

    fn instruction(&mut self, state: StateID, stand_ins: &StandIns) -> Instruction {
        match self.nfa.state(state) {
            State::Capture { group_index, slot, next, .. } => match group_index.as_usize().checked_sub(stand_ins.first)
            {
                Some(index) => {
                    let after = self.successor(self.successor(*next));
                    Instruction::Read { class: stand_ins.classes[index], next: self.address(after) }
                }
                None => Instruction::Save { slot: Slot(slot.as_u32() - 2), next: self.address(*next) },
            },
            State::BinaryUnion { alt1, alt2 } => {
                Instruction::Branch { first: self.address(*alt1), second: self.address(*alt2) }
            }
            State::Union { alternates } => self.fork(alternates),
            State::Look { look, next } => Instruction::Look { look: *look, next: self.address(*next) },
            State::Match { .. } => Instruction::Match,
            // Bytes are read only inside stand-ins, which are stepped over.
            State::Fail | State::ByteRange { .. } | State::Sparse(_) | State::Dense(_) => self.fork(&[]),
        }
    }

    fn fork(&mut self, states: &[StateID]) -> Instruction {
        let addresses: Vec<_> = states.iter().map(|&state| self.address(state)).collect();
        Instruction::Fork { targets: Run::append(&mut self.targets, addresses.into_iter()) }
    }
}
