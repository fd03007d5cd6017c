//! Calls of what is no function, or with arguments that the callee cannot take.

use tollgate_cost::{Builtin, Receiver, Walk};
use tollgate_ir::{FunctionId, HostId, HostName, OpKind};
use tollgate_primitives::clip;

use super::verdicts::{Basis, Finding, Remedy};
use super::visits::Visit;
use super::words::counted;
use crate::domain::{Atom, Callable, Kind, Kinds, Value};

/// The most items of a list that are tried one by one on a callback which is no function of the script's.
const MOST_ITEMS: usize = 16;

impl Visit<'_, '_> {
    /// What is wrong with a call that is about to be made.
    pub fn call(&self, kind: OpKind) -> Option<Finding> {
        match kind {
            OpKind::Call => self.callee(&self.operands[0], None, 1, &self.operands[1..]),
            OpKind::CallFound(name) if self.operands[0].unknown_causes().is_some() => {
                let builtins =
                    Receiver::ALL.into_iter().filter_map(|it| Builtin::method(it, &self.analysis.program[name]));
                let callee = builtins.fold(Value::never(), |all, it| all.join(&it.into(), self.analysis.context));
                let is_builtin = !callee.is_never() && !self.may_be_own_member(name);
                is_builtin.then(|| self.callee(&callee, Some(&self.operands[1]), 2, &self.operands[2..]))?
            }
            OpKind::CallFound(_) => self.callee(&self.operands[0], Some(&self.operands[1]), 2, &self.operands[2..]),
            _ => None,
        }
    }

