//! Which machine to build for, from the options that can say so, and where its files are.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::compiler::{Compiler, cross};
use offconf_probes::{Host, Target, Triple};

use crate::error::{Error, Result};
use crate::facts::nodes::RunNode;
use crate::options::opt::{self, RootMode};
use crate::options::{Is, Options};

/// What the user asked for, before any compiler is consulted.
#[derive(Debug, Default)]
pub(super) struct Request {
    /// The target, and what named it.
    pub triple: Option<(Triple, String)>,
    /// What compilers get as `--sysroot`.
    pub sysroot: Option<Utf8PathBuf>,
    pub gcc_toolchain: Option<Utf8PathBuf>,
}

impl Request {
    pub fn build_machine() -> Request {
        let triple = Some((Triple::native(), "this machine".to_owned()));
        Request { triple, ..Request::default() }
    }

    /// The target, unless it is this machine.
    pub fn foreign(&self) -> Option<&Triple> {
        let triple = self.triple.as_ref().map(|(triple, _)| triple);
        triple.filter(|triple| triple.canonical() != Triple::native().canonical())
    }
}

pub(super) fn request(host: &Host, options: &Options, nodes: &[RunNode]) -> Result<Request> {
    if let Some(name) =
        options.get(opt::SYSTEM_NAME).filter(|name| !name.eq_ignore_ascii_case("linux"))
    {
        let origin = options.origin(opt::SYSTEM_NAME);
        return Err(Error::new(format!(
            "{origin} asks for {name}, but host code is built for Linux only"
        )));
    }
    let mut named = Vec::new();
    for (option, is_exact) in [(opt::TARGET, true), (opt::SYSTEM_PROCESSOR, false)] {
        let Some(text) = options.get(option) else { continue };
        let origin = options.origin(option).to_string();
        let triple = Triple::parse(&text).map_err(|reason| {
            Error::new(format!("cannot build for `{text}` ({origin}): {reason}"))
        })?;
        // CMake takes any word for a processor, such as `cortex-a78`. Then the compiler decides.
        let is_known = Triple::known_cpus().any(|cpu| cpu == triple.cpu());
        if is_exact || is_known && !is_loosely_put(options, triple.cpu()) {
            named.push((triple, origin));
        }
    }
    named.extend(
        nodes.iter().map(|run| (run.node.target.clone(), format!("the node file {}", run.path))),
    );
    if let Some((first, first_origin)) = named.first()
        && let Some((other, origin)) = named.iter().find(|(other, _)| other.cpu() != first.cpu())
    {
        let (first, other) = (first.cpu(), other.cpu());
        return Err(Error::new(format!(
            "{first_origin} asks for {first}, but {origin} for {other}"
        ))
        .help("one build directory serves one CPU; configure another for the second"));
    }

    let mut triple = named.into_iter().next();
    let sysroot = options.get(opt::SYSROOT);
    if let Some(root) = &sysroot {
        let cpus = inspect_sysroot(host, options, root)?;
        if let ([cpu], None) = (&cpus[..], &triple) {
            let foreign = Some(Triple::new(cpu)).filter(|own| own.cpu() != Triple::native().cpu());
            triple = foreign.map(|own| (own, format!("the C library in {root}")));
        }
    }
    Ok(Request {
        triple,
        sysroot: sysroot.filter(|root| !cross::is_prefix(host, root)),
        gcc_toolchain: options.get(opt::GCC_TOOLCHAIN),
    })
}

/// Toolchain files often say `arm` beside an aarch64 compiler, or `ppc64` beside a little-endian one.
fn is_loosely_put(options: &Options, cpu: &str) -> bool {
    let mark = match cpu {
        "arm" => "aarch64",
        "powerpc64" => "64le",
        _ => return false,
    };
    options.written(opt::CC).contains(mark) || options.written(opt::TARGET).contains(mark)
}

