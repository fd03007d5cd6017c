//! The part of a script that bears on one place, so that a question about a long script need not analyse all of it.
//!
//! The parts are the statements of the top level. One that is kept needs the declaration of each name that it uses. It
//! also needs the other users of a variable, which may change it, and the users of what it declares itself, which may
//! call it. A function that is only called needs none of its other callers.

use std::ops::Range;

use tollgate_ir::Target;
use tollgate_syntax::TokenKind::{Fn, Import, Lazy, Let, Struct, Var};
use tollgate_syntax::tree::Statement;

use super::{Analysis, Edit, Kind};

/// How much of its surroundings a statement needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Nothing,
    Itself,
    ItsUsers,
}

impl Analysis {
    /// The edits, in order, that take out what has no bearing on some bytes.
    pub(super) fn cuts_around(&self, place: &Range<usize>) -> Vec<Edit> {
        let starts = self.statement_starts();
        let statement_at = |offset: usize| starts.partition_point(|&start| start <= offset) - 1;
        let (mut declarations, mut users) = (vec![Vec::new(); starts.len()], vec![Vec::new(); starts.len()]);
        for occurrence in self.document.occurrences() {
            let Target::Definition(id) = occurrence.target else { continue };
            let definition = &self.document[id];
            let [user, home] = [occurrence.span, definition.span].map(|span| statement_at(span.start as usize));
            if user != home {
                let need = if Kind::from(definition.kind) == Kind::Variable { Need::ItsUsers } else { Need::Itself };
                declarations[user].push((home, need));
                users[home].push((user, Need::ItsUsers));
            }
        }
        let mut needs = vec![Need::Nothing; starts.len()];
        let own = statement_at(place.start.saturating_sub(1))..=statement_at(place.end);
        let mut pending: Vec<_> = own.map(|at| (at, Need::ItsUsers)).collect();
        while let Some((at, need)) = pending.pop() {
            if needs[at] < need {
                needs[at] = need;
                pending.append(&mut declarations[at]);
                if need == Need::ItsUsers {
                    pending.append(&mut users[at]);
                }
            }
        }
        let end = |at: usize| starts.get(at + 1).copied().unwrap_or(self.text().len());
        let needless = (0..starts.len()).filter(|&at| needs[at] == Need::Nothing);
        needless.map(|at| Edit { range: starts[at]..end(at), text: String::new() }).collect()
    }

    /// Zero, and then where each statement of the top level starts.
    fn statement_starts(&self) -> Vec<usize> {
        let (tree, tokens) = (&self.document.tree, &self.document.tokens);
        let start = |statement: &Statement| {
            let first = match statement {
                Statement::Let { pattern, .. } => tree.pattern_span(*pattern),
                Statement::LazyLet { name, .. } | Statement::Struct { name, .. } => name.span,
                Statement::Function(function) => function.name.span,
                Statement::Import { path, .. } => path.span,
                Statement::Expr(expr) => return tree.span(*expr).start as usize,
            };
            // The tree has no spans for the keywords, of which there are two at most.
            let before = tokens[..tokens.partition_point(|token| token.span.start < first.start)].iter().rev();
            let before = before.filter(|token| !token.kind.is_comment()).take(2);
            let keywords = before.take_while(|token| matches!(token.kind, Let | Var | Lazy | Fn | Struct | Import));
            keywords.last().map_or(first.start, |keyword| keyword.span.start) as usize
        };
        let mut starts: Vec<_> = [0].into_iter().chain(tree.top.statements.iter().map(start)).collect();
        starts.sort_unstable();
        starts
    }
}
