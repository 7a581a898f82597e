//! HSA, ROCm's device bitcode, and OpenCL.

use offconf_probes::libraries::Library;
use offconf_probes::{Search, hsa, llvm, opencl};

use crate::assert_that::assert_that;
use crate::machine::{Machine, WORKING};
use crate::support::tool;

const ROCM_BITCODE: &str = "rocm-device-libs/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";

fn search(m: &Machine, named: &[&str]) -> Search<Library> {
    hsa::find_runtime(&m.host(), &m.target, &m.named(named)).unwrap()
}

#[track_caller]
fn prefix(m: &Machine, named: &[&str]) -> String {
    m.short(search(m, named).found().unwrap().prefix.clone())
}

#[test]
fn header_and_library_come_from_one_prefix_under_either_spelling() {
    for headers in ["include/hsa", "include", "hsa/include/hsa"] {
        let m = Machine::project(&[]);
        m.install_hsa("rocm", headers);
        m.write(&format!("rocm/{headers}/hsa.h"), "#define OURS\n");
        // Debian's older <hsa/hsa.h> is in /usr/include.
        let check = "#ifndef OURS\n#error wrong header\n#endif\n#undef OURS\n";
        m.write(
            "empty.c",
            format!("#include <hsa/hsa.h>\n{check}#include <hsa.h>\n{check}int x;\n"),
        );
        let plan = m.configure(&["-Dhsa-root=rocm", "-Dplugin.cuda=off"]);
        assert_eq!(
            plan["plugins"]["amdgpu"]["library"],
            m.path("rocm/lib/libhsa-runtime64.so").as_str()
        );
        m.ninja(&[]).ok();
    }
}

#[test]
fn a_prefix_with_only_the_library_never_borrows_a_header() {
    let m = Machine::new();
    m.write("image/opt/rocm/lib/libhsa-runtime64.so", &*WORKING);
    m.install_hsa("image/usr", "include/hsa");
    assert_eq!(prefix(&m, &[]), "image/usr");
    assert_eq!(search(&m, &[]).found().unwrap().run_dir, None);
    assert_that(m.why(&search(&m, &[]), "image/opt/rocm"), |it| it.contains("no hsa.h"));
    let alone = search(&m, &["image/opt/rocm"]);
    assert_that(alone.found().unwrap(), |it| !it.has_header && it.include_dirs.is_empty());
}

#[test]
fn a_library_with_no_header_anywhere_is_still_tested() {
    let m = Machine::project(&[]);
    m.write("image/opt/rocm/lib/libhsa-runtime64.so.1", &*WORKING);
    let plugin = &m.plan(&[])["plugins"]["amdgpu"];
    assert_that(plugin, |it| it["tests"] == true && it["linkage"] == "link");
}

#[test]
fn any_sign_of_a_module_beats_the_default_folder() {
    for (variable, folder) in [
        ("ROCM_PATH", "apps/rocm"),
        ("hsa-runtime64_ROOT", "apps/rocm/lib/cmake/hsa-runtime64"),
        ("CMAKE_PREFIX_PATH", "apps/rocm"),
        ("CONDA_PREFIX", "apps/rocm"),
        ("PATH", "apps/rocm/bin"),
        ("LIBRARY_PATH", "apps/rocm/lib"),
        ("LD_LIBRARY_PATH", "apps/rocm/lib"),
    ] {
        let mut m = Machine::new();
        m.install_hsa("image/opt/rocm", "include/hsa");
        m.install_hsa("apps/rocm", "include/hsa");
        m.write("apps/rocm/lib/cmake/hsa-runtime64/config.cmake", "");
        m.script("apps/rocm/bin/rocminfo", "");
        m.point(variable, folder);
        let search = search(&m, &[]);
        assert_eq!(
            (prefix(&m, &[]).as_str(), search.origin().unwrap().to_string()),
            ("apps/rocm", variable.to_owned())
        );
        assert_eq!(search.found().unwrap().run_dir, Some(m.path("apps/rocm/lib")));
        assert_that(m.why(&search, "image/opt/rocm"), |it| it.contains("comes first"));
    }
}

