//! Seeded scripts. Most are well typed, so that they run a while; some of their parts fail, are caught or are cut short.

use serde_json::{Value, json};

use crate::inputs::Dice;

/// A form is text in which a capital after `$` stands for an expression of a sort: Int, Number, Bool, String, List of
/// ints, Words, Map of ints, Groups of lists by key, Record, Time, Function or Anything. `$Z` is a few statements, and a
/// small letter is a variable of that sort. `#` is a number that makes names differ. The host's `see(#, value)` is how
/// a test looks at a value.
const FORMS: [(char, &str); 13] = [
    (
        'I',
        "$i ¦ $i ¦ 0 ¦ 1 ¦ 3 ¦ 7 ¦ -2 ¦ input.n ¦ ($I + $I) ¦ ($I - $I) ¦ ($I * 2) ¦ ($I * $I) ¦ div($I, 2) ¦ div($I, $I) ¦ ($I % 4) \
           ¦ ($I % $I) ¦ min($I, $I) ¦ max($I, $I) ¦ abs($I) ¦ (-$I) ¦ (~$I) ¦ ($I & 6) ¦ ($I | $I) ¦ ($I << 2) ¦ ($I >> 1) ¦ ($I ** 2) \
           ¦ $L.len() ¦ $S.len() ¦ $W.len() ¦ $M.len() ¦ $L.sum() ¦ ($L[$I] ?? 1) ¦ ($L.max() ?? 0) ¦ $M.get($S, 2) ¦ $R.count \
           ¦ $F($I) ¦ twice($F, $I) ¦ round($N) ¦ floor($N) ¦ int($N) ¦ $W.sum(w# => w#.len()) ¦ $L.count(x# => x# > $I) ¦ later \
           ¦ $L.fold($I, (t#, x#) => t# + x# + $I) ¦ (if $B { $I } else { $I }) ¦ (try { int($S) } catch { $I }) ¦ force(lazy $I) \
           ¦ (match $A { [a#, ...b#] => b#.len(), {count} => 2, 0..3 => $I, Box(_, _, _) => 5, \"a\" | null => 1, _ => $I }) \
           ¦ ($S.index_of($S) ?? 0) ¦ $G.values().sum(g# => g#.count(x# => x# < $I)) ¦ $R.size() ¦ ceil($N) ¦ down($I) ¦ leaves($A) \
           ¦ ($I ^ $I) ¦ ($I >> $I) ¦ ($I << $I) ¦ int($S, 16) ¦ (cost() % 3) ¦ ($L.first() ?? 0) ¦ ($L.min() ?? 0) ¦ ($L.index_of($I) ?? 0) ¦ $L.get($I, $I) \
           ¦ ($L.find(x# => $B) ?? 0) ¦ ($L.min_by($F) ?? 0) ¦ ($L.max_by(x# => $S) ?? 0) ¦ $T.year() ¦ $T.month() ¦ $T.day() ¦ $T.hour() ¦ $T.minute() \
           ¦ $T.second() ¦ $T.weekday() ¦ $T.unix() ¦ (match $I { 0..=5 => $i, x# if x# > $I => x#, _ => 0 }) ¦ { $Z\n$I } \
           ¦ trunc($N) ¦ round_even($N) ¦ clamp($I, -2, $I) ¦ ($S.last_index_of($S) ?? 0) ¦ ($L.find_index(x# => $B) ?? -1) ¦ $T.days_until($T) \
           ¦ $T.months_until($T) ¦ compare_versions(f\"1.{abs($I)}\", \"1.2-a\") ¦ (match $N { ..=0 => 0, 5.. => 1, ..2.5 => $i, _ => 2 })",
    ),
    (
        'N',
        "$I ¦ $n ¦ input.x ¦ 1.5 ¦ 0.25d ¦ ($N + $N) ¦ ($N - $N) ¦ ($N * $N) ¦ ($N / $N) ¦ ($N % 3) ¦ ($N ** $I) ¦ (-$N) ¦ abs($N) \
           ¦ round($N, $I) ¦ decimal($N) ¦ float($N) ¦ sqrt($N) ¦ max($N, $N) ¦ min($N, $N) ¦ div($N, $N) ¦ $L.sum(x# => $N) ¦ INF \
           ¦ (duration(\"1h\") * $N).hours() ¦ ($T - $T).seconds() ¦ ($T - $T).minutes() ¦ ($T - $T).days() ¦ exp($N) ¦ ln($N) ¦ log10($N) ¦ sin($N) \
           ¦ cos($N) ¦ tan($N) ¦ atan2($N, $N) ¦ ($N % $N) ¦ $L.map(x# => $N).sum() ¦ 0.1 ¦ 9007199254740993 ¦ float($S) \
           ¦ floor($N, $I) ¦ ceil($N, $I) ¦ trunc($N, 1) ¦ round_even($N, $I) ¦ clamp($N, $N, $N) ¦ log2($N) ¦ asin($N) ¦ acos($N) ¦ atan($N) \
           ¦ quantity($N) ¦ quantity(f\"{($I)}Ki\")",
    ),
    (
        'B',
        "true ¦ input.flag ¦ input.flag ¦ ($I < $I) ¦ ($i >= $I) ¦ ($i != $I) ¦ ($N <= $N) ¦ ($n > $N) ¦ ($S < $S) ¦ ($L <= $L) ¦ ($A == $A) \
           ¦ ($S in $W) ¦ ($S in $S) ¦ ($S in $M) ¦ ($N in $L) ¦ !$B ¦ ($B && $B) ¦ ($B || $B) ¦ $L.any(x# => $B) ¦ $W.contains($A) \
           ¦ ($s.len() < $I) ¦ ($l.len() <= $I) ¦ ($r.count < $I) ¦ regex(r\"a+,?\").test($S) ¦ regex(\"(?s)...\").test($S) ¦ ($s == \"a\") ¦ (input?.extra == null) \
           ¦ is_nan($N) ¦ same($L, $l) ¦ $L.all(x# => x# < $I) ¦ $w.all(w# => w#.len() < $I) ¦ input.rows.any(r# => r#.name.len() > $I) ¦ $S.contains($S) \
           ¦ $M.contains($S) ¦ $m.is_empty() ¦ $s.is_empty() ¦ $S.starts_with($S) ¦ $S.ends_with($S) ¦ ($i in $I..$I) ¦ (type($A) == \"list\") \
           ¦ (input.text.len() <= $I) ¦ (input.numbers.len() > $I) ¦ ($i + $i < $I) ¦ ($n != $N) ¦ ($n == $I) ¦ ($l.get(0) == $I) ¦ ($m?.a == null) \
           ¦ glob($S).test($S) ¦ [\"*a*\", \"{a,1}?\"].any(p# => glob(p#, \",\").test($S)) ¦ (if $B { glob($S, \"é\") } else { regex(\"a{9}\") }).test($S) \
           ¦ in_network(f\"192.0.2.{abs($I)}\", \"192.0.2.0/30\")",
    ),
    (
        'S',
        "$s ¦ $s ¦ \"a\" ¦ \",\" ¦ \"a longer é text\" ¦ input.text ¦ input.kind ¦ ($S + $S) ¦ f\"{($A)}-{($S)}\" ¦ f\"{($N):é>9,.3}\" ¦ f\"{($I):08}\" \
           ¦ f\"{($A):<12}\" ¦ str($A) ¦ to_json($A) ¦ to_json($A, 2) ¦ $S.upper() ¦ $S.lower() ¦ $S.trim() ¦ $S.slice($I) ¦ $S.slice($I, $I) \
           ¦ $S.replace($S, $S) ¦ $S.repeat($I) ¦ $S.pad_start($I) ¦ $W.join($S) ¦ $L.join($S) ¦ ($W[$I] ?? \"\") ¦ ($S[0] ?? \"b\") ¦ type($A) \
           ¦ $W.fold($S, (t#, w#) => t# + w#) ¦ base64($S) ¦ $R.name ¦ regex(\"(a)|1\").replace($S, $S) ¦ (if $B { $S } else { $S }) \
           ¦ (try { $Z\n$S } catch e# { str(e#) }) ¦ { let i# = $I\n$S.slice(i#, i# + 2) } ¦ $S.trim_start() \
           ¦ $S.trim_end() ¦ $S.reversed() ¦ $S.pad_end($I, \"é\") ¦ char(abs($I)) ¦ sha256($S) ¦ from_base64(base64($S)) ¦ $T.format(\"%B %d\") \
           ¦ (regex(\"a+\").find($S) ?? \"\") ¦ regex(r\"[a.]+,[a1]+ \").replace($S, \"$$0$$0\") ¦ f\"{($N):09,}\" \
           ¦ $S.strip_prefix($S) ¦ $S.strip_suffix($S) ¦ $S.normalized() ¦ base64_url($S) ¦ url_encode($S) ¦ url_decode($S) ¦ hmac_sha256($S, $S) \
           ¦ parse_url(\"ws://a/\" + $S).path ¦ glob($S + \"*\").replace($S, \"$$0$$1px\")",
    ),
    (
        'L',
        "$l ¦ $l ¦ input.numbers ¦ [] ¦ [$I, $I] ¦ [...$L, $I] ¦ ($L + $L) ¦ ($I..$I).to_list() ¦ range($I, $I, $I).to_list() ¦ $L.map($F) \
           ¦ $L.filter(x# => $B) ¦ $L.sorted() ¦ $L.sorted_by(x# => $N) ¦ $L.unique() ¦ $L.reversed() ¦ $L.slice($I, $I) ¦ $L.slice($I) \
           ¦ $L.repeat(2) ¦ $L.flat_map(x# => $L) ¦ $M.values() ¦ $G.values().flatten() ¦ $G.get($S, $L) ¦ $S.code_points() ¦ $R.items \
           ¦ $L.fold([], (t#, x#) => t# + [x#]) ¦ copy($L) ¦ (if $B { $L } else { $L }) ¦ ($L.chunks(2).last() ?? []) ¦ gather($A) \
           ¦ $L.chunks($I).flatten() ¦ $L.zip($L).flatten() ¦ (match $L { [_, ...r#] => r#, [] => $l }) ¦ (if $B { keep } else { skip })($l, $I) \
           ¦ $L.intersection($L) ¦ $L.difference($I..$I) ¦ $L.sorted_by(x# => [$B, null, x#])",
    ),
    (
        'W',
        "$w ¦ input.words ¦ [$S] ¦ $S.split(\",\") ¦ $S.split($S, $I) ¦ $S.words() ¦ $S.lines() ¦ $S.chars() ¦ $M.keys() ¦ $W.sorted() \
           ¦ $W.unique() ¦ $L.map(str) ¦ $W.map(w# => w# + $S) ¦ $W.flat_map(w# => w#.chars()) ¦ [...$W, ...$W] ¦ regex(\"a|1\").find_all($S) \
           ¦ regex(\",\").split($S) ¦ $W.enumerate().map(([i#, w#]) => w#.upper()) ¦ input.rows.map(r# => r#.name) \
           ¦ $W.map(w# => {name: w#, more: $S}).filter(r# => $B).map(r# => r#.name + r#.more) ¦ $W.group_by(w# => w#).keys() \
           ¦ regex(\"(a+|1)(,)?\").captures_all($S).map(c# => c#[0] + c#[1]) ¦ [$S.replace(\"a\", \",,\").replace(\",\", $S)] \
           ¦ $W.intersection($W) ¦ $W.difference([$A])",
    ),
    (
        'M',
        "$m ¦ $m ¦ input.table ¦ {} ¦ {a: $I, b: $I} ¦ {...$M, [$S]: $I} ¦ {a: 1, ...$M, ...$M} ¦ $W.zip($L).to_map() ¦ $M.map_values($F) \
           ¦ $G.map_values(g# => g#.sum()) ¦ $M.entries().to_map() ¦ copy($M) ¦ $W.map(w# => [w#, $I]).to_map() \
           ¦ $W.group_by(w# => w#).map_values(g# => g#.len()) ¦ $M.merged($M) ¦ {a: $M}.merged({a: $M, b: $M}).a",
    ),
    (
        'G',
        "$g ¦ $g ¦ $L.group_by(x# => str(x# % 3)) ¦ $L.group_by(x# => $S) ¦ {a: $L, b: $l} ¦ $M.map_values(x# => $L) ¦ $G.merged($G)",
    ),
    ('R', "$r ¦ $r ¦ Box($I, $S, $L) ¦ (input.rows.map(r# => Box(r#.count, r#.name, $L)).last() ?? $r)"),
    ('T', "time(0) ¦ time($I) ¦ $T.in_zone(\"Europe/Paris\") ¦ $T.start_of_day() ¦ $T.add_days(1) ¦ $T.add_months(1)"),
    ('F', "$f ¦ abs ¦ (x# => x# + $I) ¦ (x# => { $Z\nx# }) ¦ bump"),
    (
        'A',
        "$I ¦ $N ¦ $B ¦ $S ¦ $L ¦ $W ¦ $M ¦ $G ¦ $R ¦ null ¦ input ¦ input.rows ¦ input?.extra ¦ [$A, $A] ¦ {key: $A} ¦ ($I..=$I) ¦ $F \
           ¦ parse_json(to_json($A)) ¦ time($I) ¦ regex(\"(?<x>a)(1)?\").captures($S) ¦ $G.entries() ¦ pruned($A) ¦ copy($A) \
           ¦ {key: $A}.merged({key: $A}) ¦ input.merged({table: $M, extra: $A}) ¦ $G.merged(input) ¦ input.merged(input) ¦ parse_url(\"ws:é\" + url_encode($S))",
    ),
    (
        'Z',
        "$i = $I ¦ $i += $I ¦ $i += 1 ¦ $n = $N ¦ $n += $N ¦ $s = $S ¦ $s += $S ¦ $l = $L ¦ $l = $l + [$I] ¦ $w = $W ¦ $m = $M ¦ $g = $G ¦ $f = $F \
           ¦ $r = $R ¦ $L.push($I) ¦ $l.extend($L) ¦ $l.pop() ¦ $l.insert(0, $I) ¦ $l[0] = $I ¦ $w.push($S) ¦ $w[0] = $S ¦ $m[$S] = $I ¦ $m.a = $I \
           ¦ $m.remove($S) ¦ $g[$S] = $L ¦ $g.get($S, []).push($I) ¦ $r.count += $I ¦ $r.name += $S ¦ $R.items.push($I) ¦ print($A, $A) \
           ¦ { let k# = $S\n$g[k#] = [...$g.get(k#, []), $I] } ¦ { let k# = $S\n$g[k#] = ($g[k#] ?? []) + $L } \
           ¦ { let k# = $S\nif k# !in $g { $g[k#] = [] }\n$g[k#].push($I) } ¦ for k# in $g { for x# in $g[k#] { $Z } } \
           ¦ for k# in $g.keys() { $s += $g[k#].join(k#) } ¦ $Z\n$Z ¦ $Z\n$Z ¦ $Z\n$Z ¦ if $B { $Z } ¦ if $B { $Z } else { $Z } \
           ¦ for x# in $L { $i = x#\n$Z } ¦ for x# in $I..$I { $Z\nif $B { break }\n$i += x# } ¦ for x# in 0..5 { $Z } ¦ for x# in 0..20 { $Z } \
           ¦ for x# in $W { if $B { continue }\n$s += x#\n$Z } ¦ for x# in $S { $Z } ¦ for x# in $M { $w.push(x#)\n$Z } \
           ¦ for [k#, g#] in $G.entries() { for x# in g# { $Z } } ¦ for g# in $G.values() { $Z\n$l.extend(g#) } ¦ $L.each(x# => { $Z }) \
           ¦ for x# in 0..4 { for y# in x# - 1..x# + $I { $Z } } ¦ { var c# = 0\nwhile c# < $I { $Z\nc# += 1 } } \
           ¦ { var c# = $N\nwhile c# > 0 && $B { c# -= 2\n$Z } } ¦ while $i < 9 { $Z\n$i += 2 } ¦ { var c# = $I\nwhile c# > 0 { c# = div(c#, 2)\n$Z } } \
           ¦ { let c# = copy($L)\nwhile !c#.is_empty() { c#.pop()\n$Z } } ¦ while $r.count < 6 { $r.count += 1\n$Z } \
           ¦ { var a# = $I\nvar b# = $I\nwhile a# < b# { let c# = div(a# + b#, 2)\n$Z\nif $B { a# = c# + 1 } else { b# = c# } } } \
           ¦ { var a# = 0\nvar b# = 0\nwhile a# < $I && b# < $l.len() { if $B { a# += 1 } else { b# += 1 }\n$Z } } \
           ¦ { var a# = false\nwhile !a# { $i += 1\n$Z\nif $i > $I { a# = true } } } ¦ while $l.len() < $I { $Z\n$l.push(1) } \
           ¦ for r# in $G.entries().map(([k#, g#]) => Box(1, k#, g#)) { $Z\nfor x# in r#.items { $Z } } \
           ¦ for r# in [Box(1, $S, $L), Box($I, \"\", [])] { $r = r#\n$Z } ¦ { let k# = $S\nlet o# = $g.get(k#, [])\n$Z\n$g[k#] = o# + [1] } \
           ¦ assert($i < $I) ¦ assert($l.len() <= $I, $S) ¦ for r# in $W.map(w# => Box(1, w#, [])) { $r = r#\n$Z\n$s += r#.name } \
           ¦ try { $Z } catch { $Z } ¦ try { $Z\nif $B { throw $A }\n$Z } catch e# { print(e#) } ¦ try { budget($I * 40, () => { $Z }) } catch { $Z } \
           ¦ try { assert($B, $A) } catch e# { $s = e#.message } ¦ if $B { throw $A } ¦ { let t# = lazy { $Z }\nfor x# in $L { if $B { force(t#) } } } \
           ¦ { let t# = spawn(see,#, $A)\n$Z\nif $B { force(t#) } } ¦ { let t# = spawn(see,#, $I)\ntry { budget($I * 20, () => force(t#)) } catch { $Z } } \
           ¦ try { budget(300, () => { while true { $Z } }) } catch { $Z } ¦ try { budget(400, () => spin($l)) } catch { $Z } \
           ¦ see(#, $A) ¦ see(#, $I) ¦ see(#, $N) ¦ see(#, $S) ¦ see(#, $L) ¦ see(#, [$i, $n, $s]) ¦ see(#, [$l, $w]) ¦ see(#, [$m, $g]) ¦ see(#, input) \
           ¦ $l.clear() ¦ $m.clear() ¦ $l.remove($I) ¦ $l[$I] = $I ¦ { let o# = $l\n$Z\no#.push($I) } ¦ input.table[$S] = $I ¦ input.n = $I ¦ $l = $l + $l \
           ¦ for r# in input.rows { r#.name += $S\n$Z } ¦ { let k# = $S\nlet o# = $g[k#] ?? []\no#.push($I)\n$g[k#] = o# } ¦ { let k# = $S\n$m[k#] = ($m[k#] ?? 0) + 1 } \
           ¦ { let c# = input.n\ntry { assert(c# < $I)\ninput.n } catch {}\nif c# > $I { see(#, input.n) } else { see(#, input) } } \
           ¦ { let k# = $I\nlet j# = {a: 1, b: 20, c: 300}\nlet t# = ['a', 'b', 'c'][k# % 3]\nif t# != 'c' { see(#, j#[t#]) }\nif t# != 'a' { see(#, j#[t#]) } } \
           ¦ if $B { see(#, [$i, $n, $s, $l, input]) } ¦ assert($B && $B) ¦ for x# in 0..$w.len() { $s += $w[x#]\n$Z } ¦ visit($A, $w) ¦ $n *= 1.01 \
           ¦ for x# in $S.lines() { $Z\nregex(\"a{3}\").find(x#).upper() } ¦ for x# in $W { if x#.len() > 2 { $Z } } ¦ { var c# = $S\nwhile c# != \"\" && c#.len() > 0 { c# = c#.slice(1)\n$Z } }",
    ),
];

