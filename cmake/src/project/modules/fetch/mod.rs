//! FetchContent, which fetches within the run, with no build of its own. ExternalProject shares its parts.

mod archive;
mod content;
mod git;
mod populate;
mod results;

pub mod external;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::content::Content;
use self::results::{is_populated, name_and_rest, record, redirect, set_results};
use super::calling::{Call, bracketed, is_true, mark_advanced};
use super::options::flattened;
use crate::commands::language::Provider;
use crate::{Arg, CacheType, Error, Interpreter, PolicyState, Result, Value, bail, paths};

struct Declaration {
    content: Content,
    /// The arguments, as a dependency provider gets them.
    words: Vec<Value>,
    /// What follows the name in `find_package`, if that is tried first.
    find_args: Option<Vec<Value>>,
}

/// By their names in lower case.
#[derive(Default)]
struct Declarations {
    known: FxHashMap<String, Rc<Declaration>>,
    with_provider: FxHashSet<String>,
}

pub fn load(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("fetchcontent_declare", declare);
    cx.define_command("fetchcontent_getproperties", results::get_properties);
    cx.define_command("fetchcontent_makeavailable", make_available);
    cx.define_command("fetchcontent_populate", populate_command);
    cx.define_command("fetchcontent_setpopulated", results::set_populated);
    let base = format!("{}/_deps", cx.value("CMAKE_BINARY_DIR"));
    if cx.get_normal("FETCHCONTENT_BASE_DIR").is_none() {
        cx.define_cache(
            "FETCHCONTENT_BASE_DIR",
            base,
            CacheType::Path,
            "The folder for fetched content",
            false,
        );
    }
    for option in [
        ["FETCHCONTENT_QUIET", "Whether fetching prints nothing", "ON"],
        [
            "FETCHCONTENT_FULLY_DISCONNECTED",
            "Whether to use content as it is, and fetch nothing",
            "OFF",
        ],
        [
            "FETCHCONTENT_UPDATES_DISCONNECTED",
            "Whether to update content without its remote",
            "OFF",
        ],
    ] {
        if cx.get_normal(option[0]).is_none() {
            Call::new("option").args(option).run(cx)?;
        }
    }
    Ok(())
}

fn declare(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (name, rest) = name_and_rest(cx, args)?;
    if cx.state::<Declarations>().known.contains_key(&name.to_lowercase()) {
        return Ok(());
    }
    let at = rest.iter().position(|word| word == "FIND_PACKAGE_ARGS");
    let mut words: Vec<_> = rest[..at.unwrap_or(rest.len())].iter().map(Value::from).collect();
    let content = Content::new(cx, &name, &words, &cx.value("FETCHCONTENT_BASE_DIR"));
    let overrides = content.options.has("OVERRIDE_FIND_PACKAGE");
    if overrides && at.is_some() {
        bail!("OVERRIDE_FIND_PACKAGE and FIND_PACKAGE_ARGS exclude each other");
    }
    let given = at.map(|at| flattened(&rest[at + 1..]));
    let mode = cx.value("FETCHCONTENT_TRY_FIND_PACKAGE_MODE");
    let mut find_args = match &mode[..] {
        b"" | b"OPT_IN" => given,
        b"ALWAYS" => Some(given.unwrap_or_default()).filter(|_| !overrides),
        b"NEVER" => None,
        _ => {
            let error =
                Error::new(format!("FETCHCONTENT_TRY_FIND_PACKAGE_MODE cannot be `{mode}`"));
            return Err(error.suggest(&mode, ["OPT_IN", "ALWAYS", "NEVER"]));
        }
    };
    words.retain(|word| word != "OVERRIDE_FIND_PACKAGE");
    for (keyword, folder) in
        [("BINARY_DIR", &content.binary_dir), ("SOURCE_DIR", &content.source_dir)]
    {
        if !content.options.has(keyword) {
            words.splice(0..0, [keyword.into(), folder.clone()]);
        }
    }
    if let Some(find_args) = &mut find_args {
        if is_true(cx, "CMAKE_FIND_PACKAGE_TARGETS_GLOBAL")
            && !find_args.iter().any(|it| it == "GLOBAL")
        {
            find_args.push("GLOBAL".into());
        }
        words.push("FIND_PACKAGE_ARGS".into());
        words.extend(find_args.iter().cloned());
    }
    if overrides {
        let fetch = format!(
            "include(FetchContent)\nFetchContent_MakeAvailable({})\n",
            bracketed(name.as_bytes())
        );
        redirect(cx, &name, &fetch)?;
    }
    cx.state::<Declarations>()
        .known
        .insert(name.to_lowercase(), Rc::new(Declaration { content, words, find_args }));
    Ok(())
}

