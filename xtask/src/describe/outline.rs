//! A project by its targets, as editors show it. Paths are absolute.

use std::rc::Rc;

use camino::Utf8PathBuf;
use offconf_cmake::project::model::TargetKind;

#[derive(Default)]
pub struct Outline {
    pub source: Utf8PathBuf,
    pub build: Utf8PathBuf,
    pub build_type: String,
    pub install_prefix: String,
    /// Empty if there is none.
    pub sysroot: String,
    /// The top one is first, and each comes after its parent.
    pub folders: Vec<Folder>,
    pub targets: Vec<Target>,
    pub cache: Vec<CacheEntry>,
    /// The files that describe the project.
    pub inputs: Vec<Utf8PathBuf>,
    pub toolchains: Vec<Toolchain>,
    /// What stands for `cmake`, and the folder of an installed CMake's files.
    pub program: Utf8PathBuf,
    pub cmake_root: Option<Utf8PathBuf>,
}

/// The line that gave something, if one did.
pub type At = Option<Rc<Line>>;

#[derive(PartialEq, Eq, Hash)]
pub struct Line {
    pub file: Utf8PathBuf,
    pub number: usize,
    /// Empty in a manifest.
    pub command: String,
}

#[derive(Clone)]
pub struct Word {
    pub text: String,
    pub at: At,
}

#[derive(Default)]
pub struct Folder {
    pub source: Utf8PathBuf,
    pub build: Utf8PathBuf,
    pub parent: Option<usize>,
    pub project: String,
    pub minimum_version: String,
    pub installers: Vec<Installer>,
}

pub struct Installer {
    /// The File API's name for the kind, such as `target` or `file`.
    pub kind: &'static str,
    /// `None` is every component.
    pub component: Option<String>,
    pub destination: Option<String>,
    /// Each with its name under the destination.
    pub files: Vec<(Utf8PathBuf, String)>,
    pub targets: Vec<usize>,
    /// Of the export or the file set, or the path of the script.
    pub name: String,
    /// `only` or `skip`, for a library that has a link for the linker.
    pub name_link: Option<&'static str>,
    pub is_excluded: bool,
    pub is_optional: bool,
    pub at: At,
}

pub struct Target {
    pub name: String,
    pub kind: TargetKind,
    /// An imported target is not, nor is an interface library with no sources.
    pub is_built: bool,
    pub is_imported: bool,
    pub folder: usize,
    pub at: At,
    /// Where an editor files it.
    pub shown_in: Option<String>,
    /// Its file, or the objects of an object library.
    pub artifacts: Vec<Utf8PathBuf>,
    pub sources: Vec<Source>,
    pub groups: Vec<CompileGroup>,
    pub file_sets: Vec<FileSet>,
    pub link: Option<Link>,
    /// What it links itself or hands on.
    pub libraries: Vec<Library>,
    /// The targets that are built before it.
    pub dependencies: Vec<usize>,
    /// The words that go before the program, by `test` or `emulator`.
    pub launchers: Vec<(&'static str, Vec<String>)>,
    pub debugger_folder: Option<String>,
}

pub struct Source {
    pub path: Utf8PathBuf,
    pub is_generated: bool,
    pub group: Option<usize>,
    pub at: At,
}

#[derive(Default)]
pub struct CompileGroup {
    pub language: String,
    /// Without `-D`.
    pub definitions: Vec<Word>,
    /// Each folder, and whether it is the system's.
    pub includes: Vec<(Word, bool)>,
    pub flags: Vec<Word>,
}

pub struct FileSet {
    pub name: String,
    pub visibility: Visibility,
    pub folders: Vec<Utf8PathBuf>,
    pub files: Vec<Utf8PathBuf>,
}

/// For an archive, only the flags count.
#[derive(Default)]
pub struct Link {
    pub language: String,
    pub flags: Vec<String>,
    pub libraries: Vec<String>,
}

pub struct Library {
    pub name: String,
    pub target: Option<usize>,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Public,
    Private,
    Interface,
}

pub struct CacheEntry {
    pub name: String,
    pub kind: &'static str,
    pub value: String,
    pub properties: Vec<(&'static str, String)>,
}

#[derive(Default)]
pub struct Toolchain {
    pub language: String,
    /// The compiler's `path`, `id`, `version` and `target`, as far as they are known.
    pub compiler: Vec<(&'static str, String)>,
    /// The lists that it has built in, by the File API's names.
    pub implicit: Vec<(&'static str, Vec<String>)>,
    pub suffixes: Vec<String>,
}

impl Visibility {
    pub fn of(is_for_self: bool, is_for_users: bool) -> Visibility {
        match (is_for_self, is_for_users) {
            (true, true) => Visibility::Public,
            (true, false) => Visibility::Private,
            (false, _) => Visibility::Interface,
        }
    }
}

impl Target {
    /// A built one in the top folder, with nothing in it yet.
    pub fn new(name: String, kind: TargetKind, at: At) -> Target {
        Target {
            name,
            kind,
            is_built: true,
            is_imported: false,
            folder: 0,
            at,
            shown_in: None,
            artifacts: Vec::new(),
            sources: Vec::new(),
            groups: Vec::new(),
            file_sets: Vec::new(),
            link: None,
            libraries: Vec::new(),
            dependencies: Vec::new(),
            launchers: Vec::new(),
            debugger_folder: None,
        }
    }
}

impl CompileGroup {
    /// Adds each word of a command as a macro, an include folder or a flag.
    pub fn sort_in(&mut self, words: impl IntoIterator<Item = Word>) {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let flags = ["-D", "-I", "-isystem=", "-isystem"];
            let Some(flag) = flags.into_iter().find(|flag| word.text.starts_with(flag)) else {
                self.flags.push(word);
                continue;
            };
            let value = match &word.text[flag.len()..] {
                "" => words.next().unwrap_or(word),
                joined => Word { text: joined.to_owned(), at: word.at.clone() },
            };
            match flag {
                "-D" => self.definitions.push(value),
                _ => self.includes.push((value, flag != "-I")),
            }
        }
    }
}

/// The flags of a command, without the compiler and what launches it.
pub fn flags_of(command: &[String]) -> &[String] {
    &command[command.iter().position(|word| word.starts_with('-')).unwrap_or(command.len())..]
}
