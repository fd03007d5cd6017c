//! One file as a tool sees it: its tokens, its tree and what its names stand for, however broken it is.

use std::collections::HashSet;

use tollgate_cost::PriceList;
use tollgate_syntax::hashing::RandomState;
use tollgate_syntax::tree::{Expr, ExprId, Step, Tree};
use tollgate_syntax::{Arrange, Diagnostic, FileId, SourceMap, SourceTooLarge, Span, Token, TokenKind};

use crate::exports::Module;
use crate::resolve::{Imports, Index, Role, Surroundings, resolve};
use crate::unit::Compiler;
use crate::{Constant, Definition, DefinitionId, DefinitionKind, Export, Host, Occurrence, Program, Target};

/// A script, parsed and resolved but not lowered.
///
/// Offsets count the bytes of [`text`](Self::text). Those of its modules lie beyond its end.
#[derive(Debug)]
pub struct Document {
    /// Its own file, and then those of its modules.
    pub sources: SourceMap,
    /// As much as could be parsed.
    pub tree: Tree,
    /// Every token, comments included.
    pub tokens: Vec<Token>,
    /// The errors and then the warnings of its syntax and its names, and all those of its modules.
    pub diagnostics: Vec<Diagnostic>,
    file: FileId,
    definitions: Vec<Definition>,
    occurrences: Vec<Occurrence>,
    imports: Imports,
    modules: Vec<Module>,
}

/// A name that a module exports.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// Its spelling.
    pub name: &'a str,
    /// What declares it.
    pub kind: DefinitionKind,
    /// Where it is declared, in the module's file.
    pub span: Span,
}

/// A word that is being typed.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    /// All of it, which may be nothing yet.
    pub span: Span,
    /// What it follows.
    pub after: After<'a>,
}

/// What a [`Word`] follows.
#[derive(Clone, Copy, Debug)]
pub enum After<'a> {
    /// No dot, so it is a name or a keyword.
    Nothing,
    /// `.` or `?.`, so it is a field, a method or a member. With the head of its chain and the steps before the dot,
    /// if those could be parsed.
    Dot(Option<(ExprId, &'a [Step])>),
}

impl Document {
    /// Reads a script, and through `host` its imports.
    pub fn new(name: &str, text: &str, host: &dyn Host) -> Result<Self, SourceTooLarge> {
        let mut program = Program::new(PriceList::V1);
        let file = program.sources.add_within(name, text, host.source_limit())?;
        let (tree, tokens, errors) = tollgate_syntax::parse_with_tokens(program.sources.file(file));
        let mut compiler = Compiler::new(&mut program, host);
        compiler.reports.syntax_errors(errors);
        let imports = compiler.imports(file, &tree);
        let (mut reports, mut index) = (compiler.reports, Index::default());
        let surroundings = Surroundings { program: &program, host, role: Role::Script, imports: &imports };
        resolve(&tree, surroundings, &mut reports, Some(&mut index));
        let (mut diagnostics, warnings) = reports.finish(&program.sources);
        diagnostics.extend(warnings);
        let (Program { sources, modules, .. }, Index { mut definitions, mut occurrences, .. }) = (program, index);
        occurrences.arrange_by_key(|occurrence| occurrence.span);
        mark_shorthands(&tokens, &mut occurrences);
        widen(&tokens, &mut definitions);
        Ok(Self { sources, tree, tokens, diagnostics, file, definitions, occurrences, imports, modules })
    }

    /// The text, with no BOM and with LF for every line end.
    pub fn text(&self) -> &str {
        self.sources.file(self.file).text()
    }

    /// Every name that it declares, in order of place.
    pub fn definitions(&self) -> impl Iterator<Item = (DefinitionId, &Definition)> {
        self.occurrences.iter().filter_map(|occurrence| match occurrence.target {
            Target::Definition(id) if self[id].span == occurrence.span => Some((id, &self[id])),
            _ => None,
        })
    }

    /// Every declaration and use of a name, in order of place.
    pub fn occurrences(&self) -> &[Occurrence] {
        &self.occurrences
    }

    /// The name that holds an offset or ends at it.
    pub fn occurrence_at(&self, offset: u32) -> Option<&Occurrence> {
        let next = self.occurrences.partition_point(|occurrence| occurrence.span.end < offset);
        self.occurrences.get(next).filter(|occurrence| occurrence.span.start <= offset)
    }

    /// Every place in this file that names a target, its declaration included.
    pub fn occurrences_of(&self, target: Target) -> impl Iterator<Item = &Occurrence> {
        self.occurrences.iter().filter(move |occurrence| occurrence.target == target)
    }

    /// The names of its own that could be used at an offset, innermost first.
    pub fn in_scope(&self, offset: u32) -> Vec<DefinitionId> {
        let mut seen = HashSet::with_hasher(RandomState::default());
        let is_visible = |id: &DefinitionId| self[*id].visible.is_some_and(|it| it.start <= offset && offset <= it.end);
        let ids = (0..self.definitions.len() as u32).rev().map(DefinitionId);
        ids.filter(is_visible).filter(|&id| seen.insert(self[id].name)).collect()
    }

    fn module(&self, alias: DefinitionId) -> Option<&Module> {
        self.imports.get(&self[alias].span.start).map(|module| &self.modules[module.index()])
    }

    /// The file of an import, if it could be read.
    pub fn module_file(&self, alias: DefinitionId) -> Option<FileId> {
        self.module(alias).map(|module| module.file)
    }

    /// What may follow the alias of an import and a dot.
    pub fn members(&self, alias: DefinitionId) -> Vec<Member<'_>> {
        let Some(module) = self.module(alias) else { return Vec::new() };
        let members = module.exports.iter().filter_map(|(name, export)| {
            let kind = match export {
                Export::Global { lazy: true, .. } => DefinitionKind::Lazy,
                Export::Global { mutable: true, .. } => DefinitionKind::Var,
                Export::Global { .. } => DefinitionKind::Let,
                Export::Constant(Constant::Struct(_)) => DefinitionKind::Struct,
                Export::Constant(_) => DefinitionKind::Function,
                Export::Module(_) => return None,
            };
            Some(Member { name, kind, span: module.places[name] })
        });
        members.filter(|member| !member.name.is_empty() && !member.name.starts_with('_')).collect()
    }

    /// The word that a letter typed at an offset would be part of. There is none in a comment, a string or a number.
    pub fn word_at(&self, offset: u32) -> Option<Word<'_>> {
        use TokenKind::*;
        let is_word = |kind: TokenKind| matches!(kind, Name | LoneParameter) || kind.is_keyword();
        let (before, rest) = self.tokens.split_at(self.tokens.partition_point(|token| token.span.start < offset));
        let touching = before.last().filter(|last| offset <= last.span.end);
        let (span, before) = match (touching.map(|last| last.kind), rest.first()) {
            (Some(kind), _) if is_word(kind) => (touching?.span, &before[..before.len() - 1]),
            (Some(Number | String | RawString | FormatOpen | FormatText | FormatSpec | FormatClose), _) => return None,
            (Some(kind), _) if kind.is_comment() => return None,
            (_, Some(Token { kind: FormatText | FormatClose | HoleOpen, .. })) => return None,
            (_, Some(next)) if next.span.start == offset && is_word(next.kind) => (next.span, before),
            _ => (Span { start: offset, end: offset }, before),
        };
        let after = match before.iter().rfind(|token| !token.kind.is_comment()) {
            Some(dot) if matches!(dot.kind, Dot | QuestionDot) => After::Dot(self.receiver(dot.span)),
            _ => After::Nothing,
        };
        Some(Word { span, after })
    }

    /// The part of a chain that stands before one of its dots.
    fn receiver(&self, dot: Span) -> Option<(ExprId, &[Step])> {
        // Inner chains are built first, so the first that has the dot after its head is the dot's own.
        self.tree.exprs.iter().find_map(|(expr, span)| match expr {
            Expr::Chain { head, steps } if self.tree.span(*head).end <= dot.start && dot.end <= span.end => {
                let (before, rest) = steps.split_at(steps.partition_point(|step| step.span.start < dot.end));
                rest.first().map(|_| (*head, before))
            }
            _ => None,
        })
    }
}

