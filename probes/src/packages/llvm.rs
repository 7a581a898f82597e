//! LLVM's own libraries.
//!
//! llvm-config describes them. Another CPU's cannot be run, so there the CMake package file is read
//! and the single LLVM library is linked.

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Package, Query};
use crate::host::Command;
use crate::libraries::{System, folders_of};
use crate::{Candidate, Host, Origin, Result, Search, Verdict, Version};

const QUESTIONS: [&str; 7] = [
    "--version",
    "--has-rtti",
    "--targets-built",
    "--bindir",
    "--libdir",
    "--includedir",
    "--cppflags",
];

/// LLVM with these `components`: the one whose llvm-config is `named`, or that in a root; else the
/// first in `prefixes` or on PATH. Its values are `rtti`, `targets`, `bindir`, `libdir` and
/// `includedir`.
pub fn find(
    query: Query,
    components: &[String],
    named: Option<Candidate>,
    prefixes: &[Candidate],
) -> Result<Search<Package>> {
    let system = System::new(query.host, query.target);
    let ask = |config: &Candidate| ask(query, &config.path, components);
    if named.is_some() {
        return Ok(Search::first(named, ask)?.required());
    }
    let prefixes = if query.roots.is_empty() { prefixes } else { query.roots };
    if query.target.cross {
        let mut prefixes = prefixes.to_vec();
        if query.roots.is_empty() {
            let releases = |lib: &Candidate| releases(query.host, lib, "llvm");
            prefixes.extend(system.defaults("/usr/lib").iter().flat_map(releases));
            prefixes.extend([system.defaults("/usr/local"), system.defaults("/usr")].concat());
        }
        let package_files = prefixes.iter().flat_map(|prefix| {
            let files = folders_of(&prefix.path, query.target)
                .map(|lib| lib.join("cmake/llvm/LLVMConfig.cmake"));
            files
                .into_iter()
                .filter(|file| system.file(file).is_some())
                .map(|file| prefix.with(file))
        });
        return Ok(Search::first_by_files(package_files, |file| read(query, &file.path)));
    }
    let on_path = query.host.var_paths("PATH").into_iter().filter(|_| query.roots.is_empty());
    let folders = (prefixes.iter().map(|prefix| prefix.with(prefix.path.join("bin"))))
        .chain(on_path.map(|folder| Candidate::new(folder, Origin::Path)));
    Search::first(folders.flat_map(|folder| releases(query.host, &folder, "llvm-config")), ask)
}

/// `name` in `folder`, and then each `name-NN`, newest first.
fn releases(host: &Host, folder: &Candidate, name: &str) -> Vec<Candidate> {
    let release = |file: &str| match file.strip_prefix(name)? {
        "" => Some(u64::MAX),
        suffix => suffix.strip_prefix('-')?.parse().ok(),
    };
    let files = host.list(&folder.path).into_iter();
    let mut files: Vec<_> =
        files.filter_map(|file| Some((Reverse(release(&file)?), file))).collect();
    files.sort();
    files.iter().map(|(_, file)| folder.with(folder.path.join(file))).collect()
}

