//! `tollgate guide`. Its examples are run with those of the manual, in the workspace's `tests`.

use crate::tollgate;

#[test]
fn the_guide_is_short_and_has_every_builtin() {
    let ran = tollgate(&["guide"]);
    assert_eq!((ran.status, &*ran.err), (0, ""));
    let words = ran.out.split_whitespace().count();
    assert!(words <= 2000, "the guide has {words} words");
    for builtin in tollgate::PriceList::default().listing().builtins {
        let is_listed = |line: &str| {
            let (title, signatures) = line.split_once(": `").unwrap_or_default();
            builtin.receivers.iter().all(|receiver| title.contains(receiver))
                && format!(" {signatures}").contains(&format!(" {}", builtin.signature))
        };
        assert!(ran.out.lines().any(is_listed), "{}", builtin.title());
    }
}
