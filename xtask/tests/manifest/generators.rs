//! Scripts, found programs and programs of the same graph that make files during the build.

use crate::{MAIN, build, project, run};

const PRINTER: &str = "#include <stdio.h>\nint number(void);\n\
                       int main(void) { printf(\"#define NUMBER %d\\n\", number()); }";

#[test]
fn a_cross_build_makes_its_generators_for_the_build_machine() {
    let manifest = r#"
        [libraries.support]
        kind = "shared"
        sources = ["support.c"]
        [executables.printer]
        sources = ["printer.c"]
        links = ["support"]
        [generators.number]
        program = "printer"
        stdout = "number.h"
        [executables.main]
        sources = ["main.c"]
        links = ["support"]
    "#;
    let files = [
        ("support.c", "int number(void) { return 7; }"),
        ("printer.c", PRINTER),
        (
            "main.c",
            "#include \"number.h\"\nint number(void);\nint main(void) { return number() - NUMBER; }",
        ),
    ];
    let sandbox = project(manifest, &files);
    build(&sandbox, &["-Dcc=aarch64-linux-gnu-gcc", "-Dcflags=-march=armv8.2-a"]);
    sandbox.run("readelf", &["-h", "build/bin/main"]).ok().says("AArch64");
    sandbox.run("qemu-aarch64", &["-L", "/usr/aarch64-linux-gnu", "build/bin/main"]).ok();
}

#[test]
fn two_tools_and_a_script_need_no_word_about_order() {
    let manifest = r#"
        [generators]
        early = { script = "early.sh", stdout = "include/early.h" }
        first = { program = "one", stdout = "sub dir/one.h" }
        second = { program = "two", stdout = "two.h" }
        [executables]
        main = { sources = ["main.c"] }
        one = { sources = ["printer.c", "number.c"] }
        two = { sources = ["printer.c", "number.c"] }
    "#;
    let files = [
        ("printer.c", PRINTER),
        ("number.c", "#include <early.h>\nint number(void) { return EARLY; }"),
        (
            "main.c",
            "#include \"sub dir/one.h\"\n#include <two.h>\nint main(void) { return NUMBER - 3; }",
        ),
    ];
    let sandbox = project(manifest, &files);
    sandbox.script("early.sh", "echo '#define EARLY 3'");
    sandbox.configure(&[]);
    sandbox.ninja(&["main"]).ok();
    run(&sandbox, "main");
}

#[test]
fn a_header_can_be_made_from_device_code_that_was_itself_generated() {
    let manifest = r#"
        [executables]
        printer = { sources = ["printer.c", "number.c"] }
        main = { sources = ["main.c"] }
        [generators]
        kernel = { program = "printer", stdout = "kernel.c" }
        size = { script = "size.sh", inputs = ["${build}/lib/libk-sm_80.bc"], args = ["${inputs}"], stdout = "size.h" }
        [device-libraries.k]
        sources = ["${build}/kernel.c"]
    "#;
    let files = [
        ("printer.c", PRINTER),
        ("number.c", "int number(void) { return 1; }"),
        ("main.c", "#include <size.h>\nint main(void) { return SIZE < 100; }"),
    ];
    let sandbox = project(manifest, &files);
    sandbox.script("size.sh", "echo \"#define SIZE $(wc -c <\"$1\")\"");
    build(&sandbox, &["-Dclang=clang-19", "-Darch=sm_80"]);
    run(&sandbox, "main");
    sandbox
        .offconf(&["configure", "-Dbitcode=off"])
        .exits(1)
        .says("nothing makes `lib/libk-sm_80.bc`");
}

#[test]
fn arguments_reach_a_generator_as_they_were_written() {
    let manifest = r#"subfolders = ["sub"]"#;
    let sub = r#"
        [dependencies]
        shell = { program = "sh" }
        [generators.echo]
        program = "shell"
        script = "echo.sh"
        inputs = ["*.txt"]
        args = ["a b", "", "$HOME $${x} 'q' \"r\" \\ é;&", "--in=${inputs}", "${outputs}"]
        outputs = ["relative.out"]
        stdout = "words"
        needs = ["off", "empty"]
        [libraries]
        off = { when = false }
        empty = { kind = "interface" }
    "#;
    let script = "printf '[%s]' \"$@\"; : >relative.out";
    let files =
        [("sub/offload.toml", sub), ("sub/echo.sh", script), ("sub/a.txt", ""), ("sub/b.txt", "")];
    let sandbox = project(manifest, &files);
    build(&sandbox, &[]);
    let root = &sandbox.root;
    let expected = format!(
        "[a b][][$HOME ${{x}} 'q' \"r\" \\ é;&][--in={root}/sub/a.txt][--in={root}/sub/b.txt]\
         [{root}/build/sub/relative.out]"
    );
    assert_eq!(sandbox.read("build/sub/words"), expected);
}

#[test]
fn a_generator_that_fails_or_forgets_an_output_fails_every_build() {
    let manifest = "[generators.g]\nscript = 'g.sh'\noutputs = ['a.h', 'b.h']\n\
                    [executables.main]\nsources = ['main.c']";
    let sandbox = project(manifest, &[("main.c", MAIN)]);
    sandbox.script("g.sh", ": >a.h");
    sandbox.configure(&[]);
    sandbox.ninja(&[]).exits(1).says("did not write b.h");
    sandbox.script("g.sh", ": >a.h; : >b.h; exit 3");
    for _ in 0..2 {
        sandbox.ninja(&[]).exits(1);
    }
    sandbox.script("g.sh", ": >a.h; : >b.h");
    build(&sandbox, &[]);
    sandbox.script("g.sh", ": >a.h; : >b.h; exit 3");
    for _ in 0..2 {
        sandbox.ninja(&[]).exits(1);
    }
}
