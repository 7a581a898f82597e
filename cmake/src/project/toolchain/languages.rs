//! The languages that a project can enable.

use super::machine::Vendor;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    C,
    Cxx,
    Assembly,
    Cuda,
    Hip,
    Fortran,
}

#[derive(Debug)]
pub struct Language {
    pub kind: Kind,
    /// As in `CMAKE_<LANG>_FLAGS`.
    pub name: &'static str,
    /// The environment variables that give its compiler and its flags.
    pub compiler_variable: &'static str,
    pub flags_variable: &'static str,
    /// The compilers that are looked for, in order. A `@` is the prefix of a cross toolchain.
    pub programs: &'static [&'static str],
    pub vendors: &'static [Vendor],
    /// The suffix of the source that identifies its compiler.
    pub suffix: &'static str,
    pub source_suffixes: &'static str,
    pub ignored_suffixes: Option<&'static str>,
    /// Of the languages in a target, the highest links it.
    pub linker_preference: &'static str,
    /// Whether that holds for the targets that use one of its static libraries, too.
    pub preference_propagates: bool,
}

pub const LANGUAGES: &[Language] = &[
    Language {
        kind: Kind::C,
        name: "C",
        compiler_variable: "CC",
        flags_variable: "CFLAGS",
        programs: &["cc", "@cc", "@gcc", "icx", "clang"],
        vendors: &[Vendor::Gnu, Vendor::Clang],
        suffix: "c",
        source_suffixes: "c;m",
        ignored_suffixes: Some("h;H;o;O;obj;OBJ;def;DEF;rc;RC"),
        linker_preference: "10",
        preference_propagates: false,
    },
    Language {
        kind: Kind::Cxx,
        name: "CXX",
        compiler_variable: "CXX",
        flags_variable: "CXXFLAGS",
        programs: &["c++", "CC", "@c++", "@g++", "icpx", "clang++"],
        vendors: &[Vendor::Gnu, Vendor::Clang],
        suffix: "cpp",
        source_suffixes: "C;M;c++;cc;cpp;cxx;mm;mpp;CPP;ixx;cppm;ccm;cxxm;c++m",
        ignored_suffixes: Some("inl;h;hpp;HPP;H;o;O;obj;OBJ;def;DEF;rc;RC"),
        linker_preference: "30",
        preference_propagates: true,
    },
    Language {
        kind: Kind::Assembly,
        name: "ASM",
        compiler_variable: "ASM",
        flags_variable: "ASMFLAGS",
        programs: &["@cc", "@gcc", "clang"],
        vendors: &[Vendor::Gnu, Vendor::Clang],
        suffix: "c",
        source_suffixes: "s;S;asm",
        ignored_suffixes: Some("h;H;o;O;obj;OBJ;def;DEF;rc;RC"),
        linker_preference: "0",
        preference_propagates: false,
    },
    Language {
        kind: Kind::Cuda,
        name: "CUDA",
        compiler_variable: "CUDACXX",
        flags_variable: "CUDAFLAGS",
        programs: &["nvcc"],
        vendors: &[Vendor::Nvidia, Vendor::Clang],
        suffix: "cu",
        source_suffixes: "cu",
        ignored_suffixes: None,
        linker_preference: "15",
        preference_propagates: true,
    },
    Language {
        kind: Kind::Hip,
        name: "HIP",
        compiler_variable: "HIPCXX",
        flags_variable: "HIPFLAGS",
        programs: &["clang++"],
        vendors: &[Vendor::Clang],
        suffix: "hip",
        source_suffixes: "hip",
        ignored_suffixes: None,
        linker_preference: "90",
        preference_propagates: true,
    },
    Language {
        kind: Kind::Fortran,
        name: "Fortran",
        compiler_variable: "FC",
        flags_variable: "FFLAGS",
        programs: &["f95", "ftn", "ifx", "ifort", "nvfortran", "flang", "@gfortran", "flang-new"],
        vendors: &[Vendor::Gnu, Vendor::Flang],
        suffix: "F",
        source_suffixes: "f;F;fpp;FPP;f77;F77;f90;F90;for;For;FOR;f95;F95;f03;F03;f08;F08",
        ignored_suffixes: Some("h;H;o;O;obj;OBJ;def;DEF;rc;RC"),
        linker_preference: "20",
        preference_propagates: false,
    },
];

/// The other languages that CMake has.
#[rustfmt::skip]
const UNSUPPORTED: &[&str] = &[
    "ASM-ATT", "ASM_MARMASM", "ASM_MASM", "ASM_NASM", "ASM_POASM", "CSharp", "ISPC", "Java",
    "OBJC", "OBJCXX", "RC", "Rust", "SYCL", "Swift",
];

pub fn find(name: &[u8]) -> Result<&'static Language> {
    if let Some(language) = LANGUAGES.iter().find(|language| language.name.as_bytes() == name) {
        return Ok(language);
    }
    let known = LANGUAGES.iter().map(|language| language.name);
    let text = String::from_utf8_lossy(name);
    if UNSUPPORTED.contains(&&*text) {
        let known = known.collect::<Vec<_>>().join(", ");
        let error = Error::new(format!("offconf cannot build the language {text}"));
        return Err(error.help(format!("it builds {known}")));
    }
    Err(Error::new(format!("there is no language `{text}`")).suggest(name, known))
}
