//! Making sure that children end when we do.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::sync::{Mutex, Once};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::lock;

static CHILDREN: Mutex<Children> =
    Mutex::new(Children { groups: Vec::new(), attended: Vec::new(), deferrals: 0, noted: None });

struct Children {
    groups: Vec<Pid>,
    attended: Vec<Pid>,
    deferrals: usize,
    /// The first signal that came.
    noted: Option<i32>,
}

/// From now on Ctrl-C, SIGTERM and SIGHUP end every running probe and then this process. Probes
/// have process groups of their own, which a terminal's signals do not reach. A program calls
/// this; a library should not.
pub fn end_children_on_signal() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]) else {
            return;
        };
        std::thread::spawn(move || signals.forever().for_each(pass_on));
    });
}

fn pass_on(number: i32) {
    // The lock stays held to the end, so that no thread starts another child.
    let mut children = lock(&CHILDREN);
    children.noted.get_or_insert(number);
    for group in &children.groups {
        let _ = kill_process_group(*group, Signal::KILL);
    }
    if children.attended.is_empty() && children.deferrals == 0 {
        let _ = signal_hook::low_level::emulate_default_handler(number);
    }
    for child in &children.attended {
        let _ = kill_process(*child, Signal::from_named_raw(number).unwrap_or(Signal::TERM));
    }
}

/// While one lives, those signals still end probes, but not this process, which can then clean up.
pub struct Deferral(());

/// Starts a [`Deferral`].
pub fn defer_signals() -> Deferral {
    end_children_on_signal();
    lock(&CHILDREN).deferrals += 1;
    Deferral(())
}

impl Deferral {
    /// The number of the first signal, if one came.
    pub fn signal(&self) -> Option<i32> {
        lock(&CHILDREN).noted
    }
}

impl Drop for Deferral {
    fn drop(&mut self) {
        lock(&CHILDREN).deferrals -= 1;
    }
}

/// Runs a long job such as Ninja on this terminal and gives its exit code, or 128 plus the signal
/// that ended it. Signals to this process are passed on, so the job can clean up.
pub fn attend(job: &duct::Expression) -> io::Result<i32> {
    end_children_on_signal();
    let mut children = lock(&CHILDREN);
    let handle = job.unchecked().start()?;
    let pid = first_pid(&handle);
    children.attended.extend(pid);
    drop(children);
    let status = handle.wait().map(|output| output.status);
    lock(&CHILDREN).attended.retain(|child| Some(*child) != pid);
    status.map(|status| status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
}

/// A running process group, which is killed if dropped before its leader has ended.
pub(super) struct Group {
    pub handle: duct::Handle,
    leader: Option<Pid>,
}

impl Group {
    pub fn start(expression: &duct::Expression) -> io::Result<Group> {
        let mut children = lock(&CHILDREN);
        let handle = expression.start()?;
        let leader = first_pid(&handle);
        children.groups.extend(leader);
        Ok(Group { handle, leader })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let Some(leader) = self.leader else { return };
        if !matches!(self.handle.try_wait(), Ok(Some(output)) if output.status.code().is_some()) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
        lock(&CHILDREN).groups.retain(|group| *group != leader);
    }
}

fn first_pid(handle: &duct::Handle) -> Option<Pid> {
    Pid::from_raw(*handle.pids().first()? as i32)
}
