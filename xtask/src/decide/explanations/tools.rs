//! Records of the compilers and the vendors' software. `probe` prints the same ones.

use std::fmt::Display;

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_probes::compiler::Compiler;
use offconf_probes::cuda::{Driver, Toolkit};
use offconf_probes::gpu::Vendor;
use offconf_probes::llvm::{Clang, OpenMp, Tool};
use offconf_probes::{Outcome, Search, Version};

use super::{Explanation, Shown};
use crate::backends::{Backend, Finder, VendorLibrary};
use crate::decide::archs;
use crate::facts::Facts;
use crate::facts::gpu::GpuFacts;
use crate::facts::tests::Tools;
use crate::facts::toolchain::Machine;
use crate::options::{Options, Words, opt};

pub(super) fn of_project(facts: &Facts, options: &Options) -> Vec<Explanation> {
    let Facts { needs, gpu, toolchain, .. } = facts;
    let target = &toolchain.target;
    let mut record =
        Explanation::new("target", if target.cross { "cross" } else { "native" }, &target.triple)
            .evidence([piece("sysroot", &target.sysroot)])
            .change("--target TRIPLE, --sysroot DIR, --toolchain FILE or --node FILE");
    if target.cross {
        let emulator =
            if toolchain.emulator.is_empty() { "none" } else { &toolchain.emulator.join(" ") };
        record.evidence.push(format!("emulator: {emulator}"));
    }
    let mut all = vec![record];
    for (dialect, found) in &toolchain.compilers {
        let option = Machine::Target.compiler_option(*dialect);
        all.push(match options.written(option) {
            "" => compiler(option, found, "PATH"),
            _ => compiler(option, found, options.origin(option)),
        });
    }

    let unless_unused = |is_needed: bool, record: Explanation| match is_needed {
        true => record,
        false => Explanation::new(record.topic, "unused", "nothing that is built needs it")
            .also(record.also)
            .shown(Shown::No),
    };
    let links_bitcode = !needs.bitcode(options).is_empty() && gpu.clang.found().is_some();
    let has_toolkit = gpu.libraries.contains_key(&Backend::Cuda)
        || archs::is_served(facts, options, Vendor::Nvidia)
        || gpu.toolkit.found().is_some();
    all.push(unless_unused(needs.clang(options), clang(&gpu.clang, gpu.openmp.as_ref())));
    all.push(unless_unused(links_bitcode, llvm_link(&gpu.llvm_link)));
    all.push(unless_unused(has_toolkit, toolkit(&gpu.toolkit)));
    for backend in Backend::ALL {
        let is_needed = gpu.libraries.contains_key(&backend);
        match (backend.library.as_ref().map(|library| library.finder), library(gpu, backend)) {
            // The summary has a line for the toolkit around it.
            (Some(Finder::InToolkit(_)), Some(record)) if is_needed => {
                all.push(record.shown(Shown::No))
            }
            (Some(Finder::InRoots(_)), Some(record)) => all.push(unless_unused(is_needed, record)),
            _ => {}
        }
    }
    all.extend(super::languages::compilers(facts));
    if !needs.suites.is_empty() {
        all.extend(test_tools(&facts.tests.tools));
    }
    all.push(driver(&gpu.driver).shown_if(gpu.driver.found().is_some()));
    all
}

/// A missing one already gets a warning, so the summary has no line for these.
fn test_tools(tools: &Tools) -> [Explanation; 2] {
    [(opt::LIT, &tools.lit), (opt::FILECHECK, &tools.filecheck)].map(|(option, path)| {
        let record = match path {
            Some(path) => Explanation::new(option.to_string(), "found", path),
            None => {
                Explanation::new(option.to_string(), "none", "tests cannot run here without it")
            }
        };
        record.change(format!("-D{option}=PROGRAM")).shown(Shown::No)
    })
}

pub fn compiler(option: Words, compiler: &Compiler, origin: impl Display) -> Explanation {
    let value = format!("{:?} {}", compiler.family, compiler.version).to_lowercase();
    Explanation::new(
        option.to_string(),
        value,
        format!("{} ({origin})", compiler.words().join(" ")),
    )
    .also(["compiler"])
    .evidence([format!("driver: {}", compiler.driver), format!("builds for: {}", compiler.triple)])
    .change(format!(
        "-D{option}=PROGRAM, or {} in the environment",
        option.spec.variable.unwrap_or_default()
    ))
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

/// The vendor library of a back end, if it has one.
pub fn library(gpu: &GpuFacts, backend: Backend) -> Option<Explanation> {
    let (VendorLibrary { name, title, finder, .. }, root) =
        backend.row().library.as_ref().zip(opt::root_of(backend))?;
    let absent = Search::absent();
    let search = gpu.libraries.get(&backend).unwrap_or(&absent);
    let record = match (finder, search.found()) {
        (Finder::InToolkit(_), None) => {
            missing(title, "there is none to link; a plugin can still load it at run time", search)
        }
        (Finder::InToolkit(_), Some(library)) => {
            let value = if library.stub { "stub" } else { "driver" }.to_owned();
            Explanation { value, ..found(title, None, &library.path, search) }
        }
        (Finder::InRoots(_), None) => {
            missing(title, &format!("no {name} was found; set -D{root}"), search)
        }
        (Finder::InRoots(_), Some(library)) => {
            found(title, library.version.as_ref(), &library.path, search)
                .evidence(library.include_dirs.iter().map(|folder| format!("headers: {folder}")))
                .evidence((!library.has_header).then(|| "headers: none".to_owned()))
                .evidence(library.run_dir.iter().map(|folder| format!("rpath: {folder}")))
        }
    };
    let record = record.passing_over(search);
    if let Finder::InToolkit(_) = finder {
        return Some(record.change(format!("-D{root}=DIR, for a toolkit with the stub")));
    }
    let record = record.also([*name, &root.to_string()]).change(format!("-D{root}=DIR"));
    if backend.vendor != Some(Vendor::Amd) {
        return Some(record);
    }
    let bitcode = gpu.rocm.found().map(|bitcode| format!("device bitcode: {}", bitcode.folder));
    let order = "else variables such as ROCM_PATH, else PATH, else the default folders";
    Some(record.also(["rocm"]).evidence(bitcode).passing_over(&gpu.rocm).change(order))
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
    Explanation::new(topic, value, format!("{path} ({})", search.origin().into_iter().join("")))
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
