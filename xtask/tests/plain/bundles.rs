//! Plain tests from a bundle.

use std::fs;

use crate::{listed, project, test};

const LINES: &str = r#"
add_subdirectory(lib)
add_library(plugin MODULE lib/core.c)
add_executable(app app.c)
target_link_libraries(app core)
add_executable(fixed fixed.c)
target_compile_definitions(fixed PRIVATE "DATA=\"${CMAKE_SOURCE_DIR}/data/named.txt\"")
add_executable(unused fixed.c)
target_compile_definitions(unused PRIVATE "DATA=\"\"")
configure_file(copied.txt copied.txt COPYONLY)
configure_file(wrapper.sh.in wrapper.sh @ONLY)

add_test(NAME named COMMAND app ${CMAKE_SOURCE_DIR}/data/named.txt)
add_test(NAME copied COMMAND app)
add_test(NAME relative COMMAND app other.txt WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/data)
add_test(NAME wrapped COMMAND sh wrapper.sh)
add_executable(by-name lib/core.c app.c)
add_test(NAME scripted COMMAND sh ${CMAKE_SOURCE_DIR}/scripts/by-name.sh)
add_test(NAME tool COMMAND ${CMAKE_COMMAND} -E compare_files copied.txt ${CMAKE_SOURCE_DIR}/copied.txt)
t(up "mkdir made" FIXTURES_SETUP f)
t(uses "test -d made" FIXTURES_REQUIRED f)
t(down "rmdir made" FIXTURES_CLEANUP f)
t(fails "exit 1")
add_test(NAME fixed COMMAND fixed)
add_test(NAME builds COMMAND ${CMAKE_COMMAND} --build . --target app)
add_test(NAME guesses COMMAND sh -c "cat $(echo tercesa | rev)" WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}/data)
"#;

/// Opens its argument or a copied file, and a plugin whose name it works out.
const APP: &str = r#"
#include <dlfcn.h>
#include <stdio.h>
int core(void);
int main(int n, char **words) {
  char name[99];
  sprintf(name, "./lib%s.so", n ? "plugin" : "");
  return core() != 7 || !fopen(n > 1 ? words[1] : "copied.txt", "r") || (n == 1 && !dlopen(name, RTLD_NOW));
}
"#;

#[test]
fn it_runs_anywhere_with_its_own_libraries_and_says_what_could_not_travel() {
    let mut sandbox = project(
        LINES,
        &[
            ("app.c", APP),
            ("fixed.c", "#include <stdio.h>\nint main(void) { return !fopen(DATA, \"r\"); }"),
            (
                "lib/CMakeLists.txt",
                "add_library(core SHARED core.c)\nset_property(TARGET core PROPERTY VERSION 1)",
            ),
            ("lib/core.c", "int core(void) { return 7; }"),
            ("wrapper.sh.in", "exec @CMAKE_BINARY_DIR@/app @CMAKE_SOURCE_DIR@/for-wrapper.txt"),
            ("scripts/by-name.sh", "here=${0%/*} && . $here/../common && ./$name $here/$name.txt"),
            ("scripts/by-name.txt", ""),
            ("common", "name=${0##*/} && name=${name%.sh}"),
            ("copied.txt", "copied"),
            ("for-wrapper.txt", ""),
            ("data/named.txt", ""),
            ("data/other.txt", ""),
            ("data/asecret", "hunter2"),
        ],
    );
    sandbox.run("chmod", &["600", "data/asecret"]).ok();
    sandbox.configure(&["-DTOKEN=hunter2"]);
    sandbox.write("build/notes.txt", "hunter2");
    test(&sandbox, &["--exclude=fails|builds"]).ok();
    let packed = sandbox.offconf(&["bundle", "-o", "../packed"]).ok();
    let packed = packed.says("builds will be unresolved: it builds");
    packed
        .says("fixed will be unresolved on a node that lacks")
        .says("data/asecret: only its owner");
    sandbox.run("grep", &["-rl", "hunter2", "../packed/build", "../packed/source"]).exits(1);
    assert!(!sandbox.path("../packed/build/unused").exists());

    // The build machine's library is now wrong, and its data is gone.
    sandbox.write("lib/core.c", "int core(void) { return 8; }");
    sandbox.offconf(&["build"]).ok();
    fs::remove_dir_all(sandbox.path("data")).unwrap();
    fs::remove_file(sandbox.path("for-wrapper.txt")).unwrap();
    for name in ["sh", "dirname", "readlink", "mkdir", "rmdir", "cat", "rev"] {
        sandbox.link(&format!("../no-python/{name}"), format!("/usr/bin/{name}"));
    }
    sandbox.set("PATH", sandbox.path("../no-python"));
    sandbox.set("TMPDIR", sandbox.path("../no-python"));
    let expected = "builds=UNRESOLVED copied=PASS down=PASS fails=FAIL fixed=UNRESOLVED \
        guesses=UNRESOLVED named=PASS relative=PASS scripted=PASS tool=PASS up=PASS uses=PASS \
        wrapped=PASS";
    let mut place = sandbox.path("../packed");
    for name in ["../moved", "../with space: 'and' $more"] {
        fs::rename(&place, sandbox.path(name)).unwrap();
        place = sandbox.path(name);
        sandbox.run(place.join("run"), &["--results=results.json"]).exits(1);
        assert_eq!(listed(&sandbox), expected, "{name}");
    }
    sandbox.run(place.join("run"), &["uses", "--launcher=/usr/bin/env"]).ok();

    fs::write(place.join("build/app"), "cut short").unwrap();
    sandbox.run(place.join("run"), &[]).exits(1).says("build/app is missing or damaged");
}
