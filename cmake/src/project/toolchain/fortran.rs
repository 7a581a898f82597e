//! How gfortran and flang are called.

use super::machine::{Release, Vendor};
use super::state::Describer;

#[rustfmt::skip]
const OF_BOTH: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILER_SUPPORTS_F90", "1"),
    ("CMAKE_@_COMPILE_OPTIONS_PIC", "-fPIC"),
    ("CMAKE_@_COMPILE_OPTIONS_PIE", "-fPIE"),
    ("CMAKE_@_COMPILE_OPTIONS_PREPROCESS_OFF", "-nocpp"),
    ("CMAKE_@_COMPILE_OPTIONS_PREPROCESS_ON", "-cpp"),
    ("CMAKE_@_COMPILE_OPTIONS_WARNING_AS_ERROR", "-Werror"),
    ("CMAKE_@_FORMAT_FIXED_FLAG", "-ffixed-form"),
    ("CMAKE_@_FORMAT_FREE_FLAG", "-ffree-form"),
    ("CMAKE_@_LINKER_WRAPPER_FLAG_SEP", ","),
    ("CMAKE_@_MODDIR_FLAG", "-J"),
    // These compilers do not look for modules in a folder of the system.
    ("CMAKE_INCLUDE_SYSTEM_FLAG_@", ""),
    ("CMAKE_SHARED_LIBRARY_LINK_@_FLAGS", ""),
];

#[rustfmt::skip]
const RULES: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILE_OBJECT", "<CMAKE_@_COMPILER> <DEFINES> <INCLUDES> <FLAGS> -c <SOURCE> -o <OBJECT>"),
    ("CMAKE_@_LINK_EXECUTABLE", "<CMAKE_@_COMPILER> <LINK_FLAGS> <FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>"),
];

#[rustfmt::skip]
const OF_GFORTRAN: &[(&str, &str)] = &[
    ("CMAKE_COMPILER_IS_GNUG77", "1"),
    ("CMAKE_@_COMPILE_OPTIONS_SYSROOT", "--sysroot="),
    ("CMAKE_@_COMPILE_OPTIONS_VISIBILITY", "-fvisibility="),
    ("CMAKE_@_PLATFORM_ID", ""),
    ("CMAKE_@_POSTPROCESS_FLAG", "-fpreprocessed"),
    ("CMAKE_@_PREPROCESS_SOURCE", "<CMAKE_@_COMPILER> -cpp <DEFINES> <INCLUDES> <FLAGS> -E <SOURCE> -o <PREPROCESSED_SOURCE>"),
    ("CMAKE_@_SUBMODULE_EXT", ".smod"),
    ("_CMAKE_@_PIE_MAY_BE_SUPPORTED_BY_LINKER", "YES"),
];

#[rustfmt::skip]
const OF_FLANG: &[(&str, &str)] = &[
    ("CMAKE_@_COMPILE_OPTIONS_IPO", "-flto"),
    ("CMAKE_@_COMPILE_OPTIONS_TARGET", "--target="),
    ("CMAKE_@_LINK_OPTIONS_NO_PIE", ""),
    ("CMAKE_@_LINK_OPTIONS_PIE", ""),
    ("CMAKE_@_POSTPROCESS_FLAG", "-ffixed-line-length-72"),
    ("CMAKE_@_PREPROCESS_SOURCE", "<CMAKE_@_COMPILER> -cpp <DEFINES> <INCLUDES> <FLAGS> -E <SOURCE> > <PREPROCESSED_SOURCE>"),
    ("CMAKE_@_SUBMODULE_EXT", ".mod"),
    ("CMAKE_@_SUBMODULE_SEP", "-"),
    ("CMAKE_DEPFILE_FLAGS_@", ""),
];

pub fn describe_rules(to: &mut Describer, release: &Release) {
    to.set_all(OF_BOTH);
    to.default_all(RULES);
    if release.vendor == Vendor::Flang {
        to.set_all(OF_FLANG);
    } else {
        to.set_all(OF_GFORTRAN);
        to.set("CMAKE_@_SUBMODULE_SEP", "@");
    }
}
