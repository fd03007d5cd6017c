//! `tollgate test`

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use tollgate::Vm;

use crate::cases::coverage::Coverage;
use crate::cases::find::{self, Pair};
use crate::cases::judge::{Run, beside};
use crate::cases::report::{self, Suite, Verdict};
use crate::cases::{Case, CaseFile, Input, host, update};
use crate::files::{self, Script};
use crate::options::{EngineOptions, LimitOptions};
use crate::problem::Problem;
use crate::{Ended, schema};

const EXAMPLES: &str = "\
The cases of NAME.toll are a list in NAME.test.yaml or NAME.test.json:
  - name: bulk is free
    input: {qty: 10}       # or input_file: order.json
    value: {fee: 0}        # and any of error: KIND, output: TEXT, max_cost: N
    replies:               # and globals: {NAME: VALUE}; or for all three, journal: FILE
      - {function: vat, arguments: [DK], value: 0.25}

Examples:
  tollgate test
  tollgate test rules/fee.toll --update
  tollgate test rules --junit report.xml";

/// Run the test cases that lie beside rules, and show their costs and the lines that none ran
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Test {
    /// Rules, files of cases, or folders to search
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Write the values and output found into the files of cases
    #[arg(long)]
    update: bool,
    /// Write one line of JSON on standard output, and nothing else
    #[arg(long)]
    json: bool,
    /// Also write a JUnit report
    #[arg(long, value_name = "OUT.xml")]
    junit: Option<PathBuf>,
    /// Read the inputs' numbers that are no int as decimals, digit for digit
    #[arg(long)]
    decimals: bool,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Test {
    pub fn execute(self) -> Ended {
        self.junit.as_deref().map_or(Ok(()), check_report_name)?;
        let mut out = BufWriter::new(io::stdout().lock());
        let pairs = match find::pairs(&self.paths) {
            Err(problem) if self.json => {
                crate::report::write_members(&mut out, Err(&problem))?;
                writeln!(out, "}}").and_then(|()| out.flush())?;
                return Ok(problem.status());
            }
            pairs => pairs?,
        };
        // A reader that goes away, as `head` does, must not turn a failure into a success.
        let (mut suites, mut written) = (Vec::new(), Ok(()));
        for pair in &pairs {
            let suite = self.suite(pair);
            if !self.json {
                written = written.and_then(|()| suite.show(&mut out)).and_then(|()| out.flush());
                suite.problem.iter().for_each(Problem::tell_of);
            }
            suites.push(suite);
        }
        let conclude = |()| {
            if self.json {
                report::write_json(&suites, &mut out)
            } else {
                writeln!(out, "\n{}", report::summary(&suites))
            }
        };
        let written = written.and_then(conclude).and_then(|()| out.flush()).map_err(Problem::from);
        let troubles = [written, self.save_junit(&suites)].into_iter().filter_map(Result::err).map(Problem::tell);
        Ok(suites.iter().map(Suite::status).chain(troubles).max().unwrap_or_default())
    }

    fn suite(&self, pair: &Pair) -> Suite {
        let (file, rule) = (files::name(&pair.cases), files::name(&pair.rule));
        let mut suite = Suite { file, rule, verdicts: Vec::new(), gaps: Vec::new(), problem: None };
        suite.problem = self.run(pair, &mut suite).err();
        suite
    }

    fn run(&self, pair: &Pair, suite: &mut Suite) -> Result<(), Problem> {
        let file = CaseFile::read(&pair.cases)?;
        let journals = file.cases.iter().map(|case| match &case.input {
            Input::Journal(named) => files::read_journal(&beside(&pair.cases, named), self.limits.limits()).map(Some),
            Input::Json(_) | Input::File(_) => Ok(None),
        });
        let journals = journals.collect::<Result<Vec<_>, _>>()?;
        let mut program = self.engine.compile_for(&Script::read(&pair.rule)?, true, |builder| {
            let is_declared = self.engine.has_declarations();
            if is_declared { builder } else { host::declare_names(builder, &file.cases, journals.iter().flatten()) }
        })?;
        if let Some(path) = schema::beside(&pair.rule) {
            let schema = schema::read_file(&path)?;
            program = program.with_schema(&if self.decimals { schema.with_decimals() } else { schema });
        }
        let new_vm = || Vm::new(&program, self.limits.limits());
        let (mut vm, mut has_globals) = (new_vm(), false);
        let mut coverage = Coverage::new(&vm);
        // Each case as `--update` would have it, and the verdicts that hold once that is saved.
        let (mut fresh, mut afterwards) = (Vec::new(), Vec::new());
        for (index, (case, &line)) in file.cases.iter().zip(&file.lines).enumerate() {
            // A VM keeps the globals that it is given.
            if std::mem::replace(&mut has_globals, !case.globals.is_empty() || journals[index].is_some()) {
                vm = new_vm();
            }
            let run = Run::of(case, journals[index].as_ref(), &pair.cases, &mut vm, self.decimals)?;
            coverage.add(&vm);
            let judge = |case: &Case, updated| {
                let failures = run.failures(case);
                Verdict { name: case.name.clone(), line, ok: failures.is_empty(), updated, cost: run.cost, failures }
            };
            suite.verdicts.push(judge(case, false));
            if self.update {
                let new = update::updated(case, &run);
                afterwards.extend((new != *case).then(|| (index, judge(&new, true))));
                fresh.push(new);
            }
        }
        suite.gaps = coverage.gaps();
        if !afterwards.is_empty() {
            let lines = update::save(&file, &fresh)?;
            afterwards.into_iter().for_each(|(index, verdict)| suite.verdicts[index] = verdict);
            suite.verdicts.iter_mut().zip(lines).for_each(|(verdict, line)| verdict.line = line);
        }
        Ok(())
    }

    fn save_junit(&self, suites: &[Suite]) -> Result<(), Problem> {
        let Some(path) = &self.junit else { return Ok(()) };
        let written = report::junit(suites).and_then(|xml| fs::write(path, xml));
        written.map_err(|error| Problem::usage(&format!("cannot write {}: {error}", path.display())))
    }
}

/// Whoever takes `--junit` for a switch names a rule or its cases next, and the report must not replace those.
fn check_report_name(path: &Path) -> Result<(), Problem> {
    if files::is_standard_input(path) {
        return Err(Problem::usage("standard output holds the results; name a file to write in place of -"));
    }
    let ending = path.extension().unwrap_or_default();
    if path.is_dir() || ["toll", "yaml", "yml", "json"].iter().any(|source| ending.eq_ignore_ascii_case(source)) {
        let name = path.display();
        return Err(Problem::usage(&format!(
            "--junit takes the XML file to write, which cannot be {name}; to test that, write `--junit report.xml {name}`"
        )));
    }
    Ok(())
}
