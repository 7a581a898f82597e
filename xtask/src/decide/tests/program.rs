//! How a library or program of the project is built to offload, with the flags that suites get.

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_probes::gpu::Vendor;

use super::openmp::{self, Request};
use super::portable;
use super::recipe::Recipe;
use super::variants::Variant;
use crate::backends::Backend;
use crate::decide::Decisions;
use crate::facts::Facts;
use crate::facts::needs::Model;
use crate::options::Options;

#[derive(Debug, Default)]
pub struct Offload {
    /// The compilers that must compile and link it. Only `cc` is never empty.
    pub cc: Vec<String>,
    pub cxx: Vec<String>,
    pub fortran: Vec<String>,
    /// For C and C++.
    pub compile_flags: Vec<String>,
    /// All that a link by `cc` or `cxx` needs, but for the rpath.
    pub link_flags: Vec<String>,
    /// The same two for `fortran`.
    pub fortran_flags: Vec<String>,
    pub fortran_link_flags: Vec<String>,
    pub rpath: Vec<Utf8PathBuf>,
    /// The files of the machine that the result rests on.
    pub tools: Vec<String>,
    /// A warning for each vendor that has architectures and gets no code.
    pub left_out: Vec<String>,
}

/// Builds for every decided architecture that it can. The error says why for none, and what to set.
pub fn offload(
    facts: &Facts,
    options: &Options,
    decisions: &Decisions,
    model: Model,
) -> Result<Offload, String> {
    match model {
        Model::OpenMp => with_openmp(facts, options, decisions),
        Model::Sycl => with_sycl(facts, decisions),
        Model::Native | Model::Host | Model::OpenCl => {
            Err("it needs no offloading compiler".into())
        }
    }
}

fn with_openmp(facts: &Facts, options: &Options, decisions: &Decisions) -> Result<Offload, String> {
    let found = openmp::offloading(facts, options)?;
    let build = |backend| {
        let request = Request { backend, variant: Variant::Base, own_runtime: None };
        let recipe = openmp::recipe(facts, found, decisions, request)?;
        Ok::<_, String>((openmp::triple(facts, backend), recipe))
    };
    let (mut built, mut left_out) = (Vec::new(), Vec::new());
    for backend in Backend::ALL {
        let Some(vendor) = backend.vendor.filter(|it| !decisions.archs_of(*it).is_empty()) else {
            continue;
        };
        let attempt = match found.clang.version.major() {
            ..15 if !built.is_empty() => Err("before clang 15 a program has one vendor".to_owned()),
            _ => build(backend),
        };
        match attempt {
            Ok(one) => built.push(one),
            Err(reason) => left_out.push(format!("no code is built for {vendor}: {reason}")),
        }
    }
    // Beside a GPU, the host device would hide that the GPU is missing.
    if built.is_empty() {
        if !left_out.is_empty() && !facts.nodes.request.named_or_of(&facts.nodes.nodes).is_empty() {
            return Err(left_out.join("; "));
        }
        built.push(build(Backend::Host)?);
    }

    let triples = built.iter().map(|(triple, _)| triple).join(",");
    let mut compile_flags = vec!["-fopenmp".to_owned(), format!("-fopenmp-targets={triples}")];
    let mut whole = Recipe::default();
    for (triple, recipe) in &built {
        for flag in &recipe.device_flags {
            if built.len() > 1 {
                compile_flags.push(format!("-Xopenmp-target={triple}"));
            }
            compile_flags.push(flag.clone());
        }
        whole.merge(recipe);
    }
    compile_flags.extend_from_slice(&whole.flags);
    let mut offload = Offload {
        link_flags: [&compile_flags[..], &whole.link_flags].concat(),
        tools: vec![found.clang.path.to_string(), found.clang.binary.to_string()],
        compile_flags,
        left_out,
        ..Offload::default()
    };
    offload.tools.extend(found.runtime.linker_wrapper.iter().map(ToString::to_string));
    if let Some(flang) = &found.flang {
        // It cannot tie a flag to a triple, and tells several from the architectures.
        let named = if built.len() > 1 { &[][..] } else { &built[0].1.target_flags };
        let own = whole.flags_for(flang).unwrap_or_default();
        offload.fortran = vec![flang.path.to_string()];
        offload.fortran_flags = [&["-fopenmp".to_owned()], named, &own].concat();
        offload.fortran_link_flags = [&offload.fortran_flags[..], &whole.link_flags].concat();
        offload.fortran_link_flags.extend(whole.link_flag_for(flang));
    }
    let (_, first) = built.swap_remove(0);
    Ok(Offload { cc: first.cc, cxx: first.cxx, rpath: first.library_dirs, ..offload })
}

/// SPIR-V, and the GPUs that the user or a node file named: the others need plugins that few have.
fn with_sycl(facts: &Facts, decisions: &Decisions) -> Result<Offload, String> {
    let recipe = portable::with_sycl_compiler(facts)?;
    let named = facts.nodes.request.named_or_of(&facts.nodes.nodes);
    let (mut triples, mut flags) = (vec!["spir64"], Vec::new());
    for vendor in Vendor::ALL {
        let archs = named.iter().filter(|arch| arch.vendor() == vendor);
        // NVIDIA's driver compiles the oldest one's PTX for the others.
        for arch in
            archs.sorted().dedup().take(if vendor == Vendor::Nvidia { 1 } else { usize::MAX })
        {
            triples.push(vendor.triple());
            flags.push(format!("-Xsycl-target-backend={}", vendor.triple()));
            flags.push(format!("--offload-arch={arch}"));
        }
    }
    triples.dedup();
    if triples.contains(&Vendor::Nvidia.triple()) {
        flags.extend(decisions.cuda.iter().map(|cuda| format!("--cuda-path={}", cuda.clang_path)));
    }
    flags.splice(..0, ["-fsycl".to_owned(), format!("-fsycl-targets={}", triples.join(","))]);
    Ok(Offload {
        tools: recipe.cc.clone(),
        cc: recipe.cc,
        cxx: recipe.cxx,
        link_flags: flags.clone(),
        compile_flags: flags,
        rpath: recipe.library_dirs,
        ..Offload::default()
    })
}
