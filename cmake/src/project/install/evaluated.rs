//! The install rules with their expressions evaluated, for those who describe a project.

use super::rules::{Rule, Rules, What};
use super::script::installed_objects;
use crate::project::generate::Generator;
use crate::project::model::TargetId;
use crate::{DirectoryId, Place, Result, Value};

pub struct Evaluated {
    pub directory: DirectoryId,
    pub place: Place,
    /// Relative to the prefix, or absolute.
    pub destination: Option<Value>,
    /// `None` is every component.
    pub component: Option<Value>,
    pub permissions: Vec<Value>,
    pub is_optional: bool,
    pub is_excluded: bool,
    pub what: Installed,
}

/// Paths are absolute. In a pair, the second is the file's place below the destination.
pub enum Installed {
    Code,
    Script(Value),
    Files {
        paths: Vec<Value>,
        are_programs: bool,
        rename: Option<Value>,
    },
    /// `words` are further arguments of `file(INSTALL)`, as text of a script.
    Folders {
        paths: Vec<Value>,
        words: String,
    },
    /// A target's own file and the link that the loader follows.
    Binary(TargetId),
    /// The link to a shared library that the linker follows, if it has one.
    NameLink(TargetId),
    Objects {
        target: TargetId,
        files: Vec<(Value, Value)>,
    },
    FileSet {
        target: TargetId,
        name: Value,
        files: Vec<(Value, Value)>,
    },
    Export {
        set: Value,
        namespace: Value,
        file: Value,
        targets: Vec<TargetId>,
    },
    /// The libraries that some targets load, which are known only once they are built.
    Dependencies,
}

/// In the order in which they were given, without those for other build types.
pub fn evaluate(generator: &Generator) -> Result<Vec<Evaluated>> {
    let Some(rules) = generator.cx.existing_state::<Rules>() else { return Ok(Vec::new()) };
    let mut all = Vec::new();
    for rule in &rules.rules {
        let (options, build_type) = (&rule.options, generator.build_type(rule.directory));
        let names_it = options.configurations.iter().any(|it| it.eq_ignore_ascii_case(&build_type));
        if !options.configurations.is_empty() && !names_it {
            continue;
        }
        let destination = options.destination.as_ref().map(|it| rule.evaluate(generator, it));
        all.push(Evaluated {
            directory: rule.directory,
            place: rule.place,
            destination: destination.transpose()?,
            component: options.component.clone(),
            permissions: options.permissions.clone(),
            is_optional: options.is_optional,
            is_excluded: options.is_excluded,
            what: installed(generator, rules, rule)?,
        });
    }
    Ok(all)
}

fn installed(generator: &Generator, rules: &Rules, rule: &Rule) -> Result<Installed> {
    Ok(match &rule.what {
        What::Dependencies { .. } => Installed::Dependencies,
        What::Code(_) => Installed::Code,
        What::Script(file) => Installed::Script(file.clone()),
        What::Files { files, are_programs, rename } => Installed::Files {
            paths: rule.paths(generator, files)?,
            are_programs: *are_programs,
            rename: rename.as_ref().map(|name| rule.evaluate(generator, name)).transpose()?,
        },
        What::Folders { folders, words } => {
            Installed::Folders { paths: rule.paths(generator, folders)?, words: words.clone() }
        }
        What::Binary(id) => Installed::Binary(*id),
        What::NameLink(id) => Installed::NameLink(*id),
        What::Objects(id) => {
            Installed::Objects { target: *id, files: installed_objects(generator, *id)? }
        }
        What::FileSet(id, name) => Installed::FileSet {
            target: *id,
            name: name.clone(),
            files: generator.files_of_set(*id, name)?,
        },
        What::Export(export) => {
            let members =
                rules.export_sets.get(&export.set).into_iter().flat_map(|set| &set.members);
            Installed::Export {
                set: export.set.clone(),
                namespace: export.namespace.clone(),
                file: export.file.clone(),
                targets: members.map(|member| member.target).collect(),
            }
        }
    })
}
