//! What the node's GPUs mean for a run. The drivers are mocks.

use crate::support::{LLVM, Sandbox, tool};
use crate::{AMD, NVIDIA, cuda_root, every_way, shell_project};

const LIBCUDA: &str = r#"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int cuInit(unsigned flags) {
  const char *state = getenv("CUDA_MOCK");
  if (strcmp(state, "hang") == 0) pause();
  if (strcmp(state, "crash") == 0) abort();
  return strcmp(state, "dead") == 0 ? 999 : 0;
}
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDeviceGetAttribute(int *value, int key, int device) {
  int number = atoi(getenv("CUDA_MOCK"));
  *value = key == 75 ? number / 10 : number % 10;
  return 0;
}
"#;

const LIBHSA: &str = r#"
#include <stdlib.h>
#include <string.h>
int hsa_init(void) { return 0; }
int hsa_iterate_agents(int (*visit)(long, void *), void *data) { return visit(1, data); }
int hsa_agent_get_info(long agent, int key, void *value) {
  if (key == 17) *(int *)value = 1;
  else if (key == 0) strcpy(value, getenv("HSA_MOCK"));
  else return 1;
  return 0;
}
"#;

const KERNELS: &str = r#"device-library = "k"

[device-libraries.k]
sources = ["k.c"]
"#;

pub fn install_driver(sandbox: &mut Sandbox, soname: &str, source: &str) {
    sandbox.write("driver/mock.c", source);
    sandbox
        .run("cc", &["-shared", "-fPIC", "driver/mock.c", "-o", &format!("driver/{soname}")])
        .ok();
    sandbox.set("LD_LIBRARY_PATH", sandbox.path("driver"));
}

fn gpu_project(tests: &[(&str, &str)], args: &[&str]) -> Sandbox {
    let sandbox = shell_project(KERNELS, tests);
    sandbox.write("k.c", "int k(void) { return 1; }");
    let clang = format!("-Dclang={LLVM}/bin/clang");
    sandbox.configure(&[&[clang.as_str(), "-Dlink.cuda=dlopen"], args].concat());
    sandbox
}

#[test]
fn no_gpu_is_harmless_unless_the_target_was_asked_for() {
    let sandbox = gpu_project(&[("a.test", "RUN: true")], &["-Darch=sm_80", "-Dplugin.amdgpu=off"]);
    for run in every_way(&sandbox) {
        run.ok().says("not run: no NVIDIA GPU").says("built for sm_80");
    }
    sandbox.offconf(&["test", "host", "cuda"]).exits(1).says("NOT RUN");
    sandbox.ninja(&[&format!("check-s-{NVIDIA}")]).exits(1);
    let folders = [crate::HOST, NVIDIA].map(|target| format!("build/test/s/{target}"));
    sandbox.run("lit", &[&folders[0], &folders[1]]).exits(1);
    sandbox.configure(&["-Dtests.cuda=on"]);
    for run in every_way(&sandbox) {
        run.exits(1).says("no NVIDIA GPU");
    }
}

#[test]
fn a_gpu_that_cannot_be_used_or_asked_fails_the_run_although_host_tests_pass() {
    let mut sandbox = shell_project("", &[("a.test", "RUN: true")]);
    sandbox.write("test/canary.test", "RUN: %if gpu %{ false %} %else %{ true %}");
    install_driver(&mut sandbox, "libcuda.so.1", LIBCUDA);
    sandbox.write("image/proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: Mock\n");
    sandbox.configure(&["-Dlink.cuda=dlopen", "-Dplugin.amdgpu=off", "--root", "image"]);
    sandbox.set("CUDA_MOCK", "dead");
    for run in every_way(&sandbox) {
        run.exits(1).says("the GPU is unusable").says("PASS:");
    }
    sandbox.set("OFFCONF_QUERY_TIMEOUT", "1");
    for state in ["hang", "crash"] {
        sandbox.set("CUDA_MOCK", state);
        sandbox.offconf(&["test"]).exits(1).says("is unknown").never_says("no NVIDIA GPU");
    }
}

#[test]
fn the_wrong_architecture_is_not_run_and_shows_both_lists() {
    let usm = "REQUIRES: unified_shared_memory, amdgpu, wavefront-64, gfx90a\nRUN: true";
    let tests = [("a.test", "RUN: true"), ("usm.test", usm)];
    let mut sandbox =
        gpu_project(&tests, &["-Darch=gfx90a,gfx908", "-Dplugin.cuda=off", "-Dlink.cuda=auto"]);
    install_driver(&mut sandbox, "libhsa-runtime64.so.1", LIBHSA);
    sandbox.set("HSA_MOCK", "gfx1012");
    for run in every_way(&sandbox) {
        run.exits(1)
            .says("wrong architecture: built for gfx908, gfx90a, and this node has gfx1012");
    }
    for (gpu, verdict) in [("gfx90a", "PASS"), ("gfx908", "UNSUPPORTED")] {
        sandbox.set("HSA_MOCK", gpu);
        sandbox.offconf(&["test", "amdgpu"]).ok().says(&format!("{verdict}: s/{AMD} :: usm.test"));
    }
}

#[test]
fn the_driver_is_asked_with_the_suites_own_variables() {
    let keys = format!("environment.HSA_MOCK = \"gfx90a\"\n{KERNELS}");
    let mut sandbox = shell_project(&keys, &[("a.test", "RUN: true")]);
    sandbox.write("k.c", "int k;");
    sandbox.configure(&["-Darch=gfx90a", "-Dlink.amdgpu=dlopen"]);
    install_driver(&mut sandbox, "libhsa-runtime64.so.1", LIBHSA);
    sandbox.set("HSA_MOCK", "gfx1012");
    sandbox.offconf(&["test", "amdgpu"]).ok();
}

