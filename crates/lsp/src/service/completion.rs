//! What may stand where a word is being typed. The front end says what the word follows, as it does for the REPL.

use tollgate_cost::Builtin;
use tollgate_ir::{After, DefinitionId, DefinitionKind, Usage};
use tollgate_syntax::hashing::HashSet;
use tollgate_syntax::{KEYWORDS, Span, Token, TokenClass, TokenKind};

use super::hover::is_method_of;
use super::names::is_one;
use super::{Analysis, Edit, Help, Kind, bytes};

/// One way to finish a word.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// The name.
    pub label: String,
    /// What it is.
    pub kind: Kind,
    /// Its type or its signature.
    pub detail: Option<String>,
    /// What a hover would say of it, if that is more.
    pub help: Option<Help>,
    /// What to write. That is the name, unless it is a key that must go in brackets.
    pub edit: Edit,
}

/// The completions so far. Of two with one name, the first hides the second.
struct Offers {
    word: Span,
    all: Vec<Completion>,
    labels: HashSet<(String, bool)>,
}

impl Offers {
    fn add(&mut self, label: &str, kind: Kind, help: Option<Help>) -> Option<&mut Completion> {
        // A key of data hides no method.
        if !self.labels.insert((label.to_owned(), kind == Kind::Field)) {
            return None;
        }
        let edit = Edit { range: bytes(self.word), text: label.to_owned() };
        let detail = help.as_ref().map(|help| help.title.clone());
        let help = help.filter(|help| !help.body.is_empty() || !help.quoted.is_empty());
        Some(self.all.push_mut(Completion { label: label.to_owned(), kind, detail, help, edit }))
    }
}

impl Analysis {
    /// All that may replace the word at an offset, the nearest first. It is for the editor to match them with what has
    /// been typed.
    pub fn completions(&self, offset: usize) -> Vec<Completion> {
        let Some(word) = self.document.word_at(self.place(offset)) else {
            return self.compared_strings(self.place(offset)).unwrap_or_default();
        };
        let before =
            &self.document.tokens[..self.document.tokens.partition_point(|token| token.span.start < word.span.start)];
        let mut before = before.iter().rev().filter(|token| !token.kind.is_comment());
        let mut offers = Offers { word: word.span, all: Vec::new(), labels: HashSet::default() };
        match (word.after, before.next()) {
            (After::Dot(_), Some(dot)) => match before.next().and_then(|owner| self.module_at(owner)) {
                Some(alias) => self.offer_exports(alias, &mut offers),
                None => self.offer_members(dot, &mut offers),
            },
            (_, previous) if self.is_new_name(word.span, previous) => {}
            _ => self.offer_names(&mut offers),
        }
        offers.all
    }

    /// Inside a string that follows `==` or `!=`, the strings that the other side may be, if they are few.
    fn compared_strings(&self, offset: u32) -> Option<Vec<Completion>> {
        let tokens = &self.document.tokens;
        let [.., operand, operator, string] = &tokens[..tokens.partition_point(|token| token.span.start < offset)]
        else {
            return None;
        };
        let [sign, literal] = [operator, string].map(|token| &self.text()[bytes(token.span)]);
        if !matches!(sign, "==" | "!=") || string.kind != TokenKind::String {
            return None;
        }
        let ((quote, rest), whole) = (literal.split_at(1), bytes(string.span));
        let (end, closer) = if rest.ends_with(quote) { (whole.end - 1, "") } else { (offset as usize, quote) };
        // An editor takes an edit of one line.
        let range = Some(whole.start + 1..end).filter(|_| offset as usize <= end && !rest.contains('\n'))?;
        let offer = |label: String| {
            let json = serde_json::Value::from(&*label).to_string();
            let inside = &json[1..json.len() - 1];
            let text = if quote == "'" { inside.replace('\'', "\\'") } else { inside.to_owned() } + closer;
            let edit = Edit { range: range.clone(), text };
            Completion { label, kind: Kind::Constant, detail: None, help: None, edit }
        };
        Some(self.shape_before(operand.span.end as usize, whole.end)?.strings.into_iter().map(offer).collect())
    }

