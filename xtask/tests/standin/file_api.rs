//! The File API and `--graphviz`, against CMake's answers for the same project.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{real_cmake, standing_in};

const LISTS: &str = r#"cmake_minimum_required(VERSION 3.25)
project(top C CXX)
include(settings.cmake)
add_subdirectory(lib)
add_subdirectory(inner)
add_custom_command(OUTPUT made.c COMMAND touch made.c)
add_executable(app main.cpp other.cpp app.h made.c $<TARGET_OBJECTS:objects>)
set_source_files_properties(other.cpp PROPERTIES COMPILE_DEFINITIONS "ONLY=\"a b\"" COMPILE_OPTIONS -Wall)
set_target_properties(app PROPERTIES CXX_STANDARD 20 FOLDER Programs TEST_LAUNCHER "env;A=1")
target_link_libraries(app PRIVATE shared headers m)
target_link_directories(app PRIVATE /opt/more)
add_custom_target(notes SOURCES notes.txt)
add_dependencies(app notes)
install(TARGETS app)
install(FILES notes.txt DESTINATION share RENAME README COMPONENT docs OPTIONAL)
install(DIRECTORY lib/include DESTINATION . EXCLUDE_FROM_ALL)
"#;

const LIBRARIES: &str = r#"add_library(archive STATIC a.c)
target_compile_definitions(archive PUBLIC SHARED=1 PRIVATE OWN)
set_target_properties(archive PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(shared SHARED a.c)
set_target_properties(shared PROPERTIES VERSION 1.2 SOVERSION 1)
target_sources(shared PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/a.h)
target_link_libraries(shared PUBLIC archive)
add_library(headers INTERFACE)
target_include_directories(headers SYSTEM INTERFACE /opt/headers)
target_link_libraries(headers INTERFACE dl)
install(TARGETS shared FILE_SET HEADERS)
"#;

const QUERY: &str = r#"{ "client": { "mine": 1 }, "requests": [
  { "kind": "codemodel", "version": [3, { "major": 2, "minor": 2 }] }, { "kind": "cache", "version": 2 },
  { "kind": "cmakeFiles", "version": 1 }, { "kind": "toolchains", "version": 1, "client": "x" },
  { "kind": "cache", "version": 9 }, { "kind": "other", "version": 1 } ] }"#;

fn project() -> Sandbox {
    let sandbox = standing_in(&[
        ("src/CMakeLists.txt", LISTS),
        ("src/lib/CMakeLists.txt", LIBRARIES),
        (
            "src/inner/CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(inner C)\nadd_library(objects OBJECT ../lib/a.c)",
        ),
        (
            "src/settings.cmake",
            "set(MY_MODE a CACHE STRING \"Which\")\nset_property(CACHE MY_MODE PROPERTY STRINGS a b)\nmark_as_advanced(MY_MODE)",
        ),
    ]);
    sandbox.sh("cd src; mkdir lib/include; touch main.cpp other.cpp app.h notes.txt lib/a.c lib/include/a.h").ok();
    sandbox
}

/// The index of `build`, with each file that it leads to in the place of its name.
fn replies(sandbox: &Sandbox) -> Value {
    fn follow(sandbox: &Sandbox, value: &mut Value) {
        if let Some(name) = value.as_object_mut().and_then(|object| object.remove("jsonFile")) {
            value["file"] =
                sandbox.json(&format!("build/.cmake/api/v1/reply/{}", name.as_str().unwrap()));
        }
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| follow(sandbox, item)),
            Value::Object(members) => members.values_mut().for_each(|item| follow(sandbox, item)),
            _ => {}
        }
    }
    let mut index =
        sandbox.json(sandbox.sh("ls build/.cmake/api/v1/reply/index-*").ok().stdout.trim());
    follow(sandbox, &mut index);
    index
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A list of objects, each with only these members.
fn only(list: &Value, keys: &str) -> Value {
    items(list)
        .map(|item| Value::from_iter(keys.split(' ').map(|key| (key, item[key].clone()))))
        .collect()
}

/// The words of command fragments, which clients split and join again.
fn words(fragments: &Value, role: Value) -> Vec<String> {
    let texts =
        items(fragments).filter(|it| it["role"] == role).map(|it| it["fragment"].as_str().unwrap());
    texts.flat_map(|text| shlex::split(text).unwrap()).collect()
}