#[test]
fn a_display_chip_with_no_compute_library_is_no_dead_gpu() {
    let topology = "sys/class/kfd/kfd/topology/nodes/1/properties";
    let card = |name| format!("sys/bus/pci/devices/0000:01:00.0/{name}");
    let cards = |vendor, class| vec![(card("vendor"), vendor), (card("class"), class)];
    for (platform, files, state) in [
        ("amd", vec![(topology.to_owned(), "gfx_target_version 100306")], "none"),
        ("amd", vec![(topology.to_owned(), "gfx_target_version 90402")], "unusable"),
        ("amd", cards("0x1002", "0x030000"), "none"),
        ("nvidia", cards("0x10de", "0x030000"), "none"),
        ("level-zero", cards("0x8086", "0x038000"), "none"),
        (
            "level-zero",
            [cards("0x8086", "0x038000"), vec![(card("device"), "0x0bd5")]].concat(),
            "unusable",
        ),
    ] {
        let sandbox = Sandbox::new();
        for (name, text) in &files {
            sandbox.write(&format!("image/{name}"), text);
        }
        let run = sandbox.offconf(&["query-devices", platform, "--root", "image"]).ok();
        let answer: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        assert_eq!(answer[platform]["state"], state, "{files:?}");
    }
}

#[test]
fn a_cubin_for_another_gpu_is_refused_before_any_compile() {
    let mut sandbox = Sandbox::with(&[("test/a.c", "// RUN: true")]);
    install_driver(&mut sandbox, "libcuda.so.1", LIBCUDA);
    sandbox.set("CUDA_MOCK", "90");
    sandbox.configure(&["--suite", "test", &cuda_root(), "-Darch=sm_80"]);
    sandbox.offconf(&["test", NVIDIA]).exits(1).says("built for sm_80, and this node has sm_90");
}

#[test]
fn gpu_tests_stay_under_a_job_limit_that_can_change_at_run_time() {
    // Each test holds a slot for a moment, and notes how many are held.
    let test =
        "RUN: sh -c 'touch %S/held/$$; sleep 0.4; ls %S/held | wc -l >> %S/counts; rm %S/held/$$'";
    let names: Vec<_> = (0..6).map(|number| format!("{number}.test")).collect();
    let tests: Vec<_> = names.iter().map(|name| (name.as_str(), test)).collect();
    let mut sandbox = shell_project("", &tests);
    sandbox.write("test/held/.keep", "");
    install_driver(&mut sandbox, "libcuda.so.1", LIBCUDA);
    sandbox.set("CUDA_MOCK", "80");
    sandbox.configure(&["-Dlink.cuda=dlopen", "-Dgpu-jobs=2"]);
    let most = |run: crate::Run| {
        run.ok().says("Passed: 6");
        let counts = sandbox.read("test/counts");
        std::fs::remove_file(sandbox.path("test/counts")).unwrap();
        counts.lines().map(|line| line.trim().parse::<u32>().unwrap()).max().unwrap()
    };
    assert!(most(sandbox.run("lit", &["-j64", &format!("build/test/s/{NVIDIA}")])) <= 2);
    assert_eq!(most(sandbox.offconf(&["test", "cuda", "-j64", "--gpu-jobs=1"])), 1);
}

#[test]
fn a_stubs_folder_under_any_name_stays_out_of_the_tests_environment() {
    let mut sandbox = shell_project("", &[("a.test", "RUN: sh -c env | not grep linkonly")]);
    let stub = std::fs::read(tool("conda-cuda-12.4/lib/stubs/libcuda.so")).unwrap();
    sandbox.write("linkonly/libcuda.so", stub);
    for name in ["LIBRARY_PATH", "LD_LIBRARY_PATH"] {
        sandbox.set(name, sandbox.path("linkonly"));
    }
    assert_eq!(sandbox.configure(&[])["plugins"]["cuda"]["linkage"], "link");
    sandbox.offconf(&["test"]).ok();
    assert!(!sandbox.read(&format!("build/test/s/{NVIDIA}/suite.json")).contains("linkonly"));
}

#[test]
fn a_dead_gpu_fails_the_run_even_when_its_missing_driver_turned_the_target_off() {
    let sandbox = shell_project("", &[("a.test", "RUN: true")]);
    sandbox.write("image/proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: Mock\n");
    let plan = sandbox.configure(&["--root", "image"]);
    assert_eq!(plan["test_targets"][NVIDIA]["enabled"], false);
    for run in every_way(&sandbox) {
        run.exits(1).says("NVIDIA GPU is unusable");
    }
    sandbox.offconf(&["test", "host"]).ok();
    sandbox.configure(&["-Dtests.cuda=off"]);
    sandbox.offconf(&["test"]).ok();
}

#[test]
fn a_forced_plugin_whose_suites_cannot_compile_is_built_and_fails_the_run() {
    let sandbox = gpu_project(&[("a.test", "RUN: true")], &["-Darch=gfx90a", "-Dtests.cuda=on"]);
    let plan = sandbox.json("build/plan.json");
    assert_eq!(plan["plugins"]["cuda"]["tests"], true);
    assert_eq!(plan["test_targets"][NVIDIA]["enabled"], false);
    for run in every_way(&sandbox) {
        run.exits(1).says("-Dtests.cuda=on, but it was not run");
    }
    sandbox.offconf(&["test", "--launcher=env"]).exits(1).says("-Dtests.cuda=on, but it was not");
}
