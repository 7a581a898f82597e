//! What `install` and `export` have asked for.

use indexmap::IndexMap;

use crate::project::model::TargetId;
use crate::{DirectoryId, Interpreter, Place, Value};

/// A state of the interpreter.
#[derive(Default)]
pub struct Rules {
    pub rules: Vec<Rule>,
    pub export_sets: IndexMap<Value, ExportSet>,
    pub build_exports: Vec<BuildExport>,
    /// The targets of each `RUNTIME_DEPENDENCY_SET`.
    pub dependency_sets: IndexMap<Value, Vec<TargetId>>,
}

pub struct Rule {
    pub directory: DirectoryId,
    pub place: Place,
    /// How many subfolders had been added, since their rules run in between.
    pub after_children: usize,
    pub options: Options,
    pub what: What,
}

/// The keywords that most forms share.
#[derive(Clone, Default)]
pub struct Options {
    /// Relative to the prefix, or absolute.
    pub destination: Option<Value>,
    pub permissions: Vec<Value>,
    pub configurations: Vec<Value>,
    /// `None` is every component.
    pub component: Option<Value>,
    pub is_optional: bool,
    pub is_excluded: bool,
    /// `MESSAGE_LAZY` or the like.
    pub message: Option<Value>,
}

pub enum What {
    Code(Value),
    Script(Value),
    Files {
        files: Vec<Value>,
        are_programs: bool,
        rename: Option<Value>,
    },
    /// `words` are further arguments of `file(INSTALL)`, as text of a script.
    Folders {
        folders: Vec<Value>,
        words: String,
    },
    /// A target's own file and the link that the loader follows.
    Binary(TargetId),
    /// The link to a shared library that the linker follows.
    NameLink(TargetId),
    Objects(TargetId),
    FileSet(TargetId, Value),
    Export(InstalledExport),
    /// The libraries from outside the project that the targets of a set load. `filters` are
    /// keywords of `file(GET_RUNTIME_DEPENDENCIES)` with their values.
    Dependencies {
        set: Value,
        filters: Vec<(&'static str, Vec<Value>)>,
    },
}

pub struct InstalledExport {
    pub set: Value,
    pub namespace: Value,
    pub file: Value,
}

#[derive(Default)]
pub struct ExportSet {
    pub members: Vec<Member>,
}

/// A target of an export set, with where its parts are installed.
#[derive(Clone)]
pub struct Member {
    pub target: TargetId,
    pub destination: Option<Value>,
    pub includes: Vec<Value>,
    pub file_sets: Vec<(Value, Value)>,
}

pub struct BuildExport {
    pub place: Place,
    /// Absolute.
    pub file: Value,
    pub namespace: Value,
    pub source: Exported,
}

pub enum Exported {
    Set(Value),
    Targets(Vec<TargetId>),
}

pub fn add(cx: &mut Interpreter, options: Options, what: What) {
    let directory = cx.current_directory();
    if let Some(component) = &options.component {
        let known = cx.global_properties.get("COMPONENTS").cloned().unwrap_or_default();
        let mut all = crate::list::split(&known);
        if let Err(at) = all.binary_search(component) {
            all.insert(at, component.clone());
            cx.global_properties.set("COMPONENTS", crate::list::join(all));
        }
    }
    // Under the old rule a folder's own rules all run before those of its subfolders.
    let after_children = if cx.is_new(82) { cx.directory(directory).children.len() } else { 0 };
    let rule = Rule { directory, place: cx.place(), after_children, options, what };
    cx.state::<Rules>().rules.push(rule);
}
