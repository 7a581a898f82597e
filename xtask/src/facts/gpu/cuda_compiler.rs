//! The compiler of the project's `.cu` sources: the toolkit's nvcc, or an nvcc or clang by name.

use camino::Utf8PathBuf;
use offconf_probes::compiler::gpu::{Fault, GpuCompiler, Kind, Reach};
use offconf_probes::compiler::{Compiler, names};
use offconf_probes::cuda::{FALLBACK_HEADER, Toolkit};
use offconf_probes::gpu::{Arch, Vendor};
use offconf_probes::llvm::{self, Clang};
use offconf_probes::{Candidate, Host, Result as Probed, Verdict};

use super::nvcc;
use super::programs::{Bench, Programs, refusal};
use crate::error::Result;
use crate::languages::Language;
use crate::options::opt::{self, CudaRuntime};
use crate::options::{Named, Options};

/// `cxx` is nvcc's host compiler, unless something names another. `standard` is the newest in use.
pub fn find(
    bench: Bench,
    cxx: Option<&Compiler>,
    toolkit: Option<&Toolkit>,
    standard: Option<&str>,
) -> Result<Verdict<Programs>> {
    let Bench { host, options, .. } = bench;
    let words = match named_command(host, options) {
        Ok(words) => words,
        Err(fault) => return Ok(Err(fault)),
    };
    let Some(toolkit) = toolkit else {
        return Ok(Err("no CUDA toolkit was found; set -Dcuda-root".to_owned()));
    };
    let clang = named_clang(host, &words)?;
    let mut build_files = Vec::new();
    let compiler = match &clang {
        Some(clang) => {
            build_files.push(FALLBACK_HEADER.to_owned());
            through_clang(bench, clang, &words, toolkit, standard)?
        }
        None => nvcc::find(bench, words, cxx, toolkit, standard)?,
    };
    Ok(compiler.and_then(|compiler| {
        let folders = toolkit.include_dirs(host, &bench.toolchain.target).into_iter();
        let unsearched = folders.filter(|folder| folder != "/usr/include");
        Ok(Programs {
            runtime: runtime(host, toolkit, options.get(opt::CUDA_RUNTIME))?,
            include_flags: unsearched.map(|folder| format!("-isystem{folder}")).collect(),
            trial_flags: bench.trial_flags(&compiler, Language::Cuda, standard),
            build_files,
            ..Programs::new(compiler)
        })
    }))
}

/// The nvcc that the user named, unless that is a clang.
pub fn named_nvcc(host: &Host, options: &Options) -> Result<Option<Candidate>> {
    let words = named_command(host, options).unwrap_or_default();
    if named_clang(host, &words)?.is_some() {
        return Ok(None);
    }
    let origin = options.origin(opt::CUDA_COMPILER).to_string();
    Ok(words.get(names::position(&words)).map(|path| Candidate::new(path, origin)))
}

/// It is empty if the user named none.
fn named_command(host: &Host, options: &Options) -> Verdict<Vec<String>> {
    // Saved options may hold a path with spaces and no quotes.
    if let Some(path) = host.which(options.written(opt::CUDA_COMPILER)) {
        return Ok(vec![path.into()]);
    }
    names::locate(host, &options.get(opt::CUDA_COMPILER)).map_err(|name| {
        format!("{} names {name}, which is not a program", options.origin(opt::CUDA_COMPILER))
    })
}

fn named_clang(host: &Host, words: &[String]) -> Result<Option<Clang>> {
    match words.get(names::position(words)) {
        Some(path) if !names::is_tool(path, "nvcc") => {
            Ok(llvm::identify(host, path.as_ref())?.ok())
        }
        _ => Ok(None),
    }
}

fn through_clang(
    bench: Bench,
    clang: &Clang,
    words: &[String],
    toolkit: &Toolkit,
    standard: Option<&str>,
) -> Result<Verdict<GpuCompiler>> {
    let mut compiler = with_toolkit(bench, clang, words, toolkit)?;
    let parts = [&toolkit.ptxas, &toolkit.libdevice].into_iter().flatten();
    compiler.tools.extend(parts.map(ToString::to_string));
    let flags = bench.trial_flags(&compiler, Language::Cuda, standard);
    Ok(match read_headers(bench, &compiler, toolkit, flags)? {
        Ok(()) => Ok(compiler),
        Err(fault) => {
            let what = format!("read the headers of {}", toolkit.describe());
            Err(refusal(&compiler, &what, &fault))
        }
    })
}

/// Whether a clang can read the toolkit's headers, as it must for some device libraries.
pub(super) fn try_headers(
    bench: Bench,
    clang: &Clang,
    toolkit: &Toolkit,
) -> Probed<Result<(), Fault>> {
    let compiler = with_toolkit(bench, clang, &[], toolkit)?;
    read_headers(bench, &compiler, toolkit, vec!["-nocudalib".to_owned()])
}

fn with_toolkit(
    bench: Bench,
    clang: &Clang,
    words: &[String],
    toolkit: &Toolkit,
) -> Probed<GpuCompiler> {
    let mut compiler = bench.clang(Kind::ClangCuda, clang, words)?;
    compiler.command.extend(toolkit.clang_header_flags(bench.build));
    Ok(compiler)
}

fn read_headers(
    bench: Bench,
    compiler: &GpuCompiler,
    toolkit: &Toolkit,
    mut flags: Vec<String>,
) -> Probed<Result<(), Fault>> {
    let has =
        |arch: &Arch| arch.vendor() == Vendor::Nvidia && toolkit.has(arch) && compiler.knows(arch);
    flags.extend(bench.sample(has).map(|arch| format!("--offload-arch={arch}")));
    compiler.prove(bench.host, Some(toolkit), &flags, Reach::Headers)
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
