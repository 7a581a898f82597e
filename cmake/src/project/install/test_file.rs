//! `CTestTestfile.cmake`, from which `ctest` learns a folder's tests.

use std::fmt::Write;

use super::text::{HEADER, quote};
use crate::project::generate::Generator;
use crate::project::genex::Scope;
use crate::project::model::Test;
use crate::{DirectoryId, Result, Value, list};

pub const NAME: &str = "CTestTestfile.cmake";

pub fn text(generator: &Generator, id: DirectoryId) -> Result<String> {
    let (cx, mut text) = (generator.cx, HEADER.to_owned());
    let directory = cx.directory(id);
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
    let evaluate = |text: &Value| {
        if test.has_keywords {
            generator.evaluate(text, test.place, &Scope::folder(id))
        } else {
            Ok(text.clone())
        }
    };
    let mut words = Vec::new();
    for word in &test.command {
        let word = evaluate(word)?;
        if test.expands_lists { words.extend(list::values(&word)) } else { words.push(word) }
    }
    if let Some(first) = words.first().filter(|_| test.has_keywords).cloned()
        && let Some(program) = generator.program(id, &first)?
    {
        let target = generator.model().find(id, &first);
        let launcher = target
            .map(|target| generator.evaluated(target, "TEST_LAUNCHER"))
            .transpose()?
            .flatten();
        words.splice(..1, list::split(&launcher.unwrap_or_default()).into_iter().chain(program));
    }
    // The old form leaves backslashes and variables for `ctest` to read.
    let spell = |word: &Value| {
        if test.has_keywords {
            quote(word)
        } else {
            format!("\"{}\"", word.text().replace('"', "\\\""))
        }
    };
    let words: Vec<_> = words.iter().map(spell).collect();
    let mut text = format!("add_test({} {})\n", quote(name), words.join(" "));
    let mut properties = String::new();
    for (property, value) in test.properties.iter() {
        let _ = write!(properties, " {} {}", quote(property), quote(&evaluate(value)?));
    }
    if !properties.is_empty() {
        let _ = writeln!(text, "set_tests_properties({} PROPERTIES{properties})", quote(name));
    }
    if test.configurations.is_empty() {
        return Ok(text);
    }
    let names: Vec<_> = test.configurations.iter().map(super::text::in_any_case).collect();
    Ok(format!("if(CTEST_CONFIGURATION_TYPE MATCHES \"^({})$\")\n{text}endif()\n", names.join("|")))
}
