//! What differs between languages. Each is a variant of [`Language`] and a module with its [`Row`].

mod assembly;
mod c;
mod cuda;
mod cxx;
mod fortran;
mod hip;
mod row;

use std::collections::BTreeSet;

pub use offconf_probes::fortran::Family as FortranFamily;

pub use self::row::{CompiledBy, Row, Runtime};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Language {
    C,
    Cxx,
    Assembly,
    Cuda,
    Hip,
    Fortran,
}

pub const NAMES: &[&str] = &[
    c::ROW.name,
    cxx::ROW.name,
    assembly::ROW.name,
    cuda::ROW.name,
    hip::ROW.name,
    fortran::ROW.name,
];

/// The suffixes of files that sources include.
const HEADERS: &[&str] = &[
    "h", "hh", "hpp", "hxx", "h++", "H", "cuh", "inc", "inl", "def", "ipp", "tcc", "tpp", "fh",
    "fi",
];

impl Language {
    pub const ALL: [Language; 6] = [
        Language::C,
        Language::Cxx,
        Language::Assembly,
        Language::Cuda,
        Language::Hip,
        Language::Fortran,
    ];

    pub fn row(self) -> &'static Row {
        match self {
            Language::C => &c::ROW,
            Language::Cxx => &cxx::ROW,
            Language::Assembly => &assembly::ROW,
            Language::Cuda => &cuda::ROW,
            Language::Hip => &hip::ROW,
            Language::Fortran => &fortran::ROW,
        }
    }

    pub fn named(name: &str) -> Option<Language> {
        Language::ALL.into_iter().find(|language| language.row().name == name)
    }

    /// The language that a source's suffix says.
    pub fn of(source: &str) -> Option<Language> {
        let suffix = suffix(source);
        Language::ALL.into_iter().find(|language| language.row().suffixes.contains(&suffix))
    }
}

/// A set of languages. A large project joins a million of these, so it is one byte.
#[derive(Debug, Clone, Copy, Default)]
pub struct Languages(u8);

impl Languages {
    pub fn has(self, language: Language) -> bool {
        self.0 & 1 << language as u8 != 0
    }

    pub fn and(self, more: Languages) -> Languages {
        Languages(self.0 | more.0)
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Language> {
        Language::ALL.into_iter().filter(move |language| self.has(*language))
    }

    /// What their objects must be linked with, in the order of a link.
    pub fn runtimes(self) -> BTreeSet<Runtime> {
        self.iter().flat_map(|language| language.row().runtimes).copied().collect()
    }

    /// The language whose compiler links their objects.
    pub fn linker(self) -> Language {
        if self.iter().any(|language| language.row().runtimes.contains(&Runtime::Cxx)) {
            Language::Cxx
        } else if self.has(Language::Fortran) {
            Language::Fortran
        } else {
            Language::C
        }
    }
}

impl FromIterator<Language> for Languages {
    fn from_iter<I: IntoIterator<Item = Language>>(languages: I) -> Languages {
        Languages(languages.into_iter().fold(0, |bits, language| bits | 1 << language as u8))
    }
}

pub fn is_header(path: &str) -> bool {
    HEADERS.contains(&suffix(path))
}

pub fn is_object(path: &str) -> bool {
    suffix(path) == "o"
}

fn suffix(path: &str) -> &str {
    path.bytes().rposition(|byte| byte == b'.').map_or("", |dot| &path[dot + 1..])
}
