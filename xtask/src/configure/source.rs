//! Which project a `configure` command means.

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::host::Seen;
use toml::de::DeTable;

use crate::build_dir::{BuildDir, Saved, State};
use crate::characters::refused_by_ninja;
use crate::describe;
use crate::error::{Error, Result};
use crate::from_cmake;
use crate::manifest::FILE_NAME;
use crate::options::{FrontEnd, Request, Source};
use crate::plan::Plan;

/// The one named; else the current folder; else the one the build directory already belongs to;
/// else the default of the Cargo workspace around the current folder.
pub fn choose(request: &Request, dir: &BuildDir, saved: Option<&Saved>) -> Result<Source> {
    let before = saved.map(|saved| saved.source_for(&dir.path));
    let project = |folder: &Utf8Path| {
        let mut source = resolve(folder, false)?;
        // A build directory keeps to the file that it was configured from.
        let kept = before.as_ref().filter(|it| it.folder == source.folder && !request.fresh);
        let asked = request.from.map(|from| from == FrontEnd::Cmake);
        source.is_cmake = asked.unwrap_or(source.is_cmake || kept.is_some_and(|it| it.is_cmake));
        Ok::<_, Error>(source)
    };
    let source = match (&request.suite, &request.source, &before) {
        (Some(folder), ..) => resolve(folder, true)?,
        (_, Some(folder), _) => project(folder)?,
        _ if Utf8Path::new(FILE_NAME).exists() && !(request.is_from_cmake && before.is_some()) => {
            project(".".as_ref())?
        }
        (.., Some(before)) if before.bare_suite => resolve(&before.folder, true)?,
        (.., Some(before)) => project(&before.folder)?,
        _ => project(&workspace_default().unwrap_or_else(|| ".".into()))?,
    };
    if is_ours(&source, dir) {
        let error = Error::new(format!(
            "the sources in {} would be overwritten by the build",
            source.folder
        ));
        return Err(error.help("choose another build directory with -B"));
    }
    // CMake's users start over by deleting the cache.
    let is_given_up = |before: &Source| {
        request.fresh || before.is_cmake && !dir.path.join(offconf_cmake::cache_file::NAME).exists()
    };
    match before {
        Some(before) if before != source && before.folder.exists() && !is_given_up(&before) => {
            let [before, now] = [&before, &source].map(|it| {
                if it.is_cmake { it.folder.join(from_cmake::FILE_NAME) } else { it.folder.clone() }
            });
            let message = format!("{} was configured for {before}, not {now}", dir.path);
            Err(Error::new(message).help("choose another build directory with -B, or add --fresh"))
        }
        _ => Ok(source),
    }
}

/// Refuses to start a build directory in a folder of the project's own sources or tests.
pub fn refuse_source_folder(dir: &BuildDir, plan: &Plan, state: &State) -> Result<()> {
    let has_suites = !plan.decisions.tests.test_targets.is_empty();
    let is_suite =
        has_suites && matches!(state.machine.paths.get(dir.path.as_str()), Some(Seen::Folder(_)));
    let is_globbed = state.project.paths.get(dir.path.as_str()).and_then(Seen::stamp).is_some();
    let listed = state.listing.paths.iter().filter(|(_, seen)| **seen != Seen::Missing);
    let mut inside =
        listed.filter_map(|(path, _)| Utf8Path::new(path).strip_prefix(&dir.path).ok());
    let is_listed = inside.any(|path| !path.starts_with(describe::FILE_API_FOLDER));
    // A CMake script may write sources of its own into the build directory.
    let has_sources = (is_globbed || is_listed)
        && !plan.graph.files.contains_key(offconf_cmake::cache_file::NAME);
    if (is_suite || has_sources) && !plan.source.starts_with(&dir.path) {
        let error = Error::new(format!("{} holds sources or tests of the project", dir.path));
        return Err(error.help("nothing there was touched; choose another folder with -B"));
    }
    Ok(())
}

/// Whether the source folder is the build directory, or one of the folders that a manifest's build
/// fills. A CMake project may be built among its sources: no file is replaced that offconf did not make.
fn is_ours(source: &Source, dir: &BuildDir) -> bool {
    !source.is_cmake
        && ["", "bin", "lib", "obj"].iter().any(|name| dir.path.join(name) == source.folder)
}

fn resolve(given: &Utf8Path, bare_suite: bool) -> Result<Source> {
    let folder = given
        .canonicalize_utf8()
        .map_err(|error| Error::io("open the source folder", given, error))?;
    if !bare_suite
        && ![FILE_NAME, from_cmake::FILE_NAME].iter().any(|name| folder.join(name).exists())
    {
        return Err(Error::new(format!("there is no {FILE_NAME} or CMakeLists.txt in {folder}"))
            .help("`offconf init DIR` starts a project")
            .help("`offconf configure --suite DIR` tests a folder of lit tests with no manifest"));
    }
    if let Some(name) = refused_by_ninja(folder.as_str()) {
        let error = Error::new(format!("the path of the source folder holds {name}: {folder}"));
        return Err(error.help("Ninja cannot carry that character; rename or move the folder"));
    }
    let is_cmake = !bare_suite && !folder.join(FILE_NAME).exists();
    Ok(Source { folder, bare_suite, is_cmake })
}

/// `source` under `[workspace.metadata.offconf]` in a Cargo.toml at or above the current folder.
fn workspace_default() -> Option<Utf8PathBuf> {
    Utf8Path::new(".").canonicalize_utf8().ok()?.ancestors().find_map(|folder| {
        let text = std::fs::read_to_string(folder.join("Cargo.toml")).ok()?;
        let document = DeTable::parse(&text).ok()?;
        let workspace = document.get_ref().get("workspace")?;
        let source = ["metadata", "offconf", "source"]
            .iter()
            .try_fold(workspace, |at, key| at.get_ref().get(*key))?;
        Some(folder.join(source.get_ref().as_str()?))
    })
}
