//! The scripts under `scripts/` and in the manual, each in every mode.
//!
//! `// => text` stands for a line that the script prints, and `// error: kind` is on the line where it stops.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use tollgate_bytecode::{Options, Program};
use tollgate_cost::PriceList;
use tollgate_ir::Host;
use tollgate_tests::{Limits, Mode, Script, check_explained, check_modes};

use crate::check_each;

/// Finds modules beside their importers.
struct Files;

impl Host for Files {
    fn locate(&self, path: &str, importer: &str) -> Result<String, String> {
        let found = Path::new(importer).with_file_name(path).canonicalize();
        found.map(|path| path.display().to_string()).map_err(|error| error.to_string())
    }

    fn load(&self, name: &str) -> Result<String, String> {
        fs::read_to_string(name).map_err(|error| error.to_string())
    }
}

fn scripts(folder: &str) -> impl Iterator<Item = (String, PathBuf)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts").join(folder).canonicalize().unwrap();
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toll"));
    paths.sort();
    paths.into_iter().map(|path| (path.file_name().unwrap().display().to_string(), path))
}

/// A script that compiles, with the input that lies beside it, if one does.
fn load(path: &Path) -> Option<Script> {
    let mut script = Script::with_host(&path.display().to_string(), &fs::read_to_string(path).unwrap(), &Files).ok()?;
    script.input = fs::read_to_string(path.with_extension("input.json")).ok();
    Some(script)
}

fn check_file(path: PathBuf) {
    check_expectations(&path, &fs::read_to_string(&path).unwrap());
}

fn check_expectations(path: &Path, source: &str) {
    let lines = source.lines().filter_map(|line| line.split_once("// =>"));
    let printed: Vec<_> = lines.map(|(_, text)| text.strip_prefix(' ').unwrap_or(text)).collect();
    let stop = source.lines().zip(1..).find_map(|(text, line)| Some((text.split_once("// error: ")?.1.trim(), line)));
    match Script::with_host(&path.display().to_string(), source, &Files) {
        Err(error) => assert_eq!(Some((error.kind, error.line)), stop, "{}", error.message),
        Ok(script) => {
            let outcome = check_modes(&script, Limits::DEFAULT);
            assert_eq!(outcome.result.as_ref().err().map(|stop| (stop.kind, stop.line)), stop, "{outcome:?}");
            outcome.output.lines().zip(&printed).for_each(|(found, wanted)| assert_eq!(found, *wanted));
            assert_eq!(outcome.output.lines().count(), printed.len(), "lines of {:?}", outcome.output);
        }
    }
}

#[test]
fn language() {
    check_each(scripts("language"), check_file);
}

#[test]
fn engine() {
    check_each(scripts("engine"), check_file);
}

/// Only a very long program has packed functions, so here short ones are given them.
#[test]
fn packing_changes_nothing() {
    check_each(["language", "engine", "rules"].into_iter().flat_map(scripts), |path| {
        let Some(plain) = load(&path) else { return };
        let wanted = plain.run(Mode::DEFAULT, Limits::DEFAULT);
        for as_dense in [false, true] {
            let mut program = Program::new(PriceList::V1, Options::default());
            program.ir.pack_everything(as_dense);
            let source = fs::read_to_string(&path).unwrap();
            let mut packed = Script::added_to(program, &path.display().to_string(), &source, &Files).unwrap();
            packed.input.clone_from(&plain.input);
            let found = packed.run(Mode::DEFAULT, Limits::DEFAULT);
            assert!(
                found == wanted || found.kind().zip(wanted.kind()) == Some(("memory", "memory")),
                "{found:?}, not {wanted:?}"
            );
        }
    });
}

#[test]
fn explaining_changes_nothing() {
    check_each(["language", "engine", "rules"].into_iter().flat_map(scripts), |path| {
        let Some(plain) = load(&path) else { return };
        let source = fs::read_to_string(&path).unwrap();
        let mut explained = Script::explained(&path.display().to_string(), &source, &Files).unwrap();
        explained.input.clone_from(&plain.input);
        check_explained(&plain, &explained, Limits::DEFAULT);
    });
}

#[test]
fn manual() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let files = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let mut blocks = Vec::new();
    for page in pages.chain([root.join("README.md"), root.join("crates/cli/src/guide/text.md")]) {
        for (index, rest) in fs::read_to_string(&page).unwrap().split("```toll\n").skip(1).enumerate() {
            let (block, _) = rest.split_once("```").unwrap();
            blocks.push((format!("{}, script {}", page.display(), index + 1), block.to_owned()));
        }
    }
    check_each(blocks, |block| check_expectations(&root, &block));
}

#[test]
fn rules() {
    check_each(scripts("rules"), |path| {
        let result = check_modes(&load(&path).unwrap(), Limits::DEFAULT).result.unwrap();
        let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(parse(&result), parse(&fs::read_to_string(path.with_extension("expected.json")).unwrap()));
    });
}

/// New scripts add lines. A number that changes while its script does not breaks the promise that a released price
/// never does.
#[test]
fn costs_under_v1() {
    let mut table = String::new();
    for folder in ["language", "engine", "rules"] {
        for (name, script) in scripts(folder).filter_map(|(name, path)| Some((name, load(&path)?))) {
            let outcome = script.run(Mode::DEFAULT, Limits::DEFAULT);
            if outcome.kind() != Some("memory") {
                writeln!(table, "{:>10}  {folder}/{name}", outcome.cost).unwrap();
            }
        }
    }
    insta::assert_snapshot!(table);
}
