//! Which paths belong to the project, which to the scratch build, and which to this machine.

use camino::{Utf8Path, Utf8PathBuf};

pub struct Folders {
    pub source: Utf8PathBuf,
    pub build: Utf8PathBuf,
    /// A project may be one folder of a repository, and use its neighbours. This holds them all.
    around: Utf8PathBuf,
}

impl Folders {
    pub fn new(source: &Utf8Path, build: &Utf8Path, home: Option<&str>) -> Folders {
        let is_private =
            |folder: &&Utf8Path| folder.iter().count() > 2 && Some(folder.as_str()) != home;
        let around = source.ancestors().skip(1).take(2).take_while(is_private).last();
        Folders {
            source: source.into(),
            build: build.into(),
            around: around.unwrap_or(source).into(),
        }
    }

    pub fn in_build<'a>(&self, path: &'a Utf8Path) -> Option<&'a Utf8Path> {
        path.strip_prefix(&self.build).ok()
    }

    /// The way from the source folder to a file of the project or of its neighbours.
    pub fn in_source(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        let is_scratch = self.build.parent().is_some_and(|scratch| path.starts_with(scratch));
        if is_scratch || !path.starts_with(&self.around) {
            return None;
        }
        self.source.ancestors().enumerate().find_map(|(up, folder)| {
            let below = path.strip_prefix(folder).ok()?;
            let way: Utf8PathBuf = std::iter::repeat_n("..", up).chain(below).collect();
            Some(if way == "" { ".".into() } else { way })
        })
    }

    /// Whether the project's authors wrote this CMake file. An installed package may be a neighbour.
    pub fn is_own_script(&self, file: &Utf8Path) -> bool {
        self.in_source(file).is_some_and(|way| {
            !way.starts_with("..")
                || !way.iter().any(|name| ["lib", "lib64", "share"].contains(&name))
        })
    }
}
