//! Writes what the runs gave into their file of cases, by the smallest edits of its text that will do.
//!
//! A scalar that differs is replaced, and a new key is added after the last. A list that has changed its length, or a map
//! that has lost a key, is written anew, under any comments that it held. Nothing else is touched. The edited text is read
//! again, and is saved only if it says just what was meant, which an anchor shared between cases can prevent.

use std::collections::HashSet;
use std::ops::Range;

use tollgate::{Json, Value};

use super::compare::{by_key, is_equal, spelling};
use super::judge::Run;
use super::layout::{self, Content, Entry, Node, after_colon, line_end};
use super::spell::{SHORT, Speller, deeper};
use super::{Case, CaseFile, MOST_BYTES};
use crate::problem::Problem;
use crate::{files, yaml};

/// A case as it would be with the value and output of its run. Whether the run should fail, and what it may cost, are
/// for the author to say. A case that expects neither a value nor output gets the output too, if there is any.
pub fn updated(case: &Case, run: &Run) -> Case {
    let mut fresh = case.clone();
    if !run.has_ended_as(case) {
        return fresh;
    }
    let is_wanted = case.error.is_none() || case.value.is_some();
    if let Some(found) = run.value().filter(|found| is_wanted && found.convert::<Json>().is_ok())
        && !case.value.as_ref().is_some_and(|expected| is_equal(expected, found))
    {
        fresh.value = Some(found.clone());
    }
    let is_new = case.value.is_none() && case.error.is_none() && !run.output.is_empty();
    if case.output.as_ref().map_or(is_new, |expected| !run.has_printed(expected)) {
        fresh.output = Some(run.output.clone());
    }
    fresh
}

/// Makes a file say what `fresh` does, which has a case for each of the file's. Gives the line that each is now on.
pub fn save(file: &CaseFile, fresh: &[Case]) -> Result<Vec<usize>, Problem> {
    let (text, is_yaml) = (&*file.text, yaml::is_yaml(&file.path));
    let line_end = ["\r\n", "\r"].into_iter().find(|end| text[line_end(text, 0)..].starts_with(end)).unwrap_or("\n");
    let comments = if is_yaml { layout::comments(text) } else { Vec::new() };
    let mut editor = Editor { text, speller: Speller { is_yaml, line_end }, comments, edits: Vec::new() };
    for ((old, new), node) in file.cases.iter().zip(fresh).zip(&file.nodes).filter(|((old, new), _)| old != new) {
        // If this cannot be done, reading the text again finds that out.
        editor.patch(node, &editable(old), &editable(new), false);
    }
    let edited = editor.apply(if file.has_bom { "\u{feff}" } else { "" });
    let refusal = |cause: &str, line| {
        let message = format!("the file is left as it was, since {cause}");
        Problem::unusable(&message, &files::name(&file.path), line, None)
    };
    if edited.len() > MOST_BYTES {
        return Err(refusal(&format!("the values found would take it over {} MiB", MOST_BYTES >> 20), None));
    }
    let CaseFile { cases: reread, lines, .. } = CaseFile::parse(&file.path, &edited).map_err(|problem| {
        refusal(&format!("it could not be read with the values found in it: {}", problem.message()), None)
    })?;
    let is_as_meant = |index: usize| {
        let without_value = |case: &Case| Case { value: None, ..case.clone() };
        reread.get(index).is_some_and(|read| {
            without_value(read) == without_value(&fresh[index]) && is_equal(&editable(read), &editable(&fresh[index]))
        })
    };
    match (0..fresh.len().max(reread.len())).find(|&index| index >= fresh.len() || !is_as_meant(index)) {
        None => files::rewrite(&file.path, edited.as_bytes()).map(|()| lines),
        Some(index) => {
            let cause = "the values found cannot be written without changing more than them, as when cases share \
                         data through an anchor; edit it by hand";
            Err(refusal(cause, file.lines.get(index).copied()))
        }
    }
}

/// The part of a case that may be rewritten, as a map.
fn editable(case: &Case) -> Value {
    let parts = [("value", case.value.clone()), ("output", case.output.clone().map(Value::from))];
    Value::Map(parts.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect())
}

struct Editor<'a> {
    text: &'a str,
    speller: Speller,
    comments: Vec<Range<usize>>,
    /// Each range with what takes its place. Of two additions at one place, the inner comes first.
    edits: Vec<(Range<usize>, String)>,
}

