//! AMD's HSA runtime.

use camino::Utf8Path;

use crate::libraries::{self, Library};
use crate::{Candidate, Host, Result, Search, Target, Verdict};

/// Looks in `named`, if given; else in the environment and the default folders.
pub fn find_runtime(host: &Host, target: &Target, named: &[Candidate]) -> Result<Search<Library>> {
    let judge = |candidate: &Candidate| Ok(inspect(host, &candidate.path, target));
    if !named.is_empty() {
        return Ok(Search::first(named.to_vec(), judge)?.required());
    }
    let variables = ["ROCM_PATH", "CONDA_PREFIX"].into_iter();
    let variables = variables.filter_map(|name| Some(Candidate::new(host.var(name)?, name)));
    let rocm = Candidate::new(host.system("/opt/rocm"), "a default folder");
    Search::first(variables.chain([rocm]).chain(libraries::system_prefixes(host, target)), judge)
}

/// Header and library must come from one prefix.
fn inspect(host: &Host, prefix: &Utf8Path, target: &Target) -> Verdict<Library> {
    let paths = libraries::folders_of(prefix, target).map(|dir| dir.join("libhsa-runtime64.so"));
    let path =
        paths.into_iter().find(|path| host.is_file(path)).ok_or("it has no libhsa-runtime64.so")?;
    libraries::judge(host, &path, target)?;
    let include_dirs = vec![prefix.join("include/hsa"), prefix.join("include")];
    if !include_dirs.iter().any(|dir| host.is_file(&dir.join("hsa.h"))) {
        return Err("it has no hsa.h".to_owned());
    }
    Ok(Library { path, include_dirs, stub: false })
}
