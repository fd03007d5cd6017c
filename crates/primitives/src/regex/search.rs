//! The metered Pike VM: all the ways through a program advance together, one character at a time.
//!
//! Threads are kept in order of preference, and each instruction is reached at most once at a position, so the work for
//! a character is within the pattern's weight. A search pays that weight for each byte that it reads, and once more to
//! start. It reads until no thread that could still give a better match is alive.

use std::ops::Range;

use regex_automata::util::look::LookMatcher;

use super::Regex;
use super::backtrack::{self, Stop};
use super::program::{Address, Instruction, Program, Slot};
use super::weigh::CHARACTER_STEPS;
use super::weight::SEARCH_STEPS;

/// The most steps that a search takes before paying for them.
pub(super) const BATCH_STEPS: u64 = 2048;

/// The position of a group that has not matched.
pub(super) const UNSET: usize = usize::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// Any match, however little preferred.
    AnyMatch,
    /// The preferred match.
    Whole,
    /// The preferred match and its groups.
    Groups,
}

#[derive(Clone, Copy, Debug)]
struct Thread {
    address: Address,
    /// Where its match began.
    start: usize,
}

/// The threads waiting at one position, and a row of group positions for each.
#[derive(Debug, Default)]
struct Threads {
    list: Vec<Thread>,
    rows: Vec<usize>,
}

impl Threads {
    fn clear(&mut self) {
        self.list.clear();
        self.rows.clear();
    }
}

#[derive(Clone, Copy, Debug)]
enum Task {
    Visit(Address),
    /// Undoes a save, once all that follows from it has been visited.
    Restore(Slot, usize),
}

/// Follows the instructions that read nothing.
#[derive(Debug, Default)]
struct Walker {
    /// For each instruction, the last round that reached it. Rounds are never reused, so nothing needs clearing.
    visited: Vec<u64>,
    round: u64,
    tasks: Vec<Task>,
    looks: LookMatcher,
}

/// Space for searches, which one regex after another can reuse. What it holds never affects a result or a charge.
#[derive(Debug, Default)]
pub struct Scratch {
    threads: [Threads; 2],
    walker: Walker,
    /// The row of a thread that is starting.
    blank: Vec<usize>,
    /// The row of the last match.
    best: Vec<usize>,
    size: Size,
}

/// How many of each thing a [`Scratch`] has room for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Size {
    threads: usize,
    rows: usize,
    slots: usize,
    instructions: usize,
    tasks: usize,
}

impl Size {
    #[inline]
    fn of(Regex { program, weight, .. }: &Regex) -> Self {
        // The weight covers every thread that is alive at once, which in an anchored pattern may be few of them.
        let threads = program.threads.min((weight.search / CHARACTER_STEPS) as usize);
        let (instructions, slots) = (program.instructions.len(), program.slots);
        let tasks = instructions - program.threads + program.targets.len();
        Self { threads, rows: threads * slots, slots, instructions, tasks }
    }

    #[inline]
    fn max(self, other: Self) -> Self {
        Self {
            threads: self.threads.max(other.threads),
            rows: self.rows.max(other.rows),
            slots: self.slots.max(other.slots),
            instructions: self.instructions.max(other.instructions),
            tasks: self.tasks.max(other.tasks),
        }
    }

    #[inline]
    fn bytes(self) -> usize {
        2 * (self.threads * size_of::<Thread>() + (self.rows + self.slots) * size_of::<usize>())
            + self.instructions * size_of::<u64>()
            + self.tasks * size_of::<Task>()
    }
}

impl Scratch {
    /// The bytes held: those that the largest regex so far has needed.
    pub fn bytes(&self) -> usize {
        let [first, second] = &self.threads;
        let positions = [&first.rows, &second.rows, &self.blank, &self.best].map(Vec::capacity);
        (first.list.capacity() + second.list.capacity()) * size_of::<Thread>()
            + positions.iter().sum::<usize>() * size_of::<usize>()
            + self.walker.visited.capacity() * size_of::<u64>()
            + self.walker.tasks.capacity() * size_of::<Task>()
    }

    /// The bytes that [`reserve_for`](Self::reserve_for) would add.
    #[inline]
    pub fn growth_for(&self, regex: &Regex) -> usize {
        self.size.max(Size::of(regex)).bytes() - self.size.bytes()
    }

    /// Takes all the memory that any search with this regex needs. A search does so itself if nobody has.
    #[inline]
    pub fn reserve_for(&mut self, regex: &Regex) {
        let size = self.size.max(Size::of(regex));
        if size != self.size {
            self.grow_to(size);
        }
    }

    #[cold]
    fn grow_to(&mut self, size: Size) {
        fn reserve<T>(items: &mut Vec<T>, room: usize) {
            items.clear();
            items.reserve_exact(room);
        }
        for threads in &mut self.threads {
            reserve(&mut threads.list, size.threads);
            reserve(&mut threads.rows, size.rows);
        }
        reserve(&mut self.walker.tasks, size.tasks);
        reserve(&mut self.best, size.slots);
        reserve(&mut self.blank, size.slots);
        if size.instructions > self.size.instructions {
            self.walker.visited = vec![0; size.instructions];
        }
        self.size = size;
    }

