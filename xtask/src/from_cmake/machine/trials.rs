//! Running the commands of `try_compile`, and remembering how they ended.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::time::Duration;
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::project::toolchain::machine::{
    Invocation, Outcome, Report, Step, StepKind, Trial, Wanted,
};
use offconf_probes::compiler::diagnostics;
use offconf_probes::host::{Output, Seen, Stamp, Trail};
use offconf_probes::{Error, Host, Result};
use rustix::time::{ClockId, clock_gettime};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, Implicit};
use super::verbose::Verbose;
use super::{command, identify, program};

/// A project's own trial may be any amount of work.
pub const PATIENCE: Duration = Duration::from_secs(3600);

/// A trial with all that it takes to run it on any thread.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub trial: Trial,
    /// Those of its languages.
    pub compilers: Vec<Invocation>,
    /// The build directory.
    pub build: Utf8PathBuf,
}

/// An answer, and the files of the build directory that it rests on, each with its digest.
#[derive(Serialize, Deserialize)]
struct Resting<T> {
    answer: T,
    written: Vec<(Utf8PathBuf, Option<String>)>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    succeeded: bool,
    output: String,
    refuses_a_flag: bool,
    /// The text of the report, and what the link said of itself.
    report: Option<(String, String)>,
}

impl Attempt {
    /// Its outcome, if that is known. A success whose product is wanted counts only if `is_made`.
    pub fn recall(&self, host: &Host, is_made: bool) -> Option<Outcome> {
        let answer = recall::<Answer>(host, &self.key())?.answer;
        let lacks_product = answer.succeeded && self.trial.wanted == Wanted::Product && !is_made;
        (!lacks_product).then(|| answer.into())
    }

    pub fn run(&self, host: &Host) -> Result<Outcome> {
        Ok(host.learn(&self.key(), |host| self.run_in_folder(host))?.answer.into())
    }

    /// Runs it beside the project, which may be changing files. The outcome is remembered only if
    /// it rests on none that changed meanwhile, and on none of the build's. Says whether it is.
    pub fn run_early(&self, host: &Host) -> bool {
        // Files get their times from this clock, and on some file systems in whole seconds.
        let start = clock_gettime(ClockId::RealtimeCoarse);
        let is_newer = |stamp: Stamp| {
            let fraction = if stamp.has_whole_seconds() { 0 } else { start.tv_nsec };
            stamp.changed >= start.tv_sec * 1_000_000_000 + fraction
        };
        let learnt = host.learn(&self.key(), |host| {
            let resting = self.run_in_folder(host)?;
            let has_changed = host.trail().paths.values().filter_map(Seen::stamp).any(is_newer);
            if has_changed || !resting.written.is_empty() {
                let reason = "its files changed while it ran".to_owned();
                return Err(Error::Broke { command: self.trial.folder.clone(), reason });
            }
            Ok(resting)
        });
        if learnt.is_err() {
            let _ = fs::remove_dir_all(&self.trial.folder);
        }
        learnt.is_ok()
    }

    /// Whether it names a file of the build directory, which the project may be about to write.
    pub fn names_the_build(&self) -> bool {
        let words = self.trial.steps.iter().flat_map(|step| &step.command);
        words.chain(&self.trial.sources).any(|word| self.is_of_build(word))
    }

    fn is_of_build(&self, word: &str) -> bool {
        word.contains(self.build.as_str()) && !word.contains(&self.trial.folder)
    }

    /// The folder's name stands for the commands and the texts.
    fn key(&self) -> String {
        let sources: Vec<_> = self.trial.sources.iter().map(|it| digest(it.as_ref())).collect();
        let inputs = format!("{:?} {sources:?} {:?}", self.trial, self.compilers);
        format!("cmake trial {}", blake3::hash(inputs.as_bytes()))
    }

    fn run_in_folder(&self, host: &Host) -> Result<Resting<Answer>> {
        let folder = Utf8Path::new(&self.trial.folder);
        self.fill(folder)
            .map_err(|error| Error::Scratch { path: folder.into(), reason: error.to_string() })?;
        let resting = self.run_steps(host);
        if self.trial.wanted != Wanted::Product {
            // What is left here is cleared before the folder is used again.
            let _ = fs::remove_dir_all(folder);
        }
        resting
    }

