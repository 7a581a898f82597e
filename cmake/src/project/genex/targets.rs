//! Expressions about targets and their files.

use super::evaluate::{Evaluation, option, with_commas};
use super::{Artifact, Scope};
use crate::project::model::{TargetId, TargetKind};
use crate::{Result, Value, bail, list, policy};

/// Which of a target's files is meant.
#[derive(Clone, Copy, PartialEq)]
enum File {
    Main,
    Linker,
    Soname,
    /// Linux has no import libraries.
    Import,
}

const FILES: &[(&str, File)] = &[
    ("TARGET_FILE", File::Main),
    ("TARGET_LINKER_FILE", File::Linker),
    ("TARGET_LINKER_LIBRARY_FILE", File::Linker),
    ("TARGET_SONAME_FILE", File::Soname),
    ("TARGET_IMPORT_FILE", File::Import),
    ("TARGET_LINKER_IMPORT_FILE", File::Import),
    ("TARGET_SONAME_IMPORT_FILE", File::Import),
];

impl Evaluation<'_> {
    pub(super) fn of_target(&mut self, name: &Value, given: &[Value]) -> Result<Option<Value>> {
        let cx = self.targets.cx();
        Ok(Some(match (&name[..], given) {
            (b"TARGET_EXISTS" | b"TARGET_NAME_IF_EXISTS", [target]) => {
                if target.is_empty() {
                    bail!("$<{name}> needs the name of a target");
                }
                self.depends_on_head = true;
                match (self.find(target).is_some(), name == "TARGET_EXISTS") {
                    (exists, true) => exists.into(),
                    (true, false) => target.clone(),
                    (false, false) => Value::EMPTY,
                }
            }
            (b"TARGET_PROPERTY", [.., property]) if property.is_empty() => {
                bail!("$<TARGET_PROPERTY> needs the name of a property")
            }
            (b"TARGET_PROPERTY", [property]) => {
                let (targets, head) = (self.targets, self.head(name)?);
                targets.property(self, head, property)?
            }
            (b"TARGET_PROPERTY", [target, property]) => {
                let (targets, id) = (self.targets, self.require(target)?);
                let alias = cx.model().name(self.written_in, target).filter(|it| it.is_alias);
                match (&property[..], alias) {
                    (b"ALIASED_TARGET", Some(_)) => cx.model()[id].name.clone(),
                    (b"ALIAS_GLOBAL", Some(it)) => {
                        if it.is_global { "TRUE" } else { "FALSE" }.into()
                    }
                    _ => targets.property(self, id, property)?,
                }
            }
            (b"TARGET_GENEX_EVAL", [target, text @ ..]) if !text.is_empty() => {
                let id = self.require(target)?;
                let scope = Scope { head: Some(id), owner: Some(id), ..self.scope.clone() };
                self.within(scope, |inner| inner.text(&with_commas(text)))?
            }
            (b"TARGET_POLICY", [policy]) => {
                let Some(number) = policy::parse(policy) else { bail!("`{policy}` is no policy") };
                cx.model()[self.head(name)?].is_new(number).into()
            }
            (b"TARGET_OBJECTS", [target, options @ ..]) if options.len() <= 1 => {
                self.objects(target, options.first())?
            }
            (b"TARGET_INTERMEDIATE_DIR", [target]) => {
                self.targets.object_folder(self.require(target)?)
            }
            (b"TARGET_RUNTIME_DLLS" | b"TARGET_RUNTIME_DLL_DIRS", [target]) => {
                self.require(target).map(|_| Value::EMPTY)?
            }
            _ if name.starts_with(b"TARGET_PDB_") || name.starts_with(b"TARGET_BUNDLE_") => {
                bail!("$<{name}> names a file that Linux builds do not have")
            }
            (_, [target, options @ ..]) => {
                let split = |(stem, file): &(&str, File)| {
                    Some((*file, name.strip_prefix(stem.as_bytes())?))
                };
                let Some((file, part)) = FILES.iter().find_map(split) else { return Ok(None) };
                return self.file(target, file, part, options);
            }
            _ => return Ok(None),
        }))
    }

    fn find(&mut self, name: &Value) -> Option<TargetId> {
        let model = self.targets.cx().model();
        let of_owner = || model.find(model[self.scope.owner?].directory, name);
        let found = model.find(self.written_in, name).or_else(of_owner);
        self.depends_on_head |= found.is_none();
        found.or_else(|| model.find(self.scope.directory, name))
    }

    pub(super) fn require(&mut self, name: &Value) -> Result<TargetId> {
        let model = self.targets.cx().model();
        self.find(name).ok_or_else(|| model.no_such_target(self.written_in, name))
    }

    fn objects(&mut self, name: &Value, choice: Option<&Value>) -> Result<Value> {
        let id = self.require(name)?;
        let kind = self.targets.cx().model()[id].kind;
        if matches!(kind, TargetKind::Interface | TargetKind::Utility | TargetKind::Unknown) {
            bail!("`{name}` has the type {}, which has no objects", kind.name());
        }
        let sources = match choice.map(|choice| option(choice, "SOURCE_FILES")) {
            Some(None) => bail!("$<TARGET_OBJECTS> takes only SOURCE_FILES: after its target"),
            Some(Some(sources)) => Some(list::split(&sources)),
            None => None,
        };
        self.needed.push(id);
        Ok(list::join(self.targets.objects_of(id, sources.as_deref())?))
    }

    fn file(
        &mut self,
        name: &Value,
        file: File,
        part: &[u8],
        options: &[Value],
    ) -> Result<Option<Value>> {
        let id = self.require(name)?;
        let target = &self.targets.cx().model()[id];
        if matches!(target.kind, TargetKind::Interface | TargetKind::Utility | TargetKind::Object) {
            bail!("`{name}` has the type {}, which has no file of its own", target.kind.name());
        }
        if file == File::Soname && target.kind != TargetKind::Shared {
            bail!("`{name}` is not a shared library, so it has no soname");
        }
        if file == File::Linker && target.kind == TargetKind::Executable && !target.is_linkable() {
            bail!("`{name}` is a program without ENABLE_EXPORTS, so nothing links to it");
        }
        let artifact = self.targets.artifact(id)?;
        let Artifact { base, postfix, .. } = &*artifact;
        let file_name = match file {
            File::Linker => &artifact.name,
            File::Soname => artifact.soname.as_ref().unwrap_or(&artifact.name),
            File::Main | File::Import => &artifact.real_name,
        };
        if part.is_empty() || matches!(part, b"_NAME" | b"_DIR") && !target.is_new(112) {
            self.needed.push(id);
        }
        let value = match (part, options) {
            (b"", []) => artifact.path(file_name),
            (b"_NAME", []) => file_name.clone(),
            (b"_DIR", []) => artifact.folder.clone(),
            (b"_PREFIX", []) => artifact.prefix.clone(),
            (b"_SUFFIX", []) => artifact.suffix.clone(),
            (b"_BASE_NAME", [option]) if option == "POSTFIX:EXCLUDE" => base.clone(),
            (b"_BASE_NAME", _) if options.iter().all(|it| it == "POSTFIX:INCLUDE") => {
                list::join_with([base, postfix], b"")
            }
            _ => return Ok(None),
        };
        Ok(Some(if file == File::Import { Value::EMPTY } else { value }))
    }
}
