//! The `project` command.

use super::state::{Toolchain, call};
use super::{enable, system};
use crate::{
    Arg, CacheType, Category, Error, Interpreter, Result, Value, bail, list, numbers, syntax,
};

/// The keywords that take one value. Each names variables too.
const DETAILS: [&str; 5] =
    ["VERSION", "COMPAT_VERSION", "SPDX_LICENSE", "DESCRIPTION", "HOMEPAGE_URL"];
const VERSION_PARTS: [&str; 4] =
    ["VERSION_MAJOR", "VERSION_MINOR", "VERSION_PATCH", "VERSION_TWEAK"];

#[derive(Default)]
struct Request {
    /// In the order of `DETAILS`.
    details: [Option<Value>; 5],
    languages: Option<Vec<Value>>,
}

pub fn project(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, args)) = args.split_first() else { bail!("`project` needs a name") };
    let is_top = cx.current_directory() == Default::default();
    if is_top && cx.get("CMAKE_MINIMUM_REQUIRED_VERSION").is_none() {
        let text = "cmake_minimum_required() should be called prior to this top-level project() \
                    call. Please see the cmake-commands(7) manual for usage documentation of both \
                    commands.";
        cx.diagnose(Category::Author, text)?;
    }
    let request = parse(cx, args)?;
    declare(cx, name, request)
}

fn declare(cx: &mut Interpreter, name: &Value, request: Request) -> Result<()> {
    let is_top = cx.current_directory() == Default::default();
    include_all(cx, "CMAKE_PROJECT_INCLUDE_BEFORE")?;
    include_all(cx, &format!("CMAKE_PROJECT_{name}_INCLUDE_BEFORE"))?;

    let is_first = !std::mem::replace(&mut cx.state::<Toolchain>().has_project, true);
    let names_the_build = is_top || is_first;
    set_folders(cx, name, is_top);
    cx.set("PROJECT_NAME", name);
    if names_the_build {
        set_for_build(cx, "NAME", name);
    }
    let [version, details @ ..] = &request.details;
    set_version(cx, name, version.as_ref(), names_the_build)?;
    for (key, value) in DETAILS[1..].iter().zip(details) {
        set_detail(cx, name, key, &value.clone().unwrap_or_default(), names_the_build);
    }

    system::load(cx)?;
    enable::enable(cx, &request.languages.unwrap_or_else(|| vec!["C".into(), "CXX".into()]))?;
    include_all(cx, "CMAKE_PROJECT_INCLUDE")?;
    include_all(cx, &format!("CMAKE_PROJECT_{name}_INCLUDE"))
}

/// Comes before the top `CMakeLists.txt`. It calls `project` for one that does not, as CMake does.
pub fn assume_project(cx: &mut Interpreter) -> Result<()> {
    if cx.is_on(system::IS_TRIED) {
        cx.global_properties.set("IN_TRY_COMPILE", "1");
    }
    let bytes = std::fs::read(cx.source_dir().path().join("CMakeLists.txt")).ok();
    // A file that cannot be read or parsed is reported when it runs.
    let parsed = bytes.and_then(|bytes| syntax::parse(&syntax::decode(bytes).ok()?).ok());
    let is_project = |call: &syntax::Invocation| call.name.eq_ignore_ascii_case(b"project");
    if parsed.is_none_or(|parsed| parsed.invocations.iter().any(is_project)) {
        return Ok(());
    }
    let text = "The top CMakeLists.txt does not call project(), so project(Project) is assumed.";
    cx.diagnose(Category::Author, text)?;
    declare(cx, &"Project".into(), Request::default())
}

