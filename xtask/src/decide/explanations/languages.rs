//! Records of the compilers of CUDA, HIP and Fortran, and of what it took to make each work.

use offconf_probes::Verdict;
use offconf_probes::fortran::Fortran;

use super::Explanation;
use crate::facts::Facts;
use crate::facts::gpu::Programs;
use crate::languages::Language;

pub fn compilers(facts: &Facts) -> Vec<Explanation> {
    let has = |language| facts.needs.languages.contains(&language);
    let mut all = adjustments("clang", &facts.gpu.remedies);
    if has(Language::Cuda) {
        let change = "-Dcuda-root=DIR, -Dnvcc=PROGRAM, -Dcuda-host-compiler=PROGRAM";
        let topic = if facts.cuda.is_ok() && !facts.has_nvcc() { "CUDA compiler" } else { "nvcc" };
        all.extend(for_gpus(topic, "nvcc", &facts.cuda, change));
    }
    if has(Language::Hip) {
        all.extend(for_gpus("hipcxx", "hip", &facts.hip, "-Drocm-root=DIR, -Dhipcxx=PROGRAM"));
    }
    if has(Language::Fortran) {
        let record = fortran(&facts.fortran).also(["fortran", "compiler"]);
        all.push(record.change("-Dfc=PROGRAM, or FC in the environment"));
    }
    all
}

fn for_gpus(topic: &str, also: &str, found: &Verdict<Programs>, change: &str) -> Vec<Explanation> {
    let Programs { compiler, runtime, trial_flags, .. } = match found {
        Ok(found) => found,
        Err(reason) => return vec![Explanation::new(topic, "none", reason).change(change)],
    };
    let value =
        compiler.clang.as_ref().map_or("found".to_owned(), |it| format!("clang {}", it.version));
    let host = compiler.host_compiler.as_ref().map(|host| format!(" with {host}"));
    let tried = [&compiler.command[..], trial_flags].concat().join(" ");
    let record =
        Explanation::new(topic, value, format!("{}{}", compiler.path, host.unwrap_or_default()))
            .also([also, "compiler"])
            .evidence([format!("it compiled a kernel as: {tried}")])
            .evidence(runtime.iter().map(|file| format!("runtime: {file}")))
            .change(change);
    [vec![record], adjustments(topic, &compiler.remedies)].concat()
}

fn adjustments(tool: &str, remedies: &[String]) -> Vec<Explanation> {
    remedies
        .iter()
        .map(|remedy| Explanation::new(format!("{tool} adjusted"), "yes", remedy).also([tool]))
        .collect()
}

fn fortran(found: &Verdict<Fortran>) -> Explanation {
    match found {
        Ok(Fortran { words, family, version, runtime, .. }) => {
            Explanation::new("fc", format!("{} {version}", family.name()), words.join(" "))
                .evidence([format!("runtime: {}", runtime.join(" "))])
        }
        Err(reason) => Explanation::new("fc", "none", reason),
    }
}
