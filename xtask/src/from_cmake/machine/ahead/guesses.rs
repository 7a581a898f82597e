//! What a rehearsal takes the answers to be.

use offconf_cmake::project::toolchain::machine::{
    Identity, Invocation, Nvcc, Outcome, Release, Report, Style, Trial, Vendor, Wanted,
};
use offconf_probes::{Triple, Version};

use crate::from_cmake::machine::identify::Identified;

/// Most checks pass. The report suits a size as well as a date.
pub fn guess_outcome(trial: &Trial) -> Outcome {
    let report = Report { text: "201511".to_owned(), ..Report::default() };
    let report = (trial.wanted == Wanted::Report).then_some(report);
    Outcome { succeeded: true, report, ..Outcome::default() }
}

/// A compiler for this machine, of the kind and the release that the path of its real file shows.
pub fn guess_compiler(compiler: &Invocation) -> Identified {
    let real = std::fs::canonicalize(&compiler.command[0]).unwrap_or_default();
    let real = real.to_string_lossy();
    let vendor = match compiler.style {
        Style::Nvcc => Vendor::Nvidia,
        _ if real.contains("flang") => Vendor::Flang,
        _ if real.contains("clang") || real.contains("hipcc") => Vendor::Clang,
        _ => Vendor::Gnu,
    };
    let stated = real.rsplit('-').find_map(Version::leading).map(|it| it.major() as u32);
    let release = |vendor| Release { vendor, version: [stated.unwrap_or(12), 2, 0] };
    let nvcc = (vendor == Vendor::Nvidia).then(|| Nvcc {
        program: compiler.command[0].clone(),
        host: release(Vendor::Gnu),
        host_linker: "g++".to_owned(),
        root: String::new(),
        include_dirs: Vec::new(),
        link_dirs: Vec::new(),
    });
    let native = Triple::native();
    let identity = Identity {
        release: release(vendor),
        standard: if compiler.suffix == "c" { 201710 } else { 201703 },
        has_extensions: true,
        pointer_size: size_of::<usize>() as u32,
        is_big_endian: cfg!(target_endian = "big"),
        architecture: native.cpu().to_owned(),
        include_dirs: vec!["/usr/include".to_owned()],
        link_dirs: vec![format!("/usr/lib/{}", native.multiarch()), "/usr/lib".to_owned()],
        link_libraries: Vec::new(),
        linker: None,
        resource_dir: None,
        gpu: nvcc.as_ref().map(|_| "52".to_owned()),
        nvcc,
        rocm_root: None,
    };
    let tools = compiler.command[..1].to_vec();
    Identified { invocation: compiler.clone(), identity, tools, triple: None }
}
