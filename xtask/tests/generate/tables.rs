//! The tables of what is supported, held against CMake's manual and against what offconf does.

use std::collections::BTreeSet;
use std::fmt::Write;

use camino::Utf8PathBuf;
use itertools::Itertools;
use offconf_cmake::project::generate::support::{self, Support, Table};

use super::support::{Sandbox, checkout, tool};
use super::{after_both, project};

/// Each with the folder of the manual that has its pages.
const PROPERTIES: [(&str, &str, &Table); 9] = [
    ("targets", "prop_tgt", &support::TARGET),
    ("sources", "prop_sf", &support::SOURCE),
    ("folders", "prop_dir", &support::DIRECTORY),
    ("the whole project", "prop_gbl", &support::GLOBAL),
    ("tests", "prop_test", &support::TEST),
    ("cache entries", "prop_cache", &support::CACHE),
    ("file sets", "prop_fs", &support::FILE_SET),
    ("rules", "prop_rule", &support::RULE),
    ("installed files", "prop_inst", &support::INSTALLED_FILE),
];

fn cmake_says(args: &[&str]) -> String {
    Sandbox::new().run(tool("cmake/bin/cmake"), args).ok().stdout
}

/// What `--help-<kind>-list` prints.
fn documented(kind: &str) -> BTreeSet<String> {
    cmake_says(&[&format!("--help-{kind}-list")]).lines().map(String::from).collect()
}

/// The folder that holds CMake's `Help` and `Modules`.
fn cmake_root() -> Utf8PathBuf {
    let sandbox = Sandbox::with(&[("root.cmake", "message(${CMAKE_ROOT})")]);
    sandbox.run(tool("cmake/bin/cmake"), &["-P", "root.cmake"]).ok().stderr.trim().into()
}

/// Every name has a row, and every name in a row is the first to fit some documented one.
#[track_caller]
fn assert_covers(table: &Table, names: &BTreeSet<String>, is_elsewhere: fn(&str) -> bool) {
    let mut unused: BTreeSet<&str> = table.entries().map(|(_, pattern)| pattern).collect();
    let mut missing = Vec::new();
    for name in names {
        match table.entries().find(|(_, pattern)| support::fits(pattern, name)) {
            Some((_, pattern)) => drop(unused.remove(pattern)),
            None if is_elsewhere(name) => {}
            None => missing.push(name),
        }
    }
    assert!(missing.is_empty() && unused.is_empty(), "missing: {missing:?}; unused: {unused:?}");
}

#[test]
fn the_tables_cover_all_that_cmake_documents() {
    let root = cmake_root();
    assert_covers(&support::COMMANDS, &documented("command"), |_| false);
    assert_covers(&support::POLICIES, &documented("policy"), |_| false);
    assert_covers(&support::MODULES, &documented("module"), |_| false);
    let has_row = |name: &str| support::of_variable(name).is_some();
    assert_covers(&support::VARIABLES, &documented("variable"), has_row);

    let mut properties = BTreeSet::new();
    for (_, folder, table) in PROPERTIES {
        let pages = root.join("Help").join(folder).read_dir().unwrap().flatten();
        let pages = pages.filter_map(|page| std::fs::read_to_string(page.path()).ok());
        let names = pages.map(|text| text.lines().next().unwrap().to_owned()).collect();
        assert_covers(table, &names, |_| false);
        properties.extend(names);
    }
    assert_eq!(properties, documented("property"));

    let manual = root.join("Help/manual/cmake-generator-expressions.7.rst");
    let manual = std::fs::read_to_string(manual).unwrap();
    let forms = manual.lines().filter_map(|line| line.strip_prefix(".. genex:: $<"));
    let names = forms.filter_map(|form| form.split([':', '>']).next()).map(String::from);
    assert_covers(&support::EXPRESSIONS, &names.collect(), |_| false);
}

#[test]
fn what_is_refused_is_an_error_at_its_line() {
    const START: &str = "cmake_minimum_required(VERSION 4.0)\nproject(p C)\n\
        set(QT_VERSION_MAJOR 6)\nadd_library(a OBJECT a.c)\ninstall(TARGETS a DESTINATION lib)\n";
    let forms = [
        (&support::COMMANDS, "@()"),
        (&support::EXPRESSIONS, "target_compile_options(a PRIVATE $<@:a>)"),
        (&support::POLICIES, "cmake_policy(SET @ OLD)"),
        (&support::MODULES, "include(@)"),
        (&support::VARIABLES, "set(@ SHORT)"),
        (&support::TARGET, "set_property(TARGET a PROPERTY @ SHORT)"),
        (&support::SOURCE, "set_property(SOURCE a.c PROPERTY @ SHORT)"),
        (&support::FILE_SET, "set_property(FILE_SET HEADERS TARGET a PROPERTY @ x)"),
        (&support::RULE, "set_property(RULE r PROPERTY @ x)"),
    ];
    let sandbox = project(START);
    sandbox.offconf(&["configure"]).ok();
    for (table, form) in forms {
        for (_, name) in table.entries().filter(|(it, _)| matches!(it, Support::Refused(_))) {
            // It needs C++20, and has a test of its own.
            if name == "CXX_SCAN_FOR_MODULES" {
                continue;
            }
            let line = form.replace('@', &name.replace("<LANG>", "C").replace('*', "1"));
            sandbox.write("CMakeLists.txt", format!("{START}{line}\n"));
            sandbox.offconf(&["configure"]).exits(1).says("CMakeLists.txt:6");
        }
    }
}

