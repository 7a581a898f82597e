//! Finding a project's dependencies.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_probes::compiler::Family;
use offconf_probes::packages::pkg_config::PkgConfig;
use offconf_probes::packages::{Package, Query, library, llvm, program};
use offconf_probes::{Candidate, Host, Outcome, Rejected, Search};

use super::named;
use super::needs::{self, Source};
use super::toolchain::{Toolchain, prefixes, rooted};
use crate::error::Result;
use crate::languages::Language;
use crate::options::opt::{self, RootMode};
use crate::options::{Is, Key, Options, Paths, Switch};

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
}

/// It is an error not to find one that is required, or that the user asked for.
pub fn find(
    host: &Host,
    options: &Options,
    toolchain: &Toolchain,
    wanted: &needs::Dependency,
) -> Result<Dependency> {
    let name = &wanted.name;
    let (switch, root) =
        (opt::DEPENDENCY.of(name.as_str()), opt::DEPENDENCY_ROOT.of(name.as_str()));
    if options.get(switch) == Switch::Off {
        let reason = format!("{} turns it off", options.origin(switch));
        if wanted.required {
            return Err(name.error(format!("dependency `{name}` is required, but {reason}")));
        }
        return Ok(Dependency { reason, ..Dependency::default() });
    }
    let search = DependencySearch { host, options, toolchain, wanted }.run(root)?;
    let explain =
        |Rejected { candidate, reason }: &Rejected| format!("{}: {reason}", candidate.path);
    let rejected: Vec<String> = search.rejected.iter().map(explain).collect();
    let has_root = !options.get(root).is_empty();
    let (reason, is_error) = match search.outcome {
        Outcome::Found { value, origin } => {
            let Package { location, version, compile_flags, link_flags, libraries, values } = value;
            return Ok(Dependency {
                found: true,
                reason: format!("found {location} through {origin}"),
                path: Some(location).filter(|_| matches!(wanted.source, Source::Program(_))),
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
            absence(&wanted.source, toolchain.target.triple.cpu()),
            wanted.required || has_root || options.get(switch) == Switch::On,
        ),
    };
    let advice = format!("install it, or name its prefix with -D{root}=DIR or -Dprefix-path=DIR");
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

#[derive(Clone, Copy)]
struct DependencySearch<'a> {
    host: &'a Host,
    options: &'a Options,
    toolchain: &'a Toolchain,
    wanted: &'a needs::Dependency,
}

impl DependencySearch<'_> {
    /// A root from an option is the only place. One from a module's `NAME_ROOT` is merely the first.
    fn run(self, root: Key<Vec<Utf8PathBuf>>) -> Result<Search<Package>> {
        let mut roots = self.listed(root);
        if let (Source::Llvm(_), Some(folder)) =
            (&self.wanted.source, self.options.get(opt::LLVM_DIR))
        {
            let origin = self.options.origin(opt::LLVM_DIR).to_string();
            roots.push(Candidate::new(llvm_prefix(&folder), origin));
        }
        let variable = format!("{}_ROOT", self.wanted.name.value.replace('-', "_"));
        let mut hinted = Vec::new();
        for variable in [variable.to_uppercase(), variable] {
            let folders = self.host.var_paths(&variable).into_iter();
            hinted.extend(folders.map(|folder| Candidate::new(folder, &variable)));
        }
        if roots.is_empty() && !hinted.is_empty() && !self.toolchain.target.cross {
            let search = self.search(&hinted)?;
            if search.found().is_some() {
                return Ok(search);
            }
        }
        self.search(&roots)
    }

    fn search(self, roots: &[Candidate]) -> Result<Search<Package>> {
        let DependencySearch { host, options, toolchain, wanted } = self;
        let query = Query {
            host,
            target: &toolchain.target,
            version: &wanted.version,
            prefers_static: wanted.prefers_static,
            roots,
        };
        Ok(match &wanted.source {
            Source::Package(package) => self.package(query, package)?,
            Source::Llvm(components) => {
                let mut prefixes = self.prefixes(opt::FIND_ROOT_MODE_PACKAGE);
                if let Some(cc) = toolchain.compiler_if_any(Language::C)
                    && cc.family == Family::Clang
                    && !toolchain.target.cross
                {
                    let own = cc.driver.ancestors().nth(2);
                    prefixes.extend(own.map(|prefix| Candidate::new(prefix, "the C compiler")));
                }
                let named = named::candidate(host, options, opt::LLVM_CONFIG);
                llvm::find(query, components, named, &prefixes)?
            }
            Source::Program(names) => {
                let bin = |prefix: Candidate| Candidate { path: prefix.path.join("bin"), ..prefix };
                let mut folders = self.rooted(opt::PROGRAM_PATH, opt::FIND_ROOT_MODE_PROGRAM);
                folders.extend(self.prefixes(opt::FIND_ROOT_MODE_PROGRAM).into_iter().map(bin));
                program::find(query, names, folders)?
            }
            Source::Builtin(name) => {
                let flag = if name == "threads" { "-pthread".into() } else { format!("-l{name}") };
                let location = flag.as_str().into();
                let package = Package { location, link_flags: vec![flag], ..Package::default() };
                Search::of(package, "the C library")
            }
        })
    }

    fn package(self, query: Query, package: &needs::Package) -> Result<Search<Package>> {
        let mut search = Search::absent();
        if !package.modules.is_empty() {
            search = self.pkg_config()?.find(query, &package.modules, &package.variables)?;
        }
        // Beside pkg-config, a header alone would give a package with nothing to link.
        if search.found().is_none() && (package.modules.is_empty() || !package.libraries.is_empty())
        {
            let wanted = library::Wanted {
                names: &package.libraries,
                header: package.header.as_deref(),
                version_macros: &package.version_macros,
                library_folders: self.rooted(opt::LIBRARY_PATH, opt::FIND_ROOT_MODE_LIBRARY),
                include_folders: self.rooted(opt::INCLUDE_PATH, opt::FIND_ROOT_MODE_INCLUDE),
            };
            let by_name = library::find(query, &wanted);
            search.outcome = by_name.outcome;
            search.rejected.extend(by_name.rejected);
        }
        Ok(search)
    }

    fn pkg_config(self) -> Result<PkgConfig> {
        let DependencySearch { host, options, .. } = self;
        let mut command = named::command(host, options, opt::PKG_CONFIG)?;
        if command.is_empty() {
            let usual = host.which("pkg-config").or_else(|| host.which("pkgconf"));
            command.extend(usual.map(String::from));
        }
        Ok(PkgConfig {
            command,
            first_folders: self.listed(opt::PKG_CONFIG_PATH),
            prefixes: self.prefixes(opt::FIND_ROOT_MODE_PACKAGE),
            last_folders: self.listed(opt::PKG_CONFIG_LIBDIR),
            sysroot: options.get(opt::PKG_CONFIG_SYSROOT),
        })
    }

    fn listed(self, key: Key<Vec<Utf8PathBuf>>) -> Vec<Candidate> {
        candidates(self.options.get(key), self.options.origin(key))
    }

    fn rooted(self, key: Paths, mode: Is<RootMode>) -> Vec<Candidate> {
        let options = self.options;
        let folders = rooted(options, &self.toolchain.target, mode, options.get(key));
        candidates(folders, options.origin(key))
    }

    fn prefixes(self, mode: Is<RootMode>) -> Vec<Candidate> {
        let prefixes = prefixes(self.host, self.options, &self.toolchain.target, mode);
        candidates(prefixes, "the prefix path")
    }
}

fn candidates(folders: Vec<Utf8PathBuf>, origin: impl ToString) -> Vec<Candidate> {
    folders.into_iter().map(|folder| Candidate::new(folder, origin.to_string())).collect()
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
    };
    format!("no usable {sought} was found for {cpu}")
}

/// The prefix of LLVM, given that or the folder of its CMake package.
fn llvm_prefix(folder: &Utf8Path) -> &Utf8Path {
    let steps = match folder.file_name() {
        Some("llvm") if folder.ends_with("cmake/llvm") => 3,
        Some("cmake") => 1,
        _ => 0,
    };
    folder.ancestors().nth(steps).unwrap_or(folder)
}
