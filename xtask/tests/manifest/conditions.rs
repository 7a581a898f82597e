//! Conditions, references and subfolders.

use crate::support::Sandbox;
use crate::{MAIN, assert_built, build, command, flags, project, run};

#[test]
fn every_form_of_condition_follows_the_options() {
    let manifest = r#"
        [options]
        debug = { type = "bool", aliases = ["DEMO_DEBUG"] }
        level = { type = "choice", choices = ["low", "high"] }
        parts = { type = "list", default = ["x", "y"] }
        [libraries.a]
        kind = { when = "debug", then = "shared", else = "static" }
        sources = ["a.c"]
        werror = "${debug}"
        defines = ["PART_${parts}", "D=${debug}", { when = "level == 'high'", then = ["H", "I"], else = "L" }]
        [[libraries.a.if]]
        when = "DEMO_DEBUG && options.build-type != 'Debug'"
        defines = ["BOTH"]
        [executables.checker]
        when = "debug"
        sources = ["only/when/debugging.c"]
    "#;
    let sandbox = project(manifest, &[("a.c", "int a;")]);
    let plan = build(&sandbox, &["-Dbuild-type=None"]);
    assert_eq!(flags(&plan, "a.c", "-D"), ["PART_x", "PART_y", "D=0", "L"]);
    assert_built(&sandbox, "lib/liba.a", true);
    assert_eq!(flags(&plan, "a.c", "-Werror"), [""; 0]);

    let on = ["-DDEMO_DEBUG=YES", "-Dlevel=high", "-Dparts="];
    sandbox.offconf(&[&["configure"], &on[..]].concat()).exits(1).says("there is no file");
    sandbox.write("only/when/debugging.c", MAIN);
    let plan = build(&sandbox, &on);
    assert_eq!(flags(&plan, "a.c", "-D"), ["D=1", "H", "I", "BOTH"]);
    assert_built(&sandbox, "lib/liba.so", true);
    assert_eq!(flags(&plan, "a.c", "-Werror"), [""]);
    run(&sandbox, "checker");
}

#[test]
fn checks_and_dependencies_may_rest_on_each_other() {
    let manifest = r#"
        [variables]
        SUMMARY = "${LATER}/${HAVE_MMAP}/${HAVE_KQUEUE}/${SIZE}/${dependencies.absent.version}"
        LATER = { when = "dependencies.absent || dependencies.windows", then = "some", else = "none" }
        [dependencies]
        absent = { library = "no-such-library", required = false }
        windows = { library = "kernel32", when = "HAVE_WINDOWS_H" }
        [checks]
        SIZE = { sizeof = "char[${BYTES}]" }
        BYTES = { sizeof = "int" }
        HAVE_MMAP = { symbol = "mmap", headers = [{ when = "HAVE_MMAN_H", then = "sys/mman.h" }] }
        HAVE_MMAN_H = { header = "sys/mman.h" }
        HAVE_WINDOWS_H = { header = "windows.h" }
        HAVE_KQUEUE = { header = "stdio.h", when = "!HAVE_MMAP" }
        [templates]
        out = { text = "${SUMMARY}" }
    "#;
    let sandbox = project(manifest, &[]);
    let plan = sandbox.configure(&[]);
    assert_eq!(sandbox.read("build/out"), "none/1//4/");
    assert_eq!(plan["checks"].get("HAVE_KQUEUE"), None);
    sandbox
        .offconf(&["configure", "-Ddependency.windows=on"])
        .exits(1)
        .says("switches `windows` off");
}

#[test]
fn sources_follow_the_target_the_compiler_and_the_decisions() {
    let manifest = r#"
        [plugins.host]
        backend = "host"
        kind = "static"
        sources = ["host.c"]
        [plugins.cuda]
        backend = "cuda"
        kind = "static"
        sources = ["cuda.c"]
        dlopen-sources = []
        [executables.list]
        sources = ["list.c", "cpu/${target.cpu}/*.cc", { when = "plugins.cuda.linkage == 'dlopen'", then = "shim.c" }]
        defines = ["WITH_${built.plugins}", { when = "compiler.family == 'gcc' && compiler.version >= 5", then = "GCC" }]
        links = ["host", "cuda"]
    "#;
    let cpu = format!("cpu/{}/cpu.cc", std::env::consts::ARCH);
    let files = [("host.c", ""), ("cuda.c", ""), ("shim.c", ""), ("list.c", MAIN), (&cpu, "")];
    let sandbox = project(manifest, &files);
    let plan = build(&sandbox, &["-Dbuild-type=None"]);
    let expected =
        ["WITH_host", "WITH_cuda", "GCC", "OFFCONF_PLUGIN_HOST=1", "OFFCONF_PLUGIN_CUDA=1"];
    assert_eq!(flags(&plan, "shim.c", "-D"), expected);
    let words = command(&plan, "cpu.cc");
    assert!(words[0].ends_with("++"), "{words:?}");

    let plan = build(&sandbox, &["-Dplugin.cuda=off"]);
    let expected = ["WITH_host", "GCC", "OFFCONF_PLUGIN_HOST=1", "OFFCONF_PLUGIN_CUDA=0"];
    assert_eq!(flags(&plan, "list.c", "-D"), expected);
    assert!(!plan["graph"].to_string().contains("shim.c"), "{}", plan["graph"]);
}

