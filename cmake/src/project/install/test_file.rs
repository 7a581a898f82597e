//! `CTestTestfile.cmake`, from which `ctest` learns a folder's tests.

use std::fmt::Write;

use super::text::{HEADER, quote};
use crate::project::commands::tests::{Discoveries, Discovery, is_discovery_keyword};
use crate::project::generate::Generator;
use crate::project::genex::Scope;
use crate::project::model::{TargetKind, Test};
use crate::{DirectoryId, Error, PolicyState, Result, Value, list, value};

pub const NAME: &str = "CTestTestfile.cmake";

pub fn text(generator: &Generator, id: DirectoryId) -> Result<String> {
    let (cx, mut text) = (generator.cx, HEADER.to_owned());
    let directory = cx.directory(id);
    for name in ["CTEST_RESOURCE_SPEC_FILE", "CTEST_RESOURCE_ERROR_ACTION"] {
        if let Some(value) = cx.directory_variable(id, name).filter(|_| directory.parent.is_none())
        {
            let _ = writeln!(text, "set({name} {})", quote(value));
        }
    }
    let scripts =
        ["TEST_INCLUDE_FILE", "TEST_INCLUDE_FILES"].map(|name| directory.properties.get(name));
    for listed in scripts.into_iter().flatten() {
        for script in
            list::values(&generator.evaluate(listed, Default::default(), &Scope::folder(id))?)
        {
            let _ = writeln!(text, "include({})", quote(&script));
        }
    }
    for (name, test) in &generator.model().folder(id).tests {
        text += &one(generator, id, name, test).map_err(|error| generator.at(error, test.place))?;
    }
    let discoveries = cx.existing_state::<Discoveries>().into_iter().flat_map(|all| &all.0);
    for found in discoveries.filter(|found| found.directory == id) {
        text +=
            &discovery(generator, id, found).map_err(|it| generator.at(it, found.lister.place))?;
    }
    for child in &directory.children {
        let folder = cx.directory(*child).binary_dir.path();
        let below = Value::from(folder.strip_prefix(directory.binary_dir.path()).unwrap_or(folder));
        let _ = writeln!(text, "subdirs({})", quote(&below));
    }
    let labels =
        [directory.properties.get("LABELS"), cx.directory_variable(id, "CMAKE_DIRECTORY_LABELS")];
    let labels = list::join(labels.into_iter().flatten());
    if !labels.is_empty() {
        let _ = writeln!(text, "set_directory_properties(PROPERTIES LABELS {})", quote(&labels));
    }
    Ok(text)
}

fn one(generator: &Generator, id: DirectoryId, name: &Value, test: &Test) -> Result<String> {
    // Projects once had to quote a name with spaces themselves.
    let name: &[u8] = match &name[..] {
        [b'"', inner @ .., b'"'] if test.policies.get(110) != PolicyState::New => inner,
        whole => whole,
    };
    let (words, emulator) = command(generator, id, test)?;
    let mut text = format!("add_test({} {words})\n", quote(name));
    let mut properties = String::new();
    for (property, value) in test.properties.iter() {
        let value = evaluated(generator, id, test, value)?;
        let _ = write!(properties, " {} {}", quote(property), quote(&value));
    }
    let serves_fixture =
        ["FIXTURES_SETUP", "FIXTURES_CLEANUP"].iter().any(|it| test.properties.get(it).is_some());
    properties += &implied_properties(test, serves_fixture, &emulator);
    if !properties.is_empty() {
        let _ = writeln!(text, "set_tests_properties({} PROPERTIES{properties})", quote(name));
    }
    Ok(in_configurations(test, text))
}

fn discovery(generator: &Generator, id: DirectoryId, found: &Discovery) -> Result<String> {
    let Discovery { lister, words, .. } = found;
    let (command, emulator) = command(generator, id, lister)?;
    let implied = implied_properties(lister, true, &emulator);
    let mut text = format!("discover_tests(COMMAND {command}");
    for word in words {
        if word == "TEST_PROPERTIES" {
            let _ = write!(text, " {word}{implied}");
        } else if is_discovery_keyword(word) {
            let _ = write!(text, " {word}");
        } else {
            let _ = write!(text, " {}", quote(&evaluated(generator, id, lister, word)?));
        }
    }
    if !implied.is_empty() && !words.iter().any(|word| word == "TEST_PROPERTIES") {
        let _ = write!(text, " TEST_PROPERTIES{implied}");
    }
    Ok(in_configurations(lister, text + ")\n"))
}

fn evaluated(generator: &Generator, id: DirectoryId, test: &Test, text: &Value) -> Result<Value> {
    if test.has_keywords {
        generator.evaluate(text, test.place, &Scope::folder(id))
    } else {
        Ok(text.clone())
    }
}

/// The command as arguments, and those of its words that stand for another CPU.
fn command(generator: &Generator, id: DirectoryId, test: &Test) -> Result<(String, Vec<Value>)> {
    let (mut words, mut emulator) = (Vec::new(), Vec::new());
    for word in &test.command {
        let word = evaluated(generator, id, test, word)?;
        if test.expands_lists { words.extend(list::values(&word)) } else { words.push(word) }
    }
    let target =
        words.first().filter(|_| test.has_keywords).and_then(|it| generator.model().find(id, it));
    if let Some(target) = target.filter(|it| generator.model()[*it].kind == TargetKind::Executable)
    {
        let listed = |name| {
            Ok::<_, Error>(list::split(&generator.evaluated(target, name)?.unwrap_or_default()))
        };
        let is_cross = value::is_on(&generator.variable(id, "CMAKE_CROSSCOMPILING"));
        if is_cross || test.policies.get(158) != PolicyState::New {
            emulator = listed("CROSSCOMPILING_EMULATOR")?;
        }
        let program = [generator.artifact(target)?.file()];
        words.splice(..1, [&listed("TEST_LAUNCHER")?[..], &emulator, &program].concat());
        let [ours, theirs] = ["CMAKE_HOST_SYSTEM_PROCESSOR", "CMAKE_SYSTEM_PROCESSOR"];
        if !is_cross || generator.variable(id, ours) == generator.variable(id, theirs) {
            emulator.clear();
        }
    }
    // The old form leaves backslashes and variables for `ctest` to read.
    let spell = |word: &Value| {
        if test.has_keywords {
            quote(word)
        } else {
            format!("\"{}\"", word.text().replace('"', "\\\""))
        }
    };
    Ok((words.iter().map(spell).collect::<Vec<_>>().join(" "), emulator))
}

/// What a runner must know beyond the project's own properties, each with a space before it.
fn implied_properties(test: &Test, may_serve_fixture: bool, emulator: &[Value]) -> String {
    let mut text = String::new();
    if may_serve_fixture && test.policies.get(224) == PolicyState::New {
        text += " _CMAKE_DEFAULT_FIXTURE_REPEAT_MODE AROUND_EACH_REPEAT";
    }
    if !emulator.is_empty() {
        let _ = write!(text, " OFFCONF_EMULATOR {}", quote(&list::join(emulator)));
    }
    text
}

fn in_configurations(test: &Test, text: String) -> String {
    if test.configurations.is_empty() {
        return text;
    }
    let names: Vec<_> = test.configurations.iter().map(super::text::in_any_case).collect();
    format!("if(CTEST_CONFIGURATION_TYPE MATCHES \"^({})$\")\n{text}endif()\n", names.join("|"))
}
