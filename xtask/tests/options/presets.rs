//! Configure presets, against what CMake makes of the same files.

use serde_json::json;

use crate::support::Sandbox;
use crate::{cmakes, option, project, value};

const PRESETS: &str = r#"{ "version": 5, "include": ["more/base.json"], "configurePresets": [
  { "name": "first", "hidden": true, "cacheVariables": { "DEMO_PARTS": "a${pathListSep}b;${dollar}{c}" } },
  { "name": "dev", "displayName": "For work", "inherits": ["first", "base"],
    "environment": { "A": "$env{B}+$penv{A}" }, "installDir": "${sourceDir}/stage",
    "cacheVariables": { "DEMO_FAST": true, "CMAKE_BUILD_TYPE": null } },
  { "name": "windows", "inherits": "base", "condition":
    { "type": "allOf", "conditions": [true, { "type": "equals", "lhs": "${hostSystemName}", "rhs": "Windows" }] } },
  { "name": "ide", "inherits": "base", "condition": { "type": "equals", "lhs": "$vendor{ide.a}", "rhs": "" } },
  { "name": "ide-cache", "inherits": "base", "cacheVariables": { "DEMO_TITLE": "$vendor{ide.a}" } },
  { "name": "ide-heir", "inherits": "ide-cache" },
  { "name": "ide-undone", "inherits": "ide-cache", "cacheVariables": { "DEMO_TITLE": "" } },
  { "name": "ide-unreached", "inherits": "base", "condition":
    { "type": "anyOf", "conditions": [true, { "type": "equals", "lhs": "$vendor{ide.a}", "rhs": "" }] } },
  { "name": "matched", "inherits": "windows", "condition":
    { "type": "not", "condition": { "type": "notMatches", "string": "${presetName}", "regex": "^m.t" } } }
] }"#;
const BASE: &str = r#"{ "version": 5, "configurePresets": [
  { "name": "base", "hidden": true, "generator": "Ninja", "binaryDir": "build", "toolchainFile": "more/t.cmake",
    "environment": { "B": "b", "CFLAGS": "-D${presetName}" },
    "cacheVariables": { "DEMO_PARTS": "lost", "CMAKE_BUILD_TYPE": "Debug",
      "DEMO_TITLE": { "type": "STRING", "value": "${presetName} $env{A} ${sourceDirName} ${fileDir} $x" } } }
] }"#;
const USER: &str =
    r#"{ "version": 5, "configurePresets": [ { "name": "mine", "inherits": "dev" } ] }"#;

fn with_presets() -> Sandbox {
    let mut sandbox = project();
    sandbox.write("CMakePresets.json", PRESETS);
    sandbox.write("CMakeUserPresets.json", format!("\u{feff}{USER}"));
    sandbox.write("more/base.json", BASE);
    sandbox.write("more/t.cmake", "set(DEMO_DATA /$ENV{B})");
    sandbox.set("A", "outer");
    sandbox
}

#[test]
fn presets_mean_what_they_mean_to_cmake() {
    let sandbox = with_presets();
    sandbox.configure(&["--preset", "mine"]);
    let ours = ["title", "parts", "data", "prefix"].map(|name| value(&sandbox, name)).join("|");
    assert_eq!(option(&sandbox, "fast"), ("on".into(), "preset `mine`".into()));
    assert_eq!(value(&sandbox, "build-type"), "Release");

    let show = r#"message("${DEMO_TITLE}|${DEMO_PARTS}|${DEMO_DATA}|${CMAKE_INSTALL_PREFIX}")"#;
    sandbox.write(
        "CMakeLists.txt",
        format!("cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\n{show}"),
    );
    let names = |text: String| {
        let mut names: Vec<_> =
            text.lines().filter_map(|line| Some(line.split('"').nth(1)?.to_owned())).collect();
        names.sort();
        names
    };
    let listed =
        names(sandbox.offconf(&["configure", "--list-presets"]).ok().says("For work").stdout);
    for cmake in cmakes() {
        sandbox.run(&cmake, &["--preset", "mine", "-B", "theirs", "--fresh"]).ok().says(&ours);
        assert_eq!(listed, names(sandbox.run(&cmake, &["--list-presets"]).ok().stdout));
    }
}

