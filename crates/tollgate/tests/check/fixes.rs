//! A fix is offered only where it is certain, and changes nothing else.

use tollgate::{Diagnostic, Fix, Schema};

use crate::{compile, shop};

fn fixed(script: &str) -> String {
    let report = compile(script).check(&shop());
    assert!(!report.diagnostics().is_empty(), "{script}");
    Fix::apply(script, report.diagnostics().iter().filter_map(Diagnostic::fix)).0
}

#[test]
fn a_certain_mend_leaves_a_script_with_no_warning() {
    for (wrong, right) in [
        ("'é'.uper()", "'é'.upper()"),
        ("input.placed.startsWith('a')", "input.placed.starts_with('a')"),
        ("input.items.exists(i => i.wieght > 1)", "input.items.any(i => i.weight > 1)"),
        ("input.items.length", "input.items.len()"),
        ("input.cuopon.code ?? ''", "input.coupon.code ?? ''"),
        ("input['totl']", "input['total']"),
        ("'cuopon' in input", "'coupon' in input"),
        ("input.customer.tier == \"glod\"", "input.customer.tier == \"gold\""),
        ("match input.customer.tier { 'glod' => 1, _ => 0 }", "match input.customer.tier { 'gold' => 1, _ => 0 }"),
        ("time(input.placed).in_zone('Europe/Pariss')", "time(input.placed).in_zone('Europe/Paris')"),
    ] {
        assert_eq!(fixed(wrong), right);
        assert!(compile(right).check(&shop()).diagnostics().is_empty(), "{right}");
    }
}

#[test]
fn what_is_only_likely_is_left_alone() {
    for script in [
        // The schema is open, so the name may be right.
        "input.customer.verifed ?? false",
        // These take other arguments, or have another effect.
        "input.items.reduce((total, item) => total + item.qty, 0)",
        "input.tags.sort()",
        "input.tags.findIndex(tag => tag == 'gift') < 0",
        "input.placed.strip('0')",
        // The name is that of a variable too.
        "let {totl} = input\ntotl",
        "let tier = 'glod'; [tier, input.customer.tier == tier]",
        "fn size(thing) { thing.totals }\n[size(input), size({totals: 1})]",
    ] {
        assert_eq!(fixed(script), script);
    }
}

#[test]
fn line_ends_and_a_bom_are_kept() {
    let file = |method, field| format!("\u{feff}print('😀'.{method}())\r\n\r\n// é\rinput.{field}\r\n");
    assert_eq!(fixed(&file("uper", "totl")), file("upper", "total"));
}

#[test]
fn another_word_is_not_a_slip_however_near_it_is() {
    let properties = serde_json::json!({
        "timeout_ms": {}, "weightKg": {}, "unit_price": {}, "state": {"enum": ["us-east-1", "locked", "plan_a"]},
    });
    let schema = serde_json::json!({"type": "object", "additionalProperties": false, "properties": properties});
    let schema = Schema::parse(schema.to_string()).unwrap();
    for (script, fix) in [
        ("input?.timeout_s", None),
        ("input?.weightG", None),
        ("input?.state == 'us-west-1'", None),
        ("input?.state == 'blocked'", None),
        ("input?.state == 'plan_b'", None),
        ("input?.timout_ms", Some("timeout_ms")),
        ("input?.weight_kg", Some("weightKg")),
        ("input?.unit_rpice", Some("unit_price")),
        ("input?.state == 'us-eats-1'", Some("us-east-1")),
    ] {
        let report = compile(script).check(&schema);
        let [only] = report.diagnostics() else { panic!("{script}: {report:?}") };
        assert_eq!(only.fix().map(|fix| &*fix.text), fix, "{script}");
    }
}
