//! Libraries and programs from outside the project.

use serde_json::{Value, json};

use crate::assert_that::assert_that;
use crate::support::{Sandbox, tool};
use crate::{library, programs_started, project, set_manifest};

const USER: &str = "[executables.main]\nsources = [\"user.c\"]\nlinks = [\"thing\"]\n";

/// Installs libthing, its header and its .pc file. `named` is the prefix as that file spells it.
fn install(sandbox: &Sandbox, compiler: &str, prefix: &str, named: &str, version: &str) {
    library(sandbox, compiler, &format!("{prefix}/lib/libthing.so"), "thing");
    sandbox.write(
        &format!("{prefix}/include/thing.h"),
        format!("# define THING \"{version}\"\nint thing(void);\n"),
    );
    sandbox.write(
        &format!("{prefix}/lib/pkgconfig/thing.pc"),
        format!(
            "prefix={}\ndata=/share/thing\nName: thing\nDescription: t\nVersion: {version}\n\
             Cflags: -I${{prefix}}/include -DUSES_THING\nLibs: -L${{prefix}}/lib -lthing -lm\n",
            named.replace(' ', "\\ ")
        ),
    );
    sandbox.write("user.c", "#include <thing.h>\nint main(void) { return thing(); }\n");
}

fn install_native(sandbox: &Sandbox, prefix: &str, version: &str) {
    install(sandbox, "gcc", prefix, sandbox.path(prefix).as_str(), version);
}

fn thing(sandbox: &Sandbox, args: &[&str]) -> Value {
    sandbox.configure(args)["dependencies"]["thing"].clone()
}

fn build_and_run(sandbox: &Sandbox) {
    sandbox.ninja(&[]).ok();
    sandbox.run(sandbox.path("build/bin/main"), &[]).ok();
}

#[test]
fn pkg_config_takes_the_first_file_whose_version_will_do() {
    let mut sandbox = project(&format!(
        "[dependencies.thing]\npkg-config = \"thing\"\nversion = \">=2, <3\"\nvariables = [\"data\"]\n{USER}\
         [checks]\nHAS = {{ symbol = \"thing\", headers = [\"thing.h\"], dependencies = [\"thing\"] }}"
    ));
    install_native(&sandbox, "old", "1.9");
    install_native(&sandbox, "new é", "2.10");
    sandbox.set("PKG_CONFIG_PATH", sandbox.path("old/lib/pkgconfig"));
    sandbox.offconf(&["configure"]).exits(1).says("it is version 1.9, and >=2, <3 is needed");

    let plan = sandbox.configure(&["-DCMAKE_PREFIX_PATH=new é"]);
    let (found, prefix) = (&plan["dependencies"]["thing"], sandbox.path("new é"));
    assert_eq!(found["version"], "2.10");
    assert_eq!(
        found["compile_flags"],
        json!([format!("-isystem{prefix}/include"), "-DUSES_THING"])
    );
    assert_eq!(found["link_flags"], json!([format!("{prefix}/lib/libthing.so"), "-lm"]));
    assert_eq!(found["values"]["data"], "/share/thing");
    assert_eq!(found["rejected"].as_array().unwrap().len(), 1);
    assert_eq!(plan["checks"]["HAS"], "1");
    build_and_run(&sandbox);
}

#[test]
fn pc_files_that_come_and_change_are_noticed() {
    let mut sandbox = project("[dependencies.thing]\npkg-config = \"top\"\nrequired = false");
    sandbox.set("PKG_CONFIG_PATH", sandbox.path("pc"));
    assert_eq!(thing(&sandbox, &[])["found"], false);
    let write = |name: &str, rest: &str| {
        sandbox.write(name, format!("Name: n\r\nDescription: d\r\nVersion: 1\r\n{rest}"))
    };
    write("pc/top.pc", "Requires.private: inner >= 1");
    assert_that(thing(&sandbox, &[])["rejected"][0].as_str().unwrap(), |it| it.contains("inner"));
    write("pc/inner.pc", "Cflags: -DONE");
    assert_eq!(thing(&sandbox, &[])["compile_flags"], json!(["-DONE"]));
    write("pc/inner.pc", "Cflags: -DTWO");
    assert_eq!(thing(&sandbox, &[])["compile_flags"], json!(["-DTWO"]));
    assert_eq!(programs_started(&sandbox), [""; 0]);
}

