//! Paths as CMake's commands treat them: as text, without a look at the disk.

use crate::value::Value;

/// `path` from the absolute `base`, without `.`, `..` or repeated slashes.
pub fn absolute(path: &[u8], base: &[u8]) -> Value {
    let base = if path.starts_with(b"/") { &[][..] } else { base };
    let mut result = Vec::with_capacity(base.len() + path.len() + 1);
    for part in base.split(|byte| *byte == b'/').chain(path.split(|byte| *byte == b'/')) {
        match part {
            b"" | b"." => {}
            b".." => result.truncate(memchr::memrchr(b'/', &result).unwrap_or(0)),
            _ => {
                result.push(b'/');
                result.extend_from_slice(part);
            }
        }
    }
    if result.is_empty() { "/".into() } else { result.into() }
}

/// What comes before the last slash.
pub fn folder(path: &Value) -> Value {
    path.slice(0..memchr::memrchr(b'/', path).map_or(0, |slash| slash.max(1)))
}

/// The path with slashes for backslashes, none doubled, and none at the end.
pub fn with_forward_slashes(path: &[u8]) -> Value {
    let mut result = Vec::with_capacity(path.len());
    for byte in path.iter().map(|byte| if *byte == b'\\' { b'/' } else { *byte }) {
        if byte != b'/' || result.last() != Some(&b'/') {
            result.push(byte);
        }
    }
    if result.len() > 1 && result.ends_with(b"/") && !matches!(result[..], [_, b':', _]) {
        result.pop();
    }
    result.into()
}
