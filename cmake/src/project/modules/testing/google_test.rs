//! GoogleTest.

use bstr::ByteSlice;

use crate::project::modules::calling::{Call, bracketed, is_true, write};
use crate::project::modules::options::{Options, Signature};
use crate::{Arg, Error, Interpreter, Result, Value, bail, list, paths};

pub fn load(cx: &mut Interpreter) -> Result<()> {
    cx.define_command("gtest_add_tests", add_tests);
    cx.define_command("gtest_discover_tests", discover_tests);
    Ok(())
}

/// Empty arguments count only under the policy that keeps them.
fn words(cx: &Interpreter, args: &[Arg]) -> Vec<Value> {
    let keeps_empty = cx.is_new(178);
    let split = |arg: &Arg| if arg.is_empty() { vec![Value::EMPTY] } else { list::split_all(arg) };
    args.iter().flat_map(split).filter(|word| keeps_empty || !word.is_empty()).collect()
}

fn property(cx: &Interpreter, target: &Value, name: &str) -> Result<Value> {
    let target = &cx.model()[cx.require_target(target)?];
    Ok(target.properties.get(name).unwrap_or_default())
}

const ADD: Signature = Signature {
    flags: "SKIP_DEPENDENCY",
    singles: "TARGET WORKING_DIRECTORY TEST_PREFIX TEST_SUFFIX TEST_LIST",
    lists: "SOURCES EXTRA_ARGS",
};

fn add_tests(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let options = match args {
        [first, ..] if ADD.has(first) => ADD.parse(words(cx, args)),
        [program, extra, files @ ..] => {
            let mut words = vec!["TARGET".into(), program.into(), "EXTRA_ARGS".into()];
            words.extend(list::values(extra));
            words.push("SOURCES".into());
            words.extend(
                files.iter().filter(|file| *file != "AUTO").flat_map(|it| list::values(it)),
            );
            ADD.parse(words)
        }
        _ => bail!("`gtest_add_tests` needs a TARGET"),
    };
    ADD.refuse_loose("gtest_add_tests", &options)?;
    let Some(target) = options.value("TARGET") else { bail!("`gtest_add_tests` needs a TARGET") };
    let mut sources: Vec<Value> = options.values("SOURCES").cloned().collect();
    if sources.is_empty() {
        sources = list::split(&property(cx, target, "SOURCES")?);
    }
    let mut names = Vec::new();
    for source in sources {
        let path = paths::absolute(&source, cx.source_dir());
        if !options.has("SKIP_DEPENDENCY") {
            cx.consult(path.path());
        }
        let text =
            std::fs::read(path.path()).map_err(|cause| Error::io("read", path.path(), cause))?;
        for (line, filter) in declared_tests(&text) {
            names.push(add_test(cx, &options, target, &filter, format!("{source}:{line}"))?);
        }
    }
    if let Some(variable) = options.value("TEST_LIST") {
        cx.set(variable, list::join(names));
    }
    Ok(())
}

/// The line of each test macro, and the filter that selects its tests.
fn declared_tests(text: &[u8]) -> Vec<(usize, String)> {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let text = text.to_str_lossy();
    let (mut tests, mut line, mut counted) = (Vec::new(), 1, 0);
    for (at, _) in text.match_indices("TEST") {
        let Some((kind, rest)) = text[at..].split_once('(') else { break };
        let Some((names, _)) = rest.split_once(')') else { break };
        let Some((suite, test)) = names.split_once(',') else { continue };
        let (suite, test) = (suite.trim(), test.trim());
        if ![suite, test].iter().all(|name| !name.is_empty() && name.chars().all(is_in_name)) {
            continue;
        }
        let filter = match (text[..at].ends_with("TYPED_"), kind.trim_end()) {
            (false, "TEST" | "TEST_F") => format!("{suite}.{test}"),
            (false, "TEST_P") => format!("*/{suite}.{test}/*"),
            (true, "TEST") => format!("{suite}/*.{test}"),
            (true, "TEST_P") => format!("*/{suite}/*.{test}"),
            _ => continue,
        };
        line += text[counted..at].matches('\n').count();
        counted = at;
        tests.push((line, filter));
    }
    tests
}

fn add_test(
    cx: &mut Interpreter,
    options: &Options,
    target: &Value,
    filter: &str,
    place: String,
) -> Result<String> {
    let shown = format!(".{filter}").replace(".DISABLED_", ".").replace("/DISABLED_", "/");
    let is_disabled = shown[1..] != *filter;
    let [prefix, suffix] =
        ["TEST_PREFIX", "TEST_SUFFIX"].map(|it| options.value(it).cloned().unwrap_or_default());
    let name = format!("{prefix}{}{suffix}", &shown[1..]);
    let mut test = Call::new("add_test").args(["NAME", &name]);
    if let Some(folder) = options.value("WORKING_DIRECTORY") {
        test = test.arg("WORKING_DIRECTORY").arg(folder);
    }
    let test = test
        .arg("COMMAND")
        .arg(target)
        .args(is_disabled.then_some("--gtest_also_run_disabled_tests"));
    test.arg(format!("--gtest_filter={filter}")).args(options.values("EXTRA_ARGS")).run(cx)?;
    let state = if is_disabled {
        ["DISABLED", "TRUE"]
    } else {
        ["SKIP_REGULAR_EXPRESSION", r"\[  SKIPPED \]"]
    };
    let properties = Call::new("set_tests_properties").args([&name, "PROPERTIES"]).args(state);
    properties.args(["DEF_SOURCE_LINE", &place]).run(cx)?;
    Ok(name)
}

