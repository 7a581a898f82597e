//! Subfolders, and the settings that a folder gives its targets.

use super::arguments::in_source_dir;
use crate::error::{Error, Result};
use crate::interpreter::Interpreter;
use crate::symbol::Arg;
use crate::value::{self, Value};
use crate::{bail, list, paths};

/// The properties that a subfolder starts with.
const INHERITED: &[&str] = &[
    "COMPILE_DEFINITIONS",
    "COMPILE_OPTIONS",
    "IMPLICIT_DEPENDS_INCLUDE_TRANSFORM",
    "INCLUDE_DIRECTORIES",
    "INCLUDE_REGULAR_EXPRESSION",
    "LABELS",
    "LINK_DIRECTORIES",
    "LINK_LIBRARIES",
    "LINK_OPTIONS",
    "SYSTEM",
];

/// The binary folders that are taken, each with its source folder.
#[derive(Default)]
struct BinaryFolders(rustc_hash::FxHashMap<Value, Value>);

pub fn add_subdirectory(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((source, rest)) = args.split_first() else {
        bail!("`add_subdirectory` needs a folder")
    };
    let is_keyword = |word: &&Arg| matches!(&word[..], b"EXCLUDE_FROM_ALL" | b"SYSTEM");
    let (keywords, others): (Vec<&Arg>, Vec<&Arg>) = rest.iter().partition(is_keyword);
    let source = paths::absolute(source, cx.source_dir());
    let binary = match others[..] {
        [binary] if !binary.is_empty() => paths::absolute(binary, cx.binary_dir()),
        [] | [_] => match source.path().strip_prefix(cx.source_dir().path()) {
            Ok(below) => paths::absolute(&Value::from(below), cx.binary_dir()),
            Err(_) => {
                let error = Error::new(format!("{source} lies outside {}", cx.source_dir()));
                return Err(error.help("give its binary folder as a second argument"));
            }
        },
        _ => bail!("`add_subdirectory` takes one source folder and one binary folder"),
    };
    let file = source.path().join("CMakeLists.txt");
    if !file.is_file() {
        cx.consult(&file);
        if source.path().is_dir() {
            let error = Error::new(format!("{source} has no CMakeLists.txt"));
            return Err(error.help("if it is a submodule, run `git submodule update --init`"));
        }
        bail!("there is no folder {source}");
    }
    if let Some(other) = cx.state::<BinaryFolders>().0.insert(binary.clone(), source.clone()) {
        let error = Error::new(format!("{binary} is already the binary folder of {other}"));
        return Err(error.help("give this one another as a second argument"));
    }
    std::fs::create_dir_all(binary.path())
        .map_err(|cause| Error::io("make", binary.path(), cause))?;

    let parent = cx.current_directory();
    let prepare = |cx: &mut Interpreter| {
        let id = cx.current_directory();
        *cx.folder_mut() = cx.model().folder(parent).child();
        for name in INHERITED {
            if let Some(value) = cx.directory(parent).properties.get(name).cloned() {
                cx.directory_mut(id).properties.set(name, value);
            }
        }
        keywords.iter().for_each(|keyword| cx.directory_mut(id).properties.set(keyword, "TRUE"));
        Ok(())
    };
    cx.add_directory(source, binary, prepare).map(drop)
}

/// Its folders are read when the current one has ended.
pub fn subdirs(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let mut exclusion = "";
    for word in args.iter().filter(|word| *word != "PREORDER") {
        if word == "EXCLUDE_FROM_ALL" {
            exclusion = "EXCLUDE_FROM_ALL";
            continue;
        }
        let is_absolute = word.starts_with(b"/");
        let name = word.path().file_name().filter(|_| is_absolute).map(Value::from);
        let binary = name.unwrap_or_else(|| word.into());
        let call = format!("add_subdirectory([==[{word}]==] [==[{binary}]==] {exclusion})");
        let deferred =
            format!("cmake_language(DEFER CALL cmake_language EVAL CODE [===[{call}]===])");
        cx.evaluate(&deferred.into())?;
    }
    Ok(())
}

