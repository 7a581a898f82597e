//! Picks one toolkit from all that the machine has.

use super::layout::{ARM_FLAVOURS, Inspector};
use super::places::{self, Place};
use super::{Toolkit, losers, versions};
use crate::libraries::System;
use crate::{Candidate, Host, Origin, Outcome, Result, Search, Target};

/// The toolkit made of the prefixes in `named`, if any are given; else the first in the
/// environment, on PATH or in the default folders. It runs nothing but a wrapper of nvcc
/// that shows no toolkit around it.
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
    Ok(choose(inspector, places::all(inspector)?, named))
}

/// The toolkit of an nvcc that the user named.
pub fn find_toolkit_of(
    host: &Host,
    target: &Target,
    nvcc: &Candidate,
    flavour: Option<&str>,
) -> Result<Search<Toolkit>> {
    let inspector = Inspector { system: System::for_gpus(host, target), flavour };
    let mut places = places::around(inspector, &nvcc.path, true)?;
    if let Some(own) = places.first().filter(|place| place.can_compile()) {
        return find_toolkit_for(host, target, &[nvcc.with(&own.candidate.path)], flavour);
    }
    places.iter_mut().for_each(|place| place.candidate.origin = nvcc.origin.clone());
    places.extend(places::all(inspector)?);
    Ok(choose(inspector, places, &[]))
}

fn choose(inspector: Inspector, places: Vec<Place>, named: &[Candidate]) -> Search<Toolkit> {
    let mut search = match named.is_empty() {
        true => first_usable(&places),
        false => from_named(inspector, named),
    };
    if let Outcome::Found { value, origin } = &mut search.outcome {
        // What the environment points at may be joined. An option is complete as it stands.
        let joins = named.is_empty() && *origin != Origin::DefaultFolder;
        for Place { candidate, toolkit, .. } in &places {
            let Ok(other) = toolkit else { continue };
            let may_lend = inspector.system.in_sysroot(&candidate.path)
                || joins
                    && candidate.origin != Origin::DefaultFolder
                    && !differ_in_release(value, other);
            if may_lend
                && completes(value, other)
                && let Some(whole) = inspector.extend(value, &other.parts)
            {
                *value = whole;
            }
        }
    }
    losers::record(inspector.system, &mut search, places, !named.is_empty());
    check_chosen(inspector, &mut search);
    search
}

/// A variable that is about CUDA is taken at its word, and so is an nvcc that tells its release.
/// Any other place with only a few runtime files gives way to a later one that can compile.
fn first_usable(places: &[Place]) -> Search<Toolkit> {
    let usable = || places.iter().filter_map(|it| Some((it.toolkit.as_ref().ok()?, it)));
    let is_meant = |(toolkit, place): &(&Toolkit, &Place)| {
        toolkit.can_compile()
            || place.candidate.origin.is_own_variable()
            || place.stray_nvcc.is_some() && toolkit.version.is_some()
    };
    let Some((toolkit, place)) = usable().find(is_meant).or_else(|| usable().next()) else {
        return Search::absent();
    };
    // An nvcc with nothing around it may use the headers and libraries of its own release.
    let is_its_rest = |(other, _): &(&Toolkit, &Place)| {
        place.stray_nvcc.is_some() && other.can_compile() && other.version == toolkit.version
    };
    match usable().find(is_its_rest) {
        Some((rest, at)) => Search::of(
            Toolkit { nvcc: toolkit.nvcc.clone(), ..rest.clone() },
            at.candidate.origin.clone(),
        ),
        None => Search::of(toolkit.clone(), place.candidate.origin.clone()),
    }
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
        warnings: missing.map(|named| named.fault("it is not a folder")).collect(),
    }
}

/// Whether `other` is the rest of a toolkit that Nix, or a sysroot, keeps in several places.
fn completes(toolkit: &Toolkit, other: &Toolkit) -> bool {
    let [has, offers] = [toolkit, other].map(Toolkit::pieces);
    let [ptxas, header, _] = [0, 1, 2].map(|piece| has[piece] && offers[piece]);
    let adds = has.iter().zip(offers).any(|(has, offers)| offers && !has);
    adds && !ptxas && !header
}

fn differ_in_release(toolkit: &Toolkit, other: &Toolkit) -> bool {
    toolkit.version.as_ref().zip(other.version.as_ref()).is_some_and(|(a, b)| a != b)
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
                "-Dcuda-target names {flavour}, but {} has no such files for aarch64 \
                 (its targets: {offered})",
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
