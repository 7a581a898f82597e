//! The flags that the options put on host commands.

use std::collections::BTreeMap;

use offconf_probes::compiler::Family;

use crate::facts::toolchain::{Linked, Toolchain};
use crate::from_manifest::context::Context;
use crate::languages::{CompiledBy, Language, Runtime};
use crate::manifest::targets::{Target, TargetKind};
use crate::options::opt::{self, BuildType};
use crate::options::{Options, Origin, Switch};

/// What all the compiles for one machine share, worked out once for each language.
pub struct Flags<'a> {
    options: &'a Options,
    toolchain: &'a Toolchain,
    languages: BTreeMap<Language, Common>,
}

pub struct Common {
    /// The launcher and the compiler.
    pub program: Vec<String>,
    /// The user's flags and those of the build type.
    pub flags: Vec<String>,
    pub tools: Vec<String>,
    standard: Option<String>,
    extensions: bool,
    /// Compilers before gcc 10 and clang 10 know C++20 only by its draft's name.
    is_old: bool,
}

impl<'a> Flags<'a> {
    pub fn new(options: &'a Options, toolchain: &'a Toolchain) -> Flags<'a> {
        Flags { options, toolchain, languages: BTreeMap::new() }
    }

    pub fn common(&mut self, language: Language) -> &Common {
        let Flags { options, toolchain, languages } = self;
        languages.entry(language).or_insert_with(|| Common::new(options, toolchain, language))
    }
}

impl Common {
    fn new(options: &Options, toolchain: &Toolchain, language: Language) -> Common {
        let compiler = toolchain.compiler(language);
        let keys = opt::of_language(language);
        let mut program = driver(options, toolchain, language);
        let mut flags = program.split_off(compiler.words().len());
        if language.row().compiled_by == CompiledBy::Nvcc {
            // nvcc has flags of its own for what the user gives the host compiler.
            flags = of_build_type(options, language, &options.get(keys.flags));
        } else if language == Language::Assembly && compiler.family == Family::Clang {
            // Clang warns of each preprocessor flag that a `.s` file has no use for.
            flags.push("-Wno-unused-command-line-argument".to_owned());
        }
        Common {
            program: [options.get(keys.launcher), program].concat(),
            flags,
            tools: toolchain.compile_tools(language),
            standard: keys.standard.and_then(|key| options.get(key)),
            extensions: options.get(keys.extensions),
            is_old: compiler.version.major() < 10,
        }
    }

    pub fn standard(&self, target: &Target, language: Language) -> Option<String> {
        let settings = &target.settings;
        let (own, plus) = match language {
            Language::C => (&settings.c_standard, ""),
            Language::Cxx | Language::Cuda => (&settings.cxx_standard, "++"),
            Language::Assembly | Language::Hip | Language::Fortran => return None,
        };
        // The names of the drafts work in more releases than the years do.
        let year = match (language, own.as_ref().or(self.standard.as_ref())?.as_str()) {
            (Language::C, "23") => "2x",
            (Language::Cxx, "20") if self.is_old => "2a",
            (Language::Cxx, "23") => "2b",
            (Language::Cxx, "26") => "2c",
            (_, year) => year,
        };
        let dialect = if settings.extensions.unwrap_or(self.extensions) { "gnu" } else { "c" };
        Some(format!("-std={dialect}{plus}{year}"))
    }
}

/// The start of a link: the compiler, with every flag that the options give it.
pub fn linker(
    options: &Options,
    toolchain: &Toolchain,
    language: Language,
    target: &Target,
) -> Vec<String> {
    let (linked, for_build_type) = match target.kind {
        TargetKind::Executable => (Linked::Program, opt::EXE_LDFLAGS_FOR),
        _ if target.plugin.is_some() => (Linked::Module, opt::MODULE_LDFLAGS_FOR),
        _ => (Linked::Shared, opt::SHARED_LDFLAGS_FOR),
    };
    let mut words = driver(options, toolchain, language);
    words.extend(toolchain.link_flags(linked, options));
    words.extend(options.get(for_build_type.of(&options.get(opt::BUILD_TYPE).member())));
    if target.kind == TargetKind::Executable {
        words.extend(options.get(opt::of_language(language).link_flags));
    }
    words
}

