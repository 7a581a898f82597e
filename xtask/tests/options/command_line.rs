//! `-D`, `-U` and the rest of CMake's command line.

use crate::support::{self, OFFCONF, Run, Sandbox};
use crate::{option, project, value};

#[test]
fn values_are_put_in_one_form() {
    let sandbox = project();
    let at = |name: &str| sandbox.path(name).into_string();
    sandbox.link("my tools/cc", "/usr/bin/gcc");
    let cases = [
        ("DEMO_FAST:BOOL=Yes", "fast", "on".to_owned()),
        ("DEMO_FAST=x-NOTFOUND", "fast", "off".into()),
        ("fast= 2 ", "fast", "on".into()),
        ("DEMO_FAST=", "fast", "off".into()),
        ("mode=LARGE", "mode", "large".into()),
        ("DEMO_TITLE='a=b: é'", "title", "a=b: é".into()),
        ("parts=a b; c,d;;", "parts", "a b;c,d".into()),
        ("data=~/x/", "data", at("x")),
        ("data=./a/../b c", "data", at("b c")),
        ("CMAKE_PREFIX_PATH=a; /b", "prefix-path", format!("{};/b", at("a"))),
        ("CMAKE_BUILD_TYPE=debug", "build-type", "Debug".into()),
        ("CMAKE_C_FLAGS=-O1;-g\n-DX", "cflags", "-O1 -g -DX".into()),
        ("CMAKE_C_COMPILER=gcc;-m64", "cc", "gcc -m64".into()),
        ("cc=my tools/cc", "cc", format!("'{}'", at("my tools/cc"))),
    ];
    for (define, name, wanted) in cases {
        sandbox.configure(&["-D", define]);
        assert_eq!(value(&sandbox, name), wanted, "-D{define}");
    }
}

#[test]
fn bad_requests_name_the_fault_and_leave_nothing() {
    let sandbox = project();
    let cases = [
        ("-Dfast=maybe", "the choices are on, off"),
        ("-Dmode=huge", "small, large"),
        ("-Dprobe-timeout=0", "not a number above 0"),
        ("-Dprobe-timeout=nan", "not a number above 0"),
        ("-Dcflags=-DX=\"a", "never closed"),
        ("-Dcflags=-g #-O2", "starts with `#`"),
        ("-Dtitle=a\nb", "line break"),
        ("-Ddata=~nobody/x", "`~user`"),
        ("-Dfast", "has no value"),
        ("-Dcuda_root=/x", "did you mean `cuda-root`"),
        ("-DCMAKE_BULID_TYPE=Debug", "did you mean `CMAKE_BUILD_TYPE`"),
        ("-DLIBOMPTARGET_PLUGIN_TO_BUILD=cuda", "did you mean `LIBOMPTARGET_PLUGINS_TO_BUILD`"),
        ("-DLIBOMPTARGET_BUILD_CUDA_PLUGIN=ON", "no cuda plugin"),
        ("-DCMAKE_PROJECT_INCLUDE=x.cmake", "would change the build"),
        ("-Ubuild-tpye", "did you mean `build-type`"),
        ("-GXcode", "pass `-G Ninja`"),
    ];
    for (argument, message) in cases {
        sandbox.offconf(&["configure", argument]).exits(2).says(message);
        assert!(!sandbox.path("build/plan.json").exists(), "a plan was written");
    }
}

#[test]
fn choices_persist_until_they_are_forgotten() {
    let sandbox = project();
    sandbox.configure(&["-DDEMO_FAST=ON", "-Dtitle=t", "-Dmode=large"]);
    sandbox.offconf(&["configure", "-Dmode=small", "-Dfast=maybe"]).exits(2);
    sandbox.configure(&[]);
    assert_eq!(option(&sandbox, "fast"), ("on".into(), "-DDEMO_FAST".into()));
    assert_eq!(value(&sandbox, "mode"), "large");

    sandbox.configure(&["-Dparts=a", "-UDEMO_*", "-Ddata=/d"]);
    let values = ["fast", "title", "parts", "data", "mode"].map(|name| value(&sandbox, name));
    assert_eq!(values, ["off", "", "", "/d", "large"]);

    sandbox.write("offload.toml", crate::MANIFEST.replace("large", "big"));
    sandbox.offconf(&["configure"]).exits(2).says("-Umode");
    sandbox.configure(&["--fresh"]);
    assert_eq!(option(&sandbox, "data"), ("".into(), "default".into()));
}

