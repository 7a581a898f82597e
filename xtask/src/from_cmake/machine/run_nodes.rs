//! Whether the code that a project is about to build could run on the run nodes. What surely could
//! not is an error, and what might not is a warning.

use std::collections::BTreeMap;

use itertools::Itertools;
use offconf_cmake::project::generated::Generated;
use offconf_probes::compiler::nvcc::Code;
use offconf_probes::gpu::{Arch, Form, Release, Vendor};
use offconf_probes::{Target, Version};

use crate::decide::drivers::Driver;
use crate::error::{Error, Result};
use crate::facts::nodes::RunNode;

/// How clang and hipcc are told a GPU, for any language.
const FOR_CLANG: [&str; 3] = ["--offload-arch=", "--cuda-gpu-arch=", "--amdgpu-target="];

/// `cuda` is the release of the toolkit, if there is one. Gives the warnings.
pub fn check(
    nodes: &[RunNode],
    target: &Target,
    cuda: Option<&Version>,
    generated: &Generated,
) -> Result<Vec<String>> {
    let (mut warnings, mut problems) = (Vec::new(), Error::default());
    if nodes.is_empty() {
        return Ok(warnings);
    }
    // A compiler of C++ may build GPU code too, so every command counts.
    let mut targets: BTreeMap<Code, &str> = BTreeMap::new();
    for group in &generated.compiles {
        targets.entry(code_of(&group.command)).or_insert(&group.target);
    }
    let has_cuda = generated.compiles.iter().any(|group| group.language == "CUDA")
        || targets.keys().any(|code| built_for(code, Vendor::Nvidia).next().is_some());
    for run in nodes {
        let (name, cpu) = (run.label(), run.node.target.cpu());
        if cpu != target.triple.cpu() && !generated.compiles.is_empty() {
            let fault = format!("{name} is {cpu}, and the compilers build for {}", target.triple);
            problems.add(Error::new(fault).help("give a toolchain file for that node"));
        }
        let driver = run.answer(Vendor::Nvidia).and_then(|it| Driver::of_answer(it, name));
        let driver = driver.zip(cuda).filter(|_| has_cuda && run.has_gpu(Vendor::Nvidia));
        if let Some(Err(refusal)) = driver.as_ref().map(|(it, cuda)| it.check_cubins(cuda)) {
            problems.add(refusal.to_error());
            continue;
        }
        let old_driver = driver.filter(|(it, cuda)| it.ceiling().ptx < Release::of(cuda).ptx);
        for (gpu, (code, target)) in run.archs().unique().cartesian_product(&targets) {
            let runs = |archs: &[Arch], form| archs.iter().any(|arch| arch.runs_on(&gpu, form));
            let built = built_for(code, gpu.vendor()).join(", ");
            if built.is_empty() || runs(&code.cubins, Form::Binary) {
                continue;
            }
            let difference = format!("{name} has {gpu}, and {target} is built for {built}");
            let (item, list) = match gpu.processor().strip_prefix("sm_") {
                Some(number) => (number, "CMAKE_CUDA_ARCHITECTURES"),
                None => (gpu.processor(), "CMAKE_HIP_ARCHITECTURES"),
            };
            let remedy = format!("add {item} to {list}, or to the project's own list");
            let fault = match &old_driver {
                _ if !runs(&code.ptx, Form::Ptx) => "its code will not run there".to_owned(),
                Some((driver, cuda)) => format!("{} cannot load PTX from CUDA {cuda}", driver.name),
                None => {
                    warnings.push(format!("{difference}: only its PTX will run there; {remedy}"));
                    continue;
                }
            };
            problems.add(Error::new(format!("{difference}: {fault}")).help(remedy));
        }
    }
    problems.or(warnings)
}

fn built_for(code: &Code, vendor: Vendor) -> impl Iterator<Item = &Arch> {
    code.cubins.iter().chain(&code.ptx).filter(move |arch| arch.vendor() == vendor).unique()
}

/// It is empty if the command leaves the choice to the compiler.
fn code_of(command: &[String]) -> Code {
    let mut code = Code::of(command);
    let lists = command.iter().filter_map(|it| FOR_CLANG.iter().find_map(|to| it.strip_prefix(to)));
    for arch in lists.flat_map(|list| list.split(',')).flat_map(str::parse::<Arch>) {
        // Only a compile of CUDA keeps the PTX.
        let keeps_ptx = command.iter().any(|word| word == "cuda")
            && !command.contains(&format!("--no-cuda-include-ptx={arch}"));
        code.ptx.extend(keeps_ptx.then(|| arch.clone()));
        code.cubins.push(arch);
    }
    code
}
