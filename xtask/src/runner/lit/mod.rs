//! Running lit suites: a request goes in, and a journal comes out.

mod journal;
mod request;

use std::collections::BTreeSet;
use std::io::IsTerminal;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::{Environment, defer_signals};

pub use self::journal::Outcome;
pub use self::request::Mode;
use self::request::Request;
use super::remote::{Placement, Work};
use super::results::{Results, TestId};
use super::{Selection, Suites, process};
use crate::configure;
use crate::error::{Error, Result};
use crate::project::suites::Suite;
use crate::write::shell;

/// lit's exit code when it refuses its arguments or finds no test.
const DID_NOT_START: i32 = 2;
/// Ctrl-C would give a traceback while Python starts. We send SIGTERM in its place.
const IGNORE_CTRL_C: &str = "trap '' INT";

#[derive(Debug, Default, clap::Args)]
pub struct Settings {
    /// Runs only the tests whose name matches
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<String>,
    /// How many tests run at once
    #[arg(short, long, value_parser = clap::value_parser!(u32).range(1..))]
    pub jobs: Option<u32>,
    /// How many of them may use one vendor's GPUs
    #[arg(long, value_name = "JOBS", value_parser = clap::value_parser!(u32).range(1..))]
    pub gpu_jobs: Option<u32>,
    /// The time limit for each test; 0 is none
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u32>,
    /// Shows every test's commands and output
    #[arg(short, long)]
    pub verbose: bool,
    /// One argument for lit
    #[arg(long, value_name = "ARG", hide = true, allow_hyphen_values = true)]
    pub lit: Vec<String>,
    /// Further arguments for lit
    #[arg(last = true, value_name = "LIT")]
    pub lit_args: Vec<String>,
    /// For a bundle: where a recording lists the files that each test names.
    #[arg(skip)]
    pub listing: Option<Utf8PathBuf>,
}

struct Program {
    /// For a lit that is only a script.
    python: Option<Utf8PathBuf>,
    path: Utf8PathBuf,
}

/// The tests of a run, ready to be dealt out to other nodes.
struct Listed<'a> {
    selection: &'a Selection<'a>,
    settings: &'a Settings,
    tests: Vec<TestId>,
    variables: BTreeSet<String>,
}

/// Runs one lit for all the chosen suites, on this node.
pub fn run(selection: &Selection, settings: &Settings, mode: Mode) -> Result<Outcome> {
    let signals = defer_signals();
    let scratch = tempfile::Builder::new().prefix("offconf-").tempdir();
    let scratch = scratch.map_err(|error| Error::io("make", "a temporary folder", error))?;
    let folder = Utf8Path::from_path(scratch.path())
        .ok_or_else(|| Error::new("the path in TMPDIR is not UTF-8"))?;
    let request = request(selection, settings, mode, folder)?;
    let on_terminal = std::io::stdout().is_terminal();
    let arguments = arguments(selection.from, &selection.suites, settings, &request, on_terminal)?;
    let start = ["-c".to_owned(), format!("{IGNORE_CTRL_C}; exec \"$@\""), "lit".to_owned()];
    let Program { python, path } = program(selection.from)?;
    let program = python.into_iter().chain([path]).map(String::from);
    let words = start.into_iter().chain(program).chain(arguments);
    let mut job = duct::cmd("/bin/sh", words).full_env(Environment::current().iter()).unchecked();
    if mode == Mode::List {
        job = job.stdout_null();
    }
    let status = job.start().and_then(|job| process::wait(&job, &signals));
    let status = status.map_err(|error| Error::io("run", "lit", error))?;

    let mut outcome = journal::read(folder);
    let results = &mut outcome.results;
    let is_explained = !results.problems.is_empty()
        || status.code() == Some(1) && !results.tests.is_empty() && results.exit_code() == 1;
    if let Some(signal) = signals.signal() {
        results.interrupt(signal);
    } else if status.code() == Some(DID_NOT_START) && outcome.lit_package.is_none() {
        return Err(Error::usage("lit did not start, for the reason above"));
    } else if status.code() == Some(DID_NOT_START) && results.tests.is_empty() && !is_explained {
        results.add_problem("no test ran: lit found none to run, or gave the reason above".into());
    } else if !(is_explained || status.success() && outcome.ended) {
        results.add_problem(format!("lit ended with {status}"));
    }
    Ok(outcome)
}

/// Replays the chosen suites on other nodes.
pub fn run_elsewhere(
    selection: &Selection,
    settings: &Settings,
    placement: &Placement,
) -> Result<Results> {
    let Outcome { results, variables, .. } = run(selection, settings, Mode::List)?;
    if !results.problems.is_empty() {
        return Ok(Results { tests: Vec::new(), ..results });
    }
    let tests = results.tests.into_iter().map(|test| test.id).collect();
    let ran = placement.run(selection, &Listed { selection, settings, tests, variables })?;
    Ok(Results { filtered: results.filtered, ..ran })
}

