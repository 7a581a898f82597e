//! Which files are their owner's own business.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::host::Environment;

use crate::error::{Error, Result};

/// Why a file travels only if a test names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Private {
    OwnerOnly,
    Ignored,
    Hidden,
    LinkedOut,
    Outside,
}

pub fn is_owner_only(path: &Utf8Path) -> bool {
    path.metadata().is_ok_and(|file| file.permissions().mode() & 0o044 == 0)
}

/// Asks git about each tree once.
#[derive(Default)]
pub struct Git {
    trees: BTreeMap<Utf8PathBuf, Tree>,
}

/// With whole paths. Outside a repository, both are empty.
#[derive(Default)]
struct Tree {
    ignored: BTreeSet<Utf8PathBuf>,
    /// With their folders.
    tracked: BTreeSet<Utf8PathBuf>,
}

impl Git {
    /// `top` is a folder above `path`, and git looks at nothing outside it.
    pub fn objection(&mut self, path: &Utf8Path, top: &Utf8Path) -> Result<Option<Private>> {
        let mut folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        let top = folders.find(|folder| is_repository(folder)).unwrap_or(top);
        if !self.trees.contains_key(top) {
            self.trees.insert(top.to_owned(), Tree::of(top)?);
        }
        let tree = &self.trees[top];
        let is_hidden = path.file_name().is_some_and(|name| name.starts_with('.'));
        Ok(if tree.ignored.contains(path) {
            Some(Private::Ignored)
        } else if is_hidden && !tree.tracked.contains(path) {
            Some(Private::Hidden)
        } else {
            None
        })
    }

    /// Whether a rule covers the folder as a whole. One that only happens to hold nothing but
    /// ignored files, such as keys, does not count.
    pub fn ignores_folder(&self, folder: &Utf8Path) -> Result<bool> {
        let (Some(parent), Some(name)) = (folder.parent(), folder.file_name()) else {
            return Ok(false);
        };
        if !parent.ancestors().any(is_repository) {
            return Ok(false);
        }
        Ok(!ask(parent, &["check-ignore", "--", name])?.is_empty())
    }
}

impl Tree {
    fn of(folder: &Utf8Path) -> Result<Tree> {
        if !folder.ancestors().any(is_repository) {
            return Ok(Tree::default());
        }
        // Older releases of git miss some files when they are asked for whole folders.
        let which = ["--others", "--ignored", "--exclude-standard", "--directory"];
        let mut ignored = list(folder, &which)?;
        ignored.extend(list(folder, &which[..3])?);
        let mut tracked = BTreeSet::new();
        for file in list(folder, &["--cached"])? {
            for path in file.ancestors() {
                if !tracked.insert(path.to_owned()) {
                    break;
                }
            }
        }
        Ok(Tree { ignored, tracked })
    }
}

fn is_repository(folder: &Utf8Path) -> bool {
    let git = folder.join(".git");
    git.is_file() || git.join("HEAD").exists()
}

fn list(folder: &Utf8Path, which: &[&str]) -> Result<BTreeSet<Utf8PathBuf>> {
    let names = ask(folder, &[&["ls-files", "-z"], which].concat())?;
    Ok(names.split_terminator('\0').map(|name| folder.join(name)).collect())
}

fn ask(folder: &Utf8Path, arguments: &[&str]) -> Result<String> {
    let failed = |cause: &str| {
        Error::new(format!("cannot ask git which files of {folder} it ignores: {cause}"))
            .help("those must stay out of a bundle; make `git status` work there")
    };
    let git = Host::new(Environment::current()).which("git");
    let git = git.ok_or_else(|| failed("git was not found"))?;
    let mut command = duct::cmd(git.as_std_path(), arguments);
    // A git hook sets these for its own repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command = command.env_remove(name);
    }
    let command = command.dir(folder).stdin_null().stdout_capture().stderr_capture().unchecked();
    let output = command.run().map_err(|error| failed(&error.to_string()))?;
    // 1 is the answer "no".
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(failed(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

impl fmt::Display for Private {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Private::OwnerOnly => "only its owner can read it",
            Private::Ignored => "git ignores it",
            Private::Hidden => "it is hidden",
            Private::LinkedOut => "a link leads out of the project to it",
            Private::Outside => "it lies outside the project",
        })
    }
}
