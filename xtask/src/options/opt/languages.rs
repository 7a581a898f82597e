//! The options of each language.

use super::build::*;
use super::nvcc::*;
use super::toolchain::*;
use crate::languages::Language;
use crate::options::key::{Family, Is, Text, Words};

pub struct LanguageOptions {
    pub launcher: Words,
    pub flags: Words,
    /// A toolchain's flags, which go before `flags`.
    pub flags_init: Option<Words>,
    /// The same two for each build type.
    pub flags_for: Family<Vec<String>>,
    pub flags_init_for: Option<Family<Vec<String>>>,
    pub standard: Option<Text>,
    pub extensions: Is<bool>,
    /// For linking a program.
    pub link_flags: Words,
}

const OF_C: LanguageOptions = LanguageOptions {
    launcher: C_LAUNCHER,
    flags: CFLAGS,
    flags_init: Some(CFLAGS_INIT),
    flags_for: CFLAGS_FOR,
    flags_init_for: Some(CFLAGS_INIT_FOR),
    standard: Some(C_STANDARD),
    extensions: C_EXTENSIONS,
    link_flags: C_LINK_FLAGS,
};

const OF_CXX: LanguageOptions = LanguageOptions {
    launcher: CXX_LAUNCHER,
    flags: CXXFLAGS,
    flags_init: Some(CXXFLAGS_INIT),
    flags_for: CXXFLAGS_FOR,
    flags_init_for: Some(CXXFLAGS_INIT_FOR),
    standard: Some(CXX_STANDARD),
    extensions: CXX_EXTENSIONS,
    link_flags: CXX_LINK_FLAGS,
};

pub fn of_language(language: Language) -> LanguageOptions {
    match language {
        Language::C => OF_C,
        Language::Cxx => OF_CXX,
        Language::Hip => LanguageOptions {
            launcher: HIP_LAUNCHER,
            flags: HIPFLAGS,
            flags_init: None,
            flags_for: HIPFLAGS_FOR,
            flags_init_for: None,
            standard: Some(HIP_STANDARD),
            ..OF_CXX
        },
        Language::Fortran => LanguageOptions {
            launcher: FORTRAN_LAUNCHER,
            flags: FFLAGS,
            flags_init: Some(FFLAGS_INIT),
            flags_for: FFLAGS_FOR,
            flags_init_for: None,
            standard: None,
            link_flags: FORTRAN_LINK_FLAGS,
            ..OF_C
        },
        Language::Assembly => LanguageOptions {
            flags: ASMFLAGS,
            flags_init: Some(ASMFLAGS_INIT),
            flags_for: ASMFLAGS_FOR,
            flags_init_for: None,
            standard: None,
            ..OF_C
        },
        Language::Cuda => LanguageOptions {
            launcher: CUDA_LAUNCHER,
            flags: CUDAFLAGS,
            flags_init: None,
            flags_for: CUDAFLAGS_FOR,
            flags_init_for: None,
            standard: Some(CUDA_STANDARD),
            ..OF_CXX
        },
    }
}
