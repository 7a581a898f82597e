//! Choosing the paths that Ninja watches to know when to regenerate.
//!
//! Ninja only notices a newer modification time. A package manager installs files with old times,
//! and a repointed symlink has none, but both touch a folder. So folders are watched too.

use std::collections::{BTreeSet, HashMap};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::{Seen, Trail};

use crate::characters::refused_by_ninja;

/// Linux gives up on a chain of symlinks at this length.
const MOST_LINKS: usize = 40;

#[derive(Default)]
struct Watch {
    paths: BTreeSet<Utf8PathBuf>,
    exists: HashMap<Utf8PathBuf, bool>,
}

pub fn paths(
    project: &Trail,
    machine: &Trail,
    source: &Utf8Path,
    build: &Utf8Path,
) -> BTreeSet<Utf8PathBuf> {
    let mut watch = Watch::default();
    for (path, seen) in &project.paths {
        match seen {
            Seen::Missing => watch.nearest_folder(path.as_ref()),
            Seen::Present | Seen::Folder(_) => {}
            Seen::Content(_) | Seen::Recent(_) => drop(watch.paths.insert(path.into())),
        }
    }
    for (path, seen) in &machine.paths {
        let path = Utf8Path::new(path);
        match seen {
            Seen::Missing => watch.nearest_folder(path),
            Seen::Present => {}
            Seen::Folder(_) => drop(watch.follow(path, MOST_LINKS)),
            Seen::Content(_) | Seen::Recent(_) => {
                watch.paths.extend(path.ancestors().take(2).map(Utf8Path::to_owned));
                watch.follow(path, MOST_LINKS);
            }
        }
    }
    let is_built = |path: &Utf8Path| {
        let is_source = source.starts_with(build) && path.starts_with(source);
        path.starts_with(build) && !is_source || path.starts_with(build.join(super::PRIVATE))
    };
    // Some of the system's folders change all the time.
    let is_usable = |path: &Utf8PathBuf| {
        path.is_absolute()
            && !["/dev", "/run"].contains(&path.as_str())
            && !["/proc", "/sys"].iter().any(|above| path.starts_with(above))
            && !is_built(path)
            && refused_by_ninja(path.as_str()).is_none()
    };
    // Ninja reads `/` as an empty path, which is always missing.
    let spell = |path: Utf8PathBuf| if path == "/" { "/proc/self/root".into() } else { path };
    watch.paths.into_iter().filter(is_usable).map(spell).collect()
}

impl Watch {
    /// The folder that changes when the missing `path` appears.
    fn nearest_folder(&mut self, path: &Utf8Path) {
        let found = path.ancestors().skip(1).find(|folder| self.follow(folder, MOST_LINKS));
        self.paths.extend(found.map(Utf8Path::to_owned));
    }

    /// Watches the folder of each symlink on the way to `path`, and of what it points at. Says
    /// whether `path` exists.
    fn follow(&mut self, path: &Utf8Path, links_left: usize) -> bool {
        let Some(folder) = path.parent() else { return true };
        if let Some(known) = self.exists.get(path) {
            return *known;
        }
        let exists = self.follow(folder, links_left)
            && match path.read_link_utf8() {
                Ok(target) => {
                    let target = folder.join(target);
                    let exists = links_left > 0 && self.follow(&target, links_left - 1);
                    self.paths.insert(folder.to_owned());
                    self.paths.extend(
                        target.parent().filter(|_| exists).and_then(|p| p.canonicalize_utf8().ok()),
                    );
                    exists
                }
                Err(error) => error.kind() == std::io::ErrorKind::InvalidInput,
            };
        self.exists.insert(path.to_owned(), exists);
        exists
    }
}
