//! The host compilers, and the target that they build for.

use camino::Utf8PathBuf;
use offconf_probes::compiler::{self, Compiler};
use offconf_probes::{Target, Triple};

use super::Inquiry;
use crate::error::{Error, Result};
use crate::manifest::sources::Language;
use crate::options::Options;

#[derive(Debug)]
pub struct Toolchain {
    pub target: Target,
    pub cc: Compiler,
    /// Found only if some target has C++ sources.
    pub cxx: Option<Compiler>,
    pub ar: Utf8PathBuf,
}

impl Toolchain {
    /// The compiler of a host language.
    pub fn compiler(&self, language: Language) -> &Compiler {
        self.cxx.as_ref().filter(|_| language == Language::Cxx).unwrap_or(&self.cc)
    }

    /// The compiler with the user's flags: the start of every compile, link and check.
    pub fn command(&self, language: Language, options: &Options) -> Vec<String> {
        let flags = if language == Language::Cxx { "cxxflags" } else { "cflags" };
        [self.compiler(language).words(), options.words("cppflags"), options.words(flags)].concat()
    }
}

pub fn find(inquiry: Inquiry) -> Result<Toolchain> {
    let Inquiry { host, manifest, options, .. } = inquiry;
    let mut sources = manifest.targets.iter().flat_map(|target| &target.sources);
    let has_cxx = sources.any(|source| Language::of(source.as_str()) == Some(Language::Cxx));
    let cc = find_compiler(inquiry, "cc", "c", &["cc", "gcc", "clang"])?;
    let cxx = has_cxx.then(|| find_compiler(inquiry, "cxx", "c++", &["c++", "g++", "clang++"]));
    let ar = host.which(options.text("ar").unwrap_or("ar"));
    let target = Target {
        triple: Triple::new(cc.triple.canonical()),
        cross: cc.triple.cpu() != Triple::native().cpu(),
        sysroot: options.path("sysroot"),
        prefixes: options.list("prefix-path").into_iter().map(Into::into).collect(),
        include_dirs: cc.include_dirs.clone(),
        library_dirs: cc.library_dirs.clone(),
    };
    let ar = ar
        .ok_or_else(|| Error::new("no archiver was found").help("install binutils, or set -Dar"))?;
    Ok(Toolchain { target, cc, cxx: cxx.transpose()?, ar })
}

fn find_compiler(
    inquiry: Inquiry,
    option: &str,
    language: &str,
    usual: &[&str],
) -> Result<Compiler> {
    let Inquiry { host, options, .. } = inquiry;
    let help = format!("name one with -D{option}=PROGRAM");
    let path = match options.text(option) {
        Some(name) => host.which(name),
        None => usual.iter().find_map(|name| host.which(name)),
    };
    let path =
        path.ok_or_else(|| Error::new(format!("no {language} compiler was found")).help(&help))?;
    compiler::identify(host, &path, &[], language)?
        .map_err(|reason| Error::new(format!("cannot use {path}: {reason}")).help(help))
}
