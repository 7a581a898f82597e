//! The words that name a target's libraries, and the folders in which they are found.

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::features::Feature;
use super::folders::SearchPath;
use super::order::{Entry, Ordered, Role};
use crate::project::generate::rules::flag_with_value;
use crate::project::generate::shell::{self, Word};
use crate::project::generate::usage::Requirement;
use crate::project::generate::{Generator, LinkItem, is_within};
use crate::project::genex::{Artifact, Purpose, Scope};
use crate::project::model::{TargetId, TargetKind};
use crate::{DirectoryId, Error, Place, Result, Value, bail, list, paths, pure_path, value};

#[derive(Default)]
pub struct Libraries {
    /// With the objects that are named among them first.
    pub words: Vec<Word>,
    pub files: Vec<LinkedFile>,
    /// For `-L`.
    pub search: Vec<Value>,
    /// For the loader.
    pub runtime: Vec<Value>,
    /// For `-rpath-link`.
    pub indirect: Vec<Value>,
}

pub struct LinkedFile {
    /// As the command has it.
    pub path: String,
    pub target: Option<TargetId>,
}

/// What stands around a library on the line.
struct Spelling {
    by_name: Value,
    name_suffix: Value,
    by_file: Value,
}

struct Line<'g, 'a> {
    generator: &'g Generator<'a>,
    head: TargetId,
    language: &'g str,
    libraries: Libraries,
    spelling: Spelling,
    search: SearchPath,
    runtime: SearchPath,
    indirect: SearchPath,
    /// Whether `-l` now takes only static libraries, and whether it does at the start.
    is_static: bool,
    starts_static: bool,
    /// The feature whose opening words were the last to be added.
    feature: Option<Feature>,
}

impl Generator<'_> {
    pub(super) fn libraries_of(&self, head: TargetId, language: &str) -> Result<Libraries> {
        let (target, directory) = (&self.model[head], self.model[head].directory);
        let starts_static = target.properties.is_on("LINK_SEARCH_START_STATIC");
        let setting = |name| self.of_language_or_any(head, language, name).unwrap_or_default();
        let spelling = Spelling {
            by_name: setting("LINK_LIBRARY_FLAG"),
            name_suffix: setting("LINK_LIBRARY_SUFFIX"),
            by_file: setting("LINK_LIBRARY_FILE_FLAG"),
        };
        let mut line = Line {
            spelling,
            generator: self,
            head,
            language,
            libraries: Libraries::default(),
            search: SearchPath::default(),
            runtime: SearchPath::default(),
            indirect: SearchPath::default(),
            is_static: starts_static,
            starts_static,
            feature: None,
        };
        let mut within = self.evaluation(Scope { purpose: Purpose::HostLink, ..self.scope(head) });
        let given = self.required(&mut within, head, Requirement::LinkFolders)?;
        let is_relative = |folder: &&Word| !folder.text.starts_with(b"/");
        if let Some(folder) = given.iter().find(is_relative).filter(|_| target.is_new(81)) {
            let error = Error::new(format!("the link folder `{}` is relative", folder.text));
            let error = error.help("start it with ${CMAKE_CURRENT_SOURCE_DIR}/");
            return Err(self.at(error, folder.place));
        }
        line.search.given = given.into_iter().map(|folder| folder.text).collect();
        line.runtime.given = line.search.given.clone();

        let ordered = self.order_libraries(head)?;
        for node in self.without_repeats(head, language, &ordered)? {
            let entry = &ordered.entries[node];
            line.add_entry(entry, &ordered).map_err(|error| self.at(error, entry.item.place))?;
        }
        line.use_feature(None);
        line.set_static(starts_static || target.properties.is_on("LINK_SEARCH_END_STATIC"));
        line.add_languages()?;

        let implicit = self.implicit_link_folders(directory, language);
        let build = &self.cx.directory(DirectoryId::default()).binary_dir;
        let is_implicit = |folder: &Value| {
            !is_within(folder, build) && implicit.contains(&self.disk.real(folder))
        };
        let [search, runtime, indirect] = [line.search, line.runtime, line.indirect]
            .map(|path| path.ordered(&self.disk, is_implicit));
        Ok(Libraries { search, runtime, indirect, ..line.libraries })
    }

    /// The folders in which the project builds a library of this one's soname.
    fn homes_of(&self, library: &Artifact) -> &[Value] {
        let homes = self.disk.built.get_or_init(|| {
            let mut homes = FxHashMap::<Value, Vec<Value>>::default();
            let built = self.model.target_ids().filter(|id| self.model[*id].compiles());
            // A fault in a name is reported with its own target.
            for artifact in built.filter_map(|id| self.artifact(id).ok()) {
                if let Some(soname) = &artifact.soname {
                    homes.entry(soname.clone()).or_default().push(artifact.folder.clone());
                }
            }
            homes
        });
        library.soname.as_ref().and_then(|soname| homes.get(soname)).map_or(&[], Vec::as_slice)
    }

    fn implicit_link_folders(&self, directory: DirectoryId, language: &str) -> FxHashSet<Value> {
        let mut folders =
            list::split(&self.variable(directory, "CMAKE_PLATFORM_IMPLICIT_LINK_DIRECTORIES"));
        let architecture = self.variable(directory, "CMAKE_LIBRARY_ARCHITECTURE");
        if !architecture.is_empty() {
            folders.extend(folders.clone().iter().map(|it| paths::absolute(&architecture, it)));
        }
        folders.extend(list::split(
            &self.variable(directory, format!("CMAKE_{language}_IMPLICIT_LINK_DIRECTORIES")),
        ));
        folders.iter().map(|folder| self.disk.real(folder)).collect()
    }

    /// Refuses a name that looks like a target's, and is none.
    fn check_not_a_target(&self, head: TargetId, item: &LinkItem) -> Result<()> {
        if value::is_not_found(&item.text) {
            return Err(self.not_found(head, item.text.clone(), item.place));
        }
        self.check_name(head, item, false)
    }
}

