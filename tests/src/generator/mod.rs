//! Turns any bytes into a script that compiles, and that mostly runs for a while and ends.
//!
//! The generator knows the kind of each variable and asks for expressions by kind, but now and then gives the wrong one,
//! so that errors are raised too. Each byte makes one choice, and the first choice is always the simplest: fewer or
//! smaller bytes give a smaller script, which is what shrinking needs.

mod expressions;
mod statements;

/// The declarations that every generated script starts with.
pub const PRELUDE: &str = "\
struct Pair(a, b) {
  fn total(self) { self.a + self.b }
  fn bump(self, by) { self.a += by; self.a }
  fn map(self, f) { [f(self.a), f(self.b)] }
}
struct Swapped(b, a) { fn total(self) { self.a - self.b } }
struct Box(item)
";

/// How deep statements and expressions nest.
const MOST_DEPTH: usize = 7;

/// What an expression is meant to give.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Int,
    Bool,
    Text,
    /// An int, a float or a decimal.
    Number,
    /// Of ints.
    List,
    /// With ints at `a` and `b`, at least.
    Map,
    /// A map or a struct, with ints at `a` and `b`.
    Record,
    /// From an int to an int.
    Function,
    /// Of an int.
    Thunk,
    /// A list of functions.
    Functions,
    Any,
}

impl Kind {
    const ALL: [Self; 11] = [
        Self::Int,
        Self::Bool,
        Self::Text,
        Self::Number,
        Self::List,
        Self::Map,
        Self::Record,
        Self::Function,
        Self::Thunk,
        Self::Functions,
        Self::Any,
    ];

    /// What stands for it in a template.
    fn letter(self) -> char {
        b"ibsnlmrftga"[self as usize].into()
    }
}

#[derive(Clone)]
struct Variable {
    name: String,
    kind: Kind,
    mutable: bool,
}

/// Which ways out are allowed here.
#[derive(Clone, Copy, Default)]
struct Exits {
    of_loop: bool,
    of_function: bool,
}

struct Generator<'a> {
    choices: std::slice::Iter<'a, u8>,
    /// Those in scope.
    variables: Vec<Variable>,
    names: usize,
    depth: usize,
    exits: Exits,
}

/// The script that these choices make. It declares a function `probe`, which uses some of its top-level variables.
pub fn generate(choices: &[u8]) -> String {
    let mut generator =
        Generator { choices: choices.iter(), variables: Vec::new(), names: 0, depth: 0, exits: Exits::default() };
    let mut script = PRELUDE.to_owned();
    while generator.choices.len() > 0 {
        script += &generator.top_statement();
        script.push('\n');
    }
    let uses = generator.variables.iter().step_by(3).take(8).map(|Variable { name, kind, .. }| match kind {
        Kind::Function => format!("try {{ print({name}(1)) }} catch e {{ print(e) }}\n"),
        _ => format!("try {{ print(force({name})) }} catch e {{ print(e) }}\n"),
    });
    let names: Vec<_> = generator.variables.iter().map(|variable| &*variable.name).collect();
    format!("{script}fn probe() {{\n{}}}\n[{}]\n", uses.collect::<String>(), names.join(", "))
}

impl Generator<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.choices.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare(&mut self, kind: Kind, mutable: bool) -> String {
        let name = self.fresh_name();
        self.variables.push(Variable { name: name.clone(), kind, mutable });
        name
    }

    /// A variable in scope that fits, if there is one.
    fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let count = self.variables.iter().filter(|variable| fits(variable)).count();
        let index = self.below(count.max(1));
        self.variables.iter().rev().filter(|variable| fits(variable)).nth(index).cloned()
    }

    fn scoped(&mut self, exits: Exits, write: impl FnOnce(&mut Self) -> String) -> String {
        let (variables, outer) = (self.variables.len(), std::mem::replace(&mut self.exits, exits));
        let text = write(self);
        self.variables.truncate(variables);
        self.exits = outer;
        text
    }

    /// Fills in a template, in which `$` and a letter stand for something generated.
    ///
    /// The names that a template declares stay in scope to its end, except between `«` and `»`. What stands between
    /// `‹` and `›` is also the body of a function, and between `⟨` and `⟩` that of a thunk.
    fn fill(&mut self, template: &str) -> String {
        let (mut text, mut scopes) = (String::new(), Vec::new());
        let mut characters = template.chars();
        while let Some(character) = characters.next() {
            match character {
                '«' | '‹' | '⟨' => {
                    scopes.push((self.variables.len(), self.exits));
                    if character != '«' {
                        self.exits = Exits { of_loop: false, of_function: character == '‹' };
                    }
                }
                '»' | '›' | '⟩' => {
                    let (variables, exits) = scopes.pop().expect("a template's scopes are balanced");
                    self.variables.truncate(variables);
                    self.exits = exits;
                }
                '$' => text += &self.hole(characters.next().expect("a letter follows each `$`")),
                _ => text.push(character),
            }
        }
        text
    }

    /// In lower case, an expression of a kind; in upper case, something else.
    fn hole(&mut self, letter: char) -> String {
        if let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.letter() == letter) {
            return self.expression(kind);
        }
        match letter {
            'I' => self.declare(Kind::Int, false),
            'L' => self.declare(Kind::List, false),
            'T' => self.declare(Kind::Text, false),
            'F' => self.declare(Kind::Function, false),
            'A' => self.declare(Kind::Any, false),
            'S' => self.statements(),
            'B' => self.scoped(Exits { of_loop: true, ..self.exits }, Self::statements),
            'X' => self.way_out(),
            'C' => self.pick(&["<", "==", "!=", "<=", ">", ">="]).into(),
            'O' => self.pick(&["+", "-", "*"]).into(),
            'D' => self.below(5).to_string(),
            'U' => (self.below(256) << self.below(5)).to_string(),
            'K' => self.pick(&["a", "b"]).into(),
            _ => unreachable!("no template has ${letter}"),
        }
    }
}
