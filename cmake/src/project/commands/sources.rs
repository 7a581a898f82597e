//! The properties of source files.

use super::arguments::with_properties;
use crate::error::{Error, Result};
use crate::interpreter::{DirectoryId, Interpreter};
use crate::project::model::Traced;
use crate::properties::Change;
use crate::symbol::Arg;
use crate::value::{self, Value};
use crate::{bail, list, paths};

/// The suffixes of sources, whichever languages are enabled.
const SUFFIXES: &[&str] = &[
    "c", "C", "c++", "cc", "cpp", "cxx", "cu", "mpp", "m", "M", "mm", "ixx", "cppm", "ccm", "cxxm",
    "c++m",
];

/// Some files, each in some folders.
pub struct Chosen {
    pub files: Vec<Value>,
    pub directories: Vec<DirectoryId>,
}

pub fn set_source_files_properties(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    // An old form names one of these right after the files.
    let is_old = |word: &Arg| {
        matches!(&word[..], b"GENERATED" | b"COMPILE_FLAGS" | b"OBJECT_DEPENDS" | b"PROPERTIES")
    };
    let mut args = args.to_vec();
    if let Some(at) = args.iter().position(is_old).filter(|at| args[*at] != "PROPERTIES") {
        if args[at] == "GENERATED" {
            args.insert(at + 1, "1".into());
        }
        args.retain(|word| word != "PROPERTIES");
        args.insert(at, "PROPERTIES".into());
    }
    if args.len() > 1 && args.iter().all(|word| word != "PROPERTIES") {
        return Ok(());
    }
    let (words, pairs) = with_properties(&args)?;
    let chosen = choose(cx, words)?;
    for [property, value] in pairs {
        chosen.change(cx, property, Change::Set, Some(value));
    }
    Ok(())
}

pub fn get_source_file_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [variable, words @ .., property] = args else {
        bail!("`get_source_file_property` takes a variable, a file and a property")
    };
    let value = choose(cx, words)?.get(cx, property)?;
    cx.set(variable, value.unwrap_or_else(|| "NOTFOUND".into()));
    Ok(())
}

pub fn aux_source_directory(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [folder, variable] = args else {
        bail!("`aux_source_directory` takes a folder and a variable")
    };
    let path = paths::absolute(folder, cx.source_dir());
    cx.consult(path.path());
    let entries = std::fs::read_dir(path.path()).into_iter().flatten().flatten();
    let mut found: Vec<Value> = entries
        .map(|entry| folder.path().join(entry.file_name()))
        .filter(|file| {
            file.extension().is_some_and(|suffix| SUFFIXES.iter().any(|it| suffix == *it))
        })
        .map(Value::from)
        .collect();
    found.sort();
    let before = Some(cx.value(variable)).filter(|before| !before.is_empty());
    cx.set(variable, list::join(before.into_iter().chain(found)));
    Ok(())
}

/// Reads files, and then the folders after `DIRECTORY` and `TARGET_DIRECTORY`.
pub fn choose(cx: &Interpreter, words: &[Arg]) -> Result<Chosen> {
    let mut chosen = Chosen { files: Vec::new(), directories: Vec::new() };
    let mut keyword = &b""[..];
    for word in words {
        match (&word[..], keyword) {
            (b"DIRECTORY" | b"TARGET_DIRECTORY", _) => keyword = word,
            (_, b"DIRECTORY") => chosen.directories.push(cx.find_directory(word)?),
            (_, b"TARGET_DIRECTORY") => {
                chosen.directories.push(cx.model()[cx.require_target(word)?].directory)
            }
            _ => chosen.files.push(with_suffix(cx, word)),
        }
    }
    if keyword.is_empty() {
        chosen.directories.push(cx.current_directory());
    } else if chosen.directories.is_empty() {
        bail!("{} needs a value", Value::from(keyword));
    } else {
        chosen.files.iter_mut().for_each(|file| *file = paths::absolute(file, cx.source_dir()));
    }
    chosen.directories.sort();
    chosen.directories.dedup();
    Ok(chosen)
}

/// Before policy CMP0115 a source's name may leave out its suffix.
fn with_suffix(cx: &Interpreter, name: &Value) -> Value {
    let exists = |name: &Value| cx.source_path(cx.current_directory(), name).path().exists();
    if cx.is_new(115) || name.path().extension().is_some() || exists(name) {
        return name.clone();
    }
    with_implied_suffixes(name).find(exists).unwrap_or_else(|| name.clone())
}

/// What such a name may stand for.
pub fn with_implied_suffixes(name: &Value) -> impl Iterator<Item = Value> {
    let suffixes = "c C c++ cc cpp cxx cu h hh h++ hpp hxx in txx".split(' ');
    suffixes.map(|suffix| [&name[..], b".", suffix.as_bytes()].concat().into())
}

pub fn properties_mut<'a>(cx: &'a mut Interpreter, id: DirectoryId, name: &[u8]) -> &'a mut Traced {
    let directory = cx.directory(id);
    let folders = [directory.source_dir.clone(), directory.binary_dir.clone()];
    &mut cx.model_mut().folder_mut(id).sources.find_or_add(name, folders.each_ref()).properties
}

impl Chosen {
    pub fn change(
        &self,
        cx: &mut Interpreter,
        property: &Value,
        change: Change,
        value: Option<&Value>,
    ) {
        for id in self.directories.iter().copied() {
            for file in &self.files {
                let entry = value.map(|value| cx.entry(value));
                properties_mut(cx, id, file).change(property, change, entry);
                if property == "GENERATED" && value.is_some_and(|value| value::is_on(value)) {
                    let path = cx.source_path(id, file);
                    cx.model_mut().generated.insert(path);
                }
            }
        }
    }

    pub fn get(&self, cx: &Interpreter, property: &Value) -> Result<Option<Value>> {
        let ([name], [id]) = (&self.files[..], &self.directories[..]) else {
            return Err(Error::new("a property is read from one source file, in one folder"));
        };
        Ok(source_property(cx, *id, name, property))
    }
}

pub fn source_property(
    cx: &Interpreter,
    id: DirectoryId,
    name: &Value,
    property: &Value,
) -> Option<Value> {
    let own = cx.source_file(id, name).and_then(|file| file.properties.get(property));
    match &property[..] {
        b"LOCATION" => Some(cx.source_path(id, name)),
        b"GENERATED" => {
            let is_marked = own.is_some_and(|it| value::is_on(&it));
            let is_elsewhere = || cx.model().generated.contains(&cx.source_path(id, name));
            Some((is_marked || cx.is_new(163) && is_elsewhere()).into())
        }
        b"LANGUAGE" => own.or_else(|| cx.language_of_suffix(id, name)),
        _ => own.or_else(|| cx.inherited_property("SOURCE", id, property)),
    }
}
