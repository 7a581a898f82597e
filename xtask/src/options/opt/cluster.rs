//! Options for tests that run on other nodes.

use crate::options::key::*;

section! {
    CLUSTER_SECTION:
    SLURM: Words = flags("slurm", "Arguments for `sbatch` under `test --slurm`.");
    SLURM_FOR: Family<Vec<String>> =
        flags("slurm.NAME", "Further ones for the plugin's test targets.")
        .for_each(Members::Plugins);
    MPI_LAUNCHER: Words = command("mpi-launcher",
        "Starts a test that has `ranks`. By default MPI's `mpiexec`, or `srun` in an allocation.");
}
