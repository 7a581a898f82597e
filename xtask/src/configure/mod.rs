//! Configuring a build directory, and keeping it current afterwards.

mod build;
mod configured;
mod drift;
mod outputs;
mod source;

use camino::Utf8PathBuf;
use offconf_probes::Host;
use offconf_probes::host::{Memo, Stamp};

pub use self::build::build;
pub use self::configured::{Configured, Goal};
use crate::build_dir::{BuildDir, Commit, Saved, Shared, State};
use crate::error::{Error, Result, say};
use crate::options::{Request, Source};
use crate::pipeline::{self, Inputs};
use crate::write::summary::{self, Row};

/// Every command that the probes ran, with its output.
pub const LOG: &str = "configure.log";

/// What `configure` has to tell.
pub struct Report {
    pub build: Utf8PathBuf,
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// Decisions that differ from those before.
    pub changes: Vec<String>,
}

/// One run of the pipeline.
struct Run<'a> {
    dir: &'a BuildDir,
    project: Host,
    request: &'a Request,
    /// Recorded, so that the same command line can be answered without work.
    request_text: String,
    source: Source,
    saved: Option<Saved>,
    state: Option<State>,
    host_name: String,
}

/// `offconf configure`: the one command that may change decisions about the machine.
pub fn configure(request: &Request) -> Result<Report> {
    let environment = request.environment();
    let project = Host::new(environment.clone());
    let dir = BuildDir::claim(&request.build_folder(&project)?)?;
    let _locks = (dir.lock_outputs()?, dir.lock_configuration()?);
    let attempt = || {
        let saved = match Saved::load(&dir) {
            Err(_) if request.fresh => None,
            other => other?,
        };
        let source = source::choose(request, &dir, saved.as_ref())?;
        let here = std::env::current_dir().unwrap_or_default();
        let (request_text, host_name) = (format!("{here:?} {request:?}"), Host::name());
        let program = program()?;
        let is_current = |state: &State| {
            !request.fresh
                && state.request == request_text
                && saved.as_ref().is_some_and(|saved| {
                    (&saved.host, &saved.build, &saved.source) == (&host_name, &dir.path, &source)
                })
                && state.holds(&dir, &program, &environment)
                && state.listing.holds(&environment)
        };
        match State::load(&dir) {
            Some(state) if is_current(&state) => {
                let State { rows, notes, warnings, .. } = state;
                Ok(Report { build: dir.path.clone(), rows, notes, warnings, changes: Vec::new() })
            }
            state => {
                Run { dir: &dir, project, request, request_text, source, saved, state, host_name }
                    .finish()
            }
        }
    };
    attempt().inspect_err(|_| dir.abandon())
}

/// Where a build directory is being used from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Node {
    /// The host that configured it.
    Home,
    /// Another node, which shares the file system.
    Away,
}

pub fn node(dir: &BuildDir) -> Result<Node> {
    let is_home = Saved::load(dir)?.is_none_or(|saved| saved.host == Host::name());
    Ok(if is_home { Node::Home } else { Node::Away })
}

/// Brings the configuration up to date under the recorded environment, and mends an unfinished
/// one. On another node the decisions stay as they are: it refuses if they could change.
pub fn refresh(dir: &BuildDir) -> Result<()> {
    let _lock = dir.lock_configuration()?;
    let Some(saved) = Saved::load(dir)? else { return BuildDir::open(&dir.path).map(drop) };
    let (environment, program) = (saved.environment(), program()?);
    let state = State::load(dir);
    let finished = state.as_ref().filter(|_| saved.build == dir.path);
    if saved.host == Host::name() {
        let stamp = dir.path.join(crate::write::ninja::STAMP);
        if finished.is_some_and(|state| state.holds(dir, &program, &environment)) && stamp.exists()
        {
            return Ok(());
        }
    } else {
        let Some(state) = finished else {
            return Err(refusal(&saved, "the configuration is unfinished or was moved", &[]));
        };
        let changed = state.changed_in_project();
        let Some(first) = changed.first() else { return Ok(()) };
        let different = state.different_on_machine();
        // A wrapper script or `arch=native` could answer differently here with every file the same.
        if !different.is_empty() || state.machine.volatile {
            return Err(refusal(&saved, &format!("{first} has changed"), &different));
        }
    }
    let run = Run {
        dir,
        project: Host::new(environment),
        request: &Request::unchanged(&dir.path),
        request_text: String::new(),
        source: saved.source_for(&dir.path),
        host_name: saved.host.clone(),
        saved: Some(saved),
        state,
    };
    run.finish()?.changes.iter().for_each(|change| say(format_args!("changed: {change}")));
    Ok(())
}

