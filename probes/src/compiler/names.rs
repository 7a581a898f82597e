//! What compilers, their wrappers and their companions are called.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Compiler, Dialect, Family};
use crate::Host;

/// Programs that start the program named after them.
const WRAPPERS: &[&str] = &["ccache", "sccache", "buildcache", "distcc", "icecc", "env", "nice"];

/// A C compiler's name, and that of its C++ twin.
const TWINS: &[(&str, &str)] = &[
    ("gcc", "g++"),
    ("clang", "clang++"),
    ("cc", "c++"),
    ("cc", "CC"),
    ("amdclang", "amdclang++"),
    ("armclang", "armclang++"),
    ("craycc", "crayCC"),
    ("icx", "icpx"),
    ("icc", "icpc"),
    ("nvc", "nvc++"),
    ("mpicc", "mpicxx"),
    ("mpiicx", "mpiicpx"),
];

/// Whether `path` is the tool `name`, perhaps with a target before it and a release after it.
pub fn is_tool(path: &str, name: &str) -> bool {
    let file = path.rsplit('/').next().unwrap_or(path);
    file.split('-').any(|part| part == name)
}

/// Whether a program only starts the one named after it, as ccache does.
pub fn is_launcher(path: &str) -> bool {
    WRAPPERS.contains(&path.rsplit('/').next().unwrap_or(path))
}

/// Where the compiler stands in a command such as `env A=1 ccache gcc -m64`.
pub fn position(words: &[String]) -> usize {
    let mut at = 0;
    while words.get(at).is_some_and(|word| is_launcher(word)) {
        match words[at + 1..].iter().position(|word| !word.contains('=')) {
            Some(skipped) if !words[at + 1 + skipped].starts_with('-') => at += 1 + skipped,
            _ => break,
        }
    }
    at
}

/// The command with its wrappers and compiler as absolute paths, so that a later PATH cannot swap
/// them. The error is the name that was not found.
pub fn locate(host: &Host, words: &[String]) -> Result<Vec<String>, String> {
    let compiler = position(words);
    let located = words.iter().enumerate().map(|(at, word)| {
        if at > compiler || (1..compiler).contains(&at) && word.contains('=') {
            return Ok(word.clone());
        }
        host.which(word).map(String::from).ok_or_else(|| word.clone())
    });
    located.collect()
}

/// The commands that are the same compiler as `words`, for `dialect`. Those beside it come first.
pub fn twins(host: &Host, words: &[String], dialect: Dialect) -> Vec<Vec<String>> {
    let at = position(words);
    let Some(path) = words.get(at).map(Utf8Path::new) else { return Vec::new() };
    let rename = |(c, cxx): &(&str, &str)| match dialect {
        Dialect::C => renamed(path, cxx, c),
        Dialect::Cxx => renamed(path, c, cxx),
    };
    let beside: Vec<Utf8PathBuf> = TWINS.iter().filter_map(rename).collect();
    let mut found: Vec<_> = beside.iter().filter_map(|twin| host.which(twin.as_str())).collect();
    if found.is_empty() {
        found.extend(beside.iter().filter_map(|twin| host.which(twin.file_name()?)));
    }
    let shared = || words[at + 1..].iter().filter(|word| !word.starts_with("-std=")).cloned();
    let command = |twin: Utf8PathBuf| {
        words[..at].iter().cloned().chain([twin.into_string()]).chain(shared()).collect()
    };
    found.into_iter().map(command).collect()
}

/// The first of [`twins`] for a program alone: `g++-12` for `gcc-12`.
pub fn twin(host: &Host, program: &Utf8Path, dialect: Dialect) -> Option<Utf8PathBuf> {
    Some(twins(host, &[program.to_string()], dialect).first()?.first()?.into())
}

/// `/bin/aarch64-linux-gnu-gcc-12` with `gcc` changed to `g++`.
fn renamed(path: &Utf8Path, from: &str, to: &str) -> Option<Utf8PathBuf> {
    let mut parts: Vec<&str> = path.file_name()?.split('-').collect();
    *parts.iter_mut().rfind(|part| **part == from)? = to;
    Some(path.with_file_name(parts.join("-")))
}

/// The tool of binutils, such as `ar` or `strip`, that understands what `compiler` makes.
pub fn binutil(host: &Host, compiler: &Compiler, cross: bool, name: &str) -> Option<Utf8PathBuf> {
    let program = |path: Utf8PathBuf| Some(path).filter(|path| host.is_program(path));
    let driver = &compiler.driver;
    let llvm = || match compiler.family {
        Family::Clang => program(driver.with_file_name(format!("llvm-{name}")))
            .or_else(|| host.which(&format!("llvm-{name}-{}", compiler.version.major()))),
        Family::Gcc => host.which(&format!("llvm-{name}")),
    };
    let prefixed = || {
        let own = format!("{}-{name}", compiler.triple);
        program(driver.with_file_name(&own))
            .or_else(|| host.which(&own))
            .or_else(|| host.which(&format!("{}-{name}", compiler.triple.multiarch())))
    };
    match (compiler.family, cross) {
        // Only LLVM's own archiver is sure to index the bitcode that -flto makes.
        (Family::Clang, _) if name == "ar" => llvm().or_else(prefixed).or_else(|| host.which(name)),
        (_, true) => prefixed().or_else(llvm).or_else(|| host.which(name).filter(|_| name == "ar")),
        (_, false) => host.which(name).or_else(prefixed).or_else(llvm),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_compiler_behind_wrappers() {
        let at = |command: &str| position(&shlex::split(command).unwrap());
        assert_eq!(at("gcc -m32"), 0);
        assert_eq!(at("zig cc"), 0);
        assert_eq!(at("/usr/bin/ccache gcc -m32"), 1);
        assert_eq!(at("env A=1 ccache clang"), 3);
        assert_eq!(at("env -u A clang"), 0);
        assert_eq!(at("ccache"), 0);
    }
}
