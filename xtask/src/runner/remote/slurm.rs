//! Running tests as Slurm job arrays, one for each target.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use itertools::Itertools;
use offconf_probes::Host;
use offconf_probes::host::{Deferral, Environment};

use super::args::Args;
use super::per_target::{self, Target};
use super::queue::{self, Job};
use super::shards::{RunFolder, Shard};
use crate::error::{Error, Result, say};
use crate::runner::process;

const TESTS_IN_A_SHARD: usize = 50;
const MOST_SHARDS: usize = 8;
/// Polling slows down to this, to spare the controller.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How long a controller may stay silent before the jobs are given up.
const PATIENCE: Duration = Duration::from_secs(600);

/// What to ask of Slurm for one target.
pub struct Request {
    arguments: Vec<String>,
    shards: Option<NonZeroUsize>,
}

/// A shard that is in the queue.
struct Task<'a> {
    job: Job,
    number: usize,
    shard: &'a mut Shard,
    /// As Slurm last reported it.
    state: String,
}

/// The tasks that have not ended, by cluster.
type Waiting<'a> = BTreeMap<Option<String>, Vec<Task<'a>>>;

/// By test target.
pub fn requests(args: &Args, targets: &[Target]) -> Result<BTreeMap<String, Request>> {
    let host = Host::new(Environment::current());
    for program in ["sbatch", "squeue", "scancel"] {
        if host.which(program).is_none() {
            let advice = "run this where Slurm's commands are on PATH, or use --launcher";
            return Err(Error::new(format!("{program} was not found")).help(advice));
        }
    }
    targets.iter().map(|target| Ok((target.name.clone(), request(args, target)?))).collect()
}

fn request(args: &Args, target: &Target) -> Result<Request> {
    let mut arguments = target.saved.clone();
    for text in target.values(&args.sbatch) {
        arguments.extend(per_target::words("--sbatch", text)?);
    }
    // Each is one argument and never a line of the script, so it stays text.
    for (flag, texts) in [
        ("--partition", &args.partition),
        ("--gres", &args.gres),
        ("--constraint", &args.constraint),
        ("--time", &args.time),
    ] {
        if let Some(value) = target.values(texts).last().filter(|value| !value.is_empty()) {
            arguments.push(format!("{flag}={value}"));
        }
    }
    let is_settled = arguments.iter().any(|word| names_gpus(word))
        || !target.values(&args.gres).is_empty()
        || GPU_VARIABLES.iter().any(|name| std::env::var_os(name).is_some());
    if target.needs_gpu && !is_settled {
        arguments.push("--gres=gpu:1".to_owned());
    }
    let count = |text: &&str| {
        text.parse()
            .map_err(|_| Error::usage(format!("--shards {text}: that is not a number above 0")))
    };
    let shards = target.values(&args.shards).last().map(count).transpose()?;
    Ok(Request { arguments, shards })
}

