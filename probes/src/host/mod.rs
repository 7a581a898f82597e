//! The one door to the outside world: environment, files and timed processes.

mod environment;
mod files;
mod memo;
mod process;
mod signals;
mod trail;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};

pub use environment::{Environment, TOOL_VARIABLES};
pub use files::MAX_FILE_BYTES;
pub use memo::Memo;
pub use process::{Command, MAX_OUTPUT_BYTES, Output};
pub use signals::{Deferral, attend, defer_signals, end_children_on_signal};
pub use trail::{Seen, Stamp, Trail};

/// A probe that got no answer. This is never the same as "absent", and is never remembered.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("cannot start `{command}`: {reason}")]
    Start { command: String, reason: String },
    #[error("`{command}` did not finish within {seconds} s")]
    TimedOut { command: String, seconds: f64 },
    #[error("`{command}` was killed by signal {signal}")]
    Killed { command: String, signal: i32 },
    #[error("`{command}` printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)]
    TooMuchOutput { command: String },
    #[error("`{command}` broke down: {reason}")]
    Broke { command: String, reason: String },
    #[error("cannot write {path}: {reason}")]
    Scratch { path: Utf8PathBuf, reason: String },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A view of one machine that records everything it is asked.
pub struct Host {
    environment: Arc<Environment>,
    root: Option<Utf8PathBuf>,
    timeout: Duration,
    scratch: Option<Utf8PathBuf>,
    unsaved: Option<Arc<(Utf8PathBuf, Vec<u8>)>>,
    memo: Arc<Memo>,
    log: Arc<Mutex<String>>,
    trail: Mutex<Trail>,
}

impl Host {
    pub fn new(environment: Environment) -> Host {
        Host {
            environment: Arc::new(environment),
            root: None,
            timeout: Duration::from_secs(60),
            scratch: None,
            unsaved: None,
            memo: Arc::default(),
            log: Arc::default(),
            trail: Mutex::default(),
        }
    }

    /// Looks for the system's GPU software under `root`, such as a node image.
    pub fn with_root(self, root: Option<Utf8PathBuf>) -> Host {
        Host { root, ..self }
    }

    /// Limits the time of each child process.
    pub fn with_timeout(self, timeout: Duration) -> Host {
        Host { timeout, ..self }
    }

    /// Puts scratch folders under `folder` instead of the system's temporary folder.
    pub fn with_scratch(self, folder: Utf8PathBuf) -> Host {
        Host { scratch: Some(folder), ..self }
    }

    /// Has [`Host::read`] give these bytes for this path, whatever the disk holds.
    pub fn with_unsaved(self, path: Utf8PathBuf, bytes: Vec<u8>) -> Host {
        Host { unsaved: Some(Arc::new((path, bytes))), ..self }
    }

    /// Gives a variable another value for every probe and child, or with `None` removes it.
    pub fn with_var(mut self, name: &str, value: Option<&str>) -> Host {
        Arc::make_mut(&mut self.environment).set(name, value);
        lock(&self.trail).vars.remove(name);
        self
    }

    /// Starts from the answers of an earlier run.
    pub fn with_memo(self, memo: Memo) -> Host {
        Host { memo: Arc::new(memo), ..self }
    }

    /// The same machine with an empty trail, to learn what one piece of work rests on.
    pub fn fork(&self) -> Host {
        Host {
            environment: self.environment.clone(),
            root: self.root.clone(),
            timeout: self.timeout,
            scratch: self.scratch.clone(),
            unsaved: self.unsaved.clone(),
            memo: self.memo.clone(),
            log: self.log.clone(),
            trail: Mutex::default(),
        }
    }

    /// The value of a variable. Empty counts as unset.
    pub fn var(&self, name: &str) -> Option<String> {
        let value = self.environment.get(name);
        lock(&self.trail).vars.insert(name.to_owned(), value.clone());
        value.filter(|value| !value.is_empty())
    }

    /// The folders of a `:` list such as PATH. Relative entries are left out, so that nothing is
    /// picked up from the current folder by accident.
    pub fn var_paths(&self, name: &str) -> Vec<Utf8PathBuf> {
        let mut folders: Vec<Utf8PathBuf> = Vec::new();
        for entry in self.var(name).unwrap_or_default().split(':').map(Utf8Path::new) {
            if entry.as_str().contains(char::REPLACEMENT_CHARACTER) {
                self.note(&format!("skipped {entry} in {name}: the name is not UTF-8"));
            } else if entry.is_absolute() && !folders.iter().any(|known| known == entry) {
                folders.push(entry.components().collect());
            }
        }
        folders
    }

    pub fn root(&self) -> Option<&Utf8Path> {
        self.root.as_deref()
    }

    /// Where a system path such as `/usr/local/cuda` lies, given the root.
    pub fn system(&self, path: impl AsRef<Utf8Path>) -> Utf8PathBuf {
        let path = path.as_ref();
        match &self.root {
            Some(root) => root.join(path.strip_prefix("/").unwrap_or(path)),
            None => path.to_owned(),
        }
    }

    /// This machine's name on the network.
    pub fn name() -> String {
        rustix::system::uname().nodename().to_string_lossy().into_owned()
    }

    /// Declares that the answer in hand rests on something a trail cannot list, such as whatever
    /// a wrapper script reads. It is then worked out again each time.
    pub fn mark_volatile(&self) {
        lock(&self.trail).volatile = true;
    }

    /// Notes a digest of what a script does, for whatever rests on that script.
    pub(crate) fn note_script(&self, script: &Utf8Path, digest: u64) {
        lock(&self.trail).scripts.entry(script.to_string()).or_default().insert(digest);
    }

    /// Adds a line to the log.
    pub fn note(&self, line: &str) {
        let mut log = lock(&self.log);
        log.push_str(line);
        log.push('\n');
    }

    /// Every command run so far, with its output.
    pub fn log(&self) -> String {
        lock(&self.log).clone()
    }

    /// Every variable, for a program that records by itself which ones it reads.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    pub fn memo(&self) -> &Memo {
        &self.memo
    }

    /// All that the answers given so far rest on.
    pub fn trail(&self) -> Trail {
        lock(&self.trail).clone()
    }

    /// Takes over what the answers of a fork rest on.
    pub fn absorb(&self, fork: &Host) {
        let trail = fork.trail();
        lock(&self.trail).merge(&trail);
    }
}

/// A thread that panicked ends the program anyway, so poisoning carries no news.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