    /// Where the last match's group numbered `group`, from 1, lies.
    pub(super) fn group(&self, group: usize) -> Option<Range<usize>> {
        let &[start, end] = self.best.as_chunks().0.get(group.checked_sub(1)?)?;
        (start != UNSET && end != UNSET).then_some(start..end)
    }

    fn prepare(&mut self, regex: &Regex, slots: usize) {
        self.reserve_for(regex);
        self.threads.iter_mut().for_each(Threads::clear);
        self.walker.tasks.clear();
        self.best.clear();
        self.blank.clear();
        self.blank.resize(slots, UNSET);
        self.walker.round += 1;
    }

    /// Looks for a match that starts at or after `from`, a character boundary.
    pub(super) fn search<E>(
        &mut self,
        regex: &Regex,
        text: &str,
        from: usize,
        goal: Goal,
        pay: &mut impl FnMut(u64) -> Result<(), E>,
    ) -> Result<Option<Range<usize>>, E> {
        // The loop is not generic over the callback, so it is compiled once, in this crate.
        let mut refusal = None;
        let mut paid = |steps| pay(steps).map_err(|error| refusal = Some(error)).ok();
        let outcome = if goal == Goal::Groups && regex.program.slots > 0 {
            self.search_with_groups(regex, text, from, &mut paid)
        } else {
            self.search_without_groups(regex, text, from, goal, &mut paid)
        };
        refusal.map_or(Ok(outcome), Err)
    }

    fn search_with_groups(&mut self, regex: &Regex, text: &str, from: usize, pay: Pay<'_>) -> Option<Range<usize>> {
        pay(SEARCH_STEPS + regex.weight.captures)?;
        self.reserve_for(regex);
        self.best.clear();
        match backtrack::search(regex, text, from, &mut self.best, pay) {
            Ok(found) => found,
            Err(Stop::Unpaid) => None,
            Err(Stop::TooLarge(paid)) => self.run::<true>(regex, text, from..paid, Goal::Groups, pay),
        }
    }

    fn search_without_groups(
        &mut self,
        regex: &Regex,
        text: &str,
        from: usize,
        goal: Goal,
        pay: Pay<'_>,
    ) -> Option<Range<usize>> {
        pay(SEARCH_STEPS + regex.weight.search)?;
        self.run::<false>(regex, text, from..from, goal, pay)
    }

    /// Searches from the start of a stretch that has been paid for.
    fn run<const GROUPS: bool>(
        &mut self,
        regex: &Regex,
        text: &str,
        Range { start: from, end: paid }: Range<usize>,
        goal: Goal,
        pay: Pay<'_>,
    ) -> Option<Range<usize>> {
        let (program, anchored) = (&regex.program, regex.weight.anchored);
        let (weight, slots) = if GROUPS { (regex.weight.captures, program.slots) } else { (regex.weight.search, 0) };
        self.prepare(regex, slots);
        let Self { threads: [current, next], walker, blank, best, .. } = self;
        let (mut current, mut next) = (current, next);
        let (mut at, mut owed, mut found) = (from, 0, None);
        let mut characters = text[from..].chars();
        loop {
            let may_start = found.is_none() && (at == 0 || !anchored);
            if may_start {
                walker.follow::<GROUPS>(
                    program,
                    Thread { address: program.entry, start: at },
                    blank,
                    text,
                    at,
                    current,
                );
            } else if current.list.is_empty() {
                break;
            }
            let character = characters.next();
            let after = at + character.map_or(0, char::len_utf8);
            owed += weight * after.saturating_sub(at.max(paid)) as u64;
            if owed >= BATCH_STEPS {
                pay(std::mem::take(&mut owed))?;
            }
            walker.round += 1;
            for (index, thread) in current.list.iter().enumerate() {
                let row = if GROUPS { &mut current.rows[index * slots..][..slots] } else { &mut [] };
                let Instruction::Read { class, next: address } = &program.instructions[thread.address.index()] else {
                    // The thread has matched, and those after it are less preferred.
                    found = Some(thread.start..at);
                    if GROUPS {
                        best.clear();
                        best.extend_from_slice(row);
                    }
                    break;
                };
                if character.is_some_and(|character| program.contains(class, character)) {
                    walker.follow::<GROUPS>(program, Thread { address: *address, ..*thread }, row, text, after, next);
                }
            }
            if character.is_none() || (goal == Goal::AnyMatch && found.is_some()) {
                break;
            }
            current.clear();
            (current, next, at) = (next, current, after);
        }
        pay(owed)?;
        found
    }
}

/// Pays for so many steps, or gives `None` to end the search.
pub(super) type Pay<'a> = &'a mut dyn FnMut(u64) -> Option<()>;

