//! Hints for what people bring from JavaScript, Python, Lua and Rust.
//!
//! A habit is looked for only once parsing has failed, so none of these words is reserved and a wrong guess can spoil
//! nothing but a message.

use crate::explain::{Expected, Failure, clip};
use crate::token::{Kind, Text, Token};
use crate::{Diagnostic, Span};

const USE_LAMBDA: &str = "a lambda looks like `x => x + 1` or `(a, b) => a + b`";
const USE_IF: &str = "`if` is an expression: write `if condition { a } else { b }`";
const USE_BRACES: &str = "a body stands in braces: `if condition { … }`";
const USE_FOR: &str = "write `for item in items { … }`, or `for [key, value] in map.entries() { … }`";
const USE_RANGE: &str = "loop over a range: `for i in 0..n { … }`, or `1..=n` to include the end";

/// The habit that explains a failure of the parser, if one does.
pub(crate) fn behind_failure(failure: &Failure<'_>) -> Option<Diagnostic> {
    dashes(failure.text, &failure.tokens[failure.start..=failure.at])
        .or_else(|| leading_word(failure))
        .or_else(|| nearby_word(failure))
        .or_else(|| symbol(failure))
        .or_else(|| colon(failure))
        .or_else(|| declaration(failure))
        .or_else(|| control(failure))
        .or_else(|| expression(failure))
}

/// The habit that explains a stray quote or bracket: it is prose, in a comment that starts with `--`.
pub(crate) fn behind_imbalance(text: Text<'_>, tokens: &[Token], stray: Span) -> Option<Diagnostic> {
    let end = tokens.partition_point(|token| token.span.start <= stray.start);
    let start = tokens[..end].iter().rposition(|token| token.starts_line).unwrap_or(0);
    dashes(text, &tokens[start..end])
}

/// `-- a comment` and `x--`, which both lex as two minus signs.
fn dashes(text: Text<'_>, tokens: &[Token]) -> Option<Diagnostic> {
    tokens.windows(2).enumerate().find_map(|(index, pair)| {
        let span = pair[0].span.to(pair[1].span);
        if pair[0].kind != Kind::Minus || text.under(span) != "--" {
            return None;
        }
        let after = text.after(span);
        let is_attached =
            index > 0 && tokens[index - 1].kind.ends_operand() && tokens[index - 1].span.end == span.start;
        if is_attached && after.trim_start_matches(' ').starts_with([';', ')', '}', ']', ',']) {
            return Some(Diagnostic::error(span, "there is no `--` operator").with_help("write `x -= 1`"));
        }
        let is_comment = index == 0 || after.starts_with(char::is_whitespace) || after.starts_with("[[");
        is_comment
            .then(|| Diagnostic::error(span, "`--` does not start a comment").with_help("write `// …` or `/* … */`"))
    })
}

/// Where a word of another language stands.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    StartsStatement,
    BeforeOperand,
    AfterOperand,
}

