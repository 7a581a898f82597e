//! From compiled tests to the entries of a bundle.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_probes::libraries::elf;
use offconf_probes::{Host, Target};
use serde::Serialize;

use super::description::{Description, Loading};
use super::entries::{Entries, Entry};
use super::files::{Item, children};
use super::layout::Layout;
use super::libraries::Libraries;
use super::listing::Listing;
use super::needs::Needs;
use super::plain::{self, Rpaths, Stored};
use super::sources::{self, Sources};
use super::{configs, tools};
use crate::configure::{self, Configured};
use crate::error::{Error, Result, say};
use crate::lexical;
use crate::project::suites::Suite as LitSuite;
use crate::runner::plain::Suite;
use crate::runner::{Selection, Suites};

const START_LIT: &str = "from lit.main import main\n\nif __name__ == \"__main__\":\n    main()\n";

pub struct Bundle {
    pub entries: Entries,
    pub files: usize,
    /// Lines on the private files that travel and those that stay.
    pub summary: String,
}

/// Lit suites whose tests have been compiled.
pub struct Compiled<'a> {
    pub selection: &'a Selection<'a>,
    /// What makes lit take just those tests.
    pub arguments: Vec<String>,
    pub listing: Listing,
    /// The folder of lit's Python package.
    pub package: Utf8PathBuf,
}

pub fn pack(
    configured: &Configured,
    lit: Option<&Compiled>,
    mut suite: Option<Suite>,
) -> Result<Bundle> {
    let (build, project) = (&configured.dir.path, &configured.source());
    let host = Host::new(configured.saved.environment());
    let target = tools::target_of(&configured.dir)?;
    if target.cross && lit.is_some() && suite.is_some() {
        let error =
            Error::new("a bundle for another CPU cannot hold both plain tests and lit suites");
        return Err(error.help("make two: name `tests` for one, and the suites for the other"));
    }
    let suites = lit.map_or(&[][..], |lit| &lit.selection.suites);
    let mut sources = match lit {
        Some(lit) => sources::gather(build, project, suites, &lit.listing, &lit.package)?,
        None => Sources::none(build, project),
    };
    let gather = |suite| plain::gather(suite, &mut sources.files, project, &host, &target);
    let texts = suite.as_mut().map(gather).transpose()?;

    let (layout, mut entries) = (Layout::new(&sources.files), Entries::new());
    add_project(&mut entries, &sources, &layout);
    entries.insert("run".into(), Entry::Script(offconf_templates::cluster::RUN.to_owned()));
    if let Some(lit) = lit {
        add_tests(&mut entries, lit, &sources, &layout);
        add_lit(&mut entries, &lit.package, "python/lit".into())?;
        entries.insert(configs::LIT.into(), Entry::Text(START_LIT.to_owned()));
    }
    let has_plain = suite.is_some();
    if let Some((suite, texts)) = suite.zip(texts) {
        add_plain(&mut entries, suite, &texts, &layout, &target);
    }
    let (loading, emptied) =
        add_binaries(&mut entries, &host, &target, suites, &sources, has_plain)?;
    for (name, entry) in &entries {
        if let (true, Entry::Copy(library)) = (name.starts_with("lib"), entry) {
            sources.files.list_if_private(library)?;
        }
    }
    if has_plain {
        mend_rpaths(&mut entries, &host, &sources.files.roots().cloned().collect_vec(), &emptied);
    }
    let description = Description::new(target.triple.cpu(), loading, &entries);
    let description = description.map_err(|error| Error::io("read", "a file to pack", error))?;
    entries.insert(Description::NAME.into(), json(&description));
    Ok(Bundle {
        entries,
        files: description.files.len() + 1,
        summary: sources::summary(&sources.files, project),
    })
}

fn add_plain(
    entries: &mut Entries,
    mut suite: Suite,
    texts: &BTreeSet<Utf8PathBuf>,
    layout: &Layout,
    target: &Target,
) {
    let roots = layout.roots().into_iter().map(|(root, name)| (root.to_owned(), name));
    let mut roots: BTreeMap<_, _> = roots.collect();
    // That is where CMAKE_COMMAND lies.
    roots.insert(suite.folder.join(".offconf/bin"), "bin".into());
    if target.cross {
        let cpu = target.triple.cpu();
        say(format_args!(
            "note: the run node needs an offconf for {cpu}, on PATH or named by OFFCONF"
        ));
    } else {
        entries.extend(
            ["bin/cmake", "bin/ctest"].map(|name| (name.into(), Entry::Link("offconf".into()))),
        );
    }
    suite.options.image = None;
    let texts = texts.iter().map(|path| layout.name(path)).collect();
    entries.insert(Stored::NAME.into(), json(&Stored { roots, texts, suite }));
}

