//! Files whose names say that they are YAML.

use crate::{Folder, Ran};

fn run(yaml: &str, more: &[&str]) -> Ran {
    Folder::new().with("in.yaml", yaml).tollgate(&[&["run", "-e", "input", "-i", "in.yaml"], more].concat())
}

#[test]
fn scalars_mean_what_the_core_schema_of_version_one_point_two_says() {
    for (yaml, value) in [
        (
            "[NO, yes, on, 12:30, 1_000, 0b1, 2025-03-06, 1.2.3, ., +, 1e, 0x, -0x1]",
            r#"["NO", "yes", "on", "12:30", "1_000", "0b1", "2025-03-06", "1.2.3", ".", "+", "1e", "0x", "-0x1"]"#,
        ),
        ("[~, Null, TRUE, false, 'true', \"1\", '']", r#"[null, null, true, false, "true", "1", ""]"#),
        ("[+1, -0, 007, 0o17, 0xfF, .5, -1., +1e3, 00.10]", "[1, 0, 7, 15, 255, 0.5, -1.0, 1000.0, 0.1]"),
        ("[!!str 1, ! 2, !!float 3, !!int '4', !!null '', !!seq []]", r#"["1", "2", 3.0, 4, null, []]"#),
        ("a:\n200: !!str\n1.10: x\nnull: y", r#"{"a": null, "200": "", "1.10": "x", "null": "y"}"#),
        ("a: |\n  one\n  \"two\"\nb: >-\n  café\n  📦\n", r#"{"a": "one\n\"two\"\n", "b": "café 📦"}"#),
    ] {
        for saved in [yaml.to_owned(), format!("\u{feff}# saved\r\n\r\n{}", yaml.replace('\n', "\r\n"))] {
            run(&saved, &[]).prints(&format!("{value}\n"));
        }
    }
}

#[test]
fn no_digit_is_lost_under_decimals() {
    let yaml = "[+0.10, .1234567890123456789012, 31415926535897932384626, 0xffffffffffffffffff]";
    run(yaml, &["--decimals"])
        .prints("[0.10, 0.1234567890123456789012, 31415926535897932384626, 4722366482869645213695]\n");
}

#[test]
fn aliases_and_merges_are_written_out() {
    let yaml = "- &a {x: 1, y: &one 1}\n- &b {y: 2, z: 2}\n- {w: *one, <<: [*a, *b], x: 3, '<<': 4}";
    run(yaml, &[])
        .prints("[{\"x\": 1, \"y\": 1}, {\"y\": 2, \"z\": 2}, {\"w\": 1, \"y\": 1, \"z\": 2, \"x\": 3, \"<<\": 4}]\n");
}

#[test]
fn aliases_may_add_only_so_much() {
    let doubling =
        |levels| (0..levels).fold("- &0 []\n".to_owned(), |text, n| text + &format!("- &{} [*{n}, *{n}]\n", n + 1));
    assert_eq!(run(&doubling(16), &[]).status, 0);
    run(&doubling(200), &[])
        .fails(2, &["in.yaml:19:8: invalid YAML: with its aliases written out, the file stands for too much"]);
    let estimate =
        |levels| Folder::new().with("in.yml", doubling(levels)).tollgate(&["estimate", "-e", "1", "-i", "in.yml"]);
    assert_eq!([13, 15].map(|levels| estimate(levels).status), [0, 2]);
}

#[test]
fn merges_inside_merges_count_as_aliases_do() {
    let keys: Vec<_> = (0..10_000).map(|number| format!("k{number}")).collect();
    let nested = |depth| format!("{}{{{}}}{}", "{<<: ".repeat(depth), keys.join(", "), "}".repeat(depth));
    assert_eq!([10, 100].map(|depth| run(&nested(depth), &[]).status), [0, 2]);
}

#[test]
fn data_nests_as_deep_as_in_json() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    run(&nested(127), &[]).prints(&(nested(127) + "\n"));
    run(&nested(128), &[]).fails(2, &["in.yaml:1:128: ", "127 deep"]);
    run(&format!("- &a {}\n- [*a]", nested(126)), &[]).fails(2, &["in.yaml:2:4: ", "127 deep"]);
}

#[test]
fn a_mistake_has_a_place_and_a_cause() {
    for (yaml, place, cause) in [
        ("a: 1\nb: [1,\n", ":2:4", "invalid YAML: "),
        ("a:\n\tb: 1\n", ":2:", "tab"),
        ("a: 1\n'a': 2", ":2:1", r#"the key "a" comes twice"#),
        ("a: 1\nb: *c", ":2:4", "anchor"),
        ("a: &a [*a]", ":1:8", "no end"),
        ("name: {{ .Values.name }}", ":1:8", "a key cannot be a list or a map"),
        ("a: !Ref b", ":1:", "the tag !Ref has no meaning here"),
        ("a: !!int b", ":1:", "b is not what its tag !!int says"),
        ("a: -.inf", ":1:4", "-.inf is no number of JSON's"),
        ("commit: 1234e567", ":1:9", "put it in quotes"),
        ("a:\u{a0}1\nb: 2", ":2:", "line 1 has a no-break space"),
        ("<<: 1", ":1:1", "merges a map"),
        ("# nothing\n", "", "holds no YAML document"),
    ] {
        run(yaml, &[]).fails(2, &[&format!("error: in.yaml{place}"), cause]);
    }
}

#[test]
fn several_documents_are_a_batch() {
    let yaml = "---\na: 1\n---\n# none\n---\na: 22\nb: 0\n--- null\n---\n";
    run(yaml, &[]).fails(2, &["in.yaml:6: a second of 3 YAML documents starts here", "--lines"]);
    let ran = run(yaml, &["--lines", "--max-items", "1"]);
    assert_eq!(ran.out, "{\"a\": 1}\nnull\n");
    ran.fails(2, &["in.yaml:6: input: expected at most 1 undeclared key"]);
    run("---\na: 1\n---\n", &[]).prints("{\"a\": 1}\n");
}

#[test]
fn several_documents_of_a_schema_are_a_list() {
    let crd =
        "kind: CustomResourceDefinition\nspec:\n  versions:\n  - schema: {openAPIV3Schema: {type: [string, null]}}";
    let folder = Folder::new().with("all.YML", format!("type: integer\n---\n{crd}"));
    let run = |schema| folder.piping(&["run", "-e", "input", "-i", "-", "-s", schema], "7");
    run("all.YML").fails(2, &["expected a string or null, found 7"]);
    run("all.YML#/0").prints("7\n");
}

#[test]
fn the_session_reads_it_too() {
    let ran = Folder::new().with("in.yaml", "country: NO").piping(&["repl", "-i", "in.yaml"], "input.country\n");
    assert!(ran.out.contains("\"NO\""), "{ran:?}");
}
