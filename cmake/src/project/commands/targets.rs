//! `add_executable`, `add_library` and `add_dependencies`.

use super::linking;
use crate::error::{Error, Result};
use crate::interpreter::Interpreter;
use crate::project::model::{Name, Origin, TargetId, TargetKind, new_target};
use crate::symbol::Arg;
use crate::value::Value;
use crate::{Category, bail, list};

/// Ninja targets that every project may have.
const RESERVED: &[&str] = &[
    "all",
    "clean",
    "edit_cache",
    "help",
    "install",
    "preinstall",
    "rebuild_cache",
    "ALL_BUILD",
    "INSTALL",
    "ZERO_CHECK",
];

/// The keywords between a target's name and its sources.
#[derive(Default)]
struct Keywords {
    kind: Option<TargetKind>,
    is_excluded: bool,
    is_imported: bool,
    is_global: bool,
    is_alias: bool,
    is_symbolic: bool,
}

pub fn add_executable(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, mut rest)) = args.split_first() else { bail!("`add_executable` needs a name") };
    let mut keywords = Keywords { kind: Some(TargetKind::Executable), ..Keywords::default() };
    while let [word, after @ ..] = rest
        && (matches!(&word[..], b"WIN32" | b"MACOSX_BUNDLE") || keywords.take(word))
    {
        rest = after;
    }
    add(cx, name, &keywords, TargetKind::Executable, rest)
}

pub fn add_library(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, mut rest)) = args.split_first() else { bail!("`add_library` needs a name") };
    let mut keywords = Keywords::default();
    while let [word, after @ ..] = rest {
        let kind = match &word[..] {
            b"STATIC" => TargetKind::Static,
            b"SHARED" => TargetKind::Shared,
            b"MODULE" => TargetKind::Module,
            b"OBJECT" => TargetKind::Object,
            b"UNKNOWN" => TargetKind::Unknown,
            b"INTERFACE" => TargetKind::Interface,
            _ if keywords.take(word) => {
                rest = after;
                continue;
            }
            _ => break,
        };
        let before = keywords.kind.replace(kind);
        if before.is_some() && [before, Some(kind)].contains(&Some(TargetKind::Interface)) {
            bail!("an INTERFACE library cannot have another type as well");
        }
        rest = after;
    }
    if keywords.is_imported && keywords.kind.is_none() {
        let error = Error::new(format!("the imported library `{name}` has no type"));
        return Err(error.help("put STATIC, SHARED, UNKNOWN or another type before IMPORTED"));
    }
    if keywords.kind == Some(TargetKind::Unknown) && !keywords.is_imported {
        bail!("only an IMPORTED library can have the type UNKNOWN");
    }
    let is_shared = !crate::value::is_off(&cx.value("BUILD_SHARED_LIBS"));
    let usual = if is_shared { TargetKind::Shared } else { TargetKind::Static };
    let mut kind = keywords.kind.unwrap_or(usual);
    let can_load = cx.global_properties.get("TARGET_SUPPORTS_SHARED_LIBS");
    let is_loaded = matches!(kind, TargetKind::Shared | TargetKind::Module);
    if is_loaded && !keywords.is_imported && can_load.is_some_and(|it| crate::value::is_off(it)) {
        if cx.is_new(164) {
            bail!("this platform has no shared libraries, so `{name}` cannot be one");
        }
        let text = format!("This platform has no shared libraries, so \"{name}\" is static.");
        cx.diagnose(Category::Author, text)?;
        kind = TargetKind::Static;
    }
    add(cx, name, &keywords, kind, rest)
}

pub fn add_dependencies(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, others)) = args.split_first() else {
        bail!("`add_dependencies` needs a target")
    };
    let id = cx.target_to_change(name)?;
    let entries: Vec<_> = others.iter().map(|other| cx.entry(other)).collect();
    cx.model_mut()[id].dependencies.extend(entries);
    Ok(())
}

/// Adds a target to the current folder, unless its name is taken or cannot be one.
pub fn declare(
    cx: &mut Interpreter,
    name: &Value,
    kind: TargetKind,
    origin: Origin,
) -> Result<TargetId> {
    check_name(cx, name, origin == Origin::Built)?;
    let target = new_target(cx, name.clone(), kind, origin);
    let listing = if origin == Origin::Built { "BUILDSYSTEM_TARGETS" } else { "IMPORTED_TARGETS" };
    cx.directory_mut(target.directory).properties.append(listing, name);
    Ok(cx.model_mut().add_target(target))
}

