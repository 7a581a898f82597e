//! How a target is compiled and linked, and the defaults that a manifest gives all its targets.

use super::shape::{Key, NUMBER_OR_TEXT, Shape, TEXTS};
use super::table::Table;
use super::{Text, limits, paths};
use crate::languages::Language;
use crate::options::opt::{C_STANDARDS, CXX_STANDARDS, Model};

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
    Key::new("cuda-flags", TEXTS, "Flags for the CUDA compiler, as it spells them."),
    Key::new("hip-flags", TEXTS, "Compiler flags for HIP alone."),
    Key::new("fortran-flags", TEXTS, "Compiler flags for Fortran alone."),
    Key::new("offload", Shape::Choice(&["openmp", "sycl", "none"]), "Builds it for the GPUs too."),
    Key::new("link-flags", TEXTS, "Flags for linking it, or whatever its objects end up in."),
    Key::new("c-standard", NUMBER_OR_TEXT, "89, 90, 99, 11, 17 or 23."),
    Key::new("cxx-standard", NUMBER_OR_TEXT, "98, 11, 14, 17, 20, 23 or 26."),
    Key::new("extensions", Shape::Bool, "Whether the standard is GNU's dialect. Default: true."),
    Key::new("cuda-separable", Shape::Bool, "Whether `.cu` sources may call each other's code."),
    Key::new("cuda-device-link", Shape::Bool, "Links an archive's separable code in the archive."),
    Key::new("hip-separable", Shape::Bool, "Whether HIP sources may call each other's code."),
    Key::new("pic", Shape::Bool, "Position-independent code. Default: true for libraries."),
    Key::new("werror", Shape::Bool, "Whether warnings are errors, unless `-Dwerror` says."),
    Key::new("no-undefined", Shape::Bool, "Links a shared library with `-z defs`."),
];

pub const DEFAULTS: Shape = Shape::Joined(&[USAGE, SETTINGS]);

/// What a compiler needs to use something.
#[derive(Debug, Default, Clone)]
pub struct Usage {
    pub includes: Vec<Text>,
    pub system_includes: Vec<Text>,
    pub defines: Vec<String>,
    pub flags: Vec<String>,
    pub c_flags: Vec<String>,
    pub cxx_flags: Vec<String>,
}

#[derive(Debug, Default, Clone)]
pub struct BuildSettings {
    pub asm_flags: Vec<String>,
    pub cuda_flags: Vec<String>,
    pub hip_flags: Vec<String>,
    pub fortran_flags: Vec<String>,
    pub offload: Option<Model>,
    pub cuda_separable: bool,
    pub cuda_device_link: bool,
    pub hip_separable: bool,
    pub c_standard: Option<String>,
    pub cxx_standard: Option<String>,
    pub extensions: Option<bool>,
    pub pic: Option<bool>,
    pub werror: bool,
    pub no_undefined: bool,
    /// `no-undefined = false` was written.
    pub(super) allows_undefined: bool,
}

/// What `[defaults]` can say, and a target after it.
#[derive(Default, Clone)]
pub struct Defaults {
    pub usage: Usage,
    pub settings: BuildSettings,
    pub link_flags: Vec<String>,
}

impl Usage {
    /// Reads the keys of [`USAGE`].
    pub(super) fn private(table: &Table) -> Usage {
        Usage::read(table, |key| key.trim_start_matches("public-"))
    }

    /// Reads the keys of [`PUBLIC_USAGE`].
    pub(super) fn public(table: &Table) -> Usage {
        Usage::read(table, |key| key)
    }

