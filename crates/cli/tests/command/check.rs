//! `tollgate check`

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
