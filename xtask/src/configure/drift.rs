//! Changes of the machine that the user has not yet accepted by running `configure`.

use std::collections::BTreeSet;

use offconf_probes::Host;
use offconf_probes::host::Environment;

use crate::build_dir::{Saved, State};
use crate::error::{Error, Result};
use crate::plan::Plan;

/// How a shell shows which of a vendor's toolkits is loaded.
struct Toolkit {
    /// The option that settles it.
    option: &'static str,
    /// Parts of its variables' names. The first is in some variable of every search for it.
    marks: &'static [&'static str],
    program: &'static str,
}

const TOOLKITS: [Toolkit; 2] = [
    Toolkit { option: "cuda-root", marks: &["CUDA"], program: "nvcc" },
    Toolkit { option: "hsa-root", marks: &["ROCM", "HSA_PATH", "hsa-"], program: "hipcc" },
];

/// The suites that tests are expected to cover, and those of them that are now off. `before` is the
/// configuration that Ninja or `build` is replacing unasked.
pub fn suites(plan: &Plan, before: Option<&State>) -> (BTreeSet<String>, Vec<String>) {
    // An edit of the manifest is the user's own doing.
    let before = before
        .filter(|state| state.changed_in_project().is_empty() || !state.lost_suites.is_empty());
    let (mut expected, mut lost) = (BTreeSet::new(), Vec::new());
    for (target, decision) in &plan.decisions.tests.test_targets {
        for (suite, choice) in &decision.suites {
            let id = format!("{suite}/{target}");
            if choice.enabled {
                expected.insert(id);
            } else if before.is_some_and(|state| state.expected_suites.contains(&id)) {
                lost.push(format!("{id}: {}", choice.reason));
                expected.insert(id);
            }
        }
    }
    (expected, lost)
}

/// A shell with no toolkit loaded builds with the recorded one. One with another toolkit loaded
/// means that a module was swapped, and the user expects that one.
pub fn refuse_swapped_toolkit(saved: &Saved) -> Result<()> {
    let [then, now] = [saved.environment(), Environment::current()].map(Host::new);
    for Toolkit { option, marks, program } in TOOLKITS {
        if saved.choices.values.get(option).is_some_and(|choice| !choice.value.is_empty()) {
            continue;
        }
        let names = saved.variables.keys().map(String::as_str);
        let variables = names.filter(|name| marks.iter().any(|mark| name.contains(mark)));
        let places = variables.map(|name| (name, then.var(name), now.var(name)));
        let was_sought = saved.variables.keys().any(|name| name.contains(marks[0]));
        let on_path = |host: &Host| host.which(program).filter(|_| was_sought).map(String::from);
        for (name, old, new) in places.chain([(program, on_path(&then), on_path(&now))]) {
            let real = |place: Option<String>| now.resolve(place?.as_ref());
            if let (Some(old), Some(new)) = (real(old), real(new))
                && old != new
            {
                let message =
                    format!("{name} is {new} in this shell, but was {old} at configure time");
                return Err(Error::new(message)
                    .help("`offconf configure` takes the new one; plain `ninja` keeps the old"));
            }
        }
    }
    Ok(())
}
