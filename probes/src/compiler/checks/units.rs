//! Which checks may share one translation unit and still get the answer that each would get alone.
//!
//! Checks with the same flags and the same headers may, since each adds only a function of its own.
//! So may the C library's headers, and flags that do not act on one another.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Answer, Bench, Check, Question, Setting, is_identifier, source};
use crate::Host;

/// Headers that ISO C, POSIX or glibc promise to compile on their own. Any other header gets a run
/// to itself, since it may lean on one that came before.
const SELF_CONTAINED: &str = "\
    alloca.h arpa/inet.h assert.h byteswap.h ctype.h dirent.h dlfcn.h elf.h endian.h errno.h \
    execinfo.h fcntl.h fenv.h float.h fnmatch.h getopt.h glob.h grp.h inttypes.h langinfo.h \
    libgen.h limits.h link.h locale.h malloc.h math.h memory.h netdb.h netinet/in.h netinet/tcp.h \
    poll.h pthread.h pwd.h regex.h sched.h semaphore.h setjmp.h signal.h spawn.h stdarg.h \
    stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h strings.h sys/auxv.h \
    sys/epoll.h sys/eventfd.h sys/file.h sys/ioctl.h sys/mman.h sys/param.h sys/prctl.h \
    sys/resource.h sys/select.h sys/socket.h sys/stat.h sys/statvfs.h sys/syscall.h sys/time.h \
    sys/times.h sys/types.h sys/uio.h sys/un.h sys/utsname.h sys/wait.h syslog.h termios.h time.h \
    sys/sysinfo.h unistd.h utime.h wchar.h wctype.h";

/// A folder that holds one of these belongs to the C library or to the compiler.
const SYSTEM_MARKS: &[&str] = &["features.h", "bits/types.h", "stdarg.h"];

/// `-f` flags that neither need another flag nor hide another's fault, without any `no-`.
const INDEPENDENT: &str = "\
    PIC PIE pic pie asynchronous-unwind-tables builtin color-diagnostics common data-sections \
    exceptions function-sections omit-frame-pointer plt rtti semantic-interposition \
    strict-aliasing unwind-tables visibility visibility-inlines-hidden wrapv";

/// With fewer units than this, parsing them first costs more than merging them saves.
const FEWEST_SCREENS: usize = 3;

/// Checks, by index, that are compiled together.
#[derive(Debug, Clone)]
pub struct Unit {
    pub checks: Vec<usize>,
    /// Its object shares no link with others.
    pub links_alone: bool,
}

/// Which other checks a check may be compiled with.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum SharedWith {
    SameHeaders(Vec<String>),
    /// Flags of one class, no two of them the same flag.
    Flags(&'static str, usize),
    /// It holds the index of the check.
    Nothing(usize),
}

impl Unit {
    /// One unit for each of its checks.
    pub fn split(&self) -> impl Iterator<Item = Unit> {
        self.checks.iter().map(|index| Unit { checks: vec![*index], links_alone: self.links_alone })
    }

    /// What is left of it once some checks have their answers.
    pub fn without(&self, answered: &[(usize, Answer)]) -> Option<Unit> {
        let is_open = |index: &usize| answered.iter().all(|(own, _)| own != index);
        let checks: Vec<_> = self.checks.iter().copied().filter(is_open).collect();
        if checks.is_empty() { None } else { Some(Unit { checks, links_alone: self.links_alone }) }
    }
}

/// How each check will be asked.
#[derive(Default)]
pub struct Plan {
    /// Those that need no compiler.
    pub answers: Vec<(usize, Answer)>,
    /// Checks on the C library's headers that need only be parsed apart. Those that pass can then
    /// be compiled and linked together, which saves half of each run.
    pub screens: Vec<Unit>,
    /// Those that can be merged as they are.
    pub screened: Vec<usize>,
    pub units: Vec<Unit>,
}

