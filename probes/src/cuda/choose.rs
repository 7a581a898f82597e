//! Picks one toolkit from all that the machine has, and says why the others lost.

use super::layout::{ARM_FLAVOURS, Inspector};
use super::places::{self, Place, VARIABLES};
use super::{Toolkit, versions};
use crate::libraries::{DEFAULT_FOLDER, System};
use crate::{Candidate, Host, Outcome, Result, Search, Target};

/// The toolkit made of the prefixes in `named`, if any are given; else the first in the
/// environment, on PATH or in the default folders. It reads files and runs nothing.
pub fn find_toolkit(host: &Host, target: &Target, named: &[Candidate]) -> Result<Search<Toolkit>> {
    find_toolkit_for(host, target, named, None)
}

/// [`find_toolkit`], with a choice between Arm's `sbsa-linux` and `aarch64-linux` folders.
pub fn find_toolkit_for(
    host: &Host,
    target: &Target,
    named: &[Candidate],
    flavour: Option<&str>,
) -> Result<Search<Toolkit>> {
    let inspector = Inspector { system: System::for_gpus(host, target), flavour };
    let places = places::all(inspector);
    let mut search = match named.is_empty() {
        true => first_usable(&places),
        false => from_named(inspector, named),
    };
    if let Outcome::Found { value, origin } = &mut search.outcome {
        for place in &places {
            let lends = inspector.system.in_sysroot(&place.candidate.path)
                || named.is_empty()
                    && origin != DEFAULT_FOLDER
                    && place.candidate.origin != DEFAULT_FOLDER;
            let other =
                place.toolkit.as_ref().ok().filter(|other| lends && completes(value, other));
            let parts = other.map(|other| [&value.parts[..], &other.parts].concat());
            if let Some(whole) = parts.and_then(|parts| inspector.assemble(parts)) {
                *value = whole;
            }
        }
    }
    record_losers(&mut search, places);
    check_chosen(inspector, &mut search);
    Ok(search)
}

/// A variable that is about CUDA is taken at its word. Any other place with only a few runtime
/// files gives way to a later one that can compile.
fn first_usable(places: &[Place]) -> Search<Toolkit> {
    let usable = || places.iter().filter_map(|it| Some((it.toolkit.as_ref().ok()?, &it.candidate)));
    let chosen = usable()
        .find(|(toolkit, candidate)| toolkit.can_compile() || is_variable(&candidate.origin))
        .or_else(|| usable().next());
    let outcome = chosen.map_or(Outcome::Absent, |(toolkit, candidate)| Outcome::Found {
        value: toolkit.clone(),
        origin: candidate.origin.clone(),
    });
    Search { outcome, ..Search::absent() }
}

fn from_named(inspector: Inspector, named: &[Candidate]) -> Search<Toolkit> {
    let mut search = Search::absent();
    let (mut toolkits, mut bare) = (Vec::new(), Vec::new());
    for candidate in named {
        match inspector.toolkits_at(&candidate.path) {
            Ok(found) => toolkits.extend(found.into_iter().next()),
            Err(reason) => {
                // One prefix of a list may hold nothing but a library.
                match inspector.system.folder(&candidate.path) {
                    Some(folder) => bare.push(folder),
                    None => search.warnings.push(unusable(candidate, &reason)),
                }
                search.reject(candidate.clone(), reason);
            }
        }
    }
    let toolkit = match &toolkits[..] {
        [] => return Search { warnings: Vec::new(), ..search.required() },
        [only] if bare.is_empty() => Some(only.clone()),
        _ => inspector.assemble(toolkits.into_iter().flat_map(|it| it.parts).chain(bare).collect()),
    };
    if let Some(value) = toolkit {
        search.outcome = Outcome::Found { value, origin: named[0].origin.clone() };
    }
    search
}

/// Whether `other` is the rest of a toolkit that Nix, or a sysroot, keeps in several places.
fn completes(toolkit: &Toolkit, other: &Toolkit) -> bool {
    let [has, offers] = [toolkit, other].map(Toolkit::pieces);
    let [ptxas, header, _] = [0, 1, 2].map(|piece| has[piece] && offers[piece]);
    let adds = has.iter().zip(offers).any(|(has, offers)| offers && !has);
    adds && !ptxas && !header
}

