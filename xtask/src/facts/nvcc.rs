//! Whether the toolkit's nvcc can compile the project's `.cu` sources.

use camino::Utf8PathBuf;
use offconf_probes::compiler::Compiler;
use offconf_probes::cuda::Toolkit;
use offconf_probes::host::Command;
use offconf_probes::{Host, Verdict};

use super::toolchain::compile_tools;
use crate::error::Result;
use crate::options::opt::{self, CudaRuntime};
use crate::options::{Named, Options, Text};

#[derive(Debug, Clone)]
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

/// `cxx` is the host compiler, unless an option names another.
pub fn find(
    host: &Host,
    options: &Options,
    cxx: Option<&Compiler>,
    toolkit: Option<&Toolkit>,
) -> Result<Verdict<Nvcc>> {
    let nvcc = match locate(host, options, cxx, toolkit) {
        Ok(nvcc) => nvcc,
        absent => return Ok(absent),
    };
    // The toolkit's own headers hold the list of host compilers, and preprocessing consults it.
    let command = Command::new(&nvcc.path)
        .args(["-ccbin", nvcc.host_compiler.as_str(), "-forward-unknown-to-host-compiler"])
        .args(options.get(opt::CUDAFLAGS))
        .args(["-M", "-x", "cu", "/dev/null", "-o", "/dev/null"]);
    let output = host.remember(&format!("{command:?}"), |host| {
        for tool in &nvcc.tools {
            host.metadata(tool.as_ref());
        }
        host.run(&command)
    })?;
    Ok(if output.succeeded() { Ok(nvcc) } else { Err(refusal(&nvcc, &output.stderr)) })
}

fn locate(
    host: &Host,
    options: &Options,
    cxx: Option<&Compiler>,
    toolkit: Option<&Toolkit>,
) -> Verdict<Nvcc> {
    let named = |key: Text| {
        let fault = |name| format!("{} names {name}, which is not a program", options.origin(key));
        options.get(key).map(|name: String| host.which(&name).ok_or(fault(name))).transpose()
    };
    let toolkit = toolkit.ok_or("no CUDA toolkit was found; set -Dcuda-root")?;
    let path = named(opt::NVCC)?.or(toolkit.nvcc.clone()).ok_or(format!(
        "the toolkit at {} has no nvcc; install it, or set -Dcuda-root",
        toolkit.root
    ))?;
    let cxx = cxx.ok_or("nvcc needs a C++ compiler, and none was found; set -Dcxx")?;
    let (host_compiler, host_flags, mut tools) = match named(opt::CUDA_HOST_COMPILER)? {
        Some(named) => {
            (named, cxx.sysroot.iter().map(|at| format!("--sysroot={at}")).collect(), Vec::new())
        }
        None => {
            // nvcc takes a program alone, so wrappers stay out.
            let flags = cxx.args.iter().skip_while(|arg| !arg.starts_with('-')).cloned().collect();
            (cxx.driver.clone(), flags, compile_tools(cxx))
        }
    };
    let cicc = toolkit.libdevice.as_ref().and_then(|file| file.ancestors().nth(2));
    let cicc = cicc.map(|nvvm| nvvm.join("bin/cicc")).filter(|cicc| host.is_file(cicc));
    let parts = [&toolkit.ptxas, &toolkit.nvlink, &toolkit.libdevice, &cicc].into_iter().flatten();
    tools.extend([&path, &host_compiler].into_iter().chain(parts).map(ToString::to_string));
    let runtime = runtime(host, toolkit, options.get(opt::CUDA_RUNTIME))?;
    Ok(Nvcc { path, host_compiler, host_flags, tools, runtime })
}

fn runtime(host: &Host, toolkit: &Toolkit, form: CudaRuntime) -> Verdict<Vec<Utf8PathBuf>> {
    let file = |name: &str| {
        Some(toolkit.library_dir.as_ref()?.join(name)).filter(|path| host.is_file(path))
    };
    // NVIDIA's wheels have only the numbered name.
    let numbered = || file(&format!("libcudart.so.{}", toolkit.version.as_ref()?.major()));
    let cudart = match form {
        CudaRuntime::None => return Ok(Vec::new()),
        CudaRuntime::Shared => file("libcudart.so").or_else(numbered),
        CudaRuntime::Static => file("libcudart_static.a"),
    };
    let cudart = cudart.ok_or(format!(
        "the toolkit at {} has no {} CUDA runtime; install it, or set -Dcuda-runtime",
        toolkit.root,
        form.name()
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
