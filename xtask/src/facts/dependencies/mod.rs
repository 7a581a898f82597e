//! Finding a project's dependencies.

mod search;
mod usage;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_probes::packages::Package;
use offconf_probes::{Candidate, Outcome, Rejected, Search};

use self::search::DependencySearch;
pub use self::usage::Usage;
use super::needs::{self, CMakePackage, Source};
use super::{Facts, Prober};
use crate::error::Result;
use crate::languages::{CompiledBy, Language, Languages};
use crate::options::{Switch, opt};

pub type Usages = BTreeMap<Language, Usage>;

/// Runs `find_package`, which takes the CMake front end and so cannot be done from here.
pub type PackageFinder<'a> =
    dyn Fn(&Prober, &PackageRequest) -> Result<(Search<Package>, Usages)> + Sync + 'a;

pub struct PackageRequest<'a> {
    pub wanted: &'a needs::Dependency,
    pub package: &'a CMakePackage,
    pub roots: Vec<Candidate>,
    pub languages: Vec<Language>,
    /// Of those among them that the host's C and C++ compilers do not take.
    pub compilers: BTreeMap<Language, Vec<String>>,
}

/// By dependency name.
pub type Found = BTreeMap<String, Dependency>;

#[derive(Debug, Clone, Default, serde::Serialize, schemars::JsonSchema)]
pub struct Dependency {
    pub found: bool,
    pub version: Option<String>,
    pub compile_flags: Vec<String>,
    /// The whole of its link line, in order.
    pub link_flags: Vec<String>,
    /// Library files: a change to one relinks its users, and a shared one's folder joins their rpath.
    #[schemars(with = "Vec<String>")]
    pub libraries: Vec<Utf8PathBuf>,
    /// The path of a program.
    #[schemars(with = "Option<String>")]
    pub path: Option<Utf8PathBuf>,
    /// Further answers, such as LLVM's `rtti` and the variables of a .pc file.
    pub values: BTreeMap<String, String>,
    pub reason: String,
    /// Each candidate that was passed over, with why.
    pub rejected: Vec<String>,
    /// Where it differs by language, these stand in for the flags and libraries above.
    #[serde(skip)]
    pub usages: Usages,
    /// Whether a link takes the flags of each of its languages, and not only of the one that links.
    #[serde(skip)]
    pub has_library_for_each: bool,
    /// It is OpenMP for the host, which an offloaded link has already.
    #[serde(skip)]
    pub is_openmp: bool,
    /// It calls NVIDIA's driver, which need not be on the machine that links.
    #[serde(skip)]
    pub loads_driver: bool,
}

impl Dependency {
    /// Those of [`Dependency::usages`] that a link of these languages takes, in order.
    pub fn link_usages(&self, languages: Languages) -> Vec<&Usage> {
        if !self.has_library_for_each {
            let own = self.usages.get(&languages.linker());
            return Vec::from_iter(own.or(self.usages.get(&Language::C)));
        }
        let mut own = Vec::from_iter(languages.iter().rev().filter_map(|it| self.usages.get(&it)));
        if own.is_empty() {
            own.extend(self.usages.get(&Language::C));
        }
        own.dedup_by_key(|usage| usage.link_flags.clone());
        own
    }
}

/// It is an error not to find one that is required, or that the user asked for.
pub fn find(prober: &Prober, wanted: &needs::Dependency) -> Result<Dependency> {
    let (options, name) = (prober.options(), &wanted.name);
    let (switch, root) =
        (opt::DEPENDENCY.of(name.as_str()), opt::DEPENDENCY_ROOT.of(name.as_str()));
    if options.get(switch) == Switch::Off {
        let reason = format!("{} turns it off", options.origin(switch));
        if wanted.required {
            return Err(name.error(format!("dependency `{name}` is required, but {reason}")));
        }
        return Ok(Dependency { reason, ..Dependency::default() });
    }
    let (search, mut usages) = DependencySearch::new(prober, wanted)?.run(Language::C)?;
    let rejected: Vec<String> = search.rejected.iter().map(explain).collect();
    let has_root = !options.get(root).is_empty();
    let (reason, is_error) = match search.outcome {
        Outcome::Found { value, origin } => {
            let has_library_for_each = matches!(wanted.source, Source::Mpi | Source::OpenMp);
            if has_library_for_each {
                usages.insert(Language::C, value.clone().into());
            }
            let Package { location, version, compile_flags, link_flags, libraries, values } = value;
            return Ok(Dependency {
                found: true,
                reason: format!("found {location} through {origin}"),
                path: Some(location).filter(|_| matches!(wanted.source, Source::Program(_))),
                loads_driver: usage::loads_driver(&prober.host, &libraries),
                has_library_for_each,
                is_openmp: wanted.source == Source::OpenMp,
                usages,
                version,
                compile_flags,
                link_flags,
                libraries,
                values,
                rejected,
            });
        }
        Outcome::Broken(reason) => (reason, true),
        Outcome::Absent => (
            absence(&wanted.source, prober.target()?.triple.cpu()),
            wanted.required || has_root || options.get(switch) == Switch::On,
        ),
    };
    let advice = advice(wanted);
    if !is_error {
        let reason = format!("{reason}; {advice}");
        return Ok(Dependency { reason, rejected, ..Dependency::default() });
    }
    let mut message = format!("dependency `{name}` cannot be used: {reason}");
    if has_root {
        message += &format!(" in {} ({})", options.written(root), options.origin(root));
    }
    message.extend(rejected.iter().map(|line| format!("\n{line}")));
    Err(name.error(message).help(advice))
}

