//! Matching the modules that a target's sources use with the compiles that make them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::scan::{self, Scan};
use super::{Listed, Listing, TargetFiles, ninja_name, read_json};
use crate::error::{Error, Result};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Request {
    pub groups: Vec<Group>,
    /// The other targets whose modules it may use, the nearest first.
    pub visible: Vec<String>,
}

/// Compiles that share their flags.
#[derive(Debug, Serialize, Deserialize)]
pub struct Group {
    pub objects: Vec<String>,
    /// Where they write modules.
    pub folder: String,
    /// Where they look for others.
    pub searched: Vec<String>,
}

pub struct Order {
    pub listing: Listing,
    /// The module files that are read, and that no compile of the project is known to make.
    pub outside: BTreeSet<String>,
}

/// This runs in `build`. It removes the module files that the target no longer makes, since a
/// compiler would still find them.
pub fn run(files: &TargetFiles, build: &Utf8Path) -> Result<Order> {
    let request: Request = read_json(files.request.as_ref())?;
    let before = Listing::read(files.listing.as_ref());
    let mut compiles = Vec::new();
    for group in &request.groups {
        for object in &group.objects {
            compiles.push((group, object, read_json::<Scan>(scan::file_for(object).as_ref())?));
        }
    }
    let path_in = |folder: &str, name: &str| ninja_name(&build.join(folder).join(name), build);

    let (mut made, mut makers) = (BTreeMap::new(), BTreeMap::new());
    for (group, object, scan) in &compiles {
        for name in &scan.makes {
            if let Some(other) = makers.insert(name, object) {
                let message = format!("the sources of {other} and {object} both make {name}");
                return Err(Error::new(message).help("rename one module, or drop one source"));
            }
            made.insert(name.clone(), path_in(&group.folder, name));
        }
    }
    for target in &request.visible {
        let listing: Listing = read_json(TargetFiles::of(target).listing.as_ref())?;
        for path in listing.module_files() {
            let name = Utf8Path::new(path).file_name().unwrap_or(path);
            made.entry(name.to_owned()).or_insert_with(|| path.clone());
        }
    }
    let kept: BTreeSet<&String> = made.values().collect();
    for stale in before.module_files().filter(|path| !kept.contains(path)) {
        let _ = std::fs::remove_file(stale);
    }

    let earlier: BTreeMap<_, _> = before.compiles.iter().map(|it| (&it.object, it)).collect();
    let mut order = Order { listing: Listing::default(), outside: BTreeSet::new() };
    for (group, object, scan) in compiles {
        let mut reads = Vec::from_iter(scan.includes);
        for name in &scan.uses {
            let searched = [""].into_iter().chain(group.searched.iter().map(String::as_str));
            let mut places = searched.map(|folder| path_in(folder, name));
            if let Some(path) = made.get(name) {
                reads.push(path.clone());
            } else if let Some(path) = places.find(|path| Utf8Path::new(path).is_file()) {
                order.outside.insert(path.clone());
                reads.push(path);
            }
        }
        // Ninja does not notice that an input was taken away, so the listing stands in for it.
        if earlier.get(object).is_some_and(|then| has_lost_input(then, &reads, &files.listing)) {
            reads.push(files.listing.clone());
        }
        let writes = scan.makes.iter().map(|name| path_in(&group.folder, name)).collect();
        order.listing.compiles.push(Listed { object: object.clone(), writes, reads });
    }
    Ok(order)
}

/// Whether the object that is there may rest on a file that is not among `reads`.
fn has_lost_input(then: &Listed, reads: &[String], listing: &str) -> bool {
    let is_compiled_since = || modified(&then.object) > modified(listing);
    let mut lost = then.reads.iter().filter(|file| !reads.contains(file));
    lost.any(|file| file != listing || !is_compiled_since())
}

fn modified(path: &str) -> Option<SystemTime> {
    std::fs::metadata(path).and_then(|file| file.modified()).ok()
}
