//! Looking ahead: running compilers before the project asks for them.
//!
//! While the project waits for a compiler, a copy of this process, the *rehearsal*, goes on with a
//! guess for each answer and tells us what it is asked. Idle cores do that work, and the project
//! then finds the answers remembered. An answer is used only for the very question that it answers,
//! so a wrong guess costs time and nothing else.

mod guesses;
mod queue;
mod rehearsal;
mod sandbox;

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::Write;

use camino::Utf8Path;
use offconf_probes::Host;

pub use self::guesses::{guess_compiler, guess_outcome};
pub use self::queue::Job;
use self::queue::Queue;
use self::rehearsal::{Rehearsal, Side};

pub struct Ahead {
    queue: Queue,
    /// In a rehearsal, the way to the real process.
    pipe: RefCell<Option<File>>,
    /// Whether the last rehearsal had nothing more to tell.
    has_seen_all: Cell<bool>,
}

impl Ahead {
    pub fn new(host: &Host, build: &Utf8Path) -> Ahead {
        let queue = Queue::new(host.fork(), build);
        Ahead { queue, pipe: RefCell::default(), has_seen_all: Cell::new(false) }
    }

    /// Does `work`, which answers `jobs`, with a rehearsal beside it. In a rehearsal it gives
    /// `None`, and the caller is to guess.
    pub fn beside<T>(&self, jobs: &[Job], work: impl FnOnce() -> T) -> Option<T> {
        if let Some(pipe) = &mut *self.pipe.borrow_mut() {
            for job in jobs {
                // The real process ends a rehearsal that it no longer listens to.
                let _ = writeln!(pipe, "{}", serde_json::to_string(job).ok()?);
            }
            return None;
        }
        let was_foreseen = self.queue.claim(jobs);
        let is_needed = !was_foreseen || !self.has_seen_all.get() && self.queue.is_short();
        let mut rehearsal = None;
        if is_needed && self.queue.has_spare_cores() {
            match Rehearsal::start(self.queue.clone()) {
                Side::Rehearsal(pipe) => {
                    self.pipe.replace(Some(pipe));
                    return None;
                }
                Side::Real(started) => rehearsal = started,
            }
        }
        self.queue.wait_for(jobs);
        let answer = work();
        if let Some(rehearsal) = rehearsal {
            self.has_seen_all.set(rehearsal.end());
        }
        Some(answer)
    }

    /// Whether the product of this trial was made early. It is then the caller's to remove.
    pub fn take_product(&self, folder: &str) -> bool {
        self.queue.take_product(folder)
    }

    /// Ends this process if it is a rehearsal, once the project has run.
    pub fn end_rehearsal(&self) {
        if self.pipe.borrow().is_some() {
            rehearsal::exit();
        }
    }
}

impl Drop for Ahead {
    fn drop(&mut self) {
        self.end_rehearsal();
        self.queue.close();
    }
}
