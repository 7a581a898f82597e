//! Tests and their properties.

use super::arguments::with_properties;
use crate::bail;
use crate::error::{Error, Result};
use crate::interpreter::{DirectoryId, Interpreter};
use crate::project::model::Test;
use crate::properties::Properties;
use crate::symbol::Arg;
use crate::value::Value;

const KEYWORDS: &[&str] =
    &["NAME", "COMMAND", "CONFIGURATIONS", "WORKING_DIRECTORY", "BUILD_DEPENDS"];

#[rustfmt::skip]
const DISCOVERY_KEYWORDS: &[&str] = &[
    "COMMAND", "COMMAND_EXPAND_LISTS", "CONFIGURATIONS", "BUILD_DEPENDS", "DISCOVERY_ARGS",
    "DISCOVERY_MATCH", "DISCOVERY_PROPERTIES", "TEST_NAME", "TEST_ARGS", "TEST_PROPERTIES",
];

pub fn enable_testing(cx: &mut Interpreter, _: &[Arg]) -> Result<()> {
    cx.set("CMAKE_TESTING_ENABLED", "1");
    Ok(())
}

pub fn add_test(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [first, rest @ ..] = args else { bail!("`add_test` needs a name and a command") };
    let mut test = new_test(cx, first == "NAME");
    let mut name = Value::EMPTY;
    if test.has_keywords {
        let mut keyword = "NAME";
        for word in rest {
            match (KEYWORDS[1..].iter().find(|known| word == *known), keyword) {
                (Some(next), _) => keyword = next,
                _ if word == "COMMAND_EXPAND_LISTS" => (test.expands_lists, keyword) = (true, ""),
                (_, "NAME") => (name, keyword) = (word.into(), ""),
                (_, "COMMAND") => test.command.push(word.into()),
                (_, "CONFIGURATIONS") => test.configurations.push(word.into()),
                (_, "BUILD_DEPENDS") => test.build_depends.push(word.into()),
                (_, "WORKING_DIRECTORY") => {
                    test.properties.set("WORKING_DIRECTORY", word);
                    keyword = "";
                }
                _ => {
                    let error = Error::new(format!("`add_test` does not take `{word}` here"));
                    return Err(error.suggest(word, KEYWORDS.iter().copied()));
                }
            }
        }
    } else {
        (name, test.command) = (first.into(), rest.iter().map(Value::from).collect());
    }
    if name.is_empty() || test.command.is_empty() {
        bail!("`add_test` needs a name and a command");
    }
    match cx.folder_mut().tests.get_mut(&name) {
        Some(known) if known.has_keywords || test.has_keywords => {
            bail!("this folder already has a test `{name}`")
        }
        Some(known) => known.command = test.command,
        None => {
            cx.directory_mut(cx.current_directory()).properties.append("TESTS", &name);
            cx.folder_mut().tests.insert(name, test);
        }
    }
    Ok(())
}

/// A program that lists tests when `ctest` runs.
pub struct Discovery {
    pub directory: DirectoryId,
    /// Its command and its configurations.
    pub lister: Test,
    /// The other keywords with their values, which `ctest` reads.
    pub words: Vec<Value>,
}

/// Those of all folders, in order.
#[derive(Default)]
pub struct Discoveries(pub Vec<Discovery>);

pub fn is_discovery_keyword(word: &Value) -> bool {
    DISCOVERY_KEYWORDS.iter().any(|keyword| word == *keyword)
}

