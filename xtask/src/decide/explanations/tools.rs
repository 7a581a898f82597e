//! Records of the compilers and the vendors' software. `probe` prints the same ones.

use camino::Utf8PathBuf;
use offconf_probes::compiler::Compiler;
use offconf_probes::cuda::{Driver, Toolkit};
use offconf_probes::gpu::Vendor;
use offconf_probes::libraries::Library;
use offconf_probes::llvm::{Clang, OpenMp, Tool};
use offconf_probes::{Outcome, Search, Version};

use super::{Explanation, Shown};
use crate::decide::{Grounds, archs};
use crate::facts::tests::Tools;
use crate::manifest::sources::Language;

pub(super) fn of_project(grounds: Grounds) -> Vec<Explanation> {
    let Grounds { facts, options, .. } = grounds;
    let (gpu, toolchain) = (&facts.gpu, &facts.toolchain);
    let target = &toolchain.target;
    let kind = if target.cross { "cross" } else { "native" };
    let mut all = vec![
        Explanation::new("target", kind, &target.triple)
            .evidence([piece("sysroot", &target.sysroot)])
            .evidence(target.cross.then(|| match &toolchain.emulator[..] {
                [] => "emulator: none".to_owned(),
                words => format!("emulator: {}", words.join(" ")),
            }))
            .change("--target TRIPLE, --sysroot DIR, --toolchain FILE or --node FILE"),
    ];
    for (option, found) in [("cc", &toolchain.cc), ("cxx", &toolchain.cxx)] {
        let origin =
            &options.text(option).map_or("PATH".into(), |_| options.origin(option).to_string());
        all.extend(found.as_ref().map(|found| compiler(option, found, origin)));
    }
    let has_toolkit =
        gpu.libraries.contains_key("cuda") || archs::is_served(grounds, Vendor::Nvidia);
    let library = |name| gpu.libraries.get(name);
    let absent = Search::absent();
    let records = [
        (grounds.needs_clang(), clang(&gpu.clang, gpu.openmp.as_ref())),
        (grounds.wants_bitcode() && gpu.clang.found().is_some(), llvm_link(&gpu.llvm_link)),
        (has_toolkit || gpu.toolkit.found().is_some(), toolkit(&gpu.toolkit)),
        (library("amdgpu").is_some(), hsa(library("amdgpu").unwrap_or(&absent), &gpu.rocm_bitcode)),
        (library("opencl").is_some(), opencl(library("opencl").unwrap_or(&absent))),
    ];
    all.extend(records.map(|(is_needed, record)| match is_needed {
        true => record,
        false => {
            let unused = Explanation::new(record.topic, "unused", "nothing that is built needs it");
            unused.also(record.also).shown(Shown::No)
        }
    }));
    all.extend(nvcc(grounds));
    all.extend(test_tools(grounds));
    all.extend(library("cuda").map(|search| libcuda(search).shown(Shown::No)));
    all.push(driver(&gpu.driver).shown_if(gpu.driver.found().is_some()));
    all
}

fn nvcc(grounds: Grounds) -> Option<Explanation> {
    let record = match &grounds.facts.nvcc {
        Ok(nvcc) => {
            Explanation::new("nvcc", "found", format!("{} with {}", nvcc.path, nvcc.host_compiler))
        }
        Err(reason) => grounds
            .manifest
            .uses(Language::Cuda)
            .then(|| Explanation::new("nvcc", "none", reason))?,
    };
    Some(record.change("-Dcuda-root=DIR, -Dnvcc=PROGRAM, -Dcuda-host-compiler=PROGRAM"))
}

/// A missing one already gets a warning, so the summary has no line for these.
fn test_tools(grounds: Grounds) -> impl Iterator<Item = Explanation> {
    let Tools { lit, filecheck, .. } = &grounds.facts.tests.tools;
    let has_suites = !grounds.manifest.tests.suites.is_empty();
    let tools = [("lit", lit), ("filecheck", filecheck)].into_iter().filter(move |_| has_suites);
    tools.map(|(name, path)| {
        let record = match path {
            Some(path) => Explanation::new(name, "found", path),
            None => Explanation::new(name, "none", "tests cannot run here without it"),
        };
        record.change(format!("-D{name}=PROGRAM")).shown(Shown::No)
    })
}

pub fn compiler(option: &str, compiler: &Compiler, origin: &str) -> Explanation {
    let value = format!("{:?} {}", compiler.family, compiler.version).to_lowercase();
    Explanation::new(option, value, format!("{} ({origin})", compiler.words().join(" ")))
        .also(["compiler"])
        .evidence([
            format!("driver: {}", compiler.driver),
            format!("builds for: {}", compiler.triple),
        ])
        .change(format!("-D{option}=PROGRAM, or {} in the environment", option.to_uppercase()))
}

