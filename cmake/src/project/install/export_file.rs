//! The files through which other projects import targets, from the build tree or an installed one.

use std::fmt::Write;

use super::rules::Member;
use super::script::installed_objects;
use super::text::{HEADER, quote};
use crate::project::generate::Generator;
use crate::project::genex::{self, Tree};
use crate::project::model::{Target, TargetId, TargetKind};
use crate::{Error, Place, Result, Value, bail, list};

/// Stands for the folder that the package was installed under.
const PREFIX: &str = "${_IMPORT_PREFIX}";

const PATHS: &[&str] = &[
    "INTERFACE_INCLUDE_DIRECTORIES",
    "INTERFACE_SYSTEM_INCLUDE_DIRECTORIES",
    "INTERFACE_LINK_DEPENDS",
    "INTERFACE_LINK_DIRECTORIES",
    "INTERFACE_SOURCES",
];
const LINKS: &[&str] = &[
    "INTERFACE_LINK_LIBRARIES",
    "INTERFACE_LINK_LIBRARIES_DIRECT",
    "INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE",
];
const OTHERS: &[&str] = &[
    "DEPRECATION",
    "ENABLE_EXPORTS",
    "IMPORTED_NO_SYSTEM",
    "INTERFACE_COMPILE_DEFINITIONS",
    "INTERFACE_COMPILE_FEATURES",
    "INTERFACE_COMPILE_OPTIONS",
    "INTERFACE_LINK_OPTIONS",
    "INTERFACE_POSITION_INDEPENDENT_CODE",
    "INTERFACE_PRECOMPILE_HEADERS",
    "SYMBOLIC",
];
/// Each lists further properties, whose `INTERFACE_` forms are exported too.
const LISTINGS: &[&str] = &[
    "COMPATIBLE_INTERFACE_BOOL",
    "COMPATIBLE_INTERFACE_NUMBER_MAX",
    "COMPATIBLE_INTERFACE_NUMBER_MIN",
    "COMPATIBLE_INTERFACE_STRING",
    "TRANSITIVE_COMPILE_PROPERTIES",
    "TRANSITIVE_LINK_PROPERTIES",
];

pub struct Export<'a> {
    pub generator: &'a Generator<'a>,
    pub place: Place,
    pub tree: Tree,
    pub namespace: &'a Value,
    pub members: &'a [Member],
    /// The namespace under which another export of the same tree has a target.
    pub elsewhere: &'a dyn Fn(TargetId) -> Option<Value>,
}

