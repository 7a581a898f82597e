//! The order of a manifest's sections, and what moves into `[defaults]`.

use super::document::{Document, Table, Value};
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
    let mut usual_kind = Table::of("when", "options.shared-libs");
    usual_kind.0.extend([("then".into(), "shared".into()), ("else".into(), "static".into())]);
    let usual_kind = ("kind".to_owned(), usual_kind.into());
    targets(&mut manifest).for_each(|target| target.0.retain(|entry| *entry != usual_kind));
    let defaults = take_defaults(targets(&mut manifest).collect());
    manifest.set("defaults", defaults);
    let install = manifest.0.iter_mut().find(|(name, _)| name == "install");
    install
        .and_then(|(_, section)| section.table_mut()?.list_mut("files"))
        .into_iter()
        .for_each(join_files);
    let mut document = Document::default();
    for name in SECTIONS {
        let Some(Value::Table(section)) = manifest.get(name) else { continue };
        if !SPACIOUS.contains(&name) {
            document.section(&[name], section);
            continue;
        }
        for (entry, value) in &section.0 {
            if let Value::Table(table) = value {
                document.section(&[name, entry], table);
            }
        }
    }
    document.0.trim_start().to_owned()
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

fn targets(manifest: &mut Table) -> impl Iterator<Item = &mut Table> {
    let sections = manifest.0.iter_mut().filter(|(name, _)| SPACIOUS[..2].contains(&name.as_str()));
    let entries = sections.filter_map(|(_, section)| section.table_mut()).flat_map(|it| &mut it.0);
    entries.filter_map(|(_, target)| target.table_mut())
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
        let lists = targets.iter_mut().filter_map(|target| target.list_mut(&key));
        match key.as_str() {
            "defines" => defaults.list(&key, take_common(lists)),
            // A flag's argument must stay with it.
            "flags" | "c-flags" | "cxx-flags" if !value.has_plain_word() => {
                defaults.list(&key, take_common_start(lists))
            }
            "c-standard" | "cxx-standard" | "extensions" | "pic" | "includes"
            | "system-includes" => {
                if targets.iter().all(|target| target.get(&key) == Some(&value)) {
                    targets.iter_mut().for_each(|target| target.0.retain(|(own, _)| *own != key));
                    defaults.set(&key, value);
                }
            }
            _ => {}
        }
    }
    targets
        .iter_mut()
        .for_each(|target| target.0.retain(|(_, value)| *value != Value::List(Vec::new())));
    defaults
}
