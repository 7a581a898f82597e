//! FileCheck and `not`, for the CPU of the run node.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::libraries::{System, elf};
use offconf_probes::{Host, Target, Triple};
use serde::Deserialize;

use super::listing::read_json;
use crate::build_dir::BuildDir;
use crate::error::{Error, Result};

/// The machine that the tests were built for.
pub fn target_of(dir: &BuildDir) -> Result<Target> {
    #[derive(Deserialize)]
    struct Plan {
        target: Triple,
        options: BTreeMap<String, Setting>,
    }
    #[derive(Deserialize)]
    struct Setting {
        value: String,
    }
    let Plan { target: triple, mut options } = read_json(&dir.path.join("plan.json"))?;
    let sysroot = options.remove("sysroot").map(|setting| setting.value).filter(|s| !s.is_empty());
    let cross = triple.cpu() != Triple::native().cpu();
    // Where Debian's cross compilers keep the C++ library.
    let library_dirs = cross.then(|| format!("/usr/{}/lib", triple.multiarch()).into());
    Ok(Target {
        triple,
        cross,
        sysroot: sysroot.map(Utf8PathBuf::from),
        library_dirs: library_dirs.into_iter().collect(),
        ..Target::native()
    })
}

/// The test tools for the target's CPU, by path inside the bundle.
pub fn for_target(
    host: &Host,
    target: &Target,
    here: &BTreeMap<String, Utf8PathBuf>,
) -> Result<BTreeMap<Utf8PathBuf, Utf8PathBuf>> {
    let cpu = target.triple.cpu();
    let (mut found, mut missing) = (BTreeMap::new(), Vec::new());
    for (name, path) in here {
        // A script, such as pip's FileCheck, would leave behind what it calls.
        let suits = |path: &Utf8PathBuf| {
            elf::read_cpu(host, path).is_some_and(|found| elf::check_cpu(&found, cpu).is_ok())
        };
        let in_sysroot = target.sysroot.iter().flat_map(|root| places_in(host, root, name, path));
        let in_sysroot = in_sysroot.filter_map(|path| System::new(host, target).resolve(&path));
        match [path.clone()].into_iter().chain(in_sysroot).find(suits) {
            Some(path) => drop(found.insert(format!("bin/{name}").into(), path)),
            // The tests get a shell script in its place.
            None if name == "not" => {}
            None => missing.push(name.as_str()),
        }
    }
    if missing.is_empty() {
        return Ok(found);
    }
    let advice = match (&target.sysroot, target.cross) {
        (Some(root), true) => format!("unpack LLVM's tools for {cpu} into {root}"),
        (None, true) => format!("configure with a --sysroot that holds LLVM's tools for {cpu}"),
        (_, false) => "install LLVM's tools, or configure with -Dfilecheck=PROGRAM".to_owned(),
    };
    let missing = missing.join(" and ");
    Err(Error::new(format!("the bundle needs {missing} as a binary for {cpu}")).help(advice))
}

/// Where a sysroot may have the tool that this machine has at `here`.
fn places_in(host: &Host, root: &Utf8Path, name: &str, here: &Utf8Path) -> Vec<Utf8PathBuf> {
    let libraries = root.join("usr/lib");
    let releases = host.list(&libraries).into_iter().rev().filter(|one| one.starts_with("llvm"));
    let folders = ["usr/bin", "usr/local/bin", "bin", "usr/libexec/llvm"].map(|f| root.join(f));
    let folders = releases.map(|release| libraries.join(release).join("bin")).chain(folders);
    let same = root.join(here.as_str().trim_start_matches('/'));
    [same].into_iter().chain(folders.map(|folder| folder.join(name))).collect()
}
