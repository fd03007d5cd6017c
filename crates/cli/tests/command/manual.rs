//! The `console` blocks of the manual are what the command shows. `TOLLGATE_BLESS=1` rewrites them.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tollgate::Session;

const OPENING: &str = "```console\n";

pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// The words of a command line, in which single quotes hold one together.
fn words(command: &str) -> impl Iterator<Item = &str> {
    let parts = command.split('\'').enumerate();
    parts.flat_map(|(index, part)| if index % 2 == 0 { part.split_whitespace().collect() } else { vec![part] })
}

/// Both of the command's streams, as a terminal would mix them.
fn shown(command: &str, entries: &str) -> String {
    let [mut screen, mut typed] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    std::io::Write::write_all(&mut typed, entries.as_bytes()).and_then(|()| typed.rewind()).unwrap();
    let mut tollgate = Command::new(env!("CARGO_BIN_EXE_tollgate"));
    tollgate.current_dir(root()).args(words(command).skip(2)).stdin(typed);
    tollgate.stdout(screen.try_clone().unwrap()).stderr(screen.try_clone().unwrap()).status().unwrap();
    let mut text = String::new();
    screen.rewind().and_then(|()| screen.read_to_string(&mut text)).unwrap();
    text
}

/// A block anew, from its first line, which is the command, and the entries after its prompts.
fn replay(block: &str) -> String {
    let mut lines = block.lines();
    let command = lines.next().unwrap();
    let (mut entries, mut before) = (String::new(), shown(command, ""));
    let mut fresh = format!("{command}\n{before}");
    while let Some(mut entry) = lines.find_map(|line| line.strip_prefix("> ")).map(str::to_owned) {
        while !entry.starts_with(':') && Session::is_incomplete(&entry) {
            entry = format!("{entry}\n{}", lines.next().unwrap());
        }
        entries += &format!("{entry}\n");
        let after = shown(command, &entries);
        fresh += &format!("> {entry}\n{}", &after[before.len()..]);
        before = after;
    }
    fresh
}

fn read(name: &str) -> String {
    fs::read_to_string(root().join(name)).unwrap().replace("\r\n", "\n")
}

/// Fails unless a page of the manual is `fresh`.
pub fn keep_up_to_date(name: &str, fresh: &str) {
    if env::var_os("TOLLGATE_BLESS").is_some() {
        return fs::write(root().join(name), fresh).unwrap();
    }
    let page = read(name);
    let first = page.lines().zip(fresh.lines()).find(|(old, new)| old != new);
    assert!(page == fresh, "{name} is out of date at {first:?}; run this test with TOLLGATE_BLESS=1");
}

#[test]
fn the_transcripts_are_real() {
    for (name, transcripts) in [
        ("docs/command.md", 3),
        ("docs/exploring.md", 3),
        ("docs/testing.md", 1),
        ("docs/checking.md", 1),
        ("docs/schemas.md", 2),
    ] {
        let page = read(name);
        let mut parts = page.split(OPENING);
        let mut fresh = parts.next().unwrap().to_owned();
        for part in parts {
            let (block, prose) = part.split_once("```").unwrap();
            fresh += &format!("{OPENING}{}```{prose}", replay(block));
        }
        assert_eq!(fresh.matches(OPENING).count(), transcripts, "{name}");
        keep_up_to_date(name, &fresh);
    }
}
