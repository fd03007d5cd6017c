//! How long the language server takes over a script of 1,000 lines. It fails if a median is over 50 ms.
//!
//! Each time runs from sending a changed text to reading the answer, through pipes, so nothing is known beforehand and
//! the diagnostics of the same change are being found meanwhile.

use std::io::{self, BufReader, PipeReader, PipeWriter};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, thread};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};
use tollgate::{Resolver, Schema};
use tollgate_lsp::server::{Files, serve};

const TARGET: Duration = Duration::from_millis(50);
const ROUNDS: usize = 21;
const URI: &str = "file:///rules/order.toll";

/// Twenty lines of a rule, in which `#` stands for the number of the copy.
const PART: &str = r#"// The discount of campaign #.
fn worth_#(item) {
  let base = item.price * item.qty
  if item.qty >= # && item.sku.starts_with("A") {
    base * 0.9
  } else {
    base
  }
}

let chosen_# = input.items.filter(item => item.qty > # % 7)
var count_# = 0
for item in chosen_# {
  if item.sku.upper() != "X#" { count_# += item.qty }
}
let rate_# = match input.tier {
  "gold" => 0.2
  _ => 0.05
}
total += chosen_#.sum(worth_#) * rate_# + count_#
"#;

const ENDING: &str = "let last = input.items.filter(item => item.qty > 1)\nlast.sum(item => item.qty)\n";

fn schema() -> String {
    let item = json!({"type": "object", "required": ["sku", "qty", "price"], "properties": {
        "sku": {"type": "string", "maxLength": 16},
        "qty": {"type": "integer", "minimum": 0, "maximum": 99},
        "price": {"type": "number", "minimum": 0, "maximum": 9999}}});
    let properties =
        json!({"tier": {"enum": ["gold", "plain"]}, "items": {"type": "array", "maxItems": 200, "items": item}});
    json!({"type": "object", "required": ["tier", "items"], "properties": properties}).to_string()
}

struct OneSchema(String);

impl Files for OneSchema {
    fn schema_beside(&self, script: &Path) -> Option<PathBuf> {
        Some(script.with_extension("schema.json"))
    }

    fn schema(&self, _: &Path) -> Result<Schema, String> {
        Schema::parse(&self.0).map_err(|error| error.to_string())
    }

    fn declarations(&self, _: &Path) -> Result<Vec<u8>, String> {
        Err("there are none".to_owned())
    }

    fn script(&self, _: &Path) -> Option<String> {
        None
    }

    fn imports(&self, _: &str, _: Option<&Path>) -> Box<dyn Resolver> {
        Box::new(|_: &str| Err(io::ErrorKind::NotFound.into()))
    }
}

struct Editor {
    to: PipeWriter,
    from: BufReader<PipeReader>,
    version: i32,
}

impl Editor {
    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(&mut self.to).expect("the server reads");
    }

    fn read(&mut self) -> Message {
        Message::read(&mut self.from).ok().flatten().expect("the server writes")
    }

    /// Changes the text and asks about it, or with no method only waits for its diagnostics.
    fn time(&mut self, text: &str, method: Option<&str>, params: &Value) -> (Duration, Value) {
        self.version += 1;
        let change = json!({"textDocument": {"uri": URI, "version": self.version}, "contentChanges": [{"text": text}]});
        let (start, mut answer, mut published) = (Instant::now(), None, None);
        self.send(Notification::new("textDocument/didChange".into(), change));
        if let Some(method) = method {
            self.send(Request::new(self.version.into(), format!("textDocument/{method}"), params));
        }
        while published.is_none() || method.is_some() && answer.is_none() {
            match self.read() {
                Message::Response(response) => {
                    answer = Some((start.elapsed(), response.response_result.expect("it has a result")))
                }
                Message::Notification(told) if told.params["version"] == self.version => {
                    published = Some((start.elapsed(), told.params))
                }
                _ => {}
            }
        }
        answer.or(published).expect("one of them has come")
    }
}

fn main() -> io::Result<ExitCode> {
    let parts: String = (0..50).map(|copy| PART.replace('#', &copy.to_string())).collect();
    let script = format!("var total = 0\n{parts}print(total)\n{ENDING}");
    let (broken, last) = (format!("{script}[last, input."), script.lines().count() - 1);

    let ((input, to), (from, output)) = (io::pipe()?, io::pipe()?);
    thread::spawn(move || serve(BufReader::new(input), output, OneSchema(schema())));
    let mut editor = Editor { to, from: BufReader::new(from), version: 0 };
    editor.send(Request::new(0.into(), "initialize".into(), json!({"capabilities": {}})));
    let opened = json!({"textDocument": {"uri": URI, "languageId": "tollgate", "version": 0, "text": ""}});
    editor.send(Notification::new("textDocument/didOpen".into(), opened));
    editor.read();

    // Each answer must hold some words, so that no time is that of giving up.
    let untidy = script.replace(" = ", "=");
    let cases = [
        ("diagnostics", &script, None, [0, 0], "\"diagnostics\":[]"),
        ("diagnostics, broken", &broken, None, [0, 0], "never closed"),
        ("bounds", &script, Some("inlayHint"), [0, 0], "script ≤"),
        ("complete a name", &script, Some("completion"), [last, 2], "worth_49"),
        ("complete a field", &script, Some("completion"), [last, 22], "\"sku\""),
        ("complete, broken", &broken, Some("completion"), [last + 1, 13], "\"tier\""),
        ("hover, builtin", &script, Some("hover"), [last, 6], "Price"),
        ("hover, variable", &script, Some("hover"), [last, 2], "list"),
        // Every part of the script bears on `total`, so this analyses all of it.
        ("hover, whole script", &script, Some("hover"), [last - 2, 7], "float"),
        ("definition", &script, Some("definition"), [last, 2], "range"),
        ("references", &script, Some("references"), [0, 5], "range"),
        ("rename", &script, Some("rename"), [0, 5], "fresh"),
        ("symbols", &script, Some("documentSymbol"), [0, 0], "worth_49"),
        ("formatting", &untidy, Some("formatting"), [0, 0], "newText"),
    ];
    // Under `cargo test` it only shows that the answers are right.
    let rounds = if env::args().any(|argument| argument == "--bench") { ROUNDS } else { 1 };
    println!("{} lines, {rounds} rounds\n{:20} {:>10} {:>10}", last + 1, "", "median", "slowest");
    let mut is_met = true;
    for (name, text, method, [line, character], words) in cases {
        let params = json!({
            "textDocument": {"uri": URI}, "position": {"line": line, "character": character}, "newName": "fresh",
            "range": {"start": {"line": 0, "character": 0}, "end": {"line": last + 1, "character": 0}},
            "context": {"includeDeclaration": true},
        });
        let (mut times, answers): (Vec<_>, Vec<_>) = (0..rounds).map(|_| editor.time(text, method, &params)).unzip();
        assert!(answers[0].to_string().contains(words), "{name}: {:.300}", answers[0].to_string());
        times.sort();
        println!("{name:20} {:>10.1?} {:>10.1?}", times[rounds / 2], times[rounds - 1]);
        is_met &= rounds == 1 || times[rounds / 2] <= TARGET;
    }
    Ok(if is_met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
