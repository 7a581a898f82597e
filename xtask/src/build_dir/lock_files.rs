//! Locks for a file system that has none.
//!
//! Each command makes a file of its own in one folder, and then looks for rivals. Of two that come
//! at once, at least one sees the other and steps back.

use std::fs;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use offconf_probes::Host;
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use super::BuildDir;
use crate::error::{Error, Result, say};

pub(super) const FOLDER: &str = "holders";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Shared,
    Exclusive,
}

/// A file called `LOCK,ACCESS,PROCESS,NODE`, which is removed when this is dropped.
pub struct LockFile(Utf8PathBuf);

impl LockFile {
    pub fn take(dir: &BuildDir, lock: &str, access: Access) -> Result<LockFile> {
        let (folder, process, node) = (dir.private(FOLDER), std::process::id(), Host::name());
        let own = folder.join(format!("{lock},{access:?},{process},{node}"));
        let mut has_told = false;
        loop {
            let made = fs::create_dir_all(&folder).and_then(|()| fs::write(&own, ""));
            made.map_err(|error| Error::io("lock", &own, error))?;
            let held = LockFile(own.clone());
            let entries = folder.read_dir_utf8().map_err(|error| Error::io("lock", &own, error))?;
            let mut others =
                entries.flatten().map(|entry| entry.into_path()).filter(|it| *it != own);
            let Some(rival) = others.find(|other| is_rival(other, lock, access, &node)) else {
                return Ok(held);
            };
            drop(held);
            if !std::mem::replace(&mut has_told, true) {
                say(format_args!("waiting for another offconf command in {}", dir.path));
                say(format_args!("note: if none runs on any node, remove {rival}"));
            }
            // Each waits its own time, or two could step back together for ever.
            std::thread::sleep(Duration::from_millis(100 + u64::from(process % 101)));
        }
    }
}

/// The file of a process that has died on this node is removed. Of other nodes nothing is known.
fn is_rival(file: &Utf8Path, lock: &str, access: Access, here: &str) -> bool {
    let parts: Vec<&str> = file.file_name().unwrap_or_default().splitn(4, ',').collect();
    let [their_lock, their_access, process, node] = parts[..] else { return false };
    let process = process.parse().ok().and_then(Pid::from_raw);
    if node == here && process.is_some_and(|process| test_kill_process(process) == Err(Errno::SRCH))
    {
        let _ = fs::remove_file(file);
        return false;
    }
    their_lock == lock && (access == Access::Exclusive || their_access != "Shared")
}

impl Drop for LockFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
