//! Stacks as lines of text, each of which names all its frames.
//!
//! That repeats the outer frames on every line, so a script of a few dozen long names could ask for hundreds of
//! megabytes. If the text would be that long, the frames between a line's first ones and its last are left out.

use std::fmt::Write;

use tollgate_ir::FunctionId;
use tollgate_syntax::Arrange;
use tollgate_vm::profiler::Stack;

/// Up to this length, no frame is left out.
const MOST_WHOLE_BYTES: usize = 8 << 20;
/// Beyond it, how much of the start of each line is kept.
const KEPT_BYTES: usize = 512;

/// A line for each stack that cost anything, in alphabetical order. `name` gives the text of a frame.
pub(super) fn fold(stacks: &[Stack], name: impl Fn(FunctionId) -> String) -> String {
    let name = |function: Option<FunctionId>| function.map_or_else(|| "…".to_owned(), &name);
    let parent = |stack: usize| stacks[stack].parent.map(|id| id.0 as usize);
    // By stack: the length of its line, and its innermost frame if other lines repeat that.
    let (mut lengths, mut frames) = (Vec::<usize>::with_capacity(stacks.len()), vec![None; stacks.len()]);
    for (index, stack) in stacks.iter().enumerate() {
        lengths.push(parent(index).map_or(0, |parent| lengths[parent]) + name(stack.function).len() + 1);
        if let Some(parent) = parent(index) {
            frames[parent].get_or_insert_with(|| name(stacks[parent].function).into_boxed_str());
        }
    }
    let costly = || (0..stacks.len()).filter(|&index| stacks[index].cost > 0);
    let is_too_long = costly().map(|index| lengths[index] as u64).sum::<u64>() > MOST_WHOLE_BYTES as u64;

    // Each line as the stack that it starts with, whether frames are left out after that, its last frame and its cost.
    let shorten = |index: usize| {
        let mut outer = std::iter::successors(parent(index), |&at| parent(at));
        let start = outer.find(|&at| !is_too_long || lengths[at] <= KEPT_BYTES || parent(at).is_none());
        // A `…` of the profiler's own is such a gap too.
        let start = start.and_then(|at| if stacks[at].function.is_none() { parent(at) } else { Some(at) });
        ((start.map(|at| at as u32), start != parent(index), stacks[index].function), stacks[index].cost)
    };
    let mut lines: Vec<_> = costly().map(shorten).collect();
    lines.arrange();

    let (mut text, mut ranges) = (String::new(), Vec::new());
    for same in lines.chunk_by(|a, b| a.0 == b.0) {
        let ((start, has_gap, last), begin) = (same[0].0, text.len());
        let outer: Vec<_> = std::iter::successors(start.map(|at| at as usize), |&at| parent(at)).collect();
        text.extend(outer.iter().rev().flat_map(|&at| [frames[at].as_deref().unwrap_or_default(), ";"]));
        let cost: u64 = same.iter().map(|line| line.1).sum();
        _ = writeln!(text, "{}{} {cost}", if has_gap { "…;" } else { "" }, name(last));
        ranges.push(begin..text.len());
    }
    drop((lengths, frames, lines));
    ranges.arrange_by_key(|range| &text[range.clone()]);
    ranges.into_iter().map(|range| &text[range]).collect()
}
