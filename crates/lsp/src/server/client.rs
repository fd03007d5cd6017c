//! The editor at the other end: what it can do, and the way to write to it from any thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::Sender;

use gen_lsp_types::{MessageType, Notification, Request, ShowMessageNotification, ShowMessageParams};
use lsp_server::{ErrorCode, Message, RequestId, Response};
use serde::Serialize;
use serde_json::Value;

use super::lines::Encoding;
use super::wire::Packet;

/// Why a request has no result.
pub(super) struct Failure(pub ErrorCode, pub String);

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self(ErrorCode::RequestFailed, reason)
    }
}

/// The few of a client's capabilities that matter. Each is read alone, so that an oddity elsewhere does no harm.
#[derive(Clone, Copy, Default)]
pub(super) struct Abilities {
    pub encoding: Encoding,
    pub markdown_in_hovers: bool,
    pub markdown_in_completions: bool,
    pub nests_symbols: bool,
    pub gives_settings: bool,
    pub watches_files: bool,
    pub refreshes_hints: bool,
}

impl Abilities {
    pub fn read(capabilities: &Value) -> Self {
        let has = |pointer| capabilities.pointer(pointer) == Some(&Value::Bool(true));
        let list = |pointer| capabilities.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let named = |name: &Value| Encoding::ALL.into_iter().find(|encoding| name == encoding.name());
        Self {
            encoding: list("/general/positionEncodings").find_map(named).unwrap_or_default(),
            markdown_in_hovers: list("/textDocument/hover/contentFormat").any(|format| format == "markdown"),
            markdown_in_completions: list("/textDocument/completion/completionItem/documentationFormat")
                .any(|format| format == "markdown"),
            nests_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            gives_settings: has("/workspace/configuration"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
        }
    }
}

/// Nothing here waits for the editor to read.
pub(super) struct Client {
    outbox: Sender<Packet>,
    requests: AtomicI32,
}

impl Client {
    pub fn new(outbox: Sender<Packet>) -> Self {
        Self { outbox, requests: AtomicI32::new(0) }
    }

    pub fn send(&self, packet: Packet) {
        // If the writer has gone, so has the editor, and the input is about to end.
        let _ = self.outbox.send(packet);
    }

    pub fn tell<N: Notification>(&self, params: N::Params) {
        self.send(Ok(lsp_server::Notification::new(N::METHOD.into(), params).into()));
    }

    pub fn ask<R: Request>(&self, params: R::Params) -> RequestId {
        let id = RequestId::from(self.requests.fetch_add(1, Ordering::Relaxed));
        self.send(Ok(lsp_server::Request::new(id.clone(), R::METHOD.into(), params).into()));
        id
    }

    pub fn warn(&self, message: String) {
        self.tell::<ShowMessageNotification>(ShowMessageParams { kind: MessageType::Warning, message });
    }

    pub fn refuse(&self, id: RequestId, Failure(code, message): Failure) {
        self.send(Ok(Response::new_err(id, code as i32, message).into()));
    }

    /// Answers a request, whatever becomes of the work.
    pub fn answer<T: Serialize>(&self, id: RequestId, work: impl FnOnce() -> Result<T, Failure>) {
        match survive(work).unwrap_or_else(|| Err(Failure(ErrorCode::InternalError, BUG.to_owned()))) {
            Ok(result) => self.send(Ok(Message::Response(Response::new_ok(id, result)))),
            Err(failure) => self.refuse(id, failure),
        }
    }
}

const BUG: &str = "this is a bug in Tollgate; the server's standard error says where";

/// A panic is a bug, but one that should cost an answer and not the session. Snapshots never change, so none is left half done.
pub(super) fn survive<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
