//! Which folders a search visits, and in what order.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::listing;
use super::state::open_packages;
use crate::commands::system::places::{from_environment, join};
use crate::commands::text::lenient_integer;
use crate::{Interpreter, Value, legacy_path, list, paths, value};

/// A group of places that a keyword or a variable can turn off.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    PackageRoot,
    Variables,
    Environment,
    SystemEnvironment,
    Platform,
    InstallPrefix,
    Registry,
    SystemRegistry,
}

/// The keyword that turns each source off, and the variable that can.
const SWITCHES: [(Source, &str, &str); 8] = [
    (Source::PackageRoot, "NO_PACKAGE_ROOT_PATH", "CMAKE_FIND_USE_PACKAGE_ROOT_PATH"),
    (Source::Variables, "NO_CMAKE_PATH", "CMAKE_FIND_USE_CMAKE_PATH"),
    (Source::Environment, "NO_CMAKE_ENVIRONMENT_PATH", "CMAKE_FIND_USE_CMAKE_ENVIRONMENT_PATH"),
    (
        Source::SystemEnvironment,
        "NO_SYSTEM_ENVIRONMENT_PATH",
        "CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH",
    ),
    (Source::Platform, "NO_CMAKE_SYSTEM_PATH", "CMAKE_FIND_USE_CMAKE_SYSTEM_PATH"),
    (Source::InstallPrefix, "NO_CMAKE_INSTALL_PREFIX", "CMAKE_FIND_USE_INSTALL_PREFIX"),
    (Source::Registry, "NO_CMAKE_PACKAGE_REGISTRY", "CMAKE_FIND_USE_PACKAGE_REGISTRY"),
    (
        Source::SystemRegistry,
        "NO_CMAKE_SYSTEM_PACKAGE_REGISTRY",
        "CMAKE_FIND_USE_SYSTEM_PACKAGE_REGISTRY",
    ),
];

#[derive(Clone, Copy)]
enum Rooting {
    Both,
    Only,
    Never,
}

/// What a call says about where to search.
#[derive(Default)]
pub struct Route {
    pub hints: Vec<Value>,
    pub paths: Vec<Value>,
    pub suffixes: Vec<Value>,
    pub no_defaults: bool,
    off: Vec<Source>,
    rooting: Option<Rooting>,
}

pub const ROOT_VARIABLES: [&str; 4] =
    ["CMAKE_FIND_ROOT_PATH", "CMAKE_SYSROOT_COMPILE", "CMAKE_SYSROOT_LINK", "CMAKE_SYSROOT"];

impl Route {
    /// Says whether the word is one of the flags that steer a search.
    pub fn take_flag(&mut self, word: &[u8]) -> bool {
        match word {
            b"NO_DEFAULT_PATH" => self.no_defaults = true,
            b"CMAKE_FIND_ROOT_PATH_BOTH" => self.rooting = Some(Rooting::Both),
            b"ONLY_CMAKE_FIND_ROOT_PATH" => self.rooting = Some(Rooting::Only),
            b"NO_CMAKE_FIND_ROOT_PATH" => self.rooting = Some(Rooting::Never),
            _ => match SWITCHES.iter().find(|(_, keyword, _)| keyword.as_bytes() == word) {
                Some(&(source, ..)) => self.off.push(source),
                None => return false,
            },
        }
        true
    }

    pub fn add_suffix(&mut self, suffix: &[u8]) {
        let suffix = suffix.strip_prefix(b"/").unwrap_or(suffix);
        let suffix = suffix.strip_suffix(b"/").unwrap_or(suffix);
        if !suffix.is_empty() {
            self.suffixes.push(suffix.into());
        }
    }

    pub fn uses(&self, cx: &Interpreter, source: Source) -> bool {
        let variable = SWITCHES
            .iter()
            .find(|(known, ..)| *known == source)
            .and_then(|switch| cx.get(switch.2));
        let is_allowed = match (variable, source) {
            (Some(choice), _) => value::is_on(choice),
            (None, Source::Registry) => !cx.is_on("CMAKE_FIND_PACKAGE_NO_PACKAGE_REGISTRY"),
            (None, Source::SystemRegistry) => {
                !cx.is_on("CMAKE_FIND_PACKAGE_NO_SYSTEM_PACKAGE_REGISTRY")
            }
            (None, _) => true,
        };
        is_allowed && !self.no_defaults && !self.off.contains(&source)
    }

