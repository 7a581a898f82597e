//! The names that a project defines and uses: each is usable, means one thing, and exists.

use std::collections::hash_map::Entry;

use itertools::Itertools;
use offconf_cmake::template::is_in_name;
use rustc_hash::FxHashMap;

use super::outline::{ALIASES, Outline, VALUE_SECTIONS};
use super::question::{BUILT_IN_NAMES, Question};
use super::scope::ReadState;
use super::table::Table;
use super::values::Values;
use super::{Text, paths};
use crate::error::{Error, Result};
use crate::facts::needs::BUILT_IN_VARIANTS;
use crate::place::Place;

/// These have their values before anything is asked.
const PATHS: &[&str] = &["source", "build", "project.source", "project.build", "offconf.path"];

/// What the names in a key such as `links` may stand for.
pub struct Referent {
    noun: &'static str,
    sections: &'static [&'static str],
    built_in: &'static [&'static str],
    help: Option<&'static str>,
}

pub const LINKABLE: Referent = Referent {
    help: Some("`system-libraries` takes those such as `m`"),
    ..Referent::new(
        "library or dependency",
        &["libraries", "plugins", "dependencies", "device-libraries"],
    )
};
pub const RUNNABLE: Referent = Referent {
    help: Some("to find it on PATH, add `NAME = { program = \"NAME\" }` under [dependencies]"),
    ..Referent::new("executable or dependency", &["executables", "dependencies"])
};
pub const BUILDABLE: Referent = Referent::new(
    "generator, target or group",
    &["generators", "libraries", "plugins", "executables", "device-libraries", "groups"],
);
pub const DEPENDENCY: Referent = Referent::new("dependency", &["dependencies"]);
pub const SUITE_LINK: Referent =
    Referent::new("library", &["libraries", "plugins", "dependencies"]);
pub const DEVICE_LIBRARY: Referent = Referent::new("device library", &["device-libraries"]);
pub const VARIANT: Referent =
    Referent { built_in: &BUILT_IN_VARIANTS, ..Referent::new("variant", &["variants"]) };

/// A set of names in which each may be defined once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Namespace {
    /// Those that conditions and references use.
    Values,
    /// Those that `links`, `needs` and Ninja share.
    Targets,
    Tests,
    Suites,
    Variants,
}

/// The names that are in force so far.
#[derive(Default)]
pub struct Definitions(FxHashMap<(Namespace, String), Place>);