impl Work for Listed<'_> {
    fn tests(&self) -> &[TestId] {
        &self.tests
    }

    fn variables(&self) -> &BTreeSet<String> {
        &self.variables
    }

    /// It needs no offconf, since the node may have another CPU.
    fn script(&self, folder: &Utf8Path, tests: &[TestId]) -> Result<String> {
        let Listed { selection, settings, .. } = self;
        let only = Some(tests.iter().map(TestId::to_string).collect());
        let request =
            Request { only, whole: false, ..request(selection, settings, Mode::Replay, folder)? };
        let ids: BTreeSet<_> = tests.iter().map(TestId::suite_id).collect();
        let mut suites = selection.suites.clone();
        suites.retain(|suite| ids.contains(&suite.id()));
        let arguments = shell::join(arguments(selection.from, &suites, settings, &request, false)?);
        let Program { python, path } = program(selection.from)?;
        let mut script = format!("{IGNORE_CTRL_C}\nlit={}\n", shell::quote(path.as_str()));
        // The node may keep its Python or its lit in another place.
        script += &format!("[ -e \"$lit\" ] || exec lit {arguments}\n");
        let Some(python) = python else {
            return Ok(script + &format!("exec \"$lit\" {arguments}\n"));
        };
        script += &format!("python={}\n", shell::quote(python.as_str()));
        script += "[ -x \"$python\" ] || python=python3\n";
        Ok(script + &format!("exec \"$python\" \"$lit\" {arguments}\n"))
    }

    fn collect(&self, folder: &Utf8Path) -> (Results, bool) {
        let Outcome { results, ended, .. } = journal::read(folder);
        (results, ended)
    }
}

fn request(
    selection: &Selection,
    settings: &Settings,
    mode: Mode,
    folder: &Utf8Path,
) -> Result<Request> {
    let named = selection.suites.iter().filter(|suite| selection.is_named(suite));
    Ok(Request {
        mode,
        folder: folder.to_owned(),
        offconf: configure::program()?,
        named: named.map(|suite| suite.id()).collect(),
        whole: selection.names.is_empty(),
        only: None,
        timeout: settings.timeout,
        gpu_jobs: settings.gpu_jobs,
        listing: settings.listing.clone(),
    })
}

fn arguments(
    from: &Suites,
    suites: &[&Suite],
    settings: &Settings,
    request: &Request,
    on_terminal: bool,
) -> Result<Vec<String>> {
    let mut words = [&from.index.lit_args[..], &settings.lit, &settings.lit_args].concat();
    if settings.verbose {
        words.push("-a".to_owned());
    } else {
        words.push(if on_terminal { "-sv" } else { "-v" }.to_owned());
    }
    words.push(request.write()?);
    words.extend(settings.filter.iter().map(|filter| format!("--filter={filter}")));
    words.extend(settings.jobs.map(|jobs| format!("-j{jobs}")));
    words.extend(suites.iter().map(|suite| from.folder.join(suite.id()).into_string()));
    Ok(words)
}

/// The configured lit, or else the one that this node has.
fn program(suites: &Suites) -> Result<Program> {
    let host = Host::new(Environment::current());
    let configured = suites.index.lit.as_ref().map(|lit| suites.relocate(lit));
    if let Some(script) =
        configured.as_ref().filter(|it| it.extension() == Some("py") && it.exists())
    {
        return Ok(Program { python: Some(python(&host, suites)?), path: script.clone() });
    }
    let mut names = configured.iter().map(|lit| lit.as_str()).chain(["lit", "llvm-lit"]);
    let found = names.find_map(|name| host.which(name)).ok_or_else(|| {
        let place = configured.as_ref().map(|lit| format!("at {lit} or ")).unwrap_or_default();
        Error::new(format!("lit was not found {place}on PATH"))
            .help("`pip install lit`, or configure with -Dlit=PROGRAM")
    })?;
    Ok(Program { python: None, path: found })
}

fn python(host: &Host, suites: &Suites) -> Result<Utf8PathBuf> {
    // That is how the user names one to a bundle's `./run`.
    let chosen = host.var("PYTHON").filter(|_| suites.index.bundled);
    let mut names = chosen.as_deref().into_iter().chain(["python3", "/usr/bin/python3"]);
    names.find_map(|name| host.which(name)).ok_or_else(|| {
        Error::new("python3 was not found").help("lit needs Python 3.7 or later on PATH")
    })
}