fn word_hint(word: &str) -> Option<(Role, &'static str)> {
    use Role::*;
    Some(match word {
        "const" | "val" | "final" => (StartsStatement, "write `let`, which cannot be assigned again"),
        "local" | "auto" => {
            (StartsStatement, "write `let`, or `var` if it will be assigned again, or `fn` for a function")
        }
        "global" | "nonlocal" => (StartsStatement, "leave it out: a function can assign any `var` declared above it"),
        "def" | "func" | "fun" => (StartsStatement, "write `fn name(a, b) { … }`"),
        "class" | "impl" | "interface" | "trait" => {
            (StartsStatement, "write `struct Name(fields) { fn method(self) { … } }`")
        }
        "switch" | "when" => (StartsStatement, "write `match value { 1 => …, _ => … }`"),
        "case" => (StartsStatement, "an arm looks like `pattern => value`"),
        "loop" | "repeat" => (StartsStatement, "write `while true { … }`, and leave it with `break`"),
        "foreach" => (StartsStatement, USE_FOR),
        "raise" => (StartsStatement, "write `throw value`"),
        "from" | "use" | "require" => (StartsStatement, "write `import \"tax.toll\" as tax`; builtins need no import"),
        "pub" | "export" => (StartsStatement, "leave it out: a module shows each name that does not start with `_`"),
        "del" | "delete" => (StartsStatement, "write `map.remove(key)` or `list.remove(index)`"),
        "function" => (BeforeOperand, "write `fn name(a, b) { … }`, or a lambda: `(a, b) => …`"),
        "lambda" => (BeforeOperand, USE_LAMBDA),
        "not" => (BeforeOperand, "write `!`"),
        "new" => (BeforeOperand, "leave it out: `Point(1, 2)` makes a struct"),
        "typeof" => (BeforeOperand, "write `type(value)`"),
        "async" | "await" => (BeforeOperand, "leave it out: every call finishes before it returns"),
        "mut" => (BeforeOperand, "write `var` in place of `let mut`"),
        "and" => (AfterOperand, "write `&&`"),
        "or" => (AfterOperand, "write `||`, or `??` for a default"),
        "is" => (AfterOperand, "write `==` or `!=`; `same(a, b)` tests identity"),
        "instanceof" => (AfterOperand, "write `type(value) == \"Name\"`"),
        "as" => (AfterOperand, "convert with a call: `int(x)`, `float(x)`, `decimal(x)` or `str(x)`"),
        "of" => (AfterOperand, USE_FOR),
        "then" => (AfterOperand, USE_BRACES),
        "do" => (AfterOperand, "a loop looks like `while condition { … }` or `for item in items { … }`"),
        "elif" | "elseif" | "elsif" => (AfterOperand, "write `else if`"),
        "except" => (AfterOperand, "write `catch error { … }`"),
        "finally" => (AfterOperand, "put those statements after the `catch` block"),
        _ => return None,
    })
}

/// Adds a fix to the error at a word or an operator that can mean only one thing.
fn fixed(error: Diagnostic, spelling: &str) -> Diagnostic {
    let meant = match spelling {
        "===" => "==",
        "!==" | "~=" | "<>" => "!=",
        "and" => "&&",
        "−" => "-",
        "const" => "let",
        "elif" | "elseif" | "elsif" => "else if",
        _ => return error,
    };
    let span = error.span;
    error.with_fix(span, meant)
}

/// The hint for the word at an index, if it has one of these roles.
fn word_at(failure: &Failure<'_>, index: usize, roles: &[Role]) -> Option<Diagnostic> {
    let word = failure.spelling(index);
    let (_, help) = word_hint(word).filter(|(role, _)| roles.contains(role))?;
    let is_field = matches!(failure.kind(index.wrapping_sub(1)), Kind::Dot | Kind::QuestionDot);
    let error = Diagnostic::error(failure.tokens[index].span, format!("`{word}` is not a keyword in Tollgate"));
    (!is_field).then(|| fixed_pair(fixed(error.with_help(help), word), failure, index.wrapping_sub(1)))
}

/// As [`fixed`], for the two words that start at an index.
fn fixed_pair(error: Diagnostic, failure: &Failure<'_>, index: usize) -> Diagnostic {
    let Some([first, second, ..]) = failure.tokens.get(index..) else { return error };
    let span = first.span.to(second.span);
    match failure.text.under(span) {
        "let mut" => error.with_fix(span, "var"),
        "not in" => error.with_fix(span, "!in"),
        _ => error,
    }
}

fn leading_word(failure: &Failure<'_>) -> Option<Diagnostic> {
    let is_used_as_keyword = match failure.kind(failure.start + 1) {
        // `switch (x) {` and `const [a, b]` begin like a call and an index.
        Kind::ParenOpen => matches!(failure.kind(failure.at), Kind::BlockOpen | Kind::MapOpen | Kind::Colon),
        Kind::BracketOpen => failure.kind(failure.at) == Kind::Comma,
        kind => failure.at == failure.start + 1 && kind != Kind::Foreign,
    };
    let roles = [Role::StartsStatement, Role::BeforeOperand, Role::AfterOperand];
    word_at(failure, failure.start, &roles).filter(|_| is_used_as_keyword)
}

