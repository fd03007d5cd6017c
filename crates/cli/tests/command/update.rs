//! `tollgate test --update`

use crate::Folder;

/// A file of cases after an update, which must leave it passing and with nothing more to update.
#[track_caller]
fn updated(name: &str, rule: &str, cases: &str) -> String {
    let folder = Folder::new().with("a.toll", rule).with(name, cases);
    let ran = folder.tollgate(&["test", "--update"]);
    assert!(ran.status == 0 && ran.out.ends_with(" updated\n"), "{ran:#?}");
    let (fresh, again) = (folder.read(name), folder.tollgate(&["test", "--update"]));
    assert!(again.status == 0 && !again.out.contains("updated"), "{again:#?}");
    fresh
}

/// Checks an update of YAML, also as Windows saves it.
#[track_caller]
fn becomes(rule: &str, before: &str, after: &str) {
    assert_eq!(updated("a.test.yaml", rule, before), after);
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(updated("a.test.yaml", rule, &saved(before)), saved(after));
}

#[test]
fn only_the_scalars_that_differ_are_replaced() {
    let file = |fee, tag| {
        format!(
            "# Gebühren €\n\n-   value:   # first\n      tags: [ 'a#b',  {tag} ]  # two\n      # why\n      fee:  {fee} # net\n      \
             rate: 1.0\n    name: \"é\"\n    max_cost: 10k\n# end"
        )
    };
    becomes("{fee: 4.95d, rate: 1, tags: ['a#b', 'no']}", &file("5", "yes"), &file("4.95", "\"no\""));
}

#[test]
fn a_value_is_added_after_the_last_key_however_that_is_written() {
    becomes(
        "input",
        "- input: 1 # one\n\n# next\n- input:\n    a:\n    - 2\n- input: |\n    x\n\n- input:\n- {input: 3}\n- {}",
        "- input: 1 # one\n  value: 1\n\n# next\n- input:\n    a:\n    - 2\n  value: {a: [2]}\n- input: |\n    x\n  value: |\n    x\n\n\
         - input:\n  value: null\n- {input: 3, value: 3}\n- {value: null}",
    );
    becomes(
        "{a: 1, b: 2}",
        "- value:\n    a: 1\n- value:\n  name: x\n",
        "- value:\n    a: 1\n    b: 2\n- value: {a: 1, b: 2}\n  name: x\n",
    );
}

#[test]
fn a_value_of_another_shape_keeps_its_comments() {
    becomes(
        "[1]",
        "- value: # a\n  - 1 # b\n  # c\n  - '# no' # d\n  name: x\n",
        "- value:\n    # a\n    # b\n    # c\n    [1] # d\n  name: x\n",
    );
    becomes("[1]", "- value: [1, # a\n    2]\n", "- value:\n    # a\n    [1]\n");
    becomes("1", "- value: | # a\n    # text\n  name: x\n", "- value:\n    # a\n    1\n  name: x\n");
    becomes("1", "- value: !!str 1\n", "- value: 1\n");
}

#[test]
fn a_long_value_is_laid_out_and_output_is_written_as_lines() {
    let word = "w".repeat(75);
    let rule = format!("print('a'); print(''); print('  b'); {{rows: [{{id: 1, s: '{word}'}}, []], 2: true}}");
    let after = format!(
        "- name: x\n  value:\n    rows:\n      - id: 1\n        s: {word}\n      - []\n    \"2\": true\n  output: |\n    a\n\n      b\n"
    );
    becomes(&rule, "- name: x\n", &after);
    becomes(
        "print(1); print(2)",
        "- value: null\n  output: x # why\n",
        "- value: null\n  output: \"1\\n2\\n\" # why\n",
    );
}

#[test]
fn any_string_is_read_back_as_it_was_found() {
    let strings = r##"["", " ", "a ", "~", "null", "No", "1", "0x1", ".inf", "- a", "a: b", "a #b", "#", "<<", "*a", "[", "a,b", "é😀",
        "\u0000\u001b\u007f\u0085\u00a0\u2028\ufeff\uffff", "a\r\nb\n", "\ta\n", "a\n\n", "'\"\\"]"##;
    let rule = format!(
        "let all = {strings}\nif input == null {{ all.map(s => [s, s]).to_map() }} else {{ print(all[input]); all[input] }}"
    );
    let cases: String = (0..23).map(|index| format!("- input: {index}\n")).collect();
    updated("a.test.yaml", &rule, &format!("{cases}- name: keys\n- {{name: flow}}\n"));
    updated("a.test.json", &rule, r#"[{"input": 18}, {}]"#);
}

