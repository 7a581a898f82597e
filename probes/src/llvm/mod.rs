//! Clang, what it can compile for, and the LLVM tools and OpenMP runtime of its release.

mod choose;
mod linker;
mod openmp;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

pub use self::choose::{Needs, Shortfall, choose, choose_by_trial, clangs_on_path};
pub use self::linker::{Tool, find_linker, identify_tool, linker};
pub use self::openmp::*;
use crate::gpu::{Arch, Ptx, Vendor};
use crate::host::Command;
use crate::search::each;
use crate::{Candidate, Error, Host, Result, Search, Triple, Verdict, Version};

/// A clang, as it describes itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Clang {
    /// The program to run: as it was named or found, which may be a symlink, ccache or a wrapper.
    /// A wrapper that is of no use for GPU targets is replaced by the clang behind it.
    pub path: Utf8PathBuf,
    pub version: Version,
    /// What it compiles for unasked.
    pub triple: Triple,
    /// The real program. Its siblings are the tools of the same release.
    pub binary: Utf8PathBuf,
    pub resource_dir: Utf8PathBuf,
    /// The GPU back ends that it was built with.
    pub vendors: Vec<Vendor>,
    /// The architectures and PTX versions that those know.
    pub processors: Vec<String>,
    pub ptx_versions: Vec<Ptx>,
    /// The files that add flags to its commands unasked.
    #[serde(default)]
    pub configurations: Vec<Utf8PathBuf>,
    /// The folder of the GCC whose C++ library it uses unasked.
    #[serde(default)]
    pub gcc: Option<Utf8PathBuf>,
}

/// Asks the program at `path` what it is and what it can do.
///
/// Every question goes through its driver, so any wrapper that ends in clang is seen through. A
/// program that hangs or is killed is an error, never a verdict.
pub fn identify(host: &Host, path: &Utf8Path) -> Result<Verdict<Clang>> {
    if !host.is_program(path) {
        return Ok(Err("it is not a program".to_owned()));
    }
    match host.remember(&format!("clang {path}"), |host| ask(host, path, true)) {
        Err(Error::Start { reason, .. }) => Ok(Err(format!("it cannot be run: {reason}"))),
        answer => answer,
    }
}

/// The clang that the user named. If it is none, the search is broken.
pub fn named(host: &Host, named: Candidate) -> Result<Search<Clang>> {
    Ok(Search::first([named], |named| identify(host, &named.path))?.required())
}

