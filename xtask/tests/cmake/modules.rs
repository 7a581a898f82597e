//! Our own modules.

use crate::compare::{listed_tests, same_story, without_cmake};
use crate::support::{Sandbox, checkout, tool};

/// With the libraries and the repository that the project in `modules/` looks for.
fn with_inputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("sh", &[checkout().join("xtask/tests/cmake/modules/inputs.sh").as_str()]).ok();
    sandbox
}

#[test]
fn modules_give_what_those_of_cmake_give() {
    let sandbox = with_inputs();
    let args = [
        "-GNinja",
        "-Bbuild",
        "-DTAG=first",
        &format!("-S{}", checkout().join("xtask/tests/cmake/modules")),
        &format!("-DINPUTS={}", sandbox.root),
        &format!("-DCUDA_TOOLKIT_ROOT_DIR={}", tool("conda-cuda-12.4/targets/x86_64-linux")),
        &without_cmake(&sandbox),
    ];
    let seen = same_story(&sandbox, |cmake| {
        sandbox.run(cmake, &args).ok();
        sandbox.ninja(&[]).ok();
        let results = sandbox.read("build/results.txt");
        results.lines().map(str::to_owned).chain(listed_tests(&sandbox)).collect()
    });
    for expected in ["MPI_C_VERSION=3.1", "LAPACK_FOUND=TRUE", "CUDA_VERSION=12.4"] {
        assert!(seen.iter().any(|line| line == expected), "{expected} is not in {seen:#?}");
    }
}

fn write_project(sandbox: &Sandbox, text: &str) {
    let start = "cmake_minimum_required(VERSION 3.30)\nproject(P NONE)\ninclude(FetchContent)";
    sandbox.write("CMakeLists.txt", format!("{start}\n{text}\n"));
}

#[test]
fn fetching_loses_no_files() {
    let sandbox = with_inputs();
    let fetch = |details: &str| {
        let declaration =
            format!("FetchContent_Declare(it SOURCE_DIR ${{CMAKE_SOURCE_DIR}}/it {details})");
        write_project(&sandbox, &format!("{declaration}\nFetchContent_MakeAvailable(it)"));
        sandbox.offconf(&["configure", "-B", "build"])
    };
    let repository = "GIT_REPOSITORY ${CMAKE_SOURCE_DIR}/tree GIT_TAG";
    sandbox.write("it/mine.txt", "mine");
    fetch(&format!("{repository} first")).ok().says("it.old1");
    assert_eq!(sandbox.read("it.old1/mine.txt"), "mine");

    sandbox.write("it/CMakeLists.txt", "# edited\n");
    fetch(&format!("{repository} second")).ok();
    fetch("URL ${CMAKE_SOURCE_DIR}/tree.tar URL_HASH MD5=00").exits(1).says("expects 00");
    fetch("SVN_REPOSITORY tree").exits(1).says("SVN_REPOSITORY");
    assert_eq!(sandbox.read("it/note.txt"), "second\n");
    assert_eq!(sandbox.read("it/CMakeLists.txt"), "# edited\n");
}

#[test]
fn what_only_cmake_offers_is_refused_by_name() {
    let sandbox = Sandbox::new();
    let configure = |text: &str| {
        write_project(&sandbox, text);
        sandbox.offconf(&["configure", &without_cmake(&sandbox)])
    };
    configure("find_package(HDF5)").exits(1).says("needs CMake's own module FindHDF5.cmake");
    configure("set(BLA_VENDOR NVPL)\nfind_package(BLAS)")
        .exits(1)
        .says("the BLA_VENDOR NVPL needs");
    configure("find_package(Doxygen)\ndoxygen_add_docs(d)")
        .exits(1)
        .says("`doxygen_add_docs` needs");
    configure("include(CPack)").ok().says("no packages are made");
}