#[test]
fn a_preset_yields_to_defines_and_its_edits_are_seen() {
    let sandbox = with_presets();
    let args = ["-Dfast=off", "--preset=dev"];
    sandbox.configure(&args);
    sandbox.write("more/base.json", BASE.replace("-D$", "-U$"));
    sandbox.configure(&args);
    sandbox.configure(&[]);
    assert_eq!(["fast", "cflags"].map(|name| value(&sandbox, name)), ["off", "-Udev"]);
}

#[test]
fn faults_in_presets_are_named() {
    let sandbox = project();
    sandbox.offconf(&["configure", "--preset=a"]).exits(1).says("no CMakePresets.json");
    let cases = [
        (r#""name": "aa""#, "did you mean `aa`"),
        (r#""name": "a", "hidden": true"#, "is hidden"),
        (r#""name": "a", "condition": false"#, "disabled"),
        (r#""name": "a", "inherits": "a""#, "inherits from itself"),
        (r#""name": "a", "inherits": "z""#, "does not exist"),
        (r#""name": "a", "cacheVariable": {}"#, "did you mean `cacheVariables`"),
        (r#""name": "a", "cacheVariables": { "DEMO_FSAT": "1" }"#, "did you mean `DEMO_FAST`"),
        (r#""name": "a", "cacheVariables": { "DEMO_FAST": 1 }"#, "expected a string"),
        (r#""name": "a", "environment": { "P": "$env{P}" }"#, "$penv{P}"),
        (r#""name": "a", "binaryDir": "${nope}""#, "no macro `${nope}`"),
        (r#""name": "a", "binaryDir": "$vendor{ide.a}""#, "is for another tool"),
        (r#""name": "a", "generator": "Xcode""#, "-G Ninja"),
        (r#""name": "a","#, "CMakePresets.json:2:"),
    ];
    for (preset, message) in cases {
        sandbox.write(
            "CMakePresets.json",
            format!("{{ \"version\": 3,\n\"configurePresets\": [{{ {preset} }}] }}"),
        );
        assert_ne!(sandbox.offconf(&["configure", "--preset=a"]).says(message).code, 0);
    }
}

/// Each part would take minutes if it cost the square of its size.
#[test]
fn very_many_presets_and_variables_are_read() {
    const MANY: usize = 20_000;
    let sandbox = project();
    let variables: serde_json::Map<_, _> =
        (0..MANY).map(|at| (format!("V{at}"), json!("$env{V0}x".repeat(at.min(1))))).collect();
    let mut presets = vec![json!({ "name": "base", "hidden": true, "environment": variables })];
    presets.extend((0..MANY).map(|at| json!({ "name": format!("p{at}"), "inherits": "base" })));
    let write = |presets: &[serde_json::Value]| {
        let file = json!({ "version": 5, "configurePresets": presets });
        sandbox.write("CMakePresets.json", file.to_string());
    };
    write(&presets);
    let listed = sandbox.offconf(&["configure", "--list-presets"]).ok().stdout;
    assert_eq!(listed.lines().count(), MANY + 2);

    let unknown = json!({ "name": "unknown", "inherits": "base", "cacheVariables": variables });
    let parents: Vec<_> = (0..MANY).map(|at| format!("p{at}")).collect();
    presets.extend([unknown, json!({ "name": "wide", "inherits": parents })]);
    write(&presets);
    sandbox.offconf(&["configure", "--preset=unknown"]).exits(2).says("more problems");
    sandbox.offconf(&["configure", "--preset=wide"]).exits(1).says("more than 256 presets");
}
