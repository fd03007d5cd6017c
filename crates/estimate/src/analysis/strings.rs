//! What is known of the results of `slice`, `replace` and `join`, beyond what they declare.

use tollgate_cost::Builtin::{self, ListJoin, StringReplace, StringSlice};

use super::Analysis;
use crate::domain::{Alphabet, Bound, Interval, Passes, State, Text, Value};

impl Analysis<'_> {
    /// For each string that a text may be, the set of its characters, if they are known and all ASCII.
    fn character_sets(&self, text: &Text) -> Option<Vec<u128>> {
        let known = text.known.as_ref()?;
        self.context.allowance.spend_many(known.len() as u64 * (1 + text.bytes.count().min(1 << 24) / 64));
        known.iter().map(|&name| Alphabet::set_of(&self.context.spelling(name).text)).collect()
    }

    /// How often `part` can occur in a text, if that is limited by what replacements have left of the original.
    pub(super) fn occurrences(&self, text: &Value, part: &Value) -> Option<f64> {
        let alphabet = text.text.as_ref()?.alphabet?;
        self.character_sets(part.text.as_ref()?)?.iter().all(|set| set & !alphabet.set != 0).then_some(alphabet.strays)
    }

    pub(super) fn of_string(&self, state: &State, builtin: Builtin, arguments: &[Value]) -> Option<Value> {
        let text = |at: usize| arguments.get(at)?.text.as_deref();
        Some(Value::from(match builtin {
            StringSlice => text(0)?.part(self.slice_len(&text(0)?.chars, &arguments[1], arguments.get(2))),
            StringReplace => {
                let (whole, old, new) = (text(0)?, text(1)?, text(2)?);
                // The empty string occurs between every two characters, and at both ends.
                let shortest = old.chars.low();
                let apart =
                    if shortest >= 1.0 { whole.chars.up.divided(shortest).floor() } else { whole.chars.up.offset(1.0) };
                let count = apart.capped(self.occurrences(&arguments[0], &arguments[1]).unwrap_or(f64::INFINITY));
                let longer = |own: &Bound, new: &Bound| own.plus(&count.times(&new.offset(-shortest)));
                let chars = Interval::up_to(longer(&whole.chars.up, &new.chars.up));
                let alphabet = whole.alphabet.unwrap_or(Alphabet { set: 0, strays: whole.chars.high() });
                let alphabet = self.character_sets(new).map(|sets| Alphabet {
                    set: sets.into_iter().fold(alphabet.set, |all, set| all | set),
                    ..alphabet
                });
                Text { alphabet, ..Text::new(chars, &longer(&whole.bytes, &new.bytes), whole.wide || new.wide) }
            }
            ListJoin => {
                let (list, separator) = (self.sequence(state, &arguments[0])?, text(1)?);
                let piece = |item: &Value| self.shown(state, item).unwrap_or_default().then(separator);
                let all = if list.is_itemised() {
                    list.parts.iter().fold(Text::default(), |all, part| all.then(&piece(&part.1)))
                } else {
                    let passes = Passes::new(self.context, &list.len.up);
                    let each = piece(&self.open(state, &passes, &list).1);
                    Text { chars: Interval::up_to(passes.sum(&each.chars.up)), bytes: passes.sum(&each.bytes), ..each }
                };
                all.any_part()
            }
            _ => return None,
        }))
    }
}
