//! `offconf install`.

use std::os::unix::fs::MetadataExt;

use crate::support::{OFFCONF, Sandbox};
use crate::{cuda_root, project, rpath};

const MANIFEST: &str = r#"
    [libraries.core]
    kind = "shared"
    sources = ["core.c"]
    version = "1.2.3"
    soversion = 1
    public-includes = ["include", "internal"]
    [libraries.helper]
    sources = ["core.c"]
    install = false
    [executables.tool]
    sources = ["tool.c"]
    links = ["core"]
    [executables.worker]
    sources = ["tool.c"]
    links = ["core"]
    install = { to = "{libexecdir}/demo", component = "extras" }
    [templates]
    "config.h" = "config.h.in"
    [[install.files]]
    from = ["${build}/config.h"]
    to = "{includedir}/demo"
    [[install.files]]
    from = ["run.in"]
    to = "{sysconfdir}"
    rename = "run"
    executable = true
    [[install.folders]]
    from = "data"
    to = "{datadir}/demo"
    excluding = ["*.bak"]
"#;

fn demo() -> Sandbox {
    let files = [
        ("core.c", "int answer(void) { return 42; }"),
        ("tool.c", "int answer(void); int main(void) { return answer(); }"),
        ("include/demo/core.h", "int answer(void);"),
        ("include/notes.txt", ""),
        ("internal/secret.h", ""),
        ("config.h.in", "#define NAME \"demo\""),
        ("run.in", "#!/bin/sh\n"),
        ("data/a/one.txt", "1"),
        ("data/one.bak", ""),
        ("data/.hidden", ""),
    ];
    let sandbox = project(MANIFEST, &files);
    sandbox.link("data/inside", "a/one.txt");
    sandbox.write("shared/more.h", "");
    sandbox.link("include/more", "../shared");
    sandbox.link("shared/loop", "../shared");
    sandbox.link("data/outside", "../core.c");
    sandbox
}

/// Each file's path, mode and link text.
fn tree(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let listing = sandbox.run("find", &[folder, "!", "-type", "d", "-printf", "%P %m %l\\n"]).ok();
    let mut lines: Vec<_> = listing.stdout.lines().map(|line| line.trim().to_owned()).collect();
    lines.sort();
    lines
}

#[test]
fn a_staged_install_holds_exactly_what_the_manifest_says() {
    let sandbox = demo();
    sandbox.configure(&["-DCMAKE_INSTALL_PREFIX=/usr", "-DOPENMP_LIBDIR_SUFFIX=64"]);
    let command = "umask 077 && DESTDIR=$PWD/stage ninja -C build install";
    sandbox.run("sh", &["-c", command]).ok();
    let expected = [
        "etc/run 755",
        "usr/bin/tool 755",
        "usr/include/demo/config.h 644",
        "usr/include/demo/core.h 644",
        "usr/include/more/more.h 644",
        "usr/lib64/cmake/demo/demoConfig.cmake 644",
        "usr/lib64/cmake/demo/demoConfigVersion.cmake 644",
        "usr/lib64/libcore.so 777 libcore.so.1",
        "usr/lib64/libcore.so.1 777 libcore.so.1.2.3",
        "usr/lib64/libcore.so.1.2.3 755",
        "usr/lib64/pkgconfig/demo-core.pc 644",
        "usr/lib64/pkgconfig/demo.pc 644",
        "usr/libexec/demo/worker 755",
        "usr/share/demo/a/one.txt 644",
        "usr/share/demo/inside 777 a/one.txt",
        "usr/share/demo/outside 644",
    ];
    assert_eq!(tree(&sandbox, "stage"), expected);
    assert_eq!(sandbox.path("stage/usr/share/demo").metadata().unwrap().mode() & 0o777, 0o755);
    let listed = sandbox.read("build/install_manifest.txt");
    let paths = expected.map(|line| format!("/{}", line.split(' ').next().unwrap()));
    assert_eq!(listed.lines().collect::<Vec<_>>(), paths);

    assert_eq!(rpath(&sandbox, "build/bin/tool"), "$ORIGIN/../lib");
    assert_eq!(rpath(&sandbox, "stage/usr/bin/tool"), "$ORIGIN/../lib64");
    sandbox.run(sandbox.path("stage/usr/libexec/demo/worker"), &[]).exits(42);
    sandbox.run("grep", &["-r", sandbox.root.as_str(), "stage"]).exits(1);
}

