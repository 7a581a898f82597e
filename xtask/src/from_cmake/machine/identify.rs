//! Learning all about a compiler from one run: it builds a program that holds its macros as text,
//! and says what it searches and starts on the way.

use offconf_cmake::project::toolchain::machine::{
    Identity, Invocation, Nvcc, REPORT_MARK, Release, Vendor,
};
use offconf_probes::compiler::diagnostics;
use offconf_probes::{Error, Host, Result, Verdict};
use serde::{Deserialize, Serialize};

use super::evidence;
use super::verbose::Verbose;

/// Compilers that define gcc's or clang's macros and are neither, by CMake's names for them.
const OTHERS: &[(&str, &str)] = &[
    ("__INTEL_LLVM_COMPILER", "IntelLLVM"),
    ("__INTEL_COMPILER", "Intel"),
    ("__NVCOMPILER", "NVHPC"),
    ("__PGI", "PGI"),
    ("__cray__", "CrayClang"),
    ("_CRAYC", "Cray"),
    ("__open_xl__", "IBMClang"),
    ("__ibmxl__", "XLClang"),
    ("__CLANG_FUJITSU", "FujitsuClang"),
    ("__FUJITSU", "Fujitsu"),
    ("__ARMCOMPILER_VERSION", "ARMClang"),
];

/// The first macro that is defined gives the architecture.
const ARCHITECTURES: &[(&str, &str)] = &[
    ("__x86_64__", "x86_64"),
    ("__i386__", "i386"),
    ("__aarch64__", "aarch64"),
    ("__ARM_ARCH_7A__", "armv7"),
    ("__powerpc64__", "ppc64"),
    ("__powerpc__", "ppc"),
    ("__riscv", "riscv64"),
    ("__s390x__", "s390x"),
    ("__loongarch64", "loongarch64"),
];

const GCC: [&str; 3] = ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"];
const CLANG: [&str; 3] = ["__clang_major__", "__clang_minor__", "__clang_patchlevel__"];
const NVCC: [&str; 3] = ["__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__", "__CUDACC_VER_BUILD__"];
const OF_ABI: [&str; 5] =
    ["__cplusplus", "__STDC_VERSION__", "__STRICT_ANSI__", "__SIZEOF_POINTER__", "__BYTE_ORDER__"];

