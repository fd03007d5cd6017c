//! The course of a session, and where each message goes.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use gen_lsp_types::{self as lsp, LspNotificationMethod as Told, LspRequestMethod as Asked, Uri};
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::client::{Abilities, Client, Failure};
use super::snapshot::View;
use super::wire::Packet;
use super::workspace::Workspace;
use super::{Ending, Files, Job, answers, uri, uses};
use crate::service::Settings;

/// The section of an editor's settings that is ours.
const SECTION: &str = "tollgate";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    New,
    Running,
    ShutDown,
}

#[derive(Clone, Copy)]
enum Worker {
    Diagnostics,
    Bounds,
}

pub(super) struct Session {
    client: Arc<Client>,
    /// By [`Worker`].
    workers: [Sender<Job>; 2],
    workspace: Workspace,
    stage: Stage,
    /// The settings as they last came.
    settings: Value,
    /// What their file of declarations last held.
    declarations: Option<Result<Vec<u8>, String>>,
    /// The last request for them.
    awaited: Option<RequestId>,
}

impl Session {
    pub fn new(client: Arc<Client>, workers: [Sender<Job>; 2], files: Arc<dyn Files>) -> Self {
        let workspace = Workspace::new(files);
        Self { client, workers, workspace, stage: Stage::New, settings: Value::Null, declarations: None, awaited: None }
    }

    pub fn ending(&self) -> Ending {
        if self.stage == Stage::ShutDown { Ending::Orderly } else { Ending::Abrupt }
    }

    pub fn take(&mut self, packet: Packet) -> ControlFlow<()> {
        match packet {
            Ok(Message::Notification(told)) if told.method == Told::Exit.as_str() => return ControlFlow::Break(()),
            Ok(Message::Notification(told)) if self.stage == Stage::Running => {
                let method = told.method.clone();
                if let Err(Failure(_, reason)) = self.hear(told) {
                    self.client.warn(format!("{method} is ignored: {reason}"));
                }
            }
            Ok(Message::Notification(_)) => {}
            Ok(Message::Request(request)) => {
                let id = request.id.clone();
                self.answer(request).unwrap_or_else(|failure| self.client.refuse(id, failure));
            }
            Ok(Message::Response(Response { id, response_result })) => {
                if let (Some(_), Ok(sections)) = (self.awaited.take_if(|awaited| *awaited == id), response_result) {
                    self.configure(&sections[0]);
                }
            }
            refusal @ Err(_) => self.client.send(refusal),
        }
        self.publish();
        ControlFlow::Continue(())
    }

    fn later(&self, worker: Worker, job: impl FnOnce(&Client) + Send + 'static) {
        // The worker lasts as long as this sender.
        let _ = self.workers[worker as usize].send(Box::new(job));
    }

    /// Has the diagnostics of each new snapshot found, and sent unless there is a newer by then.
    fn publish(&mut self) {
        for snapshot in self.workspace.take_unpublished() {
            self.later(Worker::Diagnostics, move |client| {
                if let Some(diagnostics) = snapshot.while_current(answers::diagnostics) {
                    let (uri, version) = (snapshot.uri.clone(), snapshot.version);
                    client.tell::<lsp::PublishDiagnosticsNotification>(lsp::PublishDiagnosticsParams {
                        uri,
                        version,
                        diagnostics,
                    });
                }
            });
        }
        if self.workspace.take_outdated_hints() && self.workspace.abilities.refreshes_hints {
            self.client.ask::<lsp::InlayHintRefreshRequest>(());
        }
    }

