//! Expressions that read the properties of sources, file sets, folders and the whole project.

use super::evaluate::{Evaluation, option};
use crate::commands::language::properties::{global, of_directory};
use crate::project::commands::source_property;
use crate::{DirectoryId, Result, Value, bail, paths};

impl Evaluation<'_> {
    pub(super) fn of_owner(&mut self, name: &Value, given: &[Value]) -> Result<Option<Value>> {
        let cx = self.targets.cx();
        Ok(Some(match (&name[..], given) {
            (b"GLOBAL_PROPERTY", [property]) => global(cx, property).unwrap_or_default(),
            (b"DIRECTORY_PROPERTY", [folder, property]) => {
                of_directory(cx, self.directory(folder)?, property).unwrap_or_default()
            }
            (b"SOURCE_EXISTS", [source, folder @ ..]) if folder.len() <= 1 => {
                self.targets.is_source(self.chosen_directory(folder)?, source).into()
            }
            (b"SOURCE_PROPERTY", [source, folder @ .., property]) if folder.len() <= 1 => {
                let directory = self.chosen_directory(folder)?;
                if !self.targets.is_source(directory, source) {
                    bail!("`{source}` is not a source of {}", cx.directory(directory).source_dir);
                }
                source_property(cx, directory, source, property).unwrap_or_default()
            }
            (b"FILE_SET_EXISTS" | b"FILE_SET_PROPERTY", [set, target, property @ ..]) => {
                let Some(target) = option(target, "TARGET") else { return Ok(None) };
                let target = &cx.model()[self.require(&target)?];
                let found = target.file_sets.iter().find(|known| known.name == *set);
                let (found, property) = match (found, property) {
                    (_, []) if name == "FILE_SET_EXISTS" => {
                        return Ok(Some(found.is_some().into()));
                    }
                    (Some(found), [property]) => (found, property),
                    (None, [_]) => bail!("`{}` has no file set `{set}`", target.name),
                    _ => return Ok(None),
                };
                let value = match (&property[..], found.is_for_self, found.is_for_users) {
                    (b"TYPE", ..) => Some("HEADERS".into()),
                    (b"SCOPE", true, true) => Some("PUBLIC".into()),
                    (b"SCOPE", true, false) => Some("PRIVATE".into()),
                    (b"SCOPE", ..) => Some("INTERFACE".into()),
                    (b"BASE_DIRS", ..) => target.properties.get(found.folders_property()),
                    (b"SOURCES", true, _) | (b"INTERFACE_SOURCES", _, true) => {
                        target.properties.get(found.files_property())
                    }
                    _ => None,
                };
                value.unwrap_or_default()
            }
            (b"RULE_PROPERTY", _) => bail!("$<RULE_PROPERTY> and custom rules are not supported"),
            _ => return Ok(None),
        }))
    }

    fn directory(&mut self, path: &Value) -> Result<DirectoryId> {
        self.depends_on_head = true;
        let cx = self.targets.cx();
        cx.find_directory(&paths::absolute(path, &cx.directory(self.scope.directory).source_dir))
    }

    fn chosen_directory(&mut self, choice: &[Value]) -> Result<DirectoryId> {
        self.depends_on_head = true;
        let Some(choice) = choice.first() else { return Ok(self.scope.directory) };
        match (option(choice, "DIRECTORY"), option(choice, "TARGET_DIRECTORY")) {
            (Some(path), _) => self.directory(&path),
            (_, Some(name)) => Ok(self.targets.cx().model()[self.require(&name)?].directory),
            _ => bail!("`{choice}` starts with neither DIRECTORY: nor TARGET_DIRECTORY:"),
        }
    }
}
