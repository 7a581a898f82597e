//! The flags that targets really get are tried, and a packager's hardening stays on the host.

use crate::{APP, commands, cuda_12, project, root};

#[test]
fn a_flag_of_a_target_that_its_compiler_refuses_stops_configure() {
    let offloading = "[executables.app]\nsources = ['main.c']\noffload = 'openmp'\n";
    let cases = [
        (format!("{APP}cuda-flags = ['-std=c++29']"), "compile k.cu", "c++29"),
        (format!("{APP}flags = ['-fno-such']"), "compile k.cu", "-fno-such"),
        (format!("{offloading}flags = ['-fno-gnu-unique']"), "compile main.c", "gnu-unique"),
        (
            "[executables.app]\nsources = ['p.f90']\nfortran-flags = ['-Mfree']".to_owned(),
            "compile p.f90",
            "-Mfree",
        ),
        (
            "[device-libraries.dev]\nsources = ['main.c']\nflags = ['-fno-such']".to_owned(),
            "compile main.c",
            "-fno-such",
        ),
    ];
    for (tables, sources, flag) in cases {
        let sandbox = project(&tables, &[("main.c", "int main(void) {}"), ("p.f90", "end\n")]);
        let run = sandbox.offconf(&["configure", &root(cuda_12()), "-Darch=80"]).exits(1);
        run.says(sources).says(flag).says("offload.toml:3");
    }
}

#[test]
fn a_header_that_is_not_there_yet_is_no_fault_of_the_flags() {
    let sandbox = project(&format!("{APP}flags = ['-include', 'later.h']"), &[]);
    sandbox.configure(&[&root(cuda_12()), "-Darch=80"]);
}

#[test]
fn a_packagers_hardening_reaches_only_the_host_code_of_an_offloading_program() {
    let main = "int main(int n, char **) {\n#pragma omp target map(n)\n n = 0;\n return n; }";
    let tables = "[executables.app]\nsources = ['main.cpp']\noffload = 'openmp'\n";
    let mut sandbox = project(tables, &[("main.cpp", main)]);
    // Only gcc has this one, and no C source goes to clang.
    sandbox.set("CFLAGS", "-fno-gnu-unique");
    sandbox.set("CXXFLAGS", "-fcf-protection");
    sandbox.configure(&[&root(cuda_12()), "-Darch=80", "-Dclang=clang-19"]);
    sandbox.ninja(&[]).ok();
    assert!(commands(&sandbox).contains("-Xarch_host -fcf-protection"));
}
