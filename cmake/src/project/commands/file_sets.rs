//! `target_sources(FILE_SET)`.

use super::arguments::{Section, in_source_dir};
use crate::error::{Error, Result};
use crate::interpreter::Interpreter;
use crate::project::model::{FileSet, TargetId, TargetKind};
use crate::symbol::Arg;
use crate::value::Value;
use crate::{bail, list};

#[derive(Default)]
struct Given {
    kind: Option<Value>,
    folders: Vec<Value>,
    files: Vec<Value>,
}

pub fn add(cx: &mut Interpreter, id: TargetId, section: &Section) -> Result<()> {
    if cx.model()[id].kind == TargetKind::Utility {
        bail!("a custom target cannot have a file set");
    }
    for words in section.items.split(|word| word == "FILE_SET").skip(1) {
        let Some((name, rest)) = words.split_first() else { bail!("FILE_SET needs a name") };
        add_one(cx, id, section, name, read(cx, rest)?)?;
    }
    Ok(())
}

fn read(cx: &Interpreter, words: &[Arg]) -> Result<Given> {
    let (mut given, mut keyword) = (Given::default(), &b""[..]);
    for word in words {
        match (&word[..], keyword) {
            (b"TYPE" | b"BASE_DIRS" | b"FILES", _) => keyword = word,
            (_, b"TYPE") if given.kind.is_none() => given.kind = Some(word.into()),
            (_, b"BASE_DIRS") => given.folders.push(in_source_dir(cx, word)),
            (_, b"FILES") => given.files.push(in_source_dir(cx, word)),
            _ => {
                let error = Error::new(format!("FILE_SET does not take `{word}` here"));
                return Err(error.suggest(word, ["TYPE", "BASE_DIRS", "FILES"]));
            }
        }
    }
    Ok(given)
}

fn add_one(
    cx: &mut Interpreter,
    id: TargetId,
    section: &Section,
    name: &Value,
    mut given: Given,
) -> Result<()> {
    let Section { is_for_self, is_for_users, .. } = *section;
    let set = FileSet { name: name.clone(), is_for_self, is_for_users };
    match cx.model()[id].file_sets.iter().find(|known| known.name == *name) {
        Some(known) if (known.is_for_self, known.is_for_users) != (is_for_self, is_for_users) => {
            bail!("the file set `{name}` was made with another of PUBLIC, PRIVATE and INTERFACE")
        }
        Some(_) => {}
        None => {
            check_new(name, given.kind.as_ref())?;
            if given.folders.is_empty() {
                given.folders.push(cx.source_dir().clone());
            }
            cx.model_mut()[id].file_sets.push(set.clone());
        }
    }
    let includes = given.folders.iter().flat_map(list::values);
    let includes =
        cx.entry(list::join(includes.map(|it| [b"$<BUILD_INTERFACE:", &it[..], b">"].concat())));
    let (folders, files) = (cx.entry(list::join(given.folders)), cx.entry(list::join(given.files)));
    let properties = &mut cx.model_mut()[id].properties;
    properties.append(set.folders_property(), folders);
    properties.append(set.files_property(), files);
    if is_for_self {
        properties.append("INCLUDE_DIRECTORIES", includes.clone());
    }
    if is_for_users {
        properties.append("INTERFACE_INCLUDE_DIRECTORIES", includes);
    }
    Ok(())
}

fn check_new(name: &Value, kind: Option<&Value>) -> Result<()> {
    let is_default = name.first().is_some_and(u8::is_ascii_uppercase);
    let Some(kind) = kind.or(is_default.then_some(name)) else {
        bail!("the new file set `{name}` needs a TYPE")
    };
    if kind != "HEADERS" {
        let error = Error::new(format!("file sets of the type `{kind}` are not supported"));
        return Err(error.help("offconf builds those of the type HEADERS"));
    }
    let is_plain = name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    if name != kind && (is_default || name.starts_with(b"_") || !is_plain) {
        let error = Error::new(format!("`{name}` cannot be the name of a file set"));
        return Err(
            error.help("start with a small letter or a digit, and use letters, digits and `_`")
        );
    }
    Ok(())
}
