//! The steps from a source folder to its manifest: parsing, the options, and then the rest.

use std::sync::atomic::{AtomicBool, Ordering};

use camino::Utf8Path;
use offconf_probes::Host;

use super::evaluate::{Evaluator, Machine};
use super::files::Files;
use super::question::Stage;
use super::read::Extent;
use super::scope::Scope;
use super::sources::SourceTree;
use super::targets::TargetKind;
use super::values::Values;
use super::{Manifest, dropped_links, validate};
use crate::error::{Error, Result};

/// The parsed manifests of a project.
pub struct ManifestFiles<'a> {
    files: Files,
    tree: SourceTree<'a>,
}

/// What a manifest sees of the options.
#[derive(Default)]
pub struct OptionValues {
    pub values: Values,
    /// Libraries that give no `kind` are shared.
    pub shared_libs: bool,
    pub has_sanitizer: bool,
}

/// What says which options the project in `folder` has.
pub fn declarations(host: &Host, folder: &Utf8Path) -> Result<Manifest> {
    let files = ManifestFiles::open(host, host, folder, &folder.join("build"))?;
    validate::check(&files.files, None).or(())?;
    files.declarations()
}

impl<'a> ManifestFiles<'a> {
    /// Files and globbed folders go on the trail of `project`, which Ninja watches. Folders that
    /// only show that a listed source exists go on that of `listing`.
    pub fn open(
        project: &'a Host,
        listing: &'a Host,
        folder: &Utf8Path,
        build: &Utf8Path,
    ) -> Result<ManifestFiles<'a>> {
        let files = Files::find(project, folder, build)?;
        Ok(ManifestFiles { files, tree: SourceTree::new(project, listing, folder, build) })
    }

    /// A draft that says which options there are.
    pub fn declarations(&self) -> Result<Manifest> {
        let evaluator = self.evaluator(&OptionValues::default(), None);
        let exact = evaluator.reading(Stage::Dependencies, false);
        let options = exact.reader().options();
        let problems = exact.state().take_problems();
        if !problems.is_empty() {
            let mut all = self.mistakes();
            all.add(problems);
            return Err(all);
        }
        let draft = evaluator.reading(Stage::Dependencies, true).manifest(Extent::Declarations);
        Ok(Manifest { options, ..draft })
    }

    /// All that is wrong whatever the options and the machine are.
    pub fn mistakes(&self) -> Error {
        let mut problems = validate::check(&self.files, None);
        problems.add(self.read_with(&OptionValues::default(), None).err().unwrap_or_default());
        problems
    }

    /// The whole manifest. Checking that the targets' sources exist is slow, and is left to
    /// [`ManifestFiles::missing_sources`], which can be done beside other work.
    pub fn read(&self, options: &OptionValues, machine: &dyn Machine) -> Result<Manifest> {
        let is_read = AtomicBool::new(false);
        std::thread::scope(|threads| {
            threads.spawn(|| self.list_source_folders(&is_read));
            let manifest = self.check_and_read(options, machine);
            is_read.store(true, Ordering::Relaxed);
            manifest
        })
    }

    pub fn missing_sources(&self, manifest: &Manifest) -> Error {
        self.tree.missing(manifest.sources())
    }

    /// Does the slow part of [`ManifestFiles::missing_sources`] ahead, on a core that would be idle.
    fn list_source_folders(&self, is_over: &AtomicBool) {
        for file in &self.files.list {
            let sections = file.document.values().filter_map(|it| it.get_ref().as_table());
            for target in sections.flat_map(|section| section.values()) {
                if is_over.load(Ordering::Relaxed) {
                    return;
                }
                let sources =
                    target.get_ref().get("sources").and_then(|it| it.get_ref().as_array());
                let names = sources.into_iter().flatten().filter_map(|it| it.get_ref().as_str());
                self.tree.list_ahead(file.source.folder(), names);
            }
        }
    }

    fn check_and_read(&self, options: &OptionValues, machine: &dyn Machine) -> Result<Manifest> {
        let mut problems = validate::check(&self.files, Some(&options.values));
        if problems.is_empty() {
            return self.read_with(options, Some(machine));
        }
        // Nothing is probed for a manifest that is already known to be wrong.
        problems.add(self.read_with(options, None).err().unwrap_or_default());
        Err(problems)
    }

    fn read_with(&self, options: &OptionValues, machine: Option<&dyn Machine>) -> Result<Manifest> {
        let evaluator = self.evaluator(options, machine);
        let reading = evaluator.reading(Stage::End, false);
        let mut manifest = reading.manifest(Extent::Whole);
        let mut problems = reading.state().take_problems();
        if problems.is_empty() {
            dropped_links::guard(&mut manifest, &reading, options.has_sanitizer);
            evaluator.confirm_plugins(&manifest);
        }
        let failure = evaluator.take_failure();
        if !problems.is_empty() || !failure.is_empty() || machine.is_none() {
            problems.add(self.missing_sources(&manifest));
        }
        problems.add(failure);
        problems.or(manifest)
    }

    fn evaluator<'e>(
        &'e self,
        options: &OptionValues,
        machine: Option<&'e dyn Machine>,
    ) -> Evaluator<'e> {
        let kind = if options.shared_libs { TargetKind::Shared } else { TargetKind::Static };
        Evaluator::new(&self.files, &self.tree, kind, options.values.clone(), machine)
    }
}
