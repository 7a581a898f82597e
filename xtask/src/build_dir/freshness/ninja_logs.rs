//! Ninja's two logs. What cannot be read in them never makes a step count as current.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::build_dir::BuildDir;
use crate::error::{Error, Result};

const COMMANDS: &str = ".ninja_log";
const HEADERS: &str = ".ninja_deps";
/// Version 4, which Ninja has written since 1.9.
const HEADERS_START: &[u8] = b"# ninjadeps\n\x04\0\0\0";

/// What the depfiles said. Ninja deletes each one once it is in this log.
#[derive(Default)]
pub struct HeaderLog {
    /// The log names a file by its place in this list.
    pub paths: Vec<String>,
    lists: FxHashMap<usize, HeaderList>,
    bytes: Vec<u8>,
}

pub struct HeaderList {
    /// The modification time of the output that it goes with.
    pub modified: i64,
    numbers: Range<usize>,
}

impl HeaderLog {
    pub fn read(dir: &BuildDir) -> HeaderLog {
        let bytes = fs::read(dir.path.join(HEADERS)).unwrap_or_default();
        let mut log = HeaderLog { bytes, ..HeaderLog::default() };
        let mut next = log.bytes.starts_with(HEADERS_START).then_some(HEADERS_START.len());
        // An interrupted build leaves a torn last item, which Ninja drops too.
        while let Some(at) = next {
            next = log.read_item(at);
        }
        log
    }

    /// Gives the place of the next item.
    fn read_item(&mut self, at: usize) -> Option<usize> {
        let word = |at: usize| Some(u32::from_ne_bytes(*self.bytes.get(at..)?.first_chunk()?));
        let (head, start) = (word(at)?, at + 4);
        let end = start + (head & 0x7fff_ffff) as usize;
        let body = self.bytes.get(start..end)?;
        if head >> 31 == 1 && body.len() >= 12 {
            let modified = i64::from(word(start + 8)?) << 32 | i64::from(word(start + 4)?);
            let list = HeaderList { modified, numbers: start + 12..end };
            self.lists.insert(word(start)? as usize, list);
        } else {
            let (name, check) = body.split_last_chunk()?;
            if !u32::from_ne_bytes(*check) as usize != self.paths.len() {
                return None;
            }
            self.paths.push(String::from_utf8_lossy(name).trim_end_matches('\0').to_owned());
        }
        Some(end)
    }

    /// Each output with its list.
    pub fn lists(&self) -> impl Iterator<Item = (&str, &HeaderList)> {
        self.lists.iter().filter_map(|(output, list)| Some((&**self.paths.get(*output)?, list)))
    }

    /// Places in [`HeaderLog::paths`], unless the log is damaged.
    pub fn numbers(&self, list: &HeaderList) -> impl Iterator<Item = usize> {
        let (words, _) = self.bytes[list.numbers.clone()].as_chunks();
        words.iter().map(|word| u32::from_ne_bytes(*word) as usize)
    }
}

/// The outputs that Ninja has made, and that were not written again since it last ran.
pub fn logged_outputs(dir: &BuildDir) -> Option<Vec<String>> {
    let path = dir.path.join(COMMANDS);
    let text = String::from_utf8_lossy(&fs::read(&path).ok()?).into_owned();
    if !text.starts_with("# ninja log") {
        return None;
    }
    let last_run = path.metadata().ok()?.modified().ok()?;
    let is_as_left = |name: &&str| {
        let time = dir.path.join(name).symlink_metadata().and_then(|file| file.modified());
        time.is_ok_and(|time| time <= last_run)
    };
    let outputs = text.lines().filter_map(|line| line.split('\t').nth(3));
    Some(outputs.filter(is_as_left).map(str::to_owned).collect())
}

/// Makes Ninja run the steps of `outputs` again, by logging another command for each. Deleting them
/// would take away programs that still work, and rebuild all that follows a generator.
pub fn force<'a>(dir: &BuildDir, outputs: impl Iterator<Item = &'a str>) -> Result<()> {
    let lines: String = outputs.map(|output| format!("0\t0\t0\t{output}\t0\n")).collect();
    if lines.is_empty() {
        return Ok(());
    }
    let path = dir.path.join(COMMANDS);
    let log = File::options().append(true).open(&path);
    match log.and_then(|mut log| log.write_all(lines.as_bytes())) {
        // With no log, Ninja runs everything.
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io("write", &path, error)),
        _ => Ok(()),
    }
}

/// People remove the log of commands to have everything built again.
pub fn exist(dir: &BuildDir) -> bool {
    dir.path.join(COMMANDS).exists()
}

/// Makes Ninja run every step again.
pub fn forget(dir: &BuildDir) {
    for name in [COMMANDS, HEADERS] {
        let _ = fs::remove_file(dir.path.join(name));
    }
}
