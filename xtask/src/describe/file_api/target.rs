//! The file of one target in the `codemodel`.

use camino::Utf8Path;
use indexmap::IndexMap;
use itertools::Itertools;
use offconf_cmake::project::model::TargetKind;
use serde_json::{Value, json};

use super::text::{Backtraces, sparse, within};
use crate::describe::outline::{CompileGroup, FileSet, Link, Outline, Source, Target, Visibility};
use crate::write::shell;

pub fn id(outline: &Outline, at: usize) -> String {
    let target = &outline.targets[at];
    let folder = within(&outline.build, &outline.folders[target.folder].build);
    format!("{}::@{}", target.name, &blake3::hash(folder.as_bytes()).to_hex()[..20])
}

struct Writer<'a> {
    outline: &'a Outline,
    target: &'a Target,
    backtraces: Backtraces,
    /// The sources under each heading of an editor's tree.
    headings: IndexMap<&'static str, Vec<usize>>,
}

pub fn write(outline: &Outline, at: usize) -> Value {
    let (target, folder) = (&outline.targets[at], &outline.folders[outline.targets[at].folder]);
    let mut writer =
        Writer { outline, target, backtraces: Backtraces::default(), headings: IndexMap::new() };
    let backtrace = writer.backtraces.add(&target.at);
    let sources =
        Vec::from_iter(target.sources.iter().enumerate().map(|(at, it)| writer.source(at, it)));
    let groups =
        Vec::from_iter(target.groups.iter().enumerate().map(|(at, it)| writer.group(at, it)));
    let headings =
        writer.headings.iter().map(|(name, all)| json!({ "name": name, "sourceIndexes": all }));
    let headings = Vec::from_iter(headings);
    let artifacts =
        target.artifacts.iter().map(|path| json!({ "path": within(&outline.build, path) }));
    let dependencies = target.dependencies.iter().filter(|it| outline.targets[**it].is_built);
    let launchers = target.launchers.iter().map(|(kind, words)| {
        let command = words.first().map(|program| within(&outline.source, program.as_ref()));
        sparse(json!({ "type": kind, "command": command, "arguments": words.get(1..) }))
    });
    let mut object = sparse(json!({
        "name": target.name,
        "id": id(outline, at),
        "type": target.kind.name(),
        "backtrace": backtrace,
        "folder": target.shown_in.as_ref().map(|name| json!({ "name": name })),
        "paths": {
            "source": within(&outline.source, &folder.source),
            "build": within(&outline.build, &folder.build),
        },
        "nameOnDisk": target.link.as_ref().and(target.artifacts.first()).and_then(|it| it.file_name()),
        "artifacts": Vec::from_iter(artifacts),
        "install": writer.install(at),
        "launchers": Vec::from_iter(launchers),
        "debugger": target.debugger_folder.as_ref().map(|it| json!({ "workingDirectory": it })),
        "dependencies": Vec::from_iter(dependencies.map(|it| json!({ "id": id(outline, *it) }))),
        "fileSets": Vec::from_iter(target.file_sets.iter().map(|set| writer.file_set(set))),
        "sourceGroups": headings,
        "compileGroups": groups,
    }));
    if let Some(link) = &target.link {
        object[if target.kind == TargetKind::Static { "archive" } else { "link" }] =
            writer.link(link);
    }
    object["sources"] = sources.into();
    object["backtraceGraph"] = writer.backtraces.graph(&outline.source);
    object
}

