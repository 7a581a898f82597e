//! Formats, compression methods, and what an entry is in any of them.

use crate::disk::wildcard;

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Format {
    /// POSIX tar, with extended headers only where a name needs them.
    #[default]
    Pax,
    GnuTar,
    Zip,
    SevenZip,
    /// One file's content, compressed.
    Raw,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Compression {
    None,
    Gzip,
    Bzip2,
    Lzma,
    Xz,
    Ppmd,
    Zstd,
}

impl Format {
    pub fn from_name(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"pax" | b"paxr" => Format::Pax,
            b"gnutar" => Format::GnuTar,
            b"zip" => Format::Zip,
            b"7zip" => Format::SevenZip,
            b"raw" => Format::Raw,
            _ => return None,
        })
    }

    pub fn default_compression(self) -> Compression {
        match self {
            Format::Zip => Compression::Gzip,
            Format::SevenZip => Compression::Lzma,
            _ => Compression::None,
        }
    }

    pub fn highest_level(self, compression: Compression) -> u32 {
        if compression == Compression::Zstd && self != Format::Zip { 19 } else { 9 }
    }
}

impl Compression {
    /// Takes the names in lower case.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"none" | b"store" => Compression::None,
            b"gzip" | b"deflate" => Compression::Gzip,
            b"bzip2" => Compression::Bzip2,
            b"lzma" => Compression::Lzma,
            b"xz" | b"lzma2" => Compression::Xz,
            b"ppmd" => Compression::Ppmd,
            b"zstd" => Compression::Zstd,
            _ => return None,
        })
    }
}

/// Names are stored as the bytes that they are on disk, which is what these two encodings mean.
pub fn check_encoding(name: &[u8]) -> Result<(), String> {
    if name.eq_ignore_ascii_case(b"UTF-8") || name == b"OEM" {
        return Ok(());
    }
    Err(format!("the encoding {} is not supported; use UTF-8 or OEM", name.escape_ascii()))
}

#[derive(PartialEq)]
pub(super) enum Kind {
    File,
    Folder,
    Link(Vec<u8>),
    HardLink(Vec<u8>),
    /// A device or a pipe.
    Special,
}

pub(super) struct Entry {
    pub name: Vec<u8>,
    pub kind: Kind,
    pub mode: u32,
    pub size: u64,
    /// Seconds since 1970.
    pub time: i64,
    pub owner: String,
    pub group: String,
}

/// The bits of a Unix mode that tell the kind of file.
pub(super) const KIND_BITS: u32 = 0o170_000;
pub(super) const LINK_BITS: u32 = 0o120_000;

/// Whether `pattern` names the entry or one of its folders, counted from the top.
pub(super) fn selects(pattern: &[u8], name: &[u8]) -> bool {
    let (pattern, name) = (bare(pattern), bare(name));
    let ends = (0..=name.len()).filter(|&end| name.get(end).is_none_or(|&byte| byte == b'/'));
    ends.into_iter().any(|end| wildcard::matches(pattern, &name[..end]))
}

/// Whether any pattern names the entry or one of its folders, counted from any folder.
pub(super) fn is_excluded(patterns: &[Vec<u8>], name: &[u8]) -> bool {
    let mut starts = (0..name.len()).filter(|&start| start == 0 || name[start - 1] == b'/');
    starts.any(|start| patterns.iter().any(|pattern| selects(pattern, &name[start..])))
}

fn bare(mut name: &[u8]) -> &[u8] {
    while let Some(rest) = name.strip_prefix(b"./").or(name.strip_suffix(b"/")) {
        name = rest;
    }
    name
}
