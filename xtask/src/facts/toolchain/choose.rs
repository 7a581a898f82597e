//! Choosing a host compiler, and pointing it at the target.

use camino::Utf8PathBuf;
use offconf_probes::compiler::{self, Compiler, Dialect, Family, Invocation, cross, gpu, names};
use offconf_probes::{Host, Triple, Verdict, llvm};

use super::flags::{Linked, Machine, blame, language_of};
use super::target::Request;
use crate::error::{Error, Result};
use crate::facts::named;
use crate::options::Options;

/// The search for the compiler of one dialect.
#[derive(Clone, Copy)]
pub(super) struct CompilerSearch<'a> {
    pub host: &'a Host,
    pub options: &'a Options,
    pub machine: Machine,
    pub request: &'a Request,
    pub dialect: Dialect,
}

enum Fault {
    Compiler(String),
    Flags(Error),
}

impl CompilerSearch<'_> {
    /// The compiler that the user named; else a twin of `cc`, or of a named C++ compiler; else a
    /// usual one. The inner error says why there is none, which a project may be able to live with.
    pub fn run(self, cc: Option<&Compiler>) -> Result<Result<Compiler>> {
        let CompilerSearch { options, machine, dialect, .. } = self;
        let option = machine.compiler_option(dialect);
        let found = match options.get(option).is_empty() {
            true => self.first_usable(cc)?,
            false if options.is_chosen(option) => Ok(self.named()??),
            false => self.named()?,
        };
        if let (Some(cc), Ok(found)) = (cc, &found)
            && found.triple.cpu() != cc.triple.cpu()
        {
            let says = |one: &Compiler| format!("{} builds for {}", one.driver, one.triple.cpu());
            let help =
                format!("name a {dialect} compiler for the same CPU with -D{option}=PROGRAM");
            return Err(Error::new(format!("{}, but {}", says(cc), says(found))).help(help));
        }
        Ok(found)
    }

    fn first_usable(self, cc: Option<&Compiler>) -> Result<Result<Compiler>> {
        let CompilerSearch { host, options, machine, dialect, .. } = self;
        let like = match cc {
            // A script may have no twin, where the compiler behind it does.
            Some(cc) => vec![cc.words(), vec![cc.driver.to_string()]],
            None => {
                Vec::from_iter(named::command(host, options, machine.compiler_option(Dialect::Cxx)))
            }
        };
        let twins = like.iter().flat_map(|words| names::twins(host, words, dialect));
        let mut rejected: Vec<(Vec<String>, String)> = Vec::new();
        let mut unlike = None;
        for words in twins.chain(self.usual()) {
            if rejected.iter().any(|(tried, _)| *tried == words) {
                continue;
            }
            match self.examine(&words)? {
                Ok(found) if cc.is_none_or(|cc| cc.family == found.family) => return Ok(Ok(found)),
                Ok(found) => unlike = unlike.or(Some(found)),
                // Going on to a compiler that takes the flags would hide a mistake in them.
                Err(Fault::Flags(error)) => return Ok(Err(error)),
                Err(Fault::Compiler(reason)) => rejected.push((words, reason)),
            }
        }
        Ok(unlike.ok_or_else(|| self.none_found(&rejected)))
    }

    fn named(self) -> Result<Result<Compiler>> {
        let CompilerSearch { host, options, dialect, .. } = self;
        let option = self.machine.compiler_option(dialect);
        let words = match named::command(host, options, option) {
            Ok(words) => words,
            Err(missing) => return Ok(Err(missing)),
        };
        Ok(self.examine(&words)?.map_err(|fault| match fault {
            Fault::Flags(error) => error,
            Fault::Compiler(reason) => {
                let (name, origin) = (words.join(" "), options.origin(option));
                let help =
                    format!("name another with -D{option}=PROGRAM, or name none to have one found");
                Error::new(format!("cannot use the {dialect} compiler {name} ({origin}): {reason}"))
                    .help(help)
            }
        }))
    }

    /// The commands to try when none is named. Each is looked for only when it is reached.
    fn usual(self) -> impl Iterator<Item = Vec<String>> {
        let CompilerSearch { host, dialect, .. } = self;
        let foreign = self.request.foreign().into_iter();
        let cross_gcc = foreign.filter_map(move |triple| cross::find_gcc(host, triple, dialect));
        let plain = match dialect {
            Dialect::C => ["cc", "gcc", "clang"],
            Dialect::Cxx => ["c++", "g++", "clang++"],
        };
        let plain = plain.into_iter().filter_map(|name| host.which(name));
        let clangs = std::iter::once(host).flat_map(llvm::clangs_on_path).flat_map(move |clang| {
            let words = vec![clang.path.into_string()];
            if dialect == Dialect::C { vec![words] } else { names::twins(host, &words, dialect) }
        });
        cross_gcc.chain(plain).map(|path| vec![path.into_string()]).chain(clangs)
    }

    /// Identifies a command as it will be used: pointed at the target, with the user's flags.
    fn examine(self, words: &[String]) -> Result<Result<Compiler, Fault>> {
        let CompilerSearch { options, request, machine, .. } = self;
        let mut words = words.to_vec();
        // Only clang takes --target, and flags for the target may fail until it is given.
        if request.foreign().is_some() || request.gcc_toolchain.is_some() {
            let bare = match self.identify(&words, &[], &[])? {
                Ok(bare) => bare,
                Err(reason) => return Ok(Err(Fault::Compiler(reason))),
            };
            if bare.family == Family::Clang {
                let other = request
                    .foreign()
                    .filter(|wanted| wanted.canonical() != bare.triple.canonical());
                let is_aimed =
                    words.iter().any(|word| word.starts_with("--target") || word == "-target");
                let other = other.filter(|_| !is_aimed);
                add(&mut words, other.map(|triple| format!("--target={}", triple.for_clang())));
                add(
                    &mut words,
                    request.gcc_toolchain.as_ref().map(|gcc| format!("--gcc-toolchain={gcc}")),
                );
            } else if let Some(reason) =
                self.wrong_cpu(&bare).filter(|_| !is_variant(&bare, request))
            {
                return Ok(Err(Fault::Compiler(reason)));
            }
        }
        add(&mut words, request.sysroot.as_ref().map(|root| format!("--sysroot={root}")));

        let flags = machine.compile_flags(language_of(self.dialect), options);
        let link_flags = machine.link_flags(Linked::Program, options);
        let mut found = self.identify(&words, &flags, &link_flags)?;
        if let Some(cure) = found.as_ref().ok().and_then(|it| self.gcc_with_headers(it, &flags)) {
            words.push(cure);
            found = self.identify(&words, &flags, &link_flags)?;
        }
        Ok(match found {
            Ok(found) => {
                self.wrong_cpu(&found).map_or(Ok(found), |reason| Err(Fault::Compiler(reason)))
            }
            Err(reason) if flags.is_empty() || self.identify(&words, &[], &[])?.is_err() => {
                Err(Fault::Compiler(reason))
            }
            Err(reason) => {
                let message = format!("{} fails with the flags given: {reason}", words.join(" "));
                let names = machine.compile_options(language_of(self.dialect));
                Err(Fault::Flags(blame(Error::new(message), options, names)))
            }
        })
    }

    fn identify(
        self,
        words: &[String],
        flags: &[String],
        link_flags: &[String],
    ) -> Result<Verdict<Compiler>> {
        let (path, args) = (words[0].as_ref(), &words[1..]);
        let invocation = Invocation { path, args, dialect: self.dialect, flags, link_flags };
        Ok(compiler::identify(self.host, invocation)?)
    }

    /// The flag for a clang++ that took a GCC with no C++ headers, unless the user chose that one.
    fn gcc_with_headers(self, found: &Compiler, flags: &[String]) -> Option<String> {
        let has_headers = |folder: &Utf8PathBuf| folder.iter().any(|part| part.contains("++"));
        let chooses = |flag: &String| flag.starts_with("--gcc-") || flag.starts_with("-nostdinc");
        if (found.family, self.dialect) != (Family::Clang, Dialect::Cxx)
            || found.include_dirs.iter().any(has_headers)
            || found.args.iter().chain(flags).any(chooses)
        {
            return None;
        }
        let own = found.library_dirs.iter().find(|it| self.host.is_file(&it.join("crtbegin.o")))?;
        gpu::gcc_with_headers(self.host, own, &found.version)
    }

    fn wrong_cpu(self, compiler: &Compiler) -> Option<String> {
        let (wanted, origin) = self.request.triple.as_ref()?;
        let has_abi = wanted.to_string().contains("-linux-");
        if compiler.triple.cpu() != wanted.cpu() {
            let (own, wanted) = (compiler.triple.cpu(), wanted.cpu());
            Some(format!("it builds for {own}, but {origin} asks for {wanted}"))
        } else if self.request.foreign().is_some()
            && has_abi
            && compiler.triple.canonical() != wanted.canonical()
        {
            Some(format!("it builds for {}, but {origin} asks for {wanted}", compiler.triple))
        } else {
            None
        }
    }

    fn none_found(self, rejected: &[(Vec<String>, String)]) -> Error {
        let (dialect, foreign) = (self.dialect, self.request.foreign());
        let purpose = match self.machine {
            Machine::Target => foreign.map(|triple| format!(" for {triple}")).unwrap_or_default(),
            Machine::Build => " for this machine, which runs the generators,".to_owned(),
        };
        let mut message = format!("no {dialect} compiler{purpose} was found");
        for (words, reason) in rejected {
            message += &format!("\n{}: {reason}", words.join(" "));
        }
        let usual = match foreign {
            Some(triple) if !Triple::known_cpus().any(|cpu| cpu == triple.cpu()) => {
                return Error::new(message).suggest(triple.cpu(), Triple::known_cpus());
            }
            Some(triple) => cross::usual_gcc(triple, dialect),
            None => dialect.gcc().to_owned(),
        };
        let option = self.machine.compiler_option(dialect);
        Error::new(message)
            .help(format!("install {usual} or clang, or name one with -D{option}=PROGRAM"))
    }
}

/// Whether a flag such as `-m32` could bring this gcc to the CPU asked for.
fn is_variant(gcc: &Compiler, request: &Request) -> bool {
    gcc.triple.cpu() == "x86_64" && request.foreign().is_some_and(|triple| triple.cpu() == "i686")
}

/// A twin comes with the flags of the compiler that it was made from.
fn add(words: &mut Vec<String>, flag: Option<String>) {
    words.extend(flag.filter(|flag| !words.contains(flag)));
}
