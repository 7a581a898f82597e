//! Choosing the C and C++ compilers, and pointing them at the target.

use offconf_probes::compiler::{self, Compiler, Dialect, Family, Invocation, cross, names};
use offconf_probes::{Triple, Verdict, llvm};

use super::flags::{Linked, Machine};
use super::target::Request;
use super::{language, missing};
use crate::error::{Error, Result};
use crate::facts::Inquiry;
use crate::manifest::Manifest;
use crate::manifest::sources::Language;

/// nvcc needs a C++ compiler too.
const CXX_LANGUAGES: [Language; 2] = [Language::Cxx, Language::Cuda];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    None,
    /// Tests and searches use one if there is one.
    Wanted,
    Required,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Needs {
    pub c: Need,
    pub cxx: Need,
}

impl Needs {
    pub fn of(manifest: &Manifest) -> Needs {
        let may_use_cxx = CXX_LANGUAGES.into_iter().any(|language| manifest.uses(language));
        Needs {
            c: if requires(manifest, Dialect::C) { Need::Required } else { Need::Wanted },
            cxx: match (requires(manifest, Dialect::Cxx), may_use_cxx) {
                (true, _) => Need::Required,
                (false, true) => Need::Wanted,
                (false, false) => Need::None,
            },
        }
    }
}

/// Whether the project cannot do without this compiler. Sources whose condition is still open do
/// not count.
pub fn requires(manifest: &Manifest, dialect: Dialect) -> bool {
    match dialect {
        Dialect::C => !manifest.targets.is_empty() || !manifest.checks.list.is_empty(),
        Dialect::Cxx => {
            manifest.checks.need(Dialect::Cxx)
                || CXX_LANGUAGES.into_iter().any(|language| manifest.surely_uses(language))
        }
    }
}

/// The search for the compiler of one language.
#[derive(Clone, Copy)]
struct Hunt<'a> {
    inquiry: Inquiry<'a>,
    machine: Machine,
    request: &'a Request,
    dialect: Dialect,
}

pub(super) fn find(
    inquiry: Inquiry,
    machine: Machine,
    request: &Request,
    needs: Needs,
) -> Result<(Option<Compiler>, Option<Compiler>)> {
    let c = Hunt { inquiry, machine, request, dialect: Dialect::C };
    let cxx = Hunt { dialect: Dialect::Cxx, ..c };
    let named_cxx = names::locate(inquiry.host, &inquiry.options.words(&cxx.option()));
    let Some(cc) = c.find(needs.c, &[named_cxx.unwrap_or_default()], None)? else {
        return Ok((None, None));
    };
    // A script may have no twin, where the compiler behind it does.
    let like = [cc.words(), vec![cc.driver.to_string()]];
    let found = cxx.find(needs.cxx, &like, Some(&cc))?;
    if let Some(found) = found.as_ref().filter(|found| found.triple.cpu() != cc.triple.cpu()) {
        let says = |one: &Compiler| format!("{} builds for {}", one.driver, one.triple.cpu());
        return Err(Error::new(format!("{}, but {}", says(&cc), says(found))).help(format!(
            "name a C++ compiler for the same CPU with -D{}=PROGRAM",
            cxx.option()
        )));
    }
    Ok((Some(cc), found))
}

