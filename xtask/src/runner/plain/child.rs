//! Running one test's process: its output, its time limit, and what it leaves behind.

use std::fmt;
use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use offconf_cmake::process::environment::Changes;
use offconf_cmake::regex::Regex;
use offconf_probes::host::defer_signals;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::descendants;
use super::test::Test;
use crate::runner::process::GLANCE;
use crate::write::shell;

/// A test that prints more is ended.
const MOST_OUTPUT: usize = 128 << 20;
/// How long the children of a test that has ended may go on printing.
const LINGER: Duration = Duration::from_secs(3);

pub struct Job {
    pub words: Vec<String>,
    pub folder: Utf8PathBuf,
    pub variables: Changes,
    pub limit: Option<Duration>,
    after_match: Option<(Duration, Vec<Regex>)>,
    /// What it is sent at its limit, and the time that it then has.
    warning: Option<(Signal, Duration)>,
    /// Each line of its output is shown at once, after this.
    pub echo: Option<String>,
    /// Other tests may need what it starts, so that lives until the run ends.
    pub keeps_children: bool,
    /// The processors that it is held to, if any.
    pub processors: Vec<usize>,
}

pub struct Ended {
    pub ending: Ending,
    /// Both streams.
    pub output: Vec<u8>,
    pub seconds: f64,
    /// Processes that it left running were ended.
    pub left_children: bool,
    /// Children that are kept would die of a closed pipe.
    pub pipe: Option<PipeReader>,
}

pub enum Ending {
    Exited(i32),
    Killed(i32),
    TimedOut,
    Flooded,
    Interrupted,
    NotStarted(io::Error),
}

struct Watch<'a> {
    job: &'a Job,
    child: Child,
    /// Until all who could write to it have gone.
    pipe: Option<PipeReader>,
    output: Vec<u8>,
    /// The end of the last whole line.
    lines_end: usize,
    started: Instant,
    limit: Option<Duration>,
    has_matched: bool,
    nap: Duration,
}

/// 0 is no limit, as is one that no clock can count to.
pub fn limit(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|limit| !limit.is_zero())
}

impl Job {
    /// A job with only a time limit to it.
    pub fn new(words: Vec<String>, folder: Utf8PathBuf, seconds: Option<f64>) -> Job {
        Job {
            words,
            folder,
            variables: Changes::default(),
            limit: seconds.and_then(limit),
            after_match: None,
            warning: None,
            echo: None,
            keeps_children: false,
            processors: Vec::new(),
        }
    }

    /// The test's own variables go on top of `variables`.
    pub(super) fn of(
        test: &Test,
        words: Vec<String>,
        mut variables: Changes,
    ) -> Result<Job, String> {
        test.environment.iter().for_each(|setting| variables.put(setting.as_bytes()));
        for change in &test.environment_changes {
            let original = |name: &[u8]| {
                Some(std::env::var_os(&*String::from_utf8_lossy(name))?.into_encoded_bytes())
            };
            variables.modify(change.as_bytes(), original)?;
        }
        let after_match = test.timeout_after_match.as_ref().map(|(seconds, patterns)| {
            let patterns = patterns.iter().filter_map(|it| Regex::new(it.as_bytes()).ok());
            (limit(*seconds).unwrap_or(Duration::MAX), patterns.collect())
        });
        let grace = test.timeout_grace.and_then(limit).unwrap_or(Duration::from_secs(1));
        let signal = test.timeout_signal.as_deref().map(signal_named).transpose()?;
        let warning = signal.map(|signal| (signal, grace));
        Ok(Job {
            variables,
            after_match,
            warning,
            ..Job::new(words, test.folder.clone(), test.timeout)
        })
    }

