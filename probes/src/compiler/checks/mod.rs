//! Questions for a compiler, answered as CMake's `check_*` modules answer them.
//!
//! Checks share compiler runs only where sharing cannot change an answer ([`units`]), and a run
//! that fails is taken apart until each failure has one owner ([`session`]). No program is run.

mod evidence;
mod session;
mod source;
mod survey;
mod symbols;
mod units;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::{Compiler, Dialect, Family};
use crate::{Host, Result, Verdict};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Question {
    Header(String),
    Symbol(String),
    Function(String),
    Size(String),
    Flag(Vec<String>),
    LinkFlag(Vec<String>),
    Compiles(String),
    Links(String),
}

/// What a question is asked with.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Setting {
    pub headers: Vec<String>,
    /// For compiling and linking.
    pub flags: Vec<String>,
    /// For compiling alone, such as `-D` and `-I`.
    pub compile_flags: Vec<String>,
    /// What follows the objects in a link.
    pub link_flags: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Check {
    pub question: Question,
    pub setting: Setting,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Answer {
    Yes,
    Size(u64),
    /// With what the compiler said.
    No(String),
}

/// A compiler with the user's flags.
#[derive(Debug, Clone)]
pub struct Bench<'a> {
    pub compiler: &'a Compiler,
    pub dialect: Dialect,
    pub flags: Vec<String>,
    pub link_flags: Vec<String>,
    /// False for a target that cannot link programs.
    pub links: bool,
    /// What replaces the folders that the compiler searches unasked.
    pub only_include_dirs: Option<Vec<Utf8PathBuf>>,
}

impl Check {
    pub fn new(question: Question) -> Check {
        Check { question, setting: Setting::default() }
    }
}

impl Bench<'_> {
    /// An answer for each check, or what the compiler says when it cannot build any program at all.
    pub fn answer(&self, host: &Host, checks: &[Check]) -> Result<Verdict<Vec<Answer>>> {
        let answers = self.ask(host, checks)?;
        let shows_it_works = |(check, answer): (&Check, &Answer)| {
            check.setting.flags.is_empty()
                && check.setting.compile_flags.is_empty()
                && check.setting.link_flags.is_empty()
                && matches!(check.question, Question::Header(_) | Question::Symbol(_))
                && matches!(answer, Answer::Yes)
        };
        if checks.iter().zip(&answers).any(shows_it_works) || self.is_plainly_whole(host) {
            return Ok(Ok(answers));
        }
        let control = match (self.links, self.dialect) {
            (false, _) => Question::Flag(Vec::new()),
            (true, Dialect::C) => Question::Header("stdlib.h".to_owned()),
            (true, Dialect::Cxx) => Question::Header("cstdlib".to_owned()),
        };
        let both = [checks, &[Check::new(control)]].concat();
        Ok(match self.ask(host, &both)?.pop() {
            Some(Answer::No(said)) => Err(said),
            _ => Ok(answers),
        })
    }

    /// [`Bench::answer`] for a compiler that is known to work.
    ///
    /// All answers of one bench are remembered under one trail, since they rest on much the same
    /// files. Only the checks that are new are asked.
    pub fn ask(&self, host: &Host, checks: &[Check]) -> Result<Vec<Answer>> {
        type Known = BTreeMap<String, Answer>;
        if checks.is_empty() {
            return Ok(Vec::new());
        }
        let key = format!("checks {self:?}");
        let names: Vec<String> = checks.iter().map(|check| format!("{check:?}")).collect();
        let complete = |known: &Known| names.iter().all(|name| known.contains_key(name));
        let known = match host.recall(&key).filter(complete) {
            Some(known) => known,
            None => host.learn(&key, |host| {
                let mut known: Known = host.recall(&key).unwrap_or_default();
                let new: BTreeMap<_, _> = names
                    .iter()
                    .zip(checks)
                    .filter(|(name, _)| !known.contains_key(*name))
                    .collect();
                let (names, checks): (Vec<_>, Vec<_>) = new.into_iter().unzip();
                known.extend(names.into_iter().cloned().zip(session::run(host, self, &checks)?));
                Ok(known)
            })?,
        };
        Ok(names.iter().map(|name| known[name].clone()).collect())
    }

    fn include_dirs(&self) -> &[Utf8PathBuf] {
        self.only_include_dirs.as_ref().unwrap_or(&self.compiler.include_dirs)
    }

    /// Whether this is the system's own compiler, called bare, with every part that a program
    /// needs in its place. That spares a link, which takes longer than the rest of a configure.
    fn is_plainly_whole(&self, host: &Host) -> bool {
        let compiler = self.compiler;
        let has = |folders: &[Utf8PathBuf], name: &str| {
            folders.iter().any(|folder| host.is_file(&folder.join(name)))
        };
        let (header, library) = match self.dialect {
            Dialect::C => ("stdlib.h", "libc.so"),
            Dialect::Cxx => ("cstdlib", "libstdc++.so"),
        };
        let is_system = |path: &Utf8PathBuf| {
            host.resolve(path)
                .is_some_and(|real| real.starts_with("/usr/bin") || real.starts_with("/usr/lib"))
        };
        let assembles =
            compiler.family == Family::Clang || compiler.assembler.iter().any(is_system);
        compiler.args.is_empty()
            && self.flags.is_empty()
            && self.link_flags.is_empty()
            && compiler.triple.cpu() == crate::Triple::native().cpu()
            && is_system(&compiler.path)
            && assembles
            && compiler.linker.iter().any(is_system)
            && has(&compiler.include_dirs, header)
            && ["libgcc.a", "crt1.o", library].iter().all(|name| has(&compiler.library_dirs, name))
    }
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
