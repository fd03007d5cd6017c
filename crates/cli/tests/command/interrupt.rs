//! Ctrl-C during a run.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::thread;

use serde_json::Value;

use crate::Folder;

const SPIN: &str = "while true { budget(100, () => 1) }";

/// Presses Ctrl-C once the command has written a line, and gives all that it wrote. Its input stays open.
fn interrupted(words: &[&str], input: &str) -> (String, String) {
    let folder = Folder::new();
    let mut command = folder.command(&[words, &["--limit", "none"]].concat());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let (mut stdout, mut out) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    thread::scope(|scope| {
        scope.spawn(|| stdin.write_all(input.as_bytes()));
        stdout.read_line(&mut out).unwrap();
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
        stdout.read_to_string(&mut out).unwrap();
    });
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.signal(), Some(2));
    (out, String::from_utf8(ended.stderr).unwrap())
}

#[test]
fn a_run_keeps_what_it_printed_and_says_where_it_was() {
    // The second line pushes the first out of the buffer, and stays there itself.
    let (out, err) =
        interrupted(&["run", "-e", &format!("let line = 'x'.repeat(20_000); print(line); print(line)\n{SPIN}")], "");
    assert_eq!(out.lines().map(str::len).collect::<Vec<_>>(), [20_000; 2]);
    assert!(err.contains("the run was interrupted") && err.contains("<code>:"), "{err}");
}

#[test]
fn a_profile_shows_the_run_so_far() {
    let (out, err) = interrupted(
        &["profile", "-e", &format!("let line = 'x'.repeat(20_000); print(line); print(line)\n{SPIN}")],
        "",
    );
    assert!(out.contains("\ncost ") && err.contains("the run was interrupted"), "{err}");
}

#[test]
fn a_batch_keeps_every_result_before_the_line_that_it_cuts_short() {
    // The third result pushes the first two out of the chunk's buffer.
    let script = format!("if input == 0 {{ {SPIN} }}\n'x'.repeat(input)");
    let (out, err) = interrupted(&["run", "-e", &script, "--lines", "-j", "2"], "1\n600000\n600000\n0\n5\n");
    assert_eq!(out.lines().map(str::len).collect::<Vec<_>>(), [3, 600_002, 600_002]);
    assert!(err.contains("<stdin>:4: ") && err.contains("interrupted"), "{err}");

    let (out, _) = interrupted(&["run", "-e", &script, "--lines", "-j", "2", "--json"], "1\n600000\n600000\n0\n5\n");
    let reports: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((reports.len(), reports[3]["error"]["kind"].as_str()), (4, Some("cancelled")));
}

#[test]
fn a_batch_that_waits_for_input_ends() {
    assert_eq!(interrupted(&["run", "-e", "input", "--lines"], "1\n"), ("1\n".to_owned(), String::new()));
}
