//! An nvcc with a host compiler and a standard that it was seen to take.

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_probes::compiler::gpu::{Cause, Fault, GpuCompiler, Kind, Reach};
use offconf_probes::compiler::nvcc::{
    Code, ccbin_in, environment_flags, escape, for_host, newest_standard,
};
use offconf_probes::compiler::{Compiler, Dialect, Family, cross, names};
use offconf_probes::cuda::Toolkit;
use offconf_probes::gpu::Vendor;
use offconf_probes::{Host, Verdict};

use super::programs::{Bench, refusal};
use crate::error::Result;
use crate::facts::toolchain::compile_tools;
use crate::languages::Language;
use crate::options::opt;

/// A program for `-ccbin`.
#[derive(Clone)]
struct HostCompiler {
    path: Utf8PathBuf,
    /// What makes it build for the target.
    flags: Vec<String>,
    tools: Vec<String>,
    source: Source,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// nvcc is told of it already.
    NvccFlags,
    /// The user named it, or it is a wrapper that adds what sources need.
    Chosen,
    /// It is merely the C++ compiler, and another may take its place.
    Default,
}

/// `words` are those that the user named, if any.
pub fn find(
    bench: Bench,
    mut words: Vec<String>,
    cxx: Option<&Compiler>,
    toolkit: &Toolkit,
    standard: Option<&str>,
) -> Result<Verdict<GpuCompiler>> {
    if words.is_empty() {
        let Some(own) = &toolkit.nvcc else {
            let root = &toolkit.root;
            return Ok(Err(format!(
                "the toolkit at {root} has no nvcc; install it, or set -Dcuda-root"
            )));
        };
        words.push(own.to_string());
    }
    let Some(cxx) = cxx else {
        return Ok(Err("nvcc needs a C++ compiler, and none was found; set -Dcxx".to_owned()));
    };
    let first = match host_compiler(bench, &words, cxx) {
        Ok(first) => first,
        Err(fault) => return Ok(Err(fault)),
    };
    let mut nvcc = assemble(bench, &words, &first, toolkit);
    let Err(fault) = prove(bench, &mut nvcc, toolkit, standard)? else { return Ok(Ok(nvcc)) };

    if first.source == Source::Default && matches!(fault.cause, Cause::HostCompiler | Cause::Target)
    {
        for other in other_gccs(bench, cxx).into_iter().filter(|other| other.path != first.path) {
            let mut nvcc = assemble(bench, &words, &other, toolkit);
            if prove(bench, &mut nvcc, toolkit, standard)?.is_ok() {
                let (taken, refused) = (other.path, first.path);
                nvcc.remedies.push(format!("its host compiler is {taken}, not {refused}: {fault}"));
                return Ok(Ok(nvcc));
            }
        }
    }
    Ok(Err(refusal(&nvcc, "compile a kernel", &fault)))
}

/// A standard that `.cu` sources only inherit from C++ is lowered to nvcc's newest.
fn prove(
    bench: Bench,
    nvcc: &mut GpuCompiler,
    toolkit: &Toolkit,
    standard: Option<&str>,
) -> Result<Result<(), Fault>> {
    let (host, target) = (bench.host, &bench.toolchain.target);
    if bench.options.get(opt::CUDA_STANDARD).is_none() {
        nvcc.newest_standard = newest_standard(host, &nvcc.path)?;
    }
    if let Some(wanted) = standard.filter(|wanted| nvcc.standard(wanted) != *wanted) {
        let taken = nvcc.standard(wanted);
        let remedy = format!("it has no C++{wanted}, so .cu sources are C++{taken}");
        nvcc.remedies.push(format!("{remedy}; -Dcuda-standard chooses"));
    }
    let mut flags = bench.trial_flags(nvcc, Language::Cuda, standard);
    let sample = bench.sample(|arch| arch.vendor() == Vendor::Nvidia && toolkit.has(arch));
    if let Some(arch) = sample.filter(|_| Code::of(&flags) == Code::default()) {
        let number = arch.as_str().trim_start_matches("sm_");
        flags.push(format!("--generate-code=arch=compute_{number},code=sm_{number}"));
    }
    if target.cross {
        flags.extend(GpuCompiler::expect_cpu(target.triple.cpu()));
    }
    Ok(nvcc.prove(host, None, &flags, Reach::Headers)?)
}

/// The option, else a `-ccbin` among nvcc's flags, else `NVCC_CCBIN`, else the C++ compiler.
fn host_compiler(bench: Bench, words: &[String], cxx: &Compiler) -> Verdict<HostCompiler> {
    let Bench { host, options, .. } = bench;
    let nvcc_flags = [words, &environment_flags(host), &options.get(opt::CUDAFLAGS)].concat();
    let named = if let Some(name) = options.get(opt::CUDA_HOST_COMPILER) {
        Some((name, options.origin(opt::CUDA_HOST_COMPILER).to_string(), Source::Chosen))
    } else if let Some(name) = ccbin_in(&nvcc_flags) {
        Some((name.to_owned(), "-ccbin".to_owned(), Source::NvccFlags))
    } else {
        // Only newer releases of nvcc read it themselves.
        host.var("NVCC_CCBIN").map(|name| (name, "NVCC_CCBIN".to_owned(), Source::Chosen))
    };
    let Some((name, origin, source)) = named else { return Ok(of_cxx(host, cxx)) };
    let in_folder = || host.which(&format!("{name}/gcc"));
    let path = host.which(&name).or_else(in_folder);
    let path = path.ok_or(format!("{origin} names {name}, which is not a program"))?;
    Ok(HostCompiler { source, ..beside_cxx(path, cxx) })
}

