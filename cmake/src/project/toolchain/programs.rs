//! Finding compilers, and the binary tools that go with them.

use super::languages::{Kind, LANGUAGES, Language};
use super::machine::{Release, Vendor};
use super::state::{self, Describer, call};
use crate::{CacheType, Error, Interpreter, Result, Value, list, paths, pure_path, value, words};

/// Each variable, with the tool's name in binutils and in LLVM.
const BINUTILS: &[(&str, &str, &str)] = &[
    ("CMAKE_AR", "ar", "llvm-ar"),
    ("CMAKE_RANLIB", "ranlib", "llvm-ranlib"),
    ("CMAKE_STRIP", "strip", "llvm-strip"),
    ("CMAKE_LINKER", "ld", "ld.lld"),
    ("CMAKE_NM", "nm", "llvm-nm"),
    ("CMAKE_OBJDUMP", "objdump", "llvm-objdump"),
    ("CMAKE_OBJCOPY", "objcopy", "llvm-objcopy"),
    ("CMAKE_READELF", "readelf", "llvm-readelf"),
    ("CMAKE_DLLTOOL", "dlltool", "llvm-dlltool"),
    ("CMAKE_ADDR2LINE", "addr2line", "llvm-addr2line"),
];

/// Sets `CMAKE_<LANG>_COMPILER` to an absolute path, from the user's choice or by searching.
/// It stays unset if nobody named a compiler and none was found.
pub fn choose_compiler(
    to: &mut Describer,
    language: &Language,
    search: fn(&mut Interpreter, &Language) -> Result<Option<Value>>,
) -> Result<()> {
    let variable = to.name("CMAKE_@_COMPILER");
    let given = to.cx.value(&variable);
    let from_environment = to.cx.env(language.compiler_variable).filter(|it| !it.is_empty());
    if !value::is_off(&given) {
        let mut items = list::split(&given);
        let program = items.remove(0);
        let path = program_path(to.cx, &program)?.ok_or_else(|| no_program(&variable, &program))?;
        if !items.is_empty() {
            to.set("CMAKE_@_COMPILER_ARG1", list::join_with(&items, b" "));
        }
        if to.cx.cache_entry(&variable).is_some_and(|it| it.kind == CacheType::Uninitialized) {
            let whole = list::join([&path].into_iter().chain(&items));
            to.cx.set_cache(&variable, whole, CacheType::String, to.name("@ compiler"));
        }
        to.set("CMAKE_@_COMPILER", path);
    } else if let Some(line) = from_environment {
        let (program, rest) = match line.path().is_file() {
            true => (line.clone(), &b""[..]),
            false => words::first_unix_word(&line).unwrap_or_default(),
        };
        let origin = format!("the environment variable {}", language.compiler_variable);
        let path = program_path(to.cx, &program)?.ok_or_else(|| no_program(&origin, &program))?;
        // The arguments stay in the compiler's own entry, so that they go when it is changed.
        let whole = list::join([path.clone()].into_iter().chain(words::split_unix(rest)));
        to.cx.set_cache(&variable, whole, CacheType::FilePath, to.name("@ compiler"));
        to.set("CMAKE_@_COMPILER_ARG1", rest);
        to.set("CMAKE_@_COMPILER", path);
    } else if let Some(path) = search(to.cx, language)? {
        to.cx.set_cache(&variable, &path, CacheType::FilePath, to.name("@ compiler"));
        state::mark_probed(to.cx, &variable);
        to.set("CMAKE_@_COMPILER", path);
    }
    state::mark_advanced(to.cx, &variable);
    to.default("CMAKE_@_COMPILER_ARG1", "");
    Ok(())
}

fn no_program(origin: &str, program: &Value) -> Error {
    Error::new(format!("{origin} names `{program}`, which is not a program"))
        .help("give the full path of a compiler, or a name that is on PATH")
}

/// The absolute path of a program that the user named.
pub fn program_path(cx: &mut Interpreter, program: &Value) -> Result<Option<Value>> {
    if !program.contains(&b'/') {
        return search(cx, &[program.to_string()], &[]);
    }
    let path = match program.starts_with(b"/") {
        true => program.clone(),
        false => paths::absolute(program, cx.working_dir()),
    };
    cx.consult(path.path());
    Ok(path.path().is_file().then_some(path))
}

