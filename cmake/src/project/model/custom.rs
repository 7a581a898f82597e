//! Commands that a project adds to the build.

use crate::interpreter::DirectoryId;
use crate::place::Place;
use crate::policy::Policies;
use crate::value::Value;

#[derive(Clone, Default)]
pub struct CustomCommand {
    /// The words of each `COMMAND`.
    pub lines: Vec<Vec<Value>>,
    /// Absolute, unless they hold a generator expression. So are the byproducts.
    pub outputs: Vec<Value>,
    pub byproducts: Vec<Value>,
    /// Files and targets, as they were written.
    pub depends: Vec<Value>,
    pub main_dependency: Option<Value>,
    pub working_dir: Option<Value>,
    pub comment: Option<Value>,
    pub depfile: Option<Value>,
    pub job_pool: Option<Value>,
    pub is_verbatim: bool,
    pub uses_terminal: bool,
    pub expands_lists: bool,
    pub has_explicit_depends_only: bool,
    pub is_codegen: bool,
    pub place: Place,
    pub directory: DirectoryId,
    pub policies: Policies,
}

/// The commands of `add_custom_command(TARGET)`.
#[derive(Clone, Default)]
pub struct BuildEvents {
    pub pre_build: Vec<CustomCommand>,
    pub pre_link: Vec<CustomCommand>,
    pub post_build: Vec<CustomCommand>,
}
