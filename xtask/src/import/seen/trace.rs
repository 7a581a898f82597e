//! CMake's trace: the commands that ran, with their arguments expanded.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use super::Line;
use crate::cmake;
use crate::error::{Error, Result};
use crate::import::folders::Folders;
use crate::lexical;

/// Commands that matter even when one of CMake's modules or a package runs them.
const FROM_ANYWHERE: &[&str] = &[
    "add_executable",
    "add_library",
    "find_library",
    "find_path",
    "offconf_report",
    "pkg_check_modules",
    "pkg_search_module",
    "set_property",
    "set_target_properties",
    "target_link_definitions",
];

#[derive(Default)]
pub struct Trace {
    pub events: Vec<Event>,
    /// The properties of each target, with generator expressions still in them.
    properties: BTreeMap<(String, String), String>,
    aliases: BTreeMap<String, String>,
    definitions: BTreeMap<String, Vec<Line>>,
    /// The project's own targets, in the order they were defined.
    pub targets: Vec<String>,
}

pub struct Event {
    /// In lower case.
    pub command: String,
    /// As written: one that held a list is not split.
    pub args: Vec<String>,
    /// The lines of the project's files that led here, the innermost first.
    pub lines: Vec<Line>,
    /// The command itself is in one of the project's files.
    pub is_own: bool,
    /// The variables that a check reads, such as `CMAKE_REQUIRED_FLAGS`.
    pub required: Required,
}

pub type Required = BTreeMap<String, String>;

#[derive(Deserialize)]
struct Record {
    cmd: String,
    args: Vec<String>,
    file: Utf8PathBuf,
    line: usize,
    global_frame: usize,
}

/// A command that has not returned yet.
struct Frame {
    depth: usize,
    line: Option<Line>,
    /// Functions and subfolders have variables of their own.
    scope: Option<Required>,
}

impl Trace {
    pub fn read(path: &Utf8Path, folders: &Folders) -> Result<Trace> {
        let file = File::open(path).map_err(|error| Error::io("read", path, error))?;
        let mut trace = Trace::default();
        let mut stack = vec![Frame { depth: 0, line: None, scope: Some(Required::new()) }];
        let mut scoped: HashSet<String> =
            ["add_subdirectory", "try_compile", "try_run"].map(Into::into).into();
        // The first line gives the version.
        for line in BufReader::new(file).split(b'\n').skip(1) {
            let line = line.map_err(|error| Error::io("read", path, error))?;
            let record: Record = serde_json::from_str(&String::from_utf8_lossy(&line))
                .map_err(|error| Error::io("read", path, error))?;
            let command = record.cmd.to_lowercase();
            stack.truncate(stack.partition_point(|frame| frame.depth < record.global_frame).max(1));
            let mut scopes = stack.iter_mut().rev().filter_map(|frame| frame.scope.as_mut());
            let is_outer = record.args.last().is_some_and(|last| last == "PARENT_SCOPE");
            let Some(scope) = scopes.nth(is_outer.into()) else { continue };
            follow(scope, &command, &record.args[..record.args.len() - usize::from(is_outer)]);
            let required = if command.contains("check_") { scope.clone() } else { Required::new() };
            let scope = scoped.contains(&command).then(|| scope.clone());
            if command == "function" {
                scoped.extend(record.args.first().map(|name| name.to_lowercase()));
            }
            let is_own = folders.is_own_script(&record.file);
            let line =
                is_own.then(|| Line { file: lexical::tidy(&record.file), number: record.line });
            stack.push(Frame { depth: record.global_frame, line, scope });
            if is_own || FROM_ANYWHERE.contains(&command.as_str()) {
                let lines = stack.iter().rev().filter_map(|frame| frame.line.clone()).collect();
                trace.add(Event { command, args: record.args, lines, is_own, required });
            }
        }
        Ok(trace)
    }

