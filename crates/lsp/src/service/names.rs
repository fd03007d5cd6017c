//! Where a name is declared, where it is used, and how to change it.

use std::ops::Range;

use tollgate_ir::{After, Definition, DefinitionId, DefinitionKind, Document, Occurrence, Target, Usage};
use tollgate_primitives::clip;
use tollgate_syntax::tree::{Expr, StepKind};
use tollgate_syntax::{Severity, Span, TokenClass};

use super::{Analysis, Edit, bytes};

/// A place in the script or in one of its modules.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The module's name, as its resolver gave it.
    pub module: Option<String>,
    /// The bytes, in that module's own text.
    pub range: Range<usize>,
}

/// A name where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Use {
    /// The place.
    pub range: Range<usize>,
    /// What is done with it.
    pub usage: Usage,
}

impl From<&Occurrence> for Use {
    fn from(occurrence: &Occurrence) -> Self {
        Self { range: bytes(occurrence.span), usage: occurrence.usage }
    }
}

/// Whether a text is one token of one of these classes.
pub(super) fn is_one(text: &str, classes: &[TokenClass]) -> bool {
    matches!(&*tollgate_syntax::highlight(text), [(all, class)] if all.len() == text.len() && classes.contains(class))
}

fn is_member(definition: &Definition) -> bool {
    matches!(definition.kind, DefinitionKind::Field | DefinitionKind::Method)
}

impl Analysis {
    pub(super) fn definition_at(&self, offset: u32) -> Option<DefinitionId> {
        if let Target::Definition(id) = self.document.occurrence_at(offset)?.target { Some(id) } else { None }
    }

    fn located(&self, span: Span) -> Place {
        let file = self.document.sources.file(self.document.sources.file_of(span));
        let range = (span.start - file.start()) as usize..(span.end - file.start()) as usize;
        Place { module: self.own(span).is_none().then(|| file.name().to_owned()), range }
    }

    /// The one declaration of the name at an offset. A field or a method after a dot has none, since only a run finds it.
    pub fn declaration(&self, offset: usize) -> Option<Place> {
        match self.document.occurrence_at(self.place(offset))?.target {
            Target::Definition(id) => Some(self.located(self.document[id].span)),
            Target::Member(span) => Some(self.located(span)),
            _ => None,
        }
    }

    /// Where to go from an offset: to the declaration of a name, to each field or method of a struct that a name after
    /// a dot may be, or from an import to its module.
    pub fn definitions(&self, offset: usize) -> Vec<Place> {
        let (document, at) = (&self.document, self.place(offset));
        let mut imports = document.definitions().filter(|(_, definition)| definition.kind == DefinitionKind::Module);
        let import = imports.find(|(_, definition)| definition.whole.start <= at && at <= definition.whole.end);
        if let Some(file) = import.and_then(|(id, _)| document.module_file(id)) {
            let start = document.sources.file(file).start();
            return vec![self.located(Span { start, end: start })];
        }
        match (self.declaration(offset), self.member_at(at)) {
            (Some(place), _) => vec![place],
            (None, Some(name)) => self.members_named(name).map(|member| self.located(member.span)).collect(),
            (None, None) => Vec::new(),
        }
    }

    /// The name of the field or method that is declared at an offset, or that follows a dot there.
    fn member_at(&self, offset: u32) -> Option<&str> {
        let span = match self.document.occurrence_at(offset) {
            Some(_) => Some(&self.document[self.definition_at(offset)?]).filter(|own| is_member(own))?.span,
            None => self.document.word_at(offset).filter(|word| matches!(word.after, After::Dot(_)))?.span,
        };
        Some(&self.text()[bytes(span)]).filter(|name| !name.is_empty())
    }

    /// The fields and methods of this script's structs that have a name.
    pub(super) fn members_named(&self, name: &str) -> impl Iterator<Item = &Definition> {
        let definitions = self.document.definitions().map(|(_, definition)| definition);
        definitions.filter(move |definition| is_member(definition) && self.document.tree[definition.name] == *name)
    }

