//! Weighs a pattern's syntax tree. Recursion is bounded by the parser's cap on nesting.

use std::num::Saturating;

use regex_syntax::ast::{self, AssertionKind, Ast, Flag, RepetitionKind, RepetitionRange};

use super::Names;
use super::class_weight::{ClassWeigher, Flags, ITEM_STEPS, MERGE_STEPS_PER_RANGE, Set};
use super::part::Part;
use super::weight::{MAX_NESTING, Weight, parse_steps};

// Steps of a search, for each byte.
const READ_STEPS: u64 = 4;
pub(super) const CHARACTER_STEPS: u64 = 2;
/// A class of more ranges than this takes another step, to search them by halves.
const SMALL_CLASS_RANGES: u64 = 16;
const GROUP_STEPS: u64 = 2;
const LOOK_STEPS: u64 = 2;
const WORD_LOOK_STEPS: u64 = 8;
/// Each thread has its own copy of the groups' positions, of which a step copies this many.
const GROUPS_PER_STEP: u64 = 3;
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

#[derive(Default)]
struct Weigher {
    /// What tracking groups adds to each thread and to each group, if they are tracked.
    row_steps: u64,
    save_steps: u64,
    flags: Flags,
    depth: u64,
    /// The steps of translating the tree, in which repeats are not yet written out.
    translation: u64,
    ranges: u64,
    groups: usize,
    names: Vec<(Box<str>, usize)>,
    overlap: Option<u64>,
}

pub(super) fn weigh_tree(tree: &Ast, pattern_bytes: usize) -> (Weight, Names) {
    let mut weigher = Weigher::default();
    let whole = weigher.part(tree);
    let (groups, search) = (weigher.groups as u64, weigher.steps_per_byte(whole));
    let captures = if groups == 0 {
        search
    } else {
        let row_steps = groups.div_ceil(GROUPS_PER_STEP);
        let mut tracking = Weigher { row_steps, save_steps: SAVE_STEPS_PER_GROUP, ..Weigher::default() };
        let whole = tracking.part(tree);
        tracking.steps_per_byte(whole)
    };
    // Beside the threads' rows there are the blank one, the best one and that of a thread that has matched.
    let rows = (whole.threads + Saturating(2)) * Saturating(groups * BYTES_PER_THREAD_AND_GROUP);
    let tables = 2 * pattern_bytes as u64 + groups * BYTES_PER_COPY + weigher.ranges * BYTES_PER_RANGE;
    let copying = whole.copies * Saturating(BUILD_STEPS_PER_COPY);
    let build_bytes = whole.copies * Saturating(BYTES_PER_COPY) + Saturating(BASE_BYTES + tables);
    let weight = Weight {
        parse_steps: parse_steps(pattern_bytes),
        build_steps: copying.0.saturating_add(BUILD_STEPS + weigher.translation),
        search,
        captures,
        groups: weigher.groups,
        bytes: (build_bytes + rows).0,
        build_bytes: build_bytes.0,
        anchored: whole.anchored,
        shortest: whole.shortest.0,
        overshoot: whole.confined.0.saturating_add(1),
        overlap: weigher.overlap.unwrap_or(u64::MAX),
    };
    weigher.names.sort_unstable();
    (weight, weigher.names.into())
}

/// The most steps for each byte that a glob of so many characters reads: a `*` is a class and a branch.
pub(super) fn most_search_steps_of_glob(characters: u64) -> u64 {
    READ_STEPS + 2 * LOOK_STEPS + characters * (CHARACTER_STEPS + 1)
}

/// The most steps of building it. Beside the flags, the two anchors and their sequence, each character gives at most two
/// nodes, two levels and three copies, an item of a class, and three ranges that each later branch or class may merge.
pub(super) fn most_build_steps_of_glob(characters: u64) -> u64 {
    let depth = (2 * characters + 1).min(u64::from(MAX_NESTING) + 1);
    let nodes = (2 * characters + 4) * (BUILD_STEPS_PER_NODE + BUILD_STEPS_PER_LEVEL * depth);
    let classes = characters * (3 * ITEM_STEPS + 3 * characters * MERGE_STEPS_PER_RANGE);
    BUILD_STEPS + nodes + (3 * characters + 4) * BUILD_STEPS_PER_COPY + classes
}

