//! `.cu` sources of libraries and programs, compiled and device-linked by nvcc.

use camino::Utf8PathBuf;
use offconf_probes::gpu::Vendor;

use super::{Command, Compiles, Context, Graph, Step};
use crate::error::Result;
use crate::facts::nvcc::Nvcc;
use crate::manifest::targets::Target;

/// What linking CUDA objects adds to a link.
#[derive(Default)]
pub struct Link {
    pub objects: Vec<String>,
    /// They go last.
    pub args: Vec<String>,
    /// The files among `args`.
    pub libraries: Vec<Utf8PathBuf>,
}

/// `usage` holds the flags that the host compiler would get. The caller says where the sources and
/// objects lie.
pub fn compiles(
    context: Context,
    target: &Target,
    sources: Vec<String>,
    usage: &[String],
    pic: bool,
) -> Result<Compiles> {
    let refuse = |reason: &str| {
        let name = &target.name;
        name.error(format!("`{}` has CUDA sources, but {reason}", name.value))
    };
    let nvcc = context.facts.nvcc.as_ref().map_err(|reason| refuse(reason))?;
    if !context.decisions.devices.values().any(|device| device.arch.vendor() == Vendor::Nvidia) {
        return Err(refuse("no NVIDIA architecture is built").help("add one to -Darch"));
    }
    let options = context.options;
    let mut command = [options.words("cuda-launcher"), start(context, nvcc)].concat();
    let of_cxx = usage.iter().rev().find_map(|flag| flag.strip_prefix("-std=")?.split_once("++"));
    let standard = options.text("cuda-standard").or(of_cxx.map(|(_, year)| year));
    let is_given = command
        .iter()
        .chain(&target.cuda_flags)
        .any(|flag| flag.trim_start_matches('-').split('=').next() == Some("std"));
    command.extend(standard.filter(|_| !is_given).map(|year| format!("-std=c++{year}")));
    command.extend(is_separable(context, target).then(|| "-rdc=true".to_owned()));
    command.extend(pic.then(|| for_host("-fPIC")));
    command.extend(translate(usage));
    command.extend(target.cuda_flags.iter().cloned());
    Ok(Compiles {
        command,
        sources,
        suffix: ".o",
        tools: nvcc.tools.clone(),
        ..Compiles::default()
    })
}

pub fn is_separable(context: Context, target: &Target) -> bool {
    target.cuda_separable || context.options.is_on("cuda-separable")
}

/// For the shared library or program `name`, whose objects and archives are `inputs`.
pub fn link(
    context: Context,
    name: &str,
    inputs: &[String],
    separable: bool,
    graph: &mut Graph,
) -> Link {
    let Ok(nvcc) = &context.facts.nvcc else { return Link::default() };
    let mut objects = Vec::new();
    if separable {
        let object = format!("obj/{name}/.device-link.o");
        let folder = nvcc.runtime.first().and_then(|library| library.parent());
        // nvcc reads no `@file`, so the list is kept short by leaving out the host's objects.
        let is_hosts = |file: &&String| file.starts_with("obj/") && !file.ends_with(".cu.o");
        let inputs: Vec<_> = inputs.iter().filter(|file| !is_hosts(file)).cloned().collect();
        let command = Command::new(start(context, nvcc))
            .args([&for_host("-fPIC"), "-dlink", "-o", &object])
            .args(&inputs)
            .args(folder.map(|folder| format!("-L{}", escape(folder.as_str()))));
        graph.steps.push(Step {
            action: "Linking device code",
            commands: vec![command],
            inputs,
            outputs: vec![object.clone()],
            tools: nvcc.tools.clone(),
            ..Step::default()
        });
        objects.push(object);
    }
    Link { objects, args: runtime_args(context), libraries: nvcc.runtime.clone() }
}

/// The CUDA runtime, with the system libraries that it uses.
pub fn runtime_args(context: Context) -> Vec<String> {
    let files = context.facts.nvcc.iter().flat_map(|nvcc| &nvcc.runtime).map(|file| file.as_str());
    files.chain(["-lrt", "-lpthread", "-ldl"]).map(String::from).collect()
}

fn start(context: Context, nvcc: &Nvcc) -> Vec<String> {
    let fixed = [nvcc.path.as_str(), "-ccbin", nvcc.host_compiler.as_str()];
    let mut command: Vec<_> = fixed.map(String::from).into();
    command.push("-forward-unknown-to-host-compiler".to_owned());
    command.extend(nvcc.host_flags.iter().map(|flag| for_host(flag)));
    command.extend(context.options.words("cudaflags"));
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
