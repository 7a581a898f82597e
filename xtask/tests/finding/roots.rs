//! Node images and cross builds: nothing of the build machine's leaks in.

use offconf_probes::{Host, cuda, hsa};

use crate::assert_that::assert_that;
use crate::machine::{AARCH64, DEVICE_CODE, Machine, PPC64LE, STUB, WORKING, X86_64, for_cpu};

#[test]
fn an_empty_root_hides_the_systems_gpu_software_but_not_clang() {
    let m = Machine::project(&[DEVICE_CODE]);
    assert_eq!(m.configure(&["-B", "build"])["plugins"]["amdgpu"]["linkage"], "link");
    let plan = m.plan(&[]);
    assert_eq!(plan["plugins"]["amdgpu"]["linkage"], "dlopen");
    assert_that(&plan["cuda"], |it| it.is_null());
    assert_that(plan["tools"]["clang"]["path"].as_str().unwrap(), |it| {
        it.starts_with("/usr/bin/clang")
    });
}

#[test]
fn with_a_root_nothing_of_the_system_is_looked_at() {
    let m = Machine::new();
    let host = m.host();
    let toolkit = cuda::find_toolkit(&host, &m.target, &[]).unwrap();
    cuda::find_driver_library(&host, &m.target, toolkit.found()).unwrap();
    cuda::find_driver(&host, &m.target).unwrap();
    hsa::find_runtime(&host, &m.target, &[]).unwrap();
    let venv = crate::support::tool("venv");
    let paths = host.trail().paths;
    let is_allowed =
        |path: &str| path.starts_with(m.root.as_str()) || path.starts_with(venv.as_str());
    let outside: Vec<_> = paths.keys().filter(|path| !is_allowed(path)).collect();
    assert!(paths.len() > 20 && outside.is_empty(), "{outside:?}");
}

#[test]
fn absolute_links_resolve_inside_the_root() {
    let m = Machine::new();
    m.install_cuda("image/usr/local/cuda-13.0", "13.0");
    m.link("image/usr/local/cuda-13.0/lib64", "/usr/local/cuda-13.0/targets/x86_64-linux/lib");
    m.link(
        "image/usr/local/cuda-13.0/include",
        "../../../../../usr/local/cuda/targets/x86_64-linux/include",
    );
    m.link("image/usr/local/cuda", "/etc/alternatives/cuda");
    m.link("image/etc/alternatives/cuda", m.path("image/usr/local/cuda-13.0"));
    let toolkit = m.toolkit(&[]);
    assert_eq!(
        m.short(toolkit.include_dir),
        "image/usr/local/cuda-13.0/targets/x86_64-linux/include"
    );
    assert!(!toolkit.suits_clang, "clang would follow the link out of the image");
    assert_that(&m.libcuda().found().unwrap().path, |it| it.is_file());
}

#[test]
fn a_link_that_dangles_in_the_root_does_not_reach_this_machine() {
    let m = Machine::new();
    m.write("image/usr/include/hsa/hsa.h", "");
    let real = "/usr/lib/x86_64-linux-gnu/libhsa-runtime64.so.1";
    assert_that(std::path::Path::new(real), |it| it.exists());
    m.link("image/usr/lib/libhsa-runtime64.so", real);
    assert_that(hsa::find_runtime(&m.host(), &m.target, &[]).unwrap(), |it| it.found().is_none());
}

fn with_all_targets(triple: &str) -> Machine {
    let mut m = Machine::cross(triple);
    m.install_cuda("cuda", "12.4");
    m.cuda_target("cuda", "aarch64-linux", AARCH64, "12.4");
    m.cuda_target("cuda", "sbsa-linux", AARCH64, "12.4");
    m.cuda_target("cuda", "ppc64le-linux", PPC64LE, "12.4");
    m.load("cuda/bin");
    m
}

#[test]
fn a_cross_build_takes_the_targets_files_and_the_build_machines_programs() {
    for (triple, folder) in
        [("aarch64-linux-gnu", "aarch64-linux"), ("ppc64le-redhat-linux", "ppc64le-linux")]
    {
        let m = with_all_targets(triple);
        let (toolkit, library) = (m.toolkit(&[]), m.libcuda().found().cloned().unwrap());
        assert_eq!(library.path, m.path(&format!("cuda/targets/{folder}/lib/stubs/libcuda.so")));
        assert_eq!(library.include_dirs, [m.path(&format!("cuda/targets/{folder}/include"))]);
        assert_eq!(m.short(toolkit.ptxas), "cuda/bin/ptxas");
        assert!(!toolkit.suits_clang, "clang would read the build machine's headers");
    }
}

