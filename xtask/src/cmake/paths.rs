//! The commands that take paths apart and look for programs.

use camino::Utf8PathBuf;

use super::{Script, is_off, outside};
use crate::error::{Error, Result};
use crate::lexical::tidy;

impl Script<'_> {
    /// A relative path starts at the top source folder, as it does in CMake.
    pub(super) fn absolute(&self, path: &str) -> Utf8PathBuf {
        tidy(&self.start.source.join(path))
    }

    pub(super) fn filename_component(
        &mut self,
        out: &str,
        path: &str,
        mode: &str,
        rest: &[&str],
    ) -> Result<()> {
        let (base, cached) = match *rest {
            [] => ("", false),
            ["CACHE"] => ("", true),
            ["BASE_DIR", base] => (base, false),
            ["BASE_DIR", base, "CACHE"] => (base, true),
            _ => return Err(outside("this form of `get_filename_component`")),
        };
        let name = path.rsplit('/').next().unwrap_or(path);
        let split = |dot: Option<usize>| name.split_at(dot.unwrap_or(name.len()));
        let absolute = || tidy(&self.absolute(base).join(path));
        let value = match mode {
            "DIRECTORY" | "PATH" => match slashes(path).rsplit_once('/') {
                Some(("", _)) => "/".to_owned(),
                other => other.unwrap_or_default().0.to_owned(),
            },
            "NAME" => name.to_owned(),
            "NAME_WE" => split(name.find('.')).0.to_owned(),
            "EXT" => split(name.find('.')).1.to_owned(),
            "NAME_WLE" => split(name.rfind('.')).0.to_owned(),
            "LAST_EXT" => split(name.rfind('.')).1.to_owned(),
            "ABSOLUTE" => absolute().into(),
            "REALPATH" => self.host.resolve(&absolute()).unwrap_or_else(absolute).into(),
            _ => return Err(outside(&format!("`get_filename_component({mode})`"))),
        };
        if cached { self.set_cached(out, value, false) } else { self.set(out, value) }
    }

    pub(super) fn find_program(&mut self, out: &str, words: &[&str]) -> Result<()> {
        if self.get(out).is_some_and(|value| !is_off(&value)) {
            return Ok(());
        }
        let (mut names, mut hints, mut paths, mut suffixes) = (vec![], vec![], vec![], vec![]);
        let mut section = "";
        let mut words_left = words.iter().copied();
        while let Some(word) = words_left.next() {
            match (word, section) {
                ("NAMES" | "HINTS" | "PATHS" | "PATH_SUFFIXES", _) => section = word,
                ("REQUIRED" | "NO_DEFAULT_PATH" | "NO_CMAKE_FIND_ROOT_PATH" | "NO_CACHE", _) => {}
                ("DOC", _) => drop(words_left.next()),
                ("ENV" | "NAMES_PER_DIR" | "VALIDATOR" | "ONLY_CMAKE_FIND_ROOT_PATH", _) => {
                    return Err(outside(&format!("`find_program({word})`")));
                }
                _ if word.starts_with("NO_") => {
                    return Err(outside(&format!("`find_program({word})`")));
                }
                (_, "NAMES") => names.push(word),
                (_, "") if names.is_empty() => names.push(word),
                (_, "HINTS") => hints.push(word),
                (_, "PATH_SUFFIXES") => suffixes.push(word),
                _ => paths.push(word),
            }
        }
        let path =
            self.environment_variable("PATH").filter(|_| !words.contains(&"NO_DEFAULT_PATH"));
        let path =
            path.iter().flat_map(|path| path.split(':')).filter(|entry| entry.starts_with('/'));
        suffixes.push("");
        let folders: Vec<_> = (hints.into_iter().chain(path).chain(paths))
            .flat_map(|folder| suffixes.iter().map(move |suffix| format!("{folder}/{suffix}")))
            .map(|folder| self.absolute(&folder))
            .collect();
        let mut tried = names.iter().flat_map(|name| folders.iter().map(move |at| at.join(name)));
        let value = match tried.find(|program| self.host.is_program(program)) {
            Some(program) => program.into(),
            None if words.contains(&"REQUIRED") => {
                return Err(Error::new(format!("cannot find the program {}", names.join(" or "))));
            }
            None => format!("{out}-NOTFOUND"),
        };
        self.effects.variables.remove(out);
        self.set_cached(out, value, true)
    }
}

/// The path with forward slashes, none doubled and none at the end.
pub(super) fn slashes(path: &str) -> String {
    let parts: Vec<_> = path.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
    (if path.starts_with(['/', '\\']) { "/" } else { "" }).to_owned() + &parts.join("/")
}
