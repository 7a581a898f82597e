//! The commands of a CMake project's targets are tried as those of a manifest are.

use crate::support::Sandbox;
use crate::{KERNEL, cuda_12, cuda_13, root};

#[test]
fn an_architecture_that_the_toolkit_has_dropped_is_a_warning_unless_nothing_needs_it() {
    let lists = "cmake_minimum_required(VERSION 3.25)\nproject(demo CUDA)\n\
                 set(CMAKE_CUDA_ARCHITECTURES 70 80)\nadd_executable(app ${WHEN} k.cu)\n";
    let sandbox = Sandbox::with(&[("CMakeLists.txt", lists), ("k.cu", KERNEL)]);
    let run = sandbox.offconf(&["configure", &root(cuda_13())]).ok();
    run.says("compute_70").says("k.cu");
    sandbox
        .offconf(&["configure", &root(cuda_13()), "-DWHEN=EXCLUDE_FROM_ALL"])
        .ok()
        .never_says("compute_70");
}

#[test]
fn a_refused_host_compiler_comes_with_the_variable_that_names_it() {
    let lists = "cmake_minimum_required(VERSION 3.25)\nproject(demo CUDA)\n";
    let mut sandbox = Sandbox::with(&[("CMakeLists.txt", lists)]);
    sandbox.set("CUDAHOSTCXX", "clang++-19");
    sandbox.offconf(&["configure", &root(cuda_12())]).exits(1).says("CUDAHOSTCXX");
    sandbox.set("CUDAHOSTCXX", "g++");
    sandbox.offconf(&["configure", &root(cuda_12())]).ok();
}
