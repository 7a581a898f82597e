//! The command line of `configure`, shared out between offconf and a CMake project.

use super::edits::{Edit, Edits};
use super::key::Spec;
use super::opt;
use super::request::{Request, make_program};
use crate::error::{Error, Result};

/// The options that mean something to a CMake project. Any other `-D` is an entry of its cache.
const OURS: &[Spec] = &[
    opt::ARCH.spec,
    opt::CMAKE_MODULES.spec,
    opt::CUDA_ROOT.spec,
    opt::GPU_JOBS.spec,
    opt::HSA_ROOT.spec,
    opt::NINJA.spec,
    opt::NODE.spec,
    opt::PROBE_TIMEOUT.spec,
    opt::ROCM_ROOT.spec,
    opt::ROOT.spec,
    opt::SLURM.spec,
    opt::TEST_FORWARD.spec,
    opt::TEST_TIMEOUT.spec,
];

/// What a command line asks of the project's cache and of the interpreter.
#[derive(Debug, Default)]
pub struct ForCMake {
    /// In the order in which they take effect. Paths are absolute.
    pub edits: Vec<Edit>,
    /// Flags such as `--trace` and `-Wno-dev`.
    pub flags: Vec<String>,
    pub is_fresh: bool,
    /// The current folder of the command line. There is none when a build configures again.
    pub typed_in: Option<camino::Utf8PathBuf>,
    /// Where `--graphviz` draws the targets.
    pub graphviz: Option<camino::Utf8PathBuf>,
}

impl Request {
    /// The request for offconf's own options, and the rest.
    pub fn split_for_cmake(&self) -> Result<(Request, ForCMake)> {
        let absolute = |path: &str| match camino::absolute_utf8(path) {
            Ok(path) => Ok(path.into_string()),
            Err(error) => Err(Error::io("find", path, error)),
        };
        let (mut ours, mut edits) = (Vec::new(), Vec::new());
        let mut all = Vec::new();
        if let Some(preset) = &self.preset {
            for (name, value) in &preset.variables {
                let kind = preset.types.get(name).map(|kind| format!(":{kind}"));
                all.push(Edit::Define(format!("{name}{}={value}", kind.unwrap_or_default())));
            }
        }
        for (flag, option, value) in self.flags() {
            all.push(Edit::Define(match flag {
                "--toolchain" if camino::Utf8Path::new(&value).exists() => {
                    format!("CMAKE_TOOLCHAIN_FILE:FILEPATH={}", absolute(&value)?)
                }
                "--toolchain" => format!("CMAKE_TOOLCHAIN_FILE={value}"),
                "--install-prefix" => format!("CMAKE_INSTALL_PREFIX:PATH={}", absolute(&value)?),
                "--sysroot" => format!("CMAKE_SYSROOT:PATH={}", absolute(&value)?),
                "--target" => {
                    let error =
                        Error::usage("a CMake project takes its target from a toolchain file");
                    return Err(error.help("name one with --toolchain, in place of --target"));
                }
                _ => format!("{option}={value}"),
            }));
        }
        all.extend_from_slice(&self.edits.0);
        for edit in all {
            let is_ours =
                |text: &str| OURS.iter().any(|it| text.split([':', '=']).next() == Some(it.name));
            match edit {
                Edit::Define(ref text) | Edit::Undefine(ref text) if is_ours(text) => {
                    ours.push(edit)
                }
                Edit::Script(path) => edits.push(Edit::Script(absolute(&path)?)),
                Edit::Define(ref text) => {
                    // Editors and pip bring a Ninja of their own, which need not be on PATH.
                    let named = make_program(text).filter(|path| !path.is_empty());
                    ours.extend(named.map(|path| Edit::Define(format!("ninja={path}"))));
                    edits.push(edit);
                }
                Edit::Undefine(_) => edits.push(edit),
            }
        }
        let theirs = ForCMake {
            edits,
            flags: self.all_interpreter_flags(),
            is_fresh: self.fresh,
            typed_in: if self.is_implicit { None } else { Some(absolute(".")?.into()) },
            graphviz: self.graphviz.clone(),
        };
        Ok((self.with_only(Edits(ours)), theirs))
    }
}
