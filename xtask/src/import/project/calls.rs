//! What only the calls of a run show: options, checks, templates and searches.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use indexmap::IndexMap;
use offconf_cmake::{Arg, Error, Interpreter, Place, Result, Value, paths, template};

#[derive(Default, Clone)]
pub struct Calls {
    pub source: Utf8PathBuf,
    /// In a run that the user did not ask for, nothing is downloaded.
    pub is_trial: bool,
    /// Values to look out for, and those of them that the project examined.
    pub markers: Vec<String>,
    pub tested: BTreeSet<String>,
    /// The cache entries that the project declares.
    pub options: indexmap::IndexSet<String>,
    pub checks: Vec<Check>,
    /// By the absolute path of the output.
    pub templates: BTreeMap<String, Template>,
    /// The arguments of the `find_path` that set each variable.
    pub header_searches: BTreeMap<String, Vec<String>>,
    /// Each call in the project's files that was followed by new targets, with the number of targets
    /// before it.
    makers: Vec<(usize, Vec<String>)>,
}

#[derive(Clone)]
pub struct Check {
    /// Without `check_`.
    pub command: String,
    pub args: Vec<String>,
    /// The `CMAKE_REQUIRED_*` variables that were set, by the rest of their names.
    pub required: BTreeMap<&'static str, String>,
}

#[derive(Clone)]
pub struct Template {
    pub input: String,
    pub keywords: Vec<String>,
    /// Each variable that it mentions.
    pub values: IndexMap<String, String>,
}

impl Calls {
    pub fn new(source: Utf8PathBuf, is_trial: bool, markers: Vec<String>) -> Calls {
        Calls { source, is_trial, markers, ..Calls::default() }
    }

    /// The command and the arguments of the project's call behind the target with this index.
    pub fn maker_of(&self, target: usize) -> &[String] {
        self.makers.iter().rfind(|(before, _)| *before <= target).map_or(&[], |(_, call)| call)
    }
}

/// For [`Interpreter::observe`].
pub fn record(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let mut calls = std::mem::take(cx.state::<Calls>());
    let outcome = add(&mut calls, cx, args);
    *cx.state() = calls;
    outcome
}

fn add(calls: &mut Calls, cx: &Interpreter, args: &[Arg]) -> Result<()> {
    let command = cx.command_name().text().to_lowercase();
    let words = || args.iter().map(|arg| arg.to_string()).collect::<Vec<_>>();
    let is_own = cx.files().path(cx.place().file).path().starts_with(&calls.source);
    if is_own {
        let before = cx.model().targets.len();
        calls.makers.pop_if(|(earlier, _)| *earlier == before);
        calls.makers.push((before, [vec![command.clone()], words()].concat()));
    }
    let Some(first) = args.first().map(|arg| arg.to_string()) else { return Ok(()) };
    for arg in args.iter().filter(|arg| is_examined(&command, &first, &arg.value.text())) {
        for value in [Some(&arg.value), cx.peek(&arg.value)].into_iter().flatten().map(Value::text)
        {
            calls.tested.extend(calls.markers.iter().filter(|it| value.contains(*it)).cloned());
        }
    }
    match command.as_str() {
        "file" if calls.is_trial && ["DOWNLOAD", "UPLOAD"].contains(&&*first) => {
            return Err(Error::new("it would reach for the network"));
        }
        "option" | "cmake_dependent_option" if is_own => _ = calls.options.insert(first),
        "set" if is_own && args.iter().any(|arg| arg == "CACHE") => _ = calls.options.insert(first),
        "find_path" => _ = calls.header_searches.insert(first, words()),
        "configure_file" if args.len() > 1 => {
            let output = paths::absolute(&args[1], cx.binary_dir()).to_string();
            calls.templates.insert(output, read_template(cx, &first, words().split_off(2)));
        }
        _ if is_own && command.starts_with("check_") => {
            let names = ["FLAGS", "DEFINITIONS", "INCLUDES", "LIBRARIES", "LINK_OPTIONS"];
            let values = names.map(|name| (name, cx.value(format!("CMAKE_REQUIRED_{name}"))));
            let values =
                values.into_iter().chain([("HEADERS", cx.value("CMAKE_EXTRA_INCLUDE_FILES"))]);
            let required = values.filter(|(_, value)| !value.is_empty());
            calls.checks.push(Check {
                command: command["check_".len()..].to_owned(),
                args: words(),
                required: required.map(|(name, value)| (name, value.to_string())).collect(),
            });
        }
        _ => {}
    }
    Ok(())
}

/// Whether a command may do more with an argument than pass it on.
fn is_examined(command: &str, first: &str, argument: &str) -> bool {
    let tests = ["$<BOOL:", "EQUAL:", "$<IN_LIST:", "$<VERSION_", "_CASE:", "$<STRING:"];
    match command {
        "if" | "elseif" | "while" | "math" | "separate_arguments" => true,
        "string" | "list"
            if !["APPEND", "PREPEND", "CONCAT", "JOIN", "REMOVE_DUPLICATES"].contains(&first) =>
        {
            true
        }
        _ => argument.contains("$<") && tests.iter().any(|test| argument.contains(test)),
    }
}

fn read_template(cx: &Interpreter, input: &str, keywords: Vec<String>) -> Template {
    let input = paths::absolute(input.as_bytes(), cx.source_dir()).to_string();
    let has = |word: &str| keywords.iter().any(|keyword| keyword == word);
    let mut values = IndexMap::new();
    if !has("COPYONLY") {
        let options = template::Options { at_only: has("@ONLY"), ..Default::default() };
        // A fault is reported by the command itself, which runs next.
        let _ = template::render(&std::fs::read(&input).unwrap_or_default(), options, |_, name| {
            let value = cx.value(name);
            values.insert(Value::from(name).to_string(), value.to_string());
            Ok(Some(value))
        });
    }
    Template { input, keywords, values }
}

/// `file:line`, if the place is in the project's own files.
pub fn line(cx: &Interpreter, place: Place, calls: &Calls) -> Option<String> {
    let file = cx.files().path(place.file).path().strip_prefix(&calls.source).ok()?;
    Some(format!("{}:{}", file.display(), place.line))
}
