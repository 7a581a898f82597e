//! The work that a rehearsal has foreseen, and the threads that do it.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use camino::Utf8Path;
use offconf_cmake::project::toolchain::machine::{Invocation, Wanted};
use offconf_probes::Host;
use serde::{Deserialize, Serialize};

use crate::from_cmake::machine::identify;
use crate::from_cmake::machine::trials::Attempt;

/// Login nodes are shared, and a longer run of guesses is seldom right.
const MOST_WORKERS: usize = 12;

#[derive(Serialize, Deserialize)]
pub enum Job {
    Identify(Invocation),
    Try(Attempt),
}

#[derive(Clone)]
pub struct Queue(Arc<Shared>);

struct Shared {
    /// Its trail is dropped: only an answer that the project uses counts as evidence.
    host: Host,
    build: String,
    cores: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<(String, Job)>,
    running: BTreeSet<String>,
    /// The names of all that was begun, here or by the project.
    begun: BTreeSet<String>,
    /// The folders that hold a product which nobody has asked for yet.
    products: BTreeSet<String>,
    workers: usize,
}

impl Job {
    fn name(&self) -> String {
        match self {
            Job::Identify(compiler) => identify::key(compiler),
            Job::Try(attempt) => attempt.trial.folder.clone(),
        }
    }
}

impl Queue {
    pub fn new(host: Host, build: &Utf8Path) -> Queue {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS);
        let (state, changed) = Default::default();
        Queue(Arc::new(Shared { host, build: build.to_string(), cores, state, changed }))
    }

    pub fn has_spare_cores(&self) -> bool {
        self.0.cores > 1
    }

    /// Whether the workers will soon be idle.
    pub fn is_short(&self) -> bool {
        self.state().waiting.len() < self.0.cores
    }

    pub fn add(&self, job: Job) {
        // What the project may be about to write cannot be read early.
        let names_the_build = match &job {
            Job::Identify(it) => it.command.iter().any(|word| word.contains(&self.0.build)),
            Job::Try(attempt) => attempt.names_the_build(),
        };
        let (name, mut state) = (job.name(), self.state());
        let is_known = state.begun.contains(&name) || state.waiting.iter().any(|it| it.0 == name);
        if names_the_build || is_known {
            return;
        }
        match job {
            // It takes the longest, and trials wait for it.
            Job::Identify(_) => state.waiting.push_front((name, job)),
            Job::Try(_) => state.waiting.push_back((name, job)),
        }
        if state.workers < self.0.cores {
            let queue = self.clone();
            state.workers +=
                usize::from(std::thread::Builder::new().spawn(|| queue.work()).is_ok());
        }
    }

    /// Leaves these jobs to the project, unless they have begun. Says whether all were foreseen.
    /// If not, a guess was wrong, and so is likely all that followed from it.
    pub fn claim(&self, jobs: &[Job]) -> bool {
        let (mut state, mut was_foreseen) = (self.state(), true);
        for name in jobs.iter().map(Job::name) {
            let count = state.waiting.len();
            state.waiting.retain(|(other, _)| *other != name);
            let was_waiting = state.waiting.len() < count;
            was_foreseen &= !state.begun.insert(name) || was_waiting;
        }
        if !was_foreseen {
            state.waiting.clear();
        }
        was_foreseen
    }

    pub fn wait_for(&self, jobs: &[Job]) {
        let names: Vec<_> = jobs.iter().map(Job::name).collect();
        drop(self.wait_while(|state| names.iter().any(|name| state.running.contains(name))));
    }

    pub fn take_product(&self, folder: &str) -> bool {
        self.state().products.remove(folder)
    }

    /// Leaves no process and no folder behind.
    pub fn close(&self) {
        self.state().waiting.clear();
        for folder in &self.wait_while(|state| state.workers > 0).products {
            let _ = std::fs::remove_dir_all(folder);
        }
    }

    fn work(self) {
        let mut state = self.state();
        while let Some((name, job)) = state.waiting.pop_front() {
            state.begun.insert(name.clone());
            state.running.insert(name.clone());
            drop(state);
            let has_product = self.run(&job);
            state = self.state();
            state.running.remove(&name);
            if has_product {
                state.products.insert(name);
            }
            self.0.changed.notify_all();
        }
        state.workers -= 1;
        self.0.changed.notify_all();
    }

    /// Says whether it left a product. A fault is met again, and reported, if the project asks for
    /// this job.
    fn run(&self, job: &Job) -> bool {
        let host = self.0.host.fork();
        match job {
            Job::Identify(compiler) => {
                let _ = identify::identify(&host, compiler);
                false
            }
            Job::Try(attempt) => {
                attempt.run_early(&host) && attempt.trial.wanted == Wanted::Product
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while(&self, is_busy: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let waited = self.0.changed.wait_while(self.state(), |state| is_busy(state));
        waited.unwrap_or_else(PoisonError::into_inner)
    }
}
