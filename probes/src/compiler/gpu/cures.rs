//! Flags that get a clang past what its distribution did to it. Nothing is run unless its files
//! give cause.

use camino::{Utf8Path, Utf8PathBuf};

use crate::compiler::trial::Trial;
use crate::gpu::Vendor;
use crate::llvm::Clang;
use crate::{Host, Result, Version};

/// The ways to keep a configuration file's flags from device code, the mildest first.
const AGAINST_CONFIGURATION: &[&[&str]] =
    &[&["-Xarch_device", "-fcf-protection=none"], &["--no-default-config"]];

#[derive(Debug, Clone, Default)]
pub struct Cures {
    pub flags: Vec<String>,
    /// Why each was needed.
    pub reasons: Vec<String>,
}

/// What `clang` needs after `flags`, which point it at the target, to compile GPU sources.
pub fn cures(host: &Host, clang: &Clang, flags: &[String]) -> Result<Cures> {
    let mut cures = Cures::default();
    let compiles = |more: &[&str], source| -> Result<bool> {
        let words = flags.iter().map(String::as_str).chain(more.iter().copied());
        let command = [clang.path.as_str(), "-S", "-emit-llvm"].into_iter().chain(words);
        let command: Vec<_> = command.map(String::from).collect();
        let tools: Vec<_> = clang.configurations.iter().map(ToString::to_string).collect();
        let trial =
            Trial { command: &command, suffix: "cpp", source, tools: &tools, ..Trial::default() };
        Ok(trial.run(host)?.is_ok())
    };

    let chooses_gcc = |flag: &String| ["--gcc-", "--target"].iter().any(|it| flag.starts_with(it));
    if let Some(own) = clang.gcc.as_ref().filter(|_| !flags.iter().any(chooses_gcc))
        && let Some(flag) = gcc_with_headers(host, own, &clang.version)
        && !compiles(&[], "#include <cstddef>\n")?
        && compiles(&[&flag], "#include <cstddef>\n")?
    {
        cures.reasons.push(format!("{own} has no C++ headers, so it gets {flag}"));
        cures.flags.push(flag);
    }

    if let Some(file) = clang.configurations.first() {
        let gpu: &[&str] = match clang.vendors.contains(&Vendor::Amd) {
            true => &["-xhip", "--offload-arch=gfx906"],
            false => &["-xcuda", "--offload-arch=sm_52"],
        };
        let device = [gpu, &["--cuda-device-only", "-nogpuinc", "-nogpulib", "-w"]].concat();
        if !compiles(&device, "")? {
            for cure in AGAINST_CONFIGURATION {
                if compiles(&[&device, *cure].concat(), "")? {
                    let words = cure.join(" ");
                    cures.reasons.push(format!("{file} does not suit GPUs, so it gets {words}"));
                    cures.flags.extend(cure.iter().map(ToString::to_string));
                    break;
                }
            }
        }
    }
    Ok(cures)
}

/// Keeps the hardening in a packager's flags, which GPUs refuse, to the host's half of a compile.
pub fn keep_on_host(command: &mut Vec<String>) {
    for at in (1..command.len()).rev() {
        let is_passed_on = command[at - 1].starts_with("-X") && !command[at - 1].contains('=');
        if command[at].starts_with("-fcf-protection") && !is_passed_on {
            command.insert(at, "-Xarch_host".to_owned());
        }
    }
}

/// If `own`, the folder of the GCC that a clang of this release takes, has no C++ headers: the flag
/// that makes it take the newest that has.
pub fn gcc_with_headers(host: &Host, own: &Utf8Path, clang: &Version) -> Option<String> {
    if has_cxx_headers(host, own) {
        return None;
    }
    let beside = own.parent()?;
    let system = Utf8Path::new("/usr/lib/gcc").join(beside.file_name()?);
    let releases_in = |folder: &Utf8Path| -> Vec<Utf8PathBuf> {
        host.list(folder).iter().map(|name| folder.join(name)).collect()
    };
    let others = releases_in(beside).into_iter().chain(releases_in(&system));
    let best = others
        .filter(|folder| has_cxx_headers(host, folder))
        .max_by_key(|folder| folder.file_name().and_then(Version::leading))?;
    match clang.major() {
        16.. => Some(format!("--gcc-install-dir={best}")),
        _ => Some(format!("--gcc-toolchain={}", prefix_of(&best)?)),
    }
}

/// `/usr` for `/usr/lib/gcc/x86_64-linux-gnu/12`.
fn prefix_of(gcc: &Utf8Path) -> Option<&Utf8Path> {
    gcc.ancestors().nth(4)
}

fn has_cxx_headers(host: &Host, gcc: &Utf8Path) -> bool {
    let (Some(prefix), Some(release)) = (prefix_of(gcc), gcc.file_name()) else { return false };
    // Gentoo keeps them inside, and conda in `include/c++`.
    let inside = host.list(&gcc.join("include"));
    inside.iter().any(|name| name == "c++" || name.starts_with("g++-v"))
        || host.is_file(&prefix.join("include/c++").join(release).join("cstddef"))
}
