//! `tollgate repl`, mostly through a pipe.

use crate::{Folder, Ran};

/// What a session shows, without the costs.
fn session(folder: &Folder, entries: impl Into<Vec<u8>>) -> Ran {
    let ran = folder.piping(&[], entries);
    let values = ran.out.lines().map(|line| line.split("// cost ").next().unwrap().trim_end());
    Ran { out: values.filter(|value| !value.is_empty()).map(|value| format!("{value}\n")).collect(), ..ran }
}

#[test]
fn an_entry_shows_its_value_and_the_cost_of_a_run() {
    let folder = Folder::new();
    let cost = &folder.tollgate(&["run", "-e", "[1, 'a']", "--json"]).report()["cost"];
    folder.piping(&["repl"], "[1, 'a']\n").prints(&format!("[1, \"a\"]  // cost {cost}\n"));
    session(&folder, "var n = null\nn\nn = 1\nfor _ in 0..2 {}\nprint(n)").prints("null\n1\nnull\n");
}

#[test]
fn entries_span_lines_however_the_text_was_saved() {
    let entries = "fn f(n) {\n\n  n +\n  1\n}\n\n[f(1),\n  2,\n  3]\n'a\nb'\n:quit\n4\n";
    for text in [entries.to_owned(), format!("\u{feff}{}", entries.replace('\n', "\r\n"))] {
        session(&Folder::new(), text).prints("[2, 2, 3]\n\"a\\nb\"\n");
    }
}

#[test]
fn the_session_outlives_every_kind_of_mistake() {
    let entries =
        b"let n = 7\n1 +* 2\n[][0]\n:limit 1k\nwhile true {}\n:limit x\n:hlep\n:load\n:load gone\n\xff\nn\n[1,";
    let ran = session(&Folder::new(), *entries);
    assert_eq!(ran.out, "an entry may cost 1,000\n7\n");
    ran.fails(
        0,
        &["<entry 2>:1:4", "outside a list", "`:limit N`", "whole number", "`:help`?", "`:load FILE`", "gone"],
    );
    ran.fails(0, &["<stdin>:10:1", "never closed"]);
}

#[test]
fn files_are_loaded_and_a_reset_forgets_them() {
    let folder = Folder::new()
        .with("my rules/main.toll", "import 'tax.toll' as tax\nfn gross() { input.net + tax.rate }")
        .with("my rules/tax.toll", "let rate = 25")
        .with("order.json", "\u{feff}{\"net\": 100}")
        .with("bad.json", "{\n,");
    let entries = ":load my rules/main.toll\n:input 'order.json'\n:input bad.json\ngross()\n:reset\ninput\ngross()";
    let ran = session(&folder, entries);
    assert_eq!(ran.out, "125\nnull\n");
    ran.fails(0, &["bad.json:2:1", "unknown name `gross`"]);
    assert!(folder.piping(&["repl", "--input", "order.json"], "input.net").out.starts_with("100  // cost"));
}

#[test]
fn commands_look_into_entries() {
    let shows = |command: &str, part: &str| {
        let ran = session(&Folder::new(), format!("fn twice(m) {{ m.n * 2 }}\ntwice({{n: 1}})\n{command}\n"));
        assert!(ran.out.contains(part) && ran.err.is_empty(), "{ran:#?}");
    };
    shows(":help", ":profile CODE");
    shows(":help round", "round(x, digits?)");
    shows(":profile [\n{n: 1}].map(twice)", "twice        <entry 1>:1:4");
    shows(":estimate twice({n: 1})", "bound");
    shows(":ir twice(1)", "frequency 1");
    shows(":bytecode twice(1)", "registers");
    shows(":caches", "monomorphic");
}

#[test]
fn a_long_value_is_clipped_and_cannot_steer_the_terminal() {
    let ran = session(&Folder::new(), "(0..5000).to_list()\n'\\u001b[2J\\u009b\\u202e'");
    assert!(ran.out.ends_with("  … 4,900 more\n]\n\"\\u001b[2J\u{fffd}\u{fffd}\"\n"), "{ran:#?}");
}

#[test]
fn help_describes_the_session_and_the_other_subcommands() {
    let ran = Folder::new().tollgate(&["--help"]);
    assert!(ran.out.contains("entry by entry") && ran.out.contains("by line and by scope"), "{ran:#?}");
}

#[test]
fn the_ways_of_other_consoles_lead_to_the_right_command() {
    for (entry, told) in [
        ("exit", "`:quit`"),
        ("quit()", "`:quit`"),
        (":exit", "`:quit`?"),
        ("help", "`:help`"),
        (":l 5", "`:limit`, `:load`"),
    ] {
        session(&Folder::new(), entry).fails(0, &[told]);
    }
    session(&Folder::new(), "let exit = 4\nexit").prints("4\n");
}

#[test]
#[cfg(unix)]
fn a_tilde_is_the_home_folder() {
    let folder = Folder::new().with("home/a.toll", "6 * 7");
    let mut command = assert_cmd::Command::from_std(folder.command(&[]));
    let shown = command.env("HOME", folder.0.path().join("home")).write_stdin(":load ~/a.toll").output().unwrap();
    assert!(shown.stdout.starts_with(b"42  // cost"), "{shown:?}");
}

#[test]
fn help_knows_types_and_keywords() {
    for (word, parts) in [
        ("string", ["starts_with(part)", "The number of characters."]),
        ("time", ["time(value, format?)", "in_zone(name)"]),
        ("match", ["first arm that fits", "_ => "]),
        ("??", ["gives a default", "?."]),
    ] {
        let ran = session(&Folder::new(), format!(":help {word}"));
        assert!(parts.iter().all(|part| ran.out.contains(part)) && ran.err.is_empty(), "{ran:#?}");
    }
}

#[test]
fn a_line_that_would_go_on_from_the_last_entry_says_how_to_write_it() {
    session(&Folder::new(), "[1]\n  .len()").fails(0, &["cannot start with `.`", "end the line before with the `.`"]);
    session(&Folder::new(), "if true { 1 }\nelse { 2 }").fails(0, &["write `} else {` on one line"]);
    session(&Folder::new(), "true\n&& false").fails(0, &["end the line before with the `&&`"]);
    session(&Folder::new(), "[1].\nlen()\n(if false { 1 }\nelse { 2 }\n)\n([3]\n.len())").prints("1\n2\n1\n");
    session(&Folder::new(), "elsewhere").fails(0, &["unknown name"]);
}

#[test]
fn a_leap_day_with_no_year_says_what_it_needs() {
    session(&Folder::new(), "time('02-29', '%m-%d')").fails(0, &["1970, which has no 29 February"]);
}

#[test]
#[cfg(unix)]
fn output_that_is_redirected_has_no_prompts_or_escapes_though_a_terminal_gives_the_entries() {
    use std::io::Write;

    let (folder, terminal) = (Folder::new(), nix::pty::openpty(None, None).unwrap());
    let mut keyboard = std::fs::File::from(terminal.master);
    let entries = "[1,\n'a']\n:quit\n";
    keyboard.write_all(entries.as_bytes()).unwrap();
    let mut command = folder.command(&["repl"]);
    command.env("TERM", "xterm").env("XDG_STATE_HOME", folder.0.path()).env_remove("NO_COLOR");
    let shown = command.stderr(terminal.slave.try_clone().unwrap()).stdin(terminal.slave).output().unwrap();
    let out = String::from_utf8(shown.stdout).unwrap();
    assert!(shown.status.success() && out.starts_with("[1, \"a\"]  // cost"), "{out:?}");
    assert_eq!(out, folder.piping(&["repl"], entries).out);
}
