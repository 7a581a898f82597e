//! Damaged and strange files give a skipped candidate, never a panic or a hang.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use offconf_probes::libraries::{self, Loader};
use offconf_probes::{Version, cuda, hsa};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::assert_that::assert_that;
use crate::machine::{DEVICE_CODE, Machine, STUB, WORKING};
use crate::support::{OFFCONF, Run};

/// Checks damaged copies of `original`: bytes overwritten, mostly near the ends, and maybe cut short.
fn with_damage(original: &[u8], cases: u32, check: impl Fn(&[u8])) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(34),
        failure_persistence: None,
        ..Config::default()
    };
    let byte = prop_oneof![Just(0), Just(0xff), Just(0x7f), any::<u8>()];
    let edits = prop::collection::vec((any::<Index>(), 0..3, byte, 1..9usize), 1..12);
    let strategy = (edits, prop::option::weighted(0.2, any::<Index>()));
    let result = TestRunner::new(config).run(&strategy, |(edits, cut)| {
        let mut bytes = original.to_vec();
        let near = bytes.len().min(2048);
        for (index, region, byte, count) in edits {
            let at =
                [index.index(near), bytes.len() - 1 - index.index(near), index.index(bytes.len())];
            bytes.iter_mut().skip(at[region as usize]).take(count).for_each(|it| *it = byte);
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(original.len())));
        check(&bytes);
        Ok(())
    });
    result.unwrap();
}

/// Each case is written before any is read, since a host waits for a new file's timestamp to settle.
fn damaged_files(m: &Machine, name: &str, original: &[u8], cases: u32) -> Vec<String> {
    let folders = std::cell::RefCell::new(Vec::new());
    with_damage(original, cases, |bytes| {
        let folder = format!("{}-{}", name.replace('/', "-"), folders.borrow().len());
        m.write(&format!("{folder}/{name}"), bytes);
        folders.borrow_mut().push(folder);
    });
    folders.into_inner()
}

#[test]
fn damaged_libraries_are_accepted_or_refused_with_a_reason() {
    let mut m = Machine::new();
    let (mut accepted, mut refused) = (0, 0);
    for folder in damaged_files(&m, "libcuda.so", &WORKING, 1000) {
        m.point("LIBRARY_PATH", &folder);
        let (host, file) = (m.host(), format!("{folder}/libcuda.so"));
        let search = cuda::find_driver_library(&host, &m.target, None).unwrap();
        match search.found() {
            Some(_) => accepted += 1,
            None => refused += usize::from(m.why(&search, &file).starts_with("it ")),
        }
        Loader::new(&host, &m.target).closure(&m.path(&file), &[]);
    }
    assert!(accepted > 50 && refused > 50 && accepted + refused == 1000, "{accepted} {refused}");
}

#[test]
fn a_library_cut_short_is_never_linked() {
    let m = Machine::new();
    let lengths = [1, 4, 19, 20, 63, 64, 1000, STUB.len() / 2, STUB.len() - 1];
    for path in lengths.map(|length| m.write(&format!("{length}.so"), &STUB[..length])) {
        assert!(libraries::judge(&m.host(), &path, &m.target).is_err(), "{path}");
    }
}

#[test]
fn damaged_archives_and_scripts_are_judged_without_a_panic() {
    let m = Machine::new();
    for name in ["libc.so", "libc_nonshared.a"] {
        let original = std::fs::read(format!("/usr/lib/x86_64-linux-gnu/{name}")).unwrap();
        for folder in damaged_files(&m, name, &original, 150) {
            let search = libraries::find(&m.host(), &m.target, &[name], &m.named(&[&folder]));
            assert!(search.found().is_some(), "the system's own is next");
        }
    }
}

#[test]
fn a_damaged_cache_gives_no_more_than_it_holds() {
    let cache = std::fs::read("/etc/ld.so.cache").unwrap();
    let old_start = [&b"ld.so-1.7.0\0\x01\0\0\0"[..], &[0; 16], &cache[..4096]].concat();
    for original in [&cache, &old_start] {
        with_damage(original, 300, |bytes| {
            assert!(libraries::parse_cache(bytes).len() <= bytes.len() / 24)
        });
    }
}

