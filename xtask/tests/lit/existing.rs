//! Suites with a config of their own, run unchanged.

use crate::support::{LLVM, Sandbox, tool};
use crate::{HOST, configure_host, every_lit, every_way, shell_project};

const ON_DEVICE: &str = r#"
#include <omp.h>
#include <stdio.h>
int main(void) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  // CHECK: on host: 0
  printf("on host: %d\n", on_host);
}
"#;

/// In the manner of libomptarget's first configs: one suite, and a run line for every target.
const ALL_TARGETS_AT_ONCE: &str = r#"
import os, lit.formats
config.name = "old"
config.suffixes = [".c"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = config.libomptarget_obj_root
config.test_format = lit.formats.ShTest()
config.environment["LD_LIBRARY_PATH"] = config.library_dir + ":" + config.omp_host_rtl_directory
flags = "-I " + config.test_source_root + " -L " + config.library_dir + " " + config.test_extra_flags
for t in config.libomptarget_all_targets:
    here = t in config.libomptarget_system_targets
    build = " ".join([config.test_c_compiler, config.test_openmp_flags, flags, "-fopenmp-targets=" + t])
    for name, value in [
        ("compile-run-and-check-", "%libomptarget-compile-{0} && %libomptarget-run-{0} | %fcheck".format(t)),
        ("compile-", build + " %s -o %t-" + t),
        ("run-", "%t-" + t),
    ]:
        config.substitutions.append(("%libomptarget-" + name + t, value if here else "echo ignored-command"))
config.substitutions.append(("%fcheck", config.libomptarget_filecheck + " %s"))
"#;

/// In the manner of its later ones: a suite for each target, which knows only some suffixes.
const ONE_TARGET: &str = r#"
import os, lit.formats
t = config.libomptarget_current_target
assert t in config.libomptarget_all_targets and "clang-19" in config.test_compiler_features
config.name = "new :: " + t
config.suffixes = [".c"]
config.test_format = lit.formats.ShTest()
config.available_features.add(t)
if "OMP_TARGET_OFFLOAD" in os.environ:
    config.environment["OMP_TARGET_OFFLOAD"] = os.environ["OMP_TARGET_OFFLOAD"]
offload = "" if config.libomptarget_debug else "-fopenmp-targets=" + t.replace("-newRTL", "")
config.substitutions += [
    ("%libomptarget-compile-generic", " ".join(
        [config.test_c_compiler, config.test_openmp_flags, config.test_extra_flags, offload, "%s -o %t"])),
    ("%libomptarget-run-generic", "%t"),
    ("%fcheck-generic", config.libomptarget_filecheck + " %s"),
]
"#;

fn generic_suite() -> Sandbox {
    let lines = "// RUN: %libomptarget-compile-generic\n// RUN: %libomptarget-run-generic | %fcheck-generic";
    Sandbox::with(&[("suite/lit.cfg", ONE_TARGET), ("suite/a.c", &format!("{lines}{ON_DEVICE}"))])
}

#[test]
fn a_config_for_all_targets_at_once_works_in_a_folder_with_spaces() {
    let run = |target: &str| format!("// RUN: %libomptarget-compile-run-and-check-{target}\n");
    let elsewhere = run("powerpc64le-ibm-linux-gnu") + &run("nvptx64-nvidia-cuda");
    let mut sandbox = Sandbox::new();
    sandbox.root = sandbox.write("my tëst/.keep", "").parent().unwrap().to_owned();
    sandbox.write("suite/lit.cfg", ALL_TARGETS_AT_ONCE);
    sandbox.write(
        "suite/both.c",
        format!("{elsewhere}{}{ON_DEVICE}", run("x86_64-unknown-linux-gnu")),
    );
    sandbox.write("suite/elsewhere.c", format!("{elsewhere}{ON_DEVICE}"));
    configure_host(&sandbox, &["--suite", "suite"]);
    let run = sandbox
        .offconf(&["test", "-v"])
        .ok()
        .says("Passed     : 2")
        .says("-foffload-lto")
        .says("both.c' -o");
    run.says(&format!("UNSUPPORTED: suite/{HOST} :: elsewhere.c"));
}

#[test]
fn a_config_gets_variants_that_it_does_not_know() {
    let mut sandbox = generic_suite();
    configure_host(&sandbox, &["--suite", "suite"]);
    sandbox.set("OMP_TARGET_OFFLOAD", "disabled");
    let run = sandbox.offconf(&["test", "-v", &format!("{HOST}-LTO")]).ok();
    run.says("-foffload-lto").says("env OMP_TARGET_OFFLOAD=mandatory ").says("Passed: 1");
}

#[test]
fn the_canary_is_built_the_suites_own_way() {
    let sandbox = generic_suite();
    let no_offload = "-Dlit-attributes=libomptarget_debug=1";
    configure_host(&sandbox, &["--suite", "suite", "-Dvariants=none", no_offload]);
    for run in every_way(&sandbox) {
        run.exits(1).says("fell back to the host");
    }
}

#[test]
fn a_compiler_that_does_not_match_the_runtime_is_named_once() {
    let sandbox = generic_suite();
    let runtime = format!("-Druntime-dir={}", tool("openmp-14/usr/lib/llvm-14/lib"));
    let compiler = format!("-Dtest-cc={LLVM}/bin/clang");
    let plan = configure_host(&sandbox, &["--suite", "suite", &runtime, &compiler]);
    assert!(plan["warnings"].to_string().contains("is from LLVM 14 or earlier"));
    let run = sandbox.offconf(&["test"]).exits(1).never_says("PASS");
    assert_eq!(run.text().matches("is clang 19, but").count(), 1, "{}", run.text());
    sandbox
        .offconf(&["configure", "-Druntime-dir=suite"])
        .exits(1)
        .says("there is no libomptarget.so");
}

#[test]
fn a_runtime_folder_with_its_own_llvm_reaches_the_programs_and_not_the_compiler() {
    let sandbox = generic_suite();
    sandbox.link("runtime/libomptarget.so", format!("{LLVM}/lib/libomptarget.so"));
    sandbox.write("runtime/libLLVM.a", "");
    sandbox.write("runtime/libclang-cpp.so.19.1", "no library");
    configure_host(&sandbox, &["--suite", "suite", "-Druntime-dir=runtime", "-Dvariants=none"]);
    let first = format!("LD_LIBRARY_PATH={}:", sandbox.path("runtime"));
    sandbox.offconf(&["test", "-v"]).ok().says(&first);
}

#[test]
fn a_site_template_is_rendered_and_users_add_attributes() {
    let template = r#"@AUTO_GEN_COMMENT@
config.features = @OPENMP_TEST_COMPILER_FEATURES@
config.debug = @LIBOMPTARGET_DEBUG@
config.root = "@CMAKE_CURRENT_BINARY_DIR@/@CURRENT_TARGET@"
config.targets = "@LIBOMPTARGET_ALL_TARGETS@".split()
config.greeting = '@GREETING@'
config.level = @LEVEL@
lit_config.load_config(config, "@CMAKE_CURRENT_SOURCE_DIR@/lit.cfg")
"#;
    let config = r#"
import lit.formats
for name in """test_c_compiler test_cxx_compiler test_compiler_features test_openmp_flags
    test_extra_flags libomptarget_obj_root library_dir omp_header_directory omp_host_rtl_directory
    operating_system libomptarget_all_targets libomptarget_system_targets libomptarget_current_target
    libomptarget_filecheck libomptarget_not libomptarget_debug cuda_path cuda_libdir cuda_test_arch
    llvm_lib_directory amdgpu_test_arch test_fortran_compiler bin_llvm_tools_dir llvm_library_dir
    llvm_library_intdir has_libomptarget_ompt libomptarget_has_libc libomptarget_test_pgo
    has_libacctarget offload_device_info offload_tblgen omp_kernel_replay""".split():
    getattr(config, name)
assert config.root == config.libomptarget_obj_root and config.debug is False and config.level == 3
assert config.greeting == "it's \"\xe9\"" and "gcc" in config.features and len(config.targets) > 5
assert config.extra == ["a", "b"]
config.test_format = lit.formats.ShTest(True)
"#.replace("config.root", "config.home");
    let files = [("a.test", "RUN: for i in 1; do true; done"), ("lit.cfg", &config)];
    let sandbox = shell_project(r#"attributes = { GREETING = "it's \"é\"" }"#, &files);
    sandbox.write(
        "test/lit.site.cfg.in",
        template.replace("config.root", "config.home").replace('\n', "\r\n"),
    );
    configure_host(&sandbox, &[]);
    sandbox.offconf(&["test"]).exits(1).says("-Dlit-attributes=LEVEL=VALUE");
    sandbox.configure(&["-Dlit-attributes=LEVEL=3"]);
    sandbox.offconf(&["test"]).exits(1).says("config.extra is not set");
    for lit in every_lit() {
        sandbox
            .configure(&[r#"-Dlit-attributes=LEVEL=3;extra=["a", "b"]"#, &format!("-Dlit={lit}")]);
        sandbox.offconf(&["test"]).ok().says("Passed: 1");
    }
}

#[test]
fn a_config_may_use_llvms_helpers() {
    let config = "from lit.llvm import llvm_config\nllvm_config.use_default_substitutions()";
    let test = "RUN: echo a | count 1\nRUN: %python -c pass\nREQUIRES: system-linux";
    let sandbox = shell_project("", &[("lit.cfg.py", config), ("a.test", test)]);
    configure_host(&sandbox, &[]);
    sandbox.offconf(&["test"]).ok();
}

#[test]
fn a_local_config_with_its_own_format_is_guarded_too() {
    let local = "import lit.formats\nconfig.test_format = lit.formats.ShTest()";
    let sandbox = shell_project("", &[("sub/lit.local.cfg", local), ("sub/a.test", "RUN: true")]);
    sandbox.write("test/canary.test", "RUN: false");
    configure_host(&sandbox, &[]);
    sandbox.run("lit", &["build/test"]).exits(1).never_says("PASS");
}

#[test]
fn a_config_written_for_llvms_build_tree_works_with_an_installed_runtime() {
    let config = r#"
import lit.formats
config.suffixes, config.test_format = [".c"], lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
flags = config.test_openmp_flags + " --libomptarget-nvptx-bc-path=" + config.library_dir + "/DeviceRTL"
config.substitutions.append(("%flags", flags))
"#;
    let site = r#"
config.test_openmp_flags = "@LIBOMPTARGET_NVPTX_TEST_OPENMP_FLAGS@"
lit_config.load_config(config, "@LIBOMPTARGET_BASE_DIR@/test/lit.cfg")
"#;
    let test = "// RUN: echo %flags | FileCheck %s --implicit-check-not=DeviceRTL\n// CHECK: -fopenmp-targets=x86_64";
    let config = format!("import os{config}");
    let sandbox = Sandbox::with(&[
        ("test/lit.cfg", &config),
        ("test/lit.site.cfg.in", site),
        ("test/a.c", test),
    ]);
    configure_host(&sandbox, &["--suite", "test", "-Dvariants=none"]);
    sandbox.offconf(&["test"]).ok().says("Passed: 1");
}