#[test]
fn only_what_differs_is_replaced_and_never_in_place() {
    let sandbox = demo();
    sandbox.configure(&["-Dbuild-type=Debug"]);
    let install = |args: &[&str]| sandbox.offconf(&[&["install", "--prefix=out"], args].concat());
    sandbox.write("precious", "mine");
    sandbox.link("out/bin/tool", sandbox.path("precious"));
    install(&[]).ok();
    assert_eq!(sandbox.read("precious"), "mine");
    install(&[]).ok().never_says("installed:");

    sandbox.write("out/share/demo/a/one.txt", "2");
    std::fs::hard_link(sandbox.path("out/share/demo/a/one.txt"), sandbox.path("in-use")).unwrap();
    assert_eq!(install(&[]).ok().stdout.matches("installed:").count(), 1);
    assert_eq!([sandbox.read("out/share/demo/a/one.txt"), sandbox.read("in-use")], ["1", "2"]);

    install(&["--strip"]).ok();
    sandbox.run("readelf", &["-S", "out/lib/libcore.so.1"]).ok().never_says(".debug_info");
    sandbox.run("readelf", &["-S", "build/lib/libcore.so.1"]).ok().says(".debug_info");
    sandbox.run(sandbox.path("out/bin/tool"), &[]).exits(42);
    install(&["--strip"]).ok().never_says("installed:");

    sandbox.offconf(&["install", "--prefix=part", "--component=extras"]).ok();
    assert_eq!(tree(&sandbox, "part"), ["libexec/demo/worker 755"]);
    install(&["--component=extra"]).exits(2).says("did you mean `extras`");
    sandbox.offconf(&["install", "--prefix=build"]).exits(1).says("is the build directory");
}

#[test]
fn cmake_rpath_options_are_followed() {
    let sandbox = demo();
    let cases: &[(&[&str], &str, &str)] = &[
        (&["-DCMAKE_INSTALL_RPATH=/opt/a;$ORIGIN/b"], "$ORIGIN/../lib", "/opt/a:$ORIGIN/b"),
        (&["-DCMAKE_BUILD_RPATH=/opt/a"], "/opt/a:$ORIGIN/../lib", "$ORIGIN/../lib"),
        (&["-DCMAKE_SKIP_INSTALL_RPATH=ON"], "$ORIGIN/../lib", ""),
        (&["-DCMAKE_SKIP_BUILD_RPATH=ON"], "", "$ORIGIN/../lib"),
        (&["-DCMAKE_SKIP_RPATH=ON"], "", ""),
        (&["-DCMAKE_INSTALL_LIBDIR=/opt/lib"], "$ORIGIN/../lib", "/opt/lib"),
        (&["-DCMAKE_INSTALL_LIBDIR=/usr/local/x"], "$ORIGIN/../lib", "$ORIGIN/../x"),
        (&["-DCMAKE_BUILD_WITH_INSTALL_RPATH=ON", "-Dinstall-rpath=/opt/a"], "/opt/a", "/opt/a"),
    ];
    for (options, built, installed) in cases {
        sandbox.configure(&[&["--fresh"], *options].concat());
        sandbox.offconf(&["install", "--destdir=stage"]).ok();
        let found =
            ["build/bin/tool", "stage/usr/local/bin/tool"].map(|file| rpath(&sandbox, file));
        assert_eq!(found, [*built, *installed], "{options:?}");
    }
}

