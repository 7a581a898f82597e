//! Keeping a loaded module's header and library folders out of a cross build.

use offconf_probes::Host;

use crate::facts::{Inquiry, toolchain};

/// Compilers search these whatever their target.
const VARIABLES: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];

/// The host to probe through, and a warning for each folder left out. A folder stays if it lies in
/// the sysroot or a prefix, or has the target's CPU in its path.
pub fn leave_out(inquiry: Inquiry, mut host: Host) -> (Host, Vec<String>) {
    let lists = VARIABLES.map(|name| (name, host.var_paths(name)));
    let is_any_set = lists.iter().any(|(_, folders)| !folders.is_empty());
    // A fault here comes up again, and is reported, when the facts are gathered.
    let found = is_any_set.then(|| toolchain::find(inquiry).ok()).flatten();
    let Some(target) = found.map(|found| found.target).filter(|target| target.cross) else {
        return (host, Vec::new());
    };
    let mut warnings = Vec::new();
    for (name, folders) in lists {
        let (kept, foreign): (Vec<_>, Vec<_>) = folders.iter().partition(|folder| {
            target.sysroot.iter().chain(&target.prefixes).any(|root| folder.starts_with(root))
                || folder.as_str().contains(target.triple.cpu())
        });
        if !foreign.is_empty() {
            let kept: Vec<&str> = kept.iter().map(|folder| folder.as_str()).collect();
            host = host.with_var(name, (!kept.is_empty()).then(|| kept.join(":")).as_deref());
        }
        warnings.extend(foreign.iter().map(|folder| {
            format!("{folder} in {name} is left out of this cross build; if it is the target's, add its prefix to -Dprefix-path")
        }));
    }
    (host, warnings)
}
