//! Finding GPU software from a Cargo build script, for the target that Cargo builds for.
//!
//! ```no_run
//! use offconf_probes::build_script::{BuildScript, Error};
//!
//! fn main() -> Result<(), Error> {
//!     let mut script = BuildScript::new()?;
//!     let libcuda = script.cuda_driver()?;
//!     script.link(&libcuda);
//!     script.finish();
//!     Ok(())
//! }
//! ```
//!
//! The searches are those of `offconf configure`, so `CUDA_HOME`, `ROCM_PATH`, `PATH`, and conda and
//! Python environments steer them in the same way.

use std::fmt;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};

use crate::compiler::{self, Dialect, Invocation};
use crate::cuda::{self, Toolkit};
use crate::host::Environment;
use crate::libraries::{self, Library, Loader};
use crate::llvm::{self, Clang, Needs};
use crate::{Candidate, Host, Outcome, Search, Target, Triple, hsa};

/// Names the clang that [`BuildScript::clang`] gives.
const CLANG_VARIABLE: &str = "CLANG_PATH";

/// Why something cannot be had.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not installed. This is the one error that a script with an optional feature goes past.
    #[error("{what} was not found; set {variable}{}", .rejected.concat())]
    Absent {
        what: &'static str,
        variable: &'static str,
        /// A line for each candidate that would not do.
        rejected: Vec<String>,
    },
    /// What the environment names is unusable.
    #[error("{0}")]
    Broken(String),
    #[error(transparent)]
    Probe(#[from] crate::Error),
}

/// The searches of one build script, and the lines that it has for Cargo.
pub struct BuildScript {
    host: Host,
    target: Target,
    lines: Vec<String>,
    /// The installs that were chosen.
    roots: Vec<Utf8PathBuf>,
}

impl BuildScript {
    /// Reads Cargo's `TARGET`. In a cross build it also asks the C compiler that the `cc` crate
    /// picks for its sysroot and folders.
    pub fn new() -> Result<BuildScript, Error> {
        let environment = Environment::current();
        let name = environment.get("TARGET").ok_or_else(|| {
            Error::Broken("TARGET is not set: this is for Cargo's build scripts".to_owned())
        })?;
        let triple = Triple::parse(&name)
            .map_err(|reason| Error::Broken(format!("cannot build for {name}: {reason}")))?;
        let host = Host::new(environment);
        let target = match triple.cpu() == Triple::native().cpu() {
            true => Target { triple, ..Target::native() },
            false => cross_target(&host, triple)?,
        };
        Ok(BuildScript { host, target, lines: Vec::new(), roots: Vec::new() })
    }

    /// For the other probes of this crate. What they look at is watched too.
    pub fn machine(&self) -> (&Host, &Target) {
        (&self.host, &self.target)
    }

    /// The CUDA toolkit: its version, headers, libdevice and programs.
    pub fn cuda_toolkit(&mut self) -> Result<Toolkit, Error> {
        let search = cuda::find_toolkit(&self.host, &self.target, &[])?;
        let toolkit = self.take(search, "a CUDA toolkit", "CUDA_HOME")?;
        self.roots.push(toolkit.root.clone());
        Ok(toolkit)
    }

    /// A libcuda to link against. The toolkit's stub will do, so no driver is needed to build.
    pub fn cuda_driver(&mut self) -> Result<Library, Error> {
        let toolkit = optional(self.cuda_toolkit())?;
        let search = cuda::find_driver_library(&self.host, &self.target, toolkit.as_ref())?;
        self.take(search, "libcuda", "CUDA_HOME")
    }

    /// AMD's HSA runtime, with headers from the same install.
    pub fn hsa(&mut self) -> Result<Library, Error> {
        let search = hsa::find_runtime(&self.host, &self.target, &[])?;
        let library = self.take(search, "the HSA runtime", "ROCM_PATH")?;
        self.roots.extend(library.prefix.clone());
        Ok(library)
    }

    /// The clang that `CLANG_PATH` names, or else the one on PATH that best meets `needs`.
    /// [`Clang::tool`] gives the other programs of its release.
    pub fn clang(&mut self, needs: &Needs) -> Result<Clang, Error> {
        let search = match self.host.var(CLANG_VARIABLE) {
            Some(name) => {
                let path = self.host.which(&name).unwrap_or_else(|| name.into());
                llvm::named(&self.host, Candidate::new(path, CLANG_VARIABLE))?
            }
            None => llvm::choose(&self.host, &self.target, None, needs)?,
        };
        self.take(search, "clang", CLANG_VARIABLE)
    }