/// nvcc takes a program alone, so a launcher such as ccache stays out. A wrapper such as mpicxx is
/// one program, and goes in.
fn of_cxx(host: &Host, cxx: &Compiler) -> HostCompiler {
    let words = cxx.words();
    let at = names::position(&words);
    let (program, args) = (Utf8Path::new(&words[at]), &words[at + 1..]);
    let real = host.resolve(program);
    let is_wrapper = real != host.resolve(&cxx.driver)
        && real.is_some_and(|real| !names::is_launcher(real.as_str()))
        && args.first().is_none_or(|arg| arg.starts_with('-'));
    HostCompiler {
        path: if is_wrapper { program.to_owned() } else { cxx.driver.clone() },
        flags: args.iter().skip_while(|arg| !arg.starts_with('-')).cloned().collect(),
        tools: compile_tools(cxx),
        source: if is_wrapper { Source::Chosen } else { Source::Default },
    }
}

/// Another compiler, for the same sysroot as `cxx`.
fn beside_cxx(path: Utf8PathBuf, cxx: &Compiler) -> HostCompiler {
    let flags = cxx.sysroot.iter().map(|root| format!("--sysroot={root}")).collect();
    HostCompiler { path, flags, tools: Vec::new(), source: Source::Default }
}

/// Each g++ for the target, in PATH order and the newest first within a folder.
fn other_gccs(bench: Bench, cxx: &Compiler) -> Vec<HostCompiler> {
    let (host, target) = (bench.host, &bench.toolchain.target);
    // Objects for libc++ and for libstdc++ do not mix.
    let flags = [cxx.args.clone(), bench.options.get(opt::CXXFLAGS)].concat();
    if cxx.family == Family::Clang && flags.iter().any(|flag| flag == "-stdlib=libc++") {
        return Vec::new();
    }
    let mut paths = Vec::new();
    let mut plain = "g++".to_owned();
    if target.cross {
        paths.extend(cross::find_gcc(host, &target.triple, Dialect::Cxx));
        plain = cross::usual_gcc(&target.triple, Dialect::Cxx);
    }
    let release = |name: &str| match name.strip_prefix(&plain)? {
        "" => Some(u32::MAX),
        rest => rest.strip_prefix('-')?.parse().ok(),
    };
    for folder in host.var_paths("PATH") {
        let names = host.list(&folder).into_iter().filter(|name| release(name).is_some());
        paths.extend(names.sorted_by_key(|name| Reverse(release(name))).map(|it| folder.join(it)));
    }
    let distinct = paths.into_iter().unique_by(|path| host.resolve(path));
    distinct.map(|path| beside_cxx(path, cxx)).collect()
}

fn assemble(
    bench: Bench,
    words: &[String],
    ccbin: &HostCompiler,
    toolkit: &Toolkit,
) -> GpuCompiler {
    let host = bench.host;
    let path = Utf8PathBuf::from(&words[names::position(words)]);
    let mut command = words.to_vec();
    if ccbin.source != Source::NvccFlags {
        command.extend(["-ccbin".to_owned(), ccbin.path.to_string()]);
    }
    command.push("-forward-unknown-to-host-compiler".to_owned());
    command.extend(ccbin.flags.iter().map(|flag| for_host(flag)));
    command.extend(header_flags(bench, toolkit));

    let nvvm = toolkit.libdevice.as_ref().and_then(|file| file.ancestors().nth(2));
    // NVIDIA's wheels have it only under another name, and Debian keeps it with the system's.
    let library = nvvm.filter(|it| it.ends_with("nvvm") && !it.starts_with("/usr/lib"));
    let library = library.map(|nvvm| nvvm.join("lib64/libnvvm.so"));
    let lacks = |file| {
        format!("nvlink needs {file} for -dlto; make that a link to the toolkit's libnvvm.so.4")
    };
    let cicc = nvvm.map(|nvvm| nvvm.join("bin/cicc")).filter(|cicc| host.is_file(cicc));
    let parts = [&toolkit.ptxas, &toolkit.nvlink, &toolkit.libdevice, &cicc].into_iter().flatten();
    let mut tools = ccbin.tools.clone();
    tools.extend([&path, &ccbin.path].into_iter().chain(parts).map(ToString::to_string));
    GpuCompiler {
        kind: Kind::Nvcc,
        path,
        version: toolkit.version.clone(),
        clang: None,
        host_compiler: Some(ccbin.path.clone()),
        command,
        environment_flags: environment_flags(host),
        tools,
        newest_standard: None,
        lto_fault: library.filter(|file| !host.is_file(file)).map(lacks),
        remedies: Vec::new(),
    }
}

/// What makes nvcc read the headers that were chosen, where it would find others or none.
fn header_flags(bench: Bench, toolkit: &Toolkit) -> Vec<String> {
    let (host, target) = (bench.host, &bench.toolchain.target);
    let is_own = |folder: &Utf8Path| folder.starts_with(&toolkit.root);
    let mut flags = Vec::new();
    let base = toolkit.include_dir.as_deref().and_then(Utf8Path::parent).filter(|it| is_own(it));
    let flavour = base.filter(|base| base.parent().is_some_and(|all| all.ends_with("targets")));
    // Arm has two such folders, and nvcc has its own idea of which is meant.
    if let Some(name) = flavour.and_then(Utf8Path::file_name)
        && target.triple.cpu() == "aarch64"
    {
        flags.push(format!("--target-directory={name}"));
    }
    for folder in toolkit.include_dirs(host, target) {
        if !is_own(&folder) && !target.include_dirs.contains(&folder) {
            flags.extend(["-isystem".to_owned(), escape(folder.as_str())]);
        }
    }
    flags
}
