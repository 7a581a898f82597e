//! Paths as the commands older than `cmake_path` see them. On every system a backslash is a slash,
//! `//` and `c:` are roots, and `~` is a home folder.

use std::ffi::{CStr, CString};

use bstr::ByteSlice;

use crate::{Interpreter, Value};

/// With single forward slashes, none at the end, and `~` expanded.
pub fn tidy(cx: &mut Interpreter, path: &[u8]) -> Value {
    let mut tidy = Vec::with_capacity(path.len());
    let is_network_path = path.iter().take_while(|byte| is_slash(**byte)).count() == 2;
    for &byte in path {
        if !is_slash(byte) {
            tidy.push(byte);
        } else if !tidy.ends_with(b"/") || (is_network_path && tidy.len() == 1) {
            tidy.push(b'/');
        }
    }
    if let Some((user, rest)) = split_home(&tidy)
        && let Some(home) = home(cx, user)
    {
        tidy = [&home, rest].concat();
    }
    if !matches!(tidy[..], [_] | [_, b':', _]) {
        tidy.pop_if(|last| *last == b'/');
    }
    tidy.into()
}

/// The tidied path without its last name.
pub fn directory(cx: &mut Interpreter, path: &[u8]) -> Value {
    let path = tidy(cx, path);
    let end = match path.rfind_byte(b'/') {
        None => 0,
        Some(0) => 1,
        Some(2) if path[1] == b':' => 3,
        Some(slash) => slash,
    };
    path.slice(0..end)
}

/// `path` from `base`, without `.`, `..` or repeated slashes. It is relative only if both are.
pub fn collapse(cx: &mut Interpreter, path: &[u8], base: &[u8]) -> Value {
    let [path, base] = [path, base].map(|path| match split_home(path) {
        Some((user, rest)) => match home(cx, user) {
            Some(home) => [&home, rest].concat().into(),
            None => rest.get(1..).unwrap_or_default().into(),
        },
        None => std::borrow::Cow::Borrowed(path),
    });
    let (root, between, rest) = match root_length(&path) {
        0 => (&base[..root_length(&base)], &base[root_length(&base)..], &path[..]),
        length => (&path[..length], &[][..], &path[length..]),
    };
    let mut collapsed = Vec::with_capacity(root.len() + between.len() + rest.len() + 1);
    collapsed.extend(root.iter().map(|byte| if is_slash(*byte) { b'/' } else { *byte }));
    for name in [between, rest].iter().flat_map(|part| part.split(|byte| is_slash(*byte))) {
        let names = &collapsed[root.len()..];
        let can_go_up = !names.is_empty() && names != b".." && !names.ends_with(b"/..");
        match name {
            b"" | b"." => {}
            b".." if can_go_up => {
                collapsed.truncate(root.len() + names.rfind_byte(b'/').unwrap_or(0))
            }
            b".." if !root.is_empty() => {}
            _ => {
                if !names.is_empty() {
                    collapsed.push(b'/');
                }
                collapsed.extend_from_slice(name);
            }
        }
    }
    collapsed.into()
}

fn is_slash(byte: u8) -> bool {
    byte == b'/' || byte == b'\\'
}

fn root_length(path: &[u8]) -> usize {
    match path {
        [b'/', b'/', ..] | [b'\\', b'\\', ..] => 2,
        [b'/' | b'\\', ..] => 1,
        [_, b':', b'/' | b'\\', ..] => 3,
        [_, b':', ..] => 2,
        _ => 0,
    }
}

/// The user's name after a leading `~`, and the rest of the path.
fn split_home(path: &[u8]) -> Option<(&[u8], &[u8])> {
    let path = path.strip_prefix(b"~")?;
    Some(path.split_at(path.find_byte(b'/').unwrap_or(path.len())))
}

fn home(cx: &mut Interpreter, user: &[u8]) -> Option<Value> {
    if user.is_empty() {
        return cx.env("HOME");
    }
    let user = CString::new(user).ok()?;
    let mut entry = std::mem::MaybeUninit::uninit();
    let mut strings = vec![0; 1 << 16];
    let mut found = std::ptr::null_mut();
    // SAFETY: `found` stays null, or points to `entry`, whose strings then lie in `strings`.
    unsafe {
        let room = strings.len();
        libc::getpwnam_r(user.as_ptr(), entry.as_mut_ptr(), strings.as_mut_ptr(), room, &mut found);
        Some(CStr::from_ptr(found.as_ref()?.pw_dir).to_bytes().into())
    }
}
