//! Checks what the other modules assume of a graph. Debug builds run it after lowering and after each pass.

use crate::{BlockId, Exit, Function, Local, LocalKind, OpKind};

/// The first rule that a function breaks, if any.
pub fn validate(function: &Function) -> Result<(), String> {
    let mut reached = vec![false; function.blocks.len()];
    *reached.first_mut().ok_or("there is no block")? = true;
    let mut written = vec![false; function.locals.len()];
    written[..function.inputs()].fill(true);
    let mut check = |id: BlockId, reads: &mut dyn Iterator<Item = Local>, dst: Option<Local>| {
        for local in reads {
            if written.get(local.index()) != Some(&true) {
                return Err(format!("{id:?} reads {local:?} before anything writes it"));
            }
        }
        let Some(dst) = dst else { return Ok(()) };
        let again = std::mem::replace(written.get_mut(dst.index()).ok_or("a destination is no local")?, true);
        if again && function.locals[dst.index()] != LocalKind::Slot {
            return Err(format!("{id:?} writes the temporary {dst:?} again"));
        }
        Ok(())
    };
    // By block: whether it starts by catching, and what it pays for a pass if it is all the header of a `for`.
    let mut arrivals = Vec::new();
    function.blocks.visit(|_, block| {
        let catches = matches!(block.ops.first().map(|op| op.kind), Some(OpKind::Catch { .. }));
        let steps = block.ops.is_empty() && matches!(block.exit.kind, Exit::NextCount { .. } | Exit::NextItem { .. });
        arrivals.push((catches, if steps { block.exit.price } else { 0 }));
    });
    for id in function.blocks.ids() {
        let block = function.blocks.read(id);
        if !reached[id.index()] {
            return Err(format!("nothing before {id:?} reaches it"));
        }
        for (index, op) in block.ops.iter().enumerate() {
            check(id, &mut op.reads(), op.dst)?;
            if index > 0 && matches!(op.kind, OpKind::Catch { .. }) {
                return Err(format!("{id:?} catches after its start"));
            }
        }
        check(id, &mut block.exit.reads(), block.exit.dst)?;
        for to in block.exit.kind.successors().chain(block.handler) {
            *reached.get_mut(to.index()).ok_or_else(|| format!("{id:?} goes to no block"))? = true;
            let (catches, step) = arrivals[to.index()];
            if catches != (Some(to) == block.handler) || catches && to <= id {
                return Err(format!("{id:?} and the handler {to:?} do not belong together"));
            }
            let pass = if matches!(block.exit.kind, Exit::Repeat(_)) { block.exit.price } else { step };
            if to <= id && pass == 0 {
                return Err(format!("{id:?} goes back to {to:?} without paying for a pass"));
            }
        }
    }
    Ok(())
}

pub(crate) fn debug_check(function: &Function, after: &str) {
    if cfg!(debug_assertions)
        && let Err(broken) = validate(function)
    {
        panic!("the graph is broken after {after}: {broken}");
    }
}