pub fn clang(search: &Search<Clang>, openmp: Option<&OpenMp>) -> Explanation {
    let record = match search.found() {
        None => {
            missing("clang", "none is on PATH; install one or set -Dclang, for device code", search)
        }
        Some(clang) => {
            let vendors: Vec<_> = clang.vendors.iter().map(ToString::to_string).collect();
            let newest = clang.ptx_versions.iter().max();
            found("clang", Some(&clang.version), &clang.path, search)
                .evidence([format!("program: {}", clang.binary)])
                .evidence([format!("GPU back ends: {}", vendors.join(", "))])
                .evidence(newest.map(|ptx| format!("newest PTX: {ptx}")))
                .evidence(openmp.map(|runtime| match &runtime.missing()[..] {
                    [] => piece("OpenMP runtime", &runtime.libomptarget),
                    names => format!("OpenMP runtime: it lacks {}", names.join(", ")),
                }))
        }
    };
    record.passing_over(search).change("-Dclang=PROGRAM").change(
        "else the C compiler if it is a clang with all that is needed, else the first such on PATH",
    )
}

pub fn llvm_link(search: &Search<Tool>) -> Explanation {
    let record = match search.found() {
        None => {
            missing("llvm-link", "clang's release has none; install it or set -Dllvm-link", search)
        }
        Some(tool) => found("llvm-link", tool.version.as_ref(), &tool.path, search),
    };
    (record.also(["llvm_link"]).passing_over(search).change("-Dllvm-link=PROGRAM"))
        .change("else the one beside clang, else one on PATH with the suffix of its release")
}

pub fn toolkit(search: &Search<Toolkit>) -> Explanation {
    let record = match search.found() {
        None => missing("CUDA", "no toolkit was found; load its module or set -Dcuda-root", search),
        Some(toolkit) => {
            let pieces = [
                ("version from", &toolkit.version_source),
                ("headers", &toolkit.include_dir),
                ("ptxas", &toolkit.ptxas),
                ("nvlink", &toolkit.nvlink),
                ("nvcc", &toolkit.nvcc),
                ("libdevice", &toolkit.libdevice),
                ("stub libcuda", &toolkit.stubs.first().cloned()),
            ];
            let said = toolkit.assembler.as_ref().and_then(|ptxas| {
                let (version, ptx) = (ptxas.version.as_ref()?, ptxas.max_ptx?);
                Some(format!(
                    "ptxas {version} takes PTX up to {ptx}, for {}",
                    ptxas.targets.join(" ")
                ))
            });
            found("CUDA", toolkit.version.as_ref(), &toolkit.root, search)
                .evidence(pieces.map(|(name, path)| piece(name, path)))
                .evidence(said)
        }
    };
    (record
        .also(["cuda-root", "toolkit", "ptxas", "libdevice"])
        .passing_over(search)
        .change("-Dcuda-root=DIR"))
    .change("else variables such as CUDA_HOME, else PATH, else the default folders")
}

pub fn libcuda(search: &Search<Library>) -> Explanation {
    let record = match search.found() {
        None => missing(
            "libcuda",
            "there is none to link; a plugin can still load it at run time",
            search,
        ),
        Some(library) => {
            let value = if library.stub { "stub" } else { "driver" }.to_owned();
            Explanation { value, ..found("libcuda", None, &library.path, search) }
        }
    };
    record.passing_over(search).change("-Dcuda-root=DIR, for a toolkit with the stub")
}

pub fn hsa(search: &Search<Library>, bitcode: &Search<Utf8PathBuf>) -> Explanation {
    library("HSA", "hsa-runtime64", "hsa-root", search)
        .also(["rocm"])
        .evidence(bitcode.found().map(|folder| format!("device bitcode: {folder}")))
        .change("else variables such as ROCM_PATH, else PATH, else the default folders")
}

pub fn opencl(search: &Search<Library>) -> Explanation {
    library("OpenCL", "libOpenCL", "opencl-root", search)
}

fn library(topic: &str, name: &str, option: &str, search: &Search<Library>) -> Explanation {
    let record = match search.found() {
        None => {
            missing(topic, &format!("no {name} with its header was found; set -D{option}"), search)
        }
        Some(library) => found(topic, library.version.as_ref(), &library.path, search)
            .evidence(library.include_dirs.iter().map(|folder| format!("headers: {folder}")))
            .evidence(library.run_dir.iter().map(|folder| format!("rpath: {folder}"))),
    };
    record.also([name, option]).passing_over(search).change(format!("-D{option}=DIR"))
}

pub fn driver(search: &Search<Driver>) -> Explanation {
    let record = match search.found() {
        None => missing("NVIDIA driver", "none is in use here, and building needs none", search),
        Some(driver) => {
            let library = driver.library.clone().unwrap_or_else(|| "no libcuda".into());
            found("NVIDIA driver", driver.version.as_ref(), &library, search)
        }
    };
    (record.also(["driver", "libcuda"]).passing_over(search))
        .change("-Ddriver=VERSION or --node FILE puts the run node's driver in its place")
}

fn found<T>(
    topic: &str,
    version: Option<&Version>,
    path: &Utf8PathBuf,
    search: &Search<T>,
) -> Explanation {
    let value = version.map_or("found".to_owned(), ToString::to_string);
    Explanation::new(topic, value, format!("{path} ({})", search.origin().unwrap_or_default()))
}

fn missing<T>(topic: &str, reason: &str, search: &Search<T>) -> Explanation {
    match search.outcome {
        Outcome::Broken(_) => Explanation::new(topic, "broken", "see the problems"),
        _ => Explanation::new(topic, "none", reason),
    }
}

fn piece(name: &str, path: &Option<Utf8PathBuf>) -> String {
    format!("{name}: {}", path.as_ref().map_or("none", |path| path.as_str()))
}
