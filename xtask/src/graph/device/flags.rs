//! Clang's command line for device code. It suits every release from 14 on.

use offconf_probes::gpu::Vendor;

use crate::languages::{CompiledBy, Language};
use crate::project::device::{ArchBuild, DeviceLibrary};

/// Of several PTX versions the highest wins, so clang must not find a toolkit and add its own.
const NO_TOOLKIT: &str = "--cuda-path=/dev/null";

/// What the vendors' headers would define as `__device__` and so on.
const QUALIFIERS: [&str; 5] = ["host", "device", "global", "shared", "constant"];

/// The whole command for sources of one language.
pub fn for_source(library: &DeviceLibrary, build: &ArchBuild, language: Language) -> Vec<String> {
    let mut command = vec![build.tools.clang.path.to_string()];
    if is_single_source(language) {
        command.extend(single_source(build));
    } else {
        command.extend(plain(library, build, language));
    }
    command.extend(words("-O2 -emit-llvm"));
    if build.arch.vendor() == Vendor::Amd {
        command.push("-nogpulib".to_owned());
    }
    // Only some releases of the driver would link these, and only into some languages.
    for file in &build.tools.vendor_libraries {
        command.extend(words("-Xclang -mlink-builtin-bitcode -Xclang"));
        command.push(file.to_string());
    }
    command.extend_from_slice(&build.flags);
    command
}

/// Newer drivers leave HIP's depfile to the host's half of the compilation, which is not run here.
pub fn loses_depfile(build: &ArchBuild, language: Language) -> bool {
    is_single_source(language)
        && build.arch.vendor() == Vendor::Amd
        && build.tools.clang.version.major() > 19
}

/// Asks the front end itself for the depfile of `object`.
pub fn depfile(object: &str) -> Vec<String> {
    let flags = words("-Wno-unused-command-line-argument -Xclang -dependency-file -Xclang");
    [flags, vec![format!("{object}.d")]].concat()
}

/// Makes the GPU clang's own target.
pub fn for_target(build: &ArchBuild) -> Vec<String> {
    let arch = &build.arch;
    let mut flags = words(&match arch.vendor() {
        Vendor::Nvidia => format!("-march={arch} {NO_TOOLKIT}"),
        Vendor::Amd => format!("-mcpu={arch}"),
    });
    flags.extend(version(build));
    with_triple(build, flags)
}

/// The same for all of a vendor's GPUs. Whatever links the bitcode settles the rest.
fn for_vendor(build: &ArchBuild) -> Vec<String> {
    let flags = match build.arch.vendor() {
        Vendor::Nvidia => [words(&format!("-march= {NO_TOOLKIT}")), version(build)].concat(),
        Vendor::Amd if build.tools.clang.version.major() < 15 => Vec::new(),
        Vendor::Amd => words("-Xclang -mcode-object-version=none"),
    };
    with_triple(build, flags)
}

fn with_triple(build: &ArchBuild, mut flags: Vec<String>) -> Vec<String> {
    flags.insert(0, format!("--target={}", build.arch.vendor().triple()));
    // Distributions harden host code with a flag that GPU targets refuse.
    if !build.tools.clang.configurations.is_empty() {
        flags.push("-fcf-protection=none".to_owned());
    }
    flags
}

/// Whether a source holds host and device code together.
fn is_single_source(language: Language) -> bool {
    language.row().compiled_by != CompiledBy::HostCompiler
}

/// C or C++, bare or as OpenMP device code.
fn plain(library: &DeviceLibrary, build: &ArchBuild, language: Language) -> Vec<String> {
    let mut flags = if library.per_vendor { for_vendor(build) } else { for_target(build) };
    flags.extend(words("-Xclang -fconvergent-functions -nostdlibinc"));
    if language == Language::Cxx {
        flags.extend(words("-fno-exceptions -fno-rtti"));
    }
    if library.openmp {
        // OpenMP code shares its types, and so the C library's headers, with the host.
        let host = &build.tools.host;
        flags.extend(words("-fopenmp -fopenmp-cuda-mode -Xclang -fopenmp-is-device"));
        flags.extend(words(&format!("-Xclang -aux-triple -Xclang {}", host.triple)));
        let is_compilers = |part: &str| matches!(part, "gcc" | "gcc-cross" | "clang");
        let of_libc = host.include_dirs.iter().filter(|folder| !folder.iter().any(is_compilers));
        let own = build.tools.clang.resource_dir.join("include");
        flags.extend([&own].into_iter().chain(of_libc).map(|folder| format!("-idirafter{folder}")));
    }
    flags
}

/// CUDA on NVIDIA and HIP on AMD.
fn single_source(build: &ArchBuild) -> Vec<String> {
    let ArchBuild { arch, tools, .. } = build;
    let mut flags = tools.host_flags.clone();
    flags.extend(tools.host.sysroot.iter().map(|at| format!("--sysroot={at}")));
    flags.extend(words("--cuda-device-only -fgpu-rdc"));
    flags.extend(words(&match arch.vendor() {
        Vendor::Nvidia => format!("-x cuda --cuda-gpu-arch={arch} -nocudalib"),
        Vendor::Amd => format!("-x hip --offload-arch={arch} --no-gpu-bundle-output"),
    }));
    flags.extend(version(build));
    flags.extend_from_slice(&tools.cuda_headers);
    if tools.cuda_headers.is_empty() {
        if arch.vendor() == Vendor::Nvidia {
            flags.push(NO_TOOLKIT.to_owned());
        }
        flags.push("-nogpuinc".to_owned());
        flags.extend(QUALIFIERS.map(|name| format!("-D__{name}__=__attribute__(({name}))")));
    }
    flags
}

/// The version of PTX, or of AMD's code objects where clang's own may not do.
fn version(build: &ArchBuild) -> Vec<String> {
    if let Some(version) = build.code_object {
        return vec![format!("-mcode-object-version={version}")];
    }
    let Some(feature) = build.ptx.map(|ptx| ptx.feature()) else { return Vec::new() };
    // From release 15 on the driver picks a version even with no toolkit, and only this replaces it.
    match build.tools.clang.version.major() {
        ..15 => words(&format!("-Xclang -target-feature -Xclang {feature}")),
        _ => vec![format!("--cuda-feature={feature}")],
    }
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}
