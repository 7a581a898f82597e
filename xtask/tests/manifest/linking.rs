//! Kinds of library, what passes between them, and the options that shape commands.

use crate::support::{Sandbox, tool};
use crate::{MAIN, build, command, flags, project, run};

fn dynamic_section(sandbox: &Sandbox, file: &str) -> String {
    sandbox.run("readelf", &["-d", &format!("build/{file}")]).ok().stdout
}

#[test]
fn private_usage_stays_and_private_archives_are_still_linked() {
    let manifest = r#"
        [libraries.inner]
        sources = ["inner.c"]
        public-defines = ["INNER"]
        system-libraries = ["m"]
        [libraries.api]
        kind = "interface"
        defines = ["API"]
        public-cxx-flags = ["-fno-rtti"]
        [libraries.outer]
        sources = ["outer.c"]
        defines = ["OWN"]
        private-links = ["inner"]
        links = ["api"]
        [executables.main]
        sources = ["main.c", "more.cc"]
        links = ["outer"]
    "#;
    let files = [
        ("inner.c", "#include <math.h>\ndouble inner(double x) { return cbrt(x); }"),
        ("outer.c", "double inner(double);\nint outer(void) { return inner(8); }"),
        ("main.c", "int outer(void);\nint main(void) { return outer() != 2; }"),
        ("more.cc", "#include <string>\nstd::string text(100, 'x');"),
    ];
    let sandbox = project(manifest, &files);
    for shared in ["-DBUILD_SHARED_LIBS=OFF", "-DBUILD_SHARED_LIBS=ON"] {
        let plan = build(&sandbox, &["-Dbuild-type=None", shared]);
        assert_eq!(flags(&plan, "outer.c", "-D"), ["OWN", "API", "INNER"]);
        assert_eq!(flags(&plan, "main.c", "-D"), ["API"]);
        assert_eq!(flags(&plan, "more.cc", "-fno-"), ["rtti"]);
        assert_eq!(flags(&plan, "main.c", "-fno-"), [""; 0]);
        run(&sandbox, "main");
    }
    let needed = dynamic_section(&sandbox, "bin/main");
    assert!(needed.contains("libouter.so") && !needed.contains("libinner.so"), "{needed}");
    // With no rpath to follow, the linker must still find what a shared library needs.
    build(&sandbox, &["-DCMAKE_SKIP_RPATH=ON"]);
}

#[test]
fn objects_go_into_the_first_file_above_them_and_whole_archives_into_the_link() {
    let manifest = r#"
        [libraries]
        state = { kind = "object", sources = ["state.c"] }
        shared = { kind = "shared", links = ["state"] }
        registers = { sources = ["registers.c"] }
        holder = { whole-archives = ["registers"] }
        [executables.main]
        sources = ["main.c"]
        links = ["holder", "shared"]
    "#;
    let files = [
        ("state.c", "static int count;\nint next(void) { return ++count; }"),
        (
            "registers.c",
            "int next(void);\n__attribute__((constructor)) static void f(void) { next(); }",
        ),
        ("main.c", "int next(void);\nint main(void) { return next() != 2; }"),
    ];
    let sandbox = project(manifest, &files);
    build(&sandbox, &[]);
    run(&sandbox, "main");
    sandbox.run("nm", &["build/bin/main"]).ok().says("U next");
}

#[test]
fn shared_libraries_are_named_as_cmake_names_them() {
    let manifest = r#"
        [defaults]
        no-undefined = true
        [libraries]
        both = { kind = "shared", sources = ["a.c"], version = "1.2.3", soversion = 1 }
        one = { kind = "shared", sources = ["a.c"], soversion = 19, output-name = "omp", aliases = ["libgomp.so"] }
        exact = { kind = "shared", sources = ["a.c"], file-name = "a,b.rtl", dir = "lib/plug ins" }
        broken = { kind = "shared", sources = ["broken.c"], default = false }
        [executables.lib]
        sources = ["main.c"]
        links = ["both", "one", "exact"]
        link-flags = ["-Wl,--no-as-needed"]
    "#;
    let broken = "void gone(void);\nvoid f(void) { gone(); }";
    let sandbox = project(manifest, &[("a.c", "int a;"), ("main.c", MAIN), ("broken.c", broken)]);
    build(&sandbox, &["-Dldflags=-Wl,--no-as-needed"]);
    let link = |name: &str| sandbox.path("build/lib").join(name).read_link_utf8().unwrap();
    assert_eq!([link("libboth.so"), link("libboth.so.1")], ["libboth.so.1", "libboth.so.1.2.3"]);
    assert_eq!([link("libgomp.so"), link("libomp.so")], ["libomp.so", "libomp.so.19"]);
    let needed = dynamic_section(&sandbox, "bin/lib");
    for soname in ["[libboth.so.1]", "[libomp.so.19]", "[a,b.rtl]"] {
        assert!(needed.contains(soname), "{needed}");
    }
    run(&sandbox, "lib");
    sandbox.ninja(&["broken"]).exits(1).says("undefined reference");
}

