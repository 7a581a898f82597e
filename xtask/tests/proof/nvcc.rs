//! nvcc: its habits, its host compiler, and the proof that it works.

use crate::support::{Sandbox, tool};
use crate::{APP, KERNEL, archs, commands, cuda_12, cuda_13, private_toolkit, project, root};

#[test]
fn cudaarchs_gives_the_list_until_an_option_does() {
    let mut sandbox = project(APP, &[]);
    sandbox.set("CUDAARCHS", "86-real;89-virtual");
    let plan = sandbox.configure(&[&root(cuda_12())]);
    assert_eq!(plan["devices"]["sm_86"]["origin"], "CUDAARCHS");
    let commands = commands(&sandbox);
    for (code, is_there) in [("sm_86", true), ("compute_86", false), ("compute_89", true)] {
        assert_eq!(commands.contains(&format!("code={code}")), is_there, "{code}: {commands}");
    }
    assert_eq!(archs(&sandbox.configure(&["-Darch=89"])), "sm_89");
}

#[test]
fn architectures_that_are_off_are_left_to_the_flags() {
    let sandbox = project(APP, &[]);
    let off = ["-DCMAKE_CUDA_ARCHITECTURES=OFF", "-DCMAKE_CUDA_FLAGS=-arch=sm_86"];
    assert_eq!(archs(&sandbox.configure(&[&root(cuda_12()), off[0], off[1]])), "sm_86");
    assert!(!commands(&sandbox).contains("generate-code"), "{}", commands(&sandbox));
}

#[test]
fn cuda_13_still_builds_for_turing() {
    let sandbox = project(APP, &[]);
    assert_eq!(archs(&sandbox.configure(&[&root(cuda_13())])), "sm_75 sm_80 sm_90");
    let plan = sandbox.configure(&["-Darch=all-major"]);
    let devices = plan["devices"].as_object().unwrap();
    assert!(devices.contains_key("sm_75") && !devices.contains_key("sm_86"), "{}", archs(&plan));
    let with_ptx = devices.iter().filter(|(_, device)| device["virtual"] == true);
    assert_eq!(with_ptx.map(|(name, _)| name).collect::<Vec<_>>(), ["sm_120"]);
    sandbox
        .offconf(&["configure", "-Darch=80", "-Dcudaflags=-dlto -rdc=true"])
        .exits(1)
        .says("libnvvm.so");
}

#[test]
fn the_compiler_may_have_words_and_a_wrapper_reaches_it() {
    let source = format!("#include <mpi.h>\nstatic_assert(RANKS == WORD);\n{KERNEL}");
    let mut sandbox = project(APP, &[("k.cu", &source), ("mpi/mpi.h", "#define RANKS 4\n")]);
    let wrapper = format!("exec /usr/bin/g++ -I{} \"$@\"", sandbox.path("mpi"));
    sandbox.set("CXX", sandbox.script("bin/mpicxx", &wrapper));
    sandbox.set("CUDACXX", format!("env {}/bin/nvcc -DWORD=4", cuda_12()));
    assert_eq!(sandbox.configure(&["-Darch=80"])["cuda"]["version"], "12.4");
    sandbox.ninja(&[]).ok();
}

#[test]
fn a_standard_that_nvcc_lacks_is_lowered_unless_it_was_asked_of_nvcc() {
    let sandbox = project(APP, &[]);
    let configure = ["configure", &root(cuda_12()), "-Darch=80", "-Dcxx-standard=23"];
    sandbox.offconf(&configure).ok().says("it has no C++23, so .cu sources are C++20");
    assert!(commands(&sandbox).contains("-std=c++20"), "{}", commands(&sandbox));
    sandbox.offconf(&["configure", "-Dcuda-standard=23"]).exits(1).says("-Dcuda-standard");

    let sandbox = project(&format!("{APP}flags = ['-std=gnu++2b']\n"), &[]);
    sandbox.offconf(&configure[..3]).ok().says("so .cu sources are C++20");
    assert!(commands(&sandbox).contains("-std=c++20"), "{}", commands(&sandbox));
}

#[test]
fn the_host_compiler_comes_from_the_habits_or_is_one_that_nvcc_takes() {
    let mut sandbox = project(APP, &[]);
    let configure = ["configure", &root(cuda_12()), "-Darch=80", "-Dcxx=clang++-22"];
    sandbox.offconf(&configure).ok().says("its host compiler is /usr/bin/g++, not");

    let named = sandbox.link("bin/g++", "/usr/bin/g++");
    sandbox.set("NVCC_CCBIN", &named);
    sandbox
        .offconf(&configure)
        .ok()
        .says(&format!("with {named}"))
        .never_says("its host compiler is");
    assert!(commands(&sandbox).contains(&format!("-ccbin {named}")));

    sandbox.set("NVCC_PREPEND_FLAGS", " -ccbin=/usr/bin/g++");
    sandbox.offconf(&configure).ok().says("with /usr/bin/g++");
    assert!(!commands(&sandbox).contains("-ccbin"), "{}", commands(&sandbox));
}