#[test]
fn variables_that_disagree_are_reported() {
    let mut m = Machine::new();
    for (variable, folder) in [("ROCM_PATH", "a"), ("HSA_PATH", "b")] {
        m.install_hsa(folder, "include/hsa");
        m.point(variable, folder);
    }
    assert_that(&search(&m, &[]).warnings[0], |it| it.starts_with("ROCM_PATH and HSA_PATH"));
}

#[test]
fn the_release_is_rocms_own_and_orders_installs() {
    let m = Machine::new();
    let version = || search(&m, &[]).found().unwrap().version.as_ref().map(ToString::to_string);
    let named_after = |prefix: &str, number: &str| {
        m.install_hsa(prefix, "include/hsa");
        m.write(&format!("{prefix}/lib/libhsa-runtime64.so.{number}"), &*WORKING);
        m.link(
            &format!("{prefix}/lib/libhsa-runtime64.so"),
            format!("libhsa-runtime64.so.{number}"),
        );
    };
    named_after("image/usr", "1.5.0");
    assert_eq!(version(), None);
    named_after("image/opt/rocm-z", "1.14.60301");
    assert_eq!(version().unwrap(), "6.3.1");
    m.install_hsa("image/opt/rocm-a", "include/hsa");
    m.write("image/opt/rocm-a/.info/version", "6.10.0-48\n");
    assert_eq!(version().unwrap(), "6.10.0");
    m.install_hsa("image/opt/rocm/core-10.0", "include/hsa");
    m.write("image/opt/rocm/core-10.0/.info/version", "10.0.0\n");
    assert_eq!(version().unwrap(), "10.0.0");
}

#[test]
fn device_bitcode_is_found_wherever_a_release_keeps_it() {
    let mut clang =
        llvm::identify(&Machine::new().host(), "/usr/bin/clang-19".as_ref()).unwrap().unwrap();
    let ocml = std::fs::read(tool(ROCM_BITCODE).join("ocml.bc")).unwrap();
    for folder in [
        "image/opt/rocm/amdgcn/bitcode",
        "image/opt/rocm/lib/llvm/amdgcn/bitcode",
        "image/opt/rocm/lib/llvm/lib/clang/20/lib/amdgcn/bitcode",
        "image/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
        "resources/amdgcn/bitcode",
        "resources/lib/amdgcn/bitcode",
        "variable",
    ] {
        let mut m = Machine::new();
        m.point("HIP_DEVICE_LIB_PATH", "variable");
        clang.resource_dir = m.path("resources");
        let find = || {
            let search = hsa::find_device_bitcode(&m.host(), &m.target, &[], None, &clang);
            search.unwrap().found().map(|bitcode| bitcode.folder.clone())
        };
        assert_eq!(find(), None);
        m.write(&format!("{folder}/ocml.bc"), &ocml);
        assert_eq!(m.short(find()), folder);
    }
}

#[test]
fn a_plugin_builds_against_the_real_opencl_loader() {
    let m = Machine::new();
    m.write(
        "offload.toml",
        "[project]\nname = \"p\"\n[plugins.cl]\nbackend = \"opencl\"\nsources = [\"a.c\"]\n",
    );
    m.write(
        "a.c",
        "#include <CL/cl.h>\nint count(cl_uint *n) { return clGetPlatformIDs(0, 0, n); }\n",
    );
    let plan = m.configure(&[]);
    assert_eq!(plan["plugins"]["cl"]["library"], "/usr/lib/x86_64-linux-gnu/libOpenCL.so");
    m.ninja(&[]).ok();
    assert_that(m.read("build/compile_commands.json"), |it| !it.contains("/usr/include"));
    assert_that(opencl::find_loader(&m.host(), &m.target, &[]).unwrap(), |it| it.found().is_none());
}
