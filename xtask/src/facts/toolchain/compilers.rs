//! The compilers of one machine, each found and tried when it is first asked for.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::compiler::checks::{Answer, Bench, Check};
use offconf_probes::compiler::{Compiler, Dialect, cross, names};
use offconf_probes::{Host, Target};

use super::choose::CompilerSearch;
use super::flags::{self, Linked, Machine, language_of};
use super::record::Toolchain;
use super::target::{self, Request};
use crate::error::{Error, Result};
use crate::facts::named;
use crate::facts::needs::Needs;
use crate::facts::nodes::RunNode;
use crate::facts::once::Once;
use crate::options::Options;
use crate::options::opt::{self, TryCompile};

const LINKS_FOLDER: &str = "sysroot-links";

pub struct Compilers {
    /// All that follows from the C compiler, which says what the target is.
    pub toolchain: Toolchain,
    request: Request,
    known: BTreeMap<Dialect, Known>,
}

#[derive(Default)]
struct Known {
    /// The compiler, or why there is none.
    compiler: Once<Result<Compiler>>,
    /// `None` until the compiler is known to work.
    answers: Mutex<Option<HashMap<Check, Answer>>>,
}

impl Compilers {
    pub fn new(
        host: &Host,
        options: &Options,
        machine: Machine,
        nodes: &[RunNode],
        build: &Utf8Path,
    ) -> Result<Compilers> {
        let request = match machine {
            Machine::Target => target::request(host, options, nodes)?,
            Machine::Build => Request::build_machine(),
        };
        let known = BTreeMap::from(Dialect::ALL.map(|dialect| (dialect, Known::default())));
        let search =
            CompilerSearch { host, options, machine, request: &request, dialect: Dialect::C };
        let cc = known[&Dialect::C].compiler.get(|| search.run(None))?.as_ref().ok();
        let mut toolchain = match machine {
            Machine::Target => for_target(host, options, &request, cc, build)?,
            Machine::Build => Toolchain::new(Target::native(), machine),
        };
        toolchain.compilers.extend(cc.map(|cc| (Dialect::C, cc.clone())));
        Ok(Compilers { toolchain, request, known })
    }

    /// For a target that is known without asking a compiler.
    pub fn none_for(target: Target) -> Compilers {
        let known = BTreeMap::from(Dialect::ALL.map(|dialect| (dialect, Known::default())));
        let toolchain = Toolchain::new(target, Machine::Target);
        Compilers { toolchain, request: Request::default(), known }
    }

    /// The inner error says why there is none.
    pub fn find(
        &self,
        host: &Host,
        options: &Options,
        dialect: Dialect,
    ) -> Result<Result<&Compiler>> {
        let Compilers { toolchain, request, known } = self;
        let search = CompilerSearch { host, options, machine: toolchain.machine, request, dialect };
        let found =
            known[&dialect].compiler.get(|| search.run(toolchain.compilers.get(&Dialect::C)))?;
        Ok(found.as_ref().map_err(Clone::clone))
    }

    /// The toolchain, with the other compilers and the archiver that `needs` asks for.
    pub fn complete(&self, host: &Host, options: &Options, needs: &Needs) -> Result<Toolchain> {
        let mut toolchain = self.toolchain.clone();
        for dialect in needs.dialects() {
            toolchain.compilers.insert(dialect, self.find(host, options, dialect)??.clone());
        }
        for dialect in needs.optional_languages.iter().map(|language| language.row().dialect) {
            if let Ok(found) = self.find(host, options, dialect)? {
                toolchain.compilers.insert(dialect, found.clone());
            }
        }
        if let Some(compiler) = toolchain.compilers.values().next().filter(|_| needs.archiver) {
            let named = match toolchain.machine {
                Machine::Target => named::program(host, options, opt::AR)?,
                Machine::Build => None,
            };
            let found =
                named.or_else(|| names::binutil(host, compiler, toolchain.target.cross, "ar"));
            toolchain.ar = found.ok_or_else(|| {
                Error::new("no archiver was found")
                    .help("install binutils, or name one with -Dar=PROGRAM")
            })?;
        }
        Ok(toolchain)
    }