impl Editor<'_> {
    fn apply(mut self, start: &str) -> String {
        self.edits.sort_by_key(|(range, _)| range.start);
        let (mut edited, mut done) = (start.to_owned(), 0);
        for (range, fresh) in &self.edits {
            edited.extend([self.text.get(done..range.start).unwrap_or_default(), fresh]);
            done = range.end;
        }
        edited + &self.text[done..]
    }

    /// Edits a node from `old` into `new` and says so, or else does nothing, and leaves it to the entry around it.
    fn patch(&mut self, node: &Node, old: &Value, new: &Value, is_in_block: bool) -> bool {
        let before = self.edits.len();
        let is_patched = match (&node.content, old, new) {
            (Content::Map(entries), Value::Map(old), Value::Map(new)) => {
                self.patch_map(node, entries, old, new).is_some()
            }
            (Content::List(items), Value::List(old), Value::List(new)) if old.len() == new.len() => {
                items.iter().zip(old).zip(new).all(|((item, old), new)| self.patch(item, old, new, node.is_block))
            }
            _ => is_equal(old, new),
        };
        if is_patched {
            return true;
        }
        self.edits.truncate(before);
        let is_simple =
            !node.is_block && !node.has_tag && !node.range.is_empty() && self.within(&node.range).is_empty();
        let line = self.speller.line(new, SHORT).filter(|_| is_simple && !(is_in_block && has_lines(new)));
        line.map(|line| self.edits.push((node.range.clone(), line))).is_some()
    }

    fn patch_map(
        &mut self,
        node: &Node,
        entries: &[Entry],
        old: &[(Value, Value)],
        new: &[(Value, Value)],
    ) -> Option<()> {
        let (old_values, new_values) = (by_key(old), by_key(new));
        old_values.keys().all(|key| new_values.contains_key(key)).then_some(())?;
        // Of a key that JSON has twice, the last counts.
        let mut written = HashSet::new();
        for entry in entries.iter().rev().filter(|entry| written.insert(&*entry.key)) {
            if let Some((old, new)) = old_values.get(&*entry.key).zip(new_values.get(&*entry.key))
                && !self.patch(&entry.value, old, new, node.is_block)
            {
                self.replace(entry, new, node.is_block)?;
            }
        }
        let mut is_first = entries.is_empty();
        for (key, value) in new.iter().map(|(key, value)| (spelling(key), value)) {
            // A key that is not written here may come from a merge, and is then overridden.
            if !written.contains(&*key) && !old_values.get(&key).is_some_and(|old| is_equal(old, value)) {
                self.append(node, entries.last(), &key, value, std::mem::take(&mut is_first))?;
            }
        }
        Some(())
    }

    /// Writes the value of an entry anew.
    fn replace(&mut self, entry: &Entry, new: &Value, is_block: bool) -> Option<()> {
        let range = after_colon(self.text, entry.key_end)?..entry.value.range.end;
        let (indent, comments) = (self.indent_of(entry.key_start), self.within(&range));
        let fresh = if !comments.is_empty() {
            let inner = deeper(&indent?);
            let value = if is_block { self.speller.block(new, &inner) } else { self.speller.flow(new, Some(&inner)) };
            let rows = comments.iter().map(|comment| &self.text[comment.clone()]).chain([&*value]);
            rows.flat_map(|row| [self.speller.line_end, &inner, row]).collect()
        } else if is_block {
            self.after_key(new, &indent?, range.end)
        } else {
            format!(" {}", self.speller.flow(new, indent.as_deref()))
        };
        self.edits.push((range, fresh));
        Some(())
    }

    /// Adds an entry after the last.
    fn append(&mut self, map: &Node, last: Option<&Entry>, key: &str, value: &Value, is_first: bool) -> Option<()> {
        let (indent, key) = (last.and_then(|last| self.indent_of(last.key_start)), self.speller.string(key));
        let (end, new_line) = (last.map_or(map.range.start + 1, |last| last.value.range.end), self.speller.line_end);
        if map.is_block {
            let (at, indent) = (line_end(self.text, end), indent?);
            self.edits.push((at..at, format!("{new_line}{indent}{key}:{}", self.after_key(value, &indent, at))));
            return Some(());
        }
        let gap = indent.as_ref().map_or(" ".to_owned(), |indent| [new_line, indent].concat());
        let separator = if is_first { String::new() } else { format!(",{gap}") };
        self.edits.push((end..end, format!("{separator}{key}: {}", self.speller.flow(value, indent.as_deref()))));
        Some(())
    }

    /// A value in the indented style, which ends at `end`. A string's lines are written out only if they cannot be
    /// taken to go on into a comment that follows.
    fn after_key(&self, value: &Value, indent: &str, end: usize) -> String {
        let rest = &self.text[end..];
        let gap = &rest[..rest.len() - rest.trim_start().len()];
        let mut lines = gap.split(['\n', '\r']);
        let is_clear = lines.next() == Some("") && !gap.is_empty() && lines.all(|blank| blank.len() <= indent.len());
        let lines = self.speller.lines_after_key(value, indent).filter(|_| is_clear);
        lines.unwrap_or_else(|| self.speller.after_key(value, indent))
    }

    /// The white space that leads to a key, if only that and the dashes of lists stand before it on its line.
    fn indent_of(&self, key_start: usize) -> Option<String> {
        let before = self.text[..key_start].trim_end_matches([' ', '\t', '-']);
        let starts_line = before.is_empty() || before.ends_with(['\n', '\r']);
        starts_line.then(|| self.text[before.len()..key_start].replace('-', " "))
    }

    /// The comments that start in a range.
    fn within(&self, range: &Range<usize>) -> &[Range<usize>] {
        let [first, end] = [range.start, range.end].map(|at| self.comments.partition_point(|one| one.start < at));
        &self.comments[first..end.max(first)]
    }
}

/// Whether a value is a string of whole lines.
fn has_lines(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim_end().contains('\n') && text.ends_with('\n'))
}
