//! Finds the files that a globbing expression names.

use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use super::{path, wildcard};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// The last part of the expression is matched in every folder below.
    pub recurse: bool,
    pub list_folders: bool,
    pub follow_links: bool,
}

#[derive(Default)]
pub struct Found {
    pub paths: Vec<Vec<u8>>,
    /// Each folder that was listed, or could not be.
    pub folders: Vec<Vec<u8>>,
    /// The real paths along each loop of links that was met.
    pub cycles: Vec<Vec<PathBuf>>,
}

struct Entry {
    name: Vec<u8>,
    is_link: bool,
    is_plain_folder: bool,
}

impl Entry {
    fn is_folder(&self, full: &[u8]) -> bool {
        self.is_plain_folder || (self.is_link && path(full).is_dir())
    }
}

/// Matches an absolute expression. What precedes its first wildcard is kept as it was written.
pub fn find(expression: &[u8], options: Options) -> Found {
    let fixed = expression.iter().position(|&byte| wildcard::is_special(byte));
    let fixed = &expression[..fixed.unwrap_or(expression.len())];
    let start = fixed.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
    let parts = expression[start..].split(|&byte| byte == b'/');
    let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
    let mut walk = Walk { options, found: Found::default(), followed: Vec::new() };
    walk.descend(&expression[..start], &parts);
    walk.found
}

struct Walk {
    options: Options,
    found: Found,
    /// The real paths of the folders whose links are being followed.
    followed: Vec<PathBuf>,
}

impl Walk {
    /// `folder` ends in a slash.
    fn descend(&mut self, folder: &[u8], parts: &[&[u8]]) {
        let [part, rest @ ..] = parts else { return };
        if rest.is_empty() && self.options.recurse {
            return self.recurse(folder, part);
        }
        for entry in self.list(folder) {
            if !wildcard::matches(part, &entry.name) {
                continue;
            }
            let full = [folder, &entry.name].concat();
            if rest.is_empty() {
                if self.options.list_folders || !entry.is_folder(&full) {
                    self.found.paths.push(full);
                }
            } else if entry.is_folder(&full) {
                self.descend(&[&full[..], b"/"].concat(), rest);
            }
        }
    }

    fn recurse(&mut self, folder: &[u8], pattern: &[u8]) {
        for entry in self.list(folder) {
            let full = [folder, &entry.name].concat();
            if entry.is_plain_folder {
                self.enter(full, pattern);
            } else if self.options.follow_links && entry.is_folder(&full) {
                self.follow(folder, full, pattern);
            } else if wildcard::matches(pattern, &entry.name) {
                self.found.paths.push(full);
            }
        }
    }

    fn enter(&mut self, folder: Vec<u8>, pattern: &[u8]) {
        self.recurse(&[&folder[..], b"/"].concat(), pattern);
        if self.options.list_folders {
            self.found.paths.push(folder);
        }
    }

    fn follow(&mut self, folder: &[u8], link: Vec<u8>, pattern: &[u8]) {
        let Ok(real) = path(folder).canonicalize() else { return };
        if let Some(first) = self.followed.iter().position(|seen| *seen == real) {
            let mut cycle = self.followed[first..].to_vec();
            cycle.push(real.join(path(&link[folder.len()..])));
            return self.found.cycles.push(cycle);
        }
        self.followed.push(real);
        self.enter(link, pattern);
        self.followed.pop();
    }

    fn list(&mut self, folder: &[u8]) -> Vec<Entry> {
        self.found.folders.push(folder.to_vec());
        let entries = fs::read_dir(path(folder)).into_iter().flatten().flatten();
        let entry = |entry: fs::DirEntry| {
            let kind = entry.file_type().ok()?;
            let name = entry.file_name().into_vec();
            Some(Entry { name, is_link: kind.is_symlink(), is_plain_folder: kind.is_dir() })
        };
        entries.filter_map(entry).collect()
    }
}
