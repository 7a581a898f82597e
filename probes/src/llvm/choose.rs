//! Picks the device compiler, running as few candidates as it can.

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};

use super::openmp::offload_runtime;
use super::{Clang, Install, find_openmp, identify};
use crate::gpu::{Arch, Ptx, Vendor};
use crate::libraries::{System, elf};
use crate::{Candidate, Host, Origin, Outcome, Result, Search, Target, Version};

/// What a project wants of its device compiler.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    /// Asked for by name, so a clang that lacks one of these is the last resort.
    pub archs: Vec<Arch>,
    pub ptx: Option<Ptx>,
    /// Back ends.
    pub vendors: Vec<Vendor>,
    /// Tools of its own release, such as `llvm-link`.
    pub tools: Vec<&'static str>,
    /// All of [`super::OpenMp`] that every offload program needs.
    pub openmp: bool,
}

/// What a trial showed that a clang lacks.
#[derive(Debug, Default)]
pub struct Shortfall {
    /// These weigh as much as what is asked for by name.
    pub needed: Vec<String>,
    /// These only decide between clangs that lack as much of all the rest.
    pub wished: Vec<String>,
}

/// A clang in the running. What it lacks can only grow once it has been asked.
struct Entry {
    candidate: Candidate,
    /// The place of its folder in PATH.
    folder: usize,
    /// `None` for a wrapper that has not been asked yet, which may turn out to be the newest.
    major: Option<u64>,
    /// What it lacks: the things asked for by name, the rest that is needed, and wishes.
    lacks: [Vec<String>; 3],
    clang: Option<Clang>,
}

/// The clang that has all of `needs`: `preferred` (the C compiler) if it does, else the first in
/// PATH order, the newest within a folder. If none has all, the one that lacks the least.
pub fn choose(
    host: &Host,
    target: &Target,
    preferred: Option<&Utf8Path>,
    needs: &Needs,
) -> Result<Search<Clang>> {
    choose_by_trial(host, target, preferred, needs, |_| Ok(Shortfall::default()))
}

/// [`choose`], where `trial` may show more that a clang lacks.
pub fn choose_by_trial(
    host: &Host,
    target: &Target,
    preferred: Option<&Utf8Path>,
    needs: &Needs,
    trial: impl Fn(&Clang) -> Result<Shortfall>,
) -> Result<Search<Clang>> {
    let system = System::new(host, target);
    let mut search = Search::absent();
    let sketch = |path, origin: Origin, folder| {
        Entry::sketch(system, Candidate::new(path, origin), folder, needs)
    };
    let mut entries: Vec<_> = preferred
        .map(|path| sketch(path.to_owned(), "the C compiler".into(), 0))
        .into_iter()
        .collect();
    let mut folders = host.var_paths("PATH").into_iter().zip(1..);
    let mut listed = Vec::new();
    let winner = loop {
        let best = (0..entries.len()).min_by_key(|index| entries[*index].rank());
        // A later folder matters only while nothing seen so far might have everything.
        if best.is_none_or(|best| entries[best].lacks.iter().any(|lacks| !lacks.is_empty()))
            && let Some((folder, place)) = folders.next()
        {
            // /bin is often /usr/bin again.
            let real = host.resolve(&folder);
            if !listed.contains(&real) {
                listed.push(real);
                let others = clangs_in(host, &folder).filter(|path| Some(&**path) != preferred);
                entries.extend(others.map(|path| sketch(path, Origin::Path, place)));
            }
            continue;
        }
        let Some(best) = best else { return Ok(search) };
        if entries[best].clang.is_some() {
            break entries.remove(best);
        }
        match identify(host, &entries[best].candidate.path)? {
            Ok(clang) => {
                let shortfall = trial(&clang)?;
                entries[best].complete(system, clang, needs, shortfall);
            }
            Err(reason) => {
                let candidate = entries.remove(best).candidate;
                search.warnings.push(format!("skipped {}: {reason}", candidate.path));
                search.reject(candidate, reason);
            }
        }
    };
    for entry in entries {
        let lacks = entry.lacks.concat();
        let reason = match lacks.is_empty() || entry.lacks == winner.lacks {
            true if entry.folder == winner.folder => {
                format!("it is no newer than {}", winner.candidate.path)
            }
            true => format!("{} comes first", winner.candidate.path),
            false => format!("it lacks {}", lacks.join(", ")),
        };
        search.reject(entry.candidate, reason);
    }
    if let Some(value) = winner.clang {
        search.outcome = Outcome::Found { value, origin: winner.candidate.origin };
    }
    Ok(search)
}

