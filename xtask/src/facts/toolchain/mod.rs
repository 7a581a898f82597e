//! The host compilers, and the target that they build for.

mod compilers;
mod flags;
mod target;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::compiler::checks::{Answer, Bench, Check};
use offconf_probes::compiler::{Compiler, Dialect, cross, names};
use offconf_probes::{Host, Target};

use self::compilers::Needs;
pub use self::compilers::requires;
pub use self::flags::Linked;
use self::flags::Machine;
use self::target::Request;
pub use self::target::{prefixes, rooted};
use super::Inquiry;
use crate::error::{Error, Result};
use crate::manifest::sources::Language;
use crate::options::Options;

const LINKS_FOLDER: &str = "sysroot-links";

#[derive(Debug)]
pub struct Toolchain {
    pub target: Target,
    /// Only a project that compiles no host code may have none.
    pub cc: Option<Compiler>,
    /// Looked for only if something is written in C++.
    pub cxx: Option<Compiler>,
    pub ar: Utf8PathBuf,
    /// The command that runs the target's programs. Empty in a native build, or if there is none.
    pub emulator: Vec<String>,
    /// What makes another clang, such as the one of the tests, build host code for the target.
    pub clang_flags: Vec<String>,
    /// Symlinks to make in the build directory, which stand in for the sysroot's absolute ones.
    pub sysroot_links: BTreeMap<String, Utf8PathBuf>,
    /// What puts them on the linker's path.
    sysroot_links_flag: Option<String>,
    /// What every link for this target needs.
    target_link_flags: Vec<String>,
    machine: Machine,
    build_machine: Option<Box<Toolchain>>,
}

impl Toolchain {
    /// The host compiler of a language, if one was looked for and found.
    pub fn compiler_if_any(&self, language: Language) -> Option<&Compiler> {
        if dialect(language) == Dialect::Cxx { self.cxx.as_ref() } else { self.cc.as_ref() }
    }

