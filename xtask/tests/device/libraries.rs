//! Device libraries.

use crate::support::{Sandbox, tool};
use crate::{TOOLKIT, cuda_root, project};

const KERNEL: &str = "extern \"C\" __global__ void kernel(int *out) { *out = 7; }\n";

fn version_line(plan: &serde_json::Value, arch: &str) -> String {
    format!(".version {}\n", plan["devices"][arch]["ptx"].as_str().unwrap())
}

fn disassemble(sandbox: &Sandbox, file: &str) -> String {
    sandbox.run("llvm-dis-22", &[&format!("build/lib/{file}"), "-o", "-"]).ok().stdout
}

/// A clang 19 that has llvm-link and no other tool.
fn lone_clang(sandbox: &mut Sandbox) -> String {
    sandbox.link("llvm/bin/llvm-link", "/usr/lib/llvm-19/bin/llvm-link");
    sandbox.link("llvm/lib", "/usr/lib/llvm-19/lib");
    std::fs::copy("/usr/lib/llvm-19/bin/clang", sandbox.path("llvm/bin/clang")).unwrap();
    for name in ["cc", "gcc", "as", "ld", "ar", "ninja", "rm", "sh"] {
        sandbox.link(&format!("path/{name}"), format!("/usr/bin/{name}"));
    }
    sandbox.set("PATH", sandbox.path("path"));
    format!("-Dclang={}", sandbox.path("llvm/bin/clang"))
}

#[test]
fn the_starter_lowers_to_ptx_that_ptxas_takes_and_to_code_objects() {
    let sandbox = Sandbox::starter();
    let archs = "-Darch=sm_80;sm_90;gfx90a;gfx1100";
    let plan = sandbox.configure(&[&cuda_root(), "-Dclang=clang-19", archs]);
    sandbox.ninja(&["kernels"]).ok().never_says("warning");
    for arch in ["sm_80", "sm_90"] {
        let file = format!("build/lib/libkernels-{arch}.ptx");
        let ptx = sandbox.read(&file);
        assert!(ptx.contains(&version_line(&plan, arch)) && ptx.contains("shfl.sync"), "{ptx}");
        sandbox.run(tool(TOOLKIT).join("bin/ptxas"), &["-arch", arch, &file]).ok();
    }
    for (arch, wavefront) in [("gfx90a", 64), ("gfx1100", 32)] {
        let file = format!("build/lib/libkernels-{arch}.hsaco");
        let run = sandbox.run("llvm-readelf-19", &["-h", "--notes", &file]).ok();
        run.says("DYN").says(&format!("--{arch}")).says(&format!(".wavefront_size: {wavefront}"));
    }
}

#[test]
fn ptx_has_the_plans_version_whatever_toolkit_clang_could_find() {
    let mut sandbox = Sandbox::starter();
    let toolkit = tool(TOOLKIT);
    sandbox.write("newer/include/cuda.h", "#define CUDA_VERSION 12040\n");
    sandbox.write("newer/lib64/empty", "");
    sandbox.link("newer/nvvm", toolkit.join("nvvm"));
    sandbox.script("newer/bin/ptxas", "exit 1");
    sandbox.prepend_path(sandbox.path("newer/bin"));
    sandbox.write("old/include/cuda.h", "#define CUDA_VERSION 8000\n");
    let old = format!("-Dcuda-root={}", sandbox.path("old"));
    for (clang, ptx) in [(14, ""), (19, ""), (22, "4.0")] {
        let (clang, option) = (format!("-Dclang=clang-{clang}"), format!("-Dptx={ptx}"));
        let plan = sandbox.configure(&[&old, &clang, &option, "-Darch=sm_35"]);
        assert_eq!(plan["devices"]["sm_35"]["ptx"], if ptx.is_empty() { "4.2" } else { ptx });
        sandbox.ninja(&["kernels"]).ok();
        let text = sandbox.read("build/lib/libkernels-sm_35.ptx");
        assert!(
            text.contains(&version_line(&plan, "sm_35")) && text.contains("shfl.down"),
            "{text}"
        );
    }
}