fn declaration(cx: &mut Interpreter, name: &str) -> Result<Rc<Declaration>> {
    let known = &cx.state::<Declarations>().known;
    known.get(&name.to_lowercase()).cloned().ok_or_else(|| {
        let error = Error::new(format!("no `FetchContent_Declare` has named `{name}`"));
        error.suggest(name.as_bytes(), known.keys().map(String::as_str))
    })
}

fn populate_command(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (name, rest) = name_and_rest(cx, args)?;
    if !rest.is_empty() {
        let words: Vec<_> = rest.iter().map(Value::from).collect();
        let content = Content::new(cx, &name, &words, cx.binary_dir());
        populate::populate(cx, &content, false)?;
        cx.set(format!("{}_SOURCE_DIR", name.to_lowercase()), content.source_dir);
        cx.set(format!("{}_BINARY_DIR", name.to_lowercase()), content.binary_dir);
        return Ok(());
    }
    match cx.policy(169) {
        PolicyState::New => {
            let error =
                Error::new(format!("policy CMP0169 forbids `FetchContent_Populate({name})`"));
            return Err(error.help(format!("use `FetchContent_MakeAvailable({name})`")));
        }
        PolicyState::Warn => cx.warn_policy(169, "", "")?,
        PolicyState::Old => {}
    }
    if is_populated(cx, &name) {
        bail!("the content {name} is already populated");
    }
    let declaration = declaration(cx, &name)?;
    populate_declared(cx, &declaration.content)?;
    set_results(cx, &name);
    Ok(())
}

/// Fetches as far as the user's settings allow, and returns the source folder.
fn populate_declared(cx: &mut Interpreter, content: &Content) -> Result<Value> {
    let (name, upper) = (&content.name, content.name.to_uppercase());
    let own_copy = format!("FETCHCONTENT_SOURCE_DIR_{upper}");
    if cx.get_normal(&own_copy).is_none() {
        cx.define_cache(
            &own_copy,
            "",
            CacheType::Path,
            format!("A folder to use in place of fetching {name}"),
            false,
        );
        mark_advanced(cx, &own_copy);
    }
    let mut source = content.source_dir.clone();
    if !cx.value(&own_copy).is_empty() {
        source = paths::absolute(&cx.value(&own_copy), cx.source_dir());
        if !source.path().exists() {
            bail!("{own_copy} names {source}, which does not exist");
        }
    } else if is_true(cx, "FETCHCONTENT_FULLY_DISCONNECTED") {
        if !source.path().exists() {
            let text =
                format!("FETCHCONTENT_FULLY_DISCONNECTED is on, but {name} is not in {source}");
            match cx.policy(170) {
                PolicyState::New => {
                    return Err(Error::new(text).help(format!("turn it off, or set {own_copy}")));
                }
                PolicyState::Warn => cx.warn_policy(170, &format!("{text}.\n"), "")?,
                PolicyState::Old => {}
            }
        }
    } else {
        let offline = format!("FETCHCONTENT_UPDATES_DISCONNECTED_{upper}");
        let is_disconnected =
            is_true(cx, &offline) || is_true(cx, "FETCHCONTENT_UPDATES_DISCONNECTED");
        if cx.get_normal(&offline).is_none() {
            cx.define_cache(
                &offline,
                "OFF",
                CacheType::Bool,
                format!("Whether to update {name} without its remote"),
                false,
            );
        }
        let help = format!("to use a copy that you have, set -D{own_copy}=DIR");
        populate::populate(cx, content, is_disconnected).map_err(|error| error.help(help))?;
    }
    record(cx, name, &source, &content.binary_dir);
    Ok(source)
}

