//! The commands that make archives, libraries and programs of objects.

mod clang_device;
mod device;
mod features;
mod folders;
mod items;
mod options;
mod order;
mod repeats;
mod rpath;

pub use self::rpath::Rpaths;
use super::compile::{Step, split_options};
use super::dependencies::Order;
use super::shell::{self, Word};
use super::usage::Requirement;
use super::{Generator, rules};
use crate::project::generated::{Generated, Group, Link, Method, Rpath, ShellCommand};
use crate::project::genex::{Purpose, Scope};
use crate::project::model::{TargetId, TargetKind};
use crate::{DirectoryId, Error, Result, Value, list, paths};

/// How the names of variables call this kind of target.
fn variable_stem(kind: TargetKind) -> &'static str {
    match kind {
        TargetKind::Executable => "EXECUTABLE",
        TargetKind::Module => "SHARED_MODULE",
        _ => "SHARED_LIBRARY",
    }
}

impl Generator<'_> {
    pub(super) fn add_link(
        &self,
        id: TargetId,
        order: &Order,
        generated: &mut Generated,
    ) -> Result<()> {
        let (target, sources) = (&self.model[id], self.sources(id)?);
        if sources.files.is_empty() {
            let error = Error::new(format!("`{}` has no sources", target.name));
            return Err(error.help("give it some, or make it an INTERFACE library"));
        }
        let own = self.objects(id)?;
        let mut objects = sources.objects.iter().chain(&own).map(|it| self.relative(it)).collect();
        if target.kind == TargetKind::Object {
            let name = self.output_of(id)?;
            generated.groups.push(Group { name, place: target.place, members: objects });
            return Ok(());
        }
        let language = self.linker_language(id)?.to_string();
        if language.is_empty() {
            let error =
                Error::new(format!("`{}` has no source of an enabled language", target.name));
            return Err(
                error.help("enable the language of its sources, or set its LINKER_LANGUAGE")
            );
        }
        let artifact = self.artifact(id)?;
        let mut names = vec![&artifact.real_name];
        names.extend(artifact.soname.iter().chain([&artifact.name]));
        names.dedup();
        let symlink = |pair: &[&Value]| {
            let text = crate::pure_path::file_name(pair[0]);
            (self.relative(&artifact.path(pair[1])), String::from_utf8_lossy(text).into_owned())
        };
        let mut link = Link {
            target: target.name.to_string(),
            place: target.place,
            language,
            file: self.relative(&artifact.file()),
            symlinks: names.windows(2).map(symlink).collect(),
            device_link: self.device_link(id, &mut objects, generated)?,
            objects,
            method: Method::Rule(Vec::new()),
            after: self.before_making(id, order)?,
            depends: Vec::new(),
            pre_link: Vec::new(),
            post_build: Vec::new(),
            byproducts: Vec::new(),
            pool: target.properties.filled("JOB_POOL_LINK").map(|pool| pool.to_string()),
        };
        link.method = match target.kind {
            TargetKind::Static => self.archive_method(id, &link)?,
            _ => self.link_method(id, &mut link)?,
        };
        link.post_build.extend(self.check_of_unused_libraries(id, &link.file));
        self.add_build_events(id, &mut link)?;
        generated.links.push(link);
        Ok(())
    }

    /// For `LINK_WHAT_YOU_USE`. What the check finds is a warning.
    fn check_of_unused_libraries(&self, id: TargetId, file: &str) -> Option<ShellCommand> {
        let target = &self.model[id];
        if !target.kind.is_linked() || !target.properties.is_on("LINK_WHAT_YOU_USE") {
            return None;
        }
        let name = "CMAKE_LINK_WHAT_YOU_USE_CHECK";
        let mut check = self.variable_words(target.directory, name, target.place);
        check.first()?;
        check.push(Word::new(file, target.place));
        let line = format!(
            "{{ said=$({} 2>&1); case $said in *'Unused direct dependencies:'*) \
             echo \"Warning: $said\" >&2;; esac; }}",
            shell::join(&check)
        );
        let folder = self.cx.directory(DirectoryId::default()).binary_dir.to_string();
        Some(ShellCommand { folder, lines: vec![line] })
    }

    fn archive_method(&self, id: TargetId, link: &Link) -> Result<Method> {
        let (directory, language) = (self.model[id].directory, &link.language);
        let mut flags = self.flags_of_build_type(id, "CMAKE_STATIC_LINKER_FLAGS");
        for name in self.with_build_type(directory, "STATIC_LIBRARY_FLAGS") {
            flags.extend(self.property_flags(id, &name));
        }
        let mut options = self.own_items(self.scope(id), id, "STATIC_LIBRARY_OPTIONS")?;
        super::usage::remove_repeats(&mut options);
        let wrapper = format!("CMAKE_{language}_ARCHIVER_WRAPPER_FLAG");
        flags.extend(self.hand_on(id, "ARCHIVER:", &wrapper, split_options(options))?);

        let is_whole_program = self.optimizes_whole_program(id, language)?;
        let rule = |name: &str| {
            let name = format!("CMAKE_{language}_{name}");
            let special = self
                .cx
                .directory_variable(directory, format!("{name}_IPO"))
                .filter(|_| is_whole_program);
            list::split(&special.cloned().unwrap_or_else(|| self.variable(directory, name)))
        };
        let mut lines = rule("CREATE_STATIC_LIBRARY");
        if lines.is_empty() {
            self.rule(directory, &format!("CMAKE_{language}_ARCHIVE_CREATE"))?;
            lines = [rule("ARCHIVE_CREATE"), rule("ARCHIVE_FINISH")].concat();
        }
        let launcher = self.rule_launcher(id, "RULE_LAUNCH_LINK")?;
        let program = |line: &Value, arguments: &[&str]| {
            let mut words = self.expand(directory, line, &[]);
            rules::remove(&mut words, arguments)?;
            let [program] = &words[..] else { return None };
            Some(program.text.to_string())
        };
        if let [create, finish] = &lines[..]
            && let Some(archiver) =
                program(create, &["qc", "<TARGET>", "<LINK_FLAGS>", "<OBJECTS>"])
            && let Some(ranlib) = program(finish, &["<TARGET>"])
            && launcher.is_empty()
            && !flags.iter().any(|flag| flag.needs_shell)
        {
            let ranlib = Some(ranlib).filter(|it| it != ":");
            return Ok(Method::Archive { archiver, flags: shell::texts(&flags), ranlib });
        }
        let compile_flags = self.language_flags(id, language, Step::Link)?;
        let values: [(&str, &[Word]); 2] =
            [("LINK_FLAGS", &flags), ("LANGUAGE_COMPILE_FLAGS", &compile_flags)];
        let mut script = vec![format!("rm -f {}", shell::quote(link.file.as_bytes()))];
        script.extend(self.script(id, link, &launcher, &lines, &values)?);
        Ok(Method::Rule(script))
    }

    fn link_method(&self, id: TargetId, link: &mut Link) -> Result<Method> {
        let (target, language) = (&self.model[id], link.language.clone());
        let (directory, place, stem) = (target.directory, target.place, variable_stem(target.kind));
        let action = if target.kind == TargetKind::Executable { "LINK" } else { "CREATE" };
        let lines = self.rule(directory, &format!("CMAKE_{language}_{action}_{stem}"))?;
        let libraries = self.libraries_of(id, &language)?;
        link.depends = self.link_depends(id, &libraries)?;
        let rpath = self.build_rpath(id, &libraries.runtime)?;

        let stem = if target.kind == TargetKind::Executable { stem } else { "SHARED_LIBRARY" };
        let flag =
            |name: &str| self.variable(directory, format!("CMAKE_{stem}_{name}_{language}_FLAG"));
        let with_value = |name: &str, value: Value| match value.is_empty() {
            true => Vec::new(),
            false => rules::flag_with_value(&flag(name), &Word::new(value, place)),
        };
        let search = libraries.search_flags(self, id, &language);
        let mut words = libraries.words;
        words.extend(with_value("RPATH_LINK", list::join_with(&libraries.indirect, b":")));
        words.extend(
            self.variable_flags(directory, &format!("CMAKE_{language}_STANDARD_LIBRARIES")),
        );

        let soname = self.artifact(id)?.soname.clone().map(|name| Word::new(name, place));
        let soname_flag = soname.as_ref().map(|_| Word::new(flag("SONAME"), place));
        let compile_flags = self.language_flags(id, &language, Step::Link)?;
        let link_flags = self.link_flags(id, &language)?;
        let (compiler, compiler_name) =
            (self.compiler(directory, &language, "LINK"), format!("CMAKE_{language}_COMPILER"));
        // The flags of this variable are among the others.
        let merged = format!("CMAKE_{language}_LINK_FLAGS");
        let mut values: Vec<(&str, &[Word])> = vec![
            (&compiler_name, &compiler),
            (&merged, &[]),
            ("FLAGS", &compile_flags),
            ("LANGUAGE_COMPILE_FLAGS", &compile_flags),
            ("LINK_FLAGS", &link_flags),
            ("SONAME_FLAG", soname_flag.as_slice()),
            ("TARGET_SONAME", soname.as_slice()),
        ];
        let mut launcher = self.rule_launcher(id, "RULE_LAUNCH_LINK")?;
        let scope = Scope { purpose: Purpose::HostLink, ..self.scope(id) };
        launcher.extend(self.own_items(scope, id, &format!("{language}_LINKER_LAUNCHER"))?);

        let mut command = launcher.clone();
        command.extend(self.expand(directory, &lines[0], &values));
        if lines.len() == 1
            && flag("RUNTIME") == "-Wl,-rpath,"
            && rules::remove(&mut command, &["-o", "<TARGET>"]).is_some()
            && let Some(at) = rules::remove(&mut command, &["<OBJECTS>", "<LINK_LIBRARIES>"])
            && !command
                .iter()
                .chain(&words)
                .any(|word| word.needs_shell || rules::has_placeholder(word))
        {
            let libraries =
                [&search[..], &words, &command[at..]].into_iter().flat_map(shell::texts).collect();
            let rpath = Rpath { position: search.len(), ..rpath };
            return Ok(Method::Link { command: shell::texts(&command[..at]), libraries, rpath });
        }
        let words = [search, with_value("RUNTIME", rpath::padded(&rpath).into()), words].concat();
        values.push(("LINK_LIBRARIES", &words));
        Ok(Method::Rule(self.script(id, link, &launcher, &lines, &values)?))
    }

    fn link_depends(&self, id: TargetId, libraries: &items::Libraries) -> Result<Vec<String>> {
        let target = &self.model[id];
        let skips_shared = target.properties.is_on("LINK_DEPENDS_NO_SHARED");
        let is_shared = |used: TargetId| self.model[used].kind == TargetKind::Shared;
        let files = libraries
            .files
            .iter()
            .filter(|file| !(skips_shared && file.target.is_some_and(is_shared)));
        let mut depends: Vec<String> = files.map(|file| file.path.clone()).collect();
        let mut within = self.evaluation(Scope { purpose: Purpose::HostLink, ..self.scope(id) });
        let build = &self.cx.directory(DirectoryId::default()).binary_dir;
        for file in self.required(&mut within, id, Requirement::LinkDepends)? {
            depends.push(self.relative(&paths::absolute(&file.text, build)));
        }
        Ok(depends)
    }

    /// The lines of a rule that only a shell can run.
    fn script(
        &self,
        id: TargetId,
        link: &Link,
        launcher: &[Word],
        lines: &[Value],
        values: &rules::Values,
    ) -> Result<Vec<String>> {
        let target = &self.model[id];
        let word = |text: &str| Word::new(text, target.place);
        let objects = link.objects.iter().chain(link.device_link.as_ref().map(|it| &it.object));
        let objects: Vec<Word> = objects.map(|object| word(object)).collect();
        let base =
            crate::pure_path::without_extension(link.file.as_bytes(), crate::pure_path::Dot::Last);
        let version = target.properties.get("VERSION").unwrap_or_default().to_string();
        let mut numbers = version.split('.').filter(|part| !part.is_empty());
        let singles = [
            ("TARGET", word(&link.file)),
            ("TARGET_BASE", Word::new(base, target.place)),
            ("TARGET_NAME", word(&link.target)),
            ("TARGET_TYPE", word(target.kind.name())),
            ("TARGET_VERSION_MAJOR", word(numbers.next().unwrap_or("0"))),
            ("TARGET_VERSION_MINOR", word(numbers.next().unwrap_or("0"))),
            ("OBJECT_DIR", word(&self.relative(&self.object_folder(id)))),
            ("LANGUAGE", word(&link.language)),
            ("CONFIG", Word::new(self.build_type(target.directory), target.place)),
        ];
        let mut values = values.to_vec();
        values.extend(singles.iter().map(|(name, word)| (*name, std::slice::from_ref(word))));
        values.extend([("OBJECTS", &objects[..]), ("LINK_LIBRARIES", &[])]);
        let mut script = Vec::new();
        for line in lines {
            let words = self.expand(target.directory, line, &values);
            if words.first().is_some_and(|first| first.text != ":") {
                let words = [launcher, &words].concat();
                rules::check_filled(&words, "the rule that links it")?;
                script.push(shell::join(&words));
            }
        }
        Ok(script)
    }
}
