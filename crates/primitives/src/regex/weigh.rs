//! Weighs a pattern's syntax tree.
//!
//! The weight of a search assumes that every instruction is live at every byte. Recursion is bounded by the parser's
//! cap on nesting, and counts that repeats multiply saturate.

use std::num::Saturating;

use regex_syntax::ast::{self, AssertionKind, Ast, Flag, RepetitionKind, RepetitionRange};

use super::Names;
use super::class_weight::{ClassWeigher, Flags, MERGE_STEPS_PER_RANGE, Set};
use super::weight::{Weight, parse_steps};

type Count = Saturating<u64>;

const UNBOUNDED: Count = Saturating(u64::MAX);

// Steps of a search, for each byte.
const READ_STEPS: u64 = 4;
const CHARACTER_STEPS: u64 = 2;
/// A class that may have many ranges beyond ASCII, which are searched by halves.
const LARGE_CLASS_STEPS: u64 = 3;
const BRANCH_STEPS: u64 = 1;
const GROUP_STEPS: u64 = 2;
const LOOK_STEPS: u64 = 2;
const WORD_LOOK_STEPS: u64 = 8;
/// Each thread has its own copy of the groups' positions, of which a step copies this many.
const GROUPS_PER_STEP: u64 = 4;
const SAVE_STEPS_PER_GROUP: u64 = 2;

// Steps of building.
const BUILD_STEPS: u64 = 800;
const BUILD_STEPS_PER_NODE: u64 = 120;
/// Each level of the tree may move all the nodes below it.
const BUILD_STEPS_PER_LEVEL: u64 = 12;
const BUILD_STEPS_PER_COPY: u64 = 40;

// Bytes of the program and of the scratch space.
const BASE_BYTES: u64 = 512;
const BYTES_PER_COPY: u64 = 192;
const BYTES_PER_RANGE: u64 = 8;
const BYTES_PER_THREAD_AND_GROUP: u64 = 32;

/// What a part of a pattern amounts to, with its repeats written out.
#[derive(Clone, Copy, Default)]
struct Part {
    /// The nodes of the tree.
    copies: Count,
    /// The characters and classes, at each of which a thread can wait.
    threads: Count,
    /// The steps for each byte read.
    steps: Count,
    /// The groups.
    groups: Count,
    /// The fewest and the most characters in a match.
    shortest: Count,
    longest: Count,
    /// If this part ends the pattern, the most characters that a thread reads in it between one match and the next.
    unmatched: Count,
    /// It cannot be passed without reading a character or testing an assertion.
    required: bool,
    anchored: bool,
    /// The ranges in its largest class, which an alternation may merge with others.
    ranges: u64,
}

impl Part {
    fn look(steps: u64) -> Self {
        Self { steps: Saturating(steps), required: true, ..Self::default() }
    }

    fn character(ranges: u64) -> Self {
        let (one, steps) = (Saturating(1), if ranges > 16 { LARGE_CLASS_STEPS } else { CHARACTER_STEPS });
        Self { threads: one, shortest: one, longest: one, unmatched: one, ranges, ..Self::look(steps) }
    }

    fn add_size(&mut self, other: Self) {
        self.copies += other.copies;
        self.threads += other.threads;
        self.steps += other.steps;
        self.groups += other.groups;
    }
}

struct Weigher {
    flags: Flags,
    depth: u64,
    /// The steps of translating the tree, in which repeats are not yet written out.
    translation: u64,
    ranges: u64,
    groups: usize,
    names: Vec<(Box<str>, usize)>,
}

pub(super) fn weigh_tree(tree: &Ast, pattern_bytes: usize) -> (Weight, Names) {
    let flags = Flags { unicode: true, ignore_case: false, multi_line: false };
    let mut weigher = Weigher { flags, depth: 0, translation: 0, ranges: 0, groups: 0, names: Vec::new() };
    let whole = weigher.part(tree);
    let groups = weigher.groups as u64;
    // One more thread waits at the end of the pattern.
    let threads = whole.threads + Saturating(1);
    let search = whole.steps + Saturating(READ_STEPS);
    let saving =
        threads * Saturating(groups.div_ceil(GROUPS_PER_STEP)) + whole.groups * Saturating(SAVE_STEPS_PER_GROUP);
    let fixed_bytes =
        BASE_BYTES + 2 * pattern_bytes as u64 + groups * BYTES_PER_COPY + weigher.ranges * BYTES_PER_RANGE;
    let bytes = whole.copies * Saturating(BYTES_PER_COPY) + threads * Saturating(groups * BYTES_PER_THREAD_AND_GROUP);
    let weight = Weight {
        parse_steps: parse_steps(pattern_bytes),
        build_steps: (whole.copies * Saturating(BUILD_STEPS_PER_COPY) + Saturating(BUILD_STEPS + weigher.translation))
            .0,
        search: search.0,
        captures: (search + saving).0,
        groups: weigher.groups,
        bytes: bytes.0.saturating_add(fixed_bytes),
        anchored: whole.anchored,
        shortest: whole.shortest.0,
        overshoot: whole.unmatched.0.saturating_add(1),
    };
    weigher.names.sort_unstable();
    (weight, weigher.names.into())
}

