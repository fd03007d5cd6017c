//! The groups of options that several subcommands share, and what each does with them.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use bytesize::ByteSize;
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use tollgate::{
    Declarations, Engine, EngineBuilder, ErrorKind, FromScript, Json, Limits, Outcome, PriceList, Program,
    RegisterAlloc, Step, Vm,
};

use crate::files::{self, Script};
use crate::imports::Imports;
use crate::problem::{Problem, Status};
use crate::report::Stats;
use crate::schema::SchemaOptions;
use crate::yaml::Use;
use crate::{declarations, terminal};

/// Which script.
#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct ScriptOptions {
    /// The script; - is standard input
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// Take this code as the script
    #[arg(short = 'e', long = "eval", value_name = "CODE", allow_hyphen_values = true)]
    code: Option<String>,
}

impl ScriptOptions {
    pub fn read(&self) -> Result<Script, Problem> {
        match &self.file {
            Some(path) => Script::read(path),
            None => Ok(Script::from_code(self.code.as_deref().unwrap_or_default())),
        }
    }

    pub fn refuse_shared_stdin(&self, input: Option<&Path>, schema: &SchemaOptions) -> Result<(), Problem> {
        let all = [("script", self.file.as_deref()), ("input", input), ("schema", schema.file())];
        let mut piped = all.into_iter().filter(|(_, path)| path.is_some_and(files::is_standard_input));
        let Some(((one, _), (other, _))) = piped.next().zip(piped.next()) else { return Ok(()) };
        Err(Problem::usage(&format!("the {one} and its {other} cannot both come from standard input")))
    }
}

/// What a run may use.
#[derive(Args)]
pub struct LimitOptions {
    /// The most cost, in units: 5000, 10_000, 2k, 5M, 1G or none
    #[arg(long, value_name = "N", default_value = "1G", value_parser = parse_limit)]
    limit: u64,
    /// The most live data: 65536, 512KiB, 64MiB or 1GiB
    #[arg(long, value_name = "SIZE", default_value = "256MiB", value_parser = parse_size)]
    memory: usize,
    /// The most calls and forces in progress
    #[arg(long, value_name = "N", default_value = "100k", value_parser = parse_count)]
    depth: u64,
}

impl LimitOptions {
    pub fn limits(&self) -> Limits {
        Limits::default().cost(self.limit).memory(self.memory).depth(self.depth.try_into().unwrap_or(usize::MAX))
    }
}

/// How to run a script and report on it.
#[derive(Args)]
pub struct RunOptions {
    /// A JSON or YAML file to bind to `input`; - is standard input
    #[arg(long, short, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Read the input's numbers that are no int as decimals, digit for digit
    #[arg(long)]
    decimals: bool,
    #[command(flatten)]
    pub schema: SchemaOptions,
    #[command(flatten)]
    limits: LimitOptions,
    /// Show cost, peak memory and time on standard error
    #[arg(long)]
    pub stats: bool,
    /// Write one line of JSON on standard output, and nothing else
    #[arg(long)]
    pub json: bool,
    /// Pause and resume every N units
    #[arg(long, value_name = "N", value_parser = parse_slice, help_heading = ENGINE_HEADING)]
    slice: Option<NonZeroU64>,
}

impl RunOptions {
    pub fn limits(&self) -> Limits {
        self.limits.limits()
    }

    pub fn most_input_bytes(&self) -> usize {
        most_input_bytes(self.limits())
    }

    /// A program that refuses the inputs that do not fit the schema and the caps, if any were given.
    pub fn guard(&self, program: Program) -> Result<Program, Problem> {
        Ok(if self.schema.are_given() { program.with_schema(&self.schema.read(None, self.decimals)?) } else { program })
    }

    /// The JSON of `--input`, or `null`.
    pub fn read_input(&self) -> Result<Json<Vec<u8>>, Problem> {
        let Some(path) = &self.input else { return Ok(Json(b"null".to_vec())) };
        let text = files::open(path)?.value_up_to(self.most_input_bytes(), Use::Input)?;
        text.map(Json).ok_or_else(|| Problem::oversized_input(&files::name(path), None))
    }

