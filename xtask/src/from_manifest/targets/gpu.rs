//! The commands for CUDA and HIP sources of libraries and programs.

use offconf_probes::Verdict;
use offconf_probes::compiler::gpu::{GpuCompiler, Kind, keep_on_host};
use offconf_probes::compiler::nvcc::{escape, for_host, is_lto_flag};

use super::node::DeviceCode;
use super::web::Web;
use crate::languages::Language;
use crate::manifest::targets::Target;
use crate::options::opt;

/// The flags of one group of sources.
pub struct GpuFlags<'a> {
    /// As a host compiler would get them.
    pub common: &'a [String],
    /// As the GPU's compiler spells them.
    pub own: Vec<String>,
    /// The year of the standard that C++ sources get.
    pub cxx_standard: Option<&'a str>,
}

pub fn command(
    web: &Web,
    target: &Target,
    language: Language,
    flags: GpuFlags,
) -> Verdict<(Vec<String>, DeviceCode)> {
    let (context, compiler) = (web.context, &web.gpu(language)?.compiler);
    let (options, keys) = (context.options, opt::of_language(language));
    let is_nvcc = compiler.kind == Kind::Nvcc;
    let common = if is_nvcc { translate(flags.common) } else { flags.common.to_vec() };
    let (mut start, mut rest) = (compiler.command.clone(), [common, flags.own].concat());
    start.extend(options.get(keys.flags));

    let all = [&compiler.environment_flags[..], &start, &rest].concat();
    let has_lto = is_nvcc && all.iter().any(|flag| is_lto_flag(flag));
    let is_separable = has_lto
        || asks_for_separable(&all).unwrap_or(match language {
            Language::Cuda => target.settings.cuda_separable || options.get(opt::CUDA_SEPARABLE),
            _ => target.settings.hip_separable,
        });
    let archs = context.decisions.arch_flags(compiler, has_lto)?;
    // nvcc refuses `-dlto` beside architectures that say the same, and `-dc` beside `-c`.
    let is_said = |flag: &String| is_lto_flag(flag) && !archs.is_empty() || is_device_c(flag);
    start.retain(|flag| !is_said(flag));
    rest.retain(|flag| !is_said(flag));

    let mut command = [start, archs].concat();
    let is_standard = |flag: &String| flag.trim_start_matches('-').split('=').next() == Some("std");
    if !all.iter().any(is_standard) {
        let of_flags =
            flags.common.iter().rev().find_map(|it| it.strip_prefix("-std=")?.split_once("++"));
        let inherited = of_flags.map(|(_, year)| year).or(flags.cxx_standard);
        let chosen = keys.standard.and_then(|key| options.get(key));
        command.extend(chosen.as_deref().or(inherited).map(|year| compiler.standard_flag(year)));
    }
    if is_separable {
        command.extend(separable_flags(compiler).iter().map(ToString::to_string));
    }
    command.extend(rest);
    if !is_nvcc {
        keep_on_host(&mut command);
    }
    let is_cuda = language == Language::Cuda;
    let code = DeviceCode {
        has_separable_cuda: is_separable && is_cuda,
        has_separable_hip: is_separable && !is_cuda,
        has_lto,
    };
    Ok((command, code))
}

pub fn separable_flags(compiler: &GpuCompiler) -> &'static [&'static str] {
    match compiler.kind {
        Kind::Nvcc => &["-rdc=true"],
        // Only the new driver links CUDA's device code, and it has no use for the flags about PTX.
        Kind::ClangCuda => {
            &["-fgpu-rdc", "--offload-new-driver", "-Wno-unused-command-line-argument"]
        }
        Kind::Hip => &["-fgpu-rdc"],
    }
}

/// What the last flag on the subject says, in any compiler's spelling.
fn asks_for_separable(flags: &[String]) -> Option<bool> {
    flags.iter().enumerate().rev().find_map(|(at, flag)| {
        let next = flags.get(at + 1).map_or("", String::as_str);
        match flag.split_once('=').unwrap_or((flag, next)) {
            ("-rdc" | "--relocatable-device-code", value) => Some(value == "true"),
            ("-fgpu-rdc" | "-fcuda-rdc", _) => Some(true),
            ("-fno-gpu-rdc" | "-fno-cuda-rdc", _) => Some(false),
            _ => is_device_c(flag).then_some(true),
        }
    })
}

pub fn is_device_c(flag: &str) -> bool {
    matches!(flag, "-dc" | "--device-c")
}

/// Gives nvcc the flags that it shares with host compilers, and hands the rest on to the host's.
fn translate(flags: &[String]) -> Vec<String> {
    let (mut out, mut flags) = (Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        let is_plain = !flag.contains(['\\', ',', '"', '$', '`']);
        match flag.as_str() {
            "-isystem" | "-include" | "-I" => {
                out.extend([flag.clone()].into_iter().chain(flags.next().map(|path| escape(path))));
            }
            // Both trip over the line markers in the code that nvcc generates.
            "-pedantic" | "-Wpedantic" | "-pedantic-errors" => {}
            // The objects of a CUDA source cannot be merged by LTO: their data share one label.
            _ if flag.starts_with("-flto") => {}
            // nvcc takes a standard once, and itself.
            _ if flag.starts_with("-std=") => {}
            _ if flag.starts_with("-I") => out.push(escape(flag)),
            _ if is_plain && (flag.starts_with("-D") || flag.starts_with("-U")) => {
                out.push(flag.clone());
            }
            _ => out.push(for_host(flag)),
        }
    }
    out
}
