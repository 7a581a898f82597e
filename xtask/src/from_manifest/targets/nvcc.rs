//! `.cu` sources of libraries and programs, compiled and device-linked by nvcc.

use offconf_probes::gpu::Vendor;

use crate::error::Result;
use crate::facts::nvcc::Nvcc;
use crate::from_manifest::context::Context;
use crate::manifest::targets::Target;
use crate::options::opt;
use crate::project::{Compiles, DeviceLink, LinkItem};

/// `usage` holds the flags that the host compiler would get.
pub fn fill_command(
    context: Context,
    target: &Target,
    usage: &[String],
    pic: bool,
    group: &mut Compiles,
) -> Result<()> {
    let refuse = |reason: &str| {
        let name = &target.name;
        name.error(format!("`{}` has CUDA sources, but {reason}", name.value))
    };
    let nvcc = context.facts.nvcc.as_ref().map_err(|reason| refuse(reason))?;
    if !context.decisions.devices.values().any(|device| device.arch.vendor() == Vendor::Nvidia) {
        return Err(refuse("no NVIDIA architecture is built").help("add one to -Darch"));
    }
    let options = context.options;
    let mut command = [options.get(opt::CUDA_LAUNCHER), start(context, nvcc)].concat();
    let of_cxx = usage.iter().rev().find_map(|flag| flag.strip_prefix("-std=")?.split_once("++"));
    let standard = options.get(opt::CUDA_STANDARD).or(of_cxx.map(|(_, year)| year.to_owned()));
    let is_given = command
        .iter()
        .chain(&target.settings.cuda_flags)
        .any(|flag| flag.trim_start_matches('-').split('=').next() == Some("std"));
    command.extend(standard.filter(|_| !is_given).map(|year| format!("-std=c++{year}")));
    if is_separable(context, target) {
        command.push("-rdc=true".to_owned());
    }
    if pic {
        command.push(for_host("-fPIC"));
    }
    command.extend(translate(usage));
    command.extend(target.settings.cuda_flags.iter().cloned());
    (group.command, group.tools) = (command, nvcc.tools.clone());
    Ok(())
}

pub fn is_separable(context: Context, target: &Target) -> bool {
    target.settings.cuda_separable || context.options.get(opt::CUDA_SEPARABLE)
}

pub fn device_link(context: Context, object: String, items: &[LinkItem]) -> Option<DeviceLink> {
    let nvcc = context.facts.nvcc.as_ref().ok()?;
    let folder = nvcc.runtime.first().and_then(|library| library.parent());
    let mut command = start(context, nvcc);
    command.extend([for_host("-fPIC"), "-dlink".to_owned()]);
    command.extend(folder.map(|folder| format!("-L{}", escape(folder.as_str()))));
    // The host linker's flags mean nothing to nvcc.
    let items = items.iter().filter(|item| !matches!(item, LinkItem::Word(_))).cloned().collect();
    Some(DeviceLink { command, object, items, tools: nvcc.tools.clone() })
}

fn start(context: Context, nvcc: &Nvcc) -> Vec<String> {
    let fixed = [nvcc.path.as_str(), "-ccbin", nvcc.host_compiler.as_str()];
    let mut command: Vec<_> = fixed.map(String::from).into();
    command.push("-forward-unknown-to-host-compiler".to_owned());
    command.extend(nvcc.host_flags.iter().map(|flag| for_host(flag)));
    command.extend(context.options.get(opt::CUDAFLAGS));
    for device in context.decisions.devices.values() {
        if let Some(number) = device.arch.processor().strip_prefix("sm_") {
            let codes = [("sm", device.real), ("compute", device.virtual_)];
            command.extend(codes.iter().filter(|(_, wanted)| *wanted).map(|(code, _)| {
                format!("--generate-code=arch=compute_{number},code={code}_{number}")
            }));
        }
    }
    command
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

/// nvcc splits a value at commas and drops one level of backslashes. It then gives a path to the
/// shell in double quotes.
fn escape(path: &str) -> String {
    path.replace(',', "\\,").replace('$', "\\\\$")
}

/// The same holds for a host flag, but the shell gets that with no quotes at all.
fn for_host(flag: &str) -> String {
    let quoted = shlex::Quoter::new().allow_nul(true).quote(flag).unwrap_or_default();
    let escaped = quoted.replace('\\', "\\\\").replace(',', "\\,").replace('"', "\\\"");
    format!("-Xcompiler={escaped}")
}