fn parse(cx: &mut Interpreter, args: &[Arg]) -> Result<Request> {
    let (mut request, mut languages) = (Request::default(), Vec::new());
    let (mut seen, mut awaited): (Vec<&str>, Option<usize>) = (Vec::new(), None);
    let lacks_value = |cx: &mut Interpreter, at: usize| {
        cx.warn(format!("{} keyword not followed by a value or was followed by a value that expanded to nothing.", DETAILS[at]));
    };
    for arg in args {
        let Some(keyword) = DETAILS.iter().chain(&["LANGUAGES"]).find(|keyword| arg == *keyword)
        else {
            match awaited.take() {
                Some(at) => request.details[at] = Some(arg.into()),
                None => languages.push(Value::from(arg)),
            }
            continue;
        };
        if seen.contains(keyword) {
            bail!("`project` takes {keyword} only once");
        }
        seen.push(keyword);
        if let Some(at) = awaited {
            lacks_value(cx, at);
        }
        awaited = DETAILS.iter().position(|detail| detail == keyword);
    }
    if let Some(at) = awaited {
        lacks_value(cx, at);
    }
    if seen.contains(&"LANGUAGES") {
        request.languages = Some(languages);
    } else if let Some(first) = languages.first() {
        if !seen.is_empty() {
            let error = Error::new(format!("`project` does not expect `{first}` here"));
            return Err(error.help("beside other keywords, languages come after LANGUAGES"));
        }
        request.languages = Some(languages);
    }
    if let [version, Some(oldest), ..] = &request.details {
        let Some(version) = version else { bail!("COMPAT_VERSION needs VERSION too") };
        version_parts(oldest)?;
        if numbers::compare_versions(oldest, version).is_gt() {
            bail!("COMPAT_VERSION {oldest} is later than VERSION {version}");
        }
    }
    Ok(request)
}

fn include_all(cx: &mut Interpreter, variable: &str) -> Result<()> {
    list::split(&cx.value(variable)).into_iter().try_for_each(|file| call(cx, "include", [file]))
}

fn set_folders(cx: &mut Interpreter, name: &Value, is_top: bool) {
    for (key, value) in [
        ("BINARY_DIR", cx.binary_dir().clone()),
        ("SOURCE_DIR", cx.source_dir().clone()),
        ("IS_TOP_LEVEL", Value::from(if is_top { "ON" } else { "OFF" })),
    ] {
        let own = format!("{name}_{key}");
        cx.set_cache(&own, &value, CacheType::Static, "Value Computed by CMake");
        if cx.is_new(180) || cx.get_normal(&own).is_some() {
            cx.set(&own, &value);
        }
        cx.set(format!("PROJECT_{key}"), value);
    }
}

fn set_version(
    cx: &mut Interpreter,
    name: &Value,
    version: Option<&Value>,
    names_the_build: bool,
) -> Result<()> {
    let Some(version) = version else {
        // Only what an outer project has set is emptied.
        let owners = ["PROJECT".into(), name.clone(), "CMAKE_PROJECT".into()];
        for owner in &owners[..if names_the_build { 3 } else { 2 }] {
            for key in ["VERSION"].iter().chain(&VERSION_PARTS) {
                if !cx.value(format!("{owner}_{key}")).is_empty() {
                    cx.set(format!("{owner}_{key}"), "");
                }
            }
        }
        return Ok(());
    };
    let mut parts = version_parts(version)?;
    if !cx.is_new(96) {
        for part in &mut parts {
            let zeros = part.iter().take_while(|digit| **digit == b'0').count();
            *part = &part[zeros.min(part.len() - 1)..];
        }
    }
    set_detail(cx, name, "VERSION", &list::join_with(&parts, b"."), names_the_build);
    for (at, key) in VERSION_PARTS.iter().enumerate() {
        let part = parts.get(at).copied().unwrap_or_default();
        set_detail(cx, name, key, &part.into(), names_the_build);
    }
    Ok(())
}

fn version_parts(version: &Value) -> Result<Vec<&[u8]>> {
    if version.is_empty() {
        return Ok(Vec::new());
    }
    let parts: Vec<_> = version.split(|byte| *byte == b'.').collect();
    let is_number = |part: &&[u8]| !part.is_empty() && part.iter().all(u8::is_ascii_digit);
    if parts.len() > 4 || !parts.iter().all(is_number) {
        let error = Error::new(format!("`{version}` is not a version"));
        return Err(error.help("write one to four numbers with dots between them"));
    }
    Ok(parts)
}

fn set_detail(cx: &mut Interpreter, name: &Value, key: &str, value: &Value, names_the_build: bool) {
    cx.set(format!("PROJECT_{key}"), value);
    cx.set(format!("{name}_{key}"), value);
    // The first subproject that has a version gives it to a top project that has none.
    if names_the_build || cx.get(format!("CMAKE_PROJECT_{key}")).is_none() {
        set_for_build(cx, key, value);
    }
}

fn set_for_build(cx: &mut Interpreter, key: &str, value: &Value) {
    let variable = format!("CMAKE_PROJECT_{key}");
    cx.unset(&variable);
    cx.set_cache(variable, value, CacheType::Static, "Value Computed by CMake");
}
