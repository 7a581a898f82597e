//! The part of the file system that is the target's, and the places in it that a search tries.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use super::elf;
use crate::{Candidate, Host, Origin, Target, Triple};

/// The kernel's own limit on symlinks in one path.
const MAX_LINKS: usize = 40;

/// Folders that are on everybody's PATH, and so say nothing about what the user wants.
const SYSTEM_PROGRAMS: &[&str] =
    &["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin"];

/// A view of the files for one target.
///
/// A sysroot or a node image holds absolute symlinks that mean a place inside it. Every look
/// through a `System` follows them that way, so nothing of the build machine's leaks in.
#[derive(Clone, Copy)]
pub struct System<'a> {
    pub host: &'a Host,
    pub target: &'a Target,
    /// The host's root, where the search is for GPU software.
    image: Option<&'a Utf8Path>,
}

impl<'a> System<'a> {
    /// For ordinary libraries, which lie in the sysroot or on this machine.
    pub fn new(host: &'a Host, target: &'a Target) -> System<'a> {
        System { host, target, image: None }
    }

    /// For GPU software, whose default folders move under [`Host::root`].
    pub fn for_gpus(host: &'a Host, target: &'a Target) -> System<'a> {
        System { host, target, image: host.root().filter(|root| *root != "/") }
    }

    /// A path by which this machine reaches what `path` means, if that exists. The spelling is
    /// kept unless a link on the way would lead out of a sysroot or root.
    pub fn locate(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        self.locate_if(path, |path| self.host.metadata(path).is_some())
    }

    /// [`System::locate`] for a regular file.
    pub fn file(&self, path: impl AsRef<Utf8Path>) -> Option<Utf8PathBuf> {
        self.locate_if(path.as_ref(), |path| self.host.is_file(path))
    }

    /// [`System::locate`] for a folder.
    pub fn folder(&self, path: impl AsRef<Utf8Path>) -> Option<Utf8PathBuf> {
        self.locate_if(path.as_ref(), |path| self.host.is_dir(path))
    }

    /// [`System::locate`] for a program that the build machine can run.
    pub fn program(&self, path: impl AsRef<Utf8Path>) -> Option<Utf8PathBuf> {
        let path = self.locate_if(path.as_ref(), |path| self.host.is_program(path))?;
        let foreign = elf::read_cpu(self.host, &path)
            .is_some_and(|cpu| elf::check_cpu(&cpu, Triple::native().cpu()).is_err());
        if foreign || self.target.cross && self.in_sysroot(&path) { None } else { Some(path) }
    }

    /// The path with every symlink resolved.
    pub fn resolve(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        match self.enclosing_root(path) {
            Some(root) => {
                let (resolved, _) = self.walk(root, path)?;
                self.host.metadata(&resolved).map(|_| resolved)
            }
            None => self.host.resolve(path),
        }
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &Utf8Path) -> Vec<String> {
        self.folder(folder).map(|folder| self.host.list(&folder)).unwrap_or_default()
    }

    /// The start of a file as text, without a byte-order mark.
    pub(crate) fn text(&self, path: &Utf8Path, limit: u64) -> Option<String> {
        let bytes = self.host.read_start(&self.file(path)?, limit).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
    }

    /// The folders that stand for the target's `/`. A cross build without a sysroot has none.
    pub fn roots(&self) -> Vec<&'a Utf8Path> {
        let roots: Vec<_> = self.image.into_iter().chain(self.target.sysroot.as_deref()).collect();
        if roots.is_empty() && !self.target.cross { vec!["/".into()] } else { roots }
    }

    /// A system path such as `/opt/rocm`, under each root.
    pub fn defaults(&self, path: &str) -> Vec<Candidate> {
        let under = |root| Candidate::new(under(root, path), Origin::DefaultFolder);
        self.roots().into_iter().map(under).collect()
    }

    /// The folders that the target's compiler searches for libraries, unless a root replaces them.
    pub(crate) fn compiler_folders(&self) -> Vec<Candidate> {
        let folders = self.target.library_dirs.iter().filter(|_| self.image.is_none());
        folders.map(|folder| Candidate::new(folder, "the compiler")).collect()
    }

    /// The folders of a `:` list such as LIBRARY_PATH.
    pub(crate) fn listed_in(&self, variable: &str) -> Vec<Candidate> {
        let folders = self.host.var_paths(variable).into_iter();
        folders.map(|folder| Candidate::new(folder, variable)).collect()
    }

    /// The prefixes that the user points at, in order: the option, the package's own `variables`,
    /// CMAKE_PREFIX_PATH, and the active Python or conda environment.
    pub(crate) fn user_prefixes(&self, variables: &[&str]) -> Vec<Candidate> {
        let mut shared = self.listed_in("CMAKE_PREFIX_PATH");
        // A toolchain file may have confined the target to its find roots.
        shared.retain(|listed| !self.target.cross || self.target.prefixes.contains(&listed.path));
        let chosen = (self.target.prefixes.iter())
            .filter(|prefix| shared.iter().all(|listed| listed.path != **prefix));
        let mut prefixes: Vec<_> =
            chosen.map(|prefix| Candidate::new(prefix, "-Dprefix-path")).collect();
        for name in variables {
            prefixes.extend(self.named_by(name, Origin::OwnVariable(name.to_string())));
        }
        prefixes.extend(shared);
        for name in ["VIRTUAL_ENV", "CONDA_PREFIX"] {
            prefixes.extend(self.named_by(name, name.into()));
        }
        prefixes
    }

    /// The folders that a variable names, as one path or a `;` list. Relative ones are left out.
    fn named_by(&self, variable: &str, origin: Origin) -> Vec<Candidate> {
        let value = self.host.var(variable).unwrap_or_default();
        let paths = value.split(';').map(|path| Utf8Path::new(path.trim()));
        paths
            .filter(|path| path.is_absolute())
            .map(|path| Candidate::new(path, origin.clone()))
            .collect()
    }

    /// The folders of PATH. With a root, the system's own point nowhere.
    pub(crate) fn path_folders(&self) -> Vec<Utf8PathBuf> {
        let mut folders = self.host.var_paths("PATH");
        folders.retain(|folder| self.image.is_none() || !self.is_system_programs(folder));
        folders
    }

    pub(crate) fn is_system_programs(&self, folder: &Utf8Path) -> bool {
        SYSTEM_PROGRAMS.iter().any(|system| folder == *system)
    }

    pub(crate) fn in_sysroot(&self, path: &Utf8Path) -> bool {
        self.sysroot().is_some_and(|sysroot| path.starts_with(sysroot))
    }

    /// `path` as the machine that a sysroot or root stands for would spell it.
    pub(crate) fn as_seen_inside(&self, path: &Utf8Path) -> Utf8PathBuf {
        let inside = self.enclosing_root(path).and_then(|root| path.strip_prefix(root).ok());
        Utf8Path::new("/").join(inside.unwrap_or(path))
    }

    /// `folders`, less a `/usr/include` that the compiler searches anyway: naming it again would
    /// break `#include_next`.
    pub(crate) fn without_builtin(&self, mut folders: Vec<Utf8PathBuf>) -> Vec<Utf8PathBuf> {
        let builtin = under(self.sysroot().unwrap_or("/".into()), "/usr/include");
        folders.retain(|folder| *folder != builtin || !self.target.include_dirs.contains(folder));
        folders
    }

    /// Whether a folder of CPATH has one of these headers.
    pub(crate) fn cpath_has(&self, headers: &[&str]) -> bool {
        let folders = self.host.var_paths("CPATH");
        headers.iter().any(|header| folders.iter().any(|dir| self.file(dir.join(header)).is_some()))
    }

    fn sysroot(&self) -> Option<&'a Utf8Path> {
        self.target.sysroot.as_deref().filter(|sysroot| *sysroot != "/")
    }

    /// The innermost root that `path` lies in.
    fn enclosing_root(&self, path: &Utf8Path) -> Option<&'a Utf8Path> {
        let roots = self.host.root().into_iter().chain(self.sysroot());
        roots
            .filter(|root| *root != "/" && path.starts_with(root))
            .max_by_key(|root| root.as_str().len())
    }

    fn locate_if(&self, path: &Utf8Path, test: impl Fn(&Utf8Path) -> bool) -> Option<Utf8PathBuf> {
        let located = match self.enclosing_root(path).map(|root| self.walk(root, path)) {
            Some(None) => return None,
            Some(Some((resolved, true))) => resolved,
            _ => path.to_owned(),
        };
        if test(&located) { Some(located) } else { None }
    }

    /// Resolves `path` as a process confined to `root` would, and says whether the kernel would
    /// have gone elsewhere. A symlink loop gives `None`.
    fn walk(&self, root: &Utf8Path, path: &Utf8Path) -> Option<(Utf8PathBuf, bool)> {
        let steps = |path: &Utf8Path| -> Vec<String> {
            let named = path
                .components()
                .filter(|step| matches!(step, Utf8Component::Normal(_) | Utf8Component::ParentDir));
            named.rev().map(|step| step.to_string()).collect()
        };
        let mut pending = steps(path.strip_prefix(root).ok()?);
        let (mut here, mut confined, mut links) = (root.to_owned(), false, 0);
        while let Some(step) = pending.pop() {
            if step == ".." {
                confined |= here == root || !here.pop();
                continue;
            }
            here.push(step);
            let Some(link) = self.host.read_link(&here) else { continue };
            links += 1;
            if links > MAX_LINKS {
                return None;
            }
            here.pop();
            // A link made from outside spells out the root; one made inside starts at it.
            let inside = link.strip_prefix(root);
            if link.is_absolute() {
                here = root.to_owned();
                confined |= inside.is_err();
            }
            pending.extend(steps(inside.unwrap_or(&link)));
        }
        Some((here, confined))
    }
}

/// An absolute `path` of the machine that `root` stands for.
pub(crate) fn under(root: &Utf8Path, path: impl AsRef<str>) -> Utf8PathBuf {
    root.join(path.as_ref().trim_start_matches('/'))
}
