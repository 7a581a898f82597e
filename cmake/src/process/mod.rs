//! Child processes: pipelines, their output, time limits, and how they ended.

mod ending;
pub mod environment;

use std::fs::{self, File};
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal};

use crate::Stream;
pub use ending::Ending;

/// Where one output stream of a pipeline goes.
pub enum Sink {
    Inherit,
    Discard,
    File(File),
    /// To the function that [`Pipeline::run`] is given.
    Capture,
}

/// Programs that run together, each reading what the one before it writes.
pub struct Pipeline {
    pub commands: Vec<Command>,
    pub input: Stdio,
    pub output: Sink,
    /// With `None`, errors go where the output goes, in the order that they were written.
    pub errors: Option<Sink>,
    pub timeout: Option<Duration>,
}

/// Starts a program that is told to end when we do, however that happens.
///
/// It stays in our process group, so that it can use the terminal and gets its interrupt.
fn start(command: &mut Command) -> io::Result<Child> {
    let parent = rustix::process::getpid();
    let tie_to_parent = move || {
        rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?;
        if rustix::process::getppid() != Some(parent) {
            return Err(rustix::io::Errno::SRCH.into());
        }
        Ok(())
    };
    // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(tie_to_parent) }.spawn()
}

/// Runs one program to its end, on our own streams.
pub fn run(command: &mut Command) -> Ending {
    start(command).and_then(|mut child| child.wait()).into()
}

impl Pipeline {
    /// Returns how each command ended, or `None` if the time ran out.
    pub fn run(self, receive: &mut dyn FnMut(Stream, &[u8])) -> io::Result<Option<Vec<Ending>>> {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut readers = Vec::new();
        let output = open(self.output, Stream::Out, &mut readers)?;
        let errors = match self.errors {
            Some(sink) => open(sink, Stream::Err, &mut readers)?,
            None => output.try_clone()?,
        };
        let mut children = Children(Vec::new());
        let (mut input, count) = (self.input, self.commands.len());
        for (index, mut command) in self.commands.into_iter().enumerate() {
            command.stdin(input).stderr(errors.try_clone()?);
            if index + 1 == count {
                command.stdout(output.try_clone()?);
                input = Stdio::null();
            } else {
                let (reader, writer) = io::pipe()?;
                command.stdout(writer);
                input = reader.into();
            }
            children.0.push(start(&mut command));
        }
        drop((output, errors));
        if !drain(readers, deadline, receive)? || !children.end_before(deadline)? {
            return Ok(None);
        }
        let endings = children.0.drain(..).map(|child| child.and_then(|mut child| child.wait()));
        Ok(Some(endings.map(Ending::from).collect()))
    }
}

fn open(
    sink: Sink,
    stream: Stream,
    readers: &mut Vec<(Stream, PipeReader)>,
) -> io::Result<OwnedFd> {
    match (sink, stream) {
        (Sink::Inherit, Stream::Out) => io::stdout().as_fd().try_clone_to_owned(),
        (Sink::Inherit, Stream::Err) => io::stderr().as_fd().try_clone_to_owned(),
        (Sink::Discard, _) => Ok(File::options().write(true).open("/dev/null")?.into()),
        (Sink::File(file), _) => Ok(file.into()),
        (Sink::Capture, _) => {
            let (reader, writer) = io::pipe()?;
            readers.push((stream, reader));
            Ok(writer.into())
        }
    }
}

/// Reads the pipes to their ends, and says whether that was in time.
fn drain(
    mut readers: Vec<(Stream, PipeReader)>,
    deadline: Option<Instant>,
    receive: &mut dyn FnMut(Stream, &[u8]),
) -> io::Result<bool> {
    let mut buffer = vec![0; 1 << 16];
    while !readers.is_empty() {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        if left == Some(Duration::ZERO) {
            return Ok(false);
        }
        let left = left.and_then(|left| Timespec::try_from(left).ok());
        let mut watched: Vec<_> =
            readers.iter().map(|(_, reader)| PollFd::new(reader, PollFlags::IN)).collect();
        match rustix::event::poll(&mut watched, left.as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let ready: Vec<_> = watched.iter().map(|pipe| !pipe.revents().is_empty()).collect();
        let mut ready = ready.into_iter();
        readers.retain_mut(|(stream, reader)| {
            if ready.next() != Some(true) {
                return true;
            }
            match reader.read(&mut buffer) {
                Ok(0) => return false,
                Ok(length) => receive(*stream, &buffer[..length]),
                Err(error) => return error.kind() == io::ErrorKind::Interrupted,
            }
            true
        });
    }
    Ok(true)
}

/// The processes of a pipeline. Any that are left when it is dropped are killed.
struct Children(Vec<io::Result<Child>>);

impl Children {
    fn end_before(&mut self, deadline: Option<Instant>) -> io::Result<bool> {
        let Some(deadline) = deadline else { return Ok(true) };
        let mut pause = Duration::from_micros(50);
        for child in self.0.iter_mut().flatten() {
            while child.try_wait()?.is_none() {
                if Instant::now() >= deadline {
                    return Ok(false);
                }
                std::thread::sleep(pause);
                pause = (pause * 2).min(Duration::from_millis(10));
            }
        }
        Ok(true)
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        for child in self.0.iter_mut().flatten() {
            if matches!(child.try_wait(), Ok(None)) {
                kill_tree(Pid::from_child(child));
                let _ = child.wait();
            }
        }
    }
}

/// Kills a process and all that it started. It is stopped first, so that it starts no more.
fn kill_tree(process: Pid) {
    let _ = rustix::process::kill_process(process, Signal::STOP);
    let threads = fs::read_dir(format!("/proc/{}/task", process.as_raw_nonzero()));
    for thread in threads.into_iter().flatten().flatten() {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        let children = children.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?));
        children.for_each(kill_tree);
    }
    let _ = rustix::process::kill_process(process, Signal::KILL);
}
