//! The part of `offconf test` that is about other nodes.

const HEADING: &str = "On other nodes (NAME is a plugin or test target)";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = HEADING)]
pub struct TestArgs {
    /// Compiles every test for the run nodes, and runs none
    #[arg(long, conflicts_with_all = ["run_only", "slurm", "launcher"])]
    build_only: bool,
    /// Runs what --build-only compiled, with no compiler
    #[arg(long)]
    run_only: bool,
    /// Compiles here, unless --run-only is given, and runs the tests as Slurm job arrays
    #[arg(long)]
    slurm: bool,
    /// The Slurm partition
    #[arg(long, value_name = "[NAME=]TEXT", requires = "slurm")]
    partition: Vec<String>,
    /// The generic resources of one shard [default: gpu:1 for a GPU target]
    #[arg(long, value_name = "[NAME=]TEXT", requires = "slurm")]
    gres: Vec<String>,
    /// The features that a node must have
    #[arg(long, value_name = "[NAME=]TEXT", requires = "slurm")]
    constraint: Vec<String>,
    /// The time limit of one shard
    #[arg(long, value_name = "[NAME=]TIME", requires = "slurm")]
    time: Vec<String>,
    /// The size of each job array [default: one shard for 50 tests, at most 8]
    #[arg(long, value_name = "[NAME=]N", requires = "slurm")]
    shards: Vec<String>,
    /// Further arguments for sbatch, as shell words
    #[arg(long, value_name = "[NAME=]WORDS", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Compiles here, unless --run-only is given, and runs the tests behind a command such as
    /// 'srun --gres=gpu:1' or 'ssh gpu1'
    #[arg(long, value_name = "[NAME=]COMMAND", conflicts_with = "slurm")]
    launcher: Vec<String>,
}

impl TestArgs {
    /// The arguments for `offconf_cluster`: none for a plain run on this node.
    pub fn words(&self) -> Vec<String> {
        let switches =
            [("build-only", self.build_only), ("run-only", self.run_only), ("slurm", self.slurm)];
        let settings = [
            ("partition", &self.partition),
            ("gres", &self.gres),
            ("constraint", &self.constraint),
            ("time", &self.time),
            ("shards", &self.shards),
            ("sbatch", &self.sbatch),
            ("launcher", &self.launcher),
        ];
        let switches = switches.iter().filter(|(_, on)| *on).map(|(name, _)| format!("--{name}"));
        let settings = settings
            .iter()
            .flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}")));
        switches.chain(settings).collect()
    }

    /// Whether the project is built first.
    pub fn builds(&self) -> bool {
        !self.run_only
    }
}
