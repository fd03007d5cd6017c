//! What is known of the results of `replace`, `join` and `split`, beyond what they declare.

use tollgate_cost::Builtin;

use super::Analysis;
use crate::domain::{Bound, Filler, Heap, Text, Value};

impl Analysis<'_> {
    /// Each string that a text may be, if they are known.
    pub(super) fn spelled<'a>(&'a self, text: &'a Text) -> Option<impl Iterator<Item = &'a str>> {
        let known = text.known.as_ref()?;
        self.allowance.spend(known.len() * (1 + text.bytes.size().min(1 << 24) as usize / 256));
        Some(known.iter().map(|&name| &*self.spelling(name).text))
    }

    /// How often `part` can occur in a text, if that is limited by what replacements have left of the original.
    pub(super) fn occurrences(&self, text: &Value, part: &Value) -> Option<u64> {
        let filler = text.text.as_ref()?.filler?;
        let mut parts = self.spelled(part.text.as_ref()?)?;
        parts.all(|part| !part.chars().all(|character| filler.has(character))).then_some(filler.others)
    }

    /// How many parts `split`, `lines` or `words` makes on average, if the texts are known, as those of a sample are.
    pub(super) fn usual_parts(&self, builtin: Builtin, arguments: &[Value]) -> Option<Bound> {
        let spelled = |at: usize| self.spelled(arguments.get(at)?.text.as_ref()?);
        let count = |text: &str| match builtin {
            Builtin::StringLines => Some(text.lines().count()),
            Builtin::StringWords => Some(text.split_whitespace().count()),
            _ => Some(text.split(spelled(1)?.next()?).count()),
        };
        let counts = spelled(0)?.map(count).collect::<Option<Vec<_>>>()?;
        counts.iter().sum::<usize>().checked_div(counts.len()).map(Bound::from)
    }

    /// Narrows the result of `text.replace(old, new)`, in which `old` occurs at most so often.
    pub(super) fn replaced(&self, result: &Text, [text, old, new]: [&Text; 3], occurrences: Option<u64>) -> Text {
        let apart = text.chars.map(|chars| chars / old.shortest.max(1));
        let count = occurrences.map_or(apart.clone(), |most| apart.min(&Bound::count(most)));
        let longer =
            |own: &Bound, new: &Bound| own.plus(&count.times(&new.map(|new| new.saturating_sub(old.shortest))));
        let (chars, bytes) = (longer(&text.chars, &new.chars), longer(&text.bytes, &new.bytes));
        let filler = text.filler.or_else(|| Some(Filler { set: [0; 2], others: text.chars.limit()?.max(0) as u64 }));
        let filler = filler.zip(self.spelled(new)).and_then(|(filler, mut new)| new.try_fold(filler, Filler::with));
        Text { filler, ..Text::new(&result.chars.min(&chars), &result.bytes.min(&bytes), result.wide) }
    }

    /// Narrows the result of `list.join(separator)`.
    pub(super) fn joined_items(&self, heap: &Heap, result: &Text, list: &Value, separator: &Text) -> Text {
        let items = self.items_of(heap, list);
        let shown = self.shown(heap, &Value { text: None, ..items.clone() }).unwrap_or(Text::ascii(&Bound::ZERO));
        let between = self.len_of(heap, list).times(&shown.chars.plus(&separator.chars));
        let wide = shown.wide || separator.wide || items.text.is_some_and(|text| text.wide);
        Text::new(&result.chars.min(&self.total_length(heap, list).plus(&between)), &result.bytes, wide)
    }
}
