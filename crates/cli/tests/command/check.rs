//! `tollgate check`

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use tollgate::{Diagnostic, Engine, Schema};

use crate::manual::root;
use crate::{Folder, tollgate};

#[test]
fn nothing_is_run_and_a_warning_is_no_failure() {
    tollgate(&["check", "-e", "print(1); while true {}"]).prints("");
    tollgate(&["check", "-e", "let unused = 1"]).fails(0, &["warning:", "unused"]);
}

#[test]
fn every_error_of_every_file_is_reported() {
    let folder = Folder::new().with("a.toll", "one\ntwo").with("b.toll", "1").with("c.toll", "let = 3");
    let ran = folder.tollgate(&["check", "a.toll", "gone.toll", "b.toll", "c.toll"]);
    ran.fails(3, &["a.toll:1:1", "a.toll:2:1", "gone.toll", "c.toll:1:5"]);
}

const ORDER: &str = "type: object\nadditionalProperties: false\nrequired: [total]\nproperties: {total: {type: number}}";

fn folder() -> Folder {
    Folder::new().with("order.yaml", ORDER).with("right.toll", "input.total").with("wrong.toll", "\n input.totl")
}

#[test]
fn a_mistake_fails_only_a_strict_check() {
    let folder = folder();
    folder.tollgate(&["check", "wrong.toll"]).prints("");
    folder.tollgate(&["check", "wrong.toll", "-s", "order.yaml"]).fails(0, &["wrong.toll:2:8", "did you mean `total`"]);
    folder.tollgate(&["check", "wrong.toll", "right.toll", "-s", "order.yaml", "--strict"]).fails(3, &["totl"]);
    folder.tollgate(&["check", "right.toll", "-s", "order.yaml", "--strict", "--max-items", "5"]).prints("");
    folder.tollgate(&["check", "-e", "let unused = 1", "--strict"]).fails(3, &["unused"]);
    folder.tollgate(&["check", "-e", "{}", "--result-schema", "order.yaml"]).fails(0, &["must have a field `total`"]);
    folder.tollgate(&["check", "right.toll", "-s", "gone.json"]).fails(2, &["gone.json"]);
    folder.tollgate(&["check", "-", "-s", "-"]).fails(2, &["standard input"]);
}

#[test]
fn json_has_a_row_for_all_that_is_wrong_with_any_file() {
    let folder = folder();
    assert_eq!(folder.tollgate(&["check", "right.toll", "--json"]).report(), json!({"ok": true, "diagnostics": []}));
    let row = json!({
        "severity": "warning", "message": "`input` has no field `totl`", "help": "did you mean `total`?",
        "file": "wrong.toll", "line": 2, "column": 8, "end_line": 2, "end_column": 12,
        "fix": {"text": "total", "file": "wrong.toll", "line": 2, "column": 8, "end_line": 2, "end_column": 12},
    });
    let words = ["check", "wrong.toll", "-s", "order.yaml", "--json", "--strict"];
    assert_eq!(folder.tollgate(&words[..5]).report(), json!({"ok": true, "diagnostics": [row]}));
    assert_eq!(folder.tollgate(&words).report(), json!({"ok": false, "diagnostics": [row]}));

    let ran = folder.tollgate(&["check", "-e", "nothing", "gone.toll", "--json"]);
    let report = ran.report();
    let rows: Vec<_> =
        report["diagnostics"].as_array().unwrap().iter().map(|it| json!([it["severity"], it["file"]])).collect();
    assert_eq!(
        (ran.status, &report["ok"], json!(rows)),
        (3, &json!(false), json!([["error", "<code>"], ["error", "gone.toll"]]))
    );
}

#[test]
fn fix_rewrites_the_named_files_and_reports_what_is_left() {
    let script = |module, field, method| {
        format!(
            "\u{feff}import 'lib.toll' as {module}\r\n[lib.a, str(input.{field}).{method}(), input.total + 'a']\r\n"
        )
    };
    let folder =
        folder().with("rule.toll", script("lib", "totl", "toUpperCase")).with("lib.toll", "let a = 'a'.uper()");
    let ran = folder.tollgate(&["check", "rule.toll", "-s", "order.yaml", "--fix"]);
    ran.fails(0, &["rule.toll: fixed 2 mistakes", "cannot apply `+`", "lib.toll:1:13"]);
    assert_eq!(
        [folder.read("rule.toll"), folder.read("lib.toll")],
        [script("lib", "total", "upper"), "let a = 'a'.uper()".into()]
    );

    let folder = folder.with("broken.toll", "let name = 'a'\nnmae.uper()");
    let report = folder.tollgate(&["check", "broken.toll", "--fix", "--json"]).report();
    assert_eq!(
        (report, folder.read("broken.toll")),
        (json!({"ok": true, "diagnostics": [], "fixed": 2}), "let name = 'a'\nname.upper()".into())
    );
    folder.tollgate(&["check", "-", "--fix"]).fails(2, &["--fix"]);
}

fn files_under(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { files_under(&path, ending) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|own| own == ending)).collect()
}

/// The lines of the repository's scripts that have a mistake on purpose, outside `try` and with no mark of an error.
const MEANT: [&str; 5] = [
    "if most < 0 { print(1 / 0",
    "lazy let unused = 1 / 0",
    "print(t == t, t == (lazy 1), t == 1)",
    "let mixed = [x => lazy ![",
    // It holds the bound of a regex that is compiled in a loop.
    r#"regex(r"\s+").replace(letter"#,
];

#[test]
fn the_right_scripts_of_the_repository_get_no_warning() {
    let folders = ["examples", "tests/scripts", "benches/programs", "crates/tollgate/tests/estimate/rules"];
    let paths = folders.into_iter().flat_map(|folder| files_under(&root().join(folder), "toll"));
    let mut scripts: Vec<_> = paths.map(|path| (fs::read_to_string(&path).unwrap(), path)).collect();
    for page in files_under(&root().join("docs"), "md").into_iter().chain([root().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap().replace("\r\n", "\n");
        let blocks = text.split("```toll\n").skip(1).map(|block| block.split("```").next().unwrap().to_owned());
        scripts.extend(blocks.map(|block| (block, page.clone())));
    }
    let (mut alarms, mut checked) = (Vec::new(), 0);
    for (text, path) in scripts {
        let modules = |name: &str| fs::read_to_string(path.with_file_name(name));
        let Ok(program) = Engine::new().compiler().modules(modules).compile("script", &text) else { continue };
        let schema =
            fs::read(path.with_extension("schema.json")).map_or(Schema::any(), |it| Schema::parse(it).unwrap());
        let report = program.check(&schema);
        let is_the_compilers = |it: &&Diagnostic| program.warnings().iter().any(|own| own.location() == it.location());
        for found in report.diagnostics().iter().filter(|it| !is_the_compilers(it)) {
            let line = text.lines().nth(found.location().line - 1).filter(|_| found.location().file == "script");
            let is_meant = |line: &str| ["// error", "// warning"].iter().chain(&MEANT).any(|mark| line.contains(mark));
            alarms.extend((!line.is_some_and(is_meant)).then(|| format!("{}: {found}", path.display())));
        }
        checked += 1;
    }
    assert!(alarms.is_empty() && checked > 150, "of {checked} scripts: {alarms:#?}");
    let words = ["check", "examples/discount.toll", "--schema", "examples/order.schema.yaml", "--strict"];
    assert!(Folder::new().command(&words).current_dir(root()).status().unwrap().success());
}