    /// Answers checks, and so shows that the compiler works. With no checks it only shows that.
    pub fn check(
        &self,
        host: &Host,
        options: &Options,
        dialect: Dialect,
        checks: &[Check],
    ) -> Result<Vec<Answer>> {
        let machine = self.toolchain.machine;
        let (compiler, is_cross) =
            (self.find(host, options, dialect)??, self.toolchain.target.cross);
        let bench = Bench {
            compiler,
            only_include_dirs: if is_cross {
                cross::own_include_dirs(host, compiler)
            } else {
                None
            },
            dialect,
            flags: machine.compile_flags(language_of(dialect), options),
            link_flags: self.toolchain.check_link_flags(Linked::Program, options),
            links: machine == Machine::Build
                || options.get(opt::TRY_COMPILE_TYPE) == TryCompile::Executable,
        };
        let mut known = self.known[&dialect].answers.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = |check: &&Check| known.as_ref().is_none_or(|all| !all.contains_key(*check));
        let new: Vec<Check> = checks.iter().filter(is_new).cloned().collect();
        let answers = match *known {
            Some(_) => bench.ask(host, &new)?,
            None => {
                bench.answer(host, &new)?.map_err(|said| self.failure(options, &bench, &said))?
            }
        };
        let known = known.get_or_insert_default();
        known.extend(new.into_iter().zip(answers));
        Ok(checks.iter().map(|check| known[check].clone()).collect())
    }

    fn failure(&self, options: &Options, bench: &Bench, said: &str) -> Error {
        let (Toolchain { target, machine, .. }, Bench { compiler, dialect, .. }) =
            (&self.toolchain, bench);
        let name = compiler.words().join(" ");
        let error = Error::new(format!("{name} cannot build a {dialect} program: {said}"));
        let flags =
            [machine.compile_options(language_of(*dialect)), machine.link_options(Linked::Program)];
        let (cpu, triple) = (compiler.triple.cpu(), compiler.triple.multiarch());
        flags::blame(error, options, flags.concat()).help(match &target.sysroot {
            Some(root) => format!(
                "the sysroot {root} must hold the {dialect} library for {cpu}, with its headers"
            ),
            None if target.cross => format!(
                "install a cross compiler such as {triple}-gcc with its {dialect} library, or name \
                 a --sysroot"
            ),
            None => format!(
                "check that the {dialect} library's development files and a linker are installed"
            ),
        })
    }
}

fn for_target(
    host: &Host,
    options: &Options,
    request: &Request,
    cc: Option<&Compiler>,
    build: &Utf8Path,
) -> Result<Toolchain> {
    let target = &target::settle(host, options, request, cc)?;
    let mut toolchain = Toolchain::new(target.clone(), Machine::Target);
    for (name, file) in cross::escaping_links(host, target) {
        toolchain.sysroot_links.insert(format!("{LINKS_FOLDER}/{name}"), file);
        toolchain.sysroot_links_flag = Some(format!("-L{}", build.join(LINKS_FOLDER)));
    }
    if target.cross {
        toolchain.emulator = find_emulator(host, options, target)?;
        toolchain.clang_flags = flags::for_another_clang(options, target, cc);
        if let Some(cc) = cc {
            toolchain.target_link_flags = flags::for_target_links(host, options, target, cc);
        }
    } else {
        let named = request.gcc_toolchain.iter();
        toolchain.clang_flags.extend(named.map(|gcc| format!("--gcc-toolchain={gcc}")));
    }
    Ok(toolchain)
}

/// The emulator given, or qemu-user. A qemu that is not told where the target's libraries are
/// gets `-L`.
fn find_emulator(host: &Host, options: &Options, target: &Target) -> Result<Vec<String>> {
    let mut words = named::command(host, options, opt::EMULATOR)?;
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
