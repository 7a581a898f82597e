//! CUDA releases: the PTX, architectures and drivers that go with each.

use itertools::Itertools;

use super::tables::{CLANG_PICK_LIMITS, CLANG_PICKS, LAST_TOOLKIT, NO_TOOLKIT, RELEASES};
use super::{Arch, Ptx};
use crate::Version;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Release {
    pub(super) cuda: (u64, u64),
    /// The newest PTX that its ptxas and its driver take.
    pub ptx: Ptx,
    /// The driver branch that came with it, such as 550.
    pub branch: u64,
    pub(super) cubin_driver: &'static str,
}

impl Release {
    pub const OLDEST: Release = RELEASES[0];
    pub const NEWEST: Release = RELEASES[RELEASES.len() - 1];

    /// The newest known release that is no newer than `cuda`, or else the oldest.
    pub fn of(cuda: &Version) -> Release {
        let cuda = (cuda.major(), cuda.minor());
        RELEASES.iter().copied().rfind(|release| release.cuda <= cuda).unwrap_or(Release::OLDEST)
    }

    /// The newest known release whose PTX a driver loads.
    pub fn of_driver(driver: &Version) -> Option<Release> {
        RELEASES.iter().copied().rfind(|release| release.branch <= driver.major())
    }

    /// The first toolkit that assembles `ptx`.
    pub fn first_toolkit(ptx: Ptx) -> Option<Release> {
        toolkits().find(|release| release.ptx >= ptx)
    }

    /// The last toolkit that had `arch`, if a later one dropped it.
    pub fn last_toolkit(arch: &Arch) -> Option<Release> {
        let number = arch.number()?;
        let (last, _) = LAST_TOOLKIT.iter().find(|(_, numbers)| numbers.contains(&number))?;
        toolkits().find(|release| release.cuda == *last)
    }

    /// The newest toolkit whose cubins load under the driver that came with this release.
    pub fn newest_compatible(self) -> Release {
        let compatible = toolkits().rfind(|other| other.cubin_driver().major() <= self.branch);
        compatible.filter(|other| other.cuda > self.cuda).unwrap_or(self)
    }

    pub fn version(self) -> Version {
        Version::new(self.cuda.0, self.cuda.1)
    }

    /// The oldest driver that loads its cubins. From CUDA 11 on, one serves a whole major release.
    pub fn cubin_driver(self) -> Version {
        Version::leading(self.cubin_driver).unwrap_or_else(|| Version::new(self.branch, 0))
    }

    /// Whether its ptxas makes code for `arch`, as far as the tables know that architecture.
    pub fn has(self, arch: &Arch) -> bool {
        arch.min_ptx().is_some_and(|min| min <= self.ptx)
            && Release::last_toolkit(arch).is_none_or(|last| self.cuda <= last.cuda)
    }

    /// What its nvcc takes `all` for: every GPU from `sm_35` on.
    pub fn all(self) -> Vec<Arch> {
        let is_meant = |arch: &Arch| arch.is_plain() && arch.number() >= Some(35) && self.has(arch);
        Arch::known().filter(is_meant).sorted().collect()
    }

    /// What its nvcc takes `all-major` for: the oldest GPU, and the first of each generation.
    pub fn all_major(self) -> Vec<Arch> {
        let mut all = self.all();
        let oldest = all.first().cloned();
        all.retain(|arch| arch.generation().1 == 0 || Some(arch) == oldest.as_ref());
        all
    }

    /// The PTX that a clang's driver picks for this release, if its back end reaches that far.
    pub fn clang_pick(self, clang: &Version) -> Ptx {
        let lower = CLANG_PICKS.iter().find(|(cuda, _)| *cuda == self.cuda).map(|(_, ptx)| *ptx);
        let limit = CLANG_PICK_LIMITS.iter().find(|(major, _)| *major == clang.major());
        lower.into_iter().chain(limit.map(|(_, ptx)| *ptx)).fold(self.ptx, Ptx::min)
    }
}

fn toolkits() -> impl DoubleEndedIterator<Item = Release> {
    RELEASES.iter().copied().filter(|release| !NO_TOOLKIT.contains(&release.cuda))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn ptx_is_looked_up_and_not_computed() {
        let ptx = |cuda| Release::of(&version(cuda)).ptx.to_string();
        assert_eq!(["12.5", "12.6.85", "12.8", "12.10"].map(ptx), ["8.5", "8.5", "8.7", "8.8"]);
        assert_eq!(Release::of(&version("99.0")), Release::NEWEST);
    }

    #[test]
    fn a_driver_between_branches_counts_as_the_older() {
        let ptx = |driver| Release::of_driver(&version(driver)).map(|release| release.ptx.0);
        assert_eq!(
            ["450.80.02", "460", "580.178.04", "12.4"].map(ptx),
            [Some(70), Some(72), Some(90), None]
        );
    }

    #[test]
    fn all_major_starts_at_the_oldest_gpu_of_the_release() {
        let list = |cuda| Release::of(&version(cuda)).all_major().iter().join(" ");
        assert_eq!(list("11.8"), "sm_35 sm_50 sm_60 sm_70 sm_80 sm_90");
        assert_eq!(list("13.0"), "sm_75 sm_80 sm_90 sm_100 sm_110 sm_120");
    }

    #[test]
    fn a_driver_only_release_is_never_offered_as_a_toolkit() {
        assert_eq!(Release::first_toolkit(Ptx(86)).unwrap().version(), version("12.8"));
    }
}
