//! Which file the target's loader would pick for a library name.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use camino::{Utf8Path, Utf8PathBuf};

use super::cache::{configured_folders, parse_cache};
use super::elf::{self, Elf};
use super::{System, folders_of, under};
use crate::{Candidate, Host, Origin, Target};

/// The target's loader, worked out from its files without running anything.
///
/// The order is LD_LIBRARY_PATH, `ld.so.cache`, the folders of `ld.so.conf` (a node image may have
/// no cache), then the built-in folders. Files for another CPU are passed over.
pub struct Loader<'a> {
    system: System<'a>,
    /// Each root with the bytes of its cache. They are read when first needed.
    caches: OnceCell<Vec<(&'a Utf8Path, Vec<u8>)>>,
    folders: OnceCell<Vec<Candidate>>,
}

/// Every library that a program loads at start-up.
#[derive(Debug, Default)]
pub struct Closure {
    /// By the name that it is asked for.
    pub found: BTreeMap<String, Utf8PathBuf>,
    pub missing: BTreeSet<String>,
}

impl<'a> Loader<'a> {
    pub fn new(host: &'a Host, target: &'a Target) -> Loader<'a> {
        Loader::of(System::new(host, target))
    }

    pub fn of(system: System<'a>) -> Loader<'a> {
        Loader { system, caches: OnceCell::new(), folders: OnceCell::new() }
    }

    /// The file that `dlopen(name)` would load.
    pub fn find(&self, name: &str) -> Option<Utf8PathBuf> {
        self.candidates(name).map(|candidate| candidate.path).find(|path| self.suits(path))
    }

    /// Every file of this name, in the loader's order, whatever it holds.
    pub fn candidates(&self, name: &str) -> impl Iterator<Item = Candidate> {
        self.present(self.environment(), name).chain(self.installed(name))
    }

    /// All that `program` needs, directly or not. `extra` goes before LD_LIBRARY_PATH.
    pub fn closure(&self, program: &Utf8Path, extra: &[Utf8PathBuf]) -> Closure {
        let environment = self.environment().into_iter().map(|folder| folder.path);
        let environment: Vec<_> = extra.iter().cloned().chain(environment).collect();
        let mut closure = Closure::default();
        let program = self.system.resolve(program).unwrap_or_else(|| program.to_owned());
        let mut queue = VecDeque::from([(program, Vec::new())]);
        while let Some((path, inherited)) = queue.pop_front() {
            let Ok(Elf { needed, rpath, runpath, .. }) = elf::read(self.system.host, &path) else {
                continue;
            };
            // An rpath passes on to what is loaded next. A runpath does not, and disables rpaths.
            let own = if runpath.is_empty() { self.expand(&rpath, &path) } else { Vec::new() };
            let rpath = [own, inherited].concat();
            let folders = match runpath.is_empty() {
                true => [&rpath[..], &environment].concat(),
                false => [&environment[..], &self.expand(&runpath, &path)].concat(),
            };
            for name in needed {
                if closure.found.contains_key(&name) || closure.missing.contains(&name) {
                    continue;
                }
                let near = folders.iter().filter_map(|dir| self.system.file(dir.join(&name)));
                let whole_path = if name.starts_with('/') { self.system.file(&name) } else { None };
                let installed = self.installed(&name).map(|candidate| candidate.path);
                let found =
                    whole_path.into_iter().chain(near).chain(installed).find(|p| self.suits(p));
                match found {
                    Some(found) => {
                        queue.push_back((found.clone(), rpath.clone()));
                        closure.found.insert(name, found);
                    }
                    None => drop(closure.missing.insert(name)),
                }
            }
        }
        closure
    }

    /// This machine's LD_LIBRARY_PATH says nothing about another CPU's.
    fn environment(&self) -> Vec<Candidate> {
        match self.system.target.cross {
            true => Vec::new(),
            false => self.system.listed_in("LD_LIBRARY_PATH"),
        }
    }

    fn installed(&self, name: &str) -> impl Iterator<Item = Candidate> {
        let cached = std::iter::once_with(move || self.cached(name)).flatten();
        let folders = std::iter::once_with(|| self.folders.get_or_init(|| self.list_folders()));
        cached.chain(folders.flat_map(move |folders| self.present(folders.clone(), name)))
    }

    fn cached(&self, name: &str) -> Vec<Candidate> {
        let system = self.system;
        let caches = self.caches.get_or_init(|| {
            let read = |root| system.host.read(&system.file(under(root, "/etc/ld.so.cache"))?).ok();
            system.roots().into_iter().filter_map(|root| Some((root, read(root)?))).collect()
        });
        let paths = caches.iter().flat_map(|(root, bytes)| {
            let entries = parse_cache(bytes).into_iter().filter(|(key, _)| *key == name);
            entries.filter_map(move |(_, path)| system.file(under(root, path)))
        });
        paths.map(|path| Candidate::new(path, "the loader's cache")).collect()
    }

    fn list_folders(&self) -> Vec<Candidate> {
        let system = self.system;
        let mut folders = Vec::new();
        for root in system.roots() {
            let configured = configured_folders(system, root).into_iter();
            folders.extend(configured.map(|folder| Candidate::new(folder, "ld.so.conf")));
            let builtin =
                [root.join("usr"), root.to_owned()].map(|p| folders_of(&p, system.target));
            folders.extend(
                builtin.iter().flatten().map(|dir| Candidate::new(dir, Origin::DefaultFolder)),
            );
        }
        if system.target.cross {
            folders.extend(system.compiler_folders());
        }
        folders
    }

    fn present(&self, folders: Vec<Candidate>, name: &str) -> impl Iterator<Item = Candidate> {
        folders.into_iter().filter_map(move |folder| {
            Some(Candidate { path: self.system.file(folder.path.join(name))?, ..folder })
        })
    }

    fn suits(&self, path: &Utf8Path) -> bool {
        elf::read_cpu(self.system.host, path)
            .is_some_and(|cpu| elf::check_cpu(&cpu, self.system.target.triple.cpu()).is_ok())
    }

    /// The folders of an rpath in `file`. An absolute one may mean the sysroot's or this machine's.
    fn expand(&self, rpath: &[String], file: &Utf8Path) -> Vec<Utf8PathBuf> {
        let origin = file.parent().map_or("/", Utf8Path::as_str);
        let mut folders = Vec::new();
        for entry in rpath {
            if entry.starts_with('/') {
                folders.extend(self.system.target.sysroot.iter().map(|root| under(root, entry)));
            }
            let folder = entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin);
            if folder.starts_with('/') {
                folders.push(folder.into());
            }
        }
        folders
    }
}
