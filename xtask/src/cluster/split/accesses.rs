//! From the paths that a command names to the files that it depends on and the files that it wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Stamp;
use rustc_hash::FxHashMap;

use super::record::{self, Inputs, Landmark, Version};
use super::syscalls::Use;

/// A larger file of the project, such as a compiler that lies in it, is known by its stamp alone.
const LARGEST_DIGESTED: u64 = 16 << 20;
/// The same for other files, of which each compile reads hundreds.
const LARGEST_DIGESTED_OUTSIDE: u64 = 1 << 20;
/// As in the kernel.
const MOST_LINKS: usize = 40;

pub struct Accesses<'a> {
    /// The project's folders.
    roots: &'a [Utf8PathBuf],
    /// Where the suite's tests run.
    workplace: &'a Utf8Path,
    /// By real path. Compilers walk through the same folders thousands of times.
    known: FxHashMap<String, Node>,
    inputs: Inputs,
    /// Absent files that the command tried to read, where it might only have looked.
    missed: BTreeSet<Utf8PathBuf>,
    pub written: BTreeMap<Utf8PathBuf, Written>,
    /// A program that the command both made and ran.
    pub own_program: Option<Utf8PathBuf>,
}

#[derive(Clone, Copy)]
pub struct Written {
    pub existed: bool,
    /// Whether something was renamed to it.
    pub was_put: bool,
}

#[derive(Clone)]
enum Node {
    Absent,
    File(Stamp),
    Folder(Landmark),
    Link(Utf8PathBuf),
    /// A device, a pipe, or something of the kernel's.
    Other,
}

