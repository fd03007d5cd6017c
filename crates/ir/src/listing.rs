//! A function's graph for people to read: as text, or for Graphviz.
//!
//! Every name and string from the script is clipped and escaped, so one operation is always one line.

use std::borrow::Cow;
use std::fmt::{self, Write};

use tollgate_primitives::clip;

use crate::{
    Block, BlockId, Constant, Exit, Frequencies, Function, FunctionId, FunctionKind, GlobalId, Local, LocalKind,
    Missing, Op, OpKind, Operand, Program, Span, Test, TextId, UnaryOperator,
};

/// The most characters that are shown of a file's name, which every heading repeats.
const MOST_NAME_CHARACTERS: usize = 100;

/// The graph of one function, plain or optimised, with its prices and frequencies. It shows as a heading, then each
/// block with a line for each operation.
#[derive(Debug)]
pub struct Listing<'a> {
    program: &'a Program,
    function: &'a Function,
    frequencies: Frequencies,
}

impl<'a> Listing<'a> {
    /// Prepares to show a function of a program.
    pub fn new(program: &'a Program, function: &'a Function) -> Self {
        Self { program, function, frequencies: Frequencies::of(function) }
    }

    /// Writes one Graphviz graph, with a cluster for each function. Blocks are redder the more often they run.
    pub fn dot(program: &Program, functions: impl IntoIterator<Item = Function>, out: &mut impl Write) -> fmt::Result {
        out.write_str("digraph tollgate {\n  graph [fontname=monospace, labeljust=l];\n")?;
        out.write_str("  node [fontname=monospace, fontsize=10, shape=box, style=filled];\n")?;
        out.write_str("  edge [fontname=monospace, fontsize=10];\n")?;
        for (number, function) in functions.into_iter().enumerate() {
            Listing::new(program, &function).cluster(number, out)?;
        }
        out.write_str("}\n")
    }

    fn cluster(&self, number: usize, out: &mut impl Write) -> fmt::Result {
        writeln!(out, "  subgraph cluster_{number} {{\n    label=\"{}\";", dot_text(&self.heading()))?;
        for id in self.function.blocks.ids() {
            let block = &*self.function.blocks.read(id);
            write!(out, "    f{number}b{} [label=\"{}\\l", id.0, self.block_heading(id, block))?;
            self.rows(block, |_, price, text| write!(out, "{:>3}  {}\\l", Price(price), dot_text(text)))?;
            let heat = ((self.frequencies.block(id).max(1.0).log10() / 8.0).min(0.5) * 100.0).round() as u32;
            writeln!(out, "\", fillcolor=\"0.03 0.{heat:02} 1\"];")?;
            for (to, odds) in self.frequencies.edges(id) {
                let style = if block.handler == Some(to) { "dashed" } else { "solid" };
                writeln!(out, "    f{number}b{} -> f{number}b{} [label=\" {odds}\", style={style}];", id.0, to.0)?;
            }
        }
        out.write_str("  }\n")
    }

    fn heading(&self) -> String {
        let (function, sources) = (self.function, &self.program.sources);
        let kind = match function.kind {
            FunctionKind::Script => "script",
            FunctionKind::Function => "function",
            FunctionKind::Closure => "closure",
            FunctionKind::Thunk => "thunk",
        };
        let parameters: Vec<_> = (0..function.parameters).map(|index| self.local(Local(index)).to_string()).collect();
        let file = sources.file(sources.file_of(function.span));
        let (name, line) =
            (tollgate_syntax::one_line(file.name(), MOST_NAME_CHARACTERS), file.line_of(function.span.start));
        format!("{kind} {}({}) at {}:{line}", self.name(function.name), parameters.join(", "), one_line(&name))
    }

