//! Waiting for programs while Ctrl-C and its kin are held back.

use std::io;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use offconf_probes::host::Deferral;
use rustix::process::{Pid, Signal, kill_process};

/// How often a wait looks for a signal.
pub const GLANCE: Duration = Duration::from_millis(50);
/// How long a program gets to end its own children.
const GRACE: Duration = Duration::from_secs(30);

/// Waits for the program to end. After a signal it is asked to, and in the end made to.
pub fn wait(program: &duct::Handle, signals: &Deferral) -> io::Result<ExitStatus> {
    while signals.signal().is_none() {
        if let Some(output) = program.wait_timeout(GLANCE)? {
            return Ok(output.status);
        }
    }
    if program.try_wait()?.is_none() {
        for pid in program.pids().into_iter().filter_map(|pid| Pid::from_raw(pid as i32)) {
            let _ = kill_process(pid, Signal::TERM);
        }
    }
    if program.wait_timeout(GRACE)?.is_none() {
        program.kill()?;
    }
    program.wait().map(|output| output.status)
}

/// Says whether the whole time passed with no signal.
pub fn pause(time: Duration, signals: &Deferral) -> bool {
    let end = Instant::now() + time;
    while signals.signal().is_none() && Instant::now() < end {
        std::thread::sleep(GLANCE);
    }
    signals.signal().is_none()
}
