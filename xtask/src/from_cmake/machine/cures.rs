//! What to try when a compiler of CUDA or HIP fails as the project would call it.

use std::cmp::Reverse;

use camino::Utf8Path;
use offconf_cmake::Result;
use offconf_cmake::project::toolchain::machine::{Cure, Cures, Invocation, Style};
use offconf_probes::compiler::gpu::{self, Cause, Fault};
use offconf_probes::compiler::nvcc;
use offconf_probes::{Host, Target, Version, hip, llvm};

use super::no_answer;
use super::toolkits::Toolkits;

/// The most clangs that are tried, since each takes seconds to fail.
const MOST_CLANGS: usize = 4;

pub fn cures<'a>(
    host: &'a Host,
    toolkits: &Toolkits,
    failed: &'a Invocation,
    may_replace: bool,
    said: &str,
) -> Result<Cures<'a>> {
    let mut cures = Vec::new();
    match (failed.language.as_str(), failed.style) {
        (_, Style::Nvcc) if Fault::of(said).cause == Cause::HostCompiler => {
            cures = other_host_compilers(host, failed);
        }
        ("CUDA", Style::Gcc) => {
            if let Some((_, mut flags)) = clang_with_cures(host, failed, &failed.command[0])? {
                flags.extend(toolkits.header_flags_for_clang()?);
                cures.push(Cure { program: None, flags });
            }
        }
        ("HIP", _) => return for_hip(host, toolkits, failed, may_replace),
        _ => {}
    }
    Ok(Box::new(cures.into_iter().map(Ok)))
}

/// Each numbered g++ on PATH, the newest first. One that the user named is never replaced.
fn other_host_compilers(host: &Host, failed: &Invocation) -> Vec<Cure> {
    let flags = [nvcc::environment_flags(host), failed.command.clone()].concat();
    if nvcc::ccbin_in(&flags).is_some() || host.var("NVCC_CCBIN").is_some() {
        return Vec::new();
    }
    let mut compilers = Vec::new();
    for folder in host.var_paths("PATH") {
        for name in host.list(&folder) {
            let release = name.strip_prefix("g++-").and_then(Version::leading);
            compilers.extend(release.map(|release| (Reverse(release), folder.join(name))));
        }
    }
    compilers.sort_by(|one, other| one.0.cmp(&other.0));
    compilers.dedup_by(|one, other| one.0 == other.0);
    let cure = |(_, path)| Cure { program: None, flags: vec![format!("-ccbin={path}")] };
    compilers.into_iter().map(cure).collect()
}

/// Each clang is told where ROCm's pieces are, which a distribution may have put anywhere.
fn for_hip<'a>(
    host: &'a Host,
    toolkits: &Toolkits,
    failed: &'a Invocation,
    may_replace: bool,
) -> Result<Cures<'a>> {
    // Naming that folder with `-isystem` would put it before the C++ library's own.
    let target = Target { include_dirs: vec!["/usr/include".into()], ..Target::native() };
    let Some(runtime) = toolkits.hip_runtime(host, None, &target)? else {
        return Ok(Box::new(std::iter::empty()));
    };
    let mut programs = vec![failed.command[0].clone()];
    if may_replace {
        let others = hip::compilers(host, &runtime).map_err(no_answer)?.into_iter();
        programs.extend(others.map(|it| it.path.into()).filter(|it| *it != failed.command[0]));
    }
    let cure = move |program: String| {
        let Some((clang, mut flags)) = clang_with_cures(host, failed, &program)? else {
            return Ok(None);
        };
        let bitcode = hip::find_bitcode(host, &target, &clang, &runtime).map_err(no_answer)?;
        flags.extend(hip::flags(&clang, &runtime, bitcode.found()));
        Ok(Some(Cure { program: Some(program), flags }))
    };
    Ok(Box::new(programs.into_iter().take(MOST_CLANGS).map(cure).filter_map(Result::transpose)))
}

/// The clang, and what gets it past the settings of its distribution.
fn clang_with_cures(
    host: &Host,
    failed: &Invocation,
    program: &str,
) -> Result<Option<(llvm::Clang, Vec<String>)>> {
    let Ok(clang) = llvm::identify(host, Utf8Path::new(program)).map_err(no_answer)? else {
        return Ok(None);
    };
    let names_target = |flag: &&String| {
        ["--target=", "--sysroot=", "--gcc-"].iter().any(|start| flag.starts_with(start))
    };
    let for_target: Vec<_> = failed.command.iter().filter(names_target).cloned().collect();
    let cures = gpu::cures(host, &clang, &for_target).map_err(no_answer)?;
    Ok(Some((clang, cures.flags)))
}
