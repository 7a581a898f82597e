//! How a target is compiled and linked, and the defaults that a manifest gives all its targets.

use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use super::{Text, paths};
use crate::error::Error;

pub use crate::options::opt::{C_STANDARDS, CXX_STANDARDS};

const NUMBER: Shape = Shape::Either(&[Shape::Integer, Shape::Word]);

pub const USAGE: &[Key] = &[
    Key::new("includes", TEXTS, "Header folders."),
    Key::new("system-includes", TEXTS, "Header folders whose warnings are not shown."),
    Key::new("defines", TEXTS, "Macros, as `NAME` or `NAME=value`. They need no shell quoting."),
    Key::new("flags", TEXTS, "Compiler flags, one word each."),
    Key::new("c-flags", TEXTS, "Compiler flags for C alone."),
    Key::new("cxx-flags", TEXTS, "Compiler flags for C++ alone."),
];

pub const PUBLIC_USAGE: &[Key] = &[
    Key::new("public-includes", TEXTS, "Header folders, also for whatever links it."),
    Key::new("public-system-includes", TEXTS, "The same for `system-includes`."),
    Key::new("public-defines", TEXTS, "The same for `defines`."),
    Key::new("public-flags", TEXTS, "The same for `flags`."),
    Key::new("public-c-flags", TEXTS, "The same for `c-flags`."),
    Key::new("public-cxx-flags", TEXTS, "The same for `cxx-flags`."),
];

pub const SETTINGS: &[Key] = &[
    Key::new("asm-flags", TEXTS, "Compiler flags for assembly alone."),
    Key::new("cuda-flags", TEXTS, "Flags for nvcc."),
    Key::new("link-flags", TEXTS, "Flags for linking it, or whatever its objects end up in."),
    Key::new("c-standard", NUMBER, "89, 90, 99, 11, 17 or 23."),
    Key::new("cxx-standard", NUMBER, "98, 11, 14, 17, 20, 23 or 26."),
    Key::new("extensions", Shape::Bool, "Whether the standard is GNU's dialect. Default: true."),
    Key::new("cuda-separable", Shape::Bool, "Whether `.cu` sources may call each other's code."),
    Key::new("pic", Shape::Bool, "Position-independent code. Default: true for libraries."),
    Key::new("werror", Shape::Bool, "Whether warnings are errors, unless `-Dwerror` says."),
    Key::new("no-undefined", Shape::Bool, "Links a shared library with `-z defs`."),
];

pub const DEFAULTS: Shape = Shape::Joined(&[USAGE, SETTINGS]);

/// What a compiler needs to use something.
#[derive(Debug, Default)]
pub struct Usage {
    pub includes: Vec<Text>,
    pub system_includes: Vec<Text>,
    pub defines: Vec<String>,
    pub flags: Vec<String>,
    pub c_flags: Vec<String>,
    pub cxx_flags: Vec<String>,
}

#[derive(Debug)]
pub struct Settings {
    pub asm_flags: Vec<String>,
    pub c_standard: Option<String>,
    pub cxx_standard: Option<String>,
    pub extensions: Option<bool>,
    pub pic: Option<bool>,
    pub werror: bool,
    pub no_undefined: bool,
}

/// A target's table on top of the `[defaults]` of its manifest and of those above it.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    pub defaults: &'a [Table<'a>],
    pub own: &'a Table<'a>,
}

impl Usage {
    /// Reads the keys of [`USAGE`], or with the prefix `public-` those of [`PUBLIC_USAGE`].
    pub fn read(table: &Table, prefix: &str) -> Usage {
        let layers = Layers { defaults: &[], own: table };
        layers.usage(if prefix.is_empty() { USAGE } else { PUBLIC_USAGE })
    }

    pub(super) fn extend(&mut self, more: Usage) {
        self.includes.extend(more.includes);
        self.system_includes.extend(more.system_includes);
        self.defines.extend(more.defines);
        self.flags.extend(more.flags);
        self.c_flags.extend(more.c_flags);
        self.cxx_flags.extend(more.cxx_flags);
    }

    /// The flags that every language gets.
    pub fn args(&self) -> impl Iterator<Item = String> {
        self.preprocessor_args().chain(self.flags.iter().cloned())
    }

    /// One word for each macro and folder.
    pub fn preprocessor_args(&self) -> impl Iterator<Item = String> {
        let folder = |flag, folder: &Text| [flag, folder.path().as_str()].concat();
        (self.defines.iter().map(|define| ["-D", define].concat()))
            .chain(self.includes.iter().map(move |one| folder("-I", one)))
            .chain(self.system_includes.iter().map(move |one| folder("-isystem", one)))
    }

    /// Headers end up in depfiles, so Ninja must be able to read their folders' names.
    pub fn check(&self, problems: &mut Error) {
        for folder in self.includes.iter().chain(&self.system_includes) {
            problems.keep(paths::carried(folder));
        }
    }
}

impl<'a> Layers<'a> {
    pub fn usage(self, keys: &[Key]) -> Usage {
        let texts = |at: usize| self.tables().rev().flat_map(|t| t.texts(keys[at].name)).collect();
        let mut defines = self.strings(keys[2].name);
        for define in defines.iter_mut().filter(|define| define.starts_with("-D")) {
            define.drain(..2);
        }
        defines.retain(|define| !define.is_empty());
        Usage {
            includes: texts(0),
            system_includes: texts(1),
            defines,
            flags: self.strings(keys[3].name),
            c_flags: self.strings(keys[4].name),
            cxx_flags: self.strings(keys[5].name),
        }
    }

    pub fn settings(self, problems: &mut Error) -> Settings {
        let mut standard = |key, known: &[&str]| {
            let year = self.tables().rev().find_map(|table| table.number_or_text(key))?;
            if !known.contains(&year.as_str()) {
                let error = year.error(format!("`{}` is not a choice for `{key}`", year.value));
                problems.add(error.help(format!("choose from: {}", known.join(", "))));
            }
            Some(year.value)
        };
        Settings {
            asm_flags: self.strings("asm-flags"),
            c_standard: standard("c-standard", C_STANDARDS),
            cxx_standard: standard("cxx-standard", CXX_STANDARDS),
            extensions: self.bool("extensions"),
            pic: self.bool("pic"),
            werror: self.bool("werror") == Some(true),
            no_undefined: self.bool("no-undefined") == Some(true),
        }
    }

    /// The target's own items come last, so that they win on a command line.
    pub fn strings(self, key: &str) -> Vec<String> {
        let all = self.tables().flat_map(|table| table.strings(key));
        all.filter(|word| !word.is_empty()).collect()
    }

    pub fn bool(self, key: &str) -> Option<bool> {
        self.tables().rev().find_map(|table| table.bool(key))
    }

    fn tables(self) -> impl DoubleEndedIterator<Item = &'a Table<'a>> {
        self.defaults.iter().chain([self.own])
    }
}
