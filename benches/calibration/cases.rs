//! The calibration cases of `cases.txt`, each made into a script that repeats it.

use serde::de::IgnoredAny;
use tollgate::{Engine, Json, Limits, Price, PriceList, Result, Vm};

/// Code that spends on one rate or builtin.
#[derive(Clone, Copy)]
pub struct Case {
    pub subject: &'static str,
    pub code: &'static str,
}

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

impl Case {
    /// The lines of `data.toll` that it needs, in order.
    fn data(self) -> Vec<&'static str> {
        let (mut wanted, mut lines) = (Vec::from_iter(words(self.code)), Vec::new());
        for line in include_str!("data.toll").lines().rev().filter(|line| !line.starts_with("//")) {
            if words(line).nth(1).is_some_and(|name| wanted.contains(&name)) {
                wanted.extend(words(line));
                lines.insert(0, line);
            }
        }
        lines
    }

    /// Whether its data grows with `n`.
    pub fn has_size(self) -> bool {
        self.data().contains(&"let n = input")
    }

    /// Makes its data at a size. `before` is any code that should run first.
    pub fn load(self, prices: PriceList, size: u64, before: &str) -> Result<Loaded> {
        let (data, code) = (self.data().join("\n"), self.code);
        let source = format!(
            "{before}\n{data}\nvar last = null\n\
             fn repeat(first, end) {{ var kept = last; for i in first..end {{ kept = {{; {code} }} }}; last = kept }}"
        );
        let builder = Engine::builder().prices(prices).function("give", Price::flat(0), |_: Json| ());
        let mut vm = Vm::new(&builder.build().compile(self.subject, &source)?, Limits::default().cost(u64::MAX));
        vm.on_print(|_| Ok(()));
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
