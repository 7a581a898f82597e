//! Options for tests that run on other nodes.

use super::{Kind, Spec};

pub const OPTIONS: &[Spec] = &[
    Spec::new("slurm", Kind::Flags, "", "Arguments for `sbatch` under `test --slurm`."),
    Spec::new("slurm.NAME", Kind::Flags, "", "Further ones for the plugin's test targets."),
];
