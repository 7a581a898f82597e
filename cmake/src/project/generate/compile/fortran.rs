//! What Fortran sources get: a folder for their modules, a form, and preprocessing.

use crate::project::generate::Generator;
use crate::project::generate::shell::Word;
use crate::project::generated::Modules;
use crate::project::genex::Usage;
use crate::project::model::{TargetId, Traced};
use crate::{Error, Place, Result, Value, list, paths, value};

const FOLDER: &str = "Fortran_MODULE_DIRECTORY";
const FORMAT: &str = "Fortran_FORMAT";
const PREPROCESS: &str = "Fortran_PREPROCESS";

impl Generator<'_> {
    /// There is none for the top build directory, where the compiler runs.
    pub(super) fn module_folder_flag(&self, id: TargetId) -> Result<Vec<Word>> {
        let folder = self.module_folder(id);
        let relative = self.relative(&folder);
        if relative == "." && !self.model[id].properties.has(FOLDER) {
            return Ok(Vec::new());
        }
        std::fs::create_dir_all(folder.path())
            .map_err(|cause| Error::io("make", folder.path(), cause))?;
        let flag = self.variable(self.model[id].directory, "CMAKE_Fortran_MODDIR_FLAG");
        let folder = Word::new(relative, self.place_of(id, FOLDER));
        Ok(crate::project::generate::rules::flag_with_value(&flag, &folder))
    }

    fn module_folder(&self, id: TargetId) -> Value {
        let target = &self.model[id];
        let given = target.properties.get(FOLDER).unwrap_or_default();
        paths::absolute(&given, &self.cx.directory(target.directory).binary_dir)
    }

    /// The flags for the form and the preprocessing of a source with the properties `own`.
    pub(super) fn fortran_source_flags(&self, id: TargetId, own: &Traced) -> Vec<Word> {
        let (directory, mut flags) = (self.model[id].directory, Vec::new());
        if let Some((formats, place)) = self.of_source_or_target(id, own, FORMAT) {
            let format = list::values(&formats).filter(|it| *it == "FIXED" || *it == "FREE").last();
            let name = format!("CMAKE_Fortran_FORMAT_{}_FLAG", format.unwrap_or_default());
            flags.extend(self.variable_words(directory, &name, place));
        }
        if let Some((wish, place)) = self.of_source_or_target(id, own, PREPROCESS)
            && !value::is_on(&wish)
        {
            let name = "CMAKE_Fortran_COMPILE_OPTIONS_PREPROCESS_OFF";
            flags.extend(self.variable_words(directory, name, place));
        }
        flags
    }

    fn of_source_or_target(
        &self,
        id: TargetId,
        own: &Traced,
        name: &str,
    ) -> Option<(Value, Place)> {
        let properties = [own, &self.model[id].properties];
        properties.iter().find_map(|it| Some((it.filled(name)?, it.entries(name).first()?.place)))
    }

    pub(super) fn modules(&self, id: TargetId, own: &Traced) -> Result<Modules> {
        let target = &self.model[id];
        let mut used = self.used_targets(id, Usage::Link)?.to_vec();
        used.extend(self.used_targets(id, Usage::Compile)?.iter());
        used.extend(&self.sources(id)?.needed);
        used.extend(self.named_dependencies(id)?);
        let mut visible = Vec::new();
        for other in used.into_iter().filter(|other| *other != id && self.model[*other].compiles())
        {
            let name = self.model[other].name.to_string();
            if !visible.contains(&name) && self.languages(other)?.iter().any(|it| it == "Fortran") {
                visible.push(name);
            }
        }
        let wish = self.of_source_or_target(id, own, PREPROCESS);
        Ok(Modules {
            folder: self.relative(&self.module_folder(id)),
            visible,
            is_flang: self.variable(target.directory, "CMAKE_Fortran_COMPILER_ID") == "LLVMFlang",
            // CMake preprocesses every source for Ninja, whatever its suffix, and projects rely on it.
            preprocess: wish.is_none_or(|(wish, _)| value::is_on(&wish)),
        })
    }
}
