//! What answers rest on: the files that the compiler read, and the places where a new file would
//! be read instead.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};

use super::{Bench, Check, Question, source};
use crate::Host;
use crate::compiler::{diagnostics, identify};
use crate::host::Output;

/// Where GNU ld looks after the folders that the driver gives it.
const LINKER_FOLDERS: &[&str] = &["/usr/local/lib64", "/usr/local/lib", "/usr/lib64", "/usr/lib"];

#[derive(Default)]
pub struct Evidence(Mutex<Files>);

#[derive(Default)]
struct Files {
    headers: BTreeSet<Utf8PathBuf>,
    /// Headers, as a source names them, that may have been looked for in vain.
    sought: BTreeSet<String>,
    linked: BTreeSet<Utf8PathBuf>,
}

impl Evidence {
    /// Takes the headers from a run with `-H`.
    pub fn compiled(&self, output: &Output) {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for line in output.stderr.lines() {
            files.headers.extend(diagnostics::included(line).map(Into::into));
            files.sought.extend(diagnostics::missing_header(line).map(Into::into));
        }
    }

    /// Takes the inputs from a link with `-t`. A line may be `path`, `path(member)` or `-lx (path)`.
    pub fn linked(&self, output: &Output) {
        let parts =
            output.stdout.lines().flat_map(|line| [line].into_iter().chain(line.split(['(', ')'])));
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.linked.extend(parts.filter(|part| part.starts_with('/')).map(Into::into));
    }

    /// Puts it all on the host's trail.
    pub fn record(self, host: &Host, bench: &Bench, checks: &[&Check], scratch: &Path) {
        let mut files = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut flags: Vec<&String> = bench.flags.iter().chain(&bench.link_flags).collect();
        for check @ Check { question, setting } in checks {
            flags.extend(
                setting.flags.iter().chain(&setting.compile_flags).chain(&setting.link_flags),
            );
            files.sought.extend(source::headers(check, bench.dialect));
            match question {
                Question::Flag(words) | Question::LinkFlag(words) => flags.extend(words),
                Question::Compiles(text) | Question::Links(text) => {
                    files.sought.extend(tested(text))
                }
                _ => {}
            }
        }
        let compiler = bench.compiler;
        let parts =
            [&compiler.backend, &compiler.assembler, &compiler.linker].into_iter().flatten();

        identify::watch_named_files(host, flags.iter().copied());
        // The compiler's own temporary files are gone by now.
        let is_lasting =
            |path: &&Utf8PathBuf| !path.as_std_path().starts_with(scratch) && path.exists();
        for path in parts.chain([&compiler.driver]).chain(files.linked.iter().filter(is_lasting)) {
            host.metadata(path);
        }
        record_headers(host, bench, &flags, files);
        record_libraries(host, bench, &flags);
    }
}

/// A header that appears in any include folder changes the folder that it appears in. So a few
/// folders stand for every header that could come to hide one that was read.
fn record_headers(host: &Host, bench: &Bench, flags: &[&String], mut files: Files) {
    let own = values(flags, &["-I", "-isystem", "-idirafter", "-iquote"]);
    let own = own.filter_map(|folder| host.resolve(folder.as_ref()));
    let search: BTreeSet<_> = own.chain(bench.compiler.include_dirs.iter().cloned()).collect();
    let mut folders = BTreeSet::new();
    for header in files.headers.iter().filter(|header| header.is_absolute()) {
        files
            .sought
            .extend(tested(&String::from_utf8_lossy(&host.read(header).unwrap_or_default())));
        folders.extend(header.parent());
    }
    let mut below: BTreeSet<Utf8PathBuf> = BTreeSet::new();
    for folder in folders.into_iter().filter_map(|folder| host.resolve(folder)) {
        host.stamp_folder(&folder);
        below.extend(
            search.iter().rev().find_map(|top| folder.strip_prefix(top).ok()).map(Into::into),
        );
    }
    below.extend(
        files.sought.iter().filter_map(|name| Utf8Path::new(name).parent()).map(Into::into),
    );
    for (top, rest) in search.iter().flat_map(|top| below.iter().map(move |rest| (top, rest))) {
        host.stamp_folder(&top.join(rest).components().collect::<Utf8PathBuf>());
    }
}

fn record_libraries(host: &Host, bench: &Bench, flags: &[&String]) {
    let compiler = bench.compiler;
    let root = compiler.sysroot.as_deref().unwrap_or("/".into());
    let multiarch = format!("/usr/local/lib/{}", compiler.triple.multiarch());
    let usual =
        LINKER_FOLDERS.iter().copied().chain([&*multiarch]).map(|folder| root.join(&folder[1..]));
    let own = values(flags, &["-L"]).map(Utf8PathBuf::from);
    let folders: Vec<_> = own.chain(compiler.library_dirs.iter().cloned()).chain(usual).collect();
    for name in values(flags, &["-l"]).collect::<BTreeSet<_>>() {
        let files = match name.strip_prefix(':') {
            Some(file) => vec![file.to_owned()],
            None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        };
        for (folder, file) in
            folders.iter().flat_map(|folder| files.iter().map(move |file| (folder, file)))
        {
            host.metadata(&folder.join(file));
        }
    }
    for linker in values(flags, &["-fuse-ld="]) {
        host.which(&format!("ld.{linker}"));
    }
    // Flags such as -fsanitize and -fopenmp link runtimes that are installed apart, beside libgcc.
    if let Some(folder) = compiler.library_dirs.first()
        && flags.iter().any(|flag| flag.starts_with("-f"))
    {
        host.stamp_folder(folder);
    }
}

/// The values of these options, whether joined to them or in the next word.
fn values<'a>(flags: &'a [&String], options: &'a [&str]) -> impl Iterator<Item = &'a str> {
    flags.iter().enumerate().filter_map(|(at, flag)| {
        match options.iter().find_map(|option| flag.strip_prefix(option))? {
            "" => flags.get(at + 1).map(|next| next.as_str()),
            joined => Some(joined),
        }
    })
}

/// The headers that `text` asks about with `__has_include`, which no compiler reports.
fn tested(text: &str) -> Vec<String> {
    let name = |rest: &str| Some(rest.lines().next()?.split(['<', '>', '"']).nth(1)?.to_owned());
    text.split("__has_include").skip(1).filter_map(name).collect()
}