impl Keywords {
    /// Whether the word is one of those that programs and libraries share.
    fn take(&mut self, word: &[u8]) -> bool {
        let flag = match word {
            b"EXCLUDE_FROM_ALL" => &mut self.is_excluded,
            b"IMPORTED" => &mut self.is_imported,
            b"GLOBAL" if self.is_imported => &mut self.is_global,
            b"ALIAS" => &mut self.is_alias,
            b"SYMBOLIC" if self.kind == Some(TargetKind::Interface) => &mut self.is_symbolic,
            _ => return false,
        };
        *flag = true;
        true
    }
}

fn add(
    cx: &mut Interpreter,
    name: &Value,
    keywords: &Keywords,
    kind: TargetKind,
    sources: &[Arg],
) -> Result<()> {
    if keywords.is_alias {
        return match sources {
            [_] if keywords.is_imported || keywords.is_excluded => {
                bail!("an ALIAS cannot be IMPORTED or EXCLUDE_FROM_ALL")
            }
            [aliased] => add_alias(cx, name, aliased, kind == TargetKind::Executable),
            _ => bail!("ALIAS takes exactly one target"),
        };
    }
    let is_global = keywords.is_global || crate::commands::system::imports_are_global(cx);
    let origin = match (keywords.is_imported, is_global) {
        (false, _) => Origin::Built,
        (true, false) => Origin::Imported,
        (true, true) => Origin::ImportedGlobal,
    };
    let id = declare(cx, name, kind, origin)?;
    let (listed, yes) = (cx.entry(list::join(sources)), cx.entry("TRUE"));
    let target = &mut cx.model_mut()[id];
    if keywords.is_symbolic {
        target.properties.set("SYMBOLIC", yes.clone());
    }
    if origin == Origin::Built {
        target.properties.append("SOURCES", listed);
        if keywords.is_excluded {
            target.properties.set("EXCLUDE_FROM_ALL", yes);
        }
        linking::add_those_of_folder(cx, id);
    }
    Ok(())
}

fn add_alias(cx: &mut Interpreter, name: &Value, aliased: &Value, is_program: bool) -> Result<()> {
    let here = cx.current_directory();
    let id = cx.require_target(aliased)?;
    if cx.model().name(here, aliased).is_some_and(|it| it.is_alias) {
        let error = Error::new(format!("`{aliased}` is itself an alias"));
        return Err(error.help(format!("name `{}`", cx.model()[id].name)));
    }
    let target = &cx.model()[id];
    if (target.kind == TargetKind::Executable) != is_program || target.kind == TargetKind::Utility {
        bail!("`{aliased}` is not {}", if is_program { "an executable" } else { "a library" });
    }
    let is_global = target.origin != Origin::Imported;
    // Under the old rule the alias of a library hides a target of its name.
    if is_program || cx.is_new(107) || cx.find_target(name).is_none() {
        check_name(cx, name, false)?;
    }
    cx.model_mut().add_name(here, name.clone(), Name { target: id, is_alias: true, is_global });
    Ok(())
}

fn check_name(cx: &Interpreter, name: &Value, is_built: bool) -> Result<()> {
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.+-:".contains(byte);
    if name.is_empty() || !name.iter().all(is_allowed) || is_built && name.contains(&b':') {
        let error = Error::new(format!("`{name}` cannot be the name of a target"));
        return Err(error
            .help("use letters, digits and `_.+-`; imported targets and aliases may have `::`"));
    }
    if is_built && (RESERVED.iter().any(|it| name == it) || name == "codegen" && cx.is_new(171)) {
        let error = Error::new(format!("every build has a target `{name}`"));
        return Err(error.help("choose another name"));
    }
    let Some(other) = cx.find_target(name) else { return Ok(()) };
    let place = cx.model()[other].place;
    let error = Error::new(format!("there is already a target `{name}`"));
    Err(error.help(format!("it comes from {}:{}", cx.files().path(place.file), place.line)))
}