#[test]
fn a_variable_outlasts_its_shell_and_a_new_value_is_noticed() {
    let mut sandbox = project();
    sandbox.set("CFLAGS", "-O1");
    sandbox.set("PKG_CONFIG_PATH", "/a:/b");
    sandbox.configure(&[]);
    assert_eq!(option(&sandbox, "pkg-config-path"), ("/a;/b".into(), "PKG_CONFIG_PATH".into()));
    sandbox.set("CFLAGS", "-O2");
    sandbox.configure(&[]);
    assert_eq!(option(&sandbox, "cflags"), ("-O2".into(), "CFLAGS".into()));

    sandbox.vars.retain(|name, _| name == "PATH");
    sandbox.configure(&[]);
    assert_eq!([value(&sandbox, "cflags"), value(&sandbox, "pkg-config-path")], ["-O2", ""]);
    sandbox.set("CFLAGS", "");
    sandbox.configure(&[]);
    assert_eq!(value(&sandbox, "cflags"), "");
}

#[test]
fn packagers_recipes_pass_with_one_note() {
    let debian =
        "-DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_SYSCONFDIR=/etc
        -DCMAKE_INSTALL_LOCALSTATEDIR=/var -DCMAKE_EXPORT_NO_PACKAGE_REGISTRY=ON
        -DCMAKE_FIND_USE_PACKAGE_REGISTRY=OFF -DCMAKE_FIND_PACKAGE_NO_PACKAGE_REGISTRY=ON
        -DFETCHCONTENT_FULLY_DISCONNECTED=ON -DCMAKE_INSTALL_RUNSTATEDIR=/run -GNinja
        -DCMAKE_SKIP_INSTALL_ALL_DEPENDENCY=ON -DCMAKE_VERBOSE_MAKEFILE=ON
        -DCMAKE_INSTALL_LIBDIR=lib/x86_64-linux-gnu -DBUILD_TESTING:BOOL=OFF";
    let fedora = "-DCMAKE_C_FLAGS_RELEASE:STRING=-DNDEBUG -DCMAKE_CXX_FLAGS_RELEASE:STRING=-DNDEBUG
        -DCMAKE_Fortran_FLAGS_RELEASE:STRING=-DNDEBUG -DCMAKE_VERBOSE_MAKEFILE:BOOL=ON
        -DCMAKE_INSTALL_DO_STRIP:BOOL=OFF -DCMAKE_INSTALL_PREFIX:PATH=/usr
        -DCMAKE_INSTALL_FULL_SBINDIR:PATH=/usr/bin -DCMAKE_INSTALL_SBINDIR:PATH=bin
        -DINCLUDE_INSTALL_DIR:PATH=/usr/include -DLIB_INSTALL_DIR:PATH=/usr/lib64
        -DSYSCONF_INSTALL_DIR:PATH=/etc -DSHARE_INSTALL_PREFIX:PATH=/usr/share -DLIB_SUFFIX=64
        -DBUILD_SHARED_LIBS:BOOL=ON";
    let spack = "-G Ninja -DCMAKE_INSTALL_PREFIX:STRING=/s -DCMAKE_INSTALL_RPATH_USE_LINK_PATH:BOOL=ON
        -DCMAKE_INSTALL_RPATH:STRING=/s/lib;/s/lib64 -DCMAKE_PREFIX_PATH:STRING=/a;/b
        -DCMAKE_BUILD_TYPE:STRING=Release -DCMAKE_INTERPROCEDURAL_OPTIMIZATION:BOOL=OFF
        -DCMAKE_POLICY_DEFAULT_CMP0090:STRING=NEW -DCMAKE_FIND_USE_PACKAGE_REGISTRY:BOOL=OFF
        -DCMAKE_EXPORT_COMPILE_COMMANDS:BOOL=ON -DPython3_EXECUTABLE:PATH=/usr/bin/python3 -Wno-dev";
    let nix =
        "--no-warn-unused-cli -DCMAKE_FIND_USE_SYSTEM_PACKAGE_REGISTRY=OFF -DBUILD_TESTING=OFF
        -DCMAKE_INSTALL_LOCALEDIR=/n/l -DCMAKE_INSTALL_LIBEXECDIR=/n/x -DCMAKE_INSTALL_MANDIR=/n/m
        -DCMAKE_INSTALL_INFODIR=/n/i -DCMAKE_INSTALL_DOCDIR=/n/d -DCMAKE_INSTALL_OLDINCLUDEDIR=/n/o
        -DCMAKE_INSTALL_INCLUDEDIR=/n/h -DCMAKE_INSTALL_BINDIR=/n/b -DCMAKE_INSTALL_NAME_DIR=/n/lib
        -DCMAKE_POLICY_DEFAULT_CMP0025=NEW -DCMAKE_OSX_SYSROOT= -DCMAKE_FIND_FRAMEWORK=LAST
        -DCMAKE_STRIP=/usr/bin/strip -DCMAKE_RANLIB=/usr/bin/ranlib -DCMAKE_AR=/usr/bin/ar
        -DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++ -DCMAKE_SKIP_BUILD_RPATH=ON";
    let conda = "-DCMAKE_AR=/usr/bin/ar -DCMAKE_CXX_COMPILER_AR=/usr/bin/gcc-ar
        -DCMAKE_C_COMPILER_RANLIB=/usr/bin/gcc-ranlib -DCMAKE_LINKER=/usr/bin/ld
        -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY
        -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY -DCMAKE_FIND_ROOT_PATH=/p;/q
        -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PROGRAM_PATH=/b/bin;/p/bin --log-level=WARNING";
    for recipe in [debian, fedora, spack, nix, conda] {
        let args: Vec<_> = ["configure"].into_iter().chain(recipe.split_whitespace()).collect();
        let run = project().offconf(&args).ok();
        assert_eq!(run.stderr.matches("note:").count(), 1, "{}", run.stderr);
    }
}

