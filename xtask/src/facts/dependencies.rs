//! Finding the manifest's dependencies.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use offconf_probes::compiler::{Family, names};
use offconf_probes::packages::pkg_config::PkgConfig;
use offconf_probes::packages::{Package, Query, library, llvm, program};
use offconf_probes::{Candidate, Outcome, Rejected, Search};

use super::Inquiry;
use super::toolchain::{self, Toolchain};
use crate::error::{Error, Result};
use crate::manifest::dependencies::{self as declared, Source};
use crate::options::Switch;

/// By dependency name.
pub type Found = BTreeMap<String, Dependency>;

#[derive(Debug, Default, serde::Serialize, schemars::JsonSchema)]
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

/// Every required dependency that is missing is reported at once.
pub fn find(inquiry: Inquiry, toolchain: &Toolchain) -> Result<Found> {
    let (mut found, mut problems) = (Found::new(), Error::default());
    for wanted in &inquiry.manifest.dependencies.list {
        let dependency = problems.keep(Hunt { inquiry, toolchain, wanted }.settle());
        found.extend(dependency.map(|dependency| (wanted.name.value.clone(), dependency)));
    }
    problems.or(found)
}

#[derive(Clone, Copy)]
struct Hunt<'a> {
    inquiry: Inquiry<'a>,
    toolchain: &'a Toolchain,
    wanted: &'a declared::Dependency,
}