impl Line<'_, '_> {
    fn variable(&self, name: &str) -> Value {
        self.generator.variable(self.generator.model[self.head].directory, name)
    }

    fn add_entry(&mut self, entry: &Entry, ordered: &Ordered) -> Result<()> {
        let (generator, item) = (self.generator, &entry.item);
        match entry.role {
            Role::Indirect => self.add_indirect(item),
            Role::Group => {
                let [start, end] = generator.group_flags(self.head, self.language, item)?;
                self.use_feature(None);
                self.libraries.words.extend(start);
                for member in &entry.members {
                    self.add_entry(&ordered.entries[*member], ordered)?;
                }
                self.use_feature(None);
                self.libraries.words.extend(end);
                Ok(())
            }
            Role::Library | Role::Flag | Role::Object => {
                let kind = item.target.map(|id| generator.model[id].kind);
                if entry.role == Role::Library
                    && !matches!(kind, Some(TargetKind::Interface | TargetKind::Object))
                {
                    self.use_feature(generator.feature_of(self.head, self.language, item)?);
                } else if kind.is_none() {
                    self.use_feature(None);
                }
                match item.target {
                    Some(id) => self.add_target(id, item.place),
                    None => generator
                        .check_not_a_target(self.head, item)
                        .and_then(|()| self.add_text(&item.text, item.place)),
                }
            }
        }
    }

    fn use_feature(&mut self, feature: Option<Feature>) {
        if self.feature.as_ref().map(|it| &it.name) != feature.as_ref().map(|it| &it.name) {
            self.libraries.words.extend(self.feature.iter().flat_map(|old| old.end.clone()));
            self.libraries.words.extend(feature.iter().flat_map(|new| new.start.clone()));
            self.feature = feature;
        }
    }