/// The CPUs that a sysroot serves. It may have no C library, since a cross gcc brings its own.
fn inspect_sysroot(host: &Host, options: &Options, root: &Utf8Path) -> Result<Vec<String>> {
    let fault = |what: &str| {
        Error::new(format!("the sysroot {root} ({}) {what}", options.origin(opt::SYSROOT)))
            .help("name a folder that holds the target's usr/include and usr/lib")
    };
    if !host.is_dir(root) {
        return Err(fault("is not a folder"));
    }
    let places =
        ["include", "lib", "lib64", "opt", "usr/include", "usr/lib", "usr/lib64", "usr/local"];
    if places.iter().all(|place| host.list(&root.join(place)).is_empty()) {
        return Err(fault("is empty: it has no headers and no libraries"));
    }
    Ok(cross::cpus_of(host, root))
}

/// The target, now that the compiler has said what it builds for.
pub(super) fn settle(
    host: &Host,
    options: &Options,
    request: &Request,
    cc: Option<&Compiler>,
) -> Result<Target> {
    let stated = cc.map(|cc| &cc.triple).or(request.foreign());
    let triple = stated.map_or_else(Triple::native, |triple| Triple::new(triple.canonical()));
    let cross = triple.cpu() != Triple::native().cpu();
    let own_sysroot = || cc.filter(|_| cross).and_then(|cc| cc.sysroot.clone());
    let sysroot = options.get(opt::SYSROOT).or_else(own_sysroot);
    if let Some(root) = &sysroot {
        let cpus = cross::cpus_of(host, root);
        if !cpus.is_empty() && !cpus.iter().any(|cpu| cpu == triple.cpu()) {
            let message =
                format!("the sysroot {root} is for {}, not {}", cpus.join(" and "), triple.cpu());
            return Err(Error::new(message).help("name the sysroot of the target with --sysroot"));
        }
    }
    let mut target = Target {
        triple,
        cross,
        sysroot,
        prefixes: Vec::new(),
        include_dirs: cc.map(|cc| cc.include_dirs.clone()).unwrap_or_default(),
        library_dirs: cc.map(|cc| cc.library_dirs.clone()).unwrap_or_default(),
    };
    target.prefixes = prefixes(host, options, &target, opt::FIND_ROOT_MODE_LIBRARY);
    Ok(target)
}

/// The install prefixes to search before the system's, under a find-root mode.
pub fn prefixes(
    host: &Host,
    options: &Options,
    target: &Target,
    mode: Is<RootMode>,
) -> Vec<Utf8PathBuf> {
    let mut named = options.get(opt::PREFIX_PATH);
    named.extend(host.var_paths("CMAKE_PREFIX_PATH"));
    let mut prefixes = rooted(options, target, mode, named);
    if options.get(mode) != RootMode::Never {
        let roots = options.get(opt::FIND_ROOT_PATH).into_iter();
        let as_prefix = target.sysroot.clone().filter(|root| cross::is_prefix(host, root));
        for root in roots.chain(as_prefix).filter(|root| root != "/") {
            prefixes.extend([root.join("usr/local"), root.join("usr"), root]);
        }
    }
    prefixes.retain(|prefix| host.is_dir(prefix));
    prefixes
}

/// Each folder as it lies under the find roots and the sysroot, and then as it is: CMake's rule.
pub fn rooted(
    options: &Options,
    target: &Target,
    mode: Is<RootMode>,
    folders: Vec<Utf8PathBuf>,
) -> Vec<Utf8PathBuf> {
    let (mut roots, mode) = (options.get(opt::FIND_ROOT_PATH), options.get(mode));
    roots.extend(target.sysroot.clone());
    if roots.is_empty() || mode == RootMode::Never {
        return folders;
    }
    let under = |root: &Utf8Path, folder: &Utf8PathBuf| match folder.starts_with(root) {
        true => folder.clone(),
        false => root.join(folder.strip_prefix("/").unwrap_or(folder)),
    };
    let mut all: Vec<_> =
        roots.iter().flat_map(|root| folders.iter().map(|folder| under(root, folder))).collect();
    if mode == RootMode::Both {
        all.extend(folders);
    }
    all
}
