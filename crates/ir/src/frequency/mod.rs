//! How often each block is expected to run for one call of its function.
//!
//! Unless a loop reaches the cap, each block is entered as often as its incoming edges are taken.

mod flow;
mod heuristics;
mod mass;
#[cfg(test)]
mod tests;

use self::flow::Graph;
pub use self::flow::{MIN_PROBABILITY, multiply_saturate};
use self::heuristics::{Heuristics, RARE};
pub use self::mass::{BlockMass, BranchProbability};
use crate::{BlockId, Exit, Function};

/// The frequency of each block of a function, and the probability of each edge.
#[derive(Clone, Debug)]
pub struct Frequencies {
    graph: Graph,
    blocks: Vec<f64>,
}

impl Frequencies {
    /// Analyses a function, plain or optimised.
    pub fn of(function: &Function) -> Self {
        let (heuristics, mut graph) = (Heuristics::new(function), Graph::default());
        for (id, block) in function.blocks.ids().zip(function.blocks.outlines()) {
            let failing = match (block.handler, block.exit) {
                (None, _) => BranchProbability::NEVER,
                (_, Exit::Throw | Exit::NoMatch) => BranchProbability::ALWAYS,
                _ => RARE,
            };
            let (mut successors, going_on) = (block.exit.successors(), failing.complement());
            let (first, second) = (successors.next(), successors.next());
            let to_first =
                first.zip(second).map_or(going_on, |(first, second)| going_on * heuristics.odds(id, [first, second]));
            let edges = [(first, to_first), (second, going_on - to_first), (block.handler, failing)];
            graph.push(edges.into_iter().filter_map(|(to, probability)| Some((to?.0, probability))));
        }
        drop(heuristics);
        Self { blocks: graph.frequencies(), graph }
    }

    /// How often a block is entered for each call. It is finite, and may be 0.
    pub fn block(&self, id: BlockId) -> f64 {
        self.blocks[id.index()]
    }

    /// Where a block goes and how likely that is: its successors in order, then its handler if it has one.
    pub fn edges(&self, id: BlockId) -> impl Iterator<Item = (BlockId, BranchProbability)> + '_ {
        self.graph.edges(id.index()).iter().map(|&(to, probability)| (BlockId(to), probability))
    }
}