#[test]
fn variables_give_targets_the_properties_that_they_give_under_cmake() {
    let (mut setting, mut reading) = (String::new(), String::new());
    for name in documented("variable").iter().filter(|it| support::VARIABLES.find(it).is_none()) {
        if matches!(support::of_variable(name), Some(Support::Implemented | Support::Refused(_))) {
            let name = name.replace("<LANG>", "C").replace("<CONFIG>", "RELEASE");
            writeln!(setting, "set({name} given)").unwrap();
            write!(reading, "{} ", &name["CMAKE_".len()..]).unwrap();
        }
    }
    // The values mean nothing, so the configure is stopped before they are used.
    let sandbox = project(&format!(
        "cmake_minimum_required(VERSION 4.5)\nproject(p NONE)\nset(CMAKE_BUILD_TYPE Release)\n{setting}\
         add_executable(program)\nadd_library(library STATIC)\nforeach(name {reading})\n\
         get_target_property(a program ${{name}})\nget_target_property(b library ${{name}})\n\
         message(STATUS \"= ${{name}} ${{a}} ${{b}}\")\nendforeach()\nmessage(FATAL_ERROR end)\n"
    ));
    let theirs = sandbox.run(tool("cmake/bin/cmake"), &["-GNinja", "-Btheirs"]).exits(1).text();
    let ours = sandbox.offconf(&["configure"]).exits(1).text();
    let [theirs, ours] = [&theirs, &ours]
        .map(|text| text.lines().filter(|line| line.starts_with("-- = ")).collect_vec());
    assert!(theirs.len() > 60 && ours.len() == theirs.len());
    let different = theirs.iter().zip(ours).filter(|(one, other)| *one != other).collect_vec();
    assert_eq!(different, []);
}

#[test]
fn the_families_of_expressions_give_what_they_give_under_cmake() {
    let manual = cmake_root().join("Help/manual/cmake-generator-expressions.7.rst");
    let manual = std::fs::read_to_string(manual).unwrap();
    let forms = manual.lines().filter_map(|line| line.strip_prefix(".. genex:: $<"));
    let mut text = String::new();
    for name in forms.filter_map(|form| form.split([':', '>']).next()).dedup() {
        let arguments = match name {
            _ if support::EXPRESSIONS.find(name) != Some(Support::Implemented) => continue,
            // CMake lacks one of these, though it documents it.
            _ if name.starts_with("ISPC_") => continue,
            _ if name.contains("_COMPILER_") => "",
            _ if name.starts_with("TARGET_") && name.contains("_FILE") => ":lib",
            _ if name.starts_with("VERSION_") || name.starts_with("STR") && name != "STRING" => {
                ":1,2"
            }
            _ => continue,
        };
        writeln!(text, "{name} $<{name}{arguments}>").unwrap();
    }
    let sandbox = project(&format!(
        "cmake_minimum_required(VERSION 4.5)\nproject(p C)\nadd_library(lib SHARED a.c)\n\
         set_target_properties(lib PROPERTIES VERSION 1.2 SOVERSION 1)\n\
         file(GENERATE OUTPUT values CONTENT [[{text}]] TARGET lib)\n"
    ));
    let (theirs, ours) = after_both(&sandbox, |sandbox| sandbox.read("build/values"));
    assert_eq!(ours, theirs);
}

fn section(title: &str, table: &Table) -> String {
    let mut text = format!("\n### {title}\n");
    for (support, names) in table.0 {
        let (verdict, reason) = match support {
            Support::Implemented => ("Implemented", ""),
            Support::NoEffect(reason) => ("Without effect", *reason),
            Support::Different(reason) => ("Different", *reason),
            Support::Refused(reason) => ("Refused", *reason),
        };
        let names = names.split_whitespace().map(|name| format!("`{name}`")).join(", ");
        write!(text, "\n{}\n{names}\n", format!("**{verdict}.** {reason}").trim_end()).unwrap();
    }
    text
}

#[test]
fn the_manual_lists_the_tables() {
    const HEADING: &str = "## Reference\n";
    let path = checkout().join("docs/cmake-support.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let mut current = page.split_once(HEADING).unwrap().0.to_owned() + HEADING;
    current += &section("Commands", &support::COMMANDS);
    for (owners, _, table) in PROPERTIES {
        current += &section(&format!("Properties of {owners}"), table);
    }
    current += &section("Variables", &support::VARIABLES);
    current += &section("Generator expressions", &support::EXPRESSIONS);
    current += &section("Policies", &support::POLICIES);
    current += &section("Modules", &support::MODULES);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(page == current, "run: UPDATE_DOCS=1 cargo test --test generate manual");
}
