//! The errors for a name or a member that does not exist, with a guess at what was meant.

use std::ops::Bound::{Excluded, Included, Unbounded};

use tollgate_cost::Builtin;
use tollgate_primitives::clip;
use tollgate_syntax::tree::{Expr, ExprId, Name, Symbol};
use tollgate_syntax::{Diagnostic, SourceMap, Span, closest};

use super::{Resolver, Role};
use crate::exports::Module;
use crate::{Export, Namespace};

/// The most names, innermost first, that are compared with an unknown one for a suggestion.
const MOST_CANDIDATES: usize = 1000;

/// What to write instead of a name that other languages have.
fn habit(name: &str) -> Option<&'static str> {
    Some(match name {
        "nil" | "None" | "undefined" | "NULL" | "none" => "the value for nothing is `null`",
        "True" => "write `true`",
        "False" => "write `false`",
        "len" | "length" | "size" => "the length is a method: `x.len()`",
        "console" | "println" | "puts" | "echo" => "write `print(…)`",
        "this" | "self" => "a method names its receiver as its first parameter: `fn total(self) { … }`",
        "Math" | "math" => "the maths functions stand alone: `sqrt(x)`, `max(a, b)`",
        "JSON" | "json" => "write `parse_json(text)` or `to_json(value)`",
        "tostring" | "String" | "string" => "write `str(x)`",
        "tonumber" | "Number" | "parseInt" | "parseFloat" => "write `int(x)`, `float(x)` or `decimal(x)`",
        "typeof" => "write `type(x)`",
        "pairs" | "ipairs" | "enumerate" => "walk `list.enumerate()` or `map.entries()`",
        "map" | "filter" | "sum" | "sorted" | "reversed" | "any" | "all" | "zip" => {
            "this is a method of lists, as in `items.sum()`"
        }
        "has" => "write `\"name\" in map`, or `map?.name != null`",
        "timestamp" => "write `time(text)`",
        "matches" => "write `regex(pattern).test(text)`",
        "double" => "write `float(x)`",
        "pow" => "write `a ** b`",
        "URL" | "url" | "urlparse" | "urlsplit" | "isURL" => "`parse_url(text)` gives the parts of a URL",
        "encodeURIComponent" | "encodeURI" | "urlencode" | "quote" => "write `url_encode(text)`",
        "decodeURIComponent" | "decodeURI" | "urldecode" | "unquote" => "write `url_decode(text)`",
        "btoa" | "b64encode" | "urlsafe_b64encode" => "write `base64(text)` or `base64_url(text)`",
        "atob" | "b64decode" | "urlsafe_b64decode" => "write `from_base64(text)`",
        "hmac" | "createHmac" => "write `hmac_sha256(key, text)`",
        "cidr" | "ipaddress" | "ip_network" | "cidr_contains" => "write `in_network(address, \"10.0.0.0/8\")`",
        "semver" | "version_compare" => "`compare_versions(a, b)` gives -1, 0 or 1",
        "fnmatch" | "minimatch" => "write `glob(pattern).test(text)`",
        "not" => "write `!`",
        "end" => "a body stands in braces, and needs no `end`",
        "pass" => "leave it out: a body may be empty",
        "Object" => "a map has methods of its own: `map.keys()`, `map.values()`, `map.entries()`",
        "Error" | "Exception" | "ValueError" | "Err" | "error" | "panic" => "any value can be thrown: `throw \"why\"`",
        "isinstance" => "write `type(x) == \"int\"`",
        "require" => "write `import \"tax.toll\" as tax`",
        "list" | "Array" | "Vec" => "a list is written `[1, 2]`, and `(0..n).to_list()` makes one of a range",
        "dict" | "Map" | "HashMap" => "a map is written `{key: value}`",
        "Date" | "datetime" | "now" => "a script has no clock: take the time from `input`, as in `time(input.at)`",
        "random" => "a script has no randomness: take a seed from `input`",
        "_" => "`_` only stands in a pattern, where it ignores a value",
        "Infinity" => "write `INF`",
        "Some" | "Ok" => "there is no wrapper: write the value itself, or `null`",
        _ => return None,
    })
}

/// The literal that such a name can only mean.
fn literal(name: &str) -> Option<&'static str> {
    Some(match name {
        "nil" | "None" | "undefined" | "NULL" => "null",
        "True" => "true",
        "False" => "false",
        _ => return None,
    })
}

/// The names that are compared with an unknown one for a suggestion: those on each side of it in the alphabet.
fn neighbours<'a>(names: &'a Namespace, unknown: &str) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    let before = names.range::<str, _>((Unbounded, Excluded(unknown))).rev().take(MOST_CANDIDATES);
    let first = before.last().map_or(unknown, |(name, _)| name);
    names.range::<str, _>((Included(first), Unbounded)).take(2 * MOST_CANDIDATES).map(|(name, _)| &**name)
}

/// Whether a name follows `--`, so that a comment of one word has been read as a double negation.
fn follows_dashes(sources: &SourceMap, span: Span) -> bool {
    let file = sources.file(sources.file_of(span));
    file.text()[..(span.start - file.start()) as usize].trim_end_matches(' ').ends_with("--")
}

