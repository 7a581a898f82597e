//! `--slurm`, on a real cluster of two nodes.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use rustix::process::{Pid, Signal, kill_process};

use crate::suite::{FAILS, HELLO, PASSES, project, verdicts, with_verdict, write_test};
use crate::support::{OFFCONF, Run, Sandbox, checkout};

/// It ends when its input is closed, so also if the test is killed.
struct Cluster<'a> {
    sandbox: &'a Sandbox,
    holder: Child,
}

impl<'a> Cluster<'a> {
    fn start(sandbox: &'a Sandbox) -> Cluster<'a> {
        let script = checkout().join("xtask/tests/cluster/two-nodes.sh");
        let home = sandbox.path("slurm");
        let private = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
        let mut command = sandbox.command("unshare", &private);
        command.args([script, home]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut holder = command.spawn().unwrap();
        let said = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        assert_eq!(said.transpose().unwrap().as_deref(), Some("ready"), "Slurm needs root");
        Cluster { sandbox, holder }
    }

    fn command(&self, args: &[&str]) -> Command {
        let network = format!("--net=/proc/{}/ns/net", self.holder.id());
        let mut command = self.sandbox.command("nsenter", &[&[network.as_str()], args].concat());
        command.env("SLURM_CONF", self.sandbox.path("slurm/slurm.conf"));
        command
    }

    fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    fn test_command(&self, args: &[&str]) -> Command {
        self.command(&[&[OFFCONF, "test", "--slurm", "--results", "results.json"], args].concat())
    }

    fn test(&self, args: &[&str]) -> Run {
        Run::of(&mut self.test_command(args))
    }

    /// Starts a run, and waits until it has a task in this state.
    fn start_test(&self, args: &[&str], state: &str) -> (Child, String) {
        let mut command = self.test_command(args);
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut job = String::new();
        wait_until(|| {
            job = self.run(&["squeue", "-h", "-t", state, "-o", "%F"]).ok().stdout;
            !job.is_empty()
        });
        (child, job.lines().next().unwrap().to_owned())
    }
}

impl Drop for Cluster<'_> {
    fn drop(&mut self) {
        drop(self.holder.stdin.take());
        let _ = self.holder.wait();
    }
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn shards_run_on_both_nodes_and_every_test_counts_once() {
    let names: Vec<String> = (1..=7).map(|number| format!("test {number}.c")).collect();
    let lines =
        "%compile && %run\nsh -c 'echo $SLURM_ARRAY_TASK_ID $CUDA_VISIBLE_DEVICES' >> %s.log";
    let tests: Vec<_> = names.iter().map(|name| (name.as_str(), lines, HELLO)).collect();
    let sandbox = project(&tests, &["-Dslurm.host=--time=7"]);
    let cluster = Cluster::start(&sandbox);
    let logs = || names.iter().map(|name| sandbox.read(&format!("test/{name}.log")));

    cluster.test(&["--shards", "4", "--junit", "junit.xml"]).ok().says("4 of 4 shards ended");
    assert_eq!(with_verdict(&sandbox, "PASS"), names);
    assert_eq!(sandbox.read("junit.xml").matches("<testcase ").count(), names.len());
    assert_eq!(logs().collect::<String>(), "1\n2\n3\n4\n1\n2\n3\n");
    let jobs = cluster.run(&["squeue", "-h", "-t", "all", "-o", "%N %l"]).ok();
    jobs.says("cpu1 7:00").says("gpu1 7:00");

    write_test(&sandbox, "wrong.c", FAILS, HELLO);
    let text = "a 'b' \"c\" $(touch hacked) `touch hacked` %j ; é";
    let comment = shlex::try_quote(&format!("--comment={text}")).unwrap().into_owned();
    let settings = [
        ["--partition", "absent"],
        ["--partition", "host=debug"],
        ["--gres", "x86_64-pc-linux-gnu=gpu:1"],
        ["--constraint", "fast"],
        ["--time", "9"],
        ["--sbatch", &comment],
    ];
    cluster.test(&settings.concat()).exits(1).says("CHECK: goodbye");
    assert_eq!(with_verdict(&sandbox, "PASS"), names);
    assert_eq!(with_verdict(&sandbox, "FAIL"), ["wrong.c"]);
    assert!(logs().all(|log| log.ends_with("\n1 0\n")), "tests see the GPU that Slurm gave");
    let jobs = cluster.run(&["squeue", "-h", "-t", "all", "-p", "debug", "-o", "%N %f %l %k"]);
    assert_eq!(jobs.ok().stdout, format!("gpu1 fast 9:00 {text}\n"));

    // A site may export nothing, and a user may silence sbatch.
    write_test(&sandbox, "wrong.c", "sh -c 'test \"$OMP_NOTE\" = here'", HELLO);
    let mut command = cluster.test_command(&["--filter=wrong", "--sbatch=--qui"]);
    Run::of(command.env("SBATCH_EXPORT", "NONE").env("OMP_NOTE", "here")).ok();

    cluster.run(&[OFFCONF, "test", "--filter=1.c", "--launcher=srun --gres=gpu:1"]).ok();
    assert!(sandbox.read("test/test 1.c.log").ends_with("\n1 0\n0\n"));

    cluster.test(&["--run-only", "--gres", "gpu:9"]).exits(1).says("could not be submitted");
    assert_eq!(with_verdict(&sandbox, "UNRESOLVED").len(), names.len() + 1);
}

#[test]
fn a_cancelled_shard_a_lost_result_and_ctrl_c_are_never_green() {
    let sandbox = project(&[("a.c", PASSES, HELLO), ("b.c", PASSES, HELLO)], &[]);
    let cluster = Cluster::start(&sandbox);
    let codes = || Vec::from_iter(verdicts(&sandbox).into_values());

    // Slurm gives a task that is cancelled in the queue the exit code 0.
    let (mut run, job) = cluster.start_test(&["--shards=2", "--sbatch=--hold"], "pending");
    cluster.run(&["scancel", &format!("{job}_2")]).ok();
    cluster.run(&["scontrol", "release", &format!("{job}_1")]).ok();
    assert_eq!(run.wait().unwrap().code(), Some(1));
    assert_eq!(codes(), ["PASS", "UNRESOLVED"]);
    assert!(sandbox.read("results.json").contains("shard 2 left no result"));

    // The first task completes, but its result vanishes while the second is still held.
    let lose = || {
        sandbox.run("sh", &["-c", "grep -q ended build/test/Output/run-*/*/1/*/journal && rm build/test/Output/run-*/*/1/*/journal"])
    };
    lose().ok();
    let (mut run, job) = cluster.start_test(&["--shards=2", "--sbatch=--hold"], "pending");
    cluster.run(&["scontrol", "release", &format!("{job}_1")]).ok();
    wait_until(|| lose().code == 0);
    cluster.run(&["scontrol", "release", &format!("{job}_2")]).ok();
    assert_eq!(run.wait().unwrap().code(), Some(1));
    assert_eq!(codes(), ["UNRESOLVED", "PASS"]);
    assert!(sandbox.read("results.json").contains("COMPLETED"));

    write_test(&sandbox, "b.c", "touch %S/started && sleep 600", HELLO);
    let (mut run, _) = cluster.start_test(&["--filter=b.c"], "running");
    wait_until(|| sandbox.path("test/started").exists());
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert!(!run.wait().unwrap().success());
    assert_eq!(codes(), ["UNRESOLVED"]);
    let is_empty = || cluster.run(&["squeue", "-h"]).ok().stdout.is_empty();
    wait_until(is_empty);

    // Slurm would hold this one for ever. The test that it finished keeps its verdict.
    std::fs::remove_file(sandbox.path("test/started")).unwrap();
    let in_order = ["--sbatch=--requeue", "-j1", "--", "--order=lexical"];
    let (mut run, job) = cluster.start_test(&in_order, "running");
    wait_until(|| sandbox.path("test/started").exists());
    cluster.run(&["scontrol", "requeuehold", "State=SpecialExit", &format!("{job}_1")]).ok();
    assert_eq!(run.wait().unwrap().code(), Some(1));
    assert_eq!(codes(), ["PASS", "UNRESOLVED"]);
    wait_until(is_empty);
}

#[test]
fn odd_text_reaches_lit_in_the_shard_as_it_was_given() {
    let sandbox = project(&[("plain.c", PASSES, HELLO)], &[]);
    let report = "import json, os\nif 'SLURM_JOB_ID' in os.environ:\n    \
        json.dump(lit_config.params, open(config.test_source_root + '/params.json', 'w'))\n";
    sandbox.write("test/lit.local.cfg", report);
    let mut seeded = TestRunner::deterministic();
    let odd = r#"([ '"\\$`;&|<>(){}*%#!~é\n\ta-]|\$\(touch x\)|\n#SBATCH --hold\n){1,12}"#;
    let texts: Vec<String> =
        (0..40).map(|_| odd.new_tree(&mut seeded).unwrap().current()).collect();
    let params: Vec<_> =
        texts.iter().enumerate().map(|(n, t)| format!("--param=p{n}={t}")).collect();
    let args: Vec<&str> = ["--"].into_iter().chain(params.iter().map(String::as_str)).collect();

    Cluster::start(&sandbox).test(&args).ok();
    let seen = sandbox.json("test/params.json");
    texts.iter().enumerate().for_each(|(n, text)| assert_eq!(seen[format!("p{n}")], *text));
    assert!(!sandbox.path("x").exists());
}

#[test]
fn plain_tests_keep_their_fixtures_and_are_balanced_by_their_times() {
    let note = |name: &str, keys: &str| {
        format!(
            "{name} = {{ command = ['sh', '-c', 'echo {name} >>shard$SLURM_ARRAY_TASK_ID'], {keys} }}\n"
        )
    };
    let tests = [
        note("up", "sets-up = ['f']"),
        note("long", ""),
        note("short", ""),
        note("uses", "fixtures = ['f']"),
        "ranks = { command = ['sh', '-c', 'touch rank$SLURM_PROCID'], ranks = 2 }\n".to_owned(),
        "gpu = { command = ['true'], backend = 'cuda' }\n".to_owned(),
    ];
    let manifest = format!("[project]\nname = 'demo'\n[tests]\n{}", tests.concat());
    let sandbox = Sandbox::with(&[("offload.toml", &manifest)]);
    sandbox.configure(&[]);
    let times = "long 1 50\nshort 1 1\nup 1 2\nuses 1 2\nranks 1 1\n---\n";
    sandbox.write("build/Testing/Temporary/CTestCostData.txt", times);
    let cluster = Cluster::start(&sandbox);

    cluster.test(&["--shards=2", "-j1"]).ok().says("not run: no NVIDIA device");
    assert_eq!(with_verdict(&sandbox, "PASS"), ["long", "ranks", "short", "up", "uses"]);
    assert_eq!(sandbox.read("build/shard1"), "long\n");
    assert_eq!(sandbox.read("build/shard2"), "up\nshort\nuses\n");
    assert!(sandbox.path("build/rank1").exists(), "srun starts the ranks");
    cluster.run(&["squeue", "-h", "-t", "all", "-o", "%j %N"]).ok().says("offconf-cuda gpu1");
}
