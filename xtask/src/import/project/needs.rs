//! What a run leaves behind that the build needs, and what it installs.

use std::collections::BTreeMap;
use std::io;

use camino::Utf8Path;
use offconf_cmake::project::model::TargetKind;

use super::declared::Declared;
use super::installs::What;
use crate::import::effects::{Effects, installed};

/// Files with these endings lie in header folders by chance.
const NO_HEADERS: &[&str] =
    &["cmake", "txt", "pc", "json", "log", "tcl", "yaml", "cfg", "py", "sh", "in"];

/// The files written at configure time that some command reads, or that are installed.
pub fn files(
    effects: &Effects,
    declared: &Declared,
    build: &Utf8Path,
) -> io::Result<BTreeMap<String, Vec<u8>>> {
    let words =
        words(effects).chain(declared.installs.iter().filter_map(|rule| match &rule.what {
            What::File { from, .. } if !installed::is_package_file(&rule.to) => Some(from.as_str()),
            _ => None,
        }));
    let mut named: Vec<&str> = words.filter(|word| word.contains(build.as_str())).collect();
    named.extend(
        effects.targets.values().flat_map(|target| target.sources.keys()).map(String::as_str),
    );
    let compiles = effects.targets.values().flat_map(|target| target.sources.values());
    let mut folders: Vec<&str> = compiles.flat_map(|compile| compile.folders()).collect();
    folders.extend(declared.installs.iter().filter_map(|rule| match &rule.what {
        What::Folder { from, .. } => Some(from.as_str()),
        _ => None,
    }));
    folders.retain(|folder| folder.starts_with(build.as_str()));
    folders.sort_unstable();
    folders.dedup();
    let is_needed = |name: &str| {
        let path = build.join(name);
        let could_be_header =
            !name.contains("CMakeFiles/") && !NO_HEADERS.contains(&path.extension().unwrap_or("h"));
        let is_made =
            effects.commands.values().any(|step| step.outputs.contains(&path.to_string()));
        let is_read = named.iter().any(|word| word.contains(path.as_str()))
            || could_be_header && folders.iter().any(|folder| path.starts_with(folder));
        is_read && !is_made && !name.starts_with('.') && name != "compile_commands.json"
    };
    let mut files = effects.files.clone();
    files.retain(|name, _| is_needed(name));
    let mut waiting = vec![build.to_owned()];
    while let Some(folder) = waiting.pop() {
        for entry in folder.read_dir_utf8()? {
            let entry = entry?;
            let name = entry.path().strip_prefix(build).unwrap_or(entry.path()).as_str();
            if entry.file_type()?.is_dir() {
                waiting.push(entry.into_path());
            } else if is_needed(name) && entry.path().is_file() {
                files.insert(name.to_owned(), std::fs::read(entry.path())?);
            }
        }
    }
    Ok(files)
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
                    all.insert(rule.to.join(file).into(), installed::BUILT.to_owned());
                }
            }
            What::File { from, is_program } if !installed::is_package_file(&rule.to) => {
                all.insert(rule.to.to_string(), installed::file(&build.join(from), *is_program));
            }
            What::Folder { from, matching, excluding } => {
                all.extend([installed::folder(&rule.to, from.as_ref(), matching, excluding)]);
            }
            _ => {}
        }
    }
    all
}

/// The words of all commands, less the folders of headers.
fn words(effects: &Effects) -> impl Iterator<Item = &str> {
    let of_targets = effects.targets.values().flat_map(|target| {
        let compiles = target.sources.values();
        let flags = compiles
            .clone()
            .flat_map(|it| &it.flags)
            .chain(target.link.iter().flat_map(|it| &it.flags));
        compiles.flat_map(|it| it.macros.values()).chain(flags.flat_map(|flag| &flag.words))
    });
    let of_commands =
        effects.commands.values().flat_map(|step| step.words.iter().chain(&step.inputs));
    let of_tests =
        effects.tests.values().flat_map(|test| test.command.iter().chain(&test.environment));
    of_targets.chain(of_commands).chain(of_tests).map(String::as_str)
}
