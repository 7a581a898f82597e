//! Keeping a loaded module's header and library folders out of a cross build.

use itertools::Itertools;
use offconf_probes::{Host, Target};

/// Compilers search these whatever their target.
const VARIABLES: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];

pub fn is_any_set(host: &Host) -> bool {
    // Each is read, so that each is on the trail.
    VARIABLES.map(|name| host.var_paths(name)).iter().any(|folders| !folders.is_empty())
}

/// The host to probe through, and a warning for each folder left out. A folder stays if it lies in
/// the sysroot or a prefix, or has the target's CPU in its path.
pub fn leave_out(mut host: Host, target: &Target) -> (Host, Vec<String>) {
    let mut warnings = Vec::new();
    for name in VARIABLES {
        let (kept, foreign): (Vec<_>, Vec<_>) =
            host.var_paths(name).into_iter().partition(|folder| {
                target.sysroot.iter().chain(&target.prefixes).any(|root| folder.starts_with(root))
                    || folder.as_str().contains(target.triple.cpu())
            });
        if !foreign.is_empty() {
            let kept = kept.iter().join(":");
            host = host.with_var(name, Some(kept.as_str()).filter(|kept| !kept.is_empty()));
        }
        for folder in foreign {
            warnings.push(format!(
                "{folder} in {name} is left out of this cross build; if it is the target's, add \
                 its prefix to -Dprefix-path"
            ));
        }
    }
    (host, warnings)
}