#[test]
fn json_keeps_its_layout() {
    let before = "[\r\n\t{\r\n\t\t\"value\": {\"b\": 0, \"a\":1.0},\r\n\t\t\"input\": 2\r\n\t},\r\n\t{\r\n\t\t\"input\": 3\r\n\t}, {\"input\":4}\r\n]";
    let after = "[\r\n\t{\r\n\t\t\"value\": {\"b\": 2, \"a\":1.0},\r\n\t\t\"input\": 2\r\n\t},\r\n\t{\r\n\t\t\"input\": 3,\r\n\t\t\
                 \"value\": {\"a\": 1, \"b\": 3}\r\n\t}, {\"input\":4, \"value\": {\"a\": 1, \"b\": 4}}\r\n]";
    assert_eq!(updated("a.test.json", "{a: 1, b: input}", before), after);
}

#[test]
fn errors_and_costs_are_never_blessed() {
    let before = "- {input: 0, value: 1}\n- {input: 1, error: key}\n- {input: 2, max_cost: 1}\n- {input: 0}\n- {input: 1e-320}\n";
    let folder = Folder::new().with("a.toll", "2 / input").with("a.test.yaml", before);
    let ran = folder.tollgate(&["test", "--update"]);
    assert!(ran.status == 1 && ran.out.ends_with("1 passed, 4 failed, 1 updated\n"), "{ran:#?}");
    assert_eq!(folder.read("a.test.yaml"), before.replace("max_cost: 1", "max_cost: 1, value: 1.0"));
}

#[test]
fn shared_data_is_updated_only_if_no_other_case_changes_with_it() {
    becomes(
        "input",
        "- &base {input: 1, value: 1}\n- <<: *base\n  input: 2\n",
        "- &base {input: 1, value: 1}\n- <<: *base\n  input: 2\n  value: 2\n",
    );
    let before = "- value: &shared {n: 1}\n- input: *shared\n  value: {n: 2}\n";
    let folder = Folder::new().with("a.toll", "{n: 2}").with("a.test.yaml", before);
    folder.tollgate(&["test", "--update"]).fails(2, &["a.test.yaml:2: the file is left as it was"]);
    assert_eq!(folder.read("a.test.yaml"), before);
}

#[test]
#[cfg(unix)]
fn a_link_and_permissions_are_kept_and_a_read_only_file_is_refused() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new().with("a.toll", "1").with("kept/cases", "- value: 0\n");
    let [real, link] = ["kept/cases", "a.test.yaml"].map(|name| folder.0.path().join(name));
    symlink(&real, &link).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o440)).unwrap();
    folder.tollgate(&["test", "--update"]).fails(2, &["read-only"]);
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    assert_eq!(folder.tollgate(&["test", "--update"]).status, 0);
    assert_eq!((&*folder.read("kept/cases"), link.is_symlink()), ("- value: 1\n", true));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(real.with_file_name("").read_dir().unwrap().count(), 1);
}

#[test]
fn the_blank_lines_of_a_block_stay_in_it() {
    becomes(
        "input.len()",
        "- input: |+\n    a\n\n\n- input: |\n    a\n      \n\n- value: 0\n  input: |+\n    a\n\n",
        "- input: |+\n    a\n\n\n  value: 4\n- input: |\n    a\n      \n  value: 5\n\n- value: 3\n  input: |+\n    a\n\n",
    );
}

#[test]
fn a_value_that_could_not_be_read_again_is_not_written() {
    for (rule, cause) in [("(0..200).fold(1, (inner, _) => [inner])", "127"), ("'a'.repeat(16 << 20)", "over 16 MiB")] {
        let folder = Folder::new().with("a.toll", rule).with("a.test.json", "[{}]");
        folder.tollgate(&["test", "--update"]).fails(2, &["left as it was", cause]);
        assert_eq!(folder.read("a.test.json"), "[{}]");
    }
}
