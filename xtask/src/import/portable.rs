//! Rewriting text so that it holds no path of this machine or of the scratch build.

use camino::Utf8Path;

use super::Importer;
use super::dependencies::{Outside, below};
use super::seen::Line;
use crate::lexical;

/// What ends a path within a flag or a command.
const DELIMITERS: [char; 9] = [' ', '\t', '\n', '"', '\'', ',', ';', ':', '='];

/// Text that a manifest reads back as it is.
pub fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

impl Importer<'_> {
    /// A file or folder for a key that takes paths. One of this machine is listed.
    pub(super) fn path(&mut self, path: &Utf8Path, lines: &[Line]) -> String {
        let folders = &self.seen.folders;
        let path = lexical::tidy(&folders.source.join(path));
        match (folders.in_build(&path), folders.in_source(&path)) {
            (Some(below), _) => {
                self.wanted.insert(path.clone());
                let moved = self.artifacts.get(&path).map(|artifact| artifact.file.as_str());
                let below = literal(moved.unwrap_or(below.as_str()));
                if below.is_empty() { "${build}".to_owned() } else { format!("${{build}}/{below}") }
            }
            (_, Some(way)) => literal(way.as_str()),
            _ => {
                self.omit(
                    lines,
                    format!("{path} is a path of this machine, and is written as it is"),
                );
                literal(path.as_str())
            }
        }
    }

    /// The same for a key that also takes globs.
    pub(super) fn file(&mut self, path: &Utf8Path, lines: &[Line]) -> String {
        let path = self.path(path, lines).replace('[', "[[]");
        if path.starts_with('!') { format!("./{path}") } else { path }
    }

    /// A flag, an argument or a value, with references for the paths in it.
    pub(super) fn text(&mut self, text: &str, lines: &[Line]) -> String {
        let folders = &self.seen.folders;
        let (mut result, mut rest) = (String::new(), text);
        while let Some(start) = rest.find('/') {
            let (before, tail) = rest.split_at(start);
            // The project's own folders may hold any of the delimiters, and so may a whole argument.
            let known = [&folders.build, &folders.source]
                .into_iter()
                .filter(|top| tail.starts_with(top.as_str()));
            let known = known.map(|top| top.as_str().len()).max().unwrap_or(0);
            let is_whole =
                Utf8Path::new(tail).exists() || self.artifacts.contains_key(Utf8Path::new(tail));
            let end = tail[known..]
                .find(DELIMITERS)
                .filter(|_| !is_whole)
                .map_or(tail.len(), |end| known + end);
            let (word, after) = tail.split_at(end);
            let path = Utf8Path::new(word);
            let lead = before.rsplit(DELIMITERS).next().unwrap_or_default();
            let starts_path = lead.is_empty() || lead.starts_with(['-', '@', '>', '<']);
            let is_foreign =
                starts_path && path.iter().count() > 2 && path.exists() && !is_universal(path);
            result.push_str(&literal(before));
            let slash = if word.ends_with('/') { "/" } else { "" };
            let found =
                (is_foreign && path.is_dir()).then(|| self.found_folder(before, path, lines));
            match folders.in_source(path) {
                _ if matches!(found, Some(Some(_))) => result.extend(found.flatten()),
                Some(way) if way == "." => result.push_str(&format!("${{source}}{slash}")),
                Some(way) => {
                    result.push_str(&format!("${{source}}/{}{slash}", literal(way.as_str())))
                }
                None if is_foreign || folders.in_build(path).is_some() => {
                    result.push_str(&(self.path(path, lines) + slash));
                }
                None => result.push_str(&literal(word)),
            }
            rest = after;
        }
        result + &literal(rest)
    }

    /// A reference to the toolkit or to a dependency's headers, for a folder that follows `flag`.
    fn found_folder(&mut self, flag: &str, folder: &Utf8Path, lines: &[Line]) -> Option<String> {
        if flag.ends_with("--cuda-path=") {
            return self.uses_toolkit.then(|| "${cuda.root}".to_owned());
        }
        match ["-I", "-isystem"].contains(&flag).then(|| self.headers(folder, lines))?? {
            Outside::Vendor("cuda") if self.uses_toolkit => Some("${cuda.includedir}".to_owned()),
            Outside::Below(name, folder) => Some(below(&name, &folder)),
            Outside::Dependency(name) => {
                let (_, table) = self.dependencies.iter().find(|(known, _)| *known == name)?;
                table.get("pkg-config").is_none().then(|| below(&name, ".".as_ref()))
            }
            _ => None,
        }
    }
}

/// Paths that mean the same on every machine.
fn is_universal(path: &Utf8Path) -> bool {
    ["/dev", "/proc", "/sys", "/etc", "/bin/sh", "/usr/bin/env"]
        .iter()
        .any(|known| path.starts_with(known))
        || path == "/usr/local"
}
