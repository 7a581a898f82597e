//! Finding what a build for another CPU needs: a compiler, a sysroot's CPU and an emulator.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::{Compiler, Dialect};
use crate::libraries::{self, System, elf};
use crate::{Host, Target, Triple, Version};

/// The folders of a system that may hold its C library, before any folder named for a triple.
const LIBRARY_FOLDERS: [&str; 4] = ["lib", "lib64", "usr/lib", "usr/lib64"];

/// The name that a gcc for `triple` usually has, such as `aarch64-linux-gnu-gcc`.
pub fn usual_gcc(triple: &Triple, dialect: Dialect) -> String {
    format!("{}-{}", triple.gnu(), dialect.gcc())
}

/// A gcc for `triple` on PATH: under `CROSS_COMPILE`, the spelling given or the usual name, or else
/// under any other spelling of the triple and any release.
pub fn find_gcc(host: &Host, triple: &Triple, dialect: Dialect) -> Option<Utf8PathBuf> {
    let name = dialect.gcc();
    let chosen = host.var("CROSS_COMPILE").map(|prefix| format!("{prefix}{name}"));
    let names = chosen.into_iter().chain([format!("{triple}-{name}"), usual_gcc(triple, dialect)]);
    let release = |file: &str| {
        let (prefix, rest) = file.rsplit_once(&format!("-{name}"))?;
        let release = match rest {
            "" => Version::new(u64::MAX, 0),
            _ => Version::leading(rest.strip_prefix('-')?)?,
        };
        let is_for_it = Triple::new(prefix).canonical() == triple.canonical();
        if prefix.contains("-linux") && is_for_it { Some(release) } else { None }
    };
    let newest_in = |folder: &Utf8PathBuf| {
        let files = host.list(folder).into_iter();
        let (_, file) = files.filter_map(|file| Some((release(&file)?, file))).max()?;
        host.which(folder.join(file).as_str())
    };
    let named = names.into_iter().find_map(|name| host.which(&name));
    named.or_else(|| host.var_paths("PATH").iter().find_map(newest_in))
}

/// A cross compiler's include folders less this machine's own, which Debian's also search. `None`
/// if it has none of those, or if the target's C library shares them, as with `-m32`.
pub fn own_include_dirs(host: &Host, compiler: &Compiler) -> Option<Vec<Utf8PathBuf>> {
    let native = format!("/usr/include/{}", Triple::native().multiarch());
    let mut own = compiler.include_dirs.clone();
    own.retain(|folder| {
        !["/usr/include", "/usr/local/include", &native].contains(&folder.as_str())
    });
    let has_c_library = || own.iter().any(|folder| host.is_file(&folder.join("features.h")));
    if own.len() < compiler.include_dirs.len() && has_c_library() { Some(own) } else { None }
}

/// The folders of the system at `root` that hold libraries: `lib64`, `usr/lib/<triple>` and so on.
pub fn library_folders(host: &Host, root: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut folders = Vec::new();
    for folder in LIBRARY_FOLDERS.map(|name| root.join(name)) {
        // In a copied system `lib` may be an absolute link, which leads to the build machine's.
        if host.resolve(&folder).zip(host.resolve(root)).is_some_and(|(a, b)| a.starts_with(b)) {
            let triples = host.list(&folder).into_iter().filter(|name| name.contains("-linux-"));
            let below: Vec<_> = triples.map(|name| folder.join(name)).collect();
            folders.extend(below.into_iter().filter(|folder| host.is_dir(folder)));
            folders.push(folder);
        }
    }
    folders
}

/// The sysroot's `lib*.so` links that are absolute, each with the file that it means. A linker
/// would follow them out of the sysroot, or pass them over for an archive without a word.
pub fn escaping_links(host: &Host, target: &Target) -> BTreeMap<String, Utf8PathBuf> {
    let root = target.sysroot.as_deref().filter(|root| *root != "/");
    let mut links = BTreeMap::new();
    for folder in root.into_iter().flat_map(|root| library_folders(host, root)) {
        for (name, kind) in host.entries(&folder) {
            let path = folder.join(&name);
            if kind.is_symlink()
                && name.ends_with(".so")
                && host.read_link(&path).is_some_and(|link| link.is_absolute())
                && let Some(file) =
                    System::new(host, target).file(&path).filter(|file| *file != path)
                && libraries::judge(host, &file, target).is_ok()
            {
                links.entry(name).or_insert(file);
            }
        }
    }
    links
}

/// The CPUs for which the system at `root` has a C library.
pub fn cpus_of(host: &Host, root: &Utf8Path) -> Vec<String> {
    let libraries = library_folders(host, root).into_iter().map(|folder| folder.join("libc.so.6"));
    let files = libraries.filter_map(|library| elf::read(host, &library).ok());
    files.map(|elf| Triple::new(elf.cpu).cpu().to_owned()).sorted().dedup().collect()
}

/// Whether `root` is an install prefix, such as Debian's `/usr/aarch64-linux-gnu`. Its linker
/// scripts name files by their full path, so the linker fails if it is passed as a sysroot.
pub fn is_prefix(host: &Host, root: &Utf8Path) -> bool {
    let script = host.read_start(&root.join("lib/libc.so"), 4096).unwrap_or_default();
    root != "/" && String::from_utf8_lossy(&script).contains(&format!(" {root}/lib/"))
}

/// qemu-user for `triple`.
pub fn find_qemu(host: &Host, triple: &Triple) -> Option<Utf8PathBuf> {
    let name = format!("qemu-{}", triple.qemu_cpu());
    host.which(&name).or_else(|| host.which(&format!("{name}-static")))
}

/// The first of `roots` in which qemu will find the loader and C library of `triple`.
pub fn runtime_root(host: &Host, triple: &Triple, roots: &[Utf8PathBuf]) -> Option<Utf8PathBuf> {
    let serves = |root: &&Utf8PathBuf| cpus_of(host, root).iter().any(|cpu| cpu == triple.cpu());
    roots.iter().find(serves).cloned()
}
