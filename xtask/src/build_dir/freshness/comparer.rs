//! Comparing a recorded stamp with the file as it is, perhaps on another node or in a moved tree.

use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Stamp;

use super::contents::Contents;
use super::mounts::Mounts;
use super::record::{Entry, Role};
use crate::build_dir::{BuildDir, Saved};
use crate::lexical;

/// Fewer files than this are not worth a thread.
const FILES_FOR_A_THREAD: usize = 2000;
const MOST_THREADS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// This node's own headers and libraries will go into the outputs.
    Building,
    /// They play no part.
    Using,
}

/// How the stamps came to be looked at from here.
#[derive(Debug, Clone, Copy)]
pub struct Circumstances {
    /// They were taken on another node.
    pub is_away: bool,
    /// The tree was copied since, so every inode and change time is new.
    pub is_copy: bool,
}

pub struct Comparer<'a> {
    pub build: &'a Utf8Path,
    pub source: Utf8PathBuf,
    pub purpose: Purpose,
    pub circumstances: Circumstances,
    /// Where the two trees were when they were configured. All recorded names go by these.
    old_build: &'a Utf8Path,
    old_source: &'a Utf8Path,
    mounts: OnceLock<Mounts>,
}

impl<'a> Comparer<'a> {
    pub fn new(
        dir: &'a BuildDir,
        saved: &'a Saved,
        purpose: Purpose,
        circumstances: Circumstances,
    ) -> Self {
        Comparer {
            build: &dir.path,
            source: saved.source_for(&dir.path).folder,
            purpose,
            circumstances,
            old_build: &saved.build,
            old_source: &saved.source.folder,
            mounts: OnceLock::new(),
        }
    }

    pub fn has_moved(&self) -> bool {
        self.build.as_str() != self.old_build.as_str()
    }

    /// The one name of a file: relative if it lies in the build directory.
    pub fn name<'p>(&self, path: &'p str) -> &'p str {
        lexical::under(path, self.old_build).unwrap_or(path)
    }

    /// Where the file of a recorded name is now.
    pub fn locate(&self, name: &str) -> Utf8PathBuf {
        let name = self.name(name);
        if !name.starts_with('/') || !self.has_moved() || self.source == self.old_source {
            return self.build.join(name);
        }
        // What lies beside the source folder may have moved with it.
        for (old, new) in self.old_source.ancestors().zip(self.source.ancestors()) {
            if let Some(moved) = lexical::under(name, old).map(|rest| new.join(rest))
                && (old == self.old_source || moved.exists())
            {
                return moved;
            }
            if old != self.old_source && old.file_name() != new.file_name() {
                break;
            }
        }
        name.into()
    }

    /// The stamp that is there now. What goes on inside a folder that a step made does not count.
    pub fn stamp(&self, name: &str, role: Role) -> Option<Stamp> {
        let metadata = self.locate(name).metadata().ok()?;
        match role {
            Role::Present => Some(Stamp::default()),
            Role::Output if metadata.is_dir() => Some(Stamp::default()),
            _ => Some(Stamp::of(&metadata)),
        }
    }

    /// Whether the file of `then`, which has the stamp `now`, is the same for our purpose.
    pub fn is_same(&self, then: &Entry, now: Option<Stamp>) -> bool {
        if then.stamp == now {
            return true;
        }
        let Circumstances { is_away, is_copy } = self.circumstances;
        let path = self.locate(&then.path);
        let is_this_nodes = is_away && self.is_this_nodes(&path);
        if is_this_nodes && self.purpose == Purpose::Using {
            return true;
        }
        let is_optional = is_away && then.role == Role::Machine;
        let (Some(old), Some(new)) = (then.stamp, now) else { return is_optional };
        if then.role == Role::Output {
            // A new mode, owner or hard link leaves it what it was.
            return new.is_copy_of(&old);
        }
        if !is_away && !is_copy {
            return false;
        }
        if path.is_dir() {
            return is_optional || Stamp { size: old.size, ..new }.is_copy_of(&old);
        }
        if is_copy || is_this_nodes {
            let has_same_text = || {
                let digest = |contents: &Contents| contents.digest;
                let old = then.contents.as_ref().map(digest);
                old.is_none() || old == Contents::read(&path).as_ref().map(digest)
            };
            return new.is_copy_of(&old) && has_same_text();
        }
        // Some network file systems number their inodes anew on each node.
        Stamp { inode: old.inode, ..new } == old
    }

    /// Whether each node has its own file at `path`.
    pub fn is_this_nodes(&self, path: &Utf8Path) -> bool {
        let trees = [self.build, &self.source];
        // A copy says nothing about the file system that it was put on.
        let shared = if self.circumstances.is_copy { &[][..] } else { &trees };
        !trees.iter().any(|tree| path.starts_with(tree))
            && !self.mounts.get_or_init(|| Mounts::read(shared)).is_shared(path)
    }

    /// The first of `entries` that is not as it was.
    pub fn first_changed<'e>(&self, entries: &'e [Entry]) -> Option<&'e Entry> {
        let same = in_parallel(entries, |one| self.is_same(one, self.stamp(&one.path, one.role)));
        entries.iter().zip(same).find(|(_, is_same)| !is_same).map(|(entry, _)| entry)
    }

    pub fn is_in_source_folder(&self, name: &str) -> bool {
        lexical::under(name, self.old_source).is_some()
    }

    /// Of a file that has the stamp `now`. They come from `before` if that holds.
    pub fn contents(
        &self,
        name: &str,
        now: Option<Stamp>,
        before: Option<&Entry>,
    ) -> Option<Contents> {
        let known = before.filter(|then| then.stamp == now).and_then(|then| then.contents.clone());
        known.or_else(|| now.and_then(|_| Contents::read(&self.locate(name))))
    }
}

/// Looks at many files at once, since on a network each look is a round trip.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], look: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let threads = (items.len() / FILES_FOR_A_THREAD).min(MOST_THREADS);
    if threads < 2 {
        return items.iter().map(look).collect();
    }
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(threads));
        let running: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().map(&look).collect::<Vec<R>>()))
            .collect();
        let results = running.into_iter().map(|thread| thread.join());
        results
            .flat_map(|share| share.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
