//! The buffers that JavaScript writes and reads. Whoever needs one takes it, so that a nested request finds its own.

use std::cell::{Cell, RefCell};

/// A larger buffer is freed once it has been used.
const MOST_KEPT_BYTES: usize = 64 << 10;

thread_local! {
    static INBOX: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    static OUTBOX: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    static IDLE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// An empty buffer.
pub fn buffer() -> Vec<u8> {
    IDLE.with_borrow_mut(Vec::pop).unwrap_or_default()
}

pub fn recycle(mut buffer: Vec<u8>) {
    if (1..=MOST_KEPT_BYTES).contains(&buffer.capacity()) {
        buffer.clear();
        IDLE.with_borrow_mut(|idle| idle.push(buffer));
    }
}

pub fn open_inbox(length: usize) -> usize {
    recycle(OUTBOX.take());
    let mut inbox = buffer();
    inbox.resize(length, 0);
    let address = inbox.as_mut_ptr().expose_provenance();
    INBOX.set(inbox);
    address
}

pub fn take_inbox() -> Vec<u8> {
    INBOX.take()
}

/// Keeps some bytes for JavaScript until it next opens the inbox, and gives their address.
pub fn post(bytes: Vec<u8>) -> usize {
    let address = bytes.as_ptr().expose_provenance();
    recycle(OUTBOX.replace(bytes));
    address
}