#[test]
fn every_language_builds_on_every_clang() {
    let manifest = r#"
        [device-libraries.mixed]
        sources = ["macros.c", "plain.cpp", "kernel.cu", "other.hip"]
        flags = ["-include", "all.h"]
        includes = ["."]
        emit = ["ptx"]
        [device-libraries.runtime]
        sources = ["parallel.cpp"]
        openmp = true
    "#;
    let macros = "#include <stdint.h>\nconst int32_t sizes[] = {OFFCONF_LANE_MASK_BITS, \
                  OFFCONF_WAVEFRONT_SIZE, OFFCONF_SYNCWARP_MASK_BITS};";
    let parallel = "#include <stdlib.h>\n#pragma omp declare target\n\
                    void work(size_t *x) {\n#pragma omp parallel\n++*x;\n}\n#pragma omp end declare target\n";
    let files = [
        ("all.h", ""),
        ("macros.c", macros),
        ("plain.cpp", "namespace n { int twice(int x) { return 2 * x; } }"),
        ("kernel.cu", KERNEL),
        ("other.hip", "extern \"C\" __device__ int other() { return 1; }"),
        ("parallel.cpp", parallel),
    ];
    let sandbox = project(manifest, &files);
    for clang in [14, 16, 19, 22] {
        let clang = format!("-Dclang=clang-{clang}");
        let plan = sandbox.configure(&[&cuda_root(), &clang, "-Darch=sm_80;gfx90a:xnack-"]);
        sandbox.ninja(&[]).ok().never_says("warning");
        let known = sandbox.ninja(&["-t", "deps"]).ok().stdout;
        assert_eq!(known.matches("all.h").count(), 8, "{clang}: {known}");
        assert!(
            sandbox.read("build/lib/libmixed-sm_80.ptx").contains(&version_line(&plan, "sm_80"))
        );
        let sizes =
            [("sm_80", "i32 32, i32 32, i32 64"), ("gfx90a_xnack-", "i32 64, i32 64, i32 64")];
        for (arch, sizes) in sizes {
            let text = disassemble(&sandbox, &format!("libmixed-{arch}.bc"));
            for part in [sizes, "@_ZN1n5twiceEi", "@kernel", "@other"] {
                assert!(text.contains(part), "{clang} {arch}: no {part} in {text}");
            }
            assert_eq!(text.contains("-xnack"), arch != "sm_80");
            assert!(disassemble(&sandbox, &format!("libruntime-{arch}.bc")).contains("__kmpc_"));
        }
    }
}

#[test]
fn vendors_have_their_own_sources_flags_and_names() {
    let manifest = r#"
        [device-libraries.rt]
        sources = ["common.c"]
        defines = ['ARCH="{arch}"']
        internalize = "exports"
        opt = ["-O3"]
        nvidia = { sources = ["sine.c"], file-name = "libomptarget-nvptx-{arch}.bc" }
        amd = { defines = ["EXTRA=2"], file-name = "libomptarget-amdgpu-{arch}.bc" }
        libdevice = true
        emit = ["cubin"]
        [device-libraries.only]
        sources = ["common.c"]
        defines = ['ARCH=""']
        vendors = ["amd"]
    "#;
    let common = "const char arch[] = ARCH; int hidden(void) { return 1; }\n\
                  #ifdef EXTRA\nint extra = EXTRA;\n#endif\n";
    let sine = "float __nv_sinf(float); float sine(float x) { return __nv_sinf(x); }";
    let sandbox = project(
        manifest,
        &[("common.c", common), ("sine.c", sine), ("exports", "\u{feff}arch\r\n sine \r\nextra")],
    );
    sandbox.configure(&[&cuda_root(), "-Dclang=clang-19", "-Darch=sm_80;gfx90a"]);
    sandbox.ninja(&[]).ok();
    let nvidia = disassemble(&sandbox, "libomptarget-nvptx-sm_80.bc");
    assert!(
        nvidia.contains("sm_80\\00") && nvidia.contains("@sine") && !nvidia.contains("@hidden")
    );
    assert!(!nvidia.contains("declare float @__nv_sinf") && !nvidia.contains("@extra"));
    assert!(disassemble(&sandbox, "libomptarget-amdgpu-gfx90a.bc").contains("@extra"));
    sandbox.run("readelf", &["-h", "build/lib/libomptarget-nvptx-sm_80.cubin"]).ok().says("CUDA");
    let built = |name| sandbox.path("build/lib").join(name).exists();
    assert!(built("libonly-gfx90a.bc") && !built("libonly-sm_80.bc"));

    sandbox.write("exports", "hidden\n");
    sandbox.ninja(&[]).ok().never_says("Compiling");
    assert!(disassemble(&sandbox, "libomptarget-amdgpu-gfx90a.bc").contains("@hidden"));
}