fn nearby_word(failure: &Failure<'_>) -> Option<Diagnostic> {
    let (at, previous) = (failure.at, failure.previous());
    if failure.spelling(at) == "not" && failure.kind(at + 1) == Kind::In {
        return Some(fixed_pair(failure.error("`not in` is not an operator in Tollgate", "write `!in`"), failure, at));
    }
    let anonymous = || {
        let starts_one =
            |&index: &usize| failure.spelling(index) == "function" && failure.kind(index + 1) == Kind::ParenOpen;
        let index = (failure.start..at).rfind(starts_one).filter(|_| failure.kind(previous) == Kind::ParenClose)?;
        word_at(failure, index, &[Role::BeforeOperand])
    };
    let follows_operand = failure.kind(previous).ends_operand();
    word_at(failure, previous, &[Role::BeforeOperand])
        .filter(|_| failure.kind(at) != Kind::Foreign && !failure.kind(at).closes())
        .or_else(anonymous)
        .or_else(|| word_at(failure, at, &[Role::AfterOperand]).filter(|_| follows_operand))
}

/// Operators and quotes that Tollgate lacks.
fn symbol(failure: &Failure<'_>) -> Option<Diagnostic> {
    if failure.kind(failure.at) != Kind::Foreign {
        return None;
    }
    let spelling = failure.spelling(failure.at);
    let no_operator = |help: &str| fixed(failure.error(format!("there is no `{spelling}` operator"), help), spelling);
    Some(match spelling {
        "===" => no_operator("write `==`, which never converts"),
        "!==" | "~=" | "<>" => no_operator("write `!=`"),
        "++" => no_operator("write `x += 1`; `+` joins strings and lists"),
        "--" => no_operator("write `x -= 1`"),
        "#" => no_operator("for a length, write `items.len()`; a comment starts with `//`"),
        "?" if failure.kind(failure.at + 1).ends_statement() || failure.kind(failure.at + 1).closes() => {
            no_operator("leave it out: an error passes to the caller by itself")
        }
        "?" if failure.text.after(failure.tokens[failure.at].span).starts_with('[') => {
            no_operator("write `a?.[index]`")
        }
        "?" => failure.error("there is no `? :` operator", USE_IF),
        "->" if failure.expected == Expected::Body => no_types(failure),
        "->" => no_operator("a lambda or an arm takes `=>`, and a field takes `.`"),
        "\\" => {
            failure.error("`\\` does not join lines", "leave it out: a line goes on after an operator or in brackets")
        }
        "$" => failure
            .error("`$` has no meaning here", "a name needs no sign before it; to interpolate, write `f\"{name}\"`"),
        _ if spelling.starts_with('`') => {
            failure.error("backticks do not make a string", "write `\"text\"`, or `f\"total: {total}\"` to interpolate")
        }
        _ if spelling.starts_with(['“', '”', '„', '‘', '’']) => {
            let error = failure.error("curly quotes do not make a string", "type straight ones: `\"` or `'`");
            // A single quote at the end may be an apostrophe, and a backslash may have been meant to escape the end.
            let inside = spelling.strip_prefix(['“', '”', '„']).and_then(|rest| rest.strip_suffix(['”', '“', '"']));
            match inside.filter(|inside| !inside.contains('\\')) {
                Some(inside) => error.with_fix(failure.tokens[failure.at].span, format!("\"{inside}\"")),
                None => error,
            }
        }
        "−" | "–" | "—" => {
            fixed(failure.error(format!("the dash `{spelling}` is not a minus sign"), "type `-`"), spelling)
        }
        _ => no_operator(&format!("write `x = x {} y`", spelling.strip_suffix('=')?)),
    })
}

fn no_types(failure: &Failure<'_>) -> Diagnostic {
    failure.error("Tollgate has no type annotations", "leave the type out")
}

