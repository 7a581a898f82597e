//! Putting a bundle together: what the tests need, the tools, and the libraries of both.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Environment;
use offconf_probes::libraries::{System, elf};
use offconf_probes::{Host, Target, Triple};
use serde::Deserialize;

use super::archive::{Entries, Entry};
use super::description::{self, Description};
use super::libraries::Libraries;
use crate::build_dir::{BuildDir, Saved};
use crate::configure;
use crate::error::{Error, Result, say};

/// What `offconf_cluster.pack` found that the tests need. Keys are paths inside the bundle.
#[derive(Deserialize)]
struct Listing {
    copies: BTreeMap<String, Utf8PathBuf>,
    links: BTreeMap<String, Utf8PathBuf>,
    texts: BTreeMap<String, String>,
    /// FileCheck and its kin, as this machine has them.
    tools: BTreeMap<String, Utf8PathBuf>,
    library_dirs: Vec<Utf8PathBuf>,
    /// The names of the files that tests make.
    made: BTreeSet<String>,
}

/// All that a bundle of `dir` holds, given the listing at `path`.
pub fn entries(dir: &BuildDir, path: &Utf8Path) -> Result<Entries> {
    let listing: Listing = read_json(path)?;
    let saved = Saved::load(dir)?;
    let host = &Host::new(saved.as_ref().map_or_else(Environment::current, Saved::environment));
    let target = &target_of(dir)?;
    let mut copies = listing.copies;
    let tools = tools(host, target, &listing.tools)?;

    let folders = &listing.library_dirs;
    let mut libraries = Libraries::new(host, target, folders, copies.values(), &listing.made);
    for (name, path) in &tools {
        libraries.add_for(path, Some(name))?;
        if let Some(library) = libraries.missing.first() {
            let message = format!("{path} needs {library}, which was not found");
            return Err(Error::new(message).help("put it where that tool's loader would look"));
        }
    }
    for (name, path) in copies.iter().filter(|(name, _)| name.starts_with("build/")) {
        libraries.add_for(path, Some(name))?;
    }
    // It only asks the driver for its devices, and the tests can do without.
    let offconf = (!target.cross).then(configure::program).transpose()?;
    offconf.iter().try_for_each(|program| libraries.add_for(program, None))?;
    let Libraries { chosen, aliases, missing, needs, .. } = libraries;
    for name in missing {
        say(format_args!("warning: {name} was not found, so the run node must have it"));
    }
    copies.extend(tools);
    copies.extend(chosen);
    copies.extend(offconf.map(|program| ("bin/offconf".to_owned(), program)));

    let mut entries: Entries = copies.into_iter().map(|(n, path)| (n, Entry::Copy(path))).collect();
    for (name, target) in listing.links.into_iter().chain(aliases) {
        entries.entry(name).or_insert(Entry::Link(target));
    }
    entries.extend(listing.texts.into_iter().map(|(name, text)| (name, Entry::Text(text))));
    entries.insert("run".to_owned(), Entry::Script(offconf_templates::cluster::RUN.to_owned()));
    let size = |(name, entry): (&String, &Entry)| match entry {
        Entry::Link(_) => Ok((name.clone(), None)),
        _ => entry.open().map(|content| (name.clone(), Some(content.size))),
    };
    let files = entries.iter().map(size).collect::<std::io::Result<_>>();
    let description = Description {
        format: description::FORMAT,
        cpu: target.triple.cpu().to_owned(),
        needs,
        files: files.map_err(|error| Error::io("read", "a file to pack", error))?,
    };
    let text = serde_json::to_string_pretty(&description)
        .map_err(|error| Error::io("write", description::NAME, error))?;
    entries.insert(description::NAME.to_owned(), Entry::Text(text + "\n"));
    Ok(entries)
}

fn target_of(dir: &BuildDir) -> Result<Target> {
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
fn tools(
    host: &Host,
    target: &Target,
    here: &BTreeMap<String, Utf8PathBuf>,
) -> Result<BTreeMap<String, Utf8PathBuf>> {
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
            Some(path) => drop(found.insert(format!("bin/{name}"), path)),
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

fn read_json<T: serde::de::DeserializeOwned>(path: &Utf8Path) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|error| Error::io("read", path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| Error::io("read", path, error))
}
