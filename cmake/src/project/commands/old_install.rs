//! `install_files`, `install_programs` and `install_targets`, which `install` has replaced.

use crate::regex::Regex;
use crate::{Arg, Error, Interpreter, Result, Value, bail, paths, pure_path};

pub fn install_files(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let files = match args {
        [_, keyword, files @ ..] if keyword == "FILES" => files.iter().map(Value::from).collect(),
        [_, pattern] => matching(cx, pattern)?,
        [_, suffix, files @ ..] => {
            let stem = |file| pure_path::without_extension(file, pure_path::Dot::Last);
            files.iter().map(|file| [stem(&file[..]), &suffix[..]].concat().into()).collect()
        }
        _ => bail!("`install_files` needs a folder and files"),
    };
    install_located(cx, "FILES", files, &args[0])
}

pub fn install_programs(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let files = match args {
        [_, keyword, files @ ..] if keyword == "FILES" => files.iter().map(Value::from).collect(),
        [_, pattern] => matching(cx, pattern)?,
        [_, _, _, ..] => args[1..].iter().map(Value::from).collect(),
        _ => bail!("`install_programs` needs a folder and programs"),
    };
    install_located(cx, "PROGRAMS", files, &args[0])
}

pub fn install_targets(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [folder, _, ..] = args else { bail!("`install_targets` needs a folder and targets") };
    let mut names = args[1..].iter();
    while let Some(name) = names.next() {
        // Only Windows has such files.
        if name == "RUNTIME_DIRECTORY" {
            names.next();
            continue;
        }
        let properties = &cx.model()[cx.require_target(name)?].properties;
        let [before, after] =
            ["PRE_INSTALL_SCRIPT", "POST_INSTALL_SCRIPT"].map(|it| properties.filled(it));
        install_script(cx, before)?;
        install(cx, "TARGETS", vec![name.into()], folder)?;
        install_script(cx, after)?;
    }
    Ok(())
}

fn install_script(cx: &mut Interpreter, script: Option<Value>) -> Result<()> {
    script.map_or(Ok(()), |script| cx.call("install", &["SCRIPT".into(), script.into()]))
}

/// The names in the current source folder that match.
fn matching(cx: &Interpreter, pattern: &Value) -> Result<Vec<Value>> {
    let regex = Regex::new(pattern).map_err(|cause| Error::new(format!("`{pattern}`: {cause}")))?;
    cx.consult(cx.source_dir().path());
    let entries = std::fs::read_dir(cx.source_dir().path()).into_iter().flatten().flatten();
    let files = entries.filter(|entry| entry.path().is_file());
    let mut names: Vec<Value> = files.map(|entry| Value::from(&*entry.file_name())).collect();
    names.retain(|name| regex.is_match(name));
    names.sort();
    Ok(names)
}

/// A file that is not among the sources is one that the build makes.
fn install_located(
    cx: &mut Interpreter,
    form: &str,
    names: Vec<Value>,
    folder: &Value,
) -> Result<()> {
    let locate = |name: Value| {
        let [made, source] =
            [cx.binary_dir(), cx.source_dir()].map(|it| paths::absolute(&name, it));
        if !made.path().exists() && source.path().exists() { source } else { made }
    };
    let files = names.into_iter().map(locate).collect();
    install(cx, form, files, folder)
}

/// The folder lies below the prefix, though it starts with a slash.
fn install(cx: &mut Interpreter, form: &str, items: Vec<Value>, folder: &Value) -> Result<()> {
    let below = pure_path::relative_part(folder);
    let destination = Value::from(if below.is_empty() { b"." } else { below });
    let words = [form.into()].into_iter().chain(items).chain(["DESTINATION".into(), destination]);
    cx.call("install", &words.map(Arg::from).collect::<Vec<_>>())
}
