//! `set_property` and `get_property` for what only a project has, and the properties of targets.

use super::arguments::with_properties;
use super::{sources, tests};
use crate::commands::language::properties::{Query, Setting};
use crate::error::{Error, Result};
use crate::interpreter::Interpreter;
use crate::project::model::{FileSet, Name, Origin, TargetId, TargetKind};
use crate::properties::Change;
use crate::symbol::Arg;
use crate::value::{self, Value};
use crate::{bail, list};

const READ_ONLY: &[&str] =
    &["HEADER_SETS", "INTERFACE_HEADER_SETS", "MANUALLY_ADDED_DEPENDENCIES", "NAME", "TYPE"];
const READ_ONLY_BY_POLICY: &[&str] =
    &["ALIAS_GLOBAL", "BINARY_DIR", "IMPORTED", "LOCATION", "SOURCE_DIR"];

pub fn set_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Setting { owners, change, name, value } = Setting::parse(&args[1..])?;
    let owners: Vec<Arg> = owners.into_iter().cloned().collect();
    match &args[0][..] {
        b"TARGET" => {
            for owner in &owners {
                set_on_target(cx, cx.target_to_change(owner)?, name, change, value.as_ref())?;
            }
        }
        b"SOURCE" => sources::choose(cx, &owners)?.change(cx, name, change, value.as_ref()),
        b"TEST" => {
            let (names, directory) = tests::with_directory(cx, &owners)?;
            for test in names {
                tests::find_mut(cx, directory, test)?.properties.change(
                    name,
                    change,
                    value.as_ref(),
                );
            }
        }
        // Only CPack's generators read the properties of installed files.
        b"INSTALL" => {}
        _ => return Err(unsupported(&args[0])),
    }
    Ok(())
}

pub fn get_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let query = Query::parse(args)?;
    let owner: Vec<Arg> = query.owner.iter().copied().cloned().collect();
    let value = match (&query.kind[..], &owner[..]) {
        (b"TARGET", [target]) => of_named_target(cx, target, query.name)?,
        (b"SOURCE", _) => sources::choose(cx, &owner)?.get(cx, query.name)?,
        (b"TEST", [test, rest @ ..]) => {
            let (_, directory) = tests::with_directory(cx, rest)?;
            let own = tests::find_mut(cx, directory, test)?.properties.get(query.name).cloned();
            own.or_else(|| cx.inherited_property("TEST", directory, query.name))
        }
        (b"TARGET" | b"TEST", _) => bail!("{} takes one name", query.kind),
        _ => return Err(unsupported(query.kind)),
    };
    query.answer(cx, value);
    Ok(())
}

pub fn set_target_properties(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (names, pairs) = with_properties(args)?;
    for name in names {
        let id = cx.target_to_change(name)?;
        for [property, value] in pairs {
            set_on_target(cx, id, property, Change::Set, Some(value))?;
        }
    }
    Ok(())
}

pub fn get_target_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [variable, target, property] = args else {
        bail!("`get_target_property` takes a variable, a target and a property")
    };
    let value = of_named_target(cx, target, property)?;
    cx.set(variable, value.unwrap_or_else(|| format!("{variable}-NOTFOUND").into()));
    Ok(())
}

/// A property as it was given, or as it follows from the target. Expressions stay as they are.
pub fn target_property(cx: &Interpreter, id: TargetId, name: &Value) -> Option<Value> {
    let target = &cx.model()[id];
    let truth = |is: bool| Value::from(if is { "TRUE" } else { "FALSE" });
    let sets = |wanted: fn(&&FileSet) -> bool| {
        list::join(target.file_sets.iter().filter(wanted).map(|it| &it.name))
    };
    Some(match &name[..] {
        b"NAME" => target.name.clone(),
        b"TYPE" => target.kind.name().into(),
        b"IMPORTED" => truth(target.is_imported()),
        b"IMPORTED_GLOBAL" => truth(target.origin == Origin::ImportedGlobal),
        b"SOURCE_DIR" => cx.directory(target.directory).source_dir.clone(),
        b"BINARY_DIR" => cx.directory(target.directory).binary_dir.clone(),
        b"HEADER_SETS" | b"FILE_SETS_HEADERS" => sets(|set| set.is_for_self),
        b"INTERFACE_HEADER_SETS" | b"INTERFACE_FILE_SETS_HEADERS" => sets(|set| set.is_for_users),
        b"FILE_SET_TYPES" => if target.file_sets.is_empty() { "" } else { "HEADERS" }.into(),
        b"MANUALLY_ADDED_DEPENDENCIES" if !target.dependencies.is_empty() => {
            let names = target.dependencies.iter().map(|entry| &entry.value);
            list::join(std::collections::BTreeSet::from_iter(names))
        }
        _ => {
            let own = target.properties.get(name).or_else(|| location(cx, id, name));
            own.or_else(|| cx.inherited_property("TARGET", target.directory, name))?
        }
    })
}

