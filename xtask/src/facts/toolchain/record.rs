//! The toolchain that was found, and the commands that it starts.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_probes::Target;
use offconf_probes::compiler::{Compiler, Dialect, names};

use super::flags::{Linked, Machine};
use crate::error::{Error, Result};
use crate::languages::Language;
use crate::options::Options;

#[derive(Debug, Clone)]
pub struct Toolchain {
    pub target: Target,
    /// Only a project that compiles no host code may have none.
    pub compilers: BTreeMap<Dialect, Compiler>,
    pub ar: Utf8PathBuf,
    /// The command that runs the target's programs. Empty in a native build, or if there is none.
    pub emulator: Vec<String>,
    /// What makes another clang, such as the one of the tests, build host code for the target.
    pub clang_flags: Vec<String>,
    /// Symlinks to make in the build directory, which stand in for the sysroot's absolute ones.
    pub sysroot_links: BTreeMap<String, Utf8PathBuf>,
    /// What puts them on the linker's path.
    pub(super) sysroot_links_flag: Option<String>,
    /// What every link for this target needs.
    pub(super) target_link_flags: Vec<String>,
    pub(super) machine: Machine,
    pub(in crate::facts) build_machine: Option<Box<Toolchain>>,
}

impl Toolchain {
    /// With no compiler, and nothing that a cross build adds.
    pub fn new(target: Target, machine: Machine) -> Toolchain {
        Toolchain {
            target,
            compilers: BTreeMap::new(),
            ar: "ar".into(),
            emulator: Vec::new(),
            clang_flags: Vec::new(),
            sysroot_links: BTreeMap::new(),
            sysroot_links_flag: None,
            target_link_flags: Vec::new(),
            machine,
            build_machine: None,
        }
    }

    /// The host compiler of a language, if one was looked for and found.
    pub fn compiler_if_any(&self, language: Language) -> Option<&Compiler> {
        self.compilers.get(&language.row().dialect)
    }

    /// The host compiler of a language that the project needs.
    pub fn compiler(&self, language: Language) -> &Compiler {
        let own = self.compiler_if_any(language).or(self.compilers.values().next());
        own.expect("a project with host code has a compiler")
    }

    /// The compiler with the user's flags: the start of every compile, link and check.
    pub fn command(&self, language: Language, options: &Options) -> Vec<String> {
        [self.compiler(language).words(), self.machine.compile_flags(language, options)].concat()
    }

    /// The flags that follow [`Toolchain::command`] in a link.
    pub fn link_flags(&self, linked: Linked, options: &Options) -> Vec<String> {
        let mut flags = self.check_link_flags(linked, options);
        flags.extend(self.sysroot_links_flag.clone());
        flags
    }

    /// Checks run before the build directory is written, so they name nothing in it.
    pub(super) fn check_link_flags(&self, linked: Linked, options: &Options) -> Vec<String> {
        [self.target_link_flags.clone(), self.machine.link_flags(linked, options)].concat()
    }

    /// The programs that a compile runs. Its output is stale when one of them changes.
    pub fn compile_tools(&self, language: Language) -> Vec<String> {
        compile_tools(self.compiler(language))
    }

    /// The same for a link.
    pub fn link_tools(&self, language: Language) -> Vec<String> {
        let compiler = self.compiler(language);
        tools(compiler, &compiler.linker)
    }

    /// The toolchain of programs that the build itself runs.
    pub fn build_machine(&self) -> Result<&Toolchain> {
        let own = if self.target.cross { self.build_machine.as_deref() } else { Some(self) };
        own.ok_or_else(|| Error::new("no generator of this project is built for this machine"))
    }
}

pub fn compile_tools(compiler: &Compiler) -> Vec<String> {
    tools(compiler, &compiler.assembler)
}

fn tools(compiler: &Compiler, last: &Option<Utf8PathBuf>) -> Vec<String> {
    let mut words = compiler.words();
    words.truncate(names::position(&words) + 1);
    words.retain(|word| word.starts_with('/'));
    let started = [&compiler.driver].into_iter().chain(&compiler.backend).chain(last);
    words.into_iter().chain(started.map(ToString::to_string)).sorted().dedup().collect()
}
