//! Making a plan, and putting it in place of the configuration before.

use std::hash::{BuildHasher, RandomState};

use camino::Utf8PathBuf;
use offconf_probes::Host;
use offconf_probes::host::Memo;

use super::{drift, makefile, outputs, source};
use crate::build_dir::freshness::Freshness;
use crate::build_dir::{BuildDir, Commit, Ownership, Program, Saved, State};
use crate::error::{Error, Result};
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
pub struct Run<'a> {
    pub dir: &'a BuildDir,
    pub project: Host,
    pub request: &'a Request,
    /// Recorded, so that the same command line can be answered without work. Empty if nobody asked.
    pub request_text: String,
    pub source: Source,
    /// The configuration before, as far as it can be read.
    pub saved: Option<&'a Saved>,
    pub state: Option<&'a State>,
    pub host_name: String,
}

/// This program, which Ninja calls back.
pub fn program() -> Result<Utf8PathBuf> {
    let path = std::env::current_exe().map_err(|error| Error::io("find", "this program", error))?;
    Utf8PathBuf::try_from(path).map_err(|error| Error::io("use", "the path of this program", error))
}

impl Run<'_> {
    pub fn finish(self) -> Result<Report> {
        let Run { dir, request, ref source, .. } = self;
        let commit = Commit::begin(dir)?;
        let program = program()?;
        let program_stamp = Program::at(&program);
        // Answers are kept for each host, and for the offconf that understood them.
        let memo_path = dir.private(&format!("facts-{}.json", Host::name().replace('/', "_")));
        let same_program = self.state.is_some_and(|state| state.program == program_stamp);
        let memo = std::fs::read(&memo_path).ok().filter(|_| same_program && !request.fresh);
        let project = (self.project)
            .with_memo(Memo::from_bytes(&memo.unwrap_or_default()))
            .with_scratch(commit.scratch().to_owned());
        let listing = project.fork();
        let kept = self.saved.filter(|_| !request.fresh);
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

        let is_implicit = self.request_text.is_empty();
        let (expected_suites, lost_suites) =
            drift::suites(&plan, self.state.filter(|_| is_implicit));
        let mut state = State {
            id: RandomState::new().hash_one(()),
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
        let mut owned = Ownership::new(dir, self.saved, self.state);
        if !owned.was_configured {
            source::refuse_source_folder(dir, &plan, &state)?;
        }
        state.notes.extend(makefile::stage(&commit, &plan, &program, request, self.saved)?);
        outputs::stage(&commit, &plan, &state, &self.host_name, &mut owned)?;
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
            made: Default::default(),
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
        commit.finish(saved, state, &owned)?;
        if !owned.was_configured {
            Freshness::begin(dir)?;
        } else if request.fresh {
            Freshness::start_over(dir)?;
        }
        write_log();
        // A torn memo reads as empty, and each answer in it carries its own trail.
        let _ = std::fs::write(memo_path, project.memo().to_bytes());
        // The process ends next, and freeing a large plan piece by piece takes milliseconds.
        std::mem::forget(plan);
        Ok(report)
    }
}