/// Refuses to build on another node with tools that are not the configured ones, or in a shell that
/// has another toolkit loaded.
pub fn require_same_tools(dir: &BuildDir) -> Result<()> {
    let Some(saved) = Saved::load(dir)? else { return Ok(()) };
    if saved.host == Host::name() {
        return drift::refuse_swapped_toolkit(&saved);
    }
    match State::load(dir).as_ref().map(State::different_tools) {
        Some(different) if !different.is_empty() => {
            Err(refusal(&saved, "cannot build on this node", &different))
        }
        _ => Ok(()),
    }
}

fn refusal(saved: &Saved, what: &str, different: &[&str]) -> Error {
    let mut message =
        format!("{what}, and this is {}, not the configuring host {}", Host::name(), saved.host);
    message.extend(
        different.iter().take(8).map(|path| format!("\nmissing or different here: {path}")),
    );
    Error::new(message)
        .help(format!("build on {}, or run `offconf configure` here to decide again", saved.host))
}

/// This program, which Ninja calls back.
pub fn program() -> Result<Utf8PathBuf> {
    let path = std::env::current_exe().map_err(|error| Error::io("find", "this program", error))?;
    Utf8PathBuf::try_from(path).map_err(|error| Error::io("use", "the path of this program", error))
}

impl Run<'_> {
    fn finish(self) -> Result<Report> {
        let Run { dir, request, ref source, .. } = self;
        let commit = Commit::begin(dir)?;
        let program = program()?;
        let program_stamp = (program.clone(), Stamp::at(&program));
        // Answers are kept for each host, and for the offconf that understood them.
        let memo_path = dir.private(&format!("facts-{}.json", Host::name().replace('/', "_")));
        let same_program = self.state.as_ref().is_some_and(|state| state.program == program_stamp);
        let memo = std::fs::read(&memo_path).ok().filter(|_| same_program && !request.fresh);
        let project = (self.project)
            .with_memo(Memo::from_bytes(&memo.unwrap_or_default()))
            .with_scratch(commit.scratch().to_owned());
        let listing = project.fork();
        let kept = self.saved.as_ref().filter(|_| !request.fresh);
        let mut choices = kept.map(|saved| saved.choices.clone()).unwrap_or_default();

        let inputs = Inputs {
            project: &project,
            listing: &listing,
            request,
            source,
            build: &dir.path,
            program: &program,
        };
        let planned = pipeline::make_plan(inputs, &mut choices);
        // The log is no part of the configuration, and is most wanted when there is none.
        let write_log = || {
            let log = project.log();
            if !log.is_empty() {
                let _ = std::fs::write(dir.private(LOG), log);
            }
        };
        let (plan, machine) = planned.inspect_err(|_| write_log())?;
        let (made, mut shared) = match self.saved {
            Some(saved) => (saved.made, saved.shared),
            None => (Default::default(), Shared::of_new(dir)),
        };
        let mut built = plan.graph.steps.iter().flat_map(|step| &step.outputs);
        built.try_for_each(|output| shared.claim(dir, output))?;

        let is_implicit = self.request_text.is_empty();
        let (expected_suites, lost_suites) =
            drift::suites(&plan, self.state.as_ref().filter(|_| is_implicit));
        let state = State {
            program: program_stamp,
            request: self.request_text,
            project: project.trail(),
            listing: listing.trail(),
            machine,
            tools: plan.graph.tools().into_iter().map(str::to_owned).collect(),
            outputs: Default::default(),
            expected_suites,
            lost_suites,
            rows: summary::rows(&plan),
            notes: plan.options.notes().to_vec(),
            warnings: plan.decisions.warnings.clone(),
        };
        outputs::stage(&commit, &plan, &state, &self.host_name)?;
        let saved = Saved {
            format: Saved::FORMAT,
            source: source.clone(),
            build: dir.path.clone(),
            host: self.host_name,
            choices,
            variables: state
                .project
                .vars
                .clone()
                .into_iter()
                .chain(state.machine.vars.clone())
                .collect(),
            made,
            shared,
        };
        let report = Report {
            build: dir.path.clone(),
            rows: state.rows.clone(),
            notes: state.notes.clone(),
            warnings: state.warnings.clone(),
            changes: self
                .state
                .map(|old| summary::changes(&old.rows, &state.rows))
                .unwrap_or_default(),
        };
        commit.finish(saved, state)?;
        write_log();
        // A torn memo reads as empty, and each answer in it carries its own trail.
        let _ = std::fs::write(memo_path, project.memo().to_bytes());
        // The process ends next, and freeing a large plan piece by piece takes milliseconds.
        std::mem::forget(plan);
        Ok(report)
    }
}
