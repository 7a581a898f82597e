//! Libraries and programs, with their names and links.

use std::collections::HashMap;

use itertools::Itertools;
use offconf_cmake::project::model::TargetKind;

use super::{Sketcher, compiles};
use crate::import::differences::Aspect;
use crate::import::document::{Table, literal};
use crate::import::effects::{self, DEVICE_LINK, Library, Link, VERSION_SCRIPT, reached};
use crate::import::project::{Linked, Target};
use crate::lexical;

/// The targets that each target links, as far as they are written.
type Edges<'a> = HashMap<&'a str, Vec<&'a str>>;

#[derive(Default)]
struct Links {
    public: Vec<String>,
    private: Vec<String>,
    system: Vec<String>,
    flags: Vec<String>,
    version_script: Option<String>,
}

impl<'a> Sketcher<'a> {
    /// `[libraries]` and `[executables]`.
    pub(super) fn targets(&mut self) -> (Table, Table) {
        let (mut libraries, mut executables) = (Table::default(), Table::default());
        let mut edges = Edges::new();
        for target in self.run.declared.targets.iter().filter(|it| it.kind != TargetKind::Utility) {
            let is_program = target.kind == TargetKind::Executable;
            let section = if is_program { &mut executables } else { &mut libraries };
            section.set(&target.name, self.target(target, &mut edges));
        }
        (libraries, executables)
    }

    fn target(&mut self, target: &'a Target, edges: &mut Edges<'a>) -> Table {
        let nothing = effects::Target::default();
        let built = self.run.effects.targets.get(&target.name).unwrap_or(&nothing);
        let given = self.given.and_then(|given| given.targets.get(&target.name));
        let mut table = Table::default();
        table.set_any("kind", kind(target.kind));
        if let Some(link) = &built.link {
            self.add_names(&mut table, target, link);
        }
        let contents =
            built.link.iter().flat_map(|link| self.run.effects.contents(link)).collect_vec();
        let objects =
            contents.iter().filter(|(owner, file)| owner.is_none() && file != DEVICE_LINK);
        table.list(
            "sources",
            built.sources.keys().chain(objects.map(|it| &it.1)).map(|it| self.file(it)),
        );

        let includes =
            target.public_includes.iter().map(|folder| lexical::normal(folder).into_owned());
        let includes =
            includes.unique().filter(|it| !self.corrections.private.contains(it)).collect_vec();
        table.list(
            "public-includes",
            includes.iter().map(|it| self.header_folder(it)).collect_vec(),
        );
        let defines = target
            .public_defines
            .iter()
            .unique()
            .filter(|it| !self.corrections.private.contains(*it));
        table.list("public-defines", defines.map(|define| self.text(define)));
        self.add_missing(&mut table, built, given);
        compiles::add_settings(&mut table, built, target.kind == TargetKind::Executable);

        let held = contents.iter().filter_map(|(owner, _)| *owner).unique().collect_vec();
        let links = self.declared_links(target, &held, edges);
        self.add_links(
            &mut table,
            target,
            links,
            built.link.as_ref(),
            given.and_then(|it| it.link.as_ref()),
        );
        table.list(
            "needs",
            built.after.iter().filter_map(|it| self.generator_names.get(&**it)).cloned(),
        );
        table.set_any("default", (target.is_compiled() && !built.is_default).then_some(false));
        table.set_any("install", self.placement(target));
        table
    }