pub fn plan(host: &Host, bench: &Bench, checks: &[&Check]) -> Plan {
    let (mut plan, mut groups) = (Plan::default(), BTreeMap::<_, Vec<usize>>::new());
    let mut namesakes = BTreeMap::<_, usize>::new();
    for (index, check) in checks.iter().enumerate() {
        let headers = source::headers(check, bench.dialect);
        if let Some(header) = missing_header(host, bench, &check.setting, &headers) {
            plan.answers.push((index, Answer::No(format!("{header} is in no include folder"))));
            continue;
        }
        let shared_with = match &check.question {
            Question::Size(name) if !is_plain_type(name) => SharedWith::Nothing(index),
            Question::Header(_)
            | Question::Symbol(_)
            | Question::Size(_)
            | Question::Function(_) => SharedWith::SameHeaders(headers),
            Question::Flag(words) => match flag_class(words) {
                Some((class, name)) => {
                    let earlier =
                        namesakes.entry(name).and_modify(|count| *count += 1).or_default();
                    SharedWith::Flags(class, *earlier)
                }
                None => SharedWith::Nothing(index),
            },
            Question::LinkFlag(_) | Question::Compiles(_) | Question::Links(_) => {
                SharedWith::Nothing(index)
            }
        };
        let setting = &check.setting;
        let key = (shared_with, compile_flags(bench, check), &setting.flags, &setting.link_flags);
        groups.entry(key).or_default().push(index);
    }

    for ((shared_with, ..), group) in groups {
        let Check { question, setting } = checks[group[0]];
        let only_defines = || {
            setting.flags.iter().chain(&setting.compile_flags).all(|flag| flag.starts_with("-D"))
        };
        let is_system = matches!(&shared_with, SharedWith::SameHeaders(headers) if !headers.is_empty()
            && only_defines()
            && headers.iter().all(|header| is_self_contained(host, bench, header)));
        let only_headers =
            group.iter().all(|index| matches!(checks[*index].question, Question::Header(_)));
        let links_alone = matches!(question, Question::LinkFlag(_) | Question::Links(_));
        match (is_system, only_headers) {
            (true, true) => plan.screened.extend(group),
            (true, false) => plan.screens.push(Unit { checks: group, links_alone }),
            (false, _) => plan.units.push(Unit { checks: group, links_alone }),
        }
    }
    if plan.screens.len() < FEWEST_SCREENS {
        plan.units.append(&mut plan.screens);
    }
    plan
}

/// Takes the symbols out of `screens`, as one unit for each set of flags that has several headers.
/// Gives those units, and what is left to screen.
pub fn surveys(bench: &Bench, checks: &[&Check], screens: Vec<Unit>) -> (Vec<Unit>, Vec<Unit>) {
    let (mut surveys, mut others) = (Vec::new(), Vec::new());
    let mut groups = BTreeMap::<_, Vec<Unit>>::new();
    for unit in screens {
        let is_plain = |index: &usize| {
            symbol_of(checks[*index]).is_some()
                || matches!(checks[*index].question, Question::Header(_))
        };
        match unit.checks.iter().find(|index| symbol_of(checks[**index]).is_some()) {
            Some(index) if unit.checks.iter().all(is_plain) => {
                groups.entry(compile_flags(bench, checks[*index])).or_default().push(unit);
            }
            _ => others.push(unit),
        }
    }
    for units in groups.into_values() {
        if units.len() < FEWEST_SCREENS {
            others.extend(units);
        } else {
            let checks = units.into_iter().flat_map(|unit| unit.checks).collect();
            surveys.push(Unit { checks, links_alone: false });
        }
    }
    (surveys, others)
}

/// One unit for the checks of each setting.
pub fn by_headers(checks: &[&Check], indices: Vec<usize>) -> Vec<Unit> {
    let mut units: Vec<Unit> = Vec::new();
    for index in indices {
        match units.iter_mut().find(|unit| checks[unit.checks[0]].setting == checks[index].setting)
        {
            Some(unit) => unit.checks.push(index),
            None => units.push(Unit { checks: vec![index], links_alone: false }),
        }
    }
    units
}

/// The name that a check asks for, if it is a plain symbol.
pub fn symbol_of(check: &Check) -> Option<&str> {
    match &check.question {
        Question::Symbol(name) if is_identifier(name) => Some(name),
        _ => None,
    }
}

/// Where the compiler finds the headers of a check.
pub fn header_files(host: &Host, bench: &Bench, check: &Check) -> Vec<Utf8PathBuf> {
    let file = |header: &String| Some(folder_of(host, bench.include_dirs(), header)?.join(header));
    check.setting.headers.iter().filter_map(file).collect()
}