/// One line for each thing that editors and scikit-build-core read.
fn as_clients_see(index: &Value) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    let mut see =
        |what: &str, value: Value| seen.insert(format!("{what}: {value}").replace("/./", "/"));
    let answer = &index["reply"]["client-editor"]["query.json"];
    let object = |at: usize| &answer["responses"][at]["file"];
    see(
        "query",
        json!([
            answer["client"],
            answer["requests"],
            index["reply"]["nonsense"],
            index["cmake"]["generator"]
        ]),
    );
    see(
        "kinds",
        items(&answer["responses"])
            .map(|it| json!([it["kind"], it["version"]["major"], it["error"].is_string()]))
            .collect(),
    );
    let model = &object(0)["configurations"][0];
    see(
        "model",
        json!([
            object(0)["paths"],
            model["name"],
            only(&model["targets"], "name directoryIndex projectIndex")
        ]),
    );
    see(
        "projects",
        only(&model["projects"], "name parentIndex childIndexes directoryIndexes targetIndexes"),
    );
    let keys = "source build parentIndex childIndexes projectIndex targetIndexes minimumCMakeVersion hasInstallRule";
    see("folders", only(&model["directories"], keys));
    for installer in items(&model["directories"]).flat_map(|it| items(&it["file"]["installers"])) {
        let keys = "type component destination paths isOptional isExcludeFromAll targetIndex targetInstallNamelink fileSetDirectories";
        see("installer", only(&json!([installer]), keys));
    }
    for target in items(&model["targets"]).map(|it| &it["file"]) {
        let mut see = |what: &str, value| see(&format!("{} {what}", target["name"]), value);
        see(
            "itself",
            only(&json!([target]), "type nameOnDisk artifacts paths folder launchers fileSets"),
        );
        let graph = &target["backtraceGraph"];
        let at = |list: &str, index: &Value| &graph[list][index.as_u64().unwrap() as usize];
        let node = at("nodes", &target["backtrace"]);
        see(
            "line",
            json!([at("files", &node["file"]), node["line"], at("commands", &node["command"])]),
        );
        see(
            "install",
            json!([target["install"]["prefix"], only(&target["install"]["destinations"], "path")]),
        );
        for needed in items(&target["dependencies"]) {
            see(
                "needs",
                items(&model["targets"]).find(|it| it["id"] == needed["id"]).unwrap()["name"]
                    .clone(),
            );
        }
        let link = &target["link"]["commandFragments"];
        see(
            "link",
            json!([
                target["link"]["language"],
                target["archive"],
                words(link, json!("libraryPath"))
            ]),
        );
        see(
            "libraries",
            words(link, json!("libraries"))
                .into_iter()
                .filter(|it| !it.starts_with("-Wl,-rpath"))
                .collect(),
        );
        // CMake also lists files that only stand for its own rules.
        let is_real = |it: &&Value| {
            !["CMakeFiles/notes", ".rule"]
                .iter()
                .any(|end| it["path"].as_str().unwrap().ends_with(end))
        };
        for source in items(&target["sources"]).filter(is_real) {
            let indexed = |list: &str, key: &str| {
                source[key].as_u64().map_or(&Value::Null, |at| &target[list][at as usize])
            };
            let (group, heading) = (
                indexed("compileGroups", "compileGroupIndex"),
                indexed("sourceGroups", "sourceGroupIndex"),
            );
            let settings = json!([
                group["language"],
                group["languageStandard"]["standard"],
                only(&group["includes"], "path isSystem"),
                BTreeSet::from_iter(items(&group["defines"]).map(|it| it["define"].to_string())),
                words(&group["compileCommandFragments"], Value::Null),
            ]);
            see(
                "source",
                json!([
                    source["path"],
                    source["isGenerated"],
                    source["fileSetIndex"],
                    heading["name"],
                    settings
                ]),
            );
        }
    }
    let names = [
        "MY_MODE",
        "CMAKE_BUILD_TYPE",
        "CMAKE_C_COMPILER",
        "CMAKE_HOME_DIRECTORY",
        "CMAKE_PROJECT_NAME",
        "CMAKE_GENERATOR",
    ];
    for entry in
        items(&object(1)["entries"]).filter(|it| names.iter().any(|name| it["name"] == *name))
    {
        let properties =
            if entry["name"] == "MY_MODE" { &entry["properties"] } else { &Value::Null };
        see("cache", json!([entry["name"], entry["value"], properties]));
    }
    for input in items(&object(2)["inputs"])
        .filter(|it| it["isCMake"].is_null() && it["isGenerated"].is_null())
    {
        see("input", input.clone());
    }
    for toolchain in items(&object(3)["toolchains"]) {
        let compiler = &toolchain["compiler"];
        see(
            "toolchain",
            json!([toolchain["language"], only(&json!([compiler]), "path id version implicit")]),
        );
    }
    seen
}

