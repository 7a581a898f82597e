//! Finding any library or header that a target can build against.

use camino::{Utf8Path, Utf8PathBuf};
use object::read::archive::ArchiveFile;
use object::{ReadCache, ReadRef};

use super::{System, elf, folders_of, judge, under};
use crate::{Candidate, Host, Search, Target, Verdict};

/// The most of a linker script that is read.
const MAX_SCRIPT_BYTES: u64 = 4096;

/// The first library with one of these `names` that the target can link.
///
/// A name is `ffi`, which means `libffi.so` or else `libffi.a`, or a whole file name. The order is
/// `hints` (prefixes or library folders), the user's prefixes, LIBRARY_PATH, the compiler's folders
/// and the default ones.
pub fn find(
    host: &Host,
    target: &Target,
    names: &[&str],
    hints: &[Candidate],
) -> Search<Utf8PathBuf> {
    let system = System::new(host, target);
    let file_names =
        names.iter().flat_map(|name| match name.contains(".so") || name.ends_with(".a") {
            true => vec![(*name).to_owned()],
            false => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        });
    let file_names: Vec<String> = file_names.collect();
    let hinted = library_folders(system, hints.to_vec()).chain(hints.iter().cloned());
    let files = hinted.chain(link_folders(system)).flat_map(|folder| {
        file_names
            .iter()
            .filter_map(move |name| Some(folder.with(system.file(folder.path.join(name))?)))
    });
    Search::first_by_files(files, |file| check(system, &file.path, 1).map(|()| file.path.clone()))
}

/// The first include folder that has `header`, in the order of [`find`].
pub fn find_header(
    host: &Host,
    target: &Target,
    header: &str,
    hints: &[Candidate],
) -> Search<Utf8PathBuf> {
    let system = System::new(host, target);
    let include = |prefix: Candidate| Candidate { path: prefix.path.join("include"), ..prefix };
    // A header does not say what it is for, so this shell's environments serve native builds only.
    let mut prefixes = system.user_prefixes(&[]);
    prefixes.retain(|prefix| !target.cross || target.prefixes.contains(&prefix.path));
    let builtin = target.include_dirs.iter().map(|folder| Candidate::new(folder, "the compiler"));
    let defaults = ["/usr/local", "/usr"].into_iter().flat_map(|prefix| system.defaults(prefix));
    let folders = (hints.iter().cloned().map(include).chain(hints.iter().cloned()))
        .chain(prefixes.into_iter().map(include))
        .chain(builtin)
        .chain(defaults.map(include));
    Search::first_by_files(folders, |folder| {
        let found = system.file(folder.path.join(header)).and_then(|_| system.folder(&folder.path));
        found.ok_or_else(|| format!("it has no {header}"))
    })
}

/// The folders that a linker would be given or would search, in order.
pub(crate) fn link_folders(system: System) -> impl Iterator<Item = Candidate> {
    let defaults = ["/usr/local", "/usr", "/"].into_iter().flat_map(|path| system.defaults(path));
    library_folders(system, system.user_prefixes(&[]))
        .chain(system.listed_in("LIBRARY_PATH"))
        .chain(system.compiler_folders())
        .chain(library_folders(system, defaults.collect()))
}

fn library_folders(system: System, prefixes: Vec<Candidate>) -> impl Iterator<Item = Candidate> {
    prefixes.into_iter().flat_map(move |prefix| {
        folders_of(&prefix.path, system.target).map(|folder| prefix.with(folder))
    })
}

/// Checks a shared library, an archive or a linker script. `depth` scripts may be followed.
fn check(system: System, path: &Utf8Path, depth: u32) -> Verdict<()> {
    let System { host, target, .. } = system;
    let start = host.read_start(path, MAX_SCRIPT_BYTES).map_err(elf::unreadable)?;
    if start.starts_with(b"!<arch>\n") || start.starts_with(b"!<thin>\n") {
        return archive_cpu(host, path)
            .map_or(Ok(()), |cpu| elf::check_cpu(&cpu, target.triple.cpu()));
    }
    let script = str::from_utf8(&start).unwrap_or_default();
    let inputs = ["GROUP", "INPUT"].iter().find_map(|command| {
        let mut uses = script.split(command).skip(1);
        uses.find_map(|rest| rest.trim_start().strip_prefix('('))
    });
    let Some(inputs) = inputs.filter(|_| depth > 0) else {
        return judge(host, path, target).map(drop);
    };
    let mut inputs = inputs.split([' ', '\t', '\r', '\n', ',', '(', ')']).filter_map(|input| {
        let root = target.sysroot.as_deref().filter(|_| system.in_sysroot(path));
        system.file(match input.starts_with('/') {
            true => under(root.unwrap_or("/".into()), input),
            false => path.parent()?.join(input),
        })
    });
    match inputs.next() {
        Some(input) => check(system, &input, depth - 1),
        None if !target.cross || system.in_sysroot(path) => Ok(()),
        None => Err("it is a linker script that names no file of the target's".to_owned()),
    }
}

/// The CPU of an archive's first object. One that is empty or holds bitcode has none.
fn archive_cpu(host: &Host, path: &Utf8Path) -> Option<String> {
    let data = &ReadCache::new(host.open(path).ok()?);
    let member = ArchiveFile::parse(data).ok()?.members().next()?.ok()?;
    elf::cpu_of(data.read_bytes_at(member.file_range().0, elf::IDENTITY_BYTES as u64).ok()?)
}
