//! What one file of the project leads to: by its libraries, its texts and its compiled-in paths.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_probes::libraries::elf::Elf;

use super::names::{self, is_on_every_node};
use super::rpaths::Rpaths;
use crate::cluster::bundle::files::Files;
use crate::cluster::bundle::needs::LARGEST_SCRIPT;
use crate::cluster::split::{constant_texts, names_a_source};
use crate::runner::plain::library_folders;
use crate::runner::words::{self, Mention};

#[derive(Default)]
pub struct Contents {
    pub is_binary: bool,
    pub words: BTreeSet<String>,
    /// The project's paths in a text, which can be changed, or in a binary, which cannot.
    pub paths: Vec<Utf8PathBuf>,
    /// Other paths that are compiled in.
    pub outside: Vec<Utf8PathBuf>,
    /// The project's libraries that it loads.
    pub libraries: Vec<Utf8PathBuf>,
    /// The project's folders in which it looks for libraries, and those where it no longer will.
    pub library_dirs: Vec<Utf8PathBuf>,
    pub lost: Vec<Utf8PathBuf>,
}

impl Contents {
    /// A file that is large, or that is no text, leads to nothing.
    pub fn of_text(path: &Utf8Path, files: &Files) -> Contents {
        if !path.metadata().is_ok_and(|file| file.len() <= LARGEST_SCRIPT) {
            return Contents::default();
        }
        let text = std::fs::read_to_string(path).unwrap_or_default();
        Contents {
            words: names::words([text.as_str()]),
            paths: project_paths(text.lines(), files),
            ..Contents::default()
        }
    }

    /// `loaded` are all the libraries that it starts with.
    pub fn of_binary(
        path: &Utf8Path,
        elf: &Elf,
        loaded: Vec<Utf8PathBuf>,
        files: &Files,
    ) -> Contents {
        let texts = constant_texts(path);
        // A kernel in OpenCL's language is read as the program runs.
        let is_data = |text: &&str| !names_a_source(text) || text.ends_with(".cl");
        let data = texts.iter().map(String::as_str).filter(is_data).collect_vec();
        let is_outside = |path: &Utf8PathBuf| {
            path.is_absolute() && !files.holds(path) && !is_on_every_node(path) && path.exists()
        };
        Contents {
            is_binary: true,
            words: names::words(texts.iter().map(String::as_str)),
            paths: project_paths(data.iter().copied(), files),
            outside: data.iter().map(Utf8PathBuf::from).filter(is_outside).collect(),
            libraries: loaded.into_iter().filter(|library| files.holds(library)).collect(),
            library_dirs: library_folders(path, elf).filter(|it| files.holds(it)).collect(),
            lost: Rpaths::of(path, elf, &files.roots().cloned().collect_vec(), &[]).lost,
        }
    }
}

fn project_paths<'a>(texts: impl Iterator<Item = &'a str>, files: &Files) -> Vec<Utf8PathBuf> {
    let likely = texts.filter(|text| files.roots().any(|root| text.contains(root.as_str())));
    let paths = likely.flat_map(words::mentions).map(Mention::into_path);
    paths.filter(|path| files.holds(path)).unique().collect()
}