/// The libraries behind `runtimes`, for a link whose compiler does not add them.
pub fn runtime_args(context: Context, runtimes: impl IntoIterator<Item = Runtime>) -> Vec<String> {
    let mut args = Vec::new();
    for runtime in runtimes {
        match runtime {
            Runtime::Cuda => {
                let files = context.facts.nvcc.iter().flat_map(|nvcc| &nvcc.runtime);
                args.extend(files.map(ToString::to_string));
                args.extend(["-lrt", "-lpthread", "-ldl"].map(String::from));
            }
            Runtime::Hip | Runtime::Fortran => {}
            Runtime::Cxx => {
                let command = context.facts.toolchain.command(Language::Cxx, context.options);
                let chosen = command.iter().rev().find_map(|flag| flag.strip_prefix("-stdlib="));
                let library = if chosen == Some("libc++") { "-lc++" } else { "-lstdc++" };
                args.extend([library, "-lm"].map(String::from));
            }
        }
    }
    args
}

/// Whether a target is compiled as position-independent code.
pub fn is_pic(options: &Options, target: &Target, is_in_shared: bool) -> bool {
    target.settings.pic.unwrap_or_else(|| match options.get(opt::PIC) {
        Switch::Auto => target.kind != TargetKind::Executable,
        Switch::On => true,
        Switch::Off => is_in_shared,
    })
}

pub fn is_strict(options: &Options, target: &Target) -> bool {
    match options.get(opt::WERROR) {
        Switch::Auto => target.settings.werror,
        switch => switch == Switch::On,
    }
}

fn driver(options: &Options, toolchain: &Toolchain, language: Language) -> Vec<String> {
    let mut words = toolchain.command(language, options);
    words.extend(of_build_type(options, language, &words));
    if options.get(opt::LTO) && language != Language::Assembly {
        let compiler = toolchain.compiler(language);
        // With machine code beside its IR, gcc's objects can be indexed by any `ar`.
        let flags: &[&str] = match compiler.family {
            Family::Clang => &["-flto=thin"],
            Family::Gcc if compiler.version.major() < 10 => &["-flto", "-ffat-lto-objects"],
            Family::Gcc => &["-flto=auto", "-ffat-lto-objects"],
        };
        words.extend(flags.iter().map(ToString::to_string));
    }
    words
}

fn of_build_type(options: &Options, language: Language, before: &[String]) -> Vec<String> {
    let (keys, build_type) = (opt::of_language(language), options.get(opt::BUILD_TYPE));
    let name = build_type.member();
    if options.is_chosen(keys.flags_for.of(&name)) {
        return options.get(keys.flags_for.of(&name));
    }
    let usual: &[&str] = match build_type {
        BuildType::Release => &["-O3", "-DNDEBUG"],
        BuildType::Debug => &["-g"],
        BuildType::RelWithDebInfo => &["-O2", "-g", "-DNDEBUG"],
        BuildType::MinSizeRel => &["-Os", "-DNDEBUG"],
        BuildType::None => &[],
    };
    // A build type that nobody asked for does not overrule the level in CFLAGS.
    let is_level = |flag: &str| flag.starts_with("-O");
    let is_unasked = options.origin(opt::BUILD_TYPE) == &Origin::Default;
    let yields = is_unasked && before.iter().any(|flag| is_level(flag));
    let usual = usual.iter().filter(|flag| !(yields && is_level(flag))).map(ToString::to_string);
    let of_toolchain = keys.flags_init_for.map(|family| options.get(family.of(&name)));
    of_toolchain.into_iter().flatten().chain(usual).collect()
}