const DISCOVER: Signature = Signature {
    flags: "NO_PRETTY_TYPES NO_PRETTY_VALUES",
    singles: "TEST_PREFIX TEST_SUFFIX WORKING_DIRECTORY TEST_LIST DISCOVERY_TIMEOUT XML_OUTPUT_DIR \
        DISCOVERY_MODE TEST_FILTER",
    lists: "EXTRA_ARGS DISCOVERY_EXTRA_ARGS PROPERTIES",
};

/// Counts the discoveries, since one program may have several.
#[derive(Default)]
struct Discoveries(usize);

fn discover_tests(cx: &mut Interpreter, args: &[Arg]) -> Result<()> {
    let Some((target, rest)) = args.split_first() else {
        bail!("`gtest_discover_tests` needs a target")
    };
    let options = DISCOVER.parse(words(cx, rest));
    let usual_mode = cx.value("CMAKE_GTEST_DISCOVER_TESTS_DISCOVERY_MODE");
    let mode = options.value("DISCOVERY_MODE").unwrap_or(&usual_mode).clone();
    cx.state::<Discoveries>().0 += 1;
    let number = cx.state::<Discoveries>().0;
    let [script, tests, entry] = ["discovery", "tests", "include"]
        .map(|part| format!("{}/{target}_{number}_{part}.cmake", cx.binary_dir()));
    let text = discovery_script(cx, target, &options, &tests)?;
    Call::new("file").args(["GENERATE", "OUTPUT", &script, "CONTENT", &text]).run(cx)?;
    let [quoted_script, quoted_tests] = [&script, &tests].map(|path| bracketed(path.as_bytes()));
    let (needed, refresh) = match &mode[..] {
        b"" | b"POST_BUILD" => {
            let command = Call::new("add_custom_command").arg("TARGET").arg(target);
            let command = command.args(["POST_BUILD", "BYPRODUCTS", &tests, "COMMAND"]);
            command.arg(cx.value("CMAKE_COMMAND")).args(["-P", &script, "VERBATIM"]).run(cx)?;
            (quoted_tests.clone(), String::new())
        }
        b"PRE_TEST" => {
            let program = format!("[==[$<TARGET_FILE:{target}>]==]");
            let refresh = format!(
                "  if({program} IS_NEWER_THAN {quoted_tests} OR {quoted_script} IS_NEWER_THAN \
                 {quoted_tests})\n    include({quoted_script})\n  endif()\n"
            );
            (program, refresh)
        }
        _ => {
            let error = Error::new(format!("`{mode}` is no DISCOVERY_MODE"));
            return Err(error.suggest(&mode, ["POST_BUILD", "PRE_TEST"]));
        }
    };
    let text = format!(
        "if(EXISTS {needed})\n{refresh}  include({quoted_tests})\n\
         else()\n  add_test({target}_NOT_BUILT {target}_NOT_BUILT)\nendif()\n"
    );
    Call::new("file").args(["GENERATE", "OUTPUT", &entry, "CONTENT", &text]).run(cx)?;
    Call::new("set_property")
        .words("DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES")
        .arg(entry)
        .run(cx)
}

/// A script that asks the program for its tests and writes them to `tests`. It holds generator expressions.
fn discovery_script(
    cx: &Interpreter,
    target: &Value,
    options: &Options,
    tests: &str,
) -> Result<String> {
    let library =
        paths::absolute(b"CMakeFiles/gtest_discovery.cmake", &cx.value("CMAKE_BINARY_DIR"));
    write(cx, &library, include_str!("gtest_discovery.cmake"))?;
    let mut launcher = property(cx, target, "TEST_LAUNCHER")?;
    if is_true(cx, "CMAKE_CROSSCOMPILING") || !cx.is_new(158) {
        launcher = list::join(
            [launcher, property(cx, target, "CROSSCOMPILING_EMULATOR")?]
                .iter()
                .filter(|it| !it.is_empty()),
        );
    }
    let mut command = if launcher.is_empty() { Vec::new() } else { words(cx, &[launcher.into()]) };
    command.push(format!("$<TARGET_FILE:{target}>").into());
    let code =
        |words: Vec<&Value>| words.iter().map(|word| bracketed(word)).collect::<Vec<_>>().join(" ");
    let given = |keyword, usual: &str| {
        options.value(keyword).map_or_else(|| usual.to_owned(), Value::to_string)
    };
    let settings = [
        ("command", code(command.iter().collect())),
        ("arguments", code(options.values("EXTRA_ARGS").collect())),
        ("listing_arguments", code(options.values("DISCOVERY_EXTRA_ARGS").collect())),
        ("properties", code(options.values("PROPERTIES").collect())),
        ("folder", given("WORKING_DIRECTORY", &cx.binary_dir().text())),
        ("prefix", given("TEST_PREFIX", "")),
        ("suffix", given("TEST_SUFFIX", "")),
        ("filter", given("TEST_FILTER", "")),
        ("list", given("TEST_LIST", &format!("{target}_TESTS"))),
        ("timeout", given("DISCOVERY_TIMEOUT", "5")),
        ("xml_folder", given("XML_OUTPUT_DIR", "")),
        ("plain_types", options.has("NO_PRETTY_TYPES").to_string()),
        ("plain_values", options.has("NO_PRETTY_VALUES").to_string()),
        ("file", tests.to_owned()),
    ];
    let lines = settings
        .map(|(name, value)| format!("set(_gtest_{name} {})\n", bracketed(value.as_bytes())));
    Ok(format!("{}include({})\n", lines.concat(), bracketed(&library)))
}
