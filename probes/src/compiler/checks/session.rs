//! Compiling units and linking their objects until every check has its answer.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use itertools::Itertools;

use super::evidence::Evidence;
use super::survey::{self, Finding};
use super::symbols::Symbols;
use super::units::{self, Plan, Unit};
use super::{Answer, Bench, Check, Question, source};
use crate::compiler::{Dialect, Family, diagnostics};
use crate::host::{Command, Output};
use crate::search::each;
use crate::{Error, Host, Result};

struct Session<'a> {
    host: &'a Host,
    bench: &'a Bench<'a>,
    checks: &'a [&'a Check],
    folder: &'a Path,
    files_made: AtomicUsize,
    evidence: Evidence,
}

/// A unit that compiled.
#[derive(Clone)]
struct Object {
    unit: Unit,
    file: String,
    /// Unknown if it holds no machine code yet.
    undefined: Option<Vec<String>>,
}

/// What one run settled, and what it left to do.
#[derive(Default)]
struct Progress {
    answers: Vec<(usize, Answer)>,
    /// Symbols that a survey left to their own headers.
    unclear: Vec<usize>,
    screened: Vec<usize>,
    to_compile: Vec<Unit>,
    to_link: Vec<Object>,
}

pub fn run(host: &Host, bench: &Bench, checks: &[&Check]) -> Result<Vec<Answer>> {
    let scratch = host.scratch()?;
    let session = Session {
        host,
        bench,
        checks,
        folder: scratch.path(),
        files_made: AtomicUsize::new(0),
        evidence: Evidence::default(),
    };
    let Plan { answers, screens, screened, units } = units::plan(host, bench, checks);
    let mut all = Progress { answers, screened, to_compile: units, ..Progress::default() };
    let (surveys, others) = units::surveys(bench, checks, screens);
    let first: Vec<_> =
        surveys.iter().map(|it| (it, true)).chain(others.iter().map(|it| (it, false))).collect();
    let start = |(unit, is_survey): &(&Unit, bool)| match is_survey {
        true => session.survey(unit),
        false => session.screen(unit),
    };
    each(&first, start)?.into_iter().for_each(|step| all.add(step));
    let unclear = units::by_headers(checks, std::mem::take(&mut all.unclear));
    each(&unclear, |unit| session.screen(unit))?.into_iter().for_each(|step| all.add(step));
    // These are the largest, so they start first.
    all.to_compile.splice(0..0, units::merge(bench, checks, std::mem::take(&mut all.screened)));
    while !all.to_compile.is_empty() || !all.to_link.is_empty() {
        let steps = match std::mem::take(&mut all.to_compile) {
            units if !units.is_empty() => each(&units, |unit| session.compile(unit))?,
            _ => each(&session.pools(std::mem::take(&mut all.to_link)), |pool| session.link(pool))?,
        };
        steps.into_iter().for_each(|step| all.add(step));
    }
    session.evidence.record(host, bench, checks, scratch.path());
    all.answers.sort_by_key(|(index, _)| *index);
    Ok(all.answers.into_iter().map(|(_, answer)| answer).collect())
}

impl Progress {
    fn answered(answers: Vec<(usize, Answer)>) -> Progress {
        Progress { answers, ..Progress::default() }
    }

    fn add(&mut self, other: Progress) {
        self.answers.extend(other.answers);
        self.unclear.extend(other.unclear);
        self.screened.extend(other.screened);
        self.to_compile.extend(other.to_compile);
        self.to_link.extend(other.to_link);
    }
}

