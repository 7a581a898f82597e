//! The names that a project defines: each is usable, and means one thing.

use std::collections::HashMap;

use super::outline::{TARGET_SECTIONS, VALUE_SECTIONS};
use super::substitute::is_in_name;
use super::table::Table;
use super::values::NAMES;
use super::{Text, paths};
use crate::error::{Error, Result};
use crate::place::Place;

pub fn check(
    roots: &[Table],
    taken: &[Option<bool>],
    is_certain: &dyn Fn(&Place) -> bool,
    problems: &mut Error,
) {
    for sections in [TARGET_SECTIONS, VALUE_SECTIONS, &["suites"], &["variants"]] {
        let mut known: HashMap<String, Place> = HashMap::new();
        for (root, taken) in roots.iter().zip(taken) {
            for section in sections.iter().filter(|s| *taken != Some(false) || **s == "options") {
                let names = root.table(section).map(|table| table.keys()).unwrap_or_default();
                for name in names.into_iter().filter(|name| is_certain(&name.place)) {
                    problems.keep(usable(section, &name));
                    if let Some(first) = known.get(name.as_str()) {
                        let error = name.error(format!("`{}` is defined twice", name.value));
                        problems.add(error.help(format!("the other is at {first}; rename one")));
                    }
                    known.insert(name.value, name.place);
                }
            }
        }
    }
}

fn usable(section: &str, name: &Text) -> Result<()> {
    let family = |name: &'_ str| name.split_once('.').map(|(family, _)| family.to_owned());
    let clashes = |(built_in, _): &(&str, &str)| match family(built_in) {
        Some(ours) => Some(ours) == family(name.as_str()),
        None => *built_in == name.value,
    };
    match section {
        "dependencies" => Ok(()),
        _ if TARGET_SECTIONS.contains(&section) => paths::target_name(name),
        _ if !VALUE_SECTIONS.contains(&section) => Ok(()),
        _ if NAMES.iter().any(clashes) || ["true", "false"].contains(&name.as_str()) => {
            Err(name.error(format!("`{}` is a built-in name", name.value)).help("choose another"))
        }
        _ if name.value.is_empty() || !name.value.bytes().all(is_in_name) => Err(name
            .error(format!("nothing could refer to `{}`", name.value))
            .help("use letters, digits and `_.+-`")),
        _ => Ok(()),
    }
}