    fn add_target(&mut self, id: TargetId, place: Place) -> Result<()> {
        let (generator, target) = (self.generator, &self.generator.model[id]);
        match target.kind {
            TargetKind::Interface => {
                let name = generator.imported(id, "IMPORTED_LIBNAME").filter(|it| !it.is_empty());
                return name.map_or(Ok(()), |name| self.add_text(&name, place));
            }
            TargetKind::Object | TargetKind::Executable => return Ok(()),
            TargetKind::Utility => bail!("the custom target `{}` cannot be linked", target.name),
            TargetKind::Module if !target.is_imported() => {
                bail!("the module `{}` cannot be linked", target.name)
            }
            TargetKind::Static => {}
            _ => self.set_static(false),
        }
        let artifact = generator.artifact(id)?;
        let file = artifact.file();
        let lacks_soname =
            || generator.imported(id, "IMPORTED_NO_SONAME").is_some_and(|it| value::is_on(&it));
        match target.kind {
            TargetKind::Shared if !target.is_imported() => {
                self.runtime.add_own(&artifact.folder, generator.homes_of(&artifact))
            }
            TargetKind::Shared if generator.is_stub(id) => {}
            TargetKind::Shared => self.runtime.add_foreign(&file, artifact.soname.clone()),
            TargetKind::Unknown if is_shared(&file) => {
                self.runtime.add_foreign(&file, generator.disk.soname(&file))
            }
            _ => {}
        }
        if target.is_imported() && target.kind == TargetKind::Shared && lacks_soname() {
            return self.add_by_search(&file, place);
        }
        self.add_file(&file, Some(id), place);
        Ok(())
    }

    fn add_text(&mut self, text: &Value, place: Place) -> Result<()> {
        if !text.starts_with(b"/") {
            return self.add_name(text, place);
        }
        let soname = is_shared(text).then(|| self.generator.disk.soname(text));
        if let Some(soname) = &soname {
            self.runtime.add_foreign(text, soname.clone());
        }
        // The linker would write the whole path of such a library into the program.
        if soname == Some(None)
            && text.ends_with(b".so")
            && pure_path::file_name(text).starts_with(b"lib")
        {
            return self.add_by_search(text, place);
        }
        if soname.is_some() {
            self.set_static(false);
        } else if !text.ends_with(b".a") && text.path().is_dir() {
            return Ok(());
        } else {
            self.set_static(self.starts_static);
        }
        self.add_file(text, None, place);
        Ok(())
    }

    fn add_by_search(&mut self, file: &Value, place: Place) -> Result<()> {
        self.search.add_foreign(file, None);
        self.add_name(&pure_path::file_name(file).into(), place)
    }

    fn add_file(&mut self, file: &Value, target: Option<TargetId>, place: Place) {
        let path = self.generator.relative(file);
        let word = Word::new(path.as_str(), place);
        match &self.feature {
            Some(feature) => self.libraries.words.extend(feature.spell(&word, &word, true)),
            None if self.spelling.by_file.is_empty() => self.libraries.words.push(word),
            None => self.libraries.words.extend(flag_with_value(&self.spelling.by_file, &word)),
        }
        self.libraries.files.push(LinkedFile { path, target });
    }

    /// A flag, or a library for the linker to search for.
    fn add_name(&mut self, text: &Value, place: Place) -> Result<()> {
        if text.starts_with(b"LINKER:") {
            let words = self.generator.for_linker(
                self.head,
                self.language,
                vec![Word::new(text, place)],
            )?;
            self.libraries.words.extend(words);
            return Ok(());
        }
        let is_flag = b"-$`".contains(&text[0]);
        if is_flag && !(text.starts_with(b"-l") && self.feature.is_some()) {
            self.set_static(self.starts_static);
            self.libraries.words.extend(shell::split_from_ninja(text, place));
            return Ok(());
        }
        let stem = |suffix: &[u8]| {
            let stem = text.strip_suffix(suffix).filter(|it| !it.contains(&b'/'))?;
            Some(stem.strip_prefix(b"lib").unwrap_or(stem))
        };
        let unversioned = text.find(".so.").filter(|_| is_shared(text)).map(|at| &text[at..]);
        let (name, is_static) = match (stem(unversioned.unwrap_or(b".so")), stem(b".a")) {
            _ if is_flag => (&text[2..], self.starts_static),
            (Some(name), _) => (name, false),
            (_, Some(name)) => (name, true),
            _ => (&text[..], self.starts_static),
        };
        self.set_static(is_static);
        let name = Word::new(name, place);
        let mut flag = name.after(&self.spelling.by_name);
        flag.text.push(&self.spelling.name_suffix);
        match &self.feature {
            Some(feature) => self.libraries.words.extend(feature.spell(&name, &flag, false)),
            None => self.libraries.words.extend(shell::split(&flag.text, place)),
        }
        Ok(())
    }

