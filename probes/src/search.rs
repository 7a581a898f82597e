//! The answer of a probe, with its evidence.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::host::{Command, Output};
use crate::{Host, Result};

/// A place to look, and what pointed there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    pub path: Utf8PathBuf,
    /// An option, a variable, "PATH" or "a default folder".
    pub origin: String,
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
        origin: String,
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

impl Candidate {
    pub fn new(path: impl Into<Utf8PathBuf>, origin: impl Into<String>) -> Candidate {
        Candidate { path: path.into(), origin: origin.into() }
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
            let Candidate { path, origin } = candidate;
            self.outcome = Outcome::Broken(format!("{origin} names {path}, but {reason}"));
        }
        self
    }

    pub fn found(&self) -> Option<&T> {
        match &self.outcome {
            Outcome::Found { value, .. } => Some(value),
            Outcome::Absent | Outcome::Broken(_) => None,
        }
    }

    /// What pointed at the thing found.
    pub fn origin(&self) -> Option<&str> {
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

/// Runs a few commands at once. Each costs tens of milliseconds, mostly in starting up.
pub(crate) fn run_side_by_side<const N: usize>(
    host: &Host,
    commands: [Command; N],
) -> Result<[Output; N]> {
    let results = std::thread::scope(|scope| {
        let running = commands.each_ref().map(|command| scope.spawn(|| host.run(command)));
        running.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let mut failure = Ok(());
    let outputs = results.map(|result| {
        result.unwrap_or_else(|error| {
            failure = Err(error);
            Output { code: 1, stdout: String::new(), stderr: String::new() }
        })
    });
    failure.map(|()| outputs)
}
