//! Choosing among several toolkits, and telling the user what disagrees.

use offconf_probes::Outcome;

use crate::assert_that::assert_that;
use crate::machine::{DEVICE_CODE, Machine, STUB};
use crate::support::tool;

#[test]
fn the_option_wins_and_the_loser_is_explained() {
    let mut m = Machine::project(&[DEVICE_CODE]);
    m.install_cuda("wanted", "12.6");
    m.install_cuda("on-path", "13.0");
    m.install_cuda("image/usr/local/cuda", "13.0");
    m.load("on-path/bin");
    let toolkit = m.toolkit(&["wanted"]);
    for piece in [toolkit.ptxas, toolkit.include_dir, toolkit.libdevice] {
        assert_that(m.short(piece), |it| it.starts_with("wanted/"));
    }
    let plan = m.plan(&["-Dcuda-root=wanted"]);
    assert_eq!(plan["cuda"]["root"], m.path("wanted").as_str());
    assert_eq!(plan["cuda"]["version"], "12.6");
    assert_eq!(plan["warnings"], serde_json::json!([]));
    assert_that(m.read("build/build.ninja"), |it| !it.contains("on-path/lib64"));
    m.offconf(&["explain", "cuda"]).ok().says("on-path").says("usr/local/cuda").says("13.0");
}

#[test]
fn a_named_toolkit_never_borrows_a_missing_piece() {
    let mut m = Machine::new();
    m.header("wanted/include", "12.6");
    m.compilers("other", "13.0");
    m.load("other/bin");
    assert_eq!(m.toolkit(&["wanted"]).ptxas, None);
}

