//! Declarations, assignments, loops and the other statements.

use super::{Generator, Kind, MOST_DEPTH, Variable};

/// Statements that leave no name in scope.
const EFFECTS: &[&str] = &[
    "print($a)",
    "print($i, $s, $b)",
    "$l.push($i)",
    "$l.pop()",
    "$l[0] = $i",
    "$l[-1] $O= $i",
    "$r.$K = $i",
    "$r.$K $O= $i",
    "$m[$s] = $i",
    "$m[$i] = $i",
    "$m.remove($i)",
    "$m.remove('z')",
    "$m.c = $i",
    "$g.push($f)",
    "$f($i)",
    "if $b { $X }",
    "if $b { «$S» }",
    "if $b { «$S» } else { «$S» }",
    "for «$I in 0..$D { $B }»",
    "for i in $i % 3..=$i % 5 { «let $I = i; $B» }",
    "for i in $l { «let $I = i; $B» }",
    "for c in $s.slice(0, 3) { «let $T = c; $B» }",
    "for item in $a { print(item, $i) }",
    "for item in $l { print($i, item); $B }",
    "for k in $m { «let $A = k; $B» }",
    "for [i, j] in $l.enumerate() { «let [$I, $I] = [i, j]; $B» }",
    "if true { var n = 0; while n < $D { n += 1; $B } }",
    "if true { var n = 0; while true { n += 1; if n > 3 || $b { break }; $B } }",
    "if true { var n = $n * 0; while n < $D { ⟨$f($i)⟩; n += 1 } }",
    "try { «$S» } catch «$A { $S }»",
    "try { «$S; $X» } catch e { print(e); «$S» }",
    "try { try { «$S; $X» } catch e { «$S»; throw e } } catch e { print(e) }",
    "try { budget($U, ‹() => { while true { $B } }›) } catch e { print(e) }",
    "try { [$U].fold(0, ‹(_, n) => budget(n, () => { $S; $i })›) } catch e { print(e) }",
    "$l.each(‹$I => { $S }›)",
    "match $i % 3 { 0 => { «$S» }, 1 => $X, _ => { «$S» } }",
    "if true { «print(try { early($i) } catch e { e }); $S; fn early(n) { ‹if n % 2 == 0 { $i } else { late(n) }› }; \
     fn late(n) { ‹$S; early(n + 1)› }; print(late($i))» }",
];

impl Generator<'_> {
    /// A statement that nearly always lets the script go on, whatever is thrown in it.
    pub(super) fn top_statement(&mut self) -> String {
        match self.below(32) {
            0..12 => self.declaration(true),
            // Under two of the policies these take every home, so that all that follows is spilled.
            30 => "let _held = cost(); ".repeat(110 + self.below(20)),
            31 => self.effect(),
            _ => format!("try {{ {} }} catch e {{ print(e) }}", self.effect()),
        }
    }

    /// One statement or more, whose names the caller takes out of scope.
    pub(super) fn statements(&mut self) -> String {
        if self.depth >= MOST_DEPTH {
            return "null".into();
        }
        self.depth += 1;
        let statement = |this: &mut Self| if this.one_in(3) { this.declaration(false) } else { this.effect() };
        let statements: Vec<_> = (0..=self.below(3)).map(|_| statement(self)).collect();
        self.depth -= 1;
        statements.join(";\n")
    }

    fn effect(&mut self) -> String {
        if self.one_in(3)
            && let Some(Variable { name, kind, .. }) = self.variable(|variable| variable.mutable)
        {
            let operator = if kind == Kind::Int { self.pick(&["=", "+=", "-=", "%="]) } else { "=" };
            return format!("{name} {operator} {}", self.expression(kind));
        }
        let template = self.pick(EFFECTS);
        self.fill(template)
    }

    /// With `guarded`, an error in the value leaves a plain one in its place.
    fn declaration(&mut self, guarded: bool) -> String {
        match self.below(48) {
            30..34 => {
                let value = self.fill("⟨$i⟩");
                let value = if guarded && !self.one_in(8) { format!("try {{ {value} }} catch {{ 0 }}") } else { value };
                format!("lazy let {} = {value}", self.declare(Kind::Int, false))
            }
            34..38 => {
                let body = self.fill("‹($I) { $S; $i }›");
                format!("fn {}{body}", self.declare(Kind::Function, false))
            }
            38..41 => {
                let name = self.fresh_name();
                let body = self.fill(&format!("‹(n) {{ if n % 4 == 0 {{ $i }} else {{ $i + {name}(n - 1) + $i }} }}›"));
                self.variables.push(Variable { name: name.clone(), kind: Kind::Function, mutable: false });
                format!("fn {name}{body}")
            }
            41..44 if !guarded => {
                let value = self.fill("[$i, $r, $i, $i]");
                format!("let {} = {value}", self.fill("[$I, {a: $I}, ...$L]"))
            }
            47 => self.crowd(),
            _ => {
                let kind = if self.one_in(2) { self.pick(&Kind::ALL) } else { Kind::Int };
                let (mut value, mutable) = (self.expression(kind), self.one_in(2));
                if guarded {
                    let depth = std::mem::replace(&mut self.depth, MOST_DEPTH);
                    value = format!("try {{ {value} }} catch {{ {} }}", self.expression(kind));
                    self.depth = depth;
                }
                format!("{} {} = {value}", if mutable { "var" } else { "let" }, self.declare(kind, mutable))
            }
        }
    }

    /// Statements that run while more values are live than a call passes in registers, or than a frame has homes.
    fn crowd(&mut self) -> String {
        let names: Vec<_> = (0..self.pick(&[45, 63, 64, 65, 126, 140])).map(|_| self.fresh_name()).collect();
        let (mut text, list) = (String::from("try {\n"), names.join(", "));
        for (index, name) in names.iter().enumerate() {
            text += &format!("let {name} = {}; ", if index % 8 == 0 { "[cost()]" } else { "cost()" });
        }
        let body = self.fill("«$S»");
        let last_use = match self.below(4) {
            0 => format!("[{list}]"),
            1 => format!("(() => [{list}])()"),
            2 => format!("force(lazy [{list}])"),
            _ => format!("(({list}) => {{ {}; [{list}] }})({list})", self.fill("‹$S›")),
        };
        format!("{text}\n{body};\nprint({last_use})\n}} catch e {{ print(e) }}")
    }
}
