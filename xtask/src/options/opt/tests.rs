//! Options for test suites.

use crate::options::key::*;

named_enum! {
    /// How the tests of a suite reach a device.
    #[derive(serde::Deserialize)]
    Model {
        #[default] OpenMp = "openmp",
        /// Host programs that drive the project's own plugins.
        Native = "native",
        /// OpenMP programs that run on the host's threads.
        Host = "host",
        Sycl = "sycl",
        OpenCl = "opencl",
    }
}

named_enum! { SyclSelector { #[default] Auto = "auto", OneApi = "oneapi", Legacy = "legacy" } }

section! {
    TESTS_SECTION:
    TEST_CC: Text = program("test-cc", "The C compiler of the tests, if not the build's.")
        .aliases(&["OPENMP_TEST_C_COMPILER"]);
    TEST_CXX: Text = program("test-cxx", "The C++ compiler of the tests.")
        .aliases(&["OPENMP_TEST_CXX_COMPILER"]);
    TEST_FORTRAN: Text = program("test-fortran", "The Fortran compiler of the tests, if not clang's own flang.")
        .aliases(&["OPENMP_TEST_Fortran_COMPILER"]);
    TEST_FLAGS: Words = flags("test-flags", "Further flags for compiling every test.")
        .aliases(&["OPENMP_TEST_FLAGS"]);
    TEST_OPENMP_FLAGS: Words = flags("test-openmp-flags", "The flags that turn OpenMP on.")
        .default("-fopenmp").aliases(&["OPENMP_TEST_OPENMP_FLAGS"]);
    TEST_MODEL: Is<Model> = choice("test-model",
        "The model of a suite that names none, such as that of `--suite`.")
        .default("openmp");
    TEST_RUN: Words = list("test-run",
        "The run lines of test files that have none, such as `%compile-and-run`.");
    TEST_SKIP_CODE: Is<u64> = count("test-skip-code",
        "The exit code by which a test says that it does not apply; 0 is none.")
        .default("0");
    TEST_CANARY: Path = path("test-canary", "The canary of suites that name none.");
    VARIANTS: Words =
        names("variants", "The variants to test, or `none`. By default all but `JIT-LTO`.");
    RUNTIME_DIR: Path = path("runtime-dir", "The folder of the libomptarget.so to test.")
        .aliases(&["LIBOMPTARGET_LIBRARY_DIR"]);
    OMP_HEADER_DIR: Path = path("omp-header-dir", "The folder of the tests' omp.h.")
        .aliases(&["LIBOMPTARGET_OPENMP_HEADER_FOLDER"]);
    OMP_LIBRARY_DIR: Path = path("omp-library-dir", "The folder of the tests' libomp.so.")
        .aliases(&["LIBOMPTARGET_OPENMP_HOST_RTL_FOLDER"]);
    SYCL_CXX: Text = program("sycl-cxx", "The compiler of SYCL suites.");
    SYCL_DEVICES: Words = names("sycl-devices",
        "The back ends of SYCL suites, such as `opencl:cpu`, `cuda:gpu` or `host`.");
    SYCL_SELECTOR: Is<SyclSelector> = choice("sycl-selector",
        "Whether SYCL tests get ONEAPI_DEVICE_SELECTOR, or SYCL_BE and SYCL_DEVICE_TYPE.")
        .default("auto");
    OPENCL_DEVICES: Words = names("opencl-devices", "The devices of OpenCL suites: cpu, gpu, acc.");
    LIT: Text = program("lit", "The lit that runs the tests.")
        .aliases(&["OPENMP_LLVM_LIT_EXECUTABLE", "LLVM_EXTERNAL_LIT"]);
    FILECHECK: Text = program("filecheck", "LLVM's FileCheck.")
        .aliases(&["OPENMP_FILECHECK_EXECUTABLE", "OFFLOAD_FILECHECK_EXECUTABLE"]);
    NOT: Text = program("not", "LLVM's `not`.")
        .aliases(&["OPENMP_NOT_EXECUTABLE", "OFFLOAD_NOT_EXECUTABLE"]);
    LLVM_TOOLS_DIR: Path =
        path("llvm-tools-dir", "Where to look first for lit, FileCheck and `not`.")
        .aliases(&["OPENMP_LLVM_TOOLS_DIR"]);
    LIT_ARGS: Words = flags("lit-args", "Arguments for every run of lit.")
        .aliases(&["OPENMP_LIT_ARGS", "LIBOMPTARGET_LIT_ARGS", "LLVM_LIT_ARGS"]);
    LIT_ATTRIBUTES: Words = list("lit-attributes",
        "`name=value` items for lit configs. `cuda:name=value` is for one plugin or test target.");
    TEST_FORWARD: Words = names("test-forward", "Further variables that tests see. `*` matches.");
    TEST_TIMEOUT: Is<u64> = count("test-timeout", "Seconds that one test may take; 0 is no limit.")
        .default("300");
    GPU_JOBS: Is<u64> = count("gpu-jobs", "How many tests may use one vendor's GPUs at once.")
        .default("4");
}

/// A program's exit code keeps only the last byte of what it returns.
pub fn skip_code(written: i64) -> Result<u8, String> {
    match written as u8 {
        0 | 1 => {
            Err(format!("{written} cannot be a skip code: 0 is a pass, and 1 a failed compile"))
        }
        code => Ok(code),
    }
}
