//! Locks on a build directory. The kernel holds them, so a holder that dies leaves none behind.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;

use super::BuildDir;
use crate::error::{Error, Result, say};

pub(super) const CONFIGURE: &str = "configure.lock";
pub(super) const BUILD: &str = "build.lock";

/// Released when dropped.
pub struct Lock {
    _file: Option<File>,
}

impl Lock {
    /// Names the directory whose outputs a parent process has locked. Ninja targets such as
    /// `check` and `install` call back into offconf, which must not wait for its own parent.
    pub const INHERITED: &str = "OFFCONF_LOCKED";
}

impl BuildDir {
    /// Held while the configuration is read for an update, or replaced.
    pub fn lock_configuration(&self) -> Result<Lock> {
        self.lock(CONFIGURE, File::try_lock, File::lock)
    }

    /// Held while outputs may change. It is apart from the configuration's lock, which Ninja needs
    /// for regenerating. Whoever takes both takes this one first.
    pub fn lock_outputs(&self) -> Result<Lock> {
        self.lock(BUILD, File::try_lock, File::lock)
    }

    /// Held while outputs are used, as by tests. Many can hold it at once.
    pub fn share_outputs(&self) -> Result<Lock> {
        self.lock(BUILD, File::try_lock_shared, File::lock_shared)
    }

    fn lock(
        &self,
        name: &str,
        attempt: fn(&File) -> Result<(), TryLockError>,
        wait: fn(&File) -> std::io::Result<()>,
    ) -> Result<Lock> {
        if name == BUILD && std::env::var(Lock::INHERITED).is_ok_and(|held| held == self.path) {
            return Ok(Lock { _file: None });
        }
        let path = self.private(name);
        let failed = |error| Error::io("lock", &path, error);
        let file =
            File::options().read(true).append(true).create(true).open(&path).map_err(failed)?;
        match attempt(&file) {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                say(format_args!("waiting for another offconf command in {}", self.path));
                wait(&file).map_err(failed)?;
                if file.metadata().map_err(failed)?.nlink() == 0 {
                    let error =
                        Error::new(format!("another offconf command removed {}", self.path));
                    return Err(error.help("run this one again"));
                }
            }
            // Lustre without its `flock` mount option has no locks, and refusing would make it unusable.
            Err(TryLockError::Error(error)) if error.kind() == ErrorKind::Unsupported => {}
            Err(TryLockError::Error(error)) => return Err(failed(error)),
        }
        Ok(Lock { _file: Some(file) })
    }
}
