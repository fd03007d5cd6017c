//! Checks an allocation against liveness that is worked out afresh, by dataflow to a fixpoint.
//!
//! It shares nothing with the allocator's intervals, and assumes the worst: any operation may fail and go to its block's
//! handler, any may collect, and any may overwrite every register from its first free one up, as a call does.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tollgate_cost::PriceList;
use tollgate_ir::{Block, Function, FunctionKind, Local, Point, Program};

use super::{Allocation, Passing, Place, RegisterAlloc, dead_cells};
use crate::Reg;

const POLICIES: [RegisterAlloc; 3] =
    [RegisterAlloc::Heuristic, RegisterAlloc::ExactStaticBuff, RegisterAlloc::ExactDynamicBuff];

type Locals = BTreeSet<Local>;

/// An operation or an exit, as far as registers go.
struct Step {
    /// Each with its offset from the first free register, if it is passed in a window.
    reads: Vec<(Local, Option<usize>)>,
    dst: Option<Local>,
    updates: Option<Local>,
}

fn steps(block: &Block) -> Vec<Step> {
    let ops = block.ops.iter().map(|op| {
        let offset = |index: usize| {
            let Passing { skip, gap } = Passing::of(op.kind)?;
            Some(index.checked_sub(skip)? + usize::from(gap))
        };
        let reads = op.operands.iter().enumerate().filter_map(|(at, operand)| Some((operand.local()?, offset(at))));
        Step { reads: reads.collect(), dst: op.dst, updates: op.updates() }
    });
    let reads = block.exit.reads().map(|local| (local, None)).collect();
    ops.chain([Step { reads, dst: block.exit.dst, updates: block.exit.updates() }]).collect()
}

/// What is live around a step.
struct Around<'a> {
    /// What must outlast its work: what is needed after it but for its destination, and what is needed if it fails.
    across: &'a Locals,
    after: &'a Locals,
}

/// Goes backwards through a block, given what is live on entry to each, and gives what is live on entry to this one.
fn walk_back(
    function: &Function,
    entries: &[Locals],
    block: &Block,
    mut visit: impl FnMut(usize, &Step, Around<'_>),
) -> Locals {
    let mut on_failure = block.handler.map(|handler| entries[handler.index()].clone()).unwrap_or_default();
    // The unwinder resets a thunk that is cut short.
    on_failure.extend(function.own_closure().filter(|_| function.kind == FunctionKind::Thunk));
    let mut live: Locals = block.exit.kind.successors().flat_map(|to| &entries[to.index()]).copied().collect();
    for (index, step) in steps(block).iter().enumerate().rev() {
        let mut across = live.clone();
        step.dst.inspect(|dst| _ = across.remove(dst));
        across.extend(&on_failure);
        visit(index, step, Around { across: &across, after: &live });
        across.extend(step.reads.iter().map(|&(local, _)| local));
        live = across;
    }
    live
}

/// By block, what is live on entry.
fn live_on_entry(function: &Function) -> Vec<Locals> {
    let (mut entries, mut changed) = (vec![Locals::new(); function.blocks.len()], true);
    while std::mem::take(&mut changed) {
        for (index, block) in function.blocks.iter().enumerate().rev() {
            let live = walk_back(function, &entries, block, |_, _, _| {});
            changed |= live != entries[index];
            entries[index] = live;
        }
    }
    entries
}

/// Every rule that an allocation breaks.
fn faults(function: &Function, entries: &[Locals], allocation: &Allocation) -> BTreeSet<&'static str> {
    let mut faults = BTreeSet::new();
    let mut require = |holds: bool, fault| faults.extend((!holds).then_some(fault));
    let place = |local| allocation.place(local);

    for &local in &entries[0] {
        require(local.index() < function.inputs(), "a value is read before it is written");
        // In a function that spills, the inputs arrive in spill slots and are fetched from there.
        let arrives = match place(local) {
            Some(Place::Register(register)) => allocation.spills > 0 || u32::from(register.0) == local.0,
            other => other == Some(Place::Spill(local.0)),
        };
        require(arrives, "an input is not where it arrives");
    }
    for (local, other) in
        (0..function.inputs() as u32).flat_map(|local| entries[0].iter().map(move |other| (local, other)))
    {
        require(local == other.0 || place(Local(local)) != place(*other), "a live value is overwritten");
    }

    let mut first_operation = 0;
    for block in &function.blocks {
        walk_back(function, entries, block, |index, step, Around { across, after }| {
            let operation = first_operation + index;
            let free = usize::from(allocation.first_free(operation).0);
            let cells = allocation.spills + free as u32;
            let lives = allocation.lives.iter();
            let dead: Vec<_> = lives.flat_map(|lives| dead_cells(lives, cells, Point::reading(operation))).collect();
            for written in step.dst.into_iter().chain(step.updates) {
                let is_alone = after.iter().all(|&other| other == written || place(other) != place(written));
                require(is_alone, "a live value is overwritten");
            }
            for (local, offset) in across.iter().map(|&local| (local, None)).chain(step.reads.iter().copied()) {
                let is_dead = place(local).is_some_and(|place| dead.binary_search(&allocation.cell(place)).is_ok());
                require(!is_dead, "a live value is marked dead");
                match place(local) {
                    Some(Place::Register(Reg(register))) => {
                        let register = usize::from(register);
                        let is_safe = register < free || offset.is_some_and(|offset| register == free + offset);
                        require(is_safe, "a live value is where a call may overwrite it");
                    }
                    Some(Place::Spill(slot)) => require(slot < allocation.spills, "a spill slot is outside the frame"),
                    None => require(false, "a live value has no place"),
                }
            }
        });
        first_operation += block.ops.len() + 1;
    }
    faults
}