impl Weigher {
    fn part(&mut self, tree: &Ast) -> Part {
        self.translation += BUILD_STEPS_PER_NODE + BUILD_STEPS_PER_LEVEL * self.depth;
        self.depth += 1;
        let mut part = match tree {
            Ast::Empty(_) => Part::default(),
            Ast::Flags(directive) => {
                self.set_flags(&directive.flags);
                Part::default()
            }
            Ast::Assertion(assertion) => self.assertion(&assertion.kind),
            Ast::Literal(_) => self.class(ClassWeigher::literal),
            Ast::Dot(_) => self.class(ClassWeigher::dot),
            Ast::ClassPerl(class) => self.class(|weigher| weigher.perl(class)),
            Ast::ClassUnicode(class) => self.class(|weigher| weigher.property(class)),
            Ast::ClassBracketed(class) => self.class(|weigher| weigher.bracketed(class)),
            Ast::Repetition(repetition) => self.repetition(repetition),
            Ast::Group(group) => self.group(group),
            Ast::Alternation(alternation) => self.alternation(&alternation.asts),
            Ast::Concat(sequence) => self.sequence(&sequence.asts),
        };
        self.depth -= 1;
        part.copies += 1;
        part
    }

    fn set_flags(&mut self, flags: &ast::Flags) {
        self.flags = Flags {
            unicode: flags.flag_state(Flag::Unicode).unwrap_or(self.flags.unicode),
            ignore_case: flags.flag_state(Flag::CaseInsensitive).unwrap_or(self.flags.ignore_case),
            multi_line: flags.flag_state(Flag::MultiLine).unwrap_or(self.flags.multi_line),
        };
    }

    fn assertion(&self, kind: &AssertionKind) -> Part {
        match kind {
            AssertionKind::StartText => Part { anchored: true, ..Part::look(LOOK_STEPS) },
            AssertionKind::StartLine => Part { anchored: !self.flags.multi_line, ..Part::look(LOOK_STEPS) },
            AssertionKind::EndLine | AssertionKind::EndText => Part::look(LOOK_STEPS),
            _ => Part::look(if self.flags.unicode { WORD_LOOK_STEPS } else { LOOK_STEPS }),
        }
    }

    fn class(&mut self, weigh: impl FnOnce(&mut ClassWeigher) -> Set) -> Part {
        let mut weigher = ClassWeigher { flags: self.flags, steps: 0 };
        let ranges = weigh(&mut weigher).ranges;
        self.translation += weigher.steps;
        self.ranges += ranges;
        Part::character(ranges)
    }

    fn repetition(&mut self, repetition: &ast::Repetition) -> Part {
        let (least, most) = match repetition.op.kind {
            RepetitionKind::ZeroOrOne => (0, Some(1)),
            RepetitionKind::ZeroOrMore => (0, None),
            RepetitionKind::OneOrMore => (1, None),
            RepetitionKind::Range(RepetitionRange::Exactly(count)) => (count, Some(count)),
            RepetitionKind::Range(RepetitionRange::AtLeast(least)) => (least, None),
            RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => (least, Some(most)),
        };
        let body = self.part(&repetition.ast);
        let times = Saturating(u64::from(most.unwrap_or(least.max(1))));
        // A loop whose body may be empty is entered through a second branch.
        let branches = Saturating(most.map_or(1 + u64::from(body.shortest.0 == 0), |most| (most - least).into()));
        Part {
            copies: body.copies * times + branches,
            threads: body.threads * times,
            steps: body.steps * times + branches * Saturating(BRANCH_STEPS),
            groups: body.groups * times,
            shortest: body.shortest * Saturating(least.into()),
            longest: body.longest * if most.is_some() { times } else { UNBOUNDED },
            unmatched: body.longest * Saturating(least.saturating_sub(1).into()) + body.unmatched,
            required: body.required && least > 0,
            anchored: body.anchored && least > 0,
            ranges: body.ranges,
        }
    }

    fn group(&mut self, group: &ast::Group) -> Part {
        let outer = self.flags;
        if let Some(flags) = group.flags() {
            self.set_flags(flags);
        }
        self.groups += usize::from(group.is_capturing());
        if let ast::GroupKind::CaptureName { name, .. } = &group.kind {
            self.names.push((name.name.as_str().into(), self.groups));
        }
        let mut part = self.part(&group.ast);
        self.flags = outer;
        if group.is_capturing() {
            part.groups += 1;
            part.steps += GROUP_STEPS;
        }
        part
    }

    fn alternation(&mut self, branches: &[Ast]) -> Part {
        let mut whole = Part { shortest: UNBOUNDED, required: true, anchored: true, ..Part::default() };
        for branch in branches {
            let part = self.part(branch);
            whole.add_size(part);
            whole.steps += BRANCH_STEPS;
            whole.shortest = whole.shortest.min(part.shortest);
            whole.longest = whole.longest.max(part.longest);
            whole.unmatched = whole.unmatched.max(part.unmatched);
            whole.required &= part.required;
            whole.anchored &= part.anchored;
            whole.ranges += part.ranges;
            // Plain characters are merged all at once, but classes one by one.
            if part.ranges > 1 {
                self.translation += whole.ranges * MERGE_STEPS_PER_RANGE;
            }
        }
        whole
    }

    fn sequence(&mut self, items: &[Ast]) -> Part {
        let mut whole = Part::default();
        for item in items {
            let part = self.part(item);
            whole.add_size(part);
            whole.anchored |= part.anchored && whole.longest.0 == 0;
            whole.unmatched =
                if part.required { whole.longest + part.unmatched } else { whole.unmatched.max(part.unmatched) };
            whole.required |= part.required;
            whole.shortest += part.shortest;
            whole.longest += part.longest;
            whole.ranges = whole.ranges.max(part.ranges);
        }
        whole
    }
}
