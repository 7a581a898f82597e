//! Locks on a build directory. The kernel holds them where it can, so a holder that dies leaves none
//! behind.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;

use rustix::io::Errno;

use super::BuildDir;
use super::lock_files::{Access, LockFile};
use crate::error::{Error, Result, say};

pub(super) const CONFIGURE: &str = "configure.lock";
pub(super) const BUILD: &str = "build.lock";

/// Released when dropped.
#[derive(Default)]
pub struct Lock {
    _kernels: Option<File>,
    _ours: Option<LockFile>,
}

impl Lock {
    /// Names the directory whose outputs a parent process has locked. Ninja targets such as
    /// `check` and `install` call back into offconf, which must not wait for its own parent.
    pub const INHERITED: &str = "OFFCONF_LOCKED";

    pub fn is_inherited(dir: &BuildDir) -> bool {
        std::env::var(Lock::INHERITED).is_ok_and(|held| held == dir.path)
    }
}

impl BuildDir {
    /// Held while the configuration is read for an update, or replaced.
    pub fn lock_configuration(&self) -> Result<Lock> {
        self.lock(CONFIGURE, Access::Exclusive)
    }

    /// Held while outputs may change. It is apart from the configuration's lock, which Ninja needs
    /// for regenerating. Whoever takes both takes this one first.
    pub fn lock_outputs(&self) -> Result<Lock> {
        self.lock(BUILD, Access::Exclusive)
    }

    /// Held while outputs are used, as by tests. Many can hold it at once.
    pub fn share_outputs(&self) -> Result<Lock> {
        self.lock(BUILD, Access::Shared)
    }

    fn lock(&self, name: &str, access: Access) -> Result<Lock> {
        if name == BUILD && Lock::is_inherited(self) {
            return Ok(Lock::default());
        }
        let path = self.private(name);
        let failed = |error| Error::io("lock", &path, error);
        let file =
            File::options().read(true).append(true).create(true).open(&path).map_err(failed)?;
        let is_shared = access == Access::Shared;
        match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                say(format_args!("waiting for another offconf command in {}", self.path));
                if is_shared { file.lock_shared() } else { file.lock() }.map_err(failed)?;
                if file.metadata().map_err(failed)?.nlink() == 0 {
                    let error =
                        Error::new(format!("another offconf command removed {}", self.path));
                    return Err(error.help("run this one again"));
                }
            }
            Err(TryLockError::Error(error)) if has_no_locks(&error) => {
                return Ok(Lock {
                    _kernels: None,
                    _ours: Some(LockFile::take(self, name, access)?),
                });
            }
            Err(TryLockError::Error(error)) => return Err(failed(error)),
        }
        Ok(Lock { _kernels: Some(file), _ours: None })
    }
}

/// As on Lustre without its `flock` mount option, or NFS with no lock daemon.
fn has_no_locks(error: &std::io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOSYS | Errno::NOTSUP | Errno::NOLCK))
}
