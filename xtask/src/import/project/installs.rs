//! A project's install rules.

use camino::Utf8PathBuf;
use offconf_cmake::Value;
use offconf_cmake::project::generate::Generator;
use offconf_cmake::project::install::{self, Installed};

use super::calls::{Calls, line};
use crate::error::Result;
use crate::lexical;

pub struct Install {
    /// Under the prefix, or absolute. It is the folder, except for a file, whose whole path it is.
    pub to: Utf8PathBuf,
    pub component: Option<String>,
    pub is_optional: bool,
    pub what: What,
}

pub enum What {
    /// By its name in CMake.
    Target(String),
    /// The link to that shared library which the linker follows.
    NameLink(String),
    File {
        from: String,
        is_program: bool,
    },
    /// What the folder holds.
    Folder {
        from: String,
        matching: Vec<String>,
        excluding: Vec<String>,
        keeps_modes: bool,
    },
    /// The package file, with its namespace and its targets.
    Export {
        namespace: String,
        targets: Vec<String>,
    },
    /// What a manifest has no key for, and its line.
    Other(&'static str, String),
}

pub fn read(generator: &Generator, calls: &Calls) -> Result<Vec<Install>> {
    let (mut all, model) = (Vec::new(), generator.model());
    for rule in install::evaluate(generator)? {
        let folder = Utf8PathBuf::from(rule.destination.unwrap_or_default().to_string());
        let component = rule.component.map(|it| it.to_string()).filter(|it| it != "Unspecified");
        let mut add = |below: &str, what| {
            let (to, component) = (lexical::tidy(&folder.join(below)), component.clone());
            all.push(Install { to, component, is_optional: rule.is_optional, what });
        };
        let other =
            |what| What::Other(what, line(generator.cx, rule.place, calls).unwrap_or_default());
        let file = |from: &Value, is_program| What::File { from: from.to_string(), is_program };
        if !is_usual(&rule.permissions) {
            add("", other("files with these permissions"));
        }
        match rule.what {
            _ if rule.is_excluded => add("", other("a rule that runs only when it is named")),
            Installed::Code | Installed::Script(_) => add("", other("a script")),
            Installed::Objects { .. } => add("", other("object files")),
            Installed::Dependencies => add("", other("the libraries that programs load")),
            Installed::Binary(id) => add("", What::Target(model[id].name.to_string())),
            Installed::NameLink(id) => add("", What::NameLink(model[id].name.to_string())),
            Installed::Files { paths, are_programs, rename } => {
                let is_program =
                    are_programs || rule.permissions.iter().any(|it| it == "OWNER_EXECUTE");
                for path in &paths {
                    let own = Value::from(path.path().file_name().unwrap_or_default());
                    add(&rename.as_ref().unwrap_or(&own).text(), file(path, is_program));
                }
            }
            Installed::FileSet { files, .. } => {
                files.iter().for_each(|(path, below)| add(&below.text(), file(path, false)));
            }
            Installed::Folders { paths, words } => {
                for path in paths.iter().map(Value::to_string) {
                    let name = path.rsplit('/').next().unwrap_or_default();
                    let folder = of_folder(&lexical::normal(&path), &words);
                    add(
                        name,
                        folder
                            .unwrap_or_else(|| other("a folder with such patterns or permissions")),
                    );
                }
            }
            Installed::Export { namespace, targets, .. } => {
                let targets = targets.iter().map(|id| model[*id].name.to_string()).collect();
                add("", What::Export { namespace: namespace.to_string(), targets });
            }
        }
    }
    Ok(all)
}

/// `words` are arguments of `file(INSTALL)`.
fn of_folder(from: &str, words: &str) -> Option<What> {
    let words = shlex::split(words)?;
    let (mut matching, mut excluding) = (Vec::new(), Vec::new());
    for (at, word) in words.iter().enumerate() {
        match (word.as_str(), words.get(at + 1)) {
            ("PATTERN", Some(pattern)) if !pattern.contains('/') => {
                if words.get(at + 2).is_some_and(|next| next == "EXCLUDE") {
                    excluding.push(pattern.clone());
                } else if words.iter().any(|word| word == "FILES_MATCHING") {
                    matching.push(pattern.clone());
                }
            }
            ("PATTERN" | "REGEX" | "PERMISSIONS" | "FILE_PERMISSIONS", _) => return None,
            _ => {}
        }
    }
    let keeps_modes = words.iter().any(|word| word == "USE_SOURCE_PERMISSIONS");
    Some(What::Folder { from: from.to_owned(), matching, excluding, keeps_modes })
}

/// A manifest installs with the mode 644 or 755.
fn is_usual(permissions: &[Value]) -> bool {
    let count = |end: &str| permissions.iter().filter(|it| it.text().ends_with(end)).count();
    let has_owner = permissions.iter().any(|it| it == "OWNER_WRITE");
    let counts = ["READ", "WRITE", "EXECUTE", "ID"].map(count);
    permissions.is_empty() || has_owner && matches!(counts, [3, 1, 0 | 3, 0])
}
