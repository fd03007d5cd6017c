//! `tollgate lsp`, as an editor drives it. What the answers say is tested in `tollgate-lsp`.

use std::collections::VecDeque;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::Folder;

/// Only keeps a broken server from hanging the tests.
const PATIENCE: Duration = Duration::from_secs(120);

struct Editor {
    folder: Folder,
    server: Child,
    messages: Receiver<Value>,
    /// Those that came while another was waited for.
    unread: VecDeque<Value>,
}

impl Editor {
    fn launch(folder: Folder) -> Self {
        let mut command = folder.command(&["lsp"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (mut output, (sender, messages)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            loop {
                let header: Vec<_> = output.by_ref().lines().take(2).map(Result::unwrap).collect();
                let Some(length) = header.first() else { return };
                let body = output.by_ref().take(length["Content-Length: ".len()..].parse().unwrap());
                let _ = sender.send(serde_json::from_reader(body).unwrap());
            }
        });
        Self { folder, server, messages, unread: VecDeque::new() }
    }

    fn start(folder: Folder, capabilities: Value) -> Self {
        let mut editor = Self::launch(folder);
        editor.ask("initialize", json!({"rootUri": editor.uri(""), "capabilities": capabilities}));
        editor.tell("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        let folder = self.folder.0.path().canonicalize().unwrap().display().to_string();
        format!("file://{folder}/{name}")
    }

    fn write(&mut self, body: &[u8]) {
        let input = self.server.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n", body.len()).and_then(|()| input.write_all(body)).unwrap();
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string().as_bytes());
    }

    fn wait_for(&mut self, is_meant: impl Fn(&Value) -> bool) -> Value {
        while !self.unread.iter().any(&is_meant) {
            self.unread.push_back(self.messages.recv_timeout(PATIENCE).unwrap());
        }
        self.unread.remove(self.unread.iter().position(is_meant).unwrap()).unwrap()
    }

    /// The result, or else the error.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).to_string().as_bytes());
        let answer = self.wait_for(|message| message["id"] == method);
        answer.get("result").unwrap_or(&answer["error"]).clone()
    }

