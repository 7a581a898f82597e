//! What configure turns on does compile: real compilers and toolkits, in set-ups that users report.

#[path = "../support/mod.rs"]
mod support;

mod clang;
mod cmake;
mod flags;
mod libraries;
mod nvcc;
mod rocm;

use camino::{Utf8Path, Utf8PathBuf};
use support::{LLVM, Sandbox, tool};

const KERNEL: &str = "
    __global__ void fill(int *p) { p[threadIdx.x] = 7; }
    int main(int n, char **) { if (n > 99) fill<<<1, 1>>>(nullptr); }
";
const APP: &str = "[executables.app]\nsources = ['k.cu']\n";

fn cuda_12() -> Utf8PathBuf {
    tool("conda-cuda-12.4")
}

fn cuda_13() -> Utf8PathBuf {
    let python = tool("pip-cuda-13.0/lib").read_dir_utf8().unwrap().next().unwrap().unwrap();
    python.path().join("site-packages/nvidia/cu13")
}

fn root(toolkit: impl AsRef<Utf8Path>) -> String {
    format!("-Dcuda-root={}", toolkit.as_ref())
}

/// A project with these tables and files, and with [`KERNEL`] in `k.cu`.
fn project(tables: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(&[&[("k.cu", KERNEL)], files].concat());
    sandbox.write("offload.toml", format!("[project]\nname = 'demo'\n{tables}"));
    sandbox
}

/// Fills `folder` with a link to each entry of `from` that it does not have yet.
fn link_entries(sandbox: &Sandbox, folder: &str, from: impl AsRef<Utf8Path>) {
    for entry in from.as_ref().read_dir_utf8().unwrap().map(Result::unwrap) {
        let name = format!("{folder}/{}", entry.file_name());
        if sandbox.path(&name).symlink_metadata().is_err() {
            sandbox.link(&name, entry.path());
        }
    }
}

/// Programs look for their other parts around the file that they really are.
fn copy(sandbox: &Sandbox, name: &str, from: impl AsRef<Utf8Path>) {
    std::fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    std::fs::copy(from.as_ref(), sandbox.path(name)).unwrap();
}

/// CUDA 12.4 in `tk`, but for the files that the sandbox has there already.
fn private_toolkit(sandbox: &Sandbox) -> String {
    copy(sandbox, "tk/bin/nvcc", cuda_12().join("bin/nvcc"));
    sandbox.link("tk/targets/x86_64-linux/bin", "../../bin");
    for folder in ["bin", "targets/x86_64-linux"] {
        link_entries(sandbox, &format!("tk/{folder}"), cuda_12().join(folder));
    }
    sandbox.link("tk/nvvm", cuda_12().join("nvvm"));
    root(sandbox.path("tk"))
}

/// Clang 19 in a prefix of its own, `llvm`.
fn private_clang(sandbox: &Sandbox) -> Utf8PathBuf {
    copy(sandbox, "llvm/bin/clang-19", format!("{LLVM}/bin/clang"));
    sandbox.link("llvm/bin/clang++", "clang-19");
    let clang = sandbox.link("llvm/bin/clang", "clang-19");
    for folder in ["bin", "lib"] {
        link_entries(sandbox, &format!("llvm/{folder}"), format!("{LLVM}/{folder}"));
    }
    clang
}

fn commands(sandbox: &Sandbox) -> String {
    sandbox.ninja(&["-t", "commands"]).ok().stdout + &sandbox.read("build/compile_commands.json")
}

/// The architectures of a plan, with spaces between.
fn archs(plan: &serde_json::Value) -> String {
    let names: Vec<_> = plan["devices"].as_object().unwrap().keys().cloned().collect();
    names.join(" ")
}