    fn block_heading(&self, id: BlockId, block: &Block) -> impl fmt::Display {
        let price = block.ops.iter().map(|op| u64::from(op.price)).sum::<u64>() + u64::from(block.exit.price);
        fmt::from_fn(move |out| {
            write!(out, "b{}: frequency ", id.0)?;
            match self.frequencies.block(id) {
                often if often == 0.0 || (1e-3..1e9).contains(&often) => write!(out, "{}", (often * 1e3).round() / 1e3),
                often => write!(out, "{often:.1e}"),
            }?;
            write!(out, ", price {price}")?;
            block.handler.map_or(Ok(()), |handler| write!(out, ", errors to b{}", handler.0))
        })
    }

    /// Shows each operation of a block, and then its exit: the place, the price and what it does.
    fn rows(&self, block: &Block, mut show: impl FnMut(Span, u32, &str) -> fmt::Result) -> fmt::Result {
        let mut text = String::with_capacity(64);
        for op in &block.ops {
            self.row(op, &self.operation(op.kind), &mut text);
            show(op.span, op.price, &text)?;
        }
        self.row(&block.exit, &self.exit(block.exit.kind), &mut text);
        show(block.exit.span, block.exit.price, &text)
    }

    /// Fills in a template, in which each `\0` stands for the next operand and `\x01` for all that are left.
    fn row<Kind>(&self, op: &Op<Kind>, template: &str, text: &mut String) {
        let mut operands = op.operands.iter();
        text.clear();
        if let Some(dst) = op.dst {
            _ = write!(text, "{} = ", self.local(dst));
        }
        for character in template.chars() {
            let count = match character {
                '\0' => 1,
                '\x01' => usize::MAX,
                _ => {
                    text.push(character);
                    continue;
                }
            };
            for (index, &operand) in operands.by_ref().take(count).enumerate() {
                text.push_str(if index > 0 { ", " } else { "" });
                match operand {
                    Operand::Local(local) => _ = write!(text, "{}", self.local(local)),
                    Operand::Constant(constant) => text.push_str(&self.constant(constant)),
                }
            }
        }
    }

