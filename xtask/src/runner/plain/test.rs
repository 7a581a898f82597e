//! One plain test, and what each of CTest's properties does to it.

use camino::Utf8PathBuf;
use offconf_cmake::{list, value};
use offconf_probes::gpu::Arch;
use serde::{Deserialize, Serialize};

use crate::backends::Backend;
use crate::lexical;
use crate::runner::results::TestId;
use crate::runner::words;

/// What the table calls the plain tests.
pub const SUITE: &str = "tests";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    /// Its place among all of the project's, from 1.
    pub number: usize,
    pub name: String,
    /// An earlier test has the same name.
    pub is_namesake: bool,
    pub command: Vec<String>,
    /// The folder of the file that declares it.
    pub home: Utf8PathBuf,
    /// Where it runs.
    pub folder: Utf8PathBuf,
    pub labels: Vec<String>,
    pub is_disabled: bool,
    /// Why the manifest's test is disabled.
    pub why_off: Option<String>,

    pub environment: Vec<String>,
    pub environment_changes: Vec<String>,
    pub required_files: Vec<String>,
    /// The words of its command that stand for another CPU.
    pub emulator: Vec<String>,
    /// Its first word is the usual MPI launcher, and not one that the user chose.
    pub may_use_srun: bool,

    pub will_fail: bool,
    pub skip_code: Option<i32>,
    pub pass_patterns: Vec<String>,
    pub fail_patterns: Vec<String>,
    pub skip_patterns: Vec<String>,

    /// In seconds, where 0 is no limit.
    pub timeout: Option<f64>,
    /// Once its output matches one of the patterns, it has these seconds left.
    pub timeout_after_match: Option<(f64, Vec<String>)>,
    pub timeout_signal: Option<String>,
    pub timeout_grace: Option<f64>,

    pub after: Vec<String>,
    pub fixtures: Vec<String>,
    pub sets_up: Vec<String>,
    pub cleans_up: Vec<String>,
    pub repeat_mode: Option<RepeatMode>,
    pub default_repeat_mode: Option<RepeatMode>,
    pub locks: Vec<String>,
    pub is_serial: bool,
    pub processors: usize,
    pub has_affinity: bool,
    pub cost: Option<f64>,
    pub resource_groups: String,
    pub skips_without_resources: Option<bool>,
    pub generated_resource_file: Option<String>,

    /// The back end in whose row of the table it counts.
    pub target: String,
    /// It runs only where that back end's device works.
    pub is_tied: bool,
    /// The most GPUs that it is shown. With none, it sees all.
    pub gpus: Option<usize>,
    pub code: Vec<GpuCode>,
    pub needs: Needs,

    /// As they were written, for listings.
    #[serde(skip)]
    pub properties: Vec<(String, String)>,
}

/// How a fixture takes part when tests are repeated.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RepeatMode {
    AroundAll,
    AroundEach,
    Separately,
}

/// What a test's programs hold or load for one back end. The architectures may be unknown.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct GpuCode {
    pub backend: String,
    pub binaries: Vec<Arch>,
    pub ptx: Vec<Arch>,
}

/// What `bundle` found out about a test.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Needs {
    /// Why no node can run it from this bundle.
    pub refusal: Option<String>,
    /// Why a failure of it may be the bundle's fault.
    pub doubt: Option<String>,
    /// What did not travel, and must be on the node.
    pub paths: Vec<Utf8PathBuf>,
    /// Paths outside the project that are compiled into its programs.
    pub built_in: Vec<Utf8PathBuf>,
    /// Files that lay in its folders and stayed behind.
    pub left_behind: Vec<Utf8PathBuf>,
    /// Searched for libraries before any other folder.
    pub library_dirs: Vec<Utf8PathBuf>,
}

impl Test {
    pub fn new(name: String, command: Vec<String>, home: Utf8PathBuf) -> Test {
        let (folder, target) = (home.clone(), Backend::Host.to_string());
        Test { name, command, home, folder, target, processors: 1, ..Test::default() }
    }

    pub fn id(&self) -> TestId {
        let name = match self.is_namesake {
            true => format!("{} #{}", self.name, self.number),
            false => self.name.clone(),
        };
        TestId { suite: SUITE.to_owned(), target: self.target.clone(), name }
    }

    pub fn backend(&self) -> Backend {
        Backend::named(&self.target).unwrap_or(Backend::Host)
    }

    pub fn code_for(&self, backend: Backend) -> Option<&GpuCode> {
        self.code.iter().find(|code| code.backend == backend.name)
    }

    /// How many processes it asks a launcher for.
    pub fn ranks(&self) -> usize {
        let program = self.command.first().and_then(|word| word.rsplit('/').next());
        let launchers = ["mpiexec", "mpirun", "srun"];
        let is_launcher = |name: &str| launchers.iter().any(|start| name.starts_with(start));
        if program.is_some_and(is_launcher) { self.processors } else { 1 }
    }

    /// Whether its command builds or installs something.
    pub fn builds(&self) -> bool {
        let has = |flag: &&str| self.command.iter().any(|word| word == flag);
        match self.command.first().and_then(|word| word.rsplit('/').next()) {
            Some("cmake" | "ctest") => ["--build", "--install", "--build-and-test"].iter().any(has),
            name => matches!(name, Some("ninja" | "make" | "gmake")),
        }
    }

