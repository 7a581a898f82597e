//! The fields of presets that stand for flags of `cmake` and `ctest`.

use itertools::Itertools;
use offconf_cmake::Category;
use serde_json::Value;

use super::file::Kind;
use super::macros::Scope;
use crate::error::Result;

enum Form {
    /// The flag for true, and the one for false. Either may be empty.
    Switch(&'static str, &'static str),
    /// The flag for each word that the field may be.
    Choice(&'static [(&'static str, &'static str)]),
    /// A flag, which is given once with each of the field's values.
    Valued(&'static str),
    /// The same for a flag whose value is joined to it.
    Joined(&'static str),
    /// The values go after `--`.
    Trailing,
}

use Form::{Choice, Joined, Switch, Trailing, Valued};

const CONFIGURE: &[(&str, Form)] = &[
    ("graphviz", Joined("--graphviz=")),
    ("debug/find", Switch("--debug-find", "")),
    ("trace/mode", Choice(&[("on", "--trace"), ("off", ""), ("expand", "--trace-expand")])),
    ("trace/format", Joined("--trace-format=")),
    ("trace/source", Joined("--trace-source=")),
    ("trace/redirect", Joined("--trace-redirect=")),
];

const BUILD: &[(&str, Form)] = &[
    ("jobs", Joined("-j")),
    ("targets", Valued("--target")),
    ("cleanFirst", Switch("--clean-first", "")),
    ("verbose", Switch("--verbose", "")),
    ("resolvePackageReferences", Joined("--resolve-package-references=")),
    ("nativeToolOptions", Trailing),
];

const TEST: &[(&str, Form)] = &[
    ("configuration", Valued("--build-config")),
    ("overwriteConfigurationFile", Valued("--overwrite")),
    ("output/shortProgress", Switch("--progress", "")),
    ("output/verbosity", Choice(&[("default", ""), ("verbose", "-V"), ("extra", "-VV")])),
    ("output/debug", Switch("--debug", "")),
    ("output/outputOnFailure", Switch("--output-on-failure", "")),
    ("output/quiet", Switch("--quiet", "")),
    ("output/outputLogFile", Valued("--output-log")),
    ("output/outputJUnitFile", Valued("--output-junit")),
    ("output/labelSummary", Switch("", "--no-label-summary")),
    ("output/subprojectSummary", Switch("", "--no-subproject-summary")),
    ("output/maxPassedTestOutputSize", Valued("--test-output-size-passed")),
    ("output/maxFailedTestOutputSize", Valued("--test-output-size-failed")),
    ("output/testOutputTruncation", Valued("--test-output-truncation")),
    ("output/maxTestNameWidth", Valued("--max-width")),
    ("filter/include/name", Valued("-R")),
    ("filter/include/label", Valued("-L")),
    ("filter/include/useUnion", Switch("--union", "")),
    ("filter/exclude/name", Valued("-E")),
    ("filter/exclude/label", Valued("-LE")),
    ("filter/exclude/fixtures/any", Valued("-FA")),
    ("filter/exclude/fixtures/setup", Valued("-FS")),
    ("filter/exclude/fixtures/cleanup", Valued("-FC")),
    ("execution/stopOnFailure", Switch("--stop-on-failure", "")),
    ("execution/enableFailover", Switch("-F", "")),
    ("execution/jobs", Joined("-j")),
    ("execution/resourceSpecFile", Valued("--resource-spec-file")),
    ("execution/testLoad", Valued("--test-load")),
    ("execution/showOnly", Joined("--show-only=")),
    ("execution/scheduleRandom", Switch("--schedule-random", "")),
    ("execution/timeout", Valued("--timeout")),
    (
        "execution/noTestsAction",
        Choice(&[("default", ""), ("error", "--no-tests=error"), ("ignore", "--no-tests=ignore")]),
    ),
    ("execution/testPassthroughArguments", Trailing),
];

/// The flags, and the words that go after `--`.
pub fn of(kind: Kind, scope: &mut Scope) -> Result<(Vec<String>, Vec<String>)> {
    let (table, mut flags) = match kind {
        Kind::Configure => (CONFIGURE, diagnostics(scope)),
        Kind::Build => (BUILD, Vec::new()),
        Kind::Test => (TEST, composed_test_flags(scope)?),
        Kind::Package | Kind::Workflow => return Ok(Default::default()),
    };
    let mut trailing = Vec::new();
    for (path, form) in table {
        let Some(value) = scope.nested_field(path) else { continue };
        let mut add = |flag: &str| flags.extend((!flag.is_empty()).then(|| flag.to_owned()));
        match form {
            Switch(on, off) => match value.as_bool() {
                Some(is_on) => add(if is_on { on } else { off }),
                None => return Err(scope.error(&format!("`{path}` is true or false"))),
            },
            Choice(choices) => match choices.iter().find(|(word, _)| value == word) {
                Some((_, flag)) => add(flag),
                None => {
                    let words = choices.iter().map(|(word, _)| word).join(", ");
                    return Err(scope.error(&format!("`{path}` is one of {words}")));
                }
            },
            Valued(flag) => {
                for text in texts(scope, path, value)?.iter().filter(|text| !text.is_empty()) {
                    add(flag);
                    add(text);
                }
            }
            Joined(flag) => {
                texts(scope, path, value)?.iter().for_each(|text| add(&format!("{flag}{text}")));
            }
            Trailing => trailing.extend(texts(scope, path, value)?),
        }
    }
    Ok((flags, trailing))
}

fn texts(scope: &mut Scope, path: &str, value: &Value) -> Result<Vec<String>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let text = |item: &Value| match item {
        Value::String(text) => scope.expand(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(scope.error(&format!("`{path}` takes text or a number"))),
    };
    items.iter().map(text).collect()
}

/// The `-W` flags. A preset writes `unused-cli` as `unusedCli`.
fn diagnostics(scope: &Scope) -> Vec<String> {
    let mut flags = Vec::new();
    for (object, on, off) in [("warnings", "", "no-"), ("errors", "error=", "no-error=")] {
        for name in ["dev"].into_iter().chain(Category::ALL.map(Category::flag)) {
            let mut parts = name.split('-');
            let mut key = parts.next().unwrap_or_default().to_owned();
            key.extend(parts.map(|part| part[..1].to_uppercase() + &part[1..]));
            let wish = scope.nested_field(&format!("{object}/{key}")).and_then(Value::as_bool);
            flags.extend(wish.map(|is_on| format!("-W{}{name}", if is_on { on } else { off })));
        }
    }
    flags
}

/// The flags whose value is made of several fields.
fn composed_test_flags(scope: &mut Scope) -> Result<Vec<String>> {
    let plain = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let mut flags = Vec::new();
    match scope.nested_field("filter/include/index") {
        Some(Value::String(file)) => flags.extend(["-I".to_owned(), scope.expand(file)?]),
        Some(index) => {
            let range = ["start", "end", "stride"].map(|key| &index[key]);
            let single = index["specificTests"].as_array().into_iter().flatten();
            flags.extend(["-I".to_owned(), range.into_iter().chain(single).map(plain).join(",")]);
        }
        None => {}
    }
    if let Some(repeat) = scope.nested_field("execution/repeat") {
        let value = format!("{}:{}", plain(&repeat["mode"]), plain(&repeat["count"]));
        flags.extend(["--repeat".to_owned(), value]);
    }
    if let Some(mode) = scope.nested_field("execution/interactiveDebugging") {
        flags.extend(["--interactive-debug-mode".to_owned(), u8::from(*mode == true).to_string()]);
    }
    Ok(flags)
}
