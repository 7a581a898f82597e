//! The variants of OpenMP suites, and where each makes a difference.

use offconf_probes::gpu::Vendor;

use super::Destination;
use crate::decide::Grounds;
use crate::error::{Error, Result};
use crate::facts::tests::Offloading;
use crate::manifest::suites::{BUILT_IN_VARIANTS, Settings, Suite};

pub struct Variant<'a> {
    pub name: &'a str,
    /// `None` for a built-in one.
    pub settings: Option<&'a Settings>,
}

/// Every variant, after checking the names that ask for one.
pub fn all<'a>(Grounds { manifest, options, .. }: Grounds<'a>) -> Result<Vec<Variant<'a>>> {
    let built_in = BUILT_IN_VARIANTS.iter().map(|name| Variant { name, settings: None });
    let own = manifest.tests.variants.iter();
    let own = own.map(|one| Variant { name: one.name.as_str(), settings: Some(&one.settings) });
    let variants: Vec<_> = built_in.chain(own).collect();

    let known = || variants.iter().map(|variant| variant.name);
    let is_unknown = |name: &str| known().all(|known| known != name);
    let mut problems = Error::default();
    for name in options.list("variants").into_iter().filter(|it| *it != "none" && is_unknown(it)) {
        let error = Error::usage(format!("-Dvariants: there is no variant `{name}`"));
        problems.add(error.suggest(name, known()));
    }
    let listed = manifest.tests.suites.iter().flat_map(|suite| suite.variants.iter().flatten());
    // One whose condition does not hold is no mistake.
    let is_misspelt = |name: &str| is_unknown(name) && !manifest.outline.has("variants", name);
    for name in listed.filter(|name| is_misspelt(name.as_str())) {
        let error = name.error(format!("there is no variant `{}`", name.value));
        problems.add(error.suggest(name.as_str(), known()));
    }
    problems.or(variants)
}

impl Variant<'_> {
    /// The flags that make this variant, or why it would only repeat the base suite.
    pub fn flags(&self, found: &Offloading, device: &Destination) -> Result<Vec<String>, String> {
        let release = found.clang.version.major();
        if let Some(settings) = self.settings {
            let useless = found.useless.get(&(self.name.to_owned(), device.vendor));
            let sets_nothing = settings.flags.is_empty()
                && settings.environment.is_empty()
                && (settings.device_library.is_none() || device.vendor.is_none());
            return match useless {
                _ if !settings.serves(&device.backend) => Err("its `backends` leave it out".into()),
                _ if sets_nothing => Err("it changes nothing on this target".to_owned()),
                Some(reason) => Err(reason.clone()),
                None => Ok(settings.flags.clone()),
            };
        }
        let flags: &[&str] = match (self.name, release, device.vendor) {
            ("newRTL" | "JIT-LTO", _, None) => return Err("it changes only GPU code".to_owned()),
            ("newRTL", 13 | 14, _) => &["-fopenmp-target-new-runtime"],
            ("oldDriver", 15, _) => &["-fno-openmp-new-driver"],
            ("LTO", 15.., _) => &["-foffload-lto"],
            ("JIT-LTO", 16.., _) => &["-fopenmp-target-jit"],
            _ => return Err(format!("it changes nothing on clang {release}")),
        };
        Ok(flags.iter().map(ToString::to_string).collect())
    }

    /// Why the user does not want it for this suite.
    pub fn unwanted(&self, grounds: Grounds, suite: &Suite) -> Option<String> {
        let chosen = grounds.options.list("variants");
        let listed = suite.variants.as_ref().map(|all| all.iter().any(|it| it.value == self.name));
        let reason = match (chosen.is_empty(), listed) {
            (false, _) if !chosen.contains(&self.name) => "-Dvariants leaves it out",
            (_, Some(false)) => "the suite's `variants` leave it out",
            // Packaged runtimes, such as Debian's, have no JIT back end and crash.
            (true, None) if self.name == "JIT-LTO" => {
                "it needs a runtime built with a JIT; ask for it with -Dvariants"
            }
            _ => return None,
        };
        Some(reason.to_owned())
    }
}

/// Clang 14 defaults to the new device runtime, which would leave the old one untested.
pub fn base_flags(release: u64, vendor: Option<Vendor>, variant: Option<&str>) -> Vec<String> {
    let old = release == 14 && vendor.is_some() && variant != Some("newRTL");
    old.then(|| "-fno-openmp-target-new-runtime".to_owned()).into_iter().collect()
}
