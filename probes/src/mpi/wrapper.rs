//! What an MPI compiler wrapper adds to the compiler's command.

use serde::{Deserialize, Serialize};

use crate::host::{Command, Output};
use crate::{Host, Result, each};

/// Variables that change what a wrapper says.
const VARIABLES: &[&str] = &[
    "OPAL_PREFIX",
    "OMPI_CPPFLAGS",
    "OMPI_CFLAGS",
    "OMPI_CXXFLAGS",
    "OMPI_FCFLAGS",
    "OMPI_LDFLAGS",
    "OMPI_LIBS",
];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Settings {
    pub options: Vec<String>,
    pub definitions: Vec<String>,
    pub include_folders: Vec<String>,
    pub link_flags: Vec<String>,
    pub link_folders: Vec<String>,
    /// Libraries that are given by their path, and those that are given by `-l`.
    pub files: Vec<String>,
    pub libraries: Vec<String>,
}

/// Open MPI, MPICH and their relatives each have their own questions for compiling and linking.
const QUESTIONS: [[&str; 2]; 4] = [
    ["-showme:compile", "-showme:link"],
    ["-compile-info", "-link-info"],
    ["-show", "-show"],
    ["-showme", "-showme"],
];

impl Settings {
    /// `None` for a program that answers none of the questions.
    pub fn ask(host: &Host, wrapper: &Command) -> Result<Option<Settings>> {
        host.remember(&format!("mpi {wrapper:?}"), |host| {
            VARIABLES.iter().for_each(|name| drop(host.var(name)));
            for questions in QUESTIONS {
                let ask = |question: &&str| host.run(&wrapper.clone().args([question]));
                let answers = each(&questions, ask)?;
                if answers.iter().all(Output::succeeded) {
                    let words = |at: usize| shlex::split(&answers[at].stdout).unwrap_or_default();
                    let mut settings = Settings::default();
                    settings.read_compiling(&words(0));
                    settings.read_linking(&words(1));
                    // Open MPI's wrapper is one program for every release, and reads its answers.
                    for folder in settings.include_folders.iter().chain(&settings.link_folders) {
                        host.stamp_folder(folder.as_ref());
                    }
                    return Ok(Some(settings));
                }
            }
            host.mark_volatile();
            Ok(None)
        })
    }

    /// Hardening and position independence are how the library was built, not what its users need.
    pub fn read_compiling(&mut self, words: &[String]) {
        let is_own = |word: &str| {
            ["-fstack-", "-fcf-protection", "-fpic", "-fpie"]
                .iter()
                .any(|it| word.to_lowercase().starts_with(it))
        };
        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            if let Some(folder) = value_of(word, "-I", &mut rest) {
                add_once(&mut self.include_folders, folder);
            } else if let Some(definition) = value_of(word, "-D", &mut rest) {
                self.definitions
                    .extend(Some(definition).filter(|it| !it.starts_with("_FORTIFY_SOURCE")));
            } else if word.starts_with("-f") && !is_own(word) {
                add_once(&mut self.options, word.clone());
            }
        }
        self.options.extend(words.iter().find(|word| *word == "-pthread").cloned());
    }

    pub fn read_linking(&mut self, words: &[String]) {
        const HARDENING: [&str; 4] =
            ["-Wl,-z,relro", "-Wl,-z,now", "-Wl,-z,noexecstack", "-Wl,-pie"];
        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            if let Some(folder) = value_of(word, "-L", &mut rest) {
                add_once(&mut self.link_folders, folder);
            } else if let Some(name) = value_of(word, "-l", &mut rest) {
                add_once(&mut self.libraries, name);
            } else if word == "-Xlinker" {
                self.link_flags.extend(rest.next().map(|flag| format!("-Xlinker {flag}")));
            } else if word == "-pthread"
                || (word.starts_with("-Wl,") && !HARDENING.contains(&word.as_str()))
            {
                self.link_flags.push(word.clone());
            } else if word.starts_with('/') && (word.ends_with(".so") || word.ends_with(".a")) {
                add_once(&mut self.files, word.clone());
            }
        }
    }
}

/// The value of a flag, joined to it or in the next word.
fn value_of(word: &str, flag: &str, rest: &mut std::slice::Iter<String>) -> Option<String> {
    match word.strip_prefix(flag)? {
        "" => rest.next().cloned(),
        value => Some(value.to_owned()),
    }
}

fn add_once(items: &mut Vec<String>, item: String) {
    if !items.contains(&item) {
        items.push(item);
    }
}