impl Session<'_> {
    /// Runs the compiler on the source of a unit.
    fn translate(&self, unit: &Unit, action: &[&str]) -> Result<Output> {
        let checks = unit.checks.iter().map(|index| (*index, self.checks[*index]));
        self.translate_text(unit, source::program(checks, self.bench.dialect), action)
    }

    fn translate_text(&self, unit: &Unit, text: String, action: &[&str]) -> Result<Output> {
        let file = self.new_file(if self.bench.dialect == Dialect::C { "c" } else { "cpp" });
        std::fs::write(self.folder.join(&file), &text).map_err(|error| Error::Scratch {
            path: self.folder.join(&file).to_string_lossy().as_ref().into(),
            reason: error.to_string(),
        })?;
        let command =
            (self.start().args(units::compile_flags(self.bench, self.checks[unit.checks[0]])))
                .args(unit.checks.iter().flat_map(|index| tried_flags(self.checks[*index])))
                .args(["-H", &file])
                .args(action);
        let output = self.run(&command)?;
        self.evidence.compiled(&output);
        if !output.succeeded() {
            self.host.note(&format!("{file} was:\n{text}"));
        }
        Ok(output)
    }

    /// Preprocesses the headers of many symbols together, and settles those that the text shows.
    fn survey(&self, unit: &Unit) -> Result<Progress> {
        let is_symbol = |index: &usize| units::symbol_of(self.checks[*index]).is_some();
        let (symbols, headers): (Vec<_>, Vec<_>) = unit.checks.iter().copied().partition(is_symbol);
        let unit = &Unit { checks: symbols, links_alone: false };
        let mut progress = Progress { screened: headers, ..Progress::default() };
        let checks = || unit.checks.iter().map(|index| self.checks[*index]);
        let file = self.new_file("i");
        let text = source::includes(checks().flat_map(|check| &check.setting.headers).unique());
        let output = self.translate_text(unit, text, &["-E", "-dD", "-o", &file])?;
        let (true, Ok(bytes)) = (output.succeeded(), std::fs::read(self.folder.join(file))) else {
            return Ok(Progress { unclear: unit.checks.clone(), ..progress });
        };
        let wanted: Vec<_> = checks()
            .map(|check| {
                (
                    units::symbol_of(check).unwrap_or_default(),
                    units::header_files(self.host, self.bench, check),
                )
            })
            .collect();
        let findings = survey::read(&String::from_utf8_lossy(&bytes), &wanted);
        for ((index, finding), (name, _)) in unit.checks.iter().zip(findings).zip(&wanted) {
            match finding {
                Finding::Present => progress.screened.push(*index),
                Finding::Unclear => progress.unclear.push(*index),
                Finding::Absent => {
                    progress.answers.push((*index, Answer::No(format!("'{name}' is undeclared"))));
                }
            }
        }
        Ok(progress)
    }

    /// Parses a unit. An error in one check's function hides none in the next, so one run judges all.
    fn screen(&self, unit: &Unit) -> Result<Progress> {
        let output = self.translate(unit, &["-fsyntax-only"])?;
        let mut progress = Progress::answered(self.blame(unit, &output));
        let mut errors =
            diagnostics::messages(&output.stderr).filter(|line| diagnostics::is_error(line));
        let is_explained =
            !progress.answers.is_empty() && errors.all(|line| source::owner(line).is_some());
        match unit.without(&progress.answers) {
            Some(rest) if output.succeeded() || is_explained => progress.screened = rest.checks,
            rest => progress.to_compile.extend(rest),
        }
        Ok(progress)
    }

    fn compile(&self, unit: &Unit) -> Result<Progress> {
        let (first, object) = (unit.checks[0], self.new_file("o"));
        let output = self.translate(unit, &["-c", "-o", &object])?;
        let is_flag = matches!(self.checks[first].question, Question::Flag(_));
        let mut said =
            diagnostics::messages(&output.stderr).filter(|line| !self.is_about_users_flag(line));
        let failure = match unit.checks.len() {
            _ if !output.succeeded() => diagnostics::cause(&output.stderr),
            1 if is_flag => said.find(|line| diagnostics::is_refusal(line)),
            // Flags that are tried together must pass in silence.
            _ if is_flag => said.next(),
            _ => None,
        };
        let Some(failure) = failure else { return Ok(self.compiled(unit, object)) };
        if unit.checks.len() == 1 {
            return Ok(Progress::answered(vec![(first, Answer::No(failure.to_owned()))]));
        }
        let mut progress = Progress::answered(self.blame(unit, &output));
        match unit.without(&progress.answers) {
            _ if progress.answers.is_empty() => progress.to_compile.extend(unit.split()),
            Some(rest) => progress.add(self.compile(&rest)?),
            None => {}
        }
        Ok(progress)
    }

    /// The checks that the compiler's words show to fail, whatever else is in the unit.
    fn blame(&self, unit: &Unit, output: &Output) -> Vec<(usize, Answer)> {
        let lines = diagnostics::messages(&output.stderr);
        let fault = |index: usize| match tried_flags(self.checks[index]) {
            // gcc mentions an unknown -Wno-x only when something else is wrong.
            [flag] if flag.starts_with("-Wno-") && self.bench.compiler.family == Family::Gcc => {
                None
            }
            [flag] => lines.clone().find(|line| {
                diagnostics::is_refusal(line) && diagnostics::quoted(line) == Some(flag)
            }),
            _ => lines
                .clone()
                .find(|line| diagnostics::is_error(line) && source::owner(line) == Some(index)),
        };
        let blamed = |index: &usize| Some((*index, Answer::No(fault(*index)?.to_owned())));
        unit.checks.iter().filter_map(blamed).collect()
    }

    fn compiled(&self, unit: &Unit, file: String) -> Progress {
        let Ok(bytes) = std::fs::read(self.folder.join(&file)) else {
            let none = |index: &usize| (*index, Answer::No("no object file was made".to_owned()));
            return Progress::answered(unit.checks.iter().map(none).collect());
        };
        let only_compiles = matches!(self.checks[unit.checks[0]].question, Question::Compiles(_));
        if only_compiles || !self.bench.links {
            return Progress::answered(self.passed(unit, &bytes).collect());
        }
        let symbols = Symbols::of(&bytes);
        // What a header defines must not make up for what another check lacks, and the flags of
        // objects that are optimised at link time would act on one another.
        let mut unit = unit.clone();
        unit.links_alone |= symbols.as_ref().is_none_or(|symbols| symbols.defines_any);
        let undefined = symbols.map(|symbols| symbols.undefined);
        Progress { to_link: vec![Object { unit, file, undefined }], ..Progress::default() }
    }

    fn passed(&self, unit: &Unit, binary: &[u8]) -> impl Iterator<Item = (usize, Answer)> {
        unit.checks.iter().map(|index| {
            let answer = match self.checks[*index].question {
                Question::Size(_) => source::size_in(binary, *index).map_or_else(
                    || Answer::No("the output holds no size".to_owned()),
                    Answer::Size,
                ),
                _ => Answer::Yes,
            };
            (*index, answer)
        })
    }

    /// The objects in groups that can be linked as one program.
    fn pools(&self, objects: Vec<Object>) -> Vec<Vec<Object>> {
        let mut pools = BTreeMap::<_, Vec<Object>>::new();
        for object in objects {
            let first = object.unit.checks[0];
            let setting = &self.checks[first].setting;
            let key =
                (object.unit.links_alone.then_some(first), &setting.flags, &setting.link_flags);
            pools.entry(key).or_default().push(object);
        }
        pools.into_values().collect()
    }

    fn link(&self, pool: &[Object]) -> Result<Progress> {
        let first = pool[0].unit.checks[0];
        let Check { question, setting } = self.checks[first];
        let tried = if let Question::LinkFlag(words) = question { &words[..] } else { &[] };
        let program = self.new_file("out");
        let command = (self.start().args(&self.bench.flags).args(&setting.flags))
            .args(self.bench.link_flags.iter().chain(tried))
            .args(pool.iter().map(|object| &object.file))
            .args(["-o", &program, "-Wl,-t"])
            .args(&setting.link_flags);
        let output = self.run(&command)?;
        self.evidence.linked(&output);

        let is_ignored = |line: &&str| {
            let names_it = tried.iter().any(|flag| line.contains(flag.as_str()));
            let ignores = line.contains("warning: ") && names_it && line.contains(" ignored");
            !tried.is_empty()
                && !self.is_about_users_flag(line)
                && (ignores || diagnostics::is_refusal(line))
        };
        let failure = match output.succeeded() {
            true => output.stderr.lines().find(is_ignored),
            false => diagnostics::cause(&output.stderr),
        };
        Ok(match (failure, pool) {
            (None, _) => {
                let binary = std::fs::read(self.folder.join(program)).unwrap_or_default();
                Progress::answered(
                    pool.iter().flat_map(|object| self.passed(&object.unit, &binary)).collect(),
                )
            }
            (Some(failure), [only]) if only.unit.checks.len() == 1 => {
                Progress::answered(vec![(first, Answer::No(failure.to_owned()))])
            }
            (Some(_), _) => self.take_apart(pool, &output),
        })
    }

    /// After a failed link: drops the checks whose own symbol is undefined, or else sets apart the
    /// objects that the linker named, or else all of them.
    fn take_apart(&self, pool: &[Object], output: &Output) -> Progress {
        let mut progress = Progress::default();
        for object in pool {
            let fault = |index: &usize| {
                let (Question::Symbol(name) | Question::Function(name)) =
                    &self.checks[*index].question
                else {
                    return None;
                };
                let line = output
                    .stderr
                    .lines()
                    .find(|line| diagnostics::undefined(line) == Some(name))?;
                let uses_it = object.undefined.as_ref().is_none_or(|names| names.contains(name));
                if uses_it { Some((*index, Answer::No(line.to_owned()))) } else { None }
            };
            match object.unit.checks.iter().filter_map(fault).collect::<Vec<_>>() {
                blamed if blamed.is_empty() => progress.to_link.push(object.clone()),
                blamed => {
                    progress.to_compile.extend(object.unit.without(&blamed));
                    progress.answers.extend(blamed);
                }
            }
        }
        if !progress.answers.is_empty() {
            return progress;
        }
        let is_named = |object: &Object| output.stderr.contains(&object.file);
        let names_any = pool.iter().any(is_named);
        for object in progress.to_link.iter_mut().filter(|object| !names_any || is_named(object)) {
            object.unit.links_alone = true;
        }
        if let [only] = &progress.to_link[..] {
            return Progress { to_compile: only.unit.split().collect(), ..Progress::default() };
        }
        progress
    }

    fn start(&self) -> Command {
        let compiler = self.bench.compiler;
        Command::new(&compiler.path)
            .args(&compiler.args)
            .folder(self.folder)
            .var("CCACHE_DISABLE", "1")
    }

    /// A failure without a diagnostic, such as a wrapper's complaint about its licence, is no answer.
    fn run(&self, command: &Command) -> Result<Output> {
        let output = diagnostics::run(self.host, command)?;
        if !output.succeeded() && !output.stderr.lines().any(diagnostics::is_verdict) {
            let said = diagnostics::cause(&output.stderr);
            let said = said.map_or("gave no reason".to_owned(), |line| format!("said: {line}"));
            let reason = format!("it exited with {} and {said}", output.code);
            return Err(diagnostics::broke(command, &reason));
        }
        Ok(output)
    }

    /// A warning about one of the user's own flags must not turn every flag down.
    fn is_about_users_flag(&self, line: &str) -> bool {
        let is_tried = |flag: &str| {
            self.checks.iter().flat_map(|check| tried_flags(check)).any(|own| own == flag)
        };
        diagnostics::quoted(line)
            .is_some_and(|flag| self.bench.flags.iter().any(|own| own == flag) && !is_tried(flag))
    }

    fn new_file(&self, extension: &str) -> String {
        format!("check{}.{extension}", self.files_made.fetch_add(1, Ordering::Relaxed))
    }
}

fn tried_flags(check: &Check) -> &[String] {
    if let Question::Flag(words) = &check.question { words } else { &[] }
}
