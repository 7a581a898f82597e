//! The devices of this machine, asked of the vendors' own libraries with no vendor tool.
//!
//! A driver may hang or crash, so each is loaded in a child process under a time limit: [`Query`]
//! starts this program again, and the child calls [`answer_in_child`].

mod api;
mod calls;
mod hardware;

use std::fmt;
use std::str::FromStr;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use self::calls::Reply;
use crate::gpu::{Arch, Vendor};
use crate::host::Command;
use crate::libraries::{Loader, System};
use crate::{Host, Target, Version, cuda, hsa};

/// Starts the child's line, since a driver may print too.
const MARK: &str = "offconf-devices: ";

/// A way to reach devices.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    Nvidia,
    Amd,
    OpenCl,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// At least one device answers.
    Devices,
    None,
    /// The kernel shows such a GPU, but its driver does not offer it.
    Unusable,
    /// The query hung, crashed or said nothing. This is not "no GPU".
    Unknown,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer {
    pub state: State,
    pub reason: String,
    /// In the driver's order. When the state is `Unusable`, the GPUs that the kernel shows.
    pub devices: Vec<Device>,
    /// NVIDIA's driver, such as 550.54.14.
    pub driver: Option<Version>,
    /// The newest CUDA release that NVIDIA's driver library supports.
    pub cuda: Option<Version>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub kind: Kind,
    /// Without AMD's features. OpenCL devices have none.
    pub arch: Option<Arch>,
    /// AMD's features as they are set now, such as `xnack-`.
    #[serde(default)]
    pub features: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Gpu,
    Cpu,
    Accelerator,
}

/// How to ask.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub host: &'a Host,
    /// Where to look for a library that the loader does not find by itself.
    pub library_dirs: &'a [Utf8PathBuf],
}

impl Platform {
    pub const ALL: [Platform; 3] = [Platform::Nvidia, Platform::Amd, Platform::OpenCl];

    pub fn key(self) -> &'static str {
        match self {
            Platform::Nvidia => "nvidia",
            Platform::Amd => "amd",
            Platform::OpenCl => "opencl",
        }
    }

    pub fn soname(self) -> &'static str {
        match self {
            Platform::Nvidia => "libcuda.so.1",
            Platform::Amd => "libhsa-runtime64.so.1",
            Platform::OpenCl => "libOpenCL.so.1",
        }
    }

    /// The GPUs that the kernel shows, whatever their driver says. It runs nothing.
    pub fn kernel_gpus(self, host: &Host) -> Vec<Device> {
        hardware::gpus(host, self)
    }

    /// Shell patterns for files that show such a GPU, for a node where these probes cannot run.
    pub fn device_files(self) -> &'static [&'static str] {
        match self {
            Platform::Nvidia => {
                &["/dev/nvidia[0-9]*", "/proc/driver/nvidia/gpus/*", "/dev/nvhost-gpu"]
            }
            Platform::Amd => &["/dev/kfd"],
            Platform::OpenCl => &[],
        }
    }

    /// Variables that hide devices from a process.
    fn filters(self) -> &'static [&'static str] {
        match self {
            Platform::Nvidia => &["CUDA_VISIBLE_DEVICES"],
            Platform::Amd => &["ROCR_VISIBLE_DEVICES"],
            Platform::OpenCl => &[],
        }
    }
}

impl From<Vendor> for Platform {
    fn from(vendor: Vendor) -> Platform {
        match vendor {
            Vendor::Nvidia => Platform::Nvidia,
            Vendor::Amd => Platform::Amd,
        }
    }
}

impl FromStr for Platform {
    type Err = String;

    fn from_str(text: &str) -> Result<Platform, String> {
        let found = Platform::ALL.into_iter().find(|platform| platform.key() == text);
        found.ok_or_else(|| "choose from: nvidia, amd, opencl".to_owned())
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Platform::Nvidia => Vendor::Nvidia.fmt(f),
            Platform::Amd => Vendor::Amd.fmt(f),
            Platform::OpenCl => f.write_str("OpenCL"),
        }
    }
}

impl Answer {
    /// Such as "2 x NVIDIA H100 (sm_90), driver 580.178.04, CUDA 13.0", or else the reason.
    pub fn describe(&self) -> String {
        if self.state != State::Devices {
            return self.reason.clone();
        }
        let alike = self.devices.chunk_by(|a, b| a == b).map(|alike| {
            let count = if alike.len() > 1 { format!("{} x ", alike.len()) } else { String::new() };
            let arch = alike[0].target_id().map(|arch| format!(" ({arch})")).unwrap_or_default();
            format!("{count}{}{arch}", alike[0].name)
        });
        let driver = self.driver.iter().map(|driver| format!("driver {driver}"));
        let cuda = self.cuda.iter().map(|cuda| format!("CUDA {cuda}"));
        alike.chain(driver).chain(cuda).collect::<Vec<_>>().join(", ")
    }

