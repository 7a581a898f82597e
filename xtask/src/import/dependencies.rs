//! Giving names to the libraries, headers and programs that CMake found on this machine.

use camino::{Utf8Path, Utf8PathBuf};

use super::Importer;
use super::document::{Table, Value};
use super::expressions::{self, Purpose};
use super::seen::Line;
use crate::cmake;
use crate::languages::is_header;
use crate::lexical;

/// Each back end, its vendor library, and where its header lies in a header folder.
const VENDORS: &[(&str, &str, &[&str])] = &[
    ("cuda", "cuda", &["cuda.h"]),
    ("amdgpu", "hsa-runtime64", &["hsa/hsa.h", "hsa.h"]),
    ("opencl", "OpenCL", &["CL/cl.h"]),
];
/// The parts of the C library, and what a manifest calls them.
const BUILTIN: [(&str, &str); 4] = [("pthread", "threads"), ("dl", "dl"), ("m", "m"), ("rt", "rt")];
/// These come with the compiler, which knows where.
const OF_COMPILER: &[&str] = &[
    "c", "gcc", "gcc_s", "gcc_eh", "stdc++", "stdc++fs", "c++", "c++abi", "atomic", "gomp", "util",
];

#[derive(Debug, Clone, PartialEq)]
pub enum Outside {
    Dependency(String),
    Vendor(&'static str),
    /// A folder below the header folder of a dependency.
    Below(String, Utf8PathBuf),
    /// The build gets it without asking.
    Nothing,
}

/// The path of [`Outside::Below`] in a manifest.
pub fn below(name: &str, folder: &Utf8Path) -> String {
    format!("${{dependencies.{name}.values.includedir}}/{folder}").trim_end_matches("/.").to_owned()
}

/// `z` for `-lz` and for `/usr/lib/libz.so.1`.
pub fn library_name(word: &str) -> Option<&str> {
    if word.starts_with('-') {
        return word.strip_prefix("-l").filter(|name| !name.starts_with(':'));
    }
    let file = Utf8Path::new(word).file_name()?.strip_prefix("lib")?;
    file.strip_suffix(".a")
        .or(file.strip_suffix(".so"))
        .or_else(|| Some(file.split_once(".so.")?.0))
}

impl Importer<'_> {
    /// What a link item from outside the project puts on the command line.
    pub(super) fn link_words(&self, item: &str) -> Vec<String> {
        let trace = &self.seen.trace;
        let (mut words, mut pending, mut done) = (Vec::new(), vec![item.to_owned()], Vec::new());
        while let Some(item) = pending.pop().filter(|_| done.len() < 10_000) {
            let name = trace.unalias(&item);
            let inner = trace.property(name, "INTERFACE_LINK_LIBRARIES");
            match trace.imported_file(name) {
                _ if done.contains(&item) => continue,
                Some(file) => words.push(file.to_owned()),
                None if !inner.is_empty() || item.contains("::") || trace.is_target(name) => {}
                None if item.starts_with('-') || item.contains('/') => words.push(item.clone()),
                None => words.push(format!("-l{item}")),
            }
            pending.extend(expressions::items(inner, Purpose::Link).into_iter().rev());
            done.push(item);
        }
        words
    }

    /// What a word of a link line stands for, if it is a library from outside with a name.
    pub(super) fn library(&mut self, word: &str) -> Option<Outside> {
        let name = library_name(word).filter(|name| !OF_COMPILER.contains(name))?;
        let (folders, path) = (&self.seen.folders, Utf8Path::new(word));
        if !word.starts_with('-')
            && (path.is_relative()
                || path.starts_with(&folders.source)
                || path.starts_with(&folders.build))
        {
            return None;
        }
        self.keep_prefix(path);
        if let Some((backend, ..)) = VENDORS.iter().find(|(_, library, _)| *library == name) {
            return Some(Outside::Vendor(backend));
        }
        if self.has_cuda_sources() && ["cudart", "cudart_static", "cudadevrt"].contains(&name) {
            return Some(Outside::Nothing);
        }
        let name = if let Some((_, builtin)) = BUILTIN.iter().find(|(library, _)| *library == name)
        {
            self.dependency(builtin, Table::of("builtin", *builtin))
        } else if let Some(component) = name.strip_prefix("LLVM") {
            self.llvm(component)
        } else if let Some(module) = self.pkg_config("LIBRARIES", name) {
            module
        } else {
            let mut table = Table::of("library", name);
            table.set_any("static", word.ends_with(".a").then_some(true));
            let name = self.dependency(name, table);
            self.library_files.extend(path.is_absolute().then(|| (path.to_owned(), name.clone())));
            name
        };
        Some(Outside::Dependency(name))
    }

