//! From a plain test's command to the files that must travel with it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use offconf_probes::libraries::{Loader, elf};
use offconf_probes::{Host, Target};

use super::contents::Contents;
use super::names::{self, is_for_building, is_on_every_node, is_shared_library};
use crate::cluster::bundle::files::{Files, children};
use crate::cluster::bundle::needs::{Finder, warn_of};
use crate::error::Result;
use crate::lexical;
use crate::runner::Suites;
use crate::runner::plain::{self, Needs, Suite, Test};
use crate::runner::words::{self, Mention};

/// How many of the files that stay behind are remembered for each test.
const MOST_SUSPECTS: usize = 20;

struct Gatherer<'a> {
    finder: Finder<'a>,
    host: &'a Host,
    loader: Loader<'a>,
    examined: BTreeMap<(Utf8PathBuf, Vec<Utf8PathBuf>), Rc<Contents>>,
    /// The texts that hold a path of the project.
    texts: BTreeSet<Utf8PathBuf>,
}

/// All that a test's files follow from. Many tests have the same.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Start {
    folder: Utf8PathBuf,
    named: Vec<Utf8PathBuf>,
    /// What its own `LD_LIBRARY_PATH` lists.
    library_path: Vec<Utf8PathBuf>,
}

/// The search from one [`Start`].
#[derive(Default)]
struct Search {
    needs: Needs,
    /// Folders from which a program or a script may open files by short names.
    near: BTreeSet<Utf8PathBuf>,
    words: BTreeSet<String>,
    seen: BTreeSet<Utf8PathBuf>,
    /// Each with whether the test names it, and so surely uses it.
    pending: Vec<(Utf8PathBuf, bool)>,
}

/// Fills in each test's needs, and gives the texts in which the project's paths must be changed.
pub fn gather(
    suite: &mut Suite,
    files: &mut Files,
    project: &Utf8Path,
    host: &Host,
    target: &Target,
) -> Result<BTreeSet<Utf8PathBuf>> {
    let scratch = Some(Suites::folder_in(&files.build)).filter(|it| it.join("index.json").exists());
    let mut gatherer = Gatherer {
        finder: Finder { files, project, given: "", scratch },
        host,
        loader: Loader::new(host, target),
        examined: BTreeMap::new(),
        texts: BTreeSet::new(),
    };
    suite.resource_file.iter().try_for_each(|path| gatherer.finder.take(path).map(drop))?;
    let (mut searches, mut starts) = (BTreeMap::new(), Vec::new());
    for test in suite.tests.iter().filter(|test| !test.is_disabled) {
        let start = gatherer.start_of(test, &suite.before, &suite.after);
        if !searches.contains_key(&start) {
            searches.insert(start.clone(), gatherer.search(&start)?);
        }
        starts.push(start);
    }
    searches.values_mut().for_each(|search| gatherer.note_what_stays(search));
    for (test, start) in suite.tests.iter_mut().filter(|test| !test.is_disabled).zip(starts) {
        test.needs = searches[&start].needs.clone();
        test.needs.refusal = refusal(test, gatherer.finder.files).or(test.needs.refusal.take());
    }
    warn(&suite.tests);
    Ok(gatherer.texts)
}

fn refusal(test: &Test, files: &Files) -> Option<String> {
    let program = Utf8Path::new(test.command.first()?);
    if test.builds() {
        return Some("it builds or installs, and the build directory does not travel".to_owned());
    }
    // An earlier test may make it.
    let is_missing = files.holds(program) && test.after.is_empty() && test.fixtures.is_empty();
    (is_missing && plain::locate(test).is_none()).then(|| format!("{program} was not built"))
}

fn warn(tests: &[Test]) {
    let with = |say: fn(&Needs) -> Option<String>| {
        warn_of(tests.iter().filter_map(|test| Some((test.id().to_string(), say(&test.needs)?))));
    };
    with(|needs| Some(format!("will be unresolved: {}", needs.refusal.as_ref()?)));
    with(|needs| {
        let path = needs.paths.first().filter(|_| needs.refusal.is_none())?;
        Some(format!("will be unresolved on a node that lacks {path}, which cannot travel"))
    });
    with(|needs| {
        let is_the_worst = needs.refusal.is_none() && needs.paths.is_empty();
        let doubt = needs.doubt.as_ref().filter(|_| is_the_worst)?;
        Some(format!("will be unresolved on a failure: {doubt}"))
    });
}

