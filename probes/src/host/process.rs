//! Running a program under a time limit and an output cap, in a process group of its own.

use std::io::{self, PipeReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::{Deserialize, Serialize};

use super::signals::Group;
use super::{Error, Host, Result, TOOL_VARIABLES};

/// The most that a probe may print.
pub const MAX_OUTPUT_BYTES: usize = 16 << 20;

/// A program, by absolute path, with its arguments.
#[derive(Debug, Clone)]
pub struct Command {
    program: Utf8PathBuf,
    args: Vec<String>,
    vars: Vec<(String, String)>,
    folder: Option<std::path::PathBuf>,
    stdin: Option<Vec<u8>>,
    timeout: Option<Duration>,
    is_steady: bool,
}

/// What a program that ran to its end printed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Command {
    pub fn new(program: impl AsRef<Utf8Path>) -> Command {
        let program = program.as_ref().to_owned();
        Command {
            program,
            args: vec![],
            vars: vec![],
            folder: None,
            stdin: None,
            timeout: None,
            is_steady: false,
        }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<str>>) -> Command {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub fn var(mut self, name: &str, value: &str) -> Command {
        self.vars.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn folder(self, folder: impl Into<std::path::PathBuf>) -> Command {
        Command { folder: Some(folder.into()), ..self }
    }

    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Command {
        Command { stdin: Some(bytes.into()), ..self }
    }

    /// Replaces the host's time limit for this command.
    pub fn timeout(self, timeout: Duration) -> Command {
        Command { timeout: Some(timeout), ..self }
    }

    /// Lets its answer be remembered even if the program is a script. The caller must then put on
    /// the trail, or in the key, whatever that script reads.
    pub fn steady(self) -> Command {
        Command { is_steady: true, ..self }
    }

    /// As one would type it.
    pub fn line(&self) -> String {
        let words = [self.program.as_str()].into_iter().chain(self.args.iter().map(String::as_str));
        shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
    }
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.code == 0
    }
}

impl Host {
    /// Runs a command in the C locale and logs it. Any exit code is an answer; a signal or a
    /// timeout is an error, so that it cannot pass for one.
    pub fn run(&self, command: &Command) -> Result<Output> {
        self.run_bytes(command).map(|(output, _)| output)
    }

    /// [`Host::run`], with stdout also as the bytes it was.
    pub fn run_bytes(&self, command: &Command) -> Result<(Output, Vec<u8>)> {
        TOOL_VARIABLES.iter().for_each(|name| drop(self.var(name)));
        if self.is_script(&command.program) && !command.is_steady {
            self.mark_volatile();
        }
        let result = self.supervise(command);
        let outcome = match &result {
            Ok((output, _)) => format!("{}{}[exit {}]", output.stdout, output.stderr, output.code),
            Err(error) => format!("[{error}]"),
        };
        self.note(&format!("$ {}\n{outcome}\n", command.line()));
        result.inspect_err(|_| self.mark_volatile())
    }

    /// [`Host::run`], remembered. For commands whose output rests on the program alone.
    pub fn ask(&self, command: &Command) -> Result<Output> {
        self.remember(&format!("{command:?}"), |host| host.run(command))
    }

    fn supervise(&self, command: &Command) -> Result<(Output, Vec<u8>)> {
        let failed =
            |error: io::Error| Error::Start { command: command.line(), reason: error.to_string() };
        let timeout = command.timeout.unwrap_or(self.timeout);
        let timed_out =
            || Error::TimedOut { command: command.line(), seconds: timeout.as_secs_f64() };
        let deadline = Instant::now() + timeout;
        let (group, mut streams) = self.start(command).map_err(failed)?;

        while streams.iter().any(|stream| stream.pipe.is_some()) {
            let quiet = !read_ready(&mut streams).map_err(failed)?;
            // A daemon that the program left behind may hold the pipes open.
            if quiet && group.handle.try_wait().map_err(failed)?.is_some() {
                while read_ready(&mut streams).map_err(failed)? && Instant::now() < deadline {}
                break;
            }
            if streams.iter().map(|stream| stream.bytes.len()).sum::<usize>() > MAX_OUTPUT_BYTES {
                return Err(Error::TooMuchOutput { command: command.line() });
            }
            if Instant::now() > deadline {
                return Err(timed_out());
            }
        }
        let status =
            group.handle.wait_deadline(deadline).map_err(failed)?.ok_or_else(timed_out)?.status;
        let [stdout, stderr] = streams.map(|stream| stream.bytes);
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        match status.code() {
            Some(code) => {
                Ok((Output { code, stdout: text(&stdout), stderr: text(&stderr) }, stdout))
            }
            None => {
                Err(Error::Killed { command: command.line(), signal: status.signal().unwrap_or(0) })
            }
        }
    }

    fn start(&self, command: &Command) -> io::Result<(Group, [Stream; 2])> {
        let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
        let mut expression = duct::cmd(command.program.as_std_path(), &command.args);
        for (name, value) in &command.vars {
            expression = expression.env(name, value);
        }
        if let Some(folder) = &command.folder {
            expression = expression.dir(folder);
        }
        expression = match &command.stdin {
            Some(bytes) => expression.stdin_bytes(bytes.clone()),
            None => expression.stdin_null(),
        };
        let expression = expression
            .env("LC_ALL", "C")
            .full_env(self.environment.iter())
            .stdout_file(stdout_end)
            .stderr_file(stderr_end)
            .unchecked()
            .before_spawn(|child| {
                child.process_group(0);
                Ok(())
            });
        let streams = [stdout, stderr].map(|pipe| Stream { pipe: Some(pipe), bytes: Vec::new() });
        Ok((Group::start(&expression)?, streams))
    }
}

struct Stream {
    pipe: Option<PipeReader>,
    bytes: Vec<u8>,
}

/// Waits briefly for output and takes what there is. Says whether anything happened.
fn read_ready(streams: &mut [Stream; 2]) -> io::Result<bool> {
    let pipes = streams.iter().filter_map(|stream| stream.pipe.as_ref());
    let mut polled: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
    if polled.is_empty() {
        return Ok(false);
    }
    match poll(&mut polled, Some(&Timespec { tv_sec: 0, tv_nsec: 50_000_000 })) {
        Ok(_) | Err(rustix::io::Errno::INTR) => {}
        Err(error) => return Err(error.into()),
    }
    let ready: Vec<bool> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();
    let open = streams.iter_mut().filter(|stream| stream.pipe.is_some());
    for (stream, _) in open.zip(&ready).filter(|(_, ready)| **ready) {
        let mut buffer = [0; 1 << 16];
        match stream.pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))? {
            0 => stream.pipe = None,
            count => stream.bytes.extend_from_slice(&buffer[..count]),
        }
    }
    Ok(ready.contains(&true))
}