    /// The properties of imported targets are only seen as they are set. The hook reports those of
    /// the project's own at the end.
    fn add(&mut self, event: Event) {
        let args: Vec<&str> = event.args.iter().map(String::as_str).collect();
        let mut set = |target: &str, name: &str, value: String, appends: bool| {
            let old = self.properties.entry((target.to_owned(), name.to_owned())).or_default();
            *old = if appends { format!("{old};{value}") } else { value };
        };
        let around = |word| {
            args.iter().position(|arg| *arg == word).map(|at| (&args[..at], &args[at + 1..]))
        };
        match (event.command.as_str(), &args[..]) {
            ("offconf_report", ["property", target, name, value]) => {
                set(target, name, (*value).to_owned(), false);
                self.targets.extend((*name == "TYPE").then(|| (*target).to_owned()));
                return;
            }
            ("add_library", [alias, "ALIAS", target]) => {
                self.aliases.insert((*alias).to_owned(), (*target).to_owned());
            }
            ("add_library" | "add_executable", [name, ..]) => {
                self.definitions.insert((*name).to_owned(), event.lines.clone());
            }
            ("target_link_definitions", [target, "INTERFACE", items @ ..]) => {
                set(target, "INTERFACE_LINK_LIBRARIES", items.join(";"), true);
            }
            ("set_target_properties", [target, "PROPERTIES", pairs @ ..]) => {
                for [name, value] in pairs.as_chunks().0 {
                    set(target, name, (*value).to_owned(), false);
                }
            }
            ("set_property", ["TARGET", target, ..]) => {
                if let Some((before, [name, values @ ..])) = around("PROPERTY") {
                    set(target, name, values.join(";"), before.contains(&"APPEND"));
                }
            }
            _ => {}
        }
        self.events.push(event);
    }

    pub fn property(&self, target: &str, name: &str) -> &str {
        self.properties.get(&(target.to_owned(), name.to_owned())).map_or("", |value| value)
    }

    /// The file of an imported library, in whichever configuration it has.
    pub fn imported_file(&self, target: &str) -> Option<&str> {
        let from = self.properties.range((target.to_owned(), "IMPORTED_LOCATION".to_owned())..);
        let mut files = from
            .take_while(|((of, name), _)| of == target && name.starts_with("IMPORTED_LOCATION"));
        files.find(|(_, file)| !cmake::is_off(file)).map(|(_, file)| file.as_str())
    }

    pub fn is_target(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    /// The lines that defined a target.
    pub fn definition(&self, name: &str) -> &[Line] {
        self.definitions.get(name).map_or(&[], |lines| lines)
    }

    pub fn unalias<'a>(&'a self, name: &'a str) -> &'a str {
        self.aliases.get(name).map_or(name, |target| target)
    }

    /// The runs of a command, wherever they were.
    pub fn of<'a>(&'a self, command: &'a str) -> impl Iterator<Item = &'a Event> {
        self.events.iter().filter(move |event| event.command == command)
    }
}

impl Event {
    /// The arguments with lists split and empty ones dropped, as if none was quoted.
    pub fn words(&self) -> Vec<String> {
        self.args.iter().flat_map(|arg| cmake::items(arg)).filter(|word| !word.is_empty()).collect()
    }
}

/// Keeps up with changes to the variables that checks read.
fn follow(scope: &mut Required, command: &str, args: &[String]) {
    let (action, args) = match (command, args) {
        ("set" | "unset", _) => ("", args),
        ("list" | "string", [action, args @ ..]) => (action.as_str(), args),
        _ => return,
    };
    let Some((name, values)) = args.split_first() else { return };
    let general = name.strip_prefix("CMAKE_C_").or(name.strip_prefix("CMAKE_CXX_"));
    let is_general = matches!(general, Some("FLAGS" | "STANDARD" | "EXTENSIONS"));
    if !is_general && !name.starts_with("CMAKE_REQUIRED_") && name != "CMAKE_EXTRA_INCLUDE_FILES" {
        return;
    }
    let old = scope.entry(name.clone()).or_default();
    *old = match (command, action) {
        (_, "") => values.split(|value| value == "CACHE").next().unwrap_or_default().join(";"),
        ("list", "APPEND") => format!("{old};{}", values.join(";")),
        ("string", "APPEND") => format!("{old}{}", values.concat()),
        ("list", "REMOVE_ITEM") => {
            let kept = old.split(';').filter(|item| !values.iter().any(|value| value == item));
            kept.collect::<Vec<_>>().join(";")
        }
        _ => return,
    };
}