/// A compiler beside that of another language comes first.
pub fn search_compiler(cx: &mut Interpreter, language: &Language) -> Result<Option<Value>> {
    let others = LANGUAGES.iter().filter(|other| other.kind != language.kind);
    let others: Vec<Value> = others
        .filter(|other| {
            language.kind != Kind::Assembly || matches!(other.kind, Kind::C | Kind::Cxx)
        })
        .map(|other| cx.value(format!("CMAKE_{}_COMPILER", other.name)))
        .filter(|path| path.starts_with(b"/"))
        .collect();
    if let (Kind::Assembly, Some(compiler)) = (language.kind, others.first()) {
        return Ok(Some(compiler.clone()));
    }
    let prefix = others.first().map(|path| affixes(path).0).unwrap_or_default();
    let mut names: Vec<_> =
        language.programs.iter().map(|name| name.replace('@', &prefix)).collect();
    if language.kind == Kind::Fortran && others.first().is_some_and(is_gcc) {
        names.insert(0, format!("{prefix}gfortran"));
    }
    if !others.is_empty() {
        let mut beside = vec![Value::from("NO_DEFAULT_PATH"), "PATHS".into()];
        beside.extend(others.iter().map(paths::folder));
        if let Some(path) = search(cx, &names, &beside)? {
            return Ok(Some(path));
        }
    }
    search(cx, &names, &[])
}

/// As far as the name of the real file tells.
pub fn is_gcc(compiler: &Value) -> bool {
    let real = compiler.path().canonicalize().unwrap_or_default();
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    !name.contains("clang") && ["gcc", "g++", "gfortran"].iter().any(|gnu| name.contains(gnu))
}

/// What `find_program` finds, with no trace in the cache.
pub fn search(cx: &mut Interpreter, names: &[String], options: &[Value]) -> Result<Option<Value>> {
    const RESULT: &str = "_offconf_program";
    let mut args = vec![Value::from(RESULT), "NAMES".into()];
    args.extend(names.iter().map(|name| name.as_str().into()));
    args.extend(options.iter().cloned());
    args.push("NO_CACHE".into());
    cx.in_scope(|cx| {
        cx.unset("CMAKE_FIND_REQUIRED");
        call(cx, "find_program", args)?;
        Ok(Some(cx.value(RESULT)).filter(|path| !value::is_not_found(path)))
    })
}

/// What stands around a compiler's name: `aarch64-linux-gnu-` and `-12`, say.
fn affixes(path: &[u8]) -> (String, String) {
    let name = String::from_utf8_lossy(pure_path::file_name(path));
    let parts: Vec<&str> = name.split('-').collect();
    let is_compiler =
        |part: &&str| ["cc", "c++", "gcc", "g++", "gfortran", "clang", "clang++"].contains(part);
    let Some(at) = parts.iter().rposition(is_compiler) else { return Default::default() };
    let prefix: String = parts[..at].iter().flat_map(|part| [part, "-"]).collect();
    let release = parts.get(at + 1).filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    let prefix = prefix.strip_suffix("llvm-").unwrap_or(&prefix).to_owned();
    (prefix, release.map(|release| format!("-{release}")).unwrap_or_default())
}