/// Every clang in PATH order, by name alone: the highest suffix first within a folder.
pub fn clangs_on_path(host: &Host) -> impl Iterator<Item = Candidate> {
    host.var_paths("PATH").into_iter().flat_map(|folder| {
        let mut paths: Vec<_> = clangs_in(host, &folder).collect();
        paths.sort_by_key(|path| Reverse(path.file_name().and_then(suffix)));
        paths.into_iter().map(|path| Candidate::new(path, Origin::Path))
    })
}

/// `clang`, `clang-19`, `clang-6.0`, and AMD's `amdclang`.
fn clangs_in(host: &Host, folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
    let names = host.list(folder).into_iter();
    names
        .filter(|name| name == "clang" || name == "amdclang" || suffix(name).is_some())
        .map(move |name| folder.join(name))
}

fn suffix(name: &str) -> Option<u64> {
    let number = name.strip_prefix("clang-")?;
    Version::leading(number).filter(|version| version.to_string() == number).map(|it| it.major())
}

impl Entry {
    /// What the files around a candidate show. Of a wrapper or ccache they show nothing.
    fn sketch(system: System, candidate: Candidate, folder: usize, needs: &Needs) -> Entry {
        let host = system.host;
        let binary = host.resolve(&candidate.path).filter(|real| {
            let name = real.file_name().unwrap_or_default();
            (name == "clang" || suffix(name).is_some()) && elf::read_cpu(host, real).is_some()
        });
        let from_resources = |binary: &Utf8Path| {
            let releases = host.list(&binary.ancestors().nth(2)?.join("lib/clang"));
            let majors = releases.iter().filter_map(|name| Some(Version::leading(name)?.major()));
            // A prefix that several releases share does not say which this one is.
            majors.clone().min().filter(|lowest| majors.max() == Some(*lowest))
        };
        let installed = binary.as_deref().and_then(|binary| {
            let major = binary.file_name().and_then(suffix).or_else(|| from_resources(binary))?;
            Some(Install { binary, major })
        });
        let mut lacks = Vec::new();
        if let Some(install) = installed {
            lacks = missing_tools(host, install, needs);
            if needs.openmp && offload_runtime(system, install).is_none() {
                lacks.push("an OpenMP runtime (libomptarget)".to_owned());
            }
        }
        let named = || candidate.path.file_name().and_then(suffix);
        let major = installed.map(|install| install.major).or_else(named);
        Entry { candidate, folder, major, lacks: [Vec::new(), lacks, Vec::new()], clang: None }
    }

    fn complete(&mut self, system: System, clang: Clang, needs: &Needs, shortfall: Shortfall) {
        let unknown = |arch: &&Arch| !clang.knows(arch);
        let mut named: Vec<_> = needs.archs.iter().filter(unknown).map(Arch::to_string).collect();
        let ptx = needs.ptx.filter(|ptx| !clang.ptx_versions.contains(ptx));
        named.extend(ptx.map(|ptx| format!("PTX {ptx}")));
        named.extend(shortfall.needed);

        let mut rest = missing_tools(system.host, clang.install(), needs);
        if needs.openmp {
            let missing = find_openmp(system.host, system.target, &clang).missing();
            rest.extend(missing.first().map(|piece| format!("an OpenMP runtime ({piece})")));
        }
        let absent = needs.vendors.iter().filter(|vendor| !clang.vendors.contains(vendor));
        rest.extend(absent.map(|vendor| format!("the {} back end", vendor.triple())));
        (self.major, self.lacks) = (Some(clang.version.major()), [named, rest, shortfall.wished]);
        self.clang = Some(clang);
    }

    /// The least is the best. Between two names for one release, one already asked stays.
    fn rank(&self) -> impl Ord + use<> {
        let is_vendors = self.candidate.path.ends_with("amdclang");
        let newest = Reverse(self.major.unwrap_or(u64::MAX));
        (self.lacks.each_ref().map(Vec::len), self.folder, is_vendors, newest, self.clang.is_none())
    }
}

fn missing_tools(host: &Host, install: Install, needs: &Needs) -> Vec<String> {
    let missing = needs.tools.iter().filter(|name| install.tools(host, name).next().is_none());
    missing.map(|name| (*name).to_owned()).collect()
}