fn record_losers(search: &mut Search<Toolkit>, places: Vec<Place>) {
    let chosen = search.found().cloned().zip(search.origin().map(str::to_owned));
    let by_option = !matches!(&search.outcome, Outcome::Absent)
        && search
            .origin()
            .is_none_or(|origin| places.iter().all(|it| it.candidate.origin != origin));
    let mut passed_winner = by_option;
    for Place { candidate, toolkit } in places {
        let (other, (chosen, origin)) = match (toolkit, &chosen) {
            (Ok(other), Some(chosen)) => (other, chosen),
            (Ok(other), None) => {
                search.reject(
                    candidate,
                    format!("{} is usable, but was not named", other.describe()),
                );
                continue;
            }
            (Err(reason), _) => {
                if is_variable(&candidate.origin)
                    && !by_option
                    && search.origin() != Some(&candidate.origin)
                {
                    search.warnings.push(unusable(&candidate, &reason));
                }
                if !passed_winner {
                    search.reject(candidate, reason);
                }
                continue;
            }
        };
        if chosen.parts.contains(&other.root) || is_same(chosen, &other) {
            passed_winner |= candidate.origin == *origin;
            continue;
        }
        let rival =
            is_variable(&candidate.origin) || candidate.origin == "PATH" && other.can_compile();
        let is_new = search.rejected.iter().all(|it| it.candidate.path != candidate.path);
        if rival && is_new && !by_option && candidate.origin != *origin {
            search.warnings.push(format!(
                "{origin} and {} disagree: using {}, not {}; -Dcuda-root settles it",
                candidate.origin,
                chosen.describe(),
                other.describe()
            ));
        }
        let reason = match passed_winner {
            true => format!("it is {}, but {origin} gave {} first", other.describe(), chosen.root),
            false => format!("it is {}, but has no ptxas", other.describe()),
        };
        search.reject(candidate, reason);
    }
}

/// A Spack view and the store behind it are one toolkit.
fn is_same(chosen: &Toolkit, other: &Toolkit) -> bool {
    chosen.ptxas.is_some() && chosen.ptxas == other.ptxas && chosen.include_dir == other.include_dir
}

/// Warns of files that disagree on the version, and checks the choice between Arm's folders.
fn check_chosen(inspector: Inspector, search: &mut Search<Toolkit>) {
    let system = inspector.system;
    let Outcome::Found { value: toolkit, .. } = &search.outcome else { return };
    for (file, version) in versions::stated(system, toolkit) {
        search.warnings.extend(versions::disagreement(toolkit, &file, &version));
    }
    if system.target.triple.cpu() != "aarch64" {
        return;
    }
    let offered: Vec<_> =
        toolkit.parts.iter().flat_map(|p| system.list(&p.join("targets"))).collect();
    let has_target_files = toolkit.include_dir.is_some() || !toolkit.stubs.is_empty();
    match inspector.flavour {
        Some(flavour) if !has_target_files => {
            let offered = if offered.is_empty() { "none".to_owned() } else { offered.join(", ") };
            search.outcome = Outcome::Broken(format!(
                "-Dcuda-target names {flavour}, but {} has no such files for aarch64 (its targets: {offered})",
                toolkit.describe()
            ));
        }
        None if system.target.cross
            && ARM_FLAVOURS.iter().all(|it| offered.iter().any(|name| name == it)) =>
        {
            search.warnings.extend(toolkit.include_dir.as_ref().map(|folder| {
                format!(
                    "the toolkit serves both Jetson (aarch64-linux) and Arm servers (sbsa-linux); \
                     using {folder}; -Dcuda-target chooses"
                )
            }));
        }
        _ => {}
    }
}

fn is_variable(origin: &str) -> bool {
    VARIABLES.contains(&origin)
}

fn unusable(candidate: &Candidate, reason: &str) -> String {
    format!("{} names {}, but {reason}", candidate.origin, candidate.path)
}