/// The method that does what a macro of CEL does, whose first argument names the item: `items.exists(x, x > 0)`.
fn macro_method(name: &str) -> Option<&str> {
    match name {
        "all" | "any" | "map" | "filter" => Some(name),
        "exists" => Some("any"),
        "exists_one" => Some("count"),
        _ => None,
    }
}

impl Resolver<'_> {
    pub(super) fn report_unknown(&mut self, name: Name) {
        if self.reports.room() > 0 && !self.tree.is_doubtful(name.symbol) && !self.excused.contains(&name.symbol) {
            let error = self.unknown(name);
            self.reports.error(self.explained(error, name));
        }
    }

    /// If a method's arguments are a parameter and a body with no `=>` between, reports that and gives the parameter.
    pub(super) fn report_macro(&mut self, method: Symbol, arguments: &[ExprId]) -> Option<Symbol> {
        let (tree, &[first, _]) = (self.tree, arguments) else { return None };
        let (meant, &Expr::Name(symbol)) = (macro_method(&tree[method])?, &tree[first]) else { return None };
        let name = Name { symbol, span: tree.span(first) };
        if self.binding(symbol).is_some() || self.outside(name).is_some() || tree.is_doubtful(symbol) {
            return None;
        }
        let test = if meant == "count" { " == 1" } else { "" };
        let help = format!("the method takes a lambda: `.{meant}({} => …){test}`", clip(&tree[symbol]));
        self.reports.error(self.unknown(name).with_help(help));
        Some(symbol)
    }

    fn unknown(&self, name: Name) -> Diagnostic {
        let message = format!("unknown name {}", self.quoted(name.symbol));
        Diagnostic::error(name.span, message).with_label(name.span, "not declared")
    }

    /// Adds the likeliest reason for a name being unknown.
    fn explained(&self, error: Diagnostic, name: Name) -> Diagnostic {
        let (tree, text) = (self.tree, &self.tree[name.symbol]);
        let in_scope = self.bindings.iter().rev().take(MOST_CANDIDATES).map(|binding| &tree[binding.name.symbol]);
        if in_scope.clone().any(|name| name == "self") && self.is_member(name.symbol) {
            return error.with_help(format!("a field or method is reached through its struct: `self.{}`", clip(text)));
        }
        if let Some(ended) = self.out.variables.iter().rfind(|variable| variable.name.symbol == name.symbol) {
            return error.with_label(ended.name.span, "this one ends with its block");
        }
        if follows_dashes(&self.outer.program.sources, name.span) {
            return error.with_help("a comment starts with `//`, not `--`");
        }
        let earlier = if let Role::Entry(earlier) = self.outer.role { Some(neighbours(earlier, text)) } else { None };
        let declared = in_scope.chain(earlier.into_iter().flatten());
        // Beside a variable `sizes`, `size` is a slip and no habit. Shorter names are near too many to tell.
        if let Some(help) = habit(text).filter(|_| text.len() < 4 || closest(text, declared.clone()).is_none()) {
            let error = error.with_help(help);
            return if let Some(literal) = literal(text) { error.with_fix(name.span, literal) } else { error };
        }
        let builtins = Builtin::ALL.iter().map(|builtin| builtin.name());
        let known = declared
            .chain(self.outer.host.names())
            .chain(Builtin::CONSTANTS.iter().map(|constant| -> &str { constant.name }))
            .chain(["input"])
            .chain(builtins.filter(|name| Builtin::function(name).is_some()).map(|name| -> &str { name }));
        match closest(text, known.clone()) {
            Some(close) if closest(text, known.filter(|other| *other != close)).is_none() => {
                error.with_help(format!("did you mean `{close}`?")).with_fix(name.span, close)
            }
            Some(close) => error.with_help(format!("did you mean `{close}`?")),
            None => error.with_help("declare it above this place, with `let` or `var`"),
        }
    }

    /// Whether some struct has a field or method of this name.
    fn is_member(&self, name: Symbol) -> bool {
        let (program, new) = (self.outer.program, &self.additions.structs);
        new.iter().any(|new| new.fields.contains(&name) || new.methods.iter().any(|&(method, _)| method == name))
            || program.structs.iter().any(|declared| {
                let mut members = declared.fields.iter().chain(declared.methods.iter().map(|(method, _)| method));
                members.any(|&member| *program[member] == self.tree[name])
            })
    }

    pub(super) fn report_no_member(&mut self, module: &Module, name: Name) {
        let (text, quoted) = (&self.tree[name.symbol], self.quoted(name.symbol));
        if !module.is_whole || text.is_empty() || self.tree.is_doubtful(name.symbol) {
            return;
        }
        self.reports.error_with(|| {
            let error = Diagnostic::error(name.span, format!("the module has no member {quoted}"));
            let members = neighbours(&module.exports, text).filter(|member| !member.starts_with('_'));
            match (module.exports.get(text), closest(text, members)) {
                (Some(Export::Module(_)), _) => error.with_help("a module does not pass on its imports"),
                (Some(_), _) => error.with_help("a name that starts with `_` is private to its module"),
                (None, Some(close)) => error.with_help(format!("did you mean `{close}`?")),
                (None, None) => error,
            }
        });
    }
}
