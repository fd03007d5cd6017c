//! What came of the cases: in words, as JSON, and as the JUnit XML that CI servers read.

use std::io::{self, Write};

use indicatif::HumanCount;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;
use tollgate_syntax::one_line;
use unicode_width::UnicodeWidthStr;

use super::coverage::Gaps;
use super::judge::Failure;
use crate::problem::{Problem, Status};
use crate::report;

/// The most characters that are shown of a name, and the most columns that names are padded to.
const NAME_CHARACTERS: usize = 200;
const NAME_COLUMNS: usize = 60;
/// The most runs of lines that are listed for a person.
const MOST_RANGES: usize = 50;

/// What came of one case.
#[derive(Serialize)]
pub struct Verdict {
    pub name: String,
    pub line: usize,
    pub ok: bool,
    /// Whether `--update` has rewritten it.
    pub updated: bool,
    pub cost: u64,
    pub failures: Vec<Failure>,
}

/// What came of one file of cases.
pub struct Suite {
    pub file: String,
    pub rule: String,
    pub verdicts: Vec<Verdict>,
    pub gaps: Vec<Gaps>,
    /// What kept its cases from being run to the last, or from being updated.
    pub problem: Option<Problem>,
}

impl Suite {
    pub fn status(&self) -> Status {
        let of_cases = if self.verdicts.iter().all(|verdict| verdict.ok) { Status::Success } else { Status::Failed };
        self.problem.as_ref().map_or(of_cases, |problem| problem.status().max(of_cases))
    }

    /// Writes all but its problem, for a person.
    pub fn show(&self, out: &mut impl Write) -> io::Result<()> {
        let file = harmless(&self.file);
        writeln!(out, "{file}")?;
        let names: Vec<_> = self.verdicts.iter().map(|verdict| one_line(&verdict.name, NAME_CHARACTERS)).collect();
        let widest = names.iter().map(|name| name.width().min(NAME_COLUMNS)).max().unwrap_or(0);
        for (verdict, name) in self.verdicts.iter().zip(names) {
            let (mark, space) = (if verdict.ok { "ok" } else { "FAILED" }, widest.saturating_sub(name.width()));
            let updated = if verdict.updated { ", updated" } else { "" };
            writeln!(out, "  {mark:<6}  {name}{:space$}  cost {}{updated}", "", HumanCount(verdict.cost))?;
            for failure in &verdict.failures {
                writeln!(out, "          {file}:{}: {}", verdict.line, harmless(&failure.message))?;
            }
        }
        for Gaps { file, lines, partly } in &self.gaps {
            for (title, lines) in [("not run", lines), ("run only in part", partly)] {
                let plural = if lines.len() == 1 { "" } else { "s" };
                if !lines.is_empty() {
                    writeln!(out, "  {title}: line{plural} {} of {}", ranges(lines), harmless(file))?;
                }
            }
        }
        Ok(())
    }
}

/// A text that can neither steer a terminal nor break XML.
fn harmless(text: &str) -> String {
    one_line(text, usize::MAX)
}

/// Such as `4, 7-9`.
fn ranges(lines: &[u32]) -> String {
    let mut runs = lines.chunk_by(|a, b| a + 1 == *b);
    let spell = |run: &[u32]| if let [first, .., last] = run { format!("{first}-{last}") } else { run[0].to_string() };
    let listed = runs.by_ref().take(MOST_RANGES).map(spell).collect::<Vec<_>>().join(", ");
    match runs.flatten().count() {
        0 => listed,
        more => format!("{listed} and {} more", HumanCount(more as u64)),
    }
}

fn count(suites: &[Suite], test: impl Fn(&Verdict) -> bool) -> u64 {
    suites.iter().flat_map(|suite| &suite.verdicts).filter(|verdict| test(verdict)).count() as u64
}

/// The last line for a person.
pub fn summary(suites: &[Suite]) -> String {
    let [passed, failed] = [true, false].map(|ok| HumanCount(count(suites, |verdict| verdict.ok == ok)));
    let updated = match count(suites, |verdict| verdict.updated) {
        0 => String::new(),
        count => format!(", {} updated", HumanCount(count)),
    };
    let troubled = match suites.iter().filter(|suite| suite.problem.is_some()).count() {
        0 => String::new(),
        1 => ", 1 file with an error".to_owned(),
        count => format!(", {count} files with errors"),
    };
    format!("{passed} passed, {failed} failed{updated}{troubled}")
}

/// Writes one line of JSON.
pub fn write_json(suites: &[Suite], out: &mut impl Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct File<'a> {
        file: &'a str,
        rule: &'a str,
        error: Option<report::ErrorObject<'a>>,
        cases: &'a [Verdict],
        not_run: &'a [Gaps],
    }
    #[derive(Serialize)]
    struct Whole<'a> {
        ok: bool,
        passed: u64,
        failed: u64,
        files: Vec<File<'a>>,
    }
    let files = suites.iter().map(|Suite { file, rule, verdicts, gaps, problem }| File {
        file,
        rule,
        error: problem.as_ref().map(report::ErrorObject),
        cases: verdicts,
        not_run: gaps,
    });
    let [passed, failed] = [true, false].map(|ok| count(suites, |verdict| verdict.ok == ok));
    let ok = suites.iter().all(|suite| suite.status() == Status::Success);
    serde_json::to_writer(&mut *out, &Whole { ok, passed, failed, files: files.collect() })?;
    writeln!(out)
}

/// A JUnit report, with a suite for each file. A file's problem is one more case, so that no server overlooks it.
pub fn junit(suites: &[Suite]) -> io::Result<String> {
    let mut report = Report::new("tollgate");
    for Suite { file, rule, verdicts, problem, .. } in suites {
        let case = |name: &str, kind, messages: Vec<String>| {
            let mut status =
                if messages.is_empty() { TestCaseStatus::success() } else { TestCaseStatus::non_success(kind) };
            if let Some(first) = messages.first() {
                status.set_message(first).set_description(messages.join("\n"));
            }
            let mut case = TestCase::new(harmless(name), status);
            case.set_classname(harmless(rule));
            case
        };
        let mut suite = TestSuite::new(harmless(file));
        for Verdict { name, line, cost, failures, .. } in verdicts {
            let messages = failures.iter().map(|failure| harmless(&format!("{file}:{line}: {}", failure.message)));
            let mut case = case(name, NonSuccessKind::Failure, messages.collect());
            case.add_property(("cost", &*cost.to_string()));
            suite.add_test_case(case);
        }
        let error = |problem: &Problem| case(file, NonSuccessKind::Error, vec![harmless(&problem.to_string())]);
        suite.add_test_cases(problem.iter().map(error));
        report.add_test_suite(suite);
    }
    report.to_string().map_err(io::Error::other)
}
