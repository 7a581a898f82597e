//! The `target_…` commands, which give a target and its users their requirements.

use super::arguments::{Section, in_source_dir};
use super::file_sets;
use crate::error::{Error, Result};
use crate::interpreter::Interpreter;
use crate::project::model::{TargetId, TargetKind};
use crate::symbol::Arg;
use crate::value::Value;
use crate::{bail, list};

struct Call<'a> {
    target: TargetId,
    is_before: bool,
    is_system: bool,
    sections: Vec<Section<'a>>,
}

pub fn target_compile_definitions(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let call = read(cx, args, &[])?;
    call.apply(cx, "COMPILE_DEFINITIONS", |_, item| item.strip_prefix(b"-D").unwrap_or(item).into())
}

pub fn target_compile_features(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    read(cx, args, &[])?.apply(cx, "COMPILE_FEATURES", as_written)
}

pub fn target_compile_options(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let call = read(cx, args, &["BEFORE"])?;
    if !call.is_before || cx.is_new(101) {
        return call.apply(cx, "COMPILE_OPTIONS", as_written);
    }
    // Under the old rule BEFORE counts only for the users.
    for section in &call.sections {
        let entry = cx.entry(list::join(section.items));
        let properties = &mut cx.model_mut()[call.target].properties;
        if section.is_for_self {
            properties.append("COMPILE_OPTIONS", entry.clone());
        }
        if section.is_for_users {
            properties.prepend("INTERFACE_COMPILE_OPTIONS", entry);
        }
    }
    Ok(())
}

pub fn target_include_directories(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let call = read(cx, args, &["SYSTEM", "BEFORE", "AFTER"])?;
    for section in call.sections.iter().filter(|_| call.is_system) {
        let entry = cx.entry(list::join(section.items.iter().map(|item| as_folder(cx, item))));
        let target = &mut cx.model_mut()[call.target];
        if section.is_for_self {
            target.system_includes.push(entry.clone());
        }
        if section.is_for_users {
            target.properties.append("INTERFACE_SYSTEM_INCLUDE_DIRECTORIES", entry);
        }
    }
    call.apply(cx, "INCLUDE_DIRECTORIES", as_folder)
}

pub fn target_link_directories(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    read(cx, args, &["BEFORE"])?.apply(cx, "LINK_DIRECTORIES", |cx, item| {
        crate::paths::with_forward_slashes(&as_folder(cx, item))
    })
}

pub fn target_link_options(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    read(cx, args, &["BEFORE"])?.apply(cx, "LINK_OPTIONS", as_written)
}

pub fn target_precompile_headers(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    if let [name, keyword, other] = args
        && keyword == "REUSE_FROM"
    {
        let (id, entry) = (cx.target_to_change(name)?, cx.entry(other));
        cx.model_mut()[id].properties.set("PRECOMPILE_HEADERS_REUSE_FROM", entry);
        return Ok(());
    }
    read(cx, args, &[])?.apply(cx, "PRECOMPILE_HEADERS", |cx, item| match item.first() {
        Some(b'<' | b'"') => item.clone(),
        _ => in_source_dir(cx, item),
    })
}

pub fn target_sources(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let mut call = read(cx, args, &[])?;
    let is_file_set =
        |section: &mut Section| section.items.first().is_some_and(|it| it == "FILE_SET");
    for section in call.sections.extract_if(.., is_file_set) {
        file_sets::add(cx, call.target, &section)?;
    }
    let is_own_folder = cx.model()[call.target].directory == cx.current_directory();
    for section in &call.sections {
        let [as_given, absolute] = [as_written, in_source_dir]
            .map(|spell| cx.entry(list::join(section.items.iter().map(|item| spell(cx, item)))));
        let absolute = if cx.is_new(76) { absolute } else { as_given.clone() };
        let properties = &mut cx.model_mut()[call.target].properties;
        if section.is_for_self {
            properties.append("SOURCES", if is_own_folder { as_given } else { absolute.clone() });
        }
        if section.is_for_users {
            properties.append("INTERFACE_SOURCES", absolute);
        }
    }
    Ok(())
}

/// An empty name is the current source folder.
fn as_folder(cx: &Interpreter, item: &Value) -> Value {
    if item.is_empty() { format!("{}/", cx.source_dir()).into() } else { in_source_dir(cx, item) }
}

fn as_written(_: &Interpreter, item: &Value) -> Value {
    item.clone()
}

/// `options` are the keywords that may follow the target's name.
fn read<'a>(cx: &Interpreter, args: &'a [Arg], options: &[&str]) -> Result<Call<'a>> {
    let command = cx.command_name().text().to_lowercase();
    let [name, _, ..] = args else {
        bail!("`{command}` needs a target, and PUBLIC, PRIVATE or INTERFACE")
    };
    let id = cx.target_to_change(name)?;
    let (target, is_sources) = (&cx.model()[id], command == "target_sources");
    if target.kind == TargetKind::Utility && !is_sources {
        bail!("the custom target `{name}` compiles and links nothing");
    }
    let mut call = Call { target: id, is_before: false, is_system: false, sections: Vec::new() };
    let mut rest = &args[1..];
    while let [word, after @ ..] = rest
        && options.iter().any(|option| word == option)
    {
        call.is_before |= word == "BEFORE";
        call.is_system |= word == "SYSTEM";
        rest = after;
    }
    let is_scope = |word: &Arg| matches!(&word[..], b"PUBLIC" | b"PRIVATE" | b"INTERFACE");
    while let [scope, after @ ..] = rest {
        if !is_scope(scope) {
            let error = Error::new(format!("`{command}` does not take `{scope}` here"));
            return Err(error.help("put PUBLIC, PRIVATE or INTERFACE before the items"));
        }
        let items;
        (items, rest) = after.split_at(after.iter().position(is_scope).unwrap_or(after.len()));
        let is_for_self = scope != "INTERFACE";
        let builds_nothing =
            target.is_imported() || target.kind == TargetKind::Interface && !is_sources;
        if is_for_self && builds_nothing && !items.is_empty() {
            let error = Error::new(format!(
                "`{name}` is not compiled here, so {scope} means nothing for it"
            ));
            return Err(error.help("use INTERFACE"));
        }
        call.sections.push(Section { is_for_self, is_for_users: scope != "PRIVATE", items });
    }
    Ok(call)
}

impl Call<'_> {
    fn apply(
        &self,
        cx: &mut Interpreter,
        property: &str,
        spell: impl Fn(&Interpreter, &Value) -> Value,
    ) -> Result<()> {
        for section in &self.sections {
            let entry = cx.entry(list::join(section.items.iter().map(|item| spell(cx, item))));
            let properties = &mut cx.model_mut()[self.target].properties;
            let mut add = |name: &str| {
                if self.is_before {
                    properties.prepend(name, entry.clone());
                } else {
                    properties.append(name, entry.clone());
                }
            };
            if section.is_for_self {
                add(property);
            }
            if section.is_for_users {
                add(&format!("INTERFACE_{property}"));
            }
        }
        Ok(())
    }
}