    /// What a header folder stands for, or `None` if it is the project's own.
    pub(super) fn headers(&mut self, folder: &Utf8Path, lines: &[Line]) -> Option<Outside> {
        let (seen, folder) = (self.seen, &lexical::tidy(folder));
        if folder.is_relative()
            || folder.starts_with(&seen.folders.source)
            || folder.starts_with(&seen.folders.build)
        {
            return None;
        }
        let has = |header: &&str| folder.join(header).is_file();
        let vendor = VENDORS.iter().find(|(.., headers)| headers.iter().any(has));
        let is_standard = seen.model.implicit_includes.contains(folder) || folder == "/usr/include";
        if !is_standard {
            self.keep_prefix(folder);
        }
        if is_standard {
            return Some(Outside::Nothing);
        } else if let Some(module) = self.pkg_config("INCLUDE_DIRS", folder.as_str()) {
            return Some(Outside::Dependency(module));
        } else if has(&"llvm/Config/llvm-config.h") || has(&"llvm/ADT/StringRef.h") {
            let name = self.llvm("");
            let table = self.dependencies.iter_mut().find(|(known, _)| *known == name);
            table?.1.set_any(
                "version",
                llvm_release(folder).map(|major| format!(">={major}, <{}", major + 1)),
            );
            return Some(Outside::Dependency(name));
        }
        let asked = self.asked_header(folder);
        if let Some((backend, ..)) =
            vendor.filter(|(.., own)| asked.as_ref().is_none_or(|asked| own.contains(&&**asked)))
        {
            return Some(Outside::Vendor(backend));
        }
        let prefix =
            folder.ancestors().find(|above| above.ends_with("include")).and_then(Utf8Path::parent);
        let is_beside = |file: &Utf8PathBuf| {
            prefix
                .is_some_and(|prefix| file.ancestors().skip(2).take(2).any(|above| above == prefix))
        };
        let library = self
            .library_files
            .iter()
            .find(|(file, _)| is_beside(file))
            .map(|(_, name)| name.clone());
        if asked.is_none() && library.is_none() && seen.folders.in_source(folder).is_some() {
            return None;
        }
        let Some(header) = asked.or_else(|| some_header(folder, library.as_deref())) else {
            self.omit(lines, "a header folder from outside the project, which holds no header");
            return Some(Outside::Nothing);
        };
        // Only `include` itself is searched, so `include/x/y.h` is looked for as `x/y.h`.
        let below = prefix.and_then(|prefix| folder.strip_prefix(prefix.join("include")).ok());
        let below = below.unwrap_or("".as_ref());
        let header = below.join(header).into_string();
        let header_value = Value::from(header.as_str());
        let open = self.dependencies.iter_mut().find(|(name, table)| {
            Some(name) == library.as_ref()
                && table.get("header").is_none_or(|known| *known == header_value)
        });
        let name = match open {
            Some((name, table)) => {
                table.set("header", header);
                name.clone()
            }
            None => self.dependency(
                Utf8Path::new(&header).file_stem().unwrap_or("headers"),
                Table::of("header", header_value),
            ),
        };
        Some(if below == "" {
            Outside::Dependency(name)
        } else {
            Outside::Below(name, below.into())
        })
    }

    /// For a target that uses a vendor's headers and is not its plugin.
    pub(super) fn vendor_headers(&mut self, backend: &str) -> String {
        let (_, library, headers) =
            VENDORS.iter().find(|(known, ..)| *known == backend).unwrap_or(&VENDORS[0]);
        let mut table = Table::of("header", headers[0]);
        table.set("required", false);
        self.dependency(&format!("{library}-headers"), table)
    }

    /// A plugin with no sources, which brings a vendor library to targets that cannot be its plugin.
    pub(super) fn carrier(&mut self, backend: &'static str) -> String {
        if !self.carriers.contains_key(backend) {
            let name = self.unique(&format!("{backend}-library"));
            self.carriers.insert(backend, name);
        }
        self.carriers[backend].clone()
    }

    /// A program of this machine, by the names that it may have on another.
    pub(super) fn program(&mut self, path: &Utf8Path) -> String {
        let name = path.file_name().unwrap_or_default();
        let plain = match name.rsplit_once('-') {
            Some((plain, release)) if release.parse::<u32>().is_ok() => plain,
            _ => name
                .split_once('.')
                .filter(|_| name.starts_with("python"))
                .map_or(name, |(plain, _)| plain),
        };
        // The tools of one LLVM release belong together.
        let release =
            path.iter().find_map(|folder| folder.strip_prefix("llvm-")?.parse::<u32>().ok());
        let first = release.map_or(name.to_owned(), |release| format!("{plain}-{release}"));
        let names =
            if first == plain { Value::from(plain) } else { vec![first.as_str(), plain].into() };
        self.dependency(plain, Table::of("program", names))
    }

