//! Asking a platform in a child process, and the child's side of that.

use std::collections::BTreeMap;
use std::mem::ManuallyDrop;

use camino::Utf8PathBuf;
use libloading::Library;
use serde::{Deserialize, Serialize};

use super::answer::{Answer, Device, State};
use super::api::Api;
use super::platform::Platform;
use crate::host::Command;
use crate::libraries::{Loader, System};
use crate::{Host, Target, Version};

/// Starts the child's line, since a driver may print too.
const MARK: &str = "offconf-devices: ";

/// How to ask.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub host: &'a Host,
    /// Where to look for a library that the loader does not find by itself.
    pub library_dirs: &'a [Utf8PathBuf],
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Reply {
    devices: Vec<Device>,
    /// Whether there was no library to ask.
    is_missing: bool,
    failure: Option<String>,
    cuda: Option<Version>,
}

impl Query<'_> {
    /// Asks the platforms side by side.
    pub fn ask_all(self, platforms: &[Platform]) -> BTreeMap<Platform, Answer> {
        std::thread::scope(|scope| {
            let start = |&platform| scope.spawn(move || (platform, self.ask(platform)));
            let asking: Vec<_> = platforms.iter().map(start).collect();
            let answers = asking.into_iter().map(|thread| thread.join());
            answers.map(|joined| joined.unwrap_or_else(|p| std::panic::resume_unwind(p))).collect()
        })
    }

    pub fn ask(self, platform: Platform) -> Answer {
        let (host, row) = (self.host, platform.row());
        let (soname, driver) = (row.soname, (row.driver_version)(host));
        let Reply { devices, is_missing, failure, cuda } = match self.run_child(platform) {
            Ok(reply) => reply,
            Err(what) => {
                let reason = format!("the query of {soname} {what}");
                return Answer {
                    state: State::Unknown,
                    reason,
                    devices: Vec::new(),
                    driver,
                    cuda: None,
                };
            }
        };
        if failure.is_none() && !devices.is_empty() {
            let reason = format!("{soname} offers {}", devices.len());
            return Answer { state: State::Devices, reason, devices, driver, cuda };
        }
        let mut reason = failure.unwrap_or_else(|| format!("{soname} offers no device"));
        for name in row.filters {
            // An empty value hides every device, and `Host::var` takes it for unset.
            host.var(name);
            if host.trail().vars.get(*name).is_some_and(Option::is_some) {
                reason += &format!("; {name} is set");
            }
        }
        // A display chip is a dead GPU only where someone has installed the means to compute on it.
        let shown = (row.kernel_gpus)(host).into_iter();
        let dead = shown.filter(|gpu| gpu.is_for_compute || !is_missing);
        let devices: Vec<_> = dead.map(|gpu| gpu.device).collect();
        let (state, reason) = match devices.first() {
            None => (State::None, reason),
            Some(gpu) => (State::Unusable, format!("the kernel shows {}, but {reason}", gpu.name)),
        };
        Answer { state, reason, devices, driver, cuda }
    }

    fn run_child(self, platform: Platform) -> Result<Reply, String> {
        let program = std::env::current_exe().ok().and_then(|path| path.try_into().ok());
        let program: Utf8PathBuf = program.ok_or("cannot find this program")?;
        let mut command = Command::new(program).args(["query-devices", platform.key()]);
        let libraries = self.libraries(platform);
        if libraries.is_empty() {
            return Ok(load_and_ask(platform, &[]));
        }
        for library in libraries {
            command = command.args(["--load", library.as_str()]);
        }
        if self.host.root().is_some() && self.host.var("OCL_ICD_VENDORS").is_none() {
            let vendors = self.host.system("/etc/OpenCL/vendors");
            command = command.var("OCL_ICD_VENDORS", vendors.as_str());
        }
        let output = self.host.run(&command).map_err(|error| match error {
            crate::Error::TimedOut { seconds, .. } => format!("did not finish within {seconds} s"),
            crate::Error::Killed { signal, .. } => format!("was killed by signal {signal}"),
            other => format!("failed: {other}"),
        })?;
        let line = output.stdout.lines().rev().find_map(|line| line.strip_prefix(MARK));
        line.and_then(|line| serde_json::from_str(line).ok())
            .ok_or_else(|| format!("ended with exit code {} and no answer", output.code))
    }

    /// What to load, in order: what a program would get by name, then the copies off that path.
    fn libraries(self, platform: Platform) -> Vec<Utf8PathBuf> {
        let (host, target, soname) = (self.host, &Target::native(), platform.row().soname);
        let system = System::for_gpus(host, target);
        let by_name = match host.root() {
            None => Some(soname.into()),
            Some(_) => Loader::of(system).find(soname),
        };
        let folders = [self.library_dirs, &(platform.row().library_dirs)(host)].concat();
        let files = folders.iter().filter_map(|folder| system.file(folder.join(soname)));
        by_name.into_iter().chain(files).collect()
    }
}

/// Loads the first of `libraries` that loads, and gives the line that the parent reads. Call this
/// only in the child process.
pub fn answer_in_child(platform: Platform, libraries: &[Utf8PathBuf]) -> String {
    let reply = load_and_ask(platform, libraries);
    format!("\n{MARK}{}\n", serde_json::to_string(&reply).unwrap_or_default())
}

fn load_and_ask(platform: Platform, libraries: &[Utf8PathBuf]) -> Reply {
    let row = platform.row();
    let mut failure = None;
    for path in libraries {
        // SAFETY: loading runs the library's own code, whose faults end this child and no more.
        match unsafe { Library::new(path.as_str()) } {
            Ok(library) => {
                // Unloading a driver that has started threads is a known way to crash.
                let api = &ManuallyDrop::new(Api(library));
                let (cuda, devices) = ((row.api_version)(api), (row.devices)(api));
                let failure = devices.as_ref().err().cloned();
                let devices = devices.unwrap_or_default();
                return Reply { devices, is_missing: false, failure, cuda };
            }
            Err(error) => {
                let said = std::error::Error::source(&error).unwrap_or(&error).to_string();
                if !said.starts_with(&format!("{path}: cannot open shared object file: No such")) {
                    failure = Some(format!("{} does not load: {said}", row.soname));
                }
            }
        }
    }
    let is_missing = failure.is_none();
    let failure = failure.or(Some(format!("{} is not installed", row.soname)));
    Reply { is_missing, failure, ..Reply::default() }
}
