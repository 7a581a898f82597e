//! `target_link_libraries` and `link_libraries`.

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::interpreter::Interpreter;
use crate::project::model::{Entry, LinkSignature, Target, TargetId, TargetKind};
use crate::symbol::Arg;
use crate::value::Value;
use crate::{CacheType, bail, list};

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Private,
    Public,
    Interface,
}

pub fn target_link_libraries(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((name, items)) = args.split_first() else {
        bail!("`target_link_libraries` needs a target")
    };
    let id = cx.target_to_change(name)?;
    let target = &cx.model()[id];
    if target.kind == TargetKind::Utility {
        bail!("the custom target `{name}` links nothing");
    }
    if !target.is_imported() && target.directory != cx.current_directory() && !cx.is_new(79) {
        // Under the old rule only the users' side may be given from elsewhere.
        let own = |item: &Arg| matches!(reach_of(item), Some(Reach::Private | Reach::Public));
        if items.first().is_some_and(|first| reach_of(first).is_none()) || items.iter().any(own) {
            let error = Error::new(format!("`{name}` is not built in this folder"));
            return Err(error.help("`cmake_policy(SET CMP0079 NEW)` allows links from any folder"));
        }
    }
    let has_keywords = items.first().is_some_and(|first| reach_of(first).is_some());
    let items = with_whole_expressions(items);
    let (mut reach, mut items) = (Reach::Public, items.iter());
    while let Some(item) = items.next() {
        if let Some(next) = reach_of(item) {
            if !has_keywords {
                bail!(
                    "`{item}` must come right after the target's name, or after another such keyword's items"
                );
            }
            reach = next;
            continue;
        }
        let written = (item, items.clone().next());
        let item = for_build_type(cx, item, &mut items)?;
        let is_old_interface = args[1] == "LINK_INTERFACE_LIBRARIES";
        if !is_old_interface {
            let signature =
                if has_keywords { LinkSignature::Keyword } else { LinkSignature::Plain };
            check_signature(cx, id, signature, reach)?;
        }
        check_linkable(cx, &item)?;
        if reach != Reach::Interface {
            note_in_cache(cx, id, written);
        }
        add(cx, id, cx.entry(item), reach);
    }
    Ok(())
}

pub fn link_libraries(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let items = with_whole_expressions(args);
    let mut items = items.iter();
    while let Some(item) = items.next() {
        let item = for_build_type(cx, item, &mut items)?;
        super::folders::add_to_list(cx, "LINK_LIBRARIES", item, false);
    }
    Ok(())
}

/// Gives a new target what `link_libraries` has named.
pub fn add_those_of_folder(cx: &mut Interpreter, id: TargetId) {
    if !cx.model()[id].compiles() {
        return;
    }
    if let Some(name) = old_cache_entry(&cx.model()[id]) {
        cx.unset_cache(name);
    }
    for entry in cx.folder_entries(cx.current_directory(), "LINK_LIBRARIES") {
        if entry.value != cx.model()[id].name {
            note_in_cache(cx, id, (&entry.value.clone().into(), None));
            add(cx, id, entry, Reach::Public);
        }
    }
}

/// An unquoted expression with a list in it comes as several arguments, which this joins again.
fn with_whole_expressions(args: &[Arg]) -> Vec<Arg> {
    let is_open = |text: &Value| text.find_iter("$<").count() > text.find_iter(">").count();
    let mut whole: Vec<Value> = Vec::with_capacity(args.len());
    for arg in args {
        match whole.last_mut().filter(|last| is_open(last) && reach_of(arg).is_none()) {
            Some(last) => last.push(&[b";", &arg[..]].concat()),
            None => whole.push(arg.into()),
        }
    }
    whole.into_iter().map(Arg::from).collect()
}

fn reach_of(word: &Arg) -> Option<Reach> {
    match &word[..] {
        b"PRIVATE" | b"LINK_PRIVATE" => Some(Reach::Private),
        b"PUBLIC" | b"LINK_PUBLIC" => Some(Reach::Public),
        b"INTERFACE" | b"LINK_INTERFACE_LIBRARIES" => Some(Reach::Interface),
        _ => None,
    }
}

fn is_build_type(word: &Arg) -> bool {
    matches!(&word[..], b"debug" | b"optimized" | b"general")
}

