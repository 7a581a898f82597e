//! A vendor library whose header must come from the same install.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::{Library, System, folders_of, judge};
use crate::{Candidate, Origin, Outcome, Search, Verdict, Version};

/// How to recognise one vendor's library.
pub(crate) struct Package {
    /// The name that a linker looks for. The same with `.1` also does.
    pub library: &'static str,
    /// Its header, and then any other way that sources spell it.
    pub headers: &'static [&'static str],
    /// Where under a prefix the header may lie, and the include folders that then apply.
    pub layouts: &'static [(&'static str, &'static [&'static str])],
    /// Variables that name an install.
    pub variables: &'static [&'static str],
    /// Programs that show an install on PATH.
    pub programs: &'static [&'static str],
    /// Default folders. One that ends in `*` stands for all that start so, newest first.
    pub defaults: &'static [&'static str],
    pub version: fn(System, &Utf8Path, &Utf8Path) -> Option<Version>,
}

impl Package {
    /// Looks in `named`, if given; else in the environment, on PATH and in the default folders.
    pub fn find(&self, system: System, named: &[Candidate]) -> Search<Library> {
        let prefixes = self.prefixes(system);
        let judge = |prefix: &Candidate| self.inspect(system, &prefix.path);
        let mut search = match named.is_empty() {
            true => Search::first_by_files(prefixes.clone(), judge),
            false => Search::first_by_files(named.to_vec(), judge).required(),
        };
        for rejected in search.rejected.iter().filter(|it| it.candidate.origin.is_own_variable()) {
            search.warnings.push(rejected.candidate.fault(&rejected.reason));
        }
        let Outcome::Found { value: chosen, origin } = search.outcome.clone() else {
            return search;
        };
        let mut seen = vec![system.resolve(&chosen.path)];
        for prefix in prefixes {
            let Ok(other) = judge(&prefix) else { continue };
            let real = system.resolve(&other.path);
            if seen.contains(&real) {
                continue;
            }
            seen.push(real);
            if origin.is_own_variable() && prefix.origin.is_own_variable() {
                search.warnings.push(format!(
                    "{origin} and {} name different installs; using {}, not {}",
                    prefix.origin, chosen.path, other.path
                ));
            }
            search.reject(prefix, format!("{} from {origin} comes first", chosen.path));
        }
        search
    }

    /// [`Package::find`], which takes a library with no header if no prefix has both.
    pub fn find_even_without_header(&self, system: System, named: &[Candidate]) -> Search<Library> {
        let mut search = self.find(system, named);
        if search.found().is_some() {
            return search;
        }
        let tried = search.rejected.iter().map(|it| it.candidate.clone());
        let bare = Search::first_by_files(tried, |it| self.inspect_library(system, &it.path));
        if bare.found().is_some() {
            (search.outcome, search.rejected) = (bare.outcome, bare.rejected);
        }
        search
    }

    /// Every prefix that might hold the package, in order.
    pub fn prefixes(&self, system: System) -> Vec<Candidate> {
        let mut prefixes = system.user_prefixes(self.variables);
        for folder in system.path_folders().iter().filter(|dir| !system.is_system_programs(dir)) {
            let program = self.programs.iter().find_map(|name| system.file(folder.join(name)));
            let real = program.iter().filter_map(|program| system.resolve(program));
            let above =
                real.chain(program.clone()).filter_map(|p| Some(p.ancestors().nth(2)?.to_owned()));
            prefixes.extend(above.map(|prefix| Candidate::new(prefix, Origin::Path)));
        }
        let around = |folders: Vec<Candidate>| {
            let holding =
                folders.into_iter().filter(|dir| self.library_in(system, &dir.path).is_some());
            holding.filter_map(|dir| Some(Candidate::new(prefix_of(&dir.path)?, dir.origin)))
        };
        prefixes.extend(around(system.listed_in("LIBRARY_PATH")));
        prefixes.extend(around(system.listed_in("LD_LIBRARY_PATH")));
        for default in self.defaults.iter().flat_map(|path| system.defaults(path)) {
            prefixes.extend(self.expand(system, default));
        }
        prefixes.extend(around(system.compiler_folders()));
        prefixes.into_iter().unique_by(|prefix| prefix.path.clone()).collect()
    }