    pub(super) fn has_cuda_sources(&self) -> bool {
        let mut groups = self.seen.model.targets.iter().flat_map(|target| &target.compile_groups);
        groups.any(|group| group.language == "CUDA")
    }

    /// Remembers where something outside the usual places was installed.
    fn keep_prefix(&mut self, path: &Utf8Path) {
        let is_within =
            |folder: &&Utf8Path| matches!(folder.file_name(), Some("lib" | "lib64" | "include"));
        let prefix = path.ancestors().find(is_within).and_then(Utf8Path::parent);
        let is_unusual = |prefix: &&Utf8Path| {
            prefix.is_absolute() && !["/", "/usr", "/usr/local"].contains(&prefix.as_str())
        };
        self.prefixes.extend(prefix.filter(is_unusual).map(Utf8Path::to_owned));
    }

    /// The name of the dependency that starts as `table` does, which is added if it is new.
    fn dependency(&mut self, name: &str, table: Table) -> String {
        if let Some((name, _)) =
            self.dependencies.iter().find(|(_, known)| known.0.first() == table.0.first())
        {
            return name.clone();
        }
        let name = self.unique(&name.replace('.', "-"));
        self.dependencies.push((name.clone(), table));
        name
    }

    /// All components go into one dependency. `libLLVM.so` and `libLLVM-19.so` name none.
    fn llvm(&mut self, component: &str) -> String {
        let known = self.dependencies.iter().position(|(_, table)| table.get("llvm").is_some());
        let index = known.unwrap_or_else(|| {
            self.dependency("llvm", Table::of("llvm", vec!["support"]));
            self.dependencies.len() - 1
        });
        let (name, table) = &mut self.dependencies[index];
        let new = Value::from(component.to_lowercase());
        if let Some((_, Value::List(components))) = table.0.first_mut()
            && component.starts_with(char::is_alphabetic)
            && !components.contains(&new)
        {
            components.push(new);
        }
        name.clone()
    }

    /// The module whose answer for `field`, such as its libraries, holds `item`.
    fn pkg_config(&mut self, field: &str, item: &str) -> Option<String> {
        let seen = self.seen;
        let calls = seen.trace.of("pkg_check_modules").chain(seen.trace.of("pkg_search_module"));
        let (module, version) = calls.map(|call| call.words()).find_map(|words| {
            let (prefix, rest) = words.split_first()?;
            let mut modules = rest.iter().filter(|word| word.contains(char::is_lowercase));
            let module = modules.next().filter(|_| modules.next().is_none())?;
            let answer = cmake::items(seen.model.value(&format!("{prefix}_{field}")));
            let (name, version) =
                module.split_at(module.find(['<', '>', '=']).unwrap_or(module.len()));
            answer
                .iter()
                .any(|known| known == item)
                .then(|| (name.trim().to_owned(), version.to_owned()))
        })?;
        let mut table = Table::of("pkg-config", module.as_str());
        // CMake's modules only take pkg-config as a hint, so the library may have no such file.
        table.set_any("library", (field == "LIBRARIES").then_some(item));
        table.set_any("version", Some(version));
        Some(self.dependency(&module, table))
    }

    /// The header that `find_path` was asked for when it gave this folder.
    fn asked_header(&self, folder: &Utf8Path) -> Option<String> {
        self.seen.trace.of("find_path").map(|call| call.words()).find_map(|words| {
            let (variable, rest) = words.split_first()?;
            let is_it = |word: &&String| !word.starts_with('/') && folder.join(word).is_file();
            rest.iter()
                .find(is_it)
                .filter(|_| folder == Utf8Path::new(self.seen.model.value(variable)))
                .cloned()
        })
    }
}

/// LLVM's interfaces change with every release, so a project is held to the one that it was seen with.
fn llvm_release(headers: &Utf8Path) -> Option<u32> {
    let text = std::fs::read_to_string(headers.join("llvm/Config/llvm-config.h")).ok()?;
    text.split_once("#define LLVM_VERSION_MAJOR")?.1.split_whitespace().next()?.parse().ok()
}

/// A header in a folder or one below it, by preference the one named after the library.
fn some_header(folder: &Utf8Path, library: Option<&str>) -> Option<String> {
    let list = |folder: &Utf8Path| -> Vec<Utf8PathBuf> {
        folder
            .read_dir_utf8()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.into_path())
            .collect()
    };
    let paths = list(folder).into_iter().flat_map(|path| list(&path).into_iter().chain([path]));
    let headers = paths.filter(|path| is_header(path.as_str()) && path.is_file());
    let best = headers
        .min_by_key(|path| (path.file_stem() != library, path.iter().count(), path.clone()))?;
    Some(best.strip_prefix(folder).ok()?.to_string())
}
