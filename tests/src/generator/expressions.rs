//! Expressions of each kind. Every one can be an operand or the head of a chain as it stands.

use super::{Generator, Kind, MOST_DEPTH};

/// Forms that give whatever `@` stands for.
const WRAPPERS: &[&str] = &[
    "(if $b { @ } else { @ })",
    "(if $b { @ } else if $b { $X } else { @ })",
    "(try { @ } catch { @ })",
    "(try { «$S; @» } catch «$A { @ }»)",
    "(if true { «$S; @» } else { null })",
    "(match $i { 0 => @, 1 | 2 | 5..9 => @, «$I if $b => @», _ => @ })",
    "(match $l { [] => @, «[$I] => @», «[$I, ...$L, $I] if $b => @», «[_, ...$L] => @» })",
    "(match $r { «Pair($I, 1..=5) => @», «{a: $I, b: $I} if $b => @», {c: _} => @, _ => @ })",
    "(match $a { null => @, true => @, 'a' | 'a longer text' => @, 1.5 => @, «Box($A) => @», «[$A, $A] => @», _ => @ })",
    "(match $r { {a: 1, b: 2} => @, {a: 4} if $b => @, {a: null} => @, {a: 5} => @, {a: 0} => @, _ => @ })",
    "(try { budget($U, ‹() => (@)›) } catch { @ })",
    "(try { budget($U, ‹() => { $S; @ }›) } catch { @ })",
    "(‹() => { $S; @ }›)()",
    "force(lazy ⟨(@)⟩)",
    "force(lazy ⟨(if true { $S; @ } else { null })⟩)",
    "(null ?? @)",
    "(@ ?? $X)",
    "($r.c.d[0] ?? @)",
    "($a?.nothing($i)?.more ?? @)",
    "[@, @][$D % 2]",
    "Box(@).item",
    "({key: @, [$s + '!']: $a}).key",
    "copy(@)",
];

fn leaves(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Int => &["1", "0", "2", "3", "7", "(-1)", "$U", "32767", "(-32768)", "4294967296"],
        Kind::Bool => &["true", "false"],
        Kind::Text => &["'a'", "''", "'b'", "'eight by'", "'a longer text'", "'é'", "'ü and 日本語 text'", "'12'"],
        Kind::Number => &["1.5", "0.0", "(-0.0)", "2", "19.99d", "0.10d", "1e308", "(INF - INF)", "9007199254740993"],
        Kind::List => &["[1, 2, 3]", "[0]", "[5, 3, 8, 3]"],
        Kind::Map => &["({a: 1, b: 2})", "({b: 3, a: 4})", "({z: 0, a: 5, b: 6})", "({1: 1, a: 7, b: 8})"],
        Kind::Record => {
            &["Pair(1, 2)", "Swapped(3, 4)", "({a: 1, b: 2})", "({y: 0, b: 3, a: 4})", "({a: 0, x: 0, b: 0})"]
        }
        Kind::Function => &["(x => x + 1)", "abs", "int", "force"],
        Kind::Thunk => &["(lazy 1)"],
        Kind::Functions => &["[abs]"],
        Kind::Any => {
            &["null", "1", "'a'", "9223372036854775807", "(0..3)", "duration('90m')", "time(0)", "Box", "budget"]
        }
    }
}

