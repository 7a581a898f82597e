//! Learning all about a compiler from one run: it builds a program that holds its macros as text,
//! and says what it searches and starts on the way. That run is also the proof that it works.

use offconf_cmake::project::toolchain::machine::{Identity, Invocation, Nvcc, Style};
use offconf_probes::compiler::diagnostics;
use offconf_probes::compiler::gpu::{Cause, Fault};
use offconf_probes::host::Command;
use offconf_probes::{Error, Host, Result, Verdict};
use serde::{Deserialize, Serialize};

use super::evidence;
use super::program::{self, Built};
use super::verbose::Verbose;

#[derive(Clone)]
pub struct Identified {
    pub invocation: Invocation,
    pub identity: Identity,
    /// The compiler, and then the programs that it starts.
    pub tools: Vec<String>,
    /// What it says that it builds for.
    pub triple: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Run {
    built: Option<Built>,
    said: String,
    tools: Vec<String>,
}

pub fn key(invocation: &Invocation) -> String {
    format!("cmake compiler {invocation:?}")
}

pub fn identify(host: &Host, invocation: &Invocation) -> Result<Verdict<Identified>> {
    let run = host.remember(&key(invocation), |host| run(host, invocation))?;
    Ok(interpret(host, invocation, run))
}

/// The same, if it takes no process.
pub fn recall(host: &Host, invocation: &Invocation) -> Option<Verdict<Identified>> {
    Some(interpret(host, invocation, host.recall(&key(invocation))?))
}

/// Whether these words start a clang, which their names tell unless they are a wrapper's.
pub fn is_clang(host: &Host, compiler: &[String]) -> bool {
    let names = || compiler.iter().take_while(|word| !word.starts_with('-'));
    let has =
        |part| names().any(|word| word.rsplit('/').next().is_some_and(|it| it.contains(part)));
    if has("nvcc") || has("clang") {
        return !has("nvcc");
    }
    let said = host.ask(&Command::new(&compiler[0]).args(&compiler[1..]).args(["--version"]));
    said.is_ok_and(|said| said.stdout.contains("clang version"))
}

fn run(host: &Host, invocation: &Invocation) -> Result<Run> {
    let scratch = host.scratch()?;
    let source = format!("identify.{}", invocation.suffix);
    std::fs::write(scratch.path().join(&source), program::source(invocation)).map_err(|error| {
        Error::Scratch { path: source.as_str().into(), reason: error.to_string() }
    })?;
    let mut command = super::command(host, &invocation.command, &invocation.environment)
        .folder(scratch.path())
        .args(["-w", "-v", &source, "-o", "identify"]);
    if invocation.style == Style::Nvcc {
        command = command.args(["-Xcompiler=-v"]);
    }
    command = match &invocation.link_flags {
        Some(flags) if invocation.style == Style::Nvcc => command.args(flags).args(["-Xlinker=-v"]),
        Some(flags) => command.args(flags).args(["-Wl,-v"]),
        // An object for link-time optimisation may hide the text.
        None => command.args(["-c", "-fno-lto"]),
    };
    let output = diagnostics::run(host, &command)?;
    let said = output.stderr + &output.stdout;
    let file = std::fs::read(scratch.path().join("identify")).ok().filter(|_| output.code == 0);
    let built = file.and_then(|bytes| Built::read(&bytes));
    if built.is_none() {
        // A compiler that failed has not said which of its parts is missing.
        host.mark_volatile();
    }
    let verbose = Verbose::new(&said);
    let mut tools = vec![invocation.command[0].clone()];
    tools.extend(verbose.programs(host).into_iter().filter(|it| *it != invocation.command[0]));
    let flags = invocation.command.iter().chain(invocation.link_flags.iter().flatten());
    let files =
        tools.iter().map(String::as_str).chain(verbose.files()).chain(evidence::named_files(flags));
    for file in files.filter(|file| !std::path::Path::new(file).starts_with(scratch.path())) {
        host.metadata(file.into());
    }
    Ok(Run { built, said, tools })
}

fn interpret(host: &Host, invocation: &Invocation, run: Run) -> Verdict<Identified> {
    let verbose = Verbose::new(&run.said);
    let built = run.built.ok_or_else(|| complaint(&run.said))?;
    let release = built.compiler().ok_or("it defines the macros of neither gcc nor clang")?;
    let mut identity = Identity {
        release,
        standard: built.standard(),
        has_extensions: built.has_extensions(),
        pointer_size: built.pointer_size,
        is_big_endian: built.is_big_endian,
        architecture: built.architecture.clone(),
        include_dirs: verbose.include_dirs(),
        link_dirs: verbose.link_dirs(),
        link_libraries: verbose.link_libraries(),
        linker: verbose.linker(),
        resource_dir: verbose.resource_dir(),
        nvcc: None,
        gpu: verbose.gpu(),
        rocm_root: verbose.rocm_root(),
    };
    // That one has gfortran's own modules, and no header.
    identity.include_dirs.retain(|folder| !folder.ends_with("/finclude"));
    if let Some(release) = built.nvcc().filter(|_| invocation.style == Style::Nvcc) {
        let named = invocation.command.iter().find(|word| word.ends_with("/nvcc")).cloned();
        let nvcc = Nvcc {
            program: named.or_else(|| verbose.nvcc_program()).unwrap_or_default(),
            host: std::mem::replace(&mut identity.release, release),
            host_linker: verbose.nvcc_host_linker(host).unwrap_or_default(),
            root: verbose.nvcc_root().unwrap_or_default(),
            include_dirs: verbose.nvcc_folders(&["INCLUDES", "SYSTEM_INCLUDES"]),
            link_dirs: verbose.nvcc_folders(&["LIBRARIES"]),
        };
        identity.include_dirs.retain(|folder| !nvcc.include_dirs.contains(folder));
        // A target chooses its runtime itself.
        let runtime = ["cudadevrt", "cudart", "cudart_static", "rt", "pthread", "dl"];
        identity.link_libraries.retain(|library| !runtime.contains(&library.as_str()));
        identity.nvcc = Some(nvcc);
    }
    let triple = verbose.triple();
    Ok(Identified { invocation: invocation.clone(), identity, tools: run.tools, triple })
}

/// What went wrong, without all that `-v` adds.
fn complaint(said: &str) -> String {
    let is_news = |line: &&str| {
        diagnostics::is_error(line) || line.contains("fatal") || line.contains("cannot find")
    };
    let lines: Vec<_> =
        said.lines().filter(|line| line.len() < 600).filter(is_news).take(8).collect();
    if lines.is_empty() {
        return diagnostics::cause(said).unwrap_or("it printed nothing, and built nothing").into();
    }
    let fault = Fault::of(&lines.join("\n"));
    match fault.cause {
        Cause::CxxHeaders | Cause::CLibrary | Cause::SplitToolkit | Cause::HostFlag => {
            fault.to_string()
        }
        _ => lines.join("\n"),
    }
}