    /// Begins a run. The text is freed before the script needs the memory.
    pub fn start(&self, vm: &mut Vm, input: Json<Vec<u8>>) -> Result<(), Problem> {
        self.start_on(vm, &input.0).map_err(|error| self.problem(error, Duration::ZERO))
    }

    /// Begins a run on a JSON text.
    pub fn start_on(&self, vm: &mut Vm, text: &[u8]) -> tollgate::Result<()> {
        if self.decimals { vm.start(&Json(text).with_decimals()) } else { vm.start(&Json(text)) }
    }

    /// Takes a run to its end, in slices if they were asked for.
    pub fn finish<T: FromScript>(&self, vm: &mut Vm) -> tollgate::Result<Outcome<T>> {
        loop {
            if let Step::Finished(outcome) = vm.resume(self.slice.map_or(u64::MAX, NonZeroU64::get))? {
                return Ok(outcome);
            }
        }
    }

    /// What to say of a run that failed after `time`.
    pub fn problem(&self, error: tollgate::Error, time: Duration) -> Problem {
        match &self.input {
            Some(path) if error.kind() == ErrorKind::Input => Problem::bad_input(&error, &files::name(path)),
            _ => Problem::failed(error, self.stats.then_some(time)),
        }
    }

    /// Says what is left to say of a run once standard output is written. Under `--json` that has its error.
    pub fn conclude(&self, ran: Result<Stats, Problem>) -> Status {
        let (status, stats) = match ran {
            Ok(stats) => (Status::Success, Some(stats)),
            Err(problem) if self.json => (problem.status(), problem.stats()),
            Err(problem) => (problem.tell(), None),
        };
        stats.into_iter().for_each(|stats| self.tell_stats(stats));
        status
    }

    pub fn tell_stats(&self, stats: Stats) {
        if self.stats {
            terminal::tell(&format!("{stats}\n"));
        }
    }
}

const ENGINE_HEADING: &str = "Engine options";

/// How scripts are compiled. Only the declarations and the price list can change a cost or a result.
#[derive(Args)]
pub struct EngineOptions {
    /// The host's functions, globals and constants, in a JSON or YAML file that its engine has written
    #[arg(long, value_name = "FILE")]
    declarations: Option<PathBuf>,
    /// They are read once, for however many scripts.
    #[arg(skip)]
    declared: OnceLock<Declarations>,
    #[command(flatten)]
    pub prices: PriceOption,
    /// How temporaries get their registers
    #[arg(long, value_name = "POLICY", default_value = "exact-dynamic", help_heading = ENGINE_HEADING)]
    regalloc: Policy,
    /// Use no inline caches
    #[arg(long, help_heading = ENGINE_HEADING)]
    no_caches: bool,
    /// Do not optimise
    #[arg(long, help_heading = ENGINE_HEADING)]
    no_optimize: bool,
}

#[derive(Args)]
pub struct PriceOption {
    /// The version of the price list [default: the newest]
    #[arg(long, value_name = "VERSION", value_parser = PossibleValuesParser::new(PriceList::ALL.iter().map(|list| list.name())))]
    prices: Option<String>,
}

impl PriceOption {
    pub fn version(&self) -> PriceList {
        self.given().unwrap_or_default()
    }

