//! `install`, in all its forms but those for targets.

use super::arguments::{Form, Parsed, check_permissions, folder_of_type, usual};
use super::rules::{self, InstalledExport, Options, What};
use super::targets;
use super::text::quote;
use crate::{Arg, Error, Interpreter, Result, Value, bail};

const FORMS: [&str; 9] = [
    "TARGETS",
    "FILES",
    "PROGRAMS",
    "DIRECTORY",
    "SCRIPT",
    "CODE",
    "EXPORT",
    "IMPORTED_RUNTIME_ARTIFACTS",
    "RUNTIME_DEPENDENCY_SET",
];

pub fn install(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((form, rest)) = args.split_first() else { return Ok(()) };
    match &form[..] {
        b"TARGETS" | b"IMPORTED_RUNTIME_ARTIFACTS" => targets::install(cx, rest, form != "TARGETS"),
        b"FILES" | b"PROGRAMS" => files(cx, rest, form == "PROGRAMS"),
        b"DIRECTORY" => folders(cx, rest),
        b"SCRIPT" | b"CODE" => code(cx, args),
        b"EXPORT" => export(cx, rest),
        b"RUNTIME_DEPENDENCY_SET" => targets::install_dependencies(cx, rest),
        b"PACKAGE_INFO" | b"EXPORT_ANDROID_MK" | b"SBOM" => {
            bail!("install({form}) is not supported")
        }
        _ => Err(Error::new(format!("`install` has no form `{form}`")).suggest(form, FORMS)),
    }
}

fn files(cx: &mut Interpreter, args: &[Arg], are_programs: bool) -> Result<()> {
    // Projects repeat the first keyword before each file.
    let flags = &[if are_programs { "PROGRAMS" } else { "FILES" }];
    let parsed = Form { flags, singles: &["TYPE", "RENAME"], ..Form::default() }.parse(args)?;
    if parsed.loose.is_empty() {
        return Ok(());
    }
    let (options, rename) = (placed(cx, &parsed)?, parsed.one("RENAME"));
    if rename.is_some() && parsed.loose.len() > 1 {
        bail!("RENAME takes one file, and there are {}", parsed.loose.len());
    }
    let files: Vec<Value> = parsed.loose.iter().map(|file| in_sources(cx, file)).collect();
    if let Some(folder) =
        files.iter().find(|file| file.path().is_dir() && !file.path().is_symlink())
    {
        return Err(Error::new(format!("{folder} is a folder")).help("use install(DIRECTORY)"));
    }
    rules::add(cx, options, What::Files { files, are_programs, rename });
    Ok(())
}

fn folders(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let form = Form {
        flags: &[
            "USE_SOURCE_PERMISSIONS",
            "MESSAGE_NEVER",
            "FILES_MATCHING",
            "EXCLUDE",
            "EXCLUDE_EMPTY_DIRECTORIES",
        ],
        singles: &["TYPE", "PATTERN", "REGEX"],
        lists: &["FILE_PERMISSIONS", "DIRECTORY_PERMISSIONS"],
        refused: &[],
    };
    let parsed = form.parse(args)?;
    // Here PERMISSIONS belongs to the pattern before it.
    let mut options = Options { permissions: Vec::new(), ..placed(cx, &parsed)? };
    if parsed.has("MESSAGE_NEVER") {
        options.message = Some("MESSAGE_NEVER".into());
    }
    let (mut general, mut patterns) = (String::new(), String::new());
    for (keyword, values) in &parsed.sections {
        let (name, to) = match &keyword[..] {
            b"FILE_PERMISSIONS" => ("PERMISSIONS".into(), &mut general),
            b"DIRECTORY_PERMISSIONS" => ("DIR_PERMISSIONS".into(), &mut general),
            b"USE_SOURCE_PERMISSIONS" | b"FILES_MATCHING" | b"EXCLUDE_EMPTY_DIRECTORIES" => {
                (keyword.clone(), &mut general)
            }
            b"PATTERN" | b"REGEX" | b"EXCLUDE" | b"PERMISSIONS" => (keyword.clone(), &mut patterns),
            _ => continue,
        };
        if keyword.ends_with(b"PERMISSIONS") {
            check_permissions(values)?;
        }
        to.push_str(&format!(" {name}"));
        to.extend(values.iter().map(|value| format!(" {}", quote(value))));
    }
    let folders = parsed.loose.iter().map(|folder| in_sources(cx, folder)).collect();
    rules::add(cx, options, What::Folders { folders, words: general + &patterns });
    Ok(())
}

fn code(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let form = Form { flags: &["ALL_COMPONENTS"], singles: &["SCRIPT", "CODE"], ..Form::default() };
    let parsed = form.parse(args)?;
    let mut options = parsed.options(&usual(cx))?;
    if parsed.has("ALL_COMPONENTS") {
        options.component = None;
    }
    for (keyword, values) in &parsed.sections {
        let what = match (&keyword[..], &values[..]) {
            (b"CODE", [text]) => What::Code(text.clone()),
            (b"SCRIPT", [file]) => What::Script(in_sources(cx, file)),
            (b"CODE" | b"SCRIPT", _) => bail!("{keyword} needs a value"),
            _ => continue,
        };
        rules::add(cx, options.clone(), what);
    }
    Ok(())
}

fn export(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((set, rest)) = args.split_first() else { bail!("install(EXPORT) needs a name") };
    let form = Form {
        // The first adds properties that only CMake 2.8 reads.
        flags: &["EXPORT_LINK_INTERFACE_LIBRARIES"],
        singles: &["NAMESPACE", "FILE", "CXX_MODULES_DIRECTORY"],
        refused: &["EXPORT_PACKAGE_DEPENDENCIES"],
        ..Form::default()
    };
    let parsed = form.parse_whole(rest)?;
    let file = parsed.one("FILE").unwrap_or_else(|| format!("{set}.cmake").into());
    if !file.ends_with(b".cmake") || file.iter().any(|byte| b":/\\".contains(byte)) {
        let error = Error::new(format!("`{file}` cannot be the name of an export file"));
        return Err(
            error.help("give FILE a name that ends in .cmake, and its folder as DESTINATION")
        );
    }
    let (options, namespace) = (placed(cx, &parsed)?, parsed.one("NAMESPACE").unwrap_or_default());
    rules::add(cx, options, What::Export(InstalledExport { set: set.into(), namespace, file }));
    Ok(())
}

/// The options of a form that must have a `DESTINATION` or a `TYPE`.
fn placed(cx: &Interpreter, parsed: &Parsed) -> Result<Options> {
    let mut options = parsed.options(&usual(cx))?;
    match (parsed.one("TYPE"), &options.destination) {
        (Some(kind), None) => options.destination = Some(folder_of_type(cx, &kind)?),
        (None, Some(_)) => {}
        (Some(_), Some(_)) => bail!("`install` takes either a TYPE or a DESTINATION"),
        (None, None) => bail!("`install` needs a DESTINATION"),
    }
    Ok(options)
}

/// A slash at the end stays, since it says that only a folder's contents are copied.
fn in_sources(cx: &Interpreter, path: &Value) -> Value {
    if path.starts_with(b"/") || path.starts_with(b"$<") {
        return path.clone();
    }
    [&cx.source_dir()[..], b"/", path].concat().into()
}
