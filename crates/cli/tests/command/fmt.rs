//! `tollgate fmt`

use crate::Folder;
use crate::manual::root;

const UNTIDY: &str = "let a = 1\nlet b=[ a ]";
const TIDY: &str = "let a = 1\nlet b = [a]\n";

#[test]
fn the_examples_are_formatted() {
    Folder::new().tollgate(&["fmt", "--check", root().join("examples").to_str().unwrap()]).prints("");
}

#[test]
fn files_are_rewritten_and_a_pipe_is_passed_on() {
    let folder = Folder::new().with("a.toll", UNTIDY).with("b.toll", format!("\u{feff}{}", TIDY.replace('\n', "\r\n")));
    folder.piping(&["fmt", "a.toll", "-", "b.toll"], UNTIDY).prints(TIDY);
    assert_eq!([folder.read("a.toll"), folder.read("b.toll")], [TIDY; 2]);
}

#[test]
fn a_folder_stands_for_its_scripts_that_are_not_hidden() {
    let names = ["r/deep/a.toll", "r/.old/a.toll", "r/a.txt"];
    let folder = names.iter().fold(Folder::new(), |folder, name| folder.with(name, UNTIDY));
    folder.tollgate(&["fmt", "r"]).prints("");
    assert_eq!(names.map(|name| folder.read(name)), [TIDY, UNTIDY, UNTIDY]);
}

#[test]
fn check_names_the_first_line_that_would_change_and_changes_nothing() {
    let folder = Folder::new().with("a.toll", UNTIDY).with("b.toll", TIDY);
    let ran = folder.piping(&["fmt", "--check", "a.toll", "b.toll", "-"], "1 ");
    let err = "warning: a.toll:2: not formatted\nwarning: <stdin>:1: not formatted\n";
    assert_eq!((ran.status, &*ran.out, &*ran.err, &*folder.read("a.toll")), (1, "", err, UNTIDY));
    folder.piping(&["fmt", "--check", "b.toll", "-"], TIDY).prints("");
}

#[test]
fn a_file_that_does_not_parse_is_left_and_the_others_are_formatted() {
    let folder = Folder::new().with("broken.toll", "let x  = (1 +").with("a.toll", UNTIDY);
    let ran = folder.tollgate(&["fmt", "broken.toll", "missing.toll", "a.toll"]);
    ran.fails(3, &["broken.toll:1:10", "never closed", "missing.toll: cannot read"]);
    assert_eq!([folder.read("broken.toll"), folder.read("a.toll")], ["let x  = (1 +", TIDY]);
    assert_eq!(folder.piping(&["fmt", "-"], "1 +").out, "");
}

#[test]
fn data_is_not_rewritten_as_a_script() {
    let (json, yaml) = ("{\n  \"a\": 1\n}\n", "# Counts.\n- 1\n- 2\n");
    let folder = Folder::new().with("a.JSON", json).with("a.yaml", yaml).with("a.toll", UNTIDY).with("bare", UNTIDY);
    let ran = folder.tollgate(&["fmt", "a.JSON", "a.toll", "a.yaml", "bare"]);
    ran.fails(2, &["a.JSON is data, not a script", "a.yaml is data"]);
    assert_eq!(folder.tollgate(&["check", "--fix", "a.yaml"]).status, 2);
    assert_eq!(["a.JSON", "a.yaml", "a.toll", "bare"].map(|name| folder.read(name)), [json, yaml, TIDY, TIDY]);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_tidy_file_is_not_touched() {
    use std::fs;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

    let folder = Folder::new().with("real.toll", UNTIDY);
    let [real, link] = ["real.toll", "link.toll"].map(|name| folder.0.path().join(name));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o750)).unwrap();
    symlink(&real, &link).unwrap();
    folder.tollgate(&["fmt", "link.toll"]).prints("");
    let written = fs::metadata(&real).unwrap();
    assert_eq!((link.is_symlink(), written.mode() & 0o777, &*folder.read("real.toll")), (true, 0o750, TIDY));
    folder.tollgate(&["fmt", "link.toll"]).prints("");
    assert_eq!(fs::metadata(&real).unwrap().ino(), written.ino());
}
