//! How a program ended, in the words that scripts compare against.

use std::fmt;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::Signal;

use crate::disk;

pub enum Ending {
    Code(i32),
    Signal(i32),
    NotStarted(io::Error),
}

const SIGNALS: [(Signal, &str); 18] = [
    (Signal::SEGV, "Segmentation fault"),
    (Signal::BUS, "Bus error"),
    (Signal::FPE, "Floating-point exception"),
    (Signal::ILL, "Illegal instruction"),
    (Signal::INT, "User interrupt"),
    (Signal::ABORT, "Subprocess aborted"),
    (Signal::KILL, "Subprocess killed"),
    (Signal::TERM, "Subprocess terminated"),
    (Signal::HUP, "SIGHUP"),
    (Signal::QUIT, "SIGQUIT"),
    (Signal::TRAP, "SIGTRAP"),
    (Signal::USR1, "SIGUSR1"),
    (Signal::USR2, "SIGUSR2"),
    (Signal::PIPE, "SIGPIPE"),
    (Signal::ALARM, "SIGALRM"),
    (Signal::XCPU, "SIGXCPU"),
    (Signal::XFSZ, "SIGXFSZ"),
    (Signal::SYS, "SIGSYS"),
];

impl Ending {
    pub fn is_success(&self) -> bool {
        matches!(self, Ending::Code(0))
    }
}

impl From<io::Result<ExitStatus>> for Ending {
    fn from(result: io::Result<ExitStatus>) -> Self {
        match result {
            Ok(status) => match status.code() {
                Some(code) => Ending::Code(code),
                None => Ending::Signal(status.signal().unwrap_or_default()),
            },
            Err(error) => Ending::NotStarted(error),
        }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Code(code) => write!(out, "{code}"),
            Ending::Signal(number) => match SIGNALS.iter().find(|(s, _)| s.as_raw() == *number) {
                Some((_, words)) => out.write_str(words),
                None => write!(out, "Signal {number}"),
            },
            Ending::NotStarted(error) => out.write_str(&disk::reason(error).to_lowercase()),
        }
    }
}