impl<'a> Accesses<'a> {
    pub fn new(roots: &'a [Utf8PathBuf], workplace: &'a Utf8Path) -> Accesses<'a> {
        Accesses {
            roots,
            workplace,
            known: FxHashMap::default(),
            inputs: Inputs::default(),
            missed: BTreeSet::new(),
            written: BTreeMap::new(),
            own_program: None,
        }
    }

    /// Takes note of a call that is about to happen.
    pub fn note(&mut self, how: Use, path: &Utf8Path) {
        let follows_last_link = !matches!(how, Use::Replace | Use::Take | Use::Put);
        let (path, node) = self.resolve(path.as_str(), follows_last_link);
        if matches!(node, Node::Other) {
            return;
        }
        if let Some(written) = self.written.get_mut(&path) {
            written.was_put |= how == Use::Put;
            if how == Use::Run && path.starts_with(self.workplace) {
                self.own_program = Some(path);
            }
            return;
        }
        match how {
            Use::Look => self.look(&path, &node),
            Use::Read | Use::Run | Use::Edit | Use::Take => self.read(&path, &node),
            Use::Overwrite | Use::Replace | Use::Put => {}
        }
        if !matches!(how, Use::Look | Use::Read | Use::Run) {
            let existed = !matches!(node, Node::Absent);
            self.known.remove(path.as_str());
            self.written.insert(path, Written { existed, was_put: how == Use::Put });
        }
    }

    /// The inputs of the finished command, or else one that changed under it. `outputs` are those
    /// of its written files that count; the others are its own temporary files, caches and logs.
    pub fn inputs(mut self, outputs: &BTreeSet<Utf8PathBuf>) -> Result<Inputs, Utf8PathBuf> {
        let Inputs { read, present, absent, listed, .. } = &mut self.inputs;
        for path in self.written.keys() {
            present.remove(path);
            listed.remove(path);
            if !outputs.contains(path) {
                read.remove(path);
            }
            // A linker looks at its output first, and the answer changes nothing.
            if !(outputs.contains(path) && self.missed.contains(path)) {
                absent.remove(path);
            }
        }
        present.retain(|path| !read.contains_key(path));
        for path in read.keys() {
            if let Some(Node::File(stamp)) = self.known.get(path.as_str())
                && Stamp::at(path).map(last_write) != Some(last_write(*stamp))
            {
                return Err(path.clone());
            }
        }
        self.inputs.landmarks = self.landmarks();
        Ok(self.inputs)
    }

    fn look(&mut self, path: &Utf8Path, node: &Node) {
        match node {
            Node::Absent => drop(self.inputs.absent.insert(path.to_owned())),
            Node::File(_) => drop(self.inputs.present.insert(path.to_owned())),
            // A folder matters through what is then sought in it.
            Node::Folder(_) | Node::Link(_) | Node::Other => {}
        }
    }

    fn read(&mut self, path: &Utf8Path, node: &Node) {
        match node {
            Node::Absent => {
                self.look(path, node);
                self.missed.insert(path.to_owned());
            }
            Node::File(stamp) if !self.inputs.read.contains_key(path) => {
                let version = self.version(path, *stamp);
                self.inputs.read.insert(path.to_owned(), version);
            }
            // Other tests come and go there. gcc's LTO runs make, which lists the second.
            Node::Folder(_) if path.starts_with(self.workplace) || is_temporary_folder(path) => {}
            Node::Folder(_) => {
                let entries = path.read_dir_utf8().into_iter().flatten().flatten();
                let names = entries.map(|entry| entry.file_name().to_owned()).collect();
                self.inputs.listed.insert(path.to_owned(), names);
            }
            Node::File(_) | Node::Link(_) | Node::Other => {}
        }
    }

    fn version(&self, path: &Utf8Path, stamp: Stamp) -> Version {
        // What a test made is made again by every run, so only its content says anything.
        let is_the_tests = path.starts_with(self.workplace);
        let mut digest = None;
        let is_worth_it = if self.is_in_project(path) {
            stamp.size <= LARGEST_DIGESTED
        } else {
            // A package manager gives each new version a new inode.
            let is_packaged = path.starts_with("/usr") && !path.starts_with("/usr/local");
            !is_packaged && stamp.size <= LARGEST_DIGESTED_OUTSIDE
        };
        if is_the_tests || is_worth_it {
            digest = record::digest(path).ok();
        }
        Version { stamp: if is_the_tests { None } else { Some(stamp) }, digest }
    }

    fn is_in_project(&self, path: &Utf8Path) -> bool {
        self.roots.iter().any(|root| path.starts_with(root))
    }

    fn landmarks(&self) -> BTreeMap<Utf8PathBuf, Landmark> {
        let mut found = BTreeMap::new();
        for (path, node) in &self.known {
            if let Node::Folder(landmark) = node
                && !self.is_in_project(path.as_ref())
            {
                found.insert(path.into(), *landmark);
            }
        }
        found
    }

    /// Walks a path as the kernel will, and notes each link on the way. Gives the real path.
    fn resolve(&mut self, path: &str, follows_last_link: bool) -> (Utf8PathBuf, Node) {
        let steps = |path: &str| -> Vec<String> {
            path.rsplit('/').filter(|name| !matches!(*name, "" | ".")).map(str::to_owned).collect()
        };
        let (mut ahead, mut real, mut links) = (steps(path), Utf8PathBuf::from("/"), 0);
        while let Some(name) = ahead.pop() {
            if name == ".." {
                real.pop();
                continue;
            }
            real.push(name);
            match self.node(&real) {
                Node::Folder(_) => {}
                Node::Link(target) if follows_last_link || !ahead.is_empty() => {
                    if !self.written.contains_key(&real) {
                        self.inputs.links.insert(real.clone(), target.clone());
                    }
                    links += 1;
                    if links > MOST_LINKS {
                        return (real, Node::Other);
                    }
                    ahead.extend(steps(target.as_str()));
                    real.pop();
                    if target.is_absolute() {
                        real = "/".into();
                    }
                }
                node @ Node::Other => return (real, node),
                node if ahead.is_empty() => return (real, node),
                // Elsewhere, one absent folder stands for the hundreds of files sought in it.
                Node::Absent if !self.is_in_project(&real) => return (real, Node::Absent),
                _ => {
                    real.extend(ahead.iter().rev().take_while(|name| *name != ".."));
                    return (real, Node::Absent);
                }
            }
        }
        let node = self.node(&real);
        (real, node)
    }

    fn node(&mut self, path: &Utf8Path) -> Node {
        if let Some(node) = self.known.get(path.as_str()) {
            return node.clone();
        }
        let node = Node::at(path);
        if !self.written.contains_key(path) {
            self.known.insert(path.to_string(), node.clone());
        }
        node
    }
}

/// Without the change time, which also moves when a backup makes a hard link.
pub fn last_write(stamp: Stamp) -> Stamp {
    Stamp { changed: 0, ..stamp }
}

fn is_temporary_folder(path: &Utf8Path) -> bool {
    std::env::temp_dir().canonicalize().is_ok_and(|folder| folder == path)
}

impl Node {
    fn at(path: &Utf8Path) -> Node {
        let is_device = path.parent() == Some("/dev".as_ref()) && path != "/dev/shm";
        if is_device || path == "/proc" || path == "/sys" {
            return Node::Other;
        }
        let Ok(metadata) = path.symlink_metadata() else { return Node::Absent };
        let stamp = Stamp::of(&metadata);
        if metadata.is_file() {
            Node::File(stamp)
        } else if metadata.is_dir() {
            let Stamp { inode, changed, .. } = stamp;
            Node::Folder(Landmark { device: metadata.dev(), inode, changed })
        } else {
            path.read_link_utf8().map_or(Node::Other, Node::Link)
        }
    }
}
