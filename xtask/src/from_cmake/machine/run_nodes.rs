//! Whether the CUDA code that a project is about to build could run on the run nodes. What surely
//! could not is an error, and what might not is a warning.

use std::collections::BTreeMap;

use itertools::Itertools;
use offconf_cmake::project::generated::Generated;
use offconf_probes::Version;
use offconf_probes::gpu::{Arch, Form, Release, Vendor};

use crate::decide::drivers::Driver;
use crate::error::{Error, Result};
use crate::facts::nodes::RunNode;

/// What nvcc is told to embed.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Code {
    cubins: Vec<Arch>,
    ptx: Vec<Arch>,
}

/// `cuda` is the release of nvcc. Gives the warnings.
pub fn check(nodes: &[RunNode], cuda: &Version, generated: &Generated) -> Result<Vec<String>> {
    let mut targets: BTreeMap<Code, &str> = BTreeMap::new();
    for group in generated.compiles.iter().filter(|group| group.language == "CUDA") {
        targets.entry(Code::of(&group.command)).or_insert(&group.target);
    }
    let (mut warnings, mut problems) = (Vec::new(), Error::default());
    for run in nodes.iter().filter(|run| run.has_gpu(Vendor::Nvidia) && !targets.is_empty()) {
        let (name, answer) = (run.label(), run.answer(Vendor::Nvidia));
        let driver = answer.and_then(|answer| Driver::of_answer(answer, name));
        if let Some(Err(refusal)) = driver.as_ref().map(|driver| driver.check_cubins(cuda)) {
            problems.add(refusal.to_error());
            continue;
        }
        let old_driver = driver.filter(|driver| driver.ceiling().ptx < Release::of(cuda).ptx);
        let gpus = run.archs().filter(|gpu| gpu.vendor() == Vendor::Nvidia).collect_vec();
        for (gpu, (code, target)) in gpus.iter().cartesian_product(&targets) {
            let runs = |archs: &[Arch], form| archs.iter().any(|arch| arch.runs_on(gpu, form));
            if *code == Code::default() || runs(&code.cubins, Form::Binary) {
                continue;
            }
            let built = code.cubins.iter().chain(&code.ptx).unique().join(", ");
            let difference = format!("{name} has {gpu}, and {target} is built for {built}");
            let number = gpu.processor().trim_start_matches("sm_");
            let remedy =
                format!("add {number} to CMAKE_CUDA_ARCHITECTURES, or to the project's own list");
            match &old_driver {
                _ if !runs(&code.ptx, Form::Ptx) => {
                    problems.add(
                        Error::new(format!("{difference}: its code will not run there"))
                            .help(remedy),
                    );
                }
                Some(driver) => {
                    let fault =
                        format!("{difference}: {} cannot load PTX from CUDA {cuda}", driver.name);
                    problems.add(Error::new(fault).help(remedy));
                }
                None => {
                    warnings.push(format!("{difference}: only its PTX will run there; {remedy}"))
                }
            }
        }
    }
    problems.or(warnings)
}

impl Code {
    /// It is empty if the command leaves the choice to nvcc.
    fn of(command: &[String]) -> Code {
        let mut code = Code::default();
        for (before, word) in command.iter().tuple_windows() {
            let is_arch = |option: &str| ["-arch", "--gpu-architecture"].contains(&option);
            let (names, is_shorthand) = match (word.split_once(",code="), word.split_once('=')) {
                (Some((_, names)), _) => (names, false),
                (_, Some((option, name))) if is_arch(option) => (name, true),
                _ if is_arch(before) => (word.as_str(), true),
                _ => continue,
            };
            for name in names.split(['[', ']', ',', '"']) {
                let arch = name
                    .split_once('_')
                    .and_then(|(_, number)| format!("sm_{number}").parse::<Arch>().ok());
                let is_virtual = name.starts_with("compute_");
                code.cubins.extend(arch.clone().filter(|_| !is_virtual));
                code.ptx.extend(arch.filter(|_| is_virtual || is_shorthand));
            }
        }
        code
    }
}
