//! Language standards: the one that a target needs, and the flag that gives it.

use crate::project::generate::Generator;
use crate::project::generate::shell::Word;
use crate::project::generate::usage::Requirement;
use crate::project::model::TargetId;
use crate::{Error, Place, PolicyState, Result, Value, bail, list, value};

/// From the oldest.
fn levels(language: &str) -> &'static [&'static str] {
    match language {
        "C" => &["90", "99", "11", "17", "23"],
        "CUDA" => &["03", "11", "14", "17", "20", "23", "26"],
        "CXX" | "HIP" => &["98", "11", "14", "17", "20", "23", "26"],
        _ => &[],
    }
}

/// The position among the levels. C++98 and C++03 count as one.
fn level(language: &str, name: &Value) -> Option<usize> {
    let is_first = language != "C" && (name == "98" || name == "03");
    levels(language).iter().position(|known| is_first || name == known)
}

fn language_of(feature: &Value) -> Result<&'static str> {
    match feature.split(|byte| *byte == b'_').next() {
        Some(b"c") => Ok("C"),
        Some(b"cxx") => Ok("CXX"),
        Some(b"cuda") => Ok("CUDA"),
        Some(b"hip") => Ok("HIP"),
        _ => bail!("`{feature}` is not a compile feature"),
    }
}

impl Generator<'_> {
    pub(super) fn standard_flags(&self, id: TargetId, language: &str) -> Result<Vec<Word>> {
        let target = &self.model[id];
        let variable =
            |name: &str| self.variable(target.directory, format!("CMAKE_{language}{name}"));
        let Some(usual) = level(language, &variable("_STANDARD_DEFAULT")) else {
            return Ok(Vec::new());
        };
        let is_new = self.cx.directory(target.directory).policies.get(128) == PolicyState::New;
        let usually_extends = value::is_on(&variable("_EXTENSIONS_DEFAULT"));
        let extends = match self.language_property(id, language, "EXTENSIONS") {
            Some(wanted) => value::is_on(&wanted),
            None => usually_extends || !is_new,
        };
        let kind = if extends { "EXTENSION" } else { "STANDARD" };
        let option = |level: usize| {
            format!("CMAKE_{language}{}_{kind}_COMPILE_OPTION", levels(language)[level])
        };
        let exists =
            |level: &usize| self.cx.directory_variable(target.directory, option(*level)).is_some();
        let is_usual_mode = extends == usually_extends;
        let is_required = self
            .language_property(id, language, "STANDARD_REQUIRED")
            .is_some_and(|it| value::is_on(&it));
        let (wanted, place) = self.standard(id, language)?;
        let chosen = match wanted {
            None => Some(usual).filter(|_| is_new && !is_usual_mode),
            Some(wanted) if is_required && !exists(&wanted) => {
                let (name, standard) = (&target.name, levels(language)[wanted]);
                let error = Error::new(format!(
                    "`{name}` needs {language} {standard}, which this compiler lacks"
                ));
                return Err(self.at(error, place));
            }
            Some(wanted) if is_required || wanted < usual => Some(wanted),
            Some(wanted) if wanted == usual => Some(usual).filter(|_| !is_new || !is_usual_mode),
            Some(wanted) if is_new && !is_usual_mode => (usual..=wanted).rfind(exists),
            Some(wanted) => (usual + 1..=wanted).rfind(exists),
        };
        Ok(chosen
            .map(|it| self.variable_words(target.directory, &option(it), place))
            .unwrap_or_default())
    }

    /// Whether its C++ is new enough for modules.
    pub(in crate::project::generate) fn may_have_modules(&self, id: TargetId) -> Result<bool> {
        let usual = self.variable(self.model[id].directory, "CMAKE_CXX_STANDARD_DEFAULT");
        Ok(self.standard(id, "CXX")?.0.or(level("CXX", &usual)) >= level("CXX", &"20".into()))
    }

    /// CUDA and HIP take what they are not given from C++.
    fn language_property(&self, id: TargetId, language: &str, name: &str) -> Option<Value> {
        let of = |language: &str| self.model[id].properties.get(format!("{language}_{name}"));
        of(language).or_else(|| of("CXX").filter(|_| matches!(language, "CUDA" | "HIP")))
    }

    /// The level that its property and its features ask for, and the line that does.
    fn standard(&self, id: TargetId, language: &str) -> Result<(Option<usize>, Place)> {
        let (target, property) = (&self.model[id], format!("{language}_STANDARD"));
        let usual = |language: &str| {
            level(
                language,
                &self.variable(target.directory, format!("CMAKE_{language}_STANDARD_DEFAULT")),
            )
        };
        let (mut wanted, mut place) = (None, self.place_of(id, &property));
        if let Some(name) = target.properties.filled(&property) {
            let error = || Error::new(format!("`{name}` is not a standard of {language}"));
            let error = || self.at(error().suggest(&name, levels(language).iter().copied()), place);
            wanted = Some(level(language, &name).ok_or_else(error)?);
        }
        for feature in
            self.required(&mut self.evaluation(self.scope(id)), id, Requirement::Features)?
        {
            let at = |error| self.at(error, feature.place);
            if language_of(&feature.text).map_err(at)? != language {
                continue;
            }
            let Some(needed) = self.level_of_feature(id, language, &feature.text) else {
                let (name, feature) = (&target.name, &feature.text);
                return Err(at(Error::new(format!(
                    "`{name}` needs {feature}, which this compiler lacks"
                ))));
            };
            if Some(needed) > wanted.or(usual(language)) {
                (wanted, place) = (Some(needed), feature.place);
            }
        }
        if wanted.is_none() && matches!(language, "CUDA" | "HIP") && usual("CXX").is_some() {
            let (of_cxx, place) = self.standard(id, "CXX")?;
            return Ok((of_cxx.or(usual("CXX")), place));
        }
        Ok((wanted, place))
    }

    /// The level that brings the feature, if the compiler has it.
    fn level_of_feature(&self, id: TargetId, language: &str, feature: &Value) -> Option<usize> {
        let lists = |level: &str| {
            let name = format!("CMAKE_{language}{level}_COMPILE_FEATURES");
            list::contains(&self.variable(self.model[id].directory, name), feature)
        };
        lists("").then(|| levels(language).iter().position(|level| lists(level)).unwrap_or(0))
    }

    /// `$<COMPILE_FEATURES>`.
    pub(in crate::project::generate) fn is_feature_available(
        &self,
        id: TargetId,
        feature: &Value,
    ) -> Result<bool> {
        let language = language_of(feature)?;
        let Some(needed) = self.level_of_feature(id, language, feature) else { return Ok(false) };
        let target = &self.model[id];
        let usual = self.variable(target.directory, format!("CMAKE_{language}_STANDARD_DEFAULT"));
        // Libraries may be chosen by this answer, so only the target's own settings count.
        let mut has = level(
            language,
            &target.properties.filled(format!("{language}_STANDARD")).unwrap_or(usual),
        );
        for own in list::values(&target.properties.get("COMPILE_FEATURES").unwrap_or_default()) {
            has = has.max(self.level_of_feature(id, language, &own));
        }
        Ok(has >= Some(needed))
    }
}
