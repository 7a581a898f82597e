//! The names that a user gives to Ninja, and the pools that limit its jobs.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::{Generator, shell};
use crate::project::generated::{BEFORE_CLEAN, CustomStep, Generated, Group, ShellCommand};
use crate::project::genex::Scope;
use crate::{DirectoryId, Place, Result, bail, list, paths, value};

impl Generator<'_> {
    pub(super) fn add_names(&self, generated: &mut Generated) -> Result<()> {
        self.add_short_names(generated)?;
        let is_excluded = |id| {
            self.cx
                .directory(id)
                .properties
                .get("EXCLUDE_FROM_ALL")
                .is_some_and(|it| value::is_on(it))
        };
        let name_of =
            |id| self.relative(&[&self.cx.directory(id).binary_dir[..], b"/all"].concat());
        let mut all: IndexMap<DirectoryId, Vec<String>> =
            self.cx.directory_ids().map(|id| (id, Vec::new())).collect();
        for id in self.model.target_ids().filter(|id| self.is_built(*id)) {
            let wish = self
                .evaluated(id, "EXCLUDE_FROM_ALL")?
                .filter(|it| !it.is_empty())
                .map(|it| value::is_on(&it));
            if wish == Some(true) {
                continue;
            }
            let mut directory = self.model[id].directory;
            all[&directory].push(self.output_of(id)?);
            // A target may ask to be built though its folder is left out.
            while let Some(parent) = self.cx.directory(directory).parent.filter(|_| wish.is_some())
            {
                if is_excluded(directory) {
                    all[&parent].push(self.output_of(id)?);
                }
                directory = parent;
            }
        }
        for (id, mut members) in all {
            let children = self.cx.directory(id).children.iter().copied();
            members.extend(children.filter(|child| !is_excluded(*child)).map(name_of));
            if id == DirectoryId::default() {
                generated.defaults = members;
                continue;
            }
            generated.groups.push(Group { name: name_of(id), place: Place::default(), members });
        }

        Ok(())
    }

    /// Each target answers to its name and to its file's, where those mean nothing else. Of several
    /// files with one name, that of the first folder counts.
    fn add_short_names(&self, generated: &mut Generated) -> Result<()> {
        let mut built: Vec<_> = self.model.target_ids().filter(|id| self.is_built(*id)).collect();
        let mut names: IndexMap<_, _> =
            built.iter().map(|id| (self.model[*id].name.to_string(), *id)).collect();
        built.sort_by_key(|id| self.model[*id].directory);
        for id in built.into_iter().filter(|id| self.has_file(*id)) {
            names.entry(self.artifact(id)?.name.to_string()).or_insert(id);
        }
        let mut taken: FxHashSet<&String> = generated.groups.iter().map(|it| &it.name).collect();
        taken.extend(
            generated.steps.iter().flat_map(|step| step.outputs.iter().chain(&step.depends)),
        );
        taken.extend(generated.files.iter().map(|file| &file.path));
        for link in &generated.links {
            taken.extend(
                link.symlinks
                    .iter()
                    .map(|(path, _)| path)
                    .chain([&link.file])
                    .chain(&link.byproducts),
            );
        }
        names.retain(|name, _| !taken.contains(name) && name != "all");
        for (name, id) in names {
            let (place, members) = (self.model[id].place, vec![self.output_of(id)?]);
            generated.groups.push(Group { name, place, members });
        }
        Ok(())
    }

    /// Adds the step that removes `ADDITIONAL_CLEAN_FILES`.
    pub(super) fn add_cleaning(&self, generated: &mut Generated) -> Result<()> {
        const PROPERTY: &str = "ADDITIONAL_CLEAN_FILES";
        let mut listed = Vec::new();
        for id in self.cx.directory_ids() {
            if let Some(text) = self.cx.directory(id).properties.get(PROPERTY) {
                listed.push((id, self.evaluate(text, Place::default(), &Scope::folder(id))?));
            }
        }
        for id in self.model.target_ids().filter(|id| !self.model[*id].is_imported()) {
            listed.extend(self.evaluated(id, PROPERTY)?.map(|it| (self.model[id].directory, it)));
        }
        let mut lines = Vec::new();
        for (id, names) in listed {
            for name in list::values(&names) {
                let path = paths::absolute(&name, &self.cx.directory(id).binary_dir);
                lines.push(format!("rm -rf {}", shell::quote(&path)));
            }
        }
        if lines.is_empty() {
            return Ok(());
        }
        let (place, never_written) = (Place::default(), format!("{BEFORE_CLEAN}.util"));
        let folder = self.cx.directory(DirectoryId::default()).binary_dir.to_string();
        generated.steps.push(CustomStep {
            place,
            command: ShellCommand { folder, lines },
            comment: Some("Cleaning further files".to_owned()),
            outputs: vec![never_written.clone()],
            depends: Vec::new(),
            after: Vec::new(),
            depfile: None,
            pool: None,
        });
        let name = BEFORE_CLEAN.to_owned();
        generated.groups.push(Group { name, place, members: vec![never_written] });
        Ok(())
    }

    pub(super) fn job_pools(&self) -> Result<Vec<(String, u32)>> {
        let usual = || self.variable(DirectoryId::default(), "CMAKE_JOB_POOLS");
        let listed = self.cx.global_properties.get("JOB_POOLS").cloned().unwrap_or_else(usual);
        let mut pools = IndexMap::new();
        for pool in list::values(&listed) {
            let pool = pool.text();
            let Some((name, Ok(depth))) =
                pool.split_once('=').map(|(name, depth)| (name, depth.parse()))
            else {
                bail!("the job pool `{pool}` is not a name, `=` and a number")
            };
            pools.insert(name.to_owned(), depth);
        }
        Ok(pools.into_iter().collect())
    }
}
