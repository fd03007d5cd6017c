//! The standard streams. Nothing here panics when one of them is closed.

use std::env;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// Whether diagnostics may have colour.
pub fn color() -> bool {
    static COLOR: OnceLock<bool> = OnceLock::new();
    *COLOR.get_or_init(|| io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()))
}

/// Writes to standard error. If that fails there is nowhere to say so.
pub fn tell(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Writes a warning to standard error, on one line in which nothing that a file chose can steer the terminal.
pub fn warn(text: &str) {
    let title = if color() { "\x1b[33mwarning:\x1b[0m" } else { "warning:" };
    tell(&format!("{title} {}\n", text.replace(char::is_control, "\u{fffd}")));
}

/// Standard output for a VM's `print` and the command together: by lines on a terminal, else in blocks.
#[derive(Clone)]
pub struct SharedStdout(Arc<Mutex<BufWriter<Stdout>>>);

impl SharedStdout {
    pub fn new() -> Self {
        let capacity = if io::stdout().is_terminal() { 0 } else { 32 << 10 };
        Self(Arc::new(Mutex::new(BufWriter::with_capacity(capacity, io::stdout()))))
    }

    fn lock(&self) -> MutexGuard<'_, BufWriter<Stdout>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for SharedStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.lock().flush()
    }
}
