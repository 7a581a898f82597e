//! What a run leaves behind that the build needs, and what it installs.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_cmake::project::model::TargetKind;

use super::declared::Declared;
use super::installs::What;
use crate::import::effects::{Effects, installed};
use crate::lexical;

/// What CMake writes for itself, and the sources that it fetches.
const CMAKES_OWN: &[&str] = &[
    "CMakeFiles",
    "CMakeCache.txt",
    "DartConfiguration.tcl",
    "Testing",
    "_deps",
    "compile_commands.json",
];
/// A manifest makes a folder by writing a file into it.
const PLACEHOLDER: &str = ".keep";

/// Makes [`Effects::files`] those that the project wrote, and gives its symlinks.
pub fn settle_files(
    effects: &mut Effects,
    declared: &Declared,
    build: &Utf8Path,
) -> io::Result<Vec<String>> {
    let mut files = std::mem::take(&mut effects.files);
    let is_needed = needed_files(effects, declared, build);
    files.retain(|name, _| is_needed(name));
    let (mut scripts, mut symlinks, mut empty) = (Vec::new(), Vec::new(), Vec::new());
    for path in walk(build, |_| true)? {
        let Some(name) = lexical::under(path.as_str(), build).filter(|it| is_needed(it)) else {
            continue;
        };
        if path.is_symlink() {
            symlinks.push(name.to_owned());
        } else if path.is_file() {
            files.insert(name.to_owned(), std::fs::read(&path)?);
            scripts.extend(is_executable(&path).then(|| name.to_owned()));
        } else if path.read_dir()?.next().is_none()
            && !(effects.tests.is_empty() && effects.commands.is_empty())
        {
            empty.push(path);
        }
    }
    for folder in empty.iter().chain(effects.tests.values().map(|test| &test.folder)) {
        let Some(name) = lexical::under(folder.as_str(), build) else { continue };
        let products = effects.links().map(|(_, link)| &link.files[0]);
        let mut made = files.keys().chain(effects.commands.keys()).chain(products);
        if !made.any(|file| Utf8Path::new(file).starts_with(name)) {
            files.insert(format!("{name}/{PLACEHOLDER}"), Vec::new());
        }
    }
    drop(is_needed);
    effects.scripts.extend(scripts);
    effects.scripts.retain(|name| files.contains_key(name));
    effects.files = files;
    Ok(symlinks)
}

/// Tells by its name whether the build may need a file. A program may read any of them, so only CMake's
/// own are left out, unless a command names them.
fn needed_files<'a>(
    effects: &'a Effects,
    declared: &'a Declared,
    build: &'a Utf8Path,
) -> impl Fn(&str) -> bool {
    let mut named: Vec<&str> = words(effects).collect();
    named.extend(effects.targets.values().flat_map(|it| it.sources.keys()).map(String::as_str));
    let mut folders: Vec<&str> = effects.compiles().flat_map(|compile| compile.folders()).collect();
    for rule in &declared.installs {
        match &rule.what {
            What::File { from, .. } if !installed::is_package_file(&rule.to) => named.push(from),
            What::Folder { from, .. } => folders.push(from),
            _ => {}
        }
    }
    named.retain(|word| word.contains(build.as_str()));
    folders.retain(|folder| lexical::under(folder, build).is_some());
    move |name: &str| {
        let path = build.join(name);
        let is_searched =
            !name.contains("CMakeFiles/") && folders.iter().any(|it| path.starts_with(it));
        let is_projects = is_searched || !name.split('/').any(|part| CMAKES_OWN.contains(&part));
        let is_named = named.iter().any(|word| word.contains(path.as_str()));
        let is_read = is_named || is_projects && !name.ends_with(".cmake");
        is_read
            && !effects.generates(path.as_str())
            && !name.starts_with(".offconf")
            && !name.starts_with(".cmake")
    }
}

/// All below a folder that `takes` the name of. Symlinks are not followed.
pub fn walk(folder: &Utf8Path, takes: impl Fn(&str) -> bool) -> io::Result<Vec<Utf8PathBuf>> {
    let (mut found, mut waiting) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for entry in folder.read_dir_utf8()? {
            let entry = entry?;
            if takes(entry.file_name()) {
                waiting.extend(entry.file_type()?.is_dir().then(|| entry.path().to_owned()));
                found.push(entry.into_path());
            }
        }
    }
    found.sort();
    Ok(found)
}

pub fn is_executable(path: &Utf8Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o100 != 0)
}

/// A manifest puts libraries in `lib` and programs in `bin`, unless something may look for them.
pub fn counts_on_places(effects: &Effects, declared: &Declared, build: &Utf8Path) -> bool {
    let mut texts = effects.files.values().map(|bytes| String::from_utf8_lossy(bytes));
    !effects.commands.is_empty()
        || !effects.tests.is_empty()
        || declared.targets.iter().any(|it| !it.has_usual_place || it.kind == TargetKind::Module)
        || words(effects).any(|word| word.contains(build.as_str()))
        || texts.any(|text| text.contains(build.as_str()))
}

pub fn installed(
    declared: &Declared,
    effects: &Effects,
    build: &Utf8Path,
) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    for rule in &declared.installs {
        let to = lexical::tidy(&declared.prefix.join(&rule.to));
        match &rule.what {
            What::Target(name) | What::NameLink(name) => {
                let link = declared
                    .target(name)
                    .and_then(|it| effects.targets.get(&it.name)?.link.as_ref());
                let Some(link) = link else { continue };
                let is_for_loader = |file: &str| {
                    link.names().next() == Some(file) || link.soname.as_deref() == Some(file)
                };
                for file in link
                    .names()
                    .filter(|it| is_for_loader(it) == matches!(rule.what, What::Target(_)))
                {
                    all.insert(to.join(file).into(), installed::BUILT.to_owned());
                }
            }
            What::File { from, is_program } if !installed::is_package_file(&rule.to) => {
                all.insert(to.to_string(), installed::file(&build.join(from), *is_program));
            }
            What::Folder { from, matching, excluding, .. } => {
                all.extend([installed::folder(&to, from.as_ref(), matching, excluding)]);
            }
            _ => {}
        }
    }
    all
}

/// The words of all commands, less the folders of headers.
fn words(effects: &Effects) -> impl Iterator<Item = &str> {
    let of_targets =
        effects.compiles().flat_map(|it| it.macros.values()).chain(effects.flag_words());
    let of_commands =
        effects.commands.values().flat_map(|step| step.words.iter().chain(&step.inputs));
    let of_tests =
        effects.tests.values().flat_map(|test| test.command.iter().chain(&test.environment));
    of_targets.chain(of_commands).chain(of_tests).map(String::as_str)
}
