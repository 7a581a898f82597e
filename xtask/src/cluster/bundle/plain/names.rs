//! The files that a program or a script may mean by the texts in it.

use std::collections::{BTreeSet, HashSet};

use camino::{Utf8Path, Utf8PathBuf};

use crate::cluster::bundle::files::children;
use crate::lexical;

/// Files of these kinds are for building, and no test is suspected of reading one.
const FOR_BUILDING: &str = "a o d c cc cpp cxx cu cuh hip h hh hpp hxx inc inl f f90 mod cmake pc in \
    rsp log md toml";
/// Every node has its own of what lies here.
const OF_THE_SYSTEM: [&str; 9] =
    ["/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/etc", "/dev", "/proc", "/sys"];

/// Every word of the texts that could be a file's name, or its way from some folder.
pub fn words<'a>(texts: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "._-+/%$".contains(letter);
    let mut words = BTreeSet::new();
    for text in texts {
        // A name with spaces is a whole text of a program.
        let pieces = text.split(|letter| !is_in_name(letter)).chain([text]);
        let pieces = pieces.map(without_unknown_folder);
        words.extend(pieces.filter(|piece| (2..256).contains(&piece.len())).map(str::to_owned));
    }
    words
}

/// What follows a folder that is worked out, as in `$top/data`, `$(dirname $0)/data` or `%s/data`.
fn without_unknown_folder(word: &str) -> &str {
    match word.split_once('/') {
        Some((first, rest)) if first.is_empty() || first.starts_with(['$', '%']) => rest,
        _ => word,
    }
}

/// What the words name when they start from `folder`. A bare word is too common to mean a folder.
pub fn found_in(folder: &Utf8Path, words: &BTreeSet<String>) -> Vec<Utf8PathBuf> {
    let entries = children(folder).unwrap_or_default();
    let names: HashSet<&str> = entries.iter().filter_map(|path| path.file_name()).collect();
    let mut found = Vec::new();
    for word in words {
        let word = word.trim_start_matches("./");
        match word.split_once('/') {
            None => {
                let spellings = [word.to_owned(), format!("{word}.py"), format!("{word}.cmake")];
                let present = spellings.iter().filter(|name| names.contains(name.as_str()));
                found.extend(present.map(|name| folder.join(name)).filter(|path| path.is_file()));
            }
            Some((first, _)) if first == ".." || names.contains(first) => {
                let path = lexical::tidy(&folder.join(word));
                // The rest of the name may be worked out, as in `data/%d.bin`.
                let is_open = word.contains(['%', '$']) || word.ends_with('/');
                let mut tried = path.ancestors().take(if is_open { usize::MAX } else { 1 });
                let there = tried.find(|path| path.exists()).filter(|it| !folder.starts_with(it));
                found.extend(there.map(Utf8Path::to_owned));
            }
            Some(_) => {}
        }
    }
    found
}

pub fn is_for_building(path: &Utf8Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    FOR_BUILDING.split(' ').any(|known| known.eq_ignore_ascii_case(ending))
        || path.ends_with("CMakeLists.txt")
}

pub fn is_on_every_node(path: &Utf8Path) -> bool {
    OF_THE_SYSTEM.iter().any(|folder| path.starts_with(folder)) || path == "/tmp"
}

pub fn is_shared_library(path: &Utf8Path) -> bool {
    path.file_name().is_some_and(|name| name.ends_with(".so") || name.contains(".so."))
}
