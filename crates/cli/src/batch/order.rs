//! Writes what each chunk gave in the order of the chunks, in bounded memory.
//!
//! A finished chunk is parked until its turn, so that its thread can take another. A thread waits only when too much
//! is parked or its own output has grown large, and the thread whose turn it is never waits.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::mem;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use indicatif::ProgressBar;

use crate::terminal;

/// The most output that a chunk holds back.
const MOST_HELD: usize = 1 << 20;

/// The bytes that may be parked: enough for the other threads to get well ahead of a slow run.
const MOST_PARKED: usize = 8 << 20;

/// What a chunk has to say on the two streams.
#[derive(Default)]
struct Piece {
    out: Vec<u8>,
    errors: String,
}

impl Piece {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.out.capacity() + self.errors.capacity()
    }
}

#[derive(Default)]
struct Queue {
    /// The chunk whose turn it is.
    turn: u64,
    parked: BTreeMap<u64, Piece>,
    parked_bytes: usize,
    failure: Option<io::Error>,
}

pub struct Order {
    queue: Mutex<Queue>,
    turn_changed: Condvar,
    bar: ProgressBar,
}

impl Order {
    pub fn new(bar: ProgressBar) -> Self {
        Self { queue: Mutex::default(), turn_changed: Condvar::new(), bar }
    }

    /// Why standard output failed, if it did.
    pub fn finish(self) -> io::Result<()> {
        self.queue.into_inner().unwrap_or_else(PoisonError::into_inner).failure.map_or(Ok(()), Err)
    }

    /// Waits until `chunk` has its turn, or fewer than `room` bytes are parked.
    fn wait(&self, chunk: u64, room: usize) -> io::Result<MutexGuard<'_, Queue>> {
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let queue = self
            .turn_changed
            .wait_while(queue, |queue| queue.failure.is_none() && chunk > queue.turn && queue.parked_bytes >= room);
        let queue = queue.unwrap_or_else(PoisonError::into_inner);
        queue.failure.as_ref().map(|error| io::Error::from(error.kind())).map_or(Ok(queue), Err)
    }

    fn write(&self, queue: &mut Queue, out: &[u8], errors: &str) -> io::Result<()> {
        let write = || {
            let mut stdout = io::stdout().lock();
            stdout.write_all(out)?;
            stdout.flush()?;
            terminal::tell(errors);
            Ok(())
        };
        let crosses_bar = !self.bar.is_hidden() && (!errors.is_empty() || io::stdout().is_terminal());
        (if crosses_bar { self.bar.suspend(write) } else { write() }).map_err(|error: io::Error| {
            self.turn_changed.notify_all();
            queue.failure.insert(error).kind().into()
        })
    }
}

/// The output of one chunk. Writing to it goes to standard output.
pub struct Place<'a> {
    order: &'a Order,
    chunk: u64,
    piece: Piece,
}

impl<'a> Place<'a> {
    pub fn new(order: &'a Order, chunk: u64) -> Self {
        Self { order, chunk, piece: Piece::default() }
    }

    /// Adds a line for standard error.
    pub fn tell(&mut self, line: &str) -> io::Result<()> {
        self.piece.errors.push_str(line);
        if self.piece.errors.len() > MOST_HELD { self.flush() } else { Ok(()) }
    }

    /// Ends the chunk.
    pub fn finish(self) -> io::Result<()> {
        let queue = &mut *self.order.wait(self.chunk, MOST_PARKED)?;
        queue.parked_bytes += self.piece.bytes();
        queue.parked.insert(self.chunk, self.piece);
        while let Some(piece) = queue.parked.remove(&queue.turn) {
            self.order.write(queue, &piece.out, &piece.errors)?;
            queue.parked_bytes -= piece.bytes();
            queue.turn += 1;
        }
        self.order.turn_changed.notify_all();
        Ok(())
    }
}

impl Write for Place<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let part = &bytes[..bytes.len().min(MOST_HELD)];
        if self.piece.out.len() + part.len() > MOST_HELD {
            self.flush()?;
        }
        self.piece.out.extend_from_slice(part);
        Ok(part.len())
    }

    /// Waits for the chunk's turn.
    fn flush(&mut self) -> io::Result<()> {
        let piece = mem::take(&mut self.piece);
        self.order.write(&mut *self.order.wait(self.chunk, 0)?, &piece.out, &piece.errors)
    }
}
