//! Where a name is declared and used. A top-level name may be used by the scripts that import its file, so these
//! answers reach beyond one document.

use std::collections::HashMap;
use std::path::Path;

use gen_lsp_types as lsp;

use super::client::Failure;
use super::snapshot::{View, real};
use super::workspace::Workspace;
use crate::service::{Edit, Usage, Use};

pub(super) fn highlights(view: &View, asked: lsp::TextDocumentPositionParams) -> Vec<lsp::DocumentHighlight> {
    let highlight = |Use { range, usage }| {
        let kind =
            if usage == Usage::Reads { lsp::DocumentHighlightKind::Read } else { lsp::DocumentHighlightKind::Write };
        lsp::DocumentHighlight { range: view.lines.range(&range), kind: Some(kind) }
    };
    view.analysis.uses(view.lines.offset(asked.position)).into_iter().map(highlight).collect()
}

pub(super) fn definition(
    workspace: &Workspace,
    view: &View,
    asked: lsp::TextDocumentPositionParams,
) -> Result<Option<Vec<lsp::Location>>, Failure> {
    let places = view.analysis.definitions(view.lines.offset(asked.position));
    let locations = places.iter().filter_map(|place| match &place.module {
        Some(module) => Some(workspace.script(&real(Path::new(module)))?.view().ok()?.location(&place.range)),
        None => Some(view.location(&place.range)),
    });
    Ok(Some(locations.collect::<Vec<_>>()).filter(|locations| !locations.is_empty()))
}

/// Calls `at_home` with the document that declares the name at an offset and the offset of the declaration there. Then
/// calls `abroad` with each script that imports that document and uses the name, and with those uses.
fn everywhere<T>(
    workspace: &Workspace,
    (view, offset): (&View, usize),
    at_home: impl FnOnce(&View, usize) -> Result<T, Failure>,
    abroad: impl Fn(&View, Vec<Use>) -> T,
) -> Result<Vec<T>, Failure> {
    let place = view.analysis.declaration(offset);
    let module = place.as_ref().and_then(|place| place.module.as_ref());
    let module =
        module.map(|name| workspace.script(&real(Path::new(name))).ok_or(format!("cannot read {name}"))).transpose()?;
    let home = module.as_ref().map_or(Ok(view), |module| module.view().map_err(str::to_owned))?;
    let offset = place.map_or(offset, |place| place.range.start);
    let mut found = vec![at_home(home, offset)?];
    let (Some(name), Some(path)) = (home.analysis.export_at(offset), home.path.as_deref().map(real)) else {
        return Ok(found);
    };
    for script in workspace.scripts_around(&path)?.iter().filter(|script| **script != path) {
        let script =
            workspace.script(script).filter(|script| script.text.contains("import") && script.text.contains(name));
        let Some(importer) = script.as_ref().and_then(|script| script.view().ok()) else { continue };
        let uses = importer.analysis.uses_of_member(|module| real(Path::new(module)) == path, offset);
        found.extend((!uses.is_empty()).then(|| abroad(importer, uses)));
    }
    Ok(found)
}

pub(super) fn references(
    workspace: &Workspace,
    view: &View,
    asked: lsp::ReferenceParams,
) -> Result<Vec<lsp::Location>, Failure> {
    let locate = |view: &View, uses: Vec<Use>| {
        let wanted = uses.iter().filter(|one| one.usage != Usage::Declares || asked.context.include_declaration);
        wanted.map(|one| view.location(&one.range)).collect::<Vec<_>>()
    };
    let at = (view, view.lines.offset(asked.text_document_position_params.position));
    Ok(everywhere(workspace, at, |home, offset| Ok(locate(home, home.analysis.uses(offset))), locate)?.concat())
}

pub(super) fn prepare_rename(view: &View, asked: lsp::TextDocumentPositionParams) -> Result<lsp::Range, Failure> {
    Ok(view.lines.range(&view.analysis.renamable(view.lines.offset(asked.position))?))
}

pub(super) fn rename(
    workspace: &Workspace,
    view: &View,
    asked: lsp::RenameParams,
) -> Result<lsp::WorkspaceEdit, Failure> {
    let name = &asked.new_name;
    let change = |view: &View, edits: Vec<Edit>| {
        (view.uri.clone(), edits.iter().map(|edit| view.edit(edit)).collect::<Vec<_>>())
    };
    let changes = everywhere(
        workspace,
        (view, view.lines.offset(asked.text_document_position_params.position)),
        |home, offset| Ok(change(home, home.analysis.rename(offset, name)?)),
        |importer, uses| {
            change(importer, uses.into_iter().map(|one| Edit { range: one.range, text: name.clone() }).collect())
        },
    )?;
    if changes.len() > 1 && name.starts_with('_') {
        return Err("other scripts import this name, and one that starts with `_` is hidden from them"
            .to_owned()
            .into());
    }
    Ok(lsp::WorkspaceEdit { changes: Some(HashMap::from_iter(changes)), ..Default::default() })
}
