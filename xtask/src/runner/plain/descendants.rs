//! Finding and ending the processes that tests leave, wherever they have gone.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use crate::runner::process::GLANCE;

/// How long a process that was killed is waited for. One that hangs in a driver never goes.
pub const DYING: Duration = Duration::from_secs(10);

/// While it lives, processes that lose their parents become ours. When it goes, so do they.
pub struct Orphanage {
    /// Our children from before, such as the `tee` of a shell that we replaced.
    inherited: Vec<Pid>,
}

impl Orphanage {
    pub fn open() -> Orphanage {
        let _ = process::set_child_subreaper(Some(process::getpid()));
        Orphanage { inherited: own_children() }
    }

    /// Collects the orphans that have ended, since a test may wait for one to vanish. They are
    /// the first thread's children, and tests are those of other threads.
    pub fn collect(&self) {
        // SAFETY: the status pointer may be null.
        while unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG | libc::__WNOTHREAD) }
            > 0
        {}
    }
}

impl Drop for Orphanage {
    fn drop(&mut self) {
        let started = Instant::now();
        loop {
            self.collect();
            let mut left = own_children();
            left.retain(|pid| !self.inherited.contains(pid));
            if left.is_empty() || started.elapsed() > DYING {
                break;
            }
            left.into_iter().for_each(kill_tree);
            std::thread::sleep(GLANCE / 10);
        }
        let _ = process::set_child_subreaper(None);
    }
}

/// Kills a process and all below it. `mpiexec` and `timeout` put theirs in other groups.
pub fn kill_tree(root: Pid) {
    let mut stopped = vec![root];
    let _ = process::kill_process(root, Signal::STOP);
    // One that is stopped starts no more, so this comes to an end.
    loop {
        let (children, count) = (children_by_parent(), stopped.len());
        let mut next = 0;
        while let Some(parent) = stopped.get(next) {
            for child in children.get(parent).into_iter().flatten() {
                if !stopped.contains(child) && process::kill_process(*child, Signal::STOP).is_ok() {
                    stopped.push(*child);
                }
            }
            next += 1;
        }
        if stopped.len() == count {
            break;
        }
    }
    for pid in stopped {
        let _ = process::kill_process(pid, Signal::KILL);
    }
}

/// Whether a process group whose leader has been collected still has a living member.
pub fn has_members(group: Pid) -> bool {
    let is_there = || process::test_kill_process_group(group).is_ok();
    if !is_there() {
        return false;
    }
    let ended = WaitIdOptions::EXITED | WaitIdOptions::NOHANG;
    while let Ok(Some(_)) = process::waitid(WaitId::Pgid(Some(group)), ended) {}
    is_there()
}

fn own_children() -> Vec<Pid> {
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if process::waitid(WaitId::All, peek).is_err() {
        return Vec::new();
    }
    children_by_parent().remove(&process::getpid()).unwrap_or_default()
}

fn children_by_parent() -> FxHashMap<Pid, Vec<Pid>> {
    let pair = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        // The name in brackets may hold anything. The state and the parent follow it.
        let rest = str::from_utf8(status.rsplit(|byte| *byte == b')').next()?).ok()?;
        Some((Pid::from_raw(rest.split_whitespace().nth(1)?.parse().ok()?)?, pid))
    };
    let mut children = FxHashMap::<_, Vec<_>>::default();
    for (parent, pid) in std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(pair)
    {
        children.entry(parent).or_default().push(pid);
    }
    children
}
