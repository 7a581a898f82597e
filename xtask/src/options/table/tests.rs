//! Options for test suites.

use super::{Kind, Spec};

pub const OPTIONS: &[Spec] = &[
    Spec::new("test-cc", Kind::Program, "", "The C compiler of the tests, if not the build's.")
        .aliases(&["OPENMP_TEST_C_COMPILER"]),
    Spec::new("test-cxx", Kind::Program, "", "The C++ compiler of the tests.")
        .aliases(&["OPENMP_TEST_CXX_COMPILER"]),
    Spec::new("test-fortran", Kind::Program, "", "The Fortran compiler of the tests.")
        .aliases(&["OPENMP_TEST_Fortran_COMPILER"]),
    Spec::new("test-flags", Kind::Flags, "", "Further flags for compiling every test.")
        .aliases(&["OPENMP_TEST_FLAGS"]),
    Spec::new("test-openmp-flags", Kind::Flags, "-fopenmp", "The flags that turn OpenMP on.")
        .aliases(&["OPENMP_TEST_OPENMP_FLAGS"]),
    Spec::new(
        "test-model",
        Kind::Choice(&["openmp", "sycl", "opencl"]),
        "openmp",
        "The model of a suite that names none, such as that of `--suite`.",
    ),
    Spec::new(
        "variants",
        Kind::Names,
        "",
        "The variants to test, or `none`. By default all but `JIT-LTO`.",
    ),
    Spec::new("runtime-dir", Kind::Path, "", "The folder of the libomptarget.so to test.")
        .aliases(&["LIBOMPTARGET_LIBRARY_DIR"]),
    Spec::new("omp-header-dir", Kind::Path, "", "The folder of the tests' omp.h.")
        .aliases(&["LIBOMPTARGET_OPENMP_HEADER_FOLDER"]),
    Spec::new("omp-library-dir", Kind::Path, "", "The folder of the tests' libomp.so.")
        .aliases(&["LIBOMPTARGET_OPENMP_HOST_RTL_FOLDER"]),
    Spec::new("sycl-cxx", Kind::Program, "", "The compiler of SYCL suites."),
    Spec::new(
        "sycl-devices",
        Kind::Names,
        "",
        "The back ends of SYCL suites, such as `opencl:cpu`, `cuda:gpu` or `host`.",
    ),
    Spec::new(
        "sycl-selector",
        Kind::Choice(&["auto", "oneapi", "legacy"]),
        "auto",
        "Whether SYCL tests get ONEAPI_DEVICE_SELECTOR, or SYCL_BE and SYCL_DEVICE_TYPE.",
    ),
    Spec::new("opencl-devices", Kind::Names, "", "The devices of OpenCL suites: cpu, gpu, acc."),
    Spec::new("lit", Kind::Program, "", "The lit that runs the tests.")
        .aliases(&["OPENMP_LLVM_LIT_EXECUTABLE", "LLVM_EXTERNAL_LIT"]),
    Spec::new("filecheck", Kind::Program, "", "LLVM's FileCheck.")
        .aliases(&["OPENMP_FILECHECK_EXECUTABLE", "OFFLOAD_FILECHECK_EXECUTABLE"]),
    Spec::new("not", Kind::Program, "", "LLVM's `not`.")
        .aliases(&["OPENMP_NOT_EXECUTABLE", "OFFLOAD_NOT_EXECUTABLE"]),
    Spec::new(
        "llvm-tools-dir",
        Kind::Path,
        "",
        "Where to look first for lit, FileCheck and `not`.",
    )
    .aliases(&["OPENMP_LLVM_TOOLS_DIR"]),
    Spec::new("lit-args", Kind::Flags, "", "Arguments for every run of lit.").aliases(&[
        "OPENMP_LIT_ARGS",
        "LIBOMPTARGET_LIT_ARGS",
        "LLVM_LIT_ARGS",
    ]),
    Spec::new("lit-attributes", Kind::List, "", "`name=value` items for every lit config."),
    Spec::new("test-forward", Kind::Names, "", "Further variables that tests see. `*` matches."),
    Spec::new("test-timeout", Kind::Count, "300", "Seconds that one test may take; 0 is no limit."),
    Spec::new("gpu-jobs", Kind::Count, "4", "How many tests may use one vendor's GPUs at once."),
];
