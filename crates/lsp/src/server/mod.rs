//! The language server.
//!
//! Each version of a document is a *snapshot*, which never changes and is analysed when it is first asked about. Four
//! threads keep a slow analysis, or an editor that is slow to read, from holding anything up:
//!
//! | thread | does |
//! |---|---|
//! | the caller's | reads messages, keeps the documents, and answers what needs little work, such as hover and completion |
//! | two workers | one finds diagnostics and the other bounds, which each take a whole analysis. An edit cancels those of the text before it |
//! | the writer | writes messages |

mod answers;
mod client;
mod lines;
mod session;
mod snapshot;
mod uri;
mod uses;
mod wire;
mod workspace;

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

use tollgate::{Resolver, Schema};

use self::client::{Client, survive};
use self::session::Session;

/// The stack of a worker: what the main thread has on most systems.
const STACK_BYTES: usize = 8 << 20;

/// How files are found and read. The command gives its own ways, so that the server and a run agree.
pub trait Files: Send + Sync + 'static {
    /// The file of a script's schema, if it has one.
    fn schema_beside(&self, script: &Path) -> Option<PathBuf>;

    /// The schema in a file, or why there is none.
    fn schema(&self, path: &Path) -> Result<Schema, String>;

    /// What a file of declarations holds, as JSON, or why it cannot be read.
    fn declarations(&self, path: &Path) -> Result<Vec<u8>, String>;

    /// The text of a script.
    fn script(&self, path: &Path) -> Option<String>;

    /// What finds the imports of a script, whose name is its path if it has one. A module's name must be its path too.
    fn imports(&self, name: &str, script: Option<&Path>) -> Box<dyn Resolver>;
}

/// How a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The editor asked for a shutdown first.
    Orderly,
    /// The editor left without that.
    Abrupt,
}

/// Work for a worker.
type Job = Box<dyn FnOnce(&Client) + Send>;

/// Serves one editor until it says to exit, or its messages end. It fails if they cannot be read or told apart.
pub fn serve(mut input: impl BufRead, mut output: impl Write + Send, files: impl Files) -> io::Result<Ending> {
    let (outbox, packets) = mpsc::channel();
    let client = Arc::new(Client::new(outbox));
    thread::scope(move |scope| {
        let write = move || packets.into_iter().try_for_each(|packet| wire::write(&mut output, packet));
        thread::Builder::new().spawn_scoped(scope, write)?;
        let worker = || {
            let ((sender, jobs), client) = (mpsc::channel::<Job>(), Arc::clone(&client));
            let work = move || jobs.into_iter().for_each(|job| survive(|| job(&client)).unwrap_or_default());
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).map(|_| sender)
        };
        let mut session = Session::new(Arc::clone(&client), [worker()?, worker()?], Arc::new(files));
        while let Some(packet) = wire::read(&mut input)? {
            if survive(|| session.take(packet)).is_some_and(|flow| flow.is_break()) {
                break;
            }
        }
        Ok(session.ending())
    })
}
