//! What is compiled, and the names of its objects.

use std::rc::Rc;

use bstr::ByteSlice;

use super::Source;
use crate::project::generate::{Generator, is_within};
use crate::project::model::{TargetId, Traced};
use crate::pure_path::{self, Dot};
use crate::{DirectoryId, Result, Value, bail, disk, list, paths};

/// The property that asks for another result of CUDA sources, nvcc's flag for it, and its suffix.
const CUDA_STAGES: [(&str, &str, &str); 4] = [
    ("CUDA_PTX_COMPILATION", "-ptx", ".ptx"),
    ("CUDA_CUBIN_COMPILATION", "-cubin", ".cubin"),
    ("CUDA_FATBIN_COMPILATION", "-fatbin", ".fatbin"),
    ("CUDA_OPTIX_COMPILATION", "-optix-ir", ".optixir"),
];

/// One run of a compiler.
pub struct Unit {
    pub source: Source,
    pub object: Value,
    /// The text of a source that is written with the build.
    pub content: Option<Vec<u8>>,
}

impl Generator<'_> {
    pub(in crate::project::generate) fn units(&self, id: TargetId) -> Result<Rc<[Unit]>> {
        self.sources.units.get(self.model, id, || {
            let sources = self.sources(id)?;
            let compiled = sources.files.iter().filter(|source| !source.language.is_empty());
            let unit = |source: &Source| Unit {
                source: source.clone(),
                object: Value::EMPTY,
                content: None,
            };
            let mut units = self.unite(id, compiled.map(unit).collect())?;
            let folder = self.object_folder(id);
            let mut naming = (Value::EMPTY, Value::EMPTY, false);
            for Unit { source, object, .. } in &mut units {
                if naming.0 != source.language {
                    let (suffix, replaces) = self.object_suffix(id, &source.language)?;
                    naming = (source.language.clone(), suffix, replaces);
                }
                let properties = self.source_properties(id, &source.path);
                let name = self.object_name(id, &source.path, properties, &folder)?;
                let (name, suffix) = match naming.2 {
                    _ if properties.is_some_and(|it| it.is_on("KEEP_EXTENSION")) => {
                        (&name[..], &b""[..])
                    }
                    true => (pure_path::without_extension(&name, Dot::Last), &naming.1[..]),
                    false => (&name[..], &naming.1[..]),
                };
                *object = [&folder[..], b"/", name, suffix].concat().into();
            }
            Ok(units)
        })
    }

    /// Those of its own sources.
    pub fn objects(&self, id: TargetId) -> Result<Vec<Value>> {
        if self.model[id].is_imported() {
            return Ok(list::split(&self.imported(id, "IMPORTED_OBJECTS").unwrap_or_default()));
        }
        Ok(self.units(id)?.iter().map(|unit| unit.object.clone()).collect())
    }

    pub(in crate::project::generate) fn objects_of_sources(
        &self,
        id: TargetId,
        names: &[Value],
    ) -> Result<Vec<Value>> {
        let (target, units) = (&self.model[id], self.units(id)?);
        let object = |name: &Value| {
            let path = self.cx.source_path(target.directory, name);
            match units.iter().find(|unit| unit.source.path == path) {
                Some(unit) => Ok(unit.object.clone()),
                None => bail!("`{}` compiles no source {path}", target.name),
            }
        };
        names.iter().map(object).collect()
    }

    /// nvcc's flag and the suffix, for a target whose CUDA sources do not become objects.
    pub(in crate::project::generate) fn cuda_stage(
        &self,
        id: TargetId,
    ) -> Result<Option<(&'static str, &'static str)>> {
        let mut wanted =
            CUDA_STAGES.iter().filter(|(name, ..)| self.model[id].properties.is_on(name));
        match (wanted.next(), wanted.next()) {
            (Some((one, ..)), Some((other, ..))) => bail!("{one} and {other} exclude each other"),
            (first, _) => Ok(first.map(|(_, flag, suffix)| (*flag, *suffix))),
        }
    }

    /// The suffix, and whether it takes the place of the source's.
    fn object_suffix(&self, id: TargetId, language: &Value) -> Result<(Value, bool)> {
        if let Some((_, suffix)) = self.cuda_stage(id)?.filter(|_| language == "CUDA") {
            return Ok((suffix.into(), true));
        }
        let (directory, name) =
            (self.model[id].directory, format!("CMAKE_{language}_OUTPUT_EXTENSION"));
        let replaces = self.is_on(directory, format!("{name}_REPLACE"));
        let suffix = self.variable(directory, name);
        Ok((if suffix.is_empty() { ".o".into() } else { suffix }, replaces))
    }

    fn object_name(
        &self,
        id: TargetId,
        source: &Value,
        properties: Option<&Traced>,
        object_folder: &Value,
    ) -> Result<Value> {
        if let Some([entry]) = properties.map(|it| it.entries("OBJECT_NAME")) {
            let name = self.evaluate(&entry.value, entry.place, &self.scope(id))?;
            if !name.is_empty() {
                let path = paths::absolute(&name, object_folder);
                if !is_within(&path, object_folder) {
                    bail!("the OBJECT_NAME `{name}` leaves the folder of the target's objects");
                }
                return Ok(path.slice(object_folder.len() + 1..path.len()));
            }
        }
        if is_within(source, object_folder) {
            return Ok(source.slice(object_folder.len() + 1..source.len()));
        }
        let directory = self.model[id].directory;
        let folders = self.cx.directory(directory);
        let ways =
            [&folders.source_dir, &folders.binary_dir].map(|it| self.way_to(directory, it, source));
        // A way down is better than a way up, and that is better than an absolute path.
        let rank = |way: &&Value| (way.starts_with(b"/"), way.starts_with(b"."), way.len());
        let way = ways.iter().min_by_key(rank).unwrap_or(source);
        let name = pure_path::relative_part(way);
        if name.find_byteset(": ").is_none() && !name.starts_with(b"../") {
            return Ok(name.into());
        }
        Ok(name.replace(":", "_").replace("../", "__/").replace(" ", "_").into())
    }

    /// A relative path if both lie in the source tree or both in the build tree, or else `path`.
    fn way_to(&self, directory: DirectoryId, from: &Value, path: &Value) -> Value {
        if is_within(path, from) && path.len() > from.len() {
            return path.slice(from.len() + 1..path.len());
        }
        let own = self.cx.directory(directory);
        let (mut source_top, mut binary_top) = (&own.source_dir, &own.binary_dir);
        for id in std::iter::successors(own.parent, |id| self.cx.directory(*id).parent) {
            let above = self.cx.directory(id);
            if is_within(source_top, &above.source_dir) {
                source_top = &above.source_dir;
            }
            if is_within(binary_top, &above.binary_dir) {
                binary_top = &above.binary_dir;
            }
        }
        let holds_both = |top: &Value| is_within(from, top) && is_within(path, top);
        if holds_both(source_top) || holds_both(binary_top) {
            return disk::relative(from, path).into();
        }
        path.clone()
    }
}
