//! What a real cluster of two nodes cannot show of Slurm. Its commands are mocks.

use crate::support::Sandbox;
use crate::{configure_host, shell_project};

/// Runs the job at once, as on a node with none of the user's variables, and calls it `7;far`.
const SBATCH: &str = r#"for script; do :; done
echo "$script" >script
env -i PATH="$PATH" SLURM_ARRAY_TASK_ID=1 HSA_MINE=node "$script"
case " $* " in *" --qui"*) ;; *) echo "7;far" ;; esac"#;

/// Each knows the job only on its own cluster.
const SQUEUE: &str = r#"case "$*" in
*%o*) echo "6 /another/script"; echo "7 $(cat script)" ;;
*"$(cat cluster)"*) echo "CLUSTER: far"; echo "7_1 $(cat state)" ;;
*) echo "error: Invalid job id specified" >&2; exit 1 ;;
esac"#;

fn mock_cluster(test: &str, state: &str) -> Sandbox {
    let mut sandbox = shell_project("", &[("a.test", test)]);
    configure_host(&sandbox, &[]);
    sandbox.script("bin/sbatch", SBATCH);
    sandbox.script("bin/squeue", SQUEUE);
    sandbox.script("bin/scancel", r#"echo "$*" >>cancelled"#);
    sandbox.write("cluster", "--clusters=far");
    sandbox.write("state", state);
    sandbox.prepend_path(sandbox.path("bin"));
    sandbox
}

#[test]
fn a_job_that_slurm_puts_aside_is_cancelled_on_its_own_cluster() {
    let sandbox = mock_cluster("RUN: true", "");
    sandbox.script("bin/sbatch", "echo '7;far'");
    for state in ["SPECIAL_EXIT JobHeldUser", "PENDING launch failed requeued held"] {
        sandbox.write("state", state);
        sandbox.write("cancelled", "");
        let run = sandbox.offconf(&["test", "--slurm"]).exits(1);
        run.says("UNRESOLVED: ").says("Slurm held job 7_1");
        assert_eq!(sandbox.read("cancelled"), "--clusters=far 7_1\n");
    }
}

#[test]
fn a_job_is_followed_even_if_sbatch_is_told_to_be_quiet() {
    let sandbox = mock_cluster("RUN: true", "COMPLETED None");
    sandbox.offconf(&["test", "--slurm", "--sbatch=--quiet"]).ok().says("submitted job 7");
    // sbatch takes abbreviations too.
    sandbox.write("cluster", "--jobs=7");
    sandbox.offconf(&["test", "--slurm", "--sbatch=--qui"]).ok().says("submitted job 7");
}

#[test]
fn forwarded_variables_reach_a_node_that_gets_none_and_its_own_win() {
    let test = "RUN: sh -c env | sort | FileCheck %s --implicit-check-not=CUDA_VISIBLE
        CHECK: HSA_MINE=node
        CHECK: OMP_NOTE=it's $x";
    let mut sandbox = mock_cluster(test, "COMPLETED None");
    sandbox.set("OMP_NOTE", "it's $x");
    sandbox.set("HSA_MINE", "login");
    sandbox.set("CUDA_VISIBLE_DEVICES", "3");
    sandbox.offconf(&["test", "--slurm"]).ok();
}
