//! The device link, which joins separately compiled CUDA code.

use rustc_hash::FxHashSet;

use super::items::Libraries;
use crate::project::generate::compile::{Step, split_options};
use crate::project::generate::shell::{self, Word};
use crate::project::generate::{Generator, rules};
use crate::project::generated::DeviceLink;
use crate::project::genex::{Purpose, Usage, marker};
use crate::project::model::{TargetId, TargetKind};
use crate::{Result, bail, value};

const SEPARABLE: &str = "CUDA_SEPARABLE_COMPILATION";
const RESOLVES: &str = "CUDA_RESOLVE_DEVICE_SYMBOLS";

impl Generator<'_> {
    pub(super) fn device_link(
        &self,
        id: TargetId,
        inputs: &[String],
    ) -> Result<Option<DeviceLink>> {
        if !self.needs_device_link(id)? {
            return Ok(None);
        }
        if !self.is_nvcc(id, "CUDA") {
            bail!("the device link of {SEPARABLE} is supported only with nvcc");
        }
        let target = &self.model[id];
        let kind = if target.kind == TargetKind::Executable { "EXECUTABLE" } else { "LIBRARY" };
        let name = format!("CMAKE_CUDA_DEVICE_LINK_{kind}");
        let [line] = &self.rule(target.directory, &name)?[..] else {
            bail!("a {name} of several commands is not supported")
        };
        let mut flags = self.language_flags(id, "CUDA", Step::Link)?;
        flags.extend(self.visibility_flags(id, "CUDA")?);
        let values: [(&str, &[Word]); 3] = [
            ("CMAKE_CUDA_COMPILER", &self.compiler(target.directory, "CUDA", "LINK")),
            ("LANGUAGE_COMPILE_FLAGS", &flags),
            ("LINK_FLAGS", &self.device_link_flags(id)?),
        ];
        let mut command = self.expand(target.directory, line, &values);
        for placeholders in [&["<OBJECTS>"][..], &["-o", "<TARGET>"], &["<LINK_LIBRARIES>"]] {
            rules::remove(&mut command, placeholders);
        }
        rules::check_filled(&command, &name)?;
        let language = self.linker_language(id)?;
        let all = self.libraries_of(id, &language.text())?;
        let mut libraries = shell::texts(&all.search_flags(self, id, "CUDA"));
        let (words, depends) = self.device_libraries(&all);
        libraries.extend(words);
        let object = format!("{}/cmake_device_link.o", self.relative(&self.object_folder(id)));
        Ok(Some(DeviceLink {
            command: shell::texts(&command),
            object,
            inputs: inputs.to_vec(),
            libraries,
            depends,
        }))
    }

    fn needs_device_link(&self, id: TargetId) -> Result<bool> {
        let target = &self.model[id];
        if !self.is_on(target.directory, "CMAKE_CUDA_COMPILER_HAS_DEVICE_LINK_PHASE") {
            return Ok(false);
        }
        if let Some(wish) = target.properties.get(RESOLVES) {
            return Ok(value::is_on(&wish));
        }
        if !target.kind.is_linked() || !self.linked_languages(id)?.contains(&b"CUDA"[..]) {
            return Ok(false);
        }
        let is_unresolved = |used: &TargetId| {
            let used = &self.model[*used];
            used.kind == TargetKind::Static
                && used.properties.is_on(SEPARABLE)
                && !used.properties.is_on(RESOLVES)
        };
        Ok(target.properties.is_on(SEPARABLE)
            || self.used_targets(id, Usage::Link)?.iter().any(is_unresolved))
    }

    /// The words for what may hold device code, and the files among them.
    fn device_libraries(&self, all: &Libraries) -> (Vec<String>, Vec<String>) {
        let is_resolved = |id: TargetId| self.model[id].properties.is_on(RESOLVES);
        let files = all.files.iter().filter(|file| !file.target.is_some_and(is_resolved));
        let files = files
            .map(|file| file.path.clone())
            .filter(|it| it.ends_with(".a") || it.ends_with(".o"));
        let (files, mut seen): (Vec<String>, _) = (files.collect(), FxHashSet::default());
        let mut words = shell::texts(&all.words);
        words.retain(|word| {
            let is_flag = ["-l", "-L", "--library"].iter().any(|start| word.starts_with(start));
            is_flag || files.contains(word) && seen.insert(word.clone())
        });
        (words, files)
    }

    /// Options that are not for the device link alone go to the host compiler.
    fn device_link_flags(&self, id: TargetId) -> Result<Vec<Word>> {
        let target = &self.model[id];
        let mut flags = Vec::new();
        if self.optimizes_whole_program(id, "CUDA")? {
            flags = self.variable_flags(target.directory, "CMAKE_CUDA_DEVICE_LINK_OPTIONS_IPO");
        }
        if !target.is_new(105) {
            return Ok(flags);
        }
        let (mut is_for_device, mut seen) = (false, FxHashSet::default());
        for option in self.link_options(id, Purpose::DeviceLink)? {
            if option.text == marker::DEVICE || option.text == marker::DEVICE_END {
                is_for_device = option.text == marker::DEVICE;
            } else if seen.insert(option.text.clone()) {
                let (place, is_for_linker) = (option.place, option.text.starts_with(b"LINKER:"));
                let words = split_options(vec![option]);
                if is_for_device || is_for_linker {
                    flags.extend(self.hand_on(
                        id,
                        "LINKER:",
                        "CMAKE_CUDA_DEVICE_LINKER_WRAPPER_FLAG",
                        words,
                    )?);
                    continue;
                }
                let parts = words.into_iter().map(|word| word.text).collect();
                let wrapped = self.wrap(id, "CMAKE_CUDA_DEVICE_COMPILER_WRAPPER_FLAG", parts);
                flags.extend(wrapped.into_iter().map(|text| Word::new(text, place)));
            }
        }
        Ok(flags)
    }
}