#[test]
fn a_c_library_that_clashes_with_the_toolkit_stops_configure() {
    let mut sandbox = project(APP, &[]);
    let own = std::fs::read_to_string("/usr/include/x86_64-linux-gnu/bits/mathcalls.h").unwrap();
    sandbox.write("libc/bits/mathcalls.h", &own);
    sandbox.set("CPLUS_INCLUDE_PATH", sandbox.path("libc"));
    sandbox.configure(&[&root(cuda_12()), "-Darch=80"]);
    // The proof rests on the headers that it read.
    sandbox.write("libc/bits/mathcalls.h", own + "__MATHCALL (cospi,, (_Mdouble_ __x));\n");
    sandbox.offconf(&["configure"]).exits(1).says("glibc is too new").says("cospi");
}

#[test]
fn parts_of_different_releases_stop_configure() {
    let sandbox = project(APP, &[]);
    let old = sandbox.run("find", &[tool("ptxas-11.8").as_str(), "-name", "ptxas"]).ok().stdout;
    sandbox.link("tk/bin/ptxas", old.trim());
    let run = sandbox.offconf(&["configure", &private_toolkit(&sandbox), "-Darch=80"]).exits(1);
    run.says("from different releases").says("Unsupported .version");
}

#[test]
fn an_architecture_that_fails_leaves_the_default_list_and_is_an_error_by_name() {
    let sandbox = project(APP, &[]);
    let refusal = "case \"$*\" in *sm_90*) echo 'ptxas fatal : no Hopper' >&2; exit 1;; esac";
    sandbox.script("tk/bin/ptxas", &format!("{refusal}\nexec {}/bin/ptxas \"$@\"", cuda_12()));
    sandbox.offconf(&["configure", &private_toolkit(&sandbox)]).ok().says("no Hopper");
    assert_eq!(archs(&sandbox.json("build/plan.json")), "sm_70 sm_80");
    sandbox.offconf(&["configure", "-Darch=80,90"]).exits(1).says("no Hopper");
}

#[test]
fn the_proof_is_remembered_even_behind_a_script() {
    let sandbox = project(APP, &[]);
    let log = sandbox.path("calls");
    let nvcc = format!("echo \"$*\" >> {log}\nexec {}/bin/nvcc \"$@\"", cuda_12());
    let nvcc = format!("-Dnvcc={}", sandbox.script("site/nvcc", &nvcc));
    let compiles = |sandbox: &Sandbox| {
        let calls = sandbox.read("calls");
        calls.lines().filter(|it| it.contains("trial.cu") && !it.contains("--dryrun")).count()
    };
    sandbox.configure(&[&nvcc, "-Darch=80"]);
    assert_eq!(compiles(&sandbox), 2);
    sandbox.configure(&["-Dwerror=on"]);
    assert_eq!(compiles(&sandbox), 2);
    sandbox.configure(&["-Dcudaflags=-DOTHER"]);
    assert_eq!(compiles(&sandbox), 4);
}

#[test]
fn a_cross_build_gets_the_headers_and_types_of_the_target() {
    let source = format!("static_assert((char)-1 > 0, \"char is unsigned on Arm\");\n{KERNEL}");
    let sandbox = project(APP, &[("k.cu", &source)]);
    for name in ["sbsa-linux", "aarch64-linux"] {
        let headers = cuda_12().join("targets/x86_64-linux/include");
        sandbox.link(&format!("tk/targets/{name}/include"), headers);
        sandbox.link(&format!("tk/targets/{name}/nvvm"), "../../nvvm");
        sandbox.write(&format!("tk/targets/{name}/lib/libcudart_static.a"), "!<arch>\n");
    }
    let toolkit = private_toolkit(&sandbox);
    let cross = ["configure", &toolkit, "--target=aarch64-linux-gnu", "-Darch=87", "-Dcc=clang-16"];
    let run = sandbox.offconf(&[&cross[..], &["-Dcuda-target=sbsa-linux"]].concat()).ok();
    run.says("its host compiler is /usr/bin/aarch64-linux-gnu-g++");
    sandbox.ninja(&["obj/app/k.cu.o"]).ok();
    assert!(commands(&sandbox).contains("--target-directory=sbsa-linux"));

    let run = sandbox.offconf(&["configure", "-Dcuda-host-compiler=g++"]).exits(1);
    run.says("refuses the host compiler /usr/bin/g++").says("the target's g++");
}
