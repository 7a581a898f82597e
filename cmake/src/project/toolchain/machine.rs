//! All that a project may ask of the machine's compilers and toolkits.

use crate::Result;

/// Whoever runs a project answers these. An error means that there is no answer, and is never the
/// same as "it does not compile".
pub trait Machine {
    /// Has each compiler build a small program, side by side. The inner error is what it printed.
    fn identify(&self, compilers: &[Invocation]) -> Result<Vec<Result<Identity, String>>>;

    /// Runs the trials side by side, and gives their outcomes in order.
    fn build(&self, trials: &[Trial]) -> Result<Vec<Outcome>>;

    /// Configures a whole project and builds it.
    fn build_project(&self, project: &ProjectTrial) -> Result<Outcome>;

    /// The CUDA toolkit at `named`, which is a folder or an nvcc, or else the best one there is.
    fn cuda_toolkit(&self, named: Option<&str>, processor: &str) -> Result<Option<CudaToolkit>>;

    /// What the user wants CUDA code built for, as items of `CMAKE_CUDA_ARCHITECTURES`.
    fn wanted_cuda_architectures(&self) -> Result<Vec<String>>;

    /// The numbers of the NVIDIA GPUs that `native` stands for.
    fn native_cuda_architectures(&self) -> Result<Vec<String>>;
}

/// The environment variables that the project has set or removed.
pub type Environment = Vec<(String, Option<String>)>;

/// A compiler as the build will call it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invocation {
    /// As in `CMAKE_<LANG>_FLAGS`.
    pub language: &'static str,
    /// The suffix of its source files, without the dot.
    pub suffix: &'static str,
    /// The program, by its absolute path, and its flags.
    pub command: Vec<String>,
    /// `None` if it need not be able to link.
    pub link_flags: Option<Vec<String>>,
    pub environment: Environment,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Vendor {
    Gnu,
    Clang,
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
    pub architecture: &'static str,
    /// What it searches and links unasked, in order.
    pub include_dirs: Vec<String>,
    pub link_dirs: Vec<String>,
    pub link_libraries: Vec<String>,
    pub linker: Option<Linker>,
    /// Clang's own folder of headers and runtimes.
    pub resource_dir: Option<String>,
    pub nvcc: Option<Nvcc>,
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
    pub host: Release,
    /// The program that links for it.
    pub host_linker: String,
    pub root: String,
    pub include_dirs: Vec<String>,
    pub link_dirs: Vec<String>,
    /// The number of the architecture that it compiled for.
    pub architecture: Option<String>,
}

/// The commands that build a few sources.
#[derive(Debug, Clone)]
pub struct Trial {
    /// The commands run here. It exists, and nothing in it outlasts the trial.
    pub folder: String,
    /// Absolute. Their content counts, and not their dates.
    pub sources: Vec<String>,
    pub steps: Vec<Step>,
    /// What they build, from `folder`.
    pub product: String,
    pub wanted: Wanted,
    pub environment: Environment,
}

/// What is wanted of a trial that succeeds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Wanted {
    #[default]
    Verdict,
    Report,
    /// The file itself, so that a remembered success will not do.
    Product,
}

/// What comes before the text that a program reports.
pub const REPORT_MARK: &str = "offconf-report:";

#[derive(Debug, Clone)]
pub struct Report {
    /// What follows [`REPORT_MARK`] in the file that was built.
    pub text: String,
    /// What the linker was given.
    pub link_dirs: Vec<String>,
    pub link_libraries: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Step {
    pub kind: StepKind,
    pub command: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    /// It takes `-H`.
    Compile,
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
    pub stub_dirs: Vec<String>,
    /// With three parts if nvcc gave it.
    pub version: Option<String>,
    /// What pointed at it, in words for the user.
    pub origin: String,
    /// Whether the user or the project chose it.
    pub is_named: bool,
}

impl Vendor {
    /// As in `CMAKE_<LANG>_COMPILER_ID`.
    pub fn id(self) -> &'static str {
        match self {
            Vendor::Gnu => "GNU",
            Vendor::Clang => "Clang",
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