/// One unit for all the screened checks that have the same flags.
pub fn merge(bench: &Bench, checks: &[&Check], screened: Vec<usize>) -> Vec<Unit> {
    let mut groups = BTreeMap::<_, Vec<usize>>::new();
    for index in screened {
        let setting = &checks[index].setting;
        let key = (compile_flags(bench, checks[index]), &setting.flags, &setting.link_flags);
        groups.entry(key).or_default().push(index);
    }
    groups.into_values().map(|checks| Unit { checks, links_alone: false }).collect()
}

/// The user's flags and the check's. As in CMake, a symbol is looked up without the user's
/// `-Werror`, since taking a function's address as data is worth a warning.
pub fn compile_flags(bench: &Bench, check: &Check) -> Vec<String> {
    let is_lenient = matches!(check.question, Question::Symbol(_));
    let is_strict = |flag: &str| flag.starts_with("-Werror") || flag == "-pedantic-errors";
    let own = bench.flags.iter().filter(|flag| !(is_lenient && is_strict(flag)));
    let mut flags: Vec<String> =
        own.chain(&check.setting.flags).chain(&check.setting.compile_flags).cloned().collect();
    if let Some(folders) = &bench.only_include_dirs {
        flags.push("-nostdinc".to_owned());
        flags.extend(folders.iter().map(|folder| format!("-isystem{folder}")));
    }
    flags
}

/// A header that no include folder holds, when the flags leave no doubt about the folders.
fn missing_header<'a>(
    host: &Host,
    bench: &Bench,
    setting: &Setting,
    headers: &'a [String],
) -> Option<&'a String> {
    let flags = || setting.flags.iter().chain(&setting.compile_flags);
    let is_known = |flag: &String| flag.starts_with("-D") || flag.starts_with("-I/");
    if bench.include_dirs().is_empty() || !flags().all(is_known) {
        return None;
    }
    let own = flags().filter_map(|flag| flag.strip_prefix("-I")).map(Utf8PathBuf::from);
    let folders: Vec<_> = own.chain(bench.include_dirs().iter().cloned()).collect();
    headers.iter().find(|header| folder_of(host, &folders, header).is_none())
}

fn folder_of<'a>(host: &Host, folders: &'a [Utf8PathBuf], header: &str) -> Option<&'a Utf8Path> {
    folders.iter().find(|folder| host.is_file(&folder.join(header))).map(AsRef::as_ref)
}

fn is_self_contained(host: &Host, bench: &Bench, header: &str) -> bool {
    SELF_CONTAINED.split(' ').any(|known| known == header)
        && folder_of(host, bench.include_dirs(), header)
            .is_some_and(|folder| SYSTEM_MARKS.iter().any(|mark| host.is_file(&folder.join(mark))))
}

/// A mistake in such a name cannot spill into the text that follows it.
fn is_plain_type(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "_ *:".contains(c))
}

/// The class of flags that this one may be tried with, and its name without `no-` or a value.
fn flag_class(words: &[String]) -> Option<(&'static str, &str)> {
    let [flag] = words else { return None };
    let classes = [
        ("-Werror=", "errors"),
        ("-Wno-", "silences"),
        ("-W", "plain"),
        ("-fno-", "plain"),
        ("-f", "plain"),
    ];
    let (rest, class) =
        classes.iter().find_map(|(prefix, class)| Some((flag.strip_prefix(prefix)?, *class)))?;
    let name = rest.split('=').next()?;
    // gcc takes -Wformat-security only after -Wformat, and the others govern diagnostics themselves.
    let entangled = ["format-", "error", "unknown", "command-line", "ignored", "everything", ","];
    let is_independent = match flag.starts_with("-f") {
        true => INDEPENDENT.split(' ').any(|known| known == name),
        false => !entangled.iter().any(|part| rest.contains(part)),
    };
    if is_independent { Some((class, name)) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::{Command, Environment};

    #[test]
    fn each_listed_header_does_compile_alone() {
        let host = Host::new(Environment::current());
        let scratch = host.scratch().unwrap();
        let mut command = Command::new(host.which("gcc").unwrap()).folder(scratch.path());
        for (index, header) in SELF_CONTAINED.split(' ').enumerate() {
            let file = format!("{index}.c");
            std::fs::write(scratch.path().join(&file), format!("#include <{header}>\n")).unwrap();
            command = command.args([file]);
        }
        let output = host.run(&command.args(["-std=c99", "-fsyntax-only"])).unwrap();
        assert!(output.succeeded(), "{}", output.stderr);
    }
}