/// Completes [`Dependency::usages`] of one that was found, for the languages that use it.
pub fn add_languages(
    prober: &Prober,
    wanted: &needs::Dependency,
    languages: &BTreeSet<Language>,
    facts: &mut Facts,
) -> Result<()> {
    let (name, search) = (&wanted.name, DependencySearch::new(prober, wanted)?);
    let compilers = languages.iter().filter_map(|it| Some((*it, own_compiler(facts, *it)?)));
    let compilers: BTreeMap<_, _> = compilers.collect();
    let Some(found) = facts.dependencies.get_mut(name.as_str()).filter(|it| it.found) else {
        return Ok(());
    };
    let require = |search: Search<Package>, titles: &str| {
        let mut message = format!("dependency `{name}` cannot be used from {titles}");
        message.extend(search.rejected.iter().map(|it| format!("\n{}", explain(it))));
        match search.outcome {
            Outcome::Found { value, .. } => Ok(value),
            Outcome::Broken(reason) => Err(name.error(format!("{message}\n{reason}"))),
            Outcome::Absent => Err(name.error(message).help(advice(wanted))),
        }
    };
    if let Source::CMake(package) = &wanted.source {
        if !compilers.is_empty() {
            let titles = compilers.keys().map(|language| language.row().title).join(" and ");
            let (search, usages) = search.cmake_package(package, compilers)?;
            require(search, &titles)?;
            found.usages = usages;
        }
        return Ok(());
    }
    for language in languages.iter().copied() {
        let asked = match language {
            Language::C | Language::Assembly => continue,
            Language::Cxx | Language::Cuda | Language::Hip => Language::Cxx,
            Language::Fortran => Language::Fortran,
        };
        let package = require(search.run(asked)?.0, asked.row().title)?;
        found.usages.insert(language, package.into());
    }
    Ok(())
}

/// The compiler of a language that has one of its own.
fn own_compiler(facts: &Facts, language: Language) -> Option<Vec<String>> {
    let programs = match language.row().compiled_by {
        CompiledBy::HostCompiler => return None,
        CompiledBy::Fortran => return Some(facts.fortran.as_ref().ok()?.words.clone()),
        CompiledBy::Nvcc => &facts.cuda,
        CompiledBy::DeviceClang => &facts.hip,
    };
    Some(vec![programs.as_ref().ok()?.compiler.path.to_string()])
}

fn explain(Rejected { candidate, reason }: &Rejected) -> String {
    format!("{}: {reason}", candidate.path)
}

fn advice(wanted: &needs::Dependency) -> String {
    let root = opt::DEPENDENCY_ROOT.of(wanted.name.as_str());
    match wanted.source {
        Source::Toolkit(_) => "install it in the toolkit, or name another with -Dcuda-root".into(),
        Source::Mpi => format!("put its wrappers, such as mpicc, on PATH, or set -D{root}=DIR"),
        Source::OpenMp => "install the compiler's OpenMP runtime and its header".into(),
        _ => format!("install it, or name its prefix with -D{root}=DIR or -Dprefix-path=DIR"),
    }
}

fn absence(source: &Source, cpu: &str) -> String {
    let sought = match source {
        Source::Package(needs::Package { modules, libraries, header, .. }) => {
            let modules = modules.iter().map(|module| format!("{module}.pc"));
            let names =
                modules.chain(libraries.iter().map(|name| format!("library {name}"))).join(" or ");
            if names.is_empty() { header.clone().unwrap_or_default() } else { names }
        }
        Source::Llvm(_) => "LLVM".to_owned(),
        Source::Program(names) => return format!("no usable {} was found", names.join(" or ")),
        Source::Builtin(name) => name.clone(),
        Source::Toolkit(names) => format!("CUDA toolkit with {}", names.join(" and ")),
        Source::Mpi => "MPI".to_owned(),
        Source::OpenMp => "OpenMP runtime".to_owned(),
        Source::CMake(package) => format!("CMake package {}", package.name),
    };
    format!("no usable {sought} was found for {cpu}")
}
