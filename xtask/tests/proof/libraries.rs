//! The toolkit's own libraries in each layout, MPI, OpenMP for the host, and Fortran's runtime.

use offconf_probes::packages::{Package, Query};
use offconf_probes::{Candidate, Host, Search, Target, cuda, fortran, mpi};

use crate::support::Sandbox;
use crate::{cuda_12, project};

fn host(sandbox: &Sandbox) -> Host {
    Host::new(sandbox.vars.clone().into_iter().collect())
}

fn with_query<T>(sandbox: &Sandbox, find: impl FnOnce(Query) -> T) -> T {
    let (host, target, version) = (&host(sandbox), &Target::native(), &Default::default());
    find(Query { host, target, version, prefers_static: false, roots: &[] })
}

fn libraries(sandbox: &Sandbox, root: &str, names: &[&str]) -> Search<Package> {
    with_query(sandbox, |query| {
        let named = [Candidate::new(sandbox.path(root), "-Dcuda-root")];
        let toolkit = cuda::find_toolkit(query.host, query.target, &named).unwrap();
        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        cuda::find_libraries(query, toolkit.found().unwrap(), &names).unwrap()
    })
}

/// A shared library that needs `needed`.
fn library(sandbox: &Sandbox, path: &str, needed: &[&str]) {
    let soname =
        format!("-Wl,--no-as-needed,-soname,{}", sandbox.write(path, "").file_name().unwrap());
    sandbox
        .run(
            "gcc",
            &[&["-shared", "-nostdlib", &soname, "-o", path], needed, &["-xc", "/dev/null"]]
                .concat(),
        )
        .ok();
}

#[test]
fn a_library_is_found_with_its_header_in_every_layout() {
    let wheels = "env/lib/python3.11/site-packages/nvidia";
    for (root, runtime, maths, file) in [
        ("cuda", "cuda", "cuda", "lib64/libcublas.so"),
        ("conda", "conda/targets/x86_64-linux", "conda/targets/x86_64-linux", "lib/libcublas.so"),
        (
            "env",
            &format!("{wheels}/cuda_runtime"),
            &format!("{wheels}/cublas"),
            "lib/libcublas.so.12",
        ),
        ("env", &format!("{wheels}/cu13"), &format!("{wheels}/cu13"), "lib/libcublas.so.13"),
        ("sdk", "sdk/cuda/12.4", "sdk/math_libs/12.4", "lib64/libcublas.so"),
    ] {
        let sandbox = Sandbox::with(&[
            (&format!("{runtime}/include/cuda.h"), "#define CUDA_VERSION 12040\n"),
            (&format!("{maths}/include/cublas.h"), ""),
        ]);
        library(&sandbox, &format!("{maths}/{file}"), &[]);
        let search = libraries(&sandbox, root, &["cublas"]);
        let package = search.found().unwrap_or_else(|| panic!("{maths}: {search:?}"));
        assert_eq!(package.libraries, [sandbox.path(maths).join(file)]);
        let headers = format!("-isystem{}/include", sandbox.path(maths));
        assert!(package.compile_flags.contains(&headers), "{package:?}");
    }
}

#[test]
fn a_library_brings_what_it_needs_and_only_the_driver_is_a_stub() {
    let sandbox = Sandbox::with(&[
        ("nvidia/cuda_runtime/include/cuda.h", "#define CUDA_VERSION 12040\n"),
        ("nvidia/curand/lib/libcurand_static.a", "!<arch>\n"),
        ("nvidia/cuda_runtime/lib/libculibos.a", "!<arch>\n"),
    ]);
    sandbox
        .link("nvidia/cuda_runtime/lib/stubs/libcuda.so", cuda_12().join("lib/stubs/libcuda.so"));
    library(&sandbox, "nvidia/cuda_runtime/lib/stubs/libcufft.so", &[]);
    let blas = "nvidia/cublas/lib/libcublas.so.12";
    library(&sandbox, blas, &[]);
    library(&sandbox, "nvidia/cusolver/lib/libcusolver.so.11", &[blas]);

    let search = libraries(&sandbox, "nvidia", &["cusolver", "curand_static", "cuda"]);
    let files = search.found().unwrap().libraries.iter().map(|file| file.file_name().unwrap());
    assert_eq!(
        files.collect::<Vec<_>>(),
        [
            "libcusolver.so.11",
            "libcublas.so.12",
            "libcurand_static.a",
            "libculibos.a",
            "libcuda.so"
        ]
    );
    let reason = &libraries(&sandbox, "nvidia", &["cufft"]).rejected[0].reason;
    assert!(reason.starts_with("it has no libcufft; it has cublas, "), "{reason}");
}

