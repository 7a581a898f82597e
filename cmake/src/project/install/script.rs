//! `cmake_install.cmake`, which each folder gets. Projects put code of their own into it.

use std::fmt::Write;

use super::rules::{Options, Rule, Rules, What};
use super::text::{HEADER, in_any_case, quote, with_variables};
use crate::project::generate::Generator;
use crate::project::genex::Scope;
use crate::project::model::{TargetId, TargetKind};
use crate::{DirectoryId, Result, Value, list, paths, value};

pub const NAME: &str = "cmake_install.cmake";

struct Writer<'a> {
    generator: &'a Generator<'a>,
    rule: &'a Rule,
    text: &'a mut String,
}

/// Each rule comes with the export files that were made for it.
pub fn text(
    generator: &Generator,
    id: DirectoryId,
    rules: &[(&Rule, Vec<Value>)],
) -> Result<String> {
    let (cx, mut text) = (generator.cx, preamble(generator, id));
    let mut rules = rules.iter().peekable();
    let children = &cx.directory(id).children;
    for at in 0..=children.len() {
        while let Some((rule, exports)) = rules.next_if(|(rule, _)| rule.after_children <= at) {
            let written = Writer { generator, rule, text: &mut text }.rule(exports);
            written.map_err(|error| generator.at(error, rule.place))?;
        }
        let Some(child) = children.get(at).map(|child| cx.directory(*child)) else { break };
        if !child.properties.get("EXCLUDE_FROM_ALL").is_some_and(|it| value::is_on(it)) {
            let script = quote(&paths::absolute(NAME.as_bytes(), &child.binary_dir));
            let _ =
                write!(text, "\nif(NOT CMAKE_INSTALL_LOCAL_ONLY)\n  include({script})\nendif()\n");
        }
    }
    if cx.directory(id).parent.is_none() {
        text += &include_str!("manifest.cmake")
            .replace("@FOLDER@", &quote(&cx.directory(id).binary_dir));
    }
    Ok(text)
}

/// A destination as a script names it.
pub fn under_prefix(destination: &Value) -> Value {
    if destination.starts_with(b"/") {
        destination.clone()
    } else {
        format!("${{CMAKE_INSTALL_PREFIX}}/{destination}").into()
    }
}

fn preamble(generator: &Generator, id: DirectoryId) -> String {
    let variable = |name: &str| generator.variable(id, name);
    let prefix = [variable("CMAKE_STAGING_PREFIX"), variable("CMAKE_INSTALL_PREFIX")]
        .into_iter()
        .find(|it| !it.is_empty());
    let mut text = HEADER.to_owned();
    let mut defaults =
        vec![("CMAKE_INSTALL_PREFIX", prefix.unwrap_or_else(|| "/usr/local".into()))];
    for name in [
        "CMAKE_INSTALL_SO_NO_EXE",
        "CMAKE_CROSSCOMPILING",
        "CMAKE_OBJDUMP",
        "CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS",
    ] {
        defaults
            .extend(generator.cx.directory_variable(id, name).map(|value| (name, value.clone())));
    }
    for (name, value) in defaults {
        let _ = write!(text, "if(NOT DEFINED {name})\n  set({name} {})\nendif()\n", quote(&value));
    }
    text + &include_str!("preamble.cmake")
        .replace("@BUILD_TYPE@", &quote(&generator.build_type(id)))
}

