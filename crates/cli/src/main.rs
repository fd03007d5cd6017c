//! The `tollgate` command: a thin client of the library. Each subcommand is a file in `commands`.

#![forbid(unsafe_code)]

mod batch;
mod cases;
mod commands;
mod declarations;
mod files;
mod form;
mod guide;
mod imports;
mod interrupt;
mod lazy_json;
mod options;
mod problem;
mod profile_files;
mod repl;
mod report;
mod schema;
mod terminal;
mod yaml;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{check, completions, estimate, inspect, prices, profile, run, test};
use crate::problem::Status;

const EXAMPLES: &str = "\
Examples:
  tollgate run -e '(1..=100).sum()'
  tollgate run discount.toll --input order.json --limit 50k --stats
  tollgate check rules/*.toll
  tollgate test rules
  tollgate guide

Exit status:
  0 success, 1 the script or a test case failed, 2 wrong usage or a file or input that cannot be used, 3 compile error, 4 a limit was reached";

/// Runs Tollgate scripts, each under an exact limit on its cost
#[derive(Parser)]
#[command(name = "tollgate", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

// Only the subcommand that is used has its options built, which shortens every start.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    Run(run::Run),
    Repl(repl::Repl),
    Check(check::Check),
    Fmt(commands::fmt::Fmt),
    Test(test::Test),
    Estimate(estimate::Estimate),
    Profile(profile::Profile),
    Replay(commands::replay::Replay),
    Inspect(inspect::Inspect),
    Prices(prices::Prices),
    Lsp(commands::lsp::Lsp),
    Guide(commands::guide::Guide),
    Completions(completions::Completions),
}

fn arguments() -> Arguments {
    Arguments::try_parse().unwrap_or_else(|refusal| {
        // Help describes every subcommand, so they must all be built for it.
        let mut whole = Arguments::command();
        whole.build();
        whole.try_get_matches().err().unwrap_or(refusal).exit()
    })
}

fn main() -> ExitCode {
    let ended = match arguments().command.unwrap_or_else(|| Command::Repl(repl::Repl::default())) {
        Command::Run(run) => run.execute(),
        Command::Repl(repl) => repl.execute(),
        Command::Check(check) => check.execute(),
        Command::Fmt(fmt) => fmt.execute(),
        Command::Test(test) => test.execute(),
        Command::Estimate(estimate) => estimate.execute(),
        Command::Profile(profile) => profile.execute(),
        Command::Replay(replay) => replay.execute(),
        Command::Inspect(inspect) => inspect.execute(),
        Command::Prices(prices) => prices.execute(),
        Command::Lsp(lsp) => lsp.execute(),
        Command::Guide(guide) => guide.execute(),
        Command::Completions(completions) => completions.execute(),
    };
    ExitCode::from(ended.unwrap_or_else(|problem| problem.tell()) as u8)
}

/// How a subcommand ends: with a status once it has said all there is to say, or with a problem that is yet to be told.
type Ended = Result<Status, problem::Problem>;