fn colon(failure: &Failure<'_>) -> Option<Diagnostic> {
    use Expected as E;
    let (at, start) = (failure.at, failure.start);
    if failure.kind(at) != Kind::Colon {
        return None;
    }
    let after = failure.text.after(failure.tokens[at].span);
    let first = failure.kind(start);
    let opens_block = failure.kind(start.wrapping_sub(1)) == Kind::BlockOpen;
    let is_lone_key = at == start + 1 || matches!(first, Kind::BracketOpen | Kind::Minus);
    Some(match failure.expected {
        E::Bracket => slice(failure),
        E::Expression if failure.kind(failure.previous()) == Kind::BracketOpen => slice(failure),
        _ if after.starts_with(':') => failure.error("there is no `::` operator", "write `.`, as in `tax.rate`"),
        _ if after.starts_with('=') => failure.error("there is no `:=` operator", "write `let name = value`"),
        E::Body if first == Kind::Fn && failure.kind(at + 1) == Kind::Name => no_types(failure),
        E::Body => failure.error("a `:` does not start a body", USE_BRACES),
        E::Value => no_types(failure),
        E::CommaOrParen if matches!(first, Kind::Fn | Kind::Struct) || is_in_lambda_parameters(failure) => {
            no_types(failure)
        }
        E::CommaOrParen => named_argument(failure),
        E::Arrow => failure.error("an arm takes `=>`, not `:`", "write `pattern => value`, with `_` for the default"),
        E::StatementEnd if opens_block && is_lone_key => failure
            .error("these braces hold a body, not a map", "to give a map, put it in braces of its own: `{ {a: 1} }`"),
        E::StatementEnd if failure.kind(at + 1) == Kind::Name && failure.kind(at + 2) == Kind::ParenOpen => {
            failure.error("a `:` does not call a method", "write `value.method()`")
        }
        E::StatementEnd if at == start + 1 && failure.kind(at + 2) == Kind::Assign => no_types(failure),
        E::StatementEnd if opens_block => {
            failure.error("this is not a key", "a key that is computed stands in brackets: `{[a + b]: value}`")
        }
        _ => return None,
    })
}

fn is_in_lambda_parameters(failure: &Failure<'_>) -> bool {
    let mut depth = 0;
    let opener = failure.tokens[failure.start..failure.at].iter().rfind(|token| {
        depth += i32::from(token.kind.closes()) - i32::from(token.kind.opens());
        depth < 0
    });
    opener.is_some_and(|opener| opener.kind == Kind::ParametersOpen)
}

/// Whether the token that does not fit stands straight inside the parentheses of a `fn` or a lambda.
fn is_parameter(failure: &Failure<'_>) -> bool {
    let mut openers = failure.tokens[failure.start..failure.at].iter().filter(|token| token.kind.opens());
    is_in_lambda_parameters(failure) || failure.kind(failure.start) == Kind::Fn && openers.nth(1).is_none()
}

fn slice(failure: &Failure<'_>) -> Diagnostic {
    failure.error("an index cannot be a slice", "write `items.slice(from, to)`, or `items.reversed()`")
}

fn named_argument(failure: &Failure<'_>) -> Diagnostic {
    failure.error("arguments have no names", "pass them in order, or pass a map: `f({size: 1})`")
}

