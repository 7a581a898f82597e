//! What a preset inherits from.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;

use super::file::Declared;
use crate::error::Result;

/// The most names in the `inherits` of a preset and of its ancestors, taken together.
const MOST_PARENTS: usize = 256;

pub struct Lineage<'a> {
    /// The preset's own fields win, then those of its first parent and that one's ancestors.
    pub presets: Vec<&'a Declared>,
    /// Null if it has none.
    pub condition: &'a Value,
    /// The condition of each preset met, or `None` while its own parents are being visited.
    conditions: HashMap<&'a str, Option<&'a Value>>,
    parents: usize,
}

impl<'a> Lineage<'a> {
    pub fn of(preset: &'a Declared, all: &'a IndexMap<String, Declared>) -> Result<Lineage<'a>> {
        let (presets, conditions) = (Vec::new(), HashMap::new());
        let mut lineage = Lineage { presets, condition: &Value::Null, conditions, parents: 0 };
        lineage.condition = lineage.visit(preset, all)?;
        Ok(lineage)
    }

    /// Gives the condition of `own`. One that is written as null is not inherited any further.
    fn visit(
        &mut self,
        own: &'a Declared,
        all: &'a IndexMap<String, Declared>,
    ) -> Result<&'a Value> {
        if let Some(condition) = self.conditions.get(own.name.as_str()) {
            return condition.ok_or_else(|| own.error("inherits from itself"));
        }
        self.conditions.insert(&own.name, None);
        self.presets.push(own);
        self.parents += own.parents().len();
        if self.parents > MOST_PARENTS {
            let problem = format!("inherits from more than {MOST_PARENTS} presets");
            return Err(self.presets[0].error(&problem));
        }
        let mut inherited = &Value::Null;
        for name in own.parents() {
            let Some(parent) = all.get(name) else {
                let error = own.error(&format!("inherits from `{name}`, which does not exist"));
                return Err(error.suggest(name, all.keys().map(String::as_str)));
            };
            let condition = self.visit(parent, all)?;
            if inherited.is_null() {
                inherited = condition;
            }
        }
        let condition = own.rest.get("condition").unwrap_or(inherited);
        self.conditions.insert(&own.name, Some(condition));
        Ok(condition)
    }
}
