//! Describing options to people: `offconf options`, and the reference in the manual.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;

use super::catalogue::{Catalogue, Entry};
use super::key::Syntax;
use super::opt::{SECTIONS, specs};
use super::{Declarations, Origin, Setting, foreign, translate};
use crate::error::{Error, Result};

/// Values longer than this push their origin along, instead of widening every row.
const WIDEST_VALUE: usize = 32;

/// The values of a build directory, or else the defaults. With `words`, only the options whose name
/// or alias holds one of them, each with its description.
pub fn list(
    declared: &Declarations,
    settings: Option<BTreeMap<String, Setting>>,
    words: &[String],
) -> Result<String> {
    let catalogue = Catalogue::new(declared)?;
    let settings = settings.unwrap_or_else(|| defaults(&catalogue));
    let families: Vec<_> = specs()
        .filter_map(|spec| Some((spec.name.split_once("NAME")?.0, Entry::built_in(spec))))
        .collect();
    let entry = |name: &str| {
        let family = || families.iter().find(|(start, _)| name.starts_with(start));
        catalogue.entries.get(name).or_else(|| Some(&family()?.1))
    };
    let is_wanted = |name: &str, word: &String| {
        let holds = |known: &str| known.to_lowercase().contains(&word.to_lowercase());
        holds(name) || entry(name).is_some_and(|entry| entry.spellings(name).any(holds))
    };
    if let Some(word) = words.iter().find(|word| !settings.keys().any(|name| is_wanted(name, word)))
    {
        let error = Error::usage(format!("no option has `{word}` in its name"));
        return Err(error.suggest(word, settings.keys().map(String::as_str)));
    }

    let width = settings.keys().map(String::len).max().unwrap_or(0);
    let mut text = String::new();
    for (name, Setting { value, origin, .. }) in &settings {
        if !words.is_empty() && !words.iter().any(|word| is_wanted(name, word)) {
            continue;
        }
        let value = if value.is_empty() { "\"\"" } else { value };
        let _ = writeln!(text, "{name:width$}  {value:WIDEST_VALUE$}  {origin}");
        if let Some(entry) = entry(name).filter(|_| !words.is_empty()) {
            let _ = writeln!(text, "    {}\n    Takes {}.", entry.help, values(entry));
            let others = other_names(entry);
            if !others.is_empty() {
                let _ = writeln!(text, "    Also set by {others}.");
            }
        }
    }
    Ok(text)
}

/// A family with no member stays in the list as `plugin.NAME`.
fn defaults(catalogue: &Catalogue) -> BTreeMap<String, Setting> {
    let has_member = |start: &str| catalogue.entries.keys().any(|name| name.starts_with(start));
    let families = specs().filter_map(|spec| {
        let (start, _) = spec.name.split_once("NAME")?;
        if has_member(start) { None } else { Some((spec.name, spec.default)) }
    });
    let entries = catalogue.entries.iter().map(|(name, entry)| (name.as_str(), &*entry.default));
    let setting = |value| Setting::new(value, Origin::Default);
    entries.chain(families).map(|(name, default)| (name.to_owned(), setting(default))).collect()
}

/// The generated part of docs/options.md.
pub fn markdown() -> String {
    let mut text = String::new();
    for (title, specs) in SECTIONS.iter().filter(|(_, specs)| !specs.is_empty()) {
        let _ =
            writeln!(text, "### {title}\n\n| Option | Takes | Default | Meaning | Also set by |");
        text.push_str("|---|---|---|---|---|\n");
        for spec in *specs {
            let entry = Entry::built_in(spec);
            let default =
                if spec.default.is_empty() { String::new() } else { format!("`{}`", spec.default) };
            let (values, others) = (values(&entry), other_names(&entry));
            let help = spec.help.replace('|', "\\|");
            let _ =
                writeln!(text, "| `{}` | {values} | {default} | {help} | {others} |", spec.name);
        }
        text.push('\n');
    }
    text.push_str("### Variables that are translated\n\n| Variable | Sets |\n|---|---|\n");
    for (name, rule) in translate::RULES {
        let _ = writeln!(text, "| `{name}` | {} |", rule.effect());
    }
    let lists = [("have no effect", foreign::WITHOUT_EFFECT), ("are refused", foreign::REFUSED)];
    for (title, names) in lists {
        let _ = writeln!(text, "\n### Variables that {title}\n\n```text");
        for line in names.trim().lines() {
            let _ = writeln!(text, "{}", line.trim());
        }
        text.push_str("```\n");
    }
    text
}

fn values(entry: &Entry) -> String {
    match entry.syntax {
        Syntax::Bool | Syntax::Switch | Syntax::Choice(_) => return entry.choices.join(", "),
        Syntax::Text => "text",
        Syntax::Number => "a number",
        Syntax::Count => "a whole number",
        Syntax::List => "a list",
        Syntax::Names => "names",
        Syntax::Command => "a command",
        Syntax::Flags => "flags",
        Syntax::Program => "a program",
        Syntax::Path => "a path",
        Syntax::Paths => "paths",
    }
    .to_owned()
}

fn other_names(entry: &Entry) -> String {
    let aliases = entry.aliases.iter().map(|alias| format!("`{alias}`"));
    aliases.chain(entry.variable.map(|name| format!("`${name}`"))).join(", ")
}
