//! The flags that the user's options and the target put on commands.

use offconf_probes::compiler::{Compiler, Dialect, Family, cross};
use offconf_probes::{Host, Target};

use crate::error::Error;
use crate::languages::{CompiledBy, Language};
use crate::options::{Options, Words, opt};

/// Whose programs a toolchain makes. The two differ only in a cross build.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Machine {
    Target,
    Build,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linked {
    Program,
    Shared,
    /// A library that is only opened at run time.
    Module,
}

impl Machine {
    pub fn compiler_option(self, dialect: Dialect) -> Words {
        match (self, dialect) {
            (Machine::Target, Dialect::C) => opt::CC,
            (Machine::Target, Dialect::Cxx) => opt::CXX,
            (Machine::Build, Dialect::C) => opt::BUILD_CC,
            (Machine::Build, Dialect::Cxx) => opt::BUILD_CXX,
        }
    }

    /// For the host compiler, which gets only the host half of a language such as CUDA.
    pub fn compile_options(self, language: Language) -> Vec<Words> {
        let row = language.row();
        match (self, row.dialect) {
            _ if row.compiled_by != CompiledBy::HostCompiler => {
                self.compile_options(language_of(row.dialect))
            }
            (Machine::Target, _) => {
                let own = opt::of_language(language);
                own.flags_init.into_iter().chain([opt::CPPFLAGS, own.flags]).collect()
            }
            (Machine::Build, _) if language == Language::Assembly => Vec::new(),
            (Machine::Build, Dialect::C) => vec![opt::BUILD_CFLAGS],
            (Machine::Build, Dialect::Cxx) => vec![opt::BUILD_CXXFLAGS],
        }
    }

    pub fn link_options(self, linked: Linked) -> Vec<Words> {
        let (init, own) = match linked {
            Linked::Program => (opt::EXE_LDFLAGS_INIT, opt::EXE_LDFLAGS),
            Linked::Shared => (opt::SHARED_LDFLAGS_INIT, opt::SHARED_LDFLAGS),
            Linked::Module => (opt::MODULE_LDFLAGS_INIT, opt::MODULE_LDFLAGS),
        };
        match self {
            Machine::Target => vec![init, opt::LDFLAGS, own],
            Machine::Build => vec![opt::BUILD_LDFLAGS],
        }
    }

    pub(super) fn compile_flags(self, language: Language, options: &Options) -> Vec<String> {
        self.compile_options(language).into_iter().flat_map(|key| options.get(key)).collect()
    }

    pub(super) fn link_flags(self, linked: Linked, options: &Options) -> Vec<String> {
        let linker =
            options.get(opt::LINKER).filter(|it| self == Machine::Target && it != "system");
        let chosen = self.link_options(linked).into_iter().flat_map(|key| options.get(key));
        linker.map(|name| format!("-fuse-ld={name}")).into_iter().chain(chosen).collect()
    }
}

/// The language that a host compiler is named for.
pub fn language_of(dialect: Dialect) -> Language {
    match dialect {
        Dialect::C => Language::C,
        Dialect::Cxx => Language::Cxx,
    }
}

pub(super) fn for_another_clang(
    options: &Options,
    target: &Target,
    cc: Option<&Compiler>,
) -> Vec<String> {
    let triple = cc.map_or(&target.triple, |cc| &cc.triple);
    // Clang finds the gcc under /usr by itself.
    let gcc = cc.filter(|cc| cc.family == Family::Gcc).and_then(|cc| cc.driver.ancestors().nth(2));
    let gcc = options.get(opt::GCC_TOOLCHAIN).or(gcc.map(Into::into));
    let gcc = gcc.filter(|prefix| prefix != "/" && prefix != "/usr");
    let target = format!("--target={}", triple.for_clang());
    [target].into_iter().chain(gcc.map(|prefix| format!("--gcc-toolchain={prefix}"))).collect()
}

pub(super) fn for_target_links(
    host: &Host,
    options: &Options,
    target: &Target,
    cc: &Compiler,
) -> Vec<String> {
    let mut flags = Vec::new();
    // Where no binutils of the target are installed, clang falls back on this machine's ld.
    let chosen = Machine::Target.link_flags(Linked::Program, options);
    let native_ld = host.which("ld").and_then(|ld| host.resolve(&ld));
    if cc.family == Family::Clang
        && (cc.linker.is_none() || cc.linker == native_ld)
        && !chosen.iter().any(|flag| flag.starts_with("-fuse-ld") || flag.starts_with("--ld-path"))
    {
        flags.push("-fuse-ld=lld".to_owned());
    }
    // GNU ld reads the libraries that a library needs, and looks for them in few places.
    let folders = target.sysroot.iter().flat_map(|root| cross::library_folders(host, root));
    for folder in folders {
        flags.extend(["-Xlinker".to_owned(), format!("-rpath-link={folder}")]);
    }
    flags
}

/// Adds to `error` where the flags of these options came from.
pub(super) fn blame(mut error: Error, options: &Options, keys: Vec<Words>) -> Error {
    for key in keys.into_iter().filter(|key| !options.written(*key).is_empty()) {
        error =
            error.help(format!("check `{}`, from {}", options.written(key), options.origin(key)));
    }
    error
}
