//! A call stack on the heap, so that the depth of a script's calls and loops never deepens the native stack.
//!
//! The analysis is written as `async` functions only to have the compiler turn them into frames that can be boxed.
//! Nothing waits and nothing runs at once: [`Stack::call`] hands a frame to [`Stack::run`] and suspends its caller, and
//! `run` always goes on with the newest frame. The order of everything is that of plain recursion.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

pub(crate) type Frame<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// Holds the frame that has just been called, until it is pushed.
#[derive(Clone, Default)]
pub(crate) struct Stack<'a>(Rc<Cell<Option<Frame<'a, ()>>>>);

impl<'a> Stack<'a> {
    /// What `callee` gives, worked out in a frame of its own.
    pub fn call<T: 'a>(&self, callee: Frame<'a, T>) -> impl Future<Output = T> + use<T> {
        let result = Rc::new(Cell::new(None));
        let slot = Rc::clone(&result);
        self.0.set(Some(Box::pin(async move { slot.set(Some(callee.await)) })));
        poll_fn(move |_| result.take().map_or(Poll::Pending, Poll::Ready))
    }

    /// Runs `first`, and all that it calls.
    pub fn run<T>(&self, first: impl Future<Output = T>) -> T {
        let (mut first, mut frames) = (Box::pin(first), Vec::<Frame<'a, ()>>::new());
        let context = &mut Context::from_waker(Waker::noop());
        loop {
            if frames.is_empty()
                && let Poll::Ready(result) = first.as_mut().poll(context)
            {
                return result;
            }
            frames.pop_if(|newest| newest.as_mut().poll(context).is_ready());
            frames.extend(self.0.take());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn depth(stack: Stack<'static>, levels: u32) -> Frame<'static, u32> {
        Box::pin(async move { if levels == 0 { 0 } else { 1 + stack.call(depth(stack.clone(), levels - 1)).await } })
    }

    #[test]
    fn calls_may_nest_deeper_than_a_thread_could() {
        let stack = Stack::default();
        assert_eq!(stack.run(depth(stack.clone(), 200_000)), 200_000);
    }
}