    fn answer(&mut self, request: Request) -> Result<(), Failure> {
        let refuse = |code, reason: &str| Err(Failure(code, reason.to_owned()));
        let method = request.method.clone();
        match (self.stage, Asked::from(&*method)) {
            (Stage::New, Asked::Initialize) => self.initialize(request),
            (Stage::New, _) => refuse(ErrorCode::ServerNotInitialized, "the first request must be `initialize`"),
            (Stage::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server has been shut down"),
            (_, Asked::Initialize) => refuse(ErrorCode::InvalidRequest, "the server is initialized already"),
            (_, Asked::Shutdown) => {
                self.stage = Stage::ShutDown;
                // Whatever was asked before is answered first.
                let last = self.workers[Worker::Diagnostics as usize].clone();
                let answer: Job = Box::new(|client| client.answer(request.id, || Ok(())));
                self.later(Worker::Bounds, move |_| drop(last.send(answer)));
                Ok(())
            }
            (_, Asked::TextDocumentCompletion) => {
                self.at_once(request, |_, view, asked| Ok(answers::completion(view, asked)))
            }
            (_, Asked::TextDocumentHover) => self.at_once(request, |_, view, asked| Ok(answers::hover(view, asked))),
            (_, Asked::TextDocumentDocumentSymbol) => {
                self.at_once(request, |_, view, asked| Ok(answers::symbols(view, asked)))
            }
            (_, Asked::TextDocumentFormatting) => {
                self.at_once(request, |_, view, asked| Ok(answers::formatting(view, asked)))
            }
            (_, Asked::TextDocumentDocumentHighlight) => {
                self.at_once(request, |_, view, asked| Ok(uses::highlights(view, asked)))
            }
            (_, Asked::TextDocumentPrepareRename) => {
                self.at_once(request, |_, view, asked| uses::prepare_rename(view, asked))
            }
            (_, Asked::TextDocumentDefinition) => self.at_once(request, uses::definition),
            (_, Asked::TextDocumentReferences) => self.at_once(request, uses::references),
            (_, Asked::TextDocumentRename) => self.at_once(request, uses::rename),
            (_, Asked::TextDocumentCodeAction) => self.by_worker(Worker::Diagnostics, request, answers::fixes),
            (_, Asked::TextDocumentInlayHint) => self.by_worker(Worker::Bounds, request, answers::hints),
            _ => refuse(ErrorCode::MethodNotFound, "the server has no such method"),
        }
    }

    /// Answers a request about a document. The result is null if that is not open, or too large to compile.
    fn at_once<P: DeserializeOwned, T: Serialize>(
        &mut self,
        request: Request,
        work: impl FnOnce(&Workspace, &View, P) -> Result<T, Failure>,
    ) -> Result<(), Failure> {
        let (snapshot, asked) = (self.workspace.current(&document(&request)?), parse(request.params)?);
        let view = || snapshot.as_ref()?.view().ok();
        self.client.answer(request.id, || view().map(|view| work(&self.workspace, view, asked)).transpose());
        Ok(())
    }

    fn by_worker<P: DeserializeOwned + Send + 'static, T: Serialize + 'static>(
        &mut self,
        worker: Worker,
        request: Request,
        work: fn(&View, P) -> T,
    ) -> Result<(), Failure> {
        let (snapshot, asked) = (self.workspace.current(&document(&request)?), parse(request.params)?);
        self.later(worker, move |client| {
            client.answer(request.id, || {
                let Some(snapshot) = snapshot else { return Ok(None) };
                let found = snapshot.while_current(|view| view.ok().map(|view| work(view, asked)));
                found.ok_or_else(|| Failure(ErrorCode::ContentModified, "the document has changed".to_owned()))
            });
        });
        Ok(())
    }

    fn initialize(&mut self, Request { id, params, .. }: Request) -> Result<(), Failure> {
        self.stage = Stage::Running;
        self.workspace.abilities = Abilities::read(&params["capabilities"]);
        let folders = params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        self.workspace.folders =
            folders.chain([&params["rootUri"]]).filter_map(|uri| uri::to_path(&uri.as_str()?.into())).collect();
        let capabilities = json!({
            "positionEncoding": self.workspace.abilities.encoding.name(),
            "textDocumentSync": {"openClose": true, "change": lsp::TextDocumentSyncKind::Full, "save": true},
            "completionProvider": {"triggerCharacters": [".", "\""]},
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": {"prepareProvider": true},
            "documentSymbolProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": {"codeActionKinds": [lsp::CodeActionKind::QuickFix]},
            "inlayHintProvider": true,
        });
        let about = json!({"name": "tollgate", "version": env!("CARGO_PKG_VERSION")});
        self.client.answer(id, || Ok(json!({"capabilities": capabilities, "serverInfo": about})));
        self.configure(&params["initializationOptions"]);
        Ok(())
    }

    fn hear(&mut self, Notification { method, params }: Notification) -> Result<(), Failure> {
        match Told::from(&*method) {
            Told::Initialized => {
                self.watch_files();
                self.ask_for_settings();
            }
            Told::TextDocumentDidOpen => {
                let lsp::DidOpenTextDocumentParams { text_document: opened } = parse(params)?;
                self.workspace.set_text(opened.uri, opened.version, opened.text);
            }
            Told::TextDocumentDidChange => self.workspace.change(parse(params)?),
            Told::TextDocumentDidClose => {
                let uri = parse::<lsp::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.workspace.close(&uri);
                let cleared = lsp::PublishDiagnosticsParams { uri, version: None, diagnostics: Vec::new() };
                self.later(Worker::Diagnostics, |client| client.tell::<lsp::PublishDiagnosticsNotification>(cleared));
            }
            Told::TextDocumentDidSave | Told::WorkspaceDidChangeWatchedFiles => {
                self.configure(&self.settings.clone());
                self.workspace.look_at_files();
            }
            Told::WorkspaceDidChangeConfiguration => {
                self.configure(&params["settings"]);
                self.ask_for_settings();
            }
            _ => {}
        }
        Ok(())
    }

    fn watch_files(&self) {
        if self.workspace.abilities.watches_files {
            let watchers = ["**/*.toll", "**/*.schema.{json,yaml,yml}", "**/*declarations.{json,yaml,yml}"]
                .map(|pattern| json!({"globPattern": pattern}));
            let method = Told::WorkspaceDidChangeWatchedFiles.to_string();
            let registration =
                lsp::Registration { id: method.clone(), method, register_options: Some(json!({"watchers": watchers})) };
            self.client.ask::<lsp::RegistrationRequest>(lsp::RegistrationParams { registrations: vec![registration] });
        }
    }

    fn ask_for_settings(&mut self) {
        if self.workspace.abilities.gives_settings {
            let items = vec![lsp::ConfigurationItem { scope_uri: None, section: Some(SECTION.to_owned()) }];
            self.awaited = Some(self.client.ask::<lsp::ConfigurationRequest>(lsp::ConfigurationParams { items }));
        }
    }

    /// Takes settings, which editors send with or without their section around them. With none, the last ones hold.
    fn configure(&mut self, sent: &Value) {
        let is_empty = sent.is_null() || *sent == json!({}) || *sent == json!([]);
        let written = sent.get(SECTION).unwrap_or(sent);
        let declarations = Settings::file_of_declarations(written).map(|named| self.workspace.declarations(named));
        if is_empty || *written == self.settings && declarations == self.declarations {
            return;
        }
        let (settings, complaints) = Settings::read(written, declarations.as_ref());
        if !complaints.is_empty() {
            self.client.warn(complaints.join("\n"));
        }
        (self.settings, self.declarations) = (written.clone(), declarations);
        self.workspace.configure(settings);
    }
}

fn parse<P: DeserializeOwned>(params: Value) -> Result<P, Failure> {
    serde_json::from_value(params).map_err(|error| Failure(ErrorCode::InvalidParams, error.to_string()))
}

fn document(request: &Request) -> Result<Uri, Failure> {
    Ok(parse::<lsp::TextDocumentIdentifier>(request.params["textDocument"].clone())?.uri)
}