    /// Each place in this text that names what is named at an offset, in order. Fields and methods go by their spelling.
    pub fn uses(&self, offset: usize) -> Vec<Use> {
        let (document, offset) = (&self.document, self.place(offset));
        let spelling = |span| &self.text()[bytes(span)];
        let Some(name) = self.member_at(offset) else {
            let Some(named) = document.occurrence_at(offset) else { return Vec::new() };
            let uses =
                document.occurrences_of(named.target).filter(|other| spelling(other.span) == spelling(named.span));
            return uses.map(Use::from).collect();
        };
        let chains = document
            .tree
            .exprs
            .iter()
            .filter_map(|(expr, _)| if let Expr::Chain { steps, .. } = expr { Some(steps) } else { None });
        let steps = chains.flatten().filter(|step| matches!(step.kind, StepKind::Field(_) | StepKind::Method(..)));
        let steps = steps.filter(|step| spelling(step.span) == name && document.occurrence_at(step.span.end).is_none());
        let mut uses: Vec<_> = (steps.map(|step| (step.span, Usage::Reads)))
            .chain(self.members_named(name).map(|member| (member.span, Usage::Declares)))
            .map(|(span, usage)| Use { range: bytes(span), usage })
            .collect();
        uses.sort_by_key(|one| one.range.start);
        uses
    }

    /// The name at an offset, if a script that imports this one can use it.
    pub fn export_at(&self, offset: usize) -> Option<&str> {
        let id = self.definition_at(self.place(offset))?;
        let (definition, name) = (&self.document[id], &self.document.tree[self.document[id].name]);
        let is_passed_on = definition.kind != DefinitionKind::Module && !name.starts_with('_');
        (is_passed_on && self.document.in_scope(u32::MAX).contains(&id)).then_some(name)
    }

    /// The uses of the name that a module declares at an offset of its own text.
    pub fn uses_of_member(&self, is_module: impl Fn(&str) -> bool, offset: usize) -> Vec<Use> {
        let is_meant = |span| matches!(self.located(span), Place { module: Some(name), range } if range.start == offset && is_module(&name));
        let mut occurrences = self.document.occurrences().iter();
        let first = occurrences.find(|occurrence| matches!(occurrence.target, Target::Member(span) if is_meant(span)));
        first.into_iter().flat_map(|first| self.document.occurrences_of(first.target)).map(Use::from).collect()
    }

    /// The name at an offset, or why it cannot be renamed.
    pub fn renamable(&self, offset: usize) -> Result<Range<usize>, String> {
        let offset = self.place(offset);
        if let Some(name) = self.member_at(offset) {
            return Err(format!(
                "`{}` is a field or a method, and only a run can tell which uses are its own",
                clip(name)
            ));
        }
        let named = self.document.occurrence_at(offset).ok_or("there is no name here")?;
        match named.target {
            Target::Definition(_) | Target::Member(_) => Ok(bytes(named.span)),
            _ => Err(format!("`{}` is not declared in a script", clip(&self.text()[bytes(named.span)]))),
        }
    }

    /// The edits, in order, that rename what this text declares and names at an offset. It is refused if any name would
    /// then stand for something else.
    pub fn rename(&self, offset: usize, name: &str) -> Result<Vec<Edit>, String> {
        let old = &self.text()[self.renamable(offset)?];
        let id = self.definition_at(self.place(offset)).ok_or("a module's name is renamed in the module")?;
        if name == "_" || !is_one(name, &[TokenClass::Name]) {
            return Err(format!("`{}` cannot be a name", clip(name)));
        }
        let edit = |occurrence: &Occurrence| {
            let text = if occurrence.is_shorthand && old != name { format!("{old}: {name}") } else { name.to_owned() };
            Edit { range: bytes(occurrence.span), text }
        };
        let edits: Vec<_> = self.document.occurrences_of(Target::Definition(id)).map(edit).collect();
        let renamed = self
            .compiler()
            .document(&self.name, &Edit::apply(&edits, self.text()))
            .map_err(|refusal| refusal.to_string())?;
        match meaning(&renamed) == meaning(&self.document) {
            true => Ok(edits),
            false => Err(format!("`{}` is in use here already, so the script would change its meaning", clip(name))),
        }
    }
}

/// What must not change with a name: the declaration that each name stands for, how many names an importer can see, and
/// how many errors there are.
fn meaning(document: &Document) -> (Vec<Option<DefinitionId>>, usize, usize) {
    let declared =
        |occurrence: &Occurrence| if let Target::Definition(id) = occurrence.target { Some(id) } else { None };
    let errors = document.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    (document.occurrences().iter().map(declared).collect(), document.in_scope(u32::MAX).len(), errors.count())
}