    /// As in CTest, a list grows when it is set again, and an unknown property does nothing.
    pub fn set(&mut self, property: &str, text: &str) -> Result<(), String> {
        self.properties.push((property.to_owned(), text.to_owned()));
        if let Some(list) = self.list_mut(property) {
            list.extend(items(text));
            return Ok(());
        }
        let is_on = value::is_on(text.as_bytes());
        let number = || text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        match property {
            "WORKING_DIRECTORY" => self.folder = self.home.join(text).components().collect(),
            "DISABLED" => self.is_disabled = is_on,
            "WILL_FAIL" => self.will_fail = is_on,
            "RUN_SERIAL" => self.is_serial = is_on,
            "PROCESSOR_AFFINITY" => self.has_affinity = is_on,
            "PROCESSORS" => self.processors = number().map_or(1, |count| count as usize).max(1),
            "SKIP_RETURN_CODE" => self.skip_code = number().map(|code| code as i32),
            "COST" => self.cost = number(),
            "TIMEOUT" => self.timeout = number(),
            "TIMEOUT_SIGNAL_NAME" => self.timeout_signal = Some(text.to_owned()),
            "TIMEOUT_SIGNAL_GRACE_PERIOD" => self.timeout_grace = number(),
            "TIMEOUT_AFTER_MATCH" => {
                let mut items = items(text);
                let seconds = items.next().and_then(|seconds| seconds.parse().ok());
                let seconds = seconds.ok_or("TIMEOUT_AFTER_MATCH takes seconds and a pattern")?;
                self.timeout_after_match = Some((seconds, items.collect()));
            }
            "FIXTURE_REPEAT_MODE" => self.repeat_mode = Some(RepeatMode::named(text)?),
            "_CMAKE_DEFAULT_FIXTURE_REPEAT_MODE" => {
                self.default_repeat_mode = Some(RepeatMode::named(text)?);
            }
            "RESOURCE_GROUPS" => self.resource_groups = text.to_owned(),
            "RESOURCE_ERROR_ACTION" => self.skips_without_resources = Some(text == "SKIP"),
            "GENERATED_RESOURCE_SPEC_FILE" => self.generated_resource_file = Some(text.to_owned()),
            "OFFCONF_BACKEND" => {
                let backend = Backend::named(text).ok_or(format!("`{text}` is no back end"))?;
                (self.target, self.is_tied) = (backend.to_string(), true);
            }
            "OFFCONF_GPUS" => self.gpus = number().map(|count| (count as usize).max(1)),
            "OFFCONF_MAY_USE_SRUN" => self.may_use_srun = is_on,
            "OFFCONF_OFF" => self.why_off = Some(text.to_owned()),
            _ => {}
        }
        Ok(())
    }

    /// The items of a property that is a list.
    pub fn list_mut(&mut self, property: &str) -> Option<&mut Vec<String>> {
        Some(match property {
            "LABELS" => &mut self.labels,
            "ENVIRONMENT" => &mut self.environment,
            "ENVIRONMENT_MODIFICATION" => &mut self.environment_changes,
            "REQUIRED_FILES" => &mut self.required_files,
            "PASS_REGULAR_EXPRESSION" => &mut self.pass_patterns,
            "FAIL_REGULAR_EXPRESSION" => &mut self.fail_patterns,
            "SKIP_REGULAR_EXPRESSION" => &mut self.skip_patterns,
            "DEPENDS" => &mut self.after,
            "FIXTURES_REQUIRED" => &mut self.fixtures,
            "FIXTURES_SETUP" => &mut self.sets_up,
            "FIXTURES_CLEANUP" => &mut self.cleans_up,
            "RESOURCE_LOCK" => &mut self.locks,
            "OFFCONF_EMULATOR" => &mut self.emulator,
            _ => return None,
        })
    }

    /// What its command may name, whether that exists or not.
    pub fn paths(&self) -> Vec<Utf8PathBuf> {
        let mut paths = Vec::new();
        for word in &self.command {
            paths.push(lexical::tidy(&self.folder.join(word)));
            if word.get(1..).is_some_and(|rest| rest.contains(['=', ' ', ';'])) {
                let inner = words::mentions(word).into_iter();
                paths.extend(inner.map(|mention| lexical::tidy(&mention.into_path())));
            }
        }
        paths
    }
}

impl RepeatMode {
    fn named(name: &str) -> Result<RepeatMode, String> {
        match name {
            "AROUND_ALL_REPEATS" => Ok(RepeatMode::AroundAll),
            "AROUND_EACH_REPEAT" => Ok(RepeatMode::AroundEach),
            "EACH_TEST_SEPARATELY" => Ok(RepeatMode::Separately),
            _ => Err(format!("`{name}` is no FIXTURE_REPEAT_MODE")),
        }
    }
}

pub fn items(text: &str) -> impl Iterator<Item = String> {
    list::items(text.as_bytes()).map(|item| String::from_utf8_lossy(&item).into_owned())
}