    fn ask_at(&mut self, method: &str, name: &str, [line, character]: [u32; 2]) -> Value {
        let mut params =
            json!({"textDocument": {"uri": self.uri(name)}, "position": {"line": line, "character": character}});
        (params["newName"], params["context"]) =
            (json!("fresh"), json!({"includeDeclaration": true, "diagnostics": []}));
        params["range"] = json!({"start": params["position"], "end": params["position"]});
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn diagnostics(&mut self, uri: &str) -> Value {
        self.wait_for(|message| message["params"]["uri"] == uri)["params"]["diagnostics"].clone()
    }

    fn open_uri(&mut self, uri: &str, text: &str) -> Value {
        self.tell(
            "textDocument/didOpen",
            json!({"textDocument": {"uri": uri, "languageId": "tollgate", "version": 1, "text": text}}),
        );
        self.diagnostics(uri)
    }

    fn open(&mut self, name: &str, text: &str) -> Value {
        self.open_uri(&self.uri(name), text)
    }

    fn change(&mut self, name: &str, changes: Value) -> Value {
        self.tell(
            "textDocument/didChange",
            json!({"textDocument": {"uri": self.uri(name), "version": 2}, "contentChanges": changes}),
        );
        self.diagnostics(&self.uri(name))
    }

    fn status(mut self) -> i32 {
        self.server.wait().unwrap().code().unwrap()
    }
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

#[test]
fn columns_are_utf_16_unless_the_editor_offers_another_encoding() {
    for (offered, column) in [(json!(null), 8), (json!(["utf-7", "utf-8"]), 13), (json!(["utf-32", "utf-16"]), 7)] {
        let mut editor = Editor::start(Folder::new(), json!({"general": {"positionEncodings": offered}}));
        assert_eq!(editor.open("a.toll", "'😀€é'+ nope")[0]["range"], range(0, column, column + 4));
    }
}

#[test]
fn a_bom_and_crlf_move_nothing_and_are_kept() {
    let mut editor = Editor::start(Folder::new(), json!({}));
    assert_eq!(editor.open("a.toll", "\u{feff}let a = 1\r\na+b\r\n")[0]["range"], range(1, 2, 3));
    assert_eq!(editor.change("a.toll", json!([{"range": range(1, 2, 3), "text": "a"}])), json!([]));
    assert_eq!(editor.ask_at("definition", "a.toll", [1, 2])[0]["range"], range(0, 5, 6));
    let line = json!({"start": {"line": 1, "character": 0}, "end": {"line": 2, "character": 0}});
    assert_eq!(editor.ask_at("formatting", "a.toll", [0, 0]), json!([{"range": line, "newText": "a + a\r\n"}]));
}

#[test]
fn the_schema_beside_a_script_is_read_and_followed() {
    let closed = "type: object\nadditionalProperties: false\nrequired: [total]\nproperties: {total: {type: integer}}\n";
    let mut editor = Editor::start(Folder::new().with("my rules/é #1.schema.yaml", closed), json!({}));
    let name = "my%20rules/%C3%A9%20%231.toll";
    assert_eq!(editor.open(name, "input.totl")[0]["range"], range(0, 6, 10));
    let fix = &editor.ask_at("codeAction", name, [0, 7])[0]["edit"]["changes"][editor.uri(name)];
    assert_eq!(fix, &json!([{"range": range(0, 6, 10), "newText": "total"}]));

    fs::write(editor.folder.0.path().join("my rules/é #1.schema.json"), "{\n\"type\": }").unwrap();
    editor.tell("workspace/didChangeWatchedFiles", json!({"changes": []}));
    let message = editor.diagnostics(&editor.uri(name))[0]["message"].to_string();
    assert!(message.contains("the schema cannot be used") && message.contains("#1.schema.json:2:"), "{message}");

    // An editor that watches no files learns of it with its next request.
    fs::write(editor.folder.0.path().join("my rules/é #1.schema.json"), r#"{"properties": {"totl": {}}}"#).unwrap();
    assert_eq!(editor.ask_at("completion", name, [0, 6])[0]["label"], "totl");
}

#[test]
fn settings_are_asked_for_or_sent() {
    let abilities = json!({"workspace": {"configuration": true, "inlayHint": {"refreshSupport": true}}});
    let mut editor = Editor::start(Folder::new(), abilities);
    assert_eq!(editor.open("a.toll", "vat(input.len())")[0]["range"], range(0, 0, 3));
    let asked = editor.wait_for(|message| message["params"]["items"][0]["section"] == "tollgate");
    let vat = json!({"parameters": ["n"], "price": 7, "returns": {"type": "null"}});
    let mut settings = json!({"declarations": {"functions": {"vat": vat}}});
    editor.write(json!({"jsonrpc": "2.0", "id": asked["id"], "result": [settings]}).to_string().as_bytes());
    assert_eq!(editor.diagnostics(&editor.uri("a.toll")), json!([]));
    editor.wait_for(|message| message["method"] == "workspace/inlayHint/refresh");

    editor.change("a.toll", json!([{"text": "str(input)"}]));
    assert!(
        editor.ask_at("inlayHint", "a.toll", [0, 0])[0]["label"].as_str().unwrap().starts_with("no bound: `input`")
    );
    (settings["maxInput"], settings["maxItems"]) = (json!(100), json!("many"));
    editor.tell("workspace/didChangeConfiguration", json!({"settings": {"tollgate": settings}}));
    let hint = &editor.ask_at("inlayHint", "a.toll", [0, 0])[0];
    assert!(hint["label"].as_str().unwrap().starts_with('≤') && hint["position"]["character"] == 10, "{hint}");
    assert!(editor.wait_for(|message| message["method"] == "window/showMessage").to_string().contains("maxItems"));
}

#[test]
fn declarations_are_read_from_a_file_and_again_when_that_changes() {
    let mut editor = Editor::start(Folder::new().with("host.yaml", "functions: {vat: {price: 7}}"), json!({}));
    editor.tell("workspace/didChangeConfiguration", json!({"settings": {"declarations": "host.yaml"}}));
    assert_eq!(editor.open("a.toll", "vat()"), json!([]));
    fs::write(editor.folder.0.path().join("host.yaml"), "functions: {tax: {price: 7}}").unwrap();
    editor.tell("workspace/didChangeWatchedFiles", json!({"changes": []}));
    assert_eq!(
        editor.diagnostics(&editor.uri("a.toll"))[0]["message"].as_str().unwrap().lines().next(),
        Some("unknown name `vat`")
    );
}

#[test]
fn a_module_is_read_from_the_editor_while_it_is_open() {
    let mut editor = Editor::start(Folder::new().with("lib/tax.toll", "\u{feff}\r\nlet rate = 25\r\n"), json!({}));
    assert_eq!(editor.open("rules/a.toll", "1"), json!([]));
    assert_eq!(editor.open("a.toll", "import 'lib/tax.toll' as tax\ntax.rate"), json!([]));
    assert_eq!(
        editor.ask_at("definition", "a.toll", [1, 5]),
        json!([{"uri": editor.uri("lib/tax.toll"), "range": range(1, 4, 8)}])
    );
    editor.open("lib/tax.toll", "let other = 25");
    assert_eq!(editor.diagnostics(&editor.uri("a.toll"))[0]["range"], range(1, 4, 8));
    editor.tell("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("lib/tax.toll")}}));
    assert_eq!(
        [editor.uri("lib/tax.toll"), editor.uri("a.toll")].map(|uri| editor.diagnostics(&uri)),
        [json!([]), json!([])]
    );
}

#[test]
fn a_rename_reaches_the_module_and_every_script_that_imports_it() {
    let folder = Folder::new().with("lib/tax.toll", "let rate = 25").with("lib/other.toll", "let rate = 1");
    let closed = "import '../lib/tax.toll' as t\nimport '../lib/other.toll' as o\no.rate + t.rate";
    let mut editor = Editor::start(folder.with("rules/closed.toll", closed), json!({}));
    editor.open("a.toll", "import 'lib/tax.toll' as tax\ntax.rate");
    let edit = |range| json!([{"range": range, "newText": "fresh"}]);
    let changes = json!({
        editor.uri("a.toll"): edit(range(1, 4, 8)),
        editor.uri("lib/tax.toll"): edit(range(0, 4, 8)),
        editor.uri("rules/closed.toll"): edit(range(2, 11, 15)),
    });
    assert_eq!(editor.ask_at("rename", "a.toll", [1, 5])["changes"], changes);
    assert_eq!(editor.ask_at("references", "a.toll", [1, 5]).as_array().unwrap().len(), 3);
}

#[test]
fn symbols_nest_only_for_an_editor_that_can_show_that() {
    for (nests, pointer) in [(true, "/0/children/1/name"), (false, "/2/name")] {
        let abilities = json!({"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": nests}}});
        let mut editor = Editor::start(Folder::new(), abilities);
        editor.open("a.toll", "struct A(x, y)");
        assert_eq!(editor.ask_at("documentSymbol", "a.toll", [0, 0]).pointer(pointer).unwrap(), "y");
    }
}

#[test]
fn any_uri_and_any_text_may_be_opened() {
    let mut editor = Editor::start(Folder::new(), json!({}));
    for uri in
        ["untitled:Untitled-1", "", "file:///", "file:///%ff%00", "file:///a%00b.toll", "git:/a b.toll?{\"ref\":1}"]
    {
        assert_eq!(editor.open_uri(uri, "nope")[0]["range"], range(0, 0, 4), "{uri}");
    }
    assert!(editor.open("big.toll", &" ".repeat((4 << 20) + 1))[0]["message"].as_str().unwrap().contains("4 MiB"));
    assert_eq!(
        [editor.ask_at("formatting", "big.toll", [0, 0]), editor.ask_at("inlayHint", "shut.toll", [9, 9])],
        [Value::Null, Value::Null]
    );
    let halves = r#"{"method": "textDocument/didOpen", "params": {"textDocument":
        {"uri": "a:", "languageId": "", "version": 1, "text": "r'\ud83d \ud83d\ude00 \\ud83d \ude00' + nope"}}}"#;
    editor.write(halves.as_bytes());
    assert_eq!(editor.diagnostics("a:")[0]["range"], range(0, 19, 23));
}