    fn operation(&self, kind: OpKind) -> String {
        let program = self.program;
        match kind {
            OpKind::Charge => "charge".into(),
            OpKind::Copy => "\0".into(),
            OpKind::Unary(UnaryOperator::Negate) => "-\0".into(),
            OpKind::Unary(UnaryOperator::Not) => "!\0".into(),
            OpKind::Unary(UnaryOperator::Complement) => "~\0".into(),
            OpKind::Binary(operator) => format!("\0 {} \0", operator.symbol()),
            OpKind::GetGlobal(id) => self.global(id),
            OpKind::SetGlobal(id) => format!("{} = \0", self.global(id)),
            OpKind::DefineGlobal(id) => format!("define {} = \0", self.global(id)),
            OpKind::IsDefined(id) => format!("{} is defined", self.global(id)),
            OpKind::NewCell => "cell(\x01)".into(),
            OpKind::GetCell => "*\0".into(),
            OpKind::SetCell => "*\0 = \0".into(),
            OpKind::DefineCell => "define *\0 = \0".into(),
            OpKind::GetCapture(index) => format!("capture {index} of \0"),
            OpKind::GetCapturedCell(index) => format!("*capture {index} of \0"),
            OpKind::SetCapturedCell(index) => format!("*capture {index} of \0 = \0"),
            OpKind::NewClosure(id) => format!("closure {} over (\x01)", self.callee(id)),
            OpKind::NewThunk(id) => format!("thunk {} over (\x01)", self.callee(id)),
            OpKind::NewList => "[\x01]".into(),
            OpKind::Append => "append to \0: \x01".into(),
            OpKind::Extend => "append to \0: ...\0".into(),
            OpKind::NewRecord(keys) => {
                let entries: Vec<_> = program[keys].iter().map(|&key| self.quoted(key) + ": \0").collect();
                format!("{{{}}}", entries.join(", "))
            }
            OpKind::Merge => "merge into \0: ...\0".into(),
            OpKind::NewStruct(id) => format!("new {}(\x01)", self.name(program[id].name)),
            OpKind::Show(None) => "show \0".into(),
            OpKind::Show(Some(_)) => "format \0".into(),
            OpKind::Concat => "concat(\x01)".into(),
            OpKind::GetField(name, missing) => format!("\0.{}{}", self.name(name), otherwise(missing)),
            OpKind::SetField(name) => format!("\0.{} = \0", self.name(name)),
            OpKind::GetIndex(missing) => format!("\0[\0]{}", otherwise(missing)),
            OpKind::SetIndex => "\0[\0] = \0".into(),
            OpKind::Call => "call \0(\x01)".into(),
            OpKind::CallFunction(id) => format!("call {}(\x01)", self.callee(id)),
            OpKind::CallBuiltin(builtin) => format!("builtin {}(\x01)", builtin.name()),
            OpKind::AssertComparison => "having compared \0 with \0, builtin assert(\x01)".into(),
            OpKind::FindMethod(name, missing) => format!("method {} of \0{}", self.name(name), otherwise(missing)),
            OpKind::CallFound(_) => "call \0 on \0 with (\x01)".into(),
            OpKind::CallMethod(name) => format!("call \0.{}(\x01)", self.name(name)),
            OpKind::Force => "force \0".into(),
            OpKind::IsKeyed => "\0 is a map or struct".into(),
            OpKind::IsBetween { inclusive } => format!("\0 is in \0..{}\0", if inclusive { "=" } else { "" }),
            OpKind::FieldAt(index) => format!("field {index} of \0"),
            OpKind::Rest { before, after } => format!("\0 less the first {before} and last {after}"),
            OpKind::StartLoop => "start loop".into(),
            OpKind::StartCount { inclusive } => format!("start loop over \0..{}\0", if inclusive { "=" } else { "" }),
            OpKind::StartItems => "start loop over \0".into(),
            OpKind::EndLoops(1) => "end loop".into(),
            OpKind::EndLoops(count) => format!("end {count} loops"),
            OpKind::Catch { .. } => "catch".into(),
            OpKind::Probe(probe) => format!("probe {probe:?}(\x01)"),
        }
    }

    fn exit(&self, kind: Exit) -> String {
        match kind {
            Exit::Jump(to) => format!("jump b{}", to.0),
            Exit::Repeat(to) => format!("repeat b{}", to.0),
            Exit::Branch { test, then, otherwise } => {
                let question = match test {
                    Test::True => "\0".into(),
                    Test::Null => "\0 is null".into(),
                    Test::Absent => "\0 is absent".into(),
                    Test::Compare(operator) => format!("\0 {} \0", operator.symbol()),
                    Test::List { len, or_more } => {
                        format!("\0 is a list of {len}{}", if or_more { " or more" } else { "" })
                    }
                    Test::Struct(id) => format!("\0 is a {}", self.name(self.program[id].name)),
                };
                format!("if {question} then b{} else b{}", then.0, otherwise.0)
            }
            Exit::NextCount { body, done } => format!("step \0 toward \0 then b{} else b{}", body.0, done.0),
            Exit::NextItem { body, done } => format!("next at \0 in \0 then b{} else b{}", body.0, done.0),
            Exit::Return => "return \0".into(),
            Exit::Throw => "throw \0".into(),
            Exit::NoMatch => "no match for \0".into(),
        }
    }

    fn constant(&self, constant: Constant) -> String {
        match constant {
            Constant::Null => "null".into(),
            Constant::Bool(truth) => truth.to_string(),
            Constant::Int(int) => int.to_string(),
            Constant::Float(float) => format!("{float:?}"),
            Constant::Decimal(id) => format!("{}d", self.program[id]),
            Constant::String(text) => self.quoted(text),
            Constant::Function(id) => self.callee(id),
            Constant::Builtin(builtin) => builtin.name().into(),
            Constant::Struct(id) => self.name(self.program[id].name),
            Constant::Host(id) => format!("host#{}", id.0),
        }
    }