/// The archiver and its kin, which the first language decides, and the language's own archiver.
pub fn find_binutils(to: &mut Describer, language: &Language, release: &Release) -> Result<()> {
    let compiler = to.value("CMAKE_@_COMPILER");
    let (mut prefix, suffix) = affixes(&compiler);
    let is_clang = matches!(release.vendor, Vendor::Clang | Vendor::Flang);
    if is_clang && !to.value("CMAKE_@_COMPILER_TARGET").is_empty() {
        prefix = format!("{}-", to.value("CMAKE_@_COMPILER_TARGET"));
    }
    to.default("_CMAKE_TOOLCHAIN_PREFIX", prefix.as_str());
    let folders = [paths::folder(&compiler)];
    for (variable, gnu, llvm) in BINUTILS {
        let mut names = Vec::new();
        for tool in is_clang.then_some(llvm).into_iter().chain([gnu]) {
            for (before, after) in [(&*prefix, &*suffix), (&prefix, ""), ("", &suffix), ("", "")] {
                names.push(format!("{before}{tool}{after}"));
            }
        }
        find_tool(to, variable, names, &folders, "Path to a program.")?;
    }

    let [major, minor, _] = release.version;
    let mut releases =
        vec![format!("-{major}.{minor}"), format!("-{major}"), suffix, String::new()];
    let named = |releases: &[String], stem: &str| {
        releases.iter().map(|release| format!("{stem}{release}")).collect()
    };
    match release.vendor {
        Vendor::Gnu => {
            if language.kind == Kind::Assembly {
                releases.drain(..2);
            }
            for (variable, tool) in
                [("CMAKE_@_COMPILER_AR", "ar"), ("CMAKE_@_COMPILER_RANLIB", "ranlib")]
            {
                let names = named(&releases, &format!("{prefix}gcc-{tool}"));
                find_tool(
                    to,
                    variable,
                    names,
                    &folders,
                    &format!("The `{tool}` that knows gcc's plugin"),
                )?;
            }
        }
        Vendor::Clang => {
            let real = compiler.path().canonicalize().map_or(compiler, Value::from);
            let folders = [paths::folder(&real), folders[0].clone()];
            for (variable, tool) in [
                ("CMAKE_@_COMPILER_AR", "llvm-ar"),
                ("CMAKE_@_COMPILER_RANLIB", "llvm-ranlib"),
                ("CMAKE_@_COMPILER_CLANG_SCAN_DEPS", "clang-scan-deps"),
            ] {
                let mut names: Vec<String> = named(&releases, &format!("{prefix}{tool}"));
                names.extend(named(&releases, tool));
                let doc = format!("The `{tool}` of this clang");
                find_tool_by_folder(to, variable, names, &folders, &doc)?;
            }
        }
        Vendor::Flang | Vendor::Nvidia | Vendor::Other(_) => {}
    }
    Ok(())
}

/// Takes the first name that any folder has.
fn find_tool(
    to: &mut Describer,
    pattern: &str,
    names: Vec<String>,
    hints: &[Value],
    doc: &str,
) -> Result<()> {
    find_with(to, pattern, names, hints, &[], doc)
}

/// Takes the first folder that has any name.
fn find_tool_by_folder(
    to: &mut Describer,
    pattern: &str,
    names: Vec<String>,
    hints: &[Value],
    doc: &str,
) -> Result<()> {
    find_with(to, pattern, names, hints, &["NAMES_PER_DIR"], doc)
}

fn find_with(
    to: &mut Describer,
    pattern: &str,
    mut names: Vec<String>,
    hints: &[Value],
    order: &[&str],
    doc: &str,
) -> Result<()> {
    let variable = to.name(pattern);
    let given = to.cx.value(&variable);
    if !given.is_empty() && state::is_probed(to.cx, variable.as_bytes()) {
        to.keep(pattern);
        return Ok(());
    }
    let is_given = !value::is_off(&given);
    if is_given && given.contains(&b'/') {
        to.cache(pattern, given, CacheType::FilePath, doc);
        return Ok(());
    }
    if is_given {
        names = vec![given.to_string()];
    }
    let mut seen = rustc_hash::FxHashSet::default();
    names.retain(|name| seen.insert(name.clone()));
    let keywords = order.iter().chain(&["NO_CMAKE_PATH", "NO_CMAKE_ENVIRONMENT_PATH", "HINTS"]);
    let options: Vec<Value> =
        keywords.map(|it| (*it).into()).chain(hints.iter().cloned()).collect();
    let path = match search(to.cx, &names, &options)? {
        Some(path) => path,
        None if is_given => given,
        None => format!("{variable}-NOTFOUND").into(),
    };
    to.cx.set_cache(&variable, &path, CacheType::FilePath, doc);
    state::mark_advanced(to.cx, &variable);
    if !is_given {
        state::mark_probed(to.cx, &variable);
    }
    to.set(pattern, path);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_target_and_the_release_from_a_compilers_name() {
        let of = |name: &str| affixes(name.as_bytes());
        assert_eq!(
            of("/bin/aarch64-linux-gnu-g++-12"),
            ("aarch64-linux-gnu-".into(), "-12".into())
        );
        assert_eq!(of("/bin/clang-19"), ("".into(), "-19".into()));
        assert_eq!(of("/bin/x86_64-linux-gcc-posix"), ("x86_64-linux-".into(), "".into()));
        assert_eq!(of("/opt/my-tools/mpicc"), ("".into(), "".into()));
    }
}