#[test]
fn the_installed_starter_runs_from_anywhere() {
    let sandbox = Sandbox::starter();
    let stubs = crate::tool(crate::TOOLKIT).join("targets/x86_64-linux/lib/stubs");
    let rpaths = format!("-DCMAKE_BUILD_RPATH={stubs}");
    sandbox.configure(&[
        &cuda_root(),
        "-Dclang=clang-19",
        "-Darch=sm_80",
        "-Dlibdir=lib/x",
        &rpaths,
    ]);
    sandbox.offconf(&["install", "--prefix=first"]).ok();
    assert_eq!(rpath(&sandbox, "build/lib/libstarter_cuda.so"), "$ORIGIN");
    std::fs::rename(sandbox.path("first"), sandbox.path("é moved")).unwrap();
    std::fs::remove_dir_all(sandbox.path("build")).unwrap();

    sandbox.run(sandbox.path("é moved/bin/offload-info"), &[]).ok().says("host 0: CPU");
    assert!(sandbox.path("é moved/lib/x/libkernels-sm_80.ptx").exists());
    let open = "#include <offload.h>\nint main(void) { return !offload_open(\"host\", 0); }";
    sandbox.write("open.c", open);
    let compile = "export PKG_CONFIG_PATH=\"$PWD/é moved/lib/x/pkgconfig\" && \
                   eval cc open.c $(pkg-config --cflags --libs starter) && \
                   LD_LIBRARY_PATH='é moved/lib/x' ./a.out";
    sandbox.run("sh", &["-c", compile]).ok();
    for ours in [sandbox.root.as_str(), "stubs"] {
        sandbox.run("grep", &["-r", ours, "é moved"]).exits(1);
    }
}

#[test]
fn a_cross_build_is_stripped_by_the_targets_tool() {
    let sandbox = demo();
    sandbox
        .configure(&["--target=aarch64-linux-gnu", &format!("-Dprefix={}", sandbox.path("out"))]);
    sandbox.offconf(&["build", "install/strip"]).ok();
    sandbox.run("readelf", &["-hS", "out/bin/tool"]).ok().says("AArch64").never_says(".symtab");
}

#[test]
fn outside_libraries_stay_in_reach_and_stubs_do_not() {
    let outside = Sandbox::with(&[("far.c", "int far(void) { return 9; }"), ("lib/keep", "")]);
    outside.run("cc", &["-shared", "far.c", "-o", "lib/libfar.so", "-Wl,-soname,libfar.so"]).ok();
    let manifest = r#"
        [install]
        all = false
        [dependencies.far]
        library = "far"
        [libraries.near]
        kind = "shared"
        sources = ["near.c"]
        private-links = ["far"]
        [executables.app]
        sources = ["app.c"]
        links = ["near"]
        install = true
        [executables.other]
        sources = ["app.c"]
        links = ["near"]
        [plugins.cuda]
        backend = "cuda"
        kind = "static"
        sources = ["near.c"]
        install = { export = true }
    "#;
    let near = "int far(void); int near(void) { return far(); }";
    let app = "int near(void); int main(void) { return near(); }";
    let sandbox = project(manifest, &[("near.c", near), ("app.c", app)]);
    sandbox.configure(&[&cuda_root(), &format!("-DCMAKE_PREFIX_PATH={}", outside.root)]);
    sandbox.offconf(&["install", "--prefix=out"]).ok();
    sandbox.run(sandbox.path("out/bin/app"), &[]).exits(9);
    assert!(!sandbox.path("out/bin/other").exists());
    assert!(sandbox.read("out/lib/pkgconfig/demo-cuda.pc").contains("-ldemo_cuda -lcuda\n"));
    sandbox.run("grep", &["-r", "stubs", "out"]).exits(1);

    sandbox.configure(&["-DCMAKE_INSTALL_RPATH_USE_LINK_PATH=OFF"]);
    sandbox.offconf(&["install", "--prefix=out"]).ok();
    assert_eq!(rpath(&sandbox, "out/lib/libnear.so"), "$ORIGIN");
}

#[test]
fn mistakes_stop_it_before_anything_is_copied() {
    let clash = "[[install.files]]\nfrom = ['a/x', 'b/x']\nto = '../../../../../../../up'\n\
                 [[install.folders]]\nfrom = 'gone'\nto = ''\n";
    let sandbox = project(clash, &[("a/x", "a"), ("b/x", "b"), ("a.c", "")]);
    sandbox.configure(&[]);
    let run = sandbox.run(OFFCONF, &["install", "--destdir=stage"]).exits(1);
    run.says("would both be installed as /up/x").says("gone");
    assert!(!sandbox.path("stage").exists());

    let refused =
        |manifest: &str| project(manifest, &[("a.c", "")]).offconf(&["configure"]).exits(1);
    refused("[[install.files]]\nfrom = ['a.c']\nto = '{libdri}'").says("did you mean `libdir`");
    let manifest = "[libraries.a]\nkind = 'shared'\nsources = ['a.c']\ninstall = false\n\
                    [executables.b]\nsources = ['a.c']\nlinks = ['a']";
    refused(manifest).says("`b` is installed and needs `a`");
}
