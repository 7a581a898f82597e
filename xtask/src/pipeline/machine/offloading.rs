//! Building a small program with a model that the project's own targets offload with.

use offconf_probes::Host;
use offconf_probes::compiler::gpu::{Fault, keep_on_host};
use offconf_probes::compiler::trial::Trial;

use crate::decide::{Decisions, tests};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::facts::needs::Model;
use crate::languages::Language;
use crate::manifest::Manifest;
use crate::options::{Options, opt};

const TARGET_REGION: &str = "#include <omp.h>
int main(void) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  return on_host;
}
";

/// SYCL's header takes many seconds to read, and comes with its compiler.
const EMPTY_PROGRAM: &str = "int main() {}\n";

pub struct Outcome {
    pub fault: Option<String>,
    /// How many vendors get no code.
    pub left_out: usize,
}

/// There is no outcome if a compiler or a runtime is missing.
pub fn attempt(
    host: &Host,
    manifest: &Manifest,
    facts: &Facts,
    decisions: &Decisions,
    options: &Options,
    model: Model,
) -> Result<Option<Outcome>> {
    let Ok(offload) = tests::offload(facts, options, decisions, model) else { return Ok(None) };
    let mut targets = manifest.targets.iter().filter(|it| it.settings.offload == Some(model));
    let has_cxx =
        !offload.cxx.is_empty() && targets.any(|it| it.languages().contains(&Language::Cxx));
    let (title, source, compiler, suffix, flags) = match model {
        Model::Sycl => ("SYCL", EMPTY_PROGRAM, offload.cc, "cpp", opt::CXXFLAGS),
        _ if has_cxx => ("OpenMP offload", TARGET_REGION, offload.cxx, "cpp", opt::CXXFLAGS),
        _ => ("OpenMP offload", TARGET_REGION, offload.cc, "c", opt::CFLAGS),
    };
    // These two may link files that the build directory does not hold yet.
    let cannot_link = facts.needs.own_libomptarget.is_some() || facts.toolchain.target.cross;
    let mut command = [compiler, options.get(flags), vec!["-w".to_owned()]].concat();
    keep_on_host(&mut command);
    let sysroot = facts.toolchain.target.sysroot.iter();
    command.extend(sysroot.map(|root| format!("--sysroot={root}")));
    match cannot_link {
        true => command.extend(offload.compile_flags.into_iter().chain(["-c".to_owned()])),
        false => command.extend(offload.link_flags),
    }
    let (toolkit, mut tools) = (facts.gpu.toolkit.found(), offload.tools);
    let parts = toolkit.iter().flat_map(|it| [&it.ptxas, &it.nvlink, &it.libdevice]).flatten();
    tools.extend(parts.map(ToString::to_string));
    let trial = Trial { command: &command, suffix, source, tools: &tools, toolkit, is_nvcc: false };
    let fault = trial.run(host)?.err().map(|said| {
        format!("{} cannot build a program with {title}: {}", command[0], Fault::of(&said))
    });
    Ok(Some(Outcome { fault, left_out: offload.left_out.len() }))
}

pub fn refusal(model: Model, fault: &str) -> Error {
    let choice = if model == Model::Sycl { opt::SYCL_CXX } else { opt::CLANG };
    Error::new(fault).help(format!(
        "check -Dcflags and -Dcxxflags, or choose with -D{choice}, -Darch and -Dcuda-root"
    ))
}
