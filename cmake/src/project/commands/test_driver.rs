//! `create_test_sourcelist`: one program that runs any of several tests by its name.

use std::fmt::Write;

use crate::error::{Error, Result};
use crate::interpreter::Interpreter;
use crate::symbol::Arg;
use crate::value::Value;
use crate::{bail, list, paths};

pub fn create_test_sourcelist(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [variable, driver, rest @ ..] = args else {
        bail!("`create_test_sourcelist` takes a variable, the name of a driver and the tests")
    };
    if driver.path().extension().is_none() {
        bail!("the driver `{driver}` needs a suffix, such as `.c`");
    }
    let (mut includes, mut setup, mut tests, mut words) =
        (String::new(), String::new(), Vec::new(), rest.iter());
    while let Some(word) = words.next() {
        let mut value = || words.next().ok_or_else(|| Error::new(format!("{word} needs a value")));
        match &word[..] {
            b"EXTRA_INCLUDE" => includes += &format!("#include \"{}\"\n", value()?),
            b"FUNCTION" => setup = format!("{}(&ac, &av);", value()?),
            _ => tests.push(word.value.clone()),
        }
    }
    let (mut declarations, mut table) = (String::new(), String::new());
    for test in &tests {
        let name = test.path().with_extension("").to_string_lossy().into_owned();
        let function = name.replace([' ', '/', ':'], "_");
        let _ = writeln!(declarations, "int {function}(int, char*[]);");
        let _ = writeln!(table, "  {{ \"{name}\", {function} }},");
    }
    let text = include_str!("test_driver.c")
        .replace("@INCLUDES@", &includes)
        .replace("@DECLARATIONS@", &declarations)
        .replace("@TABLE@", &table)
        .replace("@SETUP@", &setup)
        .replace("@BEFORE@", &cx.value("CMAKE_TESTDRIVER_BEFORE_TESTMAIN").text())
        .replace("@AFTER@", &cx.value("CMAKE_TESTDRIVER_AFTER_TESTMAIN").text());
    let path: Value = paths::absolute(driver, cx.binary_dir());
    if std::fs::read(path.path()).ok().as_deref() != Some(text.as_bytes()) {
        std::fs::write(path.path(), text)
            .map_err(|cause| Error::io("write", path.path(), cause))?;
    }
    cx.set(variable, list::join([path].into_iter().chain(tests)));
    Ok(())
}
