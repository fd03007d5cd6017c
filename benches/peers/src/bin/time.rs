//! Times each engine, and prints a table with Tollgate's ratio to Luau.
//!
//! The engines take turns in short batches, and the best batch of each counts, so that other work on the machine
//! slows none of them more than another.

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tollgate_peers::{Cel, EXPECTED, Luau, Order, Peer, Rhai, Tollgate, order};

const ROUNDS: usize = 300;
const BATCH: Duration = Duration::from_millis(1);

/// The tasks, each with the most that Tollgate should take for each second that Luau does.
const TASKS: [(&str, f64); 4] = [
    ("convert and evaluate", 0.5),
    ("evaluate alone", 1.0),
    ("make and drop an instance", 0.1),
    ("compile ten lines", 5.0),
];

/// One task of one engine.
struct Timer {
    /// Does the task so many times.
    repeat: Box<dyn FnMut(u32)>,
    count: u32,
    best_seconds: f64,
}

impl Timer {
    fn new<P: 'static>(peer: &Rc<RefCell<P>>, task: impl Fn(&mut P, &Order) + 'static) -> Self {
        let (peer, order) = (Rc::clone(peer), order());
        let repeat = move |count| {
            let peer = &mut *peer.borrow_mut();
            (0..count).for_each(|_| task(peer, black_box(&order)));
        };
        Self { repeat: Box::new(repeat), count: 1, best_seconds: f64::INFINITY }
    }

    fn batch(&mut self) {
        let started = Instant::now();
        (self.repeat)(self.count);
        match started.elapsed() {
            short if short < BATCH => self.count *= 2,
            time => self.best_seconds = self.best_seconds.min(time.as_secs_f64() / f64::from(self.count)),
        }
    }
}

fn timers<P: Peer + 'static>() -> (&'static str, [Timer; 4]) {
    let peer = Rc::new(RefCell::new(P::new(&order())));
    let timers = [
        Timer::new(&peer, |peer, order| assert_eq!(peer.convert_and_evaluate(order), EXPECTED)),
        Timer::new(&peer, |peer, _| assert_eq!(peer.evaluate(), EXPECTED)),
        Timer::new(&peer, |peer, _| drop(black_box(peer.instance()))),
        Timer::new(&peer, |peer, _| peer.compile()),
    ];
    (P::NAME, timers)
}

fn main() {
    let mut peers = [timers::<Tollgate>(), timers::<Luau>(), timers::<Rhai>(), timers::<Cel>()];
    for _ in 0..ROUNDS {
        peers.iter_mut().flat_map(|(_, timers)| timers).for_each(Timer::batch);
    }
    println!("| µs | {} | ratio to Luau | target |", peers.each_ref().map(|(name, _)| *name).join(" | "));
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (index, (task, target)) in TASKS.into_iter().enumerate() {
        let micros = peers.each_ref().map(|(_, timers)| timers[index].best_seconds * 1e6);
        let cells = micros.map(|time| format!("{time:.*}", if time < 10.0 { 3 } else { 1 }));
        println!("| {task} | {} | {:.3} | {target} |", cells.join(" | "), micros[0] / micros[1]);
    }
}
