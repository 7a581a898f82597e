//! Packages that a .pc file describes.
//!
//! The files are found here, so that each place tried is on the trail and a missing package costs
//! no process. pkg-config itself reads them.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Package, Query};
use crate::host::Command;
use crate::libraries::{System, folders_of, under};
use crate::{Candidate, Origin, Result, Search, Verdict};

/// Flags whose value is a path of the target's.
const PATH_FLAGS: &[&str] = &["-I", "-isystem", "-idirafter", "-L", ""];

/// Variables that would change pkg-config's output behind our back.
const SETTINGS: &[(&str, &str)] = &[
    ("PKG_CONFIG_PATH", ""),
    ("PKG_CONFIG_SYSROOT_DIR", ""),
    ("PKG_CONFIG_DISABLE_UNINSTALLED", "1"),
    ("PKG_CONFIG_ALLOW_SYSTEM_CFLAGS", "1"),
    ("PKG_CONFIG_ALLOW_SYSTEM_LIBS", "1"),
];

#[derive(Debug)]
pub struct PkgConfig {
    /// The program and its arguments. Empty if there is none.
    pub command: Vec<String>,
    pub first_folders: Vec<Candidate>,
    pub prefixes: Vec<Candidate>,
    /// What replaces the default folders, if not empty.
    pub last_folders: Vec<Candidate>,
    /// Put before every path, in place of the sysroot that a .pc file lies in.
    pub sysroot: Option<Utf8PathBuf>,
}

impl PkgConfig {
    /// The first file, of the first of `modules` that has one, that suits the target and the version.
    pub fn find(
        &self,
        query: Query,
        modules: &[String],
        variables: &[String],
    ) -> Result<Search<Package>> {
        let system = System::new(query.host, query.target);
        let folders = &self.folders(query)?;
        let files = modules.iter().flat_map(|module| {
            folders.iter().filter_map(move |folder| {
                Some(folder.with(system.file(folder.path.join(format!("{module}.pc")))?))
            })
        });
        Search::first(files, |file| match query.check_root(&file.path) {
            Ok(()) if query.is_build_machines(&file.path) => {
                Ok(Err("it is the build machine's".to_owned()))
            }
            Ok(()) => self.describe(query, &file.path, folders, variables),
            Err(reason) => Ok(Err(reason)),
        })
    }

    fn folders(&self, query: Query) -> Result<Vec<Candidate>> {
        let Query { host, target, .. } = query;
        let system = System::new(host, target);
        let of_prefix = |prefix: &Candidate| {
            let above =
                folders_of(&prefix.path, target).into_iter().chain([prefix.path.join("share")]);
            above.map(|folder| prefix.with(folder.join("pkgconfig"))).collect::<Vec<_>>()
        };
        let mut folders: Vec<Candidate> = (query.roots.iter().flat_map(of_prefix))
            .chain(self.first_folders.iter().cloned())
            .chain(self.prefixes.iter().flat_map(of_prefix))
            .chain(self.last_folders.iter().cloned())
            .collect();
        if self.last_folders.is_empty() {
            let default = |folder: String| Candidate::new(folder, Origin::DefaultFolder);
            match (self.start(), &target.sysroot) {
                (Some(command), None) if !target.cross => {
                    let output = host.ask(&command.args(["--variable=pc_path", "pkg-config"]))?;
                    let listed =
                        output.stdout.trim().split(':').filter(|folder| folder.starts_with('/'));
                    folders.extend(listed.map(str::to_owned).map(default));
                }
                // Where Debian puts the packages of another CPU.
                (_, None) if target.cross => {
                    let triple = target.triple.multiarch();
                    let own = [
                        format!("/usr/{triple}/lib/pkgconfig"),
                        format!("/usr/lib/{triple}/pkgconfig"),
                    ];
                    folders.extend(own.map(default));
                }
                _ => {
                    let prefixes =
                        [system.defaults("/usr/local"), system.defaults("/usr")].concat();
                    folders.extend(prefixes.iter().flat_map(of_prefix));
                }
            }
        }
        let existing =
            |folder: Candidate| Some(Candidate { path: system.folder(&folder.path)?, ..folder });
        Ok(folders.into_iter().filter_map(existing).collect())
    }

    fn describe(
        &self,
        query: Query,
        file: &Utf8Path,
        folders: &[Candidate],
        variables: &[String],
    ) -> Result<Verdict<Package>> {
        let said = match self.read(query, file, folders, variables)? {
            Ok(said) => said,
            Err(reason) => return Ok(Err(reason)),
        };
        let mut said = said.into_iter();
        let [version, compile, link] = [(); 3].map(|()| said.next().unwrap_or_default());
        let mut package = Package { version: version.into_iter().next(), ..Package::at(file) };
        let own_root = query.target.sysroot.as_deref().filter(|root| file.starts_with(root));
        let root = self.sysroot.as_deref().or(own_root);
        package.values.extend(
            variables.iter().cloned().zip(said.map(|words| rebased(root, &words.concat()))),
        );
        for word in joined(compile).iter().map(|word| rebased(root, word)) {
            match word.strip_prefix("-I").or(word.strip_prefix("-isystem")) {
                Some(folder) => package.include(query, folder.into()),
                None => package.compile_flags.push(word),
            }
        }
        let link: Vec<String> = joined(link).iter().map(|word| rebased(root, word)).collect();
        let judged = query.version.judge(package.version.as_deref());
        Ok(judged.and_then(|()| package.link_line(query, &link)).map(|()| package))
    }

