//! Small projects, toolkits, drivers and nodes.

use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, checkout, tool};

pub const DEVICE_LIBRARY: &str = "[device-libraries.rt]\nsources = ['a.c']\n";
pub const OPENMP_SUITE: &str = "[suites.omp]\ndir = 'test'\nmodel = 'openmp'\n";
pub const STUB: &str = "conda-cuda-12.4/targets/x86_64-linux/lib/stubs/libcuda.so";

/// A project with these tables, and an empty `image`: a machine with no GPU software.
pub fn project(tables: &str) -> Sandbox {
    let manifest = format!("[project]\nname = 'demo'\n{tables}");
    Sandbox::with(&[
        ("offload.toml", &manifest),
        ("a.c", "int a(void) { return 1; }\n"),
        ("a.cu", "__global__ void k() {}\n"),
        ("test/a.c", "// RUN: true\n"),
        ("image/.keep", ""),
    ])
}

/// Configures with the options of earlier calls reset, but their probes remembered.
#[track_caller]
pub fn configure(sandbox: &Sandbox, args: &[&str]) -> Run {
    let reset = ["-Darch=", "-Dptx=", "-Ddriver=", "-Dnode=", "-Dclang=clang-19", "-Dcuda-root="];
    let is_given = |reset: &str| {
        let name = reset.split_inclusive('=').next().unwrap();
        args.iter().any(|arg| arg.starts_with(name) || name == "-Dnode=" && *arg == "--node")
    };
    let reset: Vec<&str> = reset.into_iter().filter(|reset| !is_given(reset)).collect();
    sandbox.offconf(&[&["configure", "--root", "image"], &reset[..], args].concat())
}

#[track_caller]
pub fn plan(sandbox: &Sandbox, args: &[&str]) -> Value {
    configure(sandbox, args).ok();
    sandbox.json("build/plan.json")
}

pub fn archs(plan: &Value) -> Vec<&str> {
    plan["devices"].as_object().unwrap().keys().map(String::as_str).collect()
}

/// Checks an architecture's PTX, and that the reason names `cause`.
#[track_caller]
pub fn assert_ptx(plan: &Value, arch: &str, ptx: &str, cause: &str) {
    let device = &plan["devices"][arch];
    assert_eq!(device["ptx"], ptx, "{device}");
    assert!(device["reason"].as_str().unwrap().contains(cause), "no `{cause}` in {device}");
}

/// A toolkit whose ptxas says only its release, so that the tables decide. Gives the option.
pub fn toolkit(sandbox: &Sandbox, release: &str) -> String {
    let (major, minor) = release.split_once('.').unwrap();
    let number = major.parse::<u32>().unwrap() * 1000 + minor.parse::<u32>().unwrap() * 10;
    let root = format!("toolkit-{number}");
    sandbox.write(&format!("{root}/include/cuda.h"), format!("#define CUDA_VERSION {number}\n"));
    sandbox.write(&format!("{root}/nvvm/libdevice/libdevice.10.bc"), "");
    let banner = format!("echo 'Cuda compilation tools, release {release}, V{release}.1'");
    sandbox.script(&format!("{root}/bin/ptxas"), &banner);
    sandbox.link(&format!("{root}/lib64/stubs/libcuda.so"), tool(STUB));
    format!("-Dcuda-root={root}")
}

pub fn real_toolkit(name: &str) -> String {
    format!("-Dcuda-root={}", tool(name))
}

/// A folder with mocks of libcuda and the HSA runtime, which `MOCK_` variables steer.
pub fn mock_drivers() -> &'static Utf8Path {
    static FOLDER: OnceLock<Utf8PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = Utf8Path::new(env!("CARGO_TARGET_TMPDIR")).join("mock-drivers");
        std::fs::create_dir_all(&folder).unwrap();
        for (source, name) in [("cuda", "libcuda.so.1"), ("hsa", "libhsa-runtime64.so.1")] {
            let source = checkout().join(format!("xtask/tests/decisions/mock_{source}.c"));
            // Tests may be processes of their own, and another may be loading the file just now.
            let output = folder.join(format!("new-{}", std::process::id()));
            Sandbox::new()
                .run("cc", &["-shared", "-fPIC", source.as_str(), "-o", output.as_str()])
                .ok();
            std::fs::rename(output, folder.join(name)).unwrap();
        }
        folder
    })
}

/// What NVIDIA's kernel module shows in `image`.
pub fn kernel_module(sandbox: &Sandbox, version: &str) {
    let banner = format!(
        "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {version}  Release Build\n"
    );
    sandbox.write("image/proc/driver/nvidia/version", banner);
    sandbox.write(
        "image/proc/driver/nvidia/gpus/0000:01:00.0/information",
        "Model: \t\t NVIDIA H100\n",
    );
}

/// Probes a node with mock drivers under these variables, and puts its file in `sandbox`.
pub fn node(sandbox: &Sandbox, name: &str, driver: Option<&str>, vars: &[(&str, &str)]) {
    let mut node = project("");
    driver.inspect(|driver| kernel_module(&node, driver));
    // With no compiler in reach, as on most run nodes.
    node.set("PATH", "/nowhere");
    node.set("LD_LIBRARY_PATH", mock_drivers());
    node.set("MOCK_COUNT", u8::from(driver.is_some()));
    vars.iter().for_each(|(name, value)| node.set(name, value));
    node.offconf(&["probe", "--root", "image", "-o", sandbox.path(name).as_str()]).ok();
}

pub fn edit_node(sandbox: &Sandbox, name: &str, key: &str, value: impl serde::Serialize) {
    let mut node = sandbox.json(name);
    node[key] = json!(value);
    sandbox.write(name, node.to_string());
}