#[test]
fn a_compiler_is_required_only_once_its_sources_are() {
    let manifest = "[checks]\nHAVE = { header = 'stdio.h' }\n[options]\nwant.type = 'bool'\n\
                    [libraries.a]\nsources = ['a.c', { when = 'HAVE == want', then = 'b.cc' }]";
    let mut sandbox = project(manifest, &[("a.c", ""), ("b.cc", "")]);
    sandbox.set("CXX", "not-installed");
    sandbox.configure(&[]);
    sandbox.offconf(&["configure", "-Dwant=on"]).exits(1).says("-Dcxx");
}

#[test]
fn a_plugin_that_is_switched_off_is_not_built_and_cannot_be_forced() {
    let manifest = "[plugins.cuda]\nwhen = false\nbackend = 'cuda'\nsources = ['gone.c']";
    let sandbox = project(manifest, &[]);
    assert_eq!(sandbox.configure(&[])["plugins"].get("cuda"), None);
    let manifest = format!("[options]\ngpu.type = 'bool'\n{}", manifest.replace("false", "'gpu'"));
    let sandbox = project(&manifest, &[]);
    sandbox.offconf(&["configure", "-Dplugin.cuda=on"]).exits(1).says("switches `cuda` off");
}

#[test]
fn subfolders_inherit_defaults_and_bring_their_options() {
    let manifest = r#"subfolders = ["lib dir", { when = "tools", then = "tools" }, { when = false, then = "absent" }]
        [defaults]
        defines = ["TOP"]
        includes = ["include"]
        c-standard = 99
    "#;
    let library = "[defaults]\nc-standard = 11\nextensions = false\ndefines = ['LIB']\n\
                   [libraries.a]\nsources = ['a.c']\npublic-includes = ['.']";
    let tools = "[options]\ntools.type = 'bool'\n[executables.t]\nsources = ['t.c']\nlinks = ['a']";
    let files = [
        ("lib dir/offload.toml", library),
        ("lib dir/a.c", "#include <top.h>\nint a(void) { return 0; }"),
        ("lib dir/a.h", "int a(void);"),
        ("include/top.h", ""),
        ("tools/offload.toml", tools),
        ("tools/t.c", "#include <a.h>\nint main(void) { return a(); }"),
    ];
    let sandbox = project(manifest, &files);
    let plan = build(&sandbox, &["-Dbuild-type=None"]);
    assert_eq!(flags(&plan, "a.c", "-D"), ["TOP", "LIB"]);
    assert_eq!(flags(&plan, "a.c", "-std="), ["c11"]);
    assert_built(&sandbox, "bin/t", false);
    let plan = build(&sandbox, &["-Dtools=on"]);
    assert_eq!(flags(&plan, "t.c", "-D"), ["TOP"]);
    assert_eq!(flags(&plan, "t.c", "-std="), ["gnu99"]);
    run(&sandbox, "t");
}

#[test]
fn sources_may_lie_inside_the_build_directory() {
    let sandbox = Sandbox::with(&[
        ("build/src/offload.toml", "[project]\nname = 'demo'\nsubfolders = ['sub']"),
        ("build/src/sub/offload.toml", "executables.a.sources = ['${project.source}/a.c']"),
        ("build/src/a.c", MAIN),
    ]);
    build(&sandbox, &["-S", "build/src"]);
    run(&sandbox, "a");
}

#[test]
fn an_option_reaches_the_program_as_it_was_typed() {
    let manifest = r#"
        [options]
        word.type = "string"
        [executables.echo]
        sources = ["echo.c"]
        defines = ['WORD="${word}"']
    "#;
    let source = "#include <stdio.h>\nint main(void) { return fputs(WORD, stdout) < 0; }";
    let sandbox = project(manifest, &[("echo.c", source)]);
    let word = "a ${word} $x `y` 'z' ; | é # %s *";
    build(&sandbox, &[&format!("-Dword={word}")]);
    assert_eq!(run(&sandbox, "echo").stdout, word);
}

#[test]
fn a_manifest_saved_on_windows_gives_the_same_graph() {
    let manifest = "[project]\nname = 'demo'\n[executables.a]\nwhen = '''\ntrue &&\n!false'''\nsources = ['é.c']";
    let sandbox = project("", &[("é.c", MAIN)]);
    let graph = |text: &str| {
        sandbox.write("offload.toml", text);
        sandbox.configure(&[])["graph"].clone()
    };
    assert_eq!(graph(manifest), graph(&format!("\u{feff}{}  ", manifest.replace('\n', "\r\n"))));
}
