//! The flags that the options put on host commands.

use offconf_probes::Version;
use offconf_probes::compiler::Family;
use offconf_probes::compiler::gpu::age_of_standard;

use crate::facts::toolchain::{Linked, Toolchain};
use crate::languages::Language;
use crate::manifest::targets::{Target, TargetKind};
use crate::options::opt::{self, BuildType};
use crate::options::{Options, Origin, Switch};

/// The year of a target's standard for C or C++, which is no older than any of `needed`.
pub fn standard<'a>(
    options: &Options,
    target: &Target,
    language: Language,
    needed: impl Iterator<Item = &'a String>,
) -> Option<String> {
    let (own, key) = match language {
        Language::C => (&target.settings.c_standard, opt::C_STANDARD),
        Language::Cxx | Language::Cuda | Language::Hip => {
            (&target.settings.cxx_standard, opt::CXX_STANDARD)
        }
        Language::Assembly | Language::Fortran => return None,
    };
    let chosen = own.clone().or_else(|| options.get(key));
    needed.cloned().chain(chosen).max_by_key(|year| age_of_standard(year))
}

/// The flag for that year. The names of the drafts work in more releases than the years do.
pub fn standard_flag(
    options: &Options,
    toolchain: &Toolchain,
    target: &Target,
    language: Language,
    year: &str,
) -> String {
    let name = match (language, year) {
        (Language::C, "23") => "2x",
        (Language::Cxx, "20") if toolchain.compiler(language).version.major() < 10 => "2a",
        (Language::Cxx, "23") => "2b",
        (Language::Cxx, "26") => "2c",
        _ => year,
    };
    let usual = || options.get(opt::of_language(language).extensions);
    let dialect = if target.settings.extensions.unwrap_or_else(usual) { "gnu" } else { "c" };
    format!("-std={dialect}{}{name}", if language == Language::Cxx { "++" } else { "" })
}

/// What the options add to a link, after the flags of the compiler that does it.
pub fn for_link(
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
    let mut words = toolchain.link_flags(linked, options);
    words.extend(options.get(for_build_type.of(&options.get(opt::BUILD_TYPE).member())));
    if target.kind == TargetKind::Executable {
        words.extend(options.get(opt::of_language(language).link_flags));
    }
    words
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

pub fn for_lto(options: &Options, family: Family, version: &Version) -> Vec<String> {
    // With machine code beside its IR, gcc's objects can be indexed by any `ar`.
    let flags: &[&str] = match family {
        _ if !options.get(opt::LTO) => &[],
        Family::Clang => &["-flto=thin"],
        Family::Gcc if version.major() < 10 => &["-flto", "-ffat-lto-objects"],
        Family::Gcc => &["-flto=auto", "-ffat-lto-objects"],
    };
    flags.iter().map(ToString::to_string).collect()
}

pub fn of_build_type(options: &Options, language: Language, before: &[String]) -> Vec<String> {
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
