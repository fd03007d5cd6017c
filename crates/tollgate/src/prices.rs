//! What things cost, as data and as text.
//!
//! The names and numbers of a released version never change. The wording of help and formulas may.
//!
//! ```
//! let listing = tollgate::PriceList::V1.listing();
//! let operator = listing.rates.iter().find(|rate| rate.name == "operator").unwrap();
//! assert_eq!((operator.units, operator.chunk), (1, 1));
//! ```

use std::fmt;

use crate::table::{Align, Table};

/// A version of the price list. A released version never changes, so a host that names one keeps its costs for good.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PriceList {
    /// The first version.
    #[default]
    V1,
}

impl PriceList {
    /// Every version, oldest first.
    pub const ALL: &[Self] = &[Self::V1];

    /// Its name, such as `v1`.
    pub fn name(self) -> &'static str {
        self.table().version()
    }

    /// Every price in it.
    pub fn listing(self) -> Listing {
        let prices = self.table();
        let rate = |&rate: &tollgate_cost::Rate| Rate {
            name: rate.name(),
            units: prices.rate(rate).units().into(),
            chunk: prices.rate(rate).chunk(),
            counted: rate.counted(),
            help: rate.help(),
        };
        let builtin = |&builtin: &tollgate_cost::Builtin| Builtin {
            name: builtin.name(),
            receivers: builtin.receivers().iter().map(|receiver| receiver.name()).collect(),
            signature: builtin.signature(),
            help: builtin.help(),
            base: prices.base(builtin),
            per_callback: builtin.walk().map(|walk| tollgate_ir::step_price(prices, walk)),
            formula: builtin.spelled_formula(),
        };
        Listing {
            version: self,
            rates: tollgate_cost::Rate::ALL.iter().map(rate).collect(),
            builtins: tollgate_cost::Builtin::ALL.iter().map(builtin).collect(),
            glossary: tollgate_cost::formula::glossary(),
        }
    }

    pub(crate) fn table(self) -> &'static tollgate_cost::PriceList {
        match self {
            Self::V1 => tollgate_cost::PriceList::V1,
        }
    }
}

/// Every price of one [`PriceList`]. It shows as tables for a terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// The version.
    pub version: PriceList,
    /// The prices of the language's constructs, and of work by its size.
    pub rates: Vec<Rate>,
    /// The builtin functions and methods.
    pub builtins: Vec<Builtin>,
    /// Each name in a formula that is not a rate or a parameter, with what it stands for.
    pub glossary: Vec<(String, String)>,
}

/// The price of a kind of work: `units × ⌈n / chunk⌉` for `n` of what is counted. It shows as `1 per 4 bytes`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rate {
    /// Its name in formulas.
    pub name: &'static str,
    /// The units for each chunk.
    pub units: u64,
    /// How many make a chunk.
    pub chunk: u64,
    /// What is counted, in the singular.
    pub counted: &'static str,
    /// When it is charged.
    pub help: &'static str,
}

/// A builtin function or method, with its price.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Builtin {
    /// Its name, without a receiver.
    pub name: &'static str,
    /// The types whose method it is; none for a function.
    pub receivers: Vec<&'static str>,
    /// Its name and parameters, such as `slice(from, to?)`.
    pub signature: &'static str,
    /// What it does.
    pub help: &'static str,
    /// What every call of it costs, besides the rates `argument` and, for a method, `call`.
    pub base: u64,
    /// If it calls a function for each item, what it adds for each such call besides the function's own work.
    pub per_callback: Option<u64>,
    /// The most that it adds by the sizes of its arguments, in terms of rates; empty if nothing.
    pub formula: String,
}

impl Builtin {
    /// Its signature after its first receiver, such as `list.slice(from, to?)`.
    pub fn title(&self) -> String {
        self.receivers.first().map_or(self.signature.into(), |receiver| format!("{receiver}.{}", self.signature))
    }

    /// All that it may add to its base price, as one formula.
    pub fn extra(&self) -> String {
        let callbacks = self.per_callback.map(|price| format!("{price} × items(self)"));
        let parts = callbacks.into_iter().chain((!self.formula.is_empty()).then(|| self.formula.clone()));
        parts.collect::<Vec<_>>().join(" + ")
    }
}

/// Such as `2 per item` or `1 per 4 bytes`.
pub(crate) fn per_chunk(units: u64, chunk: u64, counted: &str) -> String {
    if chunk == 1 { format!("{units} per {counted}") } else { format!("{units} per {chunk} {counted}s") }
}

impl fmt::Display for Rate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&per_chunk(self.units, self.chunk, self.counted))
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rates = Table::new([Align::Left; 3]);
        rates.row(["rate", "units", "charged for"].map(String::from));
        self.rates.iter().for_each(|rate| rates.row([rate.name.into(), rate.to_string(), rate.help.into()]));

        let mut builtins = Table::new([Align::Left, Align::Right, Align::Left]);
        builtins.row(["builtin", "base", "plus at most"].map(String::from));
        self.builtins.iter().for_each(|one| builtins.row([one.title(), one.base.to_string(), one.extra()]));

        let mut glossary = Table::new([Align::Left; 2]);
        glossary.row(["in a formula", "stands for"].map(String::from));
        self.glossary.iter().for_each(|(name, meaning)| glossary.row([name.clone(), meaning.clone()]));

        write!(out, "Price list {}\n\n{rates}\n{builtins}\n{glossary}", self.version.name())
    }
}
