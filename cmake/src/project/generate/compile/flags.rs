//! The flags that follow from variables and from a target's properties.

use crate::command_line::Leniency;
use crate::project::generate::Generator;
use crate::project::generate::properties::POSITION_INDEPENDENT;
use crate::project::generate::shell::{self, Word};
use crate::project::generate::usage::Requirement;
use crate::project::genex::Evaluation;
use crate::project::model::{TargetId, TargetKind};
use crate::{Error, Result, bail, value, words};

const IPO: &str = "INTERPROCEDURAL_OPTIMIZATION";

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Compile,
    Link,
}

impl Generator<'_> {
    pub(super) fn target_flags(
        &self,
        within: &mut Evaluation,
        id: TargetId,
        language: &str,
    ) -> Result<Vec<Word>> {
        let target = &self.model[id];
        let (directory, properties) = (target.directory, &target.properties);
        let option = |name: &str, property: &str| {
            let name = format!("CMAKE_{language}_COMPILE_OPTIONS_{name}");
            self.variable_words(directory, &name, self.place_of(id, property))
        };
        let mut flags = self.language_flags(id, language, Step::Compile)?;
        if language == "Fortran" {
            flags.extend(self.module_folder_flag(id)?);
        }
        if self.position_independence(id)? == Some(true) {
            let for_program = Some(option("PIE", POSITION_INDEPENDENT));
            let for_program =
                for_program.filter(|it| !it.is_empty() && target.kind == TargetKind::Executable);
            flags.extend(for_program.unwrap_or_else(|| option("PIC", POSITION_INDEPENDENT)));
        }
        flags.extend(self.visibility_flags(id, language)?);
        if language == "CXX" && properties.is_on("VISIBILITY_INLINES_HIDDEN") {
            flags.extend(option("VISIBILITY_INLINES_HIDDEN", "VISIBILITY_INLINES_HIDDEN"));
        }
        if let Some(colour) = self.cx.directory_variable(directory, "CMAKE_COLOR_DIAGNOSTICS") {
            let name =
                if value::is_on(colour) { "COLOR_DIAGNOSTICS" } else { "COLOR_DIAGNOSTICS_OFF" };
            flags.extend(option(name, name));
        }
        for entry in &self.model.folder(directory).flags {
            flags.extend(shell::split_from_ninja(&entry.value, entry.place));
        }
        if let Some(text) = properties.get("COMPILE_FLAGS") {
            flags.extend(shell::split_from_ninja(&text, self.place_of(id, "COMPILE_FLAGS")));
        }
        flags.extend(split_options(self.required(within, id, Requirement::Options)?));
        let is_lenient = self.cx.existing_state::<Leniency>().is_some_and(|it| it.when_compiling);
        if properties.is_on("COMPILE_WARNING_AS_ERROR") && !is_lenient {
            flags.extend(option("WARNING_AS_ERROR", "COMPILE_WARNING_AS_ERROR"));
        }
        Ok(flags)
    }

    pub(in crate::project::generate) fn visibility_flags(
        &self,
        id: TargetId,
        language: &str,
    ) -> Result<Vec<Word>> {
        let (target, preset) = (&self.model[id], format!("{language}_VISIBILITY_PRESET"));
        let Some(visibility) = target.properties.filled(&preset) else { return Ok(Vec::new()) };
        if !matches!(&visibility[..], b"default" | b"hidden" | b"protected" | b"internal") {
            bail!("{preset} is default, hidden, protected or internal, not `{visibility}`");
        }
        let name = format!("CMAKE_{language}_COMPILE_OPTIONS_VISIBILITY");
        let start = self.variable_words(target.directory, &name, self.place_of(id, &preset));
        Ok(start.iter().map(|it| Word::new(&visibility, it.place).after(&it.text)).collect())
    }

    /// Those that the compiler gets both when it compiles and when it links.
    pub(in crate::project::generate) fn language_flags(
        &self,
        id: TargetId,
        language: &str,
        step: Step,
    ) -> Result<Vec<Word>> {
        let directory = self.model[id].directory;
        let mut flags = Vec::new();
        for name in self.with_build_type(directory, &format!("CMAKE_{language}_FLAGS")) {
            let place = self.variable_place(directory, &name);
            flags.extend(shell::split_from_ninja(&self.variable(directory, name), place));
        }
        if step == Step::Compile {
            flags.extend(self.standard_flags(id, language)?);
        }
        let is_whole_program = self.optimizes_whole_program(id, language)?;
        flags.extend(self.architecture_flags(id, language, step)?);
        if is_whole_program {
            let name = format!("CMAKE_{language}_COMPILE_OPTIONS_IPO");
            flags.extend(self.variable_words(directory, &name, self.place_of(id, IPO)));
        }
        Ok(flags)
    }

    /// A variable such as `CMAKE_EXE_LINKER_FLAGS`, and then that of the build type.
    pub(in crate::project::generate) fn flags_of_build_type(
        &self,
        id: TargetId,
        variable: &str,
    ) -> Vec<Word> {
        let directory = self.model[id].directory;
        let names = self.with_build_type(directory, variable);
        names.iter().flat_map(|name| self.variable_flags(directory, name)).collect()
    }

    /// A property that holds text for the shell.
    pub(in crate::project::generate) fn property_flags(
        &self,
        id: TargetId,
        name: &str,
    ) -> Vec<Word> {
        shell::split(
            &self.model[id].properties.get(name).unwrap_or_default(),
            self.place_of(id, name),
        )
    }

    pub(in crate::project::generate) fn optimizes_whole_program(
        &self,
        id: TargetId,
        language: &str,
    ) -> Result<bool> {
        let target = &self.model[id];
        let names = self.with_build_type(target.directory, IPO);
        let wanted = names.iter().rev().find_map(|name| target.properties.get(name));
        let can = matches!(language, "C" | "CXX" | "CUDA" | "Fortran") && target.is_new(69);
        if !can || !wanted.is_some_and(|it| value::is_on(&it)) {
            return Ok(false);
        }
        let has = |name: &str| {
            self.cx
                .directory_variable(target.directory, format!("CMAKE_{language}_{name}"))
                .is_some()
        };
        if !has("COMPILE_OPTIONS_IPO") && !has("DEVICE_LINK_OPTIONS_IPO") {
            let error = Error::new(format!("{IPO} is not supported with this {language} compiler"));
            return Err(self.at(error, self.place_of(id, IPO)));
        }
        Ok(true)
    }
}

/// Each `SHELL:` option as its words.
pub fn split_options(options: Vec<Word>) -> Vec<Word> {
    let mut split = Vec::with_capacity(options.len());
    for option in options {
        match option.text.strip_prefix(b"SHELL:") {
            Some(line) => split
                .extend(words::split_unix(line).into_iter().map(|it| Word::new(it, option.place))),
            None => split.push(option),
        }
    }
    split
}