impl std::ops::Index<DefinitionId> for Document {
    type Output = Definition;

    fn index(&self, id: DefinitionId) -> &Definition {
        &self.definitions[id.index()]
    }
}

/// Marks each name that is a whole entry of a map or of a map pattern.
fn mark_shorthands(tokens: &[Token], occurrences: &mut [Occurrence]) {
    use TokenKind::*;
    let mut open = Vec::new();
    let mut last_two: [Option<&Token>; 2] = [None; 2];
    for token in tokens.iter().filter(|token| !token.kind.is_comment()) {
        if let [Some(Token { kind: MapOpen | Comma, .. }), Some(name)] = last_two
            && matches!((open.last(), token.kind), (Some(MapOpen), Comma | BraceClose))
            && let Ok(found) = occurrences.binary_search_by_key(&name.span, |occurrence| occurrence.span)
        {
            occurrences[found].is_shorthand = true;
        }
        if token.kind.opens() {
            open.push(token.kind);
        } else if token.kind.closes() {
            open.pop();
        }
        last_two = [last_two[1], Some(token)];
    }
}

/// Takes into each declaration what the tree has no span for: its keywords, and the bracket that ends a struct.
fn widen(tokens: &[Token], definitions: &mut [Definition]) {
    use TokenKind::*;
    let tokens: Vec<_> = tokens.iter().filter(|token| !token.kind.is_comment()).collect();
    for definition in definitions {
        let keywords: &[TokenKind] = match definition.kind {
            DefinitionKind::Let => &[Let],
            DefinitionKind::Var => &[Var],
            DefinitionKind::Lazy => &[Lazy, Let],
            DefinitionKind::Function | DefinitionKind::Method => &[Fn],
            DefinitionKind::Struct => &[Struct],
            DefinitionKind::Module => &[Import],
            _ => continue,
        };
        let whole = &mut definition.whole;
        let before = &tokens[..tokens.partition_point(|token| token.span.start < whole.start)];
        for (token, _) in
            before.iter().rev().zip(keywords.iter().rev()).take_while(|(token, kind)| token.kind == **kind)
        {
            whole.start = token.span.start;
        }
        if definition.kind == DefinitionKind::Struct {
            let after = tokens[tokens.partition_point(|token| token.span.start < whole.end)..].iter();
            let mut signs =
                after.take_while(|token| matches!(token.kind, ParenOpen | Comma | Semicolon | ParenClose | BraceClose));
            whole.end = signs.find(|token| token.kind.closes()).map_or(whole.end, |closer| closer.span.end);
        }
    }
}