fn declaration(failure: &Failure<'_>) -> Option<Diagnostic> {
    use Expected as E;
    let (at, first) = (failure.at, failure.kind(failure.start));
    let has_parameters = || matches!(first, Kind::Fn | Kind::Struct) || is_in_lambda_parameters(failure);
    Some(match (failure.expected, failure.kind(at)) {
        (E::Value, Kind::Comma) | (E::Pattern, Kind::ParenOpen) if first != Kind::For => {
            failure.error("several values are taken apart with a list", "write `let [a, b] = [1, 2]`")
        }
        (E::FunctionName, Kind::ParenOpen) => failure.error("a `fn` needs a name", USE_LAMBDA),
        (E::Expression, Kind::Fn) if failure.kind(at + 1) == Kind::ParenOpen => {
            failure.error("a `fn` is not an expression", USE_LAMBDA)
        }
        (E::Parameters, Kind::Less) | (E::Pattern, Kind::Ampersand) => no_types(failure),
        (E::CommaOrParen, Kind::Assign) if has_parameters() => {
            failure.error("a parameter cannot have a default", "pass null for it, and write `size ?? 10` in the body")
        }
        (E::CommaOrParen, Kind::Assign)
            if failure.kind(failure.previous()) == Kind::Name
                && matches!(failure.kind(at.wrapping_sub(2)), Kind::ParenOpen | Kind::Comma) =>
        {
            failure.error("arguments have no names", "pass them in order, without `name =`; to compare, write `==`")
        }
        (E::Pattern, Kind::Ellipsis | Kind::Star) if is_parameter(failure) => {
            failure.error("a function takes a fixed number of arguments", "pass the others as a list")
        }
        (E::Expression, Kind::Var) if failure.kind(failure.previous()) == Kind::Lazy => {
            failure.error("a lazy variable cannot be assigned", "write `lazy let`, or keep a thunk in a `var`")
        }
        (E::Pattern, Kind::Range | Kind::Star)
            if at > failure.start && matches!(failure.kind(failure.previous()), Kind::Comma | Kind::BracketOpen) =>
        {
            failure.error("the rest of a list is written with `...`", "write `[first, ...rest]` or `[first, ..._]`")
        }
        (E::Key, Kind::Ellipsis | Kind::Range) => {
            failure.error("a map pattern takes no rest", "leave it out: the pattern fits a map that has other keys too")
        }
        _ => return None,
    })
}

fn control(failure: &Failure<'_>) -> Option<Diagnostic> {
    use Expected as E;
    let (at, previous) = (failure.at, failure.kind(failure.previous()));
    let has_semicolon = || {
        let rest_of_line =
            failure.tokens[at..].iter().take_while(|token| !matches!(token.kind, Kind::LineEnd | Kind::BlockOpen));
        rest_of_line.map(|token| token.kind).any(|kind| kind == Kind::Semicolon)
    };
    Some(match (failure.expected, failure.kind(at)) {
        (E::Pattern, Kind::ParenOpen) if previous == Kind::For && has_semicolon() => {
            failure.error("there is no three-part `for`", USE_RANGE)
        }
        (E::Pattern, Kind::ParenOpen) if previous == Kind::For => failure.error("`for` takes no parentheses", USE_FOR),
        (E::Pattern, Kind::Let | Kind::Var) if previous == Kind::For => {
            failure.error("`for` declares its variable by itself", USE_FOR)
        }
        (E::In, Kind::Assign) => failure.error("`for` does not count between two bounds", USE_RANGE),
        (E::In, Kind::Comma) => failure.error(
            "`for` takes one pattern",
            "write `for [key, value] in map.entries()`, or `for [index, item] in items.enumerate()`",
        ),
        (E::Body, Kind::ParenOpen) if previous == Kind::Catch => {
            failure.error("`catch` takes no parentheses", "write `catch error { … }`")
        }
        (E::Expression, Kind::Let) if matches!(previous, Kind::If | Kind::While) => {
            failure.error("a condition cannot be a `let`", "write `match value { pattern => …, _ => … }`")
        }
        (E::StatementEnd, Kind::Else) if failure.kind(at + 1) == Kind::Colon => {
            failure.error("a `:` does not start a body", "write `} else { … }`")
        }
        (E::CommaOrBracket | E::CommaOrParen | E::CommaOrBrace | E::Paren, Kind::For) => {
            failure.error("there are no comprehensions", "write `items.filter(x => …).map(x => …)`")
        }
        (_, Kind::If) if previous.ends_operand() && !failure.tokens[at].starts_line && previous != Kind::BraceClose => {
            failure.error("an `if` cannot follow its value", USE_IF)
        }
        _ => return None,
    })
}