fn make_available(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let names = [
        "CMAKE_VERIFY_INTERFACE_HEADER_SETS",
        "CMAKE_VERIFY_PRIVATE_HEADER_SETS",
        "CMAKE_EXPORT_FIND_PACKAGE_NAME",
    ];
    let saved = names.map(|name| (cx.symbol(name), cx.get_normal(name).cloned()));
    names[..2].iter().for_each(|name| cx.set(name, "FALSE"));
    for name in flattened(args) {
        provide(cx, &name.text())?;
        set_results(cx, &name.text());
    }
    saved.into_iter().for_each(|(name, value)| cx.bind(name, value));
    Ok(())
}

fn provide(cx: &mut Interpreter, name: &str) -> Result<()> {
    if is_populated(cx, name)
        && !cx.state::<Declarations>().known.contains_key(&name.to_lowercase())
    {
        return Ok(());
    }
    let declaration = declaration(cx, name)?;
    let has_own_copy =
        !cx.value(format!("FETCHCONTENT_SOURCE_DIR_{}", name.to_uppercase())).is_empty();
    if (!has_own_copy && find_elsewhere(cx, name, &declaration)?) || is_populated(cx, name) {
        return Ok(());
    }
    let content = &declaration.content;
    let source = populate_declared(cx, content)?;
    set_results(cx, name);
    if declaration.find_args.is_some() {
        redirect(cx, name, "")?;
    }
    let below = content.options.value("SOURCE_SUBDIR").cloned().unwrap_or_default();
    if below.starts_with(b"/") {
        bail!("the SOURCE_SUBDIR of {name} must be relative");
    }
    let top = paths::absolute(&below, &source);
    if cx.is_script() || !top.path().join("CMakeLists.txt").exists() {
        return Ok(());
    }
    cx.set("CMAKE_EXPORT_FIND_PACKAGE_NAME", name);
    let flags = ["EXCLUDE_FROM_ALL", "SYSTEM"].into_iter().filter(|flag| content.options.has(flag));
    Call::new("add_subdirectory").args([&top, &content.binary_dir]).args(flags).run(cx)
}

/// Whether a dependency provider or `find_package` has the content.
fn find_elsewhere(cx: &mut Interpreter, name: &str, declaration: &Declaration) -> Result<bool> {
    const METHOD: &str = "FETCHCONTENT_MAKEAVAILABLE_SERIAL";
    let provider = cx.state::<Provider>();
    let command =
        provider.methods.iter().any(|method| method == METHOD).then(|| provider.command.clone());
    // A provider that calls back for the same content gets the usual way.
    if let Some(command) = command
        && cx.state::<Declarations>().with_provider.insert(name.to_lowercase())
    {
        let words =
            [METHOD.into(), name.into()].into_iter().chain(declaration.words.iter().cloned());
        cx.call(command, &words.map(Arg::from).collect::<Vec<_>>())?;
        cx.state::<Declarations>().with_provider.remove(&name.to_lowercase());
        if is_populated(cx, name) {
            return Ok(true);
        }
    }
    let Some(args) = &declaration.find_args else { return Ok(false) };
    let is_required = args.iter().any(|word| word == "REQUIRED");
    Call::new("find_package")
        .arg(name)
        .args(args)
        .args((!is_required).then_some("QUIET"))
        .run(cx)?;
    let is_found = is_true(cx, format!("{name}_FOUND"));
    if is_found && !is_populated(cx, name) {
        record(cx, name, &Value::EMPTY, &Value::EMPTY);
    }
    Ok(is_found)
}
