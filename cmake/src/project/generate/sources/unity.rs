//! Unity builds, in which one written source includes several.

use indexmap::IndexMap;

use super::{Source, Unit};
use crate::hash::Algorithm;
use crate::project::generate::{Generator, is_within};
use crate::project::model::TargetId;
use crate::{DirectoryId, Result, Value, bail, disk, numbers};

/// Each language, with the end of its files' names.
const LANGUAGES: [(&str, &str); 3] = [("CUDA", "cu.cu"), ("CXX", "cxx.cxx"), ("C", "c.c")];

/// A source with any of these is compiled alone.
const OWN_SETTINGS: [&str; 4] =
    ["COMPILE_OPTIONS", "COMPILE_DEFINITIONS", "COMPILE_FLAGS", "INCLUDE_DIRECTORIES"];

impl Generator<'_> {
    pub(super) fn unite(&self, id: TargetId, mut units: Vec<Unit>) -> Result<Vec<Unit>> {
        let properties = &self.model[id].properties;
        if !properties.is_on("UNITY_BUILD") {
            return Ok(units);
        }
        let is_by_group = match properties.filled("UNITY_BUILD_MODE") {
            Some(mode) if mode == "GROUP" => true,
            Some(mode) if mode != "BATCH" => {
                bail!("UNITY_BUILD_MODE is BATCH or GROUP, not `{mode}`")
            }
            _ => false,
        };
        let size = properties.get("UNITY_BUILD_BATCH_SIZE").unwrap_or_default();
        let size = numbers::leading_integer(&size).map_or(0, |(size, _)| size.max(0) as usize);
        let prefix =
            properties.filled("UNITY_BUILD_FILENAME_PREFIX").unwrap_or_else(|| "unity".into());
        let (mut united, folder) = (Vec::new(), format!("{}/Unity", self.object_folder(id)));
        for (language, ending) in LANGUAGES {
            let group_of =
                |unit: &Unit| self.source_properties(id, &unit.source.path)?.filled("UNITY_GROUP");
            let joins = |unit: &mut Unit| {
                let own = self.source_properties(id, &unit.source.path);
                let stays_alone = own.is_some_and(|own| {
                    own.is_on("SKIP_UNITY_BUILD_INCLUSION")
                        || OWN_SETTINGS.iter().any(|it| own.has(it))
                });
                unit.source.language == language
                    && !stays_alone
                    && (!is_by_group || group_of(unit).is_some())
            };
            let mut batches = IndexMap::<Value, Vec<Source>>::new();
            for (index, unit) in units.extract_if(.., joins).enumerate() {
                let batch = Value::from(index.checked_div(size).unwrap_or(0));
                let name = group_of(&unit).filter(|_| is_by_group).unwrap_or(batch);
                batches.entry(name).or_default().push(unit.source);
            }
            for (name, members) in batches.into_iter().rev() {
                let path = format!("{folder}/{prefix}_{name}_{ending}").into();
                let content = Some(self.unity_text(id, &folder, &members).into_bytes());
                let source = Source { path, language: language.into(), place: members[0].place };
                united.push(Unit { source, object: Value::EMPTY, content });
            }
        }
        united.extend(units);
        Ok(united)
    }

    fn unity_text(&self, id: TargetId, folder: &str, members: &[Source]) -> String {
        let properties = &self.model[id].properties;
        let code =
            |name| properties.filled(name).map(|code| format!("{code}\n")).unwrap_or_default();
        let top = self.cx.directory(DirectoryId::default());
        let mut text = String::new();
        for Source { path, .. } in members {
            if let Some(name) = properties.filled("UNITY_BUILD_UNIQUE_ID") {
                let inside =
                    [&top.binary_dir, &top.source_dir].into_iter().find(|it| is_within(path, it));
                let digest = Algorithm::Md5.hex(&path[inside.map_or(0, |it| it.len())..]);
                text += &format!("#undef {name}\n#define {name} unity_{digest}\n");
            }
            let mut path = path.clone();
            if properties.is_on("UNITY_BUILD_RELOCATABLE") {
                path = disk::relative(folder.as_bytes(), &path).into();
            }
            text += &code("UNITY_BUILD_CODE_BEFORE_INCLUDE");
            text += &format!("#include \"{path}\"\n");
            text += &code("UNITY_BUILD_CODE_AFTER_INCLUDE");
        }
        text
    }
}
