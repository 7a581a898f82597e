//! The table of built-in options. It serves `-D`, `options` and the reference.

mod build;
mod cluster;
mod gpu;
mod install;
mod nvcc;
mod tests;
mod toolchain;

use crate::manifest::Manifest;

pub const SECTIONS: &[(&str, &[Spec])] = &[
    ("Plugins and devices", gpu::OPTIONS),
    ("Compilers and target", toolchain::OPTIONS),
    ("CMake files", &[TOOLCHAIN]),
    ("Building", build::OPTIONS),
    ("CUDA sources", nvcc::OPTIONS),
    ("Testing", tests::OPTIONS),
    ("Clusters", cluster::OPTIONS),
    ("Installing", install::OPTIONS),
];

pub const TOOLCHAIN: Spec =
    Spec::new("toolchain", Kind::Path, "", "A CMake toolchain file, read at every configure.")
        .aliases(&["CMAKE_TOOLCHAIN_FILE"])
        .variable("CMAKE_TOOLCHAIN_FILE");

#[derive(Debug, Clone, Copy)]
pub struct Spec {
    /// A name that holds `NAME` stands for one option for each of `members`.
    pub name: &'static str,
    pub kind: Kind,
    pub default: &'static str,
    pub help: &'static str,
    /// CMake's names for it. `<NAME>` stands for the member.
    pub aliases: &'static [&'static str],
    /// The environment variable that gives the value when the user chose none.
    pub variable: Option<&'static str>,
    pub members: fn(&Manifest) -> Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    /// `on` or `off`.
    Bool,
    /// `auto`, `on` or `off`.
    Switch,
    Choice(&'static [&'static str]),
    Text,
    /// Greater than zero.
    Number,
    /// A whole number, zero or more.
    Count,
    /// Items split by `;`.
    List,
    /// Items split by `;`, comma or space. Read them as a list.
    Names,
    /// A program with arguments, as shell words or a `;` list. Read it as words.
    Command,
    /// Shell words.
    Flags,
    /// A name on PATH, or a path.
    Program,
    Path,
    Paths,
}

impl Spec {
    pub const fn new(
        name: &'static str,
        kind: Kind,
        default: &'static str,
        help: &'static str,
    ) -> Spec {
        Spec { name, kind, default, help, aliases: &[], variable: None, members: plugins }
    }

    pub const fn aliases(self, aliases: &'static [&'static str]) -> Spec {
        Spec { aliases, ..self }
    }

    pub const fn variable(self, variable: &'static str) -> Spec {
        Spec { variable: Some(variable), ..self }
    }

    /// Makes `NAME` stand for these, instead of the plugins.
    pub const fn for_each(self, members: fn(&Manifest) -> Vec<String>) -> Spec {
        Spec { members, ..self }
    }
}

fn plugins(manifest: &Manifest) -> Vec<String> {
    manifest.plugins().iter().map(|(name, ..)| (*name).to_owned()).collect()
}

pub fn specs() -> impl Iterator<Item = &'static Spec> {
    SECTIONS.iter().flat_map(|(_, specs)| *specs)
}