impl Gatherer<'_> {
    fn start_of(&mut self, test: &Test, before: &[String], after: &[String]) -> Start {
        let (files, mut named) = (&mut *self.finder.files, Vec::new());
        let settings = test.environment.iter().chain(&test.environment_changes);
        // The run node has the CPU that the emulator stood for.
        let command = test.command.iter().filter(|word| !test.emulator.contains(word));
        let given = command.chain(&test.required_files).chain(before).chain(after);
        for (word, is_setting) in
            given.map(|it| (it, false)).chain(settings.clone().map(|it| (it, true)))
        {
            let relative = words::relative_mentions(word, &test.folder);
            for mention in words::mentions(word).into_iter().chain(relative) {
                match mention {
                    // The node has its own programs, and its own folders for PATH and its kin.
                    Mention::Whole(path)
                        if !files.holds(&path) && (is_setting || is_program(&path)) => {}
                    Mention::Whole(path) => named.push(path),
                    // A file that it will write needs its folder.
                    Mention::Start(path) => {
                        path.ancestors().for_each(|folder| files.add_folder(folder))
                    }
                }
            }
        }
        named.extend(plain::locate(test).filter(|program| files.holds(program)));
        let lists = settings.filter_map(|setting| setting.strip_prefix("LD_LIBRARY_PATH="));
        let folders = lists.flat_map(|list| list.split(':')).filter(|it| it.starts_with('/'));
        let library_path = folders.map(Utf8PathBuf::from).collect();
        Start { folder: test.folder.clone(), named, library_path }
    }

    fn search(&mut self, start: &Start) -> Result<Search> {
        let mut search = Search::default();
        let folder = lexical::tidy(&start.folder);
        if folder.starts_with(&self.finder.files.build) {
            self.finder.files.add_folder(&folder);
            search.near.insert(folder);
        } else {
            self.need(&folder, false, &mut search)?;
        }
        let scripts = start.named.iter().filter(|path| is_script(path));
        search.words.extend(scripts.filter_map(|path| path.file_stem()).map(str::to_owned));
        start.named.iter().try_for_each(|path| self.need(path, true, &mut search))?;
        loop {
            while let Some((path, is_named)) = search.pending.pop() {
                self.follow(&path, is_named, &start.library_path, &mut search)?;
            }
            for folder in search.near.clone() {
                let hinted = names::found_in(&folder, &search.words);
                for path in hinted.iter().chain(&self.likely_in(&folder)) {
                    self.offer(path, &mut search)?;
                }
            }
            if search.pending.is_empty() {
                return Ok(search);
            }
        }
    }

    /// Takes what the test names, private or not.
    fn need(&mut self, path: &Utf8Path, is_used: bool, search: &mut Search) -> Result<()> {
        let (tidy, build) = (lexical::tidy(path), self.finder.files.build.clone());
        let is_special =
            !(path.is_file() || path.is_dir()) || tidy.starts_with(build.join(".offconf"));
        if tidy == build {
            search.near.insert(tidy);
        } else if is_special || self.finder.is_above_project(&tidy) {
            // A bundle has a `cmake` of its own, and every node has `/` and `/dev/null`.
        } else if let Some(taken) = self.finder.take(path)? {
            self.note_taken(&taken, is_used, search);
        } else if !is_on_every_node(&tidy) {
            search.needs.paths.push(tidy);
        }
        Ok(())
    }

    /// Takes what the test may need, unless it is private.
    fn offer(&mut self, path: &Utf8Path, search: &mut Search) -> Result<()> {
        if search.seen.contains(path) {
            return Ok(());
        }
        self.finder.offer(path)?;
        if let Some((_, reason)) = self.finder.files.left_behind(path).find(|(it, _)| *it == path) {
            search.needs.refusal.get_or_insert(format!(
                "it may need {path}, which is not in the bundle, since {reason}; name that file in the test"
            ));
        }
        self.note_taken(path, false, search);
        Ok(())
    }

    fn note_taken(&self, path: &Utf8Path, is_used: bool, search: &mut Search) {
        if path.is_dir() {
            search.near.insert(path.to_owned());
        }
        for file in self.finder.files.taken_under(path) {
            let is_named = is_used && file == path;
            if search.seen.insert(file.clone()) || is_named {
                search.pending.push((file, is_named));
            }
        }
        search.seen.insert(path.to_owned());
    }

    fn follow(
        &mut self,
        path: &Utf8Path,
        is_named: bool,
        library_path: &[Utf8PathBuf],
        search: &mut Search,
    ) -> Result<()> {
        let (contents, build) = (self.examine(path, library_path), self.finder.files.build.clone());
        // The words of a folder full of sources would name all there is.
        let is_script = !contents.is_binary && is_script(path);
        if is_named || is_script || contents.is_binary || path.starts_with(&build) {
            search.words.extend(contents.words.iter().cloned());
            search.near.extend(path.parent().map(Utf8Path::to_owned));
        }
        if contents.is_binary {
            contents.libraries.iter().try_for_each(|library| self.need(library, false, search))?;
            for library in contents.library_dirs.iter().flat_map(|folder| libraries_in(folder)) {
                self.offer(&library, search)?;
            }
            note_built_in(&mut search.needs, path, &contents, is_named, &build);
            return Ok(());
        }
        // A script works names out from its own, so the data beside it comes along.
        if is_script && is_named && !path.starts_with(&build) {
            for other in children(path.parent().unwrap_or(path))? {
                if other.is_file() && !is_for_building(&other) {
                    self.finder.offer(&other)?;
                    self.note_taken(&other, false, search);
                }
            }
        }
        self.texts.extend((!contents.paths.is_empty()).then(|| path.to_owned()));
        for other in contents.paths.iter().map(|other| lexical::tidy(other)) {
            if other == build {
                search.near.insert(other);
            } else if !other.exists() {
                other.ancestors().for_each(|folder| self.finder.files.add_folder(folder));
            } else if is_named || other != self.finder.project {
                self.offer(&other, search)?;
            }
        }
        Ok(())
    }

    fn examine(&mut self, path: &Utf8Path, library_path: &[Utf8PathBuf]) -> Rc<Contents> {
        let examine = || match elf::read(self.host, path) {
            Ok(binary) => {
                let loaded = self.loader.closure(path, library_path).found.into_values().collect();
                Contents::of_binary(path, &binary, loaded, self.finder.files).into()
            }
            Err(_) => Contents::of_text(path, self.finder.files).into(),
        };
        self.examined
            .entry((path.to_owned(), library_path.to_vec()))
            .or_insert_with(examine)
            .clone()
    }

    /// What a folder of the build holds for programs to load or read: its libraries, and what a
    /// CMake project has copied from the matching source folder.
    fn likely_in(&self, folder: &Utf8Path) -> Vec<Utf8PathBuf> {
        let build = &self.finder.files.build;
        let Ok(way) = folder.strip_prefix(build) else { return Vec::new() };
        let source = self.finder.project.join(way);
        let is_copy = |path: &Utf8PathBuf| {
            let name = path.file_name().unwrap_or_default();
            let has_twin = source.join(name).exists() || source.join(format!("{name}.in")).exists();
            has_twin && !is_for_building(path) && !source.join(name).join("CMakeLists.txt").exists()
        };
        let mut likely = libraries_in(folder);
        if build.join(offconf_cmake::cache_file::NAME).exists() {
            likely.extend(children(folder).unwrap_or_default().into_iter().filter(is_copy));
        }
        likely.retain(|path| !is_hidden(path));
        likely
    }

    /// To be called once every test has named its files.
    fn note_what_stays(&self, search: &mut Search) {
        let files = &*self.finder.files;
        let is_suspect = |path: &Utf8PathBuf| {
            let is_code = is_for_building(path) || elf::read_cpu(self.host, path).is_some();
            path.is_file() && !is_code && !is_hidden(path) && !files.has_dealt_with(path)
        };
        let mut suspects = Vec::new();
        for folder in &search.near {
            let inside = files.left_behind(folder).map(|(path, _)| path.clone());
            suspects.extend(inside.filter(|path| !is_hidden(path)));
            suspects.extend(children(folder).unwrap_or_default().into_iter().filter(is_suspect));
        }
        search.needs.left_behind = suspects.into_iter().unique().take(MOST_SUSPECTS).collect();
    }
}

