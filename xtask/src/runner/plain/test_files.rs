//! Reading `CTestTestfile.cmake` and its kin, which are scripts.

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_cmake::regex::{Captures, Regex};
use offconf_cmake::{Arg, Error, Interpreter, Isolation, Result, Start, Value};
use rustc_hash::FxHashMap;

use super::child::{Ending, Job};
use super::suite::Suite;
use super::test::{Test, items};

const NAMES: [&str; 2] = ["CTestTestfile.cmake", "DartTestfile.txt"];

#[derive(Default)]
struct Reader {
    tests: Vec<Test>,
    /// The positions of the tests of each name.
    by_name: FxHashMap<String, Vec<usize>>,
    folder: Utf8PathBuf,
}

pub fn has_test_file(folder: &Utf8Path) -> bool {
    NAMES.iter().any(|name| folder.join(name).is_file())
}

/// The tests of `folder` and below. `configuration` is CTest's `-C`.
pub fn read(folder: &Utf8Path, configuration: &str) -> crate::error::Result<Suite> {
    let mut cx = Interpreter::new(Start { working_dir: folder.as_str().into(), ..Start::script() });
    cx.define_command("add_test", add_test);
    cx.define_command("discover_tests", discover_tests);
    cx.define_command("set_tests_properties", set_tests_properties);
    cx.define_command("set_directory_properties", set_directory_properties);
    cx.define_command("subdirs", subdirs);
    cx.define_command("add_subdirectory", |cx, args| subdirs(cx, &args[..args.len().min(1)]));
    cx.find_installed_modules();
    cx.set("CTEST_CONFIGURATION_TYPE", configuration);
    let custom = ["CTestCustom.cmake", "CTestCustom.ctest"].map(|name| folder.join(name));
    if let Some(path) = custom.iter().find(|path| path.is_file()) {
        cx.run_file(&path.as_str().into())?;
    }
    let entered = enter(&mut cx, folder);
    cx.flush();
    entered?;
    if cx.has_failed() {
        return Err(crate::error::Error::new(format!("the test files of {folder} report errors")));
    }

    let mut tests = std::mem::take(&mut cx.state::<Reader>().tests);
    let list = |name: &str| items(&cx.value(name).text()).collect_vec();
    let ignored = list("CTEST_CUSTOM_TESTS_IGNORE");
    tests.retain(|test| !ignored.contains(&test.name));
    let settings = settings(folder);
    let resource_file = list("CTEST_RESOURCE_SPEC_FILE").pop();
    Ok(Suite {
        folder: folder.to_owned(),
        tests,
        timeout: settings.get("TimeOut").and_then(|seconds| seconds.parse().ok()),
        resource_file: resource_file.map(|path| folder.join(path)),
        skips_without_resources: cx.value("CTEST_RESOURCE_ERROR_ACTION") == "SKIP",
        before: list("CTEST_CUSTOM_PRE_TEST"),
        after: list("CTEST_CUSTOM_POST_TEST"),
        ..Suite::default()
    })
}

/// The lines of the file that `include(CTest)` writes.
fn settings(folder: &Utf8Path) -> FxHashMap<String, String> {
    let names = ["CTestConfiguration.ini", "DartConfiguration.tcl"];
    let text = names.iter().find_map(|name| std::fs::read_to_string(folder.join(name)).ok());
    let lines = text.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once(':'));
    lines.map(|(key, value)| (key.to_owned(), value.trim().to_owned())).collect()
}

/// A folder that has no test file has no tests.
fn enter(cx: &mut Interpreter, folder: &Utf8Path) -> Result<()> {
    let Some(file) = NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file()) else {
        return Ok(());
    };
    let outer = move_to(cx, folder.to_owned());
    cx.include_file(&file.as_str().into(), Isolation::FULL)?;
    move_to(cx, outer);
    Ok(())
}

/// Gives the folder that it leaves.
fn move_to(cx: &mut Interpreter, folder: Utf8PathBuf) -> Utf8PathBuf {
    let directory = cx.directory_mut(cx.current_directory());
    directory.source_dir = folder.as_str().into();
    directory.binary_dir = folder.as_str().into();
    std::mem::replace(&mut cx.state::<Reader>().folder, folder)
}

fn subdirs(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    for name in args {
        let folder = cx.state::<Reader>().folder.join(&*name.text());
        enter(cx, &folder)?;
    }
    Ok(())
}