    pub fn given(&self) -> Option<PriceList> {
        PriceList::ALL.iter().copied().find(|list| self.prices.as_deref() == Some(list.name()))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Policy {
    Heuristic,
    ExactStatic,
    ExactDynamic,
}

impl EngineOptions {
    pub fn has_declarations(&self) -> bool {
        self.declarations.is_some()
    }

    /// An engine with these options, which finds modules through `imports`.
    pub fn builder(&self, imports: Imports) -> Result<EngineBuilder, Problem> {
        let unread = self.declarations.as_deref().filter(|_| self.declared.get().is_none());
        let read = unread.map(declarations::read).transpose()?;
        let declared = self.declared.get_or_init(|| read.unwrap_or_default());
        let policy = match self.regalloc {
            Policy::Heuristic => RegisterAlloc::Heuristic,
            Policy::ExactStatic => RegisterAlloc::ExactStatic,
            Policy::ExactDynamic => RegisterAlloc::ExactDynamic,
        };
        let builder = Engine::builder().resolver(imports).prices(self.prices.version()).register_alloc(policy);
        Ok(builder.caches(!self.no_caches).optimize(!self.no_optimize).declare_all(declared))
    }

    pub fn compile(&self, script: &Script) -> Result<Program, Problem> {
        self.compile_explaining(script, false)
    }

    /// The same, for runs that leave an explanation if `explains` is set.
    pub fn compile_explaining(&self, script: &Script, explains: bool) -> Result<Program, Problem> {
        self.compile_for(script, explains, |builder| builder)
    }

    /// The same, for an engine that `complete` has the last word on.
    pub fn compile_for(
        &self,
        script: &Script,
        explains: bool,
        complete: impl FnOnce(EngineBuilder) -> EngineBuilder,
    ) -> Result<Program, Problem> {
        let engine = complete(self.builder(Imports::around(script))?).build();
        let compiled = engine.compiler().explain(explains).compile(&script.name, &script.text);
        compiled.map_err(|error| Problem::failed(error, None))
    }
}

/// The longest JSON text that is read. White space takes no room in the heap, so a small limit has some to spare.
pub fn most_input_bytes(limits: Limits) -> usize {
    limits.memory.max(16 << 20)
}

/// A count of units, or `none`.
pub fn parse_limit(text: &str) -> Result<u64, String> {
    if text == "none" { Ok(u64::MAX) } else { parse_count(text).map_err(|problem| problem + ", or none") }
}

pub fn parse_count(text: &str) -> Result<u64, String> {
    let scales = [(['k', 'K'], 1_000), (['M', 'm'], 1_000_000), (['G', 'g'], 1_000_000_000)];
    let scaled = scales.into_iter().find_map(|(letters, scale)| Some((text.strip_suffix(letters)?, scale)));
    let (digits, scale) = scaled.unwrap_or((text, 1));
    let count = digits.replace('_', "").parse::<u64>().ok().and_then(|count| count.checked_mul(scale));
    count.ok_or_else(|| "expected a whole number below 2⁶⁴, such as 5000, 10_000, 2k, 5M or 1G".to_owned())
}

fn parse_slice(text: &str) -> Result<NonZeroU64, String> {
    NonZeroU64::new(parse_count(text)?).ok_or_else(|| "a slice is at least 1".to_owned())
}

pub fn parse_size(text: &str) -> Result<usize, String> {
    let size = text.replace('_', "").parse::<ByteSize>();
    let size = size.map_err(|_| "expected a size such as 65536, 512KiB, 64MiB or 1GiB".to_owned())?;
    Ok(size.as_u64().try_into().unwrap_or(usize::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_take_separators_and_scales() {
        let counts = ["0", "10_000", "2k", "5M", "1G", "none"].map(|text| parse_limit(text).unwrap());
        assert_eq!(counts, [0, 10_000, 2_000, 5_000_000, 1_000_000_000, u64::MAX]);
        for wrong in ["", "k", "-1", "1.5k", "5 units", "99999999999999G"] {
            assert!(parse_limit(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn sizes_take_binary_and_decimal_units() {
        let sizes = ["65_536", "512KiB", "64MiB", "1.5 GiB", "2MB"].map(|text| parse_size(text).unwrap());
        assert_eq!(sizes, [1 << 16, 512 << 10, 64 << 20, 3 << 29, 2_000_000]);
        assert!(parse_size("lots").is_err());
    }
}
