//! Opening a bundle on the run node.
//!
//! Plain tests write where they please, and their scripts hold whole paths. So each run has a copy
//! of its own, in which those paths are right, and the bundle stays as it was packed.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::libraries::elf;
use offconf_probes::{Host, Triple};
use tempfile::TempDir;

use super::stored::Stored;
use crate::cluster::bundle::description::Description;
use crate::cluster::bundle::files::children;
use crate::cluster::bundle::listing::read_json;
use crate::error::{Error, Result, say};
use crate::lexical;
use crate::runner::words::with_moves;
use crate::runner::{Suites, plain};
use crate::write::shell::quote;

/// A larger file is shared with the bundle where the file system can do that.
const LARGEST_COPY: u64 = 1 << 20;

pub struct Unpacked {
    pub lit: Option<Suites>,
    pub plain: Option<plain::Suite>,
    copy: Option<TempDir>,
}

impl Unpacked {
    /// `tests` is the bundle's folder of lit suites, such as `build/test`. It need not exist.
    pub fn open(tests: &Utf8Path) -> Result<Unpacked> {
        let tests =
            camino::absolute_utf8(tests).map_err(|error| Error::io("find", tests, error))?;
        let bundle = lexical::tidy(&tests.join("../.."));
        let lit = bundle.join("python").exists().then(|| Suites::load(&tests)).transpose()?;
        if !bundle.join(Stored::NAME).exists() {
            return Ok(Unpacked { lit, plain: None, copy: None });
        }
        let description = check(&bundle)?;
        let stored: Stored = read_json(&bundle.join(Stored::NAME))?;
        let (copy, top) = make_room(&tests.join("Output"))?;
        let moves = stored.moves(&top);
        let fill = || {
            for name in ["bin", "lib"] {
                symlink(bundle.join(name), top.join(name))?;
            }
            for name in ["build", "source"].into_iter().filter(|name| bundle.join(name).exists()) {
                copy_tree(&bundle.join(name), &top.join(name), &tests.join("Output"))?;
            }
            for name in &stored.texts {
                let text = with_moves(&fs::read_to_string(bundle.join(name))?, &moves);
                fs::write(top.join(name), text)?;
            }
            io::Result::Ok(())
        };
        fill().map_err(|error| Error::io("copy the tests to", &top, error))?;
        let libraries = library_dirs(&top, &description);
        let mut suite = stored.into_suite(&moves);
        suite
            .tests
            .iter_mut()
            .for_each(|test| test.needs.library_dirs.extend_from_slice(&libraries));
        Ok(Unpacked { lit, plain: Some(suite), copy: Some(copy) })
    }

    /// Leaves the copy for the user, in which the commands of failed tests work.
    pub fn keep(self) {
        if let Some(copy) = self.copy {
            say(format_args!("the tests' files are in {}", copy.keep().display()));
        }
    }
}

/// Refuses a bundle whose copying broke off, or that is for another CPU.
fn check(bundle: &Utf8Path) -> Result<Description> {
    let path = bundle.join(Description::NAME);
    let damaged = |name: &Utf8Path| {
        Error::new(format!("{name} is missing or damaged")).help("copy the bundle again")
    };
    let description = Description::parse(&path, &fs::read(&path).unwrap_or_default())?;
    let description = description.ok_or_else(|| damaged(&path))?;
    for (name, size) in &description.files {
        let file = bundle.join(name).symlink_metadata().map_err(|_| damaged(name))?;
        // People mend a script or its data on the spot.
        if size.is_some_and(|size| size != file.len()) && !name.starts_with("source") {
            return Err(damaged(name));
        }
    }
    let (built_for, here) = (&description.cpu, Triple::native());
    if elf::check_cpu(built_for, here.cpu()).is_err() {
        let (node, cpu) = (Host::name(), here.cpu());
        return Err(Error::new(format!(
            "the tests were built for {built_for}, and {node} is {cpu}"
        )));
    }
    Ok(description)
}

/// Inside the bundle, other nodes see the copy too. But that may be read-only, or have a path
/// which would split a list or a shell's word.
fn make_room(inside: &Utf8Path) -> Result<(TempDir, Utf8PathBuf)> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("offconf-").permissions(Permissions::from_mode(0o700));
    let is_plain =
        quote(inside.as_str()) == inside.as_str() && !inside.as_str().contains([':', ',']);
    let near =
        is_plain.then(|| fs::create_dir_all(inside).and_then(|()| builder.tempdir_in(inside)));
    let copy = near.and_then(Result::ok).map_or_else(|| builder.tempdir(), Ok);
    let copy = copy.map_err(|error| Error::io("make", "a temporary folder", error))?;
    let top = Utf8Path::from_path(copy.path()).map(Utf8Path::to_owned);
    Ok((copy, top.ok_or_else(|| Error::new("the path in TMPDIR is not UTF-8"))?))
}

fn copy_tree(from: &Utf8Path, to: &Utf8Path, left_out: &Utf8Path) -> io::Result<()> {
    let status = from.symlink_metadata()?;
    if status.is_symlink() {
        symlink(from.read_link()?, to)
    } else if status.is_dir() {
        fs::create_dir(to)?;
        for entry in from.read_dir_utf8()? {
            let entry = entry?;
            if entry.path() != left_out {
                copy_tree(entry.path(), &to.join(entry.file_name()), left_out)?;
            }
        }
        Ok(())
    } else if status.len() > LARGEST_COPY && fs::hard_link(from, to).is_ok() {
        Ok(())
    } else {
        fs::copy(from, to)?;
        fs::set_permissions(to, Permissions::from_mode(status.permissions().mode() | 0o200))
    }
}

/// The bundle's `lib`, and each spare library of which the node has none or too old a one. Its
/// driver may need the node's own.
fn library_dirs(top: &Utf8Path, description: &Description) -> Vec<Utf8PathBuf> {
    let (mut folders, loading) = (vec![top.join("lib")], &description.loading);
    let spares = children(&top.join("lib/spare")).unwrap_or_default();
    let Some(loader) = loading.loader.as_ref().filter(|_| !spares.is_empty()) else {
        return folders;
    };
    let given = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
    for sample in &loading.samples {
        let path = folders.iter().map(|folder| folder.as_str()).chain([given.as_str()]);
        // The loader runs nothing in this mode.
        let asked = duct::cmd!(loader, top.join(sample))
            .env("LD_TRACE_LOADED_OBJECTS", "1")
            .env("LD_LIBRARY_PATH", path.filter(|it| !it.is_empty()).collect::<Vec<_>>().join(":"))
            .env("LC_ALL", "C");
        let answer = asked.stderr_to_stdout().unchecked().read().unwrap_or_default();
        for spare in &spares {
            let name = spare.file_name().unwrap_or_default();
            let complaints = [format!("{name} => not found"), format!("{name}: version `")];
            if complaints.iter().any(|it| answer.contains(it)) && !folders.contains(spare) {
                folders.push(spare.clone());
            }
        }
    }
    folders
}
