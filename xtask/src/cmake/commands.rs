//! The commands that set variables and print.

use super::{Script, is_off, outside, within};
use crate::error::{Error, Result};

const CACHE_TYPES: [&str; 6] = ["BOOL", "FILEPATH", "PATH", "STRING", "INTERNAL", "STATIC"];

impl Script<'_> {
    pub(super) fn command(&mut self, name: &str, words: &[&str]) -> Result<()> {
        match (name, words) {
            ("set", [name, rest @ ..]) => self.set_command(name, rest),
            ("unset", [name]) => self.set_command(name, &[]),
            ("unset", [name, "CACHE"]) => {
                self.effects.cache.remove(*name);
                self.start.cache.remove(*name);
                self.effects.uncached.insert((*name).to_owned());
                Ok(())
            }
            ("option", [name, _help, value @ ..]) if value.len() <= 1 => {
                if self.effects.variables.contains_key(*name) {
                    return Ok(());
                }
                let is_on = value.first().is_some_and(|value| !is_off(value));
                self.set_cached(name, if is_on { "ON" } else { "OFF" }.to_owned(), false)
            }
            ("message", [mode, rest @ ..]) => self.message(mode, rest),
            ("list", [action, name, rest @ ..]) => self.list(action, name, rest),
            ("string", _) => self.string(words),
            ("get_filename_component", [name, path, mode, rest @ ..]) => {
                self.filename_component(name, path, mode, rest)
            }
            ("file", ["TO_CMAKE_PATH", path, name]) => {
                let paths: Vec<_> = path.split(':').map(super::paths::slashes).collect();
                self.set(name, paths.join(";"))
            }
            ("file", ["REAL_PATH", path, name]) => {
                self.filename_component(name, path, "REALPATH", &[])
            }
            ("find_program", [name, rest @ ..]) => self.find_program(name, rest),
            // These only steer CMake's own policies and its cache editor.
            ("cmake_minimum_required" | "mark_as_advanced", _)
            | ("cmake_policy", ["VERSION", _] | ["PUSH" | "POP"] | ["SET", _, "NEW"])
            | ("set_property", ["CACHE", _, "PROPERTY", "STRINGS" | "ADVANCED", ..]) => Ok(()),
            _ => Err(unsupported(name, words)),
        }
    }

    fn set_command(&mut self, name: &str, values: &[&str]) -> Result<()> {
        if let Some(name) = within("ENV", name) {
            let assignment = self.assignment(values.first().copied().unwrap_or("").to_owned())?;
            self.effects.environment.insert(name.to_owned(), assignment);
            return Ok(());
        }
        match values {
            [] => {
                self.effects.variables.remove(name);
                Ok(())
            }
            [values @ .., "CACHE", kind, _, "FORCE"]
            | [values @ .., "CACHE", kind @ "INTERNAL", _]
                if CACHE_TYPES.contains(kind) =>
            {
                self.set_cached(name, values.join(";"), true)
            }
            [values @ .., "CACHE", kind, _] if CACHE_TYPES.contains(kind) => {
                self.set_cached(name, values.join(";"), false)
            }
            [.., "PARENT_SCOPE"] => Err(outside("PARENT_SCOPE")),
            _ if values.iter().rev().take(4).any(|word| *word == "CACHE") => {
                Err(Error::new("CACHE needs a type and a description")
                    .help(format!("write set({name} VALUE CACHE STRING \"\")")))
            }
            _ => self.set(name, values.join(";")),
        }
    }

    pub(super) fn set_cached(&mut self, name: &str, value: String, force: bool) -> Result<()> {
        if force || !self.effects.cache.contains_key(name) && !self.start.cache.contains_key(name) {
            let assignment = self.assignment(value)?;
            self.effects.cache.insert(name.to_owned(), assignment);
        }
        Ok(())
    }

    fn message(&mut self, mode: &str, rest: &[&str]) -> Result<()> {
        let text = match mode {
            "FATAL_ERROR" | "SEND_ERROR" => return Err(Error::new(rest.concat())),
            "VERBOSE" | "DEBUG" | "TRACE" => return Ok(()),
            "STATUS" | "NOTICE" | "WARNING" | "AUTHOR_WARNING" | "DEPRECATION" => rest.concat(),
            _ => mode.to_owned() + &rest.concat(),
        };
        let file = self.place.file.path.file_name().unwrap_or_default();
        self.effects.messages.push(format!("{file}: {text}"));
        Ok(())
    }
}

fn unsupported(name: &str, words: &[&str]) -> Error {
    let instead = |variable: &str| format!("add the flags to {variable} instead");
    match (name, words) {
        ("add_compile_options" | "add_definitions" | "add_compile_definitions", _)
        | ("include_directories", _) => outside(&format!("`{name}`"))
            .help(instead("CMAKE_C_FLAGS_INIT and CMAKE_CXX_FLAGS_INIT")),
        ("add_link_options" | "link_directories" | "link_libraries", _) => {
            outside(&format!("`{name}`"))
                .help(instead("CMAKE_EXE_LINKER_FLAGS_INIT and CMAKE_SHARED_LINKER_FLAGS_INIT"))
        }
        ("set" | "unset" | "option" | "message" | "list" | "get_filename_component", _) => {
            Error::new(format!("`{name}` has the wrong number of arguments"))
        }
        ("file" | "cmake_policy", [action, ..]) => outside(&format!("`{name}({action})`")),
        _ => outside(&format!("`{name}`")),
    }
}
