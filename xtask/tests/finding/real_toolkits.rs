//! NVIDIA's real packages, each with only its environment activated.

use offconf_probes::cuda;
use offconf_probes::gpu::Ptx;

use crate::assert_that::assert_that;
use crate::machine::Machine;
use crate::support::{Sandbox, tool};

fn builds_the_starter(environment: &str, variable: &str, version: &str, ptx: &str) -> Sandbox {
    let mut sandbox = Sandbox::starter();
    sandbox.set(variable, tool(environment));
    sandbox.prepend_path(tool(environment).join("bin"));
    sandbox.write("image/etc/hostname", "");
    let plan = sandbox.configure(&["--root", "image", "-Darch=sm_80", "-Dplugin.amdgpu=off"]);
    assert_eq!(plan["cuda"]["version"], version);
    assert_eq!(plan["devices"]["sm_80"]["ptx"], ptx);
    assert_eq!(plan["warnings"], serde_json::json!([]));
    sandbox.ninja(&[]).ok();

    let path = plan["cuda"]["clang_path"].as_str().unwrap();
    let assemble = ["-arch=sm_80", "build/lib/libkernels-sm_80.ptx", "-o", "kernels.cubin"];
    sandbox.run(format!("{path}/bin/ptxas"), &assemble).ok();
    // This takes libdevice and ptxas from the folder that clang is given.
    sandbox.write(
        "k.cu",
        "extern \"C\" __attribute__((device)) float __nv_sinf(float);\n\
                           __attribute__((global)) void k(float *x) { *x = __nv_sinf(*x); }\n",
    );
    let flags =
        format!("--cuda-device-only --cuda-gpu-arch=sm_80 -nocudainc -c k.cu --cuda-path={path}");
    sandbox.set("PATH", "/usr/bin");
    for clang in ["clang-14", "clang-19"] {
        sandbox.run(clang, &flags.split(' ').collect::<Vec<_>>()).ok();
    }
    sandbox
}

#[test]
fn conda() {
    let sandbox = builds_the_starter("conda-cuda-12.4", "CONDA_PREFIX", "12.4", "8.4");
    assert_eq!(sandbox.json("build/plan.json")["plugins"]["cuda"]["linkage"], "link");
}

#[test]
fn wheels_of_cuda_12() {
    let sandbox = builds_the_starter("pip-cuda-12.4", "VIRTUAL_ENV", "12.4", "8.4");
    assert_that(sandbox.path("build/cuda/include/cuda.h"), |it| it.is_file());
}

#[test]
fn wheels_of_cuda_13_need_no_tree_of_links() {
    let sandbox = builds_the_starter("pip-cuda-13.0", "VIRTUAL_ENV", "13.0", "8.5");
    assert_that(sandbox.path("build/cuda"), |it| !it.exists());
}

#[test]
fn ptxas_says_what_it_accepts() {
    for (environment, version, ptx, count, first, last) in [
        ("pip-cuda-12.4", "12.4.131", 84, 15, "sm_50", "sm_90a"),
        ("pip-cuda-13.0", "13.0.88", 90, 23, "sm_75", "sm_121f"),
    ] {
        let mut m = Machine::new();
        m.prepend_path(tool(environment).join("bin"));
        let mut search = m.search(&[]);
        cuda::ask_assembler(&m.host(), &mut search).unwrap();
        let said = search.found().unwrap().assembler.clone().unwrap();
        assert_eq!(
            (said.version.unwrap().to_string().as_str(), said.max_ptx),
            (version, Some(Ptx(ptx)))
        );
        assert_eq!(said.targets.len(), count, "{:?}", said.targets);
        for name in [first, last] {
            assert_that(&said.targets, |all| all.iter().any(|it| it == name));
        }
    }
}
