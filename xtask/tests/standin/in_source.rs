//! `cmake .`, which builds among the sources and must lose none of them.

use crate::{LISTS, PROJECT, standing_in};

#[test]
fn edits_are_seen_by_ninja_and_by_make() {
    let sandbox = standing_in(PROJECT);
    sandbox
        .sh("cmake . -DANSWER=1; make; ./app; ctest; make install DESTDIR=stage")
        .ok()
        .says("answer 1");
    sandbox.write("answer.h.in", "#define ANSWER 2\n");
    sandbox.sh("ninja; ./app").ok().says("answer 2");
    sandbox.write(
        "CMakeLists.txt",
        format!("{LISTS}file(GLOB more extra*.c)\ntarget_sources(part PRIVATE ${{more}})"),
    );
    sandbox.sh("make").ok();
    sandbox.write("extra.c", "int extra;\n");
    sandbox.sh("make; touch unrelated; ctest").ok().says("extra.c.o").says("100% tests passed");
    sandbox.sh("make; make").ok().never_says("Compiling");
    sandbox.sh("make clean; cmake --fresh .").ok();
    for (name, text) in &PROJECT[2..] {
        assert_eq!(sandbox.read(name), *text);
    }
}

#[test]
fn the_users_files_stay() {
    let regenerating = "if(AGAIN)
        add_custom_command(OUTPUT ${PROJECT_SOURCE_DIR}/table.h COMMAND echo // made > table.h DEPENDS main.c)
        add_custom_target(table ALL DEPENDS table.h)
        endif()";
    let sandbox = standing_in(PROJECT);
    sandbox.write("CMakeLists.txt", format!("{LISTS}{regenerating}"));
    sandbox.write("Makefile", "mine");
    sandbox.write("app", "mine");
    sandbox.sh("cmake .").exits(1).says("app is in the way");
    assert_eq!(sandbox.read("app"), "mine");

    sandbox
        .sh("rm app; cmake . -DAGAIN=ON; cmake --build .")
        .ok()
        .says("Makefile is not offconf's");
    // A generated file may be checked in, so it outlives its command.
    sandbox.sh("cmake . -DAGAIN=OFF; cmake --build .").ok();
    assert_eq!([sandbox.read("Makefile"), sandbox.read("table.h")], ["mine", "// made\n"]);
}