fn expression(failure: &Failure<'_>) -> Option<Diagnostic> {
    use Expected as E;
    let (at, previous) = (failure.at, failure.kind(failure.previous()));
    let starts_operand = previous.precedence().is_none();
    let is_attached = at > 0 && failure.tokens[at - 1].span.end == failure.tokens[at].span.start;
    let opens_block = failure.kind(failure.start.wrapping_sub(1)) == Kind::BlockOpen;
    Some(match (failure.expected, failure.kind(at)) {
        (E::Expression, Kind::Bar | Kind::Or) if starts_operand => {
            failure.error("bars do not make a lambda", USE_LAMBDA)
        }
        (E::Expression, Kind::BracketClose) if previous == Kind::Range => slice(failure),
        (E::Expression, Kind::Range | Kind::RangeInclusive) if previous == Kind::BracketOpen => slice(failure),
        (E::Expression, Kind::Ampersand) if starts_operand => {
            failure.error("there are no references", "leave the `&` out: lists, maps and structs are always shared")
        }
        (E::Expression, Kind::Plus) if starts_operand => {
            failure.error("there is no prefix `+`", "leave it out; to convert a string, write `int(x)` or `float(x)`")
        }
        (E::Expression, Kind::Slash) if starts_operand => {
            failure.error("slashes do not make a regex", "write `regex(r\"\\d+\")`")
        }
        (E::Expression, Kind::Ellipsis | Kind::Star)
            if matches!(previous, Kind::ParenOpen | Kind::Comma | Kind::BracketOpen) =>
        {
            failure
                .error("this cannot be spread", "only lists and maps take a spread: `[a, ...rest]`, `{a: 1, ...other}`")
        }
        (E::HoleEnd, Kind::BlockOpen | Kind::MapOpen) if previous == Kind::FormatSpec => failure.error(
            "a format cannot hold an expression",
            "for a width or precision that varies, use `pad_start`, `pad_end` or `round`",
        ),
        (E::Field, Kind::Number) => {
            failure.error("an item is read with brackets", format!("write `[{}]`", clip(failure.spelling(at))))
        }
        (E::Field, _) if failure.kind(at.wrapping_sub(2)) == Kind::Number => {
            failure.error("a number cannot end with a `.`", "write a digit after it, as in `1.0`")
        }
        (E::Paren, Kind::Comma) if !failure.is_in_parameters() => {
            failure.error("there are no tuples", "write a list: `[a, b]`")
        }
        (E::StatementEnd, Kind::Comma) if opens_block && failure.kind(failure.start + 1) == Kind::Assign => {
            failure.error("a map's entries take `:`, not `=`", "write `{a: 1, b: 2}`")
        }
        (E::StatementEnd, Kind::Comma) => {
            failure.error("several values need a list", "write `[a, b]`, and take it apart with `let [a, b] = …`")
        }
        (E::StatementEnd | E::CommaOrParen | E::CommaOrBracket | E::CommaOrBrace, Kind::MapOpen)
            if previous == Kind::Name && failure.spelling(failure.previous()).starts_with(char::is_uppercase) =>
        {
            failure.error("braces do not make a struct", "call it with its fields in order, as in `Point(1, 2)`")
        }
        (_, Kind::Bang) if previous == Kind::Name && is_attached && failure.kind(at + 1).opens() => {
            failure.error("there are no macros", "write `print(…)` to print, `f\"…\"` to format and `[…]` for a list")
        }
        (_, Kind::String) if previous == Kind::String && is_attached => failure.error(
            "two strings need an operator between them",
            "`+` joins two; to span lines, a string needs no triple quotes",
        ),
        (E::StatementEnd, _)
            if at == failure.start + 1 && matches!(failure.spelling(failure.start), "print" | "assert") =>
        {
            let name = failure.spelling(failure.start);
            failure.error(format!("`{name}` is a function, so it needs parentheses"), format!("write `{name}(…)`"))
        }
        _ => return None,
    })
}