#[test]
fn damaged_version_files_give_some_version_or_none() {
    let m = Machine::new();
    for (name, text) in [
        ("include/cuda.h", "/* x */\n#define CUDA_VERSION 12040\n"),
        ("version.json", r#"{"cuda": {"name": "CUDA SDK", "version": "12.4.1"}}"#),
        ("version.txt", "CUDA Version 11.0.228\n"),
    ] {
        for folder in damaged_files(&m, name, text.as_bytes(), 60) {
            let search = m.search(&[&folder]);
            assert!(
                search.found().is_some() || m.why(&search, &folder).contains("no cuda.h"),
                "{search:?}"
            );
        }
    }
    m.write("deep/version.json", "[".repeat(1 << 20));
    assert_that(m.search(&["deep"]), |it| it.found().is_none());
    with_damage(b"535.104.05-1ubuntu", 2000, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        assert!(
            Version::leading(&text).is_none_or(|version| text.starts_with(&version.to_string()))
        );
    });
}

#[test]
fn loops_pipes_and_folders_in_place_of_files_are_passed_over() {
    let mut m = Machine::new();
    m.link("image/usr/local/cuda", "/usr/local/cuda");
    m.link("image/opt/rocm", "rocm-a");
    m.link("image/opt/rocm-a", "rocm");
    m.link("loop", "loop");
    m.point("CUDA_HOME", "loop");
    m.point("LD_LIBRARY_PATH", "loop");
    m.write("image/opt/cuda/include/cuda.h/inside", "");
    m.write("image/usr/lib/libhsa-runtime64.so/inside", "");
    m.write("image/proc/driver/nvidia/.made", "");
    for pipe in [
        "usr/lib/libcuda.so",
        "usr/lib/libcuda.so.1",
        "etc/ld.so.cache",
        "etc/ld.so.conf",
        "opt/cuda/version.json",
        "proc/driver/nvidia/version",
    ] {
        m.run("mkfifo", &[&format!("image/{pipe}")]).ok();
    }
    assert_that(m.search(&[]), |it| it.found().is_none());
    assert_that(m.libcuda(), |it| it.found().is_none());
    assert_that(cuda::find_driver(&m.host(), &m.target).unwrap(), |it| it.found().is_none());
    assert_that(hsa::find_runtime(&m.host(), &m.target, &[]).unwrap(), |it| it.found().is_none());
}

#[test]
fn includes_that_multiply_in_the_loaders_configuration_end() {
    let m = Machine::new();
    m.write("image/etc/ld.so.conf", "include conf/*\n/drivers\n");
    (0..20).for_each(|n| {
        drop(m.write(&format!("image/etc/conf/{n}"), "include ../conf/* ./*\n".repeat(20)))
    });
    m.write("image/drivers/libcuda.so.1", &*WORKING);
    assert_that(cuda::find_driver(&m.host(), &m.target).unwrap(), |it| it.found().is_some());
}

#[test]
fn unreadable_folders_and_files_are_passed_over() {
    let mut m = Machine::project(&[]);
    m.install_cuda("closed", "13.0");
    m.install_cuda("image/usr/local/cuda", "12.4");
    m.point("CUDA_HOME", "closed");
    m.load("closed/bin");
    let hidden = ["closed", "image/usr/local/cuda/lib64/stubs/libcuda.so"];
    m.run("chmod", &[&["0"], &hidden[..]].concat()).ok();
    // In a user namespace with no capabilities, permissions bind root too.
    let run = m.run("unshare", &["--map-user=1", OFFCONF, "configure", "--root", "image"]);
    m.run("chmod", &[&["700"], &hidden[..]].concat()).ok();
    run.ok().says("CUDA_HOME names").says("cannot be read");
    let plan = m.json("build/plan.json");
    assert_eq!(plan["cuda"]["version"], "12.4");
    assert_eq!(plan["plugins"]["cuda"]["linkage"], "dlopen");
}

#[test]
fn odd_path_entries_are_skipped_and_the_current_folder_is_never_searched() {
    let m = Machine::project(&[DEVICE_CODE]);
    m.install_cuda("mödule x", "12.4");
    m.install_cuda("relative", "11.0");
    m.script("clang", "touch ran");
    let rest =
        format!(":.::relative/bin:{}:{}:/usr/bin", m.path("empty.c"), m.path("mödule x/bin"));
    let path = OsString::from_vec([b"/caf\xe9/bin", rest.as_bytes()].concat());
    let mut command = m.command(OFFCONF, &["configure", "--root", "image"]);
    Run::of(
        command
            .env("PATH", path)
            .env("CUDA_HOME", "relative")
            .env("CUDA_PATH", OsString::from_vec(b"/\xff".into())),
    )
    .ok();
    assert_eq!(m.json("build/plan.json")["cuda"]["root"], m.path("mödule x").as_str());
    assert_that(m.path("ran"), |it| !it.exists());
}