    fn add_indirect(&mut self, item: &LinkItem) -> Result<()> {
        let generator = self.generator;
        let (file, soname) = match item.target {
            Some(id) if generator.model[id].kind == TargetKind::Shared => {
                let artifact = generator.artifact(id)?;
                if !generator.model[id].is_imported() {
                    self.runtime.add_own(&artifact.folder, generator.homes_of(&artifact));
                    self.indirect.add_own(&artifact.folder, generator.homes_of(&artifact));
                    return Ok(());
                }
                // No folder holds it under its soname, so the linker must be given the file.
                if generator.is_stub(id) {
                    self.use_feature(None);
                    return self.add_target(id, item.place);
                }
                (artifact.file(), artifact.soname.clone())
            }
            None if item.text.starts_with(b"/") && is_shared(&item.text) => {
                (item.text.clone(), generator.disk.soname(&item.text))
            }
            _ => return Ok(()),
        };
        self.runtime.add_foreign(&file, soname.clone());
        self.indirect.add_foreign(&file, soname);
        Ok(())
    }

    fn set_static(&mut self, is_static: bool) {
        if std::mem::replace(&mut self.is_static, is_static) == is_static {
            return;
        }
        let target = &self.generator.model[self.head];
        let kind = match target.kind {
            TargetKind::Executable => "EXE",
            _ => super::variable_stem(target.kind),
        };
        let mode = if is_static { "STATIC" } else { "DYNAMIC" };
        let name = format!("CMAKE_{kind}_LINK_{mode}_{}_FLAGS", self.language);
        self.libraries.words.extend(self.generator.variable_flags(target.directory, &name));
    }

    /// Adds what the objects of other languages need, and the linking compiler does not add.
    fn add_languages(&mut self) -> Result<()> {
        let (generator, place) = (self.generator, self.generator.model[self.head].place);
        let own = self.variable(&format!("CMAKE_{}_IMPLICIT_LINK_LIBRARIES", self.language));
        for language in generator.linked_languages(self.head)? {
            let mut names = Vec::new();
            if language == "CUDA" || language == "HIP" {
                let property = format!("{language}_RUNTIME_LIBRARY");
                let chosen = generator.evaluated(self.head, &property)?.filter(|it| !it.is_empty());
                let chosen =
                    chosen.unwrap_or_else(|| self.variable(&format!("CMAKE_{property}_DEFAULT")));
                let chosen = chosen.text().to_uppercase();
                if !matches!(&*chosen, "" | "NONE" | "SHARED" | "STATIC") {
                    let error =
                        Error::new(format!("{property} is None, Shared or Static, not `{chosen}`"));
                    return Err(generator.at(error, generator.place_of(self.head, &property)));
                }
                names =
                    list::split(&self.variable(&format!("CMAKE_{property}_LINK_OPTIONS_{chosen}")));
            }
            if language != self.language {
                names.extend(list::split(
                    &self.variable(&format!("CMAKE_{language}_IMPLICIT_LINK_LIBRARIES")),
                ));
                let folders = self.variable(&format!("CMAKE_{language}_IMPLICIT_LINK_DIRECTORIES"));
                self.search.of_languages.extend(list::values(&folders));
            }
            for name in
                names.iter().filter(|name| name.starts_with(b"-") || !list::contains(&own, name))
            {
                self.add_text(name, place)?;
            }
        }
        Ok(())
    }
}

impl Libraries {
    pub fn search_flags(&self, generator: &Generator, id: TargetId, language: &str) -> Vec<Word> {
        let target = &generator.model[id];
        let flag =
            generator.of_language_or_any(id, language, "LIBRARY_PATH_FLAG").unwrap_or_default();
        let name = format!("CMAKE_{language}_STANDARD_LINK_DIRECTORIES");
        let standard = list::split(&generator.variable(target.directory, name));
        let folders = self.search.iter().chain(&standard);
        folders
            .flat_map(|folder| flag_with_value(&flag, &Word::new(folder, target.place)))
            .collect()
    }
}

/// Whether the name ends in `.so`, and perhaps a version.
fn is_shared(path: &[u8]) -> bool {
    let version = path.iter().rev().take_while(|it| it.is_ascii_digit() || **it == b'.').count();
    path[..path.len() - version].ends_with(b".so")
}
