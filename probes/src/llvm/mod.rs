//! Clang, what it can compile for, and the LLVM tools of its release.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::gpu::Ptx;
use crate::host::Command;
use crate::{Candidate, Host, Result, Triple, Verdict, Version};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Clang {
    /// As it was named or found, which may be a symlink or a wrapper.
    pub path: Utf8PathBuf,
    pub version: Version,
    pub triple: Triple,
    /// The real program. Its siblings are the tools of the same release.
    pub binary: Utf8PathBuf,
    pub resource_dir: Utf8PathBuf,
    /// The GPU architectures and PTX versions that it knows.
    pub processors: Vec<String>,
    pub ptx_versions: Vec<Ptx>,
}

/// Every `clang` and `clang-NN` in PATH order, newest first within a folder.
pub fn clangs_on_path(host: &Host) -> impl Iterator<Item = Candidate> {
    host.var_paths("PATH").into_iter().flat_map(|folder| {
        let mut names: Vec<(u64, String)> = (host.list(&folder).into_iter())
            .filter_map(|name| match name.strip_prefix("clang")? {
                "" => Some((0, name)),
                suffix => Some((suffix.strip_prefix('-')?.parse().ok()?, name)),
            })
            .collect();
        names.sort_by(|a, b| b.cmp(a));
        names.into_iter().map(move |(_, name)| Candidate::new(folder.join(name), "PATH"))
    })
}

/// Asks the program at `path` what it is and what it can do.
pub fn identify(host: &Host, path: &Utf8Path) -> Result<Verdict<Clang>> {
    if !host.is_program(path) {
        return Ok(Err("it is not a program".to_owned()));
    }
    let ask =
        |args: &str| host.ask(&Command::new(path).args(args.split(' '))).map(|out| out.stderr);
    let driver = ask("-### -c -x c /dev/null")?;
    let job = driver.lines().find(|line| line.contains("\"-cc1\"")).and_then(shlex::split);
    let (Some(version), Some(job)) = (Version::after("clang version", &driver), job) else {
        return Ok(Err("it is not clang".to_owned()));
    };
    let value = |flag: &str| job.iter().skip_while(|word| *word != flag).nth(1).cloned();
    let cpus = ask("-cc1 -triple nvptx64-nvidia-cuda -target-cpu none -fsyntax-only /dev/null")?;
    let cpus = cpus.split_once("values are: ").map_or("", |(_, list)| list.trim());
    let features = ask(
        "--target=nvptx64-nvidia-cuda -Xclang -target-feature -Xclang +help -S -x c /dev/null -o -",
    )?;
    let features = features.lines().filter_map(|line| line.split_whitespace().next());
    Ok(Ok(Clang {
        path: path.to_owned(),
        version,
        triple: value("-triple").map_or_else(Triple::native, Triple::new),
        binary: host.resolve(job[0].as_ref()).unwrap_or_else(|| path.to_owned()),
        resource_dir: value("-resource-dir").unwrap_or_default().into(),
        processors: cpus.split(", ").map(str::to_owned).collect(),
        ptx_versions: features.filter_map(Ptx::from_feature).collect(),
    }))
}

impl Clang {
    /// A tool of this release, such as `llvm-link`: the one beside clang, or a suffixed one on PATH.
    pub fn tool(&self, host: &Host, name: &str) -> Option<Utf8PathBuf> {
        let beside = self.binary.with_file_name(name);
        if host.is_program(&beside) {
            return Some(beside);
        }
        host.which(&format!("{name}-{}", self.version.major()))
    }

    /// The `lib` folder of its install, where its OpenMP runtime lies.
    pub fn library_dir(&self) -> Utf8PathBuf {
        self.binary.ancestors().nth(2).unwrap_or(&self.binary).join("lib")
    }
}
