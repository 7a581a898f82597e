//! The commands that build a CMake project, held against those of real CMake.

#[path = "../support/mod.rs"]
mod support;

mod explain;
mod graphs;
mod linters;
mod tables;
mod verdicts;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;

use offconf_cmake::words::split_unix;
use support::{Sandbox, tool};

const RELEASE: &str = "-DCMAKE_BUILD_TYPE=Release";

fn project(text: &str) -> Sandbox {
    Sandbox::with(&[("CMakeLists.txt", text), ("a.c", ""), ("b.cpp", "")])
}

/// What `look` sees after real CMake, and then after offconf at the same path.
fn after_both<T>(sandbox: &Sandbox, look: impl Fn(&Sandbox) -> T) -> (T, T) {
    sandbox.run(tool("cmake/bin/cmake"), &["-GNinja", "-S.", "-Bbuild", RELEASE]).ok();
    let theirs = look(sandbox);
    std::fs::remove_dir_all(sandbox.path("build")).unwrap();
    sandbox.offconf(&["configure", "-B", "build", RELEASE]).ok();
    (theirs, look(sandbox))
}

/// The compile or link command of each output, without what only keeps it up to date.
fn commands(sandbox: &Sandbox) -> BTreeMap<String, Vec<String>> {
    sandbox.run("sh", &["-c", "ninja -C build -t compdb -x > steps.json"]).ok();
    let steps: Vec<serde_json::Value> = serde_json::from_str(&sandbox.read("steps.json")).unwrap();
    let build = format!("{}/", sandbox.path("build"));
    let mut all = BTreeMap::new();
    for step in steps {
        let line = step["command"].as_str().unwrap().replace(&build, "");
        let Some(line) = line.split(" && ").find(|line| line.contains(" -o ")) else { continue };
        let line = line.split(" -Wl,--trace").next().unwrap();
        let line = line.strip_prefix("/bin/sh -c ").map_or(line, |it| it.trim_matches('\''));
        let mut words = split_unix(line.as_bytes()).into_iter().map(|word| word.to_string());
        let (mut output, mut kept) = (String::new(), Vec::new());
        while let Some(word) = words.next() {
            match word.as_str() {
                "-o" => output = words.next().unwrap(),
                "-MT" | "-MF" => drop(words.next()),
                _ if word.contains("--dependency-file") || word.contains("diagnostics-color") => {}
                _ => kept.push(word),
            }
        }
        all.insert(output, kept);
    }
    all
}

/// For each of these targets, the outputs that building it makes.
fn made_for(sandbox: &Sandbox, targets: &str) -> BTreeMap<String, BTreeSet<String>> {
    let made = |target: &str| {
        let lines = sandbox.run("ninja", &["-C", "build", "-t", "commands", target]).ok().stdout;
        let after = [" -o ", " qc ", " qcsD "].into_iter().flat_map(|it| lines.split(it).skip(1));
        let outputs = after.filter_map(|rest| rest.split([' ', '\'', '\n']).next());
        (target.to_owned(), outputs.map(String::from).collect())
    };
    targets.split_whitespace().map(made).collect()
}

/// The project may list targets in `build/programs`, which must then need the same outputs.
#[track_caller]
fn assert_same_commands(sandbox: &Sandbox, least: usize) {
    let listed = || std::fs::read_to_string(sandbox.path("build/programs")).unwrap_or_default();
    let ((theirs, their_needs), (ours, our_needs)) =
        after_both(sandbox, |sandbox| (commands(sandbox), made_for(sandbox, &listed())));
    for (target, outputs) in their_needs {
        assert_eq!(our_needs[&target], outputs, "{target}");
    }
    assert!(theirs.len() >= least);
    let outputs = [&ours, &theirs].map(|all| BTreeSet::from_iter(all.keys()));
    assert_eq!(&outputs[0] ^ &outputs[1], BTreeSet::new());
    for (output, command) in theirs {
        assert_eq!(ours[&output].join(" "), command.join(" "), "{output}");
    }
}

/// `GRAPH_SEEDS` asks for more than the three that always run.
#[test]
fn graphs_of_targets_compile_and_link_as_under_cmake() {
    let count = std::env::var("GRAPH_SEEDS").map_or(3, |count| count.parse().unwrap());
    for (seed, version) in (0..count).zip(["3.10", "3.25", "4.5"].into_iter().cycle()) {
        assert_same_commands(&project(&graphs::project(seed, version)), 150);
    }
}

#[test]
fn expressions_give_what_they_give_under_cmake() {
    let sandbox = project(include_str!("expressions.cmake"));
    let (theirs, ours) =
        after_both(&sandbox, |it| it.read("build/values.gen") + &it.read("build/old.gen"));
    assert_eq!(ours, theirs.replace(".dir/./", ".dir/"));
}

