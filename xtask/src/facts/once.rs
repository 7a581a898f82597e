//! Doing a piece of work once, or two at once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::error::Result;

/// An answer or an error, worked out by the first to ask while the others wait.
pub struct Once<T>(OnceLock<Result<T>>);

/// A [`Once`] for each question.
pub struct OnceEach<Q, T>(Mutex<HashMap<Q, Arc<Once<T>>>>);

impl<T> Once<T> {
    pub fn get(&self, work: impl FnOnce() -> Result<T>) -> Result<&T> {
        self.0.get_or_init(work).as_ref().map_err(Clone::clone)
    }
}

impl<Q: Hash + Eq, T: Clone> OnceEach<Q, T> {
    pub fn get(&self, question: Q, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let once = all.entry(question).or_default().clone();
        drop(all);
        once.get(work).cloned()
    }
}

impl<T> Default for Once<T> {
    fn default() -> Self {
        Once(OnceLock::new())
    }
}

impl<Q, T> Default for OnceEach<Q, T> {
    fn default() -> Self {
        OnceEach(Mutex::default())
    }
}

pub fn side_by_side<A, B: Send>(a: impl FnOnce() -> A, b: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let b = scope.spawn(b);
        (a(), outcome_of(b))
    })
}

pub fn outcome_of<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