#[test]
fn the_user_chooses_between_the_arm_folders() {
    let m = with_all_targets("aarch64-linux-gnu");
    assert_that(&m.search(&[]).warnings[0], |it| it.contains("-Dcuda-target"));
    let choose = || cuda::find_toolkit_for(&m.host(), &m.target, &[], Some("sbsa-linux")).unwrap();
    let sbsa = Some(m.path("cuda/targets/sbsa-linux/include"));
    assert_eq!((&choose().found().unwrap().include_dir, choose().warnings.len()), (&sbsa, 0));
    let by_root = m.search(&["cuda/targets/sbsa-linux"]);
    assert_eq!((&by_root.found().unwrap().include_dir, by_root.warnings.len()), (&sbsa, 0));
    std::fs::remove_dir_all(m.path("cuda/targets/sbsa-linux")).unwrap();
    assert_that(choose(), |it| it.fault().is_some_and(|why| why.contains("aarch64-linux, ")));
}

#[test]
fn the_elf_header_outranks_the_folders_name() {
    let m = with_all_targets("aarch64-linux-gnu");
    m.cuda_target("cuda", "aarch64-linux", X86_64, "12.4");
    assert_that(m.libcuda().found().unwrap().path.as_str(), |it| it.contains("sbsa-linux"));
}

#[test]
fn a_toolkit_without_the_target_lends_only_its_programs() {
    let mut m = Machine::cross("aarch64-linux-gnu");
    m.install_cuda("cuda", "12.4");
    m.point("CUDA_HOME", "cuda");
    m.point("LIBRARY_PATH", "cuda/lib64/stubs");
    let toolkit = m.toolkit(&[]);
    assert_eq!(m.found(&[]), "12.4 cuda");
    assert!(
        toolkit.ptxas.is_some() && toolkit.include_dir.is_none() && toolkit.library_dir.is_none()
    );
    assert_that(m.libcuda(), |it| it.found().is_none());

    m.target.sysroot = Some(m.path("sysroot"));
    m.compilers("sysroot/usr/local/cuda-12.4", "12.4");
    m.cuda_target("sysroot/usr/local/cuda-12.4", "aarch64-linux", AARCH64, "12.4");
    m.link("sysroot/usr/local/cuda", "/usr/local/cuda-12.4");
    for named in [&[][..], &["cuda"]] {
        let toolkit = m.toolkit(named);
        assert_eq!(m.short(toolkit.ptxas), "cuda/bin/ptxas");
        assert_that(m.short(toolkit.include_dir), |it| it.starts_with("sysroot/"));
    }
    assert_that(&m.libcuda().found().unwrap().path, |it| it.starts_with(m.path("sysroot")));
}

#[test]
fn a_program_for_another_cpu_is_not_offered() {
    let m = Machine::new();
    m.install_cuda("image/usr/local/cuda", "12.4");
    m.write("image/usr/local/cuda/bin/ptxas", for_cpu(&STUB, AARCH64));
    assert_eq!(m.toolkit(&[]).ptxas, None);
}

#[test]
fn hsa_comes_from_the_sysroot_or_not_at_all() {
    let mut m = Machine::cross("aarch64-linux-gnu");
    m.target.library_dirs = vec!["/usr/lib".into(), "/usr/lib/x86_64-linux-gnu".into()];
    let find = |m: &Machine| {
        let host = Host::new(m.vars.clone().into_iter().collect());
        hsa::find_runtime(&host, &m.target, &[]).unwrap().found().cloned()
    };
    assert_that(find(&m), |it| it.is_none());
    m.target.sysroot = Some(m.path("sysroot"));
    m.write("sysroot/opt/rocm/include/hsa/hsa.h", "");
    m.write("sysroot/opt/rocm/lib/libhsa-runtime64.so.1.5.0", for_cpu(&WORKING, AARCH64));
    m.link("sysroot/opt/rocm/lib/libhsa-runtime64.so", "/opt/rocm/lib/libhsa-runtime64.so.1.5.0");
    let library = find(&m).unwrap();
    assert_eq!(library.path, m.path("sysroot/opt/rocm/lib/libhsa-runtime64.so.1.5.0"));
    assert_eq!(library.run_dir.unwrap(), "/opt/rocm/lib");
}
