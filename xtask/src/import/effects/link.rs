//! The step that makes a library or a program, taken apart.

use std::collections::BTreeSet;

use camino::Utf8Path;

use super::compile::{Flag, real_path};
use super::{Products, script};
use crate::graph::Step;

/// CMake gives a link the flags of compiles too, and these mean nothing there.
const FOR_COMPILES: &[&str] = &[
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-O",
    "-g",
    "-std=",
    "-pedantic",
    "-fPIC",
    "-fPIE",
    "--offload-arch",
];
/// Flags that each front end works out for itself.
const PLUMBING: &[&str] =
    &["-o ", "-shared", "-Wl,-rpath-link", "-Wl,--dependency-file", "-Wl,--allow-shlib-undefined"];
/// Flags that act on the libraries after them, where a manifest cannot put them.
const POSITIONAL: &[&str] = &["-Bstatic", "--start-group", "--no-as-needed", "-("];

pub const VERSION_SCRIPT: &str = "-Wl,--version-script,";

#[derive(Debug, Default)]
pub struct Link {
    /// The file and its symlinks, relative to the build directory.
    pub files: Vec<String>,
    pub soname: Option<String>,
    pub objects: Vec<String>,
    pub libraries: Vec<Library>,
    /// Those of the project's archives whose every object is kept.
    pub whole_archives: Vec<String>,
    pub flags: Vec<Flag>,
    /// Flags and commands that a manifest has no place for.
    pub unmatched: Vec<String>,
    /// The entries that do not follow from the libraries.
    pub rpath: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Library {
    Target(String),
    /// One that the linker finds by itself.
    Named(String),
    File(String),
}

impl Link {
    pub fn of(step: &Step, products: &Products, build: &Utf8Path) -> Link {
        let mut link = Link { files: step.outputs.clone(), ..Link::default() };
        let (libraries, objects): (Vec<_>, _) =
            step.inputs.iter().cloned().partition(|it| products.contains_key(&**it));
        link.objects = objects;
        for command in &step.commands {
            let words = script::words(command);
            match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                _ if command.is_link => {
                    let (before, after) = command.args.split_at(command.inputs_at.unwrap_or(0));
                    link.read(&[before, &libraries, after].concat(), products, build);
                }
                _ if command.inputs_at.is_some() => {}
                all if all.windows(2).any(|pair| pair == ["-o", &link.files[0]]) => {
                    let rest: Vec<_> =
                        words.iter().filter(|it| !link.objects.contains(it)).cloned().collect();
                    link.read(&rest, products, build);
                    if script::has_expansions(command) {
                        link.unmatched.push("flags that the shell expands".to_owned());
                    }
                }
                ["rm" | "ln" | "cd", ..] if command.args == words => {}
                ["cd", folder, "&&", _, "-E", "create_symlink", file, name]
                    if build.join(link.folder()) == *folder && link.is_beside(file, name) =>
                {
                    link.files.push(Utf8Path::new(&link.files[0]).with_file_name(name).into());
                }
                _ => link.unmatched.push(format!("the command `{}`", words.join(" "))),
            }
        }
        link
    }

    /// The project's own libraries, in the order in which the linker first meets them.
    pub fn own_libraries(&self) -> Vec<&str> {
        let libraries = self.libraries.iter();
        libraries
            .filter_map(|it| if let Library::Target(name) = it { Some(&**name) } else { None })
            .collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter_map(|file| file.rsplit('/').next())
    }

    pub fn folder(&self) -> &str {
        self.files[0].rsplit_once('/').map_or(".", |(folder, _)| folder)
    }

    fn is_beside(&self, file: &str, name: &str) -> bool {
        !name.contains('/') && self.names().any(|own| own == file)
    }

    fn read(&mut self, words: &[String], products: &Products, build: &Utf8Path) {
        let folders = words.iter().filter_map(|word| word.strip_prefix("-L"));
        let folders: Vec<_> = folders.map(|folder| build.join(folder)).collect();
        let (mut flags, mut is_whole) = (Vec::new(), false);
        // A compiler for C++ brings these.
        if words.iter().take_while(|word| !word.starts_with('-')).any(|it| it.contains("++")) {
            self.libraries.extend(["stdc++", "m"].map(|name| Library::Named(name.into())));
        }
        let mut words = words.iter().skip_while(|word| !word.starts_with('-'));
        while let Some(word) = words.next() {
            let is_file = !word.starts_with('-') && (word.contains(".so") || word.ends_with(".a"));
            let library = if let Some(target) = products.get(word.as_str()) {
                Library::Target((*target).to_owned())
            } else if let Some(name) = word.strip_prefix("-l") {
                search(name, &folders)
            } else if is_file {
                of_file(&build.join(word))
            } else {
                match word.as_str() {
                    "-o" => _ = words.next(),
                    "-Xlinker" => {
                        words.next().into_iter().for_each(|it| for_linker(&mut flags, it))
                    }
                    "-Wl,--no-whole-archive" | "-Wl,--pop-state" => is_whole = false,
                    _ if word.ends_with("--whole-archive") => is_whole = true,
                    _ if word.starts_with("-Wl,") => for_linker(&mut flags, &word[4..]),
                    _ => flags.push(word.clone()),
                }
                continue;
            };
            match library {
                Library::Target(name) if is_whole => self.whole_archives.push(name),
                _ if is_whole => self.unmatched.push(format!("the whole of {word}")),
                // It goes with the device link, which is compared as an object.
                _ if word.contains("cudadevrt") || self.libraries.contains(&library) => {}
                _ => self.libraries.push(library),
            }
        }
        // A folder has done its work where the library was found in it.
        if self.libraries.iter().all(|it| it.is_runtime() || !matches!(it, Library::Named(_))) {
            flags.retain(|flag| !flag.starts_with("-L"));
        }
        for flag in Flag::group(&flags) {
            self.add(flag, build);
        }
    }