fn add_test(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let [name, command @ ..] = args else { return Err(Error::new("`add_test` needs a name")) };
    let command = command.iter().map(|word| word.text().into_owned()).collect();
    cx.state::<Reader>().add(name.text().into_owned(), command);
    Ok(())
}

fn set_tests_properties(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some(keyword) = args.iter().position(|word| word == "PROPERTIES") else {
        return Err(Error::new("`set_tests_properties` needs PROPERTIES"));
    };
    let Reader { tests, by_name, folder } = cx.state::<Reader>();
    for name in &args[..keyword] {
        let Some(all) = by_name.get(&*name.text()) else { continue };
        // Two folders may each have a test of this name.
        let own = all.iter().copied().filter(|at| tests[*at].home == *folder).collect_vec();
        for at in if own.is_empty() { all } else { &own } {
            for (property, value) in args[keyword + 1..].iter().tuples() {
                tests[*at].set(&property.text(), &value.text()).map_err(Error::new)?;
            }
        }
    }
    Ok(())
}

fn set_directory_properties(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Reader { tests, folder, .. } = cx.state::<Reader>();
    for (_, labels) in args.iter().skip(1).tuples().filter(|(name, _)| *name == "LABELS") {
        for test in tests.iter_mut().filter(|test| test.home == *folder) {
            test.set("LABELS", &labels.text()).map_err(Error::new)?;
        }
    }
    Ok(())
}

/// Runs a program that lists tests, and adds one for each line that matches.
fn discover_tests(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let words = |keyword: &'static str| after_keyword(args, keyword);
    let pattern = words("DISCOVERY_MATCH").concat();
    let pattern = Regex::new(pattern.as_bytes())
        .map_err(|cause| Error::new(format!("`{pattern}` is not a regular expression: {cause}")))?;
    let reader = cx.state::<Reader>();
    let command = [words("COMMAND"), words("DISCOVERY_ARGS")].concat();
    let mut lister = Test::new(String::new(), command, reader.folder.clone());
    for (property, value) in words("DISCOVERY_PROPERTIES").iter().tuples() {
        lister.set(property, value).map_err(Error::new)?;
    }
    let ended =
        Job::of(&lister, lister.command.clone(), Default::default()).map_err(Error::new)?.run();
    let output = String::from_utf8_lossy(&ended.output);
    if !matches!(ended.ending, Ending::Exited(0)) {
        let command = lister.command.join(" ");
        return Err(Error::new(format!(
            "{command} did not list its tests: {}\n{output}",
            ended.ending
        )));
    }
    for line in output.lines() {
        let Some(captures) = pattern.captures(line.as_bytes()) else { continue };
        let filled =
            |keyword| words(keyword).iter().map(|it| fill(it, line, &captures)).collect_vec();
        let command = [words("COMMAND"), filled("TEST_ARGS")].concat();
        let test = reader.add(filled("TEST_NAME").concat(), command);
        for (property, value) in filled("TEST_PROPERTIES").iter().tuples() {
            test.set(property, value).map_err(Error::new)?;
        }
    }
    Ok(())
}

fn after_keyword(args: &[Arg], keyword: &str) -> Vec<String> {
    let is_keyword =
        |word: &Value| offconf_cmake::project::commands::tests::is_discovery_keyword(word);
    let rest = args.iter().skip_while(|word| *word != keyword).skip(1);
    rest.take_while(|word| !is_keyword(word)).map(|word| word.text().into_owned()).collect()
}

/// Puts what each group matched in place of `\1` and its kin.
fn fill(template: &str, line: &str, captures: &Captures) -> String {
    let mut pieces = template.split('\\');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.chars().next().and_then(|digit| digit.to_digit(10)) {
            Some(group) => {
                text += line.get(captures.group(group as usize)).unwrap_or_default();
                text += &piece[1..];
            }
            None => text.extend(["\\", piece]),
        }
    }
    text
}

impl Reader {
    fn add(&mut self, name: String, command: Vec<String>) -> &mut Test {
        let (at, namesakes) = (self.tests.len(), self.by_name.entry(name.clone()).or_default());
        let test = Test::new(name, command, self.folder.clone());
        self.tests.push(Test { number: at + 1, is_namesake: !namesakes.is_empty(), ..test });
        namesakes.push(at);
        &mut self.tests[at]
    }
}
