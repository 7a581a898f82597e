//! Scripts for other nodes: Slurm jobs and bundles.
