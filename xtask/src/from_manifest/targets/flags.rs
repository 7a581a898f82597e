//! The flags that the options put on host commands.

use std::collections::BTreeMap;

use offconf_probes::compiler::Family;

use crate::facts::toolchain::{Linked, Toolchain};
use crate::from_manifest::context::Context;
use crate::languages::{Language, Runtime};
use crate::manifest::targets::{Kind, Target};
use crate::options::{Options, Switch};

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
        let stem = if matches!(language, Language::C | Language::Assembly) { "c" } else { "cxx" };
        let mut program = driver(options, toolchain, language);
        let mut flags = program.split_off(compiler.words().len());
        match language {
            // nvcc has flags of its own for what the user gives the host compiler.
            Language::Cuda => flags = of_build_type(options, language, &options.words("cudaflags")),
            // Clang warns of each preprocessor flag that a `.s` file has no use for.
            Language::Assembly if compiler.family == Family::Clang => {
                flags.push("-Wno-unused-command-line-argument".to_owned());
            }
            _ => {}
        }
        Common {
            program: [options.words(&format!("{stem}-launcher")), program].concat(),
            flags,
            tools: toolchain.compile_tools(language),
            standard: options.text(&format!("{stem}-standard")).map(String::from),
            extensions: options.is_on(&format!("{stem}-extensions")),
            is_old: compiler.version.major() < 10,
        }
    }

    pub fn standard(&self, target: &Target, language: Language) -> Option<String> {
        let settings = &target.settings;
        let (own, plus) = match language {
            Language::C => (&settings.c_standard, ""),
            Language::Cxx | Language::Cuda => (&settings.cxx_standard, "++"),
            Language::Assembly | Language::Hip => return None,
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
    let (linked, stem) = match target.kind {
        Kind::Executable => (Linked::Program, "exe"),
        _ if target.plugin.is_some() => (Linked::Module, "module"),
        _ => (Linked::Shared, "shared"),
    };
    let mut words = driver(options, toolchain, language);
    words.extend(toolchain.link_flags(linked, options));
    words.extend(options.words(&format!("{stem}-ldflags.{}", build_type(options))));
    if target.kind == Kind::Executable {
        words.extend(options.words(if language == Language::C {
            "c-link-flags"
        } else {
            "cxx-link-flags"
        }));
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
    target.settings.pic.unwrap_or_else(|| match options.switch("pic") {
        Switch::Auto => target.kind != Kind::Executable,
        Switch::On => true,
        Switch::Off => is_in_shared,
    })
}

pub fn is_strict(options: &Options, target: &Target) -> bool {
    match options.switch("werror") {
        Switch::Auto => target.settings.werror,
        switch => switch == Switch::On,
    }
}

fn driver(options: &Options, toolchain: &Toolchain, language: Language) -> Vec<String> {
    let mut words = toolchain.command(language, options);
    words.extend(of_build_type(options, language, &words));
    if options.is_on("lto") && language != Language::Assembly {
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
    let stem = match language {
        Language::C => "c",
        Language::Cxx | Language::Hip => "cxx",
        Language::Assembly => "asm",
        Language::Cuda => "cuda",
    };
    let name = build_type(options);
    let replacement = format!("{stem}flags.{name}");
    if options.is_chosen(&replacement) {
        return options.words(&replacement);
    }
    let usual: &[&str] = match name.as_str() {
        "release" => &["-O3", "-DNDEBUG"],
        "debug" => &["-g"],
        "relwithdebinfo" => &["-O2", "-g", "-DNDEBUG"],
        "minsizerel" => &["-Os", "-DNDEBUG"],
        _ => &[],
    };
    // A build type that nobody asked for does not overrule the level in CFLAGS.
    let is_level = |flag: &str| flag.starts_with("-O");
    let yields = options.origin("build-type") == "default" && before.iter().any(|f| is_level(f));
    let usual = usual.iter().filter(|flag| !(yields && is_level(flag))).map(ToString::to_string);
    options.words(&format!("{stem}flags-init.{name}")).into_iter().chain(usual).collect()
}

fn build_type(options: &Options) -> String {
    options.text("build-type").unwrap_or("none").to_lowercase()
}
