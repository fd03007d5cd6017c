//! What may finish a name that is being typed. Values are looked at, but no code runs and no thunk is forced.

use std::collections::BTreeSet;

use tollgate_cost::{Builtin, Receiver};
use tollgate_ir::Export;
use tollgate_syntax::{KEYWORDS, TokenClass, highlight};
use tollgate_vm::value::{Tag, Value as Raw};

use super::Session;

/// The ways to finish the last word of a text, from [`Session::complete`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completions {
    /// The byte at which the word starts.
    pub start: usize,
    /// The words that could replace it, in order.
    pub words: Vec<String>,
}

type Token<'a> = (&'a str, TokenClass);

/// What stands before a dot.
enum Owner {
    Value(Raw),
    Module(tollgate_ir::ModuleId),
}

fn is_dot(token: &Token<'_>) -> bool {
    matches!(token, ("." | "?.", TokenClass::Punctuation))
}

/// Whether a key can be written after a dot.
fn is_name(text: &str) -> bool {
    matches!(&*highlight(text), [(all, TokenClass::Name | TokenClass::Keyword)] if all.len() == text.len())
}

fn methods_of(receivers: &[Receiver]) -> Vec<String> {
    let methods = Builtin::ALL.iter().filter(|builtin| receivers.iter().any(|one| builtin.receivers().contains(one)));
    methods.map(|builtin| builtin.name().to_owned()).collect()
}

impl Session {
    /// Completes a name, field or method, given the text up to the cursor.
    ///
    /// ```
    /// let mut session = tollgate::Session::new(&Default::default(), Default::default());
    /// session.run::<()>("let order = {customer: {name: 'Ada', number: 7}}")?;
    /// let found = session.complete("1 + order.customer.n");
    /// assert_eq!((found.start, found.words), (19, vec!["name".to_owned(), "number".to_owned()]));
    /// # Ok::<(), tollgate::Error>(())
    /// ```
    pub fn complete(&self, before_cursor: &str) -> Completions {
        // With a letter added, the text ends in a name even where the word is still empty, and only if one may go there.
        let text = format!("{before_cursor}_");
        let pieces = highlight(&text);
        let Some(((word, TokenClass::Name), before)) = pieces.split_last() else {
            return Completions { start: before_cursor.len(), words: Vec::new() };
        };
        let tokens = before.iter().filter(|(_, class)| *class != TokenClass::Comment);
        let tokens: Vec<Token<'_>> = tokens.map(|(bytes, class)| (&text[bytes.clone()], *class)).collect();
        let candidates = match tokens.split_last() {
            Some((dot, owner)) if is_dot(dot) => self.members(owner),
            _ => self.names_after(&tokens),
        };
        let typed = &before_cursor[word.start..];
        let words: BTreeSet<_> = candidates.into_iter().filter(|word| word.starts_with(typed)).collect();
        Completions { start: word.start, words: words.into_iter().collect() }
    }

    /// The keywords, and the names of the session, the host, the builtins and the entry so far.
    fn names_after(&self, tokens: &[Token<'_>]) -> Vec<String> {
        let functions = Builtin::ALL.iter().filter(|builtin| builtin.receivers().is_empty());
        let fixed = (functions.map(|builtin| builtin.name()))
            .chain(Builtin::CONSTANTS.iter().map(|constant| constant.name))
            .chain(KEYWORDS.iter().copied())
            .chain(["input"]);
        let is_variable = |at: usize| tokens[at].1 == TokenClass::Name && !tokens[..at].last().is_some_and(is_dot);
        let typed = (0..tokens.len()).filter(|&at| is_variable(at)).map(|at| tokens[at].0);
        let defined =
            self.names.keys().map(|name| &**name).chain(self.empty.0.engine.0.names.keys().map(String::as_str));
        fixed.map(str::to_owned).chain(typed.chain(defined).map(str::to_owned)).collect()
    }

    /// The fields and methods of what the tokens end in; every builtin method if that is not known.
    fn members(&self, tokens: &[Token<'_>]) -> Vec<String> {
        let machine = &self.vm.machine;
        match self.owner(tokens) {
            Some(Owner::Value(value)) => {
                let fields = machine.field_names(value).into_iter().filter(|field| is_name(field));
                fields.chain(machine.method_names(value)).collect()
            }
            Some(Owner::Module(module)) => self.ir().exports(module).map(|(name, _)| name.to_string()).collect(),
            None if matches!(tokens.last(), Some((_, TokenClass::String))) => methods_of(&[Receiver::String]),
            None => methods_of(&Receiver::ALL),
        }
    }

    /// What a path such as `a.b.c` at the end of the tokens leads to.
    fn owner(&self, mut tokens: &[Token<'_>]) -> Option<Owner> {
        let mut fields = Vec::new();
        while let [rest @ .., dot, (field, TokenClass::Name)] = tokens
            && is_dot(dot)
        {
            fields.push(*field);
            tokens = rest;
        }
        let Some((name, TokenClass::Name)) = tokens.last() else { return None };
        let input = Export::Global { id: tollgate_ir::Program::INPUT, mutable: false, lazy: false };
        let root = self.names.get(*name).copied().or((*name == "input").then_some(input))?;
        fields.iter().rev().try_fold(self.exported(root)?, |owner, &field| match owner {
            Owner::Value(value) => self.field(value, field).map(Owner::Value),
            Owner::Module(module) => self.exported(*self.ir().exports(module).find(|(name, _)| ***name == *field)?.1),
        })
    }

    fn exported(&self, export: Export) -> Option<Owner> {
        match export {
            Export::Module(module) => Some(Owner::Module(module)),
            Export::Global { lazy: true, .. } => None,
            _ => self.vm.machine.export(export).map(Owner::Value),
        }
    }

    fn field(&self, owner: Raw, name: &str) -> Option<Raw> {
        let (machine, heap) = (&self.vm.machine, &self.vm.machine.runtime.heap);
        match owner.tag {
            Tag::Struct => {
                let fields = machine.field_names(owner);
                Some(heap.inline(owner, fields.len())[fields.iter().position(|field| field == name)?])
            }
            Tag::Map => heap
                .entries(owner)
                .find(|&(key, _)| key.is_string() && *heap.text(key) == *name)
                .map(|(_, value)| value),
            _ => None,
        }
    }
}