#[test]
fn a_dependency_outside_the_system_joins_the_rpath_and_an_absent_one_is_dropped() {
    let manifest = r#"
        [dependencies]
        foo = { library = "foo", header = "foo.h" }
        bar = { library = "no-such-library", required = false }
        [libraries.a]
        sources = ["a.c"]
        private-links = ["foo", "bar"]
        [executables.main]
        sources = ["main.c"]
        links = ["a"]
    "#;
    let files = [
        ("foo/include/foo.h", "int foo(void);"),
        ("foo/lib/foo.c", "int foo(void) { return 0; }"),
        ("a.c", "#include <foo.h>\nint a(void) { return foo(); }"),
        ("main.c", "int a(void);\nint main(void) { return a(); }"),
    ];
    let sandbox = project(manifest, &files);
    sandbox.run("cc", &["-shared", "-o", "foo/lib/libfoo.so", "foo/lib/foo.c"]).ok();
    build(&sandbox, &["-DCMAKE_PREFIX_PATH=foo"]);
    let section = dynamic_section(&sandbox, "bin/main");
    assert!(section.contains(sandbox.path("foo/lib").as_str()), "{section}");
    run(&sandbox, "main");

    // A package manager leaves the files with the dates that they had in the package.
    sandbox.write("foo/include/foo.h", "#define foo() 3");
    sandbox.run("touch", &["-d", "2001-01-01", "foo/include/foo.h", "foo/lib/libfoo.so"]).ok();
    sandbox.offconf(&["build"]).ok();
    sandbox.run(sandbox.path("build/bin/main"), &[]).exits(3);
}

#[test]
fn a_program_links_a_plugin_of_either_kind_against_the_stub_and_never_looks_there() {
    let manifest = r#"
        [plugins]
        shared = { backend = "cuda", sources = ["plugin.c"], no-undefined = true }
        static = { backend = "cuda", sources = ["plugin.c"], kind = "static" }
        [executables]
        a = { sources = ["main.c"], links = ["shared"], flags = ["-include${cuda.includedir}/cuda.h"] }
        b = { sources = ["main.c"], links = ["static"] }
    "#;
    let files = [
        ("plugin.c", "#include <cuda.h>\nint start(void) { return cuInit(0); }"),
        ("main.c", "int start(void);\nint main(void) { return start(); }"),
    ];
    let sandbox = project(manifest, &files);
    let toolkit = tool("conda-cuda-12.4");
    build(&sandbox, &[&format!("-Dcuda-root={toolkit}")]);
    for (file, needs_driver) in [("lib/libdemo_shared.so", true), ("bin/a", false), ("bin/b", true)]
    {
        let section = dynamic_section(&sandbox, file);
        assert_eq!(section.contains("[libcuda.so.1]"), needs_driver, "{section}");
        assert!(!section.contains(toolkit.as_str()), "{section}");
    }
}