impl Writer<'_> {
    fn rule(&mut self, exports: &[Value]) -> Result<()> {
        let Rule { options, what, .. } = self.rule;
        let mut conditions = Vec::new();
        if let Some(component) = &options.component {
            let unnamed = if options.is_excluded { "" } else { " OR NOT CMAKE_INSTALL_COMPONENT" };
            conditions
                .push(format!("(CMAKE_INSTALL_COMPONENT STREQUAL {}{unnamed})", quote(component)));
        }
        if !options.configurations.is_empty() {
            let names: Vec<_> = options.configurations.iter().map(in_any_case).collect();
            conditions
                .push(format!("CMAKE_INSTALL_CONFIG_NAME MATCHES \"^({})$\"", names.join("|")));
        }
        let _ = write!(
            self.text,
            "\nif({})\n",
            if conditions.is_empty() { "1".to_owned() } else { conditions.join(" AND ") }
        );
        let to = &self.evaluate(&options.destination.clone().unwrap_or_default())?;
        match what {
            What::Code(code) => self.line(self.evaluate_code(code)?),
            What::Script(file) => {
                self.line(format!("include({})", with_variables(&self.evaluate_code(file)?)))
            }
            What::Files { files, are_programs, rename } => {
                let rename = rename.as_ref().map(|name| self.evaluate(name)).transpose()?;
                let rename = rename
                    .map(|name| format!(" RENAME {}", with_variables(&name)))
                    .unwrap_or_default();
                self.copy(
                    to,
                    if *are_programs { "PROGRAM" } else { "FILE" },
                    &self.rule.paths(self.generator, files)?,
                    &rename,
                );
            }
            What::Folders { folders, words } => {
                self.copy(to, "DIRECTORY", &self.rule.paths(self.generator, folders)?, words)
            }
            What::Binary(id) => self.binary(*id, to)?,
            What::NameLink(id) => {
                let artifact = self.generator.artifact(*id)?;
                if artifact.name != artifact.real_name
                    && Some(&artifact.name) != artifact.soname.as_ref()
                {
                    self.copy(to, "SHARED_LIBRARY", &[artifact.path(&artifact.name)], "");
                }
            }
            What::Objects(id) => {
                for (object, below) in installed_objects(self.generator, *id)? {
                    self.copy(
                        &format!("{to}/{}", paths::folder(&below)).into(),
                        "FILE",
                        &[object],
                        "",
                    );
                }
            }
            What::FileSet(id, name) => {
                for (file, below) in self.generator.files_of_set(*id, name)? {
                    let folder = below.path().parent().map(Value::from).unwrap_or_default();
                    self.copy(
                        &format!("{to}/{folder}").trim_end_matches('/').into(),
                        "FILE",
                        &[file],
                        "",
                    );
                }
            }
            What::Export(_) => self.copy(to, "FILE", exports, ""),
            What::Dependencies { set, filters } => self.dependencies(set, filters, to)?,
        }
        self.text.push_str("endif()\n");
        Ok(())
    }

    fn binary(&mut self, id: TargetId, to: &Value) -> Result<()> {
        let (generator, target) = (self.generator, &self.generator.model()[id]);
        let artifact = generator.artifact(id)?;
        let link = match target.kind {
            TargetKind::Executable => Some(&artifact.name),
            _ => artifact.soname.as_ref(),
        };
        let mut files = vec![artifact.file()];
        files.extend(
            link.filter(|name| **name != artifact.real_name).map(|name| artifact.path(name)),
        );
        let kind = match target.kind {
            TargetKind::Executable => "EXECUTABLE",
            TargetKind::Static => "STATIC_LIBRARY",
            TargetKind::Module => "MODULE",
            _ => "SHARED_LIBRARY",
        };
        if !target.kind.is_linked() || target.is_imported() {
            self.copy(to, kind, &files, "");
            return Ok(());
        }
        let installed = format!("\"$ENV{{DESTDIR}}{}/{}\"", under_prefix(to), artifact.real_name);
        let rpaths = generator.rpaths(id)?;
        let (old, new) = (quote(&rpaths.build), quote(&rpaths.install));
        // A copy that has another rpath is removed, since its time would pass it off as current.
        self.line(format!(
            "if(EXISTS {installed})\n    file(RPATH_CHECK FILE {installed} RPATH {new})\n  endif()"
        ));
        self.copy(to, kind, &files, "");
        self.line(format!("if(EXISTS {installed})"));
        if old != new {
            let removes = target.properties.is_on("INSTALL_REMOVE_ENVIRONMENT_RPATH");
            let flag = if removes { " INSTALL_REMOVE_ENVIRONMENT_RPATH" } else { "" };
            self.line(format!(
                "  file(RPATH_CHANGE FILE {installed} OLD_RPATH {old} NEW_RPATH {new}{flag})"
            ));
        }
        let strip = generator.variable(target.directory, "CMAKE_STRIP");
        if !value::is_off(&strip) {
            let command = format!("execute_process(COMMAND {} {installed})", quote(&strip));
            self.line(format!("  if(CMAKE_INSTALL_DO_STRIP)\n      {command}\n    endif()"));
        }
        self.line("endif()");
        Ok(())
    }

    fn dependencies(
        &mut self,
        set: &Value,
        filters: &[(&str, Vec<Value>)],
        to: &Value,
    ) -> Result<()> {
        let (generator, model) = (self.generator, self.generator.model());
        let sets = generator.cx.existing_state::<Rules>().map(|rules| &rules.dependency_sets);
        let members = sets.and_then(|sets| sets.get(set)).map_or(&[][..], Vec::as_slice);
        let mut words = vec!["RESOLVED_DEPENDENCIES_VAR _offconf_libraries".to_owned()];
        for id in members {
            let keyword = match model[*id].kind {
                TargetKind::Executable => "EXECUTABLES",
                TargetKind::Shared => "LIBRARIES",
                TargetKind::Module => "MODULES",
                _ => continue,
            };
            words.push(format!("{keyword} {}", quote(&generator.artifact(*id)?.file())));
        }
        for (keyword, values) in filters {
            for written in values {
                let values = self.evaluate(written)?;
                words.extend(list::items(&values).map(|it| format!("{keyword} {}", quote(&it))));
            }
        }
        // These have rules of their own, which also give them their rpaths.
        for id in model.target_ids().filter(|id| model[*id].kind == TargetKind::Shared) {
            if !model[id].is_imported() || members.contains(&id) {
                let file = quote(&generator.artifact(id)?.file());
                words.push(format!("POST_EXCLUDE_FILES_STRICT {file}"));
            }
        }
        self.line(format!("file(GET_RUNTIME_DEPENDENCIES\n    {})", words.join("\n    ")));
        self.line("foreach(_offconf_library IN LISTS _offconf_libraries)");
        self.copy(to, "SHARED_LIBRARY", &["${_offconf_library}".into()], " FOLLOW_SYMLINK_CHAIN");
        self.line("endforeach()");
        Ok(())
    }

    /// `words` follow the files.
    fn copy(&mut self, to: &Value, kind: &str, files: &[Value], words: &str) {
        let Options { permissions, is_optional, message, .. } = &self.rule.options;
        let mut line =
            format!("file(INSTALL DESTINATION {} TYPE {kind}", with_variables(&under_prefix(to)));
        if *is_optional {
            line += " OPTIONAL";
        }
        line.extend(message.iter().map(|message| format!(" {message}")));
        if !permissions.is_empty() {
            line += &format!(" PERMISSIONS {}", list::join_with(permissions, b" "));
        }
        line += " FILES";
        line.extend(files.iter().map(|file| format!(" {}", with_variables(file))));
        if files.is_empty() && kind == "DIRECTORY" {
            line += " \"\"";
        }
        self.line(format!("{line}{words})"));
    }

    fn line(&mut self, text: impl std::fmt::Display) {
        let _ = writeln!(self.text, "  {text}");
    }

    fn evaluate_code(&self, code: &Value) -> Result<Value> {
        let policies = self.generator.cx.directory(self.rule.directory).policies;
        if policies.get(87) == crate::PolicyState::New {
            self.evaluate(code)
        } else {
            Ok(code.clone())
        }
    }

    fn evaluate(&self, text: &Value) -> Result<Value> {
        self.rule.evaluate(self.generator, text)
    }
}

