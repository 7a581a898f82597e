//! Slurm's commands: submitting a job array, asking how its tasks are, and cancelling.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use camino::Utf8Path;
use itertools::Itertools;
use offconf_probes::host::Environment;

use crate::error::say;

/// sbatch itself retries for two minutes when the controller is busy.
const COMMAND_TIME: Duration = Duration::from_secs(180);
/// These would hide our jobs from `squeue` and `scancel`, or make `sbatch` wait.
const UNWANTED_VARIABLES: [&str; 3] = ["SQUEUE_", "SCANCEL_", "SBATCH_WAIT"];
/// These would keep the number of the job from us.
const UNWANTED_ARGUMENTS: [&str; 4] = ["--quiet", "-Q", "--wait", "-W"];

/// A state that is in neither of these lists, even one that a later Slurm adds, may yet run.
const ENDED: [&str; 10] = [
    "COMPLETED",
    "FAILED",
    "CANCELLED",
    "TIMEOUT",
    "NODE_FAIL",
    "PREEMPTED",
    "OUT_OF_MEMORY",
    "BOOT_FAIL",
    "DEADLINE",
    "REVOKED",
];
/// States and reasons of a task that Slurm has put aside, and that stays until someone steps in.
const STUCK: [&str; 6] = [
    "SPECIAL_EXIT",
    "REQUEUE_HOLD",
    "RESV_DEL_HOLD",
    "DependencyNeverSatisfied",
    "JobHoldMaxRequeue",
    "launch failed requeued held",
];

/// Numbers are unique only within a cluster.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Job {
    pub cluster: Option<String>,
    pub number: u64,
}

#[derive(Debug)]
pub struct TaskState {
    state: String,
    reason: String,
}

struct Answer {
    succeeded: bool,
    stdout: String,
    stderr: String,
}

impl TaskState {
    pub fn has_ended(&self) -> bool {
        ENDED.contains(&self.state.as_str())
    }

    pub fn is_stuck(&self) -> bool {
        STUCK.contains(&self.state.as_str())
            || STUCK.contains(&self.reason.replace('_', " ").as_str())
    }
}

impl std::fmt::Display for TaskState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.reason.as_str() {
            "" | "None" => f.write_str(&self.state),
            reason => write!(f, "{} ({reason})", self.state),
        }
    }
}

/// Submits `script` as tasks 1 to `size`, or gives sbatch's complaint.
pub fn submit(
    name: &str,
    arguments: &[String],
    size: usize,
    script: &Utf8Path,
) -> Result<Job, String> {
    let mut words = vec![format!("--job-name={name}")];
    words.extend(["--output=/dev/null", "--no-requeue"].map(str::to_owned));
    words.extend(arguments.iter().filter(|it| !UNWANTED_ARGUMENTS.contains(&it.as_str())).cloned());
    words.extend(["--parsable".to_owned(), format!("--array=1-{size}"), script.to_string()]);
    let answer = ask("sbatch", None, &words);
    // A job that was refused may show in the queue as failed.
    let found = || find(script, if answer.succeeded { "all" } else { "pending,running" });
    let Some(job) = answer.stdout.lines().find_map(parse_job).or_else(found) else {
        let complaint = answer.stderr.split_whitespace().join(" ");
        return Err(if complaint.is_empty() {
            "it printed no job number".into()
        } else {
            complaint
        });
    };
    answer.stderr.lines().for_each(say);
    Ok(job)
}

/// `12`, or `12;cluster`.
fn parse_job(line: &str) -> Option<Job> {
    let (number, cluster) = line.trim().split_once(';').unwrap_or((line.trim(), ""));
    let cluster = Some(cluster.to_owned()).filter(|name| !name.is_empty());
    Some(Job { cluster, number: number.parse().ok()? })
}

/// sbatch may have submitted the job without saying so. No other job has its script.
fn find(script: &Utf8Path, states: &str) -> Option<Job> {
    let words =
        ["--noheader", "--me", &format!("--states={states}"), "--format=%F %o"].map(str::to_owned);
    let listing = ask("squeue", None, &words).stdout;
    listing.lines().find_map(|line| parse_job(line.trim_end().strip_suffix(script.as_str())?))
}

/// The state of each task by job and task number, or None if Slurm cannot say. A task that Slurm
/// has forgotten is left out.
pub fn states(cluster: Option<&str>, jobs: &[u64]) -> Option<BTreeMap<(u64, usize), TaskState>> {
    let jobs = format!("--jobs={}", jobs.iter().join(","));
    let words = ["--noheader", "--array", "--states=all", &jobs, "--format=%F_%K %T %r"];
    let answer = ask("squeue", cluster, &words.map(str::to_owned));
    if !answer.succeeded {
        return answer.stderr.contains("Invalid job id").then(BTreeMap::new);
    }
    let row = |line: &str| {
        let mut fields = line.trim().splitn(3, ' ');
        let (job, task) = fields.next()?.split_once('_')?;
        let (state, reason) = (fields.next()?.to_owned(), fields.next().unwrap_or("").to_owned());
        Some(((job.parse().ok()?, task.parse().ok()?), TaskState { state, reason }))
    };
    Some(answer.stdout.lines().filter_map(row).collect())
}

/// Cancels jobs such as `12`, or tasks such as `12_3`, and says whether that worked.
pub fn cancel(cluster: Option<&str>, ids: &[String]) -> bool {
    ask("scancel", cluster, ids).succeeded
}

fn ask(program: &str, cluster: Option<&str>, words: &[String]) -> Answer {
    let cluster = cluster.map(|name| format!("--clusters={name}"));
    let environment = Environment::current();
    let variables = environment.iter().filter(|(name, _)| {
        !UNWANTED_VARIABLES.iter().any(|start| name.to_string_lossy().starts_with(start))
    });
    let command = duct::cmd(program, cluster.iter().chain(words))
        .full_env(variables)
        .stdin_null()
        .stdout_capture()
        .stderr_capture()
        .unchecked()
        // Out of reach of Ctrl-C, which would lose the number of a job just submitted.
        .before_spawn(|command| {
            command.process_group(0);
            Ok(())
        });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let answer = command.start().and_then(|handle| match handle.wait_timeout(COMMAND_TIME)? {
        Some(output) => Ok(Answer {
            succeeded: output.status.success(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }),
        None => handle.kill().and(Err(std::io::ErrorKind::TimedOut.into())),
    });
    answer.unwrap_or_else(|error| Answer {
        succeeded: false,
        stdout: String::new(),
        stderr: format!("{program}: {error}"),
    })
}
