//! The linker's and the loader's searches, compared with the real ones.

use std::collections::BTreeMap;

use offconf_probes::libraries::{self, Loader, System, elf};
use offconf_probes::{Candidate, Host};

use crate::assert_that::assert_that;
use crate::machine::{AARCH64, Machine, WORKING, for_cpu};

fn listed_by_ldconfig(m: &Machine, cache: &str) -> Vec<(String, String)> {
    let listing = m.run("/sbin/ldconfig", &["-p", "-C", cache]).ok().stdout;
    let entry = |line: &str| {
        let (name, path) = line.trim().split_once(" => ")?;
        Some((name.split(' ').next()?.to_owned(), path.to_owned()))
    };
    listing.lines().filter(|line| !line.contains("hwcap")).filter_map(entry).collect()
}

#[test]
fn the_cache_reads_as_ldconfig_prints_it_in_both_formats() {
    let m = Machine::new();
    m.run("/sbin/ldconfig", &["-X", "-i", "-c", "compat", "-C", m.path("old.cache").as_str()]).ok();
    for cache in ["/etc/ld.so.cache", m.path("old.cache").as_str()] {
        let bytes = std::fs::read(cache).unwrap();
        let ours =
            libraries::parse_cache(&bytes).into_iter().map(|(a, b)| (a.to_owned(), b.to_owned()));
        let ours: Vec<_> = ours.collect();
        assert_that(&ours, |it| it.len() > 50);
        assert_eq!(ours, listed_by_ldconfig(&m, cache));
    }
}

#[test]
fn the_order_is_environment_cache_configuration_and_built_in_folders() {
    let mut m = Machine::new();
    m.write("image/etc/ld.so.conf", "include ld.so.conf.d/*.conf\n/last\n");
    m.write("image/etc/ld.so.conf.d/a.conf", "include /etc/ld.so.conf /etc/more\n");
    m.write("image/etc/ld.so.conf.d/a.disabled", "/never\n");
    m.write("image/etc/more", "\u{feff}/included # why\n");
    std::fs::copy("/etc/ld.so.cache", m.path("image/etc/ld.so.cache")).unwrap();
    m.point("LD_LIBRARY_PATH", "mine");
    m.write("image/never/libm.so.6", &*WORKING);
    for folder in
        ["image/usr/lib64", "image/last", "image/included", "image/lib/x86_64-linux-gnu", "mine"]
    {
        m.write(&format!("{folder}/libm.so.6"), &*WORKING);
        let host = m.host();
        let found = Loader::of(System::for_gpus(&host, &m.target)).find("libm.so.6");
        assert_eq!(m.short(found), format!("{folder}/libm.so.6"));
    }
}

/// What `ldd` prints, by name, with each path resolved.
fn ldd(m: &Machine, program: &str) -> BTreeMap<String, Option<std::path::PathBuf>> {
    let entry = |line: &str| {
        let (name, rest) = line.trim().split_once(" => ")?;
        Some((name.to_owned(), std::fs::canonicalize(rest.split(" (").next()?).ok()))
    };
    m.run("ldd", &[program]).ok().stdout.lines().filter_map(entry).collect()
}

#[test]
fn a_closure_is_what_the_real_loader_loads() {
    let mut m = Machine::new();
    m.write("a.c", "int a(void) { return 0; }\n");
    m.write("main.c", "int main(void) { return 0; }\n");
    let build = "mkdir near env && L='gcc -Wl,--no-as-needed -Lnear' &&
        $L -shared a.c -o near/libinner.so && $L -shared a.c -linner -o near/libouter.so &&
        $L -shared a.c -o near/libboth.so && cp near/libboth.so env &&
        for tags in enable disable; do
            $L main.c -louter -lboth -Wl,-rpath-link,near,--$tags-new-dtags,-rpath,'$ORIGIN/near' -o $tags
        done";
    m.run("sh", &["-ec", build]).ok();
    m.point("LD_LIBRARY_PATH", "env");
    let host = Host::new(m.vars.clone().into_iter().collect());
    for (program, missing) in
        [("enable", 1), ("disable", 0), ("/usr/lib/llvm-19/lib/libomptarget.so", 0)]
    {
        let path = m.path(program);
        let closure = Loader::new(&host, &m.target).closure(&path, &[]);
        assert_eq!(closure.missing.len(), missing);
        let found = closure.found.into_iter().filter(|(name, _)| !name.starts_with("ld-linux"));
        let mut ours: BTreeMap<_, _> =
            found.map(|(name, path)| (name, path.canonicalize().ok())).collect();
        ours.extend(closure.missing.into_iter().map(|name| (name, None)));
        assert_eq!(ours, ldd(&m, path.as_str()), "{program}");
    }
}