#[test]
fn rocm_device_libraries_are_linked_on_request() {
    let manifest = r#"
        [device-libraries.m]
        sources = ["sine.c", "cosine.hip"]
        rocm-libraries = true
        emit = ["code-object"]
    "#;
    let sine = "float __ocml_sin_f32(float); float sine(float x) { return __ocml_sin_f32(x); }";
    let cosine = "extern \"C\" __device__ float __ocml_cos_f32(float);\n\
                  __global__ void cosine(float *x) { *x = __ocml_cos_f32(*x); }";
    let mut sandbox = project(manifest, &[("sine.c", sine), ("cosine.hip", cosine)]);
    sandbox.set("ROCM_PATH", tool("rocm-device-libs/usr"));
    sandbox.configure(&["-Dclang=clang-19", "-Darch=gfx90a"]);
    // The link allows no undefined symbol.
    sandbox.ninja(&["lib/libm-gfx90a.hsaco"]).ok();
}

#[test]
fn generated_headers_and_sources_come_first() {
    let manifest = r#"
        [templates]
        "config.h" = "config.h.in"
        [executables.maker]
        sources = ["maker.c"]
        [generators.table]
        program = "maker"
        stdout = "table.h"
        [generators.code]
        script = "code.sh"
        stdout = "code.c"
        [device-libraries.k]
        sources = ["${build}/code.c"]
        needs = ["table"]
        emit = ["code-object"]
    "#;
    let maker = "int puts(const char *); int main(void) { puts(\"#define TWO 2\"); }";
    let sandbox = project(manifest, &[("config.h.in", "#define ONE 1"), ("maker.c", maker)]);
    sandbox
        .script("code.sh", "printf '#include <%s.h>\\n' config table; echo 'int sum = ONE + TWO;'");
    sandbox.configure(&["-Dclang=clang-19", "-Darch=gfx11-generic"]);
    sandbox.ninja(&["k"]).ok();
    assert!(disassemble(&sandbox, "libk-gfx11-generic.bc").contains("global i32 3"));
    sandbox.write("maker.c", maker.replace('2', "4"));
    sandbox.ninja(&["k"]).ok();
    assert!(disassemble(&sandbox, "libk-gfx11-generic.bc").contains("global i32 5"));
    sandbox.ninja(&["k"]).ok().says("no work to do");
}

#[test]
fn cuda_sources_can_have_the_toolkits_headers() {
    let manifest = r#"
        [device-libraries.k]
        sources = ["k.cu"]
        cuda-headers = true
        libdevice = true
        emit = ["ptx", "cubin"]
    "#;
    let source = "__global__ void k(float *x) { atomicAdd(x, sinf(x[threadIdx.x])); }";
    let sandbox = project(manifest, &[("k.cu", source)]);
    sandbox.configure(&[&cuda_root(), "-Dclang=clang-19", "-Darch=sm_80", "-Dptx=7.1"]);
    sandbox.ninja(&[]).ok();
    assert!(sandbox.read("build/lib/libk-sm_80.ptx").contains(".version 7.1\n"));
}