    fn expand(&self, system: System, default: Candidate) -> Vec<Candidate> {
        let Some(start) = default.path.file_name().and_then(|name| name.strip_suffix('*')) else {
            return vec![default];
        };
        let parent = default.path.with_file_name("");
        let names = system.list(&parent).into_iter().rev().filter(|name| name.starts_with(start));
        let mut all: Vec<_> = names.map(|n| default.with(parent.join(n))).collect();
        all.sort_by_cached_key(|prefix| {
            std::cmp::Reverse(self.inspect(system, &prefix.path).ok().and_then(|it| it.version))
        });
        all
    }

    fn library_in(&self, system: System, folder: &Utf8Path) -> Option<Utf8PathBuf> {
        let versioned = || system.file(folder.join(format!("{}.1", self.library)));
        system.file(folder.join(self.library)).or_else(versioned)
    }

    fn inspect(&self, system: System, prefix: &Utf8Path) -> Verdict<Library> {
        let library = self.inspect_library(system, prefix)?;
        let prefix = library.prefix.as_deref().unwrap_or(prefix);
        let (header, includes) = (self.layouts.iter())
            .find_map(|(folder, includes)| {
                Some((system.file(prefix.join(folder).join(self.headers[0]))?, includes))
            })
            .ok_or_else(|| format!("it has {} but no {}", self.library, self.headers[0]))?;
        let includes = includes.iter().filter_map(|folder| system.folder(prefix.join(folder)));
        Ok(Library {
            include_dirs: system.without_builtin(includes.collect()),
            has_header: true,
            header: Some(header),
            ..library
        })
    }

    fn inspect_library(&self, system: System, prefix: &Utf8Path) -> Verdict<Library> {
        let prefix = system.resolve(prefix).ok_or("it does not exist")?;
        // CMake's users name the folder of the package file, or of the library.
        let inside = prefix.parent().is_some_and(|parent| parent.ends_with("cmake"))
            || self.library_in(system, &prefix).is_some();
        let prefix = prefix_of(&prefix).filter(|_| inside).unwrap_or(&prefix);

        let mut verdict = Err(format!("it has no {}", self.library));
        for folder in folders_of(prefix, system.target) {
            let Some(path) = self.library_in(system, &folder) else { continue };
            verdict = match judge(system.host, &path, system.target) {
                Ok(_) => Ok(path),
                Err(reason) => Err(format!("{path} is unusable: {reason}")),
            };
            if verdict.is_ok() {
                break;
            }
        }
        let path = verdict?;
        Ok(Library {
            prefix: Some(prefix.to_owned()),
            has_rival_header: system.cpath_has(self.headers),
            version: (self.version)(system, prefix, &path),
            run_dir: path.parent().and_then(|folder| run_dir(system, folder)),
            path,
            ..Library::default()
        })
    }
}

/// The prefix above a `lib` or `lib64` folder, or above something a step or two inside one.
fn prefix_of(folder: &Utf8Path) -> Option<&Utf8Path> {
    let mut near = folder.ancestors().take(4);
    near.find(|folder| matches!(folder.file_name(), Some("lib" | "lib64")))?.parent()
}

/// The rpath entry for a library in `folder`, unless the loader has that folder built in.
fn run_dir(system: System, folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let inside = system.as_seen_inside(folder);
    let builtin = ["/usr", "/"].map(|prefix| folders_of(prefix.into(), system.target));
    if builtin.as_flattened().contains(&inside) {
        return None;
    }
    Some(if system.in_sysroot(folder) { inside } else { folder.to_owned() })
}
