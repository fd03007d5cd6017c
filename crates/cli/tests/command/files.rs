//! Scripts, modules and inputs as people save them.

use crate::{Folder, tollgate};

#[test]
fn a_bom_and_crlf_change_nothing() {
    let folder = Folder::new()
        .with("a.toll", "\u{feff}#!/usr/bin/env tollgate\r\nlet x = input.a\r\n\r\nx + 1\r\n")
        .with("a.json", "\u{feff}{\r\n\"a\": 1\r\n}\r\n\r\n");
    folder.tollgate(&["run", "a.toll", "--input", "a.json"]).prints("2\n");
}

#[test]
fn a_dash_is_standard_input() {
    Folder::new().piping(&["run", "-"], "6 * 7").prints("42\n");
    Folder::new().piping(&["run", "-e", "input[1]", "--input", "-"], "[1, 2]").prints("2\n");
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_cause() {
    let folder = Folder::new().with("latin.toll", b"1\n'caf\xe9'").with("cut.json", "{\n\"a\": [1,").with("sub/x", "");
    tollgate(&["run", "gone.toll"]).fails(2, &["gone.toll: cannot read"]);
    folder.tollgate(&["run", "sub"]).fails(2, &["sub: cannot read"]);
    folder.tollgate(&["run", "latin.toll"]).fails(2, &["latin.toll:2:5", "UTF-8"]);
    folder.tollgate(&["run", "-e", "1", "--input", "cut.json"]).fails(2, &["cut.json:2:8", "invalid JSON"]);
    folder.piping(&["run", "-e", "1", "--input", "-"], "{}\n{}\n").fails(2, &["<stdin>:2:1", "--lines"]);
}

#[test]
fn a_huge_file_is_refused_unread() {
    let folder = Folder::new();
    std::fs::File::create(folder.0.path().join("huge")).unwrap().set_len(300 << 20).unwrap();
    folder.tollgate(&["run", "huge"]).fails(3, &["huge", "4 MiB"]);
    folder.tollgate(&["run", "-e", "import 'huge' as huge"]).fails(3, &["huge", "4 MiB"]);
    folder.tollgate(&["run", "-e", "1", "--input", "huge"]).fails(4, &["huge", "--memory"]);
}

#[test]
fn imports_are_relative_to_the_importer_and_run_once() {
    let folder = Folder::new()
        .with("app/main.toll", "import 'lib/tax.toll' as tax\nimport './rate.toll' as rate\ntax.on(8) + rate.percent")
        .with("app/lib/tax.toll", "import '../rate.toll' as rate\nfn on(net) { net * rate.percent }")
        .with("app/rate.toll", "print('once')\nlet percent = 25");
    folder.tollgate(&["run", "app/main.toll"]).prints("once\n225\n");
    folder.tollgate(&["run", "-e", "import 'app/rate.toll' as rate; rate.percent"]).prints("once\n25\n");
    folder.tollgate(&["run", "-e", "import 'app' as app"]).fails(3, &["app is not a file"]);
    folder.tollgate(&["run", "-e", "import 'gone.toll' as gone"]).fails(3, &["cannot import \"gone.toll\""]);
}

#[test]
fn the_main_script_is_known_in_a_cycle() {
    let folder = Folder::new().with("a.toll", "import 'sub/b.toll' as b").with("sub/b.toll", "import '../a.toll' as a");
    folder.tollgate(&["run", "./a.toll"]).fails(3, &["cycle, ./a.toll → sub"]);
}

#[test]
fn a_lone_cr_ends_a_line() {
    let folder = Folder::new().with("a.toll", "// a comment\rlet text = 'a\rb'\r[text]\r").with("b.toll", "1\r\rnope");
    folder.tollgate(&["run", "a.toll"]).prints("[\"a\\nb\"]\n");
    folder.tollgate(&["run", "b.toll"]).fails(3, &["b.toll:3:1"]);
}

#[test]
fn another_encoding_is_named_as_the_cause() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let folder = Folder::new()
        .with("marked", utf16("\u{feff}{}\n{}\n"))
        .with("unmarked", utf16("{}\n{}\n"))
        .with("latin", b"{\"title\": \"caf\xe9\"}");
    for file in ["marked", "unmarked", "latin"] {
        let import = format!("import '{file}' as module");
        let uses: [&[&str]; 4] = [
            &["run", file],
            &["run", "-e", &import],
            &["run", "-e", "1", "--input", file],
            &["run", "-e", "1", "--input", file, "--lines"],
        ];
        for ran in uses.map(|words| folder.tollgate(words)) {
            assert!(ran.status >= 2 && ran.out.is_empty() && ran.err.contains("UTF-8"), "{ran:#?}");
        }
    }
    folder.tollgate(&["estimate", "-e", "1", "--schema", "marked"]).fails(2, &["marked:1:1", "UTF-8"]);
    folder.tollgate(&["estimate", "-e", "1", "--schema", "latin"]).fails(2, &["latin:1:15", "UTF-8"]);
}

#[test]
fn what_is_not_json_is_quoted() {
    for (text, told) in [
        ("// prices\n{}", ":1:1: invalid JSON: expected value, found `//`"),
        ("{\n\"é\": NaN, \"b\": 1}", ":2:6: invalid JSON: expected value, found `NaN`"),
        ("\u{feff}{'a': 1}", ":1:2: invalid JSON: key must be a string, found `'a'`"),
        ("[1,\u{a0}2]", ":1:4: invalid JSON: expected value, found the unusual space U+00A0"),
        ("{}\r{}\r", "invalid JSON: its lines end in a lone CR"),
        (" \r\n", "invalid JSON: the text is empty"),
    ] {
        Folder::new().piping(&["run", "-e", "1", "--input", "-"], text).fails(2, &[told]);
    }
}
