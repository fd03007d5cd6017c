use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tollgate_cost::PriceList;

use super::*;
use crate::{Program, optimize};

const CAP: f64 = 1.0 / MIN_PROBABILITY;

/// The nodes of a reducible graph in the order that [`Graph`] asks for.
fn block_order(count: usize, edges: &[[usize; 3]]) -> Vec<usize> {
    let reached = |start: usize, avoiding: usize, forward: bool| {
        let (mut seen, mut pending) = (vec![false; count], vec![start]);
        while let Some(node) = pending.pop() {
            if node != avoiding && !std::mem::replace(&mut seen[node], true) {
                let (near, far) = if forward { (0, 1) } else { (1, 0) };
                pending.extend(edges.iter().filter(|edge| edge[near] == node).map(|edge| edge[far]));
            }
        }
        seen
    };
    let (back, forward): (Vec<&[usize; 3]>, Vec<_>) =
        edges.iter().partition(|&&[from, to, _]| !reached(0, to, true)[from]);
    let mut members = vec![vec![false; count]; count];
    for &[latch, header, _] in back {
        members[header].iter_mut().zip(reached(latch, header, false)).for_each(|(member, reaches)| *member |= reaches);
    }
    let mut order: Vec<usize> = Vec::new();
    while order.len() < count {
        let ready = |node: &usize| {
            !order.contains(node) && forward.iter().all(|edge| edge[1] != *node || order.contains(&edge[0]))
        };
        let open_loops = |&node: &usize| order.iter().filter(|&&header| members[header][node]).count();
        order.push((0..count).filter(ready).max_by_key(open_loops).unwrap());
    }
    order
}

#[test]
fn frequencies_agree_with_llvm() {
    let file: serde_json::Value = serde_json::from_str(include_str!("llvm.json")).unwrap();
    let cases = file["cases"].as_array().unwrap();
    assert_eq!(cases.len(), 30);
    for case in cases {
        let edges: Vec<[usize; 3]> = serde_json::from_value(case["edges"].clone()).unwrap();
        let expected: Vec<f64> = serde_json::from_value(case["frequency"].clone()).unwrap();
        let (order, mut graph) = (block_order(expected.len(), &edges), Graph::default());
        for &node in &order {
            let out: Vec<_> = edges.iter().filter(|edge| edge[0] == node).collect();
            let (mut weight_left, mut left) = (out.iter().map(|edge| edge[2] as u64).sum(), BranchProbability::ALWAYS);
            graph.push(out.into_iter().map(|&[_, to, weight]| {
                let probability = left * BranchProbability::new(weight as u64, weight_left);
                (weight_left, left) = (weight_left - weight as u64, left - probability);
                (order.iter().position(|&node| node == to).unwrap() as u32, probability)
            }));
        }
        for (node, found) in order.into_iter().zip(graph.frequencies()) {
            assert!(
                (found / expected[node] - 1.0).abs() < 1e-4,
                "{}, block {node}: {found}, not {}",
                case["name"],
                expected[node]
            );
        }
    }
}

fn entry(script: &str) -> Function {
    let mut program = Program::new(PriceList::V1);
    let unit = program.add_script("test", script, &()).unwrap();
    program[unit.entry].clone()
}

/// The frequency of the block that calls `print`, which must not depend on the optimiser.
fn printing(script: &str) -> f64 {
    let plain = entry(script);
    let [plain, optimised] = [optimize(&plain), plain].map(|function| {
        let prints = |op: &crate::Op| op.kind == crate::OpKind::CallBuiltin(tollgate_cost::Builtin::Print);
        let block = function.blocks.iter().position(|block| block.ops.iter().any(prints)).unwrap();
        Frequencies::of(&function).block(BlockId(block as u32))
    });
    assert!((plain - optimised).abs() < 1e-3, "{script}: {plain} or {optimised}");
    plain
}

