//! A function's graph for people to read: as text, or for Graphviz.
//!
//! Every name and string from the script is clipped and escaped, so one operation is always one line.

use std::fmt::Write;

use tollgate_primitives::clip;

use crate::{
    BlockId, Constant, Exit, Frequencies, Function, FunctionId, FunctionKind, GlobalId, Local, LocalKind, Missing, Op,
    OpKind, Operand, Program, Test, TextId, UnaryOperator,
};

/// The graph of one function, plain or optimised, with its prices and frequencies.
#[derive(Debug)]
pub struct Listing<'a> {
    program: &'a Program,
    function: &'a Function,
    frequencies: Frequencies,
}

/// An operation: its source line, its price and what it does.
type Row = (u32, u32, String);

impl<'a> Listing<'a> {
    /// Prepares to show a function of a program.
    pub fn new(program: &'a Program, function: &'a Function) -> Self {
        Self { program, function, frequencies: Frequencies::of(function) }
    }

    /// A heading, then each block with a line for each operation.
    pub fn text(&self) -> String {
        let mut out = format!("{}\n   line price\n", self.heading());
        for id in self.blocks() {
            _ = writeln!(out, "  {}", self.block_heading(id));
            for (line, price, text) in self.rows(id) {
                _ = writeln!(out, "  {line:>5} {:>5}  {text}", price_text(price));
            }
            let edges: Vec<_> = self.frequencies.edges(id).map(|(to, odds)| format!("b{} {odds}", to.0)).collect();
            if edges.len() > 1 {
                _ = writeln!(out, "{:15}-> {}", "", edges.join(", "));
            }
        }
        out
    }

    /// One Graphviz graph, with a cluster for each function. Blocks are redder the more often they run.
    pub fn dot(listings: impl IntoIterator<Item = Self>) -> String {
        let mut out = String::from("digraph tollgate {\n  graph [fontname=monospace, labeljust=l];\n");
        out += "  node [fontname=monospace, fontsize=10, shape=box, style=filled];\n";
        out += "  edge [fontname=monospace, fontsize=10];\n";
        listings.into_iter().enumerate().for_each(|(number, listing)| listing.cluster(number, &mut out));
        out + "}\n"
    }

    fn cluster(&self, number: usize, out: &mut String) {
        _ = writeln!(out, "  subgraph cluster_{number} {{\n    label=\"{}\";", dot_text(&self.heading()));
        for id in self.blocks() {
            let mut label = dot_text(&self.block_heading(id)) + "\\l";
            for (_, price, text) in self.rows(id) {
                _ = write!(label, "{:>3}  {}\\l", price_text(price), dot_text(&text));
            }
            let heat = (self.frequencies.block(id).max(1.0).log10() / 8.0).min(0.5);
            _ = writeln!(out, "    f{number}b{} [label=\"{label}\", fillcolor=\"0.03 {heat:.2} 1\"];", id.0);
            for (to, odds) in self.frequencies.edges(id) {
                let style = if self.function.blocks[id.index()].handler == Some(to) { "dashed" } else { "solid" };
                _ = writeln!(out, "    f{number}b{} -> f{number}b{} [label=\" {odds}\", style={style}];", id.0, to.0);
            }
        }
        *out += "  }\n";
    }

    fn blocks(&self) -> impl Iterator<Item = BlockId> + use<> {
        (0..self.function.blocks.len() as u32).map(BlockId)
    }

    fn heading(&self) -> String {
        let (function, sources) = (self.function, &self.program.sources);
        let kind = match function.kind {
            FunctionKind::Script => "script",
            FunctionKind::Function => "function",
            FunctionKind::Closure => "closure",
            FunctionKind::Thunk => "thunk",
        };
        let parameters: Vec<_> = (0..function.parameters).map(|index| self.local(Local(index))).collect();
        let position = sources.position(function.span);
        let file = one_line(sources.file(position.file).name());
        format!("{kind} {}({}) at {file}:{}", self.name(function.name), parameters.join(", "), position.line)
    }

    fn block_heading(&self, id: BlockId) -> String {
        let block = &self.function.blocks[id.index()];
        let price = block.ops.iter().map(|op| u64::from(op.price)).sum::<u64>() + u64::from(block.exit.price);
        let frequency = match self.frequencies.block(id) {
            often if often == 0.0 || (1e-3..1e9).contains(&often) => format!("{}", (often * 1e3).round() / 1e3),
            often => format!("{often:.1e}"),
        };
        let handler = block.handler.map(|handler| format!(", errors to b{}", handler.0)).unwrap_or_default();
        format!("b{}: frequency {frequency}, price {price}{handler}", id.0)
    }

    fn rows(&self, id: BlockId) -> impl Iterator<Item = Row> {
        let block = &self.function.blocks[id.index()];
        let ops = block.ops.iter().map(|op| self.row(op, self.operation(op.kind)));
        ops.chain([self.row(&block.exit, self.exit(block.exit.kind))])
    }

    /// Fills in a template, in which each `\0` stands for the next operand and `\x01` for all that are left.
    fn row<Kind>(&self, op: &Op<Kind>, template: String) -> Row {
        let mut operands = op.operands.iter().map(|&operand| self.operand(operand));
        let mut text = op.dst.map(|dst| self.local(dst) + " = ").unwrap_or_default();
        for character in template.chars() {
            match character {
                '\0' => text.extend(operands.next()),
                '\x01' => text += &operands.by_ref().collect::<Vec<_>>().join(", "),
                _ => text.push(character),
            }
        }
        (self.program.sources.position(op.span).line, op.price, text)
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

    fn operand(&self, operand: Operand) -> String {
        let constant = match operand {
            Operand::Local(local) => return self.local(local),
            Operand::Constant(constant) => constant,
        };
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
    fn local(&self, local: Local) -> String {
        match self.function.locals[local.index()] {
            _ if Some(local) == self.function.own_closure() => "itself".into(),
            LocalKind::Temporary => format!("t{}", local.0),
            LocalKind::Named => format!("v{}", local.0),
            LocalKind::Slot => format!("s{}", local.0),
        }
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

fn otherwise(missing: Missing) -> &'static str {
    match missing {
        Missing::Error => "",
        Missing::Null => " or null",
        Missing::Absent => " or absent",
        Missing::NoMatch => " or no match",
    }
}

fn price_text(price: u32) -> String {
    if price == 0 { String::new() } else { price.to_string() }
}

fn one_line(text: &str) -> String {
    text.escape_debug().to_string()
}

/// Text for a quoted label, in which Graphviz reads backslashes and HTML entities.
fn dot_text(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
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
        let text = Listing::new(&program, &function).text();
        let (pass, operator) = (PriceList::V1.rate(Rate::Pass).of(1), PriceList::V1.rate(Rate::Operator).of(1));
        assert!(text.contains(&format!("  b1: frequency 4, price {pass}\n")), "{text}");
        assert!(text.contains("-> b2 75%, b3 25%\n"), "{text}");
        assert!(text.contains(&format!("      2 {operator:>5}  t2 = s0 * 2\n")), "{text}");
    }

    #[test]
    fn a_scripts_text_stays_text_in_a_graph() {
        let (program, function) = compiled(r#"let {"\u0000\n": a} = input; a + "\"];\\N&lt;\n""#);
        let dot = Listing::dot([Listing::new(&program, &function)]);
        assert!(dot.contains(r#"\"\\\"];\\\\N&amp;lt;\\n\""#), "{dot}");
        assert!(dot.contains(r".\\0\\n or no match"), "{dot}");
    }
}
