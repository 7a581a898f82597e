//! Generator expressions.
//!
//! What they ask of targets goes through [`Targets`], which the generate step implements.

mod evaluate;
mod lists;
mod paths;
mod properties;
mod rewrite;
mod strings;
mod syntax;
mod targets;
mod toolchain;

use std::rc::Rc;

pub use self::evaluate::Evaluation;
pub use self::rewrite::{Tree, for_export, rename_targets};
pub use self::strings::number;
pub use self::syntax::{Expressions, has_expression};
use crate::project::model::TargetId;
use crate::{DirectoryId, Interpreter, Result, Value};

/// Items that stand around others in an evaluated list, for the link step to read.
pub mod marker {
    pub const LIBRARY: &str = "<LINK_LIBRARY:";
    pub const LIBRARY_END: &str = "</LINK_LIBRARY>";
    pub const GROUP: &str = "<LINK_GROUP:";
    pub const GROUP_END: &str = "</LINK_GROUP>";
    pub const DEVICE: &str = "<DEVICE_LINK>";
    pub const DEVICE_END: &str = "</DEVICE_LINK>";
}

/// For whom and for what an expression is evaluated.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub directory: DirectoryId,
    /// The target that is being built.
    pub head: Option<TargetId>,
    /// The target whose property holds the expression.
    pub owner: Option<TargetId>,
    /// The language that is being compiled, if any.
    pub language: Value,
    pub purpose: Purpose,
    /// What `$<INSTALL_PREFIX>` gives, where it may be used.
    pub install_prefix: Option<Value>,
    /// Policy CMP0189, where the command that holds the expression has its own setting.
    pub spreads_libraries: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Other,
    Libraries(Usage),
    /// Options, folders and dependencies of the link.
    HostLink,
    DeviceLink,
}

/// Why the libraries of a target are followed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Compile,
    Link,
}

impl Scope {
    pub fn folder(directory: DirectoryId) -> Scope {
        Scope { directory, ..Scope::default() }
    }
}

/// The file of a library or a program, and its other names.
#[derive(Debug, Default)]
pub struct Artifact {
    pub folder: Value,
    pub prefix: Value,
    /// The name without prefix, postfix or suffix.
    pub base: Value,
    pub postfix: Value,
    pub suffix: Value,
    /// Without a version, as in `libx.so`.
    pub name: Value,
    /// As in `libx.so.1.2`.
    pub real_name: Value,
    pub soname: Option<Value>,
}

impl Artifact {
    pub fn file(&self) -> Value {
        self.path(&self.real_name)
    }

    pub fn path(&self, name: &[u8]) -> Value {
        let mut path = self.folder.clone();
        crate::pure_path::append(&mut path, name);
        path
    }
}

pub trait Targets {
    fn cx(&self) -> &Interpreter;
    fn expressions(&self) -> &Expressions;
    fn build_type(&self, directory: DirectoryId) -> Value;
    /// Whether all folders have the same.
    fn has_one_build_type(&self) -> bool;
    fn artifact(&self, id: TargetId) -> Result<Rc<Artifact>>;
    /// The objects of these sources, or of all.
    fn objects_of(&self, id: TargetId, sources: Option<&[Value]>) -> Result<Vec<Value>>;
    fn object_folder(&self, id: TargetId) -> Value;
    /// Empty for as long as it is being worked out.
    fn known_linker_language(&self, id: TargetId) -> Value;
    /// With what its libraries add to it.
    fn property(&self, within: &mut Evaluation, id: TargetId, name: &Value) -> Result<Value>;
    fn has_feature(&self, id: TargetId, feature: &Value) -> Result<bool>;
    fn is_source(&self, directory: DirectoryId, name: &Value) -> bool;
}
