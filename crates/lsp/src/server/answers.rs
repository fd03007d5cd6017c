//! What the services say of one document, in the protocol's terms.

use gen_lsp_types::{self as lsp, CompletionItemKind as ItemKind, SymbolKind};

use super::snapshot::View;
use super::uri;
use crate::service::{Edit, Help, Kind, Problem, Symbol};

impl View {
    /// The edit, with the line ends that the document has.
    pub fn edit(&self, edit: &Edit) -> lsp::TextEdit {
        let has_crlf = || self.shown.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let new_text =
            if edit.text.contains('\n') && has_crlf() { edit.text.replace('\n', "\r\n") } else { edit.text.clone() };
        lsp::TextEdit { range: self.lines.range(&edit.range), new_text }
    }

    pub fn location(&self, bytes: &std::ops::Range<usize>) -> lsp::Location {
        lsp::Location { uri: self.uri.clone(), range: self.lines.range(bytes) }
    }
}

fn diagnostic(range: lsp::Range, is_error: bool, message: String) -> lsp::Diagnostic {
    let severity = if is_error { lsp::DiagnosticSeverity::Error } else { lsp::DiagnosticSeverity::Warning };
    lsp::Diagnostic {
        range,
        severity: Some(severity),
        source: Some("tollgate".to_owned()),
        message: message.into(),
        ..Default::default()
    }
}

fn of_problem(view: &View, problem: &Problem) -> lsp::Diagnostic {
    let message = problem.help.iter().fold(problem.message.clone(), |message, help| format!("{message}\nhelp: {help}"));
    let related = |(bytes, message): &(_, String)| lsp::DiagnosticRelatedInformation {
        location: view.location(bytes),
        message: message.clone(),
    };
    lsp::Diagnostic {
        related_information: (!problem.related.is_empty()).then(|| problem.related.iter().map(related).collect()),
        ..diagnostic(view.lines.range(&problem.range), problem.is_error, message)
    }
}

/// What concerns the whole text, or its schema, is said at its start.
pub(super) fn diagnostics(view: Result<&View, &str>) -> Vec<lsp::Diagnostic> {
    let view = match view {
        Ok(view) => view,
        Err(refusal) => return vec![diagnostic(lsp::Range::default(), true, refusal.to_owned())],
    };
    let mut all = Vec::new();
    if let Some(file) = &view.schema {
        let name = file.stamp.path.file_name().unwrap_or_default().display();
        let remarks = match &file.read {
            Ok(schema) => schema.warnings().iter().map(|warning| format!("{name}: {warning}")).collect(),
            Err(reason) => vec![format!("the schema cannot be used: {reason}")],
        };
        let location = lsp::Location { uri: uri::from_path(&file.stamp.path), range: lsp::Range::default() };
        let related = lsp::DiagnosticRelatedInformation { location, message: "the schema".to_owned() };
        all.extend(remarks.into_iter().map(|remark| lsp::Diagnostic {
            related_information: Some(vec![related.clone()]),
            ..diagnostic(lsp::Range::default(), file.read.is_err(), remark)
        }));
    }
    all.extend(view.analysis.problems().iter().map(|problem| of_problem(view, problem)));
    all
}

pub(super) fn fixes(view: &View, asked: lsp::CodeActionParams) -> Vec<lsp::CodeAction> {
    if asked.context.only.is_some_and(|kinds| !kinds.contains(&lsp::CodeActionKind::QuickFix)) {
        return Vec::new();
    }
    let bytes = view.lines.bytes(asked.range);
    let action = |problem: &Problem| {
        let fix =
            problem.fix.as_ref().filter(|_| problem.range.start <= bytes.end && bytes.start <= problem.range.end)?;
        let changes = Some([(view.uri.clone(), vec![view.edit(&fix.edit)])].into());
        Some(lsp::CodeAction {
            title: fix.title.clone(),
            kind: Some(lsp::CodeActionKind::QuickFix),
            diagnostics: Some(vec![of_problem(view, problem)]),
            is_preferred: Some(true),
            edit: Some(lsp::WorkspaceEdit { changes, ..Default::default() }),
            ..Default::default()
        })
    };
    view.analysis.problems().iter().filter_map(action).collect()
}

