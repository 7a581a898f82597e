//! What an answer rests on: files, missing paths and variables. Checking it takes `stat` alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use camino::Utf8Path;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use super::Environment;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Trail {
    pub paths: BTreeMap<String, Seen>,
    pub vars: BTreeMap<String, Option<String>>,
    /// The answer also rests on something that cannot be listed.
    pub volatile: bool,
    /// For each compiler that is a script, digests of the jobs that it would run. No stamp shows
    /// a change in what such a script reads.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scripts: BTreeMap<String, BTreeSet<u64>>,
}

/// What was at a path, following symlinks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Seen {
    Missing,
    /// Something of the kernel's, whose times and inode say nothing.
    Present,
    /// A folder whose entries did not matter, by inode.
    Folder(u64),
    /// A file, or a folder that was listed.
    Content(Stamp),
    /// Content so new that a second write could share its timestamp.
    Recent(Stamp),
}

/// One version of a file, as far as `stat` can tell. Times are nanoseconds since 1970. It holds no
/// device number, since each node numbers a shared file system in its own way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    pub modified: i64,
    /// The kernel alone sets it, so it catches a replacement that keeps an old `modified`.
    pub changed: i64,
    pub inode: u64,
}

const SECOND: i64 = 1_000_000_000;
/// The longest tick of the kernel's coarse clock.
const TICK: i64 = SECOND / 100;

impl Stamp {
    pub fn of(metadata: &Metadata) -> Stamp {
        let nanos = |seconds: i64, nanos: i64| seconds.saturating_mul(SECOND).saturating_add(nanos);
        Stamp {
            size: metadata.size(),
            modified: nanos(metadata.mtime(), metadata.mtime_nsec()),
            changed: nanos(metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        }
    }

    pub fn at(path: &Utf8Path) -> Option<Stamp> {
        path.metadata().ok().as_ref().map(Stamp::of)
    }

    pub fn modified_seconds(&self) -> i64 {
        self.modified.div_euclid(SECOND)
    }

    /// Whether the two agree in what a faithful copy, or another install of one package, keeps: the
    /// size and the modification time, which an archive may have cut to whole seconds.
    pub fn is_copy_of(&self, other: &Stamp) -> bool {
        let cut = |stamp: &Stamp| stamp.modified_seconds() * SECOND;
        let is_same_time = self.modified == other.modified
            || self.modified == cut(other)
            || other.modified == cut(self);
        self.size == other.size && is_same_time
    }

    /// Whether the file system seems to keep no fractions of a second.
    pub fn has_whole_seconds(&self) -> bool {
        self.changed % SECOND == 0
    }

    /// Whether a write made now could get the same change time. Local file systems tick with the
    /// kernel's coarse clock, and some network ones keep whole seconds.
    fn is_recent(&self) -> bool {
        let now = clock_gettime(ClockId::RealtimeCoarse);
        let age = (now.tv_sec * SECOND + now.tv_nsec).saturating_sub(self.changed);
        let unsafe_ages =
            if self.has_whole_seconds() { -2 * SECOND..=2 * SECOND } else { -TICK..=0 };
        unsafe_ages.contains(&age)
    }
}

impl Seen {
    /// Looks at a path. `listed` says that a folder's entries matter.
    pub(super) fn observe(path: &Utf8Path, listed: bool) -> (Seen, Option<Metadata>) {
        // Waiting out the tick of something just written costs less than distrusting it next time.
        for waits_left in (0..12).rev() {
            let Ok(metadata) = path.metadata() else { break };
            let stamp = Stamp::of(&metadata);
            let seen = match stamp.is_recent() {
                _ if is_kernels(path, &metadata) => Seen::Present,
                _ if metadata.is_dir() && !listed => Seen::Folder(metadata.ino()),
                false => Seen::Content(stamp),
                true if waits_left == 0 || stamp.has_whole_seconds() => Seen::Recent(stamp),
                true => {
                    std::thread::sleep(Duration::from_millis(1));
                    continue;
                }
            };
            return (seen, Some(metadata));
        }
        (Seen::Missing, None)
    }

    pub fn stamp(&self) -> Option<Stamp> {
        match *self {
            Seen::Content(stamp) | Seen::Recent(stamp) => Some(stamp),
            Seen::Missing | Seen::Present | Seen::Folder(_) => None,
        }
    }

    /// Whether `stat` shows no change at `path`.
    pub fn matches(&self, path: &str) -> bool {
        match (self, std::fs::metadata(path)) {
            (seen, Err(_)) => *seen == Seen::Missing,
            (Seen::Present, Ok(_)) => true,
            (Seen::Folder(inode), Ok(now)) => now.is_dir() && now.ino() == *inode,
            (seen, Ok(now)) => seen.stamp() == Some(Stamp::of(&now)),
        }
    }
}

fn is_kernels(path: &Utf8Path, metadata: &Metadata) -> bool {
    let path = path.as_str();
    path.starts_with("/proc/")
        || path.starts_with("/sys/")
        || !(metadata.is_file() || metadata.is_dir())
}

impl Trail {
    /// Whether the answer is certain to be the same now.
    pub fn holds(&self, environment: &Environment) -> bool {
        !self.volatile
            && self.variables_hold(environment)
            && self
                .paths
                .iter()
                .all(|(path, seen)| !matches!(seen, Seen::Recent(_)) && seen.matches(path))
    }

    pub(super) fn variables_hold(&self, environment: &Environment) -> bool {
        self.vars.iter().all(|(name, value)| environment.get(name) == *value)
    }

    /// The first observation of a path stands, since answers were built on it, but a folder's
    /// listing says more than its presence.
    pub(super) fn record(&mut self, path: &str, seen: Seen) {
        match self.paths.get_mut(path) {
            Some(known @ Seen::Folder(_)) if seen.stamp().is_some() => *known = seen,
            Some(_) => {}
            None => drop(self.paths.insert(path.to_owned(), seen)),
        }
    }

    pub fn merge(&mut self, other: &Trail) {
        other.paths.iter().for_each(|(path, seen)| self.record(path, *seen));
        self.vars.extend(other.vars.clone());
        self.volatile |= other.volatile;
        for (script, digests) in &other.scripts {
            self.scripts.entry(script.clone()).or_default().extend(digests);
        }
    }
}