fn lower(source: &str) -> Vec<Function> {
    let mut program = Program::new(PriceList::V1);
    program.add_script("test.toll", source, &()).unwrap_or_else(|errors| panic!("{errors:?}\n{source}"));
    program.functions
}

/// Checks each function of a script under each policy, plain and optimised. Says by policy whether any spills.
fn check(source: &str) -> [bool; 3] {
    let mut spills = [false; 3];
    for function in lower(source).into_iter().flat_map(|plain| [tollgate_ir::optimize(&plain), plain]) {
        let entries = live_on_entry(&function);
        for (policy, spills) in POLICIES.into_iter().zip(&mut spills) {
            let allocation = Allocation::new(&function, policy);
            let faults = faults(&function, &entries, &allocation);
            assert!(faults.is_empty(), "under {policy:?}: {faults:?}\n{source}");
            *spills |= allocation.spills > 0;
        }
    }
    spills
}

#[test]
fn small_functions_keep_their_live_values() {
    for source in [
        "fn f(a, b, c) { (a + b) * (b + c) - (a + c) }",
        "fn f(unused, a, _, b) { b - a }",
        "fn f(a, g) { g(a + 1, g(a + 2, a + 3), [a, g(a, a)], a) }",
        "fn f(a, g) { g(if a { 1 } else { g(2, 3) }, match a { [x, ...y] => x, _ => a.b(a.c) }) }",
        "fn f(n) { var [a, b] = [0, 1]; for i in 0..n { let next = a + b; a = b; b = next + i }; a }",
        "fn f(xs, k) { let scale = k * 2; var sum = 0; for x in xs { for y in x { sum += y * scale } }; sum }",
        "fn f(a) { let limit = a + 1; var n = 0; while n < limit { n += 1; if n == 3 { continue }; print(n, n + 1) } }",
        "fn f(a, g) { let kept = a + 1; var step = 0; try { step = 1; g(a + 2); step = g(3) } catch { [kept, step] } }",
        "fn f(a, g) { let kept = a + 1; for i in a { try { g(i + 1, i + 2); break } catch e { print(kept, e) } } }",
        "fn f(a, g) { g(a + 1, try { g(a + 2, throw a) } catch e { e }, a + 3) }",
        "fn f(a) { var x = a; [x, { x = x + 1; x }, x + { x = 0; 1 }] }",
        "fn f(a, b) { lazy [a + 1, b + 2, force(b)] }",
        "fn f(xs, a) { a?.b?.c(a + 1) ?? xs.fold(a + 2, (sum, x) => sum + x + a) }",
        "fn f(a) { print(even(a)); var calls = 0; fn even(n) { calls += 1; odd(n) }; fn odd(n) { even(n - a) } }",
    ] {
        assert_eq!(check(source), [false; 3], "{source}");
    }
}

