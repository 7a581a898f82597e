//! The flags that the user's options and the target put on commands.

use offconf_probes::Target;
use offconf_probes::compiler::{Compiler, Family, cross};

use crate::error::Error;
use crate::facts::Inquiry;
use crate::manifest::sources::Language;
use crate::options::Options;

/// Whose programs a toolchain makes. The two differ only in a cross build.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Machine {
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
    /// This machine's option of that name. Those that the build machine lacks read as empty.
    pub fn option(self, name: &str) -> String {
        match self {
            Machine::Target => name.to_owned(),
            Machine::Build => format!("build-{name}"),
        }
    }

    pub fn compile_options(self, language: Language) -> [String; 3] {
        let own = self.option(match language {
            Language::C => "cflags",
            Language::Assembly => "asmflags",
            Language::Cxx | Language::Cuda | Language::Hip => "cxxflags",
        });
        [format!("{own}-init"), self.option("cppflags"), own]
    }

    pub fn link_options(self, linked: Linked) -> [String; 3] {
        let own = self.option(match linked {
            Linked::Program => "exe-ldflags",
            Linked::Shared => "shared-ldflags",
            Linked::Module => "module-ldflags",
        });
        [format!("{own}-init"), self.option("ldflags"), own]
    }

    pub fn compile_flags(self, language: Language, options: &Options) -> Vec<String> {
        self.compile_options(language).iter().flat_map(|name| options.words(name)).collect()
    }

    pub fn link_flags(self, linked: Linked, options: &Options) -> Vec<String> {
        let linker = options.text(&self.option("linker"));
        let linker = linker.filter(|name| !["default", "system"].contains(name));
        let chosen = self.link_options(linked).map(|name| options.words(&name)).concat();
        linker.map(|name| format!("-fuse-ld={name}")).into_iter().chain(chosen).collect()
    }
}

pub(super) fn for_another_clang(
    options: &Options,
    target: &Target,
    cc: Option<&Compiler>,
) -> Vec<String> {
    if !target.cross {
        return Vec::new();
    }
    let triple = cc.map_or(&target.triple, |cc| &cc.triple);
    // Clang finds the gcc under /usr by itself.
    let gcc = cc.filter(|cc| cc.family == Family::Gcc).and_then(|cc| cc.driver.ancestors().nth(2));
    let gcc = options.text("gcc-toolchain").or(gcc.map(|prefix| prefix.as_str()));
    let gcc = gcc.filter(|prefix| !["/", "/usr"].contains(prefix));
    let target = format!("--target={}", triple.for_clang());
    [target].into_iter().chain(gcc.map(|prefix| format!("--gcc-toolchain={prefix}"))).collect()
}

pub(super) fn for_target_links(inquiry: Inquiry, target: &Target, cc: &Compiler) -> Vec<String> {
    let Inquiry { host, options, .. } = inquiry;
    let mut flags = Vec::new();
    if !target.cross {
        return flags;
    }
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
pub(super) fn blame(error: Error, options: &Options, names: &[String]) -> Error {
    names.iter().fold(error, |error, name| match options.text(name) {
        Some(flags) => error.help(format!("check `{flags}`, from {}", options.origin(name))),
        None => error,
    })
}
