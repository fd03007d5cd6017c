//! Counts the processor's instructions, by running the whole search under Callgrind.
//!
//! Callgrind is told to zero its counts before one function here and to write them to a file before another. That counts
//! all that a run does, in the standard library and the allocator too, with no hook in the code that is measured.

use std::hint::black_box;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

/// Set for the process that runs under Callgrind, to the start of its files' names.
const FILES: &str = "TOLLGATE_SEARCH_FILES";

/// Callgrind counts a `rep` instruction once for each byte, which would make every long copy look slow.
const NO_REP: &str = "glibc.cpu.x86_rep_movsb_threshold=0x7fffffff:glibc.cpu.x86_rep_stosb_threshold=0x7fffffff";

pub struct Counter {
    files: PathBuf,
    dumps: u64,
}

// Their bodies differ so that the compiler does not make them one function.
#[inline(never)]
fn begin_count() {
    black_box(0);
}

#[inline(never)]
fn end_count() {
    black_box(1);
}

impl Counter {
    /// A counter, if this process is under Callgrind. If not, runs the program again under it, to its end.
    pub fn start() -> io::Result<Option<Self>> {
        if let Some(files) = env::var_os(FILES) {
            return Ok(Some(Self { files: files.into(), dumps: 0 }));
        }
        let files = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("search-{}", std::process::id()));
        let status = Command::new("valgrind")
            .args(["--tool=callgrind", "--quiet"])
            .args(["--zero-before=search::counter::begin_count", "--dump-before=search::counter::end_count"])
            .arg(format!("--callgrind-out-file={}", files.display()))
            .arg(env::current_exe()?)
            .args(env::args().skip(1))
            .envs([(FILES, files.as_os_str()), ("GLIBC_TUNABLES", NO_REP.as_ref())])
            .status()
            .map_err(|error| io::Error::other(format!("cannot run valgrind: {error}")))?;
        fs::remove_file(files)?;
        if status.success() { Ok(None) } else { Err(io::Error::other(format!("the search ended with {status}"))) }
    }

    /// The instructions that some work takes.
    pub fn count(&mut self, work: impl FnOnce()) -> io::Result<u64> {
        begin_count();
        work();
        end_count();
        self.dumps += 1;
        let file = self.files.with_added_extension(self.dumps.to_string());
        let dump = fs::read_to_string(&file)?;
        fs::remove_file(file)?;
        let total = dump.lines().find_map(|line| line.strip_prefix("totals: ")?.parse().ok());
        total.ok_or_else(|| io::Error::other("Callgrind wrote no total"))
    }
}