    /// `CMAKE_SYSTEM_PREFIX_PATH`, with or without the prefixes that the project installs to.
    pub fn platform_prefixes(&self, cx: &mut Interpreter) -> Vec<Value> {
        let mut prefixes = list::split(&cx.value("CMAKE_SYSTEM_PREFIX_PATH"));
        let were_added = !cx.is_on("CMAKE_FIND_NO_INSTALL_PREFIX");
        let is_wanted = self.uses(cx, Source::InstallPrefix);
        for kind in ["INSTALL", "STAGING"] {
            if is_wanted && !were_added && cx.get("CMAKE_FIND_USE_INSTALL_PREFIX").is_some() {
                prefixes.extend(list::split(&cx.value(format!("CMAKE_{kind}_PREFIX"))));
            } else if !is_wanted && were_added {
                // The same folder may also be there in its own right, as /usr/local is.
                let note =
                    |what| cx.value(format!("_CMAKE_SYSTEM_PREFIX_PATH_{kind}_PREFIX_{what}"));
                let (prefix, occurrence) = (note("VALUE"), lenient_integer(&note("COUNT")));
                let mut places = (0..prefixes.len()).filter(|&index| prefixes[index] == prefix);
                if let Some(index) =
                    usize::try_from(occurrence - 1).ok().and_then(|n| places.nth(n))
                {
                    prefixes.remove(index);
                }
            }
        }
        prefixes.iter().map(|prefix| in_source(cx, prefix)).collect()
    }

    /// Puts the folders below the roots of a cross build. `kind` is `LIBRARY`, for example.
    pub fn reroot(&self, cx: &mut Interpreter, kind: &str, folders: Vec<Value>) -> Vec<Value> {
        let roots: Vec<_> =
            ROOT_VARIABLES.iter().flat_map(|name| list::split(&cx.value(*name))).collect();
        let usual = match &cx.value(format!("CMAKE_FIND_ROOT_PATH_MODE_{kind}"))[..] {
            b"NEVER" => Rooting::Never,
            b"ONLY" => Rooting::Only,
            _ => Rooting::Both,
        };
        let rooting = self.rooting.unwrap_or(usual);
        if roots.is_empty() || matches!(rooting, Rooting::Never) {
            return folders;
        }
        let staging = cx.value("CMAKE_STAGING_PREFIX");
        let is_below =
            |folder: &Value, top: &Value| !top.is_empty() && folder.path().starts_with(top.path());
        let mut rooted = Vec::new();
        for root in &roots {
            let root = in_working(cx, root);
            for folder in &folders {
                if is_below(folder, &root) || is_below(folder, &staging) {
                    rooted.push(folder.clone());
                } else {
                    rooted
                        .push(paths::absolute(folder.strip_prefix(b"/").unwrap_or(folder), &root));
                }
            }
        }
        if matches!(rooting, Rooting::Both) {
            rooted.extend(folders);
        }
        without_repeats(rooted)
    }
}

pub fn without_repeats(mut folders: Vec<Value>) -> Vec<Value> {
    let mut seen = FxHashSet::default();
    folders.retain(|folder| seen.insert(folder.clone()));
    folders
}

pub fn in_source(cx: &mut Interpreter, path: &[u8]) -> Value {
    let path = legacy_path::tidy(cx, path);
    paths::absolute(&path, cx.source_dir())
}

pub fn in_working(cx: &mut Interpreter, path: &[u8]) -> Value {
    let path = legacy_path::tidy(cx, path);
    paths::absolute(&path, cx.working_dir())
}

pub fn of_variable(cx: &mut Interpreter, name: &str) -> Vec<Value> {
    list::split(&cx.value(name)).iter().map(|path| in_source(cx, path)).collect()
}

pub fn of_environment(cx: &mut Interpreter, name: impl AsRef<[u8]>) -> Vec<Value> {
    from_environment(cx, name).iter().map(|path| in_working(cx, path)).collect()
}

/// The `<Name>_ROOT` prefixes of the packages being found, the innermost first.
pub fn package_roots(cx: &Interpreter) -> Vec<Value> {
    open_packages(cx).iter().rev().flat_map(|package| package.roots.clone()).collect()
}

/// The folders of `CMAKE_IGNORE_PATH` or `CMAKE_IGNORE_PREFIX_PATH`, and of their system forms.
pub fn ignored(cx: &mut Interpreter, kind: &str) -> Vec<Value> {
    let names = [format!("CMAKE_SYSTEM_IGNORE_{kind}"), format!("CMAKE_IGNORE_{kind}")];
    names.iter().flat_map(|name| of_variable(cx, name)).collect()
}

/// The folders of `HINTS` or `PATHS`, where `/*` stands for every subfolder.
pub fn of_arguments(cx: &mut Interpreter, given: &[Value]) -> Vec<Value> {
    let mut folders = Vec::new();
    for path in given.iter().filter(|path| !path.is_empty() && !path.starts_with(b"[HKEY_")) {
        let path = legacy_path::tidy(cx, path);
        let path = join(cx.source_dir(), &path);
        expand(cx, &path, &mut folders);
    }
    folders
}

fn expand(cx: &mut Interpreter, path: &[u8], folders: &mut Vec<Value>) {
    let Some((parent, rest)) = path.split_once_str("/*") else {
        return folders.push(paths::absolute(path, b"/"));
    };
    let parent = Value::from(parent);
    for name in listing::subfolders(cx, &parent).iter() {
        let child = join(&parent, name);
        // A name that starts with a star would be expanded for ever.
        if !name.starts_with(b"*") && child.path().is_dir() {
            expand(cx, &[&child, rest].concat(), folders);
        }
    }
}