const GPU_VARIABLES: [&str; 4] =
    ["SBATCH_GRES", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE", "SBATCH_GPUS_PER_TASK"];

fn names_gpus(argument: &str) -> bool {
    argument == "--gres" || ["--gres=", "--gpus", "-G"].iter().any(|it| argument.starts_with(it))
}

/// Submits the tests and waits for them.
pub fn run(
    requests: &BTreeMap<String, Request>,
    folder: &RunFolder,
    signals: &Deferral,
) -> Result<Vec<Shard>> {
    // All that can fail comes first, so that no error leaves a job behind.
    let (all, mut arrays) = (folder.work.groups(), Vec::new());
    for (target, request) in requests {
        let groups = all.iter().filter(|group| group.target == *target).collect_vec();
        let Some(ranks) = groups.iter().map(|group| group.ranks).max() else { continue };
        let tests: usize = groups.iter().map(|group| group.tests.len()).sum();
        let usual = tests.div_ceil(TESTS_IN_A_SHARD).min(MOST_SHARDS);
        let count = request.shards.map_or(usual, NonZeroUsize::get);
        // The user's own number comes later, and wins.
        let tasks = (ranks > 1).then(|| format!("--ntasks={ranks}"));
        let arguments = tasks.into_iter().chain(request.arguments.iter().cloned()).collect_vec();
        arrays.push((target, arguments, folder.deal(target, target, &groups, count)?));
    }

    let mut waiting = Waiting::new();
    for (target, arguments, array) in &mut arrays {
        if signals.signal().is_some() {
            break;
        }
        let (name, size) = (format!("offconf-{target}"), array.shards.len());
        match queue::submit(&name, arguments, size, &array.script) {
            Ok(job) => {
                say(format_args!("{target}: submitted job {} in {size} shard(s)", job.number));
                let tasks = waiting.entry(job.cluster.clone()).or_default();
                for (shard, number) in array.shards.iter_mut().zip(1..) {
                    tasks.push(Task { job: job.clone(), number, shard, state: String::new() });
                }
            }
            Err(complaint) => {
                for shard in &mut array.shards {
                    shard.fate = format!("it could not be submitted: {complaint}");
                }
            }
        }
    }
    wait(&mut waiting, signals);
    for (cluster, tasks) in waiting {
        cancel(cluster.as_deref(), tasks);
    }
    Ok(arrays.into_iter().flat_map(|(_, _, array)| array.shards).collect())
}

/// Takes tasks out of `waiting` as they end.
fn wait(waiting: &mut Waiting, signals: &Deferral) {
    let total = waiting.values().flatten().count();
    let (mut pause, mut heard, mut shown) = (Duration::from_millis(250), Instant::now(), None);
    while !waiting.is_empty() && heard.elapsed() < PATIENCE && process::pause(pause, signals) {
        pause = pause.mul_f64(1.2).min(LONGEST_PAUSE);
        let mut all_answered = true;
        for (cluster, tasks) in waiting.iter_mut() {
            all_answered &= update(cluster.as_deref(), tasks);
        }
        waiting.retain(|_, tasks| !tasks.is_empty());
        let mut progress = "squeue does not answer; still trying".to_owned();
        if all_answered {
            heard = Instant::now();
            let states = waiting.values().flatten().map(|task| task.state.to_lowercase()).sorted();
            progress = format!("{} of {total} shards ended", total - states.len());
            for (count, state) in states.dedup_with_count() {
                progress += &format!(", {count} {state}");
            }
        }
        if shown.as_ref() != Some(&progress) {
            say(&progress);
            shown = Some(progress);
        }
    }
}

/// Drops the tasks that will not run any more, and says whether Slurm answered.
fn update(cluster: Option<&str>, tasks: &mut Vec<Task>) -> bool {
    let jobs: Vec<_> = tasks.iter().map(|task| task.job.number).unique().collect();
    let Some(states) = queue::states(cluster, &jobs) else { return false };
    tasks.retain_mut(|task| {
        let id = task.id();
        task.shard.fate = match states.get(&(task.job.number, task.number)) {
            None => format!("job {id} left the queue; it may have been cancelled"),
            Some(state) if state.has_ended() => format!("Slurm reports job {id} as {state}"),
            Some(state) if state.is_stuck() => {
                let outcome = outcome(queue::cancel(cluster, std::slice::from_ref(&id)));
                say(format_args!("job {id} was held as {state}, and {outcome}"));
                format!("Slurm held job {id} as {state}, and it {outcome}")
            }
            Some(state) => {
                task.state = state.to_string();
                return true;
            }
        };
        false
    });
    true
}

fn cancel(cluster: Option<&str>, tasks: Vec<Task>) {
    let jobs: Vec<_> = tasks.iter().map(|task| task.job.number.to_string()).unique().collect();
    let outcome = outcome(queue::cancel(cluster, &jobs));
    say(format_args!("job {} {outcome}", jobs.join(", ")));
    for task in tasks {
        task.shard.fate = format!("job {} {outcome}", task.id());
    }
}

fn outcome(is_cancelled: bool) -> &'static str {
    if is_cancelled { "was cancelled" } else { "may still be queued: scancel failed" }
}

impl Task<'_> {
    fn id(&self) -> String {
        format!("{}_{}", self.job.number, self.number)
    }
}
