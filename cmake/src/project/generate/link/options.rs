//! The flags of a link that name no library.

use crate::command_line::Leniency;
use crate::project::generate::Generator;
use crate::project::generate::compile::split_options;
use crate::project::generate::properties::POSITION_INDEPENDENT;
use crate::project::generate::shell::Word;
use crate::project::generate::usage::Requirement;
use crate::project::genex::{Purpose, Scope};
use crate::project::model::{TargetId, TargetKind};
use crate::{Error, Result, Value, bail, list, value, words};

impl Generator<'_> {
    /// `<LINK_FLAGS>`.
    pub(super) fn link_flags(&self, id: TargetId, language: &str) -> Result<Vec<Word>> {
        let target = &self.model[id];
        let (directory, properties) = (target.directory, &target.properties);
        let is_program = target.kind == TargetKind::Executable;
        let variable = |name: String| self.variable_flags(directory, &name);
        let option = |name: &str, property: &str| {
            let words = self.variable_words(
                directory,
                &format!("CMAKE_{language}_{name}"),
                self.place_of(id, property),
            );
            self.for_linker(id, language, words)
        };
        let (stem, kind) = match target.kind {
            TargetKind::Executable => ("", "EXE"),
            TargetKind::Shared => ("SHARED_LIBRARY", "SHARED"),
            _ => ("SHARED_MODULE", "MODULE"),
        };
        let mut flags = Vec::new();
        if !is_program {
            flags = variable(format!("CMAKE_{stem}_CREATE_{language}_FLAGS"));
        }
        flags.extend(self.flags_of_build_type(id, &format!("CMAKE_{kind}_LINKER_FLAGS")));
        if target.is_new(210) {
            flags.extend(self.flags_of_build_type(id, &format!("CMAKE_{language}_LINK_FLAGS")));
        } else if is_program {
            flags.splice(..0, variable(format!("CMAKE_{language}_LINK_FLAGS")));
        }
        if target.is_new(181) {
            flags = self.for_linker(id, language, flags)?;
        }
        if is_program && target.is_linkable() {
            flags.extend(variable(format!("CMAKE_EXE_EXPORTS_{language}_FLAG")));
            flags.extend(variable(format!("CMAKE_SHARED_LIBRARY_LINK_{language}_FLAGS")));
        }
        for name in self.with_build_type(directory, "LINK_FLAGS") {
            flags.extend(self.property_flags(id, &name));
        }
        let options = split_options(self.link_options(id, Purpose::HostLink)?);
        flags.extend(self.for_linker(id, language, options)?);
        if let Some(kind) = self.linker_type(id, language)? {
            flags.extend(option(&format!("USING_LINKER_{kind}"), "LINKER_TYPE")?);
        }
        if is_program
            && target.is_new(83)
            && let Some(is_on) = self.position_independence(id)?
        {
            let mode = if is_on { "PIE" } else { "NO_PIE" };
            if !value::is_off(
                &self.variable(directory, format!("CMAKE_{language}_LINK_{mode}_SUPPORTED")),
            ) {
                flags.extend(option(&format!("LINK_OPTIONS_{mode}"), POSITION_INDEPENDENT)?);
            }
        }
        if self.optimizes_whole_program(id, language)? {
            flags.extend(option("LINK_OPTIONS_IPO", "INTERPROCEDURAL_OPTIMIZATION")?);
        }
        let is_lenient = self.cx.existing_state::<Leniency>().is_some_and(|it| it.when_linking);
        if let Some(wish) = properties.get("LINK_WARNING_AS_ERROR").filter(|_| !is_lenient) {
            let wants = |tool: &[u8]| value::is_on(&wish) || list::contains(&wish, tool);
            for (tool, name) in [("DRIVER", "COMPILE"), ("LINKER", "LINK")] {
                if wants(tool.as_bytes()) {
                    flags.extend(option(
                        &format!("{name}_OPTIONS_WARNING_AS_ERROR"),
                        "LINK_WARNING_AS_ERROR",
                    )?);
                }
            }
        }
        if properties.is_on("LINK_WHAT_YOU_USE") {
            flags.extend(option("LINK_WHAT_YOU_USE_FLAG", "LINK_WHAT_YOU_USE")?);
        }
        Ok(flags)
    }

    pub(super) fn link_options(&self, id: TargetId, purpose: Purpose) -> Result<Vec<Word>> {
        let mut within = self.evaluation(Scope { purpose, ..self.scope(id) });
        match purpose {
            Purpose::DeviceLink => {
                self.required_with_repeats(&mut within, id, Requirement::LinkOptions)
            }
            _ => self.required(&mut within, id, Requirement::LinkOptions),
        }
    }

    /// `LINKER_TYPE`, unless it is the usual linker.
    pub(super) fn linker_type(&self, id: TargetId, language: &str) -> Result<Option<Value>> {
        let scope = Scope { purpose: Purpose::HostLink, ..self.scope(id) };
        let Some(kind) = self.own_items(scope, id, "LINKER_TYPE")?.pop() else { return Ok(None) };
        let name = format!("CMAKE_{language}_USING_LINKER_{}", kind.text);
        match self.cx.directory_variable(self.model[id].directory, name) {
            Some(_) => Ok(Some(kind.text)),
            None if kind.text == "DEFAULT" || kind.text == "SYSTEM" => Ok(None),
            None => {
                let error = Error::new(format!(
                    "the {language} compiler has no LINKER_TYPE `{}`",
                    kind.text
                ));
                Err(self.at(error, kind.place))
            }
        }
    }

    /// Spells each `LINKER:` option as the compiler hands it to the linker.
    pub(super) fn for_linker(
        &self,
        id: TargetId,
        language: &str,
        options: Vec<Word>,
    ) -> Result<Vec<Word>> {
        self.hand_on(id, "LINKER:", &format!("CMAKE_{language}_LINKER_WRAPPER_FLAG"), options)
    }

    /// Spells each option that has the prefix with the flag in the variable `wrapper`.
    pub(super) fn hand_on(
        &self,
        id: TargetId,
        prefix: &str,
        wrapper: &str,
        options: Vec<Word>,
    ) -> Result<Vec<Word>> {
        let mut spelled = Vec::with_capacity(options.len());
        for option in options {
            let Some(rest) = option.text.strip_prefix(prefix.as_bytes()) else {
                spelled.push(option);
                continue;
            };
            let parts: Vec<Value> = match rest.strip_prefix(b"SHELL:") {
                Some(line) => words::split_unix(line),
                None => rest
                    .split(|byte| *byte == b',')
                    .filter(|it| !it.is_empty())
                    .map(Value::from)
                    .collect(),
            };
            if parts.iter().any(|part| part.starts_with(b"SHELL:")) {
                bail!("SHELL: must come right after {prefix} in `{}`", option.text);
            }
            spelled.extend(
                self.wrap(id, wrapper, parts).into_iter().map(|text| Word { text, ..option }),
            );
        }
        Ok(spelled)
    }

    /// `-Wl,a,b` or `-Xlinker a -Xlinker b`, as that variable and its `_SEP` say.
    pub(super) fn wrap(&self, id: TargetId, wrapper: &str, mut parts: Vec<Value>) -> Vec<Value> {
        let directory = self.model[id].directory;
        let mut flags = list::split(&self.variable(directory, wrapper));
        let separator = self.variable(directory, format!("{wrapper}_SEP"));
        if flags.is_empty() || parts.is_empty() {
            return parts;
        }
        if !separator.is_empty() {
            parts = vec![list::join_with(parts, &separator)];
        }
        let joined = flags.pop().filter(|last| last != " ").unwrap_or_default();
        let spell =
            |part: Value| flags.iter().cloned().chain([list::join_with([&joined, &part], b"")]);
        parts.into_iter().flat_map(spell).collect()
    }
}