impl Hunt<'_> {
    fn settle(self) -> Result<Dependency> {
        let Hunt { inquiry: Inquiry { options, .. }, wanted, .. } = self;
        let name = wanted.name.as_str();
        let (switch, root) = (format!("dependency.{name}"), format!("dependency-root.{name}"));
        if options.switch(&switch) == Switch::Off {
            let reason = format!("{} turns it off", options.origin(&switch));
            return match wanted.required {
                true => {
                    Err(wanted.name.error(format!("dependency `{name}` is required, but {reason}")))
                }
                false => Ok(Dependency { reason, ..Dependency::default() }),
            };
        }
        let search = self.search_roots(&root)?;
        let explain =
            |Rejected { candidate, reason }: &Rejected| format!("{}: {reason}", candidate.path);
        let rejected: Vec<String> = search.rejected.iter().map(explain).collect();
        let is_named = options.text(&root).is_some() || options.is_on(&switch);
        let (reason, is_error) = match search.outcome {
            Outcome::Found { value, origin } => return Ok(self.describe(value, &origin, rejected)),
            Outcome::Broken(reason) => (reason, true),
            Outcome::Absent => (self.absence(), wanted.required || is_named),
        };
        let advice =
            format!("install it, or name its prefix with -D{root}=DIR or -Dprefix-path=DIR");
        if !is_error {
            return Ok(Dependency {
                reason: format!("{reason}; {advice}"),
                rejected,
                ..Dependency::default()
            });
        }
        let mut message = format!("dependency `{name}` cannot be used: {reason}");
        message.extend(
            options.text(&root).map(|folder| format!(" in {folder} ({})", options.origin(&root))),
        );
        message.extend(rejected.iter().map(|line| format!("\n{line}")));
        Err(wanted.name.error(message).help(advice))
    }

    /// A root from an option is the only place. One from a module's `NAME_ROOT` is merely the first.
    fn search_roots(self, root_option: &str) -> Result<Search<Package>> {
        let mut roots = self.listed(root_option);
        if matches!(self.wanted.source, Source::Llvm(_)) {
            roots.extend(self.listed("llvm-dir").into_iter().map(llvm_prefix));
        }
        let variable = format!("{}_ROOT", self.wanted.name.value.replace('-', "_"));
        let named_by = |variable: String| {
            let folders = self.inquiry.host.var_paths(&variable).into_iter();
            folders.map(move |folder| Candidate::new(folder, &variable))
        };
        let hinted: Vec<_> =
            [variable.to_uppercase(), variable].into_iter().flat_map(named_by).collect();
        if roots.is_empty() && !hinted.is_empty() && !self.toolchain.target.cross {
            let search = self.search(&hinted)?;
            if search.found().is_some() {
                return Ok(search);
            }
        }
        self.search(&roots)
    }

    fn search(self, roots: &[Candidate]) -> Result<Search<Package>> {
        let Hunt { inquiry: Inquiry { host, options, .. }, toolchain, wanted } = self;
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
                let named = options.text("llvm-config").map(|name| {
                    Candidate::new(
                        host.which(name).unwrap_or_else(|| name.into()),
                        options.origin("llvm-config").to_string(),
                    )
                });
                let clang = toolchain.cc.as_ref().filter(|cc| cc.family == Family::Clang);
                let own = clang
                    .and_then(|cc| cc.driver.ancestors().nth(2))
                    .filter(|_| !toolchain.target.cross);
                let mut prefixes = self.prefixes("package");
                prefixes.extend(own.map(|prefix| Candidate::new(prefix, "the C compiler")));
                llvm::find(query, components, named, &prefixes)?
            }
            Source::Program(names) => {
                let bin = |prefix: Candidate| Candidate { path: prefix.path.join("bin"), ..prefix };
                let mut folders = self.rooted("program");
                folders.extend(self.prefixes("program").into_iter().map(bin));
                program::find(query, names, folders)?
            }
            Source::Builtin(name) => {
                let flag =
                    if name == "threads" { "-pthread".to_owned() } else { format!("-l{name}") };
                let value = Package {
                    location: flag.as_str().into(),
                    link_flags: vec![flag],
                    ..Package::default()
                };
                Search {
                    outcome: Outcome::Found { value, origin: "the C library".to_owned() },
                    ..Search::absent()
                }
            }
        })
    }

    fn package(self, query: Query, package: &declared::Package) -> Result<Search<Package>> {
        let mut search = match package.modules.is_empty() {
            true => Search::absent(),
            false => self.pkg_config()?.find(query, &package.modules, &package.variables)?,
        };
        // Beside pkg-config, a header alone would give a package with nothing to link.
        if search.found().is_none() && (package.modules.is_empty() || !package.libraries.is_empty())
        {
            let wanted = library::Wanted {
                names: &package.libraries,
                header: package.header.as_deref(),
                version_macros: &package.version_macros,
                library_folders: self.rooted("library"),
                include_folders: self.rooted("include"),
            };
            let by_name = library::find(query, &wanted);
            search.outcome = by_name.outcome;
            search.rejected.extend(by_name.rejected);
        }
        Ok(search)
    }

    fn pkg_config(self) -> Result<PkgConfig> {
        let Inquiry { host, options, .. } = self.inquiry;
        let mut command = names::locate(host, &options.words("pkg-config"))
            .map_err(|name| toolchain::missing(options, "pkg-config", &name))?;
        if command.is_empty() {
            command.extend(
                host.which("pkg-config").or_else(|| host.which("pkgconf")).map(String::from),
            );
        }
        Ok(PkgConfig {
            command,
            first_folders: self.listed("pkg-config-path"),
            prefixes: self.prefixes("package"),
            last_folders: self.listed("pkg-config-libdir"),
            sysroot: options.path("pkg-config-sysroot"),
        })
    }

    fn listed(self, option: &str) -> Vec<Candidate> {
        let options = self.inquiry.options;
        options
            .list(option)
            .into_iter()
            .map(|path| Candidate::new(path, options.origin(option).to_string()))
            .collect()
    }

    /// The folders of `library-path`, `include-path` or `program-path`.
    fn rooted(self, kind: &str) -> Vec<Candidate> {
        let (options, option) = (self.inquiry.options, format!("{kind}-path"));
        let folders = options.list(&option).into_iter().map(Into::into).collect();
        let folders = toolchain::rooted(options, &self.toolchain.target, kind, folders);
        folders
            .into_iter()
            .map(|folder| Candidate::new(folder, options.origin(&option).to_string()))
            .collect()
    }

    fn prefixes(self, kind: &str) -> Vec<Candidate> {
        let prefixes = toolchain::prefixes(self.inquiry, &self.toolchain.target, kind);
        prefixes.into_iter().map(|prefix| Candidate::new(prefix, "the prefix path")).collect()
    }

    fn describe(self, package: Package, origin: &str, rejected: Vec<String>) -> Dependency {
        let Package { location, version, compile_flags, link_flags, libraries, values } = package;
        let reason = format!("found {location} through {origin}");
        let path = matches!(self.wanted.source, Source::Program(_)).then_some(location);
        Dependency {
            found: true,
            version,
            compile_flags,
            link_flags,
            libraries,
            path,
            values,
            reason,
            rejected,
        }
    }

    fn absence(self) -> String {
        let sought: Vec<String> = match &self.wanted.source {
            Source::Package(package) => {
                (package.modules.iter().map(|module| format!("{module}.pc")))
                    .chain(package.libraries.iter().map(|name| format!("library {name}")))
                    .chain(
                        package
                            .header
                            .clone()
                            .filter(|_| package.libraries.is_empty() && package.modules.is_empty()),
                    )
                    .collect()
            }
            Source::Llvm(_) => vec!["LLVM".to_owned()],
            Source::Program(names) => return format!("no usable {} was found", names.join(" or ")),
            Source::Builtin(name) => vec![name.clone()],
        };
        format!(
            "no usable {} was found for {}",
            sought.join(" or "),
            self.toolchain.target.triple.cpu()
        )
    }
}

/// The prefix of LLVM, given that or the folder of its CMake package.
fn llvm_prefix(folder: Candidate) -> Candidate {
    let steps = match folder.path.file_name() {
        Some("llvm") if folder.path.ends_with("cmake/llvm") => 3,
        Some("cmake") => 1,
        _ => 0,
    };
    Candidate::new(folder.path.ancestors().nth(steps).unwrap_or(&folder.path), folder.origin)
}
