//! What other languages call a method, and what to write here instead. A failed run and the checker both advise from this.

use tollgate_cost::{Builtin, Receiver};
use tollgate_syntax::closest;

/// The method that does what other languages call this, and whether it takes the same arguments to the same effect.
pub fn synonym(name: &str) -> Option<(&'static str, bool)> {
    let (alike, akin) = (|method| Some((method, true)), |method| Some((method, false)));
    match name {
        "length" | "size" => alike("len"),
        "count" => akin("len"),
        "append" => alike("push"),
        "add" => akin("push"),
        "includes" | "has" | "contains_key" | "containsKey" | "has_key" | "hasOwnProperty" => alike("contains"),
        "indexOf" | "index" | "find" | "position" => akin("index_of"),
        "lastIndexOf" | "rfind" | "rindex" => akin("last_index_of"),
        "findIndex" => akin("find_index"),
        "forEach" | "for_each" => alike("each"),
        "reduce" => akin("fold"),
        "some" | "exists" => alike("any"),
        "every" => alike("all"),
        "where" | "select" => akin("filter"),
        "sort" | "toSorted" => akin("sorted"),
        "sort_by" | "sort_by_key" | "sortBy" => akin("sorted_by"),
        "min_by_key" => alike("min_by"),
        "max_by_key" => alike("max_by"),
        "reverse" | "rev" | "toReversed" => akin("reversed"),
        "distinct" | "uniq" | "dedup" => akin("unique"),
        "intersect" => alike("intersection"),
        "without" | "except" | "subtract" => akin("difference"),
        "merge" | "deep_merge" | "update" | "assign" => akin("merged"),
        "at" | "nth" => akin("get"),
        "items" => alike("entries"),
        "delete" | "pop" | "splice" => akin("remove"),
        "flat" => alike("flatten"),
        "strip" => alike("trim"),
        "lstrip" | "ltrim" | "trimLeft" | "trim_left" => alike("trim_start"),
        "rstrip" | "rtrim" | "trimRight" | "trim_right" => alike("trim_end"),
        "removeprefix" | "removePrefix" | "trimPrefix" | "trim_prefix" | "ltrimstr" => alike("strip_prefix"),
        "removesuffix" | "removeSuffix" | "trimSuffix" | "trim_suffix" | "rtrimstr" => alike("strip_suffix"),
        "normalize" | "nfc" => akin("normalized"),
        "splitlines" => alike("lines"),
        "split_whitespace" => alike("words"),
        "replaceAll" | "replace_all" => alike("replace"),
        "gsub" => akin("replace"),
        "substring" | "substr" | "sub" | "take" | "skip" => akin("slice"),
        "toUpperCase" | "to_uppercase" => alike("upper"),
        "toLowerCase" | "to_lowercase" => alike("lower"),
        "upperAscii" | "to_ascii_uppercase" => akin("upper"),
        "lowerAscii" | "to_ascii_lowercase" | "casefold" => akin("lower"),
        "rjust" | "zfill" => akin("pad_start"),
        "ljust" => akin("pad_end"),
        "is_match" => alike("test"),
        "matches" | "match" | "search" | "fullmatch" => akin("test"),
        "exec" => akin("captures"),
        "find_iter" | "finditer" | "matchAll" => akin("find_all"),
        "strftime" => alike("format"),
        "getFullYear" => alike("year"),
        "getMonth" => akin("month"),
        "getDate" | "getDayOfMonth" => akin("day"),
        "getDay" | "getDayOfWeek" | "isoweekday" | "day_of_week" => akin("weekday"),
        "getHours" => akin("hour"),
        "getMinutes" => akin("minute"),
        "getTime" | "timestamp" => akin("unix"),
        "astimezone" | "with_timezone" => akin("in_zone"),
        "total_seconds" | "as_secs" | "getSeconds" => akin("seconds"),
        _ => None,
    }
}

/// What to write instead of a method of other languages that has no namesake here.
fn idiom(receiver: Option<Receiver>, name: &str) -> Option<&'static str> {
    let [is_string, is_list, is_map] = [Receiver::String, Receiver::List, Receiver::Map].map(|it| receiver == Some(it));
    Some(match name {
        "toString" | "to_string" => "write `str(x)`",
        "toFixed" => "write `round(x, 2)`, or f\"{x:.2}\" for text",
        "format" if is_string => "an f-string formats values, as in f\"{name}: {total:.2}\"",
        "join" if is_string => "the list comes first: `items.join(\", \")`",
        "parse" if is_string => "write `int(s)`, `float(s)`, `decimal(s)` or `parse_json(s)`",
        "matches" | "match" | "test" | "is_match" | "search" if is_string => {
            "the regex comes first: `regex(pattern).test(text)`"
        }
        "charAt" if is_string => "write `text[i]`",
        "exists_one" | "existsOne" => "write `items.count(x => …) == 1`",
        "iter" | "into_iter" if is_map => "`entries()` gives a map's pairs as a list",
        "iter" | "into_iter" | "collect" => "leave it out: methods such as `map` take a list and give one",
        "unwrap" | "unwrap_or" | "orValue" => "a value needs no unwrapping; `x ?? fallback` gives a default for null",
        "is_some" | "is_none" | "hasValue" => "write `x != null` or `x == null`",
        "union" => "write `(a + b).unique()` for lists, or `a.merged(b)` for maps",
        "round_ties_even" => "write `round_even(x)`",
        "containsIP" => "write `in_network(address, network)`",
        "isGreaterThan" | "isLessThan" | "compareTo" => {
            "a `quantity` is a decimal, which `<` and `>` compare; for versions, write `compare_versions(a, b)`"
        }
        "getScheme" | "getHost" | "getHostname" | "getPort" | "getEscapedPath" | "getQuery" => {
            "`parse_url(text)` gives a map of `scheme`, `host`, `port`, `path`, `query` and `fragment`"
        }
        "clone" => "`copy(x)` makes a deep copy",
        "concat" => "`+` joins two lists or two strings",
        "pow" | "powi" | "powf" => "write `a ** b`",
        "shift" if is_list => "write `.remove(0)`",
        "unshift" if is_list => "write `.insert(0, x)`",
        "set" | "insert" | "put" if is_map => "assigning adds a key: `map[key] = value`",
        _ => return None,
    })
}

/// What to write for a name that is neither a method of a value nor a [`synonym`] of one. `members` are the names that
/// the value does have.
pub fn advice<'a>(
    receiver: Option<Receiver>,
    name: &str,
    members: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    if let Some(idiom) = idiom(receiver, name) {
        return Some(idiom.into());
    } else if let Some(function) = Builtin::function(name) {
        return Some(format!("`{name}` is a function: write `{}`", function.signature()));
    } else if let Some(close) = closest(name, members) {
        return Some(format!("did you mean `.{close}()`?"));
    }
    let meant = [Some(name), synonym(name).map(|found| found.0)].into_iter().flatten();
    let owner = |meant| Some((meant, Receiver::ALL.into_iter().find(|&it| Builtin::method(it, meant).is_some())?));
    let (meant, owner) = meant.filter_map(owner).next_back()?;
    let is_bridged = receiver == Some(Receiver::Map) && owner == Receiver::List;
    let bridge = if is_bridged { "; `keys()`, `values()` and `entries()` give lists" } else { "" };
    Some(format!("`{meant}` is a method of a {}{bridge}", owner.name()))
}
