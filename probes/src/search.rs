//! The answer of a probe, with its evidence.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::Result;

/// A place to look, and what pointed there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    pub path: Utf8PathBuf,
    /// An option, a variable, "PATH" or "a default folder".
    pub origin: String,
}

/// A candidate's contents, or why it will not do.
pub type Verdict<T> = std::result::Result<T, String>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Search<T> {
    pub outcome: Outcome<T>,
    pub rejected: Vec<Rejected>,
}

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

impl<T> Search<T> {
    pub fn absent() -> Search<T> {
        Search { outcome: Outcome::Absent, rejected: Vec::new() }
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
}