#[test]
fn each_heuristic_gives_its_odds() {
    for (script, expected) in [
        ("if input < 1 { print() }", 0.5),
        ("if input == 1 { print() }", 0.375),
        ("if input != 1 { print() }", 0.625),
        ("input ?? print()", 0.375),
        ("if input < 1 { throw 1 }; print()", 1.0),
        ("try { input.a } catch { print() }", 0.0),
        ("try { throw 1 } catch { print() }", 1.0),
        ("for x in input { print() }", 31.0),
        ("while input < 1 { print() }", 31.0),
        ("while true { if input < 1 { break }; print() }", 31.0),
        ("for i in 0..10 { for j in 1..=5 { print() } }", 50.0),
        ("for i in 5..2 { print() }", 0.0),
        ("for x in [1, input, 3] { print() }", 3.0),
        ("for x in [1, ...input] { print() }", 31.0),
    ] {
        let found = printing(script);
        assert!((found - expected).abs() < 1e-3, "{script}: {found}, not {expected}");
    }
}

#[test]
fn an_endless_loop_gets_the_cap() {
    assert_eq!(printing("while true { print() }"), CAP);
    assert_eq!(printing("while true { if input { continue }; print() }"), CAP / 2.0);
    assert!(printing(&format!("{}print(){}", "for i in 0..9999999 { ".repeat(100), " }".repeat(100))).is_finite());
}

#[test]
fn ten_thousand_loops_in_a_row_each_run_alike() {
    assert!(
        (printing(&("for x in input { if x { break } }\n".repeat(10_000) + "for x in input { print() }")) - 31.0).abs()
            < 1e-3
    );
}

#[test]
fn masses_convert_and_print() {
    assert_eq!(BlockMass::FULL.to_scaled(), 1.0);
    assert_eq!((BlockMass::FULL * BranchProbability::new(1, 4)).to_scaled(), 0.25);
    assert_eq!(BlockMass(255).to_string(), "0x00000000000000ff");
    assert_eq!([BranchProbability::new(3, 8), RARE].map(|odds| odds.to_string()), ["37.5%", "~0%"]);
}

fn statements() -> impl Strategy<Value = String> {
    let leaves = prop::sample::select(&[
        "print()",
        "if input { break }",
        "if input { continue }",
        "if input { return }",
        "if input { throw 1 }",
    ]);
    let nested = leaves.prop_map(str::to_owned).prop_recursive(3, 24, 2, |inner| {
        (0..5, inner.clone(), inner).prop_map(|(form, a, b)| match form {
            0 => format!("{a}\n{b}"),
            1 => format!("if input == 1 {{ {a} }} else {{ {b} }}"),
            2 => format!("try {{ {a} }} catch {{ {b} }}"),
            3 => format!("for i in 0..7 {{ {a}\n{b} }}"),
            _ => format!("while input && input {{ {a}\n{b} }}"),
        })
    });
    nested.prop_map(|body| format!("for i in 0..2 {{ {body} }}"))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn splitting_conserves_mass(whole: u64, weights in prop::collection::vec(1..u64::MAX / 8, 1..8)) {
        let (mut left, mut total) = (BlockMass(whole), weights.iter().sum());
        let given: u64 = weights.iter().map(|&weight| left.take_share(weight, &mut total).0).sum();
        prop_assert_eq!((given, left), (whole, BlockMass::EMPTY));
    }

    #[test]
    fn arithmetic_saturates(a: u64, b: u64) {
        let (a, b) = (BlockMass(a), BlockMass(b));
        prop_assert!((a + BlockMass::FULL).is_full() && (a - BlockMass::FULL).is_empty());
        prop_assert!(a + b >= a.max(b) && a - b <= a && a * b <= a.min(b));
        prop_assert_eq!((a * BlockMass::FULL, a * BranchProbability::ALWAYS), (a, a));
        prop_assert!(multiply_saturate(a.0 as f64, b.0 as f64) <= CAP);
    }

    #[test]
    fn each_block_is_entered_as_often_as_its_edges_are_taken(script in statements()) {
        let function = entry(&script);
        let (frequencies, ids) = (Frequencies::of(&function), (0..function.blocks.len() as u32).map(BlockId));
        let mut inflow = vec![0.0; function.blocks.len()];
        inflow[0] = 1.0;
        for id in ids.clone() {
            frequencies.edges(id).for_each(|(to, odds)| inflow[to.index()] += frequencies.block(id) * odds.to_f64());
        }
        for id in ids {
            let (found, expected) = (frequencies.block(id), inflow[id.index()]);
            prop_assert!((found - expected).abs() <= 1e-9 + expected * 1e-6, "{id:?}: {found}, not {expected}");
        }
    }
}
