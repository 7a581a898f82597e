//! Running the commands of `try_compile`, and remembering how they ended.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_cmake::project::toolchain::machine::{Outcome, ProjectTrial, Step, StepKind, Trial};
use offconf_probes::compiler::diagnostics;
use offconf_probes::{Host, Result};
use serde::{Deserialize, Serialize};

use super::command;
use super::evidence::{Evidence, Implicit};

/// A project's own trial may be any amount of work.
const PATIENCE: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
struct Answer {
    succeeded: bool,
    output: String,
    /// The files of the build directory that it rests on, each with its digest.
    written: Vec<(Utf8PathBuf, Option<String>)>,
}

pub fn build(host: &Host, trial: &Trial, build: &Utf8Path, implicit: &Implicit) -> Result<Outcome> {
    let Trial { folder, sources, steps, environment, needs_product } = trial;
    let sources: Vec<_> = sources.iter().map(|source| digest(source.as_ref())).collect();
    let inputs = format!("{folder} {sources:?} {steps:?} {environment:?}");
    let key = format!("cmake trial {}", blake3::hash(inputs.as_bytes()));
    let holds = |answer: &Answer| {
        !(answer.succeeded && *needs_product)
            && answer.written.iter().all(|(file, known)| digest(file) == *known)
    };
    let Answer { succeeded, output, .. } = match host.recall(&key).filter(holds) {
        Some(answer) => answer,
        None => host.learn(&key, |host| run(host, trial, build, implicit))?,
    };
    Ok(Outcome { succeeded, output })
}

fn digest(file: &Utf8Path) -> Option<String> {
    Some(blake3::hash(&std::fs::read(file).ok()?).to_string())
}

fn run(host: &Host, trial: &Trial, build: &Utf8Path, implicit: &Implicit) -> Result<Answer> {
    let mut evidence = Evidence { files: implicit.tools.clone(), ..Evidence::default() };
    let (mut succeeded, mut output) = (true, String::new());
    for Step { kind, command: words } in &trial.steps {
        let plain =
            command(host, words, &trial.environment).folder(&trial.folder).timeout(PATIENCE);
        output += &format!("{}\n", plain.line());
        let telling = match kind {
            StepKind::Compile => plain.args(["-H"]),
            StepKind::Link => plain.args(["-Wl,-t"]),
            StepKind::Other => plain,
        };
        let ended = diagnostics::run(host, &telling)?;
        match kind {
            StepKind::Compile => evidence.compiled(words, &ended.stderr, implicit),
            StepKind::Link => evidence.linked(words, &ended.stdout, implicit),
            StepKind::Other => {}
        }
        let is_traced = |line: &&str| {
            *kind == StepKind::Link && (line.starts_with(['/', '(']) || !line.contains(' '))
        };
        let printed = ended.stdout.lines().filter(|line| !is_traced(line));
        output.extend(
            printed.chain(diagnostics::messages(&ended.stderr)).flat_map(|line| [line, "\n"]),
        );
        if !ended.succeeded() {
            succeeded = false;
            break;
        }
    }
    let is_own = |file: &Utf8PathBuf| {
        file.starts_with(&trial.folder) || trial.sources.iter().contains(&file.to_string())
    };
    evidence.files.retain(|file| !is_own(file));
    let with_digest = |file: Utf8PathBuf| {
        let digest = digest(&file);
        (file, digest)
    };
    let written = evidence.record(host, build).into_iter().map(with_digest).collect();
    Ok(Answer { succeeded, output, written })
}

/// The project's own build directory keeps its evidence, so a second time costs little.
pub fn build_project(host: &Host, program: &Utf8Path, project: &ProjectTrial) -> Result<Outcome> {
    let ProjectTrial { source_dir, binary_dir, target, definitions, environment } = project;
    let start = |words: &[&str]| {
        [program.as_str()].iter().chain(words).map(ToString::to_string).collect_vec()
    };
    let mut configure = start(&["cmake", "-S", source_dir, "-B", binary_dir]);
    configure.extend(definitions.iter().map(|definition| format!("-D{definition}")));
    let mut build = start(&["cmake", "--build", binary_dir]);
    build.extend(target.iter().flat_map(|target| ["--target".to_owned(), target.clone()]));
    let mut output = String::new();
    for words in [configure, build] {
        let ended = host.run(&command(host, &words, environment).timeout(PATIENCE))?;
        output += &ended.stdout;
        output += &ended.stderr;
        if !ended.succeeded() {
            return Ok(Outcome { succeeded: false, output });
        }
    }
    Ok(Outcome { succeeded: true, output })
}
