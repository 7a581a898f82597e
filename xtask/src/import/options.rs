//! `option()` and cache entries, as the project's options.

use super::Importer;
use super::document::{Table, Value};
use super::portable::literal;
use super::seen::trace::Event;
use crate::{cmake, options};

impl Importer<'_> {
    /// Each keeps CMake's name, and the value that was seen is its default.
    pub(super) fn options(&mut self) -> Table {
        let (seen, mut table) = (self.seen, Table::default());
        for (event, name) in self.declared_options() {
            let Some(entry) = seen.model.cache.get(name) else { continue };
            let choices = cmake::items(entry.property("STRINGS"));
            let (kind, default): (_, Value) = match entry.kind.as_str() {
                "BOOL" => ("bool", (!cmake::is_off(&entry.value)).into()),
                "STRING" if choices.contains(&entry.value) => {
                    ("choice", literal(&entry.value).into())
                }
                "STRING" | "PATH" | "FILEPATH" if !entry.value.contains('/') => {
                    ("string", literal(&entry.value).into())
                }
                // Its value is a fact about this machine.
                _ => continue,
            };
            if table.get(name).is_some() {
                continue;
            }
            let mut option = Table::of("type", kind);
            option.list(
                "choices",
                choices.iter().filter(|_| kind == "choice").map(|choice| literal(choice)),
            );
            option.set("default", default);
            let help =
                entry.property("HELPSTRING").split_whitespace().collect::<Vec<_>>().join(" ");
            option.set_any("help", Some(literal(&help)));
            table.set(name, option);
            self.live.insert(name.to_owned(), entry.value.clone());
            self.option_lines.insert(name.to_owned(), event.lines.clone());
        }
        table
    }

    /// Lists the options that nothing in `manifest`, and no template, depends on.
    pub(super) fn note_idle_options(&mut self, manifest: &str) {
        for (name, lines) in std::mem::take(&mut self.option_lines) {
            let mut words = manifest.split(|c| !is_in_name(c));
            if !self.in_templates.contains(&name) && !words.any(|word| word == name) {
                self.omit(
                    &lines,
                    format!("the effect of {name}: it is declared, and nothing uses it yet"),
                );
            }
        }
    }
}

impl<'a> Importer<'a> {
    /// Those that offconf has itself are left to it.
    fn declared_options(&self) -> Vec<(&'a Event, &'a str)> {
        let declares = |event: &Event| match event.command.as_str() {
            "option" | "cmake_dependent_option" => true,
            "set" => event.args.iter().rev().take(4).any(|arg| arg == "CACHE"),
            _ => false,
        };
        let events = self.seen.trace.events.iter().filter(|event| event.is_own && declares(event));
        let named = events.filter_map(|event| Some((event, event.args.first()?.as_str())));
        named
            .filter(|(_, name)| {
                is_usable(name) && !name.starts_with("CMAKE_") && !options::is_built_in(name)
            })
            .collect()
    }
}

/// Whether a manifest could define and refer to this name.
pub fn is_usable(name: &str) -> bool {
    let is_ours = ["source", "build", "true", "false"].contains(&name);
    !is_ours && name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_in_name)
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_+-".contains(c)
}
