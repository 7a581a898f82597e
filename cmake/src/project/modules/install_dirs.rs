//! GNUInstallDirs.

use std::path::Path;

use super::calling::{is_true, mark_advanced};
use crate::{Arg, CacheType, Category, Interpreter, PolicyState, Result, Value, bail};

/// Each folder with what it holds and its usual place.
const INDEPENDENT: [(&str, &str, &str); 10] = [
    ("BINDIR", "Programs", "bin"),
    ("SBINDIR", "Programs for administrators", "sbin"),
    ("LIBEXECDIR", "Programs that other programs start", "libexec"),
    ("SYSCONFDIR", "Settings of one machine", "etc"),
    ("SHAREDSTATEDIR", "Changing data that machines share", "com"),
    ("LOCALSTATEDIR", "Changing data of one machine", "var"),
    ("LIBDIR", "Libraries", "lib"),
    ("INCLUDEDIR", "Headers", "include"),
    ("OLDINCLUDEDIR", "Headers for compilers other than GCC", "/usr/include"),
    ("DATAROOTDIR", "The root of data for any architecture", "share"),
];

/// Folders that follow another while their own entry is empty: the other, and the path below it.
const DEPENDENT: [(&str, &str, &str, &str); 6] = [
    ("DATADIR", "Data for any architecture", "DATAROOTDIR", ""),
    ("INFODIR", "Info pages", "DATAROOTDIR", "/info"),
    ("LOCALEDIR", "Translations", "DATAROOTDIR", "/locale"),
    ("MANDIR", "Manual pages", "DATAROOTDIR", "/man"),
    ("DOCDIR", "Documentation", "DATAROOTDIR", "/doc/"),
    ("RUNSTATEDIR", "Data of running programs", "LOCALSTATEDIR", "/run"),
];

const LAST_PREFIX: &str = "_GNUInstallDirs_LAST_CMAKE_INSTALL_PREFIX";

pub fn load(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("gnuinstalldirs_get_absolute_install_dir", get_absolute);
    let prefix = cx.value("CMAKE_INSTALL_PREFIX").to_string();
    let last_prefix = cx.get(LAST_PREFIX).map(Value::to_string).filter(|last| *last != prefix);
    warn_of_policies(cx, &prefix)?;
    for (folder, holds, usual) in INDEPENDENT {
        let name = format!("CMAKE_INSTALL_{folder}");
        let default = default_for(cx, folder, usual, &prefix);
        let last_default = last_prefix.as_ref().map(|last| default_for(cx, folder, usual, last));
        let cached = cx.cache_entry(&name).map(|entry| entry.value.to_string());
        let is_outdated = cached.is_some() && cached == last_default;
        if cx.get(&name).is_none() || is_outdated {
            let doc = format!("{holds} ({default})");
            cx.set_cache(&name, default, CacheType::Path, doc);
        }
        keep_relative(cx, &name, holds);
    }
    cx.set_cache(LAST_PREFIX, prefix.as_str(), CacheType::Internal, "The prefix of the last run");
    for (folder, holds, parent, below) in DEPENDENT {
        let name = format!("CMAKE_INSTALL_{folder}");
        if !is_true(cx, &name) {
            let project = if folder == "DOCDIR" { cx.value("PROJECT_NAME") } else { Value::EMPTY };
            let mut default =
                format!("{}{below}{project}", cx.value(format!("CMAKE_INSTALL_{parent}")));
            if let Some(opt) = optional_package(&prefix)
                && default == format!("/var{opt}/run")
            {
                default = format!("/var/run{opt}");
            }
            cx.define_cache(
                &name,
                "",
                CacheType::Path,
                format!("{holds} ({parent}{below})"),
                false,
            );
            cx.set(&name, default);
        }
        keep_relative(cx, &name, holds);
    }
    for folder in INDEPENDENT.map(|row| row.0).into_iter().chain(DEPENDENT.map(|row| row.0)) {
        let name = format!("CMAKE_INSTALL_{folder}");
        mark_advanced(cx, &name);
        let full = absolute(cx, &name, folder);
        cx.set(format!("CMAKE_INSTALL_FULL_{folder}"), full);
    }
    Ok(())
}

/// Gives a `-D` its type directly, since the usual way would make the path absolute.
fn keep_relative(cx: &mut Interpreter, name: &str, doc: &str) {
    if let Some(entry) = cx.cache_entry_mut(name)
        && entry.kind == CacheType::Uninitialized
    {
        (entry.kind, entry.doc) = (CacheType::Path, doc.into());
    }
}

