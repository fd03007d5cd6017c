//! What may finish a name that is being typed. Values are looked at, but no code runs and no thunk is forced.

use std::collections::BTreeSet;

use tollgate_cost::{Builtin, Receiver};
use tollgate_ir::{After, Document, Export, Target};
use tollgate_syntax::tree::{Expr, ExprId, Literal, Step, StepKind};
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

/// What stands before a dot.
enum Owner {
    Value(Raw),
    Module(tollgate_ir::ModuleId),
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
        let document = Document::new("", &format!("{before_cursor}_"), &());
        let word = document.as_ref().ok().and_then(|it| Some((it, it.word_at(it.text().len() as u32)?)));
        let Some((document, word)) = word else {
            return Completions { start: before_cursor.len(), words: Vec::new() };
        };
        let candidates = match word.after {
            After::Nothing => self.names_at(document, word.span.start),
            After::Dot(Some((head, steps))) => self.members(document, head, steps),
            After::Dot(None) => methods_of(&Receiver::ALL),
        };
        let start = before_cursor.len() - (word.span.end - word.span.start).saturating_sub(1) as usize;
        let typed = &before_cursor[start..];
        let words: BTreeSet<_> = candidates.into_iter().filter(|word| word.starts_with(typed)).collect();
        Completions { start, words: words.into_iter().collect() }
    }

    /// The keywords, and the names of the session, the host, the builtins and those of the entry that are in scope.
    fn names_at(&self, document: &Document, offset: u32) -> Vec<String> {
        let functions = Builtin::ALL.iter().filter(|builtin| builtin.receivers().is_empty());
        let fixed = (functions.map(|builtin| builtin.name()))
            .chain(Builtin::CONSTANTS.iter().map(|constant| constant.name))
            .chain(KEYWORDS.iter().copied())
            .chain(["input"]);
        let typed = document.in_scope(offset).into_iter().map(|id| &document.tree[document[id].name]);
        let defined =
            self.names.keys().map(|name| &**name).chain(self.empty.0.engine.0.names.keys().map(String::as_str));
        fixed.map(str::to_owned).chain(typed.chain(defined).map(str::to_owned)).collect()
    }

    /// The fields and methods of what a chain gives; every builtin method if that is not known.
    fn members(&self, document: &Document, head: ExprId, steps: &[Step]) -> Vec<String> {
        let machine = &self.vm.machine;
        let is_string = matches!(document.tree[head], Expr::Literal(Literal::String(_)) | Expr::Format(_));
        match self.owner(document, head, steps) {
            Some(Owner::Value(value)) => {
                let fields = machine.field_names(value).into_iter().filter(|field| is_name(field));
                fields.chain(machine.method_names(value)).collect()
            }
            Some(Owner::Module(module)) => self.ir().exports(module).map(|(name, _)| name.to_string()).collect(),
            None if is_string && steps.is_empty() => methods_of(&[Receiver::String]),
            None => methods_of(&Receiver::ALL),
        }
    }

    /// What a path such as `a.b.c` leads to, if it starts at a name of the session's.
    fn owner(&self, document: &Document, head: ExprId, steps: &[Step]) -> Option<Owner> {
        let tree = &document.tree;
        let Expr::Name(name) = tree[head] else { return None };
        let input = Export::Global { id: tollgate_ir::Program::INPUT, mutable: false, lazy: false };
        let root = match document.occurrence_at(tree.span(head).start)?.target {
            Target::Definition(_) => None,
            target => self.names.get(&tree[name]).copied().or((target == Target::Input).then_some(input)),
        };
        steps.iter().try_fold(self.exported(root?)?, |owner, step| {
            let StepKind::Field(field) = step.kind else { return None };
            match owner {
                Owner::Value(value) => self.field(value, &tree[field]).map(Owner::Value),
                Owner::Module(module) => {
                    self.exported(*self.ir().exports(module).find(|(name, _)| ***name == tree[field])?.1)
                }
            }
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
