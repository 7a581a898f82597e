//! A manifest's `cmake` dependencies, which the other front end finds.

use camino::Utf8Path;
use itertools::Itertools;
use offconf_probes::packages::Package;
use offconf_probes::{Candidate, Outcome, Rejected, Search};

use crate::error::Result;
use crate::facts::Prober;
use crate::facts::dependencies::{PackageRequest, Usage, Usages};
use crate::facts::toolchain::{Linked, Machine};
use crate::from_cmake::package::{self, Answer, Wanted};
use crate::languages::{CompiledBy, Language};
use crate::options::opt;

pub fn find(
    prober: &Prober,
    request: &PackageRequest,
    build: &Utf8Path,
    program: &Utf8Path,
) -> Result<(Search<Package>, Usages)> {
    let PackageRequest { wanted, package, languages, .. } = request;
    // A dependency's name need not be fit for a folder.
    let digest = blake3::hash(format!("{} {languages:?}", wanted.name).as_bytes()).to_hex();
    let scratch = build.join(".offconf/packages").join(&digest[..12]);
    let settings = settings(prober, request)?;
    let asked = Wanted {
        name: &package.name,
        version: package.version.as_deref(),
        components: &package.components,
        targets: &package.targets,
        languages,
        settings: &settings,
    };
    let answer = package::find(prober, prober.options(), &scratch, program, &asked);
    let refuse = |path: &Utf8Path, reason| {
        let rejected = vec![Rejected { candidate: Candidate::new(path, "find_package"), reason }];
        Ok((Search { rejected, ..Search::absent() }, Usages::new()))
    };
    let found = match answer
        .map_err(|error| error.help(format!("this is for the dependency `{}`", wanted.name)))?
    {
        Answer::Found(found) => found,
        Answer::Absent(said) => return refuse("find_package".as_ref(), said),
    };
    let location = found.config.unwrap_or_else(|| format!("Find{}.cmake", package.name).into());
    if let Err(reason) = wanted.version.judge(found.version.as_deref()) {
        return refuse(&location, reason);
    }
    let usages: Usages = found.usage.into_iter().map(|(it, own)| (it, usage(it, own))).collect();
    let Usage { compile_flags, link_flags, libraries, .. } = usages[&Language::C].clone();
    let version = found.version;
    let value =
        Package { location, version, compile_flags, link_flags, libraries, ..Package::default() };
    let outcome = Outcome::Found { value, origin: "find_package".into() };
    Ok((Search { outcome, ..Search::absent() }, usages))
}

/// The cache entries that make `find_package` see the manifest's compilers and folders.
fn settings(prober: &Prober, request: &PackageRequest) -> Result<Vec<(String, String)>> {
    let (options, target) = (prober.options(), prober.target()?);
    let mut entries = Vec::new();
    let mut set = |name: &str, value: String| entries.push((name.to_owned(), value));
    for language in request.languages.iter().copied() {
        let name = language.row().cmake_name;
        let (compiler, flags) = match language.row().compiled_by {
            CompiledBy::HostCompiler => {
                (prober.compiler(language)?.words(), Machine::Target.compile_options(language))
            }
            _ => (request.compilers[&language].clone(), vec![opt::of_language(language).flags]),
        };
        set(&format!("CMAKE_{name}_COMPILER"), compiler.join(";"));
        set(&format!("CMAKE_{name}_FLAGS"), flags.iter().map(|it| options.written(*it)).join(" "));
    }
    let of_link = Machine::Target.link_options(Linked::Program);
    set("CMAKE_EXE_LINKER_FLAGS", of_link.iter().map(|it| options.written(*it)).join(" "));
    set("CMAKE_BUILD_TYPE", options.written(opt::BUILD_TYPE).to_owned());
    for (name, key) in [
        ("CMAKE_PREFIX_PATH", opt::PREFIX_PATH),
        ("CMAKE_INCLUDE_PATH", opt::INCLUDE_PATH),
        ("CMAKE_LIBRARY_PATH", opt::LIBRARY_PATH),
        ("CMAKE_PROGRAM_PATH", opt::PROGRAM_PATH),
        ("CMAKE_FIND_ROOT_PATH", opt::FIND_ROOT_PATH),
    ] {
        set(name, options.get(key).iter().join(";"));
    }
    let roots = request.roots.iter().map(|root| &root.path).join(";");
    set(&format!("{}_ROOT", request.package.name), roots);
    set("CMAKE_SYSROOT", target.sysroot.iter().join(""));
    if target.cross {
        set("CMAKE_SYSTEM_NAME", "Linux".to_owned());
        set("CMAKE_SYSTEM_PROCESSOR", target.triple.cpu().replace("powerpc", "ppc"));
        for (kind, key) in [
            ("LIBRARY", opt::FIND_ROOT_MODE_LIBRARY),
            ("INCLUDE", opt::FIND_ROOT_MODE_INCLUDE),
            ("PACKAGE", opt::FIND_ROOT_MODE_PACKAGE),
            ("PROGRAM", opt::FIND_ROOT_MODE_PROGRAM),
        ] {
            set(&format!("CMAKE_FIND_ROOT_PATH_MODE_{kind}"), options.written(key).to_owned());
        }
    }
    entries.retain(|(_, value)| !value.trim().is_empty());
    Ok(entries)
}

fn usage(language: Language, found: package::Usage) -> Usage {
    let (standards, compile_flags): (Vec<_>, _) =
        found.compile_flags.into_iter().partition(|flag| flag.starts_with("-std="));
    let year = |flag: &String| match &flag[flag.len().saturating_sub(2)..] {
        "2a" => "20".to_owned(),
        "2b" | "2x" => "23".to_owned(),
        "2c" => "26".to_owned(),
        year => year.to_owned(),
    };
    Usage {
        compile_flags,
        is_for_cuda: language == Language::Cuda,
        standard: standards.last().map(year),
        launcher: found.compile_launcher,
        link_launcher: found.link_launcher,
        link_flags: found.link_flags,
        libraries: found.libraries,
        run_folders: found.rpath,
        linked_as: found.linked_as,
    }
}
