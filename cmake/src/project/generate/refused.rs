//! What a target may ask for, and offconf does not do.

use super::Generator;
use crate::project::model::TargetId;
use crate::{Error, Result, value};

/// Each is refused when it is on, or names a program.
const PROPERTIES: &[&str] = &[
    "AUTOMOC",
    "AUTORCC",
    "AUTOUIC",
    "CXX_MODULE_STD",
    "C_CLANG_TIDY",
    "C_CPPCHECK",
    "C_CPPLINT",
    "C_INCLUDE_WHAT_YOU_USE",
    "CXX_CLANG_TIDY",
    "CXX_CPPCHECK",
    "CXX_CPPLINT",
    "CXX_INCLUDE_WHAT_YOU_USE",
    "C_ICSTAT",
    "CXX_ICSTAT",
    "C_PVS_STUDIO",
    "CXX_PVS_STUDIO",
];

/// These need more than one command for each source.
const LANGUAGES: &[&str] = &["Swift", "Fortran", "ISPC", "CSharp"];

impl Generator<'_> {
    pub(super) fn check_supported(&self, id: TargetId) -> Result<()> {
        let target = &self.model[id];
        if !target.compiles() {
            return Ok(());
        }
        for name in PROPERTIES {
            let only_lints = !name.starts_with("AUTO") && *name != "CXX_MODULE_STD";
            let is_wanted = self.evaluated(id, name)?.is_some_and(|it| !value::is_off(&it));
            if is_wanted && !(only_lints && target.properties.is_on("SKIP_LINTING")) {
                let error =
                    Error::new(format!("{name}, which `{}` has, is not supported", target.name));
                return Err(self.at(
                    error.help(format!("leave it and CMAKE_{name} unset")),
                    self.place_of(id, name),
                ));
            }
        }
        for unit in self.units(id)?.iter() {
            let source = &unit.source;
            if LANGUAGES.iter().any(|language| source.language == *language) {
                let error = Error::new(format!(
                    "{} sources such as {} are not supported",
                    source.language, source.path
                ));
                return Err(self.at(error, source.place));
            }
        }
        Ok(())
    }
}
