use tollgate_lsp::service::Help;

use crate::at;

fn help(marked: &str) -> Help {
    let (analysis, offset) = at(marked);
    analysis.hover(offset).unwrap_or_else(|| panic!("{marked}")).1
}

#[test]
fn a_builtin_has_its_help_and_price() {
    let sum = help("[nmae, input.items.su¦m(item => item.qty), input.");
    assert!(sum.body.contains("total of the numbers") && sum.body.contains("Price: "), "{sum}");
    assert!(help("sq¦rt(2)").title.starts_with("sqrt("));
    assert!(help("'a'.l¦en()").title.starts_with("string.len"));
    assert!(!help("[1].l¦en()").to_string().contains("string.len"));
}

#[test]
fn a_variable_or_a_field_has_its_type() {
    for (marked, title) in [
        ("let n¦ = input.items.len()", "let n: int"),
        ("let n = 'a'\n{n¦, m: 1}", "let n: string"),
        ("input.items.map(it¦em => item.qty)", "item: map {qty, sku}"),
        ("ti¦er", "tier: \"gold\" or \"king's\""),
        ("input.items[0].s¦ku", "sku: string"),
        ("import 'tax' as tax\ntax.ra¦te", "let rate: int"),
    ] {
        assert_eq!(help(marked).title, title);
    }
    assert_eq!(help("input.no¦te").body, "It may be missing.");
}

#[test]
fn a_declaration_has_its_parameters_and_its_comment() {
    let own =
        help("// Apart.\n\n// Adds\n// two.\nfn add(\n  a, // first\n  [b, c],\n) { a + b + c }\nad¦d(1, [2, 3])");
    assert_eq!(own.to_string(), "fn add(a, [b, c])\n\nAdds\ntwo.");
    assert_eq!(help("struct A(x) { fn twice(self) { 2 } }\nA(1).tw¦ice()").title, "fn twice(self)");
    assert_eq!(help("import 'tax' as tax\ntax.ra¦te").quoted, "The usual rate.");
}

#[test]
fn what_others_wrote_stays_text_in_markdown() {
    let markdown = help("v¦at('DK')").to_markdown();
    assert!(
        markdown.starts_with(
            "```tollgate\nvat(country: string) -> number\n```\n\nThe \\*rate\\* \\<b\\>there\\<\\/b\\>\\.\n"
        ),
        "{markdown}"
    );
    assert!(markdown.contains("Price: 5,000"));
    assert!(help("let m¦ = {'```': 1}").to_markdown().starts_with("````tollgate\n"));
}

#[test]
fn a_member_of_a_handle_has_its_declaration() {
    let open = help("shop.till.op¦en()");
    assert_eq!([open.title, open.quoted, open.body], ["Till.open()", "Opens it.", "Price: 9."]);
    assert_eq!(help("shop.till.ca¦sh").title, "Till.cash: int");
    assert_eq!(help("{cash: 'none'}.ca¦sh").title, "cash: string");
}
