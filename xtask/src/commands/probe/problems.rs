//! Things on this machine that cannot work together, each with its cure.

use std::collections::BTreeSet;

use offconf_probes::Search;
use offconf_probes::devices::{Answer, Platform, State};
use offconf_probes::gpu::Arch;
use offconf_probes::node::Node;
use serde::Serialize;

use super::software::Software;
use crate::decide::bitcode::linker_mismatch;
use crate::decide::drivers::Driver;
use crate::decide::ptx_range::{Demands, Refusal};
use crate::decide::solver;
use crate::facts::gpu::GpuFacts;

#[derive(Serialize)]
pub struct Problem {
    pub problem: String,
    pub remedies: Vec<String>,
}

impl Problem {
    fn new(problem: String, remedy: &str) -> Problem {
        Problem { problem, remedies: vec![remedy.to_owned()] }
    }

    /// For a text that holds its own advice.
    fn plain(problem: String) -> Problem {
        Problem { problem, remedies: Vec::new() }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Problem {
        Problem { problem: refusal.reason, remedies: refusal.remedies }
    }
}

pub fn find(node: &Node, software: &Software) -> Vec<Problem> {
    let mut all: Vec<_> =
        node.gpus.iter().filter_map(|(platform, answer)| of_query(*platform, answer)).collect();
    let gpu = &software.gpu;
    all.extend(of_search(&software.cc));
    all.extend(of_search(&gpu.clang));
    all.extend(of_search(&gpu.llvm_link));
    all.extend(of_search(&gpu.toolkit));
    all.extend(of_search(&gpu.driver));
    all.extend(gpu.libraries.values().flat_map(of_search));
    all.extend(of_tools(gpu));
    all.extend(of_gpus(node, software));
    all
}

fn of_query(platform: Platform, answer: &Answer) -> Option<Problem> {
    let remedy = match answer.state {
        State::Devices | State::None => return None,
        State::Unusable => {
            "install or reload the driver, or probe inside a job that was given a GPU"
        }
        State::Unknown => "check the driver, or allow more time with -Dprobe-timeout=SECONDS",
    };
    Some(Problem::new(format!("{platform}: {}", answer.reason), remedy))
}

fn of_search<T>(search: &Search<T>) -> Vec<Problem> {
    let fault = search.fault().map(str::to_owned);
    fault.into_iter().chain(search.warnings.clone()).map(Problem::plain).collect()
}

fn of_tools(gpu: &GpuFacts) -> Vec<Problem> {
    let mut all = Vec::new();
    if let Some(clang) = gpu.clang.found() {
        let linker = gpu.llvm_link.found();
        all.extend(linker.and_then(|linker| linker_mismatch(clang, linker)).map(Problem::from));
        let missing = gpu.openmp.as_ref().map(|runtime| runtime.missing()).unwrap_or_default();
        if !missing.is_empty() {
            let problem = format!(
                "clang {} lacks {}, so it cannot build OpenMP offload programs",
                clang.version,
                missing.join(", ")
            );
            let remedy = "install that release's OpenMP runtime and tools, or set -Dclang";
            all.push(Problem::new(problem, remedy));
        }
    }
    if let Some(toolkit) = gpu.toolkit.found() {
        all.extend(solver::beyond_the_tables(toolkit).map(Problem::plain));
        for (name, path) in [("ptxas", &toolkit.ptxas), ("libdevice", &toolkit.libdevice)] {
            let problem = format!(
                "{} has no {name}, so NVIDIA programs cannot be built with it",
                toolkit.describe()
            );
            if path.is_none() {
                all.push(Problem::new(
                    problem,
                    "install its compiler packages, or set -Dcuda-root",
                ));
            }
        }
    }
    all
}

/// Whether this machine's tools make code that its own GPUs and driver take.
fn of_gpus(node: &Node, software: &Software) -> Vec<Problem> {
    let solver = software.solver();
    let driver = node
        .gpus
        .get(&Platform::Nvidia)
        .and_then(|answer| Driver::of_answer(answer, "this machine"));
    let demands =
        Demands { ceilings: driver.iter().map(Driver::ceiling).collect(), ..Demands::default() };
    let mut all = Vec::new();
    let gpus: BTreeSet<Arch> = node.gpus.values().flat_map(Answer::archs).collect();
    for gpu in gpus.iter().filter(|gpu| software.compiles_for(gpu.vendor())) {
        if let Err(mut refusal) = solver.solve(gpu, &demands) {
            refusal.reason = format!("this machine has {gpu}, but {}", refusal.reason);
            all.push(solver.offer_nearest(gpu, &demands, refusal).into());
        }
    }
    if let Some((driver, cuda)) = driver.zip(solver.assembler_version()) {
        all.extend(driver.check_cubins(cuda).err().map(Problem::from));
    }
    all
}