impl Weigher {
    fn steps_per_byte(&self, whole: Part) -> u64 {
        let load = if whole.anchored { whole.single_load } else { whole.full_load };
        load.0.saturating_add(READ_STEPS + self.row_steps)
    }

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
            Ast::Literal(literal) => self.class(|weigher| weigher.literal(literal.c)),
            Ast::Dot(_) => self.class(|_| Set::DOT),
            Ast::ClassPerl(class) => self.class(|weigher| weigher.perl(class)),
            Ast::ClassUnicode(class) => self.class(|weigher| weigher.property(class)),
            Ast::ClassBracketed(class) => self.class(|weigher| weigher.bracketed(class)),
            Ast::Repetition(repetition) => self.repetition(repetition),
            Ast::Group(group) => self.group(group),
            Ast::Alternation(alternation) => self.alternation(&alternation.asts),
            Ast::Concat(sequence) if self.depth == 1 => self.outermost(&sequence.asts),
            Ast::Concat(sequence) => {
                sequence.asts.iter().fold(Part::default(), |head, item| head.then(self.part(item)))
            }
        };
        self.depth -= 1;
        part.copies += 1;
        part
    }

    /// A match of a whole pattern such as `\w+=\d+` has read a character that no thread before the `=` can. So the threads
    /// that outlive the match are all in the rest of the pattern, and only that can confine them.
    fn outermost(&mut self, items: &[Ast]) -> Part {
        let (mut whole, mut rest) = (Part::default(), Part::default());
        let parts: Vec<_> = items.iter().map(|item| self.part(item)).collect();
        self.overlap = Part::overlap(&parts);
        for next in parts {
            (whole, rest) = (whole.then(next), if next.cuts_off(rest) { next } else { rest.then(next) });
        }
        whole.confined = whole.confined.min(rest.confined);
        whole
    }

    fn set_flags(&mut self, flags: &ast::Flags) {
        self.flags = Flags {
            ascii: flags.flag_state(Flag::Unicode).map_or(self.flags.ascii, |unicode| !unicode),
            ignore_case: flags.flag_state(Flag::CaseInsensitive).unwrap_or(self.flags.ignore_case),
            multi_line: flags.flag_state(Flag::MultiLine).unwrap_or(self.flags.multi_line),
        };
    }

    fn assertion(&self, kind: &AssertionKind) -> Part {
        match kind {
            AssertionKind::StartText => Part::assertion(LOOK_STEPS, true),
            AssertionKind::StartLine => Part::assertion(LOOK_STEPS, !self.flags.multi_line),
            AssertionKind::EndLine | AssertionKind::EndText => Part::assertion(LOOK_STEPS, false),
            _ => Part::assertion(if self.flags.ascii { LOOK_STEPS } else { WORD_LOOK_STEPS }, false),
        }
    }

    fn class(&mut self, weigh: impl FnOnce(&mut ClassWeigher) -> Set) -> Part {
        let mut weigher = ClassWeigher { flags: self.flags, steps: 0 };
        let set = weigh(&mut weigher);
        self.translation += weigher.steps;
        self.ranges += set.ranges;
        let steps = CHARACTER_STEPS + u64::from(set.ranges > SMALL_CLASS_RANGES) + self.row_steps;
        Part::character(steps, set.possible, set.ranges)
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
        self.part(&repetition.ast).repeated(least, most)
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
        let body = self.part(&group.ast);
        self.flags = outer;
        body.with_overhead(if group.is_capturing() { GROUP_STEPS + self.save_steps } else { 0 })
    }

    fn alternation(&mut self, branches: &[Ast]) -> Part {
        let mut whole = Part::no_branches();
        for branch in branches {
            let part = self.part(branch);
            whole = whole.or(part);
            // Plain characters are merged all at once, but classes one by one.
            if part.ranges > 1 {
                self.translation += whole.ranges * MERGE_STEPS_PER_RANGE;
            }
        }
        whole
    }
}