    /// The target's shared LLVM library of the same release as `clang`.
    pub fn llvm(&mut self, clang: &Clang) -> Result<Library, Error> {
        let (major, minor) = (clang.version.major(), clang.version.minor());
        let names = [
            format!("libLLVM-{major}.so"),
            format!("libLLVM.so.{major}.{minor}"),
            format!("libLLVM-{major}.so.1"),
        ];
        let hint = [Candidate::new(clang.prefix(), "clang's install")];
        let names = names.each_ref().map(String::as_str);
        let search = libraries::find(&self.host, &self.target, &names, &hint);
        let path = self.take(search, "LLVM's shared library", "CMAKE_PREFIX_PATH")?;
        let headers = clang.prefix().join("include");
        let has_header = self.host.is_file(&headers.join("llvm-c/Core.h"));
        let soname = libraries::elf::read(&self.host, &path).ok().and_then(|elf| elf.soname);
        let loads = soname.and_then(|name| Loader::new(&self.host, &self.target).find(&name));
        let is_loaded = loads.and_then(|file| self.host.resolve(&file)) == self.host.resolve(&path);
        Ok(Library {
            prefix: Some(clang.prefix().to_owned()),
            include_dirs: if has_header { vec![headers] } else { Vec::new() },
            has_header,
            version: Some(clang.version.clone()),
            run_dir: path.parent().filter(|_| !is_loaded).map(Utf8Path::to_owned),
            path,
            ..Library::default()
        })
    }

    /// Links the crate against `library`. Its folder joins the rpath of this package's programs
    /// and tests if the loader would not find it there, but never if it is a stub.
    pub fn link(&mut self, library: &Library) {
        let (folder, name) = library.path.as_str().rsplit_once('/').unwrap_or_default();
        self.lines.push(format!("rustc-link-search=native={folder}"));
        self.lines.push(format!("rustc-link-lib=dylib:+verbatim={name}"));
        if let Some(folder) = &library.run_dir {
            let args = ["-Xlinker", "-rpath", "-Xlinker", folder.as_str()];
            self.lines.extend(args.map(|arg| format!("rustc-link-arg={arg}")));
        }
    }

    /// Prints the link lines, the warnings, and the variables and files that the answers rest on.
    pub fn finish(mut self) {
        // Cargo cannot watch for a file to appear, but installing a library rewrites this one.
        self.host.metadata("/etc/ld.so.cache".into());
        let trail = self.host.trail();
        let paths = trail.paths.keys().filter(|path| self.is_worth_watching(path.as_ref()));
        let paths: Vec<_> = paths.map(|path| format!("rerun-if-changed={path}")).collect();
        self.lines.extend(paths);
        self.lines.extend(trail.vars.keys().map(|name| format!("rerun-if-env-changed={name}")));
        for line in self.lines {
            println!("cargo:{}", line.replace('\n', " "));
        }
    }

    /// Cargo reruns for ever over a path that is missing or dated in the future, and walks all of
    /// a folder. The only folders worth that are links such as /usr/local/cuda, which get repointed.
    fn is_worth_watching(&self, path: &Utf8Path) -> bool {
        let Ok(metadata) = path.metadata() else { return false };
        let leads_to_root = || {
            let real = path.canonicalize_utf8().ok().filter(|_| path.is_symlink());
            real.is_some_and(|real| self.roots.iter().any(|root| *root == real || root == path))
        };
        !["/proc", "/sys", "/dev"].iter().any(|kernels| path.starts_with(kernels))
            && metadata.modified().is_ok_and(|time| time <= SystemTime::now())
            && (metadata.is_file() || leads_to_root())
    }

    fn take<T>(
        &mut self,
        search: Search<T>,
        what: &'static str,
        variable: &'static str,
    ) -> Result<T, Error> {
        for line in search.warnings.iter().map(|warning| format!("warning={warning}")) {
            if !self.lines.contains(&line) {
                self.lines.push(line);
            }
        }
        let rejected = search.rejected.iter();
        let rejected = rejected.map(|one| format!("\n  {}: {}", one.candidate.path, one.reason));
        match search.outcome {
            Outcome::Found { value, .. } => Ok(value),
            Outcome::Absent => Err(Error::Absent { what, variable, rejected: rejected.collect() }),
            Outcome::Broken(reason) => Err(Error::Broken(reason)),
        }
    }
}

/// Turns [`Error::Absent`] into `None`, and keeps every other error.
pub fn optional<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::Absent { .. }) => Ok(None),
        other => other.map(Some),
    }
}

/// The message itself, since this is what a `main` that returns the error prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn cross_target(host: &Host, triple: Triple) -> Result<Target, Error> {
    let broken = |reason: &dyn fmt::Display| {
        let variable = format!("CC_{}", triple.to_string().replace('-', "_"));
        Error::Broken(format!("no C compiler for {triple}: {reason}; set {variable}"))
    };
    let tool = cc::Build::new().try_get_compiler().map_err(|error| broken(&error))?;
    let name = tool.path().to_string_lossy();
    let path = host.which(&name).ok_or_else(|| broken(&format!("{name} is not a program")))?;
    let flags: Vec<_> = tool.args().iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let call =
        Invocation { path: &path, args: &[], dialect: Dialect::C, flags: &flags, link_flags: &[] };
    let compiler = compiler::identify(host, call)?.map_err(|reason| broken(&reason))?;
    if compiler.triple.cpu() != triple.cpu() {
        return Err(broken(&format!("{path} builds for {}", compiler.triple)));
    }
    Ok(Target {
        triple,
        cross: true,
        sysroot: compiler.sysroot,
        prefixes: host.var_paths("CMAKE_PREFIX_PATH"),
        include_dirs: compiler.include_dirs,
        library_dirs: compiler.library_dirs,
    })
}
