//! The order of a manifest's sections, and what moves into `[defaults]`.

use super::document::{Table, Value, section};
use super::sketch::{take_common, take_common_start};

const SECTIONS: [&str; 13] = [
    "project",
    "libraries",
    "executables",
    "defaults",
    "groups",
    "tests",
    "generators",
    "templates",
    "options",
    "dependencies",
    "checks",
    "variables",
    "install",
];
/// Sections whose entries always get a header of their own.
const SPACIOUS: [&str; 4] = ["libraries", "executables", "tests", "generators"];

pub fn render(mut manifest: Table) -> String {
    let mut targets = Vec::new();
    for (name, section) in manifest.tables_mut() {
        if name == "libraries" || name == "executables" {
            targets.extend(section.tables_mut().map(|(_, target)| target));
        } else if name == "install"
            && let Some(files) = section.list_mut("files")
        {
            join_files(files);
        }
    }
    let mut usual_kind = Table::of("when", "options.shared-libs");
    usual_kind.0.extend([("then".into(), "shared".into()), ("else".into(), "static".into())]);
    let usual_kind = ("kind".to_owned(), usual_kind.into());
    targets.iter_mut().for_each(|target| target.0.retain(|entry| *entry != usual_kind));
    let defaults = take_defaults(targets);
    manifest.set("defaults", defaults);

    let mut text = String::new();
    for name in SECTIONS {
        let Some((_, table)) = manifest.tables_mut().find(|(key, _)| *key == name) else {
            continue;
        };
        if SPACIOUS.contains(&name) {
            text.extend(table.tables_mut().map(|(entry, table)| section(&[name, entry], table)));
        } else {
            text += &section(&[name], table);
        }
    }
    text.trim_start().to_owned()
}

/// Files that follow each other, and are installed alike, share a table.
fn join_files(rules: &mut Vec<Value>) {
    rules.dedup_by(|later, earlier| {
        let (Value::Table(later), Value::Table(earlier)) = (later, earlier) else { return false };
        let rest =
            |rule: &Table| Vec::from_iter(rule.0.iter().filter(|(key, _)| key != "from").cloned());
        let is_alike = rest(later) == rest(earlier) && later.get("rename").is_none();
        if is_alike
            && let (Some(more), Some(files)) = (later.list_mut("from"), earlier.list_mut("from"))
        {
            files.append(more);
        }
        is_alike
    });
}

/// Whether a list has a flag's argument, which must stay with its flag.
fn has_argument(flags: &Value) -> bool {
    let is_one = |item: &Value| matches!(item, Value::Text(it) if !it.starts_with('-') || it.starts_with("-X"));
    matches!(flags, Value::List(items) if items.iter().any(is_one))
}

/// Takes out of the targets what they all have.
fn take_defaults(mut targets: Vec<&mut Table>) -> Table {
    targets.retain(|target| target.get("kind") != Some(&"interface".into()));
    let mut defaults = Table::default();
    let Some(first) = targets.first().filter(|_| targets.len() > 1).map(|it| (**it).clone()) else {
        return defaults;
    };
    for (key, value) in first.0 {
        if targets.iter().any(|target| target.get(&key).is_none()) {
            continue;
        }
        let is_same = targets.iter().all(|target| target.get(&key) == Some(&value));
        let lists = targets.iter_mut().filter_map(|target| target.list_mut(&key));
        match key.as_str() {
            "defines" => defaults.list(&key, take_common(lists)),
            "flags" | "c-flags" | "cxx-flags" if !has_argument(&value) => {
                defaults.list(&key, take_common_start(lists))
            }
            "c-standard" | "cxx-standard" | "extensions" | "pic" | "includes"
            | "system-includes"
                if is_same =>
            {
                targets.iter_mut().for_each(|target| target.0.retain(|(own, _)| *own != key));
                defaults.set(&key, value);
            }
            _ => {}
        }
    }
    targets
        .iter_mut()
        .for_each(|target| target.0.retain(|(_, value)| *value != Value::List(Vec::new())));
    defaults
}
