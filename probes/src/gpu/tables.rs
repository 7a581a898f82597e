//! Vendor data. A new CUDA release or GPU is a line here.
//!
//! PTX versions and driver branches are from the release history of NVIDIA's PTX ISA manual, and
//! driver floors from the CUDA release notes. From CUDA 11.7 on, the PTX versions and the
//! architectures were confirmed by running ptxas.

use super::{Ptx, Release};

const fn release(cuda: (u64, u64), ptx: u32, branch: u64, cubin_driver: &'static str) -> Release {
    Release { cuda, ptx: Ptx(ptx), branch, cubin_driver }
}

/// CUDA release, its newest PTX, the driver branch that loads that PTX, and the oldest driver that
/// loads its cubins.
pub const RELEASES: &[Release] = &[
    release((7, 0), 42, 346, "346.46"),
    release((7, 5), 43, 352, "352.31"),
    release((8, 0), 50, 361, "367.48"),
    release((9, 0), 60, 384, "384.81"),
    release((9, 1), 61, 387, "390.46"),
    release((9, 2), 62, 396, "396.26"),
    release((10, 0), 63, 400, "410.48"),
    release((10, 1), 64, 418, "418.39"),
    release((10, 2), 65, 440, "440.33"),
    release((11, 0), 70, 445, "450.80.02"),
    release((11, 1), 71, 455, "450.80.02"),
    release((11, 2), 72, 460, "450.80.02"),
    release((11, 3), 73, 465, "450.80.02"),
    release((11, 4), 74, 470, "450.80.02"),
    release((11, 5), 75, 495, "450.80.02"),
    release((11, 6), 76, 510, "450.80.02"),
    release((11, 7), 77, 515, "450.80.02"),
    release((11, 8), 78, 520, "450.80.02"),
    release((12, 0), 80, 525, "525.60.13"),
    release((12, 1), 81, 530, "525.60.13"),
    release((12, 2), 82, 535, "525.60.13"),
    release((12, 3), 83, 545, "525.60.13"),
    release((12, 4), 84, 550, "525.60.13"),
    release((12, 5), 85, 555, "525.60.13"),
    release((12, 6), 85, 560, "525.60.13"),
    release((12, 7), 86, 565, "525.60.13"),
    release((12, 8), 87, 570, "525.60.13"),
    release((12, 9), 88, 575, "525.60.13"),
    release((13, 0), 90, 580, "580"),
    release((13, 1), 91, 590, "580"),
    release((13, 2), 92, 595, "580"),
    release((13, 3), 93, 610, "580"),
    release((13, 4), 94, 615, "580"),
    release((13, 5), 95, 620, "580"),
];

/// Releases that came as a driver alone.
pub const NO_TOOLKIT: &[(u64, u64)] = &[(12, 7)];

/// Releases for which clang picks less than their newest PTX.
pub const CLANG_PICKS: &[((u64, u64), Ptx)] =
    &[((7, 5), Ptx(42)), ((8, 0), Ptx(42)), ((9, 2), Ptx(61))];

/// Clang releases whose driver never picks the newest PTX of their own back end.
pub const CLANG_PICK_LIMITS: &[(u64, Ptx)] = &[(22, Ptx(88))];

/// The lowest PTX version that both ptxas and LLVM take for each architecture.
pub const MIN_PTX: &[(Ptx, &str)] = &[
    (Ptx(32), "sm_20 sm_21 sm_30 sm_35"),
    (Ptx(40), "sm_32 sm_50"),
    (Ptx(41), "sm_37 sm_52"),
    (Ptx(42), "sm_53"),
    (Ptx(50), "sm_60 sm_61 sm_62"),
    (Ptx(60), "sm_70"),
    (Ptx(61), "sm_72"),
    (Ptx(63), "sm_75"),
    (Ptx(70), "sm_80"),
    (Ptx(71), "sm_86"),
    (Ptx(74), "sm_87"),
    (Ptx(78), "sm_89 sm_90"),
    (Ptx(80), "sm_90a"),
    (Ptx(86), "sm_100 sm_100a sm_101 sm_101a"),
    (Ptx(87), "sm_120 sm_120a"),
    (Ptx(88), "sm_100f sm_101f sm_103 sm_103a sm_103f sm_120f sm_121 sm_121a sm_121f"),
    (Ptx(90), "sm_88 sm_110 sm_110a sm_110f"),
    (Ptx(94), "sm_107 sm_107a sm_107f"),
];

/// The last toolkit of each architecture that was dropped, by its number.
pub const LAST_TOOLKIT: &[((u64, u64), &[u32])] = &[
    ((8, 0), &[20, 21]),
    ((10, 2), &[30, 32]),
    ((11, 8), &[35, 37]),
    ((12, 9), &[50, 52, 53, 60, 61, 62, 70, 72, 101]),
];

/// Tegra parts, which share no cubins with the other members of their generation.
pub const TEGRA: &[u32] = &[32, 53, 62, 72, 87, 101, 110];

/// AMD processors by the first of clang 14, 15, 19, 22 and 23 that has them.
pub const AMD_PROCESSORS: &[(u64, &str)] = &[
    (14, "gfx600 gfx601 gfx602 gfx700 gfx701 gfx702 gfx703 gfx704 gfx705 gfx801 gfx802 gfx803"),
    (14, "gfx805 gfx810 gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx1010 gfx1011"),
    (14, "gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035"),
    (15, "gfx940 gfx1036 gfx1100 gfx1101 gfx1102 gfx1103"),
    (19, "gfx941 gfx942 gfx1150 gfx1151 gfx1152 gfx1200 gfx1201"),
    (19, "gfx9-generic gfx10-1-generic gfx10-3-generic gfx11-generic gfx12-generic"),
    (22, "gfx950 gfx1153 gfx1250 gfx1251 gfx9-4-generic"),
    (23, "gfx1154 gfx1170 gfx1171 gfx1172 gfx1310 gfx11-7-generic gfx12-5-generic gfx13-generic"),
];

/// The processors that run the code of each generic target.
pub const AMD_GENERIC: &[(&str, &str)] = &[
    ("gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"),
    ("gfx9-4-generic", "gfx942 gfx950"),
    ("gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"),
    ("gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"),
    ("gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1154"),
    ("gfx11-7-generic", "gfx1170 gfx1171 gfx1172"),
    ("gfx12-generic", "gfx1200 gfx1201"),
    ("gfx12-5-generic", "gfx1250 gfx1251"),
    ("gfx13-generic", "gfx1310"),
];

/// The processors that have each feature of a target ID.
pub const AMD_FEATURES: &[(&str, &str)] = &[
    ("sramecc", "gfx906 gfx908 gfx90a gfx940 gfx941 gfx942 gfx950 gfx9-4-generic"),
    ("sramecc", "gfx1250 gfx1251"),
    ("xnack", "gfx801 gfx810 gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx940"),
    ("xnack", "gfx941 gfx942 gfx950 gfx1010 gfx1011 gfx1012 gfx1013"),
    ("xnack", "gfx9-generic gfx9-4-generic gfx10-1-generic"),
];

pub const AMD_UNIFIED_MEMORY: &str = "gfx90a gfx940 gfx941 gfx942 gfx950 gfx9-4-generic";

/// Whether a list of names, split by spaces, holds `name`.
pub fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}
