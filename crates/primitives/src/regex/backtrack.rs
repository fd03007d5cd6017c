//! A search for groups that follows one thread at a time, so that it copies no positions. It takes small programs and
//! short stretches of text, and leaves the rest to the Pike VM.
//!
//! It charges exactly what that does. Both reach each instruction once at a position, in the same order of preference. The
//! Pike VM reads until its match, and every thread that is preferred to that, has ended, and those are the threads that are
//! followed here. So both pay for the bytes up to the furthest character at which one of them has waited.

use std::ops::Range;

use regex_automata::util::look::LookMatcher;

use super::Regex;
use super::program::Instruction;
use super::search::{BATCH_STEPS, Pay, UNSET};

/// Offsets count from where the search starts, and are below this.
const MOST_BYTES: usize = 160;
const MOST_SLOTS: usize = 32;
const MOST_TASKS: usize = 256;

/// The offset of a group that has not matched.
const NOWHERE: u8 = u8::MAX;

/// Why there is no outcome.
pub(super) enum Stop {
    Unpaid,
    /// The search is too large for this. The text up to this offset has been paid for.
    TooLarge(usize),
}

#[derive(Clone, Copy)]
enum Task {
    /// An address, at an offset.
    Visit(u8, u8),
    /// Gives a slot its offset back.
    Restore(u8, u8),
}

struct Search<'a> {
    regex: &'a Regex,
    text: &'a str,
    from: usize,
    /// For each offset, a bit for each instruction that has been reached there.
    visited: [u64; MOST_BYTES],
    tasks: [Task; MOST_TASKS],
    task_count: usize,
    slots: [u8; MOST_SLOTS],
    /// Where in the text the furthest character that was read ends, and how far that is paid for.
    read: usize,
    paid: usize,
    pay: Pay<'a>,
}

/// The preferred match that starts at or after `from`, with the positions of its groups added to `groups`.
pub(super) fn search(
    regex: &Regex,
    text: &str,
    from: usize,
    groups: &mut Vec<usize>,
    pay: Pay<'_>,
) -> Result<Option<Range<usize>>, Stop> {
    let program = &regex.program;
    if program.instructions.len() > u64::BITS as usize || program.slots > MOST_SLOTS {
        return Err(Stop::TooLarge(from));
    }
    let (visited, tasks, slots) = ([0; MOST_BYTES], [Task::Visit(0, 0); MOST_TASKS], [NOWHERE; MOST_SLOTS]);
    let mut search = Search { regex, text, from, visited, tasks, task_count: 0, slots, read: from, paid: from, pay };
    let (mut start, mut found) = (Some(from), None);
    while let Some(at) = start.filter(|&at| found.is_none() && (at == 0 || !regex.weight.anchored)) {
        start = search.character(at)?.map(|character| at + character.len_utf8());
        found = search.follow(at)?.map(|end| at..end);
    }
    search.settle()?;
    if found.is_some() {
        let position = |&offset: &u8| if offset == NOWHERE { UNSET } else { from + usize::from(offset) };
        groups.extend(search.slots[..program.slots].iter().map(position));
    }
    Ok(found)
}

impl Search<'_> {
    fn settle(&mut self) -> Result<(), Stop> {
        let bytes = self.read - std::mem::replace(&mut self.paid, self.read);
        (self.pay)(self.regex.weight.captures * bytes as u64).ok_or(Stop::Unpaid)
    }

    #[inline(always)]
    fn character(&mut self, at: usize) -> Result<Option<char>, Stop> {
        let character = match self.text.as_bytes().get(at) {
            Some(&byte) if byte.is_ascii() => Some(char::from(byte)),
            _ => self.text[at..].chars().next(),
        };
        self.read = self.read.max(at + character.map_or(0, char::len_utf8));
        if self.regex.weight.captures * (self.read - self.paid) as u64 >= BATCH_STEPS {
            self.settle()?;
        }
        Ok(character)
    }

    #[inline(always)]
    fn defer(&mut self, task: Task) -> Result<(), Stop> {
        *self.tasks.get_mut(self.task_count).ok_or(Stop::TooLarge(self.paid))? = task;
        self.task_count += 1;
        Ok(())
    }

    /// Where the preferred match that starts at `at` ends.
    #[inline(always)]
    fn follow(&mut self, mut at: usize) -> Result<Option<usize>, Stop> {
        let (program, mut address) = (&self.regex.program, self.regex.program.entry.index());
        loop {
            loop {
                let reached = self.visited.get_mut(at - self.from).ok_or(Stop::TooLarge(self.paid))?;
                if std::mem::replace(reached, *reached | 1 << address) & 1 << address != 0 {
                    break;
                }
                let offset = (at - self.from) as u8;
                let next = match &program.instructions[address] {
                    Instruction::Read { class, next } => match self.character(at)? {
                        Some(character) if program.contains(class, character) => {
                            at += character.len_utf8();
                            next
                        }
                        _ => break,
                    },
                    Instruction::Match => return self.character(at).map(|_| Some(at)),
                    Instruction::Branch { first, second } => {
                        self.defer(Task::Visit(second.index() as u8, offset))?;
                        first
                    }
                    Instruction::Fork { targets } => {
                        let mut targets = targets.of(&program.targets).iter().rev();
                        targets.try_for_each(|target| self.defer(Task::Visit(target.index() as u8, offset)))?;
                        break;
                    }
                    Instruction::Look { look, next } if LookMatcher::new().matches(*look, self.text.as_bytes(), at) => {
                        next
                    }
                    Instruction::Look { .. } => break,
                    Instruction::Save { slot, next } => {
                        let before = std::mem::replace(&mut self.slots[slot.index()], offset);
                        self.defer(Task::Restore(slot.index() as u8, before))?;
                        next
                    }
                };
                address = next.index();
            }
            (address, at) = loop {
                let Some(last) = self.task_count.checked_sub(1) else { return Ok(None) };
                self.task_count = last;
                match self.tasks[last] {
                    Task::Visit(address, offset) => break (address.into(), self.from + usize::from(offset)),
                    Task::Restore(slot, offset) => self.slots[usize::from(slot)] = offset,
                }
            };
        }
    }
}
