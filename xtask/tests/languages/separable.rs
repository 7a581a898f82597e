//! Device code that calls across sources, with nvcc and with clang.

use crate::support::Sandbox;
use crate::{build, command_for, cuda_root, project};

const STEP: &str = "__device__ int step(int x) { return x + 1; }";
const KERNEL: &str = r#"
    extern __device__ int step(int);
    __global__ void run(int *p) { *p = step(*p); }
    extern "C" void go(int n) { if (n > 99) run<<<1, 1>>>(nullptr); }
"#;
const OTHER: &str =
    "__global__ void other() {}\nint main(int n, char **) { if (n > 99) other<<<1, 1>>>(); }";
const FILES: &[(&str, &str)] = &[
    ("step.cu", STEP),
    ("kernel.cu", KERNEL),
    ("other.cu", OTHER),
    ("main.c", "void go(int); int main(int n, char **v) { go(n); return 0; }"),
];
const APP: &str = "[executables.app]\nsources = ['main.c', 'step.cu', 'kernel.cu']\n";

#[test]
fn every_way_to_ask_for_it_gives_a_device_link() {
    for (key, variable) in [
        ("cuda-flags = ['-rdc=true']", ("CUDAFLAGS", "")),
        ("cuda-flags = ['--relocatable-device-code', 'true']", ("CUDAFLAGS", "")),
        ("per-file = [{ sources = ['*.cu'], cuda-flags = ['-dc'] }]", ("CUDAFLAGS", "")),
        ("", ("NVCC_APPEND_FLAGS", "-rdc=true")),
    ] {
        let mut sandbox = project(&format!("{APP}{key}"), FILES);
        if !variable.1.is_empty() {
            sandbox.set(variable.0, variable.1);
        }
        sandbox.configure(&[&cuda_root(), "-Darch=80"]);
        command_for(&sandbox, "obj/app/step.cu.o").says("-rdc=true").never_says("-dc ");
        command_for(&sandbox, "obj/app/.device-link.o").says("step.cu.o");
    }
}

#[test]
fn device_lto_compiles_to_ir_and_links_to_machine_code() {
    let sandbox = project(APP, FILES);
    build(&sandbox, &[&cuda_root(), "-Darch=80", "-Dcudaflags=-dlto"]);
    command_for(&sandbox, "obj/app/step.cu.o").says("lto_80");
    command_for(&sandbox, "obj/app/.device-link.o").says("sm_80").says("-dlto");
}

#[test]
fn code_that_a_library_has_linked_is_not_linked_again() {
    let manifest = r#"
        [defaults]
        cuda-separable = true
        [libraries.step]
        sources = ["step.cu"]
        [libraries.loaded]
        kind = "shared"
        sources = ["kernel.cu"]
        links = ["step"]
        [libraries.sealed]
        sources = ["kernel.cu"]
        links = ["step"]
        cuda-device-link = true
        [executables.a]
        sources = ["other.cu"]
        links = ["loaded"]
        [executables.b]
        sources = ["main.c"]
        links = ["sealed"]
    "#;
    let sandbox = project(manifest, FILES);
    build(&sandbox, &[&cuda_root(), "-Darch=80-real"]);
    command_for(&sandbox, "obj/loaded/.device-link.o").says("libstep.a");
    command_for(&sandbox, "obj/a/.device-link.o").says("other.cu.o").never_says("libstep.a");
    command_for(&sandbox, "bin/b").never_says("device-link");
    let exported = sandbox.run("nm", &["-D", "build/lib/libloaded.so"]).ok();
    exported.says(" go").never_says("__cudaRegisterLinkedBinary");
}

#[test]
fn an_installed_archive_serves_users_with_and_without_a_device_link() {
    let manifest = r#"
        [defaults]
        cuda-separable = true
        [libraries.solver]
        sources = ["step.cu", "kernel.cu"]
        [libraries.open]
        sources = ["kernel.cu"]
    "#;
    let sandbox = project(manifest, FILES);
    sandbox.configure(&[&cuda_root(), "-Darch=80-real"]);
    let installed = sandbox.offconf(&["install", "--prefix=out"]).ok();
    installed.says("users of open must link its device code").never_says("users of solver");
    let flags = "$(PKG_CONFIG_PATH=out/lib/pkgconfig pkg-config --libs demo-solver)";
    sandbox.run("sh", &["-c", &format!("gcc main.c {flags}")]).ok();

    let caller =
        format!("extern __device__ int step(int);\n{}", OTHER.replace("{}", "{ step(1); }"));
    sandbox.write("user/caller.cu", caller);
    sandbox.write(
        "user/offload.toml",
        "[project]\nname = 'user'\n[dependencies]\ndemo = { cmake = 'demo', targets = ['demo::solver'] }\n\
         [executables.plain]\nsources = ['../main.c']\nlinks = ['demo']\n\
         [executables.caller]\nsources = ['caller.cu']\nlinks = ['demo']\ncuda-separable = true\n",
    );
    let options = [&cuda_root(), "-Darch=80-real", "-Dprefix-path=out", "-Suser", "-Buser/build"];
    sandbox.offconf(&[&["configure"], &options[..]].concat()).ok();
    sandbox.offconf(&["build", "-Buser/build"]).ok();
}

/// All its device code is in an archive.
fn library_and_program(suffix: &str, key: &str, header: &str) -> Sandbox {
    let manifest = format!(
        "[defaults]\n{key} = true\n[libraries.step]\nsources = ['step.{suffix}', 'kernel.cpp']\n\
         per-file = [{{ sources = ['kernel.cpp'], language = '{}' }}]\n\
         [executables.app]\nsources = ['main.c']\nlinks = ['step']",
        key.trim_end_matches("-separable")
    );
    let sandbox = project(&manifest, FILES);
    sandbox.write(&format!("step.{suffix}"), format!("{header}{STEP}"));
    sandbox.write("kernel.cpp", format!("{header}{KERNEL}"));
    sandbox
}

#[test]
fn clang_links_separable_cuda() {
    let sandbox = library_and_program("cu", "cuda-separable", "");
    build(&sandbox, &[&cuda_root(), "-Darch=sm_80", "-DCMAKE_CUDA_COMPILER=clang++-19"]);
    command_for(&sandbox, "bin/app").says("clang++-19").says("--offload-link");
    sandbox.run("strings", &["build/bin/app"]).ok().says(".nv.info._Z3runPi");
}

#[test]
fn hipcc_links_separable_hip() {
    let sandbox = library_and_program("hip", "hip-separable", "#include <hip/hip_runtime.h>\n");
    build(&sandbox, &["-Darch=gfx90a", "-Dhipcxx=hipcc"]);
    sandbox.run("strings", &["build/bin/app"]).ok().says("_Z3runPi.kd");
}