#[test]
fn a_bad_message_is_answered_and_the_session_goes_on() {
    let mut editor = Editor::launch(Folder::new());
    assert_eq!(editor.ask("shutdown", Value::Null)["code"], -32002);
    assert_eq!(editor.ask("initialize", Value::Null)["serverInfo"]["name"], "tollgate");
    let deep = "[".repeat(100_000);
    let bad: [(&[u8], _); 6] = [
        (b"{", -32700),
        (b"\xff\\u", -32700),
        (deep.as_bytes(), -32700),
        (b"[1, \"exit\"]", -32600),
        (br#"{"id": 1, "method": 2}"#, -32600),
        (br#"{"id": 99999999999, "method": "shutdown"}"#, -32600),
    ];
    for (body, code) in bad {
        editor.write(body);
        assert_eq!(editor.wait_for(|message| message["error"].is_object())["error"]["code"], code);
    }
    editor.tell("textDocument/didOpen", json!(5));
    editor.tell("$/unheardOf", Value::Null);
    let codes =
        ["textDocument/hover", "unheardOf", "initialize"].map(|method| editor.ask(method, json!([]))["code"].clone());
    assert_eq!(codes, [-32602, -32601, -32600]);
    assert_eq!(editor.ask("shutdown", Value::Null), Value::Null);
    assert_eq!(editor.ask("textDocument/hover", Value::Null)["code"], -32600);
    editor.tell("exit", Value::Null);
    assert_eq!(editor.status(), 0);
}

#[test]
fn the_status_says_how_a_session_ended() {
    assert_eq!(Editor::start(Folder::new(), json!({})).status(), 1);
    for start in ["hello\n", "Content-Length: -1\r\n\r\n", "Content-Type: a\r\n\r\n{}"] {
        Folder::new().piping(&["lsp"], start).fails(2, &["Content-Length"]);
    }
    assert!(
        Folder::new().piping(&["lsp", "--stdio"], "Content-Length: 999999999999999\r\n\r\n{}").out.contains("32 MiB")
    );
}
