//! Plain tests: commands whose exit code is their verdict.

use camino::Utf8PathBuf;

use super::Text;
use super::shape::{Key, Shape, TEXTS};
use super::table::Table;
use crate::backends::{self, Backend};
use crate::cmake;

const PATTERNS: Shape = Shape::List(&Shape::Text);

pub const SHAPE: Shape = Shape::Named(&Shape::Table(&[
    Key::required(
        "command",
        Shape::List(&Shape::Text),
        "An executable of the project, a dependency, a script or a program on PATH; then its arguments.",
    ),
    Key::new("backend", Shape::Choice(backends::NAMES), "It runs only where this device works."),
    Key::new("ranks", Shape::Integer, "It runs as this many processes, under the MPI launcher."),
    Key::new("gpus", Shape::Integer, "The most GPUs that it sees. Default: one for each rank."),
    Key::new("dir", Shape::Word, "The folder that it runs in. Default: `${build}`."),
    Key::new("environment", Shape::Named(&Shape::Text), "Variables that it gets."),
    Key::new("files", TEXTS, "Files and folders that it needs. A bundle brings them along."),
    Key::new("labels", TEXTS, "Names for `--label` to choose it by."),
    Key::new("timeout", Shape::Integer, "Seconds that it may take; 0 is no limit."),
    Key::new("will-fail", Shape::Bool, "Whether it is expected to fail. A crash never is."),
    Key::new("pass-patterns", PATTERNS, "Its output must match one, whatever its exit code."),
    Key::new("fail-patterns", PATTERNS, "It fails if its output matches one."),
    Key::new("skip-patterns", PATTERNS, "It is unsupported if its output matches one."),
    Key::new("skip-code", Shape::Integer, "It is unsupported if it exits with this code."),
    Key::new("after", TEXTS, "Tests that must end first, whatever their verdicts."),
    Key::new("fixtures", TEXTS, "The fixtures that must be set up for it."),
    Key::new("sets-up", TEXTS, "The fixtures that it sets up."),
    Key::new("cleans-up", TEXTS, "The fixtures that it cleans up."),
    Key::new("locks", TEXTS, "Tests that share one of these names never run at once."),
    Key::new("processors", Shape::Integer, "How many of the jobs it takes. Default: its ranks."),
    Key::new("serial", Shape::Bool, "Whether it runs with no other test beside it."),
]));

#[derive(Debug)]
pub struct PlainTest {
    pub name: Text,
    pub program: Text,
    pub args: Vec<String>,
    pub backend: Option<Backend>,
    pub ranks: Option<i64>,
    pub fixtures: Vec<Text>,
    /// What it says in CTest's words. Each item of a list is a pair of its own.
    pub properties: Vec<(&'static str, String)>,
}

pub fn read(name: Text, table: &Table) -> Option<PlainTest> {
    if name.value.is_empty() || name.value.contains(char::is_control) {
        table.report(name.error("a test needs a name of one line"));
    }
    let mut command = table.texts("command").into_iter();
    let Some(program) = command.next() else {
        if table.has("command") {
            table.report(name.error(format!("the `command` of `{}` is empty", name.value)));
        }
        return None;
    };
    let ranks = number(table, "ranks", 1, i32::MAX);
    let folder: Utf8PathBuf = match table.text("dir") {
        Some(dir) => dir.path(),
        None => table.file.build_folder(),
    };
    let mut properties = vec![("WORKING_DIRECTORY", folder.into_string())];
    for (property, value) in [
        ("TIMEOUT", number(table, "timeout", 0, i32::MAX)),
        ("SKIP_RETURN_CODE", number(table, "skip-code", 0, 255)),
        ("PROCESSORS", number(table, "processors", 1, i32::MAX).or(ranks)),
        ("OFFCONF_GPUS", number(table, "gpus", 1, i32::MAX).or(ranks).or(Some(1))),
    ] {
        properties.extend(value.map(|value| (property, value.to_string())));
    }
    for (key, property) in [("will-fail", "WILL_FAIL"), ("serial", "RUN_SERIAL")] {
        if table.bool(key) == Some(true) {
            properties.push((property, "ON".to_owned()));
        }
    }
    for (property, items) in lists(table) {
        properties.extend(items.iter().map(|item| (property, item.replace(';', "\\;"))));
    }
    Some(PlainTest {
        name,
        program,
        args: command.map(|word| word.value).collect(),
        backend: table.text("backend").and_then(|name| Backend::named(name.as_str())),
        ranks,
        fixtures: table.texts("fixtures"),
        properties,
    })
}

fn lists(table: &Table) -> [(&'static str, Vec<String>); 11] {
    [
        ("ENVIRONMENT", environment(table)),
        ("REQUIRED_FILES", table.texts("files").iter().map(|file| file.path().into()).collect()),
        ("LABELS", table.strings("labels")),
        ("PASS_REGULAR_EXPRESSION", patterns(table, "pass-patterns")),
        ("FAIL_REGULAR_EXPRESSION", patterns(table, "fail-patterns")),
        ("SKIP_REGULAR_EXPRESSION", patterns(table, "skip-patterns")),
        ("DEPENDS", earlier_tests(table)),
        ("FIXTURES_REQUIRED", table.strings("fixtures")),
        ("FIXTURES_SETUP", table.strings("sets-up")),
        ("FIXTURES_CLEANUP", table.strings("cleans-up")),
        ("RESOURCE_LOCK", table.strings("locks")),
    ]
}

fn number(table: &Table, key: &str, least: i32, most: i32) -> Option<i64> {
    let number = table.integer(key)?;
    if !(i64::from(least)..=i64::from(most)).contains(&number) {
        let error = table.number_or_text(key)?.error(format!("`{key}` cannot be {number}"));
        table.report(error.help(format!("give a number from {least} to {most}")));
    }
    Some(number)
}

fn environment(table: &Table) -> Vec<String> {
    let Some(variables) = table.table("environment") else { return Vec::new() };
    let mut settings = Vec::new();
    for name in variables.keys() {
        if name.value.is_empty() || name.value.contains('=') {
            table.report(name.error(format!("`{}` cannot name a variable", name.value)));
        }
        let value = variables.string(name.as_str());
        settings.extend(value.map(|value| format!("{}={value}", name.value)));
    }
    settings
}

fn patterns(table: &Table, key: &str) -> Vec<String> {
    let patterns = table.texts(key);
    for pattern in &patterns {
        table.keep(cmake::regex(pattern.as_str()).map_err(|error| error.at(&pattern.place)));
    }
    patterns.into_iter().map(|pattern| pattern.value).collect()
}

fn earlier_tests(table: &Table) -> Vec<String> {
    let (outline, names) = (table.scope.outline(), table.texts("after"));
    for name in names.iter().filter(|name| !outline.has("tests", name.as_str())) {
        let error = name.error(format!("there is no test `{}`", name.value));
        table.report(error.suggest(name.as_str(), outline.names("tests").map(|it| -> &str { it })));
    }
    names.into_iter().map(|name| name.value).collect()
}
