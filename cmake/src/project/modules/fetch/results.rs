//! What is known of content once it is there, and how `find_package` is led to it.

use crate::project::modules::calling::write;
use crate::project::modules::options::{Signature, flattened};
use crate::{Arg, Interpreter, Result, Value, bail};

/// Each result, with the ending of the global property that holds it. Package managers set these too.
const RESULTS: [(&str, &str); 3] =
    [("SOURCE_DIR", "sourceDir"), ("BINARY_DIR", "binaryDir"), ("POPULATED", "populated")];

pub fn name_and_rest<'a>(cx: &Interpreter, args: &'a [Arg]) -> Result<(String, &'a [Arg])> {
    match args.split_first() {
        Some((name, rest)) if !name.is_empty() => Ok((name.to_string(), rest)),
        _ => bail!("`{}` needs the name of the content", cx.command_name()),
    }
}

/// Makes later calls of `find_package` succeed, after running `code`.
pub fn redirect(cx: &Interpreter, name: &str, code: &str) -> Result<()> {
    let (folder, lower) = (cx.value("CMAKE_FIND_PACKAGE_REDIRECTS_DIR"), name.to_lowercase());
    let extras = [format!("{lower}-extra"), format!("{name}Extra")];
    let extras = extras
        .map(|file| format!("include(\"${{CMAKE_CURRENT_LIST_DIR}}/{file}.cmake\" OPTIONAL)\n"));
    let any_version = "set(PACKAGE_VERSION_COMPATIBLE TRUE)\nset(PACKAGE_VERSION_EXACT TRUE)\n";
    for (ending, other_ending, text) in [
        ("config", "Config", format!("{code}{}", extras.concat())),
        ("config-version", "ConfigVersion", any_version.to_owned()),
    ] {
        let files = [
            format!("{folder}/{lower}-{ending}.cmake"),
            format!("{folder}/{name}{other_ending}.cmake"),
        ];
        let files = files.map(Value::from);
        if !folder.is_empty() && !files.iter().any(|file| file.path().exists()) {
            write(cx, &files[0], &text)?;
        }
    }
    Ok(())
}

fn property(name: &str, ending: &str) -> String {
    format!("_FetchContent_{}_{ending}", name.to_lowercase())
}

pub fn is_populated(cx: &Interpreter, name: &str) -> bool {
    cx.global_properties.get(property(name, "populated")).is_some()
}

pub fn record(cx: &mut Interpreter, name: &str, source_dir: &Value, binary_dir: &Value) {
    for ((_, ending), value) in RESULTS.iter().zip([source_dir, binary_dir, &"TRUE".into()]) {
        cx.global_properties.set(property(name, ending), value);
    }
}

fn set_result(cx: &mut Interpreter, name: &str, ending: &str, variable: &Value) {
    let value =
        cx.global_properties.get(property(name, ending)).filter(|it| !it.is_empty()).cloned();
    match (ending, value) {
        ("populated", value) => cx.set(variable, if value.is_some() { "True" } else { "0" }),
        (_, Some(folder)) => cx.set(variable, folder),
        (_, None) => {}
    }
}

pub fn set_results(cx: &mut Interpreter, name: &str) {
    for (result, ending) in RESULTS {
        set_result(cx, name, ending, &format!("{}_{result}", name.to_lowercase()).into());
    }
}

pub fn get_properties(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (name, rest) = name_and_rest(cx, args)?;
    let signature = Signature { flags: "", singles: "SOURCE_DIR BINARY_DIR POPULATED", lists: "" };
    let options = signature.parse(flattened(rest));
    if RESULTS.iter().all(|(result, _)| options.value(result).is_none()) {
        set_results(cx, &name);
    }
    for (result, ending) in RESULTS {
        if let Some(variable) = options.value(result) {
            set_result(cx, &name, ending, variable);
        }
    }
    Ok(())
}

pub fn set_populated(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (name, rest) = name_and_rest(cx, args)?;
    let signature = Signature { flags: "", singles: "SOURCE_DIR BINARY_DIR", lists: "" };
    let options = signature.parse_all("FetchContent_SetPopulated", rest)?;
    let folder = |keyword| options.value(keyword).cloned().unwrap_or_default();
    record(cx, &name, &folder("SOURCE_DIR"), &folder("BINARY_DIR"));
    Ok(())
}