    /// A line of shell that does the same.
    pub fn as_shell(&self) -> String {
        let mut command = Command::new("");
        self.variables.apply(&mut command);
        let (mut unset, mut set) = (Vec::new(), Vec::new());
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => set.push(format!("{}={}", name.display(), value.display())),
                None => unset.push(format!("-u{}", name.display())),
            }
        }
        let env = (unset.len() + set.len() > 0).then(|| "env".to_owned());
        let words = env.iter().chain(&unset).chain(&set).chain(&self.words);
        format!("cd {} && {}", shell::quote(self.folder.as_str()), shell::join(words))
    }

    pub fn run(&self) -> Ended {
        self.run_with(&[])
    }

    /// `ours` are variables for offconf's and CTest's own use, which a person need not repeat.
    pub(super) fn run_with(&self, ours: &[(&str, String)]) -> Ended {
        self.hold_to_processors();
        let started = Instant::now();
        let spawned = self.spawn(None, ours).or_else(|error| match error.raw_os_error() {
            // A script with no `#!`.
            Some(libc::ENOEXEC) if !self.is_binary() => self.spawn(Some("/bin/sh"), ours),
            _ => Err(error),
        });
        match spawned {
            Ok((child, pipe)) => Watch::new(self, child, pipe, started).finish(),
            Err(error) => Ended {
                ending: Ending::NotStarted(error),
                output: Vec::new(),
                seconds: 0.0,
                left_children: false,
                pipe: None,
            },
        }
    }

    fn spawn(
        &self,
        shell: Option<&str>,
        ours: &[(&str, String)],
    ) -> io::Result<(Child, PipeReader)> {
        let (from, to) = io::pipe()?;
        let mut words = shell.into_iter().chain(self.words.iter().map(String::as_str));
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).current_dir(&self.folder).process_group(0).envs(ours.iter().cloned());
        command.stdin(Stdio::null()).stdout(to.try_clone()?).stderr(to);
        self.variables.apply(&mut command);
        Ok((command.spawn()?, from))
    }

    fn is_binary(&self) -> bool {
        let mut start = [0; 4];
        let read = std::fs::File::open(&self.words[0]).and_then(|mut it| it.read_exact(&mut start));
        read.is_ok() && start == *b"\x7fELF"
    }

    /// A child takes the mask of the thread that starts it, and each job has its own thread.
    fn hold_to_processors(&self) {
        if self.processors.is_empty() {
            return;
        }
        // SAFETY: an empty set is all zeros, and the numbers came from a set of this size.
        unsafe {
            let mut set: libc::cpu_set_t = std::mem::zeroed();
            self.processors.iter().for_each(|number| libc::CPU_SET(*number, &mut set));
            libc::sched_setaffinity(0, size_of_val(&set), &set);
        }
    }
}

/// The numbers of the processors that this process may use.
pub fn own_processors() -> Vec<usize> {
    // SAFETY: an empty set is all zeros, and the kernel is told its size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&set), &mut set);
        (0..libc::CPU_SETSIZE as usize).filter(|number| libc::CPU_ISSET(*number, &set)).collect()
    }
}

fn signal_named(name: &str) -> Result<Signal, String> {
    match name {
        "SIGINT" => Ok(Signal::INT),
        "SIGQUIT" => Ok(Signal::QUIT),
        "SIGTERM" => Ok(Signal::TERM),
        "SIGUSR1" => Ok(Signal::USR1),
        "SIGUSR2" => Ok(Signal::USR2),
        _ => Err(format!("`{name}` is no TIMEOUT_SIGNAL_NAME")),
    }
}

