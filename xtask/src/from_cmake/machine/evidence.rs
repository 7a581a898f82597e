//! What the outcome of a trial rests on: the files that were read, and the places where a new file
//! would be read instead.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use offconf_probes::compiler::diagnostics;

/// What the compilers use unasked.
#[derive(Default)]
pub struct Implicit {
    pub tools: BTreeSet<Utf8PathBuf>,
    pub include_dirs: BTreeSet<Utf8PathBuf>,
    pub link_dirs: BTreeSet<Utf8PathBuf>,
}

/// Where GNU ld looks after the folders that the driver gives it.
const LINKER_FOLDERS: &[&str] = &["/usr/local/lib64", "/usr/local/lib", "/usr/lib64", "/usr/lib"];

#[derive(Default)]
pub struct Evidence {
    /// Each was read, or would have been if it existed.
    pub files: BTreeSet<Utf8PathBuf>,
    /// A new entry in one of them may hide a header that was read, or be one that was tested for.
    pub folders: BTreeSet<Utf8PathBuf>,
}

impl Evidence {
    /// Takes the headers from a run with `-H`.
    pub fn compiled(&mut self, command: &[String], stderr: &str, implicit: &Implicit) {
        let own = values(command, &["-I", "-isystem", "-idirafter", "-iquote"]).map(Utf8Path::new);
        let search: Vec<&Utf8Path> =
            own.chain(implicit.include_dirs.iter().map(AsRef::as_ref)).collect();
        let mut below = BTreeSet::from([Utf8Path::new("")]);
        for line in stderr.lines() {
            if let Some(header) = diagnostics::included(line).map(Utf8Path::new) {
                let names = search.iter().filter_map(|top| header.strip_prefix(top).ok());
                below.extend(
                    names.min_by_key(|name| name.as_str().len()).and_then(Utf8Path::parent),
                );
                self.files.insert(header.into());
            } else if let Some(name) = diagnostics::missing_header(line) {
                self.files.extend(search.iter().map(|top| top.join(name)));
            }
        }
        for top in search {
            self.folders.extend(below.iter().map(|rest| top.join(rest).components().collect()));
        }
        self.files.extend(named_files(command).map(Into::into));
    }

    /// Takes the inputs from a link with `-t`. A line may be `path`, `path(member)` or `-lx (path)`.
    pub fn linked(&mut self, command: &[String], stdout: &str, implicit: &Implicit) {
        let parts = stdout.lines().flat_map(|line| line.split(['(', ')']));
        self.files.extend(parts.chain(named_files(command)).map(Into::into));
        let own = values(command, &["-L"]).chain(LINKER_FOLDERS.iter().copied()).map(Utf8Path::new);
        let folders: Vec<&Utf8Path> =
            own.chain(implicit.link_dirs.iter().map(AsRef::as_ref)).collect();
        for name in values(command, &["-l"]) {
            let files = match name.strip_prefix(':') {
                Some(file) => vec![file.to_owned()],
                None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
            };
            for file in files {
                self.files.extend(folders.iter().map(|folder| folder.join(&file)));
            }
        }
        // Flags such as -fsanitize and -fopenmp link runtimes that are installed apart.
        if command.iter().any(|flag| flag.starts_with("-f")) {
            self.folders.extend(implicit.link_dirs.iter().cloned());
        }
    }

    /// Puts it on the trail, but for the files in the build directory, which are given back: a
    /// project writes those anew in each run, and often more than once.
    pub fn record(self, host: &Host, build: &Utf8Path) -> Vec<Utf8PathBuf> {
        for folder in self.folders.iter().filter(|it| it.is_absolute() && !it.starts_with(build)) {
            host.stamp_folder(folder);
        }
        let files = self.files.into_iter().filter(|file| file.is_absolute());
        let (written, lasting): (Vec<_>, Vec<_>) = files.partition(|file| file.starts_with(build));
        for file in &lasting {
            host.metadata(file);
        }
        written
    }
}

/// The files that flags name, such as `@/etc/flags` or `-Wl,--version-script=/src/map`.
pub fn named_files<'a>(
    flags: impl IntoIterator<Item = &'a String>,
) -> impl Iterator<Item = &'a str> {
    let parts = flags.into_iter().flat_map(|flag| flag.split([',', '=']));
    let path = |part: &'a str| {
        ["@", "-B", "-T"].iter().find_map(|it| part.strip_prefix(it)).unwrap_or(part)
    };
    parts.map(path).filter(|path| path.starts_with('/'))
}

/// The values of these options, whether joined to them or in the next word.
fn values<'a>(flags: &'a [String], options: &'a [&str]) -> impl Iterator<Item = &'a str> {
    flags.iter().enumerate().filter_map(|(at, flag)| {
        match options.iter().find_map(|option| flag.strip_prefix(option))? {
            "" => flags.get(at + 1).map(String::as_str),
            joined => Some(joined),
        }
    })
}
