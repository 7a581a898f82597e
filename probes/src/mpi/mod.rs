//! MPI, as its compiler wrappers describe it.

mod wrapper;

use camino::Utf8Path;

pub use self::wrapper::Settings;
use crate::host::Command;
use crate::libraries::System;
use crate::packages::{Package, Query};
use crate::{Candidate, Origin, Result, Search, Verdict, macro_value};

/// Variables that name an install.
const VARIABLES: &[&str] = &["MPI_HOME", "MPI_ROOT", "I_MPI_ROOT"];

/// Where `MPI_VERSION` lies within, in every implementation's `mpi.h`.
const MAX_HEADER_BYTES: u64 = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    C,
    Cxx,
    Fortran,
}

impl Binding {
    /// Whether a program is called what its wrappers are.
    pub fn is_wrapper(self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.wrappers().iter().any(|wrapper| name.starts_with(wrapper))
    }

    fn wrappers(self) -> &'static [&'static str] {
        match self {
            Binding::C => &["mpicc", "mpigcc", "mpiicx"],
            Binding::Cxx => &["mpicxx", "mpic++", "mpigxx", "mpiicpx"],
            Binding::Fortran => &["mpifort", "mpif90", "mpifc"],
        }
    }
}

/// What the wrapper that the user `named` says. With none, the first wrapper in the query's roots,
/// or else the compiler's own MPI, or the first wrapper in the environment or on PATH.
///
/// The package's value `launcher` is the `mpiexec` beside that wrapper.
pub fn find(
    query: Query,
    binding: Binding,
    named: Option<(Candidate, &[String])>,
) -> Result<Search<Package>> {
    let Query { host, target, roots, .. } = query;
    if let Some((wrapper, args)) = named {
        return Ok(Search::first([wrapper], |it| ask(query, binding, &it.path, args))?.required());
    }
    let system = System::new(host, target);
    let prefixes = if roots.is_empty() { system.user_prefixes(VARIABLES) } else { roots.to_vec() };
    let mut folders: Vec<_> = prefixes.iter().map(|it| it.with(it.path.join("bin"))).collect();
    if roots.is_empty() {
        if let Some(package) = of_compiler(query) {
            return Ok(Search::of(package, "the compiler"));
        }
        folders
            .extend(host.var_paths("PATH").into_iter().map(|it| Candidate::new(it, Origin::Path)));
    }
    let wrappers = folders.iter().filter_map(|folder| {
        let mut paths = binding.wrappers().iter().map(|name| folder.path.join(name));
        Some(folder.with(paths.find(|path| host.is_program(path))?))
    });
    Search::first(wrappers, |wrapper| ask(query, binding, &wrapper.path, &[]))
}

/// Cray's compilers find `mpi.h` and link MPI unasked, and have no other wrapper.
fn of_compiler(query: Query) -> Option<Package> {
    let Query { host, target, .. } = query;
    host.var("CRAYPE_VERSION")?;
    let mut headers = target.include_dirs.iter().map(|folder| folder.join("mpi.h"));
    let header = headers.find(|header| host.is_file(header))?;
    let version = version_in(query, &header);
    query.version.judge(version.as_deref()).ok()?;
    Some(Package { version, ..Package::at(header) })
}

fn ask(
    query: Query,
    binding: Binding,
    wrapper: &Utf8Path,
    args: &[String],
) -> Result<Verdict<Package>> {
    if !query.host.is_program(wrapper) {
        return Ok(Err("it is not a program".to_owned()));
    }
    Ok(match Settings::ask(query.host, &Command::new(wrapper).args(args))? {
        Some(settings) => package(query, binding, wrapper, settings),
        None => Err("it answers neither -showme nor -show".to_owned()),
    })
}

fn package(
    query: Query,
    binding: Binding,
    wrapper: &Utf8Path,
    settings: Settings,
) -> Verdict<Package> {
    let mut package = Package::at(wrapper);
    let folders: Vec<&Utf8Path> = settings.include_folders.iter().map(AsRef::as_ref).collect();
    let mut searched =
        folders.iter().copied().chain(query.target.include_dirs.iter().map(AsRef::as_ref));
    package.version = searched.find_map(|folder| version_in(query, &folder.join("mpi.h")));
    query.version.judge(package.version.as_deref())?;
    for folder in folders {
        match binding {
            // Modules are not looked for in the folders of `-isystem`.
            Binding::Fortran => package.compile_flags.push(format!("-I{folder}")),
            Binding::C | Binding::Cxx => package.include(query, folder),
        }
    }
    package.compile_flags.extend(settings.definitions.iter().map(|name| format!("-D{name}")));
    package.compile_flags.extend(settings.options);

    let mut line: Vec<_> = settings.link_folders.iter().map(|it| format!("-L{it}")).collect();
    for flag in &settings.link_flags {
        match flag.strip_prefix("-Xlinker ") {
            Some(word) => line.extend(["-Xlinker".to_owned(), word.to_owned()]),
            None => line.push(flag.clone()),
        }
    }
    line.extend(settings.files);
    line.extend(settings.libraries.iter().map(|name| format!("-l{name}")));
    package.link_line(query, &line)?;

    let mut launchers = ["mpiexec", "mpirun"].iter().map(|name| wrapper.with_file_name(name));
    let launcher = launchers.find(|path| query.host.is_program(path));
    package.values.extend(launcher.map(|path| ("launcher".to_owned(), path.into_string())));
    Ok(package)
}

/// The version of the standard.
fn version_in(query: Query, header: &Utf8Path) -> Option<String> {
    let text = System::new(query.host, query.target).text(header, MAX_HEADER_BYTES)?;
    Some(format!(
        "{}.{}",
        macro_value(&text, "MPI_VERSION")?,
        macro_value(&text, "MPI_SUBVERSION")?
    ))
}