#[test]
fn a_library_takes_the_header_of_its_own_prefix() {
    let mut sandbox = project(&format!(
        "[dependencies.thing]\nlibrary = \"thing\"\nheader = \"thing.h\"\nversion-macro = \"THING\"\nversion = \"2\"\n{USER}"
    ));
    install_native(&sandbox, "whole", "2.1");
    sandbox.write("stray/include/thing.h", "#define THING \"1.0\"\n");
    let found = thing(&sandbox, &["-Dprefix-path=stray;whole"]);
    assert_eq!(found["version"], "2.1");
    assert_eq!(found["values"]["includedir"], sandbox.path("whole/include").as_str());
    build_and_run(&sandbox);
    sandbox.set("THING_ROOT", sandbox.path("whole"));
    assert_eq!(thing(&sandbox, &["-Dprefix-path=stray"])["version"], "2.1");
    sandbox
        .offconf(&["configure", "-Dprefix-path=whole", "-Dthing_ROOT=stray"])
        .exits(1)
        .says("it is not under");
}

#[test]
fn switches_and_missing_dependencies() {
    let sandbox = project(
        "[dependencies]\nthing = { library = \"thing\", required = false }\n\
         ffi = { pkg-config = \"libffi\", library = \"ffi\", header = \"ffi.h\", required = false }\n\
         [checks]\nHAS = { function = \"puts\", dependencies = [\"thing\"] }",
    );
    let plan = sandbox.configure(&[]);
    assert!(
        plan["dependencies"]["thing"]["reason"]
            .as_str()
            .unwrap()
            .contains("-Ddependency-root.thing")
    );
    assert_eq!(plan["dependencies"]["ffi"]["compile_flags"], json!([]));
    assert_eq!(plan["dependencies"]["ffi"]["found"], true);
    assert_eq!(plan["checks"]["HAS"], "");
    assert_eq!(sandbox.configure(&["-Ddependency.ffi=OFF"])["dependencies"]["ffi"]["found"], false);
    sandbox
        .offconf(&["configure", "-Ddependency.thing=on"])
        .exits(1)
        .says("no usable library thing");

    set_manifest(
        &sandbox,
        "[dependencies]\na = { program = \"no-such\" }\nb = { header = \"no/such.h\" }",
    );
    sandbox
        .offconf(&["configure", "--fresh"])
        .exits(1)
        .says("no usable no-such")
        .says("no usable no/such.h");
    set_manifest(&sandbox, "[dependencies]\na = {}\nb = { program = \"x\", version = \"~1\" }");
    sandbox
        .offconf(&["configure"])
        .exits(1)
        .says("must have one source")
        .says("not a version range");
}

#[test]
fn programs_are_the_build_machines_and_of_the_right_version() {
    let mut sandbox =
        project("[dependencies.thing]\nprogram = [\"gen\", \"gen2\"]\nversion = \"5.10\"");
    sandbox.script("a/gen", "echo gen 5.8");
    let good = sandbox.script("b/gen2", "echo 'This is gen 5, version 36 (v5.36.0)'");
    sandbox.run("aarch64-linux-gnu-gcc", &["main.c", "-o", "b/gen"]).ok();
    sandbox.prepend_path(format!("{0}/a:{0}/b", sandbox.root));
    let found = thing(&sandbox, &["--target=aarch64"]);
    assert_eq!([&found["path"], &found["version"]], [good.as_str(), "5.36.0"]);
    assert_that(found["rejected"][1].as_str().unwrap(), |it| it.contains("cannot run it"));
}

