//! How a compiler reads a Fortran source, going by its suffix and the flags.

use camino::Utf8Path;

const FIXED_SUFFIXES: [&str; 4] = ["f", "for", "ftn", "fpp"];
const USUAL_WIDTH: usize = 72;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Free,
    /// What follows column `width` is ignored.
    Fixed {
        width: usize,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub form: Form,
    pub is_preprocessed: bool,
    /// Whether lines that start with `!$` are code.
    pub has_openmp: bool,
}

impl Reading {
    pub fn of(source: &Utf8Path, command: &[String]) -> Reading {
        let suffix = source.extension().unwrap_or_default();
        let mut is_fixed = FIXED_SUFFIXES.contains(&suffix.to_lowercase().as_str());
        let mut is_preprocessed = suffix.starts_with('F') || suffix == "fpp";
        let (mut width, mut has_openmp) = (USUAL_WIDTH, false);
        for flag in command {
            match flag.as_str() {
                "-ffixed-form" => is_fixed = true,
                "-ffree-form" => is_fixed = false,
                "-cpp" => is_preprocessed = true,
                "-nocpp" => is_preprocessed = false,
                "-fopenmp" | "-fopenmp-simd" => has_openmp = true,
                "-fno-openmp" => has_openmp = false,
                _ if flag.ends_with("-cpp-input") => is_preprocessed = true,
                _ => {}
            }
            if let Some(value) = flag.strip_prefix("-ffixed-line-length") {
                let number = value.trim_start_matches(['-', '=']).parse().ok();
                width = number.filter(|columns| *columns > 0).unwrap_or(usize::MAX);
            }
        }
        let form = if is_fixed { Form::Fixed { width } } else { Form::Free };
        Reading { form, is_preprocessed, has_openmp }
    }
}

/// Where a command looks for modules and included files.
pub fn searched_folders(command: &[String]) -> Vec<String> {
    let (mut words, mut folders) = (command.iter(), Vec::new());
    while let Some(word) = words.next() {
        let flags = ["-I", "-isystem", "-J", "-module-dir"];
        match flags.iter().find_map(|flag| word.strip_prefix(flag)) {
            Some("") => folders.extend(words.next().cloned()),
            Some(folder) => folders.push(folder.to_owned()),
            None => {}
        }
    }
    folders
}
