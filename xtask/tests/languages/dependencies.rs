//! MPI, OpenMP, the CUDA toolkit's libraries and CMake packages.

use crate::support::{Sandbox, tool};
use crate::{build, command_for, cuda_root, project, run, write_manifest};

const C_MAIN: &str = "int start(void); int main(void) { return start(); }";
const CALLS_DRIVER: &str = "#include <cuda.h>\nint start(void) { return cuInit(0); }\n";

#[test]
fn each_language_gets_its_own_part_of_mpi_and_openmp() {
    let manifest = r#"
        [dependencies]
        mpi = { builtin = "mpi" }
        threads = { builtin = "openmp" }
        [libraries.parallel]
        kind = "interface"
        links = ["mpi", "threads"]
        [executables.in-c]
        sources = ["main.c"]
        links = ["parallel"]
        [executables.in-fortran]
        sources = ["main.f90"]
        links = ["parallel"]
    "#;
    let c = "#include <mpi.h>\n#include <omp.h>\nint main(void) { int is_up; \
        MPI_Initialized(&is_up); return is_up || !_OPENMP || !omp_get_max_threads(); }";
    let fortran = "use mpi_f08\n!$ use omp_lib\nimplicit none\nlogical is_up\n\
        call MPI_Initialized(is_up)\nprint *, is_up, omp_get_max_threads() > 0\nend";
    let sandbox = project(manifest, &[("main.c", c), ("main.f90", fortran)]);
    build(&sandbox, &[]);
    run(&sandbox, "in-c").ok();
    run(&sandbox, "in-fortran").ok().says("F T");
    command_for(&sandbox, "bin/in-c").never_says("mpifh");
}

#[test]
fn a_toolkit_library_is_found_and_its_stub_stays_out_of_the_rpath() {
    let manifest = "[dependencies]\ngpu = { cuda = ['cudart', 'cuda'] }\n\
        [executables.app]\nsources = ['main.c', 'start.c']\nlinks = ['gpu']";
    let sandbox = project(manifest, &[("main.c", C_MAIN), ("start.c", CALLS_DRIVER)]);
    build(&sandbox, &[&cuda_root()]);
    sandbox.run("readelf", &["-d", "build/bin/app"]).ok().says("libcuda.so.1").never_says("stubs");

    let by_name = "{ library = 'cudart', header = 'cuda_runtime.h' }";
    write_manifest(&sandbox, &format!("[dependencies]\ngpu = {by_name}"));
    let plan = sandbox.configure(&[]);
    assert!(plan["dependencies"]["gpu"]["reason"].to_string().contains("conda-cuda-12.4"));
    write_manifest(&sandbox, "[dependencies]\ngpu = { cuda = ['cublas'] }");
    sandbox.offconf(&["configure"]).exits(1).says("cublas").says("-Dcuda-root");
}

#[test]
fn an_outside_library_that_loads_the_driver_links_where_there_is_none() {
    let manifest = "[dependencies]\next = { library = 'ext' }\n\
        [executables.app]\nsources = ['main.c']\nlinks = ['ext']";
    let sandbox = project(manifest, &[("main.c", C_MAIN), ("ext/lib/start.c", CALLS_DRIVER)]);
    let toolkit = tool("conda-cuda-12.4/targets/x86_64-linux");
    let make = format!(
        "cd ext/lib && gcc -shared -fPIC start.c -o libext.so -I{toolkit}/include \
         -L{toolkit}/lib/stubs -lcuda"
    );
    sandbox.run("sh", &["-c", &make]).ok();
    build(&sandbox, &["-Dprefix-path=ext"]);
}

#[test]
fn a_dlopen_form_with_no_headers_of_its_own_gets_the_vendors() {
    let manifest = "[plugins.cuda]\nbackend = 'cuda'\nkind = 'static'\nsources = ['start.c']\n\
        dlopen-sources = []";
    let sandbox = project(manifest, &[("start.c", CALLS_DRIVER)]);
    build(&sandbox, &[&cuda_root()]);
    command_for(&sandbox, "obj/cuda/start.c.o").says("-DOFFCONF_DLOPEN=1");
}

fn with_package(keys: &str) -> Sandbox {
    let config = r#"
        add_library(Maths::core INTERFACE IMPORTED)
        set_target_properties(Maths::core PROPERTIES
          INTERFACE_COMPILE_DEFINITIONS "PART_${Maths_FIND_COMPONENTS}"
          INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:-DIN_CXX>"
          INTERFACE_COMPILE_FEATURES cxx_std_20
          INTERFACE_LINK_LIBRARIES m)
    "#;
    let version = "set(PACKAGE_VERSION 4.2)\nif(NOT PACKAGE_FIND_VERSION_MAJOR OR \
        PACKAGE_FIND_VERSION_MAJOR EQUAL 4)\nset(PACKAGE_VERSION_COMPATIBLE ON)\nendif()";
    let manifest = format!(
        "[dependencies]\nmaths = {{ cmake = 'Maths', targets = ['Maths::core'], {keys} }}\n\
         [executables.app]\nsources = ['main.c', 'start.cpp']\nlinks = ['maths']\ncxx-standard = 11"
    );
    let files = [
        ("ext/lib/cmake/Maths/MathsConfig.cmake", config),
        ("ext/lib/cmake/Maths/MathsConfigVersion.cmake", version),
        ("main.c", C_MAIN),
        (
            "start.cpp",
            "extern \"C\" int start() { return !PART_fft || !IN_CXX; }\nconstinit int x = 1;",
        ),
    ];
    project(&manifest, &files)
}

#[test]
fn a_cmake_package_gives_each_language_its_flags_and_is_watched() {
    let sandbox = with_package("version = '4', components = ['fft']");
    build(&sandbox, &["-Dprefix-path=ext"]);
    run(&sandbox, "app").ok();
    command_for(&sandbox, "obj/app/main.c.o").says("-DPART_fft").never_says("IN_CXX");
    let file = "ext/lib/cmake/Maths/MathsConfig.cmake";
    sandbox.write(file, sandbox.read(file).replace("-DIN_CXX", "-DIN_CXX=0"));
    sandbox.ninja(&[]).ok();
    run(&sandbox, "app").exits(1);
}

#[test]
fn a_cmake_package_of_another_version_is_refused() {
    for version in ["3", "<4"] {
        let sandbox = with_package(&format!("version = '{version}'"));
        let run = sandbox.offconf(&["configure", "-Dprefix-path=ext"]).exits(1);
        run.says("dependency `maths` cannot be used").says("4.2");
    }
}