    /// `t` is a temporary, `v` a named value and `s` a slot.
    fn local(&self, local: Local) -> impl fmt::Display {
        fmt::from_fn(move |out| match self.function.locals[local.index()] {
            _ if Some(local) == self.function.own_closure() => out.write_str("itself"),
            LocalKind::Temporary => write!(out, "t{}", local.0),
            LocalKind::Named => write!(out, "v{}", local.0),
            LocalKind::Slot => write!(out, "s{}", local.0),
        })
    }

    fn global(&self, id: GlobalId) -> String {
        format!("@{}", self.name(self.program[id].name))
    }

    fn callee(&self, id: FunctionId) -> String {
        self.name(self.program[id].name)
    }

    fn name(&self, text: TextId) -> String {
        one_line(&clip(&self.program[text]))
    }

    fn quoted(&self, text: TextId) -> String {
        format!("{:?}", clip(&self.program[text]))
    }
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{}\n   line price", self.heading())?;
        let file = self.program.sources.file(self.program.sources.file_of(self.function.span));
        for id in self.function.blocks.ids() {
            let block = &*self.function.blocks.read(id);
            writeln!(out, "  {}", self.block_heading(id, block))?;
            self.rows(block, |span, price, text| {
                writeln!(out, "  {:>5} {:>5}  {text}", file.line_of(span.start), Price(price))
            })?;
            if self.frequencies.edges(id).count() > 1 {
                for (index, (to, odds)) in self.frequencies.edges(id).enumerate() {
                    write!(out, "{} b{} {odds}", if index == 0 { "               ->" } else { "," }, to.0)?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

fn otherwise(missing: Missing) -> &'static str {
    match missing {
        Missing::Error => "",
        Missing::Null => " or null",
        Missing::Absent => " or absent",
        Missing::NoMatch => " or no match",
    }
}

/// A price, which is left blank if it is nothing.
struct Price(u32);

impl fmt::Display for Price {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0 { out.pad("") } else { self.0.fmt(out) }
    }
}

fn one_line(text: &str) -> String {
    text.escape_debug().to_string()
}

/// Text for a quoted label, in which Graphviz reads backslashes and HTML entities.
fn dot_text(text: &str) -> Cow<'_, str> {
    if !text.contains(['\\', '"', '&']) {
        return text.into();
    }
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").into()
}

#[cfg(test)]
mod tests {
    use tollgate_cost::{PriceList, Rate};

    use super::*;

    fn compiled(script: &str) -> (Program, Function) {
        let mut program = Program::new(PriceList::V1);
        let entry = program.add_script("a.toll", script, &()).unwrap().entry;
        let function = crate::optimize(&program[entry]);
        (program, function)
    }

    #[test]
    fn text_shows_prices_frequencies_and_odds() {
        let (program, function) = compiled("for i in 0..3 {\n  print(i * 2)\n}");
        let text = Listing::new(&program, &function).to_string();
        let (pass, operator) = (PriceList::V1.rate(Rate::Pass).of(1), PriceList::V1.rate(Rate::Operator).of(1));
        assert!(text.contains(&format!("  b1: frequency 4, price {pass}\n")), "{text}");
        assert!(text.contains("-> b2 75%, b3 25%\n"), "{text}");
        assert!(text.contains(&format!("      2 {operator:>5}  t2 = s0 * 2\n")), "{text}");
    }

    #[test]
    fn a_scripts_text_stays_text_in_a_graph() {
        let (program, function) = compiled(r#"let {"\u0000\n": a} = input; a + "\"];\\N&lt;\n""#);
        let mut dot = String::new();
        Listing::dot(&program, [function], &mut dot).unwrap();
        assert!(dot.contains(r#"\"\\\"];\\\\N&amp;lt;\\n\""#), "{dot}");
        assert!(dot.contains(r".\\0\\n or no match"), "{dot}");
    }
}
