//! The variants of OpenMP suites, and where each makes a difference.

use crate::backends::Backend;
use crate::error::{Error, Result};
use crate::facts::needs::{self, BUILT_IN_VARIANTS, Needs, Suite};
use crate::facts::tests::Offloading;
use crate::options::{Options, opt};

#[derive(Clone, Copy)]
pub enum Variant<'a> {
    /// The suite as it is.
    Base,
    NewRuntime,
    OldDriver,
    Lto,
    JitLto,
    Own(&'a needs::Variant),
}

/// Every variant but the base, after checking the names that the option gives.
pub fn all<'a>(needs: &'a Needs, options: &Options) -> Result<Vec<Variant<'a>>> {
    let mut variants = vec![Variant::NewRuntime, Variant::OldDriver, Variant::Lto, Variant::JitLto];
    variants.extend(needs.variants.iter().map(Variant::Own));
    let known = || variants.iter().filter_map(|variant| variant.name());
    let mut problems = Error::default();
    for name in options.get(opt::VARIANTS) {
        if name != "none" && known().all(|known| known != name) {
            let error = Error::usage(format!("-Dvariants: there is no variant `{name}`"));
            problems.add(error.suggest(&name, known()));
        }
    }
    problems.or(variants)
}

impl<'a> Variant<'a> {
    pub fn name(self) -> Option<&'a str> {
        let [new_runtime, old_driver, lto, jit_lto] = BUILT_IN_VARIANTS;
        match self {
            Variant::Base => None,
            Variant::NewRuntime => Some(new_runtime),
            Variant::OldDriver => Some(old_driver),
            Variant::Lto => Some(lto),
            Variant::JitLto => Some(jit_lto),
            Variant::Own(own) => Some(&own.name),
        }
    }

    /// Whether its device code is linked as one module.
    pub fn is_lto(self) -> bool {
        match self {
            Variant::Lto | Variant::JitLto => true,
            Variant::Own(own) => own.flags.iter().any(|flag| flag.starts_with("-foffload-lto")),
            Variant::Base | Variant::NewRuntime | Variant::OldDriver => false,
        }
    }

    /// The flags that make this variant, or why it would only repeat the base suite.
    pub fn flags(self, found: &Offloading, backend: Backend) -> Result<Vec<String>, String> {
        let (release, is_gpu) = (found.clang.version.major(), backend.vendor.is_some());
        let own: &[&str] = match (self, release) {
            (Variant::Base | Variant::Own(_), _) => &[],
            _ if !is_gpu && backend.platform.is_some() => {
                return Err("it changes nothing for SPIR-V".to_owned());
            }
            (Variant::NewRuntime | Variant::JitLto, _) if !is_gpu => {
                return Err("it changes only GPU code".to_owned());
            }
            (Variant::NewRuntime, 13 | 14) => &["-fopenmp-target-new-runtime"],
            (Variant::OldDriver, 15) => &["-fno-openmp-new-driver"],
            (Variant::Lto, 15..) => &["-foffload-lto"],
            (Variant::JitLto, 16..) => &["-fopenmp-target-jit"],
            _ => return Err(format!("it changes nothing on clang {release}")),
        };
        let mut flags: Vec<String> = own.iter().map(ToString::to_string).collect();
        // Clang 14 defaults to the new device runtime, which would leave the old one untested.
        if release == 14 && is_gpu && !matches!(self, Variant::NewRuntime) {
            flags.push("-fno-openmp-target-new-runtime".to_owned());
        }
        if let Variant::Own(own) = self {
            let changes_runtime = own.device_library.is_some() && is_gpu;
            if !own.backends.contains(&backend) {
                return Err("its `backends` leave it out".to_owned());
            } else if own.flags.is_empty() && own.environment.is_empty() && !changes_runtime {
                return Err("it changes nothing on this target".to_owned());
            } else if let Some(reason) = found.useless.get(&(own.name.clone(), backend.vendor)) {
                return Err(reason.clone());
            }
            flags.extend_from_slice(&own.flags);
        }
        Ok(flags)
    }

    /// The error says why the user does not want it for this suite.
    pub fn check_wanted(
        self,
        suite: &Suite,
        options: &Options,
        found: &Offloading,
        backend: Backend,
    ) -> Result<(), &'static str> {
        let Some(name) = self.name().map(str::to_owned) else { return Ok(()) };
        let chosen = options.get(opt::VARIANTS);
        // LLVM's tests no longer say whether they should pass on these.
        let is_dropped = matches!(self, Variant::Lto)
            && found.clang.version.major() >= 21
            && backend != Backend::Cuda;
        match &suite.variants {
            _ if !chosen.is_empty() && !chosen.contains(&name) => Err("-Dvariants leaves it out"),
            Some(listed) if !listed.contains(&name) => Err("the suite's `variants` leave it out"),
            // Packaged runtimes, such as Debian's, have no JIT back end and crash.
            None if chosen.is_empty() && matches!(self, Variant::JitLto) => {
                Err("it needs a runtime built with a JIT; ask for it with -Dvariants")
            }
            None if chosen.is_empty() && is_dropped => {
                Err("LLVM now tests it only on NVIDIA; ask for it with -Dvariants")
            }
            _ => Ok(()),
        }
    }
}