/// An expression over the variables up to `v{count - 1}`.
fn expression(count: usize) -> impl Strategy<Value = String> + Clone {
    (0..count).prop_map(|index| format!("v{index}")).prop_recursive(3, 12, 3, |inner| {
        let forms = [
            "(A + B)",
            "g(A, B, C)",
            "A.m(B, 1, C)",
            "A.fold(B, C)",
            "[A, ...B, C]",
            "(if A < B { C } else { 0 })",
            "(try { g(A, B) } catch { C })",
            "(A?.x?.y(B) ?? C)",
            "(match A { [x, y] if B => x + y, _ => C })",
        ];
        (prop::sample::select(forms.to_vec()), inner.clone(), inner.clone(), inner)
            .prop_map(|(form, a, b, c)| form.replace('A', &a).replace('B', &b).replace('C', &c))
    })
}

/// Statements that assign the even ones of those variables.
fn statements(count: usize) -> impl Strategy<Value = String> {
    let assignment = (0..count / 2, expression(count)).prop_map(|(half, value)| format!("v{} = {value}", 2 * half));
    let statement = assignment.prop_recursive(3, 8, 2, move |inner| {
        let forms = [
            "let t = A; B; g(t)",
            "if A { B } else { C }",
            "while A { B; if g() { continue }; C }",
            "for i in 0..A { B; if i { break }; C }",
            "for [i, j] in A { B; g(j); C; g(i) }",
            "try { B; g(A) } catch e { C; g(e) }",
        ];
        (prop::sample::select(forms.to_vec()), expression(count), inner.clone(), inner)
            .prop_map(|(form, a, b, c)| form.replace('A', &a).replace('B', &b).replace('C', &c))
    });
    prop::collection::vec(statement, 2..5).prop_map(|statements| statements.join("\n"))
}

/// A function and a thunk with so many variables, the first `kept` of which are live to the end.
fn script(count: usize, kept: usize, statements: &str) -> String {
    let declarations: String = (0..count).map(|index| format!("var v{index} = g({index})\n")).collect();
    let kept: Vec<_> = (0..kept).map(|index| format!("v{index}")).collect();
    let body = format!("{{\n{declarations}{statements}\n[{}]\n}}", kept.join(", "));
    format!("fn f(g) {body}\nfn h(g) {{ lazy {body} }}")
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn generated_functions_keep_their_live_values(statements in statements(12), kept in 0..4usize) {
        check(&script(12, kept, &statements));
    }
}

proptest! {
    #![proptest_config(config(3))]

    #[test]
    fn generated_functions_that_spill_keep_their_live_values(statements in statements(150)) {
        prop_assert_eq!(check(&script(150, 135, &statements)), [true; 3]);
    }
}

#[test]
fn more_parameters_than_registers_are_kept() {
    let names: Vec<_> = (0..300).map(|index| format!("p{index}")).collect();
    let (all, most) = (names.join(", "), names[100..].join(", "));
    assert_eq!(check(&format!("let f = ({all}) => {{ for i in p0 {{ p1(i + p299) }}; p2({most}) }}")), [true; 3]);
}

#[test]
fn the_checker_finds_each_kind_of_fault() {
    // `kept` is read only by the handler, and `bound` only at the top of the loop.
    let source = "fn f(g) { let kept = g(); let bound = g(); try { while bound { g(g() + 1) } } catch { kept } }";
    let function = &lower(source)[1];
    let entries = live_on_entry(function);
    let written: Vec<_> = function.blocks.iter().flat_map(|block| &block.ops).filter_map(|op| op.dst).collect();
    let [kept, bound, in_loop] = [written[0], written[1], written[2]];
    let after = |spoil: &dyn Fn(&mut Allocation)| {
        let mut allocation = Allocation::new(function, RegisterAlloc::ExactDynamicBuff);
        spoil(&mut allocation);
        faults(function, &entries, &allocation)
    };
    assert!(after(&|_| {}).is_empty());
    for live in [kept, bound] {
        let shared = after(&|allocation| allocation.places[in_loop.index()] = allocation.place(live));
        assert!(shared.contains("a live value is overwritten"), "{shared:?}");
    }
    let exposed = after(&|allocation| allocation.places[kept.index()] = Some(Place::Register(Reg(200))));
    assert_eq!(exposed, ["a live value is where a call may overwrite it"].into());
    assert_eq!(after(&|allocation| allocation.lives = Some(Vec::new())), ["a live value is marked dead"].into());
}
