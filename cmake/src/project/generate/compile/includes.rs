//! Include folders: their order, which are the system's, and which the compiler has anyway.

use rustc_hash::FxHashSet;

use crate::project::generate::rules::flag_with_value;
use crate::project::generate::shell::Word;
use crate::project::generate::usage::{Requirement, remove_repeats};
use crate::project::generate::{Generator, is_within};
use crate::project::genex::{Evaluation, Usage};
use crate::project::model::TargetId;
use crate::{DirectoryId, Error, Result, Value, list, paths};

impl Generator<'_> {
    pub(super) fn include_flags(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        language: &str,
    ) -> Result<Vec<Word>> {
        let (target, top) = (&self.model[id], self.cx.directory(DirectoryId::default()));
        let (directory, mut folders) = (target.directory, Vec::new());
        if self.is_on(directory, "CMAKE_INCLUDE_CURRENT_DIR") {
            let own = self.cx.directory(directory);
            let place = self.variable_place(directory, "CMAKE_INCLUDE_CURRENT_DIR");
            folders.extend([&own.binary_dir, &own.source_dir].map(|it| Word::new(it, place)));
        }
        folders.extend(self.required_with_repeats(within, id, Requirement::Includes)?);
        let is_in_project =
            |it: &Value| is_within(it, &top.source_dir) || is_within(it, &top.binary_dir);
        if self.is_on(directory, "CMAKE_INCLUDE_DIRECTORIES_PROJECT_BEFORE") {
            folders.sort_by_key(|folder| !is_in_project(&folder.text));
        }
        let implicit = self.implicit_includes(directory, language);
        let standard = self.standard_includes(id, language);
        let is_implicit = |folder: &Value| {
            implicit.contains(folder)
                || !is_in_project(folder) && implicit.contains(&self.disk.real(folder))
        };
        folders.retain(|it| {
            !is_implicit(&it.text) && standard.iter().all(|last| last.text != it.text)
        });
        folders.extend(standard);
        remove_repeats(&mut folders);

        let system = self.system_includes(within, id, language)?;
        if !system.is_empty() {
            folders.sort_by_cached_key(|folder| system.contains(&folder.text));
        }
        self.spell_includes(id, language, &folders, &system)
    }

    /// The flags for the folders of one source.
    pub(super) fn folder_flags(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        language: &str,
        mut folders: Vec<Word>,
    ) -> Result<Vec<Word>> {
        if folders.is_empty() {
            return Ok(folders);
        }
        folders.iter_mut().for_each(|it| it.text = paths::with_forward_slashes(&it.text));
        remove_repeats(&mut folders);
        self.spell_includes(id, language, &folders, &self.system_includes(within, id, language)?)
    }

    fn spell_includes(
        &self,
        id: TargetId,
        language: &str,
        folders: &[Word],
        system: &FxHashSet<Value>,
    ) -> Result<Vec<Word>> {
        let target = &self.model[id];
        let plain = self.variable(target.directory, format!("CMAKE_INCLUDE_FLAG_{language}"));
        let of_system =
            self.variable(target.directory, format!("CMAKE_INCLUDE_SYSTEM_FLAG_{language}"));
        let mut flags = Vec::with_capacity(folders.len());
        for folder in folders {
            if !folder.text.starts_with(b"/") {
                let error = Error::new(format!(
                    "the include folder `{}` of `{}` is relative",
                    folder.text, target.name
                ));
                return Err(
                    self.at(error.help("start it with ${CMAKE_CURRENT_SOURCE_DIR}/"), folder.place)
                );
            }
            let is_system =
                !of_system.is_empty() && !system.is_empty() && system.contains(&folder.text);
            flags.extend(flag_with_value(if is_system { &of_system } else { &plain }, folder));
        }
        Ok(flags)
    }

    fn standard_includes(&self, id: TargetId, language: &str) -> Vec<Word> {
        let (directory, name) =
            (self.model[id].directory, format!("CMAKE_{language}_STANDARD_INCLUDE_DIRECTORIES"));
        self.variable_words(directory, &name, self.variable_place(directory, name.as_str()))
    }

    /// Those that the compiler searches unasked. A folder of `CPATH` must keep its place.
    fn implicit_includes(&self, directory: DirectoryId, language: &str) -> FxHashSet<Value> {
        if language == "Fortran" {
            // It does not search them for modules.
            return FxHashSet::default();
        }
        let listed =
            self.variable(directory, format!("CMAKE_{language}_IMPLICIT_INCLUDE_DIRECTORIES"));
        let mut folders = list::split(&listed);
        if matches!(language, "C" | "CXX" | "CUDA")
            && folders.iter().any(|it| it.ends_with(b"/usr/include"))
        {
            folders.push("/usr/include".into());
        }
        let mut implicit: FxHashSet<Value> = folders.iter().map(|it| self.disk.real(it)).collect();
        let cpath = self.cx.env("CPATH").filter(|_| matches!(language, "C" | "CXX"));
        for folder in cpath.iter().flat_map(|path| path.split(|byte| *byte == b':')) {
            implicit.remove(&self.disk.real(&folder.into()));
        }
        implicit
    }

    fn system_includes(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        language: &str,
    ) -> Result<FxHashSet<Value>> {
        let target = &self.model[id];
        let mut folders = self.items(within, &target.system_includes)?;
        folders.iter_mut().for_each(|it| it.text = paths::with_forward_slashes(&it.text));
        folders.extend(self.standard_includes(id, language));
        let trusts_imported = !target.properties.is_on("NO_SYSTEM_FROM_IMPORTED");
        let runtime = self.runtime_targets(id, language.as_bytes(), Usage::Compile)?;
        for used in self.used_targets(id, Usage::Compile)?.iter().copied().chain(runtime) {
            self.add_interface(within, used, Requirement::SystemIncludes, &mut folders)?;
            let library = &self.model[used];
            let is_system = self.in_use.system[used.0]
                && (!library.is_imported()
                    || trusts_imported && !library.properties.is_on("IMPORTED_NO_SYSTEM"));
            if is_system {
                self.add_interface(within, used, Requirement::Includes, &mut folders)?;
            }
        }
        Ok(folders.into_iter().map(|folder| folder.text).collect())
    }
}
