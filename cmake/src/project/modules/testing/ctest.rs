//! CTest.

use crate::project::modules::calling::{
    Call, advanced_setting, hand_over, is_true, mark_advanced, write,
};
use crate::{CacheType, Interpreter, Isolation, Result, Value, paths};

/// Each line of the file that `ctest` reads, with the variable that gives it.
const SETTINGS: [(&str, &str); 17] = [
    ("SourceDirectory", "PROJECT_SOURCE_DIR"),
    ("BuildDirectory", "PROJECT_BINARY_DIR"),
    ("Site", "SITE"),
    ("BuildName", "BUILDNAME"),
    ("SubmitURL", "CTEST_SUBMIT_URL"),
    ("NightlyStartTime", "CTEST_NIGHTLY_START_TIME"),
    ("MakeCommand", "MAKECOMMAND"),
    ("MemoryCheckCommand", "MEMORYCHECK_COMMAND"),
    ("MemoryCheckCommandOptions", "MEMORYCHECK_COMMAND_OPTIONS"),
    ("MemoryCheckType", "MEMORYCHECK_TYPE"),
    ("MemoryCheckSanitizerOptions", "MEMORYCHECK_SANITIZER_OPTIONS"),
    ("MemoryCheckSuppressionFile", "MEMORYCHECK_SUPPRESSIONS_FILE"),
    ("CoverageCommand", "COVERAGE_COMMAND"),
    ("CoverageExtraFlags", "COVERAGE_EXTRA_FLAGS"),
    ("TimeOut", "DART_TESTING_TIMEOUT"),
    ("TestLoad", "CTEST_TEST_LOAD"),
    ("ResourceSpecFile", "CTEST_RESOURCE_SPEC_FILE"),
];

pub fn load(cx: &mut Interpreter) -> Result<()> {
    Call::new("option").args(["BUILD_TESTING", "Build the tests.", "ON"]).run(cx)?;
    if !is_true(cx, "BUILD_TESTING") {
        return Ok(());
    }
    Call::new("enable_testing").run(cx)?;
    let settings = paths::absolute(b"CTestConfig.cmake", &cx.value("PROJECT_SOURCE_DIR"));
    cx.consult(settings.path());
    if settings.path().exists() {
        cx.include_file(&settings, Isolation::FULL)?;
    }
    if is_true(cx, "CTEST_USE_LAUNCHERS") {
        return hand_over(cx, "CTest", "CTEST_USE_LAUNCHERS");
    }
    define_settings(cx)?;
    let lines = SETTINGS.map(|(key, variable)| format!("{key}: {}\n", cx.value(variable)));
    let is_new_format = is_true(cx, "CTEST_NEW_FORMAT");
    let file = if is_new_format { "CTestConfiguration.ini" } else { "DartConfiguration.tcl" };
    write(cx, &paths::absolute(file.as_bytes(), &cx.value("PROJECT_BINARY_DIR")), &lines.concat())?;
    add_dashboard_targets(cx)
}

fn define_settings(cx: &mut Interpreter) -> Result<()> {
    let timeout = cx.get("CTEST_TEST_TIMEOUT").cloned().unwrap_or_else(|| "1500".into());
    advanced_setting(cx, "DART_TESTING_TIMEOUT", timeout, "The seconds that a test may take");
    advanced_setting(cx, "COVERAGE_EXTRA_FLAGS", "-l", "Flags for the coverage program");
    let build = format!(
        "{} --build . --config \"${{CTEST_CONFIGURATION_TYPE}}\"",
        cx.value("CMAKE_COMMAND")
    );
    advanced_setting(cx, "MAKECOMMAND", build, "The command that builds the project");
    let doc = "What the memory checker should not report";
    cx.define_cache("MEMORYCHECK_SUPPRESSIONS_FILE", "", CacheType::FilePath, doc, false);
    let checkers = "MEMORYCHECK_COMMAND NAMES purify valgrind boundscheck drmemory cuda-memcheck compute-sanitizer";
    Call::new("find_program").words(checkers).run(cx)?;
    Call::new("find_program").words("COVERAGE_COMMAND gcov").run(cx)?;
    Call::new("site_name").arg("SITE").run(cx)?;
    for name in ["MEMORYCHECK_SUPPRESSIONS_FILE", "MEMORYCHECK_COMMAND", "COVERAGE_COMMAND", "SITE"]
    {
        mark_advanced(cx, name);
    }
    if !is_true(cx, "BUILDNAME") {
        let compiler = cx.get("CMAKE_CXX_COMPILER").or(cx.get("CMAKE_C_COMPILER"));
        let compiler =
            compiler.and_then(|path| path.path().file_name()).map_or("unknown".into(), Value::from);
        cx.set("BUILDNAME", format!("{}-{compiler}", cx.value("CMAKE_SYSTEM_NAME")));
    }
    Ok(())
}

/// Projects name these targets, so they exist whichever `ctest` is there to run them.
fn add_dashboard_targets(cx: &mut Interpreter) -> Result<()> {
    const ADDED: &str = "CTEST_TARGETS_ADDED";
    if cx.global_properties.get(ADDED).is_some_and(|added| !crate::value::is_off(added)) {
        return Ok(());
    }
    cx.global_properties.set(ADDED, true);
    let steps =
        ["", "Start", "Update", "Configure", "Build", "Test", "Coverage", "MemCheck", "Submit"];
    let names = ["Experimental", "Nightly", "Continuous"]
        .map(|mode| steps.map(|step| format!("{mode}{step}")));
    for name in names.as_flattened().iter().map(String::as_str).chain(["NightlyMemoryCheck"]) {
        let target = Call::new("add_custom_target").arg(name).arg(cx.value("CMAKE_CTEST_COMMAND"));
        target.args(["-D", name, "USES_TERMINAL"]).run(cx)?;
    }
    Ok(())
}