#[test]
fn mpi_is_what_its_wrapper_says() {
    let mut sandbox = Sandbox::with(&[(
        "mpich/include/mpi.h",
        "#define MPI_VERSION 4\n#define MPI_SUBVERSION 1\n",
    )]);
    let find = |sandbox: &Sandbox| {
        with_query(sandbox, |query| mpi::find(query, mpi::Binding::C, None))
            .unwrap()
            .found()
            .unwrap()
            .clone()
    };
    let real = find(&sandbox);
    assert!(real.libraries.iter().any(|file| file.ends_with("libmpi.so")), "{real:?}");
    assert_eq!(real.values["launcher"], "/usr/bin/mpiexec");

    let prefix = sandbox.path("mpich");
    library(&sandbox, "mpich/lib/libmpi.so", &[]);
    let line =
        format!("gcc -fstack-protector -I{prefix}/include -L{prefix}/lib -Wl,-z,relro -lmpi");
    sandbox.script("mpich/bin/mpicc", &format!("[ \"$1\" = -show ] && echo {line}"));
    sandbox.set("MPI_HOME", &prefix);
    let named = find(&sandbox);
    assert_eq!(named.compile_flags, [format!("-isystem{prefix}/include")]);
    assert_eq!(named.link_flags, [format!("{prefix}/lib/libmpi.so")]);
    assert_eq!(named.version.unwrap(), "4.1");
}

#[test]
fn the_runtime_of_fortran_lets_a_c_compiler_link_its_objects() {
    let sandbox = Sandbox::with(&[("main.f90", "print *, 'from Fortran'\nend\n")]);
    let host = &host(&sandbox);
    let words = [fortran::usual(host, None)[0].to_string()];
    let found = fortran::identify(host, &words, &[]).unwrap().unwrap();
    assert_eq!(found.family, fortran::Family::Gnu);
    sandbox.run(&words[0], &["-c", "main.f90"]).ok();
    let runtime = found.runtime.iter().map(String::as_str);
    sandbox.run("clang-19", &["main.o"].into_iter().chain(runtime).collect::<Vec<_>>()).ok();
    sandbox.run(sandbox.path("a.out"), &[]).ok().says("from Fortran");
}

#[test]
fn a_fortran_compiler_that_does_not_work_stops_configure() {
    let sandbox = project("[executables.app]\nsources = ['main.f90']\n", &[("main.f90", "end\n")]);
    sandbox.offconf(&["configure", "-Dfflags=-fno-such"]).exits(1).says("-fno-such");
    sandbox.offconf(&["configure", "-Dfc=clang-19"]).exits(1).says("-Dfc");
}

#[test]
fn openmp_for_the_host_is_tried_before_it_is_found() {
    let tables = "[dependencies]\nomp = { builtin = 'openmp' }\n\
                  [executables.app]\nsources = ['main.c']\nlinks = ['omp']\n";
    let main = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n";
    let sandbox = project(tables, &[("main.c", main)]);
    assert_eq!(sandbox.configure(&["-Dcc=gcc"])["dependencies"]["omp"]["version"], "4.5");
    sandbox.offconf(&["configure", "-Dcc=clang-22"]).exits(1).says("cannot build with OpenMP");
}

#[test]
fn an_mpi_whose_modules_are_another_compilers_gets_a_warning() {
    let tables = "[dependencies]\nmpi = { builtin = 'mpi' }\n\
                  [executables.app]\nsources = ['p.f90']\nlinks = ['mpi']\n";
    let sandbox = project(tables, &[("p.f90", "use mpi\nend\n")]);
    sandbox.offconf(&["configure", "-Dfc=flang-new-19"]).ok().says("`use mpi` will not compile");
    sandbox.offconf(&["configure", "-Dfc=gfortran"]).ok().never_says("use mpi");
    sandbox.ninja(&[]).ok();
}