/// What follows from the paths in a binary, which stay as they are.
fn note_built_in(
    needs: &mut Needs,
    binary: &Utf8Path,
    contents: &Contents,
    is_named: bool,
    build: &Utf8Path,
) {
    needs.built_in.extend_from_slice(&contents.outside);
    for folder in &contents.lost {
        if !needs.library_dirs.contains(folder) {
            needs.library_dirs.push(folder.clone());
        }
    }
    for path in &contents.paths {
        let said = format!("the path {path} is compiled into {binary}, and a bundle moves it");
        if path.starts_with(build) && (is_shared_library(path) || !libraries_in(path).is_empty()) {
            // It would load the build machine's copy.
            needs.refusal.get_or_insert(said);
        } else if is_named && path.exists() {
            needs.paths.push(path.clone());
        } else {
            needs.doubt.get_or_insert(said);
        }
    }
}

fn libraries_in(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut paths = children(folder).unwrap_or_default();
    paths.retain(|path| is_shared_library(path) && path.is_file());
    paths
}

fn is_program(path: &Utf8Path) -> bool {
    path.is_file() && rustix::fs::access(path.as_str(), rustix::fs::Access::EXEC_OK).is_ok()
}

fn is_script(path: &Utf8Path) -> bool {
    matches!(path.extension(), Some("sh" | "bash" | "py" | "pl" | "cmake"))
        || is_program(path) && !is_for_building(path)
}

fn is_hidden(path: &Utf8Path) -> bool {
    path.file_name().is_some_and(|name| name.starts_with('.'))
}