impl Export<'_> {
    /// The targets with their usage requirements. `prefix` is code that sets `_IMPORT_PREFIX`, and
    /// `locations` is code that says where their files are.
    pub fn text(&self, prefix: &str, locations: &str) -> Result<String> {
        let names: Vec<_> =
            self.members.iter().map(|member| self.name(member.target, self.namespace)).collect();
        let mut body = prefix.to_owned();
        for (member, name) in self.members.iter().zip(&names) {
            let target = self.target(member.target);
            let _ = match target.kind {
                TargetKind::Executable => write!(body, "\nadd_executable({name} IMPORTED)\n"),
                TargetKind::Object
                    if self.tree == Tree::Install && member.destination.is_none() =>
                {
                    write!(body, "\nadd_library({name} INTERFACE IMPORTED)\n")
                }
                kind => write!(
                    body,
                    "\nadd_library({name} {} IMPORTED)\n",
                    kind.name().trim_end_matches("_LIBRARY")
                ),
            };
            body += &set_properties(name, &self.usage(member)?);
            body += &self.file_sets(member, name)?;
        }
        let text =
            include_str!("export.cmake").replace("@NAMES@", &list::join_with(&names, b" ").text());
        Ok(HEADER.to_owned() + &text.replace("@BODY@", &(body + locations)))
    }

    /// Where the files of this build type are.
    pub fn locations(&self, build_type: &str) -> Result<String> {
        let (generator, mut text) = (self.generator, String::new());
        for member in self.members {
            let (id, target) = (member.target, self.target(member.target));
            let folder = match &member.destination {
                Some(to) => Some(self.installed(id, to)?),
                None if self.tree == Tree::Install || target.kind == TargetKind::Interface => {
                    continue;
                }
                None => None,
            };
            let place = |file: Value, below: &Value| {
                folder.as_ref().map_or(file, |to| format!("{to}/{below}").into())
            };
            let mut properties = Vec::new();
            if target.kind == TargetKind::Object {
                let objects = installed_objects(generator, id)?.into_iter();
                properties.push((
                    "OBJECTS",
                    list::join(objects.map(|(file, below)| place(file, &below))),
                ));
            } else {
                let artifact = generator.artifact(id)?;
                properties.push(("LOCATION", place(artifact.file(), &artifact.real_name)));
                match (&artifact.soname, target.kind) {
                    (Some(soname), TargetKind::Shared) => {
                        properties.push(("SONAME", soname.clone()))
                    }
                    (_, TargetKind::Shared | TargetKind::Module) => {
                        properties.push(("NO_SONAME", "TRUE".into()))
                    }
                    (_, TargetKind::Static) => properties
                        .push(("LINK_INTERFACE_LANGUAGES", list::join(generator.languages(id)?))),
                    _ => {}
                }
            }
            properties
                .extend(generator.multiplicity(id).map(|it| ("LINK_INTERFACE_MULTIPLICITY", it)));
            if target.kind == TargetKind::Shared {
                let needed = generator.shared_dependencies(id, id)?;
                let needed = needed.iter().filter_map(|item| self.reference(item.target?));
                properties.push(("LINK_DEPENDENT_LIBRARIES", list::join(needed)));
            }
            let name = self.name(id, self.namespace);
            let properties = properties.into_iter().filter(|(_, value)| !value.is_empty());
            let properties: Vec<_> = properties
                .map(|(key, value)| (format!("IMPORTED_{key}_{build_type}"), value))
                .collect();
            let _ = write!(
                text,
                "\nset_property(TARGET {name} APPEND PROPERTY IMPORTED_CONFIGURATIONS {build_type})\n"
            );
            text += &set_properties(&name, &properties);
            if self.tree == Tree::Install {
                let _ =
                    writeln!(text, "list(APPEND _offconf_files {})", quote_value(&properties[0].1));
            }
        }
        Ok(text)
    }

    fn usage(&self, member: &Member) -> Result<Vec<(String, Value)>> {
        let (target, mut properties) = (self.target(member.target), Vec::new());
        let listed = |name: &str| list::split(&target.properties.get(name).unwrap_or_default());
        let mut names: Vec<String> =
            [PATHS, LINKS, OTHERS, LISTINGS].concat().into_iter().map(String::from).collect();
        let further = self.generator.further_properties(member.target)?;
        names.extend(further.iter().map(|name| format!("INTERFACE_{name}")));
        names.extend(listed("EXPORT_PROPERTIES").iter().map(Value::to_string));
        if self.tree == Tree::Build {
            names.retain(|name| name != "INTERFACE_SYSTEM_INCLUDE_DIRECTORIES");
        }
        names.sort();
        names.dedup();
        for name in names {
            let mut items: Vec<Value> = target.properties.filled(&name).into_iter().collect();
            let is_path = self.tree == Tree::Install && PATHS.contains(&name.as_str());
            let prefix = if is_path { format!("{PREFIX}/") } else { String::new() };
            items = items
                .iter()
                .map(|text| genex::for_export(text, self.tree, prefix.as_bytes()))
                .collect();
            if is_path && name != "INTERFACE_SYSTEM_INCLUDE_DIRECTORIES" {
                items.iter().try_for_each(|paths| self.refuse_our_folders(target, &name, paths))?;
            }
            if name == "INTERFACE_INCLUDE_DIRECTORIES" && self.tree == Tree::Install {
                for folder in &member.includes {
                    let folder = genex::for_export(folder, Tree::Install, b"");
                    items.push(self.installed(member.target, &folder)?);
                }
            }
            // Nothing links a plain program, so nothing needs its libraries.
            if LINKS.contains(&name.as_str())
                && target.kind == TargetKind::Executable
                && !target.is_linkable()
            {
                continue;
            }
            let text = list::join(items.into_iter().filter(|item| !item.is_empty()));
            let text = text.text().replace("$<INSTALL_PREFIX>", PREFIX).into();
            let text = genex::rename_targets(&text, LINKS.contains(&name.as_str()), &mut |used| {
                self.rename(target, used)
            })?;
            if !text.is_empty() {
                properties.push((name, text));
            }
        }
        if target.properties.is_on("EXPORT_NO_SYSTEM") {
            properties.push(("SYSTEM".to_owned(), "0".into()));
        }
        Ok(properties)
    }

    fn file_sets(&self, member: &Member, name: &Value) -> Result<String> {
        let (id, mut text) = (member.target, String::new());
        for set in self.target(id).file_sets.iter().filter(|set| set.is_for_users) {
            let (folders, files) =
                match member.file_sets.iter().find(|(known, _)| *known == set.name) {
                    _ if self.tree == Tree::Build => self.generator.parts_of_set(id, &set.name)?,
                    Some((_, to)) => {
                        let to = self.installed(id, to)?;
                        let files = self.generator.files_of_set(id, &set.name)?.into_iter();
                        (
                            vec![to.clone()],
                            files.map(|(_, below)| format!("{to}/{below}").into()).collect(),
                        )
                    }
                    None => bail!(
                        "`{}` is exported, but its file set `{}` is not installed",
                        self.target(id).name,
                        set.name
                    ),
                };
            let [folders, files] = [folders, files]
                .map(|all| all.iter().map(quote_value).collect::<Vec<_>>().join(" "));
            let _ = write!(
                text,
                "if(CMAKE_VERSION VERSION_LESS 3.23)\n  set_property(TARGET {name} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES {folders})\n\
                 else()\n  target_sources({name} INTERFACE FILE_SET {} TYPE HEADERS BASE_DIRS {folders} FILES {files})\nendif()\n",
                set.name
            );
        }
        Ok(text)
    }

    /// A destination, as an installed package names it.
    fn installed(&self, id: TargetId, destination: &Value) -> Result<Value> {
        let scope =
            genex::Scope { install_prefix: Some(PREFIX.into()), ..self.generator.scope(id) };
        let folder = self.generator.evaluate(destination, self.place, &scope)?;
        let is_whole =
            folder.is_empty() || folder.starts_with(b"/") || folder.starts_with(PREFIX.as_bytes());
        Ok(if is_whole { folder } else { format!("{PREFIX}/{folder}").into() })
    }

    fn refuse_our_folders(&self, target: &Target, property: &str, paths: &Value) -> Result<()> {
        let top = self.generator.cx.directory(Default::default());
        let prefix = self.generator.variable(target.directory, "CMAKE_INSTALL_PREFIX");
        for path in list::values(paths).filter(|path| path.starts_with(b"/")) {
            let lies_in = |folder: &Value| path.path().starts_with(folder.path());
            let is_installed =
                |tree: &Value| lies_in(&prefix) && prefix.path().starts_with(tree.path());
            if [&top.source_dir, &top.binary_dir]
                .into_iter()
                .any(|tree| lies_in(tree) && !is_installed(tree))
            {
                let error = Error::new(format!(
                    "the installed `{}` would name {path} in its {property}",
                    target.name
                ));
                return Err(error.help("wrap it in $<BUILD_INTERFACE:…>"));
            }
        }
        Ok(())
    }

    /// What a name in the properties of `user` becomes, if it is that of a target.
    fn rename(&self, user: &Target, name: &[u8]) -> Result<Option<Value>> {
        let Some(id) = self.generator.model().find(user.directory, name) else { return Ok(None) };
        match self.reference(id) {
            Some(name) => Ok(Some(name)),
            None => {
                let (user, used) = (&user.name, &self.target(id).name);
                let error =
                    Error::new(format!("`{user}` is exported and needs `{used}`, which is not"));
                Err(error.help("export both, or wrap the link in $<BUILD_INTERFACE:…>"))
            }
        }
    }

    fn reference(&self, id: TargetId) -> Option<Value> {
        if self.target(id).is_imported() {
            return Some(self.target(id).name.clone());
        }
        if self.members.iter().any(|member| member.target == id) {
            return Some(self.name(id, self.namespace));
        }
        Some(self.name(id, &(self.elsewhere)(id)?))
    }

    fn name(&self, id: TargetId, namespace: &Value) -> Value {
        let target = self.target(id);
        format!(
            "{namespace}{}",
            target.properties.filled("EXPORT_NAME").unwrap_or_else(|| target.name.clone())
        )
        .into()
    }

    fn target(&self, id: TargetId) -> &Target {
        &self.generator.model()[id]
    }
}

fn set_properties(target: &Value, properties: &[(String, Value)]) -> String {
    if properties.is_empty() {
        return String::new();
    }
    let lines = properties.iter().map(|(name, value)| format!("  {name} {}\n", quote_value(value)));
    format!("set_target_properties({target} PROPERTIES\n{})\n", lines.collect::<String>())
}

/// The prefix is the one variable that the file replaces.
fn quote_value(text: &Value) -> String {
    quote(text).replace(&format!("\\{PREFIX}"), PREFIX)
}
