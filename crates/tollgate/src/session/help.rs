//! What a console says of a name. All of it comes from the declarations that the engine itself runs on.

use std::fmt::Write;

use tollgate_cost::formula::Term;
use tollgate_cost::{Builtin, PriceList, Rate};
use tollgate_ir::{Constant, Export, HostName};
use tollgate_primitives::grouped;
use tollgate_vm::data;

use super::Session;
use crate::prices::per_chunk;
use crate::{Error, ErrorKind, Location, Result};

impl Session {
    /// Describes a name, in a few lines: what the session or the host has defined it as, and each builtin that has it,
    /// with its signature and price. `list.len` picks the method of one type.
    ///
    /// An unknown name is an error of kind [`Usage`](ErrorKind::Usage).
    pub fn help(&self, name: &str) -> Result<String> {
        let name = name.trim_end_matches("()");
        let (owner, member) = name.rsplit_once('.').map_or((None, name), |(owner, member)| (Some(owner), member));
        let is_meant = |builtin: &&Builtin| {
            let is_owner = |owner: &str| builtin.receivers().iter().any(|one| owner.is_empty() || one.name() == owner);
            builtin.name() == member && owner.is_none_or(is_owner)
        };
        let builtins = Builtin::ALL.iter().filter(is_meant).map(|&builtin| describe(builtin, self.ir().prices));
        let constants = Builtin::CONSTANTS.iter().filter(|constant| constant.name == name);
        let parts: Vec<_> = (self.definition(name).into_iter().chain(self.host_definition(name)).chain(builtins))
            .chain(constants.map(|constant| format!("{name}\n  {}\n", constant.help)))
            .collect();
        if !parts.is_empty() {
            return Ok(parts.join("\n"));
        }
        let error = Error::new(ErrorKind::Usage, format!("there is no help on `{}`", tollgate_primitives::clip(name)));
        let builtins = Builtin::ALL.iter().map(|builtin| -> &str { builtin.name() });
        Err(match tollgate_syntax::closest(member, self.names.keys().map(|name| &**name).chain(builtins)) {
            Some(close) => error.with_help(format!("did you mean `{close}`?")),
            None => error,
        })
    }

    fn definition(&self, name: &str) -> Option<String> {
        let (ir, machine) = (self.ir(), &self.vm.machine);
        let input = Export::Global { id: tollgate_ir::Program::INPUT, mutable: false, lazy: false };
        let export = self.names.get(name).copied().or((name == "input").then_some(input))?;
        let text = |&id: &tollgate_ir::TextId| &*ir[id];
        Some(match export {
            Export::Global { lazy: true, .. } => format!("lazy let {name}\n  Evaluated at its first use.\n"),
            Export::Global { mutable, .. } => {
                let value = data::described(&machine.runtime, machine.export(export)?);
                format!("{} {name}\n  It is {value}.\n", if mutable { "var" } else { "let" })
            }
            Export::Constant(Constant::Function(id)) => {
                let place = Location::of(ir[id].span, &ir.sources);
                format!("fn {name}\n  It takes {}, and is defined at {place}.\n", arguments(ir[id].parameters as usize))
            }
            Export::Constant(Constant::Struct(id)) => {
                let fields: Vec<&str> = ir[id].fields.iter().map(text).collect();
                let methods = ir[id].methods.iter().map(|(method, _)| format!("  fn {}\n", text(method)));
                format!("struct {name}({})\n{}", fields.join(", "), methods.collect::<String>())
            }
            Export::Constant(_) => return None,
            Export::Module(module) => {
                let members: Vec<&str> = ir.exports(module).map(|(member, _)| &**member).collect();
                format!("module {name}\n  Its members: {}.\n", members.join(", "))
            }
        })
    }

    fn host_definition(&self, name: &str) -> Option<String> {
        let engine = &self.empty.0.engine.0;
        let HostName::Function(id) = engine.names.get(name)? else {
            return Some(format!("{name}\n  A value that the host gives.\n"));
        };
        let (function, declared) = (&engine.functions[id.index()], &engine.functions[id.index()].declared);
        let title = if declared.parameters.is_empty() { name.to_owned() } else { declared.signature() };
        let mut text = format!("{title}\n  A function of the host's, which takes {}.\n", function.arity);
        text.extend(declared.help.lines().map(|line| format!("  {line}\n")));
        let base = declared.price.base.saturating_add(declared.reply_price.base);
        let _ = writeln!(text, "  Price: {}, and handing over its arguments.", grouped(base));
        for (price, by) in
            [(declared.price, "the lengths of its arguments"), (declared.reply_price, "the size of its reply")]
        {
            if price.per_chunk > 0 {
                let _ = writeln!(text, "    + {}, by {by}", per_chunk(price.per_chunk, price.chunk, "unit"));
            }
        }
        Some(text)
    }
}

impl crate::PriceList {
    /// The help on one builtin: its signature, what it does, and then its price. This is for the language server.
    #[doc(hidden)]
    pub fn describe(self, builtin: Builtin) -> String {
        describe(builtin, self.table())
    }
}

fn arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}

fn describe(builtin: Builtin, prices: &PriceList) -> String {
    let signatures = builtin.receivers().iter().map(|receiver| format!("{}.{}", receiver.name(), builtin.signature()));
    let heading = signatures.reduce(|all, next| all + ", " + &next).unwrap_or_else(|| builtin.signature().to_owned());
    let more = if builtin.walk().is_some() || !builtin.formula().is_empty() { ", and where they apply:" } else { "" };
    let mut text = format!("{heading}\n  {}\n  Price: {}{more}\n", builtin.help(), grouped(prices.base(builtin)));
    if let Some(walk) = builtin.walk() {
        let _ = writeln!(
            text,
            "    + {} per item: Calling the function, whose own work is extra.",
            tollgate_ir::step_price(prices, walk)
        );
    }
    let mut rates = Vec::new();
    gather(builtin.formula(), &mut rates);
    for used in rates {
        let price = prices.rate(used);
        let _ =
            writeln!(text, "    + {}: {}", per_chunk(price.units().into(), price.chunk(), used.counted()), used.help());
    }
    text
}

/// The rates that a formula may charge, each once.
fn gather(terms: &[Term], rates: &mut Vec<Rate>) {
    for term in terms {
        match *term {
            Term::Each(rate, _) if rates.contains(&rate) => {}
            Term::Each(rate, _) => rates.push(rate),
            Term::Traverse(traversal, _) => gather(traversal.formula(), rates),
            Term::Times(_, terms) => gather(terms, rates),
        }
    }
}
