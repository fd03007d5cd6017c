//! A function's instructions as text.

use std::any::Any;
use std::fmt::{self, Write};

use tollgate_ir::{Constant, FunctionId, GlobalId, TextId};
use tollgate_primitives::{Number, clip};

use crate::{ConstantId, NearConstant, Op, Program, SiteId, SiteKind, WideSiteId};

/// Writes the instructions of a function, one to a line: address, source line, price, name and operands.
pub fn listing(program: &Program, id: FunctionId, out: &mut impl Write) -> fmt::Result {
    let (code, sources) = (program.functions[id.index()], &program.ir.sources);
    writeln!(
        out,
        "{}: {} parameters, {} registers, {} spill slots, {} instructions\n  address  line  price",
        name(program, program.ir[id].name),
        code.parameters,
        code.registers,
        code.spills,
        code.addresses().len()
    )?;
    let (file, mut row) = (sources.file(sources.file_of(program.ir[id].span)), String::new());
    for address in code.addresses() {
        let (mut instruction, info) = (program.instructions[address], program.info(address));
        let (digits, line) = (address.max(1).ilog10() as usize + 1, file.line_of(info.span.start));
        row.clear();
        write!(row, "  {:>width$}{address} {line:>5} ", "@", width = 7usize.saturating_sub(digits))?;
        match program.price(address) {
            0 => row.push_str("      "),
            price => write!(row, "{price:>6}")?,
        }
        write!(row, "  {:<18} ", instruction.op.name())?;
        let mut separator = "";
        instruction.op.visit_fields(|field| {
            let any: &dyn Any = field;
            let near = any.downcast_ref().map(|id: &NearConstant| id.index());
            let is_site = any.is::<SiteId>() || any.is::<WideSiteId>();
            row.push_str(std::mem::replace(&mut separator, ", "));
            match (any.downcast_ref().map(|id: &ConstantId| id.index()).or(near), info.site) {
                (Some(index), _) => {
                    row += &program.constants[index].map_or("undefined".into(), |known| constant(program, known));
                }
                (_, Some(id)) if is_site => row += &site(program, id),
                _ => _ = write!(row, "{field:?}"),
            }
        });
        if let Some(remark) = remark(program, address) {
            write!(row, "  ; {remark}")?;
        }
        writeln!(out, "{}", row.trim_end())?;
    }
    Ok(())
}

fn name(program: &Program, text: TextId) -> String {
    clip(&program.ir[text]).escape_debug().to_string()
}

/// What an instruction's numbers stand for.
fn remark(program: &Program, address: usize) -> Option<String> {
    let op = program.instructions[address].op;
    if let Op::CallFunction { entry, .. } = op {
        return program.info(entry.get() as usize).function.map(|id| name(program, program.ir[id].name));
    }
    if let Op::GetGlobal { global, .. } | Op::SetGlobal { global, .. } | Op::DefineGlobal { global, .. } = op {
        return Some(name(program, program.ir[GlobalId(global.get())].name));
    }
    if let Op::NewClosure { function, .. } | Op::NewThunk { function, .. } = op {
        return Some(name(program, program.ir.functions[function.index()].name));
    }
    if let Op::NewStruct { declaration, .. } = op {
        return Some(name(program, program.ir.structs[declaration.index()].name));
    }
    program.info(address).site.filter(|_| matches!(op, Op::Binary { .. })).map(|id| site(program, id))
}

fn constant(program: &Program, constant: Constant) -> String {
    let number = |number: Number, suffix: &str| {
        let mut out = String::new();
        number.write(&mut out);
        out + suffix
    };
    match constant {
        Constant::Null => "null".into(),
        Constant::Bool(truth) => truth.to_string(),
        Constant::Int(int) => int.to_string(),
        Constant::Float(float) => number(Number::Float(float), ""),
        Constant::Decimal(id) => number(Number::Decimal(program.ir[id]), "d"),
        Constant::String(text) => format!("\"{}\"", name(program, text)),
        Constant::Function(id) => name(program, program.ir[id].name),
        Constant::Builtin(builtin) => builtin.name().into(),
        Constant::Struct(id) => name(program, program.ir[id].name),
        Constant::Host(id) => format!("host function {}", id.0),
    }
}

fn site(program: &Program, id: SiteId) -> String {
    match program.sites[id.index()].kind {
        SiteKind::GetField { name: text, .. } | SiteKind::SetField { name: text, .. } => {
            format!(".{}", name(program, text))
        }
        SiteKind::Method { name: text, .. } => format!(".{}()", name(program, text)),
        SiteKind::Call { count } => format!("{count} arguments"),
        SiteKind::Operator(operator) => operator.operator.symbol().into(),
        SiteKind::Record { keys, .. } => {
            format!("{{{}}}", program.ir[keys].iter().map(|&key| name(program, key)).collect::<Vec<_>>().join(", "))
        }
    }
}
