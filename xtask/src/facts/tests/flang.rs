//! The Fortran compiler of OpenMP tests, and which of clang's flags it takes.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Command;
use offconf_probes::llvm::Clang;
use offconf_probes::{Host, Version};

use crate::error::Result;

#[derive(Debug)]
pub struct Flang {
    pub path: Utf8PathBuf,
    pub release: u64,
    /// Flags that it does not know, up to any `=`.
    pub unknown: Vec<String>,
}

/// The flags that offconf gives to clang and that some release of flang lacks.
const DOUBTFUL: &[&str] = &[
    "--cuda-path=/",
    "--cuda-feature=+ptx70",
    "--libomptarget-nvptx-bc-path=/",
    "--libomptarget-amdgpu-bc-path=/",
    "--libomptarget-spirv-bc-path=/",
    "--rocm-device-lib-path=/",
    "--gcc-install-dir=/",
    "-mcode-object-version=5",
    "-foffload-lto",
    "-fopenmp-target-jit",
    "-B",
    "/",
];

impl Flang {
    pub fn takes(&self, flag: &str) -> bool {
        // It takes no warning of clang's by name, and no flag for a part of the compile.
        let starts = ["-Wno-", "-Xarch_", "-Xopenmp-target=", "-Xclang="];
        let is_clangs = starts.iter().any(|start| flag.starts_with(start));
        !is_clangs && self.unknown.iter().all(|name| name != name_of(flag))
    }
}

/// The one that the user named, or else the one that came with `clang`.
pub fn find(host: &Host, named: Option<&Utf8Path>, clang: &Clang) -> Result<Option<Flang>> {
    let own = || ["flang", "flang-new"].into_iter().find_map(|name| clang.tool(host, name));
    let Some(path) = named.map(Utf8Path::to_owned).or_else(own) else { return Ok(None) };
    let said = host.ask(&Command::new(&path).args(["-###"]).args(DOUBTFUL))?.stderr;
    let complaints = said.lines().filter(|line| line.contains("unknown argument"));
    let unknown = complaints.filter_map(|line| line.split('\'').nth(1)).map(name_of);
    let release = Version::after("version", &said).unwrap_or(clang.version.clone()).major();
    Ok(Some(Flang { release, unknown: unknown.map(String::from).collect(), path }))
}

fn name_of(flag: &str) -> &str {
    flag.split('=').next().unwrap_or(flag)
}
