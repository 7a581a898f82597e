//! `offconf query-devices`: the devices of this node as JSON, and what lit must know of it.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::devices::{self, Platform, Query};
use offconf_probes::gpu::{Arch, Form};
use offconf_probes::host::Environment;
use offconf_probes::llvm::Abilities;
use serde::Serialize;
use serde_json::json;

use crate::build_dir::BuildDir;
use crate::configure::{Configured, Goal};
use crate::error::{Error, Result};
use crate::runner::Suites;
use crate::runner::node::{Fit, Node};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// nvidia, amd, opencl or level-zero [default: all]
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
    /// Says instead how the suites in DIR, a build's `test` folder, suit the named platforms
    #[arg(long, value_name = "DIR")]
    for_tests: Option<Utf8PathBuf>,
    /// Also says whether their build is stale
    #[arg(long, requires = "for_tests")]
    check_build: bool,
    /// Also looks for dead GPUs whose plugins have no test target
    #[arg(long, requires = "for_tests")]
    untested: bool,
}

/// What `offconf_lit/node.py` reads.
#[derive(Default, Serialize)]
struct ForTests {
    stale: Option<String>,
    stub_folders: Vec<Utf8PathBuf>,
    /// By `suite/target`.
    fits: BTreeMap<String, Fit>,
    /// Those of a runtime that the project builds, by `suite/target`.
    abilities: BTreeMap<String, Abilities>,
    untested: Vec<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if let ([platform, ..], [_, ..]) = (&args.platforms[..], &args.load[..]) {
        return super::print(&devices::answer_in_child(*platform, &args.load));
    }
    if let Some(folder) = &args.for_tests {
        let answer = serde_json::to_string(&for_tests(folder, &args)?);
        return super::print(&answer.map_err(|error| Error::io("describe", "this node", error))?);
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

fn for_tests(folder: &Utf8Path, args: &Args) -> Result<ForTests> {
    let suites = Suites::load(folder)?;
    let mut node = Node::new(&suites, args.timeout);
    let mut answer = ForTests::default();
    answer.stub_folders.extend(node.stub_folders());
    for suite in &suites.all {
        if let Some(platform) = suite.platform.filter(|it| args.platforms.contains(it)) {
            answer.fits.insert(suite.id(), node.fit(suite, platform));
        }
        if let Some(library) = &suite.own_runtime {
            let abilities =
                Abilities::of(&Host::new(Environment::default()), &suites.relocate(library));
            answer.abilities.insert(suite.id(), abilities);
        }
    }
    if args.untested {
        answer.untested = node.untested();
    }
    if args.check_build {
        let configured = Configured::load(BuildDir::open(&folder.join(".."))?)?;
        answer.stale = configured.staleness(&Goal::Suites).map(|stale| stale.to_string());
    }
    Ok(answer)
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e6);
    seconds.map(Duration::from_secs_f64).ok_or("give seconds, above 0 and at most 1000000")
}
