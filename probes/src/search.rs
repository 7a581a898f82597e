//! The answer of a probe, with its evidence.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::Result;

/// A place to look, and what pointed there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    pub path: Utf8PathBuf,
    pub origin: Origin,
}

/// What pointed at a place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// A variable that is about the very thing sought, such as `CUDA_HOME`.
    OwnVariable(String),
    Path,
    DefaultFolder,
    /// A package's own link line.
    LinkLine,
    /// Anything else, in words for the user.
    Other(String),
}

/// A candidate's contents, or why it will not do.
pub type Verdict<T> = std::result::Result<T, String>;

/// What a probe found, and what it passed over.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Search<T> {
    pub outcome: Outcome<T>,
    /// Candidates that would not do, and usable ones that came later in the order.
    pub rejected: Vec<Rejected>,
    /// What the user should hear whatever the outcome, such as two variables that disagree.
    #[serde(default)]
    pub warnings: Vec<String>,
}

/// How a search ended. A probe that got no answer at all gives an [`crate::Error`] instead.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Outcome<T> {
    Found {
        value: T,
        origin: Origin,
    },
    Absent,
    /// What the user named is unusable, so nothing else was tried.
    Broken(String),
}

/// A candidate that was passed over. The reason reads on from its path: "it has no hsa.h".
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rejected {
    pub candidate: Candidate,
    pub reason: String,
}

impl Origin {
    pub(crate) fn is_own_variable(&self) -> bool {
        matches!(self, Origin::OwnVariable(_))
    }
}

impl<T: AsRef<str>> From<T> for Origin {
    fn from(words: T) -> Origin {
        Origin::Other(words.as_ref().to_owned())
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Origin::OwnVariable(words) | Origin::Other(words) => words,
            Origin::Path => "PATH",
            Origin::DefaultFolder => "a default folder",
            Origin::LinkLine => "-L",
        })
    }
}

impl Candidate {
    pub fn new(path: impl Into<Utf8PathBuf>, origin: impl Into<Origin>) -> Candidate {
        Candidate { path: path.into(), origin: origin.into() }
    }

    /// Another path that the same thing pointed at.
    pub fn with(&self, path: impl Into<Utf8PathBuf>) -> Candidate {
        Candidate::new(path, self.origin.clone())
    }

    /// A sentence for a place that the user pointed at in vain.
    pub fn fault(&self, reason: &str) -> String {
        format!("{} names {}, but {reason}", self.origin, self.path)
    }
}

impl<T> Default for Search<T> {
    fn default() -> Search<T> {
        Search::absent()
    }
}

impl<T> Search<T> {
    pub fn absent() -> Search<T> {
        Search { outcome: Outcome::Absent, rejected: Vec::new(), warnings: Vec::new() }
    }

    /// Something that took no search.
    pub fn of(value: T, origin: impl Into<Origin>) -> Search<T> {
        Search { outcome: Outcome::Found { value, origin: origin.into() }, ..Search::absent() }
    }

    /// Takes the first candidate that `judge` accepts. Later ones are not looked at.
    pub fn first(
        candidates: impl IntoIterator<Item = Candidate>,
        mut judge: impl FnMut(&Candidate) -> Result<Verdict<T>>,
    ) -> Result<Search<T>> {
        let mut search = Search::absent();
        for candidate in candidates {
            if search.rejected.iter().any(|earlier| earlier.candidate.path == candidate.path) {
                continue;
            }
            match judge(&candidate)? {
                Ok(value) => {
                    search.outcome = Outcome::Found { value, origin: candidate.origin };
                    break;
                }
                Err(reason) => search.rejected.push(Rejected { candidate, reason }),
            }
        }
        Ok(search)
    }

    /// [`Search::first`] for a judge that runs no program, and so cannot fail.
    pub fn first_by_files(
        candidates: impl IntoIterator<Item = Candidate>,
        mut judge: impl FnMut(&Candidate) -> Verdict<T>,
    ) -> Search<T> {
        Search::first(candidates, |candidate| Ok(judge(candidate)))
            .unwrap_or_else(|_| Search::absent())
    }

    /// Records a candidate that was passed over, once.
    pub fn reject(&mut self, candidate: Candidate, reason: impl Into<String>) {
        if self.rejected.iter().all(|earlier| earlier.candidate.path != candidate.path) {
            self.rejected.push(Rejected { candidate, reason: reason.into() });
        }
    }

    /// For candidates that the user named: finding nothing is a fault.
    pub fn required(mut self) -> Search<T> {
        if let (Outcome::Absent, Some(Rejected { candidate, reason })) =
            (&self.outcome, self.rejected.first())
        {
            self.outcome = Outcome::Broken(candidate.fault(reason));
        }
        self
    }

    pub fn found(&self) -> Option<&T> {
        match &self.outcome {
            Outcome::Found { value, .. } => Some(value),
            Outcome::Absent | Outcome::Broken(_) => None,
        }
    }

    /// Why what the user named is unusable, if it is.
    pub fn fault(&self) -> Option<&str> {
        if let Outcome::Broken(reason) = &self.outcome { Some(reason) } else { None }
    }

    /// What pointed at the thing found.
    pub fn origin(&self) -> Option<&Origin> {
        match &self.outcome {
            Outcome::Found { origin, .. } => Some(origin),
            Outcome::Absent | Outcome::Broken(_) => None,
        }
    }

    /// The same evidence around another value.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Search<U> {
        let outcome = match self.outcome {
            Outcome::Found { value, origin } => Outcome::Found { value: change(value), origin },
            Outcome::Absent => Outcome::Absent,
            Outcome::Broken(reason) => Outcome::Broken(reason),
        };
        Search { outcome, rejected: self.rejected, warnings: self.warnings }
    }
}

/// The most programs that one search runs at once, since login nodes are shared.
const MOST_JOBS: usize = 16;

/// Does `work` on every item, on as many threads as there are CPUs, and keeps their order. After
/// an error no further item is started.
pub fn each<T: Sync, U: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut done = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return done };
            let result = work(item);
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            done.push((index, result));
        }
    };
    let threads = match items.len() {
        few @ 0..=2 => few,
        many => {
            std::thread::available_parallelism().map_or(1, usize::from).min(MOST_JOBS).min(many)
        }
    };
    let mut done = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(worker)).collect();
        let mut done = worker();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
