//! Each paragraph of a file in `scripts` is a script for `shop.schema.json`. A line that is marked `// warning: WORDS` must
//! get a warning with those words, and no other line may get any.

use std::fs;
use std::path::Path;

use tollgate::Schema;

use crate::{all_words, compile, shop, words};

#[test]
fn the_marked_lines_are_warned_of_and_no_others() {
    let (schema, mut wrong, mut count) = (shop(), Vec::new(), 0);
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/check/scripts")).unwrap();
    for path in folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() == "toll") {
        for script in fs::read_to_string(path).unwrap().replace("\r\n", "\n").split("\n\n") {
            let report = compile(script).check(&schema);
            assert!(report.is_complete(), "{script}");
            for (number, line) in (1..).zip(script.lines()) {
                let said = report.diagnostics().iter().filter(|it| it.location().line == number).map(words);
                let (said, wanted) = (said.collect::<Vec<_>>(), line.split_once("// warning: ").map(|parts| parts.1));
                if wanted.map_or(!said.is_empty(), |wanted| said.iter().all(|said| !said.contains(wanted))) {
                    wrong.push(format!("{line}\n    {said:?}"));
                }
            }
            count += 1;
        }
    }
    assert!(wrong.is_empty() && count > 250, "of {count} scripts:\n{}", wrong.join("\n"));
}

#[test]
fn with_no_schema_only_what_no_input_allows_is_a_mistake() {
    let check = |script| all_words(&compile(script).check(&Schema::any()));
    assert_eq!(check("input.name.uper()"), ["this value has no method `uper`; did you mean `.upper()`?"]);
    assert_eq!(check("[input.items.length, input.a.b + 1, input.age in 18..65, input.tier == 'glod']"), [""; 0]);
}

#[test]
fn a_message_names_the_path_and_the_types() {
    assert_eq!(
        all_words(&compile("input.items.any(item => item.price > 100)").check(&shop())),
        ["cannot apply `>` to `input.items[].price` (a string) and an int; \
          `int(s)`, `float(s)` and `decimal(s)` read a number from a string"]
    );
}

#[test]
fn a_helper_that_is_wrong_for_one_caller_shows_that_call() {
    let report = compile("fn shout(text) { text.upper() }\nprint(shout('a'))\nshout(input.total)").check(&shop());
    let [only] = report.diagnostics() else { panic!("{report:?}") };
    let drawn = only.render(false);
    assert!(drawn.contains("shout(input.total)") && drawn.contains("called from here"), "{drawn}");
}

#[test]
fn the_warnings_of_the_compiler_come_in_their_places_and_once() {
    let report = compile("'a'.uper()\nlet unused = 1\nfn one(x) { x }\nprint(one(), min([1]))").check(&shop());
    let places: Vec<_> = report.diagnostics().iter().map(|it| (it.location().line, it.location().column)).collect();
    assert_eq!(places, [(1, 5), (2, 5), (4, 7), (4, 14)]);
}

#[test]
fn an_enum_may_be_long() {
    let codes: Vec<_> = (0..200).map(|number| format!("code{number}")).chain(["denmark".into()]).collect();
    let schema = serde_json::json!({"type": "object", "required": ["c"], "properties": {"c": {"enum": codes}}});
    let report =
        compile("[input.c == 'code7', input.c == 'denmrak']").check(&Schema::parse(schema.to_string()).unwrap());
    assert_eq!(all_words(&report), [r#"this is never true: `input.c` is never "denmrak"; did you mean "denmark"?"#]);
}

#[test]
fn a_module_may_have_functions_for_other_inputs() {
    let module = "fn name() { input.metadata.name }\nfn loud(text) { text.uper() }\nfn sum() { input.total + '' }";
    let engine = tollgate::Engine::new();
    let program =
        engine.compiler().modules(|_| Ok(module.to_owned())).compile("rule", "import 'm' as m\nm.sum()").unwrap();
    let places: Vec<_> = program.check(&shop()).diagnostics().iter().map(|it| it.location().to_string()).collect();
    assert_eq!(places, ["m:2:22", "m:3:24"]);
}
