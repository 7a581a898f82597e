//! Links to what was not found or is switched off.
//!
//! Such a link is dropped, so that a library can be optional. The linker would then let a shared
//! library keep the missing symbols undefined, and the fault would show only when it is loaded.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::Scope;
use super::targets::TargetKind;
use super::{Manifest, Text};

/// Warns of each dependency that is linked and not found, and has every shared library that lacks
/// a link refuse undefined symbols. With a sanitizer there are always some, so that is left out.
pub fn guard(manifest: &mut Manifest, scope: &dyn Scope, has_sanitizer: bool) {
    let Manifest { targets, dependencies, outline, build_order, warnings, .. } = manifest;
    let required = dependencies.iter().filter(|dependency| dependency.required);
    let required: FxHashSet<&str> = required.map(|it| it.name.as_str()).collect();
    let is_absent = |name: &str| {
        let found = || scope.value(&format!("dependencies.{name}")).ok().flatten();
        outline.has("dependencies", name)
            && !required.contains(name)
            && found().is_some_and(|it| !it.is_true())
    };

    // For each target so far, whether whatever links it lacks a link too.
    let mut passes_on: FxHashMap<&str, bool> = FxHashMap::default();
    let (mut lacking, mut first_users) = (Vec::new(), IndexMap::new());
    for (at, target) in build_order.targets.iter().map(|at| (*at, &targets[*at])) {
        let mut count_lost = |links: &[Text]| {
            let is_lost = |link: &&Text| match passes_on.get(link.as_str()) {
                Some(lacks) => *lacks,
                None if is_absent(link.as_str()) => {
                    first_users.entry(link.value.clone()).or_insert(&target.name.value);
                    true
                }
                None => outline.has("libraries", link.as_str()),
            };
            links.iter().filter(is_lost).count()
        };
        let public = count_lost(&target.links);
        let all = public + count_lost(&target.private_links) + count_lost(&target.whole_archives);
        let is_shared = target.kind == TargetKind::Shared;
        passes_on.insert(target.name.as_str(), if is_shared { public > 0 } else { all > 0 });
        if is_shared && all > 0 && !target.settings.allows_undefined {
            lacking.push(at);
        }
    }
    for (dependency, user) in first_users {
        warnings.push(format!(
            "`{user}` is linked without `{dependency}`, which is off or was not found; its link fails if it needs that"
        ));
    }
    let mut flags = targets
        .iter()
        .flat_map(|it| it.private.flags.iter().chain(&it.public.flags).chain(&it.link_flags));
    if !lacking.is_empty() && !has_sanitizer && !flags.any(|flag| flag.starts_with("-fsanitize")) {
        lacking.into_iter().for_each(|at| targets[at].settings.no_undefined = true);
    }
}