fn warn_of_policies(cx: &mut Interpreter, prefix: &str) -> Result<()> {
    let is_special = prefix == "/" || is_usr(prefix) || optional_package(prefix).is_some();
    for (policy, applies) in [(192, is_special), (193, prefix == "/")] {
        let is_wanted = cx.is_on(format!("CMAKE_POLICY_WARNING_CMP{policy:04}"));
        if applies && is_wanted && cx.policy(policy) == PolicyState::Warn {
            cx.warn_policy(policy, "", "")?;
        }
    }
    Ok(())
}

fn is_usr(prefix: &str) -> bool {
    matches!(prefix, "/usr" | "/usr/")
}

/// The prefix, if it is a package's own folder in `/opt`.
fn optional_package(prefix: &str) -> Option<&str> {
    let is_homebrew = Path::new(prefix).starts_with("/opt/homebrew");
    Some(prefix).filter(|_| prefix.starts_with("/opt/") && !is_homebrew)
}

fn belongs_to_machine(folder: &str) -> bool {
    matches!(folder, "SYSCONFDIR" | "LOCALSTATEDIR" | "RUNSTATEDIR")
}

/// Where a folder of the machine lies, if the prefix puts it outside itself.
fn outside_prefix(path: &str, prefix: &str) -> Option<String> {
    if prefix == "/" || is_usr(prefix) {
        return Some(format!("/{path}"));
    }
    optional_package(prefix).map(|opt| format!("/{path}{opt}"))
}

fn default_for(cx: &Interpreter, folder: &str, usual: &str, prefix: &str) -> String {
    let path = if folder == "LIBDIR" { library_folder(cx, prefix) } else { usual.to_owned() };
    if belongs_to_machine(folder) {
        let is_absolute = cx.is_new(192) && prefix != "/";
        return outside_prefix(&path, prefix).filter(|_| is_absolute).unwrap_or(path);
    }
    if prefix == "/" && cx.is_new(193) && !path.starts_with('/') {
        return format!("usr/{path}");
    }
    path
}

/// The name that this distribution gives to the folder of libraries.
fn library_folder(cx: &Interpreter, prefix: &str) -> String {
    let is_prefix = |name| cx.env(name).is_some_and(|it| it.path() == Path::new(prefix));
    let is_conda =
        is_prefix("CONDA_PREFIX") || (cx.env("CONDA_BUILD").is_some() && is_prefix("PREFIX"));
    let exists = |file| Path::new(file).exists();
    let is_native =
        cx.value("CMAKE_SYSTEM_NAME") == "Linux" && !is_true(cx, "CMAKE_CROSSCOMPILING");
    if !is_native || is_conda || exists("/etc/alpine-release") || exists("/etc/arch-release") {
        return "lib".into();
    }
    if exists("/etc/debian_version") {
        let architecture = cx.value("CMAKE_LIBRARY_ARCHITECTURE");
        let is_multiarch = is_usr(prefix) && !architecture.is_empty();
        return if is_multiarch { format!("lib/{architecture}") } else { "lib".into() };
    }
    if cx.value("CMAKE_SIZEOF_VOID_P") == "8" { "lib64" } else { "lib" }.into()
}

fn absolute(cx: &mut Interpreter, variable: &str, folder: &str) -> String {
    let path = cx.value(variable).to_string();
    let prefix = cx.value("CMAKE_INSTALL_PREFIX").to_string();
    if path.starts_with(['/', '~']) {
        return path;
    }
    if let Some(outside) = outside_prefix(&path, &prefix).filter(|_| belongs_to_machine(folder)) {
        return outside;
    }
    if prefix != "/" {
        return format!("{prefix}/{path}");
    }
    if path.starts_with("usr/") {
        return format!("/{path}");
    }
    if !cx.is_new(193) {
        cx.set(variable, format!("usr/{path}"));
    }
    format!("/usr/{path}")
}

fn get_absolute(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [result, variable, rest @ ..] = args else {
        bail!("`GNUInstallDirs_get_absolute_install_dir` takes two variables and a kind of folder")
    };
    if rest.is_empty() {
        let text = "GNUInstallDirs_get_absolute_install_dir has no third argument, so the \
            variable `dir` gives the kind of folder.";
        cx.diagnose(Category::Author, text)?;
    }
    let folder = rest.first().map_or_else(|| cx.value("dir"), Value::from);
    let path = absolute(cx, &variable.text(), &folder.text());
    cx.set(result, path);
    Ok(())
}
