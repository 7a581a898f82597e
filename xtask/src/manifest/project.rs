//! The manifests of a project, which are read again as the values that they name become known.
//!
//! A manifest with no conditions and no references is read once.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use toml::de::DeTable;

use super::files::{self, Files};
use super::outline::Outline;
use super::reading::{self, Reading};
use super::sources::{Language, Sources};
use super::table::Table;
use super::values::{Value, Values};
use super::{
    Manifest, Reader, device, generators, names, options, paths, suites, targets, templates, wiring,
};
use crate::error::{Error, Result};
use crate::place::Place;

/// How many times values may lead to further values.
pub const MOST_ROUNDS: usize = 64;

pub struct Project<'a> {
    pub manifest: Manifest,
    pub values: Values,
    /// Libraries that give no `kind` are shared.
    pub shared_by_default: bool,
    host: &'a Host,
    build: Utf8PathBuf,
    files: Files,
    sources: Sources<'a>,
    reading: Reading,
    /// What was wrong with the last reading, which may not count once everything is known.
    deferred: Error,
}

impl<'a> Project<'a> {
    /// Reads the manifests of `folder`. Files and globbed folders go on the trail of `host`, which
    /// Ninja watches. Folders that only prove a listed source exists go on that of `listing`.
    pub fn open(
        host: &'a Host,
        listing: &'a Host,
        folder: &Utf8Path,
        build: &Utf8Path,
    ) -> Result<Project<'a>> {
        let (files, documents) = files::find(host, folder)?;
        let mut project = Project { files, ..Project::empty(host, listing, folder, build) };
        for (file, document) in project.files.list.iter().zip(&documents) {
            project.manifest.outline.add(&Table::root(file.source, document));
        }
        project.read(documents)?;
        project.refresh()?;
        Ok(project)
    }

    /// The project that `configure --suite` stands for.
    pub fn of_suite(host: &'a Host, folder: &Utf8Path, build: &Utf8Path) -> Project<'a> {
        let mut project = Project::empty(host, host, folder, build);
        project.manifest.name = folder.file_name().unwrap_or("suite").to_owned();
        project.manifest.tests = suites::Tests::of_folder(folder);
        project
    }

    /// Reads again until the manifest agrees with the values. False if it already did.
    pub fn refresh(&mut self) -> Result<bool> {
        for round in 0..MOST_ROUNDS {
            let mut used = self.reading.used.iter();
            let has_default_kind = || self.manifest.targets.iter().any(|t| t.has_default_kind);
            if used.all(|(name, value)| self.values.get(name) == value.as_ref())
                && (self.manifest.shared_by_default == self.shared_by_default
                    || !has_default_kind())
            {
                return Ok(round > 0);
            }
            self.read(self.files.list.iter().map(files::File::parse).collect::<Result<_>>()?)?;
        }
        Err(self.restless())
    }

    /// Takes out the checks and dependencies that rest on others, and gives a text that stays the
    /// same for as long as the probes have the same work.
    pub fn questions(&mut self) -> String {
        let Project { manifest, reading, .. } = self;
        if reading.used.is_empty() {
            return String::new();
        }
        let waits = |section, name: &str| reading.waiting.contains(&(section, name.to_owned()));
        manifest.checks.list.retain(|check| !waits("checks", check.name.as_str()));
        manifest.dependencies.list.retain(|one| !waits("dependencies", one.name.as_str()));
        let plugins: Vec<_> = manifest.plugins().into_iter().map(|(name, ..)| name).collect();
        let languages = [Language::C, Language::Cxx, Language::Cuda]
            .map(|language| (manifest.uses(language), manifest.surely_uses(language)));
        let tools = manifest.build_tools().count();
        format!("{} {plugins:?} {languages:?} {tools}", reading.questions)
    }

    /// The error for values that never come to rest.
    pub fn restless(&self) -> Error {
        let mut names: Vec<&str> = self.reading.used.keys().map(String::as_str).collect();
        names.sort_unstable();
        Error::new(format!("the manifest's conditions have not settled after {MOST_ROUNDS} rounds"))
            .help(format!("one of these changes what it rests on: {}", names.join(", ")))
    }

    /// An error of a later stage, after the mistakes in the manifest that may have caused it.
    pub fn explain(&mut self, error: Error) -> Error {
        let mut problems = std::mem::take(&mut self.deferred);
        if self.reading.open.is_empty() {
            problems.add(self.sources.missing_of(&self.manifest));
        }
        problems.add(error);
        problems
    }

    /// The manifest, once every value has been learnt. Checking that the targets' sources exist
    /// is slow, and is left to the caller, who can have it done beside other work.
    pub fn finish(mut self) -> Result<(Manifest, Sources<'a>)> {
        if !self.deferred.is_empty() {
            return Err(self.explain(Error::default()));
        }
        let mut problems = Error::default();
        for place in &self.reading.open {
            let error = Error::new("this never gets a value: it rests on something circular");
            problems.add(error.at(place).help("no check or variable may rest on itself"));
        }
        problems.or((Manifest { values: self.values, ..self.manifest }, self.sources))
    }

    fn empty(host: &'a Host, listing: &'a Host, folder: &Utf8Path, build: &Utf8Path) -> Self {
        let mut values = Values::default();
        values.set("project.source", Value::Text(folder.to_string()));
        values.set("project.build", Value::Text(build.to_string()));
        Project {
            manifest: Manifest { folder: folder.to_owned(), ..Manifest::default() },
            values,
            shared_by_default: false,
            host,
            build: build.to_owned(),
            files: Files::default(),
            sources: Sources::new(host, listing, folder, build),
            reading: Reading::default(),
            deferred: Error::default(),
        }
    }

    fn read(&mut self, mut documents: Vec<DeTable<'static>>) -> Result<()> {
        let outline = std::mem::take(&mut self.manifest.outline);
        let Project { files, build, values, .. } = self;
        self.reading = reading::resolve(files, &mut documents, build, values, &outline);
        let (manifest, mut problems) = self.subjects(&documents, &outline);
        let doubts = std::mem::take(&mut self.reading.doubts);
        self.manifest = Manifest { outline, doubts, ..manifest };

        problems.retain(|place| self.manifest.is_certain(place));
        let mut misshapen = std::mem::take(&mut self.reading.problems);
        if misshapen.is_empty() && (problems.is_empty() || !self.reading.open.is_empty()) {
            self.deferred = problems;
            return Ok(());
        }
        misshapen.add(problems);
        misshapen.add(self.sources.missing_of(&self.manifest));
        Err(misshapen)
    }

    /// Lets each subject read its part of each resolved document.
    fn subjects(&mut self, documents: &[DeTable], outline: &Outline) -> (Manifest, Error) {
        let Project { files, reading, build, sources, host, .. } = self;
        let mut manifest = Manifest {
            folder: self.manifest.folder.clone(),
            shared_by_default: self.shared_by_default,
            ..Manifest::default()
        };
        let roots = files.list.iter().zip(documents);
        let roots: Vec<_> = roots.map(|(file, raw)| Table::root(file.source, raw)).collect();
        let problems = read_identity(&roots[0], &mut manifest).err().unwrap_or_default();
        let mut reader = Reader { sources, outline, build, home: "".into(), problems };
        for (index, (file, root)) in files.list.iter().zip(&roots).enumerate() {
            manifest.options.extend(options::read(root, &mut reader.problems));
            if reading.taken[index] == Some(false) {
                continue;
            }
            check_subfolders(files, root, &mut reader.problems);
            let parent = |at: &usize| files.list[*at].parent.as_ref().map(|(parent, _)| *parent);
            let lineage = std::iter::successors(Some(index), parent);
            let mut defaults: Vec<_> =
                lineage.filter_map(|at| roots[at].table("defaults")).collect();
            defaults.reverse();
            reader.home = &file.build;
            manifest.dependencies.read(root, &mut reader);
            manifest.checks.read(root, &mut reader);
            manifest.templates.extend(templates::read(root, host, &mut reader));
            manifest.generators.extend(generators::read(root, host, &mut reader));
            targets::read(root, &defaults, &mut manifest, &mut reader);
            manifest.device_libraries.extend(device::read(root, &mut reader));
            manifest.groups.extend(generators::read_groups(root));
            manifest.tests.read(root, &mut reader);
            manifest.install.read(root, &mut reader);
        }
        manifest.generated_inputs = std::mem::take(&mut reader.sources.generated);
        let mut problems = reader.problems;
        let is_certain = |place: &Place| !reading.doubts.has(place);
        names::check(&roots, &reading.taken, &is_certain, &mut problems);
        manifest.wiring = wiring::trace(&manifest, outline, build, &is_certain, &mut problems);
        (manifest, problems)
    }
}

/// A subfolder may be a project by itself as well, so only the top manifest's name counts.
fn read_identity(root: &Table, manifest: &mut Manifest) -> Result<()> {
    let Some(project) = root.table("project") else {
        let error = Error::new("`project` is missing").at(&root.place());
        return Err(error.help("start with `[project]` and `name = \"NAME\"`"));
    };
    if !project.has("name") {
        let error = Error::new("`name` is missing").at(&project.place());
        return Err(error.help("add `name`: the project's name"));
    }
    let Some(name) = project.text("name") else { return Ok(()) };
    manifest.version = project.text("version").map(|version| version.value);
    manifest.build_type = project.text("build-type");
    paths::file_name(&name)?;
    manifest.name = name.value;
    Ok(())
}

fn check_subfolders(files: &Files, root: &Table, problems: &mut Error) {
    for entry in reading::subfolders(root) {
        match files.listed.get(&entry.path()) {
            Some(Ok(())) => {}
            Some(Err(reason)) => problems.add(entry.error(reason)),
            None => problems.add(
                entry
                    .error("a subfolder must be written out in the `subfolders` list")
                    .help("give it a condition with `{ when = \"...\", then = \"DIR\" }`"),
            ),
        }
    }
}
