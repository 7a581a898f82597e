//! The device link, which joins separately compiled CUDA code.

use rustc_hash::FxHashSet;

use super::items::Libraries;
use crate::project::generate::compile::{Step, split_options};
use crate::project::generate::shell::{self, Word};
use crate::project::generate::{Generator, rules};
use crate::project::generated::{DeviceLink, Generated};
use crate::project::genex::{Purpose, Usage, marker};
use crate::project::model::{TargetId, TargetKind};
use crate::{Result, bail, value};

const SEPARABLE: &str = "CUDA_SEPARABLE_COMPILATION";
const RESOLVES: &str = "CUDA_RESOLVE_DEVICE_SYMBOLS";

impl Generator<'_> {
    /// nvcc's device link. That for clang is a step of its own, whose object joins `objects`.
    pub(super) fn device_link(
        &self,
        id: TargetId,
        objects: &mut Vec<String>,
        generated: &mut Generated,
    ) -> Result<Option<DeviceLink>> {
        if !self.needs_device_link(id)? {
            return Ok(None);
        }
        generated.warnings.extend(self.linked_twice(id)?);
        let all = self.libraries_of(id, &self.linker_language(id)?.text())?;
        let (words, depends) = self.device_libraries(&all);
        let object = format!("{}/cmake_device_link.o", self.relative(&self.object_folder(id)));
        if !self.is_nvcc(id, "CUDA") {
            let archives = words.into_iter().filter(|word| depends.contains(word));
            let inputs = objects.iter().cloned().chain(archives).collect();
            generated.steps.push(self.clang_device_link(id, inputs, &object)?);
            objects.push(object);
            return Ok(None);
        }
        let mut libraries = shell::texts(&all.search_flags(self, id, "CUDA"));
        libraries.extend(words);
        let command = shell::texts(&self.nvcc_device_link(id)?);
        Ok(Some(DeviceLink { command, object, inputs: objects.clone(), libraries, depends }))
    }

    fn nvcc_device_link(&self, id: TargetId) -> Result<Vec<Word>> {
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
        Ok(command)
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
        Ok(target.properties.is_on(SEPARABLE)
            || self.used_targets(id, Usage::Link)?.iter().any(|used| self.is_unresolved(*used)))
    }

    /// Whether it is an archive that leaves the device link of its code to its users.
    fn is_unresolved(&self, id: TargetId) -> bool {
        let target = &self.model[id];
        target.kind == TargetKind::Static
            && target.properties.is_on(SEPARABLE)
            && !target.properties.is_on(RESOLVES)
    }

    /// A warning for each archive that is device-linked both into this target and into a shared
    /// library that it loads. That library's kernels then fail to launch, and CUDA reports nothing.
    fn linked_twice(&self, id: TargetId) -> Result<Vec<String>> {
        let (used, mut warnings) = (self.used_targets(id, Usage::Link)?, Vec::new());
        for &library in used.iter() {
            let shared = &self.model[library];
            let is_built = shared.kind == TargetKind::Shared && !shared.is_imported();
            if !is_built || !self.needs_device_link(library)? {
                continue;
            }
            let held = self.used_targets(library, Usage::Link)?;
            for &archive in held.iter().filter(|it| self.is_unresolved(**it) && used.contains(it)) {
                let (name, archive_name) = (&self.model[id].name, &self.model[archive].name);
                let handed_on = self.link_interface(library, id, Usage::Link)?;
                let own = self.direct_libraries(id, Usage::Link)?;
                let mut items = own.iter().chain(handed_on.iter());
                let place = items.find(|it| it.target == Some(archive)).map(|it| it.place);
                let place = place.unwrap_or(self.model[id].place);
                warnings.push(format!(
                    "{}:{}: the device code of `{archive_name}` is linked into `{}` and again into \
                     `{name}`, so kernels of the library may silently not run; link `{archive_name}` \
                     only to the library, as PRIVATE",
                    self.cx.files().path(place.file),
                    place.line,
                    shared.name,
                ));
            }
        }
        Ok(warnings)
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

    /// Whether it, or an archive or objects that it links, leaves code for the link to optimize.
    fn has_code_for_lto(&self, id: TargetId) -> Result<bool> {
        let used = self.used_targets(id, Usage::Link)?;
        let is_taken_in = |it: &&TargetId| {
            matches!(self.model[**it].kind, TargetKind::Static | TargetKind::Object)
        };
        for holder in used.iter().filter(is_taken_in).chain([&id]) {
            let has_cuda = *holder == id || self.languages(*holder)?.iter().any(|it| it == "CUDA");
            if has_cuda && self.optimizes_whole_program(*holder, "CUDA")? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Options that are not for the device link alone go to the host compiler.
    fn device_link_flags(&self, id: TargetId) -> Result<Vec<Word>> {
        let target = &self.model[id];
        let mut flags = Vec::new();
        if self.has_code_for_lto(id)? {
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
