//! offconf as the `cmake` program: its command line, its callers, the File API and ExternalProject.

mod callers;
mod command_line;
mod external;
mod file_api;
mod in_source;
mod presets;
#[path = "../support/mod.rs"]
mod support;

use camino::Utf8PathBuf;
use support::{Run, Sandbox};

const LISTS: &str = r#"cmake_minimum_required(VERSION 3.20)
project(demo C)
set(ANSWER 0 CACHE STRING "What it prints")
configure_file(answer.h.in answer.h)
add_subdirectory(sub)
add_executable(app main.c)
target_include_directories(app PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(app PRIVATE part)
install(TARGETS app COMPONENT programs)
enable_testing()
add_test(NAME passes COMMAND app)
"#;

/// A program that prints `ANSWER`, with a library in a subfolder.
const PROJECT: &[(&str, &str)] = &[
    ("CMakeLists.txt", LISTS),
    ("answer.h.in", "#define ANSWER @ANSWER@\n"),
    (
        "main.c",
        "#include <stdio.h>\n#include \"answer.h\"\nint part(void);\n\
         int main(void) { printf(\"answer %d\\n\", ANSWER + part()); }\n",
    ),
    ("sub/CMakeLists.txt", "add_library(part part.c)\ninstall(TARGETS part COMPONENT libraries)\n"),
    ("sub/part.c", "int part(void) { return 0; }\n"),
];

/// Its PATH has the system's programs, but only our links for CMake's.
fn standing_in(files: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = Sandbox::with(files);
    let folder = sandbox.root.with_file_name("programs");
    sandbox.offconf(&["links", folder.as_str()]).ok();
    for entry in camino::Utf8Path::new("/usr/bin").read_dir_utf8().unwrap().flatten() {
        if !["cmake", "ctest", "cpack"].contains(&entry.file_name()) {
            std::os::unix::fs::symlink(entry.path(), folder.join(entry.file_name())).unwrap();
        }
    }
    sandbox.set("PATH", folder);
    sandbox
}

fn real_cmake() -> Utf8PathBuf {
    support::tool("cmake/bin/cmake")
}

impl Sandbox {
    #[track_caller]
    fn sh(&self, line: &str) -> Run {
        self.run("/bin/sh", &["-ec", line])
    }

    fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }
}
