//! Frequencies over a plain graph whose nodes are ordered as a function's blocks are: node 0 is the entry, an edge goes
//! forward or back to a loop's header, and a loop's nodes are contiguous.
//!
//! Each loop is solved alone, innermost first, with a full mass at its header. To the loop around it, it is then one node
//! that splits its mass as its exits did. A node is visited once, and a loop has one exit for each target.

use std::ops::Range;

use tollgate_syntax::Arrange;

use super::{BlockMass, BranchProbability};

/// The least chance of leaving a loop that is believed. Its inverse caps the passes of one loop.
pub const MIN_PROBABILITY: f64 = 1e-6;

/// Keeps frequencies finite under hundreds of nested loops.
const MOST_ENTRIES: f64 = 1e30;

/// The product of two frequencies, capped at `1 / MIN_PROBABILITY`.
pub fn multiply_saturate(a: f64, b: f64) -> f64 {
    (a * b).min(1.0 / MIN_PROBABILITY)
}

/// Nodes with their edges. What a node's probabilities lack of 1 is the chance of leaving the graph there.
#[derive(Clone, Debug, Default)]
pub(super) struct Graph {
    edges: Vec<(u32, BranchProbability)>,
    /// By node: where its edges end.
    ends: Vec<u32>,
}

/// Where mass goes that leaves the graph.
const OUTSIDE: u32 = u32::MAX;

/// A loop that has been solved.
struct Package {
    last: usize,
    /// Passes for each entry.
    frequency: f64,
    /// Its part of the list of all exits.
    exits: Range<usize>,
}

struct Solver<'a> {
    graph: &'a Graph,
    /// By node: its mass in the innermost loop that it is in but does not head.
    masses: Vec<BlockMass>,
    /// By header.
    packages: Vec<Option<Box<Package>>>,
    exits: Vec<(u32, BlockMass)>,
}

impl Graph {
    pub(super) fn push(&mut self, edges: impl IntoIterator<Item = (u32, BranchProbability)>) {
        self.edges.extend(edges);
        self.ends.push(self.edges.len() as u32);
    }

    pub(super) fn edges(&self, node: usize) -> &[(u32, BranchProbability)] {
        let start = node.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.edges[start as usize..self.ends[node] as usize]
    }

    /// How often each node is entered for one entry to the graph.
    pub(super) fn frequencies(&self) -> Vec<f64> {
        let count = self.ends.len();
        let mut lasts = vec![None; count];
        for node in 0..count {
            let headers = self.edges(node).iter().map(|&(to, _)| to as usize).filter(|&to| to <= node);
            headers.for_each(|header| lasts[header] = Some(node as u32));
        }
        let packages = (0..count).map(|_| None).collect();
        let mut solver = Solver { graph: self, masses: vec![BlockMass::EMPTY; count], packages, exits: Vec::new() };
        for (header, last) in lasts.into_iter().enumerate().rev() {
            if let Some(last) = last {
                solver.packages[header] = Some(Box::new(solver.solve(header, last as usize)));
            }
        }
        solver.solve(0, count - 1);
        solver.masses[0] = BlockMass::FULL;
        solver.unpack()
    }
}

impl Solver<'_> {
    /// Sends a full mass once through the nodes from `header` to `last`.
    fn solve(&mut self, header: usize, mut last: usize) -> Package {
        let (first_exit, mut repeating) = (self.exits.len(), BlockMass::EMPTY);
        let mut node = header;
        while node <= last {
            let mut mass = if node == header { BlockMass::FULL } else { self.masses[node] };
            let inner = self.packages[node].as_ref().map(|inner| (inner.last, inner.exits.clone()));
            last = last.max(inner.as_ref().map_or(0, |inner| inner.0));
            let mut send = |exits: &mut Vec<_>, to: u32, share: BlockMass| match to as usize {
                to if to == header => repeating += share,
                to if to > header && to <= last => self.masses[to] += share,
                _ if share.is_empty() => {}
                _ => exits.push((to, share)),
            };
            if let Some((inner_last, exits)) = inner {
                let mut total = self.exits[exits.clone()].iter().fold(BlockMass::EMPTY, |sum, exit| sum + exit.1).0;
                for index in exits {
                    let (to, weight) = self.exits[index];
                    send(&mut self.exits, to, mass.take_share(weight.0, &mut total));
                }
                node = inner_last;
            } else {
                let mut total = u64::from(BranchProbability::DENOMINATOR);
                for &(to, probability) in self.graph.edges(node) {
                    send(&mut self.exits, to, mass.take_share(probability.numerator().into(), &mut total));
                }
            }
            send(&mut self.exits, OUTSIDE, mass);
            node += 1;
        }
        // Otherwise each block of a `try` would be an exit of every loop between it and its handler.
        let mut exits = self.exits.split_off(first_exit);
        exits.arrange_by_key(|&(to, _)| to);
        let total = |same: &[(u32, BlockMass)]| same.iter().fold(BlockMass::EMPTY, |sum, exit| sum + exit.1);
        self.exits.extend(exits.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, total(same))));
        let leaving = (BlockMass::FULL - repeating).to_scaled();
        Package { last, frequency: 1.0 / leaving.clamp(MIN_PROBABILITY, 1.0), exits: first_exit..self.exits.len() }
    }

    /// Scales each node's mass by the passes of its loop, and by how often that loop is entered.
    fn unpack(&self) -> Vec<f64> {
        let mut open: Vec<(&Package, f64)> = Vec::new();
        let mut frequencies = Vec::with_capacity(self.masses.len());
        for (node, (mass, package)) in self.masses.iter().zip(&self.packages).enumerate() {
            while open.pop_if(|(around, _)| around.last < node).is_some() {}
            let (passes, entries) = open.last().map_or((1.0, 1.0), |&(around, entries)| (around.frequency, entries));
            let share = if mass.is_empty() { 0.0 } else { mass.to_scaled() };
            let entered = (multiply_saturate(share, passes) * entries).min(MOST_ENTRIES);
            open.extend(package.as_ref().map(|package| (&**package, entered)));
            frequencies.push(entered * package.as_ref().map_or(1.0, |package| package.frequency));
        }
        frequencies
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_that_leave_a_loop_for_one_target_are_one_exit() {
        let (mut graph, half) = (Graph::default(), BranchProbability::new(1, 2));
        (0..10).for_each(|node| graph.push([((node + 1) % 10, half), (10, half)]));
        let (masses, packages) = (vec![BlockMass::EMPTY; 10], (0..10).map(|_| None).collect());
        let mut solver = Solver { graph: &graph, masses, packages, exits: Vec::new() };
        let package = solver.solve(0, 9);
        assert_eq!((package.exits, solver.exits[0].0), (0..1, 10));
        assert!((solver.exits[0].1.to_scaled() - 1023.0 / 1024.0).abs() < 1e-9);
    }
}