    fn add(&mut self, mut flag: Flag, build: &Utf8Path) {
        let mut text = flag.meaning.replace("--version-script=", "--version-script,");
        if let Some(script) = text.strip_prefix(VERSION_SCRIPT) {
            text = format!("{VERSION_SCRIPT}{}", crate::lexical::tidy(&build.join(script)));
        }
        let starts = |list: &[&str]| list.iter().any(|start| text.starts_with(start));
        let is_warning = text.starts_with("-W") && !text.starts_with("-Wl,");
        if let Some(name) = text.strip_prefix("-Wl,-soname,") {
            self.soname = Some(name.to_owned());
        } else if let Some(entries) =
            text.strip_prefix("-Wl,-rpath,").or(text.strip_prefix("-Wl,-rpath="))
        {
            let is_own = |entry: &&str| {
                let holds = |it: &Library| matches!(it, Library::File(file) if file.starts_with(&real_path(entry)));
                !entry.is_empty()
                    && !entry.starts_with(build.as_str())
                    && !self.libraries.iter().any(holds)
            };
            self.rpath
                .extend(entries.split(':').filter(is_own).map(String::from).collect::<Vec<_>>());
        } else if POSITIONAL.iter().any(|name| text.ends_with(name)) {
            self.unmatched.push(format!("{text} before some libraries"));
        } else if !is_warning && !starts(FOR_COMPILES) && !starts(PLUMBING) {
            flag.meaning = text;
            self.flags.retain(|known| *known != flag);
            self.flags.push(flag);
        }
    }
}

/// Adds a word for the linker itself. A value joins its flag, as in `-Wl,-z,now`.
fn for_linker(flags: &mut Vec<String>, word: &str) {
    match flags.last_mut() {
        Some(last) if last.starts_with("-Wl,") && !word.starts_with('-') => {
            *last += &format!(",{word}")
        }
        _ => flags.push(format!("-Wl,{word}")),
    }
}

fn search(name: &str, folders: &[camino::Utf8PathBuf]) -> Library {
    let files =
        folders.iter().flat_map(|it| ["so", "a"].map(|end| it.join(format!("lib{name}.{end}"))));
    let found = files.into_iter().find(|file| file.is_file());
    found.map_or_else(|| Library::Named(name.to_owned()), |file| of_file(&file))
}

fn of_file(file: &Utf8Path) -> Library {
    let folder = real_path(file.parent().unwrap_or(file).as_str());
    let below = Utf8Path::new(&folder)
        .strip_prefix("/usr/lib")
        .or(Utf8Path::new(&folder).strip_prefix("/usr/lib64"));
    let is_searched = below
        .is_ok_and(|it| it == "" || it.starts_with("gcc") || it.as_str().ends_with("-linux-gnu"));
    let name = file.file_name().unwrap_or_default();
    let is_alone = !file.with_extension("so").exists();
    let stem = name.strip_suffix(".so").or(name.strip_suffix(".a").filter(|_| is_alone));
    match stem.and_then(|stem| stem.strip_prefix("lib")) {
        Some(name) if is_searched => Library::Named(name.to_owned()),
        _ => Library::File(format!("{folder}/{name}")),
    }
}

impl Library {
    /// Whether a compiler or a language brings it, so that one too many does no harm.
    pub fn is_runtime(&self) -> bool {
        let names = [
            "m", "rt", "dl", "pthread", "stdc++", "c++", "gfortran", "quadmath", "gcc", "gcc_s",
            "c",
        ];
        matches!(self, Library::Named(name) if names.contains(&name.as_str()))
    }
}

impl std::fmt::Display for Library {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Library::Target(name) | Library::File(name) => f.write_str(name),
            Library::Named(name) => write!(f, "-l{name}"),
        }
    }
}
