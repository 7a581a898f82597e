//! Each shape that a CUDA toolkit comes in.

use crate::assert_that::assert_that;
use crate::machine::{Machine, STUB, X86_64};

#[test]
fn the_installer_layout_suits_clang_as_it_is() {
    let m = Machine::new();
    m.install_cuda("image/usr/local/cuda-12.6", "12.6");
    m.install_cuda("image/usr/local/cuda-13.0", "13.0");
    m.link("image/usr/local/cuda", "cuda-12.6");
    assert_eq!(m.found(&[]), "12.6 image/usr/local/cuda-12.6");
    assert_eq!(m.toolkit(&[]).clang_path("/b".into()), m.path("image/usr/local/cuda-12.6"));
    let library = m.libcuda().found().cloned().unwrap();
    assert_eq!(library.path, m.path("image/usr/local/cuda-12.6/lib64/stubs/libcuda.so"));
    assert!(library.stub && library.has_header && library.run_dir.is_none(), "{library:?}");
}

#[test]
fn without_the_link_the_newest_by_content_wins_whatever_its_name() {
    let m = Machine::new();
    m.install_cuda("image/usr/local/cuda-9.2", "9.2");
    m.install_cuda("image/usr/local/cuda-13.0", "11.8");
    m.install_cuda("image/opt/cuda-old", "12.10");
    assert_eq!(m.found(&[]), "12.10 image/opt/cuda-old");
}

#[test]
fn a_distribution_scatters_it() {
    for programs in ["usr/bin", "usr/lib/nvidia-cuda-toolkit/bin"] {
        let m = Machine::new();
        m.header("image/usr/include", "11.8");
        m.script("image/usr/bin/nvcc", "exec /usr/lib/nvidia-cuda-toolkit/bin/nvcc \"$@\"");
        m.script(&format!("image/{programs}/ptxas"), "");
        m.write("image/usr/lib/cuda/nvvm/libdevice/libdevice.10.bc", "");
        m.write("image/usr/lib/cuda/include/.empty", "");
        m.write("image/usr/lib/x86_64-linux-gnu/stubs/libcuda.so", &*STUB);
        for named in [&[][..], &["image/usr"], &["image/usr/lib/cuda"]] {
            let toolkit = m.toolkit(named);
            assert_eq!(m.found(named), "11.8 image/usr");
            assert!(toolkit.libdevice.is_some() && !toolkit.suits_clang, "{toolkit:?}");
            assert_eq!(m.short(toolkit.ptxas), format!("image/{programs}/ptxas"));
        }
        assert_that(&m.libcuda().found().unwrap().path, |it| {
            it.ends_with("x86_64-linux-gnu/stubs/libcuda.so")
        });
    }
}

#[test]
fn a_hashed_prefix_is_known_through_path_alone() {
    let mut m = Machine::new();
    m.compilers("store/k3j2-cuda-9.0", "12.2");
    m.header("store/k3j2-cuda-9.0/include", "12.2");
    m.write("store/k3j2-cuda-9.0/lib/stubs/libcuda.so", &*STUB);
    m.install_cuda("image/usr/local/cuda", "11.0");
    m.load("store/k3j2-cuda-9.0/bin");
    assert_eq!(m.found(&[]), "12.2 store/k3j2-cuda-9.0");
    assert_that(m.toolkit(&[]), |it| it.suits_clang);
    assert_that(&m.libcuda().found().unwrap().path, |it| {
        it.ends_with("k3j2-cuda-9.0/lib/stubs/libcuda.so")
    });
}

#[test]
fn links_wrappers_and_ccache_on_path_lead_to_the_toolkit() {
    let ways: [fn(&Machine); 3] = [
        |m| drop(m.link("home/bin/nvcc", m.path("my cuda/bin/nvcc"))),
        |m| {
            drop(
                m.script("home/bin/nvcc", &format!("exec '{}' \"$@\"", m.path("my cuda/bin/nvcc"))),
            )
        },
        |m| drop(m.link("home/bin/nvcc", m.script("tools/bin/ccache", ""))),
    ];
    for (index, way) in ways.iter().enumerate() {
        let mut m = Machine::new();
        m.install_cuda("my cuda", "12.3");
        m.install_cuda("image/usr/local/cuda", "11.0");
        way(&m);
        if index == 2 {
            m.load("my cuda/bin");
        }
        m.load("home/bin");
        assert_eq!(m.found(&[]), "12.3 my cuda", "way {index}");
        assert_eq!(m.search(&[]).warnings, [""; 0]);
    }
}