impl Referent {
    const fn new(noun: &'static str, sections: &'static [&'static str]) -> Referent {
        Referent { noun, sections, built_in: &[], help: None }
    }
}

/// The names in a key. One whose own condition does not hold is no mistake.
pub fn read(table: &Table, key: &str, referent: &Referent) -> Vec<Text> {
    let (outline, names) = (table.scope.outline(), table.one_or_more(key));
    let Referent { noun, sections, built_in, help } = *referent;
    for name in &names {
        let is_in = |section: &&str| outline.has(section, name.as_str());
        if sections.iter().any(is_in) || built_in.contains(&name.as_str()) {
            continue;
        }
        table.state().report_with(|| {
            let error = name.error(format!("there is no {noun} `{}`", name.value));
            if let Some(section) = BUILDABLE.sections.iter().copied().find(is_in) {
                return error.help(format!("it is one of the `{section}`"));
            }
            let known = sections.iter().flat_map(|section| outline.names(section));
            let error = error.suggest(name.as_str(), known.chain(built_in.iter().copied()));
            help.into_iter().fold(error, Error::help)
        });
    }
    names
}

impl Definitions {
    pub fn add(&mut self, section: &str, name: &Text, state: &ReadState) {
        let (namespace, usable) = match section {
            "templates" => return,
            "tests" => (Namespace::Tests, Ok(())),
            "suites" => (Namespace::Suites, Ok(())),
            "variants" => (Namespace::Variants, Ok(())),
            "dependencies" => (Namespace::Targets, Ok(())),
            _ if VALUE_SECTIONS.contains(&section) => (Namespace::Values, value_name(name)),
            _ => (Namespace::Targets, paths::target_name(name)),
        };
        if let Err(error) = usable {
            state.report_with(|| error);
        }
        match self.0.entry((namespace, name.value.clone())) {
            Entry::Vacant(entry) => drop(entry.insert(name.place.clone())),
            Entry::Occupied(first) => state.report_with(|| {
                let error = name.error(format!("`{}` is defined twice", name.value));
                error.help(format!("the other is at {}; rename one", first.get()))
            }),
        }
    }
}

fn value_name(name: &Text) -> Result<()> {
    let family = name.value.split_once('.').map(|(family, _)| family);
    let clashes = |(built_in, _): &(&str, &str)| match built_in.split_once('.') {
        Some((ours, _)) => Some(ours) == family,
        None => *built_in == name.value,
    };
    if BUILT_IN_NAMES.iter().any(clashes) || ["true", "false"].contains(&name.as_str()) {
        return Err(name
            .error(format!("`{}` is a built-in name", name.value))
            .help("choose another"));
    }
    if name.value.is_empty() || !name.value.bytes().all(is_in_name) {
        let error = name.error(format!("nothing could refer to `{}`", name.value));
        return Err(error.help("use letters, digits and `_.+-`"));
    }
    Ok(())
}

/// Whether the project's options have one of this name or alias.
pub fn is_own_option(name: &str, outline: &Outline) -> bool {
    outline.has("options", name) || outline.has(ALIASES, name)
}

/// Without `options`, any name of a built-in one passes.
pub fn is_defined(name: &str, outline: &Outline, options: Option<&Values>) -> bool {
    options.map_or(name.starts_with("options."), |options| options.by_name.contains_key(name))
        || PATHS.contains(&name)
        || is_own_option(name, outline)
        || Question::behind(name, outline).is_some()
}

/// The error for a name that nothing defines.
pub fn undefined(name: &str, outline: &Outline, options: Option<&Values>) -> Error {
    let mut known: Vec<String> = options.iter().flat_map(|it| it.by_name.keys()).cloned().collect();
    for (pattern, _) in BUILT_IN_NAMES {
        match pattern.split_once(".NAME") {
            None => known.push((*pattern).to_owned()),
            Some((family, _)) => {
                known.extend(outline.names(family).map(|it| pattern.replace("NAME", it)))
            }
        }
    }
    let sections = VALUE_SECTIONS.iter().chain([&ALIASES]);
    let own = sections.flat_map(|section| outline.names(section));
    let known = known.iter().map(String::as_str).chain(own.map(|name| -> &str { name }));
    let known = known.sorted_unstable().dedup().collect_vec();

    let error = Error::new(format!("there is no option, check or variable `{name}`"));
    let ends_in_name = |full: &&&str| full.split_once('.').is_some_and(|(_, rest)| rest == name);
    match known.iter().find(ends_in_name) {
        Some(full) if full.starts_with("options.") => {
            error.help(format!("a built-in option is written `{full}`"))
        }
        Some(full) => error.help(format!("did you mean `{full}`?")),
        None => error.suggest(name, known),
    }
}

/// Refuses to compare a name with a text that it never equals.
pub fn check_choice(
    name: &str,
    text: &str,
    outline: &Outline,
    options: Option<&Values>,
) -> Result<()> {
    let of_option = options.and_then(|options| options.choices.get(name));
    let is_plugin = || matches!(Question::behind(name, outline), Some(Question::Plugin(_)));
    let choices = match of_option {
        _ if text.is_empty() => return Ok(()),
        Some(choices) if choices.contains(text) => return Ok(()),
        Some(choices) => choices.iter().map(String::as_str).take(1000).collect(),
        None if name == "compiler.family" => vec!["gcc", "clang"],
        None if name.ends_with(".linkage") && is_plugin() => vec!["link", "dlopen"],
        None => return Ok(()),
    };
    if choices.contains(&text) {
        return Ok(());
    }
    Err(Error::new(format!("`{name}` is never `{text}`")).suggest(text, choices))
}
