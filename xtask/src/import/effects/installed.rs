//! What is installed where, as text that can be compared.

use std::collections::BTreeMap;

use camino::Utf8Path;

use super::Products;
use crate::lexical;
use crate::project::install::{Item, List};

/// A library, a program or a link to one. Its name says which.
pub const BUILT: &str = "a file of a target";

pub fn of_list(list: &List, build: &Utf8Path, products: &Products) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    for entry in &list.entries {
        let to = &lexical::tidy(&list.prefix.join(&entry.to));
        all.extend([match &entry.item {
            Item::File { from, executable } if !products.contains_key(from.as_str()) => {
                (to.to_string(), file(&build.join(from), *executable == Some(true)))
            }
            Item::Folder { from, matching, excluding } => folder(to, from, matching, excluding),
            Item::Headers { from, .. } => folder(to, from, &["headers".to_owned()], &[]),
            _ => (to.to_string(), BUILT.to_owned()),
        }]);
    }
    all
}

pub fn file(from: &Utf8Path, is_program: bool) -> String {
    format!("{}{}", lexical::tidy(from), if is_program { " as a program" } else { "" })
}

/// Several folders may be copied into one, so the source is part of the key.
pub fn folder(
    to: &Utf8Path,
    from: &Utf8Path,
    matching: &[String],
    excluding: &[String],
) -> (String, String) {
    (format!("{to}/ from {}", lexical::tidy(from)), format!("{matching:?} without {excluding:?}"))
}

/// A manifest writes its own files for `find_package`.
pub fn is_package_file(path: &Utf8Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_lowercase().replace('-', "");
    name.ends_with("config.cmake") || name.ends_with("configversion.cmake")
}