#[test]
fn conda_is_found_from_its_prefix_or_its_targets_folder() {
    for (variable, folder) in [
        ("CONDA_PREFIX", "env"),
        ("CUDA_PATH", "env"),
        ("CUDA_PATH", "env/targets/x86_64-linux"),
        ("CUDA_HOME", "env/bin"),
        ("PATH", "env/bin"),
    ] {
        let mut m = Machine::new();
        m.compilers("env", "12.4");
        m.cuda_target("env", "x86_64-linux", X86_64, "12.4");
        m.write("env/include/zlib.h", "");
        m.write("env/lib/libz.so", "");
        m.point(variable, folder);
        let toolkit = m.toolkit(&[]);
        assert_eq!(m.found(&[]), "12.4 env");
        assert_eq!(toolkit.clang_path("/b".into()), "/b/cuda");
        assert_eq!(m.short(toolkit.library_dir), "env/targets/x86_64-linux/lib");
    }
}

const NVIDIA: &str = "venv/lib/python3.12/site-packages/nvidia";

fn with_cu12_wheels() -> Machine {
    let m = Machine::new();
    m.write("venv/pyvenv.cfg", "");
    m.script("venv/bin/python", "");
    m.compilers(&format!("{NVIDIA}/cuda_nvcc"), "12.4");
    m.header(&format!("{NVIDIA}/cuda_runtime/include"), "12.4");
    m
}

#[test]
fn wheels_are_found_through_any_sign_of_their_environment() {
    let (runtime, site) = (format!("{NVIDIA}/cuda_runtime"), format!("{NVIDIA}/.."));
    for (variable, folder) in [
        ("VIRTUAL_ENV", "venv"),
        ("CONDA_PREFIX", "venv"),
        ("PATH", "venv/bin"),
        ("CUDA_HOME", NVIDIA),
        ("CUDA_HOME", &runtime),
        ("CUDA_HOME", &site),
    ] {
        let mut m = with_cu12_wheels();
        m.point(variable, folder);
        assert_eq!(m.found(&[]), format!("12.4 {NVIDIA}/cuda_nvcc"), "{variable}={folder}");
        assert_eq!(m.short(m.toolkit(&[]).include_dir), format!("{runtime}/include"));
    }
}

#[test]
fn of_two_wheel_families_the_complete_one_wins_and_then_the_newer() {
    let mut m = with_cu12_wheels();
    m.point("VIRTUAL_ENV", "venv");
    m.header(&format!("{NVIDIA}/cu13/include"), "13.0");
    assert_eq!(m.found(&[]), format!("12.4 {NVIDIA}/cuda_nvcc"));
    m.compilers(&format!("{NVIDIA}/cu13"), "13.0");
    assert_eq!(m.found(&[]), format!("13.0 {NVIDIA}/cu13"));
    assert_eq!(m.search(&[]).warnings, [""; 0]);
}

#[test]
fn the_hpc_sdk_gives_its_newest_toolkit_and_never_its_own_number() {
    let sdk = "image/opt/nvidia/hpc_sdk/Linux_x86_64/24.5";
    let mut m = Machine::new();
    m.install_cuda(&format!("{sdk}/cuda/11.8"), "11.8");
    m.install_cuda(&format!("{sdk}/cuda/12.4"), "12.4");
    m.script(&format!("{sdk}/compilers/bin/nvcc"), "");
    assert_eq!(m.found(&[]), format!("12.4 {sdk}/cuda/12.4"));
    assert_eq!(m.found(&[sdk]), format!("12.4 {sdk}/cuda/12.4"));
    m.install_cuda("image/usr/local/cuda", "11.0");
    m.load(&format!("{sdk}/compilers/bin"));
    assert_eq!(m.found(&[]), format!("12.4 {sdk}/cuda/12.4"));
    m.point("NVHPC_CUDA_HOME", &format!("{sdk}/cuda/11.8"));
    assert_eq!(m.found(&[]), format!("11.8 {sdk}/cuda/11.8"));
    assert_eq!(m.search(&[]).warnings, [""; 0]);
}

