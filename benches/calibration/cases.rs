//! The calibration cases of `cases.txt`, each made into a script that repeats it.

use serde::de::IgnoredAny;
use tollgate::{Engine, Json, Limits, Price, PriceList, Result, Vm};

/// Code that spends on one rate or builtin.
#[derive(Clone, Copy)]
pub struct Case {
    pub subject: &'static str,
    pub code: &'static str,
}

/// The plain integer loop that every figure is compared with.
pub const BASELINE: Case = Case {
    subject: "baseline",
    code: "var j = 0; var total = 0; while j < 1000 { j += 1; total = (total + j * 3) & 0xffffff }; total",
};

/// Every case, in the order of the file.
pub fn all() -> impl Iterator<Item = Case> {
    let lines = include_str!("cases.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).map(|(subject, code)| Case { subject, code: code.trim() })
}

/// Everything that a price list declares, as the cases name it: `field`, `print()`, `list.map()`.
pub fn subjects(prices: PriceList) -> Vec<String> {
    let listing = prices.listing();
    let builtins = listing.builtins.iter().map(|builtin| match builtin.receivers.first() {
        Some(receiver) => format!("{receiver}.{}()", builtin.name),
        None => format!("{}()", builtin.name),
    });
    listing.rates.iter().map(|rate| rate.name.to_owned()).chain(builtins).collect()
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| !word.is_empty())
}

/// The lines of `data.toll` that declare something.
pub fn declarations() -> impl DoubleEndedIterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("data.toll").lines().filter(|line| !line.starts_with("//"));
    lines.filter_map(|line| Some((words(line).nth(1)?, line)))
}

/// Those that some code needs, in order.
pub fn data_for(code: &str) -> String {
    let (mut wanted, mut lines) = (Vec::from_iter(words(code)), Vec::new());
    for (name, line) in declarations().rev() {
        if wanted.contains(&name) {
            wanted.extend(words(line));
            lines.insert(0, line);
        }
    }
    lines.join("\n")
}

/// Code that keeps so many bytes of small objects alive, each pointing to another far away. They are the slowest data to
/// collect.
pub fn ballast(bytes: usize) -> String {
    let cells = bytes / 48;
    format!(
        "let ballast = [0].repeat({cells}).chunks(1)\n\
         for at in 0..{cells} {{ ballast[at][0] = ballast[at * at * 48271 % 2147483647 % {cells}] }}\n\
         fn ballast_is_in_use() {{ ballast }}"
    )
}

/// A VM for a script that is made of cases, which prints nothing.
pub fn vm(prices: PriceList, source: &str, limits: Limits) -> Result<Vm> {
    let builder = Engine::builder().prices(prices).function("give", Price::flat(0), |_: Json| ());
    let mut vm = Vm::new(&builder.build().compile("case.toll", source)?, limits);
    vm.on_print(|_| Ok(()));
    Ok(vm)
}

impl Case {
    /// Whether its data grows with `n`.
    pub fn has_size(self) -> bool {
        data_for(self.code).contains("let n = input")
    }

    /// Makes its data at a size. `before` is any code that should run first, and `after` follows each repetition.
    pub fn load(self, prices: PriceList, size: u64, before: &str, after: &str) -> Result<Loaded> {
        let (data, code) = (data_for(self.code), self.code);
        let source = format!(
            "{before}\n{data}\nvar last = null\n\
             fn repeat(first, end) {{ var kept = last; for i in first..end {{ kept = {{; {code} }}{after} }}; last = kept }}"
        );
        let mut vm = vm(prices, &source, Limits::default().cost(u64::MAX))?;
        vm.load(&size)?;
        Ok(Loaded { vm, done: 0 })
    }
}

/// A case with its data.
pub struct Loaded {
    pub vm: Vm,
    done: u64,
}

impl Loaded {
    /// Does the case so many more times, and gives what that cost.
    pub fn repeat(&mut self, times: u64) -> Result<u64> {
        self.done += times;
        Ok(self.vm.call::<IgnoredAny>("repeat", (self.done - times, self.done))?.cost)
    }
}
