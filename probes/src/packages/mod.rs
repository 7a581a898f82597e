//! Libraries and programs from pkg-config, llvm-config and install prefixes.

pub mod library;
pub mod llvm;
pub mod pkg_config;
pub mod program;
mod requirement;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub use self::requirement::Requirement;
use crate::{Candidate, Host, Origin, Rejected, Target, Verdict, libraries};

/// Libraries that the compiler's driver must pick itself, to suit flags such as `-static`.
const RUNTIME_LIBRARIES: &[&str] =
    &["c", "m", "dl", "rt", "pthread", "util", "resolv", "atomic", "gcc", "gcc_s", "stdc++", "c++"];

/// Something found, and what it takes to use it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Package {
    /// The file that stands for it: a .pc file, library, header or program.
    pub location: Utf8PathBuf,
    pub version: Option<String>,
    pub compile_flags: Vec<String>,
    /// The whole of its link line, in order.
    pub link_flags: Vec<String>,
    /// The files among `link_flags`.
    pub libraries: Vec<Utf8PathBuf>,
    pub values: BTreeMap<String, String>,
}

/// What every search for a package is given.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub host: &'a Host,
    pub target: &'a Target,
    pub version: &'a Requirement,
    pub prefers_static: bool,
    /// Prefixes that the user named for this package. If there are any, nothing else will do.
    pub roots: &'a [Candidate],
}

impl Package {
    pub(crate) fn at(location: impl Into<Utf8PathBuf>) -> Package {
        Package { location: location.into(), ..Package::default() }
    }

    /// Naming a folder that the compiler searches anyway would break `#include_next`.
    pub(crate) fn include(&mut self, query: Query, folder: &Utf8Path) {
        let real = query.host.resolve(folder);
        let flag = format!("-isystem{folder}");
        if !real.is_some_and(|real| query.target.include_dirs.contains(&real))
            && !self.compile_flags.contains(&flag)
        {
            self.compile_flags.push(flag);
        }
    }

    pub(crate) fn link(&mut self, file: Utf8PathBuf) {
        self.link_flags.push(file.to_string());
        self.libraries.push(file);
    }

    /// Takes a link line with each `-l` turned into the file that it means, so that another
    /// package's `-L` cannot change it. The error says which library is not the target's.
    pub(crate) fn link_line(&mut self, query: Query, words: &[String]) -> Verdict<()> {
        let folders = words.iter().filter_map(|word| word.strip_prefix("-L"));
        let folders: Vec<_> =
            folders.map(|folder| Candidate::new(folder, Origin::LinkLine)).collect();
        let mut all_found = true;
        for word in words.iter().filter(|word| !word.starts_with("-L")) {
            let path = Utf8Path::new(word);
            let (name, hints) = match (word.strip_prefix("-l"), path.file_name(), path.parent()) {
                (Some(name), ..) if !RUNTIME_LIBRARIES.contains(&name) => {
                    (name.trim_start_matches(':'), folders.clone())
                }
                (None, Some(name), Some(folder))
                    if path.is_absolute() && name.starts_with("lib") =>
                {
                    (name, vec![Candidate::new(folder, Origin::LinkLine)])
                }
                _ => {
                    self.link_flags.push(word.clone());
                    continue;
                }
            };
            let search = query.find_library(&[name], &hints);
            let is_fatal = |wrong: &&Rejected| {
                wrong.candidate.origin == Origin::LinkLine || search.found().is_none()
            };
            if let Some(Rejected { candidate, reason }) = search.rejected.iter().find(is_fatal) {
                return Err(format!("it links {}, and {reason}", candidate.path));
            }
            all_found &= search.found().is_some();
            match search.found() {
                Some(file) => self.link(file.clone()),
                None => self.link_flags.push(word.clone()),
            }
        }
        if !all_found {
            self.link_flags.splice(0..0, folders.iter().map(|folder| format!("-L{}", folder.path)));
        }
        Ok(())
    }
}

impl Query<'_> {
    fn find_library(&self, names: &[&str], hints: &[Candidate]) -> crate::Search<Utf8PathBuf> {
        let archives =
            names.iter().filter(|_| self.prefers_static).map(|name| format!("lib{name}.a"));
        let names: Vec<String> = archives.chain(names.iter().map(ToString::to_string)).collect();
        libraries::find(
            self.host,
            self.target,
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
            hints,
        )
    }

    /// Whether `path` is among the build machine's own headers or packages, and so of no use to
    /// another CPU.
    fn is_build_machines(&self, path: &Utf8Path) -> bool {
        let native = crate::Triple::native().multiarch();
        let own = ["include", "share", "lib64", "lib/pkgconfig", &format!("lib/{native}")];
        let is_below = |prefix: &str| {
            own.iter().any(|folder| path.starts_with(Utf8Path::new(prefix).join(folder)))
        };
        self.target.cross && ["/", "/usr", "/usr/local"].into_iter().any(is_below)
    }

    fn check_root(&self, path: &Utf8Path) -> Verdict<()> {
        match self.roots.first() {
            Some(first) if !self.roots.iter().any(|root| path.starts_with(&root.path)) => {
                Err(format!("it is not under {}, which {} names", first.path, first.origin))
            }
            _ => Ok(()),
        }
    }
}
