//! Formulas as the printed price list spells them: `text_made(bytes(self) × amount(times))`.

use super::{Measure, Operand, RegexMeasure, Size, Term, Traversal};
use crate::Builtin;

impl Builtin {
    /// Its [formula](Self::formula) as text, with the names of its own parameters. Empty if it has none.
    pub fn spelled_formula(self) -> String {
        let receiver = (!self.receivers().is_empty()).then_some("self");
        Speller(receiver.into_iter().chain(self.parameters()).collect()).terms(self.formula())
    }
}

/// Each name in a spelled formula that is not a rate, with what it stands for.
pub fn glossary() -> Vec<(String, String)> {
    let traversals = Traversal::ALL.iter().map(|traversal| {
        let formula = Speller(vec!["x"]).terms(traversal.formula());
        (format!("{}(x)", traversal.name()), format!("{} At most {formula}.", traversal.help()))
    });
    let measures = Measure::ALL.iter().map(|measure| (format!("{}(x)", measure.name()), measure.help().to_owned()));
    let of_regex = RegexMeasure::ALL.iter().map(|measure| (measure.name(), measure.help()));
    let others = [
        ("arguments", "The list of all the arguments."),
        ("returned", "The list of all that the function returned; with no function, the receiver."),
        ("any_decimal", "One if a decimal or a duration is among the nodes of the arguments or of what was returned."),
        ("any_boxed", "The same, for a decimal, a duration, a time or a string of over 8 bytes."),
        ("any_float", "One if an argument is a float."),
        ("over(n, m)", "By how much n is over m, if it is."),
        ("halvings(n)", "How often n can be halved, rounding up, before it is one."),
    ];
    traversals.chain(measures).chain(of_regex.chain(others).map(|(name, help)| (name.into(), help.into()))).collect()
}

/// Holds the name of each argument.
struct Speller(Vec<&'static str>);

fn joined<T>(parts: &[T], between: &str, spell: impl FnMut(&T) -> String) -> String {
    parts.iter().map(spell).collect::<Vec<_>>().join(between)
}

impl Speller {
    fn terms(&self, terms: &[Term]) -> String {
        joined(terms, " + ", |term| match *term {
            Term::Each(rate, size) => format!("{}({})", rate.name(), self.size(size)),
            Term::Traverse(traversal, operand) => format!("{}({})", traversal.name(), self.operand(operand)),
            Term::Times(Size::Fixed(1), terms) => self.terms(terms),
            Term::Times(size, terms @ [Term::Each(..)]) => format!("{} × {}", self.factor(size), self.terms(terms)),
            Term::Times(size, terms) => format!("{} × ({})", self.factor(size), self.terms(terms)),
        })
    }

    fn size(&self, size: Size) -> String {
        match size {
            Size::Fixed(number) => number.to_string(),
            Size::Of(measure, operand) => format!("{}({})", measure.name(), self.operand(operand)),
            Size::OfRegex(measure) => measure.name().into(),
            Size::AnyDecimal => "any_decimal".into(),
            Size::AnyBoxed => "any_boxed".into(),
            Size::AnyFloat => "any_float".into(),
            Size::Sum(parts) => joined(parts, " + ", |&part| self.size(part)),
            Size::Product(parts) => joined(parts, " × ", |&part| self.factor(part)),
            Size::Least(parts) => format!("min({})", joined(parts, ", ", |&part| self.size(part))),
            Size::Excess(&size, floor) => format!("over({}, {floor})", self.size(size)),
            Size::Quotient(&dividend, &divisor) => format!("⌈{} / {}⌉", self.factor(dividend), self.factor(divisor)),
            Size::Halvings(&size) => format!("halvings({})", self.size(size)),
        }
    }

    fn factor(&self, size: Size) -> String {
        if matches!(size, Size::Sum(_)) { format!("({})", self.size(size)) } else { self.size(size) }
    }

    fn operand(&self, operand: Operand) -> &str {
        match operand {
            Operand::Argument(index) => self.0[usize::from(index)],
            Operand::Arguments => "arguments",
            Operand::Returned => "returned",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_uses_the_names_of_the_parameters() {
        assert_eq!(Builtin::StringRepeat.spelled_formula(), "text_made(bytes(self) × amount(times))");
        assert_eq!(Builtin::Assert.spelled_formula(), "showing(message)");
        assert_eq!(Builtin::ListLen.spelled_formula(), "");
    }

    #[test]
    fn a_repeated_sum_is_bracketed() {
        let formula = Builtin::RegexCapturesAll.spelled_formula();
        assert!(formula.contains("matches × (new_key(2 × groups) + piece(groups) + text_made(bytes(self)))"));
    }
}