impl<'a> Watch<'a> {
    fn new(job: &'a Job, child: Child, pipe: PipeReader, started: Instant) -> Watch<'a> {
        Watch {
            job,
            child,
            pipe: Some(pipe),
            output: Vec::new(),
            lines_end: 0,
            started,
            limit: job.limit,
            has_matched: false,
            nap: Duration::from_micros(10),
        }
    }

    fn finish(mut self) -> Ended {
        let (pid, ending) = (Pid::from_child(&self.child), self.until_it_ends());
        if let (Ending::TimedOut, Some((signal, grace))) = (&ending, self.job.warning)
            && self.status().is_none()
        {
            let (_, warned) = (kill_process(pid, signal), Instant::now());
            while self.status().is_none() && warned.elapsed() < grace {
                self.listen();
            }
        }
        if self.status().is_none() {
            descendants::kill_tree(pid);
            let killed = Instant::now();
            while self.status().is_none() && killed.elapsed() < descendants::DYING {
                self.listen();
            }
        }
        let seconds = self.started.elapsed().as_secs_f64();
        let has_ended_well = matches!(ending, Ending::Exited(_) | Ending::Killed(_));
        let is_kept = self.job.keeps_children && has_ended_well;
        let left_children = !is_kept && (descendants::has_members(pid) || self.pipe.is_some());
        if left_children {
            let _ = kill_process_group(pid, Signal::KILL);
        }
        self.see_lines(self.output.len());
        let (output, pipe) = (self.output, self.pipe.filter(|_| is_kept));
        Ended { ending, output, seconds, left_children: left_children && has_ended_well, pipe }
    }

    fn until_it_ends(&mut self) -> Ending {
        let (signals, mut ended) = (defer_signals(), None);
        loop {
            self.listen();
            if let Some(status) = self.status()
                && (self.pipe.is_none()
                    || ended.get_or_insert_with(Instant::now).elapsed() > LINGER)
            {
                return match status.code() {
                    Some(code) => Ending::Exited(code),
                    None => Ending::Killed(status.signal().unwrap_or_default()),
                };
            }
            if signals.signal().is_some() {
                return Ending::Interrupted;
            } else if self.output.len() > MOST_OUTPUT {
                return Ending::Flooded;
            } else if self.limit.is_some_and(|limit| self.started.elapsed() > limit) {
                return Ending::TimedOut;
            }
        }
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Takes what it prints, or lets a moment pass.
    fn listen(&mut self) {
        let Some(pipe) = &mut self.pipe else {
            // It closes its output a few microseconds before it can be collected.
            std::thread::sleep(self.nap);
            self.nap = GLANCE.min(self.nap * 2);
            return;
        };
        let glance = Timespec::try_from(GLANCE).unwrap_or_default();
        if poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&glance)) != Ok(1) {
            return;
        }
        let mut buffer = [0; 16 << 10];
        match pipe.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => self.pipe = None,
            Ok(count) if self.output.len() <= MOST_OUTPUT => {
                let (start, news) = (self.output.len(), &buffer[..count]);
                self.output.extend_from_slice(news);
                if let Some(last) = memchr::memrchr(b'\n', news) {
                    self.see_lines(start + last + 1);
                }
            }
            Ok(_) => {}
        }
    }

    fn see_lines(&mut self, end: usize) {
        let lines = &self.output[std::mem::replace(&mut self.lines_end, end)..end];
        if let Some(start) = &self.job.echo {
            let mut text = Vec::new();
            for line in lines.split_inclusive(|byte| *byte == b'\n') {
                text.extend(
                    [start.as_bytes(), line.strip_suffix(b"\n").unwrap_or(line), b"\n"].concat(),
                );
            }
            let _ = io::stdout().write_all(&text);
        }
        if let (Some((limit, patterns)), false) = (&self.job.after_match, self.has_matched)
            && patterns.iter().any(|pattern| pattern.is_match(lines))
        {
            (self.started, self.limit, self.has_matched) = (Instant::now(), Some(*limit), true);
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ending::Exited(code) => write!(f, "it exited with {code}"),
            Ending::Killed(signal) => {
                let name = offconf_cmake::process::Ending::Signal(*signal);
                write!(f, "it was killed by signal {signal} ({name})")
            }
            Ending::TimedOut => f.write_str("it ran past its time limit"),
            Ending::Flooded => write!(f, "it printed more than {} MiB", MOST_OUTPUT >> 20),
            Ending::Interrupted => f.write_str("the run was interrupted"),
            Ending::NotStarted(error) => write!(f, "it could not be started: {error}"),
        }
    }
}
