//! Clang's command line for device code. It suits every release from 14 on.

use offconf_probes::gpu::Vendor;

use super::Unit;
use crate::manifest::Text;
use crate::manifest::sources::Language;

/// Of several PTX versions the highest wins, so clang must not find a toolkit and add its own.
const NO_TOOLKIT: &str = "--cuda-path=/dev/null";

/// A folder in the build directory for headers that a toolkit may lack.
pub const FALLBACKS: &str = ".offconf/cuda-fallbacks";

/// What the vendors' headers would define as `__device__` and so on.
const QUALIFIERS: [&str; 5] = ["host", "device", "global", "shared", "constant"];

/// The whole command for sources of one language.
pub fn for_source(unit: Unit, language: Language) -> Vec<String> {
    let Unit { library, device, clang, headers, .. } = unit;
    let mut command = vec![clang.path.to_string()];
    match language {
        Language::Cuda | Language::Hip => command.extend(single_source(unit)),
        _ => command.extend(plain(unit, language)),
    }
    command.extend(words("-O2 -emit-llvm"));
    match (device.arch.vendor(), unit.vendor_library()) {
        (Vendor::Nvidia, Some(file)) => {
            command.extend(words("-Xclang -mlink-builtin-bitcode -Xclang"));
            command.push(file.to_string());
        }
        (Vendor::Nvidia, None) => {}
        (Vendor::Amd, Some(folder)) => command.push(format!("--rocm-device-lib-path={folder}")),
        (Vendor::Amd, None) => command.push("-nogpulib".to_owned()),
    }
    let macros = [
        ("LANE_MASK_BITS", Some(device.lane_mask_bits)),
        ("WAVEFRONT_SIZE", Some(device.wavefront)),
        ("SYNCWARP_MASK_BITS", Some(device.syncwarp_mask_bits)),
        ("PTX_VERSION", device.ptx.map(|ptx| ptx.0)),
    ];
    let define = |(name, value): (&str, Option<u32>)| Some(format!("-DOFFCONF_{name}={}", value?));
    command.extend(macros.into_iter().filter_map(define));
    let own = library.parts(device.arch.vendor()).flat_map(|part| part.usage.args());
    command.extend(own.map(|flag| flag.replace("{arch}", device.arch.processor())));
    command.extend(headers.includes(library.home.as_str()));
    command
}

/// Newer drivers leave HIP's depfile to the host's half of the compilation, which is not run here.
pub fn loses_depfile(unit: Unit, source: &Text) -> bool {
    matches!(Language::of(source.as_str()), Some(Language::Cuda | Language::Hip))
        && unit.device.arch.vendor() == Vendor::Amd
        && unit.clang.version.major() > 19
}

/// Asks the front end itself for the depfile of `object`.
pub fn depfile(object: &str) -> Vec<String> {
    let flags = words("-Wno-unused-command-line-argument -Xclang -dependency-file -Xclang");
    [flags, vec![format!("{object}.d")]].concat()
}

/// Makes the GPU clang's own target.
pub fn for_target(unit: Unit) -> Vec<String> {
    let arch = &unit.device.arch;
    let mut flags = vec![format!("--target={}", arch.vendor().triple())];
    flags.extend(words(&match arch.vendor() {
        Vendor::Nvidia => format!("-march={arch} {NO_TOOLKIT}"),
        Vendor::Amd => format!("-mcpu={arch}"),
    }));
    flags.extend(version(unit));
    flags
}

/// C or C++, bare or as OpenMP device code.
fn plain(unit: Unit, language: Language) -> Vec<String> {
    let mut flags = for_target(unit);
    flags.extend(words("-Xclang -fconvergent-functions -nostdlibinc"));
    if language == Language::Cxx {
        flags.extend(words("-fno-exceptions -fno-rtti"));
    }
    if unit.library.openmp {
        // OpenMP code shares its types, and so the C library's headers, with the host.
        let host = &unit.context.facts.toolchain.target;
        flags.extend(words("-fopenmp -fopenmp-cuda-mode -Xclang -fopenmp-is-device"));
        flags.extend(words(&format!("-Xclang -aux-triple -Xclang {}", host.triple)));
        let is_compilers = |part: &str| matches!(part, "gcc" | "gcc-cross" | "clang");
        let of_libc = host.include_dirs.iter().filter(|folder| !folder.iter().any(is_compilers));
        let own = unit.clang.resource_dir.join("include");
        flags.extend([&own].into_iter().chain(of_libc).map(|folder| format!("-idirafter{folder}")));
    }
    flags
}

/// CUDA on NVIDIA and HIP on AMD.
fn single_source(unit: Unit) -> Vec<String> {
    let Unit { context, library, device, .. } = unit;
    let arch = &device.arch;
    let mut flags = context.facts.toolchain.clang_flags.clone();
    flags.extend(context.facts.toolchain.target.sysroot.iter().map(|at| format!("--sysroot={at}")));
    flags.extend(words("--cuda-device-only -fgpu-rdc"));
    flags.extend(words(&match arch.vendor() {
        Vendor::Nvidia => format!("-x cuda --cuda-gpu-arch={arch} -nocudalib"),
        Vendor::Amd => format!("-x hip --offload-arch={arch} --no-gpu-bundle-output"),
    }));
    flags.extend(version(unit));
    match &context.decisions.cuda {
        Some(toolkit) if library.cuda_headers && arch.vendor() == Vendor::Nvidia => {
            flags.push(format!("--cuda-path={}", toolkit.clang_path));
            flags.extend(words(&format!("-Wno-unknown-cuda-version -idirafter{FALLBACKS}")));
        }
        _ => {
            flags.extend((arch.vendor() == Vendor::Nvidia).then(|| NO_TOOLKIT.to_owned()));
            flags.push("-nogpuinc".to_owned());
            flags.extend(QUALIFIERS.map(|name| format!("-D__{name}__=__attribute__(({name}))")));
        }
    }
    flags
}

/// The version of PTX, or of AMD's code objects where clang's own may not do.
fn version(unit: Unit) -> Vec<String> {
    if unit.device.arch.processor().ends_with("-generic") {
        return words("-mcode-object-version=6");
    }
    let Some(feature) = unit.device.ptx.map(|ptx| ptx.feature()) else { return Vec::new() };
    // From release 15 on the driver picks a version even with no toolkit, and only this replaces it.
    match unit.clang.version.major() {
        ..15 => words(&format!("-Xclang -target-feature -Xclang {feature}")),
        _ => vec![format!("--cuda-feature={feature}")],
    }
}

fn words(text: &str) -> Vec<String> {
    text.split(' ').map(String::from).collect()
}