impl Writer<'_> {
    fn source(&mut self, at: usize, source: &Source) -> Value {
        let heading = self.headings.entry(heading(&source.path));
        let heading_at = heading.index();
        heading.or_default().push(at);
        sparse(json!({
            "path": within(&self.outline.source, &source.path),
            "compileGroupIndex": source.group,
            "sourceGroupIndex": heading_at,
            "fileSetIndex": self.target.file_sets.iter().rposition(|set| set.files.contains(&source.path)),
            "isGenerated": source.is_generated,
            "backtrace": self.backtraces.add(&source.at),
        }))
    }

    fn group(&mut self, at: usize, group: &CompileGroup) -> Value {
        let mut traced = |mut object: Value, line| {
            object["backtrace"] = self.backtraces.add(line).into();
            sparse(object)
        };
        let fragments = group.flags.chunk_by(|one, next| one.at == next.at).map(|words| {
            traced(
                json!({ "fragment": shell::join(words.iter().map(|it| &it.text)) }),
                &words[0].at,
            )
        });
        let fragments = Vec::from_iter(fragments);
        let includes = (group.includes.iter()).map(|(folder, is_system)| {
            traced(json!({ "path": folder.text, "isSystem": is_system }), &folder.at)
        });
        let includes = Vec::from_iter(includes);
        let definitions = Vec::from_iter(
            group.definitions.iter().map(|it| traced(json!({ "define": it.text }), &it.at)),
        );
        let standard = group.flags.iter().rev().find_map(|flag| {
            let year = flag.text.strip_prefix("-std=")?.trim_start_matches(|it: char| !it.is_ascii_digit());
            Some(json!({ "standard": year, "backtraces": Vec::from_iter(self.backtraces.add(&flag.at)) }))
        });
        sparse(json!({
            "language": group.language,
            "languageStandard": standard,
            "sourceIndexes": Vec::from_iter(self.target.sources.iter().positions(|it| it.group == Some(at))),
            "compileCommandFragments": fragments,
            "includes": includes,
            "defines": definitions,
            "sysroot": self.sysroot(),
        }))
    }

    fn link(&self, link: &Link) -> Value {
        let fragment =
            |word: &String, role| json!({ "fragment": shell::quote(word), "role": role });
        let mut fragments = Vec::from_iter(link.flags.iter().map(|flag| fragment(flag, "flags")));
        let is_whole_program = |flag: &String| flag.starts_with("-flto");
        if self.target.kind == TargetKind::Static {
            return sparse(json!({ "commandFragments": fragments }));
        }
        for word in &link.libraries {
            fragments.push(fragment(
                word,
                if word.starts_with("-L") { "libraryPath" } else { "libraries" },
            ));
        }
        sparse(json!({
            "language": link.language,
            "commandFragments": fragments,
            "lto": link.flags.iter().any(is_whole_program),
            "sysroot": self.sysroot(),
        }))
    }

    fn sysroot(&self) -> Option<Value> {
        (!self.outline.sysroot.is_empty()).then(|| json!({ "path": self.outline.sysroot }))
    }

    fn install(&mut self, at: usize) -> Option<Value> {
        let all = self.outline.folders.iter().flat_map(|folder| &folder.installers);
        let own = all.filter(|it| it.kind == "target" && it.targets == [at]);
        let destination = own.map(|it| {
            sparse(json!({ "path": it.destination, "backtrace": self.backtraces.add(&it.at) }))
        });
        let destinations = Vec::from_iter(destination);
        let prefix = json!({ "path": self.outline.install_prefix });
        (!destinations.is_empty())
            .then(|| json!({ "prefix": prefix, "destinations": destinations }))
    }

    fn file_set(&self, set: &FileSet) -> Value {
        let visibility = match set.visibility {
            Visibility::Public => "PUBLIC",
            Visibility::Private => "PRIVATE",
            Visibility::Interface => "INTERFACE",
        };
        let folders = Vec::from_iter(set.folders.iter().map(|it| within(&self.outline.source, it)));
        json!({ "name": set.name, "type": "HEADERS", "visibility": visibility, "baseDirectories": folders })
    }
}

/// CMake's usual headings.
fn heading(path: &Utf8Path) -> &'static str {
    const SOURCES: &str = "C F M c c++ cc cpp cxx cu hip f f90 for fpp ftn m mm rc def";
    match path.extension().unwrap_or_default() {
        "h" | "hh" | "h++" | "hm" | "hpp" | "hxx" | "in" | "txx" | "inl" => "Header Files",
        "o" | "obj" => "Object Libraries",
        suffix if SOURCES.split(' ').any(|known| known == suffix) => "Source Files",
        _ => "",
    }
}