    fn functions<'v>(&self, value: &'v Value) -> Vec<&'v Atom> {
        let is_function = |atom: &&Atom| matches!(self.analysis.type_name(self.state, atom), None | Some("function"));
        value.atoms.iter().filter(is_function).collect()
    }

    /// What is wrong whichever function is called. The arguments begin at `first` among the operands.
    fn callee(&self, callee: &Value, receiver: Option<&Value>, first: usize, arguments: &[Value]) -> Option<Finding> {
        let functions = self.functions(callee);
        if functions.is_empty() {
            let message = format!("{} cannot be called", self.described(callee));
            return Some(Finding::new(self.basis(0, std::slice::from_ref(callee)), self.span, message));
        }
        let findings: Vec<_> =
            functions.iter().map(|atom| self.function_call(atom, receiver, first, arguments)).collect();
        findings.into_iter().reduce(|first, next| next.and(first)).flatten()
    }

    /// The function of the script's that an atom is, and how many arguments a call must give it.
    fn parameters(&self, atom: &Atom) -> Option<(FunctionId, usize)> {
        let (id, given) = match *atom {
            Atom::Callable(Callable::Function(id)) => (id, 0),
            Atom::Callable(Callable::Method(id)) => (id, 1),
            Atom::Frozen(ref closure) if let Kind::Closure(id) = closure.kind => (id, 0),
            _ => return None,
        };
        Some((id, (self.analysis.program[id].parameters as usize).checked_sub(given)?))
    }

    fn function_call(
        &self,
        atom: &Atom,
        receiver: Option<&Value>,
        first: usize,
        arguments: &[Value],
    ) -> Option<Finding> {
        let (program, count) = (self.analysis.program, arguments.len());
        let (name, wanted) = match *atom {
            _ if let Some((id, wanted)) = self.parameters(atom) => (&*program[program[id].name], wanted),
            Atom::Callable(Callable::Constructor(id)) => (&*program[program[id].name], program[id].fields.len()),
            Atom::Callable(Callable::Host(id) | Callable::HostMethod(id)) => {
                return self.host_call(id, first, arguments);
            }
            Atom::Callable(Callable::Builtin(at)) => {
                return self.builtin_call(Builtin::ALL[usize::from(at)], receiver, first, arguments);
            }
            _ => return None,
        };
        let name = if name.starts_with('<') { "the function".into() } else { format!("`{}`", clip(name)) };
        let message = format!("{name} takes {}, not {count}", counted(wanted, "argument"));
        (wanted != count).then(|| Finding::new(Basis::Types, self.span, message))
    }

    fn wrong_count(&self, builtin: Builtin, count: usize) -> Finding {
        let message = format!("`{}` cannot take {}", builtin.signature(), counted(count, "argument"));
        let keyed = builtin.receivers().first().and_then(|&it| Builtin::method(it, &format!("{}_by", builtin.name())));
        let help = match builtin.walk() {
            None if let Some(keyed) = keyed => Some(format!("to go by a key, write `.{}`", keyed.signature())),
            None if builtin.name() == "split" && count == 0 => Some("`.words()` splits at white space".to_owned()),
            Some(Walk::Fold) => Some("write `items.fold(0, (total, item) => …)`".to_owned()),
            Some(_) => Some(format!("give it one function, as in `items.{}(x => …)`", builtin.name())),
            None => None,
        };
        Finding::new(Basis::Literal, self.span, message).help(help)
    }

    fn builtin_call(
        &self,
        builtin: Builtin,
        receiver: Option<&Value>,
        first: usize,
        arguments: &[Value],
    ) -> Option<Finding> {
        if !builtin.takes(arguments.len()) {
            return Some(self.wrong_count(builtin, arguments.len()));
        }
        if builtin == Builtin::Spawn {
            return self.spawn(first, arguments);
        }
        let Some(receiver) = receiver.filter(|_| !builtin.receivers().is_empty()) else {
            return self.builtin(builtin, first, arguments);
        };
        let receiver = self.analysis.as_receiver(self.state, receiver, builtin.receivers());
        if let (Some(walk), [_, ..]) = (builtin.walk(), arguments) {
            return self.walk(walk, &receiver, first, arguments);
        }
        let all: Vec<_> = std::iter::once(receiver).chain(arguments.iter().cloned()).collect();
        // What is added to a list may be anything, and its other items have no say in that.
        if matches!(builtin, Builtin::ListPush) {
            return None;
        }
        self.builtin(builtin, first - 1, &all).or_else(|| match builtin {
            Builtin::ListContains | Builtin::MapContains => self.membership([first, first - 1], true),
            Builtin::MapGet => {
                let found = self.analysis.index(self.state, &all[0], &all[1]);
                let found = found.without(Kinds::ABSENT).or(Kinds::NULL.when(found.may_be(Kinds::ABSENT)));
                self.key(first - 1, &all[1], false, &found).map(|finding| finding.remedy(Remedy::Unknown))
            }
            _ if builtin.receivers() == [Receiver::Map] => {
                self.ask_keys(&all[0]);
                None
            }
            _ => None,
        })
    }

    fn walk(&self, walk: Walk, receiver: &Value, first: usize, arguments: &[Value]) -> Option<Finding> {
        let (builtin, at) = (walk.builtin(), usize::from(walk == Walk::Fold));
        let (callback, given) = (&arguments[at], at + 1);
        let functions = self.functions(callback);
        if functions.is_empty() {
            let (name, found) = (builtin.parameters().nth(at)?, self.described(callback));
            let message = format!("`{name}` in `{}` must be a function, not {found}", builtin.signature());
            let finding = Finding::new(self.basis(first + at, &arguments[at..=at]), self.span, message);
            return Some(finding.help(self.wrong_count(builtin, 0).diagnostic.help));
        }
        let counts: Option<Vec<_>> = functions.iter().map(|atom| Some(self.parameters(atom)?.1)).collect();
        if let Some(counts) = counts {
            let (name, given_words) = (builtin.name(), counted(given, "argument"));
            let message = format!("`{name}` gives its function {given_words}, but this one takes {}", counts[0]);
            let help = match walk {
                Walk::Fold => "write `(total, item) => …`",
                Walk::SortedBy | Walk::MinBy | Walk::MaxBy => "it takes a key of one item, as in `item => item.price`",
                _ => "take a pair apart with `([a, b]) => …`; `.enumerate()` gives pairs of a position and an item",
            };
            return (!counts.contains(&given))
                .then(|| Finding::new(Basis::Literal, self.span, message).help(Some(help)));
        }
        // No operation of the graph stands for the calls of a builtin or a host function, so they are looked at here.
        let list = self.analysis.sequence(self.state, receiver).filter(|_| walk != Walk::Fold)?;
        let mut items: Vec<_> = list.parts.iter().map(|part| part.1.clone()).take(MOST_ITEMS).collect();
        items.extend(items.is_empty().then(|| list.any_item(self.analysis.context)).filter(|item| !item.is_never()));
        let unwritten = Visit { written: &[], ..*self };
        items.into_iter().find_map(|item| unwritten.callee(callback, None, 0, &[item]))
    }

    fn spawn(&self, first: usize, arguments: &[Value]) -> Option<Finding> {
        let callee =
            arguments[0].only_atoms(|atom| matches!(atom, Atom::Callable(Callable::Host(_)) | Atom::Unknown(_)));
        if !callee.atoms.is_empty() {
            return self.callee(&callee, None, first + 1, &arguments[1..]);
        }
        let found =
            if self.functions(&arguments[0]).is_empty() { self.described(&arguments[0]) } else { "any other".into() };
        let message = format!("`spawn` needs a function of the host's, not {found}");
        let help = "give the function and then its arguments, as in `spawn(fetch, id)`";
        Some(Finding::new(self.basis(first, &arguments[..1]), self.span, message).help(Some(help)))
    }

    fn host_call(&self, id: HostId, first: usize, arguments: &[Value]) -> Option<Finding> {
        let function = clip(self.analysis.question.hosts.name(HostName::Function(id)));
        let parameters = self.inspector.inquiry.parameters.get(&id)?;
        if !parameters.arity.takes(arguments.len()) {
            let message = format!("`{function}` takes {}, not {}", parameters.arity, arguments.len());
            return Some(Finding::new(Basis::Types, self.span, message));
        }
        arguments.iter().enumerate().find_map(|(at, argument)| {
            let parameter = parameters.each.get(at).or(parameters.each.last())?;
            let is_optional = parameters.arity.is_optional(at);
            let argument = &if is_optional { argument.without(Kinds::NULL) } else { argument.clone() };
            if argument.is_never() {
                return None;
            }
            let name = parameter.name.map_or(format!("argument {}", at + 1), |name| format!("`{}`", clip(name)));
            let Some(misfit) = self.misfit(argument, parameter.outline) else {
                let finding = self.may_be_null(first + at, argument).filter(|_| !is_optional)?;
                return self.misfit(&Value::null(), parameter.outline).map(|_| finding);
            };
            let message = misfit.message(&format!("{name} of `{function}`"));
            // A `try` around it is for the errors of the host's own.
            let finding = Finding::new(Basis::Schema, self.span, message).help(misfit.help).remedy(Remedy::None);
            Some(finding.label("the host does not take this").general(argument.is_only(Kinds::NULL)))
        })
    }

    /// What is wrong with a value that the top level returns.
    pub fn result(&self) -> Option<Finding> {
        let misfit = self.misfit(&self.operands[0], self.inspector.inquiry.result?)?;
        let finding = Finding::new(Basis::Contents, self.span, misfit.message("the result")).help(misfit.help);
        let basis = if misfit.is_missing { Basis::Contents } else { Basis::Sense };
        Some(Finding { basis, ..finding.label("the host does not take this") })
    }
}
