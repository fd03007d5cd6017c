//! Ctrl-C during a run: stop the scripts, write out what they have printed, and then die of the signal as usual.
//!
//! Whoever holds output that is not yet written holds a [`Hold`]. The process ends once Ctrl-C has been pressed and no
//! hold is left, or when the holders have had their time.

use std::io::Write;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Once, OnceLock};
use std::time::Duration;
use std::{process, thread};

use signal_hook::consts::SIGINT;
use signal_hook::low_level::emulate_default_handler;
use tollgate::Vm;

use crate::terminal::SharedStdout;

/// How long output may hold up the end, as it would for ever on a pipe that nobody reads.
const PATIENCE: Duration = Duration::from_secs(3);

/// What a shell reports for a process that Ctrl-C has ended.
pub const STATUS: i32 = 130;

static PRESSED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static HOLDS: AtomicUsize = AtomicUsize::new(0);
static PRINTED: OnceLock<SharedStdout> = OnceLock::new();

/// Makes Ctrl-C cancel the runs of `vm`.
pub fn watch(vm: &mut Vm) {
    static HANDLER: Once = Once::new();
    // Without the handler Ctrl-C still ends the process, so a failure to set it is no reason to refuse the run.
    HANDLER.call_once(|| drop(ctrlc::set_handler(on_press)));
    vm.cancel_all_on(Arc::clone(&PRESSED));
}

/// Makes Ctrl-C flush `out` at once, in case the run is in a builtin that takes long to finish.
pub fn flush_on_press(out: &SharedStdout) {
    PRINTED.get_or_init(|| out.clone());
}

fn on_press() {
    PRESSED.store(true, SeqCst);
    if HOLDS.load(SeqCst) > 0 {
        // Writing may block, so it has a thread of its own.
        let _ = thread::Builder::new().spawn(|| PRINTED.get().cloned().map(|mut out| out.flush()));
        thread::sleep(PATIENCE);
    }
    die()
}

/// Ends the process by the signal, which tells a shell to stop the loop or script that ran it.
pub fn die() -> ! {
    let _ = emulate_default_handler(SIGINT);
    process::exit(STATUS)
}

/// Puts off the end that Ctrl-C brings, until it is dropped.
pub struct Hold(());

impl Hold {
    pub fn new() -> Self {
        HOLDS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if HOLDS.fetch_sub(1, SeqCst) == 1 && PRESSED.load(SeqCst) {
            die()
        }
    }
}