/// A bundle must never load the build machine's copy of a library.
fn mend_rpaths(entries: &mut Entries, host: &Host, roots: &[Utf8PathBuf], emptied: &[Utf8PathBuf]) {
    // A recorded compile has a checksum, and its replay mends what it restores.
    for (_, entry) in entries.iter_mut().filter(|(name, _)| !name.iter().any(|it| it == "recorded"))
    {
        if let Entry::Copy(path) = entry
            && let Ok(binary) = elf::read(host, path)
        {
            let patches = Rpaths::of(path, &binary, roots, emptied).patches;
            if !patches.is_empty() {
                *entry = Entry::Patched(path.clone(), patches);
            }
        }
    }
}

fn add_project(entries: &mut Entries, sources: &Sources, layout: &Layout) {
    for (path, item) in &sources.files.items {
        let name = layout.name(path);
        let entry = match item {
            Item::File => Entry::Copy(path.clone()),
            Item::Folder => Entry::Folder(path.clone()),
            Item::Link(target) => {
                let way = lexical::between(name.parent().unwrap_or(&name), &layout.name(target));
                Entry::Link(if way == "" { ".".into() } else { way })
            }
        };
        entries.insert(name, entry);
    }
}

/// What lies in the build directory's folder of lit suites.
fn add_tests(entries: &mut Entries, lit: &Compiled, sources: &Sources, layout: &Layout) {
    let Compiled { selection, arguments, .. } = lit;
    let folder = Suites::folder_in(&sources.files.build);
    let mut copies = vec![folder.join("lit.site.cfg.py")];
    let mut made =
        vec![(folder.join("index.json"), json(&configs::index(selection, arguments, layout)))];
    for suite in &selection.suites {
        let folder = folder.join(suite.id());
        copies.push(folder.join("lit.site.cfg.py"));
        made.push((folder.join("suite.json"), json(&configs::suite(suite, &sources.files))));
    }
    copies.extend(sources.records.files.iter().cloned());
    made.extend(sources.records.all.iter().map(|(path, record)| (path.clone(), json(record))));
    for (store, needs) in &sources.needs {
        made.push((store.join(Needs::NAME), json(needs)));
    }
    entries.extend(copies.into_iter().map(|path| (layout.name(&path), Entry::Copy(path))));
    entries.extend(made.into_iter().map(|(path, entry)| (layout.name(&path), entry)));
}

fn add_lit(entries: &mut Entries, folder: &Utf8Path, name: &Utf8Path) -> Result<()> {
    for path in children(folder)? {
        let name = name.join(path.file_name().unwrap_or_default());
        if path.is_dir() {
            add_lit(entries, &path, &name)?;
        } else if path.extension() == Some("py") {
            entries.insert(name, Entry::Copy(path));
        }
    }
    Ok(())
}

/// Adds the test tools, offconf, and the libraries that any program in the bundle loads. Also
/// gives the folders that those came from.
fn add_binaries(
    entries: &mut Entries,
    host: &Host,
    target: &Target,
    suites: &[&LitSuite],
    sources: &Sources,
    runs_sources: bool,
) -> Result<(Loading, Vec<Utf8PathBuf>)> {
    let suites = || suites.iter();
    let here = suites().flat_map(|suite| suite.tools.clone()).collect();
    let mut added = tools::for_target(host, target, &here)?;
    let folders = suites().flat_map(|suite| &suite.library_dirs).unique().cloned().collect_vec();
    let mut copies: BTreeMap<&Utf8Path, &Utf8PathBuf> = BTreeMap::new();
    for (name, entry) in entries.iter() {
        if let Entry::Copy(path) = entry {
            copies.insert(name, path);
        }
    }
    let packed = copies.values().copied();
    let mut libraries = Libraries::new(host, target, &folders, packed, &sources.records.made);
    for (name, path) in &added {
        libraries.add_for(path, Some(name))?;
        if let Some(library) = libraries.missing.first() {
            let message = format!("{path} needs {library}, which was not found");
            return Err(Error::new(message).help("put it where that tool's loader would look"));
        }
    }
    for (name, path) in copies.iter().filter(|(name, _)| name.starts_with("build") || runs_sources)
    {
        libraries.add_for(path, Some(name))?;
    }
    for library in &sources.records.linked {
        libraries.add_for(library, None)?;
    }
    if !target.cross {
        let offconf = configure::program()?;
        libraries.add_for(&offconf, None)?;
        added.insert(configs::OFFCONF.into(), offconf);
    }
    let Libraries { chosen, aliases, missing, loading, emptied, .. } = libraries;
    for name in missing {
        say(format_args!("warning: {name} was not found, so the run node must have it"));
    }
    added.extend(chosen.into_iter().map(|(name, path)| (name.into(), path)));
    entries.extend(added.into_iter().map(|(name, path)| (name, Entry::Copy(path))));
    for (name, target) in aliases {
        entries.entry(name.into()).or_insert(Entry::Link(target));
    }
    Ok((loading, Vec::from_iter(emptied)))
}

fn json(value: &impl Serialize) -> Entry {
    Entry::Text(serde_json::to_string_pretty(value).unwrap_or_default() + "\n")
}
