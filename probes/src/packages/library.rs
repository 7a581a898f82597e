//! A library and its header, found by their names.

use camino::{Utf8Path, Utf8PathBuf};

use super::{Package, Query};
use crate::libraries::{self, System};
use crate::{Candidate, Outcome, Search, Verdict, macro_value};

pub struct Wanted<'a> {
    /// Any one of these. With none, the header stands alone.
    pub names: &'a [String],
    pub header: Option<&'a str>,
    /// The macros of the header whose values make its version.
    pub version_macros: &'a [String],
    pub library_folders: Vec<Candidate>,
    pub include_folders: Vec<Candidate>,
}

/// The header is looked for first in the library's own prefix.
pub fn find(query: Query, wanted: &Wanted) -> Search<Package> {
    if wanted.names.is_empty() {
        let hints = [query.roots, &wanted.include_folders].concat();
        let headers = find_header(query, wanted, &hints);
        return refine(headers, |folder| {
            query.check_root(folder)?;
            with_header(
                query,
                wanted,
                folder,
                Package::at(folder.join(wanted.header.unwrap_or_default())),
            )
        });
    }
    let names: Vec<&str> = wanted.names.iter().map(String::as_str).collect();
    let files = query.find_library(&names, &[query.roots, &wanted.library_folders].concat());
    refine(files, |file| {
        query.check_root(file)?;
        let mut package = Package::at(file);
        package.link(file.to_owned());
        let Some(header) = wanted.header else {
            return query.version.judge(None).map(|()| package);
        };
        let own = prefix_of(query, file).map(|prefix| Candidate::new(prefix, "the library"));
        let hints = [own.as_slice(), query.roots, &wanted.include_folders].concat();
        let headers = find_header(query, wanted, &hints);
        let folder =
            headers.found().ok_or_else(|| format!("there is no {header} to go with it"))?;
        with_header(query, wanted, folder, package)
    })
}

/// Rejects what was found if `judge` does.
fn refine(
    found: Search<Utf8PathBuf>,
    judge: impl Fn(&Utf8Path) -> Verdict<Package>,
) -> Search<Package> {
    let candidate = match found.outcome {
        Outcome::Found { value, origin } => Some(Candidate::new(value, origin)),
        Outcome::Absent | Outcome::Broken(_) => None,
    };
    let mut search = Search::first_by_files(candidate, |candidate| judge(&candidate.path));
    search.rejected.splice(0..0, found.rejected);
    search
}

fn find_header(query: Query, wanted: &Wanted, hints: &[Candidate]) -> Search<Utf8PathBuf> {
    let mut target = query.target.clone();
    target.include_dirs.retain(|folder| !query.is_build_machines(folder));
    let mut search =
        libraries::find_header(query.host, &target, wanted.header.unwrap_or_default(), hints);
    // Folders that merely lack it are no news.
    search.rejected.clear();
    search
}

/// `/opt/x` for a library in `/opt/x/lib` or `/opt/x/lib/<triple>`.
fn prefix_of<'a>(query: Query, library: &'a Utf8Path) -> Option<&'a Utf8Path> {
    let is_multiarch = library.parent()?.ends_with(query.target.triple.multiarch());
    library.ancestors().nth(if is_multiarch { 3 } else { 2 })
}

fn with_header(
    query: Query,
    wanted: &Wanted,
    folder: &Utf8Path,
    mut package: Package,
) -> Verdict<Package> {
    if !wanted.version_macros.is_empty() {
        let header = folder.join(wanted.header.unwrap_or_default());
        let text = System::new(query.host, query.target).text(&header, 1 << 20).unwrap_or_default();
        let parts: Option<Vec<_>> =
            wanted.version_macros.iter().map(|name| macro_value(&text, name)).collect();
        package.version = parts.map(|parts| parts.join("."));
    }
    query.version.judge(package.version.as_deref())?;
    package.include(query, folder);
    package.values.insert("includedir".to_owned(), folder.to_string());
    Ok(package)
}