const EMBEDDING: &str = r#"
    [device-libraries.my-kernels]
    sources = ["kernel.cu"]
    file-name = "é k-{arch}.bc"
    embed = ["ptx", "cubin", "code-object", "package"]
    [executables.list]
    sources = ["list.c"]
    links = ["my-kernels"]
"#;
const LIST: &str = r#"
    #include <my_kernels_images.h>
    #include <stdio.h>
    #include <string.h>
    int main(void) {
      for (const struct offconf_image *image = my_kernels_images; image->arch; image++)
        printf("%s %s %d;", image->arch, image->form,
               image->begin[1] == 'E' || strlen((char *)image->begin) == image->end - image->begin);
      puts("end");
    }
"#;

#[test]
fn a_program_holds_the_forms_that_it_embeds() {
    let sandbox = project(EMBEDDING, &[("kernel.cu", KERNEL), ("list.c", LIST)]);
    sandbox.configure(&[&cuda_root(), "-Dclang=clang-19", "-Darch=sm_80;gfx90a:xnack-"]);
    sandbox.ninja(&[]).ok();
    let list = || sandbox.run(sandbox.path("build/bin/list"), &[]).ok().stdout;
    assert_eq!(list(), "sm_80 ptx 1;sm_80 cubin 1;gfx90a:xnack- code-object 1;end\n");
    let packages = sandbox.run("llvm-objdump-19", &["--offloading", "build/lib/libmy-kernels.a"]);
    packages.ok().says("gfx90a:xnack-").says("sm_80").says("openmp");

    sandbox.write("kernel.cu", KERNEL.replace("kernel", "renamed"));
    sandbox.ninja(&[]).ok();
    sandbox.run("grep", &["-c", "entry renamed", "build/bin/list"]).ok();

    sandbox.configure(&["-Dbitcode=off"]);
    sandbox.ninja(&[]).ok();
    assert_eq!(list(), "end\n");
}

#[test]
fn a_step_without_its_tool_is_dropped_unless_it_is_needed() {
    let manifest = r#"
        [device-libraries.k]
        sources = ["kernel.cu"]
        opt = ["-O3"]
        emit = ["ptx", "cubin", "code-object", "package"]
    "#;
    let mut sandbox = project(manifest, &[("kernel.cu", KERNEL), ("list.c", LIST)]);
    let clang = lone_clang(&mut sandbox);
    let root = format!("--root={}", sandbox.path("path"));
    let args = ["configure", &clang, &root, "-Darch=sm_80;gfx90a"];
    let names_each_tool = |run: crate::support::Run| {
        run.says("has no opt").says("ptxas").says("has no ld.lld").says("clang-offload-packager")
    };
    names_each_tool(sandbox.offconf(&args).ok());
    sandbox.ninja(&[]).ok();
    let mut built: Vec<_> = sandbox.path("build/lib").read_dir_utf8().unwrap().flatten().collect();
    built.sort_by_key(|entry| entry.path().to_owned());
    let built: Vec<_> = built.iter().map(|entry| entry.file_name()).collect();
    assert_eq!(built, ["libk-gfx90a.bc", "libk-sm_80.bc", "libk-sm_80.ptx"]);

    names_each_tool(sandbox.offconf(&["configure", "-Dbitcode=on"]).exits(1));
    sandbox.write("offload.toml", format!("[project]\nname = \"demo\"\n{EMBEDDING}"));
    sandbox.offconf(&args).exits(1).says("this links `my-kernels`").says("ld.lld");
}

#[test]
fn mistakes_are_reported_together() {
    let manifest = r#"
        [device-libraries.a]
        sources = ["x.s"]
        file-name = "one.bc"
        [device-libraries.b]
        archive-name = "../b.a"
        needs = ["nothing"]
    "#;
    let run = project(manifest, &[("x.s", "")]).offconf(&["configure"]).exits(1);
    let run = run.says("x.s cannot be compiled to bitcode").says("put `{arch}` in the name");
    run.says("`nothing`").says("`b` has no `sources`").says("`../b.a` cannot be a file name");
}