#[test]
fn custom_commands_headers_and_link_features_build() {
    let sandbox = project(include_str!("features.cmake"));
    assert_same_commands(&sandbox, 12);
    sandbox.run("ninja", &["-C", "build"]).ok();
    assert_eq!(sandbox.read("build/copied"), "42 it's $5\n");
    assert!(!sandbox.path("build/left-out").exists());
    sandbox.run("ninja", &["-C", "build", "left-out"]).ok();
    assert!(sandbox.path("build/left-out").exists());
}

#[test]
fn each_header_of_a_set_is_compiled_alone() {
    let sandbox = project(include_str!("headers.cmake"));
    assert_same_commands(&sandbox, 8);
    sandbox.run("ninja", &["-C", "build", "all_verify_header_sets"]).ok();
    sandbox.write("build/include/deep/good.h", "size_t bad;\n");
    sandbox.run("ninja", &["-C", "build", "only_verify_interface_header_sets"]).exits(1);
}

#[test]
fn old_and_new_policies_give_what_they_give_under_cmake() {
    for version in ["3.10", "4.5"] {
        let text = include_str!("policies.cmake").replace("@VERSION@", version);
        let sandbox = project(&text);
        let (theirs, ours) = after_both(&sandbox, |it| (it.read("build/seen"), commands(it)));
        assert_eq!(ours, theirs, "{version}");
    }
}

#[test]
fn an_imported_target_offers_the_build_type_that_it_offers_under_cmake() {
    let seen = |sandbox: &Sandbox| {
        let folders = ["OLD_OLD", "OLD_NEW", "NEW_OLD", "NEW_NEW"];
        folders.map(|folder| sandbox.read(&format!("build/{folder}.seen")))
    };
    let (theirs, ours) = after_both(&project(include_str!("imported.cmake")), seen);
    assert_eq!(ours, theirs);
}

#[test]
fn an_export_has_what_cmake_exports() {
    let sandbox = project(include_str!("export.cmake"));
    let properties = |sandbox: &Sandbox| {
        let found = sandbox.run("sh", &["-c", "cat build/CMakeFiles/Export/*/kit*.cmake"]).ok();
        let is_wanted = |line: &&str| line.starts_with("  INTERFACE_") || line.contains("MULTIPL");
        found.stdout.lines().filter(is_wanted).map(String::from).collect::<BTreeSet<_>>()
    };
    let (theirs, ours) = after_both(&sandbox, properties);
    assert_eq!(theirs.len(), 4);
    assert_eq!(ours, theirs);
}

#[test]
fn rarer_settings_take_effect() {
    let sandbox = project(include_str!("settings.cmake"));
    sandbox.write("watched", "1");
    sandbox.write("main.c", "int main(void) { return 0; }\n");
    let look = |sandbox: &Sandbox| {
        let mode = sandbox.path("build/secret").metadata().unwrap().mode() & 0o777;
        let listed = sandbox.json("build/compile_commands.json").as_array().unwrap().len();
        (mode, listed, commands(sandbox), made_for(sandbox, "lean app"))
    };
    let (theirs, ours) = after_both(&sandbox, look);
    assert_eq!(ours, theirs);

    sandbox.run("ninja", &["-C", "build"]).ok().says("Unused direct dependencies");
    assert_eq!(sandbox.read("build/long").len(), 200 * 1001);
    sandbox.write("watched", "22");
    sandbox.run("ninja", &["-C", "build"]).ok();
    assert_eq!(sandbox.read("build/read"), "22");
    sandbox.run("ninja", &["-C", "build", "install"]).ok();
    for file in ["bin/app.prog", "share/main.c", "share/a.c", "bin/watched"] {
        assert!(sandbox.path("build/prefix").join(file).exists(), "{file}");
    }
    sandbox.run("ninja", &["-C", "build", "clean"]).ok();
    assert!(!sandbox.path("build/long").exists());
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    let cases = [
        ("target_compile_options(a PRIVATE $<WRONG:x>)", "no generator expression `WRONG`"),
        ("target_link_libraries(a PRIVATE No::such)", "there is no target `No::such`"),
        ("target_sources(a PRIVATE absent.c)", "absent.c of `a` does not exist"),
        ("set_property(TARGET a PROPERTY OUTPUT_NAME $<TARGET_FILE_NAME:a>)", "depends on itself"),
        ("set_property(TARGET a PROPERTY LINK_DIRECTORIES lib)", "link folder `lib` is relative"),
    ];
    for (line, message) in cases {
        let start = "cmake_minimum_required(VERSION 4.0)\nproject(p C)\nadd_executable(a a.c)";
        let sandbox = project(&format!("{start}\n{line}\n"));
        sandbox
            .offconf(&["configure", "-B", "build"])
            .exits(1)
            .says(message)
            .says("CMakeLists.txt:4");
    }
}
