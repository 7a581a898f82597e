//! Running the commands of `try_compile`, and remembering how they ended.

use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_cmake::project::toolchain::machine::{
    Outcome, ProjectTrial, Report, Step, StepKind, Trial, Wanted,
};
use offconf_probes::compiler::diagnostics;
use offconf_probes::{Host, Result};
use serde::{Deserialize, Serialize};

use super::command;
use super::evidence::{Evidence, Implicit};
use super::identify::reported;
use super::verbose::Verbose;

/// A project's own trial may be any amount of work.
const PATIENCE: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
struct Answer {
    succeeded: bool,
    output: String,
    refuses_a_flag: bool,
    /// The text of the report, and what the link said of itself.
    report: Option<(String, String)>,
    /// The files of the build directory that it rests on, each with its digest.
    written: Vec<(Utf8PathBuf, Option<String>)>,
}

pub fn build(host: &Host, trial: &Trial, build: &Utf8Path, implicit: &Implicit) -> Result<Outcome> {
    let Trial { folder, sources, steps, environment, wanted, .. } = trial;
    let sources: Vec<_> = sources.iter().map(|source| digest(source.as_ref())).collect();
    let inputs = format!("{folder} {sources:?} {steps:?} {environment:?} {wanted:?}");
    let key = format!("cmake trial {}", blake3::hash(inputs.as_bytes()));
    let holds = |answer: &Answer| {
        !(answer.succeeded && *wanted == Wanted::Product)
            && answer.written.iter().all(|(file, known)| digest(file) == *known)
    };
    let Answer { succeeded, output, refuses_a_flag, report, .. } =
        match host.recall(&key).filter(holds) {
            Some(answer) => answer,
            None => host.learn(&key, |host| run(host, trial, build, implicit))?,
        };
    let report = report.map(|(text, said)| {
        let verbose = Verbose::new(&said);
        Report { text, link_dirs: verbose.link_dirs(), link_libraries: verbose.link_libraries() }
    });
    Ok(Outcome { succeeded, output, refuses_a_flag, report })
}

fn digest(file: &Utf8Path) -> Option<String> {
    Some(blake3::hash(&std::fs::read(file).ok()?).to_string())
}

fn run(host: &Host, trial: &Trial, build: &Utf8Path, implicit: &Implicit) -> Result<Answer> {
    let mut evidence = Evidence { files: implicit.tools.clone(), ..Evidence::default() };
    let (mut succeeded, mut output) = (true, String::new());
    let (mut refuses_a_flag, mut link_said) = (false, String::new());
    for Step { kind, command: words } in &trial.steps {
        let plain =
            command(host, words, &trial.environment).folder(&trial.folder).timeout(PATIENCE);
        output += &format!("{}\n", plain.line());
        let telling = match kind {
            StepKind::Compile => plain.args(["-H"]),
            StepKind::Link if trial.wanted == Wanted::Report => plain.args(["-Wl,-t", "-v"]),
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
        refuses_a_flag |= diagnostics::messages(&ended.stderr).any(diagnostics::is_refusal);
        succeeded = ended.succeeded();
        link_said = ended.stderr;
        if !succeeded {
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
    let product = Utf8Path::new(&trial.folder).join(&trial.product);
    let reports = succeeded && trial.wanted == Wanted::Report;
    let text = if reports { reported(product.as_std_path()) } else { None };
    Ok(Answer {
        succeeded,
        output,
        refuses_a_flag,
        report: text.map(|text| (text, link_said)),
        written,
    })
}

/// It starts afresh, since projects use one folder for many trials with different definitions.
pub fn build_project(host: &Host, program: &Utf8Path, project: &ProjectTrial) -> Result<Outcome> {
    let ProjectTrial { source_dir, binary_dir, target, definitions, environment } = project;
    let configure = [program.as_str(), "configure", "--fresh", "--from", "cmake"];
    let configure = configure.into_iter().chain(["-S", source_dir, "-B", binary_dir]);
    let definitions = definitions.iter().map(|definition| format!("-D{definition}"));
    let configure = configure.map(String::from).chain(definitions).collect_vec();
    let build = ["ninja", "-v", "-C", binary_dir].into_iter().chain(target.as_deref());
    let build = build.map(String::from).collect_vec();
    let mut output = String::new();
    for words in [configure, build] {
        let ended = host.run(&command(host, &words, environment).timeout(PATIENCE))?;
        output += &ended.stdout;
        output += &ended.stderr;
        if !ended.succeeded() {
            return Ok(Outcome { output, ..Outcome::default() });
        }
    }
    Ok(Outcome { succeeded: true, output, ..Outcome::default() })
}
