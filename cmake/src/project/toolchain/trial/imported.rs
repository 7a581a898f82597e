//! Handing a trial the imported targets that it links.

use rustc_hash::FxHashSet;

use crate::project::model::{Origin, new_target};
use crate::{Interpreter, Value};

/// Copies those that `libraries` name, and those that they name in turn.
pub fn copy(from: &Interpreter, to: &mut Interpreter, libraries: &[Value]) {
    let mut waiting: Vec<Value> = libraries.iter().flat_map(|text| names_in(text)).collect();
    let mut seen = FxHashSet::default();
    while let Some(name) = waiting.pop() {
        let original = from.find_target(&name).map(|id| &from.model()[id]);
        let Some(original) = original.filter(|it| it.is_imported() && seen.insert(name.clone()))
        else {
            continue;
        };
        let mut target = new_target(to, name, original.kind, Origin::ImportedGlobal);
        for property in original.properties.names() {
            let value = original.properties.get(property).unwrap_or_default();
            waiting.extend(names_in(&value));
            target.properties.set(property, to.entry(value));
        }
        to.model_mut().add_target(target);
    }
}

/// Every run of bytes that could be a target's name, within expressions too.
fn names_in(text: &[u8]) -> Vec<Value> {
    let mut names = Vec::new();
    for word in text.split(|byte| b";,<>$".contains(byte)) {
        let is_colon = |at: Option<usize>| at.and_then(|at| word.get(at)) == Some(&b':');
        let parts_an_expression = |at: &usize| {
            is_colon(Some(*at)) && !is_colon(at.checked_sub(1)) && !is_colon(Some(at + 1))
        };
        let start = (0..word.len()).rfind(parts_an_expression).map_or(0, |at| at + 1);
        names.extend(Some(&word[start..]).filter(|name| !name.is_empty()).map(Value::from));
    }
    names
}
