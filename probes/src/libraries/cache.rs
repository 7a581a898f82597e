//! The loader's two lists: `ld.so.cache`, and the `ld.so.conf` that it is made from.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::{System, under};

const OLD_MAGIC: &[u8] = b"ld.so-1.7.0\0";
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER_BYTES: usize = 48;
const ENTRY_BYTES: usize = 24;
/// The longest name or path in a cache, which is the kernel's limit on a path.
const MAX_PATH_BYTES: usize = 4096;
/// Limits on `ld.so.conf`: the size of one file, its includes or folders in all, and their nesting.
const MAX_CONFIG_BYTES: u64 = 1 << 20;
const MAX_CONFIG_ITEMS: usize = 1000;
const MAX_CONFIG_DEPTH: usize = 16;

/// The name and path of each library in an `ld.so.cache`, in the loader's order of preference.
///
/// Copies tuned for one CPU model are left out, since the run node's may differ. Damaged entries
/// are skipped, and a file in another format has none.
pub fn parse_cache(bytes: &[u8]) -> Vec<(&str, &str)> {
    let Some(cache) = current_format(bytes) else { return Vec::new() };
    let big_endian = cache[28] & 3 == 3;
    let number = |bytes: &[u8], at: usize| {
        let word = [bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]];
        (if big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) }) as usize
    };
    let string = |offset: usize| {
        let rest = cache.get(offset..)?;
        let end = rest.iter().take(MAX_PATH_BYTES).position(|byte| *byte == 0)?;
        str::from_utf8(&rest[..end]).ok()
    };
    let entries = cache[HEADER_BYTES..].chunks_exact(ENTRY_BYTES).take(number(cache, 20));
    entries
        .filter(|entry| entry[16..] == [0; 8])
        .filter_map(|entry| Some((string(number(entry, 4))?, string(number(entry, 8))?)))
        .collect()
}

/// Before glibc 2.32, a table in the old format came first.
fn current_format(bytes: &[u8]) -> Option<&[u8]> {
    let start = match bytes.strip_prefix(OLD_MAGIC) {
        Some(rest) => 16 + 12 * u32::from_le_bytes(*rest.first_chunk()?) as usize,
        None => 0,
    };
    let mut tables =
        [start, start.next_multiple_of(8)].into_iter().filter_map(|at| bytes.get(at..));
    tables.find(|table| table.starts_with(MAGIC) && table.len() >= HEADER_BYTES)
}

/// The folders that `ld.so.conf` and its includes list, under `root`.
pub(super) fn configured_folders(system: System, root: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut reader = ConfigReader { system, root, seen: BTreeSet::new(), folders: Vec::new() };
    reader.include(&under(root, "/etc/ld.so.conf"), 0);
    reader.folders
}

struct ConfigReader<'a> {
    system: System<'a>,
    root: &'a Utf8Path,
    /// The patterns and files met so far. Each is followed once, so loops end.
    seen: BTreeSet<Utf8PathBuf>,
    folders: Vec<Utf8PathBuf>,
}

impl ConfigReader<'_> {
    fn include(&mut self, pattern: &Utf8Path, depth: usize) {
        if depth > MAX_CONFIG_DEPTH || !self.is_new(pattern.join("*")) {
            return;
        }
        for file in expand(self.system, pattern) {
            if self.system.resolve(&file).is_some_and(|real| self.is_new(real)) {
                self.read(&file, depth);
            }
        }
    }

    fn read(&mut self, file: &Utf8Path, depth: usize) {
        let text = self.system.text(file, MAX_CONFIG_BYTES).unwrap_or_default();
        for line in text.lines().map(|line| line.split('#').next().unwrap_or("").trim()) {
            if let Some(("include", patterns)) = line.split_once([' ', '\t']) {
                for pattern in patterns.split_whitespace() {
                    let pattern = match pattern.starts_with('/') {
                        true => under(self.root, pattern),
                        false => file.with_file_name(pattern),
                    };
                    self.include(&pattern, depth + 1);
                }
            } else if line.starts_with('/') && self.folders.len() < MAX_CONFIG_ITEMS {
                self.folders.push(under(self.root, line));
            }
        }
    }

    fn is_new(&mut self, path: Utf8PathBuf) -> bool {
        self.seen.len() < MAX_CONFIG_ITEMS && self.seen.insert(path)
    }
}

/// The files that a pattern matches. It may have one `*`, in its last part.
fn expand(system: System, pattern: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
    let (folder, name) = (pattern.parent().unwrap_or(pattern), pattern.file_name().unwrap_or(""));
    let names = match name.split_once('*') {
        Some((start, end)) => {
            let mut names = system.list(folder);
            names.retain(|name| {
                !name.starts_with('.') && name.strip_prefix(start).is_some_and(|s| s.ends_with(end))
            });
            names
        }
        None => vec![name.to_owned()],
    };
    names.into_iter().map(move |name| folder.join(name))
}