    fn fill(&self, folder: &Utf8Path) -> io::Result<()> {
        let _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder)?;
        for subfolder in &self.trial.subfolders {
            fs::create_dir_all(folder.join(subfolder))?;
        }
        for (name, content) in &self.trial.files {
            let file = folder.join(name);
            fs::create_dir_all(file.parent().unwrap_or(folder))?;
            fs::write(file, content)?;
        }
        Ok(())
    }

    fn run_steps(&self, host: &Host) -> Result<Resting<Answer>> {
        let implicit = OnceCell::new();
        let mut answer =
            Answer { succeeded: true, output: String::new(), refuses_a_flag: false, report: None };
        let (mut written, mut link_said) = (Vec::new(), String::new());
        let mut waiting: VecDeque<&Step> = self.trial.steps.iter().collect();
        let mut put_off = 0;
        while let Some(step) = waiting.pop_front().filter(|_| answer.succeeded) {
            let resting = match step.kind {
                StepKind::Link => self.link(host, step, &implicit)?,
                _ => self.run_step(host, step, &implicit)?,
            };
            let ended = resting.answer;
            written.extend(resting.written);
            // A Fortran source that fails may only lack the module of a later one.
            let later = waiting.iter().take_while(|it| it.kind == StepKind::CompileFortran).count();
            if !ended.succeeded() && step.kind == StepKind::CompileFortran && put_off < later {
                waiting.insert(later, step);
                put_off += 1;
                continue;
            }
            put_off = 0;
            answer.add(&command(host, &step.command, &Vec::new()).line(), step.kind, &ended);
            link_said = ended.stderr;
        }
        if answer.succeeded && self.trial.wanted == Wanted::Report {
            let product = fs::read(Utf8Path::new(&self.trial.folder).join(&self.trial.product));
            let text = product.ok().and_then(|bytes| program::reported(&bytes));
            answer.report = text.map(|text| (text, link_said));
        }
        Ok(Resting { answer, written })
    }

    /// Most checks of flags and of headers compile to the same object, which is linked only once.
    fn link(
        &self,
        host: &Host,
        step: &Step,
        implicit: &OnceCell<Result<Implicit>>,
    ) -> Result<Resting<Output>> {
        if self.trial.wanted != Wanted::Verdict
            || step.command.iter().any(|it| self.is_of_build(it))
        {
            return self.run_step(host, step, implicit);
        }
        let folder = Utf8Path::new(&self.trial.folder);
        let objects = step.command.iter().filter(|word| word.ends_with(".o"));
        let objects: Vec<_> = objects.map(|object| digest(&folder.join(object))).collect();
        let key = format!("cmake link {step:?} {objects:?} {:?}", self.trial.environment);
        // Waits for a thread that is at the same link.
        host.fork().remember(&key, |host| self.run_step(host, step, implicit))?;
        match recall(host, &key) {
            Some(resting) => Ok(resting),
            None => host.learn(&key, |host| self.run_step(host, step, implicit)),
        }
    }

    fn run_step(
        &self,
        host: &Host,
        step: &Step,
        implicit: &OnceCell<Result<Implicit>>,
    ) -> Result<Resting<Output>> {
        let Trial { folder, sources, environment, wanted, .. } = &self.trial;
        let telling: &[&str] = match step.kind {
            StepKind::Compile => &["-H"],
            StepKind::Link if *wanted == Wanted::Report => &["-Wl,-t", "-v"],
            StepKind::Link => &["-Wl,-t"],
            StepKind::CompileFortran | StepKind::Other => &[],
        };
        let telling = command(host, &step.command, environment).args(telling);
        let ended = diagnostics::run(host, &telling.folder(folder).timeout(PATIENCE))?;

        // An early trial has run beside the identification of its compiler until here.
        let implicit = implicit.get_or_init(|| self.implicit(&host.fork())).as_ref();
        let implicit = implicit.map_err(Error::clone)?;
        let mut evidence = Evidence { files: implicit.tools.clone(), ..Evidence::default() };
        match step.kind {
            StepKind::Compile | StepKind::CompileFortran => {
                evidence.compiled(&step.command, &ended.stderr, implicit);
            }
            StepKind::Link => evidence.linked(&step.command, &ended.stdout, implicit),
            StepKind::Other => {}
        }
        let is_own =
            |file: &Utf8PathBuf| file.starts_with(folder) || sources.iter().any(|it| it == file);
        evidence.files.retain(|file| !is_own(file));
        let files = evidence.record(host, &self.build).into_iter();
        let written = files.map(|file| (file.clone(), digest(&file))).collect();
        Ok(Resting { answer: ended, written })
    }

    fn implicit(&self, host: &Host) -> Result<Implicit> {
        let mut implicit = Implicit::default();
        for compiler in &self.compilers {
            let found = identify::identify(host, compiler)?;
            let found = found
                .map_err(|reason| Error::Broke { command: compiler.command.join(" "), reason })?;
            implicit.tools.extend(found.tools.iter().map(Into::into));
            implicit.include_dirs.extend(found.identity.include_dirs.iter().map(Into::into));
            implicit.link_dirs.extend(found.identity.link_dirs.iter().map(Into::into));
        }
        Ok(implicit)
    }
}

impl Answer {
    fn add(&mut self, line: &str, kind: StepKind, ended: &Output) {
        let is_traced = |line: &&str| {
            kind == StepKind::Link && (line.starts_with(['/', '(']) || !line.contains(' '))
        };
        let printed = ended.stdout.lines().filter(|line| !is_traced(line));
        let lines = [line].into_iter().chain(printed).chain(diagnostics::messages(&ended.stderr));
        self.output.extend(lines.flat_map(|line| [line, "\n"]));
        self.refuses_a_flag |= diagnostics::messages(&ended.stderr).any(diagnostics::is_refusal);
        self.succeeded = ended.succeeded();
    }
}

impl From<Answer> for Outcome {
    fn from(Answer { succeeded, output, refuses_a_flag, report }: Answer) -> Outcome {
        let report = report.map(|(text, said)| {
            let verbose = Verbose::new(&said);
            Report {
                text,
                link_dirs: verbose.link_dirs(),
                link_libraries: verbose.link_libraries(),
            }
        });
        Outcome { succeeded, output, refuses_a_flag, report }
    }
}

/// A remembered answer whose files are as they were. Even one of this run is held to that, since a
/// project may install a library between two checks for it.
fn recall<T: DeserializeOwned>(host: &Host, key: &str) -> Option<Resting<T>> {
    let fork = host.fork();
    let resting: Resting<T> = fork.recall(key)?;
    let holds = Trail { volatile: false, ..fork.trail() }.holds(host.environment())
        && resting.written.iter().all(|(file, known)| digest(file) == *known);
    if !holds {
        return None;
    }
    host.absorb(&fork);
    Some(resting)
}

fn digest(file: &Utf8Path) -> Option<String> {
    Some(blake3::hash(&fs::read(file).ok()?).to_string())
}
