//! What is said about a package that was not found.

use super::config::Outcome;
use super::request::{Need, Request};
use crate::{Category, Error, Interpreter, Result, Value, list};

pub fn not_found(cx: &mut Interpreter, request: &Request, outcome: &Outcome) -> Result<()> {
    let name = &request.name;
    if request.need == Need::Required {
        let error = error(cx, request, outcome);
        return Err(match &request.required_by {
            Some(variable) => {
                error.help(format!("the package is required because {variable} is on"))
            }
            None => error,
        });
    }
    if request.is_quiet {
        return Ok(());
    }
    if request.need == Need::Optional || (!request.uses_module && outcome.considered.is_empty()) {
        cx.status(format!("Could NOT find {name} (missing: {name}_DIR)"));
    } else if request.uses_config {
        let text = warning(cx, request, outcome);
        cx.warn(text);
    } else {
        cx.warn(format!("No \"Find{name}.cmake\" found in CMAKE_MODULE_PATH."));
        cx.diagnose(
            Category::Author,
            format!(
                "Find{name}.cmake must either be part of this project itself, in this case adjust \
             CMAKE_MODULE_PATH so that it points to the correct location inside its source tree.\n\
             Or it must be installed by a package which has already been found via \
             find_package().  In this case make sure that package has indeed been found and \
             adjust CMAKE_MODULE_PATH to contain the location where that package has installed \
             Find{name}.cmake.  This must be a location provided by that package.  This error in \
             general means that the buildsystem of this project is relying on a Find-module \
             without ensuring that it is actually available.\n"
            ),
        )?;
    }
    Ok(())
}

fn error(cx: &Interpreter, request: &Request, outcome: &Outcome) -> Error {
    let name = &request.name;
    if let Some(file) = &outcome.file {
        let reason = cx.value(request.variable("NOT_FOUND_MESSAGE"));
        let reason = if reason.is_empty() { "it gives no reason".into() } else { reason };
        return Error::new(format!("{file} says that {name} cannot be used: {reason}"));
    }
    if !request.uses_config {
        let error = Error::new(format!("cannot find the module Find{name}.cmake"));
        return error.help("add its folder to CMAKE_MODULE_PATH");
    }
    let version =
        request.version.as_ref().map(|version| format!(" {}", version.text)).unwrap_or_default();
    let mut error = Error::new(format!("cannot find the package {name}{version}"));
    for other in &outcome.considered {
        error =
            error.help(format!("{} (version {}) does not fit", other.file, other.version_text()));
    }
    let files = list::join_with(request.config_names(), b" or ");
    error.help(format!(
        "add its prefix to CMAKE_PREFIX_PATH, or set {name}_DIR to the folder that holds {files}"
    ))
}

/// In CMake's words, which tools look for.
fn warning(cx: &Interpreter, request: &Request, outcome: &Outcome) -> String {
    let name = &request.name;
    if let Some(file) = &outcome.file {
        let reason = cx.value(request.variable("NOT_FOUND_MESSAGE"));
        let reason = if reason.is_empty() {
            String::new()
        } else {
            format!(" Reason given by package: \n{reason}\n")
        };
        return format!(
            "Found package configuration file:\n  {file}\n\
             but it set {name}_FOUND to FALSE so package \"{name}\" is considered to be NOT \
             FOUND.{reason}"
        );
    }
    let version = request.version.as_ref();
    let range =
        if version.is_some_and(|version| version.highest.is_some()) { "range " } else { "" };
    let version = version.map(|version| version.text.clone()).unwrap_or_default();
    if !outcome.considered.is_empty() {
        let relation = if request.is_exact { "exactly matches" } else { "is compatible with" };
        let mut text = format!(
            "Could not find a configuration file for package \"{name}\" that {relation} \
             requested version {range}\"{version}\".\nThe following configuration files were \
             considered but not accepted:\n"
        );
        for (index, other) in outcome.considered.iter().enumerate() {
            if outcome.considered[..index].iter().all(|earlier| earlier.file != other.file) {
                let why = other
                    .version
                    .as_ref()
                    .map(|_| "The version found is not compatible with the version requested.");
                text += &format!(
                    "  {}, version: {}\n    {}\n",
                    other.file,
                    other.version_text(),
                    why.unwrap_or_default()
                );
            }
        }
        return text;
    }
    let version =
        if version.is_empty() { String::new() } else { format!(" (requested version {version})") };
    let files: Vec<Value> = [request.cps_names(), request.config_names()].concat();
    let files = list::join_with(files, b"\n  ");
    format!(
        "By not providing \"Find{name}.cmake\" in CMAKE_MODULE_PATH this project has asked CMake \
         to find a package configuration file provided by \"{name}\", but CMake did not find one.\n\
         Could not find a package configuration file provided by \"{name}\"{version} with any of \
         the following names:\n  {files}\n\
         Add the installation prefix of \"{name}\" to CMAKE_PREFIX_PATH or set \"{name}_DIR\" to \
         a directory containing one of the above files.  If \"{name}\" provides a separate \
         development package or SDK, be sure it has been installed."
    )
}

pub fn warn_of_no_module(cx: &mut Interpreter, request: &Request) -> Result<()> {
    let (name, files) = (&request.name, list::join_with(request.config_names(), b" or "));
    cx.diagnose(
        Category::Author,
        format!(
            "find_package called without either MODULE or CONFIG option and no Find{name}.cmake \
         module is in CMAKE_MODULE_PATH.  Add MODULE to exclusively request Module mode and fail \
         if Find{name}.cmake is missing.  Add CONFIG to exclusively request Config mode and \
         search for a package configuration file provided by {name} ({files}).\n(Variable \
         CMAKE_FIND_PACKAGE_WARN_NO_MODULE enabled this warning.)"
        ),
    )
}
