//! Rewrites the depfile of a custom command for Ninja, which runs in another folder.

use bstr::ByteSlice;

use crate::{disk, paths};

/// Copies the depfile `from` to `to`, with each relative path made to start at `folder`.
pub fn make_absolute(folder: &[u8], from: &[u8], to: &[u8]) -> i32 {
    // A command need not write its depfile.
    let text = std::fs::read(disk::path(from)).unwrap_or_default();
    let folder = folder.replace("$", "$$").replace("#", "\\#").replace(" ", "\\ ");
    let mut copy = Vec::new();
    for line in text.replace("\r\n", "\n").replace("\\\n", " ").replace("\\ ", "\0").lines() {
        let fields = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty());
        for field in fields {
            let path = if field == b":" { field.into() } else { paths::absolute(field, &folder) };
            copy.extend(path.replace("\0", "\\ "));
            copy.push(b' ');
        }
        copy.push(b'\n');
    }
    match disk::make_parent(disk::path(to)).and_then(|()| std::fs::write(disk::path(to), copy)) {
        Ok(()) => 0,
        Err(cause) => super::usage::error(format!("cannot write {}: {cause}", to.as_bstr())),
    }
}