    pub fn archs(&self) -> impl Iterator<Item = Arch> {
        self.devices.iter().filter_map(|device| device.arch.clone())
    }
}

impl Device {
    fn gpu(name: String, arch: Option<Arch>) -> Device {
        Device { name, kind: Kind::Gpu, arch, features: Vec::new() }
    }

    /// The architecture with its features, for [`Arch::runs_on`].
    pub fn target_id(&self) -> Option<Arch> {
        let arch = self.arch.as_ref()?;
        let features: String = self.features.iter().map(|feature| format!(":{feature}")).collect();
        Some(format!("{arch}{features}").parse().unwrap_or_else(|_| arch.clone()))
    }
}

impl Query<'_> {
    /// Asks the platforms side by side.
    pub fn ask_all(self, platforms: &[Platform]) -> std::collections::BTreeMap<Platform, Answer> {
        std::thread::scope(|scope| {
            let start = |&platform| scope.spawn(move || (platform, self.ask(platform)));
            let asking: Vec<_> = platforms.iter().map(start).collect();
            let answers = asking.into_iter().map(|thread| thread.join());
            answers.map(|joined| joined.unwrap_or_else(|p| std::panic::resume_unwind(p))).collect()
        })
    }

    pub fn ask(self, platform: Platform) -> Answer {
        let search =
            (platform == Platform::Nvidia).then(|| cuda::find_driver(self.host, &Target::native()));
        let driver = search.and_then(|search| search.ok()?.found()?.version.clone());
        let answer = |state, reason, devices| Answer {
            state,
            reason,
            devices,
            driver: driver.clone(),
            cuda: None,
        };
        let Reply { devices, failure, cuda } = match self.run_child(platform) {
            Ok(reply) => reply,
            Err(what) => {
                let reason = format!("the query of {} {what}", platform.soname());
                return answer(State::Unknown, reason, Vec::new());
            }
        };
        if failure.is_none() && !devices.is_empty() {
            let reason = format!("{} offers {}", platform.soname(), devices.len());
            return Answer { cuda, ..answer(State::Devices, reason, devices) };
        }
        let mut reason =
            failure.unwrap_or_else(|| format!("{} offers no device", platform.soname()));
        for name in platform.filters() {
            // An empty value hides every device, and `Host::var` takes it for unset.
            self.host.var(name);
            if self.host.trail().vars.get(*name).is_some_and(Option::is_some) {
                reason += &format!("; {name} is set");
            }
        }
        let seen = platform.kernel_gpus(self.host);
        let answer = match seen.first() {
            None => answer(State::None, reason, seen),
            Some(gpu) => answer(
                State::Unusable,
                format!("the kernel shows {}, but {reason}", gpu.name),
                seen,
            ),
        };
        Answer { cuda, ..answer }
    }

    fn run_child(self, platform: Platform) -> Result<Reply, String> {
        let program = std::env::current_exe().ok().and_then(|path| path.try_into().ok());
        let program: Utf8PathBuf = program.ok_or("cannot find this program")?;
        let mut command = Command::new(program).args(["query-devices", platform.key()]);
        let libraries = self.libraries(platform);
        if libraries.is_empty() {
            return Ok(Reply::failed(calls::not_installed(platform)));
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
        let (host, target, soname) = (self.host, &Target::native(), platform.soname());
        let system = System::for_gpus(host, target);
        let by_name = match host.root() {
            None => Some(soname.into()),
            Some(_) => Loader::of(system).find(soname),
        };
        let mut folders = self.library_dirs.to_vec();
        if platform == Platform::Amd {
            let runtime = hsa::find_runtime(host, target, &[]).unwrap_or_default();
            folders.extend(runtime.found().and_then(|library| library.run_dir.clone()));
            // A run node may have the library without the headers that make it a find.
            let prefixes =
                host.var_paths("ROCM_PATH").into_iter().chain([host.system("/opt/rocm")]);
            folders.extend(prefixes.map(|prefix| prefix.join("lib")));
        }
        let files = folders.iter().filter_map(|folder| system.file(folder.join(soname)));
        by_name.into_iter().chain(files).collect()
    }
}

/// Loads the first of `libraries` that loads, and gives the line that the parent reads. Call this
/// only in the child process.
pub fn answer_in_child(platform: Platform, libraries: &[Utf8PathBuf]) -> String {
    let reply = calls::ask(platform, libraries.iter().map(Utf8Path::new));
    format!("\n{MARK}{}\n", serde_json::to_string(&reply).unwrap_or_default())
}
