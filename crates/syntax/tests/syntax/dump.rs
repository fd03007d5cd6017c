//! A tree as s-expressions.

use tollgate_syntax::tree::*;

pub fn dump(tree: &Tree) -> String {
    Dump(tree).statements(&tree.top, "; ")
}

struct Dump<'a>(&'a Tree);

fn each<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(" ")
}

impl Dump<'_> {
    fn name(&self, name: &Name) -> String {
        self.0[name.symbol].to_owned()
    }

    fn exprs(&self, ids: &[ExprId]) -> String {
        each(ids, |id| self.expr(id))
    }

    fn patterns(&self, ids: &[PatternId]) -> String {
        each(ids, |id| self.pattern(id))
    }

    fn statements(&self, block: &Block, between: &str) -> String {
        block.statements.iter().map(|statement| self.statement(statement)).collect::<Vec<_>>().join(between)
    }

    fn function(&self, Function { name, parameters, body }: &Function) -> String {
        format!("(fn {} ({}) {})", self.name(name), self.patterns(parameters), self.expr(body))
    }

    fn statement(&self, statement: &Statement) -> String {
        match statement {
            Statement::Let { mutable, pattern, value } => {
                format!("({} {} {})", if *mutable { "var" } else { "let" }, self.pattern(pattern), self.expr(value))
            }
            Statement::LazyLet { name, value } => format!("(lazy-let {} {})", self.name(name), self.expr(value)),
            Statement::Function(function) => self.function(function),
            Statement::Struct { name, fields, methods } => {
                let (fields, methods) =
                    (each(fields, |field| self.name(field)), each(methods, |method| self.function(method)));
                format!("(struct {} ({fields}) ({methods}))", self.name(name))
            }
            Statement::Import { path, alias } => format!("(import {} {})", self.name(path), self.name(alias)),
            Statement::Expr(id) => self.expr(id),
        }
    }

    fn literal(&self, literal: &Literal) -> String {
        match literal {
            Literal::Null => "null".to_owned(),
            Literal::Bool(value) => value.to_string(),
            Literal::Int(value) => value.to_string(),
            Literal::Float(value) => format!("{value:?}"),
            Literal::Decimal(value) => format!("{value}d"),
            Literal::String(symbol) => format!("'{}'", &self.0[*symbol]),
        }
    }

    fn step(&self, step: &Step) -> String {
        let mark = if step.optional { "?" } else { "" };
        match &step.kind {
            StepKind::Field(name) => format!("{mark}.{}", &self.0[*name]),
            StepKind::Index(index) => format!("{mark}[{}]", self.expr(index)),
            StepKind::Call(arguments) => format!("({})", self.exprs(arguments)),
            StepKind::Method(name, arguments) => format!("{mark}.{}({})", &self.0[*name], self.exprs(arguments)),
        }
    }

    fn expr(&self, id: &ExprId) -> String {
        let show = |id: &ExprId| self.expr(id);
        let optional = |id: &Option<ExprId>| id.map_or("-".to_owned(), |id| show(&id));
        match &self.0[*id] {
            Expr::Error => "error".to_owned(),
            Expr::Literal(literal) => self.literal(literal),
            Expr::Name(symbol) => self.0[*symbol].to_owned(),
            Expr::Format(pieces) => {
                let piece = |piece: &Piece| match piece {
                    Piece::Text(text) => format!("'{}'", &self.0[*text]),
                    Piece::Hole { value, format: None } => show(value),
                    Piece::Hole { value, format: Some(format) } => format!("{}:'{}'", show(value), self.name(format)),
                };
                format!("(f {})", each(pieces, piece))
            }
            Expr::List(items) => {
                let item = |item: &Item| match item {
                    Item::One(id) => show(id),
                    Item::Spread(id) => format!("...{}", show(id)),
                };
                format!("[{}]", each(items, item))
            }
            Expr::Map(entries) => {
                let entry = |entry: &Entry| match entry {
                    Entry::Pair { key, value } => format!("{}:{}", show(key), show(value)),
                    Entry::Spread(id) => format!("...{}", show(id)),
                };
                format!("#{{{}}}", each(entries, entry))
            }
            Expr::Group(inner) => format!("(group {})", show(inner)),
            Expr::Block(block) => format!("{{{}}}", self.statements(block, "; ")),
            Expr::Chain { head, steps } => format!("<{} {}>", show(head), each(steps, |step| self.step(step))),
            Expr::Unary { operator, operand, .. } => format!("({operator:?} {})", show(operand)),
            Expr::Binary { operator, lhs, rhs, .. } => format!("({} {} {})", operator.symbol(), show(lhs), show(rhs)),
            Expr::And(operands) => format!("(&& {})", self.exprs(operands)),
            Expr::Or(operands) => format!("(|| {})", self.exprs(operands)),
            Expr::Coalesce(operands) => format!("(?? {})", self.exprs(operands)),
            Expr::Lambda { parameters, body } => format!("(=> ({}) {})", self.patterns(parameters), show(body)),
            Expr::Lazy(body) => format!("(lazy {})", show(body)),
            Expr::If { branches, otherwise } => {
                let branches = each(branches, |(condition, body)| format!("{} {}", show(condition), show(body)));
                format!("(if {branches} {})", optional(otherwise))
            }
            Expr::Match { subject, arms, .. } => {
                let arm = |arm: &Arm| {
                    format!("({} {} {})", self.pattern(&arm.pattern), optional(&arm.guard), show(&arm.body))
                };
                format!("(match {} {})", show(subject), each(arms, arm))
            }
            Expr::Try { body, binding, handler, .. } => {
                format!("(try {} ({}) {})", show(body), self.patterns(binding.as_slice()), show(handler))
            }
            Expr::Throw { value, .. } => format!("(throw {})", show(value)),
            Expr::Return(value) => format!("(return {})", optional(value)),
            Expr::Break => "break".to_owned(),
            Expr::Continue => "continue".to_owned(),
            Expr::Assign { operator, place, value, .. } => {
                format!("({}= {} {})", operator.map_or("", BinaryOperator::symbol), show(place), show(value))
            }
            Expr::While { condition, body, .. } => format!("(while {} {})", show(condition), show(body)),
            Expr::For { pattern, source, body, .. } => {
                format!("(for {} {} {})", self.pattern(pattern), show(source), show(body))
            }
        }
    }

    fn pattern(&self, id: &PatternId) -> String {
        match &self.0[*id] {
            Pattern::Wildcard => "*".to_owned(),
            Pattern::Bind(symbol) => self.0[*symbol].to_owned(),
            Pattern::Literal(literal) => self.literal(literal),
            Pattern::Range { low, high, inclusive } => {
                let [low, high] = [low, high].map(|end| end.as_ref().map(|end| self.literal(end)).unwrap_or_default());
                format!("{low}..{}{high}", if *inclusive { "=" } else { "" })
            }
            Pattern::Alternatives(alternatives) => format!("(| {})", self.patterns(alternatives)),
            Pattern::List { before, rest, after } => {
                format!("[{}/{}/{}]", self.patterns(before), self.patterns(rest.as_slice()), self.patterns(after))
            }
            Pattern::Map(entries) => {
                format!(
                    "#{{{}}}",
                    each(entries, |(key, value)| format!("{}:{}", self.literal(key), self.pattern(value)))
                )
            }
            Pattern::Struct { module, name, fields } => {
                let module = module.map(|module| self.name(&module) + ".").unwrap_or_default();
                format!("{module}{}({})", self.name(name), self.patterns(fields))
            }
        }
    }
}
