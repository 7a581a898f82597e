//! Precompiled headers.

use super::Settings;
use crate::project::generate::Generator;
use crate::project::generate::shell::Word;
use crate::project::generate::usage::Requirement;
use crate::project::generated::{File, Generated, Source};
use crate::project::model::{TargetId, Traced};
use crate::{Result, bail};

const REUSE: &str = "PRECOMPILE_HEADERS_REUSE_FROM";

/// What a compile gets from a precompiled header.
pub struct Header {
    pub flags: Vec<Word>,
    pub files: Vec<String>,
}

impl Generator<'_> {
    /// Adds the header and its compile, unless they are another target's.
    pub(super) fn add_precompiled(
        &self,
        settings: &Settings,
        generated: &mut Generated,
    ) -> Result<Option<Header>> {
        let (id, language) = (settings.id, settings.language.as_str());
        let (suffix, source_suffix) = match language {
            _ if self.model[id].properties.is_on("DISABLE_PRECOMPILE_HEADERS") => return Ok(None),
            "C" => ("h", "c"),
            "CXX" => ("hxx", "cxx"),
            _ => return Ok(None),
        };
        let maker = self.header_maker(id)?;
        if maker != id && !self.units(maker)?.iter().any(|unit| unit.source.language == language) {
            return Ok(None);
        }
        let headers = self.required(
            &mut self.for_language(maker, language),
            maker,
            Requirement::PrecompiledHeaders,
        )?;
        let Some(place) = headers.first().map(|first| first.place) else { return Ok(None) };
        let target = &self.model[id];
        let header = format!("{}/cmake_pch.{suffix}", self.object_folder(maker));
        let compiled =
            format!("{header}{}", self.variable(target.directory, "CMAKE_PCH_EXTENSION"));
        let flags = |names: &[(&str, bool)]| {
            let mut words = Vec::new();
            for (name, _) in names.iter().filter(|(_, is_wanted)| *is_wanted) {
                let name = format!("CMAKE_{language}_COMPILE_OPTIONS_{name}");
                for word in self.variable_words(target.directory, &name, place) {
                    let text = word
                        .text
                        .text()
                        .replace("<PCH_HEADER>", &header)
                        .replace("<PCH_FILE>", &compiled);
                    words.push(Word::new(text, place));
                }
            }
            words
        };
        let warns = ("INVALID_PCH", target.properties.is_on("PCH_WARN_INVALID"));
        let [header_file, object] = [&header, &compiled].map(|path| self.relative(path.as_bytes()));
        if maker == id {
            let source = format!("{header}.{source_suffix}");
            let content = self.header_text(id, &headers).into_bytes();
            generated.files.push(File { path: header_file.clone(), place, content, mode: None });
            let path = self.relative(source.as_bytes());
            generated.files.push(File { path, place, content: Vec::new(), mode: None });

            let instantiates = target.properties.is_on("PCH_INSTANTIATE_TEMPLATES");
            let flags =
                flags(&[warns, ("INSTANTIATE_TEMPLATES_PCH", instantiates), ("CREATE_PCH", true)]);
            let making = Header { flags, files: vec![header_file.clone()] };
            let source =
                Source { path: source, object: object.clone(), further_outputs: Vec::new() };
            let mut compiles =
                self.compiles(settings, &Traced::default(), Some(&making), vec![source])?;
            let pool = target.properties.filled("JOB_POOL_PRECOMPILE_HEADER");
            compiles.pool = pool.map(|pool| pool.to_string()).or(compiles.pool);
            self.add_with_linters(id, compiles, generated)?;
        }
        Ok(Some(Header {
            flags: flags(&[warns, ("USE_PCH", true)]),
            files: vec![header_file, object],
        }))
    }

    /// The target whose header this one uses.
    fn header_maker(&self, id: TargetId) -> Result<TargetId> {
        let mut maker = id;
        for _ in &self.model.targets {
            let target = &self.model[maker];
            let Some(name) = target.properties.filled(REUSE) else { return Ok(maker) };
            let missing = || {
                self.at(
                    self.model.no_such_target(target.directory, &name),
                    self.place_of(maker, REUSE),
                )
            };
            maker = self.model.find(target.directory, &name).ok_or_else(missing)?;
        }
        bail!("targets reuse their precompiled headers from each other")
    }

    fn header_text(&self, id: TargetId, headers: &[Word]) -> String {
        let variable = |name| self.variable(self.model[id].directory, name);
        let mut text = format!("{}\n", variable("CMAKE_PCH_PROLOGUE"));
        for Word { text: name, .. } in headers {
            text += &match name.first() {
                Some(b'<' | b'"') => format!("#include {name}\n"),
                _ => format!("#include \"{name}\"\n"),
            };
        }
        text + &format!("{}\n", variable("CMAKE_PCH_EPILOGUE"))
    }
}