impl Hunt<'_> {
    fn option(self) -> String {
        self.machine.option(if self.dialect == Dialect::C { "cc" } else { "cxx" })
    }

    fn title(self) -> String {
        self.dialect.name().to_uppercase()
    }

    /// The compiler that the user named; else a twin of one of `like`; else a usual one.
    fn find(
        self,
        need: Need,
        like: &[Vec<String>],
        cc: Option<&Compiler>,
    ) -> Result<Option<Compiler>> {
        let Inquiry { host, options, .. } = self.inquiry;
        if need == Need::None {
            return Ok(None);
        }
        let option = self.option();
        if options.text(&option).is_some() {
            return match self.named(&option)? {
                Err(_) if need == Need::Wanted && !options.is_chosen(&option) => Ok(None),
                verdict => verdict.map(Some),
            };
        }
        let twins = like.iter().flat_map(|words| names::twins(host, words, self.dialect));
        let mut rejected: Vec<(Vec<String>, String)> = Vec::new();
        let mut unlike = None;
        for words in twins.map(Ok).chain(self.usual()) {
            let words = words?;
            if rejected.iter().any(|(tried, _)| *tried == words) {
                continue;
            }
            match self.examine(&words)? {
                Ok(found) if cc.is_none_or(|cc| cc.family == found.family) => {
                    return Ok(Some(found));
                }
                Ok(found) => unlike = unlike.or(Some(found)),
                // Going on to a compiler that takes the flags would hide a mistake in them.
                Err(Fault::Flags(_)) if need == Need::Wanted => return Ok(None),
                Err(Fault::Flags(error)) => return Err(error),
                Err(Fault::Compiler(reason)) => rejected.push((words, reason)),
            }
        }
        match unlike {
            None if need == Need::Required => Err(self.none_found(&rejected)?),
            found => Ok(found),
        }
    }

    /// The outer error is a probe that got no answer.
    fn named(self, option: &str) -> Result<Result<Compiler>> {
        let Inquiry { host, options, .. } = self.inquiry;
        let words = match names::locate(host, &options.words(option)) {
            Ok(words) if !words.is_empty() => words,
            other => return Ok(Err(missing(options, option, &other.err().unwrap_or_default()))),
        };
        Ok(self.examine(&words)?.map_err(|fault| match fault {
            Fault::Flags(error) => error,
            Fault::Compiler(reason) => {
                let (name, origin) = (words.join(" "), options.origin(option));
                Error::new(format!(
                    "cannot use the {} compiler {name} ({origin}): {reason}",
                    self.title()
                ))
                .help(format!(
                    "name another with -D{option}=PROGRAM, or name none to have one found"
                ))
            }
        }))
    }

    /// The commands to try when none is named. Each is looked for only when it is reached.
    fn usual(self) -> impl Iterator<Item = Result<Vec<String>>> {
        let Hunt { inquiry: Inquiry { host, .. }, dialect, .. } = self;
        let foreign = self.request.foreign();
        let cross_gcc = foreign.into_iter().filter_map(move |triple| {
            cross::find_gcc(host, triple, dialect).map_err(Error::from).transpose()
        });
        let plain =
            if dialect == Dialect::C { ["cc", "gcc", "clang"] } else { ["c++", "g++", "clang++"] };
        let plain = plain.into_iter().filter_map(|name| host.which(name)).map(Ok);
        let clangs = std::iter::once(host).flat_map(llvm::clangs_on_path).flat_map(move |clang| {
            let words = vec![clang.path.into_string()];
            if dialect == Dialect::C { vec![words] } else { names::twins(host, &words, dialect) }
        });
        cross_gcc
            .chain(plain)
            .map(|path| path.map(|path| vec![path.into_string()]))
            .chain(clangs.map(Ok))
    }

    /// Identifies a command as it will be used: pointed at the target, with the user's flags.
    fn examine(self, words: &[String]) -> Result<Result<Compiler, Fault>> {
        let Hunt { inquiry: Inquiry { options, .. }, request, machine, .. } = self;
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

        let flags = machine.compile_flags(language(self.dialect), options);
        let link_flags = machine.link_flags(Linked::Program, options);
        Ok(match self.identify(&words, &flags, &link_flags)? {
            Ok(found) => {
                self.wrong_cpu(&found).map_or(Ok(found), |reason| Err(Fault::Compiler(reason)))
            }
            Err(reason) if flags.is_empty() || self.identify(&words, &[], &[])?.is_err() => {
                Err(Fault::Compiler(reason))
            }
            Err(reason) => {
                let message = format!("{} fails with the flags given: {reason}", words.join(" "));
                let names = machine.compile_options(language(self.dialect));
                Err(Fault::Flags(super::flags::blame(Error::new(message), options, &names)))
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
        Ok(compiler::identify(self.inquiry.host, invocation)?)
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

    fn none_found(self, rejected: &[(Vec<String>, String)]) -> Result<Error> {
        let (title, option) = (self.title(), self.option());
        let foreign = self.request.foreign();
        let purpose = match self.machine {
            Machine::Target => foreign.map(|triple| format!(" for {triple}")).unwrap_or_default(),
            Machine::Build => " for this machine, which runs the generators,".to_owned(),
        };
        let mut message = format!("no {title} compiler{purpose} was found");
        message.extend(
            rejected.iter().map(|(words, reason)| format!("\n{}: {reason}", words.join(" "))),
        );
        let error = Error::new(message);
        let usual = match foreign {
            Some(triple) if !Triple::known_cpus().any(|cpu| cpu == triple.cpu()) => {
                return Ok(error.suggest(triple.cpu(), Triple::known_cpus()));
            }
            Some(triple) => cross::usual_gcc(self.inquiry.host, triple, self.dialect)?,
            None => (if self.dialect == Dialect::C { "gcc" } else { "g++" }).to_owned(),
        };
        Ok(error.help(format!("install {usual} or clang, or name one with -D{option}=PROGRAM")))
    }
}

enum Fault {
    Compiler(String),
    Flags(Error),
}

/// Whether a flag such as `-m32` could bring this gcc to the CPU asked for.
fn is_variant(gcc: &Compiler, request: &Request) -> bool {
    gcc.triple.cpu() == "x86_64" && request.foreign().is_some_and(|triple| triple.cpu() == "i686")
}

/// A twin comes with the flags of the compiler that it was made from.
fn add(words: &mut Vec<String>, flag: Option<String>) {
    words.extend(flag.filter(|flag| !words.contains(flag)));
}
