//! The part of `offconf test` that is about other nodes.

const HEADING: &str = "On other nodes (NAME is a plugin or test target)";

#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(next_help_heading = HEADING)]
pub struct Args {
    /// Compiles every test for the run nodes, and runs none
    #[arg(long, conflicts_with_all = ["run_only", "slurm", "launcher"])]
    pub build_only: bool,
    /// Runs what --build-only compiled, with no compiler
    #[arg(long)]
    pub run_only: bool,
    /// Compiles here, unless --run-only is given, and runs the tests as Slurm job arrays
    #[arg(long)]
    pub slurm: bool,
    /// The Slurm partition
    #[arg(long, value_name = "[NAME=]TEXT", requires = "slurm")]
    pub partition: Vec<String>,
    /// The generic resources of one shard [default: gpu:1 for a GPU target]
    #[arg(long, value_name = "[NAME=]TEXT", requires = "slurm")]
    pub gres: Vec<String>,
    /// The features that a node must have
    #[arg(long, value_name = "[NAME=]TEXT", requires = "slurm")]
    pub constraint: Vec<String>,
    /// The time limit of one shard
    #[arg(long, value_name = "[NAME=]TIME", requires = "slurm")]
    pub time: Vec<String>,
    /// The size of each job array [default: one shard for 50 tests, at most 8]
    #[arg(long, value_name = "[NAME=]N", requires = "slurm")]
    pub shards: Vec<String>,
    /// Further arguments for sbatch, as shell words
    #[arg(long, value_name = "[NAME=]WORDS", requires = "slurm", allow_hyphen_values = true)]
    pub sbatch: Vec<String>,
    /// Compiles here, unless --run-only is given, and runs the tests behind a command such as
    /// 'srun --gres=gpu:1' or 'ssh gpu1'
    #[arg(long, value_name = "[NAME=]COMMAND", conflicts_with = "slurm")]
    pub launcher: Vec<String>,
}

impl Args {
    pub fn is_elsewhere(&self) -> bool {
        self.slurm || !self.launcher.is_empty()
    }
}