    fn add_names(&self, table: &mut Table, target: &Target, link: &Link) {
        let (prefix, suffix, usual_folder) = match target.kind {
            TargetKind::Executable => ("", "", "bin"),
            TargetKind::Static => ("lib", ".a", "lib"),
            _ => ("lib", ".so", "lib"),
        };
        let names = link.names().collect_vec();
        let is_start = |name: &&&str| !suffix.is_empty() && names[0].starts_with(**name);
        let plain =
            *names.iter().filter(is_start).min_by_key(|name| name.len()).unwrap_or(&names[0]);
        match plain.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix)) {
            Some(stem) => {
                table.set_any("output-name", (stem != target.name).then(|| self.text(stem)))
            }
            None => table.set("file-name", self.text(plain)),
        }
        let number = |name: &str| Some(self.text(name.strip_prefix(plain)?.strip_prefix('.')?));
        let (version, soname) = (number(names[0]), link.soname.as_deref().unwrap_or(names[0]));
        table.set_any("version", version.clone());
        table.set_any("soversion", number(soname).filter(|it| Some(it) != version.as_ref()));
        let aliases = names[1..].iter().filter(|name| **name != plain && **name != soname);
        table.list("aliases", aliases.map(|name| literal(name)));
        if self.run.keeps_places && link.folder() != usual_folder {
            table.set("dir", self.text(link.folder()));
        }
    }

    /// `held` names the targets whose objects are in its file.
    fn declared_links(
        &mut self,
        target: &'a Target,
        held: &[&str],
        edges: &mut Edges<'a>,
    ) -> Links {
        let (declared, mut links) = (&self.run.declared, Links::default());
        for link in &target.links {
            let name = match &link.to {
                Linked::Imported(name, call) => self.package(name, call),
                Linked::Target(name) => {
                    let Some(other) = declared.target(name) else { continue };
                    // Linking an object library brings its objects in a manifest, and not always in CMake.
                    let brings_too_much =
                        other.kind == TargetKind::Object && !held.contains(&&*other.name);
                    if brings_too_much || other.kind == TargetKind::Executable {
                        continue;
                    }
                    let direct = |name| edges.get(name).into_iter().flatten().copied();
                    if reached([&*other.name], direct).contains(&*target.name) {
                        let detail =
                            format!("it and `{name}` link each other, which a manifest cannot say");
                        self.gap(Aspect::Libraries, &target.name, detail);
                        continue;
                    }
                    edges.entry(&target.name).or_default().push(&other.name);
                    Some(other.name.clone())
                }
            };
            let is_public = link.is_public || target.kind == TargetKind::Executable;
            if is_public { &mut links.public } else { &mut links.private }.extend(name);
        }
        for other in &declared.targets {
            if other.kind == TargetKind::Object
                && held.contains(&&*other.name)
                && !links.public.contains(&other.name)
            {
                links.private.push(other.name.clone());
            }
        }
        links
    }

    fn add_links(
        &mut self,
        table: &mut Table,
        target: &Target,
        mut links: Links,
        wanted: Option<&Link>,
        given: Option<&Link>,
    ) {
        if let Some(wanted) = wanted
            && self.corrections.ordered.contains(&target.name)
        {
            // Of a library that is also a public link, the later place counts.
            let is_program = target.kind == TargetKind::Executable;
            let list = if is_program { &mut links.public } else { &mut links.private };
            let all = wanted.own_libraries();
            list.retain(|name| !all.contains(&name.as_str()));
            list.extend(all.into_iter().map(String::from));
        }
        if let (Some(wanted), Some(given)) = (wanted, given) {
            self.add_missing_links(&mut links, wanted, given);
        }
        let wholes = wanted.map_or(&[][..], |link| &link.whole_archives);
        for (key, names) in [("links", links.public), ("private-links", links.private)] {
            table.list(key, names.into_iter().unique().filter(|name| !wholes.contains(name)));
        }
        table.list("whole-archives", wholes.iter().cloned());
        table.list("system-libraries", links.system);
        table.list("link-flags", links.flags);
        table.set_any("version-script", links.version_script);
    }

    fn add_missing_links(&mut self, links: &mut Links, wanted: &Link, given: &Link) {
        for library in wanted.libraries.iter().filter(|it| !given.libraries.contains(it)) {
            match library {
                Library::Target(name) => links.private.push(name.clone()),
                Library::Named(name) => links.system.push(self.text(name)),
                Library::File(file) => match self.library(file) {
                    Some(name) => links.private.push(name),
                    None => links.flags.push(self.text(file)),
                },
            }
        }
        for flag in wanted.flags.iter().filter(|flag| !given.flags.contains(flag)) {
            match flag.meaning.strip_prefix(VERSION_SCRIPT) {
                Some(script) => links.version_script = Some(self.path(script)),
                None => links.flags.extend(flag.words.iter().map(|word| self.text(word))),
            }
        }
        let rpath = wanted.rpath.difference(&given.rpath);
        links.flags.extend(rpath.map(|entry| format!("-Wl,-rpath,{}", self.text(entry))));
    }
}

fn kind(kind: TargetKind) -> Option<&'static str> {
    match kind {
        TargetKind::Static => Some("static"),
        TargetKind::Shared | TargetKind::Module => Some("shared"),
        TargetKind::Object => Some("object"),
        TargetKind::Interface => Some("interface"),
        TargetKind::Executable | TargetKind::Unknown | TargetKind::Utility => None,
    }
}
