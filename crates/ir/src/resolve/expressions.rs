//! Expressions: every use of a name, and the places where control may not go.

use tollgate_syntax::tree::{Arm, Entry, Expr, ExprId, Item, Name, Pattern, Piece, Step, StepKind};
use tollgate_syntax::{Diagnostic, Span};

use super::additions::FunctionName;
use super::{Declared, Enclosing, Meaning, Resolver, Usage};
use crate::{Export, FunctionKind};

impl Resolver<'_> {
    pub(super) fn expr(&mut self, id: ExprId) {
        crate::with_stack(|| self.expr_here(id));
    }

    fn each(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr_here(&mut self, id: ExprId) {
        let (tree, span) = (self.tree, self.tree.span(id));
        match &tree[id] {
            Expr::Error | Expr::Literal(_) => {}
            &Expr::Name(symbol) => self.read(id, Name { symbol, span }, None),
            Expr::Format(pieces) => self.each(pieces.iter().filter_map(|piece| match piece {
                Piece::Text(_) => None,
                Piece::Hole { value, .. } => Some(*value),
            })),
            Expr::List(items) => self.each(items.iter().map(|&(Item::One(item) | Item::Spread(item))| item)),
            Expr::Map(entries) => entries.iter().for_each(|entry| match *entry {
                Entry::Pair { key, value } => self.each([key, value]),
                Entry::Spread(source) => self.expr(source),
            }),
            &(Expr::Group(inner) | Expr::Unary { operand: inner, .. } | Expr::Throw { value: inner, .. }) => {
                self.expr(inner);
            }
            Expr::Block(block) => self.scoped(span, |this| this.statements(&block.statements)),
            Expr::Chain { head, steps } => self.chain(*head, steps),
            Expr::Binary { .. } => {
                let (first, rest) = tree.spine(id);
                self.each(std::iter::once(first).chain(rest.into_iter().map(|(_, _, rhs)| rhs)));
            }
            Expr::And(operands) | Expr::Or(operands) | Expr::Coalesce(operands) => self.each(operands.iter().copied()),
            Expr::Lambda { parameters, body } => {
                self.reserve(*body, FunctionName::None, FunctionKind::Closure, span);
                self.body(*body, parameters, None);
            }
            &Expr::Lazy(body) => {
                self.reserve(body, FunctionName::None, FunctionKind::Thunk, span);
                self.body(body, &[], None);
            }
            Expr::If { branches, otherwise } => {
                self.each(branches.iter().flat_map(|&(condition, body)| [condition, body]).chain(*otherwise));
            }
            Expr::Match { subject, arms, .. } => {
                self.expr(*subject);
                self.arms(arms);
            }
            &Expr::Try { body, binding, handler, .. } => {
                self.expr(body);
                self.scoped(tree.span(handler), |this| {
                    this.patterns(binding.as_slice(), Declared::Caught);
                    this.expr(handler);
                });
            }
            &Expr::Return(value) => {
                if self.function().kind == FunctionKind::Thunk {
                    self.error(Diagnostic::error(span, "`return` cannot leave a thunk"));
                }
                self.each(value);
            }
            Expr::Break => self.expect_loop(span, "break"),
            Expr::Continue => self.expect_loop(span, "continue"),
            &Expr::Assign { place, value, .. } => {
                self.place(place);
                self.expr(value);
            }
            &Expr::While { condition, body, .. } => self.looping(span, |this| this.each([condition, body])),
            &Expr::For { pattern, source, body, .. } => {
                self.expr(source);
                self.looping(tree.span(body), |this| {
                    this.patterns(&[pattern], Declared::LoopItem);
                    this.expr(body);
                });
            }
        }
    }

    fn function(&mut self) -> &mut Enclosing {
        self.functions.last_mut().expect("the script itself is never popped")
    }

    fn looping(&mut self, span: Span, resolve: impl FnOnce(&mut Self)) {
        self.function().loops += 1;
        self.scoped(span, resolve);
        self.function().loops -= 1;
    }

    fn expect_loop(&mut self, span: Span, keyword: &str) {
        let in_outer_loop = self.functions.iter().any(|function| function.loops > 0);
        let message = match *self.function() {
            Enclosing { loops: 1.., .. } => return,
            Enclosing { kind: FunctionKind::Thunk, .. } if in_outer_loop => format!("`{keyword}` cannot leave a thunk"),
            _ if in_outer_loop => format!("`{keyword}` cannot leave a function: it needs a loop inside this one"),
            _ => format!("`{keyword}` needs a loop around it"),
        };
        self.error(Diagnostic::error(span, message));
    }

    /// A name that is read, with the first step of its chain if it has one.
    fn read(&mut self, id: ExprId, name: Name, step: Option<&Step>) {
        let meaning = match (self.look_up(name, Usage::Reads), step.map(|step| (&step.kind, step.span))) {
            (
                Meaning::Export(Export::Module(module)),
                Some((StepKind::Field(symbol) | StepKind::Method(symbol, _), span)),
            ) => self.member(module, Name { symbol: *symbol, span }).map_or(Meaning::Unknown, Meaning::Member),
            (Meaning::Export(Export::Module(_)), _) => {
                let error =
                    Diagnostic::error(name.span, format!("the module {} is not a value", self.quoted(name.symbol)));
                self.error(error.with_help("name one of its members after a `.`"));
                Meaning::Unknown
            }
            (meaning, _) => meaning,
        };
        if let Meaning::Variable(variable, _) = meaning {
            self.out.variables[variable.index()].read = true;
        }
        self.out.names[id.0 as usize] = meaning;
    }

    fn chain(&mut self, head: ExprId, steps: &[Step]) {
        match self.tree[head] {
            Expr::Name(symbol) => {
                self.read(head, Name { symbol, span: self.tree.span(head) }, steps.first());
                if let Some(first) = steps.first() {
                    self.note_call(head, symbol, first);
                }
            }
            _ => self.expr(head),
        }
        for step in steps {
            match &step.kind {
                StepKind::Field(_) => {}
                &StepKind::Index(index) => self.expr(index),
                StepKind::Call(arguments) => self.each(arguments.iter().copied()),
                StepKind::Method(name, arguments) => {
                    let excused = self.excused.len();
                    let parameter = self.report_macro(*name, arguments);
                    self.excused.extend(parameter);
                    self.each(arguments.iter().copied());
                    self.excused.truncate(excused);
                }
            }
        }
    }

    fn place(&mut self, id: ExprId) {
        let span = self.tree.span(id);
        let &Expr::Name(symbol) = &self.tree[id] else {
            self.expr(id);
            if let Expr::Chain { head, steps } = &self.tree[id]
                && let (Meaning::Member(_), [_]) = (self.out.name(*head), &steps[..])
            {
                self.error(Diagnostic::error(span, "a module's member cannot be assigned from outside it"));
            }
            return;
        };
        let meaning = self.look_up(Name { symbol, span }, Usage::Assigns);
        self.out.names[id.0 as usize] = meaning;
        let refusal = || Diagnostic::error(span, format!("{} cannot be assigned", self.quoted(symbol)));
        let error = match meaning {
            Meaning::Unknown | Meaning::Export(Export::Global { mutable: true, .. }) => return,
            Meaning::Variable(id, _) => {
                let variable = &self.out.variables[id.index()];
                let (label, help) = match variable.declared {
                    Declared::Var => {
                        self.out.variables[id.index()].assigned = true;
                        return;
                    }
                    Declared::Let => ("declared with `let`", "declare it with `var`"),
                    Declared::Lazy => ("declared with `lazy let`", "declare it with `var`"),
                    Declared::Parameter => ("a parameter", "copy it into a `var`"),
                    Declared::LoopItem => ("a loop variable", "copy it into a `var`"),
                    Declared::Matched => ("part of a pattern", "copy it into a `var`"),
                    Declared::Caught => ("the caught value", "copy it into a `var`"),
                    Declared::Function | Declared::Own => ("a function", "keep a lambda in a `var`"),
                };
                refusal().with_label(variable.name.span, label).with_help(help)
            }
            Meaning::Export(_) | Meaning::Member(_) => refusal().with_help("only a variable declared with `var` can"),
        };
        // A draft leaves the assignment out.
        self.out.names[id.0 as usize] = Meaning::Unknown;
        self.error(error);
    }

    fn arms(&mut self, arms: &[Arm]) {
        let tree = self.tree;
        let fits_all =
            |arm: &Arm| arm.guard.is_none() && matches!(tree[arm.pattern], Pattern::Wildcard | Pattern::Bind(_));
        if let Some([all, next]) = arms.array_windows().find(|[arm, _]| fits_all(arm)) {
            let mut error = Diagnostic::error(tree.pattern_span(next.pattern), "this arm is never reached")
                .with_label(tree.pattern_span(all.pattern), "this fits every value");
            if let Pattern::Bind(symbol) = tree[all.pattern] {
                let name = tollgate_primitives::clip(&tree[symbol]);
                error = error.with_help(format!("a name always binds; to compare, write `x if x == {name}`"));
            }
            self.error(error);
        }
        for arm in arms {
            let scope = Span { start: tree.pattern_span(arm.pattern).end, end: tree.span(arm.body).end };
            self.scoped(scope, |this| {
                this.patterns(&[arm.pattern], Declared::Matched);
                this.each(arm.guard.into_iter().chain([arm.body]));
            });
        }
    }
}