#[test]
fn pieces_of_two_releases_are_not_joined() {
    let mut m = Machine::new();
    m.compilers("tools", "12.6");
    m.write("tools/version.json", r#"{"cuda": {"version": "12.6.1"}}"#);
    m.header("env/include", "11.8");
    m.point("CUDA_HOME", "tools");
    m.point("CONDA_PREFIX", "env");
    assert_eq!((m.found(&[]).as_str(), m.toolkit(&[]).include_dir), ("12.6 tools", None));
}

#[test]
fn another_modules_header_never_shadows_the_chosen_one() {
    for variable in ["CPATH", "C_INCLUDE_PATH"] {
        for folders in [&["loaded"][..], &["loaded", "wanted"]] {
            let mut m = Machine::project(&[]);
            m.install_cuda("wanted", "12.6");
            m.install_cuda("loaded", "13.0");
            m.write("empty.c", "#include <cuda.h>\n_Static_assert(CUDA_VERSION == 12060, \"\");\n");
            let list: Vec<_> = folders.iter().map(|it| format!("{}/include", m.path(it))).collect();
            m.set(variable, list.join(":"));
            m.plan(&["-Dcuda-root=wanted", "-Dplugin.amdgpu=off"]);
            m.ninja(&[]).ok();
        }
    }
}

#[test]
fn a_wrong_option_is_an_error_and_not_a_search() {
    let m = Machine::project(&[]);
    m.install_cuda("image/usr/local/cuda", "12.6");
    assert!(
        matches!(m.search(&["missing"]).outcome, Outcome::Broken(why) if why.contains("not exist"))
    );
    m.offconf(&["configure", "--root", "image", "-Dcuda-root=test"])
        .exits(1)
        .says("-Dcuda-root names")
        .says("no cuda.h");
}

#[test]
fn a_module_wins_by_any_one_variable() {
    for variable in [
        "CUDA_HOME",
        "CUDA_PATH",
        "CUDA_ROOT",
        "CUDATOOLKIT_HOME",
        "CUDAToolkit_ROOT",
        "CMAKE_PREFIX_PATH",
        "PATH",
    ] {
        let mut m = Machine::new();
        m.install_cuda("apps/cuda", "12.4");
        m.install_cuda("image/usr/local/cuda", "11.0");
        m.point(variable, if variable == "PATH" { "apps/cuda/bin" } else { "apps/cuda" });
        let search = m.search(&[]);
        assert_eq!(m.found(&[]), "12.4 apps/cuda");
        assert_eq!(
            (search.origin().unwrap().to_string(), &search.warnings[..]),
            (variable.to_owned(), &[][..])
        );
        assert_that(m.why(&search, "image/usr/local/cuda"), |it| it.contains("11.0"));
    }
}

#[test]
fn variables_that_disagree_are_reported_and_those_that_agree_are_not() {
    let mut m = Machine::project(&[]);
    m.install_cuda("a", "12.4");
    m.install_cuda("b", "11.8");
    m.link("also-a", "a");
    m.point("CUDA_HOME", "a");
    m.point("CUDA_PATH", "also-a/targets/x86_64-linux");
    m.load("b/bin");
    m.load("also-a/bin");
    assert_eq!(m.search(&[]).warnings, [""; 0]);
    m.point("CUDA_PATH", "b");
    let run = m.offconf(&["configure", "--root", "image"]).ok();
    run.says("CUDA_HOME and CUDA_PATH disagree").says("11.8");
    assert_eq!(m.json("build/plan.json")["cuda"]["version"], "12.4");
}

#[test]
fn a_variable_that_leads_nowhere_is_reported_and_passed_over() {
    let mut m = Machine::new();
    m.install_cuda("image/usr/local/cuda", "12.4");
    m.point("CUDA_HOME", "uninstalled");
    assert_eq!(m.found(&[]), "12.4 image/usr/local/cuda");
    let warning = format!("CUDA_HOME names {}, but it does not exist", m.path("uninstalled"));
    assert_eq!(m.search(&[]).warnings, [warning]);
}

#[test]
fn the_prefix_path_option_goes_before_variables() {
    let mut m = Machine::new();
    m.install_cuda("a", "12.4");
    m.install_cuda("b", "11.8");
    m.point("CUDA_HOME", "a");
    m.target.prefixes = vec![m.path("b")];
    assert_eq!(m.found(&[]), "11.8 b");
}

#[test]
fn runtime_wheels_alone_give_way_to_a_toolkit_that_can_compile() {
    let runtime = "venv/lib/python3.11/site-packages/nvidia/cuda_runtime";
    let mut m = Machine::new();
    m.header(&format!("{runtime}/include"), "12.1");
    m.point("VIRTUAL_ENV", "venv");
    assert_eq!(m.found(&[]), format!("12.1 {runtime}"));
    m.install_cuda("image/usr/local/cuda", "11.8");
    assert_eq!(m.found(&[]), "11.8 image/usr/local/cuda");
    assert_that(m.why(&m.search(&[]), runtime), |it| it.contains("no ptxas"));
}

#[test]
fn a_stale_version_file_is_reported_and_overruled() {
    let m = Machine::new();
    m.install_cuda("cuda", "12.4");
    m.write("cuda/version.txt", "CUDA Version 10.2.89\n");
    assert_eq!(m.found(&["cuda"]), "12.4 cuda");
    let warnings = m.search(&["cuda"]).warnings;
    assert!(matches!(&warnings[..], [it] if it.contains("version.txt says 10.2")), "{warnings:?}");
}

#[test]
fn the_real_ptxas_bounds_ptx_whatever_the_header_says() {
    let m = Machine::project(&[DEVICE_CODE]);
    m.install_cuda("cuda", "12.8");
    m.link("cuda/bin/ptxas", tool("conda-cuda-12.4/bin/ptxas"));
    let args =
        ["configure", "--root", "image", "-Dcuda-root=cuda", "-Dclang=clang-22", "-Darch=sm_80"];
    m.offconf(&args).ok().says("says 12.8").says("says 12.4.131");
    assert_eq!(m.json("build/plan.json")["devices"]["sm_80"]["ptx"], "8.4");
}

#[test]
fn without_a_header_ptxas_gives_the_version_and_clang_is_told_it() {
    let m = Machine::project(&[DEVICE_CODE]);
    m.compilers("cuda", "11.8");
    m.write("cuda/version.txt", "CUDA Version 10.2.89\n");
    let plan = m.plan(&["-Dcuda-root=cuda", "-Dclang=clang-19", "-Darch=sm_80"]);
    assert_eq!(plan["cuda"]["version"], "11.8");
    let path = format!("--cuda-path={}", plan["cuda"]["clang_path"].as_str().unwrap());
    m.run("clang-14", &["-v", &path]).ok().says("Found CUDA installation");
    m.run("clang-19", &["-v", &path]).ok().says("version 11.8");

    // The stand-in header must never be written into a toolkit that the tree led to before.
    m.header("cuda/include", "11.8");
    m.plan(&[]);
    m.compilers("bare", "12.1");
    m.plan(&["-Dcuda-root=bare"]);
    assert_eq!(m.read("cuda/include/cuda.h"), "#define CUDA_VERSION 11080\n");
}

#[test]
fn an_unknown_or_future_version_is_never_taken_for_an_old_one() {
    let m = Machine::project(&[DEVICE_CODE]);
    m.script("silent/bin/ptxas", "exit 1");
    m.write("silent/include/cuda.h", "");
    let plan = m.plan(&["-Dcuda-root=silent", "-Dclang=clang-19", "-Darch=sm_90"]);
    assert_that(&plan["cuda"]["version"], |it| it.is_null());
    assert!(plan["devices"]["sm_90"]["ptx"].as_str() >= Some("7.8"), "{plan:#}");

    m.install_cuda("future", "27.1");
    let plan = m.plan(&["-Dcuda-root=future"]);
    assert_eq!(plan["devices"]["sm_90"]["ptx"], "8.5");
    assert!(plan["warnings"].to_string().contains("27.1"), "{plan:#}");
}

#[test]
fn a_hung_ptxas_is_an_error_and_one_that_cannot_start_is_a_warning() {
    let m = Machine::project(&[DEVICE_CODE]);
    m.install_cuda("image/usr/local/cuda", "12.4");
    let ptxas = m.script("image/usr/local/cuda/bin/ptxas", "kill -9 $$");
    m.offconf(&["configure", "--root", "image"]).exits(1).says("ptxas").says("killed");
    std::fs::write(ptxas, "#!/no/such/shell\n").unwrap();
    m.offconf(&["configure", "--root", "image"]).ok().says("ptxas cannot be run");
}

#[test]
fn nothing_is_run_or_looked_at_that_the_project_does_not_need() {
    let mut m = Machine::project(&[]);
    m.install_cuda("image/usr/local/cuda", "12.4");
    m.install_hsa("image/opt/rocm", "include/hsa");
    let trace = |m: &Machine, args: &[&str]| {
        let start =
            ["-f", "-e", "trace=%file", "-o", "trace", crate::support::OFFCONF, "configure"];
        m.run("strace", &[&start, args, &["--root", "image"]].concat()).ok();
        m.read("trace")
    };
    let plugins_only = trace(&m, &[]);
    assert_that(&plugins_only, |it| it.contains("cuda.h"));
    assert_that(&plugins_only, |it| it.contains("libhsa-runtime64"));
    let mut started = plugins_only.lines().filter(|line| line.contains("execve("));
    assert!(
        !started.any(|line| line.contains("ptxas") || line.contains("clang")),
        "{plugins_only}"
    );

    m.write("stubs/libcuda.so", &*STUB);
    m.point("LIBRARY_PATH", "stubs");
    let switched_off = trace(&m, &["-B", "off", "-Dplugin.cuda=off", "-Dplugin.amdgpu=off"]);
    for word in ["local/cuda", "libcuda", "opt/rocm", "libhsa", "libOpenCL"] {
        assert!(!switched_off.contains(word), "{word}");
    }
}

#[test]
fn installing_or_repointing_a_toolkit_is_noticed() {
    let m = Machine::project(&[]);
    assert_that(&m.plan(&[])["cuda"], |it| it.is_null());
    for version in ["12.4", "11.8"] {
        m.install_cuda(&format!("image/apps/{version}"), version);
    }
    for version in ["12.4", "11.8"] {
        m.link("image/usr/local/cuda", format!("/apps/{version}"));
        assert_eq!(m.plan(&[])["cuda"]["version"], version);
    }
}

#[test]
fn a_named_nvcc_brings_its_own_toolkit() {
    let mut m = Machine::project(&[]);
    m.install_cuda("a", "12.4");
    m.install_cuda("b", "11.8");
    m.point("CUDA_HOME", "a");
    m.link("bin/nvcc", m.path("b/bin/nvcc"));
    assert_eq!(m.plan(&["-DCMAKE_CUDA_COMPILER=bin/nvcc"])["cuda"]["version"], "11.8");
}

#[test]
fn a_wrapper_with_no_toolkit_around_it_is_asked_for_its_own() {
    for folder in ["site/bin", "site/wrappers"] {
        let mut m = Machine::project(&[]);
        m.install_cuda("image/usr/local/cuda", "11.8");
        m.set("TOOLKIT", tool("conda-cuda-12.4"));
        let nvcc = m.script(&format!("{folder}/nvcc"), r#"exec "$TOOLKIT/bin/nvcc" "$@""#);
        assert_eq!(m.plan(&[&format!("-Dnvcc={nvcc}")])["cuda"]["version"], "12.4");
        m.load(folder);
        let plan = m.plan(&["-Unvcc"]);
        assert_eq!(plan["cuda"]["version"], "12.4");
        assert!(!plan["warnings"].to_string().contains("nvcc"), "{}", plan["warnings"]);
    }
}

#[test]
fn an_nvcc_with_nothing_around_it_takes_only_a_toolkit_of_its_own_release() {
    for (folder, is_named) in [("site/bin", false), ("site/wrappers", false), ("site/bin", true)] {
        let mut m = Machine::project(&[]);
        m.install_cuda("image/usr/local/cuda", "11.8");
        let nvcc = m.script(&format!("{folder}/nvcc"), "echo 'release 12.4, V12.4.99'");
        match is_named {
            true => m.set("CUDACXX", &nvcc),
            false => m.load(folder),
        }
        let plan = m.plan(&[]);
        assert_eq!(plan["cuda"]["version"], "12.4");
        assert_that(plan["warnings"].to_string(), |it| {
            it.contains("no other toolkit is CUDA 12.4")
        });

        m.install_cuda("image/usr/local/cuda-12.4", "12.4");
        let plan = m.plan(&[]);
        assert_eq!(plan["cuda"]["root"], m.path("image/usr/local/cuda-12.4").as_str());
        assert_that(plan["warnings"].to_string(), |it| !it.contains("nvcc"));
    }
}

#[test]
fn an_nvcc_that_says_nothing_loses_with_a_warning() {
    for (folder, is_named) in [("site/bin", false), ("site/wrappers", false), ("site/bin", true)] {
        let mut m = Machine::project(&[]);
        m.install_cuda("image/usr/local/cuda", "11.8");
        let nvcc = m.script(&format!("{folder}/nvcc"), "");
        match is_named {
            true => m.set("CUDACXX", &nvcc),
            false => m.load(folder),
        }
        let warning = format!("warning: {nvcc} has no ptxas or cuda.h beside it");
        m.offconf(&["configure", "--root", "image"]).ok().says(&warning).says("using CUDA 11.8");
        let settled = ["configure", "-Dcuda-root=image/usr/local/cuda"];
        m.offconf(&settled).ok().never_says("beside it");
    }
}

#[test]
fn a_header_upgraded_in_place_rebuilds_the_plugin_whatever_its_date() {
    let m = Machine::project(&[]);
    m.install_cuda("cuda", "12.4");
    m.write("empty.c", "#include <cuda.h>\nint version = CUDA_VERSION;\n");
    m.plan(&["-Dcuda-root=cuda", "-Dplugin.amdgpu=off"]);
    m.ninja(&[]).ok();
    m.header("unpacked", "12.6");
    m.run("touch", &["-d", "2020-01-01", "unpacked/cuda.h"]).ok();
    std::fs::rename(m.path("unpacked/cuda.h"), m.path("cuda/include/cuda.h")).unwrap();
    m.ninja(&[]).ok().says("empty.c");
    assert_eq!(m.json("build/plan.json")["cuda"]["version"], "12.6");
}
