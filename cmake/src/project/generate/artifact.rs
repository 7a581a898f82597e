//! The names and places of libraries and programs.

use std::rc::Rc;

use super::{Artifact, Generator};
use crate::project::genex::has_expression;
use crate::project::model::{TargetId, TargetKind};
use crate::{Error, Result, Value, paths, pure_path};

impl Generator<'_> {
    pub fn artifact(&self, id: TargetId) -> Result<Rc<Artifact>> {
        self.artifacts.get(self.model, id, || {
            if self.model[id].is_imported() { self.imported_file(id) } else { self.built_file(id) }
        })
    }

    /// Where its objects go.
    pub fn object_folder(&self, id: TargetId) -> Value {
        let target = &self.model[id];
        let folder = &self.cx.directory(target.directory).binary_dir;
        [&folder[..], b"/CMakeFiles/", &target.name, b".dir"].concat().into()
    }

    /// A property such as `IMPORTED_LOCATION`, for the build type.
    pub(super) fn imported(&self, id: TargetId, property: &str) -> Option<Value> {
        let target = &self.model[id];
        target.imported(property, &self.build_type(target.directory))
    }

    /// Whether it is imported, and has only a file to link, as the driver in a CUDA toolkit has.
    pub(super) fn is_stub(&self, id: TargetId) -> bool {
        let has = |property| self.imported(id, property).is_some_and(|path| !path.is_empty());
        has("IMPORTED_IMPLIB") && !has("IMPORTED_LOCATION")
    }

    fn imported_file(&self, id: TargetId) -> Result<Artifact> {
        let target = &self.model[id];
        // A stub has only a file to link.
        let file = |property| self.imported(id, property).filter(|path| !path.is_empty());
        let path = match file("IMPORTED_LOCATION").or_else(|| file("IMPORTED_IMPLIB")) {
            Some(path) => path,
            None if !target.is_new(111) => format!("{}-NOTFOUND", target.name).into(),
            None => {
                let error =
                    Error::new(format!("the imported target `{}` has no file", target.name));
                let error = error.help("set its IMPORTED_LOCATION, or that of this build type");
                return Err(self.at(error, target.place));
            }
        };
        let name = Value::from(pure_path::file_name(&path));
        Ok(Artifact {
            folder: paths::folder(&path),
            real_name: name.clone(),
            name,
            soname: self.imported(id, "IMPORTED_SONAME").filter(|it| !it.is_empty()),
            ..self.name_parts(id)?
        })
    }

    fn built_file(&self, id: TargetId) -> Result<Artifact> {
        let (target, parts) = (&self.model[id], self.name_parts(id)?);
        let Artifact { prefix, base, postfix, suffix, .. } = &parts;
        let name = Value::from([&prefix[..], base, postfix, suffix].concat());
        let versioned = |version: Option<&Value>, glue: &str| match version {
            Some(version) => format!("{name}{glue}{version}").into(),
            None => name.clone(),
        };
        let [version, soversion] = ["VERSION", "SOVERSION"].map(|it| target.properties.filled(it));
        let (version, soversion) = (version.as_ref(), soversion.as_ref());
        let has_soname = target.kind == TargetKind::Shared && !target.properties.is_on("NO_SONAME");
        let has_versions = !self.is_on(target.directory, "CMAKE_PLATFORM_NO_VERSIONED_SONAME");
        let (real_name, soname) = match target.kind {
            TargetKind::Executable => (versioned(version, "-"), None),
            _ if has_soname && has_versions => {
                (versioned(version.or(soversion), "."), Some(versioned(soversion.or(version), ".")))
            }
            _ => (name.clone(), has_soname.then(|| name.clone())),
        };
        Ok(Artifact { folder: self.output_folder(id)?, name, real_name, soname, ..parts })
    }

    fn name_parts(&self, id: TargetId) -> Result<Artifact> {
        let target = &self.model[id];
        let stem = match target.kind {
            TargetKind::Executable => "EXECUTABLE",
            TargetKind::Shared => "SHARED_LIBRARY",
            TargetKind::Module => "SHARED_MODULE",
            _ => "STATIC_LIBRARY",
        };
        let affix = |name: &str| match target.properties.get(name) {
            Some(own) => Ok(own),
            None => self.usual_affix(id, &format!("CMAKE_{stem}_{name}")),
        };
        let (kind, build_type) = (output_kind(target.kind), self.build_type(target.directory));
        let build_type = build_type.text().to_uppercase();
        let names = [
            format!("{kind}_OUTPUT_NAME_{build_type}"),
            format!("{kind}_OUTPUT_NAME"),
            format!("OUTPUT_NAME_{build_type}"),
            format!("{build_type}_OUTPUT_NAME"),
            "OUTPUT_NAME".to_owned(),
        ];
        let base = match names.iter().find(|name| target.properties.filled(name).is_some()) {
            Some(name) => self.evaluated(id, name)?.unwrap_or_default(),
            None => target.name.clone(),
        };
        let postfix = self.evaluated(id, &format!("{build_type}_POSTFIX"))?.unwrap_or_default();
        let (prefix, suffix) = (affix("PREFIX")?, affix("SUFFIX")?);
        Ok(Artifact { prefix, base, postfix, suffix, ..Artifact::default() })
    }

    /// A variable such as `CMAKE_EXECUTABLE_SUFFIX`, or that of the language that links.
    fn usual_affix(&self, id: TargetId, variable: &str) -> Result<Value> {
        let target = &self.model[id];
        let of = |language: &Value| {
            self.cx.directory_variable(target.directory, format!("{variable}_{language}"))
        };
        if target.compiles()
            && self.model.languages.iter().any(|language| of(language).is_some())
            && let Some(special) = of(&self.linker_language(id)?)
        {
            return Ok(special.clone());
        }
        Ok(self.variable(target.directory, variable))
    }

    fn output_folder(&self, id: TargetId) -> Result<Value> {
        let target = &self.model[id];
        let property = format!("{}_OUTPUT_DIRECTORY", output_kind(target.kind));
        let names = self.with_build_type(target.directory, &property);
        let folder = match names.iter().rfind(|name| target.properties.has(name)) {
            Some(name) => self.evaluated(id, name)?.unwrap_or_default(),
            None => {
                let is_program = target.kind == TargetKind::Executable;
                let old = if is_program { "EXECUTABLE_OUTPUT_PATH" } else { "LIBRARY_OUTPUT_PATH" };
                Some(self.variable(target.directory, old))
                    .filter(|it| !has_expression(it))
                    .unwrap_or_default()
            }
        };
        Ok(paths::absolute(&folder, &self.cx.directory(target.directory).binary_dir))
    }
}

fn output_kind(kind: TargetKind) -> &'static str {
    match kind {
        TargetKind::Executable => "RUNTIME",
        TargetKind::Shared | TargetKind::Module => "LIBRARY",
        _ => "ARCHIVE",
    }
}
