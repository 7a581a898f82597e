//! MPI for one language: its settings in the cache, the variables made of them, and its target.

use std::path::Path;

use bstr::ByteSlice;

use super::programs;
use crate::project::modules::calling::{
    Call, advanced_setting, is_true, mark_advanced, true_or_false,
};
use crate::project::modules::finders::{imported, pkg_config};
use crate::project::modules::standard_args::Findings;
use crate::project::toolchain::machine::{MpiSettings, MpiSource};
use crate::project::toolchain::{self, words_of};
use crate::{CacheType, Interpreter, Result, Value, list};

/// What users may set, with its help.
const SETTINGS: [(&str, &str); 6] = [
    ("COMPILE_OPTIONS", "Options for compiling with MPI"),
    ("COMPILE_DEFINITIONS", "Macros for compiling with MPI"),
    ("COMPILER_INCLUDE_DIRS", "The include folders of the MPI wrapper"),
    ("ADDITIONAL_INCLUDE_DIRS", "Further include folders for MPI"),
    ("LINK_FLAGS", "Flags for linking with MPI"),
    ("LIB_NAMES", "The libraries of MPI"),
];

/// `C`, `CXX` or `Fortran`.
#[derive(Clone, Copy)]
pub struct Language(pub &'static str);

impl Language {
    pub fn name(self, ending: &str) -> String {
        format!("MPI_{}_{ending}", self.0)
    }

    fn items(self, cx: &Interpreter, ending: &str) -> Vec<Value> {
        list::split(&cx.value(self.name(ending)))
    }

    /// `roots` are the folders where an MPI is likely to be.
    pub fn find(self, cx: &mut Interpreter, roots: &[Value]) -> Result<()> {
        self.adopt_results(cx);
        for (ending, doc) in SETTINGS {
            advanced_setting(cx, &self.name(ending), "", doc);
        }
        self.adopt_include_path(cx);
        let compiler = cx.value(format!("CMAKE_{}_COMPILER", self.0));
        let is_known = is_true(cx, self.name("LIB_NAMES"));
        let is_pinned =
            is_true(cx, self.name("COMPILER")) && cx.value(self.name("COMPILER")) != compiler;
        let mut version = None;
        if !is_known && !is_pinned && !is_true(cx, "MPI_ASSUME_NO_BUILTIN_MPI") {
            self.publish(cx)?;
            version = programs::build(cx, self.0)?;
        }
        let mut required = Vec::new();
        if version.is_some() {
            cx.set_cache(self.name("COMPILER"), compiler, CacheType::FilePath, "The MPI compiler");
        } else {
            if !is_known && let Some(settings) = self.detect(cx, roots)? {
                self.store(cx, &settings)?;
            }
            let folders = [
                self.items(cx, "COMPILER_INCLUDE_DIRS"),
                self.items(cx, "ADDITIONAL_INCLUDE_DIRS"),
            ]
            .concat();
            for (ending, files) in self.headers() {
                let search =
                    Call::new("find_path").arg(self.name(ending)).arg("NAMES").words(files);
                search.words("OPTIONAL HINTS").args(&folders).run(cx)?;
                mark_advanced(cx, self.name(ending));
            }
            required.extend(
                self.items(cx, "LIB_NAMES").iter().map(|name| format!("MPI_{name}_LIBRARY")),
            );
            required.push(self.name("LIB_NAMES"));
            required.extend((self.0 != "Fortran").then(|| self.name("HEADER_DIR")));
            self.publish(cx)?;
            if required.iter().all(|name| is_true(cx, name)) {
                version = programs::build(cx, self.0)?;
            }
        }
        cx.set(self.name("WORKS"), true_or_false(version.is_some()));
        required.push(self.name("WORKS"));
        if let Some((major, minor)) = version.as_ref().and_then(|it| it.split_once_str(".")) {
            cx.set(self.name("VERSION"), version.clone().unwrap_or_default());
            cx.set(self.name("VERSION_MAJOR"), major);
            cx.set(self.name("VERSION_MINOR"), minor);
        }
        for ending in ["FIND_QUIETLY", "FIND_VERSION", "FIND_VERSION_EXACT"] {
            let name = cx.symbol(self.name(ending));
            cx.bind(name, cx.get(format!("MPI_{ending}")).cloned());
        }
        let findings = Findings::new(&format!("MPI_{}", self.0), &[], version);
        Findings { required, ..findings }.report(cx).map(drop)
    }

    /// The ending of each variable for a folder, with the files that show it.
    fn headers(self) -> &'static [(&'static str, &'static str)] {
        match self.0 {
            "Fortran" => &[("F77_HEADER_DIR", "mpif.h"), ("MODULE_DIR", "mpi.mod mpi_f08.mod")],
            _ => &[("HEADER_DIR", "mpi.h")],
        }
    }

    /// Takes result variables that the user has filled in as settings.
    fn adopt_results(self, cx: &mut Interpreter) {
        if cx.get(self.name("WORKS")).is_some() || is_true(cx, self.name("LIB_NAMES")) {
            return;
        }
        let files: Vec<_> = self.items(cx, "LIBRARIES").iter().map(Value::to_string).collect();
        if !files.is_empty() {
            let names = list::join(name_files(cx, &files));
            cx.set_cache(self.name("LIB_NAMES"), names, CacheType::String, "The libraries of MPI");
        }
    }

    /// Keeps the folders that the user or an earlier search gave, apart from the headers' own.
    fn adopt_include_path(self, cx: &mut Interpreter) {
        let own: Vec<_> = self.headers().iter().map(|(it, _)| cx.value(self.name(it))).collect();
        let mut folders = self.items(cx, "ADDITIONAL_INCLUDE_DIRS");
        for folder in self.items(cx, "INCLUDE_PATH") {
            if !own.contains(&folder) && !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        if let Some(entry) = cx.cache_entry_mut(self.name("ADDITIONAL_INCLUDE_DIRS")) {
            entry.value = list::join(folders);
        }
    }

    fn detect(self, cx: &mut Interpreter, roots: &[Value]) -> Result<Option<MpiSettings>> {
        let machine = toolchain::machine(cx)?;
        if !is_true(cx, "MPI_SKIP_COMPILER_WRAPPER")
            && let Some(wrapper) = self.find_wrapper(cx, roots)?
        {
            let flags = cx.get(self.name("COMPILER_FLAGS")).or(cx.get("MPI_COMPILER_FLAGS"));
            let mut words = vec![wrapper.to_string()];
            words.extend(flags.iter().flat_map(|flags| words_of(flags)));
            let source = MpiSource::Wrapper(words, toolchain::environment(cx));
            if let Some(settings) = machine.mpi_settings(source)? {
                return Ok(Some(settings));
            }
        }
        if is_true(cx, "MPI_SKIP_GUESSING") {
            return Ok(None);
        }
        cx.in_scope(|cx| {
            cx.set("PkgConfig_FIND_QUIETLY", true);
            pkg_config::find(cx)?;
            let prefix = self.name("PKG");
            let package = if self.0 == "Fortran" { "fort".into() } else { self.0.to_lowercase() };
            Call::new("pkg_check_modules")
                .args([&prefix, "QUIET", &format!("mpi-{package}")])
                .run(cx)?;
            let words =
                |ending| self.items(cx, ending).iter().map(Value::to_string).collect::<Vec<_>>();
            if !is_true(cx, self.name("PKG_FOUND")) {
                return Ok(None);
            }
            let (compiling, linking) = (words("PKG_CFLAGS"), words("PKG_LDFLAGS"));
            machine.mpi_settings(MpiSource::Flags { compiling, linking })
        })
    }

    fn find_wrapper(self, cx: &mut Interpreter, roots: &[Value]) -> Result<Option<Value>> {
        let entry = self.name("COMPILER");
        let vendor = cx.value(format!("CMAKE_{}_COMPILER_ID", self.0));
        let (own, usual) = match (self.0, &vendor[..]) {
            ("C", b"GNU") => ("mpigcc", "mpicc mpcc"),
            ("C", b"IntelLLVM") => ("mpiicx mpiicc", "mpicc mpcc"),
            ("C", _) => ("", "mpicc mpcc"),
            ("Fortran", b"GNU") => ("mpigfortran", "mpif95 mpif90 mpif77 mpifort"),
            ("Fortran", _) => ("", "mpif95 mpif90 mpif77 mpifort"),
            (_, b"GNU") => ("mpigxx mpig++", "mpicxx mpiCC mpcxx mpCC mpic++"),
            (_, b"IntelLLVM") => ("mpiicpx mpiicpc", "mpicxx mpiCC mpcxx mpCC mpic++"),
            _ => ("", "mpicxx mpiCC mpcxx mpCC mpic++"),
        };
        let suffix = cx.value("MPI_EXECUTABLE_SUFFIX");
        let mut names: Vec<Value> = own
            .split_whitespace()
            .chain(usual.split(' '))
            .map(|name| format!("{name}{suffix}").into())
            .collect();
        if is_true(cx, &entry) && !cx.value(&entry).starts_with(b"/") {
            names = vec![cx.value(&entry)];
            cx.unset(&entry);
            cx.unset_cache(&entry);
        }
        let search = Call::new("find_program").args([&entry, "NAMES"]).args(names);
        let search = search
            .words("NAMES_PER_DIR OPTIONAL PATH_SUFFIXES bin sbin DOC")
            .arg("The MPI compiler");
        search.arg("HINTS").args(roots).run(cx)?;
        mark_advanced(cx, &entry);
        Ok(is_true(cx, &entry).then(|| cx.value(&entry)))
    }

    /// Fills in the settings that the user has left empty.
    fn store(self, cx: &mut Interpreter, settings: &MpiSettings) -> Result<()> {
        let mut names = name_files(cx, &settings.files);
        for name in &settings.libraries {
            let entry = format!("MPI_{name}_LIBRARY");
            let search =
                Call::new("find_library").args([&entry, "NAMES", name, "OPTIONAL", "HINTS"]);
            search.args(settings.link_folders.iter().map(String::as_str)).run(cx)?;
            mark_advanced(cx, &entry);
            names.push(name.clone());
        }
        let (threads, mut flags): (Vec<_>, Vec<_>) =
            settings.link_flags.iter().cloned().partition(|it| it == "-pthread");
        // A folder that holds none of the libraries may hold what they need.
        let files: Vec<_> =
            names.iter().map(|name| cx.value(format!("MPI_{name}_LIBRARY"))).collect();
        let is_spare = |folder: &&String| {
            files.iter().all(|file| file.path().parent() != Some(Path::new(folder)))
        };
        flags.extend(
            settings.link_folders.iter().filter(is_spare).map(|folder| format!("-L{folder}")),
        );
        flags.extend(threads.into_iter().take(1));
        let real = |folder: &String| {
            Path::new(folder).canonicalize().map_or_else(|_| folder.as_str().into(), Value::from)
        };
        for (ending, value) in [
            ("COMPILE_OPTIONS", list::join(&settings.options)),
            ("COMPILE_DEFINITIONS", list::join(&settings.definitions)),
            ("COMPILER_INCLUDE_DIRS", list::join(settings.include_folders.iter().map(real))),
            ("LINK_FLAGS", flags.join(" ").into()),
            ("LIB_NAMES", list::join(names)),
        ] {
            if let Some(entry) =
                cx.cache_entry_mut(self.name(ending)).filter(|entry| entry.value.is_empty())
            {
                entry.value = value;
            }
        }
        Ok(())
    }

    /// Makes the result variables and the target from the settings.
    fn publish(self, cx: &mut Interpreter) -> Result<()> {
        let mut folders =
            [self.items(cx, "COMPILER_INCLUDE_DIRS"), self.items(cx, "ADDITIONAL_INCLUDE_DIRS")]
                .concat();
        folders.extend(self.headers().iter().flat_map(|(ending, _)| self.items(cx, ending)));
        folders.extend(
            self.items(cx, "ADDITIONAL_INCLUDE_VARS")
                .iter()
                .map(|name| cx.value(format!("MPI_{name}_INCLUDE_DIR"))),
        );
        let folders: indexmap::IndexSet<_> =
            folders.into_iter().filter(|it| !crate::value::is_off(it)).collect();
        let folders = list::join(folders);
        let libraries = list::join(
            self.items(cx, "LIB_NAMES").iter().map(|name| cx.value(format!("MPI_{name}_LIBRARY"))),
        );
        let (options, mut definitions) =
            (self.items(cx, "COMPILE_OPTIONS"), self.items(cx, "COMPILE_DEFINITIONS"));
        if self.0 == "CXX" && is_true(cx, "MPI_CXX_SKIP_MPICXX") {
            let skips = ["MPICH_SKIP_MPICXX", "OMPI_SKIP_MPICXX", "_MPICC_H"].map(Value::from);
            definitions.retain(|definition| !skips.contains(definition));
            definitions.extend(skips);
            cx.set(self.name("COMPILE_DEFINITIONS"), list::join(&definitions));
        }
        let flags = options
            .iter()
            .map(Value::to_string)
            .chain(definitions.iter().map(|it| format!("-D{it}")));
        cx.set(self.name("COMPILE_FLAGS"), list::join_with(flags, b" "));
        cx.set(self.name("INCLUDE_DIRS"), &folders);
        cx.set(self.name("INCLUDE_PATH"), &folders);
        cx.set(self.name("LIBRARIES"), &libraries);

        let target = format!("MPI::MPI_{}", self.0);
        if imported::is_wanted(cx, &target) {
            imported::library(cx, &target, "INTERFACE")?;
        }
        let options = options.iter().map(|option| match &option[..] {
            b"-pthread" | b"-fexceptions" => {
                format!("$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:SHELL:-Xcompiler >{option}")
            }
            _ => option.to_string(),
        });
        let link_flags = cx.value(self.name("LINK_FLAGS")).text().replace(',', "$<COMMA>");
        let link_options = if link_flags.is_empty() {
            link_flags
        } else {
            format!("$<HOST_LINK:SHELL:{link_flags}>")
        };
        imported::set(cx, &target, "INTERFACE_COMPILE_OPTIONS", list::join(options))?;
        imported::set(cx, &target, "INTERFACE_COMPILE_DEFINITIONS", list::join(definitions))?;
        imported::set(cx, &target, "INTERFACE_INCLUDE_DIRECTORIES", folders)?;
        imported::set(cx, &target, "INTERFACE_LINK_OPTIONS", link_options.into())?;
        imported::set(cx, &target, "INTERFACE_LINK_LIBRARIES", libraries)
    }
}

/// Gives each library file a cache entry, and returns the names that stand for them.
fn name_files(cx: &mut Interpreter, files: &[String]) -> Vec<String> {
    let mut names = Vec::new();
    for file in files {
        let name =
            file.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
        let entry = format!("MPI_{name}_LIBRARY");
        cx.define_cache(&entry, file.as_str(), CacheType::FilePath, "A library of MPI", false);
        mark_advanced(cx, &entry);
        names.push(name.to_owned());
    }
    names
}
