//! The copy of this process that runs ahead.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::fd::{AsRawFd, OwnedFd};
use std::thread::JoinHandle;

use super::queue::Queue;
use super::sandbox;

pub struct Rehearsal {
    process: libc::pid_t,
    listener: Option<JoinHandle<()>>,
}

/// Which of the two processes this is.
pub enum Side {
    /// With none, if the system would not start one.
    Real(Option<Rehearsal>),
    /// With the pipe that takes one job on each line.
    Rehearsal(File),
}

impl Rehearsal {
    /// Returns in both processes. The jobs of the rehearsal go to `queue`.
    pub fn start(queue: Queue) -> Side {
        let Ok((reader, writer)) = std::io::pipe() else { return Side::Real(None) };
        let pipe = File::from(OwnedFd::from(writer));
        // SAFETY: the C library keeps its allocator usable in the copy. A lock that another thread
        // held stays locked there, which can only stall the rehearsal until it is ended.
        let process = unsafe { libc::fork() };
        if process == 0 {
            drop(reader);
            // The compilers that the project waits for come first.
            let _ = rustix::process::nice(5);
            if !sandbox::enter(pipe.as_raw_fd()) {
                exit();
            }
            return Side::Rehearsal(pipe);
        }
        drop(pipe);
        if process < 0 {
            return Side::Real(None);
        }
        let listen = move || {
            let lines = BufReader::new(reader).lines().map_while(Result::ok);
            lines.flat_map(|line| serde_json::from_str(&line)).for_each(|job| queue.add(job));
        };
        let listener = std::thread::Builder::new().spawn(listen).ok();
        Side::Real(Some(Rehearsal { process, listener }))
    }

    /// Says whether it had come to its end by itself.
    pub fn end(self) -> bool {
        let mut status = 0;
        // SAFETY: the process is our child, and keeps its number until it is waited for.
        unsafe {
            libc::kill(self.process, libc::SIGKILL);
            libc::waitpid(self.process, &mut status, 0);
        }
        let _ = self.listener.map(JoinHandle::join);
        libc::WIFEXITED(status)
    }
}

/// Ends a rehearsal, with none of the cleaning up that is the real process's to do.
pub fn exit() -> ! {
    // SAFETY: it takes no pointer, and does not return.
    unsafe { libc::_exit(0) }
}