#[test]
fn llvm_components_link_shared_or_static() {
    let sandbox = project("");
    sandbox.write("user.c", "#include <llvm-c/Support.h>\nint main(void) { return !!LLVMSearchForAddressOfSymbol(\"x\"); }");
    set_manifest(
        &sandbox,
        &format!("[dependencies.thing]\nllvm = [\"Support\"]\nversion = \"=14\"\n{USER}"),
    );
    let found = thing(&sandbox, &[]);
    assert_eq!(found["values"]["rtti"], "1");
    assert_that(found["values"]["targets"].as_str().unwrap(), |it| it.contains(";NVPTX;"));
    build_and_run(&sandbox);

    set_manifest(&sandbox, "[dependencies.thing]\nllvm = [\"support\"]\nstatic = true");
    let found = thing(&sandbox, &["-DLLVM_DIR=/usr/lib/llvm-14/lib/cmake/llvm"]);
    assert_eq!(found["link_flags"][0], "/usr/lib/llvm-14/lib/libLLVMSupport.a");
    sandbox.offconf(&["configure", "--target=aarch64"]).exits(1).says("x86_64");
    set_manifest(&sandbox, "[dependencies.thing]\nllvm = [\"bogus\"]");
    sandbox.offconf(&["configure"]).exits(1).says("unknown component name: bogus");
}

#[test]
fn another_cpus_llvm_is_read_and_not_run() {
    let sandbox = project("[dependencies.thing]\nllvm = [\"support\"]\nversion = \"19\"");
    library(&sandbox, "aarch64-linux-gnu-gcc", "root/usr/lib/llvm-19/lib/libLLVM.so", "f");
    sandbox.write("root/usr/include/llvm-19/llvm/Config/llvm-config.h", "");
    sandbox.link("root/usr/lib/llvm-19/include/llvm", "/usr/include/llvm-19/llvm");
    sandbox.write(
        "root/usr/lib/llvm-19/lib/cmake/llvm/LLVMConfig.cmake",
        "set(LLVM_PACKAGE_VERSION 19.1.7)\nset(LLVM_TARGETS_TO_BUILD AArch64;NVPTX)\nset(LLVM_ENABLE_RTTI OFF)\n",
    );
    let found = thing(&sandbox, &["--target=aarch64", "--sysroot=root"]);
    assert_eq!([&found["values"]["rtti"], &found["values"]["targets"]], ["", "AArch64;NVPTX"]);
    assert_eq!(
        found["compile_flags"],
        json!([format!("-isystem{}/root/usr/include/llvm-19", sandbox.root)])
    );
}

#[test]
fn a_cross_build_never_falls_back_on_this_machines_packages() {
    let mut sandbox = project(
        "[dependencies]\n\
         thing = { pkg-config = \"thing\", library = \"thing\", header = \"thing.h\", required = false }\n\
         ffi = { pkg-config = \"libffi\", library = \"ffi\", required = false }\n\
         hsa = { header = \"hsa/hsa.h\", required = false }\nthreads = { builtin = \"threads\" }",
    );
    install_native(&sandbox, "native", "1");
    let system = "/usr/lib/x86_64-linux-gnu/pkgconfig";
    sandbox.set("PKG_CONFIG_PATH", format!("{}:{system}", sandbox.path("native/lib/pkgconfig")));
    sandbox.set("CMAKE_PREFIX_PATH", sandbox.path("native"));
    let found = |args: &[&str]| {
        let all = sandbox.configure(args)["dependencies"].clone();
        (["thing", "ffi", "hsa", "threads"].map(|name| all[name]["found"] == true), all)
    };
    assert_eq!(found(&["--target=aarch64"]).0, [false, false, false, true]);

    install(&sandbox, "aarch64-linux-gnu-gcc", "my root/usr/local", "/usr/local", "1");
    let (is_found, all) = found(&["--sysroot=my root"]);
    assert_eq!(is_found, [true, false, false, true]);
    assert_eq!(
        all["thing"]["link_flags"][0],
        sandbox.path("my root/usr/local/lib/libthing.so").as_str()
    );

    let root = tool("sysroot-arm64");
    let (is_found, all) = found(&["--sysroot", root.as_str()]);
    assert_eq!(is_found, [false, true, true, true]);
    assert_that(all["ffi"]["link_flags"][0].as_str().unwrap(), |it| it.starts_with(root.as_str()));
}