pub struct Identified {
    pub identity: Identity,
    /// The compiler, and then the programs that it starts.
    pub tools: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Run {
    /// `NAME=value` for each macro, with spaces between. `None` if nothing was built.
    macros: Option<String>,
    said: String,
    tools: Vec<String>,
}

pub fn identify(host: &Host, invocation: &Invocation) -> Result<Verdict<Identified>> {
    let run =
        host.remember(&format!("cmake compiler {invocation:?}"), |host| run(host, invocation))?;
    let verbose = Verbose::new(&run.said);
    let Some(macros) = &run.macros else { return Ok(Err(complaint(&run.said))) };
    let Some(identity) = identity(host, &Macros(macros), &verbose) else {
        return Ok(Err("it defines the macros of neither gcc nor clang".to_owned()));
    };
    Ok(Ok(Identified { identity, tools: run.tools }))
}

fn run(host: &Host, invocation: &Invocation) -> Result<Run> {
    let scratch = host.scratch()?;
    let source = format!("identify.{}", invocation.suffix);
    std::fs::write(scratch.path().join(&source), source_text()).map_err(|error| {
        Error::Scratch { path: source.as_str().into(), reason: error.to_string() }
    })?;
    let mut command = super::command(host, &invocation.command, &invocation.environment)
        .folder(scratch.path())
        .args(["-w", "-v", &source, "-o", "identify"]);
    let is_nvcc = invocation.language == "CUDA";
    if is_nvcc {
        command = command.args(["-Xcompiler=-v"]);
    }
    command = match &invocation.link_flags {
        Some(flags) => command.args(flags).args(["-Xlinker", "-v"]),
        // An object for link-time optimisation may hide the text.
        None => command.args(["-c", "-fno-lto"]),
    };
    let output = diagnostics::run(host, &command)?;
    let said = output.stderr + &output.stdout;
    let macros = reported(&scratch.path().join("identify")).filter(|_| output.code == 0);
    if macros.is_none() {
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
    Ok(Run { macros, said, tools })
}

/// The text after the mark in a file that was built.
pub fn reported(file: &std::path::Path) -> Option<String> {
    let (bytes, mark) = (std::fs::read(file).ok()?, REPORT_MARK.as_bytes());
    let start = bytes.windows(mark.len()).position(|part| part == mark)?;
    let text = bytes[start + mark.len()..].split(|byte| *byte == 0).next()?;
    Some(String::from_utf8_lossy(text).into_owned())
}

/// A macro that is not defined stands for its own name.
fn source_text() -> String {
    let tables = OTHERS.iter().chain(ARCHITECTURES).map(|(name, _)| name);
    let names = tables.chain(&GCC).chain(&CLANG).chain(&NVCC).chain(&OF_ABI);
    let lines: String = names.map(|name| format!("  \" {name}=\" VALUE({name})\n")).collect();
    format!(
        "#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\n\
         static const volatile char macros[] = \"{REPORT_MARK}\"\n{lines};\n\
         int main(int count, char **words) {{ (void)words; return macros[count]; }}\n"
    )
}

/// What went wrong, without all that `-v` adds.
fn complaint(said: &str) -> String {
    let is_news = |line: &&str| {
        diagnostics::is_error(line) || line.contains("fatal") || line.contains("cannot find")
    };
    let lines: Vec<_> =
        said.lines().filter(|line| line.len() < 600).filter(is_news).take(8).collect();
    match lines.is_empty() {
        true => {
            diagnostics::cause(said).unwrap_or("it printed nothing, and built nothing").to_owned()
        }
        false => lines.join("\n"),
    }
}

struct Macros<'a>(&'a str);

impl Macros<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        let mut values =
            self.0.split(' ').filter_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        values.next().filter(|value| *value != name)
    }

    fn number(&self, name: &str) -> Option<u32> {
        self.get(name)?.trim_end_matches('L').parse().ok()
    }

    fn release(&self, vendor: Vendor, names: [&str; 3]) -> Option<Release> {
        let [major, minor, patch] = names.map(|name| self.number(name));
        Some(Release { vendor, version: [major?, minor?, patch?] })
    }

    fn first_of(&self, table: &[(&str, &'static str)]) -> Option<&'static str> {
        table.iter().find(|(name, _)| self.get(name).is_some()).map(|(_, meaning)| *meaning)
    }
}

fn identity(host: &Host, macros: &Macros, verbose: &Verbose) -> Option<Identity> {
    let mut release =
        macros.release(Vendor::Clang, CLANG).or_else(|| macros.release(Vendor::Gnu, GCC))?;
    if let Some(id) = macros.first_of(OTHERS) {
        release.vendor = Vendor::Other(id);
    }
    let is_big_endian = macros.get("__BYTE_ORDER__") == Some("4321");
    let mut identity = Identity {
        release,
        standard: macros.number("__cplusplus").or(macros.number("__STDC_VERSION__")).unwrap_or(0),
        has_extensions: macros.get("__STRICT_ANSI__").is_none(),
        pointer_size: macros.number("__SIZEOF_POINTER__")?,
        is_big_endian,
        architecture: match macros.first_of(ARCHITECTURES).unwrap_or_default() {
            "ppc64" if !is_big_endian => "ppc64le",
            other => other,
        },
        include_dirs: verbose.include_dirs(),
        link_dirs: verbose.link_dirs(),
        link_libraries: verbose.link_libraries(),
        linker: verbose.linker(),
        resource_dir: verbose.resource_dir(),
        nvcc: None,
    };
    if let Some(release) = macros.release(Vendor::Nvidia, NVCC) {
        let nvcc = Nvcc {
            host: std::mem::replace(&mut identity.release, release),
            host_linker: verbose.nvcc_host_linker(host).unwrap_or_default(),
            root: verbose.nvcc_root().unwrap_or_default(),
            include_dirs: verbose.nvcc_folders(&["INCLUDES", "SYSTEM_INCLUDES"]),
            link_dirs: verbose.nvcc_folders(&["LIBRARIES"]),
            architecture: verbose.nvcc_architecture(),
        };
        identity.include_dirs.retain(|folder| !nvcc.include_dirs.contains(folder));
        // A target chooses its runtime itself.
        let runtime = ["cudadevrt", "cudart", "cudart_static", "rt", "pthread", "dl"];
        identity.link_libraries.retain(|library| !runtime.contains(&library.as_str()));
        identity.nvcc = Some(nvcc);
    }
    Some(identity)
}
