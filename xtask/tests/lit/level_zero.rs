//! The Level Zero back end, with the real loader and header. Only the devices are mocks.

use crate::devices::install_driver;
use crate::support::Sandbox;
use crate::{every_way, shell_project};

const TARGET: &str = "spirv64-intel";

const PLUGIN: &str = r#"
[plugins.ze]
backend = "level-zero"
sources = ["ze.c"]

[plugins.cpu]
backend = "host"
sources = ["cpu.c"]
"#;

const LOADER: &str = r#"
#include <level_zero/ze_api.h>
#include <string.h>
ze_result_t zeInit(ze_init_flags_t flags) { return ZE_RESULT_SUCCESS; }
ze_result_t zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers) { return !(*count = 1); }
ze_result_t zeDeviceGet(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *devices) {
  return !(*count = 2);
}
ze_result_t zeDeviceGetProperties(ze_device_handle_t device, ze_device_properties_t *properties) {
  if (properties->stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES) return ZE_RESULT_ERROR_UNKNOWN;
  memset(properties, 'x', sizeof *properties);
  properties->type = ZE_DEVICE_TYPE_GPU;
  strcpy(properties->name, "Mock Max");
  return ZE_RESULT_SUCCESS;
}
"#;

fn project() -> Sandbox {
    let sandbox = shell_project(
        PLUGIN,
        &[("a.test", "RUN: true"), ("b.test", "REQUIRES: intelgpu\nRUN: true")],
    );
    sandbox.write("ze.c", "#include <level_zero/ze_api.h>\nint start(void) { return zeInit(0); }");
    sandbox.write("cpu.c", "int start(void) { return 0; }");
    sandbox
}

#[test]
fn a_plugin_links_the_loader_and_is_tested_where_a_device_answers() {
    let mut sandbox = project();
    let plan = sandbox.configure(&[]);
    assert!(plan["plugins"]["ze"]["library"].as_str().unwrap().ends_with("libze_loader.so"));
    for run in every_way(&sandbox) {
        run.ok().says("no Level Zero device: zeInit returned");
    }
    sandbox.offconf(&["test", "ze"]).exits(1);
    assert!(sandbox.read("build/offconf-cache.cmake").contains("host;level_zero"));

    install_driver(&mut sandbox, "libze_loader.so.1", LOADER);
    sandbox.offconf(&["probe"]).says("2 x Mock Max");
    sandbox.offconf(&["test", "ze"]).ok().says(&format!("PASS: s/{TARGET} :: b.test"));
}

#[test]
fn llvms_name_for_the_plugin_chooses_it() {
    let sandbox = project();
    for (list, is_built) in [("level_zero", true), ("host", false)] {
        let plan = sandbox.configure(&[&format!("-DLIBOMPTARGET_PLUGINS_TO_BUILD={list}")]);
        assert_eq!(plan["plugins"]["ze"]["build"], is_built);
    }
}

#[test]
fn a_bare_suite_says_why_its_runtime_has_no_level_zero_only_when_asked() {
    let sandbox = Sandbox::with(&[("test/a.c", "// RUN: true")]);
    sandbox.configure(&["--suite", "test", "-Dclang=clang-19", "-Dvariants=none"]);
    sandbox.offconf(&["test"]).ok().never_says(TARGET);
    sandbox.offconf(&["test", "level-zero"]).exits(1).says("needs LLVM 22");
}
