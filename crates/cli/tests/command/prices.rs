use serde_json::Value;

use crate::tollgate;

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap()
}

fn cost(code: &str) -> u64 {
    tollgate(&["run", "--json", "-e", code]).report()["cost"].as_u64().unwrap()
}

#[test]
fn the_list_is_what_a_run_pays() {
    let list = tollgate(&["prices", "--prices", "v1", "--json"]).report();
    assert_eq!(list["version"], "v1");

    let units = |name| named(&list["rates"], name)["units"].as_u64().unwrap();
    assert_eq!(cost("let p = {x: 1}; p.x + p.x") - cost("let p = {x: 1}; p.x"), units("field") + units("operator"));
    let base = |name| named(&list["builtins"], name)["base"].as_u64().unwrap();
    assert_eq!(cost("let x = sqrt(4.0)") - cost("let x = 2.0"), base("sqrt") + units("argument"));
    assert_eq!(cost("let x = 'a'.len()") - cost("let x = 1"), base("len") + units("call"));
}

#[test]
fn the_tables_hold_all_that_the_json_does() {
    let (list, text) = (tollgate(&["prices", "--json"]).report(), tollgate(&["prices"]).out);
    for (part, key) in [("rates", "name"), ("rates", "help"), ("builtins", "signature"), ("builtins", "formula")] {
        for entry in list[part].as_array().unwrap() {
            assert!(text.contains(entry[key].as_str().unwrap()), "{entry}");
        }
    }
}

#[test]
fn an_unknown_version_is_refused_with_the_known_ones() {
    tollgate(&["prices", "--prices", "v0"]).fails(2, &["v0", "v1"]);
}