fn of_named_target(cx: &Interpreter, target: &Value, property: &Value) -> Result<Option<Value>> {
    let id = cx.require_target(target)?;
    let alias = cx.model().name(cx.current_directory(), target).filter(|name| name.is_alias);
    let is_location = property == "LOCATION" || property.starts_with(b"LOCATION_");
    if is_location && cx.model()[id].compiles() && cx.model()[id].kind != TargetKind::Object {
        let error = Error::new(format!("the LOCATION of `{target}` is not known until the end"));
        return Err(error.help(format!("use $<TARGET_FILE:{target}>")));
    }
    Ok(match &property[..] {
        b"ALIASED_TARGET" => alias.map(|_| cx.model()[id].name.clone()),
        b"ALIAS_GLOBAL" => alias.map(|alias| if alias.is_global { "TRUE" } else { "FALSE" }.into()),
        _ => target_property(cx, id, property),
    })
}

/// `LOCATION` or `LOCATION_<type>` of an imported target.
fn location(cx: &Interpreter, id: TargetId, name: &[u8]) -> Option<Value> {
    let target = &cx.model()[id];
    let build_type = match name.strip_prefix(b"LOCATION")? {
        [] => &[],
        [b'_', build_type @ ..] => build_type,
        _ => return None,
    };
    if !target.is_imported() || target.kind == TargetKind::Interface {
        return None;
    }
    let file = target.imported("IMPORTED_LOCATION", build_type);
    Some(file.unwrap_or_else(|| format!("{}-NOTFOUND", target.name).into()))
}

fn set_on_target(
    cx: &mut Interpreter,
    id: TargetId,
    name: &Value,
    change: Change,
    value: Option<&Value>,
) -> Result<()> {
    let target = &cx.model()[id];
    let is_among = |names: &[&str]| names.iter().any(|known| name == known);
    if is_among(READ_ONLY) || target.is_new(160) && is_among(READ_ONLY_BY_POLICY) {
        bail!("the property {name} of a target cannot be set");
    }
    if target.is_imported() && is_among(&["SOURCES", "EXPORT_NAME"]) {
        bail!("the imported target `{}` cannot have {name}", target.name);
    }
    if name == "IMPORTED_GLOBAL" {
        return make_global(cx, id, value.is_some_and(|value| value::is_on(value)));
    }
    let entry = value.map(|value| cx.entry(value));
    cx.model_mut()[id].properties.change(name, change, entry);
    Ok(())
}

fn make_global(cx: &mut Interpreter, id: TargetId, is_wanted: bool) -> Result<()> {
    let (target, here) = (&cx.model()[id], cx.current_directory());
    let name = target.name.clone();
    match target.origin {
        Origin::Built => bail!("`{name}` is not imported"),
        _ if !is_wanted => bail!("IMPORTED_GLOBAL can only be turned on"),
        Origin::Imported if target.directory != here => {
            bail!("only the folder that imported `{name}` can make it global")
        }
        Origin::Imported | Origin::ImportedGlobal => {}
    }
    cx.model_mut()[id].origin = Origin::ImportedGlobal;
    cx.model_mut().add_name(here, name, Name { target: id, is_alias: false, is_global: true });
    Ok(())
}

fn unsupported(kind: &Arg) -> Error {
    Error::new(format!("the properties of a {kind} are not supported"))
        .help("offconf has those of GLOBAL, DIRECTORY, TARGET, SOURCE, TEST and CACHE")
}