pub fn discover_tests(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (mut lister, mut words, mut keyword) = (new_test(cx, true), Vec::new(), "");
    for word in args {
        let next = DISCOVERY_KEYWORDS.iter().find(|known| word == **known);
        keyword = next.unwrap_or(&keyword);
        match (keyword, next) {
            ("COMMAND_EXPAND_LISTS", Some(_)) => lister.expands_lists = true,
            ("COMMAND" | "CONFIGURATIONS" | "BUILD_DEPENDS", Some(_)) => {}
            ("COMMAND", None) => lister.command.push(word.into()),
            ("CONFIGURATIONS", None) => lister.configurations.push(word.into()),
            ("BUILD_DEPENDS", None) => lister.build_depends.push(word.into()),
            ("" | "COMMAND_EXPAND_LISTS", None) => {
                let error = Error::new(format!("`discover_tests` does not take `{word}` here"));
                return Err(error.suggest(word, DISCOVERY_KEYWORDS.iter().copied()));
            }
            _ => words.push(word.into()),
        }
    }
    for keyword in ["COMMAND", "DISCOVERY_ARGS", "DISCOVERY_MATCH", "TEST_NAME", "TEST_ARGS"] {
        let mut rest = args.iter().skip_while(|word| *word != keyword).skip(1);
        if rest.next().is_none_or(|word| is_discovery_keyword(word)) {
            bail!("`discover_tests` needs {keyword} and a value for it");
        }
    }
    let directory = cx.current_directory();
    cx.state::<Discoveries>().0.push(Discovery { directory, lister, words });
    Ok(())
}

fn new_test(cx: &Interpreter, has_keywords: bool) -> Test {
    Test {
        command: Vec::new(),
        configurations: Vec::new(),
        has_keywords,
        expands_lists: false,
        build_depends: Vec::new(),
        properties: Properties::default(),
        place: cx.place(),
        policies: cx.policies(),
    }
}

pub fn set_tests_properties(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let (names, pairs) = with_properties(args)?;
    let (names, directory) = with_directory(cx, names)?;
    for name in names {
        let properties = &mut find_mut(cx, directory, name)?.properties;
        pairs.iter().for_each(|[property, value]| properties.set(property, value));
    }
    Ok(())
}

pub fn get_test_property(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [name, property, between @ .., variable] = args else {
        bail!("`get_test_property` takes a test, a property and a variable")
    };
    let (_, directory) = with_directory(cx, between)?;
    let test = cx.model().folder(directory).tests.get(&name[..]);
    let value = test.and_then(|test| test.properties.get(property).cloned());
    let value = value.or_else(|| cx.inherited_property("TEST", directory, property));
    cx.set(variable, value.unwrap_or_else(|| "NOTFOUND".into()));
    Ok(())
}

/// The command line that builds the project.
pub fn build_command(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((variable, rest)) = args.split_first() else {
        bail!("`build_command` needs a variable")
    };
    let given =
        |keyword: &str| rest.windows(2).find(|pair| pair[0] == keyword).map(|pair| &pair[1].value);
    let configuration = given("CONFIGURATION").cloned().or_else(|| cx.env("CMAKE_CONFIG_TYPE"));
    let configuration =
        configuration.filter(|it| !it.is_empty()).unwrap_or_else(|| "Release".into());
    let mut line = format!("{} --build . --config \"{configuration}\"", cx.value("CMAKE_COMMAND"));
    line.extend(given("PARALLEL_LEVEL").map(|level| format!(" --parallel \"{level}\"")));
    line.extend(given("TARGET").map(|target| format!(" --target \"{target}\"")));
    cx.set(variable, line);
    Ok(())
}

/// The names of tests, and the folder that a closing `DIRECTORY` gives them, or the current one.
pub fn with_directory<'a>(cx: &Interpreter, words: &'a [Arg]) -> Result<(&'a [Arg], DirectoryId)> {
    match words {
        [names @ .., keyword, folder] if keyword == "DIRECTORY" => {
            Ok((names, cx.find_directory(folder)?))
        }
        _ => Ok((words, cx.current_directory())),
    }
}

pub fn find_mut<'a>(
    cx: &'a mut Interpreter,
    directory: DirectoryId,
    name: &Value,
) -> Result<&'a mut Test> {
    let tests = &mut cx.model_mut().folder_mut(directory).tests;
    let Some(position) = tests.get_index_of(name) else {
        let names: Vec<_> = tests.keys().map(Value::text).collect();
        let error = Error::new(format!("the folder has no test `{name}`"));
        return Err(error.suggest(name, names.iter().map(AsRef::as_ref)));
    };
    Ok(&mut tests[position])
}
