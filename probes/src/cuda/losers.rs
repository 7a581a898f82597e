//! Says why each other toolkit lost, and warns where the user's environment contradicts itself.

use camino::Utf8Path;

use super::Toolkit;
use super::places::Place;
use crate::libraries::System;
use crate::{Origin, Search};

/// Lists the other toolkits, and the empty places that came before the winner. What an option
/// settled needs no warning.
pub(super) fn record(
    system: System,
    search: &mut Search<Toolkit>,
    places: Vec<Place>,
    by_option: bool,
) {
    let winner = search.found().cloned().zip(search.origin().cloned());
    let is_winner = |place: &Place| match (&place.toolkit, &winner) {
        (Ok(toolkit), Some((chosen, _))) => is_same(system, chosen, toolkit),
        _ => false,
    };
    let places: Vec<_> = places.into_iter().map(|place| (is_winner(&place), place)).collect();
    // PATH, or an SDK, may lead to several toolkits. If the winner is among them, it agrees.
    let agrees =
        |origin: &Origin| places.iter().any(|(wins, it)| *wins && it.candidate.origin == *origin);
    let mut passed_winner = by_option;
    for (wins, Place { candidate, toolkit, stray_nvcc }) in &places {
        let from = &candidate.origin;
        if let (Some(nvcc), Some((chosen, _)), false) = (stray_nvcc, &winner, passed_winner) {
            let warning = stray_nvcc_warning(nvcc, chosen);
            search.warnings.extend(warning.filter(|it| !search.warnings.contains(it)));
        }
        let (reason, warning) = match (toolkit, &winner) {
            (_, Some((_, origin))) if *wins => {
                passed_winner |= from == origin;
                continue;
            }
            (Err(reason), _) if from.is_own_variable() => {
                (reason.clone(), Some(candidate.fault(reason)))
            }
            (Err(_), _) if passed_winner => continue,
            (Err(reason), _) => (reason.clone(), None),
            (Ok(other), None) => (format!("it is {}, but was not named", other.release()), None),
            (Ok(other), Some(_)) if !passed_winner => {
                (format!("it is {}, but has no ptxas", other.release()), None)
            }
            (Ok(other), Some((chosen, origin))) => {
                let is_rival =
                    from.is_own_variable() || *from == Origin::Path && other.can_compile();
                let (used, unused) = (chosen.describe(), other.describe());
                let warning = format!(
                    "{origin} and {from} disagree: using {used}, not {unused}; \
                     -Dcuda-root settles it"
                );
                let reason = format!("it is {}, but {origin} comes first", other.release());
                (reason, Some(warning).filter(|_| is_rival && !agrees(from)))
            }
        };
        let is_new = search.rejected.iter().all(|it| it.candidate.path != candidate.path);
        search.warnings.extend(warning.filter(|_| is_new && !by_option));
        search.reject(candidate.clone(), reason);
    }
}

/// For an nvcc that the user points at, unless a toolkit of its own release completes it.
fn stray_nvcc_warning(nvcc: &Utf8Path, chosen: &Toolkit) -> Option<String> {
    let outcome = match chosen.nvcc.as_deref() == Some(nvcc) {
        true if chosen.can_compile() => return None,
        true => format!("no other toolkit is {}", chosen.release()),
        false => format!("using {}", chosen.describe()),
    };
    Some(format!(
        "{nvcc} has no ptxas or cuda.h beside it, and names no toolkit; {outcome}; -Dcuda-root \
         settles it"
    ))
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
