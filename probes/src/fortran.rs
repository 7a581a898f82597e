//! Fortran compilers: what they are, whether they work, and what their objects are linked with.

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::compiler::{Compiler, Family as HostFamily, diagnostics};
use crate::host::Command;
use crate::{Error, Host, Result, Triple, Verdict, Version, each};

/// What every driver links by itself, and the start of a Fortran program, which only that needs.
const NOT_RUNTIME: &[&str] = &["c", "gcc", "gcc_s", "gcc_eh", "Fortran_main"];

/// Uses the modules that come with the compiler, and calls its runtime.
const PROGRAM: &str = "program trial\n  use iso_c_binding\n  print *, c_int\nend program\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    Gnu,
    Flang,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fortran {
    /// The start of every command line.
    pub words: Vec<String>,
    pub family: Family,
    pub version: Version,
    pub triple: Triple,
    /// The programs that a compile runs.
    pub tools: Vec<String>,
    /// What a C or C++ compiler needs at the end of a link that has Fortran objects.
    pub runtime: Vec<String>,
}

impl Family {
    /// False if a module file is there and is another family's. Only gfortran gzips them.
    pub fn may_read(self, host: &Host, module: &Utf8Path) -> bool {
        let is_gzip = host.read_start(module, 2).map(|start| start == b"\x1f\x8b");
        is_gzip.ok().is_none_or(|is_gzip| is_gzip == (self == Family::Gnu))
    }

    pub fn name(self) -> &'static str {
        match self {
            Family::Gnu => "gfortran",
            Family::Flang => "flang",
        }
    }
}

/// The programs to try, in order: the one that belongs with `cc`, and then those on PATH.
pub fn usual(host: &Host, cc: Option<&Compiler>) -> Vec<Utf8PathBuf> {
    let mut all = Vec::new();
    if let Some(Compiler { driver, family, triple, .. }) = cc {
        let real = host.resolve(driver).unwrap_or_else(|| driver.clone());
        let names = match family {
            HostFamily::Gcc => {
                Vec::from_iter(real.file_name().map(|it| it.replace("gcc", "gfortran")))
            }
            HostFamily::Clang => vec!["flang".to_owned(), "flang-new".to_owned()],
        };
        all.extend(names.iter().map(|name| real.with_file_name(name)).filter(|it| *it != real));
        all.retain(|path| host.is_program(path));
        if triple.cpu() != Triple::native().cpu() {
            all.extend(host.which(&format!("{}-gfortran", triple.gnu())));
        }
    }
    all.extend(
        ["gfortran", "flang", "flang-new", "amdflang"].iter().filter_map(|it| host.which(it)),
    );
    if all.is_empty() {
        all.extend(host.var_paths("PATH").iter().flat_map(|folder| numbered_in(host, folder)));
    }
    all
}

/// Such as `gfortran-13` and `flang-new-19`, the newest first.
fn numbered_in(host: &Host, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let release = |name: &str| {
        let mut rests =
            ["gfortran-", "flang-", "flang-new-"].iter().filter_map(|it| name.strip_prefix(it));
        rests.find_map(|rest| rest.parse::<u32>().ok())
    };
    let names = host.list(folder).into_iter().filter(|name| release(name).is_some());
    names.sorted_by_key(|name| Reverse(release(name))).map(|name| folder.join(name)).collect()
}

/// Compiles a small program with `flags`, while the driver lists the jobs of its link.
pub fn identify(host: &Host, words: &[String], flags: &[String]) -> Result<Verdict<Fortran>> {
    let answer = host.remember(&format!("fortran {words:?} {flags:?}"), |host| {
        let scratch = host.scratch()?;
        std::fs::write(scratch.path().join("trial.f90"), PROGRAM).map_err(|error| {
            Error::Scratch { path: "trial.f90".into(), reason: error.to_string() }
        })?;
        let start = Command::new(&words[0]).args(&words[1..]).args(flags).folder(scratch.path());
        // The user's flags may be for sources in fixed form.
        let start = start.args(["-w", "-ffree-form", "trial.f90"]);
        let commands = [start.clone().args(["-c"]), start.args(["-###"])];
        let outputs = each(&commands, |command| diagnostics::run(host, command))?;
        let described = match outputs[0].succeeded() {
            true => describe(host, words, &outputs[1].stderr),
            false => {
                let said = diagnostics::cause(&outputs[0].stderr).unwrap_or("it printed nothing");
                Err(format!("it does not compile Fortran: {said}"))
            }
        };
        // A compiler that failed has not said which of its parts is missing.
        Ok(described.inspect_err(|_| host.mark_volatile()))
    });
    match answer {
        Err(Error::Start { reason, .. }) => Ok(Err(format!("it cannot be run: {reason}"))),
        answer => answer,
    }
}

fn describe(host: &Host, words: &[String], said: &str) -> Verdict<Fortran> {
    let flang = said.lines().find(|line| line.contains("flang") && line.contains(" version "));
    let flang = flang.and_then(|line| Some((Family::Flang, Version::after(" version ", line)?)));
    let gnu = || Some((Family::Gnu, Version::after("\ngcc version", said)?));
    let (family, version) = flang.or_else(gnu).ok_or("it is neither gfortran nor flang")?;

    let jobs: Vec<_> = diagnostics::jobs(said).collect();
    let (link, compiles) = jobs.split_last().ok_or("it lists no jobs under -###")?;
    let started = compiles.iter().filter_map(|job| host.which(job.first()?)).map(String::from);
    let own = words.iter().filter(|word| word.starts_with('/') && host.is_program(word.as_ref()));
    let target = said.lines().find_map(|line| line.strip_prefix("Target: "));
    Ok(Fortran {
        words: words.to_vec(),
        family,
        version,
        triple: target.map_or_else(Triple::native, Triple::new),
        tools: own.cloned().chain(started).unique().collect(),
        runtime: runtime(host, link),
    })
}

/// The libraries of a link, after the folders that they are found in.
fn runtime(host: &Host, link: &[String]) -> Vec<String> {
    let values = |flag| link.iter().filter_map(move |word| word.strip_prefix(flag));
    let names: Vec<_> = values("-l").filter(|name| !NOT_RUNTIME.contains(name)).unique().collect();
    let folder_of = |name: &&str| {
        let holds_it = |folder: &&str| {
            ["so", "a"].iter().any(|end| host.is_file(format!("{folder}/lib{name}.{end}").as_ref()))
        };
        host.resolve(values("-L").find(holds_it)?.as_ref())
    };
    let folders = names.iter().filter(|name| **name != "m").filter_map(folder_of).unique();
    let libraries = names.iter().map(|name| format!("-l{name}"));
    folders.map(|folder| format!("-L{folder}")).chain(libraries).collect()
}
