//! Where each kind of dependency is looked for.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::compiler::Family;
use offconf_probes::packages::pkg_config::PkgConfig;
use offconf_probes::packages::{Package, Query, library, llvm, program};
use offconf_probes::{Candidate, Host, Search};

use super::{PackageRequest, Usages};
use crate::error::{Error, Result};
use crate::facts::needs::{self, CMakePackage, Source};
use crate::facts::toolchain::{Toolchain, prefixes, rooted};
use crate::facts::{Prober, named};
use crate::languages::Language;
use crate::options::opt::{self, RootMode};
use crate::options::{Is, Key, Options, Paths};

#[derive(Clone, Copy)]
pub struct DependencySearch<'a> {
    prober: &'a Prober<'a>,
    host: &'a Host,
    options: &'a Options,
    toolchain: &'a Toolchain,
    wanted: &'a needs::Dependency,
}

impl<'a> DependencySearch<'a> {
    pub fn new(prober: &'a Prober<'a>, wanted: &'a needs::Dependency) -> Result<Self> {
        let (options, toolchain) = (prober.options(), prober.toolchain_so_far()?);
        Ok(DependencySearch { prober, host: &prober.host, options, toolchain, wanted })
    }

    /// `compilers` holds the further languages to ask about, with the compiler of each.
    pub fn cmake_package(
        self,
        package: &CMakePackage,
        compilers: BTreeMap<Language, Vec<String>>,
    ) -> Result<(Search<Package>, Usages)> {
        // Many packages need both of these, whatever their users are written in.
        let mut languages = vec![Language::C];
        languages.extend(self.prober.compiler_if_any(Language::Cxx)?.map(|_| Language::Cxx));
        languages.extend(compilers.keys());
        let (wanted, roots) = (self.wanted, self.roots());
        let find = self.prober.find_package;
        let find = find.ok_or_else(|| Error::new("this command cannot look for CMake packages"))?;
        find(self.prober, &PackageRequest { wanted, package, roots, languages, compilers })
    }

    /// A root from an option is the only place. One from a module's `NAME_ROOT` is merely the first.
    pub fn run(self, language: Language) -> Result<(Search<Package>, Usages)> {
        let mut roots = self.roots();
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
            let (search, usages) = self.search(&hinted, language)?;
            if search.found().is_some() {
                return Ok((search, usages));
            }
        }
        self.search(&roots, language)
    }

    fn roots(self) -> Vec<Candidate> {
        self.listed(opt::DEPENDENCY_ROOT.of(self.wanted.name.as_str()))
    }

    fn search(self, roots: &[Candidate], language: Language) -> Result<(Search<Package>, Usages)> {
        let DependencySearch { prober, host, options, toolchain, wanted } = self;
        let query = Query {
            host,
            target: &toolchain.target,
            version: &wanted.version,
            prefers_static: wanted.prefers_static,
            roots,
        };
        let search = match &wanted.source {
            Source::CMake(package) => return self.cmake_package(package, BTreeMap::new()),
            Source::Toolkit(names) => prober.toolkit_libraries(query, names)?,
            Source::Mpi => prober.mpi(query, language)?,
            Source::OpenMp => prober.host_openmp(query, language)?,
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
        };
        Ok((search, Usages::new()))
    }

    fn package(self, query: Query, package: &needs::Package) -> Result<Search<Package>> {
        let mut search = Search::absent();
        if !package.modules.is_empty() {
            search = self.pkg_config()?.find(query, &package.modules, &package.variables)?;
        }
        // Beside pkg-config, a header alone would give a package with nothing to link.
        if search.found().is_none() && (package.modules.is_empty() || !package.libraries.is_empty())
        {
            let mut wanted = library::Wanted {
                names: &package.libraries,
                header: package.header.as_deref(),
                version_macros: &package.version_macros,
                library_folders: self.rooted(opt::LIBRARY_PATH, opt::FIND_ROOT_MODE_LIBRARY),
                include_folders: self.rooted(opt::INCLUDE_PATH, opt::FIND_ROOT_MODE_INCLUDE),
            };
            let of_toolkit = self.prober.toolkit_prefixes(&package.libraries)?;
            wanted.library_folders.extend_from_slice(&of_toolkit);
            wanted.include_folders.extend(of_toolkit);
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

/// The prefix of LLVM, given that or the folder of its CMake package.
fn llvm_prefix(folder: &Utf8Path) -> &Utf8Path {
    let steps = match folder.file_name() {
        Some("llvm") if folder.ends_with("cmake/llvm") => 3,
        Some("cmake") => 1,
        _ => 0,
    };
    folder.ancestors().nth(steps).unwrap_or(folder)
}
