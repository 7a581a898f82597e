//! `include` and `include_guard`.

use rustc_hash::FxHashSet;

use crate::{
    Arg, Category, DirectoryId, Error, Interpreter, Isolation, PolicyState, Result, Symbol, Value,
    bail, paths, policy,
};

/// Returns whether the file that has this command must end too.
pub fn include(cx: &mut Interpreter, args: &[Arg]) -> Result<bool> {
    if cx.is_unwinding {
        bail!("`include` cannot run after a `find_package` with UNWIND_INCLUDE has failed");
    }
    let Some((name, options)) = args.split_first().filter(|_| args.len() <= 6) else {
        bail!("`include` takes one file or module, and options");
    };
    let (mut is_optional, mut result, mut isolation) = (false, None, Isolation::FULL);
    let mut options = options.iter().enumerate();
    while let Some((index, option)) = options.next() {
        match &option[..] {
            b"OPTIONAL" if !is_optional => is_optional = true,
            b"RESULT_VARIABLE" if result.is_none() => match options.next() {
                Some((_, name)) => result = Some(name),
                None => bail!("RESULT_VARIABLE needs a variable"),
            },
            b"OPTIONAL" | b"RESULT_VARIABLE" => bail!("`include` takes {option} only once"),
            b"NO_POLICY_SCOPE" => isolation.policies = false,
            b"NO_DIAGNOSTIC_SCOPE" => isolation.diagnostics = false,
            // CMake lets a second argument pass, whatever it is.
            _ if index == 0 => {}
            _ => {
                let known =
                    ["OPTIONAL", "RESULT_VARIABLE", "NO_POLICY_SCOPE", "NO_DIAGNOSTIC_SCOPE"];
                let error = Error::new(format!("`include` does not take `{option}`"));
                return Err(error.suggest(option, known));
            }
        }
    }
    if name.is_empty() {
        cx.diagnose(Category::Author, "include() given empty file name (ignored).")?;
        return Ok(false);
    }
    let included = run(cx, name, isolation)?;
    if included.is_none() && !is_optional {
        return Err(missing(cx, name));
    }
    if let Some(result) = result {
        cx.set(result, included.unwrap_or_else(|| "NOTFOUND".into()));
    }
    Ok(cx.is_unwinding)
}

/// Runs the module or the file, and returns its path if there is one.
fn run(cx: &mut Interpreter, name: &Value, isolation: Isolation) -> Result<Option<Value>> {
    let file = [name, &b".cmake"[..]].concat();
    let is_projects = cx.project_module(&file).is_some();
    let mut is_removed = false;
    if let Some(policy) = policy::removing(name).filter(|_| !is_projects) {
        match cx.policy(policy) {
            PolicyState::New => is_removed = true,
            PolicyState::Warn => cx.warn_policy(policy, "", "")?,
            PolicyState::Old => {}
        }
    }
    if let Some(module) = cx.hooks.module.and_then(|find| find(name))
        && !is_projects
        && !is_removed
    {
        cx.isolated(isolation, module)?;
        return Ok(Some(file.into()));
    }
    let module = if name.starts_with(b"/") || is_removed { None } else { cx.find_module(&file) };
    let path = paths::absolute(module.as_ref().unwrap_or(name), cx.source_dir());
    cx.consult(path.path());
    if !path.path().exists() || path.path().is_dir() {
        return Ok(None);
    }
    cx.include_file(&path, isolation)?;
    Ok(Some(path))
}

fn missing(cx: &Interpreter, name: &Value) -> Error {
    let path = paths::absolute(name, cx.source_dir());
    if path.path().is_dir() {
        return Error::new(format!("{path} is a folder, and cannot be included"));
    }
    let is_part_of_module = name.starts_with(b"Find") && !name.ends_with(b".cmake");
    if name.ends_with(b".cmake") || name.contains(&b'/') && !is_part_of_module {
        return Error::new(format!("there is no file {path} to include"));
    }
    if let Some(policy) = policy::removing(name).filter(|policy| cx.is_new(*policy)) {
        return Error::new(format!("policy CMP{policy:04} takes the module `{name}` away"))
            .help(format!("do without it, or use `cmake_policy(SET CMP{policy:04} OLD)`"));
    }
    let error = Error::new(format!("there is no module `{name}` to include"))
        .help(format!("add the folder that holds {name}.cmake to CMAKE_MODULE_PATH"));
    if cx.modules_dir.is_some() {
        return error;
    }
    error.help(format!("if it is one of CMake's own modules, {GET_CMAKE}"))
}

const GET_CMAKE: &str = "put a cmake on PATH (`pip install cmake` gives one), or name its Modules \
    folder with -Dcmake-modules=DIR";

/// The error for a feature that only an installed CMake's module offers.
pub fn needs_cmake(module: &str, feature: &str) -> Error {
    Error::new(format!("{feature} needs CMake's own module {module}.cmake")).help(GET_CMAKE)
}

/// The files that are guarded in a folder and those below it.
#[derive(Default)]
struct Guarded(FxHashSet<(DirectoryId, Value)>);

/// Returns whether the file has run already.
pub fn include_guard(cx: &mut Interpreter, args: &[Arg]) -> Result<bool> {
    let file = cx.value(Symbol::LIST_FILE);
    let directory = match args {
        [] => {
            let digest = std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, &file);
            let name = format!("__INCGUARD_{digest:016x}__");
            let has_run = cx.peek(&name).is_some();
            cx.set(name, "ON");
            return Ok(has_run);
        }
        [scope] if scope == "DIRECTORY" => cx.current_directory(),
        [scope] if scope == "GLOBAL" => DirectoryId::default(),
        [scope] => {
            let error = Error::new(format!("`include_guard` has no scope `{scope}`"));
            return Err(error.suggest(scope, ["DIRECTORY", "GLOBAL"]));
        }
        _ => bail!("`include_guard` takes at most one argument"),
    };
    let around: Vec<_> =
        std::iter::successors(Some(directory), |it| cx.directory(*it).parent).collect();
    let Guarded(guarded) = cx.state();
    let has_run = around.into_iter().any(|directory| guarded.contains(&(directory, file.clone())));
    guarded.insert((directory, file));
    Ok(has_run)
}