#[test]
fn globs_exclusions_and_per_file_settings() {
    let manifest = r#"
        [executables.main]
        sources = ["**/*.c", "./main.c", "../work/main.c", "!skip/*", "!none/*", "${source}/odd[1].cc", "table.gen", "plain.s", "a.h"]
        per-file = [
            { sources = ["deep/**/*.c"], defines = ["DEEP"] },
            { sources = ["table.gen", "main.c"], language = "c++", flags = ["-O1"] },
        ]
    "#;
    let files = [
        ("main.c", "int main() { return nullptr != nullptr; }"),
        ("deep/er/a.c", "int a = DEEP;"),
        ("skip/b.c", "#error"),
        (".#main.c", "#error"),
        ("other-build/CMakeCache.txt", ""),
        ("other-build/c.c", "#error"),
        ("build/left-over.c", "#error"),
        ("odd[1].cc", ""),
        ("table.gen", "template <class T> T t;"),
        ("plain.s", ".section .note.GNU-stack\n"),
        ("a.h", ""),
    ];
    let sandbox = project(manifest, &files);
    for compilers in [["-Dcc=gcc", "-Dcxx=g++"], ["-Dcc=clang-19", "-Dcxx=clang++-19"]] {
        let plan = build(&sandbox, &[&compilers[..], &["-Dwerror=on"]].concat());
        assert_eq!(flags(&plan, "main.c", "-O"), ["3", "1"]);
        assert_eq!(sandbox.json("build/compile_commands.json").as_array().unwrap().len(), 5);
    }
}

#[test]
fn build_type_flags_standards_and_launchers_follow_cmakes_names() {
    let manifest = "[libraries.a]\nsources = ['a.c', 'b.cc']\nincludes = ['own']\n\
                    [executables.main]\nsources = ['main.c']";
    let mut sandbox = project(manifest, &[("a.c", ""), ("b.cc", ""), ("main.c", MAIN)]);
    sandbox.set("CFLAGS", "-O1 -I/installed");
    let plan = sandbox.configure(&[]);
    assert_eq!([flags(&plan, "a.c", "-O"), flags(&plan, "b.cc", "-O")], [["1"], ["3"]]);
    assert_eq!(flags(&plan, "a.c", "-I"), [sandbox.path("own").as_str(), "/installed"]);
    assert_eq!([flags(&plan, "a.c", "-fP").len(), flags(&plan, "main.c", "-fP").len()], [1, 0]);

    let options = [
        "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
        "-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-Og",
        "-DCMAKE_EXE_LINKER_FLAGS_RELWITHDEBINFO=-Wl,-z,now",
        "-DCMAKE_CXX_STANDARD=23",
        "-DCMAKE_CXX_EXTENSIONS=OFF",
        "-DCMAKE_C_COMPILER_LAUNCHER=ccache",
        "-DCMAKE_POSITION_INDEPENDENT_CODE=ON",
    ];
    let plan = build(&sandbox, &options);
    assert_eq!(flags(&plan, "a.c", "-O"), ["1", "2"]);
    assert_eq!(command(&plan, "b.cc")[2..], ["-Og", "-std=c++2b", "-fPIC"]);
    let words = command(&plan, "main.c");
    assert!(words[0].ends_with("ccache"), "{words:?}");
    assert_eq!(flags(&plan, "main.c", "-fP"), ["IE"]);
    let section = dynamic_section(&sandbox, "bin/main");
    assert!(section.contains("NOW"), "{section}");
}

#[test]
fn lto_reaches_across_an_archive_with_either_compiler() {
    let manifest =
        "[libraries.a]\nsources = ['a.c']\n[executables.main]\nsources = ['main.c']\nlinks = ['a']";
    let main = "int inlined(void);\nint main(void) { return inlined(); }";
    let sandbox =
        project(manifest, &[("a.c", "int inlined(void) { return 0; }"), ("main.c", main)]);
    for compiler in ["-Dcc=gcc", "-Dcc=clang-19"] {
        build(&sandbox, &[compiler, "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON"]);
        sandbox.run("objdump", &["-d", "build/bin/main"]).ok().never_says("<inlined>\n");
        run(&sandbox, "main");
    }
}

#[test]
fn a_shared_library_is_not_built_without_a_dependency_that_it_needs() {
    let manifest = "[dependencies]\nbar = { library = 'no-such-library', required = false }\n\
                    [libraries.a]\nkind = 'shared'\nsources = ['a.c']\nlinks = ['bar']";
    let sandbox = project(manifest, &[("a.c", "int bar(void);\nint a(void) { return bar(); }")]);
    sandbox.offconf(&["configure"]).ok().says("`a` is linked without `bar`");
    sandbox.ninja(&[]).exits(1).says("undefined reference to `bar'");
    sandbox.write("a.c", "int a(void) { return 0; }");
    build(&sandbox, &[]);
}
