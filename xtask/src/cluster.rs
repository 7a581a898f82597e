//! Tests on other nodes: split runs, bundles and Slurm.