#[test]
fn split_prefixes_make_one_toolkit() {
    let split = || {
        let m = Machine::new();
        m.compilers("nix/a-nvcc", "12.8");
        m.header("nix/b-cudart/include", "12.8");
        m.write("nix/c-stubs/lib/libcuda.so", &*STUB);
        m.install_cuda("image/usr/local/cuda", "11.0");
        m
    };
    let check = |m: &Machine, named: &[&str]| {
        let toolkit = m.toolkit(named);
        assert_eq!(m.short(toolkit.ptxas), "nix/a-nvcc/bin/ptxas");
        assert_eq!(m.short(toolkit.include_dir), "nix/b-cudart/include");
        assert_eq!(toolkit.version.unwrap().to_string(), "12.8");
        assert_eq!(m.search(named).warnings, [""; 0]);
        toolkit.stubs
    };
    let m = split();
    let all = ["nix/b-cudart", "nix/c-stubs", "nix/a-nvcc"];
    assert_eq!(check(&m, &all), [m.path("nix/c-stubs/lib/libcuda.so")]);

    let mut m = split();
    let list = all.map(|part| m.path(part).into_string()).join(";");
    m.set("CUDAToolkit_ROOT", list);
    assert_eq!(check(&m, &[]), [m.path("nix/c-stubs/lib/libcuda.so")]);

    for variable in ["CMAKE_PREFIX_PATH", "CUDA_PATH"] {
        let mut m = split();
        m.point(variable, "nix/b-cudart");
        m.load("nix/a-nvcc/bin");
        check(&m, &[]);
    }
}

#[test]
fn a_folder_of_links_into_split_prefixes_is_the_toolkit() {
    let mut m = Machine::new();
    m.compilers("nix/a", "12.8");
    m.header("nix/b/include", "12.8");
    m.link("joined/bin/ptxas", m.path("nix/a/bin/ptxas"));
    m.link("joined/nvvm", m.path("nix/a/nvvm"));
    m.link("joined/include/cuda.h", m.path("nix/b/include/cuda.h"));
    m.load("joined/bin");
    m.point("CUDA_PATH", "joined");
    m.load("nix/a/bin");
    assert_eq!(m.found(&[]), "12.8 joined");
    assert_eq!(m.search(&[]).warnings, [""; 0]);
}

#[test]
fn the_version_comes_from_whichever_file_has_it() {
    for (file, text, version) in [
        ("version.json", r#"{"cuda": {"name": "CUDA SDK", "version": "12.2.20230823"}}"#, "12.2"),
        ("version.json", "\u{feff}{\r\n\"cuda\": {\"version\": \"11.8.0\"}\r\n}", "11.8"),
        ("version.txt", "CUDA Version 8.0.61\r\n", "8.0"),
        (
            "include/cuda.h",
            "#define CUDA_VERSION_X 1\r\n #  define\tCUDA_VERSION  9000 // x",
            "9.0",
        ),
        ("include/cuda.h", "/* no version */", "unknown"),
        ("include/cuda.h", "#define CUDA_VERSION 99999999999999999999999", "unknown"),
    ] {
        let m = Machine::new();
        m.write(&format!("image/usr/local/cuda/{file}"), text);
        assert_eq!(m.found(&[]), format!("{version} image/usr/local/cuda"), "{text}");
    }
}

#[test]
fn cuda_8_has_a_libdevice_for_each_architecture() {
    let m = Machine::new();
    m.header("cuda/include", "8.0");
    m.write("cuda/nvvm/libdevice/libdevice.compute_35.10.bc", "");
    let libdevice = m.toolkit(&["cuda"]).libdevice;
    assert_eq!(m.short(libdevice), "cuda/nvvm/libdevice/libdevice.compute_35.10.bc");
}

#[test]
fn a_toolkit_is_found_in_a_folder_of_any_name() {
    for prefix in
        ["targets/cuda", "nvidia", "lib/cuda", "stubs", "compat", "compilers", "cuda_nvcc"]
    {
        let m = Machine::new();
        m.install_cuda(prefix, "12.4");
        assert_eq!(m.found(&[prefix]), format!("12.4 {prefix}"));
    }
}