#[test]
fn elf_facts_match_readelf() {
    let m = Machine::new();
    let long = format!("/{}", "x".repeat(6000));
    m.write("a.c", "void *reallocarray(); void *f(void) { return reallocarray(0, 1, 1); }\n");
    let names = format!("-Wl,-soname,liba.so.3,--enable-new-dtags,-rpath,$ORIGIN/lib:{long}");
    m.run("aarch64-linux-gnu-gcc", &["-w", "-shared", "a.c", &names, "-o", "a.so"]).ok();
    m.run("readelf", &["-V", "a.so"]).ok().says("GLIBC_2.26");
    let library = elf::read(&m.host(), &m.path("a.so")).unwrap();
    assert_eq!((library.cpu.as_str(), library.soname.as_deref()), ("aarch64", Some("liba.so.3")));
    assert_eq!((library.needed, library.rpath), (vec!["libc.so.6".to_owned()], vec![]));
    assert_eq!(library.runpath, ["$ORIGIN/lib", &long]);
    assert_eq!(library.glibc.unwrap().to_string(), "2.26");
    let shell = elf::read(&m.host(), "/bin/sh".as_ref()).unwrap();
    assert_eq!(shell.interpreter.unwrap(), "/lib64/ld-linux-x86-64.so.2");
}

#[test]
fn shared_libraries_archives_and_linker_scripts_are_each_judged_by_cpu() {
    let mut m = Machine::cross("aarch64-linux-gnu");
    m.target.library_dirs = vec!["/usr/lib/x86_64-linux-gnu".into()];
    let find = |m: &Machine, name: &str| libraries::find(&m.host(), &m.target, &[name], &[]);
    for name in ["c", "m", "libc.a", "hsa-runtime64"] {
        let search = find(&m, name);
        assert!(search.found().is_none(), "{search:?}");
        assert!(search.rejected[0].reason.contains("built for x86_64"), "{search:?}");
    }
    m.target.library_dirs.push("/usr/aarch64-linux-gnu/lib".into());
    for (name, file) in [("c", "libc.so"), ("libc.a", "libc.a")] {
        assert_eq!(find(&m, name).found().unwrap(), &format!("/usr/aarch64-linux-gnu/lib/{file}"));
    }

    m.target.sysroot = Some(m.path("sysroot"));
    m.write("sysroot/usr/lib/libs.so", "/* GNU ld script */\nGROUP ( /lib/libs.so.6 )\n");
    m.write("sysroot/lib/libs.so.6", for_cpu(&WORKING, AARCH64));
    assert_eq!(find(&m, "s").found(), Some(&m.path("sysroot/usr/lib/libs.so")));
}

#[test]
fn hints_go_before_the_environment_and_the_system() {
    let mut m = Machine::new();
    let find = |m: &Machine| {
        let hints = [Candidate::new(m.path("hint"), "-Dm-root")];
        let library = libraries::find(&m.host(), &m.target, &["m"], &hints).found().cloned();
        let header =
            libraries::find_header(&m.host(), &m.target, "math.h", &hints).found().cloned();
        [m.short(library), m.short(header)]
    };
    assert_eq!(find(&m), ["/usr/lib/x86_64-linux-gnu/libm.so", "/usr/include"]);
    m.point("CMAKE_PREFIX_PATH", "prefix");
    for prefix in ["prefix", "hint"] {
        m.write(&format!("{prefix}/lib64/libm.so"), &*WORKING);
        m.write(&format!("{prefix}/include/math.h"), "");
        assert_eq!(find(&m), [format!("{prefix}/lib64/libm.so"), format!("{prefix}/include")]);
    }
}
