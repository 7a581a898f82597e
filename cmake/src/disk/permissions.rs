//! The names of permissions, such as `OWNER_READ`.

use crate::{Error, Result};

const BITS: [(&str, u32); 11] = [
    ("OWNER_READ", 0o400),
    ("OWNER_WRITE", 0o200),
    ("OWNER_EXECUTE", 0o100),
    ("GROUP_READ", 0o040),
    ("GROUP_WRITE", 0o020),
    ("GROUP_EXECUTE", 0o010),
    ("WORLD_READ", 0o004),
    ("WORLD_WRITE", 0o002),
    ("WORLD_EXECUTE", 0o001),
    ("SETUID", 0o4000),
    ("SETGID", 0o2000),
];

pub fn bit(name: &[u8]) -> Result<u32> {
    match BITS.iter().find(|(known, _)| known.as_bytes() == name) {
        Some(&(_, bit)) => Ok(bit),
        None => {
            let error = Error::new(format!("`{}` is not a permission", name.escape_ascii()));
            Err(error.suggest(name, BITS.iter().map(|&(known, _)| known)))
        }
    }
}

pub fn mode<'a>(names: impl IntoIterator<Item = &'a [u8]>) -> Result<u32> {
    names.into_iter().try_fold(0, |mode, name| Ok(mode | bit(name)?))
}
