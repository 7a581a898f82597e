//! The CUDA toolkit and the driver library.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::libraries::{self, Library};
use crate::{Candidate, Host, Result, Search, Target, Verdict, Version};

/// Variables that name a toolkit, in the order they are tried.
const ROOT_VARIABLES: &[&str] = &[
    "CUDAToolkit_ROOT",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_ROOT",
    "CUDATOOLKIT_HOME",
    "CONDA_PREFIX",
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Toolkit {
    pub root: Utf8PathBuf,
    pub version: Option<Version>,
    pub include_dir: Option<Utf8PathBuf>,
    pub library_dir: Option<Utf8PathBuf>,
    pub libdevice: Option<Utf8PathBuf>,
    pub ptxas: Option<Utf8PathBuf>,
    pub nvlink: Option<Utf8PathBuf>,
    pub nvcc: Option<Utf8PathBuf>,
}

/// Looks in `named`, if given; else in the environment, on PATH and in the default folders.
pub fn find_toolkit(host: &Host, target: &Target, named: &[Candidate]) -> Result<Search<Toolkit>> {
    let judge = |candidate: &Candidate| Ok(inspect(host, &candidate.path, target));
    if !named.is_empty() {
        return Ok(Search::first(named.to_vec(), judge)?.required());
    }
    let variables =
        ROOT_VARIABLES.iter().filter_map(|name| Some(Candidate::new(host.var(name)?, *name)));
    let on_path = host
        .which("ptxas")
        .and_then(|ptxas| Some(Candidate::new(host.resolve(&ptxas)?.ancestors().nth(2)?, "PATH")));
    let default = Candidate::new(host.system("/usr/local/cuda"), "a default folder");
    Search::first(variables.chain(on_path).chain([default]), judge)
}

fn inspect(host: &Host, root: &Utf8Path, target: &Target) -> Verdict<Toolkit> {
    let bases = [root.join(format!("targets/{}-linux", target.triple.cpu())), root.to_owned()];
    let base = bases.iter().find(|base| host.is_file(&base.join("include/cuda.h")));
    let base = base.ok_or("it has no cuda.h")?;
    let file = |name: &str| Some(root.join(name)).filter(|path| host.is_file(path));
    Ok(Toolkit {
        root: root.to_owned(),
        version: header_version(host, &base.join("include/cuda.h")),
        include_dir: Some(base.join("include")),
        library_dir: ["lib64", "lib"]
            .map(|name| base.join(name))
            .into_iter()
            .find(|dir| host.is_dir(dir)),
        libdevice: file("nvvm/libdevice/libdevice.10.bc"),
        ptxas: file("bin/ptxas"),
        nvlink: file("bin/nvlink"),
        nvcc: file("bin/nvcc"),
    })
}

fn header_version(host: &Host, header: &Utf8Path) -> Option<Version> {
    let start = host.read_start(header, 32 << 10).ok()?;
    let number = Version::after("#define CUDA_VERSION", &String::from_utf8_lossy(&start))?.major();
    Some(Version::new(number / 1000, number % 1000 / 10))
}

/// A libcuda to link against: the toolkit's stub, or else the system's driver.
pub fn find_driver_library(
    host: &Host,
    target: &Target,
    toolkit: Option<&Toolkit>,
) -> Result<Search<Library>> {
    let stubs = toolkit.and_then(|toolkit| toolkit.library_dir.as_ref());
    let stub = stubs.map(|folder| Candidate::new(folder.join("stubs/libcuda.so"), "the toolkit"));
    let system = libraries::system_prefixes(host, target).into_iter().flat_map(|prefix| {
        let folders = libraries::folders_of(&prefix.path, target);
        folders.map(|folder| Candidate::new(folder.join("libcuda.so"), &prefix.origin))
    });
    let present = stub.into_iter().chain(system).filter(|candidate| host.is_file(&candidate.path));
    Search::first(present, |candidate| {
        Ok(libraries::judge(host, &candidate.path, target).map(|elf| Library {
            path: candidate.path.clone(),
            include_dirs: toolkit
                .and_then(|toolkit| toolkit.include_dir.clone())
                .into_iter()
                .collect(),
            stub: !elf.has_imports,
        }))
    })
}
