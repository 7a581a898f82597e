//! What `define_property` adds to the properties of targets, sources and tests.

use crate::commands::language::properties::{Definitions, definition, global};
use crate::interpreter::{DirectoryId, Interpreter};
use crate::value::Value;

impl Interpreter {
    /// The value that an owner of this kind takes from its folder or from above, if it takes any.
    pub fn inherited_property(&self, kind: &str, from: DirectoryId, name: &Value) -> Option<Value> {
        definition(self, kind.as_bytes(), name).filter(|it| it.is_inherited)?;
        let mut folders = std::iter::successors(Some(from), |id| self.directory(*id).parent);
        let of_folder = folders.find_map(|id| self.directory(id).properties.get(name).cloned());
        of_folder.or_else(|| global(self, name))
    }

    /// Each property that a new target takes from a variable, with that variable.
    pub(super) fn initialized_properties(&self) -> Vec<(Value, Value)> {
        let all = self.existing_state::<Definitions>().into_iter().flat_map(|all| &all.0);
        all.filter_map(|((_, name), it)| Some((name.clone(), it.initial_variable.clone()?)))
            .collect()
    }
}
