//! Stub, placeholder, forward-compatibility copy and real driver.

use offconf_probes::Search;
use offconf_probes::cuda::{self, Driver};

use crate::assert_that::assert_that;
use crate::machine::{AARCH64, Machine, STUB, WORKING, for_cpu};

const KERNEL: &str = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.178.04  Release Build\n\
                      GCC version:  gcc version 13.3.0\n";

fn search(m: &Machine) -> Search<Driver> {
    cuda::find_driver(&m.host(), &m.target).unwrap()
}

/// `550.90.07 lib/libcuda.so.1`, or `absent`.
fn driver(m: &Machine) -> String {
    search(m).found().map_or("absent".to_owned(), |driver| {
        let version = driver.version.as_ref().map_or("unknown".to_owned(), ToString::to_string);
        format!("{version} {}", m.short(driver.library.clone()))
    })
}

fn install(m: &Machine, folder: &str, version: &str) {
    m.write(&format!("{folder}/libcuda.so.{version}"), &*WORKING);
    m.link(&format!("{folder}/libcuda.so.1"), format!("libcuda.so.{version}"));
}

#[test]
fn a_stub_under_any_name_links_but_is_no_driver_and_reaches_no_rpath() {
    let mut m = Machine::project(&[]);
    m.write("anything/libcuda.so", &*STUB);
    m.link("anything/libcuda.so.1", "libcuda.so");
    m.point("LIBRARY_PATH", "anything");
    assert_that(m.libcuda().found().unwrap(), |it| it.stub);
    assert_eq!(driver(&m), "absent");

    m.write("empty.c", "int cuInit(unsigned); int start(void) { return cuInit(0); }\n");
    let plugin = &m.plan(&["-Dplugin.amdgpu=off"])["plugins"]["cuda"];
    assert_eq!(plugin["library"], m.path("anything/libcuda.so").as_str());
    m.ninja(&[]).ok();
    m.run("sh", &["-c", "readelf -d build/lib/*cuda*.so"])
        .ok()
        .says("libcuda.so.1")
        .never_says("anything");
}

#[test]
fn a_stub_is_known_by_its_code_whatever_it_is_called_or_linked_to() {
    let mut m = Machine::new();
    m.write(
        "stub.c",
        "int puts(const char *); int cuInit(int f) { return 34; } int x() { return puts(\"\"); }",
    );
    m.write("lib/.made", "");
    m.run("gcc", &["-shared", "-fPIC", "stub.c", "-o", "lib/libcuda.so.550.54.14"]).ok();
    m.link("lib/libcuda.so.1", "libcuda.so.550.54.14");
    m.point("LD_LIBRARY_PATH", "lib");
    assert_eq!(driver(&m), "absent");
}

#[test]
fn a_stub_that_hides_the_driver_is_reported() {
    let mut m = Machine::new();
    install(&m, "image/usr/lib64", "550.90.07");
    m.write("hiding/libcuda.so.1", &*STUB);
    m.point("LD_LIBRARY_PATH", "hiding");
    assert_eq!(driver(&m), "550.90.07 image/usr/lib64/libcuda.so.1");
    assert_that(&search(&m).warnings[0], |it| it.contains("through LD_LIBRARY_PATH"));
}

#[test]
fn three_libcudas_on_one_node_are_told_apart() {
    let mut m = Machine::new();
    m.install_cuda("image/usr/local/cuda", "13.0");
    install(&m, "image/usr/local/cuda/compat", "580.95.05");
    install(&m, "image/drivers", "580.178.04");
    m.write("image/etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n");
    m.write("image/etc/ld.so.conf.d/00-compat.conf", "/usr/local/cuda/compat\n");
    m.write("image/etc/ld.so.conf.d/nvidia.conf", "# the driver\r\n/drivers \r\n");
    m.point("LIBRARY_PATH", "image/usr/local/cuda/lib64/stubs");
    assert_eq!(driver(&m), "580.178.04 image/drivers/libcuda.so.1");
    assert!(
        m.why(&search(&m), "image/usr/local/cuda/compat/libcuda.so.1").contains("compatibility")
    );
    assert_that(m.libcuda().found().unwrap(), |it| it.stub);
}

#[test]
fn the_kernel_module_settles_the_version() {
    let mut m = Machine::new();
    m.write("image/proc/driver/nvidia/version", KERNEL);
    assert_eq!(driver(&m), "580.178.04 none");
    install(&m, "newer", "590.1.2");
    m.point("LD_LIBRARY_PATH", "newer");
    m.write("image/usr/lib64/libcuda.so.1", &*WORKING);
    assert_eq!(driver(&m), "580.178.04 image/usr/lib64/libcuda.so.1");
    m.write(
        "image/proc/driver/nvidia/version",
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  470.82  Thu",
    );
    assert_eq!(driver(&m), "470.82 image/usr/lib64/libcuda.so.1");
}

#[test]
fn a_driver_without_a_toolkit_can_be_linked() {
    for folder in ["usr/lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu/nvidia/current"] {
        let m = Machine::new();
        install(&m, &format!("image/{folder}"), "535.54.03");
        let library = m.libcuda().found().cloned().unwrap();
        assert_eq!(library.path, m.path(&format!("image/{folder}/libcuda.so.1")));
        assert!(!library.stub && !library.has_header && library.run_dir.is_none(), "{library:?}");
    }
}

#[test]
fn wsl_has_a_driver_of_unknown_version() {
    let m = Machine::new();
    for name in ["libcuda.so", "libcuda.so.1", "libcuda.so.1.1"] {
        m.write(&format!("image/usr/lib/wsl/lib/{name}"), &*WORKING);
    }
    assert_eq!(driver(&m), "unknown image/usr/lib/wsl/lib/libcuda.so.1");
    assert_that(&m.libcuda().found().unwrap().path, |it| it.ends_with("wsl/lib/libcuda.so"));
}

#[test]
fn jetson_has_a_driver_unless_it_is_a_placeholder() {
    let file = "image/usr/lib/aarch64-linux-gnu/nvidia/libcuda.so.1.1";
    let m = Machine::cross("aarch64-linux-gnu");
    m.write(file, "");
    assert_eq!(driver(&m), "absent");
    assert_that(m.why(&m.libcuda(), file), |it| it.contains("placeholder"));
    m.write(file, for_cpu(&WORKING, AARCH64));
    assert_eq!(driver(&m), format!("unknown {file}"));
    assert_eq!(m.libcuda().found().unwrap().path, m.path(file));
}

#[test]
fn a_library_for_another_cpu_is_passed_over() {
    let m = Machine::new();
    m.write("image/usr/lib64/libcuda.so", for_cpu(&WORKING, AARCH64));
    m.write("image/usr/lib/libcuda.so", &*WORKING);
    let search = m.libcuda();
    assert_eq!(search.found().unwrap().path, m.path("image/usr/lib/libcuda.so"));
    assert_eq!(m.why(&search, "image/usr/lib64/libcuda.so"), "it is built for aarch64, not x86_64");
}

#[test]
fn a_static_plugin_leaves_its_runtime_free_of_libcuda() {
    let m = Machine::project(&[]);
    m.install_cuda("image/usr/local/cuda", "12.4");
    assert_eq!(m.plan(&[])["plugins"]["cuda"]["linkage"], "link");
    let manifest =
        m.read("offload.toml").replace("[plugins.cuda]", "[plugins.cuda]\nkind = \"static\"");
    m.write("offload.toml", manifest);
    assert_eq!(m.plan(&[])["plugins"]["cuda"]["linkage"], "dlopen");
}