impl Walker {
    /// Adds to `out` a thread for each instruction at which `thread` can wait at position `at`. Leaves `row` as it was.
    #[inline(always)]
    fn follow<const GROUPS: bool>(
        &mut self,
        program: &Program,
        thread: Thread,
        row: &mut [usize],
        text: &str,
        at: usize,
        out: &mut Threads,
    ) {
        let mut address = thread.address;
        loop {
            while std::mem::replace(&mut self.visited[address.index()], self.round) != self.round {
                address = match program.instructions[address.index()] {
                    Instruction::Read { .. } | Instruction::Match => {
                        out.list.push(Thread { address, ..thread });
                        if GROUPS {
                            out.rows.extend_from_slice(row);
                        }
                        break;
                    }
                    Instruction::Branch { first, second } => {
                        self.tasks.push(Task::Visit(second));
                        first
                    }
                    Instruction::Fork { targets } => {
                        self.tasks.extend(targets.of(&program.targets).iter().rev().map(|&target| Task::Visit(target)));
                        break;
                    }
                    Instruction::Look { look, next } if self.looks.matches(look, text.as_bytes(), at) => next,
                    Instruction::Look { .. } => break,
                    Instruction::Save { slot, next } => {
                        if GROUPS {
                            self.tasks.push(Task::Restore(slot, std::mem::replace(&mut row[slot.index()], at)));
                        }
                        next
                    }
                };
            }
            address = loop {
                match self.tasks.pop() {
                    Some(Task::Visit(address)) => break address,
                    Some(Task::Restore(slot, position)) => row[slot.index()] = position,
                    None => return,
                }
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// The least that the instructions reached at the end of `text` weigh, if the search gets that far.
    fn final_load(regex: &Regex, text: &str) -> u64 {
        let mut scratch = Scratch::default();
        scratch.search_without_groups(regex, text, 0, Goal::Whole, &mut |_| Some(()));
        let round = 1 + text.chars().count() as u64;
        let reached = regex.program.instructions.iter().zip(scratch.walker.visited).filter(|(_, last)| *last == round);
        let steps = reached.map(|(instruction, _)| match instruction {
            Instruction::Read { .. } | Instruction::Look { .. } => 2,
            Instruction::Branch { .. } | Instruction::Save { .. } => 1,
            Instruction::Fork { targets } => targets.of(&regex.program.targets).len() as u64,
            Instruction::Match => 0,
        });
        steps.sum()
    }

    fn patterns() -> impl Strategy<Value = String> {
        let leaves: Vec<_> =
            r"a a b é K . \s \S [ab] [^a] [^\sb] [^[ab]--b] (?i:\u212A) (?i:[^k]) \B (?:)".split(' ').collect();
        prop::sample::select(leaves).prop_map(String::from).prop_recursive(4, 24, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 2..5).prop_map(|items| items.concat()),
                prop::collection::vec(inner.clone(), 2..4).prop_map(|items| format!("({})", items.join("|"))),
                (inner, r"[*+?]|\{[0-4]\}|\{[0-2],[36]?\}").prop_map(|(body, repeat)| format!("(?:{body}){repeat}")),
            ]
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn backtracking_finds_and_charges_what_the_pike_vm_does(
            parts in [patterns(), patterns()],
            ends in [r"\^?", r"[*+]\??|\??", r"\$|\\b|!|"],
            texts in prop::collection::vec("[aaabé K]{0,12}|[aé]{70,200}b", 8),
        ) {
            let regex = Regex::new(&format!("{}({}){}({}){}", ends[0], parts[0], ends[1], parts[1], ends[2])).unwrap();
            for (text, from) in texts.iter().flat_map(|text| [0, text.ceil_char_boundary(2)].map(|from| (text, from))) {
                let (mut ours, mut pike) = (Scratch::default(), Scratch::default());
                let (mut steps, mut wanted) = (0, SEARCH_STEPS + regex.weight.captures);
                let found = ours.search_with_groups(&regex, text, from, &mut |more| {
                    steps += more;
                    Some(())
                });
                let expected = pike.run::<true>(&regex, text, from..from, Goal::Groups, &mut |more| {
                    wanted += more;
                    Some(())
                });
                prop_assert_eq!((found, ours.best, steps), (expected, pike.best, wanted), "{} {}", regex.pattern(), text);
            }
        }

        #[test]
        fn no_position_outweighs_the_pattern(body in patterns(), tail in patterns(), text in "[aaabé K]{12}|a{12}") {
            for start in ["^", ""] {
                let regex = Regex::new(&format!("{start}{body}{tail}!")).unwrap();
                let allowed = regex.weight.search - Regex::new("").unwrap().weight.search;
                for (end, _) in text.char_indices() {
                    prop_assert!(final_load(&regex, &text[..end]) <= allowed, "{}", regex.pattern());
                }
            }
        }
    }
}