#[test]
fn llvms_variables_go_by_back_end() {
    let plugin = |name: &str, backend: &str| {
        format!("[plugins.{name}]\nbackend = '{backend}'\nsources = ['p.c']\ndlopen-sources = []\n")
    };
    let plugins = plugin("cpu", "host") + &plugin("green", "cuda") + &plugin("red", "amdgpu");
    let manifest = format!("[project]\nname = 'demo'\n{plugins}");
    let sandbox = Sandbox::with(&[("offload.toml", &manifest), ("p.c", "int p;")]);
    sandbox.configure(&[
        "-DLIBOMPTARGET_PLUGINS_TO_BUILD=cuda",
        "-DLIBOMPTARGET_DLOPEN_PLUGINS=cuda;host",
        "-DLIBOMPTARGET_FORCE_AMDGPU_TESTS=OFF",
        "-DLIBOMPTARGET_AMDGCN_GFXLIST=gfx90a gfx908",
        "-DLIBOMPTARGET_NVPTX_COMPUTE_CAPABILITIES=70,80",
    ]);
    let names = ["plugin.cpu", "plugin.green", "plugin.red", "link.green", "link.cpu", "arch"];
    let wanted = ["auto", "on", "off", "dlopen", "auto", "gfx90a;gfx908;70;80"];
    assert_eq!(names.map(|name| value(&sandbox, name)), wanted);

    sandbox.configure(&["-DCMAKE_CUDA_ARCHITECTURES=90", "-ULIBOMPTARGET_PLUGINS_TO_BUILD"]);
    assert_eq!(
        ["plugin.red", "arch"].map(|name| value(&sandbox, name)),
        ["auto", "gfx90a;gfx908;90"]
    );
    sandbox
        .offconf(&["configure", "-DLIBOMPTARGET_PLUGINS_TO_BUILD=cdua"])
        .exits(2)
        .says("`cuda`?");
    sandbox.offconf(&["configure", "-Dplugin.rocm=on"]).exits(2).says("plugin.red");

    sandbox.configure(&["-Dplugin.amdgpu=off", "-Dlink.cuda=auto", "-Dtests.host=off"]);
    let names = ["plugin.red", "link.green", "tests.cpu", "plugin.green"];
    assert_eq!(names.map(|name| value(&sandbox, name)), ["off", "auto", "off", "auto"]);
    sandbox.configure(&["-Uplugin.amdgpu"]);
    assert_eq!(value(&sandbox, "plugin.red"), "auto");
}

#[test]
fn folders_are_named_as_they_are_to_cmake() {
    let sandbox = project();
    std::fs::create_dir(sandbox.path("build")).unwrap();
    let inside =
        |args: &[&str]| Run::of(sandbox.command(OFFCONF, args).current_dir(sandbox.path("build")));
    inside(&["configure", "..", "-Dtitle=a"]).ok();
    inside(&["configure", "-Dfast=on"]).ok();
    sandbox.configure(&["build", "-Dmode=large"]);
    assert_eq!(["title", "fast", "mode"].map(|name| value(&sandbox, name)), ["a", "on", "large"]);
}

#[test]
fn options_lists_values_without_reading_the_graph() {
    let sandbox = project();
    sandbox.offconf(&["options", "DEMO_FAST"]).ok().says("Goes faster.").says("the defaults");
    Sandbox::new().offconf(&["options"]).ok().says("plugin.NAME");
    sandbox.configure(&["-DDEMO_TITLE=hello"]);
    let plan = sandbox.read("build/plan.json");
    sandbox.write("build/plan.json", &plan[..plan.find("\"graph\"").unwrap() + 12]);
    let listed = sandbox.offconf(&["options"]).ok().stdout;
    let row = listed.lines().find(|line| line.starts_with("title ")).unwrap();
    assert_eq!(row.split_whitespace().collect::<Vec<_>>(), ["title", "hello", "-DDEMO_TITLE"]);
    sandbox.write("build/plan.json", "{");
    sandbox.offconf(&["options"]).exits(1).says("offconf configure");
}

#[test]
fn the_reference_is_current() {
    let path = support::checkout().join("docs/options.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (prose, _) = page.split_once("## Reference\n\n").unwrap();
    let reference = Sandbox::new().offconf(&["options", "--markdown"]).ok().stdout;
    let current = format!("{prose}## Reference\n\n{reference}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(page == current, "run: UPDATE_DOCS=1 cargo test --test options reference");
}
