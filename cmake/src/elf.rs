//! Reads an ELF file's dynamic section, and rewrites its search path in place.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use object::read::elf::{Dyn, FileHeader, SectionHeader};
use object::{Endianness, ReadCache, ReadRef, elf};

use crate::disk;

#[derive(Default)]
pub struct Elf {
    /// Class, byte order and machine: files that differ in these cannot be loaded together.
    pub target: [u8; 4],
    pub needed: Vec<Vec<u8>>,
    pub soname: Option<Vec<u8>>,
    pub rpath: Option<SearchPath>,
    pub runpath: Option<SearchPath>,
    /// The offset of the dynamic section, and the bytes of each entry.
    table: (u64, Vec<Vec<u8>>),
    /// The entry that a MIPS loader reads relative to its own address.
    relative_entry: Option<usize>,
}

pub struct SearchPath {
    pub text: Vec<u8>,
    offset: u64,
    /// The longest text that fits, which counts the padding that the linker left.
    room: usize,
    entry: usize,
}

/// Returns `None` for a file that is not ELF.
pub fn read(path: &Path) -> io::Result<Option<Elf>> {
    let data = &ReadCache::new(File::open(path)?);
    let Ok(start @ [0x7f, b'E', b'L', b'F', ..]) = data.read_bytes_at(0, 20) else {
        return Ok(None);
    };
    let parsed = match start[4] {
        1 => parse::<elf::FileHeader32<Endianness>>(data),
        _ => parse::<elf::FileHeader64<Endianness>>(data),
    };
    let elf = parsed.map_err(|error| io::Error::other(format!("damaged ELF file: {error}")))?;
    Ok(Some(Elf { target: [start[4], start[5], start[18], start[19]], ..elf }))
}

fn parse<H: FileHeader<Endian = Endianness>>(data: &ReadCache<File>) -> object::Result<Elf> {
    let header = H::parse(data)?;
    let endian = header.endian()?;
    let sections = header.sections(endian, data)?;
    let mut elf = Elf::default();
    for section in sections.iter() {
        let Some((entries, link)) = section.dynamic(endian, data)? else { continue };
        let names = sections.section(link)?;
        let (names_offset, names) = (names.sh_offset(endian).into(), names.data(endian, data)?);
        let raw = entries.iter().map(|entry| object::bytes_of(entry).to_vec());
        elf.table = (section.sh_offset(endian).into(), raw.collect());
        for (index, entry) in entries.iter().enumerate() {
            let value = entry.val(endian);
            let name = || {
                let rest = names.get(value as usize..).unwrap_or_default();
                let text: Vec<_> = rest.iter().copied().take_while(|&byte| byte != 0).collect();
                let zeros = rest[text.len()..].iter().take_while(|&&byte| byte == 0).count();
                let room = (text.len() + zeros).saturating_sub(1);
                SearchPath { text, offset: names_offset + value, room, entry: index }
            };
            match entry.d_tag(endian) {
                elf::DT_NULL => break,
                elf::DT_NEEDED => elf.needed.push(name().text),
                elf::DT_SONAME => elf.soname = Some(name().text),
                elf::DT_RPATH => elf.rpath = Some(name()),
                elf::DT_RUNPATH => elf.runpath = Some(name()),
                elf::DT_MIPS_RLD_MAP_REL if header.e_machine(endian) == elf::EM_MIPS => {
                    elf.relative_entry = Some(index);
                }
                _ => {}
            }
        }
    }
    Ok(elf)
}

impl Elf {
    pub fn is_dynamic(&self) -> bool {
        !self.table.1.is_empty()
    }

    pub fn search_paths(&self) -> impl Iterator<Item = &SearchPath> {
        self.rpath.iter().chain(&self.runpath)
    }

    /// Gives the search paths new texts, in the order of [`Elf::search_paths`]. An empty text
    /// removes its entry. The file keeps its mode and its time.
    pub fn rewrite(&self, path: &Path, texts: &[Vec<u8>]) -> io::Result<()> {
        let mut patches = Vec::new();
        let mut removed = Vec::new();
        for (old, new) in self.search_paths().zip(texts) {
            if new.len() > old.room {
                let message = format!("there is room for only {} bytes of search path", old.room);
                return Err(io::Error::other(message));
            }
            if new.is_empty() {
                removed.push(old.entry);
            }
            if *new != old.text {
                let mut padded = new.clone();
                padded.resize(old.room, 0);
                patches.push((old.offset, padded));
            }
        }
        if !removed.is_empty() {
            patches.push((self.table.0, self.table_without(&removed)));
        }
        if patches.is_empty() {
            return Ok(());
        }
        let before = path.metadata()?;
        disk::set_mode(path, disk::mode(&before) | 0o200)?;
        let written = File::options().write(true).open(path).and_then(|file| {
            patches.iter().try_for_each(|(offset, bytes)| file.write_all_at(bytes, *offset))?;
            file.set_modified(before.modified()?)
        });
        written.and(disk::set_mode(path, disk::mode(&before)))
    }

    fn table_without(&self, removed: &[usize]) -> Vec<u8> {
        let entries = &self.table.1;
        let mut table = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            if removed.contains(&index) {
                continue;
            }
            let mut entry = entry.clone();
            if self.relative_entry == Some(index) {
                let (moved_by, half) = (index * entry.len() - table.len(), entry.len() / 2);
                add(&mut entry[half..], moved_by, self.target[1] == 1);
            }
            table.extend(entry);
        }
        table.resize(entries.iter().map(Vec::len).sum(), 0);
        table
    }
}

/// Adds to a number of any width.
fn add(number: &mut [u8], mut carry: usize, little_endian: bool) {
    for place in 0..number.len() {
        let index = if little_endian { place } else { number.len() - 1 - place };
        carry += usize::from(number[index]);
        number[index] = carry as u8;
        carry >>= 8;
    }
}