    fn read(table: &Table, key: impl Fn(&str) -> &str) -> Usage {
        let folders = |name| {
            let folders = table.texts(key(name));
            // Headers end up in depfiles, so Ninja must be able to read their folders' names.
            folders.iter().for_each(|folder| _ = table.keep(paths::carried(folder)));
            folders
        };
        let mut defines = table.strings(key("public-defines"));
        for define in defines.iter_mut().filter(|define| define.starts_with("-D")) {
            define.drain(..2);
        }
        defines.retain(|define| !define.is_empty());
        Usage {
            includes: folders("public-includes"),
            system_includes: folders("public-system-includes"),
            defines,
            flags: words(table, key("public-flags")),
            c_flags: words(table, key("public-c-flags")),
            cxx_flags: words(table, key("public-cxx-flags")),
        }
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
}

impl BuildSettings {
    /// Those for C and C++ are part of a [`Usage`], since they can be passed on.
    pub fn flags_of(&self, language: Language) -> &[String] {
        match language {
            Language::C | Language::Cxx => &[],
            Language::Assembly => &self.asm_flags,
            Language::Cuda => &self.cuda_flags,
            Language::Hip => &self.hip_flags,
            Language::Fortran => &self.fortran_flags,
        }
    }
}

impl Defaults {
    /// These with a table on top. Its folders come first and its flags last, so that both win.
    pub fn with(&self, table: &Table) -> Defaults {
        let fits = table.state().grow(self.bytes(), &table.place()).is_some();
        let mut all = if fits { self.clone() } else { Defaults::default() };
        let own = Usage::private(table);
        let (includes, system_includes) = (own.includes.len(), own.system_includes.len());
        all.usage.extend(own);
        all.usage.includes.rotate_right(includes);
        all.usage.system_includes.rotate_right(system_includes);
        all.link_flags.extend(words(table, "link-flags"));

        let settings = &mut all.settings;
        settings.asm_flags.extend(words(table, "asm-flags"));
        settings.cuda_flags.extend(words(table, "cuda-flags"));
        settings.hip_flags.extend(words(table, "hip-flags"));
        settings.fortran_flags.extend(words(table, "fortran-flags"));
        settings.offload = match table.string("offload").as_deref() {
            None => settings.offload,
            Some("openmp") => Some(Model::OpenMp),
            Some("sycl") => Some(Model::Sycl),
            Some(_) => None,
        };
        for (key, switch) in [
            ("cuda-separable", &mut settings.cuda_separable),
            ("cuda-device-link", &mut settings.cuda_device_link),
            ("hip-separable", &mut settings.hip_separable),
            ("werror", &mut settings.werror),
        ] {
            *switch = table.bool(key).unwrap_or(*switch);
        }
        settings.c_standard =
            standard(table, "c-standard", C_STANDARDS).or(settings.c_standard.take());
        settings.cxx_standard =
            standard(table, "cxx-standard", CXX_STANDARDS).or(settings.cxx_standard.take());
        settings.extensions = table.bool("extensions").or(settings.extensions);
        settings.pic = table.bool("pic").or(settings.pic);
        if let Some(no_undefined) = table.bool("no-undefined") {
            (settings.no_undefined, settings.allows_undefined) = (no_undefined, !no_undefined);
        }
        all
    }

    fn bytes(&self) -> usize {
        let Defaults { usage, settings, link_flags } = self;
        let Usage { includes, system_includes, defines, flags, c_flags, cxx_flags } = usage;
        let of_languages = Language::ALL.into_iter().flat_map(|it| settings.flags_of(it));
        let words = [defines, flags, c_flags, cxx_flags, link_flags];
        limits::list_bytes(words.into_iter().flatten().chain(of_languages))
            + limits::list_bytes(includes.iter().chain(system_includes))
    }
}

/// A list of flags, without any that is empty.
pub fn words(table: &Table, key: &str) -> Vec<String> {
    table.texts(key).into_iter().map(|word| word.value).filter(|word| !word.is_empty()).collect()
}

fn standard(table: &Table, key: &str, known: &[&str]) -> Option<String> {
    let year = table.number_or_text(key)?;
    if !known.contains(&year.as_str()) {
        let error = year.error(format!("`{}` is not a choice for `{key}`", year.value));
        table.report(error.help(format!("choose from: {}", known.join(", "))));
    }
    Some(year.value)
}