pub(super) fn hints(view: &View, asked: lsp::InlayHintParams) -> Vec<lsp::InlayHint> {
    // A range that reaches into a line asks for its hint, which stands at the end.
    let bytes = view.lines.bytes(asked.range);
    let shown =
        view.analysis.hints().iter().filter(|hint| {
            bytes.start <= hint.line.end && (hint.line.start < bytes.end || hint.line.start == bytes.start)
        });
    let hints = shown.map(|hint| lsp::InlayHint {
        position: view.lines.position(hint.line.end),
        label: hint.label.clone().into(),
        kind: None,
        text_edits: None,
        tooltip: Some(hint.tooltip.clone().into()),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    });
    hints.collect()
}

fn markup(help: &Help, takes_markdown: bool) -> lsp::MarkupContent {
    match takes_markdown {
        true => lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: help.to_markdown() },
        false => lsp::MarkupContent { kind: lsp::MarkupKind::PlainText, value: help.to_string() },
    }
}

pub(super) fn hover(view: &View, asked: lsp::TextDocumentPositionParams) -> Option<lsp::Hover> {
    let (bytes, help) = view.analysis.hover(view.lines.offset(asked.position))?;
    Some(lsp::Hover {
        contents: markup(&help, view.abilities.markdown_in_hovers).into(),
        range: Some(view.lines.range(&bytes)),
    })
}

pub(super) fn completion(view: &View, asked: lsp::TextDocumentPositionParams) -> Vec<lsp::CompletionItem> {
    let completions = view.analysis.completions(view.lines.offset(asked.position)).into_iter().enumerate();
    let items = completions.map(|(rank, completion)| lsp::CompletionItem {
        kind: Some(kinds(completion.kind).0),
        documentation: completion.help.map(|help| markup(&help, view.abilities.markdown_in_completions).into()),
        sort_text: Some(format!("{rank:06}")),
        // An editor matches what it is to replace against this, and for a key in brackets that starts with the dot.
        filter_text: view.analysis.text()[completion.edit.range.clone()]
            .starts_with('.')
            .then(|| format!(".{}", completion.label)),
        text_edit: Some(view.edit(&completion.edit).into()),
        detail: completion.detail,
        label: completion.label,
        ..Default::default()
    });
    items.collect()
}

fn kinds(kind: Kind) -> (ItemKind, SymbolKind) {
    match kind {
        Kind::Variable => (ItemKind::Variable, SymbolKind::Variable),
        Kind::Constant => (ItemKind::Constant, SymbolKind::Constant),
        Kind::Function => (ItemKind::Function, SymbolKind::Function),
        Kind::Struct => (ItemKind::Struct, SymbolKind::Struct),
        Kind::Field => (ItemKind::Field, SymbolKind::Field),
        Kind::Method => (ItemKind::Method, SymbolKind::Method),
        Kind::Module => (ItemKind::Module, SymbolKind::Module),
        Kind::Keyword => (ItemKind::Keyword, SymbolKind::Key),
    }
}

#[expect(deprecated, reason = "the protocol's types have the field")]
pub(super) fn symbols(view: &View, _: lsp::DocumentSymbolParams) -> lsp::DocumentSymbolResponse {
    let symbols = view.analysis.symbols();
    if !view.abilities.nests_symbols {
        let flat = symbols.iter().map(|symbol| lsp::SymbolInformation {
            deprecated: None,
            location: view.location(&symbol.whole),
            base_symbol_information: lsp::BaseSymbolInformation {
                name: symbol.name.clone(),
                kind: kinds(symbol.kind).1,
                tags: None,
                container_name: symbol.parent.map(|parent| symbols[parent].name.clone()),
            },
        });
        return flat.collect::<Vec<_>>().into();
    }
    // A parent comes before its children, so from the back each symbol is whole when it is reached. The last list is the top.
    let mut children = vec![Vec::new(); symbols.len() + 1];
    let in_order = |mut list: Vec<lsp::DocumentSymbol>| {
        list.reverse();
        list
    };
    for (at, Symbol { name, kind, range, whole, parent }) in symbols.iter().enumerate().rev() {
        let own = in_order(std::mem::take(&mut children[at]));
        children[parent.unwrap_or(symbols.len())].push(lsp::DocumentSymbol {
            name: name.clone(),
            detail: None,
            kind: kinds(*kind).1,
            tags: None,
            deprecated: None,
            range: view.lines.range(whole),
            selection_range: view.lines.range(range),
            children: (!own.is_empty()).then_some(own),
        });
    }
    in_order(children.pop().unwrap_or_default()).into()
}

/// There is one style, so the editor's options do not count.
pub(super) fn formatting(view: &View, _: serde::de::IgnoredAny) -> Option<Vec<lsp::TextEdit>> {
    Some(view.analysis.format()?.iter().map(|edit| view.edit(edit)).collect())
}
