//! The Fortran compiler: the one named, or the first that works and builds for the target.

use offconf_probes::fortran::{self, Family, Fortran};
use offconf_probes::{Host, Triple, Verdict};

use super::named;
use super::toolchain::Toolchain;
use crate::error::Result;
use crate::languages::Language;
use crate::options::{Options, opt};

pub fn find(host: &Host, options: &Options, toolchain: &Toolchain) -> Result<Verdict<Fortran>> {
    let named = named::command(host, options, opt::FC)?;
    if !named.is_empty() {
        let (name, origin) = (named.join(" "), options.origin(opt::FC));
        let advice =
            format!("check -D{} and -D{}", opt::FC, opt::of_language(Language::Fortran).flags);
        let found = examine(host, options, toolchain, named)?;
        return Ok(found.map_err(|reason| format!("{origin} names {name}, but {reason}; {advice}")));
    }
    let mut first_fault = None;
    for path in fortran::usual(host, toolchain.compiler_if_any(Language::C)) {
        match examine(host, options, toolchain, vec![path.to_string()])? {
            Ok(found) => return Ok(Ok(found)),
            Err(reason) => first_fault = first_fault.or(Some(format!(" ({path}: {reason})"))),
        }
    }
    Ok(Err(format!(
        "no working Fortran compiler was found{}; install gfortran or flang, or set -Dfc",
        first_fault.unwrap_or_default()
    )))
}

/// Identifies a command as it will be used: pointed at the target, with the user's flags.
fn examine(
    host: &Host,
    options: &Options,
    toolchain: &Toolchain,
    mut words: Vec<String>,
) -> Result<Verdict<Fortran>> {
    let (target, keys) = (&toolchain.target, opt::of_language(Language::Fortran));
    let flags = keys.flags_init.into_iter().chain([keys.flags]).flat_map(|key| options.get(key));
    let flags: Vec<_> = flags.collect();
    let is_for_target = |triple: &Triple| triple.cpu() == target.triple.cpu();
    // Only flang takes --target, and flags for the target may fail until it is given.
    if target.cross
        && let Ok(bare) = fortran::identify(host, &words, &[])?
        && bare.family == Family::Flang
        && !is_for_target(&bare.triple)
    {
        words.extend_from_slice(&toolchain.clang_flags);
    }
    words.extend(target.sysroot.iter().map(|root| format!("--sysroot={root}")));
    Ok(fortran::identify(host, &words, &flags)?.and_then(|found| {
        // gfortran states its own CPU even under -m32.
        match is_for_target(&found.triple) || flags.iter().any(|flag| flag == "-m32") {
            true => Ok(found),
            false => {
                Err(format!("it builds for {}, not {}", found.triple.cpu(), target.triple.cpu()))
            }
        }
    }))
}
