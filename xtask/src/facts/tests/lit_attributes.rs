//! The user's values for a suite's own config. `cuda:name` sets `name` for some targets only.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::options::{Options, opt};

/// The items of `-Dlit-attributes`.
pub fn chosen(options: &Options) -> Result<BTreeMap<String, Value>> {
    let mut values = BTreeMap::new();
    for item in options.get(opt::LIT_ATTRIBUTES) {
        let (name, text) = item.split_once('=').ok_or_else(|| {
            Error::usage(format!("-Dlit-attributes: `{item}` has no `=`"))
                .help("write name=value, with `;` between items")
        })?;
        let value = match text {
            "true" | "True" => true.into(),
            "false" | "False" => false.into(),
            _ => serde_json::from_str::<Vec<String>>(text).map_or(text.into(), Value::from),
        };
        values.insert(name.trim().to_owned(), value);
    }
    Ok(values)
}

/// The values for all targets, then those for each of `scopes`. The later ones win.
pub fn applying(given: &BTreeMap<String, Value>, scopes: &[&str]) -> BTreeMap<String, Value> {
    let mut values = BTreeMap::new();
    for wanted in [""].iter().chain(scopes) {
        for (key, value) in given {
            let (scope, name) = key.split_once(':').unwrap_or(("", key));
            if scope == *wanted {
                values.insert(name.to_owned(), value.clone());
            }
        }
    }
    values
}
