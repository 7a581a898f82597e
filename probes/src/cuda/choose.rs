//! Picks one toolkit from all that the machine has, and says why the others lost.

use super::layout::{ARM_FLAVOURS, Inspector};
use super::places::{self, Place, is_variable};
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
            if let Some(whole) = other.and_then(|other| inspector.extend(value, &other.parts)) {
                *value = whole;
            }
        }
    }
    record_losers(inspector.system, &mut search, places, !named.is_empty());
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
    let Some(value) = inspector.join(named) else {
        let judge = |named: &Candidate| Ok(inspector.toolkits_at(&named.path)?.swap_remove(0));
        return Search::first_by_files(named.to_vec(), judge).required();
    };
    let missing = named.iter().filter(|named| inspector.system.folder(&named.path).is_none());
    Search {
        outcome: Outcome::Found { value, origin: named[0].origin.clone() },
        rejected: Vec::new(),
        warnings: missing.map(|named| unusable(named, "it is not a folder")).collect(),
    }
}

/// Whether `other` is the rest of a toolkit that Nix, or a sysroot, keeps in several places.
fn completes(toolkit: &Toolkit, other: &Toolkit) -> bool {
    let [has, offers] = [toolkit, other].map(Toolkit::pieces);
    let [ptxas, header, _] = [0, 1, 2].map(|piece| has[piece] && offers[piece]);
    let adds = has.iter().zip(offers).any(|(has, offers)| offers && !has);
    adds && !ptxas && !header
}

/// Lists the other toolkits, and the empty places that came before the winner. What an option
/// settled needs no warning.
fn record_losers(
    system: System,
    search: &mut Search<Toolkit>,
    places: Vec<Place>,
    by_option: bool,
) {
    let winner = search.found().cloned().zip(search.origin().map(str::to_owned));
    // PATH, or an SDK, may lead to several toolkits. If the winner is among them, it agrees.
    let is_winner = |place: &Place| match (&place.toolkit, &winner) {
        (Ok(toolkit), Some((chosen, _))) => is_same(system, chosen, toolkit),
        _ => false,
    };
    let agreeing = places.iter().filter(|place| is_winner(place));
    let agreeing: Vec<_> = agreeing.map(|place| place.candidate.origin.clone()).collect();
    let mut passed_winner = by_option;
    for Place { candidate, toolkit } in places {
        let is_new = search.rejected.iter().all(|it| it.candidate.path != candidate.path);
        let (reason, warning) = match (toolkit, &winner) {
            (Err(reason), _) => {
                let warning = is_variable(&candidate.origin).then(|| unusable(&candidate, &reason));
                if passed_winner && warning.is_none() {
                    continue;
                }
                (reason, warning)
            }
            (Ok(other), None) => (format!("it is {}, but was not named", other.describe()), None),
            (Ok(other), Some((chosen, origin))) if is_same(system, chosen, &other) => {
                passed_winner |= candidate.origin == *origin;
                continue;
            }
            (Ok(other), Some((chosen, origin))) => {
                let release =
                    other.version.as_ref().map_or("of unknown version".into(), ToString::to_string);
                let reason = match passed_winner {
                    true => format!("it is CUDA {release}, but {origin} comes first"),
                    false => format!("it is CUDA {release}, but has no ptxas"),
                };
                let loser = &candidate.origin;
                let is_rival = is_variable(loser) || loser == "PATH" && other.can_compile();
                let warning = (is_rival && !agreeing.contains(loser)).then(|| {
                    let (used, unused) = (chosen.describe(), other.describe());
                    format!("{origin} and {loser} disagree: using {used}, not {unused}; -Dcuda-root settles it")
                });
                (reason, warning)
            }
        };
        search.warnings.extend(warning.filter(|_| is_new && !by_option));
        search.reject(candidate, reason);
    }
}

/// One toolkit may be reached by several roots, as a folder of links and the store behind it are.
fn is_same(system: System, chosen: &Toolkit, other: &Toolkit) -> bool {
    let real = |toolkit: &Toolkit| {
        let header = toolkit.include_dir.as_ref().map(|folder| folder.join("cuda.h"));
        [toolkit.ptxas.clone(), header].map(|piece| system.resolve(&piece?))
    };
    chosen.parts.contains(&other.root)
        || other.ptxas.is_some()
            && real(other).iter().zip(real(chosen)).all(|(a, b)| a.is_none() || *a == b)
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
            && toolkit.flavour.is_none()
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

fn unusable(candidate: &Candidate, reason: &str) -> String {
    format!("{} names {}, but {reason}", candidate.origin, candidate.path)
}