pub fn include_directories(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (is_before, args) = placement(cx, args, "CMAKE_INCLUDE_DIRECTORIES_BEFORE");
    let (mut folders, mut system, mut is_system) = (Vec::new(), Vec::new(), false);
    for word in args {
        if word == "SYSTEM" {
            is_system = true;
            continue;
        }
        if word.is_empty() {
            bail!("an include folder is empty");
        }
        let lines = word.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        for line in lines.filter(|line| !line.is_empty()) {
            let folder = if value::is_off(line) {
                line.into()
            } else {
                in_source_dir(cx, &paths::with_forward_slashes(line))
            };
            if is_system {
                system.push(cx.entry(&folder));
            }
            folders.push(folder);
        }
    }
    let entry = cx.entry(list::join(folders));
    add_to_list(cx, "INCLUDE_DIRECTORIES", entry.value.clone(), is_before);
    cx.folder_mut().system_includes.extend_from_slice(&system);
    // Unlike the folder's other settings, these reach the targets that it has already.
    for id in cx.folder_mut().targets.clone() {
        let target = &mut cx.model_mut()[id];
        if !target.compiles() {
            continue;
        }
        if is_before {
            target.properties.prepend("INCLUDE_DIRECTORIES", entry.clone());
        } else {
            target.properties.append("INCLUDE_DIRECTORIES", entry.clone());
        }
        target.system_includes.extend_from_slice(&system);
    }
    Ok(())
}

pub fn link_directories(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (is_before, args) = placement(cx, args, "CMAKE_LINK_DIRECTORIES_BEFORE");
    let folders = args.iter().map(|it| in_source_dir(cx, &paths::with_forward_slashes(it)));
    add_to_list(cx, "LINK_DIRECTORIES", list::join(folders), is_before);
    Ok(())
}

pub fn add_compile_definitions(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    add_to_list(cx, "COMPILE_DEFINITIONS", list::join(args), false);
    Ok(())
}

pub fn add_compile_options(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    add_to_list(cx, "COMPILE_OPTIONS", list::join(args), false);
    Ok(())
}

pub fn add_link_options(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    add_to_list(cx, "LINK_OPTIONS", list::join(args), false);
    Ok(())
}

pub fn add_definitions(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    for word in args.iter().filter(|word| !word.is_empty()) {
        match macro_of(word) {
            Some(definition) => add_to_list(cx, "COMPILE_DEFINITIONS", definition.into(), false),
            None => {
                let text: Vec<u8> =
                    word.iter().map(|it| if b"\r\n".contains(it) { b' ' } else { *it }).collect();
                let entry = cx.entry(text);
                cx.folder_mut().flags.push(entry);
            }
        }
    }
    Ok(())
}

pub fn remove_definitions(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let here = cx.current_directory();
    for word in args {
        if let Some(definition) = macro_of(word) {
            let properties = &mut cx.directory_mut(here).properties;
            if let Some(all) = properties.get("COMPILE_DEFINITIONS") {
                let kept = list::join(list::items(all).filter(|item| **item != *definition));
                properties.set("COMPILE_DEFINITIONS", kept);
            }
            continue;
        }
        for entry in &mut cx.folder_mut().flags {
            let (text, flag) = (format!(" {} ", entry.value), format!(" {word} "));
            entry.value = text.replace(&flag, " ").trim().into();
        }
    }
    Ok(())
}

/// Only the dependency scanner of Makefiles reads it.
pub fn include_regular_expression(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let ([pattern] | [pattern, _]) = args else {
        bail!("`include_regular_expression` takes one or two patterns")
    };
    cx.directory_mut(cx.current_directory()).properties.set("INCLUDE_REGULAR_EXPRESSION", pattern);
    Ok(())
}

/// Adds items to a list property of the current folder.
pub fn add_to_list(cx: &mut Interpreter, property: &str, items: Value, is_before: bool) {
    if items.is_empty() {
        return;
    }
    let (here, entry) = (cx.current_directory(), cx.entry(&items));
    let properties = &mut cx.directory_mut(here).properties;
    if is_before {
        let rest = properties.get(property).cloned().unwrap_or_default();
        properties.set(property, items);
        properties.append(property, &rest);
        cx.folder_mut().traced.prepend(property, entry);
    } else {
        properties.append(property, &items);
        cx.folder_mut().traced.append(property, entry);
    }
}

/// Whether the items go first, by their keyword or else by this variable, and the items.
fn placement<'a>(cx: &Interpreter, args: &'a [Arg], variable: &str) -> (bool, &'a [Arg]) {
    match args {
        [first, rest @ ..] if first == "BEFORE" || first == "AFTER" => (first == "BEFORE", rest),
        _ => (cx.is_on(variable), args),
    }
}

/// `NAME` or `NAME=value`, if the flag is `-D` and one of those.
fn macro_of(flag: &[u8]) -> Option<&[u8]> {
    let definition = flag.strip_prefix(b"-D").or(flag.strip_prefix(b"/D"))?;
    let name = definition.split(|byte| *byte == b'=').next()?;
    let is_name = name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    is_name.then_some(definition)
}
