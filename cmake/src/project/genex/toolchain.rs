//! Expressions about the build type, the platform, compilers and languages.

use super::Purpose;
use super::evaluate::Evaluation;
use crate::numbers::compare_versions;
use crate::{PolicyState, Result, Value, bail, list};

const LANGUAGES: &[&str] =
    &["C", "CXX", "CUDA", "OBJC", "OBJCXX", "Fortran", "HIP", "ISPC", "SYCL"];
const FACTS: &[&str] =
    &["ID", "VERSION", "FRONTEND_VARIANT", "LINKER_ID", "LINKER_FRONTEND_VARIANT"];

impl Evaluation<'_> {
    pub(super) fn of_toolchain(&mut self, name: &Value, given: &[Value]) -> Result<Option<Value>> {
        Ok(Some(match (&name[..], given) {
            (b"CONFIG" | b"CONFIGURATION", []) => self.build_type(),
            (b"CONFIG", _) => self.is_build_type(given)?.into(),
            (b"PLATFORM_ID", _) => value_or_test(self.variable("CMAKE_SYSTEM_NAME"), given),
            (b"COMPILE_LANGUAGE", _) => value_or_test(self.compile_language(), given),
            (b"LINK_LANGUAGE", _) => value_or_test(self.link_language(name)?, given),
            (b"COMPILE_LANG_AND_ID" | b"LINK_LANG_AND_ID", [wanted, ids @ ..])
                if !ids.is_empty() =>
            {
                let is_link = name.starts_with(b"LINK");
                let language =
                    if is_link { self.link_language(name)? } else { self.compile_language() };
                let id = self.variable(&format!("CMAKE_{language}_COMPILER_ID"));
                (language == *wanted && ids.contains(&id)).into()
            }
            (b"COMPILE_FEATURES", [_, ..]) => {
                let (head, mut has_all) = (self.head(name)?, true);
                for feature in given.iter().flat_map(list::values) {
                    has_all &= self.targets.has_feature(head, &feature)?;
                }
                has_all.into()
            }
            _ => return Ok(self.of_compiler(name, given)),
        }))
    }

    fn of_compiler(&mut self, name: &Value, given: &[Value]) -> Option<Value> {
        let name = name.text();
        let (language, fact) = name.split_once("_COMPILER_")?;
        if !LANGUAGES.contains(&language) || !FACTS.contains(&fact) {
            return None;
        }
        let value = self.variable(&format!("CMAKE_{name}"));
        Some(match given {
            [wanted] if fact == "VERSION" && !value.is_empty() => {
                compare_versions(&value, wanted).is_eq().into()
            }
            _ => value_or_test(value, given),
        })
    }

    fn variable(&mut self, name: &str) -> Value {
        // The folder of another target may have other languages enabled.
        self.depends_on_head = true;
        let value = self.targets.cx().directory_variable(self.scope.directory, name);
        value.cloned().unwrap_or_default()
    }

    fn compile_language(&mut self) -> Value {
        self.depends_on_head = true;
        self.scope.language.clone()
    }

    fn link_language(&mut self, name: &Value) -> Result<Value> {
        let head = self.head(name)?;
        if self.scope.purpose == Purpose::Other {
            bail!("$<{name}> may only be among the libraries and link settings of a target");
        }
        Ok(match self.scope.purpose {
            Purpose::DeviceLink => "CUDA".into(),
            _ => self.targets.known_linker_language(head),
        })
    }

    fn build_type(&mut self) -> Value {
        self.depends_on_head |= !self.targets.has_one_build_type();
        self.targets.build_type(self.scope.directory)
    }

    fn is_build_type(&mut self, names: &[Value]) -> Result<bool> {
        if !names[0].iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_') {
            bail!("`{}` cannot be the name of a build type", names[0]);
        }
        let (cx, own) = (self.targets.cx(), self.build_type());
        let is_named = |kind: &[u8]| names.iter().any(|name| name.eq_ignore_ascii_case(kind));
        let owner = self.scope.owner.map(|id| &cx.model()[id]).filter(|it| it.is_imported());
        let Some(owner) = owner else { return Ok(is_named(&own)) };
        let chosen = owner.imported_suffix(&own).unwrap_or_default();
        let mapping = format!("MAP_IMPORTED_CONFIG_{}", own.text().to_uppercase());
        let is_old = cx.directory(owner.directory).policies.get(199) != PolicyState::New;
        let mapped = owner.properties.get(mapping).filter(|_| is_old).unwrap_or_default();
        Ok(is_named(&own)
            || chosen.strip_prefix('_').is_some_and(|kind| is_named(kind.as_bytes()))
            || list::items(&mapped).any(|kind| is_named(&kind)))
    }
}

/// The value itself, or whether it is among the arguments if there are any.
fn value_or_test(value: Value, given: &[Value]) -> Value {
    if given.is_empty() { value } else { given.contains(&value).into() }
}
