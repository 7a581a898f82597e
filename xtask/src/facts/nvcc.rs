//! Whether the toolkit's nvcc can compile the project's `.cu` sources.

use camino::Utf8PathBuf;
use offconf_probes::cuda::Toolkit;
use offconf_probes::host::Command;
use offconf_probes::{Host, Verdict};

use super::Inquiry;
use super::gpu::GpuFacts;
use super::toolchain::Toolchain;
use crate::error::Result;
use crate::manifest::sources::Language;

/// A working nvcc or why there is none, which matters only if one of those sources is built.
pub type NvccFacts = Verdict<Nvcc>;

#[derive(Debug)]
pub struct Nvcc {
    pub path: Utf8PathBuf,
    pub host_compiler: Utf8PathBuf,
    /// What makes that compiler build for the target.
    pub host_flags: Vec<String>,
    /// The files that its output rests on.
    pub tools: Vec<String>,
    /// Empty with `-Dcuda-runtime=none`.
    pub runtime: Vec<Utf8PathBuf>,
}

pub fn gather(inquiry: Inquiry, toolchain: &Toolchain, gpu: &GpuFacts) -> Result<NvccFacts> {
    if !inquiry.manifest.has_cuda_sources() {
        return Ok(Err("no source needs nvcc".to_owned()));
    }
    let nvcc = match locate(inquiry, toolchain, gpu) {
        Ok(nvcc) => nvcc,
        absent => return Ok(absent),
    };
    // The toolkit's own headers hold the list of host compilers, and preprocessing consults it.
    let command = Command::new(&nvcc.path)
        .args(["-ccbin", nvcc.host_compiler.as_str(), "-forward-unknown-to-host-compiler"])
        .args(inquiry.options.words("cudaflags"))
        .args(["-M", "-x", "cu", "/dev/null", "-o", "/dev/null"]);
    let output = inquiry.host.remember(&format!("{command:?}"), |host| {
        for tool in &nvcc.tools {
            host.metadata(tool.as_ref());
        }
        host.run(&command)
    })?;
    Ok(if output.succeeded() { Ok(nvcc) } else { Err(refusal(&nvcc, &output.stderr)) })
}

fn locate(inquiry: Inquiry, toolchain: &Toolchain, gpu: &GpuFacts) -> Verdict<Nvcc> {
    let Inquiry { host, options, .. } = inquiry;
    let named = |option| {
        let find = |name| {
            let origin = options.origin(option);
            host.which(name).ok_or(format!("{origin} names {name}, which is not a program"))
        };
        options.text(option).map(find).transpose()
    };
    let toolkit = gpu.toolkit.found().ok_or("no CUDA toolkit was found; set -Dcuda-root")?;
    let path = named("nvcc")?.or(toolkit.nvcc.clone()).ok_or(format!(
        "the toolkit at {} has no nvcc; install it, or set -Dcuda-root",
        toolkit.root
    ))?;
    let cxx = toolchain.compiler(Language::Cxx);
    let mut host_flags = Vec::from_iter(cxx.sysroot.iter().map(|at| format!("--sysroot={at}")));
    let mut tools = Vec::new();
    let host_compiler = named("cuda-host-compiler")?.unwrap_or_else(|| {
        // nvcc takes a program alone, so wrappers stay out.
        host_flags = cxx.args.iter().skip_while(|arg| !arg.starts_with('-')).cloned().collect();
        tools = toolchain.compile_tools(Language::Cxx);
        cxx.driver.clone()
    });
    let cicc = toolkit.libdevice.as_ref().and_then(|file| file.ancestors().nth(2));
    let cicc = cicc.map(|nvvm| nvvm.join("bin/cicc")).filter(|cicc| host.is_file(cicc));
    let parts = [&toolkit.ptxas, &toolkit.nvlink, &toolkit.libdevice, &cicc].into_iter().flatten();
    tools.extend([&path, &host_compiler].into_iter().chain(parts).map(ToString::to_string));
    let runtime = runtime(host, toolkit, options.text("cuda-runtime").unwrap_or("static"))?;
    Ok(Nvcc { path, host_compiler, host_flags, tools, runtime })
}

fn runtime(host: &Host, toolkit: &Toolkit, form: &str) -> Verdict<Vec<Utf8PathBuf>> {
    let file = |name: &str| {
        Some(toolkit.library_dir.as_ref()?.join(name)).filter(|path| host.is_file(path))
    };
    // NVIDIA's wheels have only the numbered name.
    let numbered = || file(&format!("libcudart.so.{}", toolkit.version.as_ref()?.major()));
    let cudart = match form {
        "none" => return Ok(Vec::new()),
        "shared" => file("libcudart.so").or_else(numbered),
        _ => file("libcudart_static.a"),
    };
    let cudart = cudart.ok_or(format!(
        "the toolkit at {} has no {form} CUDA runtime; install it, or set -Dcuda-runtime",
        toolkit.root
    ))?;
    Ok(file("libcudadevrt.a").into_iter().chain([cudart]).collect())
}

fn refusal(nvcc: &Nvcc, stderr: &str) -> String {
    let Nvcc { path, host_compiler, .. } = nvcc;
    let mut complaints =
        stderr.lines().filter(|line| line.contains("error") || line.contains("fatal"));
    let said = complaints.next().or(stderr.lines().next()).unwrap_or("it printed nothing");
    match said.split_once("-- unsupported") {
        Some((_, limit)) => format!(
            "{path} refuses the host compiler {host_compiler}: unsupported {}; name another with \
             -Dcuda-host-compiler or CUDAHOSTCXX",
            limit.split("The nvcc flag").next().unwrap_or(limit).trim_matches([' ', '.', '!'])
        ),
        None => format!(
            "{path} does not work with the host compiler {host_compiler}: {}; check -Dcudaflags \
             and -Dcuda-host-compiler",
            said.trim()
        ),
    }
}
