//! `offload` on libraries and programs.

use crate::support::tool;
use crate::{build, command_for, cuda_root, project, run};

const TWICE: &str = "int twice(int x) {\n#pragma omp target map(x)\n  x *= 2;\n  return x;\n}\n";
const MAIN: &str = "int twice(int); int main(void) { return twice(21) != 42; }";

#[test]
fn a_static_library_has_its_users_linked_by_clang_and_a_shared_one_does_not() {
    let manifest = r#"
        [dependencies]
        threads = { builtin = "openmp" }
        [libraries.archive]
        private-links = ["threads"]
        sources = ["twice.c"]
        offload = "openmp"
        [libraries.loaded]
        kind = "shared"
        whole-archives = ["archive"]
        [executables.a]
        sources = ["main.c"]
        links = ["archive"]
        [executables.b]
        sources = ["main.c"]
        links = ["loaded"]
    "#;
    let mut sandbox = project(manifest, &[("twice.c", TWICE), ("main.c", MAIN)]);
    build(&sandbox, &[&cuda_root(), "-Dclang=clang-19", "-Darch=sm_80"]);
    command_for(&sandbox, "obj/archive/twice.c.o").says("sm_80").says("--cuda-feature=+ptx");
    command_for(&sandbox, "obj/a/main.c.o").never_says("clang").never_says("-fopenmp");
    command_for(&sandbox, "bin/a").never_says("gomp");
    command_for(&sandbox, "bin/b").never_says("clang");
    sandbox.offconf(&["install", "--prefix=out"]).ok();
    let flags = "$(PKG_CONFIG_PATH=out/lib/pkgconfig pkg-config --libs demo-archive)";
    sandbox.set("PATH", format!("{}:{}", sandbox.vars["PATH"], tool("conda-cuda-12.4/bin")));
    sandbox.run("sh", &["-c", &format!("gcc -c main.c && clang-19 main.o {flags}")]).ok();
    // Only the archive has device code, which clang would leave there.
    for file in ["build/bin/a", "build/lib/libloaded.so", "a.out"] {
        sandbox.run("strings", &[file]).ok().says(".nv.info.__omp_offloading");
    }
    sandbox.set("OMP_TARGET_OFFLOAD", "disabled");
    for program in ["a", "b", "../../out/bin/a", "../../out/bin/b"] {
        run(&sandbox, program).ok();
    }
}

#[test]
fn what_cannot_be_offloaded_is_named_at_configure_time() {
    let manifest = "[executables.app]\nsources = ['main.f90']\noffload = 'openmp'";
    let sandbox = project(manifest, &[("main.f90", "end"), ("main.cpp", "int main() {}")]);
    let run = sandbox.offconf(&["configure", "-Dclang=clang-19", "-Dfc=gfortran", "-Darch=gfx90a"]);
    run.exits(1).says("`app` has Fortran sources").says("flang");

    crate::write_manifest(&sandbox, "[executables.app]\nsources = ['main.cpp']\noffload = 'sycl'");
    sandbox.offconf(&["configure"]).exits(1).says("-Dsycl-cxx");
}

/// `scripts/test-sycl` installs the compiler, which is too large for every run.
#[test]
fn real_dpcpp_builds_a_library_that_its_user_runs() {
    if std::env::var_os("OFFCONF_TEST_SYCL").is_none() {
        return;
    }
    let manifest = "[libraries.twice]\nsources = ['twice.cpp']\noffload = 'sycl'\n\
        [executables.app]\nsources = ['main.c']\nlinks = ['twice']";
    let twice = r#"
        #include <sycl/sycl.hpp>
        extern "C" int twice(int x) {
          sycl::queue queue;
          int *shared = sycl::malloc_shared<int>(1, queue);
          queue.single_task([=] { *shared = 2 * x; }).wait();
          return *shared;
        }
    "#;
    let sandbox = project(manifest, &[("twice.cpp", twice), ("main.c", MAIN)]);
    build(&sandbox, &[&format!("-Dsycl-cxx={}", tool("dpcpp/bin/icpx"))]);
    run(&sandbox, "app").ok();
}