const PRELUDE: &str = "
struct Box(count, name, items) { fn size(self) { self.count + self.items.len() } }
fn twice(f, x) { f(f(x)) }
fn spin(list) { list.push(1); spin(list) }
fn keep(list, x) { list + [x] }
fn skip(list, x) { list }
fn down(n) { if n <= 0 { 0 } else { 2 + down(n - 1) } }
fn parts(x) { match type(x) { \"list\" => x, \"map\" => x.values(), _ => [] } }
fn leaves(x) { 1 + parts(x).sum(leaves) }
fn gather(x) { if type(x) == \"int\" { [x] } else { parts(x).flat_map(gather) } }
fn pruned(x) { if type(x) == \"list\" { x.map(pruned) } else { str(x) } }
fn visit(x, out) { if type(x) == \"string\" { out.push(x) }; for part in parts(x) { visit(part, out) } }
var i0 = input.n; var i1 = 2; var n0 = input.x; var n1 = 1; var s0 = input.text; var s1 = \"\"
var l0 = input.numbers; var l1 = []; var w0 = input.words; var w1 = []; var m0 = input.table; var m1 = {}
var g0 = {}; var g1 = l0.group_by(str); var r0 = Box(0, \"\", []); var r1 = Box(1, s0, l1); var f0 = abs; var f1 = x => x * 2
fn bump(x) { i1 += 1; x + 1 }
lazy let later = input.numbers.map(x => x * x).len()
";

fn expand(dice: &mut Dice, sort: char, depth: usize, out: &mut String) {
    let forms: Vec<_> = FORMS.iter().find(|forms| forms.0 == sort).unwrap().1.split('¦').map(str::trim).collect();
    let holes =
        |form: &str| form.as_bytes().windows(2).filter(|pair| pair[0] == b'$' && pair[1].is_ascii_uppercase()).count();
    let forms: Vec<_> = forms.into_iter().filter(|form| depth > 0 || holes(form) == 0).collect();
    let (form, variable) = (
        dice.pick(&forms)
            .replace("(#", &format!("({}", out.len()))
            .replace(",#", &format!(", {}", out.len()))
            .replace('#', &format!("_{}", out.len())),
        dice.below(2),
    );
    let mut characters = form.chars();
    while let Some(character) = characters.next() {
        match (character == '$').then(|| characters.next().unwrap()) {
            Some(inner @ 'A'..='Z') => {
                let drop = if inner == 'Z' { 1 } else { 1 + dice.below(3) };
                expand(dice, inner, depth.saturating_sub(drop), out);
            }
            Some('$') => out.push('$'),
            Some(name) => out.extend([name, char::from(b'0' + variable as u8)]),
            None => out.push(character),
        }
    }
}

/// A script, at the top level or inside a function, whose result shows how large all its variables have become.
pub fn script(dice: &mut Dice) -> String {
    let mut body = String::new();
    for _ in 0..=dice.below(3) {
        expand(dice, 'Z', 4, &mut body);
        body += &format!(
            ";\nsee({}, [i0, i1, n0, n1, s0, s1, l0, l1, w0, w1, m0, m1, g0, g1, r0.items, r1.name]);\n",
            body.len() + 100_000
        );
    }
    body += *dice.pick(&[
        "for x in 0..i0 + i1 { print(x) }",
        "[s0, s1]",
        "[l0, l1, w0, w1]",
        "[m0, m1, g0, g1]",
        "[r0, r1, n0, n1]",
        "0",
    ]);
    let (declarations, variables) = PRELUDE.split_at(PRELUDE.find("var").unwrap());
    if dice.one_in(2) {
        format!("{PRELUDE}{body}")
    } else {
        format!("{declarations}fn main() {{\n{variables}{body}\n}}\nmain()")
    }
}

/// A schema of the input that the scripts read.
pub fn schema(dice: &mut Dice) -> Value {
    let mut size = || *dice.pick(&[0, 1, 2, 3, 6, 12, 30]);
    let text = |most| json!({"type": "string", "maxLength": most});
    let list = |items, most| json!({"type": "array", "items": items, "maxItems": most});
    let number = |kind, low: i64, high| json!({"type": kind, "minimum": -low, "maximum": high});
    let record = |properties: Value, required: &[&str]| json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    let properties = json!({
        "n": number("integer", size(), size()),
        "x": number("number", size(), size()),
        "flag": {"type": "boolean"},
        "kind": {"enum": ["a", "a,b", "a rather long kind"]},
        "text": text(3 * size()),
        "numbers": list(number("integer", size(), size()), size()),
        "words": list(text(size()), size()),
        "rows": list(json!({"$ref": "#/$defs/row"}), size()),
        "table": {"type": "object", "propertyNames": text(size()), "additionalProperties": number("integer", 0, size()), "maxProperties": size()},
        "extra": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/row"}, list(text(4), 3)]},
    });
    let mut schema = record(properties, &["n", "x", "flag", "kind", "text", "numbers", "words", "rows", "table"]);
    schema["$defs"] =
        json!({"row": record(json!({"name": text(size()), "count": number("integer", 1, size())}), &["name"])});
    schema
}

/// The same schema with no limit on any length.
pub fn without_lengths(schema: &Value) -> Value {
    let Some(keywords) = schema.as_object() else {
        return schema.as_array().map_or(schema.clone(), |all| all.iter().map(without_lengths).collect());
    };
    let kept = keywords.iter().filter(|(name, _)| !["maxLength", "maxItems", "maxProperties"].contains(&name.as_str()));
    Value::Object(kept.map(|(name, value)| (name.clone(), without_lengths(value))).collect())
}

/// Whether some form has this text.
pub fn can_write(text: &str) -> bool {
    FORMS.iter().any(|forms| forms.1.contains(text))
}