fn ask(host: &Host, path: &Utf8Path, may_look_behind: bool) -> Result<Verdict<Clang>> {
    let questions = [
        // The driver describes itself, and the front end lists its GPUs on refusing an unknown one.
        "-v -fsyntax-only -x c /dev/null \
         -Xclang -triple -Xclang nvptx64-nvidia-cuda -Xclang -target-cpu -Xclang none",
        "--target=nvptx64-nvidia-cuda -Xclang -target-feature -Xclang +help -S -x c /dev/null -o - \
         -fcf-protection=none",
        "-print-targets",
    ];
    let run = |args: &&str| host.run(&Command::new(path).args(args.split_whitespace()));
    let answers = each(&questions, run)?;
    let [driver, features, back_ends] =
        [0, 1, 2].map(|n| answers[n].stderr.clone() + &answers[n].stdout);

    let mut lines = driver.lines().filter(|line| line.starts_with(' ') && line.contains(" -cc1 "));
    let job = lines.find_map(shlex::split).unwrap_or_default();
    let Some((binary, version)) = job.first().zip(llvm_version(&driver)) else {
        let said = driver.lines().next().unwrap_or("nothing");
        return Ok(Err(format!("it is not clang (it said: {said:.100})")));
    };
    let value = |flag: &str| job.iter().skip_while(|word| *word != flag).nth(1).cloned();
    let features = features.lines().filter_map(|line| line.split_whitespace().next());
    let ptx_versions: Vec<_> = features.filter_map(Ptx::from_feature).collect();
    let binary = host.resolve(binary.as_ref()).unwrap_or_else(|| path.to_owned());
    // A vendor's driver, such as Cray's, adds flags for the host CPU that GPU targets refuse.
    let is_hindered = ptx_versions.is_empty() && back_ends.contains("nvptx");
    if is_hindered && may_look_behind && host.resolve(path).as_ref() != Some(&binary) {
        return ask(host, &binary, false);
    }
    // Clang 10 and earlier cannot list their back ends.
    let has_amd = back_ends.contains("amdgcn") || !back_ends.contains("Registered Targets");
    let built = [(Vendor::Nvidia, "sm_", !ptx_versions.is_empty()), (Vendor::Amd, "gfx", has_amd)];
    let built = || built.iter().filter(|(.., is_built)| *is_built);
    let processors = driver.lines().find_map(|line| line.split_once("values are: "));
    let processors = processors.into_iter().flat_map(|(_, list)| list.trim().split(", "));
    let paths = |label| driver.lines().filter_map(move |line| line.strip_prefix(label));
    let configurations: Vec<Utf8PathBuf> = paths("Configuration file: ").map(Into::into).collect();
    let gcc = paths("Selected GCC installation: ").find_map(|folder| host.resolve(folder.as_ref()));
    for file in &configurations {
        host.metadata(file);
    }
    // A GCC or a configuration file that is installed later changes these folders.
    for folder in gcc.iter().chain([&binary]).filter_map(|path| path.parent()) {
        host.stamp_folder(folder);
    }
    Ok(Ok(Clang {
        path: path.to_owned(),
        version,
        triple: value("-triple").map_or_else(Triple::native, Triple::new),
        binary,
        resource_dir: value("-resource-dir").unwrap_or_default().into(),
        vendors: built().map(|(vendor, ..)| *vendor).collect(),
        processors: processors
            .filter(|name| built().any(|(_, start, _)| name.starts_with(start)))
            .map(str::to_owned)
            .collect(),
        ptx_versions,
        configurations,
        gcc,
    }))
}

/// The release of LLVM behind a vendor's own numbering, where the banner gives it.
fn llvm_version(banner: &str) -> Option<Version> {
    Version::after("based upon LLVM", banner).or_else(|| Version::after("clang version", banner))
}

impl Clang {
    /// A tool of this release, such as `llc`: the one beside clang, or a suffixed one on PATH.
    pub fn tool(&self, host: &Host, name: &str) -> Option<Utf8PathBuf> {
        self.install().tools(host, name).next()
    }

    /// The folder that holds its `bin` and `lib`.
    pub fn prefix(&self) -> &Utf8Path {
        self.install().prefix()
    }

    /// The `lib` folder of its install.
    pub fn library_dir(&self) -> Utf8PathBuf {
        self.prefix().join("lib")
    }

    pub fn knows(&self, arch: &Arch) -> bool {
        self.processors.iter().any(|name| name == arch.processor())
    }

    /// The version of AMD's code objects that it writes unasked.
    pub fn code_object(&self) -> u32 {
        match self.version.major() {
            ..18 => 4,
            18 | 19 => 5,
            20.. => 6,
        }
    }

    fn install(&self) -> Install<'_> {
        Install { binary: &self.binary, major: self.version.major() }
    }
}

/// As much of a clang as its files show, without running it.
#[derive(Clone, Copy)]
struct Install<'a> {
    binary: &'a Utf8Path,
    major: u64,
}

impl<'a> Install<'a> {
    fn prefix(self) -> &'a Utf8Path {
        self.binary.ancestors().nth(2).unwrap_or(self.binary)
    }

    /// The programs that may be this release's `name`, the likeliest first.
    fn tools(self, host: &Host, name: &str) -> impl Iterator<Item = Utf8PathBuf> {
        let suffixed = format!("{name}-{}", self.major);
        let beside = [name, &suffixed].map(|name| self.binary.with_file_name(name));
        let on_path = std::iter::once_with(move || host.which(&suffixed)).flatten();
        beside.into_iter().filter(|path| host.is_program(path)).chain(on_path)
    }
}