fn forms(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Int => &[
            "($i + $i)",
            "($i - $i)",
            "($i * $i % 1009)",
            "($i $O $D)",
            "($D $O $i)",
            "($i $O $i * $i)",
            "($i * $i $O $i)",
            "[$l, $l][$i & 1][$i % 2]",
            "($l[$i + $i] ?? $i)",
            "($i % $i)",
            "div($i, $i)",
            "div($i, 3)",
            "($i & $i | $i ^ $D)",
            "($i << $D >> $D)",
            "(-$i)",
            "(~$i)",
            "(($i % 9) ** $D)",
            "max($i, $i, $i)",
            "$f($i)",
            "$f($f($i))",
            "$g[-1]($i)",
            "({call: $f}).call($i)",
            "force($t)",
            "(force($t) + force($t))",
            "$r.$K",
            "$m['$K']",
            "[$r, $m, $r, $m, $r, $m].sum(record => record.$K + (record?.len() ?? 0))",
            "[abs, $f, $f, $f, $f, $f].fold($i, (n, f) => f(n))",
            "($m?.[$s] ?? $i)",
            "$m.get($i, $i)",
            "$m.len()",
            "Pair($i, $i).total()",
            "($r?.total() ?? $i)",
            "($r?.bump($i) ?? $i)",
            "$l.len()",
            "$l[0]",
            "($l[$i] ?? $i)",
            "$l.sum()",
            "$l.sum($f)",
            "$l.fold($i, ‹($I, $I) => $i›)",
            "$l.fold($i, max)",
            "$l.count(‹$I => $b›)",
            "($l.find(‹$I => $b›) ?? $i)",
            "($l.max_by($f) ?? $i)",
            "$s.len()",
            "cost()",
        ],
        Kind::Bool => &[
            "($i $C $i)",
            "($i $C $D)",
            "($D $C $i)",
            "($n $C $n)",
            "($n $C $D)",
            "($s $C $s)",
            "($l $C $l)",
            "($a == $a)",
            "($a != null)",
            "($a == 'a')",
            "(true != $a)",
            "(!$b)",
            "($b && $b)",
            "($b || $b && $b)",
            "($i in $l)",
            "($a in $a)",
            "($s !in $m)",
            "$l.any(‹$I => $b›)",
            "$l.all(‹$I => $b›)",
            "same($r, $r)",
        ],
        Kind::Text => &[
            "($s + $s).slice(0, 40)",
            "str($a).slice(0, 20)",
            "f\"{ $i }-{ $a }\"",
            "f\"{ $n :>8.2}\"",
            "f\"k{ $i % 20 }\"",
            "type($a)",
            "$l.join($s)",
            "$s.upper()",
            "$s.replace('a', $s)",
            "regex('[a-e]+').replace($s, '-')",
            "to_json($m)",
            "(try { str($a.b.c) } catch e { str(e?.message) })",
        ],
        Kind::Number => &[
            "($n $O $n)",
            "($n $O $i)",
            "($n $O 0.5)",
            "(2.5 $O $n)",
            "($n $O $D)",
            "($n $O $n * $n)",
            "($n * $n $O $n)",
            "($n / $n)",
            "($n % 3)",
            "(-$n)",
            "sqrt($n)",
            "div($n, 2)",
            "round($n, 2)",
            "$i",
        ],
        Kind::List => &[
            "[$i, $i, $i]",
            "[$i, ...$l.slice(0, 4), $i, ...0..$D]",
            "(0..=$D).to_list()",
            "(0..=$D).map($f)",
            "$l.map($f)",
            "$l.map(‹$I => { $S; $i }›)",
            "$l.filter(‹$I => $b›)",
            "$l.flat_map(‹$I => $l›).slice(0, 6)",
            "$l.sorted_by($f, $b)",
            "$l.sorted()",
            "$l.unique()",
            "$l.intersection($l)",
            "$l.difference($l)",
            "[$l.find_index(‹$I => $b›) ?? -1]",
            "($l + $l).slice(-5)",
            "$g.map(‹$F => $i›)",
            "[$t, $t].map(force)",
            "$l.map(Box).map(‹box => box.item›)",
            "$l.group_by($f).values().map(‹$L => $i›)",
            "Pair($i, $i).map($f)",
            "$m.values()",
        ],
        Kind::Map => &[
            "({a: $i, b: $i})",
            "({b: $i, [$s]: $i, a: $i})",
            "({...$m, c: $i})",
            "({[$i]: $i, ...$m})",
            "$m.map_values($f)",
            "({m: $m}).merged({m: $m, l: $l}).m",
            "parse_json(to_json({a: $i, b: $i}))",
        ],
        Kind::Record => &["Pair($i, $i)", "Swapped($i, $i)", "$m", "[Pair, Swapped][$D % 2]($i, $i)"],
        Kind::Function => &["(‹$I => $i›)", "(‹$I => { $S; $i }›)", "(‹$I => ‹$I => $i››)($i)", "$g[0]"],
        Kind::Thunk => &["(lazy ⟨$i⟩)", "(lazy ⟨(if true { $S; $i } else { 0 })⟩)"],
        Kind::Functions => &["[$f, $f]", "(0..=$D).map(‹$I => $f›)"],
        Kind::Any => &["$i", "$b", "$s", "$n", "$l", "$m", "$r", "$f", "$t", "[$a, $a]", "Box($a)", "({a: $a})"],
    }
}

impl Generator<'_> {
    pub(super) fn expression(&mut self, wanted: Kind) -> String {
        let choice = self.below(256);
        let kind = if choice == 255 { Kind::Any } else { wanted };
        // The deeper it is, the likelier a leaf.
        if choice < 64 + self.depth * 192 / MOST_DEPTH {
            let known = self.variable(|variable| variable.kind == kind || kind == Kind::Any);
            return known.filter(|_| !choice.is_multiple_of(4)).map(|variable| variable.name).unwrap_or_else(|| {
                let leaf = self.pick(leaves(kind));
                self.fill(leaf)
            });
        }
        let template = if self.one_in(4) {
            self.pick(WRAPPERS).replace('@', &format!("${}", kind.letter()))
        } else {
            self.pick(forms(kind)).to_owned()
        };
        self.depth += 1;
        let text = self.fill(&template);
        self.depth -= 1;
        text
    }

    /// An expression that leaves by one of the ways that are allowed here.
    pub(super) fn way_out(&mut self) -> String {
        let template = match self.below(8) {
            0 | 1 if self.exits.of_loop => "break",
            2 | 3 if self.exits.of_loop => "continue",
            0..6 if self.exits.of_function => "return $i",
            6 => "[][$i]",
            _ => "throw $a",
        };
        self.fill(template)
    }
}
