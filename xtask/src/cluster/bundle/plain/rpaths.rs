//! Taking the build machine's folders out of what a binary tells its loader.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::libraries::elf::Elf;

use crate::cluster::split::built_in_paths;
use crate::lexical;

/// The changes to one binary. A new text must fit in the place of the old one.
#[derive(Default)]
pub struct Rpaths {
    /// Bytes, each with their offset in the file.
    pub patches: Vec<(u64, Vec<u8>)>,
    /// The project's folders that it no longer names, and that must be on `LD_LIBRARY_PATH`.
    pub lost: Vec<Utf8PathBuf>,
}

impl Rpaths {
    /// `roots` are the trees that move. The libraries of `emptied` travel in the bundle's `lib`.
    pub fn of(
        path: &Utf8Path,
        elf: &Elf,
        roots: &[Utf8PathBuf],
        emptied: &[Utf8PathBuf],
    ) -> Rpaths {
        // `LD_LIBRARY_PATH` comes before a runpath, and after an rpath.
        let emptied = if elf.runpath.is_empty() { emptied } else { &[] };
        let (all, mut rpaths) = ([roots, emptied].concat(), Rpaths::default());
        let mut given = elf.needed.iter().chain(&elf.rpath).chain(&elf.runpath);
        if !given.any(|text| all.iter().any(|folder| Utf8Path::new(text).starts_with(folder))) {
            return rpaths;
        }
        for (offset, old) in built_in_paths(path, &all).unwrap_or_default().for_loader {
            let new = match old.rsplit_once('/').filter(|_| elf.needed.contains(&old)) {
                Some((folder, name)) if root_of(folder.into(), roots).is_some() => {
                    rpaths.lost.push(folder.into());
                    name.to_owned()
                }
                Some(_) => continue,
                None => rpaths.search_path(&old, path, roots, emptied),
            };
            rpaths.patches.push((offset, [new.as_bytes(), b"\0"].concat()));
        }
        rpaths
    }

    fn search_path(
        &mut self,
        old: &str,
        binary: &Utf8Path,
        roots: &[Utf8PathBuf],
        emptied: &[Utf8PathBuf],
    ) -> String {
        let folders = old.split(':').filter(|folder| !folder.is_empty()).map(Utf8Path::new);
        let folders: Vec<_> =
            folders.filter(|it| !emptied.iter().any(|other| other == it)).collect();
        let from_origin = |folder: &&Utf8Path| match root_of(folder, roots) {
            None => Some(folder.to_string()),
            root if root == root_of(binary, roots) => {
                let way = lexical::between(binary.parent()?, &lexical::tidy(folder));
                Some(format!("$ORIGIN/{way}").trim_end_matches('/').to_owned())
            }
            Some(_) => None,
        };
        let whole: Option<Vec<_>> = folders.iter().map(from_origin).collect();
        if let Some(text) = whole.map(|all| all.join(":")).filter(|text| text.len() <= old.len()) {
            return text;
        }
        let (lost, kept): (Vec<_>, Vec<_>) =
            folders.into_iter().partition(|folder| root_of(folder, roots).is_some());
        self.lost.extend(lost.into_iter().map(Utf8Path::to_owned));
        kept.iter().map(|folder| folder.as_str()).collect::<Vec<_>>().join(":")
    }
}

/// The innermost, since a build directory may lie among the sources.
fn root_of<'a>(path: &Utf8Path, roots: &'a [Utf8PathBuf]) -> Option<&'a Utf8PathBuf> {
    roots.iter().filter(|root| path.starts_with(root)).max()
}