fn ask(query: Query, config: &Utf8Path, components: &[String]) -> Result<Verdict<Package>> {
    let Query { host, target, .. } = query;
    if System::new(host, target).program(config).is_none() {
        return Ok(Err("it is not a program that this machine can run".to_owned()));
    }
    let output = host.ask(&Command::new(config).args(QUESTIONS))?;
    let lines: Vec<&str> = output.stdout.lines().collect();
    let [version, rtti, targets, bindir, libdir, includedir, flags] = lines[..] else {
        return Ok(Err("it does not answer as llvm-config does".to_owned()));
    };
    let install = Install {
        version: Some(version),
        rtti: rtti == "YES" || rtti == "ON",
        targets: targets.replace(' ', ";"),
        folders: [bindir, libdir, includedir].map(Into::into),
    };
    let mut package = match install.package(query, config) {
        Ok(package) => package,
        fault => return Ok(fault),
    };
    package
        .compile_flags
        .extend(flags.split(' ').filter(|flag| flag.starts_with("-D")).map(str::to_owned));
    if components.is_empty() {
        return Ok(Ok(package));
    }

    let command = (Command::new(config).args(query.prefers_static.then_some("--link-static")))
        .args(["--libnames", "--system-libs"])
        .args(components.iter().map(|component| component.to_lowercase()));
    let output = host.remember(&format!("{command:?}"), |host| {
        host.stamp_folder(libdir.into());
        host.run(&command)
    })?;
    if !output.succeeded() {
        return Ok(Err(output.stderr.lines().next().unwrap_or("it names no libraries").to_owned()));
    }
    let (own, system) = output.stdout.split_once('\n').unwrap_or((&output.stdout, ""));
    let own = own.split_whitespace().map(|name| format!("{libdir}/{name}"));
    let words: Vec<String> = own.chain(system.split_whitespace().map(str::to_owned)).collect();
    Ok(package.link_line(query, &words).map(|()| package))
}

/// From `<prefix>/lib/cmake/llvm/LLVMConfig.cmake`.
fn read(query: Query, file: &Utf8Path) -> Verdict<Package> {
    let system = System::new(query.host, query.target);
    let text = system.text(file, 1 << 20).unwrap_or_default();
    let value = |name: &str| {
        Some(text.split_once(&format!("set({name} "))?.1.split_once(')')?.0.trim_matches('"'))
    };
    let above = |steps| file.ancestors().nth(steps).unwrap_or(file);
    let install = Install {
        version: value("LLVM_PACKAGE_VERSION"),
        rtti: value("LLVM_ENABLE_RTTI")
            .is_some_and(|rtti| ["ON", "TRUE", "YES", "1"].contains(&&*rtti.to_uppercase())),
        targets: value("LLVM_TARGETS_TO_BUILD").unwrap_or_default().to_owned(),
        folders: [above(4).join("bin"), above(3).to_owned(), above(4).join("include")],
    };
    let mut package = install.package(query, file)?;
    let release = install.version.and_then(Version::leading).map(|version| version.major());
    let names = ["libLLVM.so".to_owned(), format!("libLLVM-{}.so", release.unwrap_or_default())];
    let library = names.iter().find_map(|name| system.file(above(3).join(name)));
    let library = library.ok_or("there is no libLLVM.so beside it")?;
    package.link_line(query, &[library.into_string()]).map(|()| package)
}

struct Install<'a> {
    version: Option<&'a str>,
    rtti: bool,
    targets: String,
    /// Of programs, libraries and headers.
    folders: [Utf8PathBuf; 3],
}

impl Install<'_> {
    fn package(&self, query: Query, location: &Utf8Path) -> Verdict<Package> {
        query.version.judge(self.version)?;
        let system = System::new(query.host, query.target);
        let [_, _, headers] = &self.folders;
        // Debian's `include/llvm` is a link to `/usr/include/llvm-NN/llvm`.
        let real = system
            .resolve(&headers.join("llvm"))
            .filter(|llvm| system.folder(llvm.join("Config")).is_some());
        let real = real.ok_or_else(|| format!("its headers are not installed in {headers}"))?;
        let mut package =
            Package { version: self.version.map(str::to_owned), ..Package::at(location) };
        package.include(query, real.parent().filter(|_| query.target.cross).unwrap_or(headers));
        if let Some(other) = system.resolve(&headers.join("llvm-c")).filter(|_| query.target.cross)
        {
            package.include(query, other.parent().unwrap_or(headers));
        }
        let folders = ["bindir", "libdir", "includedir"]
            .into_iter()
            .zip(self.folders.iter().map(|folder| folder.as_str()));
        let values =
            folders.chain([("rtti", if self.rtti { "1" } else { "" }), ("targets", &self.targets)]);
        package.values.extend(values.map(|(name, value)| (name.to_owned(), value.to_owned())));
        Ok(package)
    }
}