impl Rule {
    pub fn paths(&self, generator: &Generator, written: &[Value]) -> Result<Vec<Value>> {
        let source_dir = &generator.cx.directory(self.directory).source_dir;
        let mut all = Vec::new();
        for path in written {
            let whole = |it: Value| {
                if it.starts_with(b"/") { it } else { format!("{source_dir}/{it}").into() }
            };
            all.extend(list::values(&self.evaluate(generator, path)?).map(whole));
        }
        Ok(all)
    }

    pub fn evaluate(&self, generator: &Generator, text: &Value) -> Result<Value> {
        let install_prefix = Some("${CMAKE_INSTALL_PREFIX}".into());
        let scope = Scope { install_prefix, ..Scope::folder(self.directory) };
        generator.evaluate(text, self.place, &scope)
    }
}

/// Each object of an object library, with its path below the destination.
pub fn installed_objects(generator: &Generator, id: TargetId) -> Result<Vec<(Value, Value)>> {
    let (target, folder) = (&generator.model()[id], generator.object_folder(id));
    let build_type = generator.build_type(target.directory);
    let top =
        if build_type.is_empty() { "objects".to_owned() } else { format!("objects-{build_type}") };
    let place = |object: Value| {
        let below = Value::from(object.path().strip_prefix(folder.path()).unwrap_or(object.path()));
        (object, format!("{top}/{}/{below}", target.name).into())
    };
    Ok(generator.objects(id)?.into_iter().map(place).collect())
}