    fn module_at(&self, token: &Token) -> Option<DefinitionId> {
        self.definition_at(token.span.end)
            .filter(|&id| token.kind == TokenKind::Name && self.document[id].kind == DefinitionKind::Module)
    }

    fn is_new_name(&self, word: Span, previous: Option<&Token>) -> bool {
        use TokenKind::{Catch, Fn, For, Let, Struct, Var};
        // In an arm or a lambda that is not finished, a name that only looks declared may be a struct or a variable.
        let is_declared = self
            .document
            .occurrence_at(word.start)
            .is_some_and(|named| named.usage == Usage::Declares && named.span == word)
            && self.definition_at(word.start).is_some_and(|id| self.document[id].kind != DefinitionKind::Matched);
        is_declared || previous.is_some_and(|previous| matches!(previous.kind, Let | Var | Fn | Struct | For | Catch))
    }

    fn offer_names(&self, offers: &mut Offers) {
        for definition in self.document.in_scope(offers.word.start).into_iter().map(|id| &self.document[id]) {
            let help = self.help_on_declared(definition.kind, definition.span);
            offers.add(&self.document.tree[definition.name], definition.kind.into(), Some(help));
        }
        let (functions, values) = self.settings.declarations.names();
        for name in functions {
            offers.add(name, Kind::Function, self.help_on_host_function(name));
        }
        for name in ["input"].into_iter().chain(values) {
            offers.add(name, Kind::Variable, None);
        }
        for &builtin in Builtin::ALL.iter().filter(|builtin| builtin.receivers().is_empty()) {
            offers.add(builtin.name(), Kind::Function, Some(self.help_on_builtin(builtin)));
        }
        for constant in Builtin::CONSTANTS {
            offers.add(constant.name, Kind::Constant, Self::help_on_constant(constant.name));
        }
        for keyword in KEYWORDS {
            offers.add(keyword, Kind::Keyword, None);
        }
    }

    fn offer_exports(&self, alias: DefinitionId, offers: &mut Offers) {
        for member in self.document.members(alias) {
            offers.add(member.name, member.kind.into(), Some(self.help_on_declared(member.kind, member.span)));
        }
    }

    fn offer_members(&self, dot: &Token, offers: &mut Offers) {
        let owner = self.known_of_member(offers.word).and_then(|known| known.owner);
        let of_handle =
            |name: &str| self.help_on_handle_member(&owner.as_ref().filter(|it| !it.types.is_empty())?.types, name);
        for field in owner.iter().flat_map(|owner| &owner.fields) {
            let Some(offer) = offers.add(&field.name, Kind::Field, of_handle(&field.name)) else { continue };
            let types = if field.types.is_empty() { "anything".to_owned() } else { field.types.join(" or ") };
            offer.detail = Some(if field.optional { types + ", may be missing" } else { types });
            if !is_one(&field.name, &[TokenClass::Name, TokenClass::Keyword]) {
                offer.edit.text = format!("[{}]", serde_json::Value::from(&*field.name));
                // The dot goes with it, unless a line ends after it: an editor takes an edit of one line.
                if dot.kind == TokenKind::Dot && dot.span.end as usize == offer.edit.range.start {
                    offer.edit.range.start = dot.span.start as usize;
                }
            }
        }
        for (_, member) in self.document.definitions() {
            let name = &self.document.tree[member.name];
            let is_offered = match member.kind {
                DefinitionKind::Field => owner.is_none(),
                DefinitionKind::Method => {
                    let of = member.parent.map(|parent| &self.document.tree[self.document[parent].name]);
                    owner.as_ref().is_none_or(|owner| owner.types.iter().any(|own| Some(own.as_str()) == of))
                }
                _ => false,
            };
            if is_offered {
                offers.add(name, member.kind.into(), Some(self.help_on_declared(member.kind, member.span)));
            }
        }
        for name in owner.iter().flat_map(|owner| &owner.methods) {
            offers.add(name, Kind::Method, of_handle(name));
        }
        for &builtin in Builtin::ALL.iter().filter(|&&builtin| is_method_of(builtin, owner.as_ref())) {
            offers.add(builtin.name(), Kind::Method, Some(self.help_on_builtin(builtin)));
        }
    }
}
