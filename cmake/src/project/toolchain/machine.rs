//! All that a project may ask of the machine's compilers and toolkits.

use serde::{Deserialize, Serialize};

use crate::Result;

/// Whoever runs a project answers these. An error means that there is no answer, and is never the
/// same as "it does not compile".
pub trait Machine {
    /// Has each compiler build a small program, side by side. The inner error is what it printed.
    fn identify(&self, compilers: &[Invocation]) -> Result<Vec<Result<Identity, String>>>;

    /// What might make a GPU compiler work that has printed `said`, the likeliest first.
    fn cures<'a>(
        &'a self,
        compiler: &'a Invocation,
        may_replace: bool,
        said: &str,
    ) -> Result<Cures<'a>>;

    /// Whether these words start a clang.
    fn is_clang(&self, compiler: &[String]) -> bool;

    /// Runs the trials side by side, and gives their outcomes in order.
    fn build(&self, trials: &[Trial]) -> Result<Vec<Outcome>>;

    /// Configures a whole project and builds it.
    fn build_project(&self, project: &ProjectTrial) -> Result<Outcome>;

    /// Told when the project's last command has run, before its build is worked out.
    fn project_has_run(&self);

    /// The CUDA toolkit at `named`, which is a folder or an nvcc, or else the best one there is.
    fn cuda_toolkit(&self, named: Option<&str>, processor: &str) -> Result<Option<CudaToolkit>>;

    /// A folder that has this toolkit's pieces where clang expects them.
    fn cuda_path_for_clang(&self, toolkit: &CudaToolkit) -> Result<String>;

    /// What this release of the toolkit builds for, and this release of clang too.
    fn known_cuda_architectures(&self, release: &str, clang: Option<u32>) -> KnownArchitectures;

    /// The ROCm at `named`, or else the best one there is.
    fn rocm(&self, named: Option<&str>, processor: &str) -> Result<Option<Rocm>>;

    /// What the user wants code built for, as items of `CMAKE_<LANG>_ARCHITECTURES`.
    fn wanted_architectures(&self, gpus: Gpus) -> Result<Vec<String>>;

    /// The GPUs that `native` stands for, such as `80` or `gfx90a`.
    fn native_architectures(&self, gpus: Gpus) -> Result<Vec<String>>;

    /// `None` for a program that is no wrapper.
    fn mpi_settings(&self, source: MpiSource) -> Result<Option<MpiSettings>>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gpus {
    Nvidia,
    Amd,
}

/// The environment variables that the project has set or removed.
pub type Environment = Vec<(String, Option<String>)>;

/// A compiler as the build will call it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    /// As in `CMAKE_<LANG>_FLAGS`.
    pub language: String,
    pub style: Style,
    /// The suffix of its source files, without the dot.
    pub suffix: String,
    /// The program, by its absolute path, and its flags.
    pub command: Vec<String>,
    /// `None` if it need not be able to link.
    pub link_flags: Option<Vec<String>>,
    pub environment: Environment,
}

/// Which options and sources a compiler takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    Gcc,
    Nvcc,
    Fortran,
}

/// Each is worked out only when it is reached.
pub type Cures<'a> = Box<dyn Iterator<Item = Result<Cure>> + 'a>;