/// The item, or after `debug`, `optimized` or `general` the next one, for those build types.
fn for_build_type<'a>(
    cx: &Interpreter,
    item: &Arg,
    rest: &mut impl Iterator<Item = &'a Arg>,
) -> Result<Value> {
    if !is_build_type(item) {
        return Ok(item.into());
    }
    let Some(library) = rest.next() else { bail!("`{item}` must be followed by a library") };
    let named = cx.global_properties.get("DEBUG_CONFIGURATIONS").filter(|it| !it.is_empty());
    let types = named.map_or_else(|| vec!["DEBUG".into()], list::split);
    let tests: Vec<_> =
        types.iter().map(|it| format!("$<CONFIG:{}>", it.text().to_uppercase())).collect();
    let is_debug = match &tests[..] {
        [only] => only.clone(),
        _ => format!("$<OR:{}>", tests.join(",")),
    };
    Ok(match &item[..] {
        b"debug" => format!("$<{is_debug}:{library}>").into(),
        b"optimized" => format!("$<$<NOT:{is_debug}>:{library}>").into(),
        _ => library.into(),
    })
}

fn check_signature(
    cx: &mut Interpreter,
    id: TargetId,
    used: LinkSignature,
    reach: Reach,
) -> Result<()> {
    let place = cx.place();
    let target = &mut cx.model_mut()[id];
    let name = target.name.clone();
    if reach != Reach::Interface && (target.is_imported() || target.kind == TargetKind::Interface) {
        let error =
            Error::new(format!("`{name}` is not compiled here, so it links nothing itself"));
        return Err(error.help("give its libraries after INTERFACE"));
    }
    let (first, first_place) = *target.link_signature.get_or_insert((used, place));
    if first == used {
        return Ok(());
    }
    let error = Error::new(format!(
        "`{name}` gets libraries both with and without PUBLIC, PRIVATE or INTERFACE"
    ));
    let file = cx.files().path(first_place.file);
    Err(error.help(format!("use the form of {file}:{} in every call", first_place.line)))
}

fn check_linkable(cx: &Interpreter, item: &Value) -> Result<()> {
    let Some(used) = cx.find_target(item).map(|id| &cx.model()[id]) else { return Ok(()) };
    if used.is_linkable() || used.is_imported() && used.kind == TargetKind::Module {
        return Ok(());
    }
    let error =
        Error::new(format!("`{item}` has the type {}, which cannot be linked", used.kind.name()));
    Err(error.help(
        "link a library, or an executable with ENABLE_EXPORTS; `add_dependencies` only orders",
    ))
}

/// The entry in which, before policy CMP0073, a library's own libraries are listed.
fn old_cache_entry(target: &Target) -> Option<String> {
    let has_one =
        matches!(target.kind, TargetKind::Static | TargetKind::Shared | TargetKind::Module);
    (has_one && !target.is_new(73)).then(|| format!("{}_LIB_DEPENDS", target.name))
}

/// `written` is an argument that names a library or its build types, and the one after it.
fn note_in_cache(cx: &mut Interpreter, id: TargetId, written: (&Arg, Option<&Arg>)) {
    let Some(name) = old_cache_entry(&cx.model()[id]) else { return };
    let text = match written {
        (kind, Some(library)) if is_build_type(kind) => format!("{kind};{library};"),
        (library, _) => format!("general;{library};"),
    };
    let mut listed = cx.cache_entry(&name).map(|it| it.value.clone()).unwrap_or_default();
    listed.push(text.as_bytes());
    cx.set_cache(name, listed, CacheType::Static, "Dependencies for the target");
}

fn add(cx: &mut Interpreter, id: TargetId, entry: Entry, reach: Reach) {
    let target = &mut cx.model_mut()[id];
    if reach != Reach::Interface {
        target.properties.append("LINK_LIBRARIES", entry.clone());
    }
    if reach != Reach::Private {
        target.properties.append("INTERFACE_LINK_LIBRARIES", entry);
    } else if matches!(target.kind, TargetKind::Static | TargetKind::Object)
        && !entry.value.is_empty()
    {
        // Its users must link what its objects need, and get nothing else of it.
        let value = [b"$<LINK_ONLY:", &entry.value[..], b">"].concat().into();
        target.properties.append("INTERFACE_LINK_LIBRARIES", Entry { value, ..entry });
    }
}