    /// The words of the version, the compiler flags, the link line and each variable.
    fn read(
        &self,
        query: Query,
        file: &Utf8Path,
        folders: &[Candidate],
        variables: &[String],
    ) -> Result<Verdict<Vec<Vec<String>>>> {
        let Some(start) = self.start() else {
            return Ok(Err("pkg-config, which reads it, was not found".to_owned()));
        };
        let others = folders.iter().map(|folder| folder.path.as_path());
        let folders: Vec<&Utf8Path> = file
            .parent()
            .into_iter()
            .chain(others.filter(|folder| !query.is_build_machines(folder)))
            .collect();
        let list = folders.iter().map(|folder| folder.as_str()).collect::<Vec<_>>().join(":");
        let module = file.file_stem().unwrap_or_default();
        let start = (start.var("PKG_CONFIG_LIBDIR", &list).args(["--print-errors", module]))
            .args(query.prefers_static.then_some("--static"));
        let questions = ["--modversion", "--cflags", "--libs"].map(str::to_owned).into_iter();
        let questions: Vec<_> =
            questions.chain(variables.iter().map(|name| format!("--variable={name}"))).collect();
        query.host.remember(&format!("{start:?} {questions:?}"), |host| {
            watch_required(Query { host, ..query }, module, &folders);
            let mut said = Vec::new();
            for question in &questions {
                let (output, bytes) = host.run_bytes(&start.clone().args([question]))?;
                if !output.succeeded() {
                    let reason = output.stderr.lines().next_back().unwrap_or("it gave no reason");
                    return Ok(Err(format!("pkg-config refuses it: {reason}")));
                }
                // Only flags are quoted, and each byte of a letter apart.
                let words = match ["--cflags", "--libs"].contains(&question.as_str()) {
                    true => shlex::bytes::split(&bytes).unwrap_or_default(),
                    false => vec![bytes.trim_ascii().to_vec()],
                };
                said.push(
                    words.iter().map(|word| String::from_utf8_lossy(word).into_owned()).collect(),
                );
            }
            Ok(Ok(said))
        })
    }

    fn start(&self) -> Option<Command> {
        let (program, args) = self.command.split_first()?;
        let command = Command::new(program).args(args);
        Some(SETTINGS.iter().fold(command, |command, (name, value)| command.var(name, value)))
    }
}

/// Puts on the trail the file of `module` and of all that it requires, with the places before each.
fn watch_required(query: Query, module: &str, folders: &[&Utf8Path]) {
    let system = System::new(query.host, query.target);
    let (mut seen, mut pending) = (BTreeSet::new(), vec![module.to_owned()]);
    while let Some(module) = pending.pop() {
        let file = format!("{module}.pc");
        let text = folders.iter().find_map(|folder| system.text(&folder.join(&file), 1 << 20));
        let text = text.unwrap_or_default().replace("\\\r\n", " ").replace("\\\n", " ");
        let lists = text
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix("Requires")?.split_once(':'));
        for list in lists.map(|(_, list)| list) {
            let mut is_version = false;
            for word in list.split([',', ' ', '\t']).filter(|word| !word.is_empty()) {
                let is_operator = word.starts_with(['<', '>', '=', '!']);
                match std::mem::replace(&mut is_version, is_operator) || is_operator {
                    false if word.contains('$') => query.host.mark_volatile(),
                    false if seen.insert(word.to_owned()) => pending.push(word.to_owned()),
                    _ => {}
                }
            }
        }
    }
}

/// `-I x` as `-Ix`.
fn joined(words: Vec<String>) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for word in words {
        match all.last_mut().filter(|last| PATH_FLAGS.contains(&last.as_str())) {
            Some(flag) => flag.push_str(&word),
            None => all.push(word),
        }
    }
    all
}

/// The word with its path moved under `root`. pkg-config's own way breaks a root with a space in it.
fn rebased(root: Option<&Utf8Path>, word: &str) -> String {
    let split = |flag: &&'static str| {
        Some((*flag, word.strip_prefix(flag).filter(|path| path.starts_with('/'))?))
    };
    match (root, PATH_FLAGS.iter().find_map(split)) {
        (Some(root), Some((flag, path))) if !Utf8Path::new(path).starts_with(root) => {
            format!("{flag}{}", under(root, path))
        }
        _ => word.to_owned(),
    }
}