/// Another way to call a compiler that failed.
#[derive(Debug, Clone)]
pub struct Cure {
    /// Another compiler in its place.
    pub program: Option<String>,
    pub flags: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vendor {
    Gnu,
    Clang,
    Flang,
    Nvidia,
    /// One that we do not support, by CMake's name for it.
    Other(&'static str),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Release {
    pub vendor: Vendor,
    pub version: [u32; 3],
}

#[derive(Debug, Clone)]
pub struct Identity {
    pub release: Release,
    /// `__STDC_VERSION__` or `__cplusplus`, and 0 for C90.
    pub standard: u32,
    pub has_extensions: bool,
    pub pointer_size: u32,
    pub is_big_endian: bool,
    /// As in `CMAKE_<LANG>_COMPILER_ARCHITECTURE_ID`.
    pub architecture: String,
    /// What it searches and links unasked, in order.
    pub include_dirs: Vec<String>,
    pub link_dirs: Vec<String>,
    pub link_libraries: Vec<String>,
    pub linker: Option<Linker>,
    /// Clang's own folder of headers and runtimes.
    pub resource_dir: Option<String>,
    pub nvcc: Option<Nvcc>,
    /// The GPU that it compiled for, such as `52` or `gfx906`.
    pub gpu: Option<String>,
    /// Where clang found HIP.
    pub rocm_root: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Linker {
    pub path: String,
    /// As in `CMAKE_<LANG>_COMPILER_LINKER_ID`.
    pub id: &'static str,
    pub version: String,
    /// The value of `-m`.
    pub emulation: Option<String>,
}

/// What nvcc says of its toolkit and of its host compiler.
#[derive(Debug, Clone)]
pub struct Nvcc {
    /// nvcc itself, behind any wrapper.
    pub program: String,
    pub host: Release,
    /// The program that links for it.
    pub host_linker: String,
    pub root: String,
    pub include_dirs: Vec<String>,
    pub link_dirs: Vec<String>,
}

/// The commands that build a few sources.
#[derive(Debug, Clone, Default, Hash, Serialize, Deserialize)]
pub struct Trial {
    /// The commands run here. No other trial has this folder, and it need not exist.
    pub folder: String,
    /// What to write there first, by relative paths.
    pub files: Vec<(String, Vec<u8>)>,
    /// The folders to make there.
    pub subfolders: Vec<String>,
    /// Its other sources, by absolute paths. Their content counts, and not their dates.
    pub sources: Vec<String>,
    /// Those whose compilers it runs.
    pub languages: Vec<String>,
    pub steps: Vec<Step>,
    /// What they build, from `folder`.
    pub product: String,
    pub wanted: Wanted,
    pub environment: Environment,
}

/// What is wanted of a trial that succeeds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wanted {
    #[default]
    Verdict,
    Report,
    /// The file itself, so that a remembered success will not do. The caller removes the folder.
    Product,
}

#[derive(Debug, Clone, Default)]
pub struct Report {
    /// What follows [`super::report::MARK`] in the file that was built.
    pub text: String,
    /// What the linker was given.
    pub link_dirs: Vec<String>,
    pub link_libraries: Vec<String>,
}

#[derive(Debug, Clone, Hash, Serialize, Deserialize)]
pub struct Step {
    pub kind: StepKind,
    pub command: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StepKind {
    /// It takes `-H`.
    Compile,
    /// It may need the modules of a later step.
    CompileFortran,
    /// It takes `-Wl,` options.
    Link,
    Other,
}

#[derive(Debug, Clone)]
pub struct ProjectTrial {
    pub source_dir: String,
    pub binary_dir: String,
    pub target: Option<String>,
    /// The text of each `-D`.
    pub definitions: Vec<String>,
    pub environment: Environment,
}

#[derive(Debug, Clone, Default)]
pub struct Outcome {
    pub succeeded: bool,
    /// The commands, and what they printed.
    pub output: String,
    /// Whether a tool said that it does not act on one of its flags.
    pub refuses_a_flag: bool,
    pub report: Option<Report>,
}

#[derive(Debug, Clone)]
pub struct CudaToolkit {
    pub root: String,
    pub nvcc: Option<String>,
    pub include_dir: Option<String>,
    /// The folder of the runtime library.
    pub library_dir: Option<String>,
    /// The folders of its other libraries and their headers, where it is split up.
    pub more_library_dirs: Vec<String>,
    pub more_include_dirs: Vec<String>,
    pub stub_dirs: Vec<String>,
    /// With three parts if nvcc gave it.
    pub version: Option<String>,
    /// What pointed at it, in words for the user.
    pub origin: String,
    /// Whether the user or the project chose it.
    pub is_named: bool,
}

/// Numbers, from the oldest.
#[derive(Debug, Clone, Default)]
pub struct KnownArchitectures {
    pub all: Vec<u32>,
    /// The first of each generation.
    pub major: Vec<u32>,
}

#[derive(Debug, Clone)]
pub struct Rocm {
    pub root: String,
    /// The folder of HIP's runtime.
    pub library_dir: String,
    /// The clangs that may suit it, the best first.
    pub compilers: Vec<String>,
}

/// What tells how to build with an MPI.
pub enum MpiSource {
    /// A compiler wrapper, with its flags.
    Wrapper(Vec<String>, Environment),
    Flags {
        compiling: Vec<String>,
        linking: Vec<String>,
    },
}

pub struct MpiSettings {
    pub options: Vec<String>,
    pub definitions: Vec<String>,
    pub include_folders: Vec<String>,
    pub link_flags: Vec<String>,
    pub link_folders: Vec<String>,
    /// Libraries that are given by their path, and those that are given by `-l`.
    pub files: Vec<String>,
    pub libraries: Vec<String>,
}

impl Vendor {
    /// As in `CMAKE_<LANG>_COMPILER_ID`.
    pub fn id(self) -> &'static str {
        match self {
            Vendor::Gnu => "GNU",
            Vendor::Clang => "Clang",
            Vendor::Flang => "LLVMFlang",
            Vendor::Nvidia => "NVIDIA",
            Vendor::Other(id) => id,
        }
    }
}

impl Release {
    pub fn is_at_least(&self, major: u32, minor: u32) -> bool {
        self.version >= [major, minor, 0]
    }

    pub fn version_text(&self) -> String {
        self.version.map(|part| part.to_string()).join(".")
    }
}