    /// The compiler of a language that the manifest uses.
    pub fn compiler(&self, language: Language) -> &Compiler {
        let cxx = self.cxx.as_ref().filter(|_| dialect(language) == Dialect::Cxx);
        cxx.or(self.cc.as_ref()).expect("a project with host code has a compiler")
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
    fn check_link_flags(&self, linked: Linked, options: &Options) -> Vec<String> {
        [self.target_link_flags.clone(), self.machine.link_flags(linked, options)].concat()
    }

    /// Answers checks, and so shows that the compiler works. With no checks it only shows that.
    pub fn check(
        &self,
        inquiry: Inquiry,
        dialect: Dialect,
        checks: &[Check],
    ) -> Result<Vec<Answer>> {
        let Inquiry { host, options, .. } = inquiry;
        let compiler = self.compiler(language(dialect));
        let bench = Bench {
            compiler,
            dialect,
            flags: self.machine.compile_flags(language(dialect), options),
            link_flags: self.check_link_flags(Linked::Program, options),
            links: options.text(&self.machine.option("try-compile-type")) != Some("STATIC_LIBRARY"),
        };
        bench.answer(host, checks)?.map_err(|said| {
            let (name, title) = (compiler.words().join(" "), dialect.name().to_uppercase());
            let error = Error::new(format!("{name} cannot build a {title} program: {said}"));
            let flags = [self.machine.compile_options(language(dialect)), self.machine.link_options(Linked::Program)];
            let cpu = compiler.triple.cpu();
            flags::blame(error, options, &flags.concat()).help(match &self.target.sysroot {
                Some(root) => format!("the sysroot {root} must hold the {title} library for {cpu}, with its headers"),
                None if self.target.cross => format!(
                    "install a cross compiler such as {}-gcc with its {title} library, or name a --sysroot",
                    compiler.triple.multiarch()
                ),
                None => format!("check that the {title} library's development files and a linker are installed"),
            })
        })
    }

    /// The programs that a compile runs. Its output is stale when one of them changes.
    pub fn compile_tools(&self, language: Language) -> Vec<String> {
        let compiler = self.compiler(language);
        tools(compiler, [&compiler.backend, &compiler.assembler])
    }

    /// The same for a link.
    pub fn link_tools(&self, language: Language) -> Vec<String> {
        let compiler = self.compiler(language);
        tools(compiler, [&compiler.backend, &compiler.linker])
    }

    /// The target's `strip`, `objcopy` or other tool of binutils.
    pub fn binutil(&self, host: &Host, name: &str) -> Option<Utf8PathBuf> {
        match &self.cc {
            Some(compiler) => names::binutil(host, compiler, self.target.cross, name),
            None => host.which(name).filter(|_| !self.target.cross),
        }
    }

    /// The toolchain of programs that the build itself runs.
    pub fn build_machine(&self) -> Result<&Toolchain> {
        let native = (!self.target.cross).then_some(self);
        let own = native.or(self.build_machine.as_deref());
        own.ok_or_else(|| Error::new("no generator of this project is built for this machine"))
    }
}

pub fn find(inquiry: Inquiry) -> Result<Toolchain> {
    let needs = Needs::of(inquiry.manifest);
    let request = target::request(inquiry)?;
    let mut toolchain = assemble(inquiry, Machine::Target, &request, needs)?;
    if toolchain.target.cross {
        toolchain.emulator = find_emulator(inquiry, &toolchain.target)?;
    }
    if toolchain.target.cross && inquiry.manifest.build_tools().next().is_some() {
        let own = assemble(inquiry, Machine::Build, &Request::build_machine(), needs)?;
        own.check(inquiry, Dialect::C, &[])?;
        toolchain.build_machine = Some(Box::new(own));
    }
    Ok(toolchain)
}

fn assemble(
    inquiry: Inquiry,
    machine: Machine,
    request: &Request,
    needs: Needs,
) -> Result<Toolchain> {
    let Inquiry { host, options, .. } = inquiry;
    let (cc, cxx) = compilers::find(inquiry, machine, request, needs)?;
    let target = match machine {
        Machine::Target => target::settle(inquiry, request, cc.as_ref())?,
        Machine::Build => Target::native(),
    };
    let links = cross::escaping_links(host, &target);
    let mut toolchain = Toolchain {
        sysroot_links_flag: (!links.is_empty())
            .then(|| format!("-L{}", inquiry.build.join(LINKS_FOLDER))),
        sysroot_links: links
            .into_iter()
            .map(|(name, file)| (format!("{LINKS_FOLDER}/{name}"), file))
            .collect(),
        clang_flags: flags::for_another_clang(options, &target, cc.as_ref()),
        target_link_flags: (cc.as_ref().filter(|_| machine == Machine::Target))
            .map(|cc| flags::for_target_links(inquiry, &target, cc))
            .unwrap_or_default(),
        target,
        cc,
        cxx,
        ar: "ar".into(),
        emulator: Vec::new(),
        machine,
        build_machine: None,
    };
    if inquiry.manifest.targets.is_empty() || toolchain.cc.is_none() {
        return Ok(toolchain);
    }
    let named = options.text("ar").filter(|_| machine == Machine::Target);
    toolchain.ar = match named {
        Some(name) => host.which(name).ok_or_else(|| missing(options, "ar", name))?,
        None => toolchain.binutil(host, "ar").ok_or_else(|| {
            Error::new("no archiver was found")
                .help("install binutils, or name one with -Dar=PROGRAM")
        })?,
    };
    Ok(toolchain)
}

/// The emulator given, or qemu-user. A qemu that is not told where the target's libraries are
/// gets `-L`.
fn find_emulator(inquiry: Inquiry, target: &Target) -> Result<Vec<String>> {
    let Inquiry { host, options, .. } = inquiry;
    let mut words = names::locate(host, &options.words("emulator"))
        .map_err(|name| missing(options, "emulator", &name))?;
    if words.is_empty() {
        words.extend(cross::find_qemu(host, &target.triple).map(String::from));
    }
    let name = words.first().and_then(|program| Utf8Path::new(program).file_name());
    if name.is_some_and(|name| name.starts_with("qemu-")) && !words.iter().any(|word| word == "-L")
    {
        let above_libraries = target.library_dirs.iter().filter_map(|folder| folder.parent());
        let roots: Vec<Utf8PathBuf> = (target.sysroot.iter().cloned())
            .chain(above_libraries.map(Into::into))
            .chain([format!("/usr/{}", target.triple.multiarch()).into()])
            .collect();
        if let Some(root) = cross::runtime_root(host, &target.triple, &roots) {
            words.splice(1..1, ["-L".to_owned(), root.into_string()]);
        }
    }
    Ok(words)
}

/// The program that an option names does not exist.
pub fn missing(options: &Options, option: &str, name: &str) -> Error {
    let fault = if name.contains('/') { "is not a program" } else { "is not on PATH" };
    Error::new(format!("{} names {name}, which {fault}", options.origin(option)))
        .help(format!("install it, or name another with -D{option}=PROGRAM"))
}

fn dialect(language: Language) -> Dialect {
    match language {
        Language::C | Language::Assembly => Dialect::C,
        Language::Cxx | Language::Cuda | Language::Hip => Dialect::Cxx,
    }
}

fn language(dialect: Dialect) -> Language {
    match dialect {
        Dialect::C => Language::C,
        Dialect::Cxx => Language::Cxx,
    }
}

fn tools(compiler: &Compiler, started: [&Option<Utf8PathBuf>; 2]) -> Vec<String> {
    let mut words = compiler.words();
    words.truncate(names::position(&words) + 1);
    words.retain(|word| word.starts_with('/'));
    words.push(compiler.driver.to_string());
    words.extend(started.into_iter().flatten().map(ToString::to_string));
    words.sort();
    words.dedup();
    words
}