#[test]
fn replies_agree_with_cmakes() {
    let sandbox = project();
    let [ours, theirs] = ["cmake".into(), real_cmake()].map(|cmake| {
        sandbox.sh("rm -rf build").ok();
        sandbox.write("build/.cmake/api/v1/query/client-editor/query.json", QUERY);
        sandbox.write("build/.cmake/api/v1/query/nonsense", "");
        sandbox.sh(&format!("{cmake} -S src -B build -GNinja -DCMAKE_BUILD_TYPE=Release")).ok();
        as_clients_see(&replies(&sandbox))
    });
    let lines = |one: &BTreeSet<String>, other| {
        one.difference(other).map(|it| format!("{it}\n")).collect::<String>()
    };
    assert!(
        ours == theirs,
        "only ours:\n{}\nonly CMake's:\n{}",
        lines(&ours, &theirs),
        lines(&theirs, &ours)
    );
    assert!(ours.len() > 50, "{ours:?}");
}

#[test]
fn replies_come_only_when_asked_for_and_follow_the_project() {
    let lists = "cmake_minimum_required(VERSION 3.27)\nproject(p NONE)\nadd_custom_target(first)\n";
    let sandbox = standing_in(&[("CMakeLists.txt", lists)]);
    sandbox.sh("cmake -B build; cmake -B build").ok();
    assert!(!sandbox.has("build/.cmake"));
    let names =
        || only(&replies(&sandbox)["objects"][0]["file"]["configurations"][0]["targets"], "name");
    sandbox.write("build/.cmake/api/v1/query/codemodel-v2", "");
    sandbox.sh("cmake -B build").ok();
    assert_eq!(names(), json!([{ "name": "first" }]));

    let asking = "cmake_file_api(QUERY API_VERSION 1 CODEMODEL 9 2.3)";
    sandbox.write("CMakeLists.txt", lists.replace("first", "second") + asking);
    sandbox
        .sh("rm -r build/.cmake/api/v1/query; ninja -C build; ls build/.cmake/api/v1/reply")
        .ok()
        .never_says("first");
    assert_eq!(names(), json!([{ "name": "second" }]));
}

#[test]
fn a_manifest_answers_too() {
    let manifest = "[project]\nname = 'p'\n[libraries.part]\nsources = ['part.c']\n\
        [executables.app]\nsources = ['main.c']\nlinks = ['part']\n";
    let sandbox = standing_in(&[("offload.toml", manifest), ("main.c", ""), ("part.c", "")]);
    sandbox.write("build/.cmake/api/v1/query/client-editor/query.json", QUERY);
    sandbox
        .sh("cmake -B build '-DCMAKE_C_FLAGS=-DX=1 -isystem /opt/x -Wall' --graphviz=g.dot")
        .ok();
    let seen = replies(&sandbox)["objects"].to_string();
    for part in [
        r#""X=1""#,
        r#""isSystem":true,"path":"/opt/x""#,
        "-Wall",
        r#""path":"bin/app""#,
        r#""path":"offload.toml""#,
    ] {
        assert!(seen.contains(part), "{part} is missing from {seen}");
    }
    assert!(sandbox.read("g.dot").contains("// app -> part"));
}

#[test]
fn the_drawing_has_cmakes_nodes_and_edges() {
    let sandbox = project();
    sandbox.write("src/CMakeGraphVizOptions.cmake", "set(GRAPHVIZ_IGNORE_TARGETS ^obj)");
    let [ours, theirs] = ["cmake".into(), real_cmake()].map(|cmake| {
        sandbox
            .sh(&format!(
                "rm -rf build g; mkdir g; {cmake} -S src -B build -GNinja --graphviz=g/all.dot"
            ))
            .ok();
        // The numbers of the nodes are free.
        sandbox
            .sh(r#"cd g; grep '^ *"node' * | sed -E 's/"node[0-9]+"//g; s/ +/ /g' | sort -u"#)
            .ok()
            .stdout
    });
    assert_eq!(ours, theirs);
    assert!(ours.contains("app -> shared"), "{ours}");
}
