//! `offconf query-devices`: the devices of this node as JSON, for the test runner.

use std::process::ExitCode;
use std::time::Duration;

use camino::Utf8PathBuf;
use offconf_probes::Host;
use offconf_probes::devices::{self, Platform, Query};
use offconf_probes::gpu::{Arch, Form};
use offconf_probes::host::Environment;
use serde_json::json;

use crate::error::Result;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// nvidia, amd or opencl [default: all three]
    platforms: Vec<Platform>,
    /// Seconds that a driver may take
    #[arg(long, default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Looks for drivers, /proc, /sys and /dev under DIR
    #[arg(long, value_name = "DIR")]
    root: Option<Utf8PathBuf>,
    /// Also looks for a vendor library in DIR
    #[arg(long, value_name = "DIR")]
    library_dir: Vec<Utf8PathBuf>,
    /// Says for each device whether code built for ARCH runs on it
    #[arg(long, value_name = "ARCH")]
    built_for: Vec<Arch>,
    /// Acts as the child process, which loads the library
    #[arg(long, hide = true, requires = "platforms")]
    load: Vec<Utf8PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if let ([platform, ..], [_, ..]) = (&args.platforms[..], &args.load[..]) {
        return super::print(&devices::answer_in_child(*platform, &args.load));
    }
    let host = &Host::new(Environment::current()).with_root(args.root).with_timeout(args.timeout);
    let platforms = if args.platforms.is_empty() { &Platform::ALL[..] } else { &args.platforms };
    let mut report = json!({ "format": 1 });
    for (platform, answer) in (Query { host, library_dirs: &args.library_dir }).ask_all(platforms) {
        report[platform.key()] = json!(answer);
        for (index, device) in answer.devices.iter().enumerate() {
            let gpu = device.target_id();
            for (key, form) in [("runs_binary", Form::Binary), ("runs_ptx", Form::Ptx)] {
                let runs = |built: &&Arch| gpu.as_ref().is_some_and(|gpu| built.runs_on(gpu, form));
                let fitting: Vec<_> = args.built_for.iter().filter(runs).collect();
                report[platform.key()]["devices"][index][key] = json!(fitting);
            }
        }
    }
    super::print(&format!("{report:#}\n"))
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e6);
    seconds.map(Duration::from_secs_f64).ok_or("give seconds, above 0 and at most 1000000")
}
